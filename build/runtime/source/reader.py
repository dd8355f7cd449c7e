"""A source file as batches of text cells."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from ..stop import Stop
from .block import Block
from .encoding import find_encoding
from .files import is_workbook, open_file
from .header import sheet_layout, text_start
from .layout import Layout
from .names import column_key
from .settings import Source, delimiter_meant
from .sheet_blocks import sheet_blocks
from .suspects import Suspect, find_suspects, first_values
from .text_blocks import TextBlocks
from .workbook import Workbook


@dataclass(frozen=True)
class Batch:
    """Some rows of a source. It shares nothing with the reader, so any thread may use it at any time."""

    rows: pl.Series
    """The row that a spreadsheet shows for each row of `cells`, ascending."""
    cells: pl.DataFrame
    """The used columns, untrimmed. An empty cell is null or ""; empty rows are left out."""
    ragged: list[tuple[int, list[str]]]
    """Rows of the wrong width, which are not in `cells`."""
    suspects: list[Suspect]
    """Row, rule and message for rows of `cells` that do not look like data."""
    number_cells: dict[str, pl.Series]
    """For a workbook, which cells of each used column were stored as numbers. Their decimal mark is "."."""
    progress: float
    has_oddities: bool
    """False promises that no cell holds `="`, U+FFFD to U+FFFF, or an ASCII control other than tab and LF."""
    _table: pl.DataFrame
    _numbers: pl.DataFrame
    _decimal: str

    @classmethod
    def of(cls, rows: pl.Series, cells: pl.DataFrame, number_cells: dict[str, pl.Series] | None = None) -> "Batch":
        """Cells that come from no file."""
        return cls(rows.cast(pl.UInt32), cells, [], [], number_cells or {}, 1.0, True, cells, pl.DataFrame(), ".")

    def records(self, rows: pl.Series) -> pl.DataFrame:
        """Every column of the given rows, written so that a CSV file of them reads as the source did."""
        positions = self.rows.search_sorted(rows.cast(pl.UInt32))
        records = self._table[positions]
        if not self._numbers.width:
            return records
        return records.with_columns(
            pl.when(mask)
            .then(_showing_loss(pl.col(mask.name)).str.replace(".", self._decimal, literal=True))
            .otherwise(mask.name)
            .alias(mask.name)
            for mask in self._numbers[positions]
        )


def _showing_loss(number: pl.Expr) -> pl.Expr:
    """Past 15 digits a stored number has lost some. As text, only an exponent gives that away."""
    scientific = pl.format("{}.{}E+{}", number.str.head(1), number.str.slice(1), number.str.len_bytes() - 1)
    return pl.when(number.str.contains("^[0-9]{16,}$")).then(scientific).otherwise(number)


@dataclass(frozen=True)
class Reader:
    columns: tuple[str, ...]
    encoding: str
    delimiter: str
    _used: dict[str, int]
    _blocks: Iterable[Block]
    _decimal: str

    def batches(self) -> Iterator[Batch]:
        """Read the file, once."""
        at_start = True
        for block in self._blocks:
            batch = self._batch(block, at_start)
            at_start = at_start and batch.rows.is_empty()
            if batch.ragged or not batch.rows.is_empty():
                yield batch

    def _batch(self, block: Block, at_start: bool) -> Batch:
        table, ragged = _without_spill(block, len(self.columns))
        firsts = first_values(table)
        if firsts.has_nulls():
            table, firsts = table.filter(firsts.is_not_null()), firsts.drop_nulls()
        numbers = block.numbers
        if numbers.width:
            numbers = numbers.filter(pl.col("row").is_in(table["row"].implode())).drop("row")
        suspects = find_suspects(table, firsts, self.columns, at_start=at_start, at_end=block.progress == 1)
        return Batch(
            rows=table["row"],
            cells=pl.DataFrame({name: table[str(position)] for name, position in self._used.items()}),
            ragged=ragged,
            suspects=suspects + block.suspects,
            number_cells={name: numbers[str(position)] for name, position in self._used.items() if numbers.width},
            progress=block.progress,
            has_oddities=block.has_oddities,
            _table=table.drop("row"),
            _numbers=numbers,
            _decimal=self._decimal,
        )


@contextmanager
def open_source(path: Path, source: Source, used: Sequence[str]) -> Iterator[Reader]:
    """Find the header that holds the `used` columns, named as the spec spells them."""
    decimal = source.decimal or "."
    with open_file(path) as file:
        if is_workbook(path, file):
            book = Workbook(path, file)
            layout = sheet_layout(book, source, used, must_be_sure=True)
            positions = _positions(f"{path}, sheet {layout.part!r}", layout, used)
            blocks = sheet_blocks(book, layout, set(positions.values()))
            yield Reader(layout.columns, "xlsx", delimiter_meant(source.delimiter or ","), positions, blocks, decimal)
        else:
            encoding = find_encoding(path, file, source.encoding, whole_file=True)
            start = text_start(path, file, encoding, source, used)
            layout = start.layout
            positions = _positions(str(path), layout, used)
            yield Reader(layout.columns, encoding.name, layout.part, positions, TextBlocks(path, file, start), decimal)


def _positions(place: str, layout: Layout, used: Sequence[str]) -> dict[str, int]:
    keys = [column_key(name) for name in layout.columns]
    header = f"the header in row {layout.header.number}" if layout.header.number else "`source.columns`"
    missing = [name for name in used if column_key(name) not in keys]
    if missing:
        taken = {column_key(name) for name in used}
        spare = {key: name for key, name in zip(keys, layout.names, strict=True) if key not in taken}
        close = {name: get_close_matches(column_key(name), spare, n=1, cutoff=0.7) for name in missing}
        listed = ", ".join(
            f"{name!r} (did you mean {spare[near[0]]!r}?)" if near else repr(name) for name, near in close.items()
        )
        names = ", ".join(repr(name[:60]) for name in layout.names[:12]) + (", ..." if len(keys) > 12 else "")
        fix = "correct the name in the spec or in the file"
        if len(missing) == len(used) and not any(close.values()):
            fix += ", or set `source.header: false` if there is no header, or `source.delimiter` if it is unusual"
        raise Stop("source-columns", f"{place}: {header} has no column {listed}; it has {names}; {fix}")
    for name in used:
        if keys.count(column_key(name)) > 1:
            where = " and ".join(str(position) for position, key in enumerate(keys, 1) if key == column_key(name))
            raise Stop("source-columns", f"{place}: {header} has {name!r} as columns {where}; rename all but one")
    return {name: keys.index(column_key(name)) for name in used}


def _without_spill(block: Block, width: int) -> tuple[pl.DataFrame, list[tuple[int, list[str]]]]:
    """Drop the columns that trailing delimiters make. A row with a value in one of them is too wide."""
    table = block.table
    extra = table.columns[width + 1 :]
    if not extra:
        return table, block.ragged
    spilled = table.select(pl.any_horizontal(pl.col(extra).str.strip_chars().fill_null("") != "")).to_series()
    ragged = [(row, list(cells)) for row, *cells in table.filter(spilled).fill_null("").iter_rows()]
    return table.drop(extra).filter(~spilled), sorted(block.ragged + ragged)
