"""`mapc schema`, as an editor would apply it."""

import json

import pytest
import yaml
from jsonschema import Draft7Validator

from support.generated import assert_current
from support.public import REPOSITORY

FULL = """
object: Contact
operation: upsert
key: [Legacy_Id__c]
source: {file: a.csv, columns: [No, 2024], dates: day-first, two_digit_years: 1930, decimal: ",", blanks: [NULL, n/a]}
ignore: 2024
where: =[No] <> "0"
duplicates: {latest: =1}
tables:
  origins: {values: {web: Web, 1: 2, blank: ""}, ignore_case: true}
  nested: {values: {a: {b: c}}}
let: {n: =1}
fields:
  Legacy_Id__c: No
  Fax: {value: Fax, blank: clear, note: The old CRM is the master.}
require:
  born in the past: =TRUE
tests:
  - {name: a, given: {No: 1}, expect: {Fax: =CLEAR, Birthdate: 1981-04-03}}
  - {name: b, filtered: true}
targets:
  bulk2:
  dataloader: {api: soap, batch_size: 50}
"""


def faults(project, kind, text):
    schema = json.loads(project.mapc("schema", kind).stdout)
    Draft7Validator.check_schema(schema)
    # Editors read YAML 1.2, which has no dates.
    document = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return list(Draft7Validator(schema).iter_errors(document))


@pytest.mark.parametrize("kind", ["spec", "project"])
def test_the_committed_schema_is_current(project, kind):
    assert_current(REPOSITORY / "schema" / f"{kind}.json", project.mapc("schema", kind).stdout)


@pytest.mark.parametrize("path", sorted((REPOSITORY / "specs").glob("*.yaml")), ids=lambda path: path.name)
def test_the_example_is_valid(project, path):
    assert not faults(project, "project" if path.stem == "mapc" else "spec", path.read_text(encoding="utf-8"))


def test_each_form_of_a_value_is_valid(project):
    assert not faults(project, "spec", FULL)


@pytest.mark.parametrize(
    ("right", "slip"),
    [
        ("object: Contact", ""),
        ("fields:", "feilds:"),
        ("upsert", "merge"),
        ("day-first", "dd/mm/yyyy"),
        ("1930", "30"),
        ("blank: clear", "blank: null"),
        ("value: Fax, ", ""),
        ("ignore_case: true", "ignorecase: true"),
        ("Legacy_Id__c: No", "Legacy_Id__c: [No]"),
        ("api: soap", "api: rest"),
        ("bulk2:", "bulk3:"),
        ("name: b, ", ""),
    ],
)
def test_a_slip_is_marked(project, right, slip):
    assert right in FULL
    assert faults(project, "spec", FULL.replace(right, slip))


def test_a_project_has_its_own_keys(project):
    assert not faults(project, "project", "environments: {uat: {describe: uat}, prod: }")
    assert faults(project, "project", "environments: {uat: {source: {}}}")
    assert faults(project, "project", FULL)
