"""The folder that runs write into. Results are made out of sight, and moved into place only when they are whole."""

import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

from . import written
from .stop import Stop
from .written import LOST_RUN, REJECTED_ROWS, ROUND_MARK, ROUNDS, SUMMARY

# The names that Data Loader and the sf CLI give to result files.
_LOADER_RESULTS = ("success*.csv", "error*.csv", "*-records.csv")
_EARLIER = "earlier-results"


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """Claim `out` for one run, and give an empty folder in it that is gone afterwards."""
    if not out.exists():
        out.mkdir(parents=True, exist_ok=True)
        (out / ".gitignore").write_bytes(b"# Results of runs hold customer data.\n*\n")
    # SQLite's lock works on every system, and is released even if the process is killed.
    try:
        lock = sqlite3.connect(out / ".mapc-lock", timeout=0)
        lock.execute("pragma journal_mode = off").execute("begin exclusive")
    except sqlite3.Error as error:
        if error.sqlite_errorname != "SQLITE_BUSY":
            raise Stop("cannot-write", f"cannot write to {out}: {error}") from None
        raise Stop("folder-in-use", f"another run is writing to {out}; wait for it, or use another `--out`") from None
    stage = out / ".mapc-staging"
    with closing(lock):
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir()
        try:
            yield stage
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def clear_all(out: Path, specs: Iterable[str], source: Path | None) -> None:
    """For a run that stops before it starts."""
    if not out.is_dir():
        return
    with staging(out):
        for name in specs:
            clear(out / name, source)


def clear(folder: Path, source: Path | None) -> None:
    """Remove a spec's earlier results, so that a run that stops leaves nothing stale."""
    files = written.listed(folder)
    rejected = folder / REJECTED_ROWS
    # People mend this file in place and run it again, and that work is not mapc's to remove.
    if rejected.is_file() and written.checksum(rejected) != files.get(REJECTED_ROWS):
        files.pop(REJECTED_ROWS, None)
    for name in list(files):
        if source and (folder / name).resolve() == source.resolve():
            if name != REJECTED_ROWS:
                raise Stop("source-in-output", f"{source} is a result that this run would replace; use another `--out`")
            del files[name]
    if SUMMARY in files and ROUND_MARK not in files and (folder / ROUNDS).is_dir():
        (folder / ROUNDS / LOST_RUN).touch()
    # The summary goes first and comes last: its presence says that the rest is whole.
    written.remove(folder, [*sorted(files, key=lambda name: name != SUMMARY), written.MANIFEST])
    with suppress(OSError):
        folder.rmdir()


def publish(staged: Path, folder: Path, source: Path) -> list[str]:
    """Returns a line for each thing of the user's that had to make way."""
    files = {path.relative_to(staged).as_posix(): "" for path in staged.rglob("*") if path.is_file()}
    files[REJECTED_ROWS] = written.checksum(staged / REJECTED_ROWS)
    (staged / written.MANIFEST).write_bytes(written.manifest(files))
    moved = []
    if (folder / REJECTED_ROWS).exists():
        moved.append(f"kept the earlier {REJECTED_ROWS} as {written.keep_aside(folder / REJECTED_ROWS)}")
    if place := _move_loader_results(folder, [path.name for path in staged.iterdir() if path.is_dir()], source):
        moved.append(f"moved the result files of an earlier load to {place}")
    written.move(staged, folder)
    return moved


def _move_loader_results(folder: Path, targets: list[str], source: Path) -> Path | None:
    """Left beside the new load files, they would pass for the results of those."""
    named = (path for target in targets for pattern in _LOADER_RESULTS for path in (folder / target).glob(pattern))
    found = {path for path in named if path.resolve() != source.resolve()}
    if not found:
        return None
    places = (folder / _EARLIER / str(number) for number in count(1))
    place = next(each for each in places if not each.exists())
    for path in found:
        (place / path.parent.name).mkdir(parents=True, exist_ok=True)
        path.rename(place / path.parent.name / path.name)
    return place
