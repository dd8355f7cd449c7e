"""Runs versions of one spec over a source, as far as a run goes before it writes, and keeps what each would load."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import tee
from pathlib import Path
from typing import cast

import polars as pl

from mapc.review.generated import sent
from mapc.runtime import links
from mapc.runtime.duplicates import settle
from mapc.runtime.evaluate import PROBLEMS, Evaluated
from mapc.runtime.index import Index
from mapc.runtime.model import CLEARED, Output
from mapc.runtime.rows import Context, Formula
from mapc.runtime.scan import Parked, Scanned, evaluated
from mapc.runtime.source.reader import Batch, Reader, open_source
from mapc.runtime.source.settings import Source
from mapc.runtime.values import FAILED
from mapc.spec.definition import CONVENTIONS

# Stands beside the fields: whether a row creates a record or updates one.
EXISTING = "existing"
CLEARED_PRINT = 0
_ROW = pl.col("@row")


@dataclass(frozen=True)
class _Pass:
    """The values of one pass: as fingerprints and, if they were kept, as text. `at` finds each ready row in them."""

    prints: pl.LazyFrame
    values: pl.LazyFrame
    at: pl.Series


@dataclass(frozen=True)
class Outcome:
    """One version's run. Rows are the spreadsheet's; `faults` are the PROBLEMS of the rejected ones."""

    read: int
    ready: pl.Series
    rejected: pl.Series
    faults: pl.LazyFrame
    fields: dict[str, _Pass]

    def prints(self, field: str) -> pl.Series:
        """For each ready row, a number that stands for its value: null if kept, and CLEARED_PRINT if cleared."""
        if field not in self.fields:
            return pl.Series(dtype=pl.UInt64).clear(len(self.ready))
        return self.fields[field].prints.select(field).collect().to_series().rechunk().gather(self.fields[field].at)

    def values(self, field: str, rows: pl.Series) -> dict[int, str | None]:
        if field not in self.fields:
            return {}
        found = self.fields[field].values.filter(_ROW.is_in(rows.implode())).select("@row", field)
        return dict(found.collect(engine="streaming").iter_rows())


def positions(rows: pl.Series, among: pl.Series) -> pl.Series:
    """Where each row is `among` the others, which are in order, or null."""
    return among.search_sorted(rows).set(~rows.is_in(among.implode()), None)


def read_alike(one: Source, other: Source) -> bool:
    """Whether one reading of a file serves both. The conventions apply to cells once they are read."""
    unset = dict.fromkeys((*CONVENTIONS, "file", "files"))
    return replace(one, **unset) == replace(other, **unset)  # type: ignore[arg-type]


def scan_together(contexts: Sequence[Context], path: Path, spool: Path, keep_values: bool) -> list[Scanned]:
    """Read the file once for all `contexts`, whose sources must be `read_alike`."""
    used = tuple(dict.fromkeys(column for context in contexts for column in context.mapping.reads))
    with open_source(path, contexts[0].mapping.source, used) as reader, ExitStack() as stack:
        streams = []
        for at, (context, batches) in enumerate(zip(contexts, _copies(reader, len(contexts)), strict=True)):
            park = partial(_park, spool / f"{at}-", keep_values)
            streams.append(stack.enter_context(closing(evaluated(batches, context, path, park))))
        steps = list(zip(*streams, strict=True))
    scans = []
    for at, context in enumerate(contexts):
        parked = [step[at] for step in steps]
        claims = _parked(parked, "claims") if parked else None
        scans.append(Scanned(context, path, reader, parked, settle(context.mapping, claims)))
    return scans


def conclude(scanned: Scanned, indexes: dict[str, Index]) -> Outcome:
    """`indexes` are those of the version's parent specs, which a second pass needs."""
    mapping, batches, repeats = scanned.context.mapping, scanned.batches, scanned.repeats
    if not batches:
        nothing = pl.Series(dtype=pl.UInt32)
        return Outcome(0, nothing, nothing, pl.LazyFrame(schema=PROBLEMS), {})
    faults = pl.concat([_parked(batches, "problems").filter(FAILED), repeats.problems.lazy()])
    faults = faults.filter(~pl.col("row").is_in(repeats.superseded.implode()))
    prints = _parked(batches, "prints")
    hopeful = prints.select(_ROW).collect().to_series().rechunk()
    ready = hopeful.filter(~hopeful.is_in(repeats.dropped.implode()))
    first = [output.name for output in mapping.loads["load"]] + [EXISTING] * bool(mapping.existing)
    fields = dict.fromkeys(first, _Pass(prints, _parked(batches, "values"), positions(ready, hopeful)))
    if "link" in mapping.loads:
        aside = _parked(batches, "links").filter(_ROW.is_in(ready.implode())).collect().rechunk()
        linked, _ = links.resolve(aside, replace(scanned.context, parents=indexes), scanned.path)
        later = [output for output in mapping.outputs if output.second_pass and linked.height]
        values = _values(linked, later)
        second = _Pass(_prints(values).lazy(), values.lazy(), positions(ready, values["@row"]))
        fields |= {output.name: second for output in later}
    return Outcome(
        sum(parked.read for parked in batches),
        ready,
        faults.select(pl.col("row").unique()).collect().to_series(),
        faults,
        fields,
    )


@dataclass(frozen=True)
class _Copy:
    """Stands in for a reader, to give its batches to one more consumer."""

    shared: Iterator[Batch]

    def batches(self) -> Iterator[Batch]:
        return self.shared


def _copies(reader: Reader, count: int) -> list[Reader]:
    # `tee` frees its items dozens at a time, so it is given a box for each batch, which its last reader empties.
    boxes = ([batch] * count for batch in reader.batches())
    return [cast(Reader, _Copy(box.pop() for box in branch)) for branch in tee(boxes, count)]


def _park(prefix: Path, keep_values: bool, batch: Batch, outcome: Evaluated) -> Parked:
    mapping = outcome.rows.context.mapping
    last_row = max([*batch.rows.tail(1), *(row for row, _ in batch.ragged)])
    parked = Parked(prefix.with_name(f"{prefix.name}{last_row}"), last_row, outcome.read, outcome.filtered, {})
    outcome.claims.write_ipc(parked.file("claims"))
    outcome.problems.write_ipc(parked.file("problems"))
    if "link" in mapping.loads:
        links.put_aside(outcome).write_ipc(parked.file("links"))
    values = _values(outcome.frame, mapping.loads["load"])
    if mapping.existing:
        kind = pl.when(outcome.frame["@new"]).then(pl.lit("create")).otherwise(pl.lit("update"))
        values = values.with_columns(kind.alias(EXISTING))
    ready = ~outcome.frame["@rejected"]
    _prints(values).filter(ready).write_ipc(parked.file("prints"))
    (values.filter(ready) if keep_values else values.clear()).write_ipc(parked.file("values"))
    return parked


def _values(frame: pl.DataFrame, outputs: Sequence[Output[Formula]]) -> pl.DataFrame:
    return frame.select(_ROW, *(sent(output, naming_keys=True) for output in outputs))


def _prints(values: pl.DataFrame) -> pl.DataFrame:
    """64-bit hashes: a million rows of a field take 8 MB, however long its text."""
    value = pl.exclude("@row")
    hashed = value.hash() ^ pl.lit(pl.Series([CLEARED]).hash().item(), pl.UInt64)
    return values.select(_ROW, pl.when(value.is_not_null()).then(hashed))


def _parked(batches: list[Parked], kind: str) -> pl.LazyFrame:
    return pl.scan_ipc([parked.file(kind) for parked in batches], glob=False)
