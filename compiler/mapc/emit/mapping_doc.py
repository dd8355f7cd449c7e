"""Writes `mapping.md`: the mapping plan, for people who do not read specs."""

from dataclasses import asdict

from mapc.emit import wording
from mapc.emit.escaping import cell_code, markdown
from mapc.emit.rendering import render
from mapc.plan.model import Plan
from mapc.plan.terms import Formula
from mapc.runtime.model import Output
from mapc.runtime.source.settings import Source


def mapping_doc(plan: Plan) -> str:
    mapping, defaults = plan.mapping, asdict(Source())
    settings = {
        name: value for name, value in vars(mapping.source).items() if value != defaults[name] and name != "columns"
    }
    return render(
        "mapping.md",
        plan=plan,
        mapping=mapping,
        settings={
            name: f"[{', '.join(value)}]" if isinstance(value, tuple) else str(value)
            for name, value in settings.items()
        },
        rows=[_row(plan, output) for output in mapping.outputs],
        wording=wording,
    )


def _row(plan: Plan, output: Output[Formula]) -> list[str]:
    field = plan.fields[output.name]
    formula = [cell_code(output.value.text)] if output.value.text.startswith("=") else []
    return [
        ", ".join(map(cell_code, output.reads)),
        f"`{output.name}`",
        markdown(wording.field_type(field.info)),
        wording.required(plan, output),
        "; ".join([*formula, *wording.policies(plan, output)]),
        markdown(field.note),
    ]
