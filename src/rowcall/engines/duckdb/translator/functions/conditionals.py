"""Nulls, choices, and casts spelled as functions."""

from collections.abc import Sequence
from functools import partial

from rowcall.engines.duckdb.translator.casts import cast
from rowcall.engines.duckdb.translator.coercion import Mismatch, compare, condition, implicit, unify
from rowcall.engines.duckdb.translator.functions.registry import Family, anything
from rowcall.engines.duckdb.translator.types import spark_type
from rowcall.engines.duckdb.translator.values import NULL_VALUE, Value, literal, make
from rowcall.plan.types import BOOLEAN, DOUBLE, TEXT
from rowcall.sparksql.type_names import NAMES

family = Family("Nulls, choices and casts")
_CAST_FUNCTIONS = "boolean tinyint smallint int bigint float double string binary date timestamp"
family.template("isnull", [anything], BOOLEAN, "($0 IS NULL)")
family.template("isnotnull", [anything], BOOLEAN, "($0 IS NOT NULL)")
family.template("isnan", [DOUBLE], BOOLEAN, "coalesce(isnan($0), FALSE)")
family.define("equal_null", anything, anything)(partial(compare, "IS NOT DISTINCT FROM"))
family.define("typeof", anything)(lambda value: literal(spark_type(value.type)))
for _name in _CAST_FUNCTIONS.split():
    family.define(_name, anything)(partial(lambda to, value: cast(value, to)._replace(is_computed=True), NAMES[_name]))


def choose(branches: Sequence[tuple[Value, Value]], otherwise: Value) -> Value:
    *results, otherwise = unify([*(result for _, result in branches), otherwise])
    pairs = zip(branches, results, strict=True)
    whens = " ".join(f"WHEN {condition(test).sql} THEN {result.sql}" for (test, _), result in pairs)
    return Value(f"CASE {whens} ELSE {otherwise.sql} END", otherwise.type)


@family.define("if", BOOLEAN, anything, anything)
def _if(test: Value, then: Value, otherwise: Value) -> Value:
    return choose([(test, then)], otherwise)


@family.define("nvl2", anything, anything, anything)
def _nvl2(value: Value, then: Value, otherwise: Value) -> Value:
    return choose([(make(BOOLEAN, "($0 IS NOT NULL)", value), then)], otherwise)


@family.define("nvl ifnull", anything, anything)
@family.define("coalesce", anything, variadic=True)
def _coalesce(*values: Value) -> Value:
    unified = unify(values)
    return Value(f"coalesce({', '.join(value.sql for value in unified)})", unified[0].type)


@family.define("zeroifnull", anything)
def _zero_if_null(value: Value) -> Value:
    return _coalesce(value, literal(0))


@family.define("nullifzero", anything)
@family.define("nullif", anything, anything)
def _nullif(value: Value, other: Value | None = None) -> Value:
    other = other or literal(0)
    same = compare("=", Value("$0", value.type), other._replace(sql="$1"))
    return make(value.type, f"CASE WHEN {same.sql} THEN NULL ELSE $0 END", value, other)


@family.define("nanvl", anything, anything)
def _nanvl(value: Value, other: Value) -> Value:
    value, other = unify([side if side.kind == "float" else implicit(side, DOUBLE) for side in (value, other)])
    return make(value.type, "CASE WHEN isnan($0) THEN $1 ELSE $0 END", value, other)


def _extreme(name: str, *values: Value) -> Value:
    unified = unify(values, to_text=False)
    if unified[0].type.is_nested:
        raise Mismatch(f"expected a simple type, found {spark_type(unified[0].type)}")
    return Value(f"{name}({', '.join(value.sql for value in unified)})", unified[0].type)


for _name in ("greatest", "least"):
    family.define(_name, anything, anything, variadic=True)(partial(_extreme, _name))


@family.define("decode", anything, anything, anything, variadic=True)
def _decode(subject: Value, *rest: Value) -> Value:
    """Oracle's decode(subject, search, result, …, default)."""
    tests = [compare("IS NOT DISTINCT FROM", subject, search) for search in rest[:-1:2]]
    return choose(list(zip(tests, rest[1::2], strict=True)), rest[-1] if len(rest) % 2 else cast(NULL_VALUE, TEXT))
