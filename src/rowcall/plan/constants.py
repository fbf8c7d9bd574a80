"""Compares a column with constants, losing no digit of either."""

import math
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from rowcall.base.errors import CheckError
from rowcall.base.values import as_text, in_utc, nanoseconds_in, parse_value, seconds_in
from rowcall.plan.column import Column
from rowcall.plan.expr import COMPARE, FALSE, Expr, literal
from rowcall.plan.types import SECONDS, DataType

FLOAT_MAX = 3.4028235e38


def compare(value: Expr, operator: str, bound: Decimal | date | time | str | bool, nanoseconds: int = 0) -> Expr:
    """`value <operator> bound`, with the bound moved to the nearest value of the column's own type.

    `nanoseconds` are the digits of a timestamp that Python's datetime cannot hold.
    """
    if nanoseconds and isinstance(bound, datetime):
        return _compare_nanoseconds(value, operator, bound, nanoseconds)
    if value.type.is_exact and isinstance(bound, Decimal):
        return _compare_exact(value, operator, bound)
    if value.type.kind == "timestamp" and type(bound) is date and bound < date.max:
        start, end = in_utc(bound), in_utc(bound) + timedelta(days=1)  # a date stands for its whole day
        within = (value >= start) & (value < end)
        return {"<": value < start, ">=": value >= start, "<=": value < end, ">": value >= end, "=": within}.get(
            operator, ~within
        )
    if isinstance(bound, Decimal):
        fits = bound.is_infinite() or abs(bound) < FLOAT_MAX
        return COMPARE(value, literal(float(bound), value.type if fits else None), value=operator)
    return COMPARE(value, bound, value=operator)


def is_one_of(column: Column, values: Iterable[Any]) -> Expr:
    """Numbers, dates and booleans are compared by value. Anything else, such as `007`, is compared as text."""
    typed, texts, of = [], [], column.type
    for value in values:
        if value is not None:
            constant = None if of.kind == "text" else _constant(value, of)
            if constant is None:
                texts.append(as_text(value))
            else:
                typed.append(constant)
    return column.typed.is_in(typed) | (column.text.is_in(texts) if texts else FALSE)


def is_listed(column: Expr, values: Sequence[object]) -> Expr:
    """Whether the column has one of these values, which were fetched from it and may include null."""
    present = column.is_in(literal(value, column.type) for value in values if value is not None)
    return present | (column.is_null() if None in values else FALSE)


def _constant(typed: Any, of: DataType) -> Expr | None:
    """The value as a constant of that type, or None if the type cannot hold it."""
    value = parse_value(typed)
    if of.kind == "duration":
        return _constant(_seconds_of(typed), SECONDS)
    if isinstance(value, Decimal) and of.is_number and not (isinstance(typed, str) and _has_leading_zero(typed)):
        if not of.is_exact:
            return literal(float(value), of) if of.bits == 64 or abs(value) < FLOAT_MAX else None
        units = Fraction(value) * 10**of.scale if value.is_finite() else Fraction(1, 2)
        return _exact(int(units), of) if units.denominator == 1 and int(units) in _range(of) else None
    if isinstance(value, datetime) and of.is_temporal and (nanoseconds := nanoseconds_in(typed)):
        return _in_nanoseconds(value, nanoseconds, of) if of.precision == 9 else None
    if isinstance(value, date) and of.is_temporal:
        return literal(value if isinstance(value, datetime) or of.kind == "date" else in_utc(value))
    if (isinstance(value, bool) and of.kind == "boolean") or (isinstance(value, time) and of.kind == "time"):
        return literal(value)
    return None


def _seconds_of(typed: Any) -> Decimal | None:
    """The seconds in a duration such as `90m` or `01:30:00`. None for other text, which is compared as text."""
    value = parse_value(typed)
    if isinstance(value, time):
        return seconds_in(datetime.combine(date.min, value) - datetime.min)
    if isinstance(value, Decimal) and value:
        raise CheckError(f"a duration needs a unit, such as 90s or 2h: not {as_text(typed)}")
    return value if isinstance(value, Decimal) else seconds_in(typed)


def _has_leading_zero(text: str) -> bool:
    return len(text) > 1 and text[0] == "0" and text[1].isdigit()


def _compare_exact(value: Expr, operator: str, bound: Decimal) -> Expr:
    possible = _range(value.type)
    if bound.is_infinite():
        units = Fraction(possible.stop if bound > 0 else possible.start - 1)
    else:
        units = Fraction(bound) * 10**value.type.scale
    nearest = math.ceil(units) if operator in ("<", ">=") else math.floor(units)
    if nearest in possible and (operator not in ("=", "<>") or nearest == units):
        return COMPARE(value, _exact(nearest, value.type), value=operator)
    always = operator == "<>" or operator[0] == ("<" if nearest > 0 else ">")
    return value.eq(value) if always else value.ne(value)  # null if the value is null


def _compare_nanoseconds(value: Expr, operator: str, bound: datetime, nanoseconds: int) -> Expr:
    if value.type.precision == 9:
        return COMPARE(value, _in_nanoseconds(bound, nanoseconds, value.type), value=operator)
    if operator in ("=", "<>"):  # the bound lies between two values that the column can hold
        return COMPARE(value, value, value="<>" if operator == "=" else "=")
    return value <= bound if operator[0] == "<" else value > bound


def _in_nanoseconds(timestamp: datetime, nanoseconds: int, of: DataType) -> Expr:
    return literal(f"{timestamp.isoformat(' ', 'microseconds')}{nanoseconds:03}").cast(of)


def _range(of: DataType) -> range:
    """The values of an exact type, in units of its last digit."""
    if of.kind == "decimal":
        return range(1 - 10**of.precision, 10**of.precision)
    return range(-(2 ** (of.bits - 1)), 2 ** (of.bits - 1)) if of.signed else range(2**of.bits)


def _exact(units: int, of: DataType) -> Expr:
    return literal(Decimal(f"{units}E-{of.scale}"), of)
