"""The SQL that most servers share. A server's dialect starts from `SHARED`, and lists what differs.

A spelling is either exact or raises Declined. The proof in `plan/pushdown/proof.py` tries each on the server.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from rowcall.base.errors import CheckError
from rowcall.engines.server_regex import RegexSyntax, server_regex
from rowcall.engines.spellings import CHECKSUMS
from rowcall.plan import functions as fn
from rowcall.plan.dialect import STANDARD, Declined, Dialect, Spelling
from rowcall.plan.expr import ARITHMETIC, CAST, COMPARE, LITERAL, ONLY, Expr, literal, name
from rowcall.plan.number_types import arithmetic, as_decimal
from rowcall.plan.server import IF_ASCII, PORTABLE, ServerDialect, is_like
from rowcall.plan.subqueries import STORED
from rowcall.plan.types import BIGINT, DOUBLE, TEXT, TIMESTAMP, DataType, decimal

SPACES = " \u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))  # what `trim` removes
_LONGEST_SQL = 100_000  # of one expression, in characters


def unified(e: Expr, d: Dialect, values: Sequence[Expr]) -> list[Expr]:
    """The values in one type, converted as the local engine would. Exact numbers stay as they are."""
    typed = sorted((value for value in values if value.type.kind != "null"), key=lambda v: v.function is LITERAL)
    kinds = {value.type.kind for value in typed}
    if "float" in kinds and kinds <= {"float", "integer", "decimal"}:
        common = max((value.type for value in typed if value.type.kind == "float"), key=lambda of: of.bits)
    elif "timestamp" in kinds and kinds <= {"date", "timestamp"}:
        common = next(value.type for value in typed if value.type.kind == "timestamp")
    elif len(kinds) == 1 or kinds == {"integer", "decimal"}:
        common = typed[0].type
    else:
        raise Declined(e, d)

    def converted(value: Expr) -> Expr:
        if value.function is LITERAL and value.value is None:
            return literal(None, common)
        if value.function is LITERAL and value.type.is_exact and common.kind == "float":
            return literal(float(value.value), common)
        if value.function is LITERAL and value.type.kind == "timestamp":
            return literal(value.value, common)
        return value if common.is_exact else value.cast(common)

    return list(map(converted, values))


def one_of_its_values(spelling: Spelling, positions: slice) -> Spelling:
    """For a function whose result is one of the arguments in those positions."""

    def spell(e: Expr, d: Dialect) -> str:
        args = list(e.args)
        args[positions] = values = unified(e, d, args[positions])
        if not all(_fits(value, e.type) for value in values):
            raise Declined(e, d)
        return d.spell(e.with_args(args), spelling)

    return spell


def _fits(value: Expr, type: DataType) -> bool:
    """Whether the type holds every value that the expression can have."""
    have = value.type
    if have.kind == type.kind == "integer":
        (low, high), (least, most) = _range(value), _range(name("x", type))
        return least <= low and high <= most
    if have.is_exact and type.kind == "decimal":
        digits = as_decimal(value)
        return digits.scale <= type.scale and digits.precision - digits.scale <= type.precision - type.scale
    return have == type


def _range(value: Expr) -> tuple[int, int]:
    """The least and the greatest value that an integer can have."""
    if value.function is LITERAL:
        return int(value.value or 0), int(value.value or 0)
    if value.function is fn.choose:
        ends = [*_range(value.args[0]), *_range(value.args[2])]
        return min(ends), max(ends)
    bits = value.type.bits - value.type.signed
    least, most = -(2**bits) * value.type.signed, 2**bits - 1
    low, high = _unchecked_range(value) if value.function is ARITHMETIC else (least, most)
    return max(low, least), min(high, most)


def _unchecked_range(e: Expr) -> tuple[int, int]:
    left, right = map(_range, e.args)
    if e.value == "%":
        return min(left[0], 0), max(left[1], 0)
    ends = [a + b if e.value == "+" else a - b if e.value == "-" else a * b for a in left for b in right]
    return min(ends), max(ends)


def _compare(e: Expr, d: Any) -> str:
    left, right = unified(e, d, e.args)
    plain = f"({d.sql(left)} {e.value} {d.sql(right)})"
    if left.type.kind != "float" or d.nan_is_greatest:
        return plain
    a, b = (
        d.sql(literal(side.value != side.value) if side.function is LITERAL else fn.is_nan(side))
        for side in (left, right)
    )
    by_nan = f"(CASE WHEN {a} THEN 1 ELSE 0 END {e.value} CASE WHEN {b} THEN 1 ELSE 0 END)"
    present = f"{d.sql(left)} IS NOT NULL AND {d.sql(right)} IS NOT NULL"
    return f"(CASE WHEN ({a} OR {b}) AND {present} THEN {by_nan} ELSE {plain} END)"


def compare_bytes_first(e: Expr, d: Dialect) -> str:
    """`compare`, for a server that knows a text's bytes without reading it. Text has no more characters than those."""
    plain, limit = _compare(e, d), fn.length_limit(e)
    return f"(octet_length({d.sql(limit[0])}) > {limit[1]} AND {plain})" if limit else plain


def _is_in(e: Expr, d: Any) -> str:
    value, *choices = unified(e, d, e.args)
    are_constants = all(each.function is LITERAL and each.value == each.value for each in choices)
    if value.type.kind == "float" and not (d.nan_is_greatest or are_constants):
        return f"({' OR '.join(d.sql(value.eq(each)) for each in choices)})"
    is_lower = value.function is fn.lower and not value.value
    if is_lower and are_constants and all(str(each.value).isascii() for each in choices):
        # Only two other letters have a small form in ASCII: İ and the sign for kelvin.
        plain = fn.replace(fn.replace(value.args[0], "\u0130", "i"), "\u212a", "k")
        if not d.only_ascii and "lower" not in d.refused:
            return f"(lower({d.sql(plain)}) IN ({d.choices(choices)}))"
    return f"({d.sql(value)} IN ({d.choices(choices)}))"


def _same(e: Expr, d: Dialect) -> str:
    left, right = e.args
    return d.sql(COMPARE(left, right, value="=").is_true() | (left.is_null() & right.is_null()))


def not_distinct(e: Expr, d: Dialect) -> str:
    """`same`, for a server that has the standard's words for it, and can join on them."""
    return "({} IS NOT DISTINCT FROM {})".format(*map(d.sql, unified(e, d, e.args)))


def _is_null(e: Expr, d: Any) -> str:
    """The nulls of any column can be counted, whatever its type."""
    (value,) = e.args
    return f"({d.column_sql(value.value) if value.function is STORED else d.sql(value)} IS NULL)"


def _count_if(e: Expr, d: Dialect) -> str:
    try:
        return d.spell(e, STANDARD["count_if"])
    except Declined:
        return d.count_where(e.args[0])


def _arithmetic(e: Expr, d: Any) -> str:
    if not all(arg.type.is_number and arg.type.signed for arg in e.args):
        raise Declined(e, d)
    left, right = unified(e, d, e.args)
    exact = arithmetic(left, e.value, right).type
    if exact != e.type or exact.precision > 38 or exact.bits > 64 or (e.value == "%" and exact.kind != "integer"):
        raise Declined(e, d)
    if exact.kind != "integer":
        if exact.kind == "float" and left.type != DOUBLE:
            raise Declined(e, d)
        return f"({d.sql(left)} {e.value} {d.sql(right)})"
    may_overflow = _unchecked_range(e) != _range(e)
    wide = exact if may_overflow and d.checks_overflow else BIGINT
    if may_overflow and not d.checks_overflow and exact.bits == 64:
        wide = decimal(38, 0)
    a, b = (f"CAST({d.sql(side)} AS {d.type_name(wide)})" for side in (left, right))
    result = f"mod({a}, {b})" if e.value == "%" else f"({a} {e.value} {b})"
    if not may_overflow or d.checks_overflow:
        return result
    # The local engine gives an error where an integer overflows, so the server must not give an answer.
    if not d.error or len(result) > _LONGEST_SQL:
        raise Declined(e, d)
    least, most = (d.sql(literal(end, wide)) for end in _range(name("x", exact)))
    checked = f"CASE WHEN {result} NOT BETWEEN {least} AND {most} THEN {d.error.format(result)} ELSE {result} END"
    return f"CAST({checked} AS {d.type_name(BIGINT)})"


def _divide(e: Expr, d: Dialect) -> str:
    top, bottom = (d.sql(each) for each in unified(e, d, [*e.args, name("x", DOUBLE)])[:2])
    is_safe = e.args[1].function is LITERAL and e.args[1].value
    return f"({top} / {bottom if is_safe else f'nullif({bottom}, 0)'})"


def _cast(e: Expr, d: Dialect) -> str:
    """Only conversions that cannot fail, and on whose result servers agree."""
    (value,), to = e.args, e.type
    have = value.type
    if to.is_exact and have.is_exact and _fits(value, to):
        return d.sql(value) if to.kind == have.kind == "integer" else f"CAST({d.sql(value)} AS {d.type_name(to)})"
    if have.kind == "boolean" and to.kind == "text":
        return d.sql(fn.choose("true", value, literal("false").only(~value)))
    if have.kind == "decimal" and to.kind == "text" and have.precision > have.scale:
        return f"CAST(CAST({d.sql(value)} AS {d.type_name(have)}) AS {d.type_name(to)})"
    is_plain = (have.is_number and to == DOUBLE) or (have.kind, to.kind) == ("integer", "text")
    if is_plain or (have.is_temporal and to.is_temporal and not to.precision):
        return f"CAST({d.sql(value)} AS {d.type_name(to)})"
    raise Declined(e, d)


def _collated_cast(e: Expr, d: Any) -> str:
    return d.by_code_point(_cast(e, d)) if e.type == TEXT else _cast(e, d)


def _plain_text(e: Expr, d: Dialect) -> str:
    (value,) = e.args
    if value.type.precision > value.type.scale:  # a decimal
        return d.sql(value.cast(e.type))
    return f"CAST({d.sql(value)} AS {d.type_name(e.type)})"


def _floor(e: Expr, d: Dialect) -> str:
    return d.spell(e, "{0}" if e.type.kind == "integer" else "floor({0})")


def _smaller(e: Expr, d: Dialect) -> str:
    """Servers' own `least` differs on nulls."""
    if len(e.args) != 2:
        raise Declined(e, d)
    left, right = e.args
    return d.sql(fn.choose(left, left <= right, fn.coalesce(right, left)))


def _extreme(e: Expr, d: Any) -> str:
    (value,), end = e.args, e.function.name
    if value.type.kind == "boolean":
        return f"({end}(CASE WHEN {d.sql(value)} THEN 1 WHEN {d.sql(~value)} THEN 0 END) = 1)"
    if value.type.kind != "float" or d.nan_is_greatest:
        return f"{end}({d.sql(value)})"
    preferred = value.only(fn.is_nan(value) if end == "max" else ~fn.is_nan(value))
    return f"coalesce({end}({d.sql(preferred)}), max({d.sql(value)}))"


def _total(e: Expr, d: Any) -> str:
    """It is null if it has more than 38 digits."""
    (value,) = e.args
    if not value.type.is_exact:
        return f"sum({d.sql(value.cast(DOUBLE))})"
    wide = d.type_name(decimal(38, value.type.scale))
    total = f"sum({d.sql(value)})" if d.sums_exactly else f"sum(CAST({d.sql(value)} AS {wide}))"
    if as_decimal(value).precision <= 20:
        return total
    largest = literal(Decimal(f"{'9' * 38}E-{value.type.scale}"), decimal(38, value.type.scale))
    return f"(CASE WHEN abs({total}) <= {d.sql(largest)} THEN {total} END)"


def of_doubles(template: str) -> Spelling:
    return lambda e, d: template.format(*(d.sql(arg.cast(DOUBLE)) for arg in e.args))


def variance(function: str) -> Spelling:
    """Rounding must not give a constant column a variance."""
    return of_doubles(f"(CASE WHEN min({{0}}) = max({{0}}) THEN min({{0}}) - max({{0}}) ELSE {function}({{0}}) END)")


def exact_number(value: Expr) -> Expr | None:
    """If the value is an exact number that was cast to a double with no loss, that number."""
    if value.function is ONLY:
        inner = exact_number(value.args[0])
        return None if inner is None else inner.only(value.args[1])
    is_exact = value.function is CAST and value.type == DOUBLE and value.args[0].type.is_exact
    return value.args[0] if is_exact and as_decimal(value.args[0]).precision <= 15 else None


def of_ascii(template: str) -> Spelling:
    """For a function on which servers agree only where the text is ASCII."""
    return lambda e, d: d.spell(e, template if _is_ascii(e.args[0], d) else None)


def _is_ascii(text: Expr, d: Any) -> bool:
    return d.only_ascii and all(str(part.value).isascii() for part in text.walk() if part.function is LITERAL)


def regex(template: str) -> Spelling:
    """In the template, `{0}` is the text and `{1}` a pattern to search for. `{2}` replaces a match."""

    def spelling(e: Expr, d: Any) -> str:
        text, *more = e.args
        if not e.value and (more[0].function is not LITERAL or any(not str(m.value).isalnum() for m in more[1:])):
            raise Declined(e, d)
        pattern, whole = e.value or (more[0].value, e.function is fn.fits)
        try:
            written = server_regex(pattern, whole, d.regex_syntax, _is_ascii(text, d))
        except CheckError:
            raise Declined(e, d) from None
        return template.format(d.sql(text), d.pattern(written), *map(d.sql, more[1:]))

    return spelling


def regex_search(template: str) -> dict[str, Spelling]:
    """The spellings that follow from a test of whether a pattern, `{1}`, matches some part of a text, `{0}`."""
    return dict.fromkeys(("fits", "matches"), regex(template))


def _is_like(e: Expr, d: Any) -> str:
    mark = d.like_escape or "\\"

    def one(found: re.Match[str]) -> str:
        plain = found[0][-1]
        return mark + plain if plain in ("%", "_", mark) else plain

    pattern = re.sub(rf"(?s)\\.|{re.escape(mark)}", one, e.value)
    escape = f" ESCAPE {d.string(mark)}" if d.like_escape else ""
    return f"({d.sql(e.args[0])} LIKE {d.string(pattern)}{escape})"


def _starts_with(e: Expr, d: Dialect) -> str:
    text, start = e.args
    if start.function is not LITERAL:
        raise Declined(e, d)
    return d.sql(is_like(text, value=re.sub(r"[%_\\]", r"\\\g<0>", start.value) + "%"))


SHARED: Mapping[str, Spelling] = {
    **{key: STANDARD[key] for key in ("literal", "name", "and", "or", "not", "is_true", "only", "abs")},
    "stored": PORTABLE["stored"],
    IF_ASCII.name: lambda e, d: d.replace(only_ascii=True).sql(e.args[0]),
    "compare": _compare,
    "is_in": _is_in,
    "same": _same,
    "is_null": _is_null,
    "choose": one_of_its_values(STANDARD["choose"], slice(0, 3, 2)),
    "coalesce": one_of_its_values(STANDARD["coalesce"], slice(None)),
    "smaller": one_of_its_values(_smaller, slice(None)),
    "cast": _collated_cast,
    # Numbers. `is_nan` and `chance` are each server's own.
    "arithmetic": _arithmetic,
    "divide": _divide,
    "floor": _floor,
    "sign": lambda e, d: d.sql(fn.choose(1.0, e.args[0] > 0, fn.choose(-1.0, e.args[0] < 0, e.args[0] * 0.0))),
    "ln": of_doubles("ln({0})"),
    "power": of_doubles("power({0}, {1})"),
    # Text. `fits`, `matches`, `substitute`, `trim` and `epoch_micros` are each server's own.
    "length": "length({0})",
    "byte_length": "octet_length({0})",
    "is_ascii": lambda e, d: d.sql(fn.length(e.args[0]).eq(fn.byte_length(e.args[0]))),
    "lower": of_ascii("lower({0})"),
    "upper": of_ascii("upper({0})"),
    "trim_spaces": "trim({0})",
    "substring": "substr({0}, {1}, {2})",
    "last": "substr({0}, -1)",
    "concat": "concat({all})",
    "replace": "replace({0}, {1}, {2})",
    "is_like": _is_like,
    "starts_with": _starts_with,
    "hour": "extract(hour FROM {0})",
    # Checksums. `md5_number` and `bytes_text` are each server's own.
    **CHECKSUMS,
    "plain_text": _plain_text,
    # Aggregates
    "count_if": _count_if,
    "add_up": "sum({0})",
    "total": _total,
    "min": _extreme,
    "max": _extreme,
    "avg": of_doubles("avg({0})"),
    "var_pop": variance("var_pop"),
    "covar_pop": of_doubles("covar_pop({0}, {1})"),
    "count_distinct": "count(DISTINCT {0})",
}


class AnalyticDialect(ServerDialect):
    """A server with GROUP BY, joins, windows and LIMIT, whose session is in UTC."""

    spellings = SHARED
    kinds = frozenset({"boolean", "integer", "decimal", "float", "text", "date", "timestamp", "time"})
    is_analytic = True
    # By kind, and `float32`, and `zoned` for a timestamp with a zone. A cast to a type that is absent is declined.
    type_names: Mapping[str, str] = {
        "boolean": "BOOLEAN", "integer": "BIGINT", "decimal": "DECIMAL({precision}, {scale})", "float": "DOUBLE",
        "float32": "REAL", "text": "VARCHAR", "date": "DATE", "timestamp": "TIMESTAMP", "time": "TIME",
    }  # fmt: skip
    collation = ""  # the one that compares text by code point, if constants and casts do not have it anyway
    types_timestamp_literals = False  # whether a timestamp constant starts with the name of its own type
    backslash_escapes = False  # whether a backslash in a text constant starts an escape, as in `\'`
    like_escape: str | None = "!"  # None if LIKE has no ESCAPE, and always takes a backslash
    regex_syntax = RegexSyntax()
    nan_is_greatest = True  # False if NaN is neither equal to nor above anything, as in IEEE 754
    sums_exactly = False  # whether `sum` keeps every digit of integers and decimals without a cast
    checks_overflow = False  # whether an integer that overflows is an error. If so, name `int16` and `int32` too
    error = ""  # otherwise, a number that fails when it is worked out. It depends on `{0}`, or it would fail at once

    def column(self, sql: str, type: DataType, native: Any, padded: bool) -> str | None:
        return f"rtrim({sql})" if padded else sql

    def by_code_point(self, text: str) -> str:
        return f"({text} COLLATE {self.collation})" if self.collation else text

    def string(self, text: str) -> str:
        if "\0" in text or re.search("[\ud800-\udfff]", text):
            raise Declined(literal(text), self)
        if not self.backslash_escapes:
            return "'" + text.replace("'", "''") + "'"
        return "'" + text.translate({92: "\\\\", 39: "\\'", 10: "\\n", 13: "\\r"}) + "'"

    def pattern(self, written: str) -> str:
        """The constant for a regular expression that `server_regex` has written."""
        return self.string(written)

    def type_name(self, type: DataType) -> str:
        key: str = "float32" if type.kind == "float" and type.bits == 32 else "zoned" if type.zoned else type.kind
        if type.kind == "integer" and type.bits < 64 and self.checks_overflow:
            key = f"int{type.bits}"
        found = self.type_names.get(key) or (self.type_names.get(TIMESTAMP.kind) if type.zoned else None)
        if not found or type.precision > 38:
            raise Declined(literal(None, type), self)
        return found.format(precision=type.precision, scale=type.scale)

    def literal(self, value: Any, type: DataType) -> str:
        if value is not None and type.is_exact:
            value = int(value) if type.kind == "integer" else Decimal(value)
        if isinstance(value, datetime) and self.types_timestamp_literals:
            return f"{self.type_name(type)} '{value.isoformat(' ')}'"
        if isinstance(value, datetime) and type.zoned and "zoned" in self.type_names:
            return f"CAST('{value.isoformat(' ')}+00:00' AS {self.type_name(type)})"
        sql = super().literal(value, type)
        return self.by_code_point(sql) if type == TEXT else sql
