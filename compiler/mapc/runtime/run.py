"""Runs specs in load order, parents first, and publishes their results together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from graphlib import TopologicalSorter
from pathlib import Path

from . import out_folder
from .build import Build
from .deliver import deliver
from .evaluate import prepare
from .index import Index
from .model import Layout, Mapping
from .rows import Formula
from .scan import Progress, Scanned, scan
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


def run(build: Build, specs: Sequence[str], options: Options, progress: Progress) -> list[Summary]:
    mappings, environment = with_parents(build, specs, options.environment)
    targets = {name: _targets(mappings[name], options.targets) for name in specs}
    layouts = {name: _layouts(mappings[name], targets.get(name, ())) for name in mappings}
    today = options.today or date.today()
    with out_folder.staging(options.out) as stage:
        sources = {name: options.source or _own_source(build, mappings[name]) for name in specs}
        for name in specs:
            out_folder.clear(options.out / name, sources[name])
        wanted = {parent for mapping in mappings.values() for parent in (*mapping.parents, *mapping.later_parents)}
        indexes: dict[str, Index] = {}
        scanned: dict[str, Scanned] = {}
        for name, mapping in mappings.items():
            context = prepare(mapping, build.project(mapping), today, {each: indexes[each] for each in mapping.parents})
            source = sources.get(name) or _own_source(build, mapping)
            scanned[name] = scan(context, source, layouts[name], stage / "spool" / name, progress)
            if name in wanted:
                indexes[name] = scanned[name].index()
        summaries = []
        for name in specs:
            whole = replace(scanned[name], context=replace(scanned[name].context, parents=indexes))
            documents = {target: build.documents(name, target, environment) for target in targets[name]}
            summaries.append(deliver(whole, layouts[name], documents, stage / "results" / name, environment))
        for name in specs:
            out_folder.publish(stage / "results" / name, options.out / name)
    return summaries


def with_parents(
    build: Build, specs: Sequence[str], environment: str | None
) -> tuple[dict[str, Mapping[Formula]], str | None]:
    """The mappings of these specs and of all that they refer to, parents first, and the environment that applies."""
    mappings: dict[str, Mapping[Formula]] = {}
    waiting = list(specs)
    for name in waiting:
        if name not in mappings:
            mappings[name], environment = build.mapping(name, environment)
            waiting += [*mappings[name].parents, *mappings[name].later_parents]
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


def _layouts(mapping: Mapping[Formula], targets: tuple[str, ...]) -> list[Layout]:
    return list(dict.fromkeys(layout for target in targets for layout in mapping.targets[target]))
