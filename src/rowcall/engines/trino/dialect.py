"""Trino's SQL, where it differs from the shared spellings."""

from typing import Any

from rowcall.engines.analytic_dialect import SHARED, SPACES, AnalyticDialect, not_distinct, regex, regex_search
from rowcall.plan.dialect import Dialect, joined_by
from rowcall.plan.expr import Expr
from rowcall.plan.server import of_column
from rowcall.plan.types import TEXT, TIMESTAMP, DataType


def _cast(e: Expr, d: Dialect) -> str:
    """Each timestamp keeps a zone of its own, and a cast would give the time in that zone."""
    (value,) = e.args
    if value.type.zoned and e.type.is_temporal and not e.type.precision:
        return f"CAST({d.sql(value)} AT TIME ZONE 'UTC' AS {d.type_name(e.type)})"
    return d.spell(e, SHARED["cast"])


def _epoch_micros(e: Expr, d: Dialect) -> str:
    """Trino's own functions stop at milliseconds."""
    moment = d.sql(e.args[0].cast(TIMESTAMP))
    seconds = f"date_diff('second', TIMESTAMP '1970-01-01', date_trunc('second', {moment}))"
    return f"({seconds} * 1000000 + CAST(substr(CAST(CAST({moment} AS time(6)) AS varchar), 10) AS bigint))"


class TrinoDialect(AnalyticDialect):
    name = "trino"
    nan_is_greatest, checks_overflow = False, True
    type_names = dict(AnalyticDialect.type_names) | {
        "int8": "TINYINT", "int16": "SMALLINT", "int32": "INTEGER", "time": "TIME(6)",
        "timestamp": "TIMESTAMP(6)", "zoned": "TIMESTAMP(6) WITH TIME ZONE",
    }  # fmt: skip
    spellings = dict(SHARED) | {
        **regex_search("regexp_like({0}, {1})"),
        "substitute": regex("regexp_replace({0}, {1}, {2})"),
        "cast": _cast,
        "same": not_distinct,
        "is_nan": "is_nan({0})",
        "chance": "random()",
        "md5_number": "bitwise_right_shift(from_big_endian_64(substr(md5(to_utf8({0})), 1, 8)), 4)",
        "bytes_text": of_column("lower(to_hex({0}))"),
        "byte_length": "length(to_utf8({0}))",
        "trim": f"trim({{0}}, '{SPACES}')",
        "trim_spaces": "trim({0}, ' ')",
        "concat": joined_by("||"),
        "epoch_micros": _epoch_micros,
    }

    def column(self, sql: str, type: DataType, native: Any, padded: bool) -> str:
        if type != TEXT or native in (None, "varchar"):
            return sql
        if native in ("json", "array", "map", "row"):
            return f"json_format(CAST({sql} AS JSON))"
        return f"rtrim(CAST({sql} AS VARCHAR), ' ')" if padded else f"CAST({sql} AS VARCHAR)"
