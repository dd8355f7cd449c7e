"""CumulusCI's `mapping.yml`: a spec for each step."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from mapc.check.field_names import guess_field
from mapc.diagnostics import listing
from mapc.formula.printer import bracket, quote
from mapc.runtime.stop import Stop
from mapc.start.importing.conditions import add_filter
from mapc.start.importing.files import api_name, misshapen, read_mapping
from mapc.start.importing.load import Load, Migration, Wishes
from mapc.start.importing.options import add_loader
from mapc.start.writer import Entry, Remark, left_out, note, todo

_OPERATIONS = {
    **{name: name for name in ("insert", "update", "delete")},
    **dict.fromkeys(("upsert", "etl_upsert", "smart_upsert"), "upsert"),
    "harddelete": "hardDelete",
}
_CARRIED = (
    *("sf_object", "table", "fields", "lookups", "static", "action", "update_key", "filters", "record_type"),
    *("api", "batch_size", "bulk_mode"),
)
_WHY_NOT = {
    "anchor_date": "dates are loaded as they stand, not moved along with the day of the load",
    "soql_filter": "it applies only to extracts",
}
_NAMESPACE_TOKEN = re.compile("%%%NAMESPACE[A-Z_]*%%%")
_ROW_KEY = "Legacy_Id__c"


@dataclass(frozen=True, eq=False)
class _Step:
    place: str
    settings: dict[str, Any]
    load: Load

    def text(self, key: str, default: str = "") -> str:
        return _text(self.settings.get(key, ""), f"{self.place}: `{key}`") or default

    def texts(self, key: str) -> list[str]:
        return _texts(self.settings.get(key, ""), f"{self.place}: `{key}`")

    def pairs(self, key: str) -> dict[str, Any]:
        return _pairs(self.settings.get(key, ""), f"{self.place}: `{key}`")

    @property
    def table(self) -> str:
        return self.text("table", self.text("sf_object"))

    @property
    def fields(self) -> dict[str, str]:
        """Each field's column."""
        if isinstance(self.settings.get("fields"), list):
            return {name: name for name in self.texts("fields")}
        return {name: _text(column, f"{self.place}: {name}") or name for name, column in self.pairs("fields").items()}

    @property
    def row_id(self) -> str:
        """The column by which other tables refer to this one's rows."""
        return next((column for name, column in self.fields.items() if name.lower() == "id"), "id")

    def lookup(self, name: str) -> tuple[str, list[str]]:
        """Its column, and the tables that it may point into."""
        settings = _pairs(self.pairs("lookups")[name], place := f"{self.place}: the lookup {name}")
        return _text(settings.get("key_field", ""), place) or name, _texts(settings.get("table", ""), place)


def import_cumulusci(path: Path, wishes: Wishes, migration: Migration) -> None:
    steps = []
    for name, value in _document(path).items():
        settings = _pairs(value, place := f"{path}: the step {name}")
        object_name = api_name(_NAMESPACE_TOKEN.sub("", _text(settings.get("sf_object", ""), place)))
        if object_name is None:
            raise misshapen(place, "a CumulusCI step, with an object's API name in `sf_object`")
        action = _text(settings.get("action", ""), place).lower() or "insert"
        if action in _OPERATIONS:
            load = migration.add(name, object_name, _OPERATIONS[action], f"the step {name} of {path.name}")
            steps.append(_Step(place, settings, load))
        else:
            migration.remarks.append(
                left_out(f"the step {name}, whose action `{action}` is not a load that mapc makes")
            )
    referred = {table for step in steps for name in step.pairs("lookups") for table in step.lookup(name)[1]}
    for step in steps:
        _add_fields(step)
        if step.table in referred and step.load.operation == "insert":
            _add_row_key(step, wishes.key, steps)
    for step in steps:
        for name in step.pairs("lookups"):
            _add_lookup(step, name, steps)
        _add_settings(step, steps)


def _document(path: Path) -> dict[str, Any]:
    try:
        # This loader builds nothing but text, lists and maps, whatever tags the file has.
        document = yaml.load(read_mapping(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise Stop(
            "bad-mapping", f"{path} is not valid YAML{f' at line {mark.line + 1}' if mark else ''}; correct it"
        ) from None
    if not (isinstance(document, dict) and document):
        raise misshapen(str(path), "a CumulusCI mapping: named steps, each with an `sf_object`")
    return document


def _text(value: Any, place: str) -> str:
    if not isinstance(value, str):
        raise misshapen(place, "a single value")
    return "" if value in ("~", "null") else value.strip()


def _texts(value: Any, place: str) -> list[str]:
    return list(filter(None, (_text(each, place) for each in (value if isinstance(value, list) else [value]))))


def _pairs(value: Any, place: str) -> dict[str, Any]:
    if value in ("", "~", "null", []):
        return {}
    if not isinstance(value, dict):
        raise misshapen(place, "keys and values")
    if "<<" in value:
        raise misshapen(place, "written out, without YAML's `<<`")
    return value


def _field(load: Load, name: str) -> str:
    """CumulusCI adds the project's namespace to a name that lacks it."""
    name = _NAMESPACE_TOKEN.sub("", name)
    if load.owner and not load.info(name):
        rule, meant, _ = guess_field(name, load.owner)
        return meant.name if meant and rule == "missing-namespace" else name
    return name


def _file(table: str) -> str:
    return "data/" + re.sub(r"\W", "_", table) + ".csv"


def _add_fields(step: _Step) -> None:
    load = step.load
    export = todo(f"export the table {step.table} of the dataset to this file, with a header")
    load.draft.source += [Entry("file", _file(step.table), [export]), Entry("decimal", ".")]
    keys = [_field(load, name.strip()) for each in step.texts("update_key") for name in each.split(",")]
    keys = keys if load.operation == "upsert" else []
    load.key = keys[0] if keys and load.is_lookup_key(keys) else None
    for name, constant in step.pairs("static").items():
        load.constant(_field(load, name), _text(constant, f"{step.place}: {name}"))
    if record_type := step.text("record_type"):
        load.map("RecordTypeId", f"RECORDTYPE({quote(record_type)})", *_record_type_remarks(load, record_type))
    for name, column in step.fields.items():
        if name.lower() == "id" and load.operation in ("insert", "upsert") and (load.key or "").lower() != "id":
            load.ignore(column, "the row's Id in the org that the data came from")
        elif name.lower() == "recordtypeid":
            table = f"{step.text('sf_object')}_rt_mapping"
            settings = Entry("file", _file(table), [todo(f"export the table {table} of the dataset to this file")])
            names = load.table(
                "record_types", settings, Entry("key", "record_type_id"), Entry("value", "developer_name")
            )
            load.map(name, f"RECORDTYPE(LOOKUP({names}, {bracket(column)}))", *_record_type_remarks(load, None))
        else:
            load.map(_field(load, name), bracket(column))
    values = [load.formula_of(key) or "" for key in keys]
    if keys and not load.key and all(values):
        load.match_by(keys, values)


def _record_type_remarks(load: Load, name: str | None) -> list[Remark]:
    known = [each.developer_name for each in load.owner.record_types] if load.owner else None
    if known is None or (name in known if name else known):
        return []
    return [todo(f"the snapshot has no record type{f' {name}' if name else 's'} for {load.object}; refresh it")]


def _row_key(step: _Step, cell: str, steps: list[_Step]) -> str:
    """Each table numbers its own rows, so where several fill one object, a key starts with its table's name."""
    shared = any(each.load.object == step.load.object and each.table != step.table for each in steps)
    return f"KEY({quote(step.table + '-')}, {cell})" if shared else cell


def _add_row_key(step: _Step, key: str | None, steps: list[_Step]) -> None:
    """CumulusCI remembers each new record's Id. mapc loads nothing, so children find parents by an external Id."""
    load, name = step.load, key or _ROW_KEY
    info = load.info(name)
    remark = note("other loads find these records by this key")
    if not (key and (info.id_lookup if info else not load.owner)):
        remark = todo(f"other loads find these records by an external Id; create {name}, or import again with `--key`")
    load.key = load.spelled(name)
    if load.formula_of(name) is None:
        load.map(name, _row_key(step, bracket(step.row_id), steps), remark)


def _add_lookup(step: _Step, name: str, steps: list[_Step]) -> None:
    load = step.load
    column, tables = step.lookup(name)
    cell = bracket(column)
    choices = [_reference(step, [each for each in steps if each.table == table], cell, steps) for table in tables]
    if not choices or None in choices:
        text = f"{name} points into {listing(tables) or 'a table'}, which no step before loads with an external Id"
        load.map(
            _field(load, name),
            f"REF(OBJECT.KEY_FIELD, {cell})",
            todo(f"{text}; complete this, or use LOOKUP"),
            off=True,
        )
        return
    formula, remarks = str(choices[-1]), []
    for table, choice in reversed(list(zip(tables, choices, strict=True))[:-1]):
        formula = f"IF(BEGINS({cell}, {quote(table + '-')}), {choice}, {formula})"
        remarks = [
            todo(f"this takes each value of {column} to start with its table's name, as in {table}-1; confirm it")
        ]
    load.map(_field(load, name), formula, *remarks, *load.reference_remarks(name, formula))


def _reference(step: _Step, parents: list[_Step], cell: str, steps: list[_Step]) -> str | None:
    """`parents` are the steps that load the table which `cell` points into."""
    parents = [each for each in parents if each.load.operation in ("insert", "upsert")]
    ways = {(each.load.object, each.load.key, each.load.formula_of(each.load.key or "")) for each in parents}
    if len(ways) != 1:
        return None
    ((object_name, key, value),) = ways
    first = parents[0]
    if not (key and value) or key == "Id":
        return None
    if value == _row_key(first, bracket(first.row_id), steps):
        cell = _row_key(first, cell, steps)
    elif not value.startswith("["):
        return None
    else:
        settings = (
            Entry("file", _file(first.table)),
            Entry("key", first.row_id),
            Entry("value", value[1:-1].replace("]]", "]")),
        )
        cell = f"LOOKUP({step.load.table(f'{first.table}_keys', *settings)}, {cell})"
    if len(parents) == 1:
        return f"PARENT({first.load.draft.name}, {cell})"
    # PARENT names one spec, so the parents of several are left to the server to find.
    if any(steps.index(each) >= steps.index(step) for each in parents):
        return None
    step.load.after += [each.load.draft.name for each in parents]
    return f"REF({object_name}.{key}, {cell})"


def _add_settings(step: _Step, steps: list[_Step]) -> None:
    load = step.load
    for condition in step.texts("filters"):
        add_filter(load, condition, soql=False)
    if load.operation != "insert":
        load.after += [each.load.draft.name for each in steps[: steps.index(step)] if each.load.object == load.object]
    if any(_pairs(each, step.place).get("after") for each in step.pairs("lookups").values()):
        load.remark(
            note("A lookup needs no `after` here: PARENT orders the loads, and makes a second pass where needed.")
        )
    api, size, serial = step.text("api").lower(), step.text("batch_size"), step.text("bulk_mode").lower() == "serial"
    if size or serial:
        add_loader(load, "soap" if api == "rest" else "bulk1", size, serial)
    elif api:
        load.remark(left_out("`api`, since the loader is chosen in `targets`"))
    for key in sorted(step.settings.keys() - _CARRIED):
        load.remark(left_out(f"`{key}`: {_WHY_NOT.get(key, 'a spec has no such setting')}"))
