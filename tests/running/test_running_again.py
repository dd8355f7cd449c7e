"""`rejected-rows.csv` reads as its source did: a mended row loads, and one left as it was does not."""

import io

import openpyxl
import pytest

AGAIN = ("--source", "out/things/rejected-rows.csv")


def write(project, content, settings="", file="things.csv", fields="Text__c: text, Date__c: date"):
    project.write(file, content)
    project.write(
        "things.yaml",
        f"""
        object: Thing__c
        operation: upsert
        key: Key__c
        source: {{file: {file}, {settings}}}
        fields: {{Key__c: key, {fields}}}
        """,
    )


def workbook(*rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def mended(project):
    path = project.run("things").folder / "rejected-rows.csv"
    path.write_bytes(path.read_bytes().replace(b"never", b"2024-02-29"))
    return project.run("things", *AGAIN)


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    ("saved", "declared", "text"),
    [
        ("utf-8-sig", "windows-1252", "Łódź"),
        ("cp1252", "latin-1", "5 €"),
        ("mac-roman", "mac-roman", "Müller"),
        ("utf-16", "utf-16", "=Łódź"),
    ],
)
def test_a_mended_row_loads_whatever_the_encoding(project, saved, declared, text, delimiter):
    content = f"key,text,date\nA,{text},never\n".replace(",", delimiter).encode(saved)
    write(project, content, f"encoding: {declared}")
    assert mended(project).column("Text__c") == [text]


def test_rows_of_a_workbook_take_the_delimiter_that_the_spec_names(project):
    write(project, workbook(["key", "text", "date"], ["A", "a", "never"]), "delimiter: tab", "things.xlsx")
    assert mended(project).column("Key__c") == ["A"]


@pytest.mark.parametrize("mark", ".,")
def test_digits_that_a_workbook_lost_stay_lost(project, mark):
    rows = ["key", "number", "date"], [1234567890123450000, 1, None], ["B", 1234567890123450, "never"]
    write(project, workbook(*rows), f'decimal: "{mark}"', "things.xlsx", "Number__c: number, Date__c: date")
    outcome = mended(project)
    assert outcome.broken_rules == [(2, "Key__c", "lost-digits")]
    assert outcome.column("Number__c") == ["1234567890123450.00"]


def test_a_total_is_left_out(project):
    write(project, b"key,text,sum\nA,a,1\nB,b,2\nTotal,,3\n", fields="Text__c: text, Money__c: sum")
    assert project.run("things").broken_rules == [(4, "", "totals-row")]
    assert project.run("things", *AGAIN).summary["read"] == 0


@pytest.mark.parametrize(
    ("good", "misfit"), [("a,b\n", "Smith, John,\n"), ("a,b,\n", "b\nX,\nY,a,\n")], ids=["wide", "narrow"]
)
def test_a_row_of_the_wrong_width_does_not_fit_among_its_like(project, good, misfit):
    rows = "".join(f"K{number},{good}" for number in range(30)) + f"A,{misfit}B,{misfit}"
    write(project, f"key,text,long\n{rows}".encode(), fields="Text__c: text, Long__c: long")
    first = project.run("things").summary
    again = project.run("things", *AGAIN).summary
    assert (first["ready"], again["ready"], again["rejected"]) == (30, 0, first["rejected"])


def test_rows_without_a_header_keep_their_delimiter(project):
    write(project, b"A;a;2024-01-01\nB;x,y,z;never\n", "header: false, columns: [key, text, date]")
    assert mended(project).column("Text__c") == ["x,y,z"]


def test_a_row_that_may_have_lost_to_a_later_one_is_left_out(project):
    write(project, b"key,text,date\nA,new,2025-01-01\nA,old,never\nB,alone,never\n")
    with (project.specs / "things.yaml").open("a") as spec:
        spec.write("duplicates: {latest: date}\n")
    first = project.run("things")
    assert (first.column("Text__c"), first.summary["rejected"]) == (["new"], 2)
    assert mended(project).column("Text__c") == ["alone"]
