"""Spark SQL as a server runs it, where it differs from the shared spellings. It holds with ANSI mode on or off."""

from typing import Any

from rowcall.engines.analytic_dialect import (
    SHARED,
    SPACES,
    AnalyticDialect,
    compare_bytes_first,
    not_distinct,
    regex,
    regex_search,
)
from rowcall.engines.spellings import SPARK_FLOAT_FLOOR
from rowcall.plan.dialect import Dialect
from rowcall.plan.expr import Expr
from rowcall.plan.server import of_column
from rowcall.plan.types import TEXT, DataType

_JSON_OPTIONS = "map('ignoreNullFields', 'false', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"


def _cast(e: Expr, d: Dialect) -> str:
    """With ANSI mode off, a decimal below 0.000001 is written with an exponent."""
    return d.spell(e, None if e.type == TEXT and e.args[0].type.scale > 6 else SHARED["cast"])


class DatabricksDialect(AnalyticDialect):
    name, quote_mark = "databricks", "`"
    kinds = AnalyticDialect.kinds - {"time"}
    backslash_escapes = types_timestamp_literals = True
    error = "raise_error(concat('an integer overflowed: ', {0}))"
    type_names = dict(AnalyticDialect.type_names) | {
        "float32": "FLOAT", "text": "STRING", "timestamp": "TIMESTAMP_NTZ",
        "zoned": "TIMESTAMP",
    }  # fmt: skip
    spellings = dict(SHARED) | {
        **regex_search("({0} RLIKE {1})"),
        "substitute": regex("regexp_replace({0}, {1}, {2})"),
        "compare": compare_bytes_first,
        "cast": _cast,
        "same": not_distinct,
        "floor": lambda e, d: d.spell(e, SPARK_FLOAT_FLOOR if e.type.kind == "float" else SHARED["floor"]),
        "is_nan": "isnan({0})",
        "chance": "rand()",
        "md5_number": "CAST(conv(substr(md5({0}), 1, 15), 16, 10) AS BIGINT)",
        "plain_text": "CAST({0} AS STRING)",
        "bytes_text": of_column("lower(hex({0}))"),
        "trim": f"btrim({{0}}, '{SPACES}')",
        "epoch_micros": "unix_micros(CAST({0} AS TIMESTAMP))",
    }

    def column(self, sql: str, type: DataType, native: Any, padded: bool) -> str:
        if type != TEXT or (native in (None, "string") and not padded):
            return sql
        if native.startswith(("array", "map", "struct")):
            return f"to_json({sql}, {_JSON_OPTIONS})"
        sql = f"({sql} COLLATE UTF8_BINARY)" if " collate " in native else f"CAST({sql} AS STRING)"
        return f"rtrim({sql})" if padded else sql

    def string(self, text: str) -> str:
        """The server replaces `${name}`, even inside quotes."""
        return super().string(text).replace("${", r"$\u007B")
