"""A Spark frame as a table."""

from typing import TYPE_CHECKING, Any

from rowcall.engines.spark.dialect import DIALECT, data_type
from rowcall.plan.helpers import FILE, stored_name
from rowcall.plan.table import Table

if TYPE_CHECKING:
    from rowcall.engines.spark.engine import SparkEngine

FILE_COLUMN = stored_name(FILE)


class SparkTable(Table):
    """Its view knows the columns by position. A last column named `FILE_COLUMN` tells each row's file."""

    engine: "SparkEngine"

    def __init__(self, engine: "SparkEngine", frame: Any) -> None:
        self.native = list(frame.schema.fields)
        if self.native and self.native[-1].name == FILE_COLUMN:
            self.file_sql = self.native.pop().name
        aliases = [*map(stored_name, range(len(self.native))), *filter(None, [self.file_sql])]
        fields = [(field.name, data_type(field.dataType)) for field in self.native]
        super().__init__(engine, engine.register(frame.toDF(*aliases)), fields)

    def stored_sql(self, index: int) -> str:
        column, type = stored_name(index), self.types[index]
        if type.kind == "float":  # or a filter would go to the files' statistics, which leave NaN out
            return f"({column} * 1)"
        native = self.native[index].dataType.simpleString()
        if "timestamp_ntz" in native or "collate" in native or any(t.kind in ("time", "other") for t in type.walk()):
            return f"CAST({column} AS {DIALECT.type_name(type)})"
        return column
