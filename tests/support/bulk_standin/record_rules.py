"""Rules on a whole record, checked just before it is saved."""

from base64 import b64decode

from .refusals import RowRefused
from .values import unlisted

LEAD_PREFIX = "00Q"


def check_record(sobject, record, changes, *, created):
    """`record` already holds the `changes`."""
    missing = [field["name"] for field in sobject.fields if _is_missing(field, record, changes, created)]
    if sobject.field("IsPersonAccount") and not (record["Name"] or record["LastName"]):
        missing.append("Name")
    if missing:
        raise RowRefused("REQUIRED_FIELD_MISSING", f"Required fields are missing: [{', '.join(missing)}]", *missing)
    for field in sobject.fields:
        if field["controllerName"] and changes.keys() & {field["name"], field["controllerName"]}:
            _check_dependent(field, sobject.field(field["controllerName"]), record)
    available = [info["recordTypeId"] for info in sobject.record_types if info.get("available")]
    if changes.get("RecordTypeId") not in (None, *available):
        raise RowRefused("INVALID_CROSS_REFERENCE_KEY", "this record type is not valid for the user", "RecordTypeId")
    if fault := _object_fault(sobject, record, changes, created):
        raise RowRefused("FIELD_INTEGRITY_EXCEPTION", *fault)


def _is_missing(field, record, changes, created):
    expected = field["name"] in changes or (created and field["createable"] and not field["defaultedOnCreate"])
    return expected and not field["nillable"] and record[field["name"]] is None


def _check_dependent(field, controller, record):
    value, controlling = record[field["name"]], record[controller["name"]]
    is_state = field["name"].endswith("StateCode")
    if value is None or not (field["restrictedPicklist"] or is_state):
        return
    choices = [False, True] if controller["type"] == "boolean" else [e["value"] for e in controller["picklistValues"]]
    allowed = set()
    for entry in field["picklistValues"]:
        bits = "".join(f"{byte:08b}" for byte in b64decode(entry.get("validFor") or ""))
        if (controlling, "1") in zip(choices, bits, strict=False):
            allowed.add(entry["value"])
    if allowed.issuperset(value.split(";")):
        return
    if is_state:
        raise RowRefused("FIELD_INTEGRITY_EXCEPTION", f"{value} is not a state of this country", field["name"])
    raise unlisted(field, value)


def _object_fault(sobject, record, changes, created):
    """A message and a field, for the rules that no describe flag shows."""
    if (record.get("WhoId") or "").startswith(LEAD_PREFIX) and record.get("WhatId"):
        return "cannot specify whatID with lead whoID", "WhatId"
    if sobject.name == "Event" and not record.get("IsAllDayEvent"):
        has_length = record.get("DurationInMinutes") is not None or record.get("EndDateTime")
        return None if has_length else ("an event needs a duration or an end", "DurationInMinutes")
    if sobject.name == "OpportunityLineItem" and created:
        if not record.get("PricebookEntryId"):
            return "a line item needs a price book entry", "PricebookEntryId"
        if (record.get("UnitPrice") is None) == (record.get("TotalPrice") is None):
            return "exactly one of unit price and total price is needed", "UnitPrice"
    if sobject.field("IsPersonAccount") and record["LastName"] and changes.get("Name"):
        return "a person account cannot set Name", "Name"
    return None
