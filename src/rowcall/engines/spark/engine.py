"""The Spark engine, with its readers and shortcuts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

from rowcall.base.errors import QueryError, RowcallError, SourceError
from rowcall.engines.settings import EngineSettings
from rowcall.engines.spark.base import SparkBase
from rowcall.engines.spark.errors import explained
from rowcall.engines.spark.files import address, files_of, glob_escaped, loaded
from rowcall.engines.spark.shortcuts import selection
from rowcall.engines.spark.table import FrameTable
from rowcall.plan.aggregates import Aggregate
from rowcall.plan.planner import Outcomes
from rowcall.plan.row_file import RowFile
from rowcall.plan.table import Table
from rowcall.sources.source import Source
from rowcall.sources.vendors import vendor_of

_LARGE_BYTES = _BYTES_PER_PARTITION = 2**26
# The reader of each format that the executors read. The driver reads any other.
_READERS = {
    "csv": "csv:CsvTable",
    "json": "json:JsonTable",
    **dict.fromkeys(("parquet", "orc", "avro"), "columnar:read"),
    **dict.fromkeys(("delta", "iceberg"), "snapshot:read"),
}
_WEB = re.compile(r"(?i)https?://")


class SparkEngine(SparkBase):
    def __init__(self, settings: EngineSettings, session: Any = None) -> None:
        super().__init__(settings, session)
        self._small: dict[Table, bool] = {}

    def read(self, source: Source) -> Table:
        with explained(source.secrets):
            if source.frame and source.frame.library == "pyspark":
                if source.frame.data.isStreaming:
                    raise SourceError("cannot check a streaming frame: call rowcall.check_batch in foreachBatch")
                return FrameTable(self, source.frame.data)
            if source.frame or _WEB.match(source.path or "") or (source.url and vendor_of(source.url).is_file):
                return _read_with("via_driver:DriverTable", self, source)
            if source.catalog or (source.table and source.names_version and not (source.path or source.url)):
                return _read_with("snapshot:read_from_catalog", self, source)
            if not source.path:
                return _read_with("database:read", self, source)
            files = files_of(self, source)
            if files.format not in _READERS:
                return _read_with("via_driver:DriverTable", self, source)
            return _read_with(_READERS[files.format], files)

    def shortcuts(self, table: Table, asked: Sequence[Aggregate]) -> Outcomes:
        with self._fewer_partitions():
            return selection.take_shortcuts(self.session, table, asked, self.is_small)

    @contextmanager
    def _fewer_partitions(self) -> Iterator[None]:
        """Spark's default has each task write 200 shuffle files, which is a tenth of a run on a modest table."""
        key, default = "spark.sql.shuffle.partitions", 200
        sizes = [sum(file.size for file in table.data_files) for table in self.tables.values()]
        enough = max(sum(sizes) // _BYTES_PER_PARTITION, 2)
        with explained():
            suits = all(sizes) and enough < default and self.session.conf.get(key) == str(default)
        if not (sizes and suits and self.lease.has_one_user):
            yield
            return
        self.lease.configure({key: str(enough)}, override=True)
        try:
            yield
        finally:
            self.lease.configure({key: str(default)}, override=True)

    def is_small(self, table: Table) -> bool:
        if table not in self._small:
            table.prepare([])
            beyond = f"SELECT 1 FROM {table.scan([])} AS t LIMIT 1 OFFSET {selection.SMALL}"
            self._small[table] = sum(file.size for file in table.data_files) < _LARGE_BYTES and not self.fetch(beyond)
        return self._small[table]

    def to_arrow(self, sql: str) -> Any:
        with explained():
            return self.frame(sql).toArrow()

    def to_frame(self, sql: str) -> Any:
        with explained():
            return self.lease.for_caller(self.frame(sql))

    def _write_rows(self, sql: str, location: str, how: RowFile) -> int:
        from rowcall.engines.spark.writers import write_frame

        return write_frame(self.frame(sql), location, how, self.confirm_unchanged)

    def malformed_sql(self, table: Table) -> str:
        if sql := table.malformed_sql():
            return sql
        with explained():  # the driver read this table
            lines = self.session.createDataFrame([(line.text,) for line in table.malformed_lines()], "text string")
        return f"SELECT text FROM {self.register(lines)}"

    def write_parquet(self, sql: str, location: str) -> None:
        try:
            with explained():
                self.frame(sql).write.parquet(address(location))
        except (QueryError, SourceError) as error:
            raise RowcallError(f"cannot write {location}: {error}") from error

    def parquet(self, locations: Sequence[str]) -> str:
        reader = self.session.read.format("parquet").options(recursiveFileLookup=True, mergeSchema=True)
        return self.register(loaded(reader, [glob_escaped(address(location)) for location in locations]))


def _read_with(reader: str, *args: object) -> Table:
    """A module of `readers` is imported when a run first needs it."""
    table: Table = resolve_name(f"{__package__}.readers.{reader}")(*args)
    return table
