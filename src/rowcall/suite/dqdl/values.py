"""The rules that judge each value of a column."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Literal

from rowcall.base.errors import CheckError, SuiteError
from rowcall.base.values import as_text, parse_value
from rowcall.kinds.core.check import Check
from rowcall.sparksql.quoting import backquoted
from rowcall.sparksql.regex_syntax import BREAKS, Anchor, Chars, Group, Repeat, complement, is_word, may_be_empty, parse
from rowcall.suite.dqdl.nested import satisfies
from rowcall.suite.dqdl.operands import TimeOfDay, duration, is_number_text, number, point_in_time, uses
from rowcall.suite.dqdl.syntax import Condition, Word
from rowcall.suite.imported_rules import as_bounds, check_of, is_met, sql_text

Nulls = Literal["pass", "fail"]

_NEGATED = ("!=", "not in")
_KEYWORDS = ("NULL", "EMPTY", "WHITESPACES_ONLY")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def column_values(column: str, condition: Condition, options: Mapping[str, Any]) -> Check:
    operator, operands = condition
    nulls: Nulls = "pass" if operator in _NEGATED else "fail"
    if operator.endswith("matches"):
        if not isinstance(operands[0], str):
            raise SuiteError('"matches" takes a pattern in quotes')
        return _pattern_check(column, operands[0], operator != "matches")
    if any(uses(each, "now") for each in operands):
        return _time_check(column, operator, [point_in_time(each, options) for each in operands], nulls)
    all_dates = all(isinstance(each, str) and isinstance(parse_value(each), date) for each in operands)
    if operator.endswith("in") or (operator in ("=", "!=") and isinstance(operands[0], str | Word) and not all_dates):
        return _set_check(column, operands, operator in _NEGATED)
    if any(isinstance(each, str) and not is_number_text(each) for each in operands):
        times = [point_in_time(each, options) for each in operands]
        if operator == "not between" or any(isinstance(each, TimeOfDay) for each in times):
            return _time_check(column, operator, times, nulls)
        return check_of("in_range", column=column, nulls=nulls, **as_bounds(operator, operands)[0][0])
    numbers = [*map(number, operands)]
    bounds = as_bounds(operator, numbers)[0]
    if operator != "not between":
        return check_of("in_range", column=column, nulls=nulls, **bounds[0])
    # Write whole bounds with a decimal point: to compare text with an integer, Spark would cut "0.5" down to 0.
    ends = [f"{each:f}" if each % 1 else f"{each:.1f}" for each in numbers]
    outside = _comparison_sql(name := backquoted(column), operator, ends)
    return satisfies(column, f"({outside}) and not isnan({name})", nulls=nulls)


def column_length(column: str, condition: Condition) -> Check:
    """A null has the length 0."""
    operator, numbers = condition.operator, [*map(number, condition.operands)]
    nulls: Nulls = "pass" if is_met((operator, numbers), 0) else "fail"
    choices = as_bounds(operator, numbers)
    if len(choices) == len(choices[0]) == 1:
        return check_of("has_length", column=column, nulls=nulls, **choices[0][0])
    length = f"length({backquoted(column)})"
    return satisfies(column, _comparison_sql(length, operator, numbers), nulls=nulls)


def data_freshness(column: str, condition: Condition) -> Check:
    """A condition on age becomes the opposite one on the value: age < 2 days means value > now - 2 days."""
    times = [-duration(each) for each in reversed(condition.operands)]
    return _time_check(column, _MIRRORED.get(condition.operator, condition.operator), times, "fail")


def _set_check(column: str, operands: Sequence[Any], negated: bool) -> Check:
    words = {each.text.upper() for each in operands if isinstance(each, Word)}
    if unknown := words - {*_KEYWORDS, "TRUE", "FALSE"}:
        raise SuiteError(f"unknown keyword {min(unknown)}. Text goes in double quotes")
    values = [as_text(each if isinstance(each, str) else number(each)) for each in operands if type(each) is not Word]
    values += [""] * ("EMPTY" in words) + [word.lower() for word in ("TRUE", "FALSE") if word in words]
    nulls: Nulls = "pass" if negated != ("NULL" in words) else "fail"
    if "WHITESPACES_ONLY" in words:
        escaped = [re.sub(r"[][\\.^$|?*+(){}]", r"\\\g<0>", value) for value in values]
        stored, spaces = (_matches(column, "|".join([each, *escaped]), negated, nulls) for each in (r"\s+", " +"))
        check = stored if negated else spaces.replace(stored_as=stored)  # Deequ takes no tab for white space
    elif values:
        check = check_of("not_in_set" if negated else "in_set", column=column, values=values, nulls=nulls)
    else:
        return check_of("not_null", column=column) if negated else satisfies(column, f"{backquoted(column)} is null")
    fails_nulls = negated and not words.isdisjoint(("EMPTY", "WHITESPACES_ONLY"))
    return check.replace(nulls="fail", stored_as=check) if fails_nulls else check


def _pattern_check(column: str, pattern: str, negated: bool) -> Check:
    """Deequ fails empty text. Its `not matches` also fails several lines, and a match up to the end of any word."""
    stored = _matches(column, pattern, negated, "fail")
    try:
        tree = parse(pattern, references=True)
    except CheckError:  # the engine says so, unless it is Spark and can run it
        tree = Group(((),))
    if negated:  # Deequ puts no brackets around the pattern, so only its last alternative has to end a word
        strict = check_of("matches", column=column, pattern=f"^(?!{pattern}{_end_of_word(tree)}).+$", partial=True)
    elif may_be_empty(tree):
        grouped = pattern if len(tree.branches) == 1 and any(tree.branches) else f"(?:{pattern})"
        strict = check_of("matches", column=column, pattern=rf"(?=[\s\S]){grouped}")
    else:
        return stored
    return strict.replace(nulls="fail", stored_as=stored)


def _end_of_word(tree: Group) -> str:
    r"""`\b` or the end of the text. It is spelt without `\b` where it can be, since that takes only ASCII text."""
    match tree.branches[-1][-1:]:
        case (Anchor("dollar" | "end"),):
            return ""
        case (Repeat(Chars() as repeated, _, None),) if repeated == complement(BREAKS):
            return r"\z"
        case (last,) if is_word(last, -1):
            return r"(?:[^\p{L}\p{Nd}_]|\z)"
    return r"(?:\b|\z)"


def _matches(column: str, pattern: str, negated: bool, nulls: Nulls) -> Check:
    if negated:
        return check_of("matches", column=column, pattern=rf"^(?!(?:{pattern})\z)", partial=True, nulls=nulls)
    return check_of("matches", column=column, pattern=pattern, nulls=nulls)


def _time_check(column: str, operator: str, times: Sequence[date | timedelta | TimeOfDay], nulls: Nulls) -> Check:
    def as_sql(each: date | timedelta | TimeOfDay) -> str:
        if isinstance(each, TimeOfDay):
            today = f"string(date(from_utc_timestamp(now(), {sql_text(each.zone)})))"
            return f"to_utc_timestamp(timestamp({today} || ' {each.clock}'), {sql_text(each.zone)})"
        if isinstance(each, date):
            return f"timestamp({sql_text(str(each))})"
        seconds = int(each.total_seconds())
        return "now()" + (f" {'-' if seconds < 0 else '+'} interval {abs(seconds)} seconds" if seconds else "")

    if operator.endswith("between") and type(times[0]) is type(times[1]):
        times = sorted(times)  # Glue takes them in either order
    value = f"{'date' if all(type(each) is date for each in times) else 'timestamp'}({backquoted(column)})"
    return satisfies(column, _comparison_sql(value, operator, [*map(as_sql, times)]), nulls=nulls)


def _comparison_sql(value: str, operator: str, operands: Sequence[str | Decimal]) -> str:
    given = [*map(as_text, operands)]
    match operator:
        case "between":
            return f"{value} > {given[0]} and {value} < {given[1]}"
        case "not between":
            return f"{value} <= {given[0]} or {value} >= {given[1]}"
        case "in" | "not in":
            return f"{value} {operator} ({', '.join(given)})"
        case "matches" | "not matches":
            raise SuiteError(f'"{operator}" cannot be used on a date or a time')
    return f"{value} {operator} {given[0]}"
