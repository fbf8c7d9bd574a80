"""Reads numbers from text with a format such as `$9,999.99`, and converts them between bases."""

import re
import string
from functools import partial

from rowcall.base.wording import show
from rowcall.engines.duckdb.translator.functions.registry import Family
from rowcall.engines.duckdb.translator.quoting import refusal
from rowcall.engines.duckdb.translator.types import sql_type
from rowcall.engines.duckdb.translator.values import Value, fill, make
from rowcall.plan.types import INT, TEXT, decimal
from rowcall.sparksql.errors import Unsupported

family = Family("Numbers")
_FORMAT = re.compile(r"(S|MI)?(\$)?([09]+(?:[,G][09]+)*)(?:([.D])([09]*))?(S|MI|PR)?")
_SIGNS = {"S": "[+-]?", "MI": "-?"}
_SPACE = r"\t-\r\x1c-\x20\x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{2028}\x{2029}\x{205f}\x{3000}"
_DIGITS = string.digits + string.ascii_uppercase
_LARGEST = 2**64 - 1


def _to_number(may_fail: bool, text: Value, pattern: Value) -> Value:
    """White space counts only among the digits. So the signs are matched with it, and the digits without it."""
    written = pattern.constant("a number format")
    found = _FORMAT.fullmatch(written.upper())
    before, dollar, whole, point, places, after = found.groups("") if found else [""] * 6
    groups = re.split("[,G]", whole)
    precision = len("".join(groups) + places)
    if not found or (before and before == after) or precision > 38:
        raise Unsupported(f"the number format {show(written)}")
    run = rf"[\d,{_SPACE}]*"
    layout = (
        _SIGNS.get(before, "")
        + r"\$" * bool(dollar)
        + run
        + rf"(?:\.{run * bool(places)})?" * bool(point)
        + _SIGNS.get(after, "")
    )
    layout = f"{layout}|<{layout}>" if after == "PR" else layout
    digits = _digit_groups(groups) + rf"(?:\.\d{{0,{len(places)}}})?"
    of = decimal(precision, len(places))
    is_negative = "(length($0) - length(replace(replace($0, '-', ''), '<', ''))) % 2 = 1"
    number = f"CAST(CASE WHEN {is_negative} THEN '-0' ELSE '0' END || replace($1, ',', '') AS {sql_type(of)})"
    wrong = "error('to_number() met text that does not fit its format. Use try_to_number() to get null instead')"
    template = (
        rf"CASE WHEN regexp_full_match($0, '{layout}') AND regexp_full_match($1, '{digits}') "
        rf"AND regexp_matches($1, '\d') THEN {number} "
        rf"WHEN regexp_matches($0, '[^\P{{Nd}}0-9]') THEN {refusal('reading digits outside ASCII')} "
        f"WHEN $0 IS NOT NULL THEN {wrong if may_fail else 'NULL'} END"
    )
    return make(of, fill(template, "$0", r"regexp_replace($0, '[^\d,.]', '', 'g')"), text)


def _digit_groups(groups: list[str]) -> str:
    """A group that starts with 0 needs all its digits. Groups that do not may be short, or left out at the start."""
    expression, is_needed = "", False
    for group in groups:
        earlier = expression and (f"{expression}," if is_needed else f"(?:{expression},)?")
        expression = earlier + rf"\d{{{'0,' * (group[0] == '9')}{len(group)}}}"
        is_needed |= group[0] == "0"
    return expression


family.define("to_number", TEXT, TEXT)(partial(_to_number, True))
family.define("try_to_number", TEXT, TEXT)(partial(_to_number, False))


@family.define("conv", TEXT, INT, INT)
def _conv(text: Value, from_base: Value, to_base: Value) -> Value:
    """Reads digits up to the first other character, into 64 bits with no sign. A negative base writes a sign."""
    source, target = from_base.constant("a base"), to_base.constant("a base")
    if not (2 <= source <= 36 and 2 <= abs(target) <= 36):
        return make(TEXT, "CASE WHEN $0 IS NULL THEN CAST(NULL AS VARCHAR) END", text)
    valid = _DIGITS[:source]
    run = f"upper(regexp_extract($0, '^ *-?([{valid}{valid[10:].lower()}]*)', 1))"
    values = f"list_transform(regexp_extract_all({run}, '.'), lambda d: CAST(strpos('{valid}', d) - 1 AS HUGEINT))"
    size = f"list_reduce({values}, lambda n, d: least(n * {source} + d, {_LARGEST}), CAST(0 AS HUGEINT))"
    has_minus, is_high = "starts_with(ltrim($0, ' '), '-')", f"$1 >= {2**63}"
    if target > 0:
        sign = "''"
        shown = f"CASE WHEN NOT {has_minus} THEN $1 WHEN {is_high} THEN {_LARGEST} ELSE ({2**64} - $1) % {2**64} END"
    else:
        sign = f"CASE WHEN {has_minus} OR {is_high} THEN '-' ELSE '' END"
        shown = f"CASE WHEN {is_high} THEN {2**64} - $1 ELSE $1 END"
    base = abs(target)
    powers = [base**i for i in reversed(range(64)) if base**i <= _LARGEST]
    digit = f"substr('{_DIGITS}', CAST($0 // p % {base} AS INTEGER) + 1, 1)"
    listed = fill(f"list_transform(CAST({powers} AS HUGEINT[]), lambda p: {digit})", shown)
    written = f"{sign} || coalesce(nullif(ltrim(array_to_string({listed}, ''), '0'), ''), '0')"
    return make(TEXT, f"CASE WHEN trim($0, ' ') <> '' THEN {written} END", text, fill(size, text))
