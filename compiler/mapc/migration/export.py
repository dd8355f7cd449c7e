"""An export from the org, read under the column names of load files."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import polars as pl

from mapc.emit.verify_query import exported_as
from mapc.migration.result_files import whole_rows
from mapc.plan.model import Plan
from mapc.runtime.index import Index
from mapc.runtime.links import saved_keys
from mapc.runtime.source.header import read_columns
from mapc.runtime.source.names import column_key
from mapc.runtime.source.reader import open_source
from mapc.runtime.source.settings import Source
from mapc.runtime.stop import Stop
from mapc.snapshot.folder import Snapshot

ID = "Id"
_NOTHING = b"\xef\xbb\xbf\xff\xfe\0\r\n "
# The export's columns that one of a load file's is made from, and how.
_Derived = tuple[list[str], Callable[[pl.DataFrame], pl.Series]]


class Export:
    """`parents` has, by `Object.Key`, the files of Ids that `mapc results` wrote for parent specs.

    They stand in for a parent's key where an export has only its Id: a bulk export cannot run TYPEOF.
    """

    def __init__(self, path: Path, plan: Plan, snapshot: Snapshot, parents: dict[str, Path]) -> None:
        self.path = path
        names = {ID, *(exported_as(column) for output in plan.mapping.outputs for column in output.columns)}
        # A query that finds nothing may leave a file without even a header.
        self._empty = path.is_file() and path.stat().st_size < 8 and not path.read_bytes().strip(_NOTHING)
        self._names = set(map(column_key, names if self._empty else read_columns(path, Source(), names)))
        self._derived: dict[str, _Derived] = {}
        for output in plan.mapping.outputs:
            for by, column in output.references.items() if self._holds(output.name) else ():
                owner, _, key = by.partition(".")
                if not self._holds(column) and by in parents:
                    self._derived[column] = _key_by_id(output.name, saved_keys(parents[by], key))
                elif self._holds(column) and (parent := snapshot.find(owner)) and parent.key_prefix:
                    self._derived[column] = _key_if_of(output.name, exported_as(column), parent.key_prefix)

    def has(self, column: str) -> bool:
        return self._holds(column) or column in self._derived

    def batches(self, key: Sequence[str], others: Sequence[str]) -> Iterator[pl.DataFrame]:
        if absent := [exported_as(column) for column in key if not self.has(column)]:
            fix = "export with the spec's verify.soql"
            raise Stop("export-columns", f"{self.path} has no column {', '.join(absent)} to find records by; {fix}")
        if self._empty:
            return
        wanted = {name: self._derived.get(name) or _as_it_is(exported_as(name)) for name in (*key, *others)}
        used = dict.fromkeys(name for names, _ in wanted.values() for name in names)
        with open_source(self.path, Source(), list(used)) as reader:
            for batch in whole_rows(reader, self.path):
                yield pl.DataFrame({name: make(batch.cells) for name, (_, make) in wanted.items()})

    def _holds(self, column: str) -> bool:
        return column_key(exported_as(column)) in self._names


def _as_it_is(name: str) -> _Derived:
    return [name], lambda cells: cells[name]


def _key_by_id(field: str, saved: pl.DataFrame) -> _Derived:
    index = Index(saved.select("spelled", key=pl.col(ID).str.head(15)).drop_nulls().unique("key"))
    keys = index.frame["spelled"]
    return [field], lambda cells: keys.gather(index.find(cells[field].str.head(15))).fill_null(cells[field])


def _key_if_of(field: str, key: str, prefix: str) -> _Derived:
    """An export gives the keys of all of a polymorphic field's objects in one column."""
    checked = pl.when(pl.col(field).str.starts_with(prefix)).then(key).otherwise(field)
    return [field, key], lambda cells: cells.select(checked).to_series()
