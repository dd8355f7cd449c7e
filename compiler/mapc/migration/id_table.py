"""The table of each saved record's key and Id, over all rounds, for later specs to look up."""

from collections.abc import Sequence

import polars as pl

from mapc.migration.rounds import Round
from mapc.migration.sent import IN_MAIN, SAVED, Sent, outcomes


def id_table(sent: Sent, before: Sequence[Round]) -> pl.DataFrame:
    """`before` are the rounds of earlier rehearsals. Without a key, a record is named by its round and source row."""
    saved = sent.lines.filter(IN_MAIN & SAVED)
    if sent.by_id:
        return saved.select(round=pl.col("@round").cast(pl.String), row=pl.col("@row").cast(pl.String), Id="@id")
    columns = [*sent.key_columns, "@id"]
    table = saved.select(*columns, "@key")
    if len(sent.rounds) > 1:
        table = table.unique("@key", keep="last", maintain_order=True)
    for known in map(outcomes, reversed(before)):
        if known is None or not set(columns) <= set(known.columns):
            break
        older = known.filter(IN_MAIN & SAVED).select(columns)
        older = older.with_columns(sent.key_of(older).alias("@key"))
        if _replaced(older, table):
            break
        table = pl.concat([older.join(table, on="@key", how="anti", maintain_order="left"), table])
    return table.select(*sent.key_columns, Id="@id")


def first_round_since_emptying(sent: Sent) -> Round | None:
    """If the org was emptied within the rehearsal. In an insert, another Id means a second record instead."""
    if len(sent.rounds) == 1 or sent.plan.mapping.operation == "insert":
        return None
    saved, number = sent.lines.filter(IN_MAIN & SAVED).select("@round", "@key", "@id"), pl.col("@round")
    found, start = None, 0
    for run in sent.rounds[1:]:
        older = saved.filter(number >= start, number < run.number)
        # A few may have been deleted or merged by hand, which must not make mapc forget the others.
        if 2 * _replaced(older, saved.filter(number == run.number)) >= max(older["@key"].n_unique(), 1):
            found, start = run, run.number
    return found


def _replaced(older: pl.DataFrame, newer: pl.DataFrame) -> int:
    """How many keys now have another Id; but 0 if any has kept its Id, which proves that the org was not emptied."""
    both = older.join(newer, on="@key")
    return 0 if (both["@id"].str.head(15) == both["@id_right"].str.head(15)).any() else both["@key"].n_unique()
