"""pandas, Polars, Arrow and DuckDB frames. A column is converted to Arrow only when a check reads it."""

from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa

from rowcall.base.errors import SourceError
from rowcall.engines.duckdb.dialect import DIALECT, data_type
from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.duckdb.readers.stream import Stream
from rowcall.plan.helpers import stored_name
from rowcall.plan.table import Table
from rowcall.plan.types import OTHER, DataType
from rowcall.sources.source import Source

# DuckDB gives each thread one batch at a time.
_BATCH_ROWS = 2**17


class FrameTable(Table):
    """`load` gives the columns at some positions as Arrow arrays."""

    engine: DuckDBEngine

    def __init__(
        self,
        engine: DuckDBEngine,
        names: Sequence[object],
        load: Callable[[Sequence[int]], Sequence[Any]],
        count: Callable[[], int],
        schema: Any = None,
    ) -> None:
        super().__init__(engine, "", [(str(name), OTHER) for name in names])
        self._load, self._count = load, count
        self._arrays: dict[int, Any] = {}
        self._native: dict[int, str] = {}
        self._in_view: set[int] | None = None
        if schema is not None:
            self._describe(dict(enumerate(schema.empty_table().columns)))

    def stored_type(self, index: int) -> DataType:
        if index not in self._native:
            self._fetch([index])
            self._describe({index: self._arrays[index]})
        return self.types[index]

    def stored_sql(self, index: int) -> str:
        wanted = DIALECT.type_name(self.types[index])
        return stored_name(index) if self._native[index] == wanted else f"CAST({stored_name(index)} AS {wanted})"

    def relation(self, indexes: Sequence[int]) -> str:
        if self._in_view is None or not self._in_view.issuperset(indexes):
            self._in_view = self.used | set(indexes)
            # A lazy frame is run afresh, since a second run need not give its rows in the same order.
            self._fetch(sorted(self._in_view), afresh=not self._in_view.issubset(self._arrays))
            self.sql = self._register({index: self._arrays[index] for index in self._in_view})
        return super().relation(indexes)

    def _fetch(self, indexes: Sequence[int], afresh: bool = False) -> None:
        if wanted := [index for index in indexes if afresh or index not in self._arrays]:
            self._arrays |= dict(zip(wanted, map(_scannable, self._load(wanted)), strict=True))

    def _describe(self, arrays: dict[int, Any]) -> None:
        empty = {index: _scannable(array.slice(0, 0)) for index, array in arrays.items()}
        described = self.engine.describe(f"SELECT * FROM {self._register(empty)}") if arrays else []
        for index, (_, native) in zip(arrays, described, strict=True):
            self.types[index], self._native[index] = data_type(native), str(native)

    def _register(self, arrays: dict[int, Any]) -> str:
        if not arrays:
            return f"range({self._count()})"
        table = pa.table({stored_name(index): array for index, array in arrays.items()})
        return self.engine.register(Stream.of_table(table, _BATCH_ROWS))


def read(engine: DuckDBEngine, source: Source) -> Table:
    assert source.frame
    data, library = source.frame.data, source.frame.library
    if library == "pandas":
        return _pandas(engine, data)
    if library == "polars":
        return _polars(engine, data)
    if library == "duckdb":
        return _relation(engine, data)
    if hasattr(data, "to_table") and hasattr(data, "count_rows"):
        names = data.schema.names
        return FrameTable(
            engine, names, lambda at: data.to_table([names[i] for i in at]).columns, data.count_rows, data.schema
        )
    if not hasattr(data, "__arrow_c_stream__"):
        raise SourceError(f"cannot read a {type(data).__name__}: give a path, a URL or a frame")
    table = data if isinstance(data, pa.Table) else pa.table(data)
    return FrameTable(engine, table.column_names, lambda at: table.select(at).columns, table.__len__, table.schema)


def _pandas(engine: DuckDBEngine, data: Any) -> Table:
    frame = data.to_frame() if data.ndim == 1 else data
    levels = [i for i, name in enumerate(frame.index.names) if name is not None and name not in frame.columns]
    arrays: dict[int, Any] = {}

    def array(index: int) -> Any:
        if index not in arrays:
            at = index - len(levels)
            arrays[index] = _from_pandas(frame.iloc[:, at] if at >= 0 else frame.index.get_level_values(levels[index]))
        return arrays[index]

    names = [*(frame.index.names[level] for level in levels), *frame.columns]
    return FrameTable(engine, names, lambda at: [array(index) for index in at], frame.__len__)


def _from_pandas(values: Any) -> Any:
    """Arrow looks at every value. A column of mixed objects becomes text, so that none is changed or lost."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        return pa.array([None if null else str(value) for value, null in zip(values, values.isna(), strict=True)])


def _polars(engine: DuckDBEngine, data: Any) -> Table:
    import polars as pl

    lazy = (data.to_frame() if isinstance(data, pl.Series) else data).lazy()

    def arrow(frame: Any) -> Any:
        wide = frame.with_columns(pl.col(pl.Int128).cast(pl.Decimal(38, 0)))
        return _collected(wide).to_arrow(compat_level=pl.CompatLevel.newest())

    def count() -> int:
        return int(_collected(lazy.select(pl.len())).item())

    def _collected(frame: Any) -> Any:
        try:
            return frame.collect()
        except (pl.exceptions.PolarsError, OSError) as error:
            raise SourceError(f"cannot read the Polars frame: {str(error).splitlines()[0]}") from error

    schema = arrow(lazy.limit(0)).schema
    return FrameTable(engine, schema.names, lambda at: arrow(lazy.select(pl.nth(at))).columns, count, schema)


def _relation(engine: DuckDBEngine, relation: Any) -> Table:
    """A relation belongs to the caller's connection, so its rows come over as Arrow."""

    def load(indexes: Sequence[int]) -> Any:
        return relation.project(", ".join(f"#{index + 1}" for index in indexes)).to_arrow_table().columns

    def count() -> int:
        return int(relation.aggregate("count(*)").fetchall()[0][0])

    return FrameTable(engine, relation.columns, load, count, relation.limit(0).to_arrow_table().schema)


def _scannable(array: Any) -> Any:
    """The array in a type that DuckDB reads."""
    if pa.types.is_float16(array.type):
        return array.cast(pa.float32())
    return array.cast(pa.string()) if pa.types.is_decimal256(array.type) else array
