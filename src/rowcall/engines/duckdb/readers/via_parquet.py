"""Formats that their own libraries read. Their rows stream into a Parquet copy, which DuckDB then reads by column.

Where a library can read single columns, the copy may have only the schema. Each query then streams what it needs.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from rowcall.base.errors import RowcallError, SourceError
from rowcall.base.secrets import redact_url
from rowcall.engines.duckdb.arrow_stream import Stream
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.readers.arrow_types import as_type, parquet_type
from rowcall.engines.duckdb.readers.parquet import Group, ParquetTable
from rowcall.plan.aggregates import Aggregate, Scalar
from rowcall.plan.planner import Outcomes, plain_queries
from rowcall.sources import storage
from rowcall.sources.formats.parquet_footers import Footer
from rowcall.sources.source import Source
from rowcall.sources.storage import File


class Original(NamedTuple):
    schema: Any
    batches: Callable[[Sequence[int]], Iterator[Any]]  # of the columns at some positions, which may be none


class Copy(NamedTuple):
    path: str  # of a `parquet_copy`
    footer: Footer  # what the original says of its values
    original: Original | None = None  # where the rows are, if the copy has none


class StreamedTable(ParquetTable):
    """Files with the same schema and footer must all have their rows in their copies, or all in their originals."""

    def __init__(
        self, engine: DuckDBBase, source: Source, files: Sequence[File], format: str, copies: Sequence[Copy]
    ) -> None:
        self._format = format
        self._originals = {number: copy.original for number, copy in enumerate(copies) if copy.original}
        self._views: dict[object, str] = {}
        self._error: SourceError | None = None
        super().__init__(engine, source, files, [each.path for each in copies], known=[each.footer for each in copies])

    def pushdown(self, asked: Sequence[Aggregate]) -> Outcomes:
        """Counts and sums take one plain scan. Their shortcuts would decode some of the columns twice."""
        return plain_queries(self, [each for each in asked if isinstance(each, Scalar) and not each.by])

    def _rows(self, group: Group, numbers: Sequence[int], columns: Collection[int]) -> str:
        if self._originals.keys().isdisjoint(numbers):
            return super()._rows(group, numbers, columns)
        wanted = sorted(columns)
        if (key := (tuple(numbers), tuple(wanted))) not in self._views:
            stored = self._originals[numbers[0]].schema
            fields = [(f"c{at}", parquet_type(stored.field(at).type)) for at in wanted]
            schema = pa.schema([*fields, ("file_index", pa.int32())])
            self._views[key] = self.engine.register(Stream.of_batches(schema, partial(self._read, *key, schema)))
        values = {at: f"CAST(c{at} AS {group.native[at]})" for at in wanted}
        in_place = "".join(f"{values.get(at, 'NULL')}, " for at in range(max(wanted, default=-1) + 1))
        return f"(SELECT {in_place}file_index FROM {self._views[key]})"

    def _read(self, numbers: Sequence[int], columns: Sequence[int], schema: Any) -> Iterator[Any]:
        try:
            for index, number in enumerate(numbers):
                with _explained(self._files[number], self._format):
                    for batch in self._originals[number].batches(columns):
                        batch.validate(full=True)  # DuckDB takes it on trust that text is UTF-8
                        arrays = [
                            *map(as_type, batch.columns, schema.types),
                            pa.repeat(pa.scalar(index, "i4"), len(batch)),
                        ]
                        yield pa.record_batch(arrays, schema=schema)
        except SourceError as error:
            self._error = error
            raise

    def _repair(self, error: str) -> bool:
        """DuckDB makes the error of a stream that of the query."""
        if self._error:
            raise self._error
        return super()._repair(error)


def read_through_parquet(
    engine: DuckDBBase, source: Source, files: Sequence[File], format: str, copy: Callable[[DuckDBBase, Any], Copy]
) -> ParquetTable:
    """`copy` copies one open file."""
    copies = []
    for file in files:
        if not file.size:
            raise SourceError(f"{redact_url(file.path)} is empty")
        with storage.open_file(storage.local_copy(file, engine.folder)) as opened, _explained(file, format):
            copies.append(copy(engine, opened))
    if any(each.original for each in copies):
        return StreamedTable(engine, source, files, format, copies)
    return ParquetTable(engine, source, files, [each.path for each in copies], known=[each.footer for each in copies])


@contextmanager
def _explained(file: File, format: str) -> Iterator[None]:
    try:
        yield
    except RowcallError:
        raise
    except Exception as error:  # on damaged bytes, these libraries raise errors of every class
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise SourceError(f"{redact_url(file.path)} is cut off, damaged or not {format}: {cause}") from error
