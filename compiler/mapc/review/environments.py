"""Environments that came or went. A new one has no counterpart to be compared with, so its settings are spelled out."""

from collections.abc import Iterator

from mapc.check.settings import environments
from mapc.review.as_written import written
from mapc.review.changes import Change, Entry, members_between, setting
from mapc.spec.workspace import Project


def environment_changes(old: Project, new: Project) -> Iterator[Change]:
    before, after = ({each.name: each for each in environments(project) if each.name} for project in (old, new))
    added = {name: each for name, each in after.items() if name not in before}
    settings = (
        Entry(".".join((name, *path)), None, text)
        for name, each in added.items()
        for path, text in written(each.entries).items()
        if path != ("login_url",)
    )
    if members := members_between(before, after):
        yield Change("environments", "", "changed", entries=(*members, *settings))
    for name, each in added.items():
        if each.login_url:
            yield setting("environments", f"{name}.login_url", None, each.login_url, risky=True)
