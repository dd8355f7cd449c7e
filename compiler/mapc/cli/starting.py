"""The options that `mapc init` and `mapc import` share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Operation(StrEnum):
    INSERT = "insert"
    UPDATE = "update"
    UPSERT = "upsert"
    DELETE = "delete"
    HARD_DELETE = "hardDelete"


# Typer would list them in lower case, which is not how a spec spells hardDelete.
OPERATION_NAMES = ", ".join(Operation)
OutOption = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder of specs. Nothing is overwritten.")]
DescribeOption = Annotated[
    Path | None, typer.Option("--describe", metavar="DIR", help="Use this snapshot, not the project's.")
]
