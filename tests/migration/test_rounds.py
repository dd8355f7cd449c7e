"""Runs that continue a rehearsal: what they may send, whose parents they find, and what stays in the counts."""

import shutil
import subprocess
import sys

import pytest

from support.bulk_standin import BulkStandIn
from support.migration import export, load, rewrite, saved_by_excel
from support.project import DESCRIBE, read_csv

KEYLESS = "operation: insert\nfields: {Name: name, Email__c: mail}"
UPSERT = "operation: upsert\nkey: Key__c\nfields: {Key__c: key, Name: name, Email__c: mail}"
INSERT = UPSERT.replace("upsert", "insert")
LINKED = UPSERT.replace("Email__c: mail", 'Email__c: mail, Parent__c: "=IFERROR(PARENT(things, [up]), NULL)"')
HEADER = ("key", "name", "mail", "up")
RETRY, REJECTED = "out/things/rounds/1/retry.csv", "out/things/rejected-rows.csv"
KEPT_WITH_THE_ROUND = "out/things/rounds/1/rejected-rows.csv"
NO_RESULT = "out/things/rounds/1/no-result.csv"
UP = "Parent__r.Key__c"


def row(key, name=None, mail="", up=""):
    return key, name or key, mail, up


def start(project, spec, *rows):
    project.write("things.yaml", f"object: Thing__c\nsource: {{file: t.csv}}\ntargets: [bulk2]\n{spec}")
    project.write("t.csv", [HEADER, *rows])
    return project.run("things")


def send(project, org, *failing):
    """Load the last run, and read its results."""
    org.lift_failures()
    org.fail_rows("Thing__c", lambda sent: sent.get("Name") in failing)
    return project.mapc("results", "things", *load(org, project, "things"))


def again(project, file, change=None, **cells):
    rewrite(project.folder / file, change or (lambda each: each | cells))
    return project.run("things", "--source", file)


def verify(project, org):
    return project.mapc("verify", "things", export(org, project, "things"))


@pytest.mark.parametrize("spec", [KEYLESS, UPSERT], ids=["keyless", "keyed"])
@pytest.mark.parametrize("retry_first", [True, False])
def test_failures_and_rejects_each_count_until_they_are_run(project, org, spec, retry_first):
    start(project, spec, row("A"), row("B"), row("C", mail="bad"), row("D"))
    assert "3 sent, 1 saved, 2 failed, 0 with no result; 1 row never sent" in send(project, org, "B", "D").stdout
    first, second = (RETRY, KEPT_WITH_THE_ROUND) if retry_first else (REJECTED, RETRY)
    again(project, first, mail="")
    result, verdict = send(project, org), verify(project, org)
    assert (result.code, verdict.code) == (1, 1)
    assert ("3 saved, 0 failed" if retry_first else "2 saved, 2 failed") in result.stdout
    for each in (result, verdict):
        assert ("1 row never sent" in each.stdout and "1 row of t.csv: 4" in each.stdout) == retry_first
    again(project, second, mail="")
    assert (send(project, org).code, verify(project, org).code, len(org.records("Thing__c"))) == (0, 0, 4)


def test_a_keyless_failure_that_is_left_out_of_the_retry_stays(project, org):
    start(project, KEYLESS, row("A"), row("B"), row("C"))
    send(project, org, "A", "B", "C")
    again(project, RETRY, lambda each: None if each["name"] == "A" else each | {"mail": "a@example.com"})
    result = send(project, org)
    assert "3 sent, 2 saved, 1 failed" in result.stdout
    assert "1 row of t.csv in round 1: 2" in result.stdout


@pytest.mark.parametrize("spec", [KEYLESS, UPSERT], ids=["keyless", "keyed"])
@pytest.mark.parametrize("others", [[], [row("B")]], ids=["no-round", "round"])
def test_a_failure_that_is_rejected_on_its_retry_counts_once(project, org, spec, others):
    start(project, spec, row("A"), *others)
    send(project, org, "A", "B")
    again(project, RETRY, lambda each: each | {"mail": "bad" * (each["name"] == "A")})
    if others:
        result = send(project, org).stdout
        assert ("1 failed" in result) != ("1 row never sent" in result)
    again(project, REJECTED, mail="")
    assert send(project, org).code == 0


def test_rejects_are_made_good_by_a_new_key_or_a_filter_but_not_by_being_left_out(project, org):
    spec = UPSERT + '\nwhere: =[name] <> "gone"'
    start(project, spec, row("A"), row("", "b"), row("", "c"), row("", "d"))
    send(project, org)
    again(project, REJECTED, lambda each: {"b": each | {"key": "B"}, "c": each | {"name": "gone"}}.get(each["name"]))
    assert "    1 row of t.csv\n" in send(project, org).stdout


def test_a_rejected_link_counts_until_its_row_is_sent_again(project, org):
    start(project, LINKED, row("A", mail="bad"), row("B", up="A"))
    assert "1 row and 1 link never sent" in send(project, org).stdout
    again(project, REJECTED, mail="")
    for result in (send(project, org), verify(project, org)):
        assert (result.code, "1 link of t.csv: 3" in result.stdout) == (1, True)
    project.run("things", "--source", project.write("links.csv", [HEADER, row("B", up="A")]))
    assert (send(project, org).code, verify(project, org).code) == (0, 0)
    assert org.record("Thing__c", Key__c="B")["Parent__c"] == org.record("Thing__c", Key__c="A")["Id"]


def test_a_mended_row_finds_its_parent_in_the_specs_own_source(project):
    start(project, LINKED, row("A"), row("B", mail="bad", up="A"))
    assert again(project, REJECTED, mail="").rows("bulk2/link-*") == [{"Key__c": "B", "Parent__r.Key__c": "A"}]


def children_of(project, *keys):
    project.write("children.yaml", f"object: Thing__c\nsource: {{file: c.csv}}\ntargets: [bulk2]\n{LINKED}")
    project.write("c.csv", [HEADER, *(row(f"child of {key}", up=key) for key in keys)])


def parents_found(project, path):
    project.mapc("run", path)
    return [key for each in read_csv(project.folder / "out/children/bulk2/load-001.csv") if (key := each[UP])]


@pytest.mark.parametrize(("path", "found"), [("children", "ABC"), ("specs", "A")])
def test_a_parent_that_was_mended_and_saved_is_found_within_its_rehearsal(project, org, path, found):
    start(project, UPSERT, row("A"), row("B", mail="bad"), row("", "C"), row("D", mail="bad"))
    children_of(project, *"ABCD")
    send(project, org)
    again(project, REJECTED, lambda each: each | {"key": each["name"], "mail": ""})
    send(project, org, "D")
    assert parents_found(project, path) == list(found)


@pytest.mark.parametrize("path", ["children", "specs"])
def test_a_retried_parent_that_has_left_the_source_is_not_found(project, org, path):
    start(project, UPSERT, row("A"), row("B"))
    children_of(project, *"AB")
    send(project, org, "B")
    again(project, RETRY)
    send(project, org)
    start(project, UPSERT, row("A"))
    assert parents_found(project, path) == ["A"]


@pytest.mark.parametrize("file", [RETRY, KEPT_WITH_THE_ROUND, "mine.csv"])
def test_a_key_that_lost_its_zeros_is_rejected(project, org, file):
    start(project, UPSERT, row("001"), row("002"), row("003", mail="bad"))
    send(project, org, "002")
    shutil.copy(project.folder / RETRY, project.folder / "mine.csv")
    outcome = again(project, file, lambda each: each | {"key": each["key"].lstrip("0"), "mail": ""})
    assert (outcome.rows(), outcome.broken_rules) == ([], [(2, "Key__c", "changed-key")])
    assert outcome.rows("rejected-rows.csv") == []


def test_a_new_key_loads_only_from_a_file_of_ones_own(project, org):
    start(project, UPSERT, row("A"))
    send(project, org, "A")
    assert again(project, RETRY, key="Z").broken_rules == [(2, "Key__c", "changed-key")]
    shutil.copy(project.folder / RETRY, project.folder / "mine.csv")
    assert again(project, "mine.csv").column("Key__c") == ["Z"]


@pytest.mark.parametrize("spec", [INSERT, UPSERT], ids=["insert", "upsert"])
def test_a_saved_key_is_not_sent_again(project, org, spec):
    start(project, spec, row("A"), row("B"), row("C"), row("", "d"))
    send(project, org, "B", "C")
    assert again(project, REJECTED, key="a").broken_rules == [(2, "Key__c", "already-saved")]
    again(project, RETRY)
    send(project, org, "C")
    outcome = again(project, RETRY)
    assert (outcome.column("Key__c"), outcome.broken_rules) == (["C"], [(2, "Key__c", "already-saved")])
    assert "3 sent, 3 saved, 0 failed, 0 with no result; 1 row never sent" in send(project, org).stdout
    delta = project.run("things", "--source", project.write("delta.csv", [HEADER, row("A", "renamed")]))
    assert len(delta.rows()) == (spec is UPSERT)
    assert project.run("things").column("Key__c") == ["A", "B", "C"]


@pytest.mark.parametrize(("first", "second"), [(RETRY, RETRY), (REJECTED, KEPT_WITH_THE_ROUND)])
def test_rows_with_no_key_are_not_run_twice(project, org, first, second):
    start(project, KEYLESS, row("A"), row("B", mail="bad"))
    send(project, org, "A")
    again(project, first, mail="")
    send(project, org)
    outcome = again(project, second, mail="")
    assert (outcome.result.code, "[already-saved]" in outcome.result.stderr, outcome.rows()) == (2, True, [])


def test_a_composite_key_with_a_reference(project, org):
    org.seed("Account", Name="a", Legacy_Id__c="acme")
    fields = '{Name: name, Account__c: "=REF(Account.Legacy_Id__c, [up])"}'
    rows = [row(name, up="acme") for name in "AB"]
    start(project, f"operation: insert\nkey: [Name, Account__c]\nfields: {fields}", *rows)
    send(project, org, "B")
    assert again(project, RETRY).column("Name") == ["B"]
    assert again(project, RETRY, name="A").rejects[0]["value"] == "A, acme"


def test_a_rejected_row_is_known_by_its_composite_key(project, org):
    spec = "operation: insert\nkey: [Name, Text__c]\nfields: {Name: name, Text__c: key, Email__c: mail}"
    start(project, spec, row("A"), row("B", mail="bad"), row("C", mail="bad"))
    send(project, org)
    again(project, REJECTED, lambda each: each | {"mail": ""} if each["key"] == "C" else None)
    assert "1 row of t.csv: 3" in send(project, org).stdout


def from_file(project, name, *rows, options=()):
    return project.run("things", "--source", project.write(name, [HEADER, *rows]), *options)


@pytest.mark.parametrize(
    ("spec", "told"),
    [(INSERT, "saved 1 of these rows"), (KEYLESS, "saved 2 rows"), (UPSERT, None)],
    ids=["insert", "keyless", "upsert"],
)
def test_a_whole_insert_is_never_advised_and_says_what_it_repeats(project, org, spec, told):
    start(project, spec, row("A"), row("B", mail="bad"), row("C"))
    for result in (send(project, org), verify(project, org)):
        assert ("mend the source" in result.stdout) == (told is None)
    result = start(project, spec, row("A"), row("B")).result
    assert result.code == 0
    assert f"the last rehearsal {told}" in result.stdout if told else "rehearsal" not in result.stdout


@pytest.mark.parametrize("name", ["Rejected-Rows.csv", "rejected-rows_2.csv"])
def test_a_replace_refuses_rejected_rows_however_they_are_spelled(project, name):
    view = '{"id": "abcd-1234", "columns": [{"id": 1, "fieldName": "k", "dataTypeName": "text"}]}'
    project.write("describe/abcd-1234.json", view)
    project.write("things.yaml", "object: abcd-1234\noperation: replace\nsource: {columns: [key]}\nfields: {k: key}")
    assert "[partial-replace]" in from_file(project, name, row("A")).result.stderr


def test_after_a_refused_run_the_last_round_is_read(project, org):
    start(project, KEYLESS, row("A"), row("B"))
    send(project, org, "B")
    again(project, RETRY)
    org.lift_failures()
    files = load(org, project, "things")
    project.mapc("results", "things", *files)
    assert again(project, RETRY).result.code == 2
    for result in (verify(project, org), project.mapc("results", "things", *files)):
        assert (result.code, "2 sent" in result.stdout, "stopped" in result.stderr) == (0, True, True)


def test_a_whole_run_that_was_never_loaded_can_be_undone(project, org):
    start(project, KEYLESS, row("A"))
    files = load(org, project, "things")
    project.mapc("results", "things", *files)
    summary = project.run("things").folder / "summary.json"
    assert "summary.json to return" in project.mapc("results", "things", *files).stderr
    summary.unlink()
    assert verify(project, org).code == 0


def test_the_results_of_a_removed_run_are_not_given_to_the_last_round(project, org):
    start(project, UPSERT, row("A"))
    send(project, org, "A")
    project.run("things")
    org.lift_failures()
    files = load(org, project, "things")
    project.run("things", "--env", "nope")
    assert "repeat that `mapc run`" in project.mapc("results", "things", *files).stderr
    project.run("things")
    assert project.mapc("results", "things", *files).code == 0


@pytest.mark.parametrize("others", [[], [row("B")]], ids=["no-round", "round"])
def test_a_change_to_a_saved_record_can_be_mended(project, org, others):
    start(project, UPSERT, row("A"), row("B"))
    send(project, org)
    from_file(project, "delta.csv", row("A", "renamed", "bad"), *others)
    if others:
        send(project, org)
    assert again(project, REJECTED, mail="").column("Name") == ["renamed"]
    assert (send(project, org).code, verify(project, org).code) == (0, 0)


def test_a_new_rehearsal_can_be_asked_for(project, org):
    start(project, INSERT, row("A"), row("B"))
    send(project, org)
    assert "--new-rehearsal" in from_file(project, "feb.csv", row("A"), row("C")).result.stdout
    project.mapc("build")
    script = [sys.executable, "build/things/transform.py", "--source", "specs/feb.csv", "--new-rehearsal"]
    done = subprocess.run(script, cwd=project.folder, capture_output=True, text=True, check=True)
    assert "saved 1 of these rows" in done.stdout
    assert project.run("things", *script[2:]).column("Key__c") == ["A", "C"]
    with BulkStandIn(DESCRIBE, seed=7) as refreshed:
        assert "2 sent, 2 saved" in send(project, refreshed).stdout
        assert verify(project, refreshed).code == 0


def test_another_id_for_a_saved_key_starts_a_rehearsal(project, org):
    start(project, UPSERT, row("A"), row("B"))
    send(project, org)
    from_file(project, "feb.csv", row("A"))
    with BulkStandIn(DESCRIBE, seed=7) as refreshed:
        refreshed.seed("Thing__c", Name="takes the first Id")
        assert "the org was emptied" in send(project, refreshed).stdout
        assert [each["Key__c"] for each in read_csv(project.folder / "out/things/ids.csv")] == ["A"]
        assert verify(project, refreshed).code == 0


@pytest.mark.parametrize(("mail", "code"), [("", 0), ("bad", 1)])
def test_a_duplicate_is_counted_apart_and_its_first_row_decides(project, org, mail, code):
    start(project, UPSERT, row("A"), row("B", mail=mail), row("B", "again"))
    for result in (send(project, org), verify(project, org)):
        assert (result.code, "1 duplicate left out" in result.stdout) == (code, True)


def without_its_failures(project, org, *failing):
    """Load the last run, read only its successes, and give the file of its failures."""
    org.fail_rows("Thing__c", lambda sent: sent.get("Name") in failing)
    success, failed, _ = load(org, project, "things")
    project.mapc("results", "things", success)
    return failed


@pytest.mark.parametrize("spec", [KEYLESS, INSERT], ids=["keyless", "keyed"])
def test_late_failures_get_a_retry_file_in_their_round(project, org, spec):
    start(project, spec, row("A"), row("B"), row("C", mail="bad"))
    late = without_its_failures(project, org, "B")
    again(project, REJECTED, mail="")
    send(project, org)
    project.mapc("results", "things", late)
    assert not (project.folder / NO_RESULT).exists()
    assert again(project, RETRY).column("Name") == ["B"]
    assert (send(project, org).code, len(org.records("Thing__c"))) == (0, 3)


@pytest.mark.parametrize("spec", [KEYLESS, INSERT], ids=["keyless", "keyed"])
def test_a_late_failure_of_a_row_that_was_run_again_is_not_retried(project, org, spec):
    start(project, spec, row("A"), row("B"))
    late = without_its_failures(project, org, "B")
    again(project, NO_RESULT)
    send(project, org)
    result = project.mapc("results", "things", late)
    assert (result.code, (project.folder / RETRY).exists(), "your edits" in result.stdout) == (0, False, False)


def test_a_retry_may_look_up_another_id(project, org):
    for name in "AB":
        org.seed("Thing__c", Name=name)
    first, second = (each["Id"] for each in org.records("Thing__c"))
    project.write("known.csv", [("key", "Id"), ("A", first)])
    table = "tables: {known: {file: known.csv, key: key, value: Id}}"
    start(project, f'operation: update\n{table}\nfields: {{Id: "=LOOKUP(known, [key])", Name: name}}', row("A"))
    send(project, org, "A")
    project.write("known.csv", [("key", "Id"), ("A", second)])
    assert again(project, RETRY).column("Id") == [second]
    assert (send(project, org).code, verify(project, org).code) == (0, 0)


def test_rows_with_no_key_must_say_whether_they_are_a_retry(project, org):
    start(project, KEYLESS, row("A"), row("B"))
    send(project, org, "B")
    assert "[unnamed-retry]" in from_file(project, "fixed.csv", row("B")).result.stderr
    from_file(project, "more.csv", row("C", mail="bad"), options=["--new-rows"])
    again(project, REJECTED, mail="")
    assert "2 saved, 1 failed" in send(project, org).stdout
    from_file(project, "retry_fixed.csv", row("B"))
    assert send(project, org).code == 0
    assert "[already-saved]" in again(project, RETRY).result.stderr
    assert from_file(project, "more.csv", row("D")).column("Name") == ["D"]


@pytest.mark.parametrize("spec", [KEYLESS, INSERT], ids=["keyless", "keyed"])
def test_an_old_failure_is_no_answer_to_its_retry(project, org, spec):
    start(project, spec, row("A"), row("B"))
    org.fail_rows("Thing__c", lambda sent: sent.get("Name") == "B")
    old = load(org, project, "things")
    project.mapc("results", "things", *old)
    again(project, RETRY)
    org.lift_failures()
    new = load(org, project, "things")
    for path in old:
        path.write_bytes(path.read_bytes())
    refused = project.mapc("results", "things", *old)
    assert (refused.code, "before retry.csv was run" in refused.stderr) == (2, True)
    for files in (old + new, old):
        result = project.mapc("results", "things", *files)
        assert (result.code, "2 sent, 2 saved" in result.stdout, "failure" in result.stdout) == (0, True, False)


def test_a_keyless_file_that_has_saved_rows_is_not_run_again(project, org):
    start(project, KEYLESS, row("A"), row("B"))
    send(project, org, "A", "B")
    assert len(again(project, RETRY, lambda each: each if each["name"] == "A" else None).rows()) == 1
    for number in (2, 3, 4):
        send(project, org, "A")
        assert len(project.run("things", "--source", f"out/things/rounds/{number}/retry.csv").rows()) == 1
    send(project, org)
    outcome = project.run("things", "--source", RETRY)
    assert (outcome.result.code, "[already-saved]" in outcome.result.stderr, outcome.rows()) == (2, True, [])


@pytest.mark.parametrize("sent_again", ["A", "ABC"])
def test_a_record_that_was_deleted_is_no_emptied_org(project, org, sent_again):
    start(project, UPSERT, *map(row, "ABCD"))
    send(project, org, "D")
    project.write("gone.yaml", "object: Thing__c\noperation: delete\nsource: {file: g.csv}\nfields: {Id: Id}")
    project.write("g.csv", [["Id"], [org.record("Thing__c", Key__c="A")["Id"]]])
    project.run("gone")
    load(org, project, "gone")
    from_file(project, "fixes.csv", *map(row, sent_again))
    result = send(project, org)
    assert (result.code, "4 sent, 3 saved, 1 failed" in result.stdout) == (1, True)
    ids = {each["Key__c"]: each["Id"] for each in read_csv(project.folder / "out/things/ids.csv")}
    assert ids == {key: org.record("Thing__c", Key__c=key)["Id"] for key in "ABC"}


@pytest.mark.parametrize("file", [RETRY, KEPT_WITH_THE_ROUND])
def test_codes_outlast_a_spreadsheet(project, org, file):
    codes = ["01067", "7310000000001234"]
    start(project, UPSERT, *(row(f"A{code}", code) for code in codes), *(row(code, mail="bad") for code in codes))
    send(project, org, *codes)
    saved_by_excel(project.folder / file)
    (project.folder / file).write_bytes((project.folder / file).read_bytes().replace(b"bad", b""))
    assert project.run("things", "--source", file).column("Name") == codes


@pytest.mark.parametrize("spec", [KEYLESS, INSERT.replace("Key__c", "LooseKey__c")], ids=["keyless", "keyed"])
def test_a_late_success_of_a_row_that_was_run_again_shows_a_second_record(project, org, spec):
    start(project, spec, row("A"), row("B"))
    org.fail_rows("Thing__c", lambda sent: sent.get("Name") == "B")
    late, failed, _ = load(org, project, "things")
    project.mapc("results", "things", failed)
    for file in (NO_RESULT, RETRY):
        again(project, file)
        send(project, org)
    result = project.mapc("results", "things", late)
    assert (result.code, "1 row already saved came back with another Id" in result.stdout) == (1, True)


def test_an_old_retry_does_not_insert_a_row_that_has_no_result(project, org):
    start(project, INSERT, row("A"), row("B"))
    send(project, org, "A", "B")
    again(project, RETRY)
    org.lift_failures()
    org.fail_rows("Thing__c", lambda sent: sent.get("Name") == "B")
    project.mapc("results", "things", load(org, project, "things")[1])
    outcome = again(project, RETRY)
    assert (outcome.column("Key__c"), outcome.broken_rules) == (["B"], [(2, "Key__c", "already-saved")])


def test_a_whole_upsert_by_id_says_what_it_creates_again(project, org):
    org.seed("Thing__c", Name="old")
    spec = "operation: upsert\nkey: Id\nfields: {Id: key, Name: name}"
    start(project, spec, row(org.record("Thing__c", Name="old")["Id"], "A"), row("", "B"))
    send(project, org)
    assert "the last rehearsal saved 1 row," in project.run("things").result.stdout


def test_the_advice_for_an_inserts_rejected_link_works(project, org):
    start(project, LINKED.replace("upsert", "insert"), row("A", mail="bad"), row("B", up="A"))
    send(project, org)
    again(project, REJECTED, mail="")
    assert "change the spec to `operation: upsert`" in send(project, org).stdout
    project.write("things.yaml", (project.specs / "things.yaml").read_text().replace("insert", "upsert"))
    from_file(project, "links.csv", row("B", up="A"))
    assert send(project, org).code == 0


def test_a_changed_source_takes_no_retry_file_that_is_still_right(project, org):
    start(project, INSERT, row("A"), row("B"))
    org.fail_rows("Thing__c", lambda sent: sent.get("Name") == "B")
    success, failed, _ = load(org, project, "things")
    project.mapc("results", "things", failed)
    project.write("t.csv", [HEADER, row("A"), row("B", "mended")])
    assert "[changed-source]" in project.mapc("results", "things", success).stderr
    assert [(project.folder / file).exists() for file in (RETRY, NO_RESULT)] == [True, False]


def test_a_round_that_has_lost_its_load_files(project, org):
    start(project, KEYLESS, row("A"))
    send(project, org, "A")
    again(project, RETRY)
    shutil.rmtree(project.folder / "out/things/rounds/1/bulk2")
    assert "[changed-output]" in send(project, org).stderr
