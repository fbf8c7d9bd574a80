"""A DuckDB file, opened read-only beside the embedded engine."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import duckdb

from rowcall.base.errors import MissingData
from rowcall.base.tempfolders import temporary_folder
from rowcall.engines.duckdb.dialect import DIALECT, data_type
from rowcall.engines.duckdb_file.dialect import DuckDBFileDialect
from rowcall.plan import types
from rowcall.plan.types import DataType
from rowcall.sources.databases.base import MOST_DIGITS, Batch, Database, Field, Name, Relation, arrow_batch, number_type

_BATCH_ROWS = 2**17
_NOT_THE_STATEMENT = (duckdb.OperationalError, duckdb.FatalException, duckdb.InterruptException)


class DuckDBFile(Database):
    """No other process can write to the file while it is open, so every query sees the same rows."""

    dialect = DuckDBFileDialect()
    has_catalogs, probes_together = True, False

    def open(self) -> None:
        path = os.path.abspath(self.address.database or "")
        if not os.path.isfile(path):
            raise MissingData(f"there is no DuckDB file at {self.address.database}")
        config: Any = {"autoinstall_known_extensions": False, "python_enable_replacements": False}
        self.connection = duckdb.connect(path, read_only=True, config=config)
        self.cleanup = ExitStack()
        spills = self.cleanup.enter_context(temporary_folder())  # or DuckDB would write beside the file
        self.connection.execute(f"SET TimeZone = 'UTC'; SET temp_directory = {DIALECT.string(spills)}")

    def limit_use(self, memory: int, threads: int) -> None:
        self.connection.execute(f"SET memory_limit = '{memory}B'; SET threads = {threads}")

    def close(self) -> None:
        self.connection.close()
        self.cleanup.close()

    def cancel(self) -> None:
        self.connection.interrupt()

    def reason(self, error: Exception) -> str:
        if "different configuration" in str(error):
            return "this program already has the file open. Close it, or pass `connection.table(NAME)` as the data"
        return str(error).partition("\n")[0]  # without the statement

    def is_statement_error(self, error: Exception) -> bool:
        return isinstance(error, duckdb.Error) and not isinstance(error, _NOT_THE_STATEMENT)

    def _relation(self, sql: str) -> Any:
        """DuckDB runs any number of statements at once, and a read-only one may still write other files."""
        if len(statements := self.connection.extract_statements(sql)) != 1:
            raise duckdb.ParserException("expected one query, and found several statements")
        return self.connection.sql(statements[0])

    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        return list(self._relation(sql).fetchall())

    def catalog_rows(self, template: str, table: Name) -> Sequence[Sequence[Any]]:
        """Its catalogs share one information_schema, and a file is one catalog."""
        catalog, _, schema = (table[0] or "").rpartition(".")
        is_own = not catalog or catalog.casefold() == self.rows("SELECT current_database()")[0][0].casefold()
        return super().catalog_rows(template, (schema or None, table[1])) if is_own else []

    @contextmanager
    def own_time_zone(self) -> Iterator[None]:
        self.connection.execute("RESET TimeZone")
        try:
            yield
        finally:
            self.connection.execute("SET TimeZone = 'UTC'")

    def fields(self, relation: Relation) -> list[Field]:
        described = self._relation(f"SELECT * FROM {relation.sql} LIMIT 0").description
        return [self._field(name, native) for name, native, *_ in described]

    def _field(self, name: str, native: Any) -> Field:
        if native.id in ("hugeint", "uhugeint", "bignum"):
            digits = f"coalesce(max(length(ltrim(CAST({self.quote(name)} AS VARCHAR), '-'))), 0)"
            return Field(name, types.decimal(MOST_DIGITS, 0), (digits, "0"), number_type, str(native))
        type = types.TEXT if native.id in ("time_ns", "time with time zone") else _plain(data_type(native))
        return Field(name, type, native=str(native))

    def select_item(self, field: Field) -> str:
        return f"CAST({self.quote(field.name)} AS {DIALECT.type_name(field.type)})"

    def batches(self, relation: Relation, fields: Sequence[Field], clauses: str = "") -> Iterator[Batch]:
        result = self._relation(self.copy_query(relation, fields, clauses))
        for batch in result.to_arrow_reader(_BATCH_ROWS):
            yield arrow_batch(batch, fields)


def _plain(type: DataType) -> DataType:
    """With text in place of what a Parquet copy could not hold, such as an interval or a list's 128-bit integers."""
    if type.kind in ("other", "null") or type.bits > 64:
        return types.TEXT
    fields = tuple((key, _plain(inner)) for key, inner in type.fields)
    return type.replace(fields=fields, key=type.key and _plain(type.key), element=type.element and _plain(type.element))
