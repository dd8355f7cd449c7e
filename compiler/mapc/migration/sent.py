"""What some rounds sent: one line for each row of each load file, with what has become of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path, PurePosixPath

import polars as pl

from mapc.migration import rounds, spelling
from mapc.migration.rounds import Round
from mapc.plan.model import Plan
from mapc.runtime.model import CLEARED, Field
from mapc.runtime.written import SENT

# The step that creates or updates records. The others, `link` and `clear-<Field>`, finish them.
MAIN = "load"
_CLEAR = "clear-"
_RUNS = pl.Schema({"file": pl.String(), "first_row": pl.Int64(), "last_row": pl.Int64()})
_OUTCOMES = "outcomes.parquet"

Form = Callable[[pl.Series, Field], pl.Series]


class State(IntEnum):
    UNKNOWN = 0
    UNPROCESSED = 1
    FAILED = 2
    SAVED = 3


OUTCOME = pl.Schema({"@state": pl.UInt8(), "@id": pl.String(), "@error": pl.String()})
SAVED = pl.col("@state") == State.SAVED.value
UNKNOWN = pl.col("@state") == State.UNKNOWN.value
IN_MAIN = pl.col("@step") == MAIN


@dataclass(frozen=True)
class LoadFile:
    round: Round
    name: str

    @property
    def path(self) -> Path:
        return self.round.folder / self.name

    @property
    def layout(self) -> str:
        return PurePosixPath(self.name).stem.rpartition("-")[0]

    @property
    def step(self) -> str:
        return self.layout if self.clears else "link" if self.layout.startswith("link") else MAIN

    @property
    def clears(self) -> str | None:
        """The field that the file clears by leaving it blank."""
        return self.layout.removeprefix(_CLEAR) if self.layout.startswith(_CLEAR) else None

    @cached_property
    def header(self) -> tuple[str, ...]:
        with self.path.open(encoding="utf-8", errors="replace") as file:
            return tuple(file.readline().rstrip("\n").split(","))

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        """A column that the file lacks is blank."""
        # A line cannot be told from an empty one unless some column is read.
        present = [name for name in columns if name in self.header] or [self.header[0]]
        try:
            cells = pl.read_csv(self.path, columns=present, infer_schema=False, glob=False)
        except pl.exceptions.PolarsError:
            raise rounds.changed(self.path) from None
        # mapc writes neither a byte-order mark nor semicolons, so these show that a spreadsheet has saved it.
        if cells.height != self.round.files[self.name] or not set(self.header[0]).isdisjoint("\ufeff;"):
            raise rounds.changed(self.path)
        return cells.with_columns(pl.lit(None, pl.String).alias(name) for name in columns if name not in present)


class Sent:
    """`lines` has a row for each line, oldest first: `@line`, `@file`, `@round`, `@step`, the source's `@row`,
    the OUTCOME, the key's columns, their hash as `@key`, and `@live` unless a later round sent the row again.
    """

    def __init__(self, plan: Plan, rehearsal: Sequence[Round]) -> None:
        mapping = plan.mapping
        self.plan, self.rounds = plan, rehearsal
        self.files = [LoadFile(each, name) for each in rehearsal for name in each.files]
        self.key_columns = [column for name in mapping.key for column in mapping.output(name).columns]
        self.fields = {output.name: output.field for output in mapping.outputs if output.plain}
        for output in mapping.outputs:
            self.fields |= {column: mapping.reference_keys[by] for by, column in output.references.items()}
        lines = pl.concat(self._lines_of(each) for each in rehearsal).with_row_index("@line")
        self.lines = lines.with_columns(self.key_of(lines).alias("@key"))
        self.lines = self.lines.with_columns(self._live().alias("@live"))

    @property
    def title(self) -> str:
        environment = self.rounds[-1].environment
        return f"{self.plan.name} in {environment}" if environment else self.plan.name

    @property
    def by_id(self) -> bool:
        """Whether nothing but its Id names a record."""
        return self.key_columns in ([], ["Id"])

    def field(self, column: str) -> Field:
        """An earlier round may have sent a column that the spec no longer has."""
        return self.fields.get(column, Field(column, "string"))

    def key_of(self, cells: pl.DataFrame, form: Form = spelling.as_key) -> pl.Series:
        """A hash of each row's key; null where any part of it is blank."""
        if not self.key_columns:
            return pl.Series(dtype=pl.UInt64).clear(cells.height)
        parts = pl.DataFrame({column: form(cells[column], self.field(column)) for column in self.key_columns})
        given = (pl.coalesce(self.plan.mapping.output(name).columns).is_not_null() for name in self.plan.mapping.key)
        return parts.select(pl.when(pl.all_horizontal(given)).then(parts.hash_rows())).to_series()

    def content_of(self, cells: pl.DataFrame, columns: Sequence[str], form: Form) -> pl.Series:
        """A hash of each row's values. Not every loader gives back the mark for a clear."""
        parts = {column: form(cells[column].replace(CLEARED, None), self.field(column)) for column in columns}
        return pl.DataFrame(parts).hash_rows()

    def places(self) -> list[pl.Expr]:
        """The columns by which a report names a line's row."""
        sources = {each.number: each.source for each in self.rounds}
        key = pl.concat_str(self.key_columns or [pl.lit(None, pl.String)], separator=", ", ignore_nulls=True)
        return [
            pl.col("@round").alias("round"),
            pl.col("@round").replace_strict(sources, return_dtype=pl.String).alias("source"),
            pl.col("@row").alias("row"),
            key.replace("", None).alias("key"),
        ]

    def of_step(self, step: str) -> Iterator[LoadFile]:
        return (file for file in self.files if file.step == step)

    def save_outcomes(self, rehearsal: Sequence[Round], stage: Path) -> None:
        for each in rehearsal:
            lines = self.lines.filter(pl.col("@round") == each.number)
            lines.select("@step", "@row", *OUTCOME, *self.key_columns).write_parquet(
                stage / _OUTCOMES, compression="lz4"
            )
            (stage / _OUTCOMES).replace(each.folder / _OUTCOMES)

    def _lines_of(self, run: Round) -> pl.DataFrame:
        runs = _runs_of_rows(run)
        places = {"@file": pl.UInt32(), "@step": pl.String(), "@row": pl.UInt32()}
        parts = [pl.DataFrame(schema=places | dict.fromkeys(self.key_columns, pl.String()))]
        for number, file in enumerate(self.files):
            if file.round is run:
                spans = runs.filter(pl.col("file") == file.name)
                rows = spans.select(pl.int_ranges("first_row", pl.col("last_row") + 1).explode()).to_series()
                if len(rows) != run.files[file.name]:
                    raise rounds.changed(run.folder / SENT)
                place = pl.select(pl.lit(number), pl.lit(file.step).alias("step"), rows)
                place.columns = list(places)
                parts.append(place.cast(pl.Schema(places)).hstack(file.read(self.key_columns).select(self.key_columns)))
        lines = pl.concat(parts).with_columns(pl.lit(run.number, pl.UInt32).alias("@round"))
        known = outcomes(run)
        if known is None:
            return lines.hstack(OUTCOME.to_frame().clear(lines.height).fill_null(State.UNKNOWN.value).cast(OUTCOME))
        return lines.hstack(known.select(OUTCOME.names()))

    def _live(self) -> pl.Expr:
        if len(self.rounds) == 1:
            return pl.lit(True)
        last_sent = pl.when(IN_MAIN).then("@round").max().over("@key")
        # Without a key, a mended row cannot be told from a new one, so a later round stands for every failure.
        keyless = SAVED | UNKNOWN | (pl.col("@round") == self.rounds[-1].number)
        return pl.when(pl.col("@key").is_null()).then(keyless).otherwise(pl.col("@round") >= last_sent)


def _runs_of_rows(run: Round) -> pl.DataFrame:
    path = run.folder / SENT
    try:
        return pl.read_csv(path, glob=False, infer_schema=False).select(_RUNS.names()).cast(_RUNS)
    except pl.exceptions.PolarsError:
        raise rounds.changed(path) from None


def outcomes(run: Round) -> pl.DataFrame | None:
    """`@step`, `@row`, the OUTCOME and the key's columns for each line, if any result has been read."""
    path = run.folder / _OUTCOMES
    try:
        return pl.read_parquet(path, glob=False) if run.recorded and path.is_file() else None
    except pl.exceptions.PolarsError:
        raise rounds.changed(path) from None
