"""The rule ColumnDataType.

Glue casts each value. rowcall reads more than a cast does, such as `15-02-2023` and `1,234`, so text is judged by
patterns of what a cast accepts.
"""

import re
from collections.abc import Mapping
from dataclasses import field
from typing import Literal, cast

from rowcall.base.errors import SuiteError
from rowcall.base.options import INTERNAL
from rowcall.base.wording import did_you_mean, listing, show
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.rule import BoundRule, Rule
from rowcall.kinds.text import Matches
from rowcall.plan.expr import Expr, all_true
from rowcall.sparksql.quoting import backquoted
from rowcall.suite.dqdl.nested import satisfies
from rowcall.suite.dqdl.syntax import Condition
from rowcall.suite.imported_rules import check_of

_TYPES = {
    "boolean": "boolean", "date": "date", "timestamp": "timestamp", "integer": "integer", "long": "integer",
    "float": "number", "double": "number", "string": "text",
}  # fmt: skip
_ORDERS = ("dd-MM-yyyy", "MM-dd-yyyy", "yyyy-MM-dd", "MM-yyyy", "yyyy-MM", "dd-MM", "MM-dd")
_FORMATS = (*_ORDERS, *(order.replace("-", "/") for order in _ORDERS))

_LEAP_YEAR = "[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00"
_CALENDAR = (  # "_" is a leading zero
    {"yyyy": "[0-9]{4}", "MM": "_[1-9]|1[0-2]", "dd": "_[1-9]|1[0-9]|2[0-8]"},
    {"yyyy": "[0-9]{4}", "MM": "_[13-9]|1[0-2]", "dd": "29|30"},
    {"yyyy": "[0-9]{4}", "MM": "_[13578]|1[02]", "dd": "31"},
    {"yyyy": _LEAP_YEAR, "MM": "_2", "dd": "29"},
)
_AFTER_THE_DAY = {
    "date": r"00:00(?::00(?:\.0*)?)?(?: ?(?:Z|UTC|[+-]00(?::?00)?))?",
    "timestamp": r"(?:[01]?[0-9]|2[0-3])(?::[0-5]?[0-9]){1,2}(?:\.[0-9]*)?(?: ?(?:Z|UTC|[+-][0-9]{2}(?::?[0-9]{2})?))?",
}


class _AsWritten(Matches, listed=False):
    """Text must match. A column of another type is judged by the rule `typed`, if there is one."""

    kind = Matches.kind
    words: str = field(default="", metadata=INTERNAL)
    typed: Rule | None = field(default=None, metadata=INTERNAL)

    def expected(self, data: Data) -> str:
        return self.words

    def faults(self, data: Data) -> Mapping[str, Expr]:
        return {f"not {self.words}": ~self.passes(data).is_true()}

    def bind(self, check: Check, data: Data) -> BoundRule:
        column = data.column(self.column)
        if column.stored.type.kind != "text":
            return self.typed.bind(check, data) if self.typed else super().bind(check, data)
        bound = super().bind(check, data)
        data.show_as_stored(self.column)
        return bound


class OneOfTypes(Rule, listed=False):
    """A value meets one of the `alternatives`, or if `negated` none of them."""

    column: str
    types: tuple[str, ...]
    alternatives: tuple[Check, ...]
    negated: bool = False

    def expected(self, data: Data) -> str:
        return f"of {'another type than' if self.negated else 'the type'} {listing(self.types, 'or')}"

    def passes(self, data: Data) -> Expr:
        rules = [(each.kind, each) for each in self.alternatives if isinstance(each.kind, Rule)]
        meets_none = all_true(rule.bind(check, Data(data.run)).failing for rule, check in rules)
        return meets_none if self.negated else ~meets_none

    def skips(self, data: Data) -> Expr:
        data.show_as_stored(self.column)
        return data.table.column(self.column).null


def column_data_type(column: str, condition: Condition, options: Mapping[str, object]) -> Check:
    """A null has no type, so it passes only `!=` and `not in`."""
    (operator, given), format = condition, options.get("format")
    if operator not in ("=", "!=", "in", "not in") or not all(isinstance(each, str) for each in given):
        raise SuiteError('ColumnDataType takes =, != or in, and types in quotes, such as = "Integer"')
    types, negated = [*map(_type, given)], operator in ("!=", "not in")
    if format is not None and ("date" not in types or format not in _FORMATS):
        raise SuiteError(f'"with format" needs the type "Date" and one of {", ".join(_FORMATS)}, not {show(format)}')
    nulls: Literal["pass", "fail"] = "pass" if negated else "fail"
    if len(types) > 1 or (negated and types == ["string"]):
        alternatives = tuple(Check(_rule(column, type, False, format)) for type in types)
        return Check(OneOfTypes(column, given, alternatives, negated), nulls=nulls)
    rule = _rule(column, types[0], negated, format)
    # It keeps the history of the check that release 0.1.0 made for the same rule.
    return Check(rule, nulls=nulls, stored_as=Check(rule if format else _by_value(column, types[0], negated)))


def _type(given: str) -> str:
    type = given.lower().replace(" ", "")
    decimal = re.fullmatch(r"decimal\(([0-9]{1,2}),([0-9]{1,2})\)", type)
    if type not in _TYPES and not (decimal and int(decimal[2]) <= int(decimal[1]) <= 38):
        raise SuiteError(f"unknown data type {show(given)}.{did_you_mean(given, map(str.title, _TYPES))}")
    return type


def _rule(column: str, type: str, negated: bool, format: object) -> Rule:
    typed: Rule | None = _by_value(column, type, negated)
    if type in ("boolean", "string"):
        return _by_value(column, type, negated)
    if type == "date" and format:
        pattern, words, typed = _days(str(format), zero="0"), f"a date written as {format}", None
    elif type in _AFTER_THE_DAY:
        pattern = rf"\s*(?:{_days('yyyy-MM-dd', zero='0?')})(?:[ T]{_AFTER_THE_DAY[type]})?\s*"
        words = f"a {type} written as yyyy-MM-dd" + " HH:mm:ss" * (type == "timestamp")
        typed = None if negated else typed  # a cast would take any timestamp for a date
    else:
        pattern, words = rf"\s*(?:{_numbers(type)})\s*", f"a plain {type.title()}"
    if negated:
        return _AsWritten(column, rf"^(?!(?:{pattern})\z)", partial=True, words=f"other than {words}", typed=typed)
    return _AsWritten(column, pattern, words=words, typed=typed)


def _by_value(column: str, type: str, negated: bool) -> Rule:
    if not negated and type in _TYPES and type != "integer":
        return cast(Rule, check_of("has_type", column=column, type=_TYPES[type]).kind)
    name = backquoted(column)
    value = f"cast({name} as {type})"
    fits = f"coalesce({value} = double({name}), false)" if _TYPES.get(type) == "integer" else f"isnotnull({value})"
    return cast(Rule, satisfies(column, f"if({name} is null, null, {'not ' * negated}{fits})").kind)


def _numbers(type: str) -> str:
    """A pattern for the numbers that fit the type."""
    if type in ("float", "double"):
        return r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|(?i:nan|inf|infinity))"
    if type in ("integer", "long"):
        limit = 2**31 if type == "integer" else 2**63
        return rf"(?:[+-]?0*(?:{_below(str(limit))})|-0*{limit})(?:\.0*)?"
    precision, scale = map(int, re.findall("[0-9]+", type))
    nines = "9" * (precision - scale)
    # The largest whole part fits only with a fraction that does not round up to the next.
    fraction = f"9{{0,{scale}}}|9{{{scale}}}[0-4][0-9]*" + (f"|9{{0,{scale - 1}}}[0-8][0-9]*" if scale else "")
    smaller = rf"|0*(?:{_below(nines)})(?:\.[0-9]*)?|\.[0-9]+" if nines else ""
    return rf"[+-]?(?:0*{nines or 0}(?:\.(?:{fraction}))?{smaller})"


def _below(limit: str) -> str:
    """A pattern for the whole numbers below the limit: they are shorter, or first differ by a lower digit."""
    lower = (f"{limit[:i]}[0-{int(d) - 1}][0-9]{{{len(limit) - i - 1}}}" for i, d in enumerate(limit) if d != "0")
    return "|".join([f"[0-9]{{1,{len(limit) - 1}}}" if limit[1:] else "0", *lower])


def _days(format: str, zero: str) -> str:
    """A pattern for every day of the calendar, written in the format."""
    parts = re.split("([-/])", format)
    choices = ("".join(f"(?:{days[part]})" if part in days else part for part in parts) for days in _CALENDAR)
    return "|".join(choices).replace("_", zero)
