"""A formula's result for a batch of rows: a Polars column, and findings for the few rows that have any."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import date

import polars as pl

from . import forms
from .problems import Effect, Problem
from .source.settings import Source

NUMBER = pl.Decimal(38, forms.PLACES)
MOMENT = pl.Datetime("ms")
# `at` is a position in the batch.
FINDINGS = pl.Schema({"at": pl.UInt32, **dict.fromkeys(("value", "rule", "message", "fix", "effect"), pl.String)})
FAILED = pl.col("effect").is_in([Effect.REJECT, Effect.INSIST])


@dataclass(frozen=True, slots=True)
class Origin:
    """Where cells come from, which decides how they are read. `place` is where the spec holds `source`."""

    source: Source
    place: str = "source"
    column: str = ""
    stored_numbers: pl.Series | None = None


@dataclass
class Scope:
    """What all values of one batch share. `symbols` holds the first currency symbol of each column."""

    size: int
    origin: Origin
    today: date
    has_controls: bool
    symbols: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Value:
    """Blank and failed rows are null; text is never empty.

    `route` sends a row elsewhere than the field's own column: it holds CLEARED or a reference's `Object.Key`.
    `origin` is set on cells only, which are therefore known to be trimmed.
    """

    scope: Scope
    data: pl.Series
    findings: pl.DataFrame | None = None
    route: pl.Series | None = None
    origin: Origin | None = None
    constant: bool = False

    @property
    def expr(self) -> pl.Expr:
        return pl.lit(self.data).first() if self.constant else pl.lit(self.data)

    @property
    def reading(self) -> Origin:
        """The settings by which this text is read as a number or a date."""
        return self.origin or self.scope.origin

    def become(self, data: pl.Series | pl.Expr, *others: "Value") -> "Value":
        """A result computed from this value and `others`, which inherits their findings."""
        if isinstance(data, pl.Expr):
            data = series(data)
            if len(data) != self.scope.size:
                data = data.new_from_index(0, self.scope.size)
        if data.dtype == pl.String:
            data = without(data, data == "")
        return Value(self.scope, data, merge(value.findings for value in (self, *others)))

    def flag(
        self,
        where: pl.Series,
        problem: Problem,
        shown: pl.Series | None = None,
        detail: Callable[[pl.Series], pl.Series] | None = None,
    ) -> "Value":
        """Record a problem for some rows and, unless it is a note, blank them.

        `shown` is what the user gave, if not this value. `detail` words the message for given positions.
        """
        if not where.any():
            return self
        at = where.arg_true()
        found = describe(at, as_text((self.data if shown is None else shown).gather(at)), problem)
        if detail:
            found = found.with_columns(message=detail(at))
        if problem.effect is Effect.STOP and self.reading.column:
            found = found.with_columns(message=pl.lit(f"in column {self.reading.column} ") + pl.col("message"))
        data = self.data if problem.effect is Effect.NOTE else without(self.data, where)
        return replace(self, data=data, findings=merge([self.findings, found]), constant=False)

    def only_where(self, taken: pl.Series) -> pl.DataFrame | None:
        """The findings of the rows that take this branch."""
        return None if self.findings is None else self.findings.filter(taken.gather(self.findings["at"]))

    def mask(self, which: pl.Expr) -> pl.Series:
        """True for the rows that have a finding of some kind."""
        rows = pl.Series([False]).new_from_index(0, self.scope.size)
        return rows if self.findings is None else rows.scatter(self.findings.filter(which)["at"], True)

    def forgive(self, rule: str, message: str, where: pl.Series | None = None) -> "Value":
        """Turn the findings that can be caught into notes."""
        if self.findings is None:
            return self
        caught = pl.col("effect") == Effect.REJECT
        if where is not None:
            caught &= pl.lit(where.gather(self.findings["at"]))
        changes = {"rule": pl.lit(rule), "message": pl.col("message") + message, "fix": pl.lit("")}
        changes["effect"] = pl.lit(Effect.NOTE.value)
        updates = (pl.when(caught).then(change).otherwise(name).alias(name) for name, change in changes.items())
        return replace(self, findings=self.findings.with_columns(updates))


def describe(at: pl.Series, value: pl.Series, problem: Problem) -> pl.DataFrame:
    words = {"rule": problem.rule, "message": problem.message, "fix": problem.fix, "effect": problem.effect.value}
    columns = [pl.Series(name, [word]).new_from_index(0, len(at)) for name, word in words.items()]
    return pl.DataFrame([at.alias("at"), value.alias("value"), *columns])


def merge(findings: Iterable[pl.DataFrame | None]) -> pl.DataFrame | None:
    """Join findings in order. One that arrives by two paths, as through a `let`, is kept once."""
    present = [frame for frame in findings if frame is not None and frame.height]
    if len(present) < 2:
        return present[0] if present else None
    return pl.concat(present).unique(["at", "rule", "value"], keep="first", maintain_order=True)


def series(expr: pl.Expr) -> pl.Series:
    return pl.select(expr).to_series()


def without(data: pl.Series, where: pl.Series) -> pl.Series:
    """Blank the rows for which `where` is true."""
    return series(pl.when(pl.lit(where)).then(None).otherwise(pl.lit(data))) if where.any() else data


def lost(before: pl.Series, after: pl.Series) -> pl.Series:
    return before.is_not_null() & after.is_null()


def is_ascii(text: pl.Series) -> bool:
    return text.str.len_bytes().sum() == text.str.len_chars().sum()


def comparable(text: pl.Series, ignore_case: bool) -> pl.Series:
    """Keys in the form in which they compare; `model.fold` does the same for one."""
    text = text if is_ascii(text) else text.str.normalize("NFC")
    return text.str.to_lowercase() if ignore_case else text


def as_text(data: pl.Series) -> pl.Series:
    """Any value as a person would write it."""
    if data.dtype == NUMBER:
        return data.cast(pl.String).str.strip_chars_end("0").str.strip_chars_end(".")
    if data.dtype == MOMENT:
        return data.dt.to_string("%Y-%m-%d %H:%M:%SZ")
    if data.dtype == pl.Time:
        return data.dt.to_string("%H:%M:%S%.3f")
    if data.dtype == pl.List:
        return data.list.join(";")
    return data.cast(pl.String)
