"""Writes a sheet's rows as XML. Through openpyxl's cells, that took most of the time of `mapc doc`."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from html import escape

from openpyxl.utils import get_column_letter

from mapc.signoff.model import Status
from mapc.signoff.sheets import LIKE_AN_ESCAPE, LINK, Row, Sheet, cut_to_units

_MOST_CELL_UNITS = 32_767
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_LINE_POINTS, _MOST_ROW_POINTS = 15, 409
_MARKED = (Status.UNMAPPED, Status.INVALID)


class SheetData:
    """For one workbook. `style` gives the number of a look's style, with or without the mark of quoted text."""

    def __init__(self, style: Callable[[str, bool], int]) -> None:
        self._style = cache(style)
        self._content = cache(self._after_reference)
        self._lines = cache(_lines)

    def xml(self, sheet: Sheet) -> bytes:
        return f"<sheetData>{''.join(self._rows(sheet))}</sheetData>".encode("ascii", "xmlcharrefreplace")

    def _rows(self, sheet: Sheet) -> Iterator[str]:
        headings, widths = list(sheet.widths), list(sheet.widths.values())
        letters = [get_column_letter(number) for number in range(1, len(headings) + 1)]

        def row_xml(number: int, values: Sequence[str | int], looks: Sequence[str], lines: int) -> str:
            # Not every spreadsheet program fits a row to its wrapped text on opening.
            height = f' ht="{min(_LINE_POINTS * lines, _MOST_ROW_POINTS)}" customHeight="1"' if lines > 1 else ""
            contents = zip(letters, map(self._content, values, looks), strict=False)
            cells = "".join([f'<c r="{letter}{number}" {content}</c>' for letter, content in contents])
            return f'<row r="{number}"{height}>{cells}</row>'

        for number, line in enumerate([*sheet.preface, ""] if sheet.preface else [], 1):
            yield row_xml(number, [line], ["preface" if number > 1 else "title"], 1)
        yield row_xml(sheet.top, headings, ["heading"] * len(headings), max(map(self._lines, headings, widths)))
        for number, row in enumerate(sheet.rows, sheet.top + 1):
            values = row + [""] * (len(headings) - len(row))
            yield row_xml(number, values, _looks(row, headings), max(map(self._lines, row, widths)))

    def _after_reference(self, value: str | int, look: str) -> str:
        if not isinstance(value, str):
            return f's="{self._style(look, False)}" t="n"><v>{value}</v>'
        # With the mark, it stays text when someone edits the cell, too.
        style = self._style(look, value.startswith(("=", "+", "-", "@", "'")))
        if not value:
            return f's="{style}" t="n">'
        text = _cell_text(value)
        space = ' xml:space="preserve"' * (text != text.strip())
        return f's="{style}" t="inlineStr"><is><t{space}>{escape(text, quote=False)}</t></is>'


def _looks(row: Row, headings: list[str]) -> list[str]:
    """The columns that a row stops short of are for the reviewer."""
    look: str = next((value for value in row if isinstance(value, Status) and value in _MARKED), "plain")
    looks = [look] * len(row) + ["answer"] * (len(headings) - len(row))
    if LINK in headings:
        looks[headings.index(LINK)] = "link"
    return looks


def _lines(value: str | int, width: int) -> int:
    return sum(len(line) // (width * 4 // 5) + 1 for line in str(value).split("\n"))


def _cell_text(text: str) -> str:
    text = LIKE_AN_ESCAPE.sub("_x005F_", _NOT_IN_XML.sub(" ", text))
    fits = cut_to_units(text, _MOST_CELL_UNITS) == text
    return text if fits else cut_to_units(text, _MOST_CELL_UNITS - 1) + "…"
