"""Replaces several files together: all of them, or none."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path


def replace_files(files: dict[Path, bytes]) -> list[Path]:
    """Returns the files that changed. If one cannot be replaced, as when Excel has it open, all are put back."""
    changed = [path for path, content in files.items() if not path.is_file() or path.read_bytes() != content]
    with ExitStack() as stages, ExitStack() as undo:
        staged = {}
        for path in changed:
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path] = Path(stages.enter_context(tempfile.TemporaryDirectory(prefix=".mapc-", dir=path.parent)))
            (staged[path] / "new").write_bytes(files[path])
            if path.exists():
                shutil.copy2(path, staged[path] / "old")
        for path, stage in staged.items():
            (stage / "new").replace(path)
            if (stage / "old").exists():
                undo.callback((stage / "old").replace, path)
            else:
                undo.callback(path.unlink)
        undo.pop_all()
    return changed
