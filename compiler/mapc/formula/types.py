"""The types of formulas."""

from enum import StrEnum


class Type(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    BOOLEAN = "boolean"
    DATE = "date"
    DATETIME = "datetime"
    TIME = "time"
    LIST = "list"
    REFERENCE = "reference"
    FILE = "file"
    CELL = "cell"  # a column or a table's value, read as whatever its use asks for
    BLANK = "blank"  # NULL, "" or CLEAR, which fit any type
    ERROR = "error"  # already reported; fits any type, so that one mistake gives one message

    @property
    def phrase(self) -> str:
        return _PHRASES.get(self, f"a {self}")


_PHRASES = {Type.TEXT: "text", Type.BOOLEAN: "true or false", Type.CELL: "a column", Type.BLANK: "blank"}
