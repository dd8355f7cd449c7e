"""Writes the sign-off workbook: the same bytes for the same view, and never a formula."""

import re
from collections.abc import Sequence
from copy import copy
from datetime import datetime
from hashlib import sha256
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from openpyxl import Workbook
from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.writer.excel import ExcelWriter

from mapc.signoff.model import Status, View
from mapc.signoff.sheets import DECISION, LIKE_AN_ESCAPE, Row, Sheet, cut_to_units, sheets

_DECISIONS = '"Approved,Change needed,Question"'
_MOST_CELL_UNITS = 32_767
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_EARLIEST_ZIP_DATE = datetime(1980, 1, 1)
_SEAL_LENGTH = 64
_LINE_POINTS, _MOST_ROW_POINTS = 15, 409
# The font and the fill of each kind of cell.
_LOOKS: dict[str, tuple[dict[str, Any], str | None]] = {
    "title": ({"bold": True, "size": 16}, None),
    "preface": ({"color": "586476"}, None),
    "heading": ({"bold": True, "color": "FFFFFF"}, "1F3A68"),
    "plain": ({}, None),
    "link": ({"color": "2456C9", "underline": "single"}, None),
    "answer": ({}, "FFF9E3"),
    Status.UNMAPPED: ({"color": "586476"}, None),
    Status.INVALID: ({"color": "B3261E"}, "FDECEB"),
}


def workbook(view: View) -> bytes:
    book = Workbook(write_only=True)
    book.properties.creator = "mapc"
    book.properties.created = book.properties.modified = _EARLIEST_ZIP_DATE
    for sheet in sheets(view):
        _SheetWriter(book, sheet).write()
    draft = BytesIO()
    # `Workbook.save` would note the time.
    ExcelWriter(book, ZipFile(draft, "w")).save()
    return _sealed(draft)


def is_untouched(content: bytes) -> bool:
    """Whether this is a workbook as mapc wrote it, with nobody's answers in it."""
    return content[-_SEAL_LENGTH:] == _seal(content)


def _sealed(draft: BytesIO) -> bytes:
    """Without the zip's own dates, and with a checksum as its comment, which is a zip's last bytes."""
    packed = BytesIO()
    with ZipFile(draft) as parts, ZipFile(packed, "w") as archive:
        archive.comment = b" " * _SEAL_LENGTH
        for name in parts.namelist():
            member = ZipInfo(name)
            member.create_system = 0
            archive.writestr(member, parts.read(name), ZIP_DEFLATED)
    content = packed.getvalue()
    return content[:-_SEAL_LENGTH] + _seal(content)


def _seal(content: bytes) -> bytes:
    return sha256(content[:-_SEAL_LENGTH]).hexdigest().encode()


def _cell_text(text: str) -> str:
    text = LIKE_AN_ESCAPE.sub("_x005F_", _NOT_IN_XML.sub(" ", text))
    fits = cut_to_units(text, _MOST_CELL_UNITS) == text
    return text if fits else cut_to_units(text, _MOST_CELL_UNITS - 1) + "…"


class _SheetWriter:
    def __init__(self, book: Workbook, sheet: Sheet) -> None:
        self._sheet = sheet
        self._page: Any = book.create_sheet(sheet.name)
        self._headings = list(sheet.widths)
        self._samples: dict[str, Any] = {}

    def write(self) -> None:
        page, sheet = self._page, self._sheet
        preface = [*sheet.preface, ""] if sheet.preface else []
        top = len(preface) + 1
        self._arrange(top)
        for number, line in enumerate(preface):
            page.append([self._cell(line, "preface" if number else "title")])
        self._make_room(top, self._headings)
        page.append([self._cell(heading, "heading") for heading in self._headings])
        for number, row in enumerate(sheet.rows, top + 1):
            self._make_room(number, row)
            page.append(self._cells(row))
        # Each open sheet holds a temporary file.
        page.close()

    def _arrange(self, top: int) -> None:
        page, bottom = self._page, top + len(self._sheet.rows)
        for number, width in enumerate(self._sheet.widths.values(), 1):
            page.column_dimensions[get_column_letter(number)].width = width
        page.freeze_panes = f"{'A' if self._sheet.preface else 'B'}{top + 1}"
        page.auto_filter.ref = f"A{top}:{get_column_letter(len(self._headings))}{bottom}"
        page.sheet_view.showGridLines = False
        page.print_title_rows = f"{top}:{top}"
        page.oddFooter.left.text, page.oddFooter.right.text = "&A", "&P"
        page.sheet_properties.pageSetUpPr.fitToPage = True
        page.page_setup.orientation, page.page_setup.fitToHeight = "landscape", 0
        if DECISION in self._headings and bottom > top:
            column = get_column_letter(self._headings.index(DECISION) + 1)
            choices = DataValidation(type="list", formula1=_DECISIONS, sqref=f"{column}{top + 1}:{column}{bottom}")
            page.data_validations.append(choices)

    def _make_room(self, number: int, row: Sequence[str | int]) -> None:
        """Not every spreadsheet program fits a row to its wrapped text on opening."""
        lines = max(
            sum(len(line) // (width * 4 // 5) + 1 for line in str(value).split("\n"))
            for value, width in zip(row, self._sheet.widths.values(), strict=False)
        )
        if lines > 1:
            self._page.row_dimensions[number].height = min(_LINE_POINTS * lines, _MOST_ROW_POINTS)

    def _cells(self, row: Row) -> list[Cell]:
        """The columns that a row stops short of are for the reviewer."""
        look = next((value for value in row if isinstance(value, Status) and value in _LOOKS), "plain")
        cells = [self._cell(value, look) for value in row]
        if "Sheet" in self._headings:
            at = self._headings.index("Sheet")
            cells[at] = self._cell(row[at], "link")
            cells[at].hyperlink = Hyperlink(ref="", location=f"'{row[at]}'!A1")
        return cells + [self._cell("", "answer") for _ in self._headings[len(row) :]]

    def _cell(self, value: str | int, look: str) -> Cell:
        cell: Any = WriteOnlyCell(self._page, _cell_text(value) or None if isinstance(value, str) else value)
        # Copying a style is many times quicker than setting its parts.
        cell._style = copy(self._sample(look)._style)
        if isinstance(value, str) and value:
            cell.data_type = "s"
            # It then stays text when someone edits the cell, too.
            cell.quotePrefix = value.startswith(tuple("=+-@'"))
        result: Cell = cell
        return result

    def _sample(self, look: str) -> Any:
        if look not in self._samples:
            font, fill = _LOOKS[look]
            sample = self._samples[look] = WriteOnlyCell(self._page)
            sample.font = Font(**{"name": "Calibri", "size": 11, **font})
            if look not in ("title", "preface"):
                sample.alignment = Alignment(horizontal="left", vertical="top", wrap_text=True)
                sample.border = Border(bottom=Side("thin", "D5DAE1"))
            if fill:
                sample.fill = PatternFill("solid", fill)
        return self._samples[look]
