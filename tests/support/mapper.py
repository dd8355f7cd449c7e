"""Maps a few cells to one field with `mapc run`, for tests of values and formulas."""

import json


class Mapper:
    def __init__(self, project):
        self.project = project
        self.outcome = None

    def write(self, field, value, rows, source=None, **spec):
        """`rows` are the cells of column A, or tuples for A, B and C. `spec` adds keys to the spec."""
        rows = [(row,) if isinstance(row, str) else row for row in rows]
        header = ["Row", *"ABC"[: len(rows[0])]]
        self.project.write("rows.csv", [header, *([f"r{at}", *row] for at, row in enumerate(rows))])
        spec = {
            "object": "Thing__c",
            "operation": "upsert",
            "key": "Key__c",
            "source": {"file": "rows.csv", **(source or {})},
            "fields": {"Key__c": "=[Row]", field: value},
            "targets": "bulk2",
            "ignore": header,
            "allow_warnings": "units-row",
            **spec,
        }
        self.project.write("things.yaml", json.dumps(spec, ensure_ascii=False, indent=1))

    def __call__(self, field, value, rows, source=None, **spec):
        """For each row: its load value, `!` and the rule that rejected it, or None if it was filtered."""
        self.write(field, value, rows, source, **spec)
        self.outcome = self.project.run("things", "--today", "2025-06-15")
        assert self.outcome.folder.joinpath("summary.json").exists(), self.outcome.result.text
        loaded = {row.pop("Key__c"): "|".join(row.values()) for row in self.outcome.rows()}
        rejected = {f"r{row - 2}": f"!{rule}" for row, _, rule in self.outcome.broken_rules}
        return [(loaded | rejected).get(f"r{at}") for at in range(len(rows))]

    def check(self, field, value, cases, source=None, **spec):
        """`cases` maps each row to what should come of it."""
        results = zip(cases, self(field, value, list(cases), source, **spec), strict=True)
        differing = {row: result for row, result in results if result != cases[row]}
        assert not differing, differing

    def notes(self):
        return [(int(note["row"]), note["rule"]) for note in self.outcome.notes]

    def stop(self, field, value, rows, source=None, **spec):
        """The message with which the run stops."""
        self.write(field, value, rows, source, **spec)
        outcome = self.project.run("things")
        assert (outcome.result.code, outcome.rows()) == (2, []), outcome.result.text
        return outcome.result.stderr

    def mistakes(self, field, value, source=None, **spec):
        """The rules that `mapc check` reports."""
        self.write(field, value, [("", "", "")], source, **spec)
        return self.project.rules()
