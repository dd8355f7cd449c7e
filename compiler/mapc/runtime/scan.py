"""The first half of a run: reads a source once, and parks each batch's outcome on disk until duplicates are known."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import polars as pl

from . import attachments, links, load_files
from .duplicates import Repeats, settle
from .evaluate import Evaluated, evaluate
from .index import Index
from .model import Layout
from .rows import ROOT_CAUSE, Context
from .source.reader import Batch, Reader, open_source
from .values import FAILED
from .workers import in_order

R = TypeVar("R")
Progress = Callable[[str, float], None]


@dataclass(frozen=True)
class Parked:
    """One batch. Its files are named `<prefix>.<kind>`; `row_numbers` are those of each layout's lines."""

    prefix: Path
    last_row: int
    read: int
    filtered: int
    row_numbers: dict[Layout, pl.DataFrame]

    def file(self, kind: str) -> Path:
        return self.prefix.with_name(f"{self.prefix.name}.{kind}")

    def frame(self, kind: str) -> pl.DataFrame:
        return pl.read_ipc(self.file(kind).read_bytes())


@dataclass(frozen=True)
class Scanned:
    context: Context
    path: Path
    reader: Reader
    batches: list[Parked]
    repeats: Repeats

    def index(self) -> Index:
        """The spec's rows by key, as its children need them: see `Context.parents`."""
        if not self.batches:
            return Index(
                pl.DataFrame(schema={"key": pl.String, "spelled": pl.String, "row": pl.UInt32, "cause": pl.String})
            )
        failures = pl.concat([_scan(self.batches, "problems").filter(FAILED), self.repeats.problems.lazy()])
        own = pl.concat_str("field", "message", separator=" ").str.strip_chars()
        here = f"{self.context.mapping.name} row " + pl.col("row").cast(pl.String) + ": " + own
        inherited = pl.col("message").str.splitn(ROOT_CAUSE, 2).struct.field("field_1")
        causes = failures.unique("row", keep="first").select("row", cause=pl.coalesce(inherited, here))
        keys = _scan(self.batches, "claims").select(key="@key", spelled="@key:spelled", row="@row").drop_nulls("key")
        return Index(
            keys.filter(~pl.col("row").is_in(self.repeats.losers.implode())).join(causes, "row", "left").collect()
        )


def evaluated(
    reader: Reader, context: Context, path: Path, then: Callable[[Batch, Evaluated], R], links_too: bool = False
) -> Generator[R, None, None]:
    """Evaluate each batch and apply `then` to it, in worker threads; the results come in source order."""
    symbols: dict[str, str] = {}

    def work(batch: Batch) -> tuple[Batch, dict[str, str], R]:
        outcome = evaluate(batch, context, path, symbols, links_too)
        return batch, outcome.rows.scope.symbols, then(batch, outcome)

    with closing(in_order(work, reader.batches())) as results:
        for batch, met, result in results:
            # A batch that ran ahead may have taken another currency for the column's first.
            if any(symbols.get(column, symbol) != symbol for column, symbol in met.items()):
                _, met, result = work(batch)
            symbols |= met
            yield result


def scan(context: Context, path: Path, layouts: list[Layout], spool: Path, progress: Progress) -> Scanned:
    mapping = context.mapping
    spool.mkdir(parents=True)

    def park(batch: Batch, outcome: Evaluated) -> tuple[Parked, float]:
        last_row = max([*batch.rows.tail(1), *(row for row, _ in batch.ragged)])
        parked = Parked(spool / str(last_row), last_row, outcome.read, outcome.filtered, {})
        outcome.claims.write_ipc(parked.file("claims"))
        outcome.problems.write_ipc(parked.file("problems"))
        if layouts:
            _park_rows(parked, batch, outcome, layouts)
        return parked, batch.progress

    batches = []
    with (
        open_source(path, mapping.source, mapping.reads) as reader,
        closing(evaluated(reader, context, path, park)) as results,
    ):
        for parked, done in results:
            batches.append(parked)
            progress(mapping.name, done)
    return Scanned(context, path, reader, batches, settle(mapping, _scan(batches, "claims") if batches else None))


def _park_rows(parked: Parked, batch: Batch, outcome: Evaluated, layouts: list[Layout]) -> None:
    mapping = outcome.rows.context.mapping
    rejected = batch.rows.filter(batch.rows.is_in(outcome.problems.filter(FAILED)["row"].implode()))
    batch.records(rejected).insert_column(0, rejected.alias("@row")).write_ipc(parked.file("records"))
    if batch.ragged:
        schema = {"row": pl.UInt32(), "cells": pl.List(pl.String)}
        pl.DataFrame(batch.ragged, schema=schema, orient="row").write_ipc(parked.file("ragged"))
    if "link" in mapping.loads:
        links.put_aside(outcome).write_ipc(parked.file("links"))
    ready = outcome.frame.filter(~outcome.frame["@rejected"])
    if mapping.file_fields:
        ready, files = attachments.put_aside(mapping, ready, outcome.rows.context.documents)
        files.write_ipc(parked.file("files"))
    for number, layout in enumerate(layouts):
        if layout.load != "link":
            parked.row_numbers[layout], text = load_files.render(mapping, layout, ready)
            parked.file(f"lines{number}").write_bytes(text)


def _scan(batches: list[Parked], kind: str) -> pl.LazyFrame:
    return pl.scan_ipc([parked.file(kind) for parked in batches], glob=False)
