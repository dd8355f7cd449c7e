"""What becomes of a row: `let`, `where`, `require`, keep or clear, and IFERROR."""

import pytest


def test_one_name_may_be_read_as_several_types(mapper):
    let = {"Both": '=TEXT(cell + 1) & "/" & CELL', "cell": "=BLANKVALUE([A], [B])"}
    mapper.check("Text__c", "=both", {("007", ""): "8/007", ("", "1"): "2/1", ("x", "1"): "!bad-number"}, let=let)


def test_a_name_fails_only_the_rows_that_use_it(mapper):
    cases = {("0", "n"): "0.00", ("0", "y"): "!division-by-zero", ("4", "y"): "0.25"}
    mapper.check("Number__c", "=IF([B], share, 0)", cases, let={"share": "=1 / [A]"})


def test_where_filters_and_rejects_what_it_cannot_decide(mapper):
    cases = {("5", "1"): "1.00", ("0", "x"): None, ("", "1"): "!blank-filter", ("x", "1"): "!bad-number"}
    mapper.check("Number__c", "=[B]", cases, where="=[A] > 1")
    assert [mapper.outcome.summary[count] for count in ("read", "ready", "rejected", "filtered")] == [4, 1, 2, 1]


def test_require_rejects_with_its_message_and_passes_a_blank(mapper):
    cases = {"2025-06-14": "2025-06-14", "2025-06-15": "!require", "": "", "x": "!bad-date"}
    mapper.check("Date__c", "=[A]", cases, require={"born in the past": "=[A] < TODAY()"})
    assert len(mapper.outcome.rejects) == 2
    assert "born in the past" in mapper.outcome.rejects[0]["message"]


@pytest.mark.parametrize(
    ("field", "value", "cases"),
    [
        ("Text__c", "=[A]", {"": ""}),
        ("Text__c", {"value": "=[A]", "blank": "clear"}, {"": "#N/A", "a": "a"}),
        ("Text__c", {"value": "=[A]", "blank": "reject"}, {"": "!required"}),
        ("Text__c", {"value": '=CASE([A], "a", NULL, "b", "", " ")', "blank": "clear"}, dict.fromkeys("abc", "#N/A")),
        ("Text__c", '=CASE([A], "-", CLEAR, [A])', {"-": "#N/A", "": "", "a": "a"}),
        ("Text__c", {"value": "=BLANKVALUE([A], CLEAR)", "blank": "reject"}, {"": "#N/A"}),
        ("Text__c", '=BLANKVALUE(IF([A] = "-", CLEAR, [A]), "x")', {"-": "#N/A", "": "x"}),
        ("Flag__c", {"value": "=[A]", "blank": "clear"}, {"": "false"}),
        ("Date__c", {"value": "=[A]", "blank": "clear", "invalid": "blank"}, {"": "#N/A", "x": ""}),
        ("Date__c", {"value": "=BLANKVALUE([A], CLEAR)", "invalid": "blank"}, {"": "#N/A", "x": ""}),
        ("Date__c", "=IFERROR([A], CLEAR)", {"": "", "x": "#N/A"}),
        ("Multi__c", '=IF([A] = "", CLEAR, SPLIT([A], ","))', {"": "#N/A", "a,b": "A;B"}),
    ],
)
def test_keep_and_clear(mapper, field, value, cases):
    mapper.check(field, value, cases)


def test_iferror_lists_what_it_replaced(mapper):
    cases = {("1", "x"): "1.00", ("x", "2"): "2.00", ("x", "y"): "!bad-number", ("", "2"): ""}
    mapper.check("Number__c", "=IFERROR([A], [B])", cases)
    assert (3, "replaced") in mapper.notes()
    assert {row for row, _ in mapper.notes()} <= {3, 4}


def test_iferror_does_not_catch_the_fields_own_limits(mapper):
    mapper.check("Text__c", '=IFERROR([A], "x")', {"a" * 21: "!too-long", "#N/A": "x"})
