"""Lays out the picture of how columns flow to fields.

Fields that share no column are drawn apart, so wires cross only within a cluster, and most clusters are one line.
"""

from collections import defaultdict
from dataclasses import dataclass

from mapc.signoff.model import FieldRow


@dataclass(frozen=True)
class Wire:
    """From one line on the left to one on the right. `field` is a position among the spec's fields."""

    start: int
    end: int
    field: int


@dataclass(frozen=True)
class Cluster:
    """The column and the field on each line, or None for a gap. A field that reads no column has "" before it."""

    columns: list[str | None]
    fields: list[int | None]
    wires: list[Wire]


def clusters(rows: list[FieldRow]) -> list[Cluster]:
    """In the order of the spec."""
    readers = defaultdict(list)
    for at, row in enumerate(rows):
        for column in row.columns:
            readers[column].append(at)
    found, placed = [], set()
    for first in range(len(rows)):
        if first in placed:
            continue
        # Taking the readers of the least shared column first puts fields with much in common side by side.
        members, waiting, opened = [], [first], set()
        while waiting:
            if (at := waiting.pop()) not in placed:
                placed.add(at)
                members.append(at)
                for column in sorted(rows[at].columns, key=lambda name: -len(readers[name])):
                    waiting += () if column in opened else readers[column][::-1]
                    opened.add(column)
        found.append(_lay_out(members, rows))
    return found


def _lay_out(members: list[int], rows: list[FieldRow]) -> Cluster:
    """Each column goes beside the middle one of the fields that read it."""
    readers = defaultdict(list)
    for at in members:
        for column in rows[at].columns or ("",):
            readers[column].append(at)
    shared_at = defaultdict(list)
    for column, fields in readers.items():
        shared_at[fields[(len(fields) - 1) // 2]].append(column)
    left: list[str | None] = []
    right: list[int | None] = []
    for at in members:
        beside: list[str | None] = [*shared_at[at]] or [None]
        left += beside
        right += [at if line == (len(beside) - 1) // 2 else None for line in range(len(beside))]
    line_of = {each: line for side in (left, right) for line, each in enumerate(side)}
    wires = [Wire(line_of[column], line_of[at], at) for column, fields in readers.items() for at in fields]
    return Cluster(left, right, wires)
