"""Tables that Spark reads: any frame, and the files of a source."""

from collections.abc import Sequence
from typing import Any

from rowcall.engines.files_table import FilesTable
from rowcall.engines.spark.base import SparkBase
from rowcall.engines.spark.dialect import DIALECT, data_type
from rowcall.engines.spark.files import Files
from rowcall.plan import expr, nested
from rowcall.plan.engine import Fields
from rowcall.plan.table import Table
from rowcall.plan.types import DURATION, SECONDS, DataType
from rowcall.sources.column_names import distinct_names, repeated_names
from rowcall.sources.formats.char_padding import char_units
from rowcall.sources.formats.stored_units import with_units
from rowcall.sources.storage import File

_seconds = expr.Function(
    "seconds", DURATION, f"CAST(CAST({{0}} AS INTERVAL DAY TO SECOND) AS {DIALECT.type_name(SECONDS)})"
)


class FrameTable(Table):
    """Its view has the frame's columns as `c0`, `c1`…"""

    engine: SparkBase

    def __init__(self, engine: SparkBase, frame: Any) -> None:
        self.native = [field.dataType for field in frame.schema.fields]
        self._chars = char_units([field.metadata for field in frame.schema.fields])
        fields = list(zip(distinct_names(frame.columns), map(data_type, self.native), strict=True))
        super().__init__(engine, engine.register(by_position(frame)), fields)
        self.ambiguous |= repeated_names([frame.columns])

    def stored_sql(self, index: int) -> str:
        column = expr.name(in_our_type(f"c{index}", self.native[index]), self.types[index])
        return DIALECT.sql(with_units(column, index, self._chars))


class UriFilesTable(FilesTable):
    """Its SQL gives each row's file as `uri`."""

    engine: SparkBase

    def __init__(self, files: Files, sql: str, fields: Fields) -> None:
        super().__init__(files.engine, files.source, files.all, sql, fields)
        self._files, self.file_sql = files, files.path_sql("uri")

    def folder_sql(self, index: int) -> str:
        return self._files.folder_sql("uri", self.names[index])

    def with_tags(self, files: Sequence[File]) -> Sequence[File]:
        """The driver cannot ask for the tags of files that only Spark can reach."""
        return super().with_tags(files) if self._files.driver_reads else files


def by_position(frame: Any) -> Any:
    """Adds a dummy column, because dropping a view equal to a caller's frame would drop its cache too."""
    return frame.toDF(*(f"c{i}" for i in range(len(frame.columns)))).selectExpr("*", "0 AS rc_none")


def in_our_type(column: str, native: Any) -> str:
    """Timestamps with no zone are in UTC, text has no collation, and an interval of days to seconds is its seconds.

    Types that rowcall lacks become text.
    """
    type: DataType = data_type(native)
    if type.kind == "float":  # or a filter would go to the files' statistics, which leave NaN out
        return f"({column} * 1)"
    type_name = native.simpleString()
    if "interval" in type_name:
        value = nested.changed(
            expr.name(column, type), lambda part, _: _seconds(part) if part.type == DURATION else None
        )
        column = DIALECT.sql(value)
    if "timestamp_ntz" in type_name or "collate" in type_name or any(inner.kind == "other" for inner in type.walk()):
        return f"CAST({column} AS {DIALECT.type_name(type)})"
    return column


def precision_error(name: str, type: DataType) -> str:
    """SQL that raises an error when it is evaluated. It replaces values that Spark would truncate."""
    problem = DIALECT.string(f"{name} has times finer than a microsecond, which Spark cannot hold")
    return f"CAST(raise_error({problem}) AS {DIALECT.type_name(type)})"


def union(queries: list[str]) -> str:
    return f"({' UNION ALL '.join(f'({query})' for query in queries)})"
