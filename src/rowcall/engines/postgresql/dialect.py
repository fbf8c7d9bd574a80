"""PostgreSQL's SQL, where it differs from the shared spellings."""

from typing import Any

from rowcall.engines.analytic_dialect import (
    SHARED,
    SPACES,
    AnalyticDialect,
    compare_bytes_first,
    exact_number,
    regex,
    regex_search,
)
from rowcall.engines.server_regex import RegexSyntax
from rowcall.plan import digests
from rowcall.plan.dialect import Declined, Dialect, Spelling, joined_by
from rowcall.plan.expr import NAME, Expr
from rowcall.plan.server import of_column
from rowcall.plan.types import TEXT, DataType


def _same(e: Expr, d: Dialect) -> str:
    """Arrays are equal where both hold a null, and a join on them can be hashed."""
    left, right = e.args
    is_join = left.type == right.type and right.function is NAME
    return f"(ARRAY[{d.sql(left)}] = ARRAY[{d.sql(right)}])" if is_join else d.spell(e, SHARED["same"])


def _exactly(function: str) -> Spelling:
    """The statistic of exact numbers is quicker to work out before they are cast."""

    def spelling(e: Expr, d: Dialect) -> str:
        number = exact_number(e.args[0])
        return d.spell(e, SHARED[function]) if number is None else f"CAST({function}({d.sql(number)}) AS float8)"

    return spelling


def _key_digest(e: Expr, d: Dialect) -> str:
    """Integers side by side in 64 bits. That keeps a sorted key in order, which is the quickest to sort again."""
    if any(key.type.kind != "integer" for key in e.args):
        raise Declined(e, d)
    shifts = range(64 // len(e.args) * (len(e.args) - 1), -1, -max(64 // len(e.args), 1))
    return f"({' # '.join(f'(CAST({d.sql(key)} AS int8) << {n})' for key, n in zip(e.args, shifts, strict=False))})"


def _row_hash(e: Expr, d: Dialect) -> str:
    """A third of the time of a digest. Each value's hash depends on its position.

    The server's own hashes of most types are too weak: they fold 64 bits into 32, or ignore the sign. So an integer or
    a date goes in as the seed, which is used whole, and any other value as text.
    """

    def one(position: int, value: Expr) -> str:
        kind, sql = value.type.kind, d.sql(value) if value.type.kind != "binary" else ""
        if kind == "integer":
            return f"hashint4extended({position}, {sql})"
        if kind == "date":
            infinite = f"hashtextextended(CAST({sql} AS text), 0)"
            days = f"CASE WHEN isfinite({sql}) THEN {sql} - DATE '2000-01-01' ELSE {infinite} END"
            return f"hashint4extended({position}, {days})"
        if kind in ("float", "timestamp"):
            zero = " + 0" if kind == "float" else ""  # turns -0.0 into 0.0
            return f"hashtextextended(CAST({sql}{zero} AS text), {position})"
        text = value if value.type == TEXT else digests.as_text(value).only(~value.is_null())
        return f"hashtextextended({d.sql(text)}, {position})"

    hashes = (f"coalesce({one(position, value)}, {position})" for position, value in enumerate(e.args, 1))
    return f"(hashint4extended(0, {' # '.join(hashes)}) | 1)"


class PostgresDialect(AnalyticDialect):
    name, collation = "postgresql", '"C"'
    stores_rows = reuses_with_queries = sums_exactly = checks_overflow = True
    unmerged = " OFFSET '0'"  # with a plain 0, which needs a cast, the subquery could not run in parallel
    regex_syntax = RegexSyntax(code_point=r"\U{0:08x}", end=r"\Z", has_properties=False)
    type_names = dict(AnalyticDialect.type_names) | {
        "int16": "int2", "int32": "int4", "float": "float8", "text": "text", "zoned": "timestamptz",
    }  # fmt: skip
    spellings = dict(SHARED) | {
        **regex_search("({0} ~ {1})"),
        "substitute": regex("regexp_replace({0}, {1}, {2}, 'g')"),
        "compare": compare_bytes_first,
        "same": _same,
        "is_true": "({0} IS TRUE)",
        "is_nan": "({0} = 'NaN')",
        "chance": "random()",
        "md5_number": "CAST(CAST('x' || left(md5({0}), 15) AS bit(60)) AS int8)",
        "bytes_text": of_column("encode({0}, 'hex')"),
        "row_hash": _row_hash,
        "trim": f"btrim({{0}}, '{SPACES}')",
        "last": "right({0}, 1)",
        "concat": joined_by("||"),
        "epoch_micros": "CAST(extract(epoch FROM {0}) * 1000000 AS int8)",
        "avg": _exactly("avg"),
        "var_pop": _exactly("var_pop"),
        "key_digest": _key_digest,
    }

    def column(self, sql: str, type: DataType, native: Any, padded: bool) -> str | None:
        if native and native.endswith("[]"):
            return None
        if native == "money":
            sql = f"CAST({sql} AS numeric)"
        if type == TEXT and native not in (None, "text", "varchar", "bpchar", "uuid"):
            # A cast may write another text than COPY does. IS NULL is also true for a composite value of nulls.
            sql = f"CASE WHEN {sql} IS DISTINCT FROM NULL THEN concat({sql}) END"
        if type == TEXT:
            return self.by_code_point(f"CAST({sql} AS text)")  # the cast drops the padding of CHAR(n)
        is_retyped = native == "oid" or (type.kind == "float" and native in ("numeric", "money"))
        return f"CAST({sql} AS {self.type_name(type)})" if is_retyped else sql

    def string(self, text: str) -> str:
        """With `E`, a backslash means the same whatever `standard_conforming_strings` is."""
        quoted = super().string(text)
        return "E" + quoted.replace("\\", "\\\\") if "\\" in text else quoted
