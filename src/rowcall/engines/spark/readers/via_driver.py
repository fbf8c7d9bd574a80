"""Small sources that only the driver can reach: its frames, workbooks, SQLite files and web addresses.

The embedded engine reads them, and their rows are sent to the cluster.
"""

from collections.abc import Iterator
from datetime import UTC
from decimal import Decimal
from typing import Any

from rowcall.base.errors import SourceError
from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.duckdb.readers.old_timestamps import is_finer
from rowcall.engines.settings import EngineSettings
from rowcall.engines.spark.base import SparkBase
from rowcall.engines.spark.dialect import DIALECT
from rowcall.engines.spark.table import precision_error
from rowcall.plan.expr import TRUE
from rowcall.plan.line_counts import BadLine, Defects
from rowcall.plan.query import numbered, select
from rowcall.plan.subqueries import stored
from rowcall.plan.table import Table
from rowcall.plan.types import DataType
from rowcall.sources.formats.parquet_footers import Footer
from rowcall.sources.source import Source
from rowcall.sources.text.type_inference.inference import TextTypeInference

MOST_CELLS = 10_000_000


class DriverTable(Table):
    def __init__(self, engine: SparkBase, source: Source) -> None:
        local = engine.cleanup.enter_context(DuckDBEngine(EngineSettings()))
        self.original = original = local.open(source)
        engine.listings |= local.listings
        engine.snapshots |= local.snapshots
        types = [original.stored_type(index) for index in range(len(original.names))]
        most = MOST_CELLS // max(len(types), 1)
        original.prepare(range(len(types)))
        rows = local.fetch(f"{select(original, numbered('c', map(stored, range(len(types)), types)))} LIMIT {most + 1}")
        if len(rows) > most:
            raise SourceError(f"{source} is too large to send to Spark ({MOST_CELLS:,} cells). Use --engine duckdb")
        sent = ", ".join(f"c{i} {DIALECT.type_name(type)}" for i, type in enumerate(types))
        rows = [tuple(map(_sendable, row, types)) for row in rows]
        # The rows pass through Spark's Python workers, and a failed query can kill a worker that the next one reuses.
        # Filling the cache now keeps those workers out of every later query.
        cached = engine.materialize(f"SELECT * FROM {engine.register(engine.session.createDataFrame(rows, sent))}")
        engine.fetch(f"SELECT count(*) FROM {cached}")
        super().__init__(engine, cached, list(zip(original.names, types, strict=True)))
        fine = [i for i, type in enumerate(types) if any(t.is_temporal and t.precision for t in type.walk())]
        tests = {i: select(original, {"v": TRUE}, where=is_finer(stored(i, types[i]), Footer())) for i in fine}
        self._too_fine = {i for i, sql in tests.items() if local.fetch(f"{sql} LIMIT 1")}
        self.is_text, self.ambiguous = original.is_text, original.ambiguous
        if isinstance(theirs := original.inference, TextTypeInference):
            self.inference = TextTypeInference(self, theirs.source, theirs.typeless, theirs.decimal_hints)
            self.inference.unreadable = theirs.unreadable

    def stored_sql(self, index: int) -> str:
        return precision_error(self.names[index], self.types[index]) if index in self._too_fine else f"c{index}"

    def defects(self) -> Defects:
        return self.original.defects()

    def malformed_lines(self) -> Iterator[BadLine]:
        return self.original.malformed_lines()


def _sendable(value: Any, type: DataType) -> Any:
    if value is None:
        return None
    if type.key and type.element:
        return {_sendable(key, type.key): _sendable(item, type.element) for key, item in value.items()}
    if type.element:
        return [_sendable(item, type.element) for item in value]
    if type.kind == "struct":
        return tuple(_sendable(value[key], inner) for key, inner in type.fields)
    if type.kind == "timestamp":  # or PySpark would take it to be in the machine's zone
        return value.replace(tzinfo=UTC)
    spelt = DIALECT.type_name(type)
    return str(value) if spelt == "STRING" else Decimal(value) if spelt.startswith("DECIMAL") else value
