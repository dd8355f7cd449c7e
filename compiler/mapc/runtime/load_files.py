"""Turns ready rows into the lines of load files, and the lines into files within a loader's limits."""

import re
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import polars as pl

from .model import CLEARED, Layout, Mapping
from .rows import Formula

# Control characters never reach a load file, so one can end each line while a line may still hold line breaks.
_LINE_END = "\x1e"
_NO_DELIMITER = "\x1f"
_COMMENT = r"^[ \t]*(?:<!--|--|#|rem) "
_REPEATED = re.compile(
    rf"{_COMMENT}for each file: (\S+)(?: -->)?\r?\n(.*?){_COMMENT}end of each file(?: -->)?\r?\n",
    re.MULTILINE | re.DOTALL,
)


def render(mapping: Mapping[Formula], layout: Layout, ready: pl.DataFrame) -> tuple[pl.DataFrame, bytes]:
    """The layout's share of the ready rows: their `@row`, `@group` and `@weight`, and their text for `read_lines`."""
    if layout.clearing:
        ready = ready.filter(pl.col(layout.clearing) == CLEARED).drop_nulls(mapping.key)
    elif mapping.existing and layout.load != "link":
        ready = ready.filter(pl.col("@new") == (layout.load == "load"))
    if layout.without or layout.having:
        filled = [pl.col(name).is_not_null() for name in layout.having]
        ready = ready.filter(*filled, *(pl.col(name).is_null() for name in layout.without))
    spelled = dict.fromkeys(mapping.header(layout), layout.clear or None) if layout.clear != CLEARED else {}
    spelled |= dict.fromkeys([layout.clearing] if layout.clearing else layout.keeps)
    cells = ready.select(
        pl.col(name).replace(CLEARED, spelled[name]) if name in spelled else name for name in mapping.header(layout)
    )
    text = BytesIO()
    cells.write_csv(text, line_terminator=_LINE_END)
    groups = [pl.coalesce(mapping.output(layout.group_by).columns).alias("@group")] if layout.group_by else []
    return ready.select("@row", *groups, *["@weight"] * layout.counts_files), text.getvalue()


def read_lines(text: Path | bytes) -> pl.Series:
    frame = pl.read_csv(
        text, separator=_NO_DELIMITER, eol_char=_LINE_END, quote_char=None, infer_schema=False, glob=False
    )
    return frame.to_series().alias("@line")


def for_each_file(document: str, counts: dict[str, int]) -> str:
    """Repeat each marked section of a loader's configuration for every file that its layout came to."""

    def repeat(section: re.Match[str]) -> str:
        name, body = section.groups()
        # A mapping file is named after the spec, whose name could look like a load file's.
        first = re.compile(rf"(?<![A-Za-z0-9_]){re.escape(name)}-001\b(?!.*\.sdl)")
        return "".join(first.sub(part_name(name, part), body) for part in range(1, counts.get(name, 0) + 1))

    return _REPEATED.sub(repeat, document)


def _has_rejects(results: Path) -> bool:
    with (results / "rejects.csv").open("rb") as report:
        report.readline()
        return bool(report.read(1))


def part_name(layout: str, number: int) -> str:
    return f"{layout}-{number:03}"


class LoadFiles:
    """The files of one layout. One has its final name only when it is whole."""

    def __init__(self, folder: Path, layout: Layout, header: tuple[str, ...]) -> None:
        self.layout = layout
        self.rows: dict[Path, list[pl.Series]] = {}
        self._folder = folder
        self._header = ",".join(header).encode() + b"\n"
        self._file: BinaryIO | None = None
        self._room = (0, 0)
        self._waiting: list[pl.DataFrame] = []

    def add(self, lines: pl.DataFrame) -> None:
        """`lines` has `@row`, `@line` and, if the layout groups, `@group`."""
        if self.layout.group_by:
            self._waiting.append(lines)
        else:
            self._write(lines)

    def finish(self) -> None:
        if self._waiting:
            first_of_group = pl.col("@row").min().over(pl.col("@group").str.to_lowercase())
            self._write(pl.concat(self._waiting).sort(first_of_group, maintain_order=True))
        self.close()
        if self.layout.whole and _has_rejects(self._folder.parent):
            while self.rows:
                self.rows.popitem()[0].with_suffix(".part").unlink()
        for path in self.rows:
            path.with_suffix(".part").rename(path)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _write(self, lines: pl.DataFrame) -> None:
        while lines.height:
            sizes = lines["@line"].str.len_bytes().cast(pl.Int64) + 1
            ends = (sizes + lines["@weight"] if self.layout.counts_files else sizes).cum_sum()
            count = min(int((ends <= self._room[0]).sum()), self._room[1])
            if not count:
                self._next_file(ends[0])
                continue
            assert self._file
            lines.head(count).select("@line").write_csv(self._file, include_header=False, quote_style="never")
            next(reversed(self.rows.values())).append(lines["@row"].head(count))
            self._room = (self._room[0] - ends[count - 1], self._room[1] - count)
            lines = lines.slice(count)

    def _next_file(self, first_line: int) -> None:
        self.close()
        path = self._folder / f"{part_name(self.layout.name, len(self.rows) + 1)}.csv"
        self.rows[path] = []
        self._file = path.with_suffix(".part").open("wb", buffering=0)
        self._file.write(self._header)
        self._room = (max(self.layout.max_bytes - len(self._header), first_line), self.layout.max_rows or 2**32)
