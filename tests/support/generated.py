"""Keeps committed text in step with what generates it. MAPC_UPDATE=1 rewrites it instead of failing."""

import os
from pathlib import Path


def assert_current(path: Path, text: str) -> None:
    """The whole file is `text`."""
    if os.environ.get("MAPC_UPDATE") == "1":
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
    stale = f"{path.name} is out of date; run this test with MAPC_UPDATE=1 and read the diff"
    assert path.exists(), stale
    assert path.read_text(encoding="utf-8") == text, stale


def assert_section(path: Path, name: str, text: str) -> None:
    """The lines between `<!-- begin NAME -->` and `<!-- end NAME -->` are `text`."""
    begin, end = f"<!-- begin {name} -->\n", f"<!-- end {name} -->"
    before, opened, rest = path.read_text(encoding="utf-8").partition(begin)
    _, closed, after = rest.partition(end)
    assert opened, f"{path.name} has no {begin.strip()}"
    assert closed, f"{path.name} has no {end}"
    body = text.strip("\n")
    assert_current(path, f"{before}{begin}{body}\n{end}{after}")
