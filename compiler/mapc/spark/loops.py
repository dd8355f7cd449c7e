"""Narrows a graph of rows and their parents down to groups that each hold whole loops. The runtime names them."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql

from mapc.spark import groups
from mapc.spark.groups import by_value, joined, kept


def loop_groups(edges: DataFrame) -> DataFrame | None:
    """`edges` has `row`, its `key`, and the key that it `reached`. Gives `row` and `group`, or None without a loop."""
    state = edges.withColumn("least", sql.col("row"))
    before = None
    while True:
        state = kept(state)
        now = state.agg(sql.count("row"), sql.sum(sql.col("least").cast("decimal(38)"))).collect()[0]
        count = now[0]
        if not count:
            return None
        if count <= groups.GROUP_ROWS:
            return state.select("row", sql.lit(0).cast("long").alias("group"))
        if now == before:
            # No row dropped out, so all are on loops; no `least` fell, so each is the least of its whole loop.
            return state.select("row", by_value(sql.col("least"), count).alias("group"))
        before, state = now, _twice_as_far(state)


def _twice_as_far(state: DataFrame) -> DataFrame:
    """Each row climbs on from where it had reached, noting the `least` row that it passes.

    A row that passes a root, or that no row reaches, is on no loop, and drops out.
    """
    climbers = joined(state, state.select(sql.col("reached").alias("key")), "key", "semi")
    steps = state.select(sql.col("key").alias("reached"), sql.struct("reached", "least").alias("onward"))
    # An inner join would square Spark's estimate of the size in every round, until that number filled the driver.
    onward = sql.first("onward", ignorenulls=True).over(Window.partitionBy("reached"))
    met = climbers.unionByName(steps, allowMissingColumns=True).withColumn("onward", onward).dropna()
    return met.select("row", "key", "onward.reached", sql.least("least", "onward.least").alias("least"))
