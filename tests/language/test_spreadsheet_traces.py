"""What a spreadsheet, or its habits, leave in cells and formulas. All data is made up."""

import pytest


@pytest.mark.parametrize(
    "formula", ['REGEXREPLACE([A], "[^0-9]", "")', "TEXT(VALUE([A]))", "LEFT([A], 4)", "KEY(LEFT([A], 4))"]
)
@pytest.mark.parametrize("field", ["LooseKey__c", "Phone__c"])
def test_no_formula_hides_lost_digits(mapper, field, formula):
    mapper.check(field, f"={formula}", {"7.31E+12": "!lost-digits", "7311": "7311"})


def test_a_formula_may_look_for_lost_digits(mapper):
    formula = '=IF(CONTAINS([A], "E+"), LEFT([B], 2), LEFT([A], 2))'
    mapper.check("LooseKey__c", formula, {("7.31E+12", "123"): "12", ("456", "7.31E+12"): "45"})


def test_lost_digits_match_no_table_file(mapper):
    mapper.project.write("t.csv", "no,name\n7.31E+12,Kiln\n17,Forge\n")
    tables = {"t": {"file": "t.csv", "key": "no", "value": "name"}}
    mapper.check("Text__c", "=LOOKUP(t, [A])", {"7.31E+12": "!lost-digits", "17": "Forge"}, tables=tables)


def test_leftovers_in_cells(mapper):
    cases = {'="01234"': "01234", '="a"': '="a"', "M\ufffdller": "!lost-character"}
    mapper.check("Text__c", "=[A]", cases | dict.fromkeys(("#NAAM?", "#FIELD!", "#" * 255), "!spreadsheet-error"))


@pytest.mark.parametrize("formula", ['IF([A] * (1 - [B]) > 50, "big", "small")', "TEXT([A] * (1 - [B]))"])
def test_a_percentage_is_no_factor(mapper, formula):
    assert mapper("Text__c", f"={formula}", [("$100", "10%")]) == ["!stray-symbol"]


def test_a_quoted_z_means_utc(mapper):
    formula = "=TEXT(DATETIMEVALUE([A], \"yyyy-MM-dd'T'HH:mm'Z'\"))"
    mapper.check("Text__c", formula, {"2024-01-31T09:00Z": "2024-01-31 09:00:00Z"}, {"timezone": "America/New_York"})


@pytest.mark.parametrize(
    ("formula", "wrong"),
    [
        ("TEXT(MIN([A], 10,000))", True),
        ("TEXT(MAX([A],1,500.5))", True),
        ("TEXT(IN([A], 1,000))", True),
        ("TEXT(IN([A],100,200))", False),
        (r'"C:\temp" & [A]', True),
        (r'"C:\files\new" & [A]', True),
        (r'"C:\\temp" & [A]', False),
        (r'"Q:\n" & [A]', False),
    ],
)
def test_grouped_numbers_and_paths_in_formulas(mapper, formula, wrong):
    assert mapper.mistakes("Text__c", f"={formula}") == ["formula-syntax"] * wrong


@pytest.mark.parametrize("written", ["NULL, n/a", ""])
def test_blanks_without_brackets(project, written):
    spec = f"object: Thing__c\noperation: insert\nsource:\n  columns: [A]\n  blanks: {written}\nfields: {{Name: A}}"
    project.write("things.yaml", spec)
    assert f"put it in brackets: [{written}]" in project.mapc("check").text
