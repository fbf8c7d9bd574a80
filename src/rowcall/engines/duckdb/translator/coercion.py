"""The implicit casts that Spark adds."""

import re
from collections.abc import Sequence

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.translator.casts import as_decimal, cast
from rowcall.engines.duckdb.translator.types import DAY_TIME, LOCAL_TIMESTAMP, element_of, key_of, spark_type
from rowcall.engines.duckdb.translator.values import Value, fill, hashable, make, sort_key
from rowcall.plan.types import BOOLEAN, DOUBLE, TEXT, TIMESTAMP, DataType, decimal, list_of, map_of

_ANY_INTEGER = decimal(38, 18)


class Mismatch(CheckError):
    """The types of some arguments do not fit together."""


def implicit(value: Value, to: DataType) -> Value:
    """Casts a function's argument to the type of its parameter, if Spark would."""
    source = value.type
    if not (
        source == to
        or source.kind == "null"
        or (to.is_number and (source.is_number or source == TEXT))
        or (to.is_temporal and (source.is_temporal or source == TEXT))
        or (to == TEXT and not source.is_nested)
        or (to.kind == "binary" and source == TEXT)
    ):
        raise Mismatch(f"expected {spark_type(to)}, found {spark_type(source)}")
    return cast(value, to)


def condition(value: Value) -> Value:
    return implicit(value, BOOLEAN)


def number(value: Value) -> Value:
    """Leaves a number as it is, and casts anything else to a double."""
    return value if value.type.is_number else implicit(value, DOUBLE)


def wider(left: DataType, right: DataType, to_text: bool = True) -> DataType:
    """The type that can hold values of both. With `to_text`, text and a number or a date give text."""
    kinds = {left.kind, right.kind}
    if left == right or "null" in kinds:
        return right if left.kind == "null" else left
    if left.is_number and right.is_number:
        return _wider_number(left, right)
    if left.is_temporal and right.is_temporal:
        return TIMESTAMP if TIMESTAMP in (left, right) else LOCAL_TIMESTAMP
    if left in DAY_TIME and right in DAY_TIME:
        return max(left, right, key=DAY_TIME.index)
    if to_text and "text" in kinds and kinds <= {"text", "integer", "decimal", "float", "date", "timestamp"}:
        return TEXT
    if kinds == {"list"}:
        return list_of(wider(element_of(left), element_of(right), to_text))
    if kinds == {"map"}:
        return map_of(wider(key_of(left), key_of(right), to_text), wider(element_of(left), element_of(right), to_text))
    if kinds == {"struct"} and [name.lower() for name, _ in left.fields] == [name.lower() for name, _ in right.fields]:
        pairs = zip(left.fields, right.fields, strict=True)
        return DataType("struct", fields=tuple((name, wider(a, b, to_text)) for (name, a), (_, b) in pairs))
    raise Mismatch(f"{spark_type(left)} and {spark_type(right)} have no common type")


def _wider_number(left: DataType, right: DataType) -> DataType:
    kinds = {left.kind, right.kind}
    if "decimal" not in kinds:
        return max(left, right, key=lambda of: (of.kind == "float", of.bits))
    if "float" in kinds:
        return DOUBLE
    left, right = as_decimal(left), as_decimal(right)
    whole = max(left.precision - left.scale, right.precision - right.scale)
    scale = min(max(left.scale, right.scale), 38 - whole)
    return decimal(whole + scale, scale)


def common_type(types: Sequence[DataType], to_text: bool = True) -> DataType:
    common, *others = sorted(types, key=lambda of: of != TEXT)  # text first, so that it can take in a date and a number
    for other in others:
        common = wider(common, other, to_text)
    return common


def unify(values: Sequence[Value], to_text: bool = True) -> list[Value]:
    common = common_type([value.type for value in values], to_text)
    return [cast(value, common) for value in values]


def narrow_literal(value: Value, beside: Value) -> Value:
    """Next to a decimal, an integer literal counts only the digits that it has."""
    if beside.kind == "decimal" and value.kind == "integer" and value.literal is not None and value.type.bits > 8:
        return cast(value, decimal(len(str(abs(value.literal))), 0))
    return value


def as_number(text: Value) -> Value:
    """Casts text to a decimal that compares with every integer as the text's exact value would."""
    exact, near = (cast(Value("$0", TEXT), to).sql for to in (_ANY_INTEGER, DOUBLE))
    edge = "CASE WHEN abs($1) >= 1e19 AND NOT isnan($1) THEN sign($1) * 1e19 WHEN $0 = 0 THEN sign($1) / 1e18 END"
    other = fill(f"coalesce(nullif($0, 0), CAST({edge} AS DECIMAL(38,18)))", exact, near)
    whole = "CAST(TRY_CAST($0 AS BIGINT) AS DECIMAL(38,18))"  # much quicker, and the usual case
    return make(_ANY_INTEGER, rf"CASE WHEN regexp_full_match($0, '-?\d{{1,18}}') THEN {whole} ELSE {other} END", text)


def _is_integer_literal(text: Value, of: DataType) -> bool:
    """Whether the text is a literal such as '5' that fits the integer type."""
    digits = isinstance(text.literal, str) and re.fullmatch(r"-?[0-9]{1,18}", text.literal)
    return bool(digits) and abs(int(text.literal)) < 2 ** (of.bits - 1)


def compare(operator: str, left: Value, right: Value) -> Value:
    """In a comparison, text is cast to the type of the other side. Next to an integer, it keeps its fraction."""
    equality = operator not in ("<", "<=", ">", ">=")
    kinds = {left.kind, right.kind}
    if kinds == {"text", "integer"} and not (
        _is_integer_literal(left, right.type) or _is_integer_literal(right, left.type)
    ):
        pair = [as_number(side) if side.kind == "text" else cast(side, _ANY_INTEGER) for side in (left, right)]
    elif "text" in kinds and "null" not in kinds and not (left.type.is_nested or right.type.is_nested):
        other = right.type if left.kind == "text" else left.type
        pair = [cast(side, DOUBLE if other.kind == "decimal" else other) for side in (left, right)]
    elif equality and "boolean" in kinds and (left.type.is_number or right.type.is_number):
        pair = [cast(side, left.type if left.type.is_number else right.type) for side in (left, right)]
    elif kinds == {"struct"} and [of for _, of in left.type.fields] == [of for _, of in right.type.fields]:
        pair = [left, cast(right, left.type)]
    elif kinds == {"integer"}:
        pair = [left, right]
    else:
        pair = unify([narrow_literal(left, right), narrow_literal(right, left)], to_text=False)
    first, second = (hashable(value).sql if equality or not value.type.is_nested else sort_key(value) for value in pair)
    return Value(f"({first} {operator} {second})", BOOLEAN)
