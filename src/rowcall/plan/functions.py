"""The functions that kinds write SQL with. One that a single module needs is defined in that module."""

from rowcall.plan.dialect import Dialect
from rowcall.plan.expr import AND, COMPARE, FALSE, IS_NULL, LITERAL, NOT, TRUE, Expr, Function, all_true
from rowcall.plan.types import BIGINT, BOOLEAN, DOUBLE, TEXT, DataType, list_of

# Of one row.


def _spark_floor(e: Expr, d: Dialect) -> str:
    """Spark's floor of a float is a 64-bit integer. A float too large for that is whole already."""
    value = d.sql(e.args[0])
    if e.args[0].type.kind != "float":
        return f"floor({value})"
    return f"(CASE WHEN abs({value}) < 4.5E15 THEN CAST(floor({value}) AS DOUBLE) ELSE {value} END)"


coalesce = Function("coalesce", None, "coalesce({all})")
choose = Function("choose", None, "(CASE WHEN {1} THEN {0} ELSE {2} END)")  # choose(then, condition, otherwise)
same = Function("same", BOOLEAN, "({0} IS NOT DISTINCT FROM {1})")
absolute = Function("abs", None, "abs({0})")
floor = Function("floor", None, "floor({0})", spark=_spark_floor)
ln = Function("ln", DOUBLE, "ln({0})")
power = Function("power", DOUBLE, "power({0}, {1})")
length = Function("length", BIGINT, "length({0})")
byte_length = Function("byte_length", BIGINT, duckdb="strlen({0})", spark="octet_length({0})")
lower = Function("lower", TEXT, "lower({0})")
trim = Function("trim", TEXT, "trim({0})")
concat = Function("concat", TEXT, lambda e, d: f"({' || '.join(map(d.sql, e.args))})")
smaller = Function("smaller", None, "least({all})")
among = Function("among", BOOLEAN, lambda e, d: f"({d.sql(e.args[0])} IN (SELECT * FROM {e.value}))")  # a relation
replace = Function("replace", TEXT, "replace({0}, {1}, {2})")
size = Function("size", BIGINT, duckdb="len({0})", spark="array_size({0})")
to_json = Function("to_json", TEXT, "to_json({0})", duckdb="CAST(to_json({0}) AS VARCHAR)")
epoch_micros = Function("epoch_micros", BIGINT, duckdb="epoch_us({0})", spark="unix_micros(CAST({0} AS TIMESTAMP))")

# For rowcall's own patterns, written to mean the same in RE2 and in Java.
fits = Function(
    "fits",
    BOOLEAN,
    costly=True,
    duckdb="regexp_full_match({0}, {1})",
    spark=lambda e, d: f"({d.sql(e.args[0])} RLIKE {d.string('^(?:' + e.args[1].value + _END)})",
)
_END = r")\z"
erase = Function(
    "erase", TEXT, costly=True, duckdb="regexp_replace({0}, {1}, '', 'g')", spark="regexp_replace({0}, {1}, '')"
)

_is_nan = Function("is_nan", BOOLEAN, "isnan({0})")
_field = Function(
    "field",
    None,
    duckdb=lambda e, d: f"struct_extract({d.sql(e.args[0])}, {d.string(e.value)})",
    spark=lambda e, d: f"({d.sql(e.args[0])}).{d.quote(e.value)}",
)
_lookup = Function("lookup", None, duckdb="map_extract_value({0}, {1})", spark="try_element_at({0}, {1})")
_pack = Function(
    "pack",
    None,
    duckdb=lambda e, d: f"struct_pack({', '.join(f'f{i} := {d.sql(arg)}' for i, arg in enumerate(e.args))})",
    spark=lambda e, d: f"""named_struct({", ".join(f"'f{i}', {d.sql(arg)}" for i, arg in enumerate(e.args))})""",
)
_groupable = Function("groupable", None, duckdb="{0}", spark="to_json({0})")


def is_nan(value: Expr) -> Expr:
    return _is_nan(value).is_true() if value.type.kind == "float" else FALSE


def is_infinite(value: Expr) -> Expr:
    return absolute(value).eq(float("inf")) if value.type.kind == "float" else FALSE


def field(parent: Expr, key: str) -> Expr:
    """A field of a struct, or what a map holds under a key."""
    if parent.type.kind == "map":
        return _lookup(parent, key, type=parent.type.element)
    return _field(parent, type=dict(parent.type.fields)[key], value=key)


def pack(*values: Expr) -> Expr:
    """A struct of the values. Engines return it as a dict."""
    return _pack(*values, type=DataType("struct", fields=tuple((f"f{i}", v.type) for i, v in enumerate(values))))


def groupable(value: Expr) -> Expr:
    """The value in a form that can be a key: Spark cannot compare maps."""
    return _groupable(value) if any(inner.kind == "map" for inner in value.type.walk()) else value


# Of many rows.


def length_limit(condition: Expr) -> tuple[Expr, int] | None:
    """The text and the n of a condition that only text of more than n characters, and so bytes, meets."""
    for part in condition.args if condition.function is AND else [condition]:
        if part.function is COMPARE and part.value == ">":
            measured, limit = part.args
            if measured.function is length and limit.function is LITERAL:
                return measured.args[0], limit.value
    return None


def _count_if(e: Expr, d: Dialect) -> str:
    """Counts of nulls are spelt so that Parquet footers can answer them."""
    (condition,) = e.args
    if condition == TRUE:
        return "count(*)"
    if condition.function is IS_NULL:
        return f"(count(*) - count({d.sql(condition.args[0])}))"
    if condition.function is NOT and condition.args[0].function is IS_NULL:
        return f"count({d.sql(condition.args[0].args[0])})"
    if condition.function is AND:  # a comparison with null is not true anyway
        compared = {~part.args[0].is_null() for part in condition.args if part.function is COMPARE}
        condition = all_true(part for part in condition.args if part not in compared)
    if d.name == "duckdb":  # a third of the time
        return f"CAST(coalesce(count_if({d.sql(condition)}), 0) AS BIGINT)"
    if limit := length_limit(condition):  # Spark stops at the first part that is false, and bytes are free to count
        condition = (byte_length(limit[0]) > limit[1]) & condition
    return f"count(CASE WHEN {d.sql(condition)} THEN 1 END)"


def _spark_total(e: Expr, d: Dialect) -> str:
    """Spark's sums of integers wrap at 64 bits; its decimals do not."""
    value = d.sql(e.args[0])
    return f"sum(CAST({value} AS DECIMAL(38,0)))" if e.args[0].type.kind == "integer" else f"sum({value})"


def _spark_some(e: Expr, d: Dialect) -> str:
    """Spark has no bounded collection, so take the least value of each of a few hash buckets."""
    value = d.sql(e.args[0])
    buckets = (f"min(CASE WHEN pmod(hash({value}), {4 * FEW}) = {i} THEN {value} END)" for i in range(4 * FEW))
    return f"slice(array_sort(array_compact(array({', '.join(buckets)}))), 1, {FEW})"


FEW = 5
count_if = Function("count_if", BIGINT, _count_if)
add_up = Function("add_up", None, "sum({0})")  # of counts and floats
total = Function("total", None, "sum({0})", spark=_spark_total)  # of data: keeps every digit
least = Function("min", None, "min({0})")
greatest = Function("max", None, "max({0})")
average = Function("avg", DOUBLE, "avg({0})")
variance = Function("var_pop", DOUBLE, "var_pop({0})")
covariance = Function("covar_pop", DOUBLE, "covar_pop({0}, {1})")
_some = Function("some", None, duckdb=f"min({{0}}, {FEW})", spark=_spark_some)


def count(value: Expr) -> Expr:
    return count_if(~value.is_null())


def some(value: Expr) -> Expr:
    """A list of a few of the values."""
    return _some(value, type=list_of(value.type))
