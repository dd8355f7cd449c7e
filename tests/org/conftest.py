import pytest


class Loads:
    """Writes the spec `load` and its data. `head` is the object, then the operation and key if it is no insert."""

    def __init__(self, project):
        self.project = project

    def write(self, head, fields, data, more="", source=""):
        owner, operation, *key = [*head.split(), "insert"][: max(2, len(head.split()))]
        lines = [f"object: {owner}", f"operation: {operation}", *(f"key: {each}" for each in key), more]
        lines += [f"source: {{file: data.csv, {source}}}", "fields:"]
        self.project.write("load.yaml", "\n".join([*lines, *(f"  {name}: {each}" for name, each in fields.items())]))
        self.project.write("data.csv", data.encode() if isinstance(data, str) else data)

    def check(self, head, fields, columns="Value", more=""):
        """The diagnostics, less those about unused columns."""
        self.write(head, fields, columns + "\n", more)
        return [each for each in self.project.diagnostics() if each["rule"] != "unused-column"]

    def rules(self, *arguments, **named):
        return [(each["severity"], each["rule"]) for each in self.check(*arguments, **named)]

    def run(self, head, fields, data, more="", source="", target=None):
        self.write(head, fields, data, more, source)
        return self.project.run("load", *(["--target", target] if target else []))


@pytest.fixture
def loads(project):
    return Loads(project)
