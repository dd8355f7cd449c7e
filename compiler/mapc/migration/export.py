"""An export from the org, read under the column names of load files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from mapc.emit.verify_query import exported_as
from mapc.plan.model import Plan
from mapc.runtime.index import Index
from mapc.runtime.links import saved_keys
from mapc.runtime.source.header import read_columns
from mapc.runtime.source.names import column_key
from mapc.runtime.source.reader import open_source
from mapc.runtime.source.settings import Source
from mapc.runtime.stop import Stop

ID = "Id"


class Export:
    """`parents` has, by `Object.Key`, the keys and Ids that `mapc results` recorded for parent specs.

    They stand in for a parent's key where an export has only its Id: a bulk export cannot run TYPEOF.
    """

    def __init__(self, path: Path, plan: Plan, parents: dict[str, Path]) -> None:
        self.path = path
        names = {ID, *(exported_as(column) for output in plan.mapping.outputs for column in output.columns)}
        # The sf CLI writes no header when a query finds nothing.
        self._empty = path.is_file() and path.stat().st_size < 8 and not path.read_text(encoding="utf-8-sig").strip()
        self._names = set(map(column_key, names if self._empty else read_columns(path, Source(), names)))
        self._by_id: dict[str, tuple[str, Index]] = {}
        for output in plan.mapping.outputs:
            for by, column in output.references.items():
                if not self.has(column) and self.has(output.name) and by in parents:
                    self._by_id[column] = output.name, _keys_by_id(parents[by], by.partition(".")[2])

    def has(self, column: str) -> bool:
        return column_key(exported_as(column)) in self._names or column in self._by_id

    def batches(self, key: Sequence[str], others: Sequence[str]) -> Iterator[pl.DataFrame]:
        if absent := [exported_as(column) for column in key if not self.has(column)]:
            fix = "export with the spec's verify.soql"
            raise Stop("export-columns", f"{self.path} has no column {', '.join(absent)} to find records by; {fix}")
        if self._empty:
            return
        names = {c: self._by_id[c][0] if c in self._by_id else exported_as(c) for c in (*key, *others)}
        with open_source(self.path, Source(), list(dict.fromkeys(names.values()))) as reader:
            for batch in reader.batches():
                if batch.ragged:
                    row, fix = batch.ragged[0][0], "the file may be cut short, so export it again"
                    raise Stop("export-columns", f"{self.path}, row {row}: the row does not fit the header; {fix}")
                yield pl.DataFrame({column: self._cells(column, batch.cells[name]) for column, name in names.items()})

    def _cells(self, column: str, cells: pl.Series) -> pl.Series:
        if column not in self._by_id:
            return cells
        index = self._by_id[column][1]
        return index.frame["spelled"].gather(index.find(cells.str.head(15))).fill_null(cells)


def _keys_by_id(path: Path, key: str) -> Index:
    saved = saved_keys(path, key)
    return Index(saved.select("spelled", key=pl.col(ID).str.head(15)).drop_nulls().unique("key"))
