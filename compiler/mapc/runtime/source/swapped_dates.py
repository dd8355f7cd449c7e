"""Dates whose day and month a spreadsheet swapped.

Opening day-first dates, a US Excel makes dates of those that it can read month-first, and leaves the others as text.
"""

import polars as pl

from .suspects import Suspect

_TYPED = r"^ *([0-9]{1,2})[-/.]([0-9]{1,2})[-/.](?:[0-9]{2}){1,2}\b"
_STORED = r"^[0-9]{4}-([0-9]{2})-([0-9]{2})\b"


def find_swapped(rows: pl.Series, cells: pl.DataFrame) -> list[Suspect]:
    """The date cells of each column in which every date that could be read both ways is one, and no other is."""
    found: dict[int, Suspect] = {}
    for column in cells:
        typed = _numbers(column.filter(column.str.contains(_TYPED)), _TYPED)
        if typed.is_empty() or not (typed.max_horizontal() > 12).all():
            continue
        month, day = _numbers(column, _STORED)
        if (day <= 12).all():
            verdict = "swapped-date", f"{column.name} may have day and month swapped: only days over 12 are text there"
            found |= {row: (row, *verdict) for row in rows.filter(month != day)}
    return list(found.values())


def _numbers(text: pl.Series, pattern: str) -> pl.DataFrame:
    return text.str.extract_groups(pattern).struct.unnest().cast(pl.UInt8)
