"""What the loader's own files beside a load file, such as those that `mapc run` writes, say about how it is read."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import javaproperties

from mapc.lint.implied_spec import Job
from mapc.lint.loaders import LOADERS, Loader

_LOCATION_PARTS = ("address", "city", "state", "zip", "latitude", "longitude")


def loader_for(job: Job, names: Sequence[str], folder: Path) -> Loader:
    """Only SOAP undeletes, and it is the API by which mapc sends files unless it is told another."""
    with_files = any((field := job.owner.field(name)) and field.type == "base64" for name in names)
    api = "soap" if job.operation == "undelete" else job.options.get("api", "soap" if with_files else "")
    loader = LOADERS[job.target].apis.get(api, LOADERS[job.target])
    for setting in loader.settings:
        path = folder / setting.file
        if path.is_file() and re.search(setting.pattern, path.read_bytes()):
            loader = replace(loader, **setting.changes)
    if loader.result_id and (job.operation == "insert" or (job.key or "Id").lower() != "id"):
        return replace(loader, own_columns=(*loader.own_columns, "Id"))
    return loader


def options_for(job: Job, folder: Path) -> dict[str, Any]:
    """A location that DataSync builds from other columns needs no column of its own."""
    if job.target == "datasync":
        with suppress(OSError, ValueError, LookupError, TypeError):
            built = json.loads((folder / "control.json").read_bytes())["csv"]["syntheticLocations"]
            parts = {
                name: {part: built[name][part] for part in _LOCATION_PARTS if part in built[name]} for name in built
            }
            return {"synthetic_locations": parts}
    return {}


def sdl_entries(job: Job, folder: Path) -> frozenset[tuple[str, str]]:
    """Each column with the field that one of Data Loader's mapping files gives it, in lower case."""
    entries: set[tuple[str, str]] = set()
    for path in folder.glob("*.sdl") if job.target == "dataloader" else ():
        with suppress(OSError, javaproperties.InvalidUEscapeError):
            pairs = javaproperties.loads(path.read_bytes())
            entries |= {(column.lower(), field.strip().lower()) for column, field in pairs.items()}
    return frozenset(entries)
