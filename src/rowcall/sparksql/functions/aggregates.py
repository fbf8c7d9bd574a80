"""Counts, sums, extremes and collections."""

from functools import partial

from rowcall.base.errors import CheckError
from rowcall.plan.types import BIGINT, BOOLEAN, DOUBLE, TEXT, DataType, decimal, list_of
from rowcall.sparksql.arithmetic import divide_decimals
from rowcall.sparksql.casts import cast, wrap
from rowcall.sparksql.coercion import number
from rowcall.sparksql.errors import Unsupported
from rowcall.sparksql.functions.registry import Family, Rows, anything, of_kind
from rowcall.sparksql.values import Unordered, Value, hashable, sort_key, spelled

aggregate = partial(Family("Aggregates").define, role="aggregate")


@aggregate("count", anything, variadic=True, any_order=True)
def _count(rows: Rows, *values: Value) -> Value:
    if len(values) == 1:
        return Value(rows("count", "*" if values[0].literal is not None and not rows.distinct else values[0]), BIGINT)
    present = " AND ".join(f"{each.sql} IS NOT NULL" for each in values)
    return Value(rows("count", f"row({', '.join(each.sql for each in values)})", where=present), BIGINT)


@aggregate("count_if", BOOLEAN)
def _count_if(rows: Rows, test: Value) -> Value:
    return Value(rows("count", f"CASE WHEN {test.sql} THEN 1 END"), BIGINT)


def _sum(rows: Rows, value: Value, strict: bool = False) -> Value:
    of = value.type
    if of.kind == "float":
        return Value(rows("sum", cast(value, DOUBLE)), DOUBLE)
    total = rows("sum", value)
    if of.kind == "integer" and of.bits == 64 and not strict:
        return Value(wrap(total, BIGINT), BIGINT)
    result = BIGINT if of.kind == "integer" else decimal(min(of.precision + 10, 38), of.scale)
    return Value(f"TRY_CAST({total} AS {spelled(result)})", result)


aggregate("sum", number)(_sum)
aggregate("try_sum", number)(partial(_sum, strict=True))


@aggregate("avg mean try_avg", number)
def _avg(rows: Rows, value: Value) -> Value:
    of = value.type
    if of.kind != "decimal":
        return Value(rows("avg", value if of.kind == "integer" else cast(value, DOUBLE)), DOUBLE)
    count = Value(rows("count", value), decimal(20, 0))
    return divide_decimals(_sum(rows, value), count, decimal(min(of.precision + 4, 38), min(of.scale + 4, 38)))


def _extreme(name: str, rows: Rows, value: Value) -> Value:
    return _extreme_by(name, rows, value, value) if value.type.is_nested else Value(rows(name, value), value.type)


def _extreme_by(name: str, rows: Rows, value: Value, key: Value) -> Value:
    return Value(rows(f"arg_{name}_null", value, sort_key(key), where=f"{key.sql} IS NOT NULL"), value.type)


for _name in ("min", "max"):
    aggregate(_name, anything)(partial(_extreme, _name))
    aggregate(f"{_name}_by", anything, anything)(partial(_extreme_by, _name))
aggregate("bool_and every", BOOLEAN)(partial(_extreme, "bool_and"))
aggregate("bool_or any some", BOOLEAN)(partial(_extreme, "bool_or"))
for _name in ("bit_and", "bit_or", "bit_xor"):
    aggregate(_name, of_kind("integer"))(partial(_extreme, _name))


def _end(name: str, rows: Rows, value: Value, skip: Value | None = None) -> Value:
    skipping = rows.ignore_nulls or (skip is not None and skip.constant("a choice to ignore nulls"))
    if rows.window and not rows.where:
        return Value(rows(f"{name}_value", value, tail=" IGNORE NULLS" * skipping), value.type)
    return Value(rows(name, value, where=f"{value.sql} IS NOT NULL" * skipping), value.type)


for _name, _names in (("first", "first first_value any_value"), ("last", "last last_value")):
    aggregate(_names, anything, BOOLEAN, optional=1, follows_order=True, skips=True)(partial(_end, _name))


@aggregate("collect_list array_agg", anything, follows_order=True)
def _collect_list(rows: Rows, value: Value) -> Value:
    of = Unordered("list", element=value.type) if rows.distinct else list_of(value.type)
    return Value(f"coalesce({rows('list', value, where=f'{value.sql} IS NOT NULL')}, [])", of)


@aggregate("collect_set", hashable)
def _collect_set(rows: Rows, value: Value) -> Value:
    return _collect_list(rows._replace(distinct=True), value)


@aggregate("listagg string_agg", TEXT, TEXT, optional=1, within=True)
def _listagg(rows: Rows, text: Value, separator: Value | None = None) -> Value:
    if not rows.within or rows.window:
        raise Unsupported("listagg() without WITHIN GROUP (ORDER BY …), or over a window,")
    if separator:
        separator.constant("a separator")
    order = ", ".join(f"{sort_key(key)} {way}" for key, way in rows.within)
    return Value(rows("string_agg", text, separator or "''", tail=f" ORDER BY {order}"), TEXT)


@aggregate("grouping", anything)
def _grouping(rows: Rows, key: Value) -> Value:
    if rows != Rows(within=[]):
        raise CheckError("grouping() takes no DISTINCT, FILTER or OVER")
    return Value(f"CAST(grouping({key.sql}) AS TINYINT)", DataType("integer", 8))
