"""The sheets of an XLSX workbook as rows of text.

openpyxl reads the workbook's structure, strings and styles. The cells are taken from the sheet's XML here, because
its own rows show a formula with no stored result as a blank, and end where the stored dimensions say.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from ..stop import Stop
from .cell_text import Writer, number_writer
from .files import SAVE_AS
from .names import column_key

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MAX_UNPACKED_BYTES = 2 << 30
MAX_HELD_BYTES = 256 << 20
"""For any part but a sheet: those are held in memory whole."""

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_ROW, _VALUE, _FORMULA = f"{_MAIN}row", f"{_MAIN}v", f"{_MAIN}f"
_INLINE_TEXT = (f"{_MAIN}is/{_MAIN}t", f"{_MAIN}is/{_MAIN}r/{_MAIN}t")
_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f])_")
_LAST_ROW, _LAST_COLUMN = 1 << 20, 1 << 14


class SheetRow(NamedTuple):
    number: int
    cells: list[str]
    """Up to the last that holds anything."""
    numbers: set[int]
    """The positions of cells stored as numbers."""
    uncalculated: list[int]
    """The positions of formulas with no stored result."""


class Workbook:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        from zipfile import ZipFile

        from openpyxl import load_workbook

        self.path = path
        self.progress = 0.0
        with self._reading(), warnings.catch_warnings(action="ignore"):
            self._sizes = {part.filename: part.file_size for part in ZipFile(file).infolist()}
            held = sum(size for name, size in self._sizes.items() if re.search(r"^(?!.*sheets/|.*/pivot).*xml$", name))
            if sum(self._sizes.values()) > MAX_UNPACKED_BYTES or held > MAX_HELD_BYTES:
                raise Stop(
                    "source-limit",
                    f"{path} unpacks to more than {MAX_UNPACKED_BYTES >> 20:,} MB, or its text and styles to more "
                    f"than {MAX_HELD_BYTES >> 20} MB; save the sheet as CSV UTF-8, which may be any size",
                )
            self._book: Any = load_workbook(file, read_only=True, keep_links=False)
        self._writers: dict[str | None, tuple[Writer, bool]] = {}

    def close(self) -> None:
        self._book.close()

    def sheets(self, named: str | None) -> list[str]:
        """The sheet of that name or, with no name, the visible ones."""
        sheets = self._book.worksheets
        if named is None:
            return [sheet.title for sheet in sheets if sheet.sheet_state == "visible"]
        titles = [sheet.title for sheet in sheets]
        found = [named] if named in titles else [title for title in titles if column_key(title) == column_key(named)]
        if not found:
            listed = ", ".join(map(repr, titles))
            raise Stop("source-sheet", f"{self.path} has no sheet {named!r}; set `source.sheet` to one of {listed}")
        return found

    def rows(self, title: str) -> Iterator[SheetRow]:
        """The rows that hold anything. `progress` follows them through the sheet."""
        from defusedxml.ElementTree import iterparse

        sheet = self._book[title]
        number = 0
        with self._reading(), sheet._get_source() as xml:
            for _, element in iterparse(xml):
                if element.tag != _ROW:
                    continue
                previous, number = number, int(float(element.get("r") or number + 1))
                if not previous < number <= _LAST_ROW:
                    raise ValueError(f"row {number} follows row {previous}")
                row = self._row(sheet, number, element)
                element.clear()
                if row.cells:
                    self.progress = xml.tell() / self._sizes[xml.name]
                    yield row

    def _row(self, sheet: Any, number: int, element: "Element") -> SheetRow:
        row = SheetRow(number, [], set(), [])
        cells = row.cells
        position = -1
        for cell in element:
            reference = cell.get("r")
            position = _position(reference.rstrip("0123456789")) if reference else position + 1
            kind = cell.get("t", "n")
            text = cell.findtext(_VALUE)
            if kind == "inlineStr":
                text = _unescaped("".join(run.text or "" for path in _INLINE_TEXT for run in cell.iterfind(path)))
            elif not text:
                if (kind != "str" or text is None) and (formula := cell.findtext(_FORMULA)) is not None:
                    text = f"={formula}"
                    row.uncalculated.append(position)
            elif kind == "s":
                text = _unescaped(sheet._shared_strings[int(text)])
            elif kind == "n":
                write, is_number = self._writers.get(cell.get("s")) or self._writer(sheet, cell.get("s"))
                text = write(text)
                if is_number:
                    row.numbers.add(position)
            elif kind == "b":
                text = "TRUE" if text in ("1", "true") else "FALSE"
            elif kind == "d":
                text = text.removesuffix("Z").replace("T", " ").strip()
            else:
                text = _unescaped(text)
            if text:
                if position != len(cells):
                    if not len(cells) < position < _LAST_COLUMN:
                        raise ValueError(f"a cell of row {number} is out of place")
                    cells += [""] * (position - len(cells))
                cells.append(text)
        return row

    def _writer(self, sheet: Any, style: str | None) -> tuple[Writer, bool]:
        from openpyxl.cell.read_only import ReadOnlyCell

        number_format = ReadOnlyCell(sheet, 1, 1, None, style_id=int(style or 0)).number_format
        # Built-in formats 27 to 58 are East Asian dates and times, which openpyxl does not list.
        code = self._book._cell_styles[int(style or 0)].numFmtId
        if 27 <= code <= 36 or 50 <= code <= 58:
            number_format = "h:mm" if code in (32, 33) else "yyyy-mm-dd"
        self._writers[style] = number_writer(number_format or "", self._book.epoch.year == 1904)
        return self._writers[style]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (Stop, MemoryError):
            raise
        except Exception as error:  # A damaged workbook can raise nearly anything from zipfile, XML or openpyxl.
            cause = str(error).partition("\n")[0][:100]
            raise Stop("source-format", f"{self.path} is damaged or is not a workbook ({cause}); {SAVE_AS}") from None


@cache
def _position(letters: str) -> int:
    from openpyxl.utils import column_index_from_string

    return column_index_from_string(letters) - 1


def _unescaped(text: str) -> str:
    """XML cannot hold control characters, so Excel writes a carriage return as `_x000D_`."""
    if "_x00" in text:
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
