"""Finds every constant and table value that can reach a field, and judges it before any row is read."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from mapc.check import scalars
from mapc.check.scope import Scope
from mapc.diagnostics import Place, closest, listing
from mapc.plan.terms import Term
from mapc.runtime import problems
from mapc.runtime.model import Field, fold
from mapc.runtime.problems import Problem
from mapc.runtime.source.settings import Source
from mapc.snapshot.model import ObjectInfo


class Known(NamedTuple):
    """Text known at build time, with the settings that it is read by and where they are set."""

    text: str
    place: Place
    source: Source
    settings: str


def check_field(term: Term, field: Field, scope: Scope) -> None:
    for result in term.results():
        if result.call == "row.number":
            digits = result.option("digits")
            _report(
                scalars.number_fault(Decimal(digits), field),
                Known(digits, result.place, scope.source, ""),
                field,
                scope,
            )
        elif result.call.startswith("read.") and result.call != "read.text":
            for known in _known(result.args[0], scope):
                read = _read(result, known)
                _report(scalars.number_fault(read, field) if isinstance(read, Decimal) else read, known, field, scope)
        else:
            for known in _known(result, scope):
                _report(scalars.text_fault(known.text, field), known, field, scope)


def check_reading(term: Term, scope: Scope) -> None:
    """A constant that VALUE, DATEVALUE or DATETIMEVALUE could never read."""
    if term.call.startswith("read.") and term.args[0].call == "row.text":
        for known in _known(term.args[0], scope):
            read = _read(term, known)
            _report(read if isinstance(read, Problem) else None, known, None, scope)


def check_record_types(name: Term, owner: ObjectInfo, scope: Scope) -> None:
    usable = [each.developer_name for each in owner.record_types if each.available]
    for known in _known(name, scope):
        named = [each for each in owner.record_types if fold(each.developer_name) == fold(known.text)]
        available = [each for each in named if each.available]
        if not named:
            labelled = (each.developer_name for each in owner.record_types if fold(each.label) == fold(known.text))
            close = next(labelled, None) or closest(known.text, usable)
            fix = f"did you mean `{close}`?" if close else f"choose from {listing(usable)}"
            _report(replace(problems.UNKNOWN_RECORD_TYPE, fix=fix), known, None, scope)
        elif len(available) != 1:
            _report(
                problems.AMBIGUOUS_RECORD_TYPE if available else problems.UNAVAILABLE_RECORD_TYPE, known, None, scope
            )


def _known(term: Term, scope: Scope) -> Iterator[Known]:
    for result in term.results():
        if result.call == "row.text" and result.option("text").strip():
            yield Known(result.option("text").strip(), result.place, scope.source, "source")
        elif result.call == "read.text" or (result.call == "text.split" and result.args[1].options == (("text", ";"),)):
            yield from _known(result.args[0], scope)
        elif result.call == "row.lookup":
            yield from _table_values(result, scope)


def _table_values(lookup: Term, scope: Scope) -> Iterator[Known]:
    table = scope.tables[lookup.option("table").lower()]
    assert table
    fixed = {at: table.comparable(key.option("text")) for at, key in enumerate(lookup.args) if key.call == "row.text"}
    for keys, value in table.cells:
        if value.text.strip() and all(table.comparable(keys[at]) == key for at, key in fixed.items()):
            yield Known(value.text.strip(), value, table.table.source, f"tables.{table.name}")


def _read(reading: Term, known: Known) -> Decimal | Problem | None:
    options = {name: str(value) for name, value in reading.options}
    kind = reading.call.removeprefix("read.")
    if kind == "number":
        return scalars.read_number(known.text, known.source, known.settings, options.get("symbols", "any"))
    if kind in ("boolean", "time"):
        return scalars.boolean_fault(known.text) if kind == "boolean" else scalars.time_fault(known.text)
    source = replace(known.source, timezone=options.get("zone", known.source.timezone))
    return scalars.moment_fault(known.text, source, known.settings, kind, options.get("pattern"))


def _report(problem: Problem | None, known: Known, field: Field | None, scope: Scope) -> None:
    if problem is None:
        return
    fix = problem.fix.removesuffix(f", {problems.OR_BLANK}")
    if field and problem.rule == "unlisted-value":
        close = closest(known.text, field.values)
        allow = "" if field.restricted else ", or set `unlisted: allow` on the field"
        fix = f"did you mean `{close}`?" if close else f"choose from {listing(field.values)}{allow}"
    subject = f"for {field.name}, " if field else ""
    scope.report.error(problem.rule, known.place, f"{subject}`{known.text[:60]}` {problem.message}", fix)
