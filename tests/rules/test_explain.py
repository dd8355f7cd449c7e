import subprocess
import sys

import pytest

from mapc.rules.records import all_rules

SPEC = "object: Thing__c\noperation: insert\nsource: {columns: [Name, Notes]}\nfields: {Name: Name}\n"


@pytest.mark.parametrize("typed", ["too-long", "TOO_LONG", "too long", "error[too-long]:", "[too-long]"])
def test_a_rule_is_explained_with_its_example(project, typed):
    result = project.mapc("explain", typed)
    assert result.code == 0
    assert result.stdout.startswith("too-long (error, rejects a row)\n\nA value is longer than its field.")
    for part in ("Fix: Shorten it", "specs/load.yaml", "    object: Thing__c", "$ mapc run"):
        assert part in result.stdout


@pytest.mark.parametrize(
    ("typed", "fix"),
    [("to-long", "did you mean `too-long`?"), ("record-type", "no-record-type"), ("xyzzy", "lists them all")],
)
def test_a_slip_gets_a_suggestion(project, typed, fix):
    result = project.mapc("explain", typed)
    assert (result.code, result.stdout) == (2, "")
    assert fix in result.stderr


def test_without_an_argument_every_rule_is_listed(project):
    listed = [line.split()[0] for line in project.mapc("explain").stdout.splitlines() if line.startswith("  ")]
    assert sorted(listed) == sorted(all_rules())


@pytest.mark.parametrize(
    ("name", "fix"), [("unused-colum", "did you mean `unused-column`?"), ("too-long", "is never a warning")]
)
def test_only_warnings_can_be_allowed(project, name, fix):
    project.write("things.yaml", SPEC + f"ignore: [Notes]\nallow_warnings: [{name}]\n")
    [found] = project.diagnostics()
    assert (found["rule"], found["severity"], found["line"], found["column"]) == ("unknown-rule", "error", 6, 18)
    assert fix in found["message"]


def test_warnings_and_suspect_rows_can_be_allowed(project):
    project.write("things.yaml", SPEC + "allow_warnings: [unused-column, totals-row, units-row, repeated-header]\n")
    assert project.rules() == []


@pytest.mark.parametrize(("more", "loaded"), [("", False), ("allow_warnings: [unused-column]", True)])
def test_a_build_loads_the_records_only_for_allow_warnings(project, more, loaded):
    project.write("things.yaml", SPEC + more)
    script = (
        "import atexit, sys; from mapc.cli import main;"
        "atexit.register(lambda: print('mapc.rules.records' in sys.modules)); main(['build'])"
    )
    result = subprocess.run([sys.executable, "-c", script], cwd=project.folder, capture_output=True, text=True)
    assert result.stdout.split()[-1] == str(loaded)
