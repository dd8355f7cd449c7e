"""Warns when two environments take an org's Ids from one file, which can be right for only one of them."""

from mapc.check.settings import Environment, environments, table_settings
from mapc.diagnostics import Report
from mapc.plan.model import Plan
from mapc.spec.shapes import Entries


def warn_of_shared_ids(plan: Plan, spec: Entries, environment: Environment, report: Report) -> None:
    every = environments(environment.project)
    if len(every) < 2:
        return
    if plan.mapping.record_types and len({each.describe for each in every}) < len(every):
        message = "environments share a snapshot, so they would get the same record type Ids"
        report.warn("shared-org-data", plan.place, message, "give each environment its own `describe`")
    for name in plan.queries:
        tables = (table_settings(spec, each).get(name.lower()) for each in every)
        files = [table.entries["file"] for table in tables if table and table.entries and "file" in table.entries]
        if len(set(map(environment.project.relative, files))) < len(files):
            message = f"environments share the file of {name}, which is exported from one org"
            report.warn("shared-org-data", plan.place, message, f"give each environment its own `tables.{name}.file`")
