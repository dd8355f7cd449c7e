"""Runs specs in load order, parents first, and publishes their results together."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import date
from graphlib import TopologicalSorter
from pathlib import Path

import polars as pl

from . import out_folder
from .build import Build
from .deliver import Delivery
from .evaluate import prepare
from .index import Index
from .model import Mapping
from .provenance import Provenance, trace
from .resending import Resending, SavedBefore
from .rows import Context, Formula
from .scan import Keys, Progress, scan
from .source.reader import open_source
from .standing import Standing
from .stop import Stop
from .summary import Summary


@dataclass(frozen=True)
class Options:
    """`source` replaces the file of the one spec that is run. No `targets` means each spec's first."""

    out: Path = Path("out")
    source: Path | None = None
    targets: tuple[str, ...] = ()
    environment: str | None = None
    today: date | None = None
    new_rehearsal: bool = False
    new_rows: bool = False


def run(build: Build, specs: Sequence[str], options: Options, progress: Progress) -> list[tuple[Summary, list[str]]]:
    """Each spec's summary, and the lines that tell of its earlier runs."""
    with _cleared_on_stop(specs, options):
        mappings, environment = with_parents(build, specs, options.environment)
    # A mistyped target says nothing against the last run's files.
    targets = {name: _targets(mappings[name], options.targets) for name in specs}
    with _cleared_on_stop(specs, options):
        sources = {name: options.source or _own_source(build, mappings[name]) for name in specs}
        wanted = {parent for mapping in mappings.values() for parent in mapping.all_parents}
        creating = {name for name in specs if mappings[name].creates_again}
        concerned = (name for name in mappings if options.source or name in wanted | creating)
        standings = {name: Standing.read(options.out / name, environment) for name in concerned}
    today = options.today or date.today()
    with out_folder.staging(options.out) as stage, ExitStack() as open_files:
        provenances: dict[str, Provenance] = {}
        saved_before: dict[str, SavedBefore] = {}
        for name in specs:
            standing = standings.get(name)
            provenances[name] = _take_over(build, mappings[name], sources[name], standing, options)
            if standing and not provenances[name].continues:
                # The org may have been emptied since, so what the last rehearsal saved is nobody's parent.
                del standings[name]
                if name in creating:
                    saved_before[name] = SavedBefore(mappings[name], standing)
        indexes: dict[str, Index] = {}
        waiting: dict[str, Delivery] = {}
        summaries: dict[str, Summary] = {}
        for name, mapping in mappings.items():
            context = prepare(mapping, build.project(mapping), today, {each: indexes[each] for each in mapping.parents})
            path = sources.get(name) or _own_source(build, mapping)
            keys = Keys(name) if name in wanted else None
            standing, provenance = standings.get(name), provenances.get(name)
            resending = None
            if standing and provenance and provenance.continues:
                resending = Resending(mapping, standing, provenance, path)
            with (
                open_source(path, mapping.source, mapping.reads) as reader,
                closing(scan(reader.batches(), context, path, resending.refusals if resending else None)) as batches,
            ):
                if name in targets:
                    documents = {target: build.documents(name, target, environment) for target in targets[name]}
                    waiting[name] = open_files.enter_context(Delivery(context, path, reader, documents, stage / name))
                for settled in batches:
                    if keys:
                        keys.add(settled)
                    if name in waiting:
                        waiting[name].add(settled)
                    if name in saved_before:
                        saved_before[name].add(settled)
                    progress(name, settled.batch.progress)
            if keys:
                whole = _own_file(build, mapping) if provenance and provenance.path and provenance.mends else None
                saved = standing.parents(mapping, own_too=bool(resending)) if standing else None
                indexes[name] = _parents(keys.index(), saved, whole, context)
            for each in [each for each in waiting if indexes.keys() >= set(mappings[each].later_parents)]:
                summaries[each] = waiting.pop(each).finish(indexes, environment)
        for name in specs:
            provenances[name].write(stage / name)
        told = {name: out_folder.publish(stage / name, options.out / name, sources[name]) for name in specs}
        for name, before in saved_before.items():
            told[name] += before.describe()
        return [(summaries[name], told[name]) for name in specs]


def _take_over(
    build: Build, mapping: Mapping[Formula], source: Path, standing: Standing | None, options: Options
) -> Provenance:
    """Find how this run follows from the spec's last one, and remove that one's files."""
    folder = options.out / mapping.name
    began_with = standing.began_with if standing and not options.new_rehearsal else None
    provenance = trace(source, _own_file(build, mapping), folder, began_with, options.new_rows)
    out_folder.clear(folder, source)
    if mapping.operation == "replace" and provenance.mends:
        message = f"a replace from {source.name} would delete every other row of the dataset"
        raise Stop("partial-replace", f"{message}; mend the whole source, and run that under its own name")
    return provenance


@contextmanager
def _cleared_on_stop(specs: Sequence[str], options: Options) -> Iterator[None]:
    try:
        yield
    except Stop:
        # Or the files of another environment would lie where this one's are expected.
        out_folder.clear_all(options.out, specs, options.source)
        raise


def with_parents(
    build: Build, specs: Sequence[str], environment: str | None
) -> tuple[dict[str, Mapping[Formula]], str | None]:
    """The mappings of these specs and of all that they refer to, parents first, and the environment that applies."""
    mappings: dict[str, Mapping[Formula]] = {}
    waiting = list(specs)
    for name in waiting:
        if name not in mappings:
            mappings[name], environment = build.mapping(name, environment)
            waiting += mappings[name].all_parents
    order = TopologicalSorter({name: mapping.parents for name, mapping in mappings.items()}).static_order()
    return {name: mappings[name] for name in order}, environment


def _parents(read: Index, saved: pl.DataFrame | None, whole: Path | None, context: Context) -> Index:
    """The rows that PARENT can find: those `saved`, those `read`, and those of the `whole` that a mended file is from.

    They count in that order, since a row that one file has rejected may have been mended in another.
    """
    mapping = context.mapping
    parts = [*([] if saved is None or saved.is_empty() else [saved]), read.frame]
    if whole and whole.is_file():
        keys = Keys(mapping.name)
        with (
            open_source(whole, mapping.source, mapping.reads) as reader,
            closing(scan(reader.batches(), context, whole)) as batches,
        ):
            for settled in batches:
                keys.add(settled)
        parts.append(keys.index().frame)
    return read if len(parts) == 1 else Index(pl.concat(parts, how="diagonal").unique("key", keep="first"))


def _own_file(build: Build, mapping: Mapping[Formula]) -> Path | None:
    return None if mapping.source.file is None else build.project(mapping) / mapping.source.file


def _own_source(build: Build, mapping: Mapping[Formula]) -> Path:
    if own := _own_file(build, mapping):
        return own
    raise Stop(
        "no-source", f"the spec {mapping.name} names no file; set `source.file`, or run it alone with `--source`"
    )


def _targets(mapping: Mapping[Formula], asked: tuple[str, ...]) -> tuple[str, ...]:
    for target in asked:
        if target not in mapping.targets:
            known = ", ".join(mapping.targets)
            raise Stop("unknown-target", f"the spec {mapping.name} is built for {known}; add {target} to its `targets`")
    return tuple(dict.fromkeys(asked)) or (next(iter(mapping.targets)),)
