"""pandas, Polars, Arrow and DuckDB frames. A column is converted to Arrow only when a check reads it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pyarrow as pa

from rowcall.base.errors import SourceError
from rowcall.engines.duckdb.arrow_stream import Stream
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.dialect import DIALECT, data_type
from rowcall.engines.duckdb.readers.arrow_types import has_fine_times, scannable
from rowcall.plan.expr import name
from rowcall.plan.subqueries import stored_name
from rowcall.plan.table import Table
from rowcall.plan.types import OTHER, DataType
from rowcall.sources.formats.arrow_schema import Units, units_in
from rowcall.sources.formats.stored_units import with_units
from rowcall.sources.source import Source

# DuckDB gives each thread one batch at a time.
_BATCH_ROWS = 2**17
# DuckDB's types that would reach Arrow changed, or as bytes of its own. They are read as text.
_LOST_IN_ARROW = ("uhugeint", "bignum", "bit", "time with time zone", "variant")


class FrameTable(Table):
    """`arrays` gives the columns at some positions as Arrow arrays."""

    engine: DuckDBBase

    def __init__(
        self,
        engine: DuckDBBase,
        names: Sequence[object],
        arrays: Callable[[Sequence[int]], Sequence[Any]],
        count: Callable[[], int],
        schema: Any = None,
    ) -> None:
        super().__init__(engine, "", [(str(each), OTHER) for each in names])
        self._arrays_at, self._count = arrays, count
        self._arrays: dict[int, Any] = {}
        self._values: dict[int, str] = {}  # the SQL for each column that has been described
        self._units: dict[int, Units] = {}
        self._in_view: set[int] | None = None
        if schema is not None:
            known = {at: field.type for at, field in enumerate(schema) if not has_fine_times(field.type)}
            self._describe({at: self._scannable(at, pa.chunked_array([], type)) for at, type in known.items()})

    def stored_type(self, index: int) -> DataType:
        if index not in self._values:
            self._fetch([index])
            self._describe({index: self._arrays[index]})
        return self.types[index]

    def stored_sql(self, index: int) -> str:
        self.stored_type(index)
        return self._values[index]

    def _load(self, indexes: Sequence[int]) -> None:
        if self._in_view is None or not self._in_view.issuperset(indexes):
            self._in_view = self.used.union(indexes, self._in_view or ())
            # A lazy frame is run afresh, since a second run need not give its rows in the same order.
            self._fetch(sorted(self._in_view), afresh=not self._in_view.issubset(self._arrays))
            self.sql = self._register({index: self._arrays[index] for index in self._in_view})

    def _fetch(self, indexes: Sequence[int], afresh: bool = False) -> None:
        if wanted := [index for index in indexes if afresh or index not in self._arrays]:
            for index, array in zip(wanted, self._arrays_at(wanted), strict=True):
                self._arrays[index] = self._scannable(index, array)

    def _scannable(self, index: int, array: Any) -> Any:
        """The array in a type that DuckDB reads with no loss. Records the units that the conversion drops."""
        self._units[index] = units_in(pa.schema([("", array.type)]).serialize().to_pybytes())
        try:
            return scannable(array)
        except pa.ArrowException as error:
            raise SourceError(f"cannot read the column {self.names[index]}, of type {array.type}: {error}") from error

    def _describe(self, arrays: dict[int, Any]) -> None:
        empty = {index: array.slice(0, 0) for index, array in arrays.items()}
        described = self.engine.describe(f"SELECT * FROM {self._register(empty)}") if arrays else []
        for index, (_, native) in zip(arrays, described, strict=True):
            value = with_units(name(stored_name(index), data_type(native)), 0, self._units[index])
            sql, wanted = DIALECT.sql(value), DIALECT.type_name(value.type)
            self.types[index] = value.type
            self._values[index] = sql if str(native) == wanted else f"CAST({sql} AS {wanted})"

    def _register(self, arrays: dict[int, Any]) -> str:
        if not arrays:
            return f"range({self._count()})"
        table = pa.table({stored_name(index): array for index, array in arrays.items()})
        return self.engine.register(Stream.of_table(table, _BATCH_ROWS))


def read(engine: DuckDBBase, source: Source) -> Table:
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


def _pandas(engine: DuckDBBase, data: Any) -> Table:
    from rowcall.engines.duckdb.readers.pandas_columns import from_pandas

    frame = data.to_frame() if data.ndim == 1 else data
    levels = [i for i, level in enumerate(frame.index.names) if level is not None and level not in frame.columns]
    arrays: dict[int, Any] = {}

    def array(index: int) -> Any:
        if index not in arrays:
            at = index - len(levels)
            arrays[index] = from_pandas(frame.iloc[:, at] if at >= 0 else frame.index.get_level_values(levels[index]))
        return arrays[index]

    names = [*(frame.index.names[level] for level in levels), *frame.columns]
    return FrameTable(engine, names, lambda at: [array(index) for index in at], frame.__len__)


def _polars(engine: DuckDBBase, data: Any) -> Table:
    import polars as pl

    lazy = (data.to_frame() if isinstance(data, pl.Series) else data).lazy()

    def arrow(frame: Any) -> Any:
        """Arrow has no integers of 128 bits, and would get only the addresses of Python objects."""
        collected = collect(frame)
        casts = {key: new for key, type in collected.schema.items() if (new := narrowed(type)) != type}
        objects = [column for column in collected if column.dtype == pl.Object]
        texts = [pl.Series(c.name, [None if v is None else str(v) for v in c.to_list()], pl.String) for c in objects]
        return collect(collected.with_columns(texts).lazy().cast(casts)).to_arrow(compat_level=pl.CompatLevel.newest())

    def narrowed(type: Any) -> Any:
        if isinstance(type, pl.Struct):
            return pl.Struct({field.name: narrowed(field.dtype) for field in type.fields})
        if isinstance(type, pl.List | pl.Array):
            return type if narrowed(type.inner) == type.inner else pl.List(narrowed(type.inner))
        return pl.Decimal(38, 0) if str(type) in ("Int128", "UInt128") else type

    def count() -> int:
        return int(collect(lazy.select(pl.len())).item())

    def collect(frame: Any) -> Any:
        try:
            return frame.collect()
        except (pl.exceptions.PolarsError, OSError) as error:
            raise SourceError(f"cannot read the Polars frame: {str(error).splitlines()[0]}") from error

    schema = arrow(lazy.limit(0)).schema
    return FrameTable(engine, schema.names, lambda at: arrow(lazy.select(pl.nth(at))).columns, count, schema)


def _relation(engine: DuckDBBase, relation: Any) -> Table:
    """A relation belongs to the caller's connection, so its rows come over as Arrow."""
    types = relation.types

    def column(index: int) -> str:
        return f"CAST(#{index + 1} AS VARCHAR)" if types[index].id in _LOST_IN_ARROW else f"#{index + 1}"

    def selected(indexes: Iterable[int]) -> Any:
        return relation.project(", ".join(map(column, indexes)))

    def count() -> int:
        return int(relation.aggregate("count(*)").fetchall()[0][0])

    schema = selected(range(len(relation.columns))).limit(0).to_arrow_table().schema
    return FrameTable(engine, relation.columns, lambda at: selected(at).to_arrow_table().columns, count, schema)
