"""DuckDB's SQL dialect, and the mapping between its types and rowcall's."""

import json
from collections.abc import Sequence
from typing import Any, ClassVar

from rowcall.engines.duckdb.spellings import SPELLINGS
from rowcall.engines.spellings import EngineDialect
from rowcall.plan import types
from rowcall.plan.expr import LITERAL, Expr
from rowcall.plan.types import DataType

_LONG_LIST = 1000
_INTEGERS = {8: "TINYINT", 16: "SMALLINT", 32: "INTEGER", 64: "BIGINT", 128: "HUGEINT"}
_NAMES = {"null": "INTEGER", "text": "VARCHAR", "binary": "BLOB", "other": "VARCHAR"}
_TYPES = {
    **{name.lower(): DataType("integer", bits) for bits, name in _INTEGERS.items()},
    **{f"u{name.lower()}": DataType("integer", bits, signed=False) for bits, name in _INTEGERS.items()},
    **dict.fromkeys(("timestamp", "timestamp_s", "timestamp_ms"), types.TIMESTAMP),
    **dict.fromkeys(("varchar", "enum", "uuid", "json"), types.TEXT),
    **dict.fromkeys(("time", "time_ns", "time with time zone"), types.TIME),
    "timestamp with time zone": types.ZONED_TIMESTAMP,
    "timestamptz_ns": DataType("timestamp", zoned=True, precision=9),
    "timestamp_ns": DataType("timestamp", precision=9),
    "boolean": types.BOOLEAN,
    "float": types.FLOAT,
    "double": types.DOUBLE,
    "date": types.DATE,
    "blob": types.BINARY,
    '"null"': types.NULL,
    "null": types.NULL,
}


class DuckDBDialect(EngineDialect):
    name = "duckdb"
    spellings = SPELLINGS
    nested_types: ClassVar = {"list": "{}[]", "map": "MAP({})", "struct": "STRUCT({})"}

    def string(self, text: str) -> str:
        quoted = "'" + text.replace("'", "''") + "'"
        return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in text else quoted

    def listed(self, values: Sequence[object], type: DataType) -> str:
        """A list as one JSON constant, because DuckDB takes 0.1 s and 70 MB to parse 10,000 separate ones."""
        texts = json.dumps([None if value is None else str(value) for value in values], ensure_ascii=False)
        return f"""CAST(from_json({self.string(texts)}, '["VARCHAR"]') AS {self.type_name(type)}[])"""

    def choices(self, values: Sequence[Expr]) -> str:
        kinds = {value.type for value in values} if len(values) > _LONG_LIST else set()
        if len(kinds) != 1 or any(value.function is not LITERAL for value in values) or values[0].type.kind == "float":
            return super().choices(values)
        return f"SELECT unnest({self.listed([value.value for value in values], values[0].type)})"

    def count_where(self, condition: Expr) -> str:
        """This takes a third of the time of the standard spelling."""
        return f"CAST(coalesce(count_if({self.sql(condition)}), 0) AS BIGINT)"

    def simple_type_name(self, type: DataType, as_stored: bool) -> str:
        match type.kind:
            case "integer":
                return ("" if type.signed else "U") + _INTEGERS[type.bits]
            case "float":
                return "FLOAT" if type.bits == 32 else "DOUBLE"
            case "timestamp":
                return ("TIMESTAMPTZ" if as_stored and type.zoned else "TIMESTAMP") + "_NS" * (type.precision == 9)
            case "other" if type == types.INTERVAL:
                return "BIGINT"  # of microseconds
        return _NAMES.get(type.kind) or str(type).upper()


DIALECT = DuckDBDialect()


def data_type(native: Any) -> DataType:
    """rowcall's type for a DuckDB one. Casting a column to the result's `type_name` changes no value."""
    match native.id:
        case "decimal":
            return types.decimal(**dict(native.children))
        case "list" | "array":
            return types.list_of(data_type(native.children[0][1]))
        case "map":
            return types.map_of(*(data_type(child) for _, child in native.children))
        case "struct":
            return types.struct_of((key, data_type(child)) for key, child in native.children)
    return _TYPES.get(native.id, types.OTHER)
