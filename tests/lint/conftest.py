import json

import pytest

from support.project import to_csv


class Linted(list):
    """The findings, as the JSON has them."""

    @property
    def rules(self):
        return [(each["severity"], each["rule"]) for each in self]

    @property
    def places(self):
        return [(each["rule"], each["line"], each["column"]) for each in self]


@pytest.fixture
def lint(project):
    """Lints text, bytes or rows as `load.csv`. `arguments` start with the object."""

    def run(content, arguments="Thing__c"):
        content = content.encode() if isinstance(content, str) else content
        project.write("../load.csv", content if isinstance(content, bytes) else to_csv(content))
        result = project.mapc("lint", "load.csv", "--format", "json", "--object", *arguments.split())
        assert result.stdout, result.stderr
        found = Linted(json.loads(result.stdout))
        found.result = result
        assert result.code == any(each["severity"] == "error" or "--strict" in arguments for each in found)
        for each in found:
            for word in ("`source.", "invalid:", "`fields`", "allow_warnings", "LOOKUP", "`existing`", "REF(", "{"):
                assert word not in each["message"], "a file has no spec"
        return found

    return run
