"""BigQuery's SQL, where it differs from the shared spellings."""

import re
from typing import Any

from rowcall.engines.analytic_dialect import SHARED, SPACES, AnalyticDialect, not_distinct, regex, regex_search
from rowcall.plan.dialect import Dialect
from rowcall.plan.expr import Expr
from rowcall.plan.server import of_column
from rowcall.plan.types import TEXT, DataType


def _arithmetic(e: Expr, d: Dialect) -> str:
    """A NUMERIC result would be rounded to 9 places, and have at most 29 digits before them."""
    plain = d.spell(e, SHARED["arithmetic"])
    return d.spell(e, "(CAST({0} AS BIGNUMERIC) {value} {1})") if e.type.kind == "decimal" else plain


def _cast(e: Expr, d: Dialect) -> str:
    """A decimal's text has no trailing zeros."""
    return d.spell(e, None if e.type == TEXT and e.args[0].type.kind == "decimal" else SHARED["cast"])


def _plain_text(e: Expr, d: Dialect) -> str:
    of = e.args[0].type
    return d.spell(e, f"FORMAT('%.{of.scale}f', {{0}})" if of.kind == "decimal" else SHARED["plain_text"])


class BigQueryDialect(AnalyticDialect):
    name, types_timestamp_literals = "bigquery", True
    nan_is_greatest, backslash_escapes, like_escape = False, True, None
    error = "ERROR(CONCAT('an integer overflowed: ', CAST({0} AS STRING)))"
    type_names = dict(AnalyticDialect.type_names) | {
        "boolean": "BOOL", "integer": "INT64", "decimal": "BIGNUMERIC", "float": "FLOAT64", "float32": "",
        "text": "STRING", "timestamp": "DATETIME", "zoned": "TIMESTAMP",
    }  # fmt: skip
    spellings = dict(SHARED) | {
        **regex_search("REGEXP_CONTAINS({0}, {1})"),
        "substitute": regex("REGEXP_REPLACE({0}, {1}, {2})"),
        "arithmetic": _arithmetic,
        "cast": _cast,
        "same": not_distinct,
        "is_nan": "IS_NAN({0})",
        "chance": "RAND()",
        "md5_number": "CAST(CONCAT('0x', SUBSTR(TO_HEX(MD5({0})), 1, 15)) AS INT64)",
        "plain_text": _plain_text,
        "bytes_text": of_column("TO_HEX({0})"),
        "trim": f"TRIM({{0}}, '{SPACES}')",
        "trim_spaces": "TRIM({0}, ' ')",
        "epoch_micros": "UNIX_MICROS(CAST({0} AS TIMESTAMP))",
    }

    def column(self, sql: str, type: DataType, native: Any, padded: bool) -> str:
        """`STRING` is known to have no collation, and is left bare so that clustering can be used."""
        if type != TEXT or native == "STRING":
            return sql
        if native in (None, "COLLATED"):
            return f"COLLATE({sql}, '')"
        if native in ("ARRAY", "RECORD", "JSON"):
            return f"IF({sql} IS NULL, NULL, TO_JSON_STRING({sql}))"
        return f"ST_ASTEXT({sql})" if native == "GEOGRAPHY" else f"CAST({sql} AS STRING)"

    def quote(self, identifier: str) -> str:
        return "`" + re.sub(r"[\\`\0-\x1f]", lambda found: rf"\x{ord(found[0]):02x}", identifier) + "`"
