"""Describes, looked up by name in any case. A field is its JSON, in which an absent key reads as None."""

import json
from collections import defaultdict
from pathlib import Path

RECORD_TYPE = {
    "name": "RecordType",
    "keyPrefix": "012",
    "fields": [
        {"name": "Id", "type": "id", "idLookup": True},
        {"name": "Name", "type": "string", "idLookup": True},
        {"name": "DeveloperName", "type": "string"},
    ],
}


class SObject:
    def __init__(self, describe):
        self.name = describe["name"]
        self.prefix = str(describe["keyPrefix"]).zfill(3)
        self.fields = [defaultdict(lambda: None, field) for field in describe["fields"]]
        self.record_types = [info for info in describe.get("recordTypeInfos") or [] if not info.get("master")]
        self._by_name = {field["name"].lower(): field for field in self.fields}
        self._by_relationship = {f["relationshipName"].lower(): f for f in self.fields if f["relationshipName"]}

    def field(self, name):
        return self._by_name.get(name.lower())

    def relationship(self, name):
        return self._by_relationship.get(name.lower())


def read_objects(folder):
    """The objects described in a folder, and RecordType, by lower-case name."""
    documents = [json.loads(path.read_bytes()) for path in sorted(Path(folder).glob("*.json"))]
    objects = [SObject(document.get("result", document)) for document in [RECORD_TYPE, *documents]]
    return {sobject.name.lower(): sobject for sobject in objects}


def is_key(field):
    return bool(field and (field["idLookup"] or field["externalId"]))


def is_polymorphic(field):
    return len(field["referenceTo"]) > 1
