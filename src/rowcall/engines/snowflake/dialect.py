"""Snowflake's SQL, where it differs from the shared spellings."""

import re
from typing import Any

from rowcall.engines.analytic_dialect import SHARED, SPACES, AnalyticDialect, not_distinct, regex_search
from rowcall.engines.server_regex import RegexSyntax
from rowcall.plan.dialect import Dialect
from rowcall.plan.expr import Expr
from rowcall.plan.server import of_column
from rowcall.plan.types import TEXT, DataType


def _arithmetic(e: Expr, d: Dialect) -> str:
    """A product is rounded to 12 places, unless one of its factors has more."""
    is_rounded = e.type.scale > max(12, *(arg.type.scale for arg in e.args))
    return d.spell(e, None if is_rounded else SHARED["arithmetic"])


def _plain_text(e: Expr, d: Dialect) -> str:
    """A cast would follow the account's formats, which by default drop the fraction of a second."""
    formats = {"date": "TO_CHAR({0}, 'YYYY-MM-DD')", "time": "TO_CHAR({0}, 'HH24:MI:SS.FF6')"}
    return d.spell(e, formats.get(e.args[0].type.kind, SHARED["plain_text"]))


class SnowflakeDialect(AnalyticDialect):
    name = "snowflake"
    backslash_escapes = sums_exactly = True
    error = "CAST('an integer overflowed: ' || {0} AS BIGINT)"
    regex_syntax = RegexSyntax(start="^", end="$", has_properties=False)
    type_names = dict(AnalyticDialect.type_names) | {
        "float32": "", "timestamp": "TIMESTAMP_NTZ", "zoned": "TIMESTAMP_LTZ",
    }  # fmt: skip
    spellings = dict(SHARED) | {
        **regex_search("REGEXP_LIKE({0}, {1}, 's')"),
        "arithmetic": _arithmetic,
        "same": not_distinct,
        "is_nan": "({0} = CAST('NaN' AS DOUBLE))",
        "chance": "UNIFORM(CAST(0 AS DOUBLE), CAST(1 AS DOUBLE), RANDOM())",
        "md5_number": "BITSHIFTRIGHT(MD5_NUMBER_UPPER64({0}), 4)",
        "plain_text": _plain_text,
        "bytes_text": of_column("HEX_ENCODE({0}, 0)"),
        "trim": f"TRIM({{0}}, '{SPACES}')",
        "last": "RIGHT({0}, 1)",
        "epoch_micros": "DATE_PART(EPOCH_MICROSECOND, CAST({0} AS TIMESTAMP_NTZ))",
    }

    def column(self, sql: str, type: DataType, native: Any, padded: bool) -> str:
        if native == "TIMESTAMP_TZ":  # each value keeps a zone of its own, which would decide its date
            sql = f"CAST({sql} AS TIMESTAMP_LTZ)"
        if type.kind in ("timestamp", "time"):
            return f"DATE_TRUNC('MICROSECOND', {sql})"  # 64 bits of nanoseconds could not hold the year 9999
        if type != TEXT:
            return sql
        if native in (None, "TEXT"):
            return f"COLLATE({sql}, '')"
        if native in ("OBJECT", "ARRAY", "MAP", "VARIANT"):
            return f"TO_JSON(CAST({sql} AS VARIANT))"
        return f"ST_ASWKT({sql})" if native in ("GEOGRAPHY", "GEOMETRY") else f"CAST({sql} AS VARCHAR)"

    def pattern(self, written: str) -> str:
        """POSIX has only plain groups and greedy repeats, and REGEXP_LIKE must match all of the text."""

        def character(found: re.Match[str]) -> str:
            code = int(found[1], 16)
            return rf"\x{code:02x}" if code < 128 else chr(code)

        written = re.sub(r"\\x\{(\w+)\}", character, written.replace("(?:", "("))
        return self.string(".*" + re.sub(r"(?<=[*+?}])\?", "", written) + ".*")

    def literal(self, value: Any, type: DataType) -> str:
        """Snowflake's word for infinity is `inf`."""
        sql = super().literal(value, type)
        return sql.replace("Infinity", "inf") if type.kind == "float" else sql
