"""The types of exact arithmetic, by the rules that Spark SQL and the local engines share."""

from array import array
from decimal import Decimal

from rowcall.plan.expr import ARITHMETIC, LITERAL, Expr, literal
from rowcall.plan.types import DOUBLE, DataType, decimal


def single_precision(number: float) -> float:
    """The nearest 32-bit float, for a server that works with those as doubles."""
    return array("f", [number])[0]


def as_decimal(value: Expr) -> DataType:
    """The decimal type that holds an exact number. A whole constant counts only the digits that it has."""
    if value.type.kind == "decimal":
        return value.type
    if value.function is LITERAL and value.value is not None:
        return literal(Decimal(value.value)).type
    return decimal(value.type.digits, 0)


def arithmetic(left: Expr, operator: str, right: Expr) -> Expr:
    """`+`, `-`, `*` or `%` of two numbers, with the type of its result. A decimal may get more than 38 digits."""
    kinds = {left.type.kind, right.type.kind}
    if "float" in kinds:
        type = DOUBLE
    elif kinds == {"integer"}:
        type = max(left.type, right.type, key=lambda of: of.bits)
    else:
        a, b = as_decimal(left), as_decimal(right)
        scale = a.scale + b.scale if operator == "*" else max(a.scale, b.scale)
        whole = a.precision - a.scale, b.precision - b.scale
        type = decimal((sum(whole) if operator == "*" else max(whole)) + scale + 1, scale)
    return ARITHMETIC(left, right, type=type, value=operator)
