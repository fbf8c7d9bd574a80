"""ClickHouse's SQL, where it differs from the shared spellings."""

from datetime import date, datetime, timedelta
from typing import Any

from rowcall.base.values import in_utc
from rowcall.engines.analytic_dialect import (
    SHARED,
    SPACES,
    AnalyticDialect,
    exact_number,
    regex,
    regex_search,
    unified,
    variance,
)
from rowcall.engines.clickhouse import columns
from rowcall.plan import functions as fn
from rowcall.plan.dialect import Declined, Dialect, Spelling
from rowcall.plan.expr import LITERAL, NAME, TRUE, Expr, Function, any_true, literal, name
from rowcall.plan.number_types import single_precision
from rowcall.plan.server import of_column
from rowcall.plan.types import DOUBLE, DataType, decimal

_nullable = Function("nullable", None)
_widened = Function("widened", None)  # an exact number, in a type whose sums and products cannot overflow
_YEARS = range(1900, 2300)  # a constant outside them would be moved to the nearer end


def _null_of_nothing(spelling: Spelling) -> Spelling:
    """An aggregate of no rows is 0 here, unless its argument can be null."""
    return lambda e, d: d.spell(e.with_args([_nullable(arg) for arg in e.args]), spelling)


def _widen(e: Expr, d: Dialect) -> str:
    """Sums of 128-bit decimals overflow with no error."""
    (value,) = e.args
    bits = 256 if value.type.precision > 20 else 128
    return f"toDecimal{bits}({d.sql(value)}, {value.type.scale})"


def _total(e: Expr, d: Dialect) -> str:
    (value,) = e.args
    return d.spell(e.with_args([_nullable(_widened(value) if value.type.is_exact else value)]), SHARED["total"])


def _average(e: Expr, d: Dialect) -> str:
    if (number := exact_number(e.args[0])) is None:
        return d.spell(e, _null_of_nothing(SHARED["avg"]))
    return f"(toFloat64(sum({d.sql(_widened(number))})) / nullif(count({d.sql(number)}), 0))"


def _arithmetic(e: Expr, d: Dialect) -> str:
    """An integer would wrap round, and a decimal keep the width of the wider side, so both are widened first."""
    if e.type.kind == "float" or e.value == "%":
        return d.spell(e, SHARED["arithmetic"])
    shallow = [arg if arg.function is LITERAL else name("x", arg.type) for arg in e.args]
    d.spell(e.with_args(shallow), SHARED["arithmetic"])  # it declines what the types forbid
    if e.type.kind == "decimal":
        return d.spell(e.with_args([_widened(arg) for arg in e.args]), "({0} {value} {1})")
    wide = "toInt128" if e.type.bits == 64 else "toInt64"
    return d.spell(e, f"accurateCast({wide}({{0}}) {{value}} {{1}}, '{d.type_name(e.type)}')")


def _microseconds(moment: Expr) -> Expr:
    if moment.function is not LITERAL or moment.value is None:
        return fn.epoch_micros(moment)
    return literal((in_utc(moment.value) - datetime(1970, 1, 1)) // timedelta(microseconds=1))


def _compare(e: Expr, d: Dialect) -> str:
    """A join needs a plain `=`. Equal floats have the same bits, since `column` leaves one zero and one NaN."""
    if any(
        side.function is LITERAL and isinstance(side.value, date) and side.value.year not in _YEARS for side in e.args
    ):
        return d.spell(e.with_args(list(map(_microseconds, e.args))), SHARED["compare"])
    left, right = unified(e, d, e.args)
    if e.value == "=" and right.function is NAME and left.type.kind == "float":
        return f"(reinterpretAsUInt64({d.sql(left)}) = reinterpretAsUInt64({d.sql(right)}))"
    return d.spell(e, SHARED["compare"])


def _same(e: Expr, d: Dialect) -> str:
    left, right = e.args
    is_join = left.type == right.type and right.function is NAME
    return d.spell(e, "isNotDistinctFrom({0}, {1})" if is_join else SHARED["same"])


def _is_in(e: Expr, d: Dialect) -> str:
    """IN ignores a null among its choices, and converts the others to the value's type, which may round them."""
    value, *choices = e.args
    is_plain = all(c.function is LITERAL and c.value is not None and c.type.kind == value.type.kind for c in choices)
    if is_plain and value.type.kind in ("text", "integer"):
        return d.spell(e, SHARED["is_in"])
    value, *choices = unified(e, d, e.args)
    return d.sql(any_true(value.eq(choice) for choice in choices))


def _cast(e: Expr, d: Dialect) -> str:
    plain, (value,) = d.spell(e, SHARED["cast"]), e.args
    if (value.type.kind, e.type.kind) == ("decimal", "text"):  # a cast drops trailing zeros
        return f"toDecimalString({d.sql(value)}, {value.type.scale})"
    if e.type.is_temporal:  # a cast takes the column's zone, or the server's
        return ("toDate32({}, 'UTC')" if e.type.kind == "date" else "toDateTime64({}, 6, 'UTC')").format(d.sql(value))
    return plain


class ClickHouseDialect(AnalyticDialect):
    name, like_escape = "clickhouse", None
    aliases_hide_columns = True
    kinds = AnalyticDialect.kinds - {"time"}
    nan_is_greatest, sums_exactly, checks_overflow = False, True, True
    spellings = dict(SHARED) | {
        **regex_search("match({0}, {1})"),
        "substitute": regex("replaceRegexpAll({0}, {1}, {2})"),
        # Where a LEFT JOIN finds no row, only a value that can be null is null.
        "literal": lambda e, d: "toNullable(true)" if e == TRUE else d.literal(e.value, e.type),
        "nullable": "toNullable({0})",
        "widened": _widen,
        "compare": _compare,
        "same": _same,
        "is_in": _is_in,
        "cast": _cast,
        "arithmetic": _arithmetic,
        "is_nan": "isNaN({0})",
        "chance": "randCanonical()",
        "md5_number": "toInt64(bitShiftRight(halfMD5({0}), 4))",
        "bytes_text": of_column("lower(hex({0}))"),
        "length": "lengthUTF8({0})",
        "byte_length": "length({0})",
        "trim": f"replaceRegexpAll({{0}}, '^[{SPACES}]+|[{SPACES}]+$', '')",
        "substring": "substringUTF8({0}, {1}, {2})",
        "last": "rightUTF8({0}, 1)",
        "hour": "toHour({0}, 'UTC')",
        "epoch_micros": "toUnixTimestamp64Micro(toDateTime64({0}, 6, 'UTC'))",
        **{key: _null_of_nothing(SHARED[key]) for key in ("add_up", "min", "max")},
        "total": _total,
        "avg": _average,
        "var_pop": _null_of_nothing(variance("varPopStable")),
        "covar_pop": _null_of_nothing("covarPopStable(toFloat64({0}), toFloat64({1}))"),
        "count_distinct": "uniqExact({0})",
    }

    def column(self, sql: str, type: DataType, native: Any, padded: bool) -> str | None:
        """Floats are grouped by their bits, so -0.0 becomes 0.0, and each NaN the same one."""
        if type.kind == "float":
            return f"if(isNaN({sql}), nan, {sql} + 0.0)"
        return columns.value_sql(sql, type, native) if native and not columns.is_plain(type, native) else sql

    def count_where(self, condition: Expr) -> str:
        return f"countIf({self.sql(condition)})"

    def quote(self, identifier: str) -> str:
        return columns.quoted(identifier, "`")

    def string(self, text: str) -> str:
        super().string(text)  # it may decline
        return columns.quoted(text, "'")

    def type_name(self, type: DataType) -> str:
        if type.precision > 38 or type.kind not in self.kinds:
            raise Declined(literal(None, type), self)
        return columns.plain_type(type)

    def literal(self, value: Any, type: DataType) -> str:
        if isinstance(value, date):
            if value.year not in _YEARS:
                raise Declined(literal(value, type), self)
            return f"toDate32('{value}')" if type.kind == "date" else f"toDateTime64('{value}', 6, 'UTC')"
        if value is not None and type.kind == "float":  # a cast from text may miss the last digit
            return f"toFloat64({float(value) if type == DOUBLE else single_precision(value)!r})"
        return super().literal(value, decimal(38, type.scale) if type.kind == "decimal" else type)
