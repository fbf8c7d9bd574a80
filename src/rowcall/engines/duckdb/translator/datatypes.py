"""Reads Spark's types from users' SQL, and from the types of DuckDB's columns."""

from sqlglot import exp

from rowcall.engines.duckdb.translator.types import LOCAL_TIMESTAMP, element_of, key_of, sql_type
from rowcall.engines.duckdb.translator.values import Value
from rowcall.plan import types
from rowcall.plan.types import DataType, decimal, list_of, map_of
from rowcall.sparksql.errors import Unsupported
from rowcall.sparksql.parsing import parse, unsupported
from rowcall.sparksql.type_names import NAMES


def read_type(node: exp.Expr) -> DataType:
    written, inner = node.meta.get("written", ""), node.expressions
    if written in NAMES and not inner:
        return LOCAL_TIMESTAMP if written == "timestamp_ntz" else NAMES[written]
    if written in ("varchar", "char") and len(inner) == 1:
        return types.TEXT
    if written in ("decimal", "dec", "numeric") and len(inner) <= 2 and all(part.name.isdigit() for part in inner):
        precision, scale, *_ = [*(int(part.name) for part in inner), *([0] if inner else [10, 0])]
        if scale <= precision <= 38 and precision:
            return decimal(precision, scale)
    if written == "array" and len(inner) == 1:
        return list_of(read_type(inner[0]))
    if written == "map" and len(inner) == 2:
        return map_of(read_type(inner[0]), read_type(inner[1]))
    if written == "struct" and inner and all(isinstance(part, exp.ColumnDef) and part.kind for part in inner):
        return DataType("struct", fields=tuple((part.name, read_type(part.kind)) for part in inner))
    raise Unsupported(f"the type {written}") if written else unsupported(node)


def read_schema(text: str) -> DataType:
    """A type such as `array<int>`, or fields such as `a int, b string`."""
    bare = text.strip().lower().replace(" ", "").startswith(("array<", "map<", "struct<"))
    cast = parse(f"CAST(x AS {text})" if bare else f"CAST(x AS struct<{text}>)")
    if not isinstance(cast, exp.Cast):
        raise Unsupported("this schema")
    return read_type(cast.to)


def read_column(sql: str, name: str, stored: DataType) -> Value:
    """A column as Spark's Parquet reader would give it."""
    if stored == types.INTERVAL:
        return Value(sql, stored)
    if any(inner.kind in ("other", "time") for inner in stored.walk()):
        raise Unsupported(f'the type of the column "{name}"')
    seen = _as_spark(stored)
    same = all(inner.signed and inner.bits < 128 and (inner.kind, inner.precision) != ("timestamp", 9)
               for inner in stored.walk())  # fmt: skip
    if stored.kind == "null":
        return Value(f"CASE WHEN {sql} IS NULL THEN NULL END", seen)
    return Value(sql if same else f"CAST({sql} AS {sql_type(seen)})", seen)


def _as_spark(of: DataType) -> DataType:
    match of.kind:
        case "integer":
            bits = (of.bits or 64) * (1 if of.signed else 2)
            return DataType("integer", bits) if bits <= 64 else decimal(20 if of.bits == 64 else 38, 0)
        case "float":
            return types.FLOAT if of.bits == 32 else types.DOUBLE
        case "decimal":
            return decimal(of.precision, of.scale)
        case "list":
            return list_of(_as_spark(element_of(of)))
        case "map":
            return map_of(_as_spark(key_of(of)), _as_spark(element_of(of)))
        case "struct":
            return DataType("struct", fields=tuple((name, _as_spark(inner)) for name, inner in of.fields))
    return DataType(of.kind)
