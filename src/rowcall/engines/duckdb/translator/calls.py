"""Translates function calls, with their lambdas, DISTINCT, FILTER, WITHIN GROUP and OVER."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlglot import exp

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.translator.casts import cast
from rowcall.engines.duckdb.translator.coercion import condition
from rowcall.engines.duckdb.translator.functions.arrays import arrays_zip
from rowcall.engines.duckdb.translator.functions.catalog import FUNCTIONS
from rowcall.engines.duckdb.translator.functions.registry import Function, Lambda, Rows, call
from rowcall.engines.duckdb.translator.quoting import identifier
from rowcall.engines.duckdb.translator.scope import Scope
from rowcall.engines.duckdb.translator.types import DAYS, LOCAL_TIMESTAMP, MONTHS
from rowcall.engines.duckdb.translator.values import Value, hashable, key_sql, literal, order_by, struct_of
from rowcall.plan.types import DATE, TIMESTAMP, DataType
from rowcall.sparksql.errors import Unsupported
from rowcall.sparksql.parsing import only, unsupported, written

CLOCKS = {
    "current_timestamp": TIMESTAMP,
    "now": TIMESTAMP,
    "localtimestamp": LOCAL_TIMESTAMP,
    "current_date": DATE,
    "curdate": DATE,
}
_UNIT_FIRST = {"timestampdiff", "timestampadd", "datediff", "date_diff", "dateadd", "date_add", "timediff"}
_WHOLE_PARTITION = ("median", "percentile_cont", "percentile_disc")
CLAUSES = (exp.Window, exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)


def now(scope: Scope) -> Value:
    return Value(f"CAST('{scope.statement.now.isoformat(' ')}' AS TIMESTAMP)", TIMESTAMP)


def translate_call(node: exp.Expr, scope: Scope) -> Value:
    clauses: dict[type, exp.Expr] = {}
    while isinstance(node, CLAUSES) and type(node) not in clauses:
        clauses[type(node)], node = node, node.this
    if not isinstance(node, exp.Anonymous):
        raise unsupported(node)
    name, arguments = node.name.lower(), list(node.expressions)
    if not clauses:
        if name in CLOCKS and not arguments:
            return cast(now(scope), CLOCKS[name])
        if name == "unix_timestamp" and not arguments:
            return call(name, now(scope))
        if name == "struct":
            return struct_of(struct_fields(arguments, scope))
        if name == "arrays_zip":
            return arrays_zip([(name_of(each) or str(i), scope.translate(each)) for i, each in enumerate(arguments)])
    function = FUNCTIONS.get(name)
    if not function:
        raise Unsupported(f"the function {name}()")
    if name == "try_parse_json" and not _is_tested_for_null(node):
        raise Unsupported("any use of try_parse_json() other than IS NULL, IS NOT NULL or count()")
    if function.role in ("aggregate", "window"):
        return _over_rows(function, arguments, clauses, scope)
    if clauses or function.role == "generator":
        raise Unsupported(f"{name}() at this place")
    values: list[Any] = []
    if name in _UNIT_FIRST and len(arguments) == 3 and isinstance(arguments[0], exp.Column):
        values.append(literal(arguments.pop(0).name))
        function = FUNCTIONS["timestampadd" if "add" in name else "timestampdiff"]
    elif name in _UNIT_FIRST and len(arguments) == 3:
        raise CheckError(f"{name}() takes its unit without quotes, as in {name}(day, …)")
    for each in arguments:
        is_lambda = isinstance(each, exp.Lambda)
        values.append(_lambda(each, scope) if is_lambda else scope.translate(each, function.any_order))
    return function(*values)  # type: ignore[no-any-return]


def _is_tested_for_null(node: exp.Expr) -> bool:
    parent = node.parent
    if isinstance(parent, exp.Anonymous):
        return parent.name.lower() in ("isnull", "isnotnull", "count")
    return isinstance(parent, exp.Is) and isinstance(parent.expression, exp.Null)


def struct_fields(nodes: Sequence[exp.Expr], scope: Scope) -> list[tuple[str, Value]]:
    return [(name_of(node) or f"col{i}", scope.translate(node.unalias())) for i, node in enumerate(nodes, 1)]


def name_of(node: exp.Expr) -> str:
    """The name of a column, field or alias. It is empty for any other expression."""
    if isinstance(node, exp.Paren):
        return name_of(node.this)
    return node.alias_or_name if isinstance(node, exp.Alias | exp.Column | exp.Dot | exp.Identifier) else ""


def _lambda(node: exp.Expr, scope: Scope) -> Lambda:
    only(node, "this", "expressions")
    names = [child.name.lower() for child in node.expressions]
    depth = _lambda_depth(node)
    variables = [identifier(f"lambda#{depth}.{i}") for i in range(max(len(names), 2))]

    def body(*types: DataType, spelling: Sequence[str] = ()) -> Value:
        bound = map(Value, spelling or variables, types)
        inner = replace(scope, variables={**scope.variables, **dict(zip(names, bound, strict=False))})
        return inner.translate(node.this)

    return Lambda(variables, len(names), body)


def _lambda_depth(node: exp.Expr) -> int:
    parent = node.find_ancestor(exp.Lambda)
    return 1 + _lambda_depth(parent) if parent else 0


def _over_rows(function: Function, arguments: list[exp.Expr], clauses: dict[type, exp.Expr], scope: Scope) -> Value:
    name, window = function.name, clauses.get(exp.Window)
    if not window and function.role == "window":
        raise CheckError(f"{name}() needs an OVER clause")
    if not window and scope.no_aggregates:
        raise CheckError(f"the aggregate {name}() is not allowed in {scope.no_aggregates}")
    scope.calls.windows += bool(window)
    scope.calls.aggregates += not window
    if name == "grouping" and not scope.has_subtotals:
        raise CheckError("grouping() needs ROLLUP, CUBE or GROUPING SETS")
    scope = replace(scope.without_earlier_items(), no_outer="a window" if window else "an aggregate")
    inner = scope if window else replace(scope, aliases_first=False, no_aggregates="another aggregate")
    if arguments and isinstance(arguments[-1], exp.IgnoreNulls | exp.RespectNulls):
        clauses[type(arguments[-1])], arguments[-1] = arguments[-1], arguments[-1].this
    distinct = len(arguments) > 0 and isinstance(arguments[0], exp.Distinct)
    if distinct:
        only(arguments[0], "expressions")
        arguments[:1] = arguments[0].expressions
    if name == "count" and not distinct and [type(argument) for argument in arguments] == [exp.Star]:
        only(arguments[0])
        values = [literal(1)]
    else:
        values = [inner.translate(argument, function.any_order) for argument in arguments]
    where, within = clauses.get(exp.Filter), clauses.get(exp.WithinGroup)
    if (
        (distinct and (window or name in _WHOLE_PARTITION[1:]))
        or (within and not function.within)
        or (exp.IgnoreNulls in clauses and not function.ignore_nulls)
    ):
        raise Unsupported(f"{name}() with this DISTINCT, WITHIN GROUP or IGNORE NULLS")
    definition = _definition(window, scope) if window else None
    if definition:
        _check_frame(function, definition)
    rows = Rows(
        distinct=distinct,
        where=condition(inner.translate(where.expression.this)).sql if where else "",
        window=_window(definition, scope) if definition else "",
        ordered=bool(definition and definition.args.get("order")),
        ignore_nulls=exp.IgnoreNulls in clauses,
        within=_sort_keys(within and within.expression, inner),
    )
    return function(*(map(hashable, values) if distinct else values), rows=rows)  # type: ignore[no-any-return]


def _sort_keys(order: exp.Expr | None, scope: Scope) -> list[tuple[Value, str]]:
    return [(scope.translate(key.this), direction(key)) for key in order.expressions] if order else []


def direction(key: exp.Expr) -> str:
    only(key, "this", "desc", "nulls_first")
    return f"{'DESC' if key.args.get('desc') else 'ASC'} NULLS {'FIRST' if key.args.get('nulls_first') else 'LAST'}"


def _definition(node: exp.Expr, scope: Scope) -> exp.Expr:
    """The window's definition. For `OVER name`, it is in the WINDOW clause."""
    if not node.args.get("alias"):
        only(node, "this", "partition_by", "order", "spec", "over")
        return node
    only(node, "this", "over", "alias")
    if node.alias.lower() not in scope.windows:
        raise CheckError(f'there is no window "{node.alias}"')
    only(scope.windows[node.alias.lower()], "this", "partition_by", "order", "spec")
    return scope.windows[node.alias.lower()]


def _check_frame(function: Function, window: exp.Expr) -> None:
    """Refuses the frames that Spark rejects."""
    frame, is_ordered, name = window.args.get("spec"), bool(window.args.get("order")), function.name
    if not frame:
        if is_ordered and name in _WHOLE_PARTITION:
            raise CheckError(f"{name}() takes no ORDER BY in its OVER clause")
        return
    kind, start, end = frame.text("kind").upper(), _frame_offset(frame, "start"), _frame_offset(frame, "end")
    is_whole = (start, end) == (-math.inf, math.inf)
    if function.role == "window" and name != "nth_value":
        own = "RANGE" if name == "cume_dist" else "ROWS"
        if name in ("lag", "lead") or (kind, start, end) != (own, -math.inf, 0):
            raise CheckError(f"{name}() takes no ROWS or RANGE in its OVER clause")
    if name in _WHOLE_PARTITION and (is_ordered or not is_whole):
        raise CheckError(f"{name}() takes no ORDER BY, ROWS or RANGE in its OVER clause")
    if kind == "RANGE" and not is_ordered and not is_whole:
        raise CheckError("a window with RANGE needs ORDER BY")
    if start > end and start and end:
        raise CheckError(f"the window's frame starts after it ends: {written(frame)}")


def _frame_offset(frame: exp.Expr, side: str) -> float:
    """How far an edge lies after the current row, or NaN if it is not a plain number."""
    edge, sign = frame.args.get(side) or "", -1 if frame.text(f"{side}_side").upper() == "PRECEDING" else 1
    if isinstance(edge, str):
        return sign * math.inf if edge.upper() == "UNBOUNDED" else 0
    return sign * float(edge.name) if edge.name.isdecimal() else math.nan


def _window(node: exp.Expr, scope: Scope) -> str:
    parts = []
    if partition := node.args.get("partition_by"):
        parts.append("PARTITION BY " + ", ".join(key_sql(hashable(scope.translate(key))) for key in partition))
    if keys := _sort_keys(node.args.get("order"), scope):
        parts.append(order_by(keys))
        scope.statement.window_may_fail |= "error(" in parts[-1]
    if frame := node.args.get("spec"):
        only(frame, "kind", "start", "start_side", "end", "end_side")
        kind = frame.text("kind").upper()
        if kind not in ("ROWS", "RANGE"):
            raise unsupported(frame)
        key = keys[0][0] if len(keys) == 1 else None
        start, end = (_frame_edge(frame, side, key, scope) for side in ("start", "end"))
        parts.append(f"{kind} BETWEEN {start} AND {end}")
    return f" OVER ({' '.join(parts)})"


def _frame_edge(frame: exp.Expr, side: str, key: Value | None, scope: Scope) -> str:
    edge, way = frame.args.get(side) or "CURRENT ROW", frame.text(f"{side}_side").upper()
    if isinstance(edge, str):
        return f"{edge} {way}".strip()
    distance = scope.translate(edge)
    whole = distance.kind == "integer" and distance.literal is not None and distance.literal >= 0
    if whole and (frame.text("kind").upper() == "ROWS" or (key and key.type.is_number)):
        return f"{distance.literal} {way}"
    if whole and key and key.type == DATE:
        return f"to_days({distance.literal}) {way}"
    if isinstance(edge, exp.Interval) and key and key.type.is_temporal and frame.text("kind").upper() == "RANGE":
        if distance.type == MONTHS:
            return f"to_months(CAST({distance.sql} AS INTEGER)) {way}"
        if key.kind == "timestamp" or distance.type == DAYS:
            return f"to_microseconds({distance.sql}) {way}"
    raise unsupported(frame)
