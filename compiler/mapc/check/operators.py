"""The typing rules of operators."""

from mapc.check.typer import ORDERED, UNTYPED, Typer
from mapc.formula.tree import Node
from mapc.formula.types import Type
from mapc.plan.terms import Term

_MOMENTS = (Type.DATE, Type.DATETIME)
_NO_PERCENT = {"any": "currency", "percent": "none"}
_UNIFORM = {
    "&": ("text.concat", Type.TEXT),
    "&&": ("logic.and_", Type.BOOLEAN),
    "||": ("logic.or_", Type.BOOLEAN),
    "*": ("numbers.multiply", Type.NUMBER),
    "/": ("numbers.divide", Type.NUMBER),
}


def check(typer: Typer, node: Node, hint: Type | None) -> Term:
    sign = node.text
    if sign in _UNIFORM:
        call, kind = _UNIFORM[sign]
        # As a factor, 10% would count as 10. Beside a constant, as in [Rate] / 100, that is what is meant.
        factors = kind is Type.NUMBER and all(child.kind != "number" for child in node.children)
        with typer.allowing(_NO_PERCENT.get(typer.symbols, typer.symbols) if factors else typer.symbols):
            return typer.term(call, kind, node, [typer.typed(child, kind, sign) for child in node.children])
    if sign in "+-":
        return _sum(typer, node, hint)
    with typer.allowing("any"):
        return _comparison(typer, node)


def _comparison(typer: Typer, node: Node) -> Term:
    sign = node.text
    # In `[Due] + 30 < TODAY()`, the other side says what the sum is.
    left, right = node.children
    sum_first = left.kind == "operator" and left.text in "+-"
    known = typer.operand(right if sum_first else left)
    other = typer.operand(left if sum_first else right, known.type if known.type in ORDERED else None)
    operands = [other, known] if sum_first else [known, other]
    if sign in ("=", "<>"):
        return typer.term(
            "logic.equal" if sign == "=" else "logic.unequal", Type.BOOLEAN, node, typer.comparable(operands, sign)
        )
    return typer.term("logic.compare", Type.BOOLEAN, node, typer.ordered(operands, node, sign)[0], sign=sign)


def _sum(typer: Typer, node: Node, hint: Type | None) -> Term:
    sign = node.text
    left, right = typer.operand(node.children[0], hint if hint in _MOMENTS else None), typer.operand(node.children[1])
    if Type.ERROR in (left.type, right.type):
        return typer.term("", Type.ERROR, node, [left, right])
    if sign == "+" and (
        Type.TEXT in (left.type, right.type) or (hint is Type.TEXT and left.type is right.type is Type.CELL)
    ):
        return typer.fail("type-mismatch", node, "+ adds numbers, or days to a date", "join text with &")
    if sign == "+" and (right.type in _MOMENTS or (hint in _MOMENTS and left.type is Type.NUMBER)):
        left, right = right, left
    if left.type in UNTYPED and right.type in _MOMENTS:
        left = typer.want(left, right.type, sign)
    elif left.type in UNTYPED and hint in _MOMENTS:
        if right.type is Type.CELL and sign == "+":
            fix = "read the date with DATEVALUE(x) or DATETIMEVALUE(x)"
            return typer.fail("untyped-operands", node, "nothing says which side is the date", fix)
        left = typer.want(left, hint, sign)
    if left.type not in _MOMENTS:
        numbers = [typer.want(each, Type.NUMBER, sign) for each in (left, right)]
        return typer.term("numbers.add" if sign == "+" else "numbers.subtract", Type.NUMBER, node, numbers)
    if sign == "-" and right.type is Type.CELL and hint not in (Type.NUMBER, *_MOMENTS):
        fix = "read it with DATEVALUE(x) or VALUE(x)"
        return typer.fail(
            "untyped-operands", node.children[1], "nothing says whether this is a date or a number of days", fix
        )
    if sign == "-" and (right.type in _MOMENTS or (right.type in UNTYPED and hint is Type.NUMBER)):
        return typer.term("dates.days_between", Type.NUMBER, node, [left, typer.want(right, left.type, sign)])
    days = typer.want(right, Type.NUMBER, sign)
    return typer.term(
        "dates.add_days",
        left.type,
        node,
        [left, days if sign == "+" else typer.term("numbers.negate", Type.NUMBER, node, [days])],
    )
