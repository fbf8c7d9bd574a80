"""A DuckDB file runs the embedded engine's own SQL, once its columns have the embedded engine's types."""

from typing import Any

from rowcall.engines.analytic_dialect import SHARED, AnalyticDialect
from rowcall.engines.duckdb.dialect import DIALECT
from rowcall.plan.server import of_column
from rowcall.plan.types import TEXT, DataType

_OF_A_SERVER = ("stored", "is_null", "count_if", "among")  # they name a column or a relation


class DuckDBFileDialect(AnalyticDialect):
    name = "duckdb"
    spellings = dict(SHARED) | {key: sql for key, sql in DIALECT.spellings.items() if key not in _OF_A_SERVER}
    spellings |= {"trim_spaces": "trim({0}, ' ')", "bytes_text": of_column("lower(hex({0}))")}

    def column(self, sql: str, type: DataType, native: Any, padded: bool) -> str | None:
        typed = sql if native in (None, self.type_name(type)) else f"CAST({sql} AS {self.type_name(type)})"
        return f"({typed} COLLATE C)" if type == TEXT else typed

    def string(self, text: str) -> str:
        return DIALECT.string(text)

    def type_name(self, type: DataType, as_stored: bool = False) -> str:
        return DIALECT.type_name(type, as_stored)

    def literal(self, value: Any, type: DataType) -> str:
        return DIALECT.literal(value, type)
