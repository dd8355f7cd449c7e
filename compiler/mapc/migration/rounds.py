"""The record of a spec's loads, in `out/<spec>/rounds/`, which later runs leave alone.

A round is a run whose results have been read. A run of the spec's own file starts a rehearsal;
runs of other files, such as `retry.csv`, add rounds to it.
"""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from mapc.runtime import written
from mapc.runtime.stop import Stop

ROUNDS = "rounds"
# Holds the number of the round that the last run became. The next run removes it.
_MARK = ".mapc-round"


@dataclass(frozen=True)
class Round:
    """`files` are the load files of every target, by their paths in `folder`, with their numbers of rows."""

    number: int
    folder: Path
    recorded: bool
    source: str
    read: int
    environment: str | None
    files: dict[str, int]

    @property
    def targets(self) -> list[str]:
        named = dict.fromkeys(name.partition("/")[0] for name in self.files)
        return [target for target in named if (self.folder / target).is_dir() or not self.recorded]

    def is_of(self, file: str | None) -> bool:
        """Whether the run read this file, as far as its name shows."""
        return file is not None and PurePosixPath(file).name == self.source

    def through(self, target: str) -> "Round":
        """The round as one loader sent it: `target` if the run wrote for it, else the first."""
        chosen = target if target in self.targets else next(iter(self.targets), "")
        return replace(self, files={name: rows for name, rows in self.files.items() if name.startswith(f"{chosen}/")})


def every_round(folder: Path) -> list[Round]:
    """The rounds in the last run's environment, oldest first. The last is that run, recorded or not."""
    if not (folder / written.SUMMARY).is_file():
        raise Stop("no-run", f"{folder} holds no finished run; use `mapc run` first, or name its folder with `--out`")
    numbers = sorted(int(path.name) for path in (folder / ROUNDS).glob("*") if path.name.isdecimal())
    places = {number: folder / ROUNDS / str(number) for number in numbers}
    rounds = [_round(number, place, True) for number, place in places.items() if (place / written.SUMMARY).is_file()]
    mark = folder / _MARK
    if not (rounds and mark.is_file() and mark.read_text() == str(rounds[-1].number)):
        rounds.append(_round(max(numbers, default=0) + 1, folder, False))
    return [each for each in rounds if each.environment == rounds[-1].environment]


def last_rehearsal(rounds: list[Round], own_file: str | None) -> list[Round]:
    start = 0
    for at, each in enumerate(rounds):
        if each.source == rounds[start].source or each.is_of(own_file):
            start = at
    return rounds[start:]


def record(run: Round, stage: Path) -> Round:
    """Copy what the run sent, and its loader's configuration, to where the next run will not replace them."""
    if run.recorded:
        return run
    targets = {PurePosixPath(name).parent for name in run.files}
    names = [name for name in written.listed(run.folder) if PurePosixPath(name).parent in targets]
    for name in (*names, written.SENT, "rejects.csv", written.SUMMARY):
        if (run.folder / name).is_file():
            (stage / ROUNDS / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(run.folder / name, stage / ROUNDS / name)
    place = run.folder / ROUNDS / str(run.number)
    place.parent.mkdir(exist_ok=True)
    (stage / ROUNDS).rename(place)
    until_next_run(run.folder, _MARK).write_text(str(run.number))
    return replace(run, folder=place, recorded=True)


def until_next_run(folder: Path, name: str) -> Path:
    """The path for a file that tells of the last run alone, and that the next run will therefore remove."""
    (folder / written.MANIFEST).write_bytes(written.manifest(written.listed(folder) | {name: ""}))
    return folder / name


def _round(number: int, folder: Path, recorded: bool) -> Round:
    path = folder / written.SUMMARY
    try:
        run = json.loads(path.read_bytes())
        return Round(number, folder, recorded, run["source"], run["read"], run["environment"], dict(run["files"]))
    except (ValueError, KeyError, TypeError):
        raise changed(path) from None


def changed(path: Path) -> Stop:
    return Stop("changed-output", f"{path} is no longer as mapc wrote it; restore it, or use `mapc run` again")
