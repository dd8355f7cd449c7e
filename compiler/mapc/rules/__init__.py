"""One record per rule: its id, and what it means."""

from collections.abc import Iterable

from mapc.diagnostics import Report
from mapc.spec.located import Scalar


def check_allowed(names: Iterable[Scalar], report: Report) -> None:
    """Check the ids in a spec's `allow_warnings`."""
