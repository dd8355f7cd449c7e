"""Arguments and options that several commands share."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

SPECS = Path("specs")
OUT = Path("out")


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"
    SARIF = "sarif"


PathArgument = Annotated[Path, typer.Argument(metavar="[PATH]", help="A folder of specs, or one spec.")]
Describe = Annotated[Path | None, typer.Option(metavar="DIR", help="Check against this snapshot, not the project's.")]
Strict = Annotated[bool, typer.Option("--strict", help="Count warnings as errors.")]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print errors and warnings.")]
Env = Annotated[str | None, typer.Option("--env", metavar="NAME", help="The environment, if the project has several.")]
Today = Annotated[
    datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="What TODAY() gives, as 2025-01-31.")
]
