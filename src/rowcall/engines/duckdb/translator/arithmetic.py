"""+, -, *, /, % and div: integer overflow is an error, decimals follow Spark's precision rules, and x / 0 is null."""

import re
from decimal import Decimal

from rowcall.engines.duckdb.translator.casts import DAY_MICROS, as_decimal, cast, narrow
from rowcall.engines.duckdb.translator.coercion import Mismatch, narrow_literal, number, unify
from rowcall.engines.duckdb.translator.types import (
    CALENDAR,
    DAY_TIME,
    DAYS,
    HOURS,
    INTERVALS,
    MONTHS,
    SPAN,
    spark_type,
    sql_type,
)
from rowcall.engines.duckdb.translator.values import Value, fill, make
from rowcall.plan.types import BIGINT, DATE, DOUBLE, INT, TEXT, TIMESTAMP, DataType, decimal
from rowcall.sparksql.errors import Unsupported

MICROS = {
    "week": 7 * DAY_MICROS, "day": DAY_MICROS, "hour": 3_600_000_000, "minute": 60_000_000, "second": 1_000_000,
    "millisecond": 1000, "microsecond": 1,
}  # fmt: skip
_MONTHS = {"year": 12, "month": 1}
_RANGES = {
    r"(-?)(\d+)-(0?\d|1[01]) year to month": "year month",
    r"(-?)(\d+) ([01]?\d|2[0-3]):([0-5]?\d):([0-5]?\d(?:\.\d+)?) day to second": "day hour minute second",
}


def operands(left: Value, right: Value) -> list[Value]:
    """Casts both to one numeric type. Two decimals keep their own precision and scale."""
    if "null" in (left.kind, right.kind) and (left.type.is_number or right.type.is_number):
        return unify([left, right])
    left, right = number(left), number(right)
    if left.type.is_exact and right.type.is_exact and "decimal" in (left.kind, right.kind):
        pair = [
            side if side.is_computed else narrow_literal(side, other) for side, other in ((left, right), (right, left))
        ]
        return [cast(value, as_decimal(value.type)) for value in pair]
    return unify([left, right])


def _capped_decimal(precision: int, scale: int) -> DataType:
    if precision <= 38:
        return decimal(precision, scale)
    return decimal(38, max(38 - (precision - scale), min(scale, 6)))


def arithmetic(operator: str, left: Value, right: Value, strict: bool = False) -> Value:
    """+, - or *. With `strict`, an integer that overflows is null."""
    if any(side.type.is_temporal or side.kind == "other" for side in (left, right)):
        return _with_time(operator, left, right)
    left, right = operands(left, right)
    a, b = left.type, right.type
    if a.kind == "float":
        return make(a, f"($0 {operator} $1)", left, right)
    if a.kind == "integer":
        wide = f"CAST({left.sql} AS {'HUGEINT' if a.bits == 64 else 'BIGINT'})"
        if strict:
            return Value(f"TRY_CAST({wide} {operator} {right.sql} AS {sql_type(a)})", a)
        if operator == "*":
            return Value(narrow(f"{wide} * {right.sql}", a), a)
        exact = f"{left.exact or wide} {operator} {right.sql}"
        return Value(narrow(exact, a), a, exact=exact)
    if operator == "*":
        scale, precision = a.scale + b.scale, a.precision + b.precision + 1
    else:
        scale = max(a.scale, b.scale)
        precision = max(a.precision - a.scale, b.precision - b.scale) + scale + 1
    if scale > 38:
        raise Unsupported("a product of decimals with more than 38 decimal places")
    result = _capped_decimal(precision, scale)
    first = f"CAST($0 AS DECIMAL(38,{a.scale}))" if precision > 18 else "$0"
    template = f"{'TRY_' * (precision > 38)}CAST({first} {operator} $1 AS {sql_type(result)})"
    if operator == "*" and precision > 39:
        fits = f"abs(CAST($0 AS DOUBLE) * CAST($1 AS DOUBLE)) < 9e{37 - scale}"
        template = f"CASE WHEN {fits} THEN {template} ELSE {_long_product(a, b, result)} END"
    return make(result, template, left, right)


def _long_product(a: DataType, b: DataType, result: DataType) -> str:
    """A product that has more than 38 digits before it is rounded, multiplied in halves of 19 digits."""
    dropped = a.scale + b.scale - result.scale
    base = _power(19)
    low = f"(($0 % {base}) * ($1 % {base}) + {_power(dropped)} // 2)"
    middle = f"(($0 // {base}) * ($1 % {base}) + ($0 % {base}) * ($1 // {base}) + {low} // {base})"
    high = f"(($0 // {base}) * ($1 // {base}))"
    if dropped >= 19:
        digits = f"{high} * {_power(38 - dropped)} + {middle} // {_power(dropped - 19)}"
    else:
        digits = f"({high} * {base} + {middle}) * {_power(19 - dropped)} + {low} % {base} // {_power(dropped)}"
    size = fill(f"try({digits})", f"abs({_unscaled(Value('$0', a))})", f"abs({_unscaled(Value('$1', b))})")
    return _scaled(f"{size} * sign($0) * sign($1)", result)


def _power(exponent: int) -> str:
    return f"CAST('{10**exponent}' AS HUGEINT)"


def _scaled(digits: str, result: DataType) -> str:
    unit = f"CAST('{Decimal(1).scaleb(-result.scale):f}' AS DECIMAL(38,{result.scale}))"
    return f"TRY_CAST(TRY_CAST({digits} AS DECIMAL(38,0)) * {unit} AS {sql_type(result)})"


def positive(value: Value) -> Value:
    return value if value.kind == "other" else number(value)._replace(is_computed=True)


def negate(value: Value) -> Value:
    if value.type in INTERVALS:
        return make(value.type, "(- $0)", value)
    value = number(value)
    template = narrow("(- CAST($0 AS HUGEINT))", value.type) if value.kind == "integer" else "(- $0)"
    return make(value.type, template, value)


def divide(left: Value, right: Value) -> Value:
    left, right = operands(number(left), right)
    a, b = left.type, right.type
    if a.kind != "decimal":
        return make(DOUBLE, f"($0 / {_not_zero(right)})", cast(left, DOUBLE), cast(right, DOUBLE))
    scale = max(6, a.scale + b.precision + 1)
    return divide_decimals(left, right, _capped_decimal(a.precision - a.scale + b.scale + scale, scale))


def _not_zero(divisor: Value) -> str:
    return "$1" if divisor.literal else "nullif($1, 0)"


def divide_decimals(left: Value, right: Value, result: DataType) -> Value:
    """Divides exactly, rounding half up. DuckDB's own `/` would convert to doubles."""
    shift = result.scale - left.type.scale + right.type.scale
    if not 0 <= shift <= 37 or result.scale > 37:
        raise Unsupported(f"dividing a {left.type} by a {right.type}")
    power = _power(shift)
    rest = f"(abs($0) % abs($1) * {power} + abs($1) // 2) // abs($1)"
    quotient = fill(
        f"((abs($0) // abs($1) * {power} + {rest}) * sign($0) * sign($1))",
        _unscaled(left),
        f"nullif({_unscaled(right)}, 0)",
    )
    return Value(_scaled(quotient, result), result)


def _unscaled(value: Value) -> str:
    if value.type.precision + value.type.scale <= 17:
        return f"CAST({value.sql} * {10**value.type.scale} AS HUGEINT)"
    return f"CAST(replace(CAST({value.sql} AS VARCHAR), '.', '') AS HUGEINT)"


def remainder(left: Value, right: Value, is_positive: bool = False) -> Value:
    left, right = operands(left, right)
    a, b = left.type, right.type
    if a.kind == "decimal":
        scale = max(a.scale, b.scale)
        if max(a.precision - a.scale, b.precision - b.scale) + scale > 38:
            raise Unsupported(f"the remainder of a {a} and a {b}")
        whole = b.precision - b.scale if is_positive else min(a.precision - a.scale, b.precision - b.scale)
        a = decimal(whole + scale, scale)
    by = _not_zero(right)
    template = (
        f"CASE WHEN $0 % {by} < 0 THEN ($0 % {by} + $1) % {by} ELSE $0 % {by} END" if is_positive else f"$0 % {by}"
    )
    if a.kind == "integer" and not right.literal:  # the least integer % -1 overflows on DuckDB
        template = f"CASE WHEN $1 = -1 THEN $0 * 0 ELSE {template} END"
    return make(a, f"CAST({template} AS {sql_type(a)})", left, right)


def integer_divide(left: Value, right: Value) -> Value:
    left, right = operands(left, right)
    if left.kind == "float":
        raise Mismatch("div takes integers or decimals, not floats or text")
    first, second = (_unscaled(each) if each.kind == "decimal" else each.sql for each in unify([left, right]))
    return Value(narrow(f"(CAST({first} AS HUGEINT) // nullif({second}, 0))", BIGINT), BIGINT)


def interval(text: str) -> Value:
    """The value of `INTERVAL 1 day 2 hours`."""
    for pattern, words in _RANGES.items():
        if found := re.fullmatch(pattern, text.lower(), re.ASCII):
            text = " ".join(f"{found[1]}{n} {unit}" for n, unit in zip(found.groups()[1:], words.split(), strict=True))
    parts = re.findall(r"([+-]?\d{1,9}(?:\.\d{1,6})?) +([a-z]+?)s?\b", text.lower())
    units = {unit for _, unit in parts}
    sizes = _MONTHS if units <= set(_MONTHS) else MICROS
    fractions = any("." in amount and unit != "second" for amount, unit in parts)
    if not parts or len(text.split()) != 2 * len(parts) or not units <= set(sizes) or fractions:
        raise Unsupported(f"INTERVAL {text}")
    total = sum(int(Decimal(amount) * sizes[unit]) for amount, unit in parts)
    of = DAYS if units <= {"day", "week"} else HOURS
    return Value(f"CAST({total} AS BIGINT)", MONTHS if sizes is _MONTHS else of, units=tuple(units))


def _with_time(operator: str, left: Value, right: Value) -> Value:
    if operator != "-" and (
        left.kind == "integer" or (left.kind == "other" and right.kind in ("date", "timestamp", "text"))
    ):
        left, right = right, left
    a, b = left.type, right.type
    if operator == "*":
        if a in INTERVALS and b.kind == "integer":
            return make(MONTHS if a == MONTHS else SPAN, "($0 * $1)", left, right)
    elif a in INTERVALS and b in INTERVALS:
        left, right = unify([left, right])
        return make(left.type, f"($0 {operator} $1)", left, right)
    elif a == DATE and b.kind == "integer" and b.bits <= 32:
        return make(DATE, f"($0 {operator} $1)", left, cast(right, INT))
    elif a == DATE and b == DAYS:
        return make(DATE, f"($0 {operator} CAST($1 // {DAY_MICROS} AS INTEGER))", left, right)
    elif a.is_temporal and b == MONTHS:
        return make(a, f"CAST($0 {operator} to_months(CAST($1 AS INTEGER)) AS {sql_type(a)})", left, right)
    elif a.is_temporal and b == CALENDAR:
        return make(a, f"CAST($0 {operator} $1 AS {sql_type(a)})", left, right)
    elif (a.is_temporal or a == TEXT) and b in DAY_TIME:
        of = a if a.kind == "timestamp" else TIMESTAMP
        moved = make(of, f"($0 {operator} to_microseconds($1))", cast(left, of), right)
        return cast(moved, TEXT) if a == TEXT else moved
    elif operator == "-" and b.is_temporal and (a.is_temporal or a == TEXT):
        left = cast(left, b) if a == TEXT else left
        result = DAYS if left.type == b == DATE else SPAN
        return make(result, "(epoch_us($0) - epoch_us($1))", cast(left, TIMESTAMP), cast(right, TIMESTAMP))
    raise Unsupported(f"{spark_type(a)} {operator} {spark_type(b)}")
