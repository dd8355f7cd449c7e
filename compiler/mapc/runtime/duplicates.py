"""Finds the rows that repeat a key or a unique value, once every batch has been seen."""

from dataclasses import dataclass

import polars as pl

from .evaluate import PROBLEMS
from .model import Mapping
from .problems import Effect
from .rows import Formula

_ROW = pl.col("@row")


@dataclass(frozen=True)
class Repeats:
    """`superseded` rows lost to another under `duplicates: first`, `last` or `latest`, and count as filtered.

    `losers` adds those rejected for a repeated key: all the rows that a key does not stand for.
    """

    problems: pl.DataFrame
    superseded: pl.Series
    losers: pl.Series

    @property
    def dropped(self) -> pl.Series:
        """The rows that looked ready, and are not."""
        return pl.concat([self.superseded, self.problems["row"]])


def settle(mapping: Mapping[Formula], claims: pl.LazyFrame | None) -> Repeats:
    """`claims` are those of all batches, in source order; None if there was no batch."""
    superseded = losers = pl.Series(dtype=pl.UInt32)
    problems = [pl.DataFrame(schema=PROBLEMS)]
    for name, fields in mapping.constraints.items():
        if claims is None:
            break
        rivals = _rivals(claims.filter(~_ROW.is_in(superseded.implode())) if len(superseded) else claims, name)
        if name == "@key" and mapping.duplicates != "reject":
            superseded = losers = _superseded(rivals, mapping.duplicates)
            continue
        later = rivals.with_columns(first=_ROW.min().over(name)).filter(pl.col("first") != _ROW)
        losers = later["@row"] if name == "@key" else losers
        fix = (
            "merge the rows, or set `duplicates`" if name == "@key" else "the field is unique: change one of the values"
        )
        problems.append(
            later.select(
                row=_ROW,
                field=pl.lit(", ".join(fields)),
                value=pl.col(f"{name}:spelled"),
                rule=pl.lit("duplicate"),
                message="repeats row " + pl.col("first").cast(pl.String),
                fix=pl.lit(fix),
                effect=pl.lit(Effect.INSIST.value),
            )
        )
    return Repeats(pl.concat(problems), superseded, losers)


def _rivals(claims: pl.LazyFrame, name: str) -> pl.DataFrame:
    """The claims that share a hash with another. Only the hashes are all in memory at once."""
    claims = claims.drop_nulls(name)
    hashes = claims.select(pl.col(name).hash()).collect(engine="streaming").to_series().sort()
    shared = hashes.filter(hashes == hashes.shift(1)).unique()
    return claims.filter(pl.col(name).hash().is_in(shared.implode())).collect(engine="streaming")


def _superseded(rivals: pl.DataFrame, policy: str) -> pl.Series:
    if policy == "latest":
        # A row whose rank could not be read is rejected for that; nobody knows that it lost.
        rivals = rivals.filter(~pl.col("@unranked")).sort(
            "@rank", descending=True, nulls_last=True, maintain_order=True
        )
    kept = pl.col("@key").is_last_distinct() if policy == "last" else pl.col("@key").is_first_distinct()
    return rivals.filter(~kept)["@row"]
