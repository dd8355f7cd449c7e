"""Writes the sign-off workbook: the same bytes for the same view, and never a formula."""

import re
from datetime import datetime
from functools import partial
from hashlib import sha256
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.writer.excel import ExcelWriter

from mapc.signoff.model import Status, View
from mapc.signoff.sheet_data import SheetData
from mapc.signoff.sheets import DECISION, LINK, Sheet, sheets

_DECISIONS = '"Approved,Change needed,Question"'
_ROWS = re.compile(rb"<sheetData(?: ?/>|>.*</sheetData>)", re.DOTALL)
_EARLIEST_ZIP_DATE = datetime(1980, 1, 1)
_SEAL_LENGTH = 64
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
    data = SheetData(partial(_style, book))
    rows: dict[Any, bytes] = {}
    for sheet in sheets(view):
        page = book.create_sheet(sheet.name)
        _arrange(page, sheet)
        rows[page] = data.xml(sheet)
        # Each open sheet holds a temporary file.
        page.close()
    draft = BytesIO()
    # `Workbook.save` would note the time.
    ExcelWriter(book, ZipFile(draft, "w")).save()
    with ZipFile(draft) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for page, xml in rows.items():
        name = page.path.removeprefix("/")
        before, after = _ROWS.split(parts[name])
        parts[name] = before + xml + after
    return _sealed(parts)


def is_untouched(content: bytes) -> bool:
    """Whether this is a workbook as mapc wrote it, with nobody's answers in it."""
    return content[-_SEAL_LENGTH:] == _seal(content)


def _sealed(parts: dict[str, bytes]) -> bytes:
    """Without the zip's own dates, and with a checksum as its comment, which is a zip's last bytes."""
    packed = BytesIO()
    with ZipFile(packed, "w") as archive:
        archive.comment = b" " * _SEAL_LENGTH
        for name, part in parts.items():
            member = ZipInfo(name)
            member.create_system = 0
            archive.writestr(member, part, ZIP_DEFLATED)
    content = packed.getvalue()
    return content[:-_SEAL_LENGTH] + _seal(content)


def _seal(content: bytes) -> bytes:
    return sha256(content[:-_SEAL_LENGTH]).hexdigest().encode()


def _arrange(page: Any, sheet: Sheet) -> None:
    """All of a sheet but its cells."""
    headings, top, bottom = list(sheet.widths), sheet.top, sheet.top + len(sheet.rows)
    for number, width in enumerate(sheet.widths.values(), 1):
        page.column_dimensions[get_column_letter(number)].width = width
    page.freeze_panes = f"{'A' if sheet.preface else 'B'}{top + 1}"
    page.auto_filter.ref = f"A{top}:{get_column_letter(len(headings))}{bottom}"
    page.sheet_view.showGridLines = False
    page.print_title_rows = f"{top}:{top}"
    page.oddFooter.left.text, page.oddFooter.right.text = "&A", "&P"
    page.sheet_properties.pageSetUpPr.fitToPage = True
    page.page_setup.orientation, page.page_setup.fitToHeight = "landscape", 0
    if DECISION in headings and bottom > top:
        column = get_column_letter(headings.index(DECISION) + 1)
        choices = DataValidation(type="list", formula1=_DECISIONS, sqref=f"{column}{top + 1}:{column}{bottom}")
        page.data_validations.append(choices)
    if LINK in headings:
        _link(page, sheet, headings.index(LINK))


def _link(page: Any, sheet: Sheet, column: int) -> None:
    """openpyxl takes links only from cells. These stand in for the real ones, and are replaced by them."""
    for _ in range(sheet.top):
        page.append([])
    for row in sheet.rows:
        cell: Any = WriteOnlyCell(page)
        cell.hyperlink = Hyperlink(ref="", location=f"'{row[column]}'!A1")
        page.append([*[None] * column, cell])


def _style(book: Workbook, look: str, quoted: bool) -> int:
    font, fill = _LOOKS[look]
    sample: Any = WriteOnlyCell(book.worksheets[0])
    sample.font = Font(**{"name": "Calibri", "size": 11, **font})
    if look not in ("title", "preface"):
        sample.alignment = Alignment(horizontal="left", vertical="top", wrap_text=True)
        sample.border = Border(bottom=Side("thin", "D5DAE1"))
    if fill:
        sample.fill = PatternFill("solid", fill)
    sample.quotePrefix = quoted
    return int(sample.style_id)
