"""Every name that a generated `transform.py` may use."""

from . import cells as read
from .functions import dates, ids, logic, numbers, text
from .model import Dependency, Field, Layout, Mapping, Output, Requirement, Table
from .script import main
from .source.settings import Source

__all__ = [
    "Dependency",
    "Field",
    "Layout",
    "Mapping",
    "Output",
    "Requirement",
    "Source",
    "Table",
    "dates",
    "ids",
    "logic",
    "main",
    "numbers",
    "read",
    "text",
]
