"""The shape of text: patterns, formats, types and lengths."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from rowcall.kinds.core.data import Data
from rowcall.kinds.core.metric import Metric, Share
from rowcall.kinds.core.rule import Rule
from rowcall.kinds.ranges import length_of
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Count, Extreme
from rowcall.plan.column import Column
from rowcall.plan.expr import FALSE, Expr, Function, literal
from rowcall.plan.types import BIGINT
from rowcall.sources.text.type_inference.dates import HAS_ZONE

_digit = Function("digit", BIGINT)  # digit(text, position from 1): the number that the digit there stands for
_padded = Function("padded", None)  # padded(text, n): with zeros in front, or cut short, to make n characters

_OCTET = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_ATOM = r"[\p{L}\p{M}0-9!#$%&'*+/=?^_`{|}~-]+"
_LABEL = r"[\p{L}0-9]([\p{L}\p{M}0-9-]*[\p{L}\p{M}0-9])?"
_URL_TEXT = r"[^\x00-\x20\x7f]"
FORMATS = {
    "email": rf"{_ATOM}(\.{_ATOM})*@({_LABEL}\.)+(\p{{L}}{{2,}}|xn--[a-z0-9-]+)",
    "url": rf"(?i:https?|ftps?)://([^\x00-\x20/?#@]+@)?({_LABEL}(\.{_LABEL})*|\[[0-9A-Fa-f:.]+\])(:[0-9]{{1,5}})?"
    rf"([/?#]{_URL_TEXT}*)?",
    "uuid": "[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}",
    "ipv4": rf"{_OCTET}(\.{_OCTET}){{3}}",
    "credit_card": "[2-6]([ -]?[0-9]){12,18}",
    "ssn": "[0-8][0-9]{2}-[0-9]{2}-[0-9]{4}|[0-8][0-9]{2} [0-9]{2} [0-9]{4}|[0-8][0-9]{8}",
}
_UNISSUED_SSN = "(000|666).*|...[ -]?00[ -]?....|.*0000"


def has_format(text: Expr, format: str) -> Expr:
    shaped = fn.fits(text, FORMATS[format])
    if format == "ssn":
        return shaped & ~fn.fits(text, _UNISSUED_SSN)
    if format != "credit_card":
        return shaped
    digits, checksum = _padded(fn.replace(fn.replace(text, " ", ""), "-", ""), 19), literal(0)
    for place in range(1, 20):
        digit = _digit(digits, place)
        checksum += digit if place % 2 else fn.choose(digit * 2 - 9, digit > 4, digit * 2)
    return shaped & (checksum % 10).eq(0)


class Matches(Rule):
    """The whole value matches `pattern`, a regular expression in Java's syntax. With `partial: true`, a part does."""

    column: str
    pattern: str
    partial: bool = False

    def expected(self, data: Data) -> str:
        return f"a match for {self.pattern}"

    def passes(self, data: Data) -> Expr:
        return fn.matches(data.column(self.column).text, self.pattern, not self.partial)


class PatternMatch(Share):
    """The share of rows that match the regular expression `pattern`. A null counts against.

    The whole value must match, or with `partial: true` some part of it.
    """

    column: str
    pattern: str
    partial: bool = False

    def condition(self, data: Data) -> Expr:
        return fn.matches(data.column(self.column).text, self.pattern, not self.partial)


class HasFormat(Rule):
    """The value has a well-known `format`. A card number must also pass the Luhn test."""

    column: str
    format: Literal["email", "url", "uuid", "ipv4", "credit_card", "ssn"]

    def expected(self, data: Data) -> str:
        return f"a valid {self.format.replace('_', ' ')}"

    def passes(self, data: Data) -> Expr:
        return has_format(data.column(self.column).text, self.format)


class HasType(Rule):
    """The value is of the `type`, or is text that reads as one. Any cell of a CSV file is also text."""

    column: str
    type: Literal["integer", "number", "boolean", "date", "timestamp", "text"]

    def expected(self, data: Data) -> str:
        return {"integer": "an integer", "text": "text"}.get(self.type, f"a {self.type}")

    def passes(self, data: Data) -> Expr:
        column = data.column(self.column)
        return column.is_text if self.type == "text" else ~column.read(self.type).is_null()


class HasTimezone(Rule):
    """The timestamp has a time zone, or with `present: false` has none.

    Text has one if it ends in `Z`, `UTC` or an offset. A typed column has one if its type does.
    """

    shows_text = True

    column: str
    present: bool = True

    def expected(self, data: Data) -> str:
        return f"a timestamp {'with' if self.present else 'without'} a time zone"

    def passes(self, data: Data) -> Expr:
        column = data.column(self.column)
        column.must_hold("timestamps", "date", "timestamp")
        stored = column.stored.type
        zoned = fn.fits(column.text, HAS_ZONE) if stored.kind == "text" else literal(stored.zoned)
        return ~column.read("timestamp").is_null() & (zoned if self.present else ~zoned)


class MinLength(Metric):
    """The length of the shortest value, in characters."""

    column: str
    reveals = "never"
    end: ClassVar[Literal["min", "max"]] = "min"

    def needs(self, data: Data) -> Sequence[Aggregate]:
        return [Extreme(length_of(data, self.column), self.end)]


class MaxLength(MinLength):
    """The length of the longest value, in characters."""

    end = "max"


_TYPE_PATTERNS = {
    "Fractional": r"[+-]? ?[0-9]+(\.[0-9]+([eE][+-]?[0-9]+)?|[eE][+-]?[0-9]+)",
    "Integral": "[+-]? ?[0-9]+",
    "Boolean": "true|false",
}


class TypeCounts(Metric):
    """How many values look `Integral`, `Fractional`, `Boolean` or `String`, and how many are null (`Unknown`).

    With `of`, the share of rows of that type.
    """

    column: str
    of: Literal["Unknown", "Fractional", "Integral", "Boolean", "String"] | None = None
    reveals = "never"

    @property
    def is_mapping(self) -> bool:
        return self.of is None

    def needs(self, data: Data) -> Sequence[Aggregate]:
        column = data.column(self.column)
        return (
            Count(),
            Count(where=column.missing),
            *(Count(where=_looks_like(column, look)) for look in _TYPE_PATTERNS),
        )

    def value(self, rows: int, *counts: int) -> Any:
        found = dict(zip(["Unknown", *_TYPE_PATTERNS, "String"], [*counts, rows - sum(counts)], strict=True))
        return found if self.of is None else found[self.of] / rows if rows else None


def _looks_like(column: Column, look: str) -> Expr:
    if column.stored.type.kind == "float":
        return ~column.missing & ~fn.is_infinite(column.typed) if look == "Fractional" else FALSE
    return fn.fits(column.text, _TYPE_PATTERNS[look])
