"""Reading untyped cells as the type that their use asks for."""

from . import floating
from .moments import date, datetime, day, time
from .numbers import number
from .words import boolean, text

__all__ = ["boolean", "date", "datetime", "day", "floating", "number", "text", "time"]
