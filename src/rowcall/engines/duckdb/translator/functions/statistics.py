"""Spread, shape, correlation and percentiles."""

from collections.abc import Callable
from functools import partial

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.translator.casts import cast
from rowcall.engines.duckdb.translator.coercion import number
from rowcall.engines.duckdb.translator.functions.registry import FUNCTIONS, Family, Rows, anything
from rowcall.engines.duckdb.translator.quoting import refusal
from rowcall.engines.duckdb.translator.values import NAN, Value, fill, hashable, literal, make, none_is_null
from rowcall.plan.types import BIGINT, DOUBLE, INT, list_of
from rowcall.sparksql.errors import Unsupported

aggregate = partial(Family("Statistics").define, role="aggregate")


def _moment(function: str, least: int, rows: Rows, *values: Value) -> Value:
    """Gives null for fewer than `least` rows, and NaN if any value is not finite."""
    present = none_is_null(values)
    finite = " AND ".join(f"isfinite({value.sql})" for value in values)
    count, clean = rows("count", values[0], where=present), rows("bool_and", finite, where=present)
    result = rows(function, *values, where=finite)
    if function == "corr":  # DuckDB gives NaN for a constant column
        result = f"nullif({result}, {NAN})"
    return Value(f"CASE WHEN {count} < {least} THEN NULL WHEN {clean} THEN {result} ELSE {NAN} END", DOUBLE)


for _names, _least in (("stddev_samp stddev std", 2), ("stddev_pop", 1), ("var_samp variance", 2), ("var_pop", 1)):
    aggregate(_names, DOUBLE)(partial(_moment, _names.split()[0], _least))
for _names, _least in (("covar_samp", 2), ("covar_pop", 1), ("corr", 2)):
    aggregate(_names, DOUBLE, DOUBLE)(partial(_moment, _names, _least))
aggregate("regr_count", DOUBLE, DOUBLE)(lambda rows, y, x: Value(rows("count", f"{y.sql} + {x.sql}"), BIGINT))


def _average_of_pairs(side: int, rows: Rows, *pair: Value) -> Value:
    """The average of one side where neither is null. That of a decimal is a decimal."""
    both = make(pair[side].type, f"CASE WHEN {none_is_null(('$0', '$1'))} THEN ${side} END", *pair)
    return FUNCTIONS["avg"](both, rows=rows)  # type: ignore[no-any-return]


for _side, _names in enumerate(("regr_avgy", "regr_avgx")):
    aggregate(_names, number, number)(partial(_average_of_pairs, _side))


def _regression(function: str, rows: Rows, y: Value, x: Value) -> Value:
    spread = _moment("var_pop", 1, rows, make(DOUBLE, "CASE WHEN $1 IS NOT NULL THEN $0 END", x, y))
    return Value(f"CASE WHEN {spread.sql} <> 0 THEN {_moment(function, 1, rows, y, x).sql} END", DOUBLE)


for _names in ("regr_slope", "regr_intercept", "regr_r2"):
    aggregate(_names, DOUBLE, DOUBLE)(partial(_regression, _names))


def _shape(formula: str, rows: Rows, value: Value) -> Value:
    """Works from deviations around the mean, because DuckDB's own formula loses digits when the mean is large."""
    deviations = fill("list_transform($0, lambda e: e - $1)", rows("list", value), rows("avg", value))
    second, third, fourth = (f"list_avg(list_transform($0, lambda e: pow(e, {power})))" for power in (2, 3, 4))
    varies = f"{rows('min', value)} < {rows('max', value)} OR NOT isfinite({rows('max', value)})"
    return Value(
        f"CASE WHEN {varies} THEN {fill(formula.format(m2=second, m3=third, m4=fourth), deviations)} END", DOUBLE
    )


aggregate("skewness", DOUBLE)(partial(_shape, "({m3} / pow({m2}, 1.5))"))
aggregate("kurtosis", DOUBLE)(partial(_shape, "({m4} / pow({m2}, 2) - 3)"))


def _percentiles(rows: Rows, value: Value, fractions: Value, pick: Callable[[str], str], order: str = "ASC") -> Value:
    """`pick(fraction)` gives the SQL that reads one percentile from the sorted list `$0`."""
    written = fractions.constant("a percentage")
    listed = written if isinstance(written, tuple) else (written,)
    if any(isinstance(fraction, str | bool | tuple) or not 0 <= fraction <= 1 for fraction in listed):
        raise CheckError("a percentage must be a number from 0 to 1")
    picks = [pick(literal(float(fraction)).sql) for fraction in listed]
    ordered = f"list_sort({rows('list', value, where=f'{value.sql} IS NOT NULL')}, '{order}')"
    many = isinstance(written, tuple)
    template = f"CASE WHEN len($0) > 0 THEN {'[' + ', '.join(picks) + ']' if many else picks[0]} END"
    return make(list_of(value.type) if many else value.type, template, ordered)


def _interpolated(fraction: str) -> str:
    position = f"((len($0) - 1) * {fraction})"
    low, high = (f"$0[CAST({edge}({position}) AS BIGINT) + 1]" for edge in ("floor", "ceil"))
    between = f"(ceil({position}) - {position}) * {low} + ({position} - floor({position})) * {high}"
    return f"CASE WHEN {low} = {high} THEN {low} ELSE {between} END"


def _ranked(fraction: str) -> str:
    return f"$0[greatest(CAST(ceil(len($0) * {fraction}) AS BIGINT), 1)]"


@aggregate("percentile", number, anything)
def _percentile(rows: Rows, value: Value, fractions: Value) -> Value:
    return _percentiles(rows, cast(value, DOUBLE), fractions, _interpolated)


aggregate("median", number)(lambda rows, value: _percentile(rows, value, literal(0.5)))


def _within_group(pick: Callable[[str], str], rows: Rows, fractions: Value) -> Value:
    if len(rows.within) != 1:
        raise CheckError("percentile_cont() and percentile_disc() need WITHIN GROUP (ORDER BY one value)")
    value, way = rows.within[0]
    return _percentiles(rows, cast(number(value), DOUBLE), fractions, pick, way.split()[0])


aggregate("percentile_cont", anything, within=True)(partial(_within_group, _interpolated))
aggregate("percentile_disc", anything, within=True)(partial(_within_group, _ranked))


@aggregate("percentile_approx approx_percentile", anything, anything, INT, optional=1)
def _percentile_approx(rows: Rows, value: Value, fractions: Value, accuracy: Value | None = None) -> Value:
    """The exact value, which Spark also gives until there are too many rows for its accuracy."""
    if accuracy and accuracy.constant("an accuracy") < 100:
        raise Unsupported("percentile_approx() with an accuracy below 100")
    return _percentiles(rows, value if value.type.is_temporal else number(value), fractions, _ranked)


@aggregate("mode", hashable)
def _mode(rows: Rows, value: Value) -> Value:
    """Spark picks any one of several equally common values, so the query fails if there is a tie."""
    stop = refusal("mode() where several values are equally common")
    most = "list_max(map_values($0))"
    tied = "len(list_filter(map_values($0), lambda e: e = m)) > 1"
    top = (
        f"invoke(lambda m: CASE WHEN {tied} THEN {stop} "
        f"ELSE map_keys($0)[list_position(map_values($0), m)] END, {most})"
    )
    return make(value.type, top, rows("histogram", value))
