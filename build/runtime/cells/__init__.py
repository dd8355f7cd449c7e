"""Reading untyped cells as the type that their use asks for."""

from . import floating
from .moments import date, datetime, day, time
from .numbers import number
from .words import boolean, intact, text

__all__ = ["boolean", "date", "datetime", "day", "floating", "intact", "number", "text", "time"]
