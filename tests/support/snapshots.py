"""Changes to a scratch project's copy of the made-up snapshot."""

import json

from support.project import CASES


def add_fields(project, owner, *fields):
    """Each field is writable, nillable text unless it says otherwise."""
    path = project.specs / "describe" / f"{owner}.json"
    describe = json.loads(path.read_text(encoding="utf-8"))
    usual = {"type": "string", "length": 20, "createable": True, "updateable": True, "nillable": True}
    describe["fields"] += [usual | field for field in fields]
    path.write_text(json.dumps(describe), encoding="utf-8")


def use_person_accounts(project):
    project.write("describe/Account.json", (CASES / "person-accounts" / "Account.json").read_bytes())
