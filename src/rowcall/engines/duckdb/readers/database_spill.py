"""Keeps a database's rows in temporary Parquet files, so that memory stays flat however many there are."""

import glob
import os
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from rowcall.base.errors import OutOfMemory, QueryError
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.dialect import DIALECT
from rowcall.plan import types
from rowcall.plan.types import DataType
from rowcall.sources.databases.base import Batch, Lines

_QUICK_TO_WRITE = "FORMAT parquet, COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 256, WRITE_BLOOM_FILTER false"


class Spill:
    def __init__(self, engine: DuckDBBase, columns: Mapping[str, DataType]) -> None:
        self.engine, self.folder = engine, tempfile.mkdtemp(dir=engine.folder)
        self.names, self.inputs = list(columns), {f"c{i}": type for i, type in enumerate(columns.values())}

    def store(self, batches: Iterable[Batch]) -> str:
        """The SQL that reads the rows. Each batch becomes a file while the next one arrives."""
        paths: list[str] = []
        writing: Future[None] | None = None
        with ThreadPoolExecutor(1) as writer:
            for batch in batches:
                if writing:
                    writing.result()
                paths.append(os.path.join(self.folder, f"{len(paths)}.parquet"))
                writing = writer.submit(self._write, batch, paths[-1])
        if writing is None:
            nulls = ", ".join(f"NULL AS {name}" for name in self.inputs)
            return f"(SELECT {self._outputs((), False)} FROM (SELECT {nulls}) LIMIT 0)"
        writing.result()
        return f"read_parquet([{', '.join(map(_path_sql, paths))}], hive_partitioning = false)"

    def _outputs(self, texts: Collection[str], eras: bool) -> str:
        """`texts` are the inputs whose values arrive as text."""
        values = (
            _typed(given, type, eras) if given in texts else f"CAST({given} AS {DIALECT.type_name(type)})"
            for given, type in self.inputs.items()
        )
        return ", ".join(f"{value} AS {name}" for value, name in zip(values, self.names, strict=True))

    def _write(self, batch: Batch, path: str) -> None:
        with self._readable(batch) as (rows, texts):
            outputs = self._outputs(texts, eras=isinstance(batch, Lines) and b" BC" in batch.data)
            sql = f"COPY (SELECT {outputs} FROM {rows}) TO {DIALECT.string(path)} ({_QUICK_TO_WRITE})"
            try:
                [(written,)] = self.engine.fetch(sql)
            except OutOfMemory as error:
                raise ValueError(error) from None
            except QueryError:
                raise ValueError("a value does not fit its column's type") from None  # DuckDB would quote it
        if isinstance(batch, Lines) and written != batch.rows:
            raise ValueError(f"the server sent {batch.rows:,} rows, which were read as {written:,}")

    @contextmanager
    def _readable(self, batch: Batch) -> Iterator[tuple[str, Collection[str]]]:
        if not isinstance(batch, Lines):
            table = batch()
            view = self.engine.register(table)
            yield (
                view,
                [field.name for field in table.schema if re.fullmatch(r"(large_)?string(_view)?", str(field.type))],
            )
            self.engine.connection.unregister(view)
            return
        path = os.path.join(self.folder, "batch.csv")
        with open(path, "wb") as file:
            file.write(",".join(self.inputs).encode() + b"\n")  # or a value's byte order mark would be dropped
            file.write(batch.data)
            size = file.tell() + 1
        columns = {
            name: DIALECT.type_name(type if type.is_number else types.TEXT) for name, type in self.inputs.items()
        }
        quote = DIALECT.string(batch.quote)
        rows = rf"""read_csv(
            {_path_sql(path)}, columns = {columns}, auto_detect = false, header = true, hive_partitioning = false,
            quote = {quote}, escape = {quote}, new_line = '\n', allow_quoted_nulls = false, parallel = false,
            max_line_size = {size}, buffer_size = {size})"""
        yield rows, self.inputs
        os.remove(path)


def _path_sql(path: str) -> str:
    return DIALECT.string(glob.escape(path))


def _typed(text: str, type: DataType, eras: bool) -> str:
    """The value that a database's text stands for. With `eras`, a date may end in `BC`."""
    if type.kind == "list":
        depth = sum(inner.kind == "list" for inner in type.walk())
        return _typed_elements(f"CAST(CAST({text} AS JSON) AS VARCHAR{'[]' * depth})", type, depth, eras)
    if type == types.BINARY:
        return rf"unhex(ltrim({text}, '\x'))"
    if type.is_temporal and eras:
        text = rf"if(ends_with({text}, ' BC'), regexp_replace({text}, '^(\S+)(.*) BC', '\1 (BC)\2'), {text})"
    if type.zoned:
        text = f"CAST({text} AS TIMESTAMPTZ)"
    return f"CAST({text} AS {DIALECT.type_name(type)})"


def _typed_elements(texts: str, type: DataType, depth: int, eras: bool) -> str:
    if not type.element:
        return _typed(texts, type, eras)
    element = _typed_elements(f"e{depth}", type.element, depth - 1, eras)
    return f"list_transform({texts}, lambda e{depth}: {element})"
