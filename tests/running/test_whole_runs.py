"""Runs that must stop, end or reject, whatever else their source holds."""

import os
import subprocess
from datetime import date

import pytest
from openpyxl import Workbook

from support.project import MAPC

THINGS = "object: Thing__c\noperation: upsert\nkey: Key__c\n"
PLAIN = THINGS + "source: {file: things.csv}\nfields: {Key__c: key, Text__c: text}\n"


def test_a_parent_whose_rank_is_unreadable_stands_for_its_key_only_if_no_other_row_does(project):
    project.write("things.csv", b"key,parent,day\nA,,never\nA,,2024-01-01\nB,,never\nB,,never\nC,A,\nD,B,\n")
    project.write(
        "things.yaml",
        THINGS
        + """source: {file: things.csv}
duplicates: {latest: "=DATEVALUE([day])"}
fields: {Key__c: key, Parent__c: "=PARENT(things, [parent])"}
""",
    )
    outcome = project.run("things")
    assert outcome.column("Key__c") == ["A", "C", "D"]
    assert outcome.rows("bulk2/link-*.csv") == [{"Key__c": "C", "Parent__r.Key__c": "A"}]
    assert outcome.broken_rules[-1] == (7, "Parent__c", "parent-rejected")


@pytest.mark.parametrize(("option", "kept"), [("--env", False), ("--target", True)])
def test_a_mistyped_environment_removes_the_load_files_but_a_mistyped_target_does_not(project, option, kept):
    project.write("things.csv", b"key,text\nA,a\n")
    project.write("things.yaml", PLAIN)
    assert project.run("things").rows()
    outcome = project.run("things", option, "nope")
    assert (outcome.result.code, bool(outcome.rows())) == (2, kept)


def test_a_character_that_xml_forbids_is_found_in_an_otherwise_clean_file(project):
    project.write("things.csv", "key,text\nA,a\uffffb\n".encode())
    project.write("things.yaml", PLAIN)
    assert project.run("things").broken_rules == [(2, "Text__c", "control-character")]


def test_a_file_without_a_header_that_fits_two_delimiters_stops(project):
    project.write("things.csv", b"A;12,50\nB;7,25\n")
    project.write("things.yaml", PLAIN.replace("things.csv", "things.csv, header: false, columns: [key, text]"))
    result = project.run("things").result
    assert (result.code, "`source.delimiter`" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("PROPER([text])", "Müller"),
        ('SUBSTITUTE([text], "ü", "ue")', "mueller"),
        ('REGEXREPLACE([text], "[äöü]", "_")', "m_ller"),
        ('REGEXEXTRACT([text], "[a-zü]+")', "müller"),
        ('IF(REGEX([text], "m.ller"), "yes", "no")', "yes"),
    ],
)
def test_an_accent_saved_apart_from_its_letter_changes_no_result(project, formula, expected):
    project.write("things.csv", "key,text\nA,mu\u0308ller\nB,müller\nC,\n".encode())
    project.write("things.yaml", PLAIN.replace("Text__c: text", f"Text__c: '={formula}'"))
    assert project.run("things").column("Text__c")[:2] == [expected, expected]


@pytest.mark.parametrize("written", ['"Item #"', "'Item #'", '{value: "Item #"}', ">\n    Item #"])
def test_a_column_name_may_stand_in_quotes(project, written):
    project.write("things.csv", b"key,Item #\nA,7\n")
    project.write(
        "things.yaml", THINGS + f"source: {{file: things.csv}}\nfields:\n  Key__c: key\n  Text__c: {written}\n"
    )
    assert project.run("things").column("Text__c") == ["7"]


@pytest.mark.parametrize(("key", "exported"), [("Key__c", "7.31E+12"), ("NumberKey__c", "42,0")])
def test_an_existing_key_that_a_spreadsheet_changed_stops_the_run(project, key, exported):
    project.write("known.csv", [["Key"], [exported]])
    project.write("things.csv", "key\n42\n")
    tables = "existing: known\ntables: {known: {file: known.csv, key: Key}}\n"
    project.write(
        "things.yaml", THINGS.replace("Key__c", key) + tables + f"source: {{file: things.csv}}\nfields: {{{key}: key}}"
    )
    result = project.run("things").result
    assert (result.code, "lost-digits" in result.stderr, exported in result.stderr) == (2, True, True)


def test_replacements_that_multiply_are_refused(project):
    formula = "[text]"
    for _ in range(9):
        formula = f'SUBSTITUTE({formula}, "a", "{"a" * 50}")'
    project.write("things.csv", "key,text\nA,a\n")
    project.write("things.yaml", PLAIN.replace("Text__c: text", f"Text__c: '={formula}'"))
    result = project.run("things").result
    assert (result.code, "limit-exceeded" in result.stderr) == (2, True)


def test_a_number_s_own_text_is_not_read_back_by_a_decimal_comma(project):
    source = 'source: {columns: [key, n], decimal: ","}\n'
    project.write("things.yaml", THINGS + source + "fields:\n  Key__c: key\n  Fine__c: =VALUE(TEXT([n] * 1))\n")
    assert project.rules() == ["type-mismatch"]


def test_a_date_pattern_also_takes_a_workbook_s_date_cells(project):
    book = Workbook()
    for row in (["key", "day"], ["A", date(2024, 1, 31)], ["B", "01022024"]):
        book.active.append(row)
    book.save(project.specs / "things.xlsx")
    fields = 'fields:\n  Key__c: key\n  Date__c: =DATEVALUE([day], "ddMMyyyy")\n'
    project.write("things.yaml", THINGS + "source: {file: things.xlsx}\n" + fields)
    assert project.run("things").column("Date__c") == ["2024-01-31", "2024-02-01"]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(project):
    project.write("things.csv", "key,text\nA,a\n")
    project.write("things.yaml", PLAIN)
    screen, terminal = os.openpty()
    subprocess.run([*MAPC, "run"], cwd=project.folder, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    shown = os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)
    assert (b"things" in shown, b"100%" in shown) == (True, True)
    assert project.run("things").result.stderr == ""
