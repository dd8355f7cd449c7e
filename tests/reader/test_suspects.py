"""Totals, units and repeated headers. All data is made up."""

import pytest

from support.reading import read_table

HEADER = "Id,Name,City,Amount\n"
ROWS = "1,Kiln Co,Leeds,10.50\n2,Hose Ltd,York,20\n"


@pytest.mark.parametrize(
    "row",
    [
        "Total,,,30.50",
        ",TOTAL,,99",
        ",Grand Total,,",
        "Subtotal,,,$5",
        ',,Summe,"30,50 €"',
        ",,York Total,20",
        "Total 2024,,,7",
        "Grand Totals (2 records),,,",
        "(2 rows affected),,,",
        ",,,30.50",
    ],
)
def test_totals(saved, row):
    assert read_table(saved(HEADER + ROWS + row + "\n,,,\n"), ["Name"]).suspects == {4: "totals-row"}


@pytest.mark.parametrize(
    "row", ["3,Total,Paris,30.50", "3,Total,,5", ",Total,Paris,5", ",Total Wine,,5", "3,Sum,,", "3,,,30.50", ",,,7"]
)
def test_records_that_resemble_totals(saved, row):
    assert not read_table(saved(HEADER + ROWS + row), ["Name"]).suspects


def test_with_two_columns_the_sum_decides(saved):
    text = "Name,Amount\nKiln Co,10\nHose Ltd,20\nTotal,{}\n"
    assert read_table(saved(text.format(30)), ["Name"]).suspects == {4: "totals-row"}
    assert not read_table(saved(text.format(45)), ["Name"]).suspects


@pytest.mark.parametrize("row", [",,,EUR", "(id),(text),,[$]", "--,----,----,------", "-,-,-,kg"])
def test_units(saved, row):
    assert read_table(saved(f"{HEADER}{row}\n{ROWS}"), ["Name"]).suspects == {2: "units-row"}


def test_many_subtotals_and_many_records_called_total(saved):
    assert len(read_table(saved(HEADER + (ROWS + ",Total,,30.50\n") * 200), ["Name"]).suspects) == 200
    assert not read_table(saved("Group,Year,Count\n" + "Men,2020,7\nTotal,2020,10\n" * 200), ["Group"]).suspects


def test_api_names_below_labels(saved):
    text = f"{HEADER}Key__c,Name,City__c,Amount__c\n{ROWS}"
    assert read_table(saved(text), ["Name", "City"]).suspects == {2: "repeated-header"}


def test_a_list_of_units_is_data(saved):
    assert not read_table(saved("Code,Symbol\nUSD,$\nEUR,€\n"), ["Code"]).suspects


@pytest.mark.parametrize("row", [HEADER, HEADER.upper(), '\ufeff"Id","Name","City","Amount"\n'])
def test_repeated_header(saved, row):
    table = read_table(saved(HEADER + ROWS + row + "Id,x,y,1\n"), ["Name"])
    assert table.suspects == {4: "repeated-header"}
