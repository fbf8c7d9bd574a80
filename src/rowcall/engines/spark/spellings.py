"""Spark's SQL for each `Function`, by its name. The meaning of each is given where it is declared."""

import re

from rowcall.engines.spellings import COMMON, SPARK_FLOAT_FLOOR
from rowcall.plan.dialect import Dialect, Spelling
from rowcall.plan.expr import Expr
from rowcall.plan.functions import FEW

_JSON_STRING = r'"((?:[^"\\]++|\\.)*+)"'
_JSON_OBJECT = "from_json(CASE WHEN ascii({0}) = 123 THEN {0} END, 'MAP<STRING, STRING>')"
_JSON_ARRAY = "from_json(CASE WHEN ascii({0}) = 91 THEN {0} END, 'ARRAY<STRING>')"


def _fits(e: Expr, d: Dialect) -> str:
    whole = rf"^(?:{e.args[1].value})\z"
    return f"({d.sql(e.args[0])} RLIKE {d.string(whole)})"


def _matches(e: Expr, d: Dialect) -> str:
    pattern, whole = e.value
    anchored = rf"\A(?:{pattern})\z" if whole else pattern
    return f"({d.sql(e.args[0])} RLIKE {d.string(anchored)})"


def _rewrite(e: Expr, d: Dialect) -> str:
    text, pattern, template = e.args
    dollars = re.sub(r"\\(\d)", r"$\1", template.value)
    return f"regexp_replace({d.sql(text)}, {d.sql(pattern)}, {d.string(dollars)})"


def _struct(e: Expr, d: Dialect) -> str:
    members = (f"{d.string(key)}, {d.sql(arg)}" for (key, _), arg in zip(e.type.fields, e.args, strict=True))
    return f"named_struct({', '.join(members)})"


def _json_root(e: Expr, d: Dialect) -> str:
    """Spark's parser drops the quotes of a string, so every string and key is first given a leading `s`."""
    marked = d.string('"s$1"')
    return f"regexp_replace(regexp_replace({d.sql(e.args[0])}, {d.string(_JSON_STRING)}, {marked}), '^[^{{]+', '')"


def _json_member(e: Expr, d: Dialect) -> str:
    values = f"transform_values({_JSON_OBJECT.format('o')}, (k, v) -> coalesce(v, 'null'))"
    return f"transform(array({d.sql(e.args[0])}), o -> try_element_at({values}, {d.string('s' + e.value)}))[0]"


def _json_spelling(e: Expr, d: Dialect) -> str:
    marked, plain = d.string('"s' + _JSON_STRING[1:]), d.string('"$1"')
    return f"regexp_replace({d.sql(e.args[0])}, {marked}, {plain})"


def _row_hash(e: Expr, d: Dialect) -> str:
    """Spark's hash skips a null, so that a value could move to the next column unseen."""
    return f"(xxhash64({', '.join(f'{sql}, isnull({sql})' for sql in map(d.sql, e.args))}) | 1)"


def _total(e: Expr, d: Dialect) -> str:
    """Spark's sums of integers wrap at 64 bits; its decimals do not."""
    value = d.sql(e.args[0])
    return f"sum(CAST({value} AS DECIMAL(38,0)))" if e.args[0].type.kind == "integer" else f"sum({value})"


def _some(e: Expr, d: Dialect) -> str:
    """Spark has no bounded collection, so take the least value of each of a few hash buckets."""
    value = d.sql(e.args[0])
    buckets = (f"min(CASE WHEN pmod(hash({value}), {4 * FEW}) = {i} THEN {value} END)" for i in range(4 * FEW))
    return f"slice(array_sort(array_compact(array({', '.join(buckets)}))), 1, {FEW})"


SPELLINGS: dict[str, Spelling] = {
    **COMMON,
    # Any type
    "groupable": "to_json({0})",  # Spark cannot compare maps
    "wide": "{0}",
    "spark_text": "CAST({0} AS STRING)",
    # Numbers
    "quotient": "({0} DIV {1} - CAST({0} % {1} < 0 AS INT))",
    "remainder": "pmod({0}, {1})",
    "floor": lambda e, d: d.spell(e, SPARK_FLOAT_FLOOR if e.args[0].type.kind == "float" else "floor({0})"),
    "gap": "abs(CAST(try_subtract({0}, {1}) AS DOUBLE))",
    # Text and bytes
    "byte_length": "octet_length({0})",
    "is_ascii": "(length({0}) = octet_length({0}))",
    "unpadded": "rtrim({0})",
    "starts_with": "startswith({0}, {1})",
    "last": "right({0}, 1)",
    "uuid_text": "regexp_replace(lower(hex({0})), '(.{{8}})(.{{4}})(.{{4}})(.{{4}})', '$1-$2-$3-$4-')",
    "decoded": "CAST({0} AS STRING)",
    # Regular expressions
    "fits": _fits,
    "matches": _matches,
    "erase": "regexp_replace({0}, {1}, '')",
    "substitute": "regexp_replace({all})",
    "rewrite": _rewrite,
    "first_groups": "regexp_replace({0}, {1}, '$1')",
    # Dates and times
    "epoch_micros": "unix_micros(CAST({0} AS TIMESTAMP))",
    "day_text": "CAST(date_from_unix_date(CAST({0} AS INT)) AS STRING)",
    # Spark has no type for a time of day, so it is text that sorts and compares as `time.isoformat()` does.
    "time_of": "replace(date_format({0}, 'HH:mm:ss.SSSSSS'), '.000000', '')",
    "add_minutes": "({0} + make_dt_interval(0, 0, {1}, 0))",
    "instant": "TRY_CAST({0} AS TIMESTAMP)",
    "with_offset": "TRY_CAST({0} AS TIMESTAMP)",
    "to_utc": "to_utc_timestamp({0}, {1})",
    "interval": "CAST({0} - {0} % 0.000001 AS INTERVAL DAY TO SECOND)",
    # Lists
    "array": "array({all})",
    "present": "filter(CAST(array({all}) AS ARRAY<STRING>), x -> x IS NOT NULL)",
    "size": "array_size({0})",
    "element": "explode({0})",
    "each": "transform({0}, {1} -> {2})",
    "transform": "transform({0}, {1} -> {2})",
    "sorted": "array_sort({0})",
    "list_holds": "array_contains({0}, {1})",
    "list_without": "array_except({0}, {1})",
    "joined": "array_join({0}, ',')",
    # Structs and maps
    "struct": _struct,
    "pack": _struct,
    "field": lambda e, d: f"({d.sql(e.args[0])}).{d.quote(e.value)}",
    "lookup": "try_element_at({0}, {1})",
    # JSON
    "to_json": "to_json({0})",
    "whole_json": "to_json({0}, map('ignoreNullFields', 'false', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS'))",
    "sorted_json": "{0}",
    "json_text": "regexp_extract(to_json(array({0})), '(?s)^.(.*).$', 1)",
    "json_root": _json_root,
    "json_member": _json_member,
    "json_members": f"transform(map_values({_JSON_OBJECT}), v -> coalesce(v, 'null'))",
    "json_items": f"transform({_JSON_ARRAY}, v -> coalesce(v, 'null'))",
    "json_type": "(CASE regexp_replace(substring({0}, 1, 400), '(?s)(?<=^[^-0-9]).*|^-?[0-9]+([.eE]?).*', '$1') "
    "WHEN 's' THEN 'VARCHAR' WHEN '{{' THEN 'OBJECT' WHEN '[' THEN 'ARRAY' WHEN 'n' THEN 'NULL' WHEN '' THEN 'BIGINT' "
    "WHEN 't' THEN 'BOOLEAN' WHEN 'f' THEN 'BOOLEAN' WHEN '.' THEN 'DOUBLE' WHEN 'e' THEN 'DOUBLE' "
    "WHEN 'E' THEN 'DOUBLE' END)",
    "json_scalar": "regexp_replace({0}, '^s', '')",
    "json_spelling": _json_spelling,
    "json_joined": "flatten(filter({0}, rc_l -> rc_l IS NOT NULL))",
    "json_for_each": "transform({0}, rc_j -> {1})",
    # Hashes
    "row_hash": _row_hash,
    "bucket": lambda e, d: f"(xxhash64({', '.join(map(d.sql, e.args))}) & {e.value - 1})",
    "slice": "pmod(xxhash64({0}), {1})",
    # Rows
    "row_id": "monotonically_increasing_id()",
    "each_of": "explode(array({all}))",
    "copies": "explode(sequence(1, {0}))",
    # Aggregates
    "total": _total,
    "some": _some,
}
