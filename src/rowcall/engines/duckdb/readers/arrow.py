"""Formats that their own libraries read. Their rows stream into a Parquet copy, which DuckDB then reads by column."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from rowcall.base.errors import RowcallError, SourceError
from rowcall.base.secrets import redact_url
from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.duckdb.readers.parquet import ParquetTable
from rowcall.sources import storage
from rowcall.sources.scratch import scratch_file
from rowcall.sources.source import Source
from rowcall.sources.storage import File

Batches = tuple[Any, Iterable[Any]]  # an Arrow schema, and record batches that have it


def read_through_parquet(
    engine: DuckDBEngine, source: Source, files: Sequence[File], format: str, batches: Callable[[Any], Batches]
) -> ParquetTable:
    """`batches` reads one open file."""
    paths = []
    for file in files:
        name = redact_url(file.path)
        if not file.size:
            raise SourceError(f"{name} is empty")
        with storage.open_file(storage.local_copy(file, engine.folder)) as opened:
            try:
                paths.append(parquet_copy(engine, *batches(opened)))
            except RowcallError:
                raise
            except Exception as error:  # on damaged bytes, these libraries raise errors of every class
                cause = str(error).partition("\n")[0] or type(error).__name__
                raise SourceError(f"{name} is cut off, damaged or not {format}: {cause}") from error
    return ParquetTable(engine, source, files, paths)


def parquet_copy(engine: DuckDBEngine, schema: Any, batches: Iterable[Any]) -> str:
    wanted = pa.schema([field.with_type(_storable(field.type)) for field in schema])
    with scratch_file(engine.folder) as copy, pq.ParquetWriter(copy, wanted, store_schema=False) as writer:
        for batch in batches:
            columns = [column.cast(field.type) for column, field in zip(batch.columns, wanted, strict=True)]
            writer.write_batch(pa.record_batch(columns, schema=wanted))
        return str(copy.name)


def _storable(type: Any) -> Any:
    """A decimal too long for DuckDB becomes text."""
    if pa.types.is_decimal(type) and type.precision > 38:
        return pa.string()
    if pa.types.is_struct(type):
        return pa.struct([field.with_type(_storable(field.type)) for field in type])
    if pa.types.is_map(type):
        return pa.map_(_storable(type.key_type), _storable(type.item_type))
    return pa.list_(_storable(type.value_type)) if pa.types.is_list(type) or pa.types.is_large_list(type) else type
