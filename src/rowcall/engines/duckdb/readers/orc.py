"""ORC files. Large ones are read in place, and only the columns that a query needs. Others are copied to Parquet."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyorc
from pyarrow import orc

from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.readers.arrow_types import with_leaves
from rowcall.engines.duckdb.readers.parquet import are_many_and_small
from rowcall.engines.duckdb.readers.parquet_copy import parquet_copy
from rowcall.engines.duckdb.readers.via_parquet import Copy, Original, read_through_parquet
from rowcall.plan.nested import Path
from rowcall.plan.table import Table
from rowcall.sources.formats.parquet_footers import Footer, is_spark_duration
from rowcall.sources.source import Source
from rowcall.sources.storage import File

WORTH_STREAMING = 2**23  # bytes; below this, a copy is made before `pyarrow.dataset` is imported

_BATCH_VALUES = 2**18  # pyarrow reads 32 batches ahead
_SPECIAL_NAME = re.compile(r"__.*|.*[.`].*|", re.DOTALL)  # pyarrow asks for columns by name, and may misread these


def read(engine: DuckDBBase, source: Source, files: Sequence[File]) -> Table:
    sizes = [file.size for file in files]
    is_large = sum(sizes) >= WORTH_STREAMING and not are_many_and_small(sizes)
    return read_through_parquet(engine, source, files, "ORC", partial(_copy, is_large=is_large))


def _copy(engine: DuckDBBase, opened: Any, is_large: bool) -> Copy:
    file = orc.ORCFile(opened)
    schema = pa.schema(list(file.schema))
    spark_types = [(field.metadata or {}).get(b"spark.sql.catalyst.type", b"").decode() for field in schema]
    units = tuple(((at,), "us") for at, type in enumerate(spark_types) if is_spark_duration(type))
    chars = tuple((path, "char") for path in _char_paths(opened))
    julian = file.writer == "ORC_JAVA"  # that library's default calendar
    footer = Footer(units + chars, julian=julian, julian_int96=julian)
    try:
        if is_large and len({name for name in schema.names if not _SPECIAL_NAME.fullmatch(name)}) == len(schema):
            batches = partial(_batches, opened.name, schema, file.nrows)
            for _ in batches(_with_timestamps(schema)):  # their values decide their type
                pass
            return Copy(parquet_copy(engine, schema, []), footer, Original(schema, batches))
        return Copy(parquet_copy(engine, schema, map(file.read_stripe, range(file.nstripes))), footer)
    except pa.ArrowInvalid:
        if not _with_timestamps(schema):
            raise
    # pyarrow holds timestamps in nanoseconds, which reach only from 1677 to 2262.
    schema = pa.schema([(field.name, with_leaves(field.type, _in_parts)) for field in schema])
    return Copy(parquet_copy(engine, schema, _stripes(file, opened, schema)), footer._replace(has_int96=True))


def _with_timestamps(schema: Any) -> list[int]:
    return [at for at, field in enumerate(schema) if "timestamp[" in str(field.type)]


def _batches(path: str, schema: Any, rows: int, columns: Sequence[int]) -> Iterator[Any]:
    """A stripe may hold millions of rows. Unlike `read_stripe`, this reads a few at a time, on a thread of its own."""
    if not columns:
        for start in range(0, rows, _BATCH_VALUES):
            yield pa.record_batch([pa.nulls(min(_BATCH_VALUES, rows - start))], [""]).select([])
        return
    from pyarrow import dataset

    yield from (
        dataset.OrcFileFormat()
        .make_fragment(pa.OSFile(path))
        .to_batches(
            columns=[schema.field(at).name for at in columns],
            batch_size=max(_BATCH_VALUES // max(len(columns), 8), 1024),
            batch_readahead=0,
            use_threads=False,
        )
    )


def _char_paths(opened: Any) -> list[Path]:
    """The paths of the CHAR(n) columns, which pyarrow reports as ordinary strings."""

    def inside(type: Any, path: Path) -> list[Path]:
        if isinstance(type, pyorc.Struct):
            return [each for at, field in enumerate(type.fields.values()) for each in inside(field, (*path, at))]
        if isinstance(type, pyorc.Map):
            return inside(type.key, (*path, 0, 0)) + inside(type.value, (*path, 0, 1))
        if isinstance(type, pyorc.Array):
            return inside(type.type, (*path, 0))
        return [path] if isinstance(type, pyorc.Char) else []

    with open(opened.name, "rb") as again:
        return inside(pyorc.Reader(again, column_indices=[]).schema, ())


def _in_parts(type: Any) -> Any:
    """A timestamp as a day and a time, which is how Parquet's INT96 is read too."""
    if not pa.types.is_timestamp(type):
        return None
    return pa.struct([("utc_date" if type.tz else "date", pa.date32()), ("time", pa.time64("ns"))])


def _stripes(file: Any, opened: Any, schema: Any) -> Iterator[Any]:
    """pyorc reads the columns that hold timestamps, a value at a time, and pyarrow the others."""

    class Parts(pyorc.converters.TimestampConverter):
        @staticmethod
        def from_orc(seconds: int, nanoseconds: int, timezone: Any) -> Any:
            return seconds // 86400, seconds % 86400 * 10**9 + nanoseconds

    class Days(pyorc.converters.DateConverter):
        @staticmethod
        def from_orc(days: int) -> Any:
            return days

    with_timestamps = _with_timestamps(file.schema)
    others = [at for at in range(len(schema)) if at not in with_timestamps]
    converters: Any = {pyorc.TypeKind.TIMESTAMP: Parts, pyorc.TypeKind.DATE: Days}
    with open(opened.name, "rb") as again:
        reader = pyorc.Reader(again, column_indices=with_timestamps, converters=converters)
        for number in range(file.nstripes):
            rows, rest = iter(reader.read_stripe(number)), file.read_stripe(number, others).columns if others else []
            start = 0
            while batch := list(islice(rows, 2**16)):
                columns = {at: column.slice(start, len(batch)) for at, column in zip(others, rest, strict=True)}
                for at, values in zip(with_timestamps, zip(*batch, strict=True), strict=True):
                    columns[at] = pa.array(values, schema[at].type)
                start += len(batch)
                yield pa.record_batch([columns[at] for at in range(len(schema))], schema.names)
