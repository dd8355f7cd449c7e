"""`mapc test`."""

import json

import pytest

from support.public import REPOSITORY

SPEC = """
object: Contact
operation: upsert
key: Legacy_Id__c
targets: [bulk2]
source:
  file: absent.csv
  columns: [No, Surname, Born, Fax, Boss, Status, Out]
where: =[Status] <> "deleted"
fields:
  Legacy_Id__c: "=[No]"
  LastName: =PROPER([Surname])
  Birthdate: Born
  Fax: {value: Fax, blank: clear}
  HasOptedOutOfEmail: {value: Out, blank: clear}
  ReportsToId: =PARENT(people, [Boss])
require:
  born in the past: =ISBLANK([Born]) || DATEVALUE([Born]) < TODAY()
tests:
"""


def run(project, *tests, arguments=()):
    project.write("people.yaml", SPEC + "".join(f"  - {{name: t{at}, {test}}}\n" for at, test in enumerate(tests)))
    return project.mapc("test", *arguments)


def test_the_example_passes(project):
    result = project.mapc("test", REPOSITORY / "specs")
    assert result.code == 0
    assert result.stdout.endswith(" passed, 0 failed\n")


def test_every_kind_of_expectation_passes_without_a_source_file(project):
    result = run(
        project,
        "given: {No: 1, Surname: o'brien, Born: 31 Jan 1980}, expect: {LastName: O'Brien, birthdate: 1980-01-31}",
        'given: {No: 1, Surname: a}, expect: {Fax: =CLEAR, Birthdate: "", HasOptedOutOfEmail: =CLEAR}',
        "given: {No: 1, Surname: a}, expect: {HasOptedOutOfEmail: false}",
        "given: {No: 1, Surname: a, Boss: 7}, expect: {ReportsToId: 7}",
        "given: {No: 1}, rejected: LastName",
        "given: {No: 1, Surname: a, Born: 2999-01-01}, rejected: born in the past",
        "given: {Status: deleted}, filtered: true",
    )
    assert (result.code, result.stdout) == (0, "7 tests: 7 passed, 0 failed\n")


def test_a_failure_shows_expected_beside_actual(project):
    result = run(project, 'given: {No: 1, Surname: mcdonald}, expect: {LastName: McDonald, Fax: "", Legacy_Id__c: 1}')
    assert result.code == 1
    assert result.stdout.splitlines()[2:5] == [
        "            expected    actual",
        '  LastName  "McDonald"  "Mcdonald"',
        '  Fax       ""          =CLEAR',
    ]
    assert "people.yaml:19" in result.stdout


@pytest.mark.parametrize(
    ("test", "actual"),
    [
        ("given: {No: 1, Surname: a}, rejected: LastName", "ready"),
        ("given: {No: 1, Surname: a}, filtered: true", "ready"),
        ("given: {No: 1}, expect: {Legacy_Id__c: 1}", "rejected by LastName: is blank"),
        ("given: {Surname: a}, rejected: LastName", "rejected by Legacy_Id__c"),
        ("given: {No: 1, Surname: a, Born: 2999-01-01}, filtered: true", "rejected by born in the past"),
        ("given: {Status: deleted}, rejected: LastName", "filtered"),
        ('given: {Status: deleted}, expect: {Birthdate: ""}', "filtered"),
        ('given: {No: 1, Surname: a}, expect: {Fax: "#N/A"}', "=CLEAR"),
        ("given: {No: 1, Surname: a}, expect: {Birthdate: =CLEAR}", '""'),
    ],
)
def test_a_wrong_expectation_fails(project, test, actual):
    result = run(project, test, arguments=["--format", "json"])
    (found,) = json.loads(result.stdout)
    assert (result.code, found["rule"], found["line"]) == (1, "test-failed", 19)
    assert f"actual {actual}" in found["message"]


def test_a_value_with_two_readings_fails_only_its_own_test(project):
    result = run(
        project,
        "given: {No: 1, Surname: a, Born: 03/04/1980}, rejected: Birthdate",
        "given: {No: 1, Surname: a}, expect: {LastName: A}",
    )
    assert result.code == 1
    assert "source.dates" in result.stdout
    assert "1 passed, 1 failed" in result.stdout


def test_today_can_be_fixed(project):
    test = "given: {No: 1, Surname: a, Born: 2001-01-01}, rejected: born in the past"
    assert run(project, test, arguments=["--today", "2000-01-01"]).code == 0
    assert run(project, test, arguments=["--today", "2002-01-01"]).code == 1


def test_every_environment_is_tried_unless_one_is_named(project):
    project.write(
        "mapc.yaml", "environments:\n  uat: {tables: {t: {values: {a: U}}}}\n  prod: {tables: {t: {values: {a: P}}}}"
    )
    spec = SPEC.replace("PROPER([Surname])", "LOOKUP(t, [Surname])")
    project.write("people.yaml", spec + "  - {name: t, given: {No: 1, Surname: a}, expect: {LastName: U}}")
    assert "people in prod: t" in project.mapc("test").stdout
    assert [project.mapc("test", "--env", name).code for name in ("uat", "prod", "dev")] == [0, 1, 2]


def test_a_missing_table_stops_only_the_specs_that_use_it(example):
    (example.specs / "data/users.csv").unlink()
    result = example.mapc("test")
    assert result.code == 2
    assert "the tests of accounts cannot run" in result.stderr
    assert "1 passed" in result.stdout


def test_errors_in_a_spec_come_before_its_tests(project):
    result = run(project, "given: {Nope: 1}, filtered: true", arguments=["--format", "github"])
    assert result.code == 1
    assert "title=unknown-column" in result.stdout


def test_having_no_tests_is_said(project):
    project.write("people.yaml", SPEC.removesuffix("tests:\n"))
    result = project.mapc("test")
    assert (result.code, result.stdout[:18]) == (0, "no tests in 1 spec")
