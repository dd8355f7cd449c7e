"""Runs specs in load order, parents first, and publishes their results together."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import date
from graphlib import TopologicalSorter
from pathlib import Path

from . import links, out_folder
from .build import Build
from .deliver import Delivery
from .evaluate import prepare
from .index import Index
from .model import Mapping
from .rows import Formula
from .scan import Keys, Progress, scan
from .source.reader import open_source
from .stop import Stop
from .summary import Summary
from .written import REJECTED_ROWS


@dataclass(frozen=True)
class Options:
    """`source` replaces the file of the one spec that is run. No `targets` means each spec's first."""

    out: Path = Path("out")
    source: Path | None = None
    targets: tuple[str, ...] = ()
    environment: str | None = None
    today: date | None = None


def run(build: Build, specs: Sequence[str], options: Options, progress: Progress) -> list[Summary]:
    try:
        mappings, environment = with_parents(build, specs, options.environment)
        targets = {name: _targets(mappings[name], options.targets) for name in specs}
        sources = {name: options.source or _own_source(build, mappings[name]) for name in specs}
    except Stop:
        # Or the files of another environment would lie where this one's are expected.
        out_folder.clear_all(options.out, specs, options.source)
        raise
    wanted = {parent for mapping in mappings.values() for parent in mapping.all_parents}
    today = options.today or date.today()
    with out_folder.staging(options.out) as stage, ExitStack() as open_files:
        for name in specs:
            out_folder.clear(options.out / name, sources[name])
            if mappings[name].operation == "replace" and sources[name].name.startswith(Path(REJECTED_ROWS).stem):
                message = f"a replace from {sources[name].name} would delete every other row of the dataset"
                raise Stop("partial-replace", f"{message}; mend the whole source, and run that again")
        indexes: dict[str, Index] = {}
        waiting: dict[str, Delivery] = {}
        summaries: dict[str, Summary] = {}
        for name, mapping in mappings.items():
            context = prepare(mapping, build.project(mapping), today, {each: indexes[each] for each in mapping.parents})
            path = sources.get(name) or _own_source(build, mapping)
            keys = Keys(name) if name in wanted else None
            with (
                open_source(path, mapping.source, mapping.reads) as reader,
                closing(scan(reader.batches(), context, path)) as batches,
            ):
                if name in targets:
                    documents = {target: build.documents(name, target, environment) for target in targets[name]}
                    waiting[name] = open_files.enter_context(Delivery(context, path, reader, documents, stage / name))
                for settled in batches:
                    if keys:
                        keys.add(settled)
                    if name in waiting:
                        waiting[name].add(settled)
                    progress(name, settled.batch.progress)
            if keys:
                indexes[name] = keys.index()
            if keys and options.source and name in specs:
                indexes[name] = links.with_saved(
                    indexes[name], mapping, links.ids_file(options.out / name, environment)
                )
            for each in [each for each in waiting if indexes.keys() >= set(mappings[each].later_parents)]:
                summaries[each] = waiting.pop(each).finish(indexes, environment)
        for name in specs:
            out_folder.publish(stage / name, options.out / name)
    return [summaries[name] for name in specs]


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


def _own_source(build: Build, mapping: Mapping[Formula]) -> Path:
    if mapping.source.file is None:
        raise Stop(
            "no-source", f"the spec {mapping.name} names no file; set `source.file`, or run it alone with `--source`"
        )
    return build.project(mapping) / mapping.source.file


def _targets(mapping: Mapping[Formula], asked: tuple[str, ...]) -> tuple[str, ...]:
    for target in asked:
        if target not in mapping.targets:
            known = ", ".join(mapping.targets)
            raise Stop("unknown-target", f"the spec {mapping.name} is built for {known}; add {target} to its `targets`")
    return tuple(dict.fromkeys(asked)) or (next(iter(mapping.targets)),)
