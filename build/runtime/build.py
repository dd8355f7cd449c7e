"""A compiled project: the files of `build/`, on disk or still in memory. Needs no Polars until it runs."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import written
from .model import Mapping
from .stop import Stop


@dataclass(frozen=True)
class Build:
    """`names` are paths within `folder`, which need not exist if `read` does not use it."""

    folder: Path
    names: Sequence[str]
    read: Callable[[str], bytes]

    @classmethod
    def on_disk(cls, folder: Path) -> "Build":
        return cls(folder, list(written.listed(folder)), lambda name: (folder / name).read_bytes())

    @classmethod
    def in_memory(cls, folder: Path, files: dict[str, bytes]) -> "Build":
        return cls(folder, list(files), files.__getitem__)

    def mapping(self, spec: str, environment: str | None) -> tuple[Mapping[Any], str | None]:
        """Run a spec's `transform.py` for its mapping. Also gives the environment that applies."""
        from . import api

        name = f"{spec}/transform.py"
        if name not in self.names:
            raise Stop("stale-build", f"{self.folder / name} is not part of the build; run `mapc build` again")
        # The script imports the copy in `build/`, which is this very code.
        sys.modules["runtime.api"] = api
        script: dict[str, Any] = {"__name__": "transform"}
        exec(compile(self.read(name), name, "exec"), script)
        environment = choose_environment(script["ENVIRONMENTS"], environment)
        return script["mapping"](environment), environment

    def project(self, mapping: Mapping[Any]) -> Path:
        """The folder that the mapping's paths start from, spelled as briefly as it can be."""
        folder = Path(os.path.normpath(self.folder.resolve() / mapping.project))
        return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder

    def documents(self, spec: str, target: str, environment: str | None) -> dict[str, bytes]:
        """A target's configuration files. Those that differ between environments are in a folder for each."""
        found: dict[str, bytes] = {}
        for prefix in (f"{spec}/{target}/", f"{spec}/{target}/{environment}/"):
            inside = (name.removeprefix(prefix) for name in self.names if name.startswith(prefix))
            found |= {name: self.read(prefix + name) for name in inside if "/" not in name}
        return found


def choose_environment(known: Sequence[str], wanted: str | None) -> str | None:
    if wanted is None and len(known) > 1:
        raise Stop(
            "choose-environment", f"the project has several environments; add `--env` with one of {', '.join(known)}"
        )
    if wanted is not None and wanted not in known:
        listing = f"choose from {', '.join(known)}" if known else "`mapc.yaml` has no `environments`"
        raise Stop("choose-environment", f"there is no environment {wanted}; {listing}")
    return wanted or next(iter(known), None)
