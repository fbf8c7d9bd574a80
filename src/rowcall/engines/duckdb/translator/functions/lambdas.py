"""Functions that take a lambda."""

from functools import partial

from rowcall.engines.duckdb.translator.coercion import Mismatch, condition
from rowcall.engines.duckdb.translator.functions.registry import Family, Lambda, a_lambda, a_map, an_array, anything
from rowcall.engines.duckdb.translator.types import element_of, key_of, spark_type, sql_type
from rowcall.engines.duckdb.translator.values import Value, fill, make
from rowcall.plan.types import BOOLEAN, INT, DataType, list_of, map_of

family = Family("Lambdas")


def _with_arity(function: Lambda, *allowed: int) -> Lambda:
    if function.arity not in allowed:
        raise Mismatch(f"the lambda has {function.arity} variables, not {' or '.join(map(str, allowed))}")
    return function


def _over(name: str, items: Value, function: Lambda, indexed: bool = True) -> tuple[str, Value]:
    """The SQL that calls DuckDB's list function `name` with the lambda, and the lambda's translated body."""
    item, index = _with_arity(function, 1, *[2] * indexed).variables[:2]
    body = function.body(element_of(items.type), INT, spelling=[item, f"CAST({index} - 1 AS INTEGER)"])
    return f"{name}({items.sql}, lambda {', '.join(function.variables[: function.arity])}: {body.sql})", body


@family.define("transform", an_array, a_lambda, keeps_order=True)
def _transform(items: Value, function: Lambda) -> Value:
    sql, body = _over("list_transform", items, function)
    return Value(sql, list_of(body.type))


@family.define("filter", an_array, a_lambda, keeps_order=True)
def _filter(items: Value, function: Lambda) -> Value:
    sql, body = _over("list_filter", items, function)
    condition(body)
    return Value(sql, items.type)


def _exists_or_forall(decisive: str, items: Value, function: Lambda) -> Value:
    sql, body = _over("list_transform", items, function, indexed=False)
    condition(body)
    template = (
        f"CASE WHEN list_contains($0, {decisive}) THEN {decisive} WHEN list_count($0) = len($0) THEN NOT {decisive} END"
    )
    return make(BOOLEAN, template, sql)


family.define("exists", an_array, a_lambda, any_order=True)(partial(_exists_or_forall, "TRUE"))
family.define("forall", an_array, a_lambda, any_order=True)(partial(_exists_or_forall, "FALSE"))


@family.define("aggregate reduce", an_array, anything, a_lambda, a_lambda, optional=1)
def _aggregate(items: Value, start: Value, merge: Lambda, finish: Lambda | None = None) -> Value:
    """DuckDB needs one type for the total and the items, so each is put in a struct with a field for both."""
    total, item = _with_arity(merge, 2).variables
    of = element_of(items.type)
    step = merge.body(start.type, of, spelling=[f"struct_extract({total}, 't')", f"struct_extract({item}, 'e')"])
    if step.type != start.type:
        raise Mismatch(f"the lambda gives {spark_type(step.type)}, but the start is {spark_type(start.type)}")

    def packed(total: str, item: str) -> str:
        return f"struct_pack(t := CAST({total} AS {sql_type(start.type)}), e := CAST({item} AS {sql_type(of)}))"

    steps = f"list_prepend({packed('$1', 'NULL')}, list_transform($0, lambda e: {packed('NULL', 'e')}))"
    listed = fill(f"CASE WHEN $0 IS NOT NULL THEN {steps} END", items, start)
    reduced = f"list_reduce({listed}, lambda {total}, {item}: {packed(step.sql, 'NULL')})"
    if not finish:
        return Value(f"struct_extract({reduced}, 't')", start.type)
    body = _with_arity(finish, 1).body(start.type, spelling=[f"struct_extract({total}, 't')"])
    return Value(f"invoke(lambda {total}: CASE WHEN {total} IS NOT NULL THEN {body.sql} END, {reduced})", body.type)


def _entry(pair: str) -> list[str]:
    return [f"struct_extract({pair}, '{field}')" for field in ("key", "value")]


def _over_pairs(name: str, pairs: str, function: Lambda, *types: DataType) -> tuple[str, Value]:
    pair = _with_arity(function, 2).variables[0]
    body = function.body(*types, spelling=_entry(pair))
    return f"{name}({pairs}, lambda {pair}: {body.sql})", body


@family.define("zip_with", an_array, an_array, a_lambda)
def _zip_with(left: Value, right: Value, function: Lambda) -> Value:
    zipped = (
        "list_transform(range(1, greatest(len($0), len($1)) + 1), lambda i: struct_pack(key := $0[i], value := $1[i]))"
    )
    pairs = fill(f"CASE WHEN $0 IS NOT NULL AND $1 IS NOT NULL THEN {zipped} END", left, right)
    sql, body = _over_pairs("list_transform", pairs, function, element_of(left.type), element_of(right.type))
    return Value(sql, list_of(body.type))


@family.define("map_filter", a_map, a_lambda)
def _map_filter(value: Value, function: Lambda) -> Value:
    sql, body = _over_pairs(
        "list_filter", f"map_entries({value.sql})", function, key_of(value.type), element_of(value.type)
    )
    condition(body)
    return Value(f"map_from_entries({sql})", value.type)


def _transform_entries(part: str, value: Value, function: Lambda) -> Value:
    pair = _with_arity(function, 2).variables[0]
    key, item = _entry(pair)
    body = function.body(key_of(value.type), element_of(value.type), spelling=[key, item])
    if part == "keys":
        key, of = body.sql, map_of(body.type, element_of(value.type))
    else:
        item, of = body.sql, map_of(key_of(value.type), body.type)
    entries = f"list_transform(map_entries({value.sql}), lambda {pair}: struct_pack(key := {key}, value := {item}))"
    return Value(f"map_from_entries({entries})", of)


for _part in ("keys", "values"):
    family.define(f"transform_{_part}", a_map, a_lambda)(partial(_transform_entries, _part))
