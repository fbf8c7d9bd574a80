"""DuckDB's SQL for each `Function`, by its name. The meaning of each is given where it is declared."""

from rowcall.engines.spellings import CHECKSUMS, COMMON
from rowcall.plan import functions as fn
from rowcall.plan.dialect import Dialect, Spelling
from rowcall.plan.expr import ANY_ORDER, Expr


def _struct(e: Expr, d: Dialect) -> str:
    members = (f"{d.quote(key)} := {d.sql(arg)}" for (key, _), arg in zip(e.type.fields, e.args, strict=True))
    return f"struct_pack({', '.join(members)})"


def _is_in(e: Expr, d: Dialect) -> str:
    """For a hundred choices a join is five times as fast as a list, but it may lose the order of the rows."""
    choices = d.choices(e.args[1:])
    if e.value == ANY_ORDER and len(e.args) > 20 and not choices.startswith("SELECT"):
        choices = f"SELECT unnest([{choices}])"
    return f"({d.sql(e.args[0])} IN ({choices}))"


def _fits(e: Expr, d: Dialect) -> str:
    """GLOB finds a digit in a sixth of the time."""
    text, pattern = map(d.sql, e.args)
    return f"({text} GLOB '*[0-9]*')" if e.args[1].value == fn.HAS_DIGIT else f"regexp_full_match({text}, {pattern})"


def _matches(e: Expr, d: Dialect) -> str:
    from rowcall.engines.duckdb.translator.regex import matches_sql

    return matches_sql(d.sql(e.args[0]), *e.value)


def _spark_text(e: Expr, d: Dialect) -> str:
    from rowcall.engines.duckdb.translator.text_casts import to_text
    from rowcall.engines.duckdb.translator.values import Value

    return to_text(Value(d.sql(e.args[0]), e.args[0].type))


def _json_member(e: Expr, d: Dialect) -> str:
    pointer = "/" + e.value.replace("~", "~0").replace("/", "~1")
    return f"json_extract({d.sql(e.args[0])}, {d.string(pointer)})"


def _row_hash(e: Expr, d: Dialect) -> str:
    """DuckDB's own hash is too weak in three ways.

    It gives the 128-bit -1 the hash of 0, so wide numbers go as text. Changes to the last byte of two 8-byte words
    cancel once in 256 times, so text also goes shifted by half a word. It ends on an XOR with the last column, which
    a sum could undo, so the result is hashed again.
    """
    parts = []
    for value in e.args:
        sql, of = d.sql(value), value.type
        if wide := of.bits > 64 or of.precision > 18:
            sql = f"CAST({sql} AS VARCHAR)"
        parts.append(sql)
        if wide or of.kind in ("text", "binary"):
            parts.append(f"CAST('....' AS {'BLOB' if of.kind == 'binary' else 'VARCHAR'}) || {sql}")
    return f"(hash(hash({', '.join(parts)})) | 1)"


SPELLINGS: dict[str, Spelling] = {
    **COMMON,
    # Any type
    "is_in": _is_in,
    "groupable": "{0}",
    "wide": "CAST({0} AS DECIMAL(38,0))",  # Parquet has no integer as wide as DuckDB's sums
    "spark_text": _spark_text,
    # Numbers
    "quotient": "({0} // {1} - CAST({0} % {1} < 0 AS INTEGER))",
    "remainder": "((({0} % {1}) + {1}) % {1})",
    "floor": "floor({0})",
    "gap": "abs(CAST(TRY({0} - {1}) AS DOUBLE))",
    # Text and bytes
    "byte_length": "strlen({0})",
    "is_ascii": "(length({0}) = strlen({0}))",
    "unpadded": "rtrim({0}, ' ')",
    "starts_with": "prefix({0}, {1})",
    "last": "({0})[-1]",
    "uuid_text": r"regexp_replace(lower(hex({0})), '(.{{8}})(.{{4}})(.{{4}})(.{{4}})', '\1-\2-\3-\4-')",
    "decoded": "TRY(decode({0}))",
    # Regular expressions
    "fits": _fits,
    "matches": _matches,
    "erase": "regexp_replace({0}, {1}, '', 'g')",
    "substitute": "regexp_replace({0}, {1}, {2}, 'g')",
    "rewrite": "regexp_replace({0}, {1}, {2})",
    "first_groups": r"regexp_replace({0}, {1}, '\1', 'g')",
    # Dates and times
    "epoch_micros": "epoch_us({0})",
    "day_text": "CAST(DATE '1970-01-01' + CAST({0} AS INTEGER) AS VARCHAR)",
    "time_of": "CAST({0} AS TIME)",
    "add_minutes": "({0} + to_minutes({1}))",
    "instant": "CAST(TRY_CAST({0} AS TIMESTAMPTZ) AS TIMESTAMP)",
    "with_offset": "make_timestamp(epoch_us(TRY_CAST({0} AS TIMESTAMPTZ)))",
    "to_utc": "make_timestamp(epoch_us(timezone({1}, {0})))",
    "interval": "CAST(trunc({0} * 1000000) AS BIGINT)",
    # Lists
    "array": "[{all}]",
    "present": "list_filter(CAST([{all}] AS VARCHAR[]), lambda x: x IS NOT NULL)",
    "size": "len({0})",
    "element": "unnest({0})",
    "each": "list_transform({0}, lambda {1}: {2})",
    "transform": "list_transform({0}, lambda {1}: {2})",
    "sorted": "list_sort({0})",
    "list_holds": "list_contains({0}, {1})",
    "list_without": "list_filter(list_distinct({0}), lambda rc_s: NOT list_contains({1}, rc_s))",
    "joined": "array_to_string({0}, ',')",
    # Structs and maps
    "struct": _struct,
    "pack": _struct,
    "field": lambda e, d: f"struct_extract({d.sql(e.args[0])}, {d.string(e.value)})",
    "lookup": "map_extract_value({0}, {1})",
    # JSON
    "to_json": "CAST(to_json({0}) AS VARCHAR)",
    "whole_json": "CAST(to_json({0}) AS VARCHAR)",
    "sorted_json": "TRY(CAST(json_normalize({0}) AS VARCHAR))",
    "json_text": "coalesce(CAST(to_json({0}) AS VARCHAR), 'null')",
    "json_root": "{0}",
    "json_member": _json_member,
    "json_members": "(CASE WHEN json_type({0}) = 'OBJECT' THEN json_extract({0}, '$.*') END)",
    "json_items": "json_extract({0}, '$[*]')",
    "json_type": "json_type({0})",
    "json_scalar": "json_extract_string({0}, '$')",
    "json_spelling": "CAST({0} AS VARCHAR)",
    "json_joined": "flatten(list_filter({0}, lambda rc_l: rc_l IS NOT NULL))",
    "json_for_each": "list_transform({0}, lambda rc_j: {1})",
    # Hashes
    **CHECKSUMS,
    "md5_number": "CAST('0x' || left(md5({0}), 15) AS BIGINT)",
    "plain_text": "CAST({0} AS VARCHAR)",
    "bytes_text": "lower(hex({0}))",
    "row_hash": _row_hash,
    "bucket": lambda e, d: f"CAST(hash({', '.join(map(d.sql, e.args))}) & {e.value - 1} AS INTEGER)",
    "slice": "(hash({0}) % {1})",
    # Rows
    "row_id": "row_number() OVER ()",
    "each_of": "unnest([{all}])",
    "copies": "unnest(range({0}))",
    # Aggregates
    "total": "sum({0})",
    "some": "min({0}, {value})",
}
