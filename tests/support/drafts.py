"""Reads the specs that `mapc init` and `mapc import` write."""

import yaml


class Written:
    """A command's result, and one spec as data and as text."""

    def __init__(self, project, result, name):
        assert result.code == 0, result.text
        self.said = result.stdout
        self.path = project.specs / f"{name}.yaml"
        self.text = self.path.read_text(encoding="utf-8")
        self.spec = yaml.load(self.text, yaml.BaseLoader)
        self.fields = self.spec["fields"] or {}
        self.source = self.spec.get("source") or {}

    def edit(self, old, new):
        assert old in self.text
        self.text = self.text.replace(old, new)
        self.path.write_text(self.text, encoding="utf-8")


def errors(project, *arguments):
    return [each for each in project.diagnostics(*arguments) if each["severity"] == "error"]


def unmarked_errors(project, *arguments):
    """The errors that no TODO foretells: one just above the line, or one elsewhere that names the fault."""
    unmarked = []
    for error in errors(project, *arguments):
        lines = (project.folder / error["file"]).read_text(encoding="utf-8").split("\n")
        above = []
        for line in reversed(lines[: error["line"] - 1]):
            if not line.lstrip().startswith("#"):
                break
            above.append(line)
        todos = " ".join(" ".join(line.lstrip(" #") for line in lines if line.lstrip().startswith("#")).split())
        foretold = {
            "missing-required": error["message"].partition(";")[0],
            "missing-key": "no field is mapped",
            "bad-key": "which is not mapped",
        }
        names = [part for part in error["message"].split("`")[1::2] if f"`{part}`" in todos]
        if not (any("TODO" in line for line in above) or foretold.get(error["rule"], "\0") in todos or names):
            unmarked.append(error)
    return unmarked
