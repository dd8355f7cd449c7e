"""Takes dates and times apart, as written: no zone is applied here."""

import re
from collections.abc import Sequence

import polars as pl

from .. import forms
from ..source.settings import Source
from ..values import MOMENT, blanks, lost, without

# `offset` is in milliseconds. `unsettled` names the setting that a cell with two readings lacks.
PARTS = pl.Schema({"wall": MOMENT, "offset": pl.Int64(), "shaped": pl.Boolean(), "unsettled": pl.String()})
_GROUPS = ("year", "month", "day", "first", "other", "hour", "minute", "second", "fraction", "half", "offset")

# The commonest forms go to Polars' own parser, behind a pattern, since it also takes years like 85 and second 60.
_YEAR = "[12][0-9]{3}"
_QUICK_DATES = {
    f"{_YEAR}-[0-9]{{2}}-[0-9]{{2}}": "%Y-%m-%d",
    f"[0-9]{{1,2}}/[0-9]{{1,2}}/{_YEAR}": "{}/{}/%Y",
    rf"[0-9]{{1,2}}\.[0-9]{{1,2}}\.{_YEAR}": "{}.{}.%Y",
}
_ORDERS = {"day-first": ("%d", "%m"), "month-first": ("%m", "%d")}
_MINUTES = "(?:[01]?[0-9]|2[0-3]):[0-5][0-9]"
_QUICK_TIMES = {"": ""} | {
    f"{gap}{_MINUTES}{seconds}{re.escape(utc)}": f"{gap}%H:%M{written}{utc}"
    for gap in " T"
    for seconds, written in (("", ""), (":[0-5][0-9]", ":%S"), (r":[0-5][0-9]\.[0-9]{3}", ":%S%.3f"))
    for utc in ("", "Z", "+0000")
}


def take_apart(text: pl.Series, source: Source, patterns: Sequence[str] = ()) -> pl.DataFrame:
    """The PARTS of each cell, by `patterns` or else by every usual form."""
    parts = _nothing(len(text)) if patterns else _quickly(text, source)
    at = lost(text, parts["wall"]).arg_true()
    for form in patterns or forms.MOMENTS:
        if not len(at):
            break
        rest = text.gather(at)
        matched = rest.str.contains(form)
        if matched.any():
            found = _assemble(groups(rest.filter(matched), form), source)
            parts = pl.DataFrame([column.scatter(at.filter(matched), found[column.name]) for column in parts])
            at = at.filter(~matched)
    return parts


def groups(text: pl.Series, form: str) -> pl.DataFrame:
    found = text.str.extract_groups(form).struct.unnest()
    return found.with_columns_seq(pl.lit(None, pl.String).alias(name) for name in _GROUPS if name not in found.columns)


def time_of_day() -> pl.Expr:
    """Milliseconds since midnight from the groups of `forms.TIME`; null if no clock shows that."""
    hour, minute, second = (_whole(name).fill_null(0) for name in ("hour", "minute", "second"))
    half = pl.col("half").str.to_lowercase()
    real = pl.when(half.is_null()).then(hour < 24).otherwise(hour.is_between(1, 12)) & (minute < 60) & (second < 60)
    # A bare number after a date could be anything.
    real &= pl.col("hour").is_null() | pl.col("minute").is_not_null() | half.is_not_null()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + (half == "p").cast(pl.Int64) * 12)
    fraction = pl.col("fraction").str.pad_end(3, "0").str.head(3).cast(pl.Int64).fill_null(0)
    return pl.when(real).then(((hour * 60 + minute) * 60 + second) * 1000 + fraction)


def offset() -> pl.Expr:
    digits = pl.col("offset").str.replace_all("[^0-9]", "").str.pad_end(4, "0").cast(pl.Int64)
    sign = pl.when(pl.col("offset").str.contains("-", literal=True)).then(-1).otherwise(1)
    return pl.when((digits <= 1400) & (digits % 100 < 60)).then(sign * (digits // 100 * 60 + digits % 100) * 60_000)


def real_date(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    """Null where the calendar has no such day; `pl.date` would raise."""
    possible = year.is_between(1, 9999) & month.is_between(1, 12) & day.is_between(1, 31)
    first = pl.date(pl.when(possible).then(year), pl.when(possible).then(month), 1)
    result = (first.cast(pl.Int32) + pl.when(possible).then(day).cast(pl.Int32) - 1).cast(pl.Date)
    return pl.when(result.dt.day() == day).then(result)


def _nothing(size: int) -> pl.DataFrame:
    return pl.DataFrame([blanks(dtype, size).alias(name) for name, dtype in PARTS.items()])


def _quickly(text: pl.Series, source: Source) -> pl.DataFrame:
    """Read the cells that have the same common form as one of the first."""
    parts = _nothing(len(text))
    order = _ORDERS.get(source.dates or "")
    for sample in text.drop_nulls().head(3):
        for date_shape, date_format in _QUICK_DATES.items():
            start = re.match(date_shape, sample)
            if not start or ("{}" in date_format and not order):
                continue
            for time_shape, time_format in _QUICK_TIMES.items():
                if re.fullmatch(time_shape, sample[start.end() :]):
                    shaped = without(text, ~text.str.contains(f"^{date_shape}{time_shape}$"))
                    written = date_format.format(*order or ()) + time_format
                    wall = shaped.str.strptime(MOMENT if time_format else pl.Date, written, strict=False, cache=False)
                    parts = parts.with_columns_seq(wall=wall.cast(MOMENT))
                    if time_format.endswith(("Z", "+0000")):
                        parts = parts.with_columns_seq(offset=pl.when(wall.is_not_null()).then(pl.lit(0, pl.Int64)))
                    return parts
    return parts


def _assemble(found: pl.DataFrame, source: Source) -> pl.DataFrame:
    first, other, year = _whole("first"), _whole("other"), _whole("year")
    day_first = pl.lit(source.dates == "day-first") if source.dates else first > 12
    named_month = pl.col("month").str.to_lowercase().replace_strict(forms.MONTHS, default=None, return_dtype=pl.Int64)
    short = pl.col("year").str.len_bytes() == 2
    pivot = source.two_digit_years or 2000
    found = found.select_seq(
        year=pl.when(short).then(pivot + (year - pivot) % 100).otherwise(year),
        month=pl.coalesce(named_month, pl.when(day_first).then(other).otherwise(first)),
        day=pl.coalesce(_whole("day"), pl.when(day_first).then(first).otherwise(other)),
        time=pl.when(pl.col("offset").is_null() | offset().is_not_null()).then(time_of_day()),
        offset=offset(),
        unsettled=pl.when(pl.lit(not source.dates) & (first <= 12) & (other <= 12) & (first != other))
        .then(pl.lit("dates"))
        .when(pl.lit(not source.two_digit_years) & short)
        .then(pl.lit("two_digit_years")),
    )
    day = real_date(pl.col("year"), pl.col("month"), pl.col("day"))
    wall = (day.cast(MOMENT).cast(pl.Int64) + pl.col("time")).cast(MOMENT)
    return found.select_seq(
        wall=wall, offset="offset", shaped=True, unsettled=pl.when(wall.is_not_null()).then("unsettled")
    )


def _whole(group: str) -> pl.Expr:
    return pl.col(group).cast(pl.Int64, strict=False)
