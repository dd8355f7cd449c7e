"""Socrata's floating timestamps: what a local clock showed, in no time zone."""

import polars as pl

from .. import problems, zones
from ..values import MOMENT, Value
from . import moments


def timestamp(value: Value, pattern: str | None = None) -> Value:
    """A cell's date and time as written. One that states an offset is moved to the source's zone."""
    wall, offset = moments.as_written(value, pattern)
    if not offset.count():
        return wall.become(wall.data)
    zone = value.reading.source.timezone
    if zone is None:
        return wall.flag(offset.is_not_null(), problems.two_readings("timezone", value.reading.place), value.data)
    instant = (wall.data.to_physical() - offset).cast(MOMENT)
    return wall.become(pl.coalesce(zones.to_wall(instant, zone), wall.data))


def local(instant: Value, zone: str) -> Value:
    return instant.become(zones.to_wall(instant.data, zone))
