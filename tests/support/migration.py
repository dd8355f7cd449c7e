"""Stands in for the people and programs around a migration: the loaders, Excel and the sf CLI."""

import csv
import io
import json
import os
import re
import sys
from pathlib import Path

from support.project import read_csv, to_csv


def load(org, project, spec, pattern="*", folder=None):
    """Send a spec's files to the Bulk stand-in. Returns the paths of the result files."""
    folder = folder or project.folder / "out" / spec / "bulk2"
    results = []
    for layout in ("load", "update", "link"):
        job = folder / ("job.json" if layout == "load" else f"job-{layout}.json")
        for path in sorted(folder.glob(f"*{layout}-[0-9]*.csv")):
            if path.match(pattern):
                results += org.load(json.loads(job.read_bytes()), path).write(project.folder)
    return results


def printed_order(build):
    """Each spec and file pattern in the table of order.md."""
    return re.findall(r"^\| \d+ \| `(.+?)` \|.*\| `(.+?)` \|$", (build / "order.md").read_text(), re.MULTILINE)


def export(org, project, spec):
    assert project.mapc("build").code == 0
    path = project.folder / f"{spec}-export.csv"
    path.write_bytes(org.export((project.folder / "build" / spec / "verify.soql").read_text()).encode())
    return path


def rewrite(path, change):
    """Apply `change` to each row of a CSV file, as a dict. A row for which it gives None is dropped."""
    rows = [changed for row in read_csv(path) if (changed := change(row)) is not None]
    path.write_bytes(to_csv([list(rows[0]), *(row.values() for row in rows)]).replace(b"\r\n", b"\n"))
    return path


def saved_by_excel(path):
    """As a German Excel saves a file that it has opened."""

    def shown(cell):
        if re.fullmatch(r"\d{12,}", cell):
            return f"{float(cell):.5E}".replace(".", ",")
        if re.fullmatch(r"\d+(\.\d+)?", cell):
            return f"{float(cell):.15g}".replace(".", ",")
        if date := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)", cell):
            return ".".join(reversed(date.groups()))
        return {"true": "WAHR", "false": "FALSCH", "#N/A": "#NV"}.get(cell, cell)

    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [list(map(shown, row)) for row in csv.reader(file)]
    text = io.StringIO()
    csv.writer(text, delimiter=";").writerows(rows)
    path.write_bytes(text.getvalue().encode("cp1252", errors="replace"))
    return path


_SF = """\
import json, os, pathlib, sys
home = pathlib.Path(__file__).parent
org = json.loads((home / "org.json").read_text())
words = sys.argv[1:]
flag = lambda name: words[words.index(name) + 1]
soql = pathlib.Path(flag("--file")).read_text(encoding="utf-8") if "--file" in words else None
with (home / "calls.jsonl").open("a") as calls:
    calls.write(json.dumps({"words": words, "soql": soql}) + "\\n")
asked = soql or flag("--sobject").lower()
if flag("--target-org") != org["alias"]:
    answer = {"status": 1, "name": "NamedOrgNotFoundError", "message": "No authorization information found."}
elif asked in org["answers"]:
    answer = org["answers"][asked]
else:
    answer = {"status": 1, "name": "NOT_FOUND", "message": "The requested resource does not exist"}
print(" >   Warning: @salesforce/cli update available.", file=sys.stderr)
print(answer if isinstance(answer, str) else json.dumps(answer, indent=2))
sys.exit(1 if isinstance(answer, str) else answer["status"])
"""


class SfStandIn:
    """An `sf` on the PATH that answers in the documented shape, from a folder of describes and from `answer`."""

    def __init__(self, folder, monkeypatch, describes, alias="uat"):
        self.folder, self.alias, self.answers = Path(folder), alias, {}
        self.folder.mkdir()
        (self.folder / "sf.py").write_text(_SF)
        (self.folder / "sf.cmd").write_text(f'@"{sys.executable}" -S "%~dp0sf.py" %*\n')
        (self.folder / "sf").write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{self.folder}/sf.py" "$@"\n')
        (self.folder / "sf").chmod(0o755)
        monkeypatch.setenv("PATH", f"{self.folder}{os.pathsep}{os.environ['PATH']}")
        for path in Path(describes).glob("*.json"):
            self.answer(path.stem.lower(), json.loads(path.read_bytes()))

    def answer(self, asked, result=None, raw=None):
        """`asked` is a query, or an object's name in lower case. `raw` is the whole of the output."""
        self.answers[asked] = raw or {"status": 0, "result": result, "warnings": []}
        (self.folder / "org.json").write_text(json.dumps({"alias": self.alias, "answers": self.answers}))

    def records(self, soql, records, total=None):
        records = [{"attributes": {"type": "Any", "url": "/services/data"}, **record} for record in records]
        self.answer(soql, {"records": records, "totalSize": total or len(records), "done": not total})

    @property
    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls.jsonl").read_text().splitlines()]
