"""Compares a build with its folder, and writes it there whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mapc.building import Built
from mapc.emit import tree
from mapc.emit.order_doc import order_doc
from mapc.runtime import written


@dataclass(frozen=True)
class Changes:
    """What `folder` needs for it to hold `files`."""

    folder: Path
    files: dict[str, bytes]
    missing: list[str]
    changed: list[str]
    leftover: list[str]


def compare(built: Built, folder: Path) -> Changes:
    files = built.files | tree.runtime_files()
    if built.whole:
        files["order.md"] = order_doc(built.outlines).encode()
    earlier = written.listed(folder)
    owned = _owns(built)
    others = [name for name in earlier if not owned(name)]
    files[written.MANIFEST] = written.manifest(dict.fromkeys([*files, *others], ""))
    paths = {name: folder / name for name in files} if folder.is_dir() else {}
    present = {name: path for name, path in paths.items() if path.is_file()}
    missing = [name for name in files if name not in present]
    changed = [name for name, path in present.items() if path.read_bytes() != files[name]]
    leftover = [name for name in earlier if owned(name) and name not in files and (folder / name).exists()]
    return Changes(folder, files, sorted(missing), sorted(changed), sorted(leftover))


def apply(changes: Changes) -> None:
    """Everything is written aside first, so a full disk leaves the old build as it was."""
    folder, names = changes.folder, [*changes.missing, *changes.changed]
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    stage = Path(tempfile.mkdtemp(prefix=".mapc-staging-", dir=folder))
    try:
        for parent in sorted({name.rpartition("/")[0] for name in names}):
            (stage / parent).mkdir(parents=True, exist_ok=True)
        for name in names:
            # Making a Path for each of thousands of files takes a third as long as writing them.
            with open(f"{stage}{os.sep}{name}", "wb") as file:  # noqa: PTH123
                file.write(changes.files[name])
        written.remove(folder, changes.leftover)
        written.move(stage, folder)
    finally:
        shutil.rmtree(stage)
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _owns(built: Built) -> Callable[[str], bool]:
    """A build of some of a project's specs leaves the files of the others alone."""
    folders = {*built.outlines, "runtime"}
    return lambda name: built.whole or name.partition("/")[0] in folders
