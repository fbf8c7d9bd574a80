"""What SQLite can work out exactly. It has no patterns, no decimals of its own and no one way to write a timestamp.

A decimal of up to 15 digits is held as the nearest float, which compares and sorts as the decimal does.
"""

import sqlite3
from datetime import date
from typing import Any, NoReturn

from rowcall.engines.analytic_dialect import SHARED, AnalyticDialect
from rowcall.plan import functions as fn
from rowcall.plan.dialect import Declined, Dialect
from rowcall.plan.expr import CAST, LITERAL, Expr, literal
from rowcall.plan.types import DOUBLE, TEXT, DataType

_FLOAT_DIGITS = 15
# Not `count_distinct`, for which SQLite builds an index on disk. Its GROUP BY sorts, which is several times as quick.
_AS_SHARED = (
    "literal", "name", "stored", "and", "or", "not", "compare", "is_in", "same", "is_null", "is_true", "only", "choose",
    "coalesce", "smaller", "abs", "count_if", "min", "max", "ln",
)  # fmt: skip


def as_text(value: Any) -> str | None:
    """A value of a column that holds several types."""
    return value if value is None else value.hex() if type(value) is bytes else str(value)


def add_functions(connection: sqlite3.Connection) -> None:
    """SQLite's own reading of a float can miss its last digit, and its `length` stops at a zero byte."""
    for name, function in {"rc_text": as_text, "rc_float": float, "rc_length": len, "rc_fail": _fail}.items():
        connection.create_function(name, 1, function, deterministic=True)
    connection.create_function("rc_halves", 2, lambda high, low: None if low is None else str((high << 32) + low))
    connection.create_aggregate("rc_variance", 1, _Variance)  # type: ignore[arg-type]


def _fail(_: object) -> NoReturn:
    raise ArithmeticError


class _Variance:
    """Welford's method."""

    count, mean, squares = 0, 0.0, 0.0

    def step(self, value: float | None) -> None:
        if value is not None:
            self.count += 1
            gap = value - self.mean
            self.mean += gap / self.count
            self.squares += gap * (value - self.mean)

    def finalize(self) -> float | None:
        return self.squares / self.count if self.count else None


def _never_nan(function: str) -> str:
    """SQLite gives null for NaN, as when infinities of both signs are added. That is an error here."""
    return f"coalesce({function}({{0}}), CASE WHEN count({{0}}) THEN rc_fail(count(*)) END)"


def _total(e: Expr, d: Dialect) -> str:
    """Decimals are added as whole numbers of their last digit. A `sum` that overflows is an error."""
    type = e.args[0].type
    if type.kind == "integer" and e.function is fn.total:  # in two halves, since it may pass 64 bits
        return d.spell(e, "rc_halves(sum({0} >> 32), sum({0} & 4294967295))")
    if type.kind != "decimal":
        return d.spell(e, _never_nan("sum") if type.kind == "float" else "sum({0})")
    if type.precision > _FLOAT_DIGITS:
        raise Declined(e, d)
    return d.spell(e, f"(sum(CAST(round({{0}} * {10**type.scale}) AS INTEGER)) || 'e-{type.scale}')")


def _arithmetic(e: Expr, d: Dialect) -> str:
    """Only of floats, and only what cannot give NaN."""
    left, right = e.args
    is_constant = right.function is LITERAL and right.type.is_number and 0 < abs(right.value or 0) < float("inf")
    are_finite = all(side.function in (CAST, fn.ln) and side.args[0].type.is_exact for side in e.args)
    return d.spell(e, SHARED["arithmetic"] if left.type == DOUBLE and (is_constant or are_finite) else None)


def _cast(e: Expr, d: Dialect) -> str:
    have = e.args[0].type
    is_plain = (have.is_number and e.type == DOUBLE) or (have.kind == "integer" and e.type.kind in ("integer", "text"))
    return d.spell(e, SHARED["cast"] if is_plain else None)


class SQLiteDialect(AnalyticDialect):
    name, stores_rows = "sqlite", True
    quote_mark = "`"  # in double quotes, an unknown column name would be taken for text
    kinds = AnalyticDialect.kinds - {"timestamp", "time"}
    type_names = {"integer": "INTEGER", "float": "REAL", "text": "TEXT"}  # noqa: RUF012
    spellings = {key: SHARED[key] for key in _AS_SHARED} | {
        "cast": _cast,
        "arithmetic": _arithmetic,
        "is_nan": "({0} <> {0})",
        "chance": "((random() & 4294967295) / 4294967296.0)",
        "length": "(CASE WHEN instr({0}, char(0)) THEN rc_length({0}) ELSE length({0}) END)",
        "byte_length": "length(CAST({0} AS BLOB))",
        "add_up": _total,
        "total": _total,
        "avg": _never_nan("avg"),
        "var_pop": _never_nan("rc_variance"),
    }

    def compares(self, type: DataType) -> bool:
        is_single = type.kind == "float" and type != DOUBLE
        return super().compares(type) and type.precision <= _FLOAT_DIGITS and not is_single

    def column(self, sql: str, type: DataType, native: Any, padded: bool) -> str | None:
        if type == TEXT:
            text = f"rtrim({sql})" if padded else sql
            text = f"CASE typeof({sql}) WHEN 'text' THEN {text} WHEN 'null' THEN NULL ELSE rc_text({sql}) END"
            return f"({text} COLLATE BINARY)"
        if type.kind == "decimal":
            return f"(round({sql} * {10**type.scale}) / {10**type.scale})"
        return f"CAST({sql} AS {'REAL' if type == DOUBLE else 'INTEGER'})" if type.kind in ("float", "boolean") else sql

    def literal(self, value: Any, type: DataType) -> str:
        if value is None:
            return "NULL"
        if value != value:
            raise Declined(literal(value, type), self)
        if type.kind in ("float", "decimal"):
            return f"rc_float('{value}')"
        if isinstance(value, bool | date):
            return str(int(value)) if isinstance(value, bool) else f"'{value}'"
        return super().literal(value, type)
