"""How one file is to be read: the `source` keys of a spec or of a table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """None means that the spec does not say. `file` and `files` are relative to the project folder."""

    file: str | None = None
    columns: tuple[str, ...] | None = None
    header: bool = True
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    blanks: tuple[str, ...] | None = None
    dates: str | None = None
    two_digit_years: int | None = None
    timezone: str | None = None
    decimal: str | None = None
    files: str | None = None


def delimiter_meant(written: str) -> str:
    """A tab is hard to type and to see, so it has two other spellings."""
    return "\t" if written.lower() in ("tab", "\\t") else written
