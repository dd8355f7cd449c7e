"""One spec in one environment, before and after."""

from dataclasses import dataclass
from pathlib import Path

from mapc.plan.model import Plan
from mapc.review.versions import Version
from mapc.spec.shapes import Entries
from mapc.spec.workspace import Spec


@dataclass(frozen=True)
class Side:
    version: Version
    spec: Spec
    plan: Plan

    def table_file(self, file: str, today: Path) -> Path:
        """As this version has it, or else as today's project does: exports are often not in git."""
        own = self.plan.project / file
        return own if self.version.holds(own) else today / file

    def sets(self, section: str, key: str | None = None) -> bool:
        """Whether the spec itself has a key, as opposed to inheriting it."""
        value = self.spec.entries.get(section) if self.spec.entries else None
        if key is None or value is None:
            return value is not None
        return (
            key in value if isinstance(value, Entries) else any(name.text.lower() == key.lower() for name, _ in value)
        )


@dataclass(frozen=True)
class Sides:
    """`renamed` gives the new name of each spec that has one."""

    old: Side
    new: Side
    renamed: dict[str, str]

    def inherit(self, section: str, key: str | None = None) -> bool:
        return not (self.old.sets(section, key) or self.new.sets(section, key))
