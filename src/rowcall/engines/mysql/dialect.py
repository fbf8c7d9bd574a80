"""The SQL of MySQL and of MariaDB, where it differs from the shared spellings."""

import math
import re
from decimal import Decimal
from typing import Any

from rowcall.engines.analytic_dialect import (
    SHARED,
    SPACES,
    AnalyticDialect,
    compare_bytes_first,
    exact_number,
    of_doubles,
    regex,
    regex_search,
    unified,
)
from rowcall.plan.dialect import Declined, Dialect
from rowcall.plan.expr import LITERAL, Expr, literal
from rowcall.plan.number_types import single_precision
from rowcall.plan.server import of_column
from rowcall.plan.types import DOUBLE, TEXT, DataType

# The server sorts and groups text by its first `max_sort_length` bytes alone, of which a character takes up to four.
LONGEST_KEY = 1000
SORT_LENGTH = 4 * LONGEST_KEY + 96
CONVERTED = "converted"  # the `native` of a number that compares or prints oddly: YEAR, BIT and ZEROFILL
IN_UTF8 = "utf8mb4"  # the `native` of text that needs no conversion

_ERROR = "CAST(exp(710 + abs({0})) AS SIGNED)"
_SPACE = "[" + "".join(rf"\x{{{ord(space):x}}}" for space in SPACES) + "]"


def _compare(e: Expr, d: Dialect) -> str:
    """The server has no infinity and no NaN, so all of its numbers lie on one side of them."""
    value, bound = e.args
    if bound.function is LITERAL and isinstance(bound.value, float) and not math.isfinite(bound.value):
        return f"(0 * {d.sql(value)} {e.value} {-1 if bound.value < 0 else 1})"
    return compare_bytes_first(e, d)


def _same(e: Expr, d: Dialect) -> str:
    return "({} <=> {})".format(*map(d.sql, unified(e, d, e.args)))


def _is_null(e: Expr, d: Any) -> str:
    """IS NULL can also be true for a zero date."""
    plain: str = d.spell(e, SHARED["is_null"])
    type = e.args[0].type
    return plain if d.compares(type) and not type.is_temporal else plain.removesuffix("IS NULL)") + "<=> NULL)"


def _of_floats(e: Expr, d: Dialect) -> str:
    """An aggregate that overflows gives a wrong number, but adding zero to it is an error."""
    sql = d.spell(e, SHARED[e.function.name])
    return f"({sql} + 0e0)" if e.type.kind == "float" else sql


def _average(e: Expr, d: Dialect) -> str:
    """The server's own `avg` of exact numbers keeps only four more digits."""
    if (number := exact_number(e.args[0])) is None:
        return _of_floats(e, d)
    return f"(CAST(sum({d.sql(number)}) AS DOUBLE) / nullif(count({d.sql(number)}), 0))"


def _covariance(e: Expr, d: Dialect) -> str:
    """The server has no such function. With exact numbers, which have 65 digits there, the formula loses nothing."""
    left, right = map(exact_number, e.args)
    if left is None or right is None:
        raise Declined(e, d)
    x, y = (f"CAST({d.sql(each)} AS DECIMAL(30, {each.type.scale}))" for each in (left, right))
    n = f"count({x} * {y})"
    spread = f"{n} * sum({x} * {y}) - sum({x} + 0 * {y}) * sum({y} + 0 * {x})"
    return f"(CAST({spread} AS DOUBLE) / nullif(pow({n}, 2), 0))"


class MySQLDialect(AnalyticDialect):
    name, quote_mark, error = "mysql", "`", _ERROR
    stores_rows = sums_exactly = True
    collation = "utf8mb4_0900_bin"  # by code point, and with trailing spaces
    select_groups = "SELECT SQL_BIG_RESULT"  # sorts: a temporary table of many groups takes ten times as long
    type_names = dict(AnalyticDialect.type_names) | {
        "boolean": "SIGNED", "integer": "SIGNED", "float32": "DOUBLE", "text": "CHAR CHARACTER SET utf8mb4",
        "timestamp": "DATETIME(6)", "time": "TIME(6)",
    }  # fmt: skip
    spellings = dict(SHARED) | {
        **regex_search("({0} REGEXP {1})"),
        "substitute": regex("regexp_replace({0}, {1}, {2})"),
        "trim": lambda e, d: "regexp_replace({}, {}, '')".format(
            d.sql(e.args[0]), d.string(rf"\A{_SPACE}+|(?<!{_SPACE}){_SPACE}+\z")
        ),
        "compare": _compare,
        "same": _same,
        "is_null": _is_null,
        "is_true": "({0} IS TRUE)",
        "is_nan": "({0} <> {0})",
        "chance": "rand()",
        "md5_number": "CAST(conv(left(md5({0}), 15), 16, 10) AS SIGNED)",
        "bytes_text": of_column("lower(hex({0}))"),
        "length": "char_length({0})",
        "last": "right({0}, 1)",
        "epoch_micros": "timestampdiff(MICROSECOND, TIMESTAMP '1970-01-01 00:00:00', {0})",
        **dict.fromkeys(("add_up", "total"), _of_floats),
        "var_pop": of_doubles("(var_pop({0}) + 0e0)"),
        "avg": _average,
        "covar_pop": _covariance,
        "key_digest": "{all}",  # it stands only in count(DISTINCT …), which takes several values here
    }

    def column(self, sql: str, type: DataType, native: Any, padded: bool) -> str | None:
        """Adding zero to a float gives all its digits, and turns -0.0 into 0.0."""
        if type == TEXT:
            return self.by_code_point(sql if native == IN_UTF8 else f"CONVERT({sql} USING utf8mb4)")
        return f"({sql} + 0e0)" if type.kind == "float" else f"({sql} + 0)" if native == CONVERTED else sql

    def group_key(self, sql: str, type: DataType) -> str:
        """Longer text is an error, after which rowcall works from a copy."""
        if type != TEXT:
            return sql
        too_long = _ERROR.format(f"char_length({sql})")
        checked = f"CASE WHEN char_length({sql}) <= {LONGEST_KEY} THEN {sql} WHEN {too_long} THEN {sql} END"
        return f"left({checked}, {LONGEST_KEY})"  # which makes it no BLOB, so that it can be sorted in memory

    def string(self, text: str) -> str:
        """SQL modes change what a backslash and empty quotes mean, but not hexadecimal."""
        if re.fullmatch(r"[ -&(-\[\]-~]+", text):
            return f"'{text}'"
        try:
            return f"_utf8mb4 X'{text.encode().hex()}'"
        except UnicodeError:
            raise Declined(literal(text), self) from None

    def literal(self, value: Any, type: DataType) -> str:
        if value is not None and type.kind == "float":
            number = float(value) if type == DOUBLE else single_precision(value)
            if not math.isfinite(number):
                raise Declined(literal(value, type), self)
            return f"({number!r}{'' if 'e' in repr(number) else 'e0'})"
        if value is not None and type.kind == "decimal":
            return f"({Decimal(value):f})"
        return super().literal(value, type)


class MariaDBDialect(MySQLDialect):
    collation = "utf8mb4_nopad_bin"
    # A search that backtracks too much is false, with only a warning. So a second pattern must confirm each miss.
    spellings = dict(MySQLDialect.spellings) | regex_search(
        "(CASE WHEN {0} REGEXP {1} THEN true WHEN {0} REGEXP concat('^(?!(?s:.*?)', {1}, ')') THEN false "
        f"WHEN {_ERROR.format('octet_length({0})')} THEN NULL END)"
    )
