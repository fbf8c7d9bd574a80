"""Spark's SQL dialect, and the mapping between its types and rowcall's."""

from copy import copy
from typing import Any, ClassVar

from rowcall.engines.spark.spellings import SPELLINGS
from rowcall.engines.spellings import EngineDialect
from rowcall.plan import types
from rowcall.plan.engine import Engine
from rowcall.plan.expr import Expr
from rowcall.plan.functions import FEW, byte_length, length_limit
from rowcall.plan.types import DataType
from rowcall.sparksql.quoting import string_literal
from rowcall.sparksql.type_names import STORED_NAMES

_INTEGERS = {8: "TINYINT", 16: "SMALLINT", 32: "INT", 64: "BIGINT", 128: "DECIMAL(38,0)"}
_NAMES = {"null": "VOID", "text": "STRING", "time": "STRING", "other": "STRING"}
_TYPES = STORED_NAMES | {"varchar": types.TEXT, "char": types.TEXT, "void": types.NULL}


class SparkDialect(EngineDialect):
    name, quote_mark = "spark", "`"
    spellings = SPELLINGS
    nested_types: ClassVar = {"list": "ARRAY<{}>", "map": "MAP<{}>", "struct": "STRUCT<{}>"}

    def string(self, text: str) -> str:
        return string_literal(text)

    def count_where(self, condition: Expr) -> str:
        if limit := length_limit(condition):  # Spark stops at the first false part, and bytes are free to count
            condition = (byte_length(limit[0]) > limit[1]) & condition
        return super().count_where(condition)

    def simple_type_name(self, type: DataType, as_stored: bool) -> str:
        match type.kind:
            case "integer":
                return _INTEGERS[type.bits if type.signed else min(128, 2 * type.bits)]
            case "float":
                return "FLOAT" if type.bits == 32 else "DOUBLE"
            case "timestamp" if as_stored and not type.zoned:
                return "TIMESTAMP_NTZ"
            case "other" if type == types.INTERVAL:
                return "INTERVAL DAY TO SECOND"
        return _NAMES.get(type.kind) or str(type).upper()


class FewRowsDialect(SparkDialect):
    """For relations of so few rows that one task can hold a whole column."""

    spellings = SPELLINGS | {"some": f"slice(sort_array(collect_list({{0}})), 1, {FEW})"}


DIALECT = SparkDialect()


def for_few_rows(engine: Engine) -> Engine:
    """The same engine, with the `FewRowsDialect`."""
    same = copy(engine)
    same.dialect = FewRowsDialect()
    return same


def data_type(native: Any, interval: DataType = types.DURATION) -> DataType:
    """An `interval` of days to seconds is a duration in a source, whose reader converts it, but not in a result."""
    match native.typeName():
        case "decimal":
            return types.decimal(native.precision, native.scale)
        case "daytimeinterval":
            return interval
        case "array":
            return types.list_of(data_type(native.elementType, interval))
        case "map":
            return types.map_of(data_type(native.keyType, interval), data_type(native.valueType, interval))
        case "struct":
            return types.struct_of((field.name, data_type(field.dataType, interval)) for field in native.fields)
    return _TYPES.get(native.typeName(), types.OTHER)


def fields_of(frame: Any) -> list[tuple[str, DataType]]:
    return [(field.name, data_type(field.dataType, types.OTHER)) for field in frame.schema.fields]
