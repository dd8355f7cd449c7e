"""The stand-in is only a useful judge if each of its refusals fires."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from support.bulk_standin import BulkStandIn, JobRefused
from support.project import DESCRIBE

ACCOUNT, THING = "001000000000001AAA", "a00000000000001AAA"
INSERT = {"object": "Thing__c", "operation": "insert"}
UPDATE = INSERT | {"operation": "update"}
DELETE = INSERT | {"operation": "delete"}
UPSERT = INSERT | {"operation": "upsert", "externalIdFieldName": "Key__c"}
TASK = INSERT | {"object": "Task"}


@pytest.fixture
def org():
    with BulkStandIn(DESCRIBE) as org:
        org.seed("Account", Id=ACCOUNT, Name="Acme", Legacy_Id__c="A1")
        org.seed("Thing__c", Id=THING, Key__c="T1", LooseKey__c="twin", Text__c="old", Account__c=ACCOUNT)
        org.seed("Thing__c", Key__c="T2", LooseKey__c="twin")
        org.seed("Contact", LastName="Roth", Legacy_Id__c="C1")
        org.seed("Lead", LastName="Vogel", Legacy_Id__c="L1")
        yield org


@pytest.fixture
def load(org, tmp_path):
    def load(job, text):
        (tmp_path / "load.csv").write_bytes(text.encode())
        return org.load(job, tmp_path / "load.csv")

    return load


@pytest.mark.parametrize(
    ("job", "text", "error"),
    [
        (UPSERT | {"externalIdFieldName": "Text__c"}, "Text__c\na\n", "InvalidJob : Not an external ID"),
        (INSERT | {"operation": "upsert"}, "Key__c\na\n", "InvalidJob : Not an external ID"),
        (INSERT | {"batchSize": 200}, "Key__c\na\n", "InvalidJob : Unrecognized key"),
        (INSERT | {"object": "Nothing__c"}, "Key__c\na\n", "InvalidJob : Unable to find object"),
        (UPSERT, "Text__c\na\n", "Missing required column"),
        (INSERT, "Packaged__c\na\n", "InvalidBatch : Field name not found"),
        (INSERT, "\ufeffName\na\n", "InvalidBatch : Field name not found"),
        (INSERT, "Name,NAME\na,b\n", "Duplicate column"),
        (INSERT, 'Name\n"a\n', "never closed"),
        (INSERT, "Name\r\na\r\n", "ClientInputError"),
        (INSERT | {"lineEnding": "CRLF"}, "Name\na\n", "ClientInputError"),
        (INSERT, "Account:Account__r.Legacy_Id__c\nA1\n", "type is needless"),
        (TASK, "Who.Legacy_Id__c\nC1\n", "type is missing"),
        (TASK, "Who.Lead.Email\na\n", "Field name not found"),
        (TASK, "Account:Who.Legacy_Id__c\nA1\n", "Not a described parent"),
        (INSERT, "Account__r.Name\nAcme\n", "InvalidBatch : Not an external ID"),
        (INSERT | {"object": "Account"}, "RecordType.DeveloperName\nPartner\n", "InvalidBatch : Not an external ID"),
        (INSERT | {"object": "Attachment"}, "Body\nYQ==\n", "Binary"),
        (DELETE, f"Id,Name\n{THING},a\n", "only ids"),
    ],
)
def test_job_is_refused(load, job, text, error):
    with pytest.raises(JobRefused, match=error):
        load(job, text)


@pytest.mark.parametrize(
    ("job", "text", "error"),
    [
        (INSERT | {"object": "Contact"}, "FirstName\na", "REQUIRED_FIELD_MISSING"),
        (UPDATE, f"Id,Flag__c\n{THING},#N/A", "REQUIRED_FIELD_MISSING"),
        (INSERT, "Text__c\n" + "😀" * 11, "STRING_TOO_LONG"),
        (INSERT, 'Number__c\n"1,5"', "INVALID_FIELD:"),
        (INSERT, "Count__c\n1.0", "INVALID_FIELD:"),
        (INSERT, "Date__c\n31.01.2024", "INVALID_FIELD:"),
        (INSERT, "Moment__c\n2024-01-31T09:00:00", "INVALID_FIELD:"),
        (INSERT, "Time__c\n19:00", "INVALID_FIELD:"),
        (INSERT, "Flag__c\nyes", "INVALID_FIELD:"),
        (INSERT, 'Name,Text__c\na, "b"', "INVALID_FIELD:the row"),
        (INSERT, "Name,Text__c\na", "INVALID_FIELD:the row"),
        (INSERT, "Date__c\n1699-12-31", "FIELD_INTEGRITY_EXCEPTION"),
        (INSERT, "Percent__c\n1000", "NUMBER_OUTSIDE_VALID_RANGE"),
        (INSERT, "Spot__Latitude__s\n91", "NUMBER_OUTSIDE_VALID_RANGE"),
        (INSERT, "Email__c\nnobody", "INVALID_EMAIL_ADDRESS"),
        (INSERT, "Strict__c\nPink", "INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST"),
        (INSERT, "Multi__c\nA;Z", "INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST"),
        (INSERT, "Country__c,Region__c\nDE,Texas", "INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST"),
        (INSERT, "Flag__c,Reason__c\nfalse,Checked", "INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST"),
        (INSERT, "Formula__c\na", "INVALID_FIELD_FOR_INSERT_UPDATE"),
        (UPSERT, "Key__c,Once__c\nT1,a", "INVALID_FIELD_FOR_INSERT_UPDATE"),
        (UPSERT, "Key__c\nnew\nNEW", "DUPLICATE_VALUE"),
        (INSERT, "Key__c\nt1", "DUPLICATE_VALUE"),
        (UPSERT, "Key__c,Name\n,a", "MISSING_ARGUMENT"),
        (UPSERT | {"externalIdFieldName": "LooseKey__c"}, "LooseKey__c\ntwin", "DUPLICATE_EXTERNAL_ID"),
        (INSERT, "Parent__r.Key__c\nT9", "INVALID_FIELD:Foreign key external ID: t9 not found"),
        (INSERT, "Parent__r.LooseKey__c\ntwin", "INVALID_FIELD:Foreign key external ID: twin matches more"),
        (INSERT, f"Parent__c,Parent__r.Key__c\n{THING},T1", "INVALID_FIELD:More than one"),
        (TASK, "Contact:Who.Legacy_Id__c,Lead:Who.Legacy_Id__c\nC1,L1", "INVALID_FIELD:More than one"),
        (INSERT, "Account__c\n001000000000001AAB", "MALFORMED_ID"),
        (INSERT, "Account__c\n001000000000002", "INVALID_CROSS_REFERENCE_KEY"),
        (UPDATE, "Id,Name\na00000000000002,a", "INVALID_CROSS_REFERENCE_KEY"),
        (INSERT, f"Account__c\n{THING}", "FIELD_INTEGRITY_EXCEPTION"),
        (TASK, f"Lead:Who.Legacy_Id__c,WhatId\nL1,{ACCOUNT}", "FIELD_INTEGRITY_EXCEPTION"),
        (INSERT | {"object": "Event"}, "Subject\nCall", "FIELD_INTEGRITY_EXCEPTION"),
        (INSERT | {"object": "Account"}, "Name,BillingCountryCode,BillingStateCode\na,DE,NY", "FIELD_INTEGRITY"),
        (INSERT | {"object": "Account"}, "Name,RecordType.Name\na,Internal", "INVALID_CROSS_REFERENCE_KEY"),
    ],
)
def test_row_is_refused(org, load, job, text, error):
    before = org.records(job["object"])
    errors = [row["sf__Error"] for row in load(job, text).failed]
    assert [found[: len(error)] for found in errors] == [error] * text.count("\n")
    assert org.records(job["object"]) == before


def test_parent_must_come_from_an_earlier_job(org, load):
    text = "Key__c,Parent__r.Key__c\nP,\nC,P\n"
    assert [row["Key__c"] for row in load(UPSERT, text).failed] == ["C"]
    assert load(UPSERT, text).failed == []
    assert org.record("Thing__c", Key__c="C")["Parent__c"] == org.record("Thing__c", Key__c="P")["Id"]


def test_blank_keeps_and_na_clears(org, load):
    results = load(UPSERT, "KEY__C,Text__c,Account__c,Defaulted__c\nt1,,#N/A,\nT3,,,\n")
    assert {row["KEY__C"]: row["sf__Created"] for row in results.successful} == {"t1": "false", "T3": "true"}
    assert org.record("Thing__c", Text__c="old", Account__c=None)["Id"] == THING
    assert org.record("Thing__c", Key__c="T3")["Defaulted__c"] == "default"


def test_values_are_stored_by_type(org, load):
    header = "Id;Long__c;Money__c;Moment__c;Country__c;Region__c"
    row = f'{THING[:15]};" ä;""b""\nc";12.50;2024-01-31T10:00:00.900+01:00;US;Texas'
    assert load(UPDATE | {"columnDelimiter": "SEMICOLON", "lineEnding": "CRLF"}, f"{header}\r\n{row}\r\n").failed == []
    stored = org.record("Thing__c", Id=THING)
    expected = ['ä;"b"\nc', Decimal("12.5"), datetime(2024, 1, 31, 9, tzinfo=UTC), "US", "Texas"]
    assert [stored[name] for name in header.split(";")[1:]] == expected


@pytest.mark.parametrize(("operation", "recycled"), [("delete", 2), ("hardDelete", 0)])
def test_delete_takes_details_along(org, load, operation, recycled):
    org.seed("Detail__c", Thing__c=THING)
    load(DELETE | {"operation": operation}, f"Id\n{THING}\n")
    assert [record["Key__c"] for record in org.records("Thing__c") + org.records("Detail__c")] == ["T2"]
    assert len(org.recycle_bin) == recycled


def test_injected_failures_and_shuffled_results(org, load, tmp_path):
    keys = ["T1", *"abcdefghij"]
    org.fail_rows("Thing__c", lambda row: row["Key__c"] == "T1", "SOME_CODE", "no: never", ["Name"])
    results = load(UPSERT, "\n".join(["Key__c", *keys]))
    order = [row["Key__c"] for row in results.successful]
    assert sorted(order) == keys[1:] != order
    _, failed, unprocessed = (path.read_text() for path in results.write(tmp_path))
    assert failed == f'"sf__Id","sf__Error","Key__c"\n"{THING}","SOME_CODE:no: never:Name --","T1"\n'
    assert unprocessed == '"Key__c"\n'
    org.lift_failures()
    assert load(UPSERT, "Key__c\nT1\n").failed == []


def test_the_clients_own_upsert_works(org):
    org.salesforce.bulk2.Thing__c.upsert(records=[{"Key__c": "T1", "Name": "a"}], external_id_field="Key__c", wait=0)
    assert org.record("Thing__c", Name="a")["Id"] == THING


def test_export_spells_values_as_an_org_does(org):
    cells = {"Money__c": "1200", "Number__c": "12000000", "Fine__c": "0.0001", "Moment__c": "2024-01-31T09:00:00Z"}
    org.seed("Thing__c", Id=THING, **cells)
    text = org.export(f"SELECT {', '.join(cells)}, Flag__c, Account__r.Name FROM Thing__c WHERE Text__c != null")
    assert text.splitlines()[1:] == ['"1200.0","1.2E7","1.0E-4","2024-01-31T09:00:00.000+0000","false","Acme"']


def test_export_follows_polymorphic_references(org, load):
    load(TASK, "Contact:Who.Legacy_Id__c,Lead:Who.Legacy_Id__c\nC1,\n,L1\n,\n")
    query = "SELECT Who.Type,\n TYPEOF Who WHEN Contact THEN Legacy_Id__c, LastName WHEN Lead THEN Legacy_Id__c END"
    lines = org.export(f"{query} FROM Task").replace('"', "").splitlines()
    assert lines == ["Who.Type,Who.Legacy_Id__c,Who.LastName", "Contact,C1,Roth", "Lead,L1,", ",,"]
    with pytest.raises(ValueError, match="cannot query"):
        org.export("SELECT Who.Legacy_Id__c FROM Task")
