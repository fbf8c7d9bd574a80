"""The types of translated values, and their names in DuckDB and in Spark."""

from rowcall.engines.duckdb.translator.quoting import identifier
from rowcall.plan.types import INTERVAL, NULL, DataType

# Intervals exist only inside a query, as a BIGINT. MONTHS counts months, and the others count microseconds.
# DAYS is Spark's INTERVAL DAY, SPAN is its DAY TO SECOND, and HOURS is any other with hours, minutes or seconds.
DAYS, HOURS, MONTHS = (DataType("other", bits=i) for i in (1, 2, 4))
SPAN = INTERVAL
INTERVALS = (DAYS, HOURS, SPAN, MONTHS)
DAY_TIME = (DAYS, HOURS, SPAN)
# What make_interval() gives: months, days and microseconds, as DuckDB's own INTERVAL. Spark cannot compare these.
CALENDAR = DataType("other", bits=8)
# TIMESTAMP_NTZ. In a UTC session it has the values of a timestamp, but a cast from text ignores the text's zone.
LOCAL_TIMESTAMP = DataType("timestamp", bits=1)
_INTEGERS = {8: "TINYINT", 16: "SMALLINT", 32: "INTEGER", 64: "BIGINT"}
_DUCKDB_NAMES = {"null": "INTEGER", "text": "VARCHAR", "binary": "BLOB", "other": "BIGINT"}


class Unordered(DataType):
    """The type of a list whose order depends on how the engine runs. Only uses that ignore the order are allowed."""


def sql_type(of: DataType) -> str:
    """The type's name in DuckDB's SQL."""
    match of.kind:
        case "integer":
            return _INTEGERS[of.bits]
        case "float":
            return "FLOAT" if of.bits == 32 else "DOUBLE"
        case "decimal":
            return f"DECIMAL({of.precision},{of.scale})"
        case "list":
            return f"{sql_type(element_of(of))}[]"
        case "map":
            return f"MAP({sql_type(key_of(of))}, {sql_type(element_of(of))})"
        case "struct":
            return f"STRUCT({', '.join(f'{identifier(name)} {sql_type(inner)}' for name, inner in of.fields)})"
    return "INTERVAL" if of == CALENDAR else _DUCKDB_NAMES.get(of.kind, of.kind.upper())


def spark_type(of: DataType) -> str:
    """The type's name in Spark, for messages and for typeof()."""
    match of.kind:
        case "integer" | "float":
            return sql_type(of).lower().replace("integer", "int")
        case "list":
            return f"array<{spark_type(element_of(of))}>"
        case "map":
            return f"map<{spark_type(key_of(of))},{spark_type(element_of(of))}>"
        case "struct":
            return f"struct<{','.join(f'{name}:{spark_type(inner)}' for name, inner in of.fields)}>"
        case "timestamp" if of == LOCAL_TIMESTAMP:
            return "timestamp_ntz"
    return {"text": "string", "null": "void", "other": "interval"}.get(of.kind, str(of))


def element_of(of: DataType) -> DataType:
    return of.element or NULL


def key_of(of: DataType) -> DataType:
    return of.key or NULL
