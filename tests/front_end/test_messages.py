"""Mistakes as users see them. Each folder of cases/ has a spec, and what `mapc check` prints for it."""

import shutil
from pathlib import Path

import pytest

from support.generated import assert_current

CASES = sorted(Path(__file__).with_name("cases").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_output(project, case):
    shutil.copy(case / "spec.yaml", project.specs)
    result = project.mapc("check")
    assert result.code == 1
    assert_current(case / "output.txt", result.text.replace("specs\\", "specs/"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_suggestion_put_in_place_of_its_span_mends_the_mistake(project, case):
    lines = (case / "spec.yaml").read_text(encoding="utf-8").split("\n")
    project.write("spec.yaml", "\n".join(lines).encode())
    before = project.diagnostics()
    mended = [each for each in before if each["fix"].startswith("did you mean")]
    for each in reversed(mended):
        line, start, end = lines[each["line"] - 1], each["column"] - 1, each["end_column"] - 1
        quoted = line[start] in '["'
        lines[each["line"] - 1] = line[: start + quoted] + each["fix"].split("`")[1] + line[end - quoted :]
    project.write("spec.yaml", "\n".join(lines).encode())
    after = {each["message"] for each in project.diagnostics()}
    assert not after & {each["message"] for each in mended}
    assert after <= {each["message"] for each in before}
