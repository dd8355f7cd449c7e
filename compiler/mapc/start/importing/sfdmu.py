"""SFDMU's `export.json`: a spec for each object that it inserts, updates or upserts from a CSV file."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from mapc.diagnostics import listing
from mapc.formula.printer import bracket
from mapc.start.importing.conditions import add_filter
from mapc.start.importing.files import api_name
from mapc.start.importing.load import Load, Migration, Wishes
from mapc.start.importing.options import add_loader, no_setting_for, source_layout
from mapc.start.importing.sfdmu_files import Pairs, has_code, read_side_file, translated
from mapc.start.importing.sfdmu_script import ScriptObject, Settings, read_script
from mapc.start.salesforce import Lookup, lookup_field, usual_parent, why_not_loadable
from mapc.start.writer import Entry, Remark, left_out, note, todo

_LOADS = ("insert", "update", "upsert")
_KEYWORD = re.compile(r"(?i)[a-z]+_(?:true|false)|type_[a-z0-9]+")
_RECORD_TYPE_COLUMN = "RecordType.$$DeveloperName$NamespacePrefix$SobjectType"


@dataclass(frozen=True)
class _Task:
    """`renames` has the target of each source field that `fieldMapping` names, in lower case."""

    item: ScriptObject
    load: Load
    file: Path
    renames: dict[str, str]

    def target(self, name: str) -> str:
        return self.load.spelled(self.renames.get(name.lower(), name))

    @property
    def keys(self) -> list[str]:
        return [self.target(key) for key in self.item.keys]


@dataclass
class _Job:
    script: Settings
    items: list[ScriptObject]
    values: Pairs
    tasks: list[_Task] = field(default_factory=list)


def import_sfdmu(path: Path, wishes: Wishes, migration: Migration) -> None:
    script, sets = read_script(path)
    values = read_side_file(path.with_name("ValueMapping.csv"), "RawValue", "Value")
    renames = read_side_file(path.with_name("FieldMapping.csv"), "Target")
    job = _Job(script, [item for items in sets for item in items], values)
    excluded = script.names("excludedObjects")
    for items in sets:
        earlier = [task.load.draft.name for task in job.tasks]
        for item in items:
            if item.settings.take("excluded", False) or item.name.lower() in excluded:
                migration.remarks.append(left_out(f"{item.name}, which is excluded"))
            elif item.operation == "readonly":
                migration.remarks.append(
                    left_out(f"{item.name}, which is only read; lookups to it use its `externalId`")
                )
            elif item.operation not in _LOADS:
                text = "whose operation is no insert, update or upsert; a spec deletes the Ids that its source lists"
                migration.remarks.append(left_out(f"{item.name}, {text}"))
            else:
                job.tasks.append(_start(item, path, script, renames, migration))
                job.tasks[-1].load.after += earlier
    for task in job.tasks:
        _add_fields(task, job)
        _add_settings(task, script)
    rest = script.rest()
    if "orgs" in rest:
        migration.remarks.append(left_out("`orgs`, since a login is never copied"))
    if rest := [key for key in rest if key != "orgs"]:
        migration.remarks.append(no_setting_for(rest))


def _start(item: ScriptObject, path: Path, script: Settings, in_file: Pairs, migration: Migration) -> _Task:
    renames = {source: rows[-1][0] for (name, source), rows in in_file.items() if name == item.name.lower()}
    for each in item.settings.each("fieldMapping"):
        renames[""] = each.take("targetObject", "") or renames.get("", "")
        if source := each.take("sourceField", ""):
            renames[source.lower()] = each.take("targetField", "")
    in_use = item.settings.take("useFieldMapping", False)
    renames = {source: target for source, target in renames.items() if in_use and api_name(target)}
    load = migration.add(item.name, renames.get("", item.name), item.operation, f"the {item.name} of {path.name}")
    task = _Task(item, load, path.with_name(f"{item.name}.csv"), renames)
    delimiter = script.take("csvReadFileDelimiter", "") or script.take("csvFileDelimiter", "")
    layout = source_layout(load, script.take("csvFileEncoding", ""), delimiter)
    named = [name for name in item.fields if not _is_keyword(name)]
    load.read_from(task.file, layout, named if len(named) == len(item.fields) else [])
    if not task.file.is_file():
        load.remark(
            todo(f"{task.file.name} was not found; mapc reads files, so export the rows of the source org to it")
        )
    if script.take("csvUseEuropeanDateFormat", False):
        load.draft.source.append(Entry("dates", "day-first"))
    load.draft.source.append(Entry("decimal", "."))
    if load.is_lookup_key(task.keys) and not (item.operation == "insert" and task.keys == ["Id"]):
        load.key = task.keys[0] if item.operation != "update" else None
    return task


def _is_keyword(name: str) -> bool:
    return name.lower() == "all" or bool(_KEYWORD.fullmatch(name))


def _queried(task: _Task) -> list[str]:
    """The query's fields, with `all` spelled out, and the key's."""
    load, names = task.load, [name for name in task.item.fields if not _is_keyword(name)]
    keywords = [name.lower() for name in task.item.fields if _is_keyword(name)]
    if keywords == ["all"] and load.header:
        names += [lookup_field(column.partition(".")[0]) if "." in column else column for column in load.header]
        names = [name for name in names if api_name(name.partition("$")[0])]
    elif keywords == ["all"] and (owner := load.owner):
        names += [info.name for info in owner.fields if not why_not_loadable(info, owner, load.operation, False)]
    elif keywords:
        load.remark(todo(f"the fields that {listing(keywords)} in the query stands for are not mapped; add them"))
    names += [key for key in task.item.keys if "." not in key and (load.operation != "insert" or load.key)]
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name.partition("$")[0].lower(), name)
    excluded = task.item.settings.names("excludedFields")
    return [name for plain, name in first.items() if plain not in excluded]


def _add_fields(task: _Task, job: _Job) -> None:
    load, settings = task.load, task.item.settings
    maps_values = any([settings.take("useValuesMapping", False), settings.take("useCSVValuesMapping", False)])
    mocked = [each.take("name", "").lower() for each in settings.each("mockFields")]
    mocked = mocked if settings.take("updateWithMockData", False) else []
    only_new = settings.names("excludedFromUpdateFields") if load.operation != "insert" else []
    for queried in _queried(task):
        name, _, parent = queried.partition("$")
        target, lower = task.target(name), name.lower()
        rows = job.values.get((task.item.name.lower(), lower), []) if maps_values else []
        if "." in name or (lower == "id" and (task.keys != ["Id"] or load.operation == "insert")):
            load.ignore(name, "SFDMU only reads it")
            continue
        formula = _reference(task, name, parent, job) or bracket(name)
        if lower in mocked or ("all" in mocked and target != load.key):
            load.map(
                target, formula, todo(f"SFDMU replaced {name} with mock data; as it is, it may be personal"), off=True
            )
        elif has_code(rows):
            text = (
                f"ValueMapping.csv changes {name} by a pattern or JavaScript, which is never run; write it as a formula"
            )
            load.map(target, formula, todo(text), off=True)
        elif lower in only_new and not load.key:
            load.map(target, formula, todo(f"{name} is not for updates; map it in a load of new rows only"), off=True)
        else:
            options = {"on_update": "skip"} if lower in only_new and target != load.key else {}
            if rows and formula == bracket(name):
                formula = translated(load, target, formula, rows)
            elif rows:
                load.remark(todo(f"ValueMapping.csv changes the lookup {name}; translate its key with a table"))
            load.map(target, formula, *_remarks(task, target, formula), off=False, **options)
    if load.key and only_new:
        load.draft.head.append(Entry("existing", load.org_table(load.object, [load.key])))
    values = [load.formula_of(task.target(key)) or bracket(key) for key in task.item.keys]
    if load.operation != "insert" and not load.key and task.keys != ["Id"]:
        load.match_by(task.keys, values)
    if settings.take("skipExistingRecords", False) and load.operation != "insert":
        table = load.org_table(load.object, task.keys)
        load.conditions.append(f"ISBLANK(IFERROR(LOOKUP({table}, {', '.join(values)}), NULL))")


def _remarks(task: _Task, target: str, formula: str) -> list[Remark]:
    load, info = task.load, task.load.info(target)
    has_keys = any(column.startswith(target.removesuffix("__c") + "__r.") for column in load.header or ())
    may_refer = bool(info.reference_to) if info else has_keys or (target.endswith("Id") and target != "Id")
    if may_refer and formula.startswith("["):
        return [todo(f"{target} would load the file's Ids as they are; for another org's, use REF or PARENT")]
    return load.reference_remarks(target, formula)


def _reference(task: _Task, name: str, chosen: str, job: _Job) -> str | None:
    """The formula of a lookup field. SFDMU finds the parent by its `externalId`, in a column like `Account.Name`."""
    load = task.load
    info = load.info(task.target(name))
    if info:
        parents = [each for each in info.reference_to if each != "Group"]
        parent = chosen or (parents[0] if len(parents) == 1 else "")
    else:
        namesake = (each.name for each in job.items if each.name.lower() == name.lower() != task.item.name.lower())
        parent = chosen or usual_parent(name, load.object) or next(namesake, "")
    if not api_name(parent):
        return None
    relationship = name[:-1] + "r" if name.lower().endswith("__c") else name[:-2]
    if parent == "RecordType":
        plain = load.header and load.column("RecordType.DeveloperName")
        return f"RECORDTYPE({bracket(plain)})" if plain else f'RECORDTYPE(PART({bracket(_RECORD_TYPE_COLUMN)}, ";", 1))'
    loaded = next(
        (each for each in job.tasks if parent.lower() in (each.item.name.lower(), each.load.object.lower())), None
    )
    listed = loaded.item if loaded else next((each for each in job.items if each.name.lower() == parent.lower()), None)
    keys = listed.keys if listed else ["Name"]
    values = _key_values(task, name, relationship, keys, loaded)
    if values is None:
        return None
    if loaded and loaded.load.key and loaded.load.key != "Id":
        return f"PARENT({loaded.load.draft.name}, {values[0]})"
    if loaded:
        parent, keys = loaded.load.object, loaded.keys
        if loaded is task or task.load.draft.name in loaded.load.after:
            load.remark(todo(f"{name} finds only parents that are in the org already; link the others in a later load"))
        else:
            load.after.append(loaded.load.draft.name)
    described = load.snapshot.find(parent)
    key = described.field(keys[0]) if described else None
    if len(keys) == 1 and (key.id_lookup if key else keys[0].endswith("__c")):
        return Lookup(name, parent, key.name if key else keys[0]).formula(values[0])
    return f"LOOKUP({load.org_table(parent, keys)}, {', '.join(values)})"


def _key_values(task: _Task, name: str, relationship: str, keys: list[str], parent: _Task | None) -> list[str] | None:
    """A formula for each part of the parent's key, or None if the file gives only an Id."""
    load = task.load
    if keys == ["Id"]:
        return None
    column = load.column(f"{relationship}.{keys[0] if len(keys) == 1 else '$$' + '$'.join(keys)}")
    if column:
        parts = [f'PART({bracket(column)}, ";", {at})' for at in range(1, len(keys) + 1)]
        return parts if len(keys) > 1 else [bracket(column)]
    if parent and parent.load.header and all(map(parent.load.column, ["Id", *keys])):
        file = Entry("file", load.destination.path_to(parent.file))
        table = load.table(f"{parent.item.name}_rows", file, Entry("key", "Id"))
        return [f"LOOKUP({table}.{bracket(key)}, {bracket(name)})" for key in keys]
    return None


def _add_settings(task: _Task, script: Settings) -> None:
    load, item = task.load, task.item
    if script.take("csvInsertNulls", True) and load.operation != "insert":
        load.draft.head.append(
            Entry("blank", "clear", [note("SFDMU clears a field for an empty cell (csvInsertNulls)")])
        )
    for condition, soql in ((item.condition, True), (item.settings.take("sourceRecordsFilter", ""), False)):
        add_filter(load, condition.strip(), soql)
    if item.limited:
        load.remark(todo("the query has a LIMIT or OFFSET, but every row of the file is loaded"))
    if not item.settings.take("master", True):
        load.remark(todo("with `master: false` SFDMU moved only related records, but every row of the file is loaded"))
    serial, size = script.take("concurrencyMode", "") == "Serial", script.take("bulkApiV1BatchSize", 0)
    if script.take("bulkApiVersion", "").startswith("1"):
        add_loader(load, "bulk1", str(size), serial)
    if rest := item.settings.rest():
        load.remark(no_setting_for(rest))
