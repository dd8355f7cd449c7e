import json

import pytest

from support.project import read_csv

TYPES = {
    "code": "text",
    "fee": "money",
    "share": "percent",
    "issued": "calendar_date",
    "seen": "date",
    "open": "checkbox",
    "colour": "flag",
    "rating": "stars",
    "site": "url",
    "phone": "phone",
    "place": "location",
}


def made_up_view(project, types=TYPES, identifier=1):
    columns = [
        {"id": number, "fieldName": name, "name": name.title(), "dataTypeName": kind}
        for number, (name, kind) in enumerate(types.items(), 1)
    ]
    view = {"id": "abcd-1234", "viewType": "tabular", "columns": columns, "rowIdentifierColumnId": identifier}
    project.write("describe/abcd-1234.json", json.dumps(view))


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        ("fee", "1.250", None),
        ("fee", " 12 ", None),
        ("fee", "$1,250.50", ("error", "loader-form", "`1250.5`")),
        ("share", "45%", ("error", "loader-form", "`45`")),
        ("fee", "#N/A", ("error", "target-cannot-clear", "empty the cell")),
        ("issued", "04/28/2025", None),
        ("issued", "28.04.2025", ("warning", "loader-form", "`2025-04-28T00:00:00`")),
        ("issued", "03/04/2025", ("error", "ambiguous-date", "")),
        ("seen", "2025-04-28T09:00:00+02:00", None),
        ("seen", "2025-04-28T09:00:00", ("warning", "missing-timezone", "UTC")),
        ("open", "yes", ("warning", "loader-form", "`true`")),
        ("colour", "Mauve", ("error", "unlisted-value", "")),
        ("rating", "6", ("error", "number-too-large", "")),
        ("site", "Hall (https://example.com)", None),
        ("phone", "555-0100:Pager", ("error", "bad-phone", "")),
        ("place", "1 Main St (147.6, -122.3)", ("error", "bad-location", "")),
    ],
)
def test_a_cell_is_judged_as_datasync_takes_it(project, lint, column, cell, expected):
    made_up_view(project)
    found = lint([["code", column], ["P1", cell]], "abcd-1234")
    assert found.rules == ([expected[:2]] if expected else [])
    assert not expected or expected[2] in found[0]["fix"]


def test_the_row_identifier_is_the_key(project, lint):
    made_up_view(project)
    assert lint("fee\n1\n", "abcd-1234").rules == [("error", "bad-key")]
    assert lint("CODE,fee\nP1,1\n,2\nP1,3\n", "abcd-1234").rules == [("error", "required"), ("error", "duplicate")]
    assert lint("code,remark\n", "abcd-1234").rules == [("error", "unknown-field")]


def test_without_one_every_column_is_needed(project, lint):
    made_up_view(project, {"code": "text", "fee": "money"}, identifier=0)
    [found] = lint("code\nP1\n", "abcd-1234")
    assert found["rule"] == "missing-required"
    assert "fee" in found["fix"]
    assert lint("code,fee\nP1,\n", "abcd-1234") == []


def test_what_a_run_writes_is_clean(project):
    made_up_view(project, TYPES | {"street": "text"}, identifier=0)
    row = {
        "code": "P1",
        "fee": "$1,250.125",
        "share": "45%",
        "issued": "28.04.2025 09:00",
        "seen": "1 May 2025 9:00",
        "open": "y",
        "colour": "red",
        "rating": "5",
        "site": "example.com",
        "phone": "555-0100:cell",
        "street": "1 Main St",
    }
    project.write("data.csv", [list(row), row.values()])
    project.write(
        "permits.yaml",
        'object: abcd-1234\noperation: replace\nsource: {file: data.csv, timezone: Europe/Berlin, decimal: "."}\n'
        "targets: {datasync: {synthetic_locations: {place: {address: street}}}}\nfields:\n"
        + "".join(f"  {name}: {name}\n" for name in row),
    )
    path = project.run("permits").folder / "datasync" / "load-001.csv"
    assert len(read_csv(path)) == 1
    result = project.mapc("lint", path, "--object", "abcd-1234", "--strict")
    assert result.code == 0, result.text
