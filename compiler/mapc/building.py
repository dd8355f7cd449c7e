"""Checks specs and makes their files in memory. A large project is shared between two processes."""

import gc
import os
import signal
from pathlib import Path
from typing import NamedTuple

from mapc.check.order import in_load_order
from mapc.diagnostics import Report
from mapc.emit import tree
from mapc.emit.order_doc import outline
from mapc.emit.targets import definition
from mapc.pipeline import Findings, Request, check_project, compile_selection
from mapc.plan.model import Plan
from mapc.spec.workspace import Project, locate

# About as many specs are built in the time that a second process takes to start and to hand over its files.
HEAD_START = 30
FEWEST_TO_SHARE = 100


class Built(NamedTuple):
    """`outlines` has, in load order, the specs that were asked for and all that they need. `files` are theirs.

    With errors in the report, there is nothing to write. `whole` says that no spec of the project was left out.
    """

    report: Report
    spec_count: int
    whole: bool
    outlines: dict[str, tuple[Plan, ...]]
    files: dict[str, bytes]


class _Share(NamedTuple):
    findings: Findings
    outlines: dict[str, tuple[Plan, ...]]
    files: dict[str, bytes]


def build_specs(request: Request, folder: Path) -> Built:
    """For a build that will be in `folder`."""
    located = locate(request.path, definition())
    project = next(iter(located.values()))
    if len(located) >= FEWEST_TO_SHARE and (os.cpu_count() or 1) > 1 and located.keys() == set(project.paths.values()):
        return _in_two(project, list(located), request, folder)
    compiled = compile_selection([owner.spec(path) for path, owner in located.items()], request)
    files = {} if compiled.report.failed else compiled.files(folder)
    return Built(compiled.report, len(compiled.selected), compiled.whole, compiled.plans, files)


def _in_two(project: Project, paths: list[Path], request: Request, folder: Path) -> Built:
    """A spec's files and findings depend only on the specs that it needs, and each share checks those for itself."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    middle = (len(paths) + HEAD_START) // 2
    # Ctrl-C ends the other process without a word.
    pool = ProcessPoolExecutor(1, get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_DFL))
    other = pool.submit(_share_afresh, project.folder, paths[middle:], request, folder)
    # The other process then ends while this one writes the files.
    pool.shutdown(wait=False)
    first, second = _share(project, paths[:middle], request, folder), other.result()
    first.findings.absorb(second.findings)
    outlines = first.outlines | second.outlines
    ordered = in_load_order([plans[0] for plans in outlines.values()], Report())
    in_order = {plan.name: outlines[plan.name] for plan in ordered}
    return Built(first.findings.report(), len(paths), True, in_order, first.files | second.files)


def _share(project: Project, paths: list[Path], request: Request, folder: Path) -> _Share:
    specs = list(map(project.spec, paths))
    plans, findings = check_project(project, specs, request, as_share=True)
    outlines, files = {}, {}
    for spec in () if findings.report().failed else specs:
        outlines[spec.name] = tuple(map(outline, plans[spec.name]))
        files.update(tree.spec_files(plans[spec.name], folder))
    return _Share(findings, outlines, files)


def _share_afresh(project_folder: Path, paths: list[Path], request: Request, folder: Path) -> _Share:
    gc.disable()
    return _share(Project(project_folder, definition()), paths, request, folder)
