"""CAST and TRY_CAST, as Spark does them with ANSI mode off, except that integer overflow is an error."""

from contextvars import ContextVar

from rowcall.engines.duckdb.translator.quoting import overflow, refusal
from rowcall.engines.duckdb.translator.text_casts import from_text, to_text
from rowcall.engines.duckdb.translator.types import (
    DAY_TIME,
    DAYS,
    LOCAL_TIMESTAMP,
    SPAN,
    element_of,
    key_of,
    spark_type,
    sql_type,
)
from rowcall.engines.duckdb.translator.values import Value, fields_of, fill, struct_of, typed
from rowcall.plan.types import BIGINT, DOUBLE, INT, DataType, decimal
from rowcall.sparksql.errors import Unsupported

DAY_MICROS = 86_400_000_000
# While this is set, integers wrap round as on Spark. That SQL is never run. It is only used to name stored states, so
# that their names stay the same as before overflow became an error.
WRAPPING = ContextVar("WRAPPING", default=False)
_WORTH_BINDING = 1000


def cast(value: Value, to: DataType, strict: bool = False) -> Value:
    """`strict` means try_cast, which gives null where a plain cast would overflow or drop a fraction from text."""
    if value.type == to:
        return value
    if value.kind == "null":
        return Value(f"CAST(NULL AS {sql_type(to)})", to)
    if value.literal is not None and value.type.is_exact:
        if to == DOUBLE:
            return typed(float(value.literal), to)
        if to.is_exact and _fits(value, to):
            return typed(value.literal, to)
    if to.kind == "text":
        return Value(to_text(value), to, str(value.literal) if value.kind == "integer" and value.literal else None)
    if value.kind == "text":
        return Value(from_text(value, to, strict), to)
    template = _nested(value.type, to, strict) if to.is_nested else _scalar(value.type, to, strict)
    if not template:
        raise Unsupported(f"a cast from {spark_type(value.type)} to {spark_type(to)}")
    return Value(fill(template, value), to)


def _fits(number: Value, to: DataType) -> bool:
    if to.kind == "integer":
        return number.kind == "integer" and abs(number.literal) < 2 ** (to.bits - 1)
    return number.type.scale <= to.scale and abs(number.literal) < 10 ** (to.precision - to.scale)


def as_decimal(of: DataType) -> DataType:
    return of if of.kind == "decimal" else decimal(of.digits, 0)


def wrap(sql: str, to: DataType) -> str:
    """Keeps only the low bits of a wider integer, as Java does on overflow."""
    half = 2 ** (to.bits - 1)
    return f"CAST((({sql} + {half}) & {2 * half - 1}) - {half} AS {sql_type(to)})"


def narrow(sql: str, to: DataType) -> str:
    """Casts a whole number to the integer type. The query fails if it does not fit."""
    if WRAPPING.get():
        return wrap(sql, to)
    template = f"coalesce(TRY_CAST($0 AS {sql_type(to)}), CASE WHEN $0 IS NOT NULL THEN {overflow()} END)"
    # The second copy is evaluated only for nulls, so repeating short SQL is cheaper than the lambda of `fill`.
    return template.replace("$0", sql) if len(sql) < _WORTH_BINDING else fill(template, sql)


def floor_divide(sql: str, by: int) -> str:
    return fill(f"($0 // {by} - CAST($0 % {by} < 0 AS INTEGER))", sql)


def _scalar(source: DataType, to: DataType, strict: bool) -> str | None:
    target = sql_type(to)
    plain, tried = f"CAST($0 AS {target})", f"TRY_CAST($0 AS {target})"
    if LOCAL_TIMESTAMP in (source, to) and not (source.is_temporal and to.is_temporal):
        return None
    match source.kind, to.kind:
        case "timestamp", "timestamp":
            return "$0"
        case "integer", "integer":
            return plain if source.bits < to.bits else tried if strict else narrow("CAST($0 AS HUGEINT)", to)
        case "decimal", "integer" if not strict:
            return narrow("CAST(trunc($0) AS HUGEINT)", to)
        case "decimal" | "float", "integer":
            return f"TRY_CAST(trunc($0) AS {target})" if strict else narrow("trunc($0)", to)
        case "float", "decimal":  # Spark rounds the double's printed digits, not its binary value
            return f"TRY_CAST(CAST(CAST($0 AS DOUBLE) AS VARCHAR) AS {target})"
        case "decimal", "float" if to.bits == 32 or (source.precision > 15 and source.scale > 4):
            return f"CAST(CAST($0 AS VARCHAR) AS {target})"
        case "float", "float" if to.bits == 32:
            return f"coalesce({tried}, CAST($0 * CAST('inf' AS DOUBLE) AS FLOAT))"
        case "integer" | "decimal", "decimal":
            have = as_decimal(source)
            return plain if have.scale <= to.scale and have.precision - have.scale <= to.precision - to.scale else tried
        case ("integer" | "decimal" | "float" | "boolean", "float") | ("boolean", "integer"):
            return plain
        case ("date", "timestamp") | ("timestamp", "date"):
            return plain
        case "boolean", "decimal":
            return f"TRY_CAST(CAST($0 AS INTEGER) AS {target})"
        case "integer" | "decimal" | "float", "boolean":
            return "($0 <> 0)"
        case "timestamp", "integer":
            return f"TRY_CAST({floor_divide('epoch_us($0)', 1_000_000)} AS {target})"
        case "timestamp", "float" | "decimal":
            return cast(Value("(epoch_us($0) / 1e6)", DOUBLE), to).sql
        case "integer" | "decimal" | "float", "timestamp":
            exact = "CAST($0 AS DOUBLE)" if source.kind == "float" else "CAST($0 AS DECIMAL(30,12))"
            micros = f"CAST(trunc({exact} * 1000000) AS BIGINT)"
            stop = refusal("a timestamp more than 285,000 years from 1970")
            return (
                f"CASE WHEN abs(CAST($0 AS DOUBLE)) < 9e12 THEN make_timestamp({micros}) "
                f"WHEN isfinite(CAST($0 AS DOUBLE)) THEN {stop} END"
            )
        case "date", "integer" | "float" | "decimal" | "boolean" if not strict:
            return f"CASE WHEN $0 IS NULL THEN CAST(NULL AS {target}) END"
        case "other", "integer" if source in (DAYS, SPAN) and to in (INT, BIGINT):
            return f"CAST($0 // {DAY_MICROS if source == DAYS else 1_000_000} AS {target})"
        case "other", "other" if source in DAY_TIME and to in DAY_TIME:
            return "$0"
    return None


def _nested(source: DataType, to: DataType, strict: bool) -> str | None:
    if source.kind != to.kind or len(source.fields) != len(to.fields):
        return None
    if to.kind == "struct":
        pairs = zip(fields_of(Value("$0", source)), to.fields, strict=True)
        packed = struct_of([(name, cast(inner, of, strict)) for (_, inner), (name, of) in pairs])
        return f"CASE WHEN $0 IS NOT NULL THEN {packed.sql} END"
    element = cast(Value("e", element_of(source)), element_of(to), strict).sql
    if to.kind == "list":
        return "$0" if element == "e" else f"list_transform($0, lambda e: {element})"
    if key_of(source) != key_of(to):
        return f"CAST($0 AS {sql_type(to)})" if key_of(source).kind == "null" else None
    return f"map(map_keys($0), list_transform(map_values($0), lambda e: {element}))"
