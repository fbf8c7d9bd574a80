"""Casts from and to text, which is where the two engines differ most."""

import re
from datetime import date

from rowcall.engines.duckdb.translator.quoting import refusal
from rowcall.engines.duckdb.translator.types import (
    DAYS,
    LOCAL_TIMESTAMP,
    SPAN,
    element_of,
    key_of,
    spark_type,
    sql_type,
)
from rowcall.engines.duckdb.translator.values import Value, fields_of, fill
from rowcall.plan.types import TEXT, DataType
from rowcall.sparksql.errors import Unsupported
from rowcall.sparksql.text_formats import BLANK, DATE_TEXT, NOW_WORDS, NUMBER, TIMESTAMP_TEXT

_JAVA_BLANK = r"[\x00-\x20]*"
_ISO_DAY = r"\d{4}-\d\d-\d\d"


def from_text(value: Value, to: DataType, strict: bool) -> str:
    """Gives null for text that Spark cannot read. With `strict` (try_cast), an integer may have no fraction."""
    target = sql_type(to)
    if to.is_temporal and value.literal is not None:
        if NOW_WORDS.match(value.literal):
            raise Unsupported(f"the date '{value.literal}'")
        if _is_iso_literal(value.literal, to):
            return f"CAST({value.sql} AS {target})"
    match to.kind:
        case "integer":
            fraction = "" if strict else r"(?:\.\d*)?"
            bare = "" if strict else rf"WHEN regexp_full_match($0, '{BLANK}[+-]?\.\d*{BLANK}') THEN 0 "
            template = (
                rf"CASE WHEN regexp_full_match($0, '-?\d+') THEN TRY_CAST($0 AS {target}) {bare}"
                rf"ELSE TRY_CAST(regexp_extract($0, '^{BLANK}([+-]?\d+){fraction}{BLANK}$', 1) AS {target}) END"
            )
        case "float":
            template = (
                f"CASE WHEN regexp_full_match($0, '{NUMBER}') THEN TRY_CAST($0 AS {target}) "
                rf"WHEN regexp_matches($0, '^{_JAVA_BLANK}[+-]?0[xX][\da-fA-F.]+[pP]') "
                f"THEN {refusal('casting a hexadecimal fraction')} ELSE TRY_CAST(regexp_extract($0, "
                f"'^{_JAVA_BLANK}(?:({NUMBER})[dDfF]?|((?i:[+-]?inf(?:inity)?|nan)|[+-]NaN)){_JAVA_BLANK}$', 1) || "
                f"regexp_extract($0, '^{_JAVA_BLANK}((?i:[+-]?inf(?:inity)?|nan)|[+-]NaN){_JAVA_BLANK}$', 1) "
                f"AS {target}) END"
            )
        case "decimal":
            template = (
                rf"CASE WHEN regexp_full_match($0, '-?\d+(?:\.\d+)?') THEN TRY_CAST($0 AS {target}) "
                rf"WHEN regexp_full_match($0, '[\s\p{{Nd}}.eE+-]+') AND strlen($0) > length($0) "
                f"THEN {refusal('casting digits outside ASCII')} "
                f"ELSE TRY_CAST(regexp_extract($0, '^{_JAVA_BLANK}({NUMBER}){_JAVA_BLANK}$', 1) AS {target}) END"
            )
        case "boolean":
            template = (
                f"CASE WHEN regexp_full_match(lower($0), '{BLANK}(?:t|true|y|yes|1){BLANK}') THEN TRUE "
                f"WHEN regexp_full_match(lower($0), '{BLANK}(?:f|false|n|no|0){BLANK}') THEN FALSE END"
            )
        case "date":
            template = f"CASE WHEN regexp_full_match($0, '{_ISO_DAY}') THEN TRY_CAST($0 AS DATE) ELSE {_date()} END"
        case "timestamp":
            plain = rf"{_ISO_DAY}(?:[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{{1,6}})?)?"
            template = (
                f"CASE WHEN regexp_full_match($0, '{plain}') THEN TRY_CAST($0 AS TIMESTAMP) "
                rf"WHEN regexp_matches($0, '^{BLANK}(?:T\d|\d\d?:\d)') THEN {refusal('casting a time with no date')} "
                f"ELSE {_timestamp(to == LOCAL_TIMESTAMP)} END"
            )
        case "binary":
            template = "encode($0)"
        case _:
            raise Unsupported(f"a cast from string to {spark_type(to)}")
    return fill(template, value)


def _is_iso_literal(text: str, to: DataType) -> bool:
    clock = r"(?: (?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)?" if to.kind == "timestamp" else ""
    try:
        return bool(re.fullmatch(_ISO_DAY + clock, text, re.ASCII) and date.fromisoformat(text[:10]))
    except ValueError:
        return False


def _part(name: str, default: int) -> str:
    return f"coalesce(TRY_CAST(struct_extract($0, '{name}') AS INTEGER), {default})"


_DAY = f"try(make_date(TRY_CAST(struct_extract($0, 'y') AS INTEGER), {_part('m', 1)}, {_part('d', 1)}))"


def _date() -> str:
    return fill(_DAY, f"regexp_extract($0, '{DATE_TEXT}', ['y', 'm', 'd'])")


def _timestamp(ignores_zone: bool) -> str:
    hour, minute, second = _part("h", 0), _part("n", 0), _part("s", 0)
    micros = "CAST(rpad(struct_extract($0, 'f'), 6, '0') AS BIGINT)"
    offset = zone_offset("trim(struct_extract($0, 'z'))") + " * 0" * ignores_zone
    template = (
        f"CASE WHEN {hour} < 24 AND {minute} < 60 AND {second} < 60 THEN TRY_CAST({_DAY} AS TIMESTAMP) + "
        f"to_microseconds(({hour} * 3600 + {minute} * 60 "
        f"+ {second} - {offset}) * CAST(1000000 AS BIGINT) + {micros}) END"
    )
    return fill(template, f"regexp_extract($0, '{TIMESTAMP_TEXT}', ['y', 'm', 'd', 'h', 'n', 's', 'f', 'z'])")


def zone_offset(zone: str) -> str:
    """The seconds east of UTC in text such as `Z`, `+02:00` or `GMT-5`, or null if the text is not a zone."""
    seconds = f"({_part('h', 0)} * 3600 + {_part('m', 0)} * 60)"
    signed = fill(
        f"CASE WHEN {_part('m', 0)} < 60 AND {seconds} <= 64800 "
        f"THEN {seconds} * CASE struct_extract($0, 's') WHEN '-' THEN -1 ELSE 1 END END",
        r"regexp_extract($0, '([+-])(\d\d?):?(\d*)', ['s', 'h', 'm'])",
    )
    return fill(
        "CASE WHEN $0 IN ('', 'Z', 'UTC', 'GMT', 'UT') THEN 0 "
        rf"WHEN regexp_full_match($0, '(?:UTC|GMT|UT)?[+-](?:\d\d?|\d{{4}}|\d\d?:\d\d)') THEN {signed} "
        r"WHEN regexp_full_match($0, '[A-Z][\w/+:-]+|[+-][\d:]+') AND $0 NOT IN ('AM', 'PM') "
        f"THEN {refusal('casting text that names a time zone')} END",
        zone,
    )


def to_text(value: Value) -> str:
    match value.kind:
        case "text":
            return value.sql
        case "null":
            return "CAST(NULL AS VARCHAR)"
        case "boolean" | "integer":
            template = "CAST($0 AS VARCHAR)"
        case "decimal":
            template = _decimal_text(value.type)
        case "float":
            template = _float_text(value.type)
        case "date" | "timestamp":
            year = (
                "CASE WHEN year($0) > 9999 THEN '+' WHEN year($0) < 0 "
                "THEN '-' ELSE '' END || printf('%04d', abs(year($0)))"
            )
            template = (
                "CASE WHEN year($0) BETWEEN 1 AND 9999 THEN CAST($0 AS VARCHAR) "
                f"ELSE {year} || replace(regexp_extract(CAST($0 AS VARCHAR), '-.*'), ' (BC)', '') END"
            )
        case "binary":
            template = "decode($0)"
        case "list":
            template = (
                f"('[' || array_to_string(list_transform($0, "
                f"lambda e: {_inner('e', element_of(value.type))}), ', ') || ']')"
            )
        case "map":
            key = _inner("struct_extract(e, 'key')", key_of(value.type))
            entry = key + " || ' -> ' || " + _inner("struct_extract(e, 'value')", element_of(value.type))
            template = f"('{{' || array_to_string(list_transform(map_entries($0), lambda e: {entry}), ', ') || '}}')"
        case "struct":
            shown = " || ', ' || ".join(_inner(each.sql, each.type) for _, each in fields_of(Value("$0", value.type)))
            template = f"CASE WHEN $0 IS NOT NULL THEN '{{' || {shown} || '}}' END"
        case "other" if value.type == DAYS:
            template = "('INTERVAL ''' || $0 // 86400000000 || ''' DAY')"
        case "other" if value.type == SPAN:
            clock = "CAST(CAST(make_timestamp(abs($0)) AS TIME) AS VARCHAR)"
            sign = "CASE WHEN $0 < 0 THEN '-' ELSE '' END"
            template = f"('INTERVAL ''' || {sign} || abs($0) // 86400000000 || ' ' || {clock} || ''' DAY TO SECOND')"
        case _:
            raise Unsupported(f"a cast from {spark_type(value.type)} to {spark_type(TEXT)}")
    return fill(template, value)


def _inner(sql: str, of: DataType) -> str:
    return f"coalesce({to_text(Value(sql, of))}, 'null')"


def _decimal_text(of: DataType) -> str:
    """DuckDB leaves out the 0 of `0.5` when the type has no whole digits; Java writes 0.0000001 as 1E-7."""
    plain = "CAST($0 AS VARCHAR)"
    if of.precision == of.scale:
        plain = rf"regexp_replace({plain}, '^(-?)\.', '\10.')"
    if of.scale <= 6:
        return plain
    small = _scientific("coalesce(nullif(ltrim($0, '-0.'), ''), '0')", f"(length($0) - {of.scale + 1})")
    return fill(f"CASE WHEN regexp_matches($0, '^-?0[.]000000') THEN {_SIGN} || {small} ELSE $0 END", plain)


_SIGN = "CASE WHEN starts_with($0, '-') THEN '-' ELSE '' END"


def _scientific(digits: str, exponent: str) -> str:
    return fill(
        f"left($0, 1) || CASE WHEN length($0) > 1 THEN '.' || substr($0, 2) ELSE '' END || 'E' || {exponent}", digits
    )


def _float_text(of: DataType) -> str:
    """Java writes numbers from 0.001 up to 10 million plainly, and the others as 1.0E7."""
    digits = "trim(replace(split_part($0, 'e', 1), '.', ''), '-0')"
    exponent = (
        "CASE WHEN contains($0, 'e') THEN CAST(split_part($0, 'e', 2) AS INTEGER) "
        "WHEN starts_with(ltrim($0, '-'), '0') THEN -1 - length(regexp_extract($0, '[.](0*)', 1)) "
        "ELSE length(split_part(ltrim($0, '-'), '.', 1)) - 1 END"
    )
    scientific = fill(
        f"{_SIGN} || left({digits}, 1) || '.' || coalesce(nullif(substr({digits}, 2), ''), '0') || 'E' || {exponent}",
        "CAST($0 AS VARCHAR)",
    )
    return (
        "CASE WHEN $0 = 0 OR (abs($0) >= 0.001 AND abs($0) < 10000000) THEN CAST($0 AS VARCHAR) "
        "WHEN isnan($0) THEN 'NaN' WHEN isinf($0) THEN CASE WHEN $0 > 0 THEN 'Infinity' ELSE '-Infinity' END "
        f"WHEN abs($0) BETWEEN {2**25 if of.bits == 32 else 2**54} AND 1e25 "
        f"THEN {refusal('writing so large a float as text, where versions of Java differ,')} ELSE {scientific} END"
    )
