"""Functions that only run over a window."""

from functools import partial

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.translator.coercion import implicit
from rowcall.engines.duckdb.translator.functions.registry import Family, Rows, an_int, anything
from rowcall.engines.duckdb.translator.types import sql_type
from rowcall.engines.duckdb.translator.values import NULL_VALUE, Value, literal
from rowcall.plan.types import DOUBLE, INT, DataType

window = partial(Family("Windows").define, role="window")


def _ordered(rows: Rows) -> Rows:
    if not rows.ordered:
        raise CheckError("this window function needs ORDER BY in its OVER clause")
    return rows


def _ranking(name: str, result: DataType, rows: Rows, *values: Value) -> Value:
    return Value(f"CAST({_ordered(rows)(name, *values)} AS {sql_type(result)})", result)


for _name in ("row_number", "rank", "dense_rank"):
    window(_name)(partial(_ranking, _name, INT))
for _name in ("percent_rank", "cume_dist"):
    window(_name)(partial(_ranking, _name, DOUBLE))
window("ntile", an_int)(partial(_ranking, "ntile", INT))


def _shifted(name: str, rows: Rows, value: Value, offset: Value | None = None, default: Value = NULL_VALUE) -> Value:
    steps = offset.constant("an offset") if offset else 1
    name = name if steps >= 0 else {"lag": "lead", "lead": "lag"}[name]
    tail = " IGNORE NULLS" * rows.ignore_nulls
    return Value(_ordered(rows)(name, value, literal(abs(steps)), implicit(default, value.type), tail=tail), value.type)


for _name in ("lag", "lead"):
    window(_name, anything, INT, anything, optional=2, ignore_nulls=True)(partial(_shifted, _name))


@window("nth_value", anything, INT, ignore_nulls=True)
def _nth_value(rows: Rows, value: Value, position: Value) -> Value:
    if position.constant("a position") < 1:
        raise CheckError("nth_value() counts from 1")
    return Value(_ordered(rows)("nth_value", value, position, tail=" IGNORE NULLS" * rows.ignore_nulls), value.type)
