"""A relation that DuckDB has typed."""

from typing import TYPE_CHECKING

from rowcall.engines.duckdb.dialect import DIALECT, data_type
from rowcall.plan.table import Table

if TYPE_CHECKING:
    from rowcall.engines.duckdb.engine import DuckDBEngine


class DuckDBTable(Table):
    """Each column is cast to rowcall's type where DuckDB's differs: zones go, and enums become text."""

    engine: "DuckDBEngine"

    def __init__(self, engine: "DuckDBEngine", sql: str) -> None:
        described = engine.describe(f"SELECT * FROM {sql} AS t")
        super().__init__(engine, sql, [(name, data_type(native)) for name, native in described])
        self.native = dict(enumerate(described))

    def stored_sql(self, index: int) -> str:
        name, native = self.native[index]
        wanted = DIALECT.type_name(self.types[index])
        return DIALECT.quote(name) if str(native) == wanted else f"CAST({DIALECT.quote(name)} AS {wanted})"
