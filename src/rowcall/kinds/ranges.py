"""Values within bounds, or from a list."""

from collections.abc import Mapping
from dataclasses import field
from typing import ClassVar, cast

from rowcall.base.errors import SuiteError
from rowcall.base.options import Value
from rowcall.base.values import as_text
from rowcall.base.wording import listing, plural
from rowcall.kinds.core.bounds import Bounds
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.rule import Rule
from rowcall.plan import functions as fn
from rowcall.plan.column import Readable
from rowcall.plan.constants import is_one_of
from rowcall.plan.expr import Expr
from rowcall.plan.type_coercion import past_microseconds
from rowcall.plan.types import BIGINT, decimal


class _BoundedRule(Rule, listed=False):
    column: str
    bounds: Bounds = field(kw_only=True)
    bound_types: ClassVar[tuple[str, ...]] = ("number",)

    def __post_init__(self) -> None:
        if not self.bounds:
            raise SuiteError(f'{self.kind} needs a bound, such as "at_least" or "at_most"')
        self.bounds.require(*self.bound_types)


class InRange(_BoundedRule):
    """The value meets the bounds, which are numbers, dates, times or durations.

    NaN fails, and so does a value of another type. A date stands for its whole day.
    """

    bound_types = ("number", "date", "time", "duration")

    def expected(self, data: Data) -> str:
        return str(self.bounds)

    def faults(self, data: Data) -> Mapping[str, Expr]:
        column, bound_type = data.column(self.column), self.bounds.require(*self.bound_types)
        dates: Readable = "date" if column.type.kind == "date" else "timestamp"
        bound_type = "duration" if self.bounds.are_for_durations(column) else bound_type
        value = column.read(dates if bound_type == "date" else cast(Readable, bound_type))
        nanoseconds = None
        if value.type.kind == "timestamp" and not value.type.precision and column.has_nanoseconds:
            nanoseconds = (fn.concat("0.", past_microseconds(column), "0").cast(decimal(10, 3)) * 1000).cast(BIGINT)
        return {**self.bounds.breaches(value, nanoseconds=nanoseconds), f"not a {bound_type}": value.is_null()}


class HasLength(_BoundedRule):
    """The value's length in characters (for a list, in elements) meets the bounds."""

    def expected(self, data: Data) -> str:
        return f"of a length {self.bounds}"

    def faults(self, data: Data) -> Mapping[str, Expr]:
        breaches = self.bounds.breaches(length_of(data, self.column))
        return {f"of a length {words}": breach for words, breach in breaches.items()}


def length_of(data: Data, name: str) -> Expr:
    column = data.column(name)
    return fn.size(column.typed) if column.stored.type.kind == "list" else fn.length(column.text)


class InSet(Rule):
    """The value is one of `values`. Text must match exactly; numbers, dates and booleans match by meaning."""

    column: str
    values: tuple[Value, ...]

    def expected(self, data: Data) -> str:
        if data.run.masker.is_private(data.column(self.column)):
            return f"one of {plural(len(self.values), 'listed value')}"
        return f"one of {listing(map(as_text, self.values), 'or')}"

    def passes(self, data: Data) -> Expr:
        return is_one_of(data.column(self.column), self.values)

    def faults(self, data: Data) -> Mapping[str, Expr]:
        return {f"not {self.expected(data)}": ~self.passes(data)}


class NotInSet(InSet):
    """The value is none of `values`."""

    def expected(self, data: Data) -> str:
        return super().expected(data).replace("one of", "none of", 1)

    def faults(self, data: Data) -> Mapping[str, Expr]:
        return {super().expected(data): self.passes(data)}
