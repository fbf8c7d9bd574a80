"""The embedded engine, with its readers and shortcuts."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from rowcall.base.errors import RowcallError, SourceError
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.dialect import DIALECT
from rowcall.engines.duckdb.table import path_list
from rowcall.engines.settings import EngineSettings
from rowcall.plan.aggregates import Aggregate
from rowcall.plan.planner import Outcomes
from rowcall.plan.table import Table
from rowcall.sources import storage
from rowcall.sources.files import data_files
from rowcall.sources.source import Source
from rowcall.sources.table_formats import TableFolder
from rowcall.sources.versions import listing_of

if TYPE_CHECKING:
    from rowcall.plan.row_file import RowFile


class DuckDBEngine(DuckDBBase):
    def __init__(self, settings: EngineSettings) -> None:
        super().__init__(settings)
        self._no_tables: set[TableFolder] = set()

    def read(self, source: Source) -> Table:
        if source.frame or source.url:
            return self._read_with("frame" if source.frame else "database", source)
        if source.catalog:
            return self._read_with("snapshot", source.replace(format="iceberg"), [])
        if not source.path:
            raise SourceError(f'{source} has no "path" or "url". A table of Spark\'s catalog needs --engine spark')
        listed = data_files(source, self._no_tables)
        if listed.is_table:
            return self._read_with("snapshot", source.replace(format=listed.format), listed.files)
        self.listings[source] = listing_of(source, listed.files)
        return self._read_with(listed.format, source, listed.files)

    def _read_with(self, reader: str, source: Source, *files: Sequence[storage.File]) -> Table:
        """A module of `readers` is imported when a run first needs it."""
        table: Table = import_module(f"{__package__}.readers.{reader}").read(self, source, *files)
        return table

    def shortcuts(self, table: Table, asked: Sequence[Aggregate]) -> Outcomes:
        from rowcall.engines.duckdb.shortcuts.selection import take_shortcuts

        return take_shortcuts(self, table, asked)

    def to_arrow(self, sql: str) -> Any:
        with self._in_order():
            self.fetch(f"CREATE TEMP TABLE rowcall_rows AS {sql}")  # `fetch` explains errors and repairs sources
        try:
            return self.connection.sql("FROM rowcall_rows").to_arrow_table()
        finally:
            self.drop("rowcall_rows")

    def _write_rows(self, sql: str, location: str, how: "RowFile") -> int:
        from rowcall.engines.duckdb.writers import copy_sql

        described = self.describe(sql)
        with storage.writing(location) as draft, self._in_order():
            try:
                [(written,)] = self.fetch(copy_sql(sql, described, draft, how))
            except SourceError as error:
                raise RowcallError(f"cannot write {location}: {str(error).replace(draft, location)}") from error
            self.confirm_unchanged()
        return int(written)

    def malformed_sql(self, table: Table) -> str:
        from rowcall.engines.duckdb.writers import texts_sql

        return texts_sql((line.text for line in table.malformed_lines()), self.folder)

    def write_parquet(self, sql: str, location: str) -> None:
        with storage.writing(f"{location}/part-0.parquet") as draft, self.unordered():
            self.fetch(f"COPY ({sql}) TO {DIALECT.string(draft)} (FORMAT parquet, USE_TMP_FILE false)")

    def parquet(self, locations: Sequence[str]) -> str:
        files = [file for location in locations for file in _parquet_files(location)]
        paths = path_list(storage.local_copy(file, self.folder) for file in files)
        return f"read_parquet({paths}, union_by_name = true, hive_partitioning = false)"


def _parquet_files(folder: str) -> list[storage.File]:
    if files := [file for file in storage.find(folder) if file.path.endswith(".parquet")]:
        return files
    raise SourceError(f"{folder} has no Parquet file")
