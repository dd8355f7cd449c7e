"""How documents describe a plan's fields and tables."""

from mapc.plan.model import Plan
from mapc.plan.terms import Formula
from mapc.runtime.model import Output, Table
from mapc.snapshot.model import FieldInfo

_MOST_TARGETS = 4


def field_type(info: FieldInfo) -> str:
    if info.reference_to:
        more = ", ..." * (len(info.reference_to) > _MOST_TARGETS)
        return f"{info.type}({', '.join(info.reference_to[:_MOST_TARGETS])}{more})"
    if info.type in ("double", "currency", "percent") and info.precision:
        return f"{info.type}({info.precision}, {info.scale})"
    sized = info.length and info.type not in ("id", "picklist", "multipicklist")
    return f"{info.type}({info.length})" if sized else info.type


def required(plan: Plan, output: Output[Formula]) -> str:
    return "key" if output.name in plan.mapping.key else "yes" if plan.fields[output.name].info.required else ""


def policies(plan: Plan, output: Output[Formula]) -> list[str]:
    """What the field does besides taking its value, where that is not the default."""
    said = {
        "a blank clears it": output.blank == "clear",
        "a blank rejects the row": output.blank == "reject" and not required(plan, output),
        "a blank keeps the org's value": output.blank == "keep" and bool(required(plan, output)),
        "an invalid value is left blank": output.invalid == "blank",
        "rounded": output.field.round,
        "unlisted values are allowed": output.field.unlisted == "allow",
        "sent only with new rows": output.on_update == "skip",
        "set in a second pass": output.second_pass,
    }
    return [words for words, applies in said.items() if applies]


def duplicates(plan: Plan) -> str:
    mapping = plan.mapping
    if mapping.latest:
        return "the row with the greatest value is kept"
    return "later rows are rejected" if mapping.duplicates == "reject" else f"the {mapping.duplicates} row is kept"


def table_options(table: Table[Formula]) -> list[str]:
    said = {
        "keys match in any letter case": table.ignore_case,
        "the first of several matches is taken": table.first_wins,
    }
    return [words for words, applies in said.items() if applies]
