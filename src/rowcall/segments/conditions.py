"""The condition that picks a segment: as an expression, as Spark SQL, and as much of it as may be stored or sent."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from rowcall.base.documents import Document
from rowcall.base.record import Record
from rowcall.plan.constants import compare
from rowcall.plan.expr import COMPARE, Expr, all_true
from rowcall.plan.types import DOUBLE
from rowcall.sparksql.quoting import column_name, constant

FILE = "input_file_name()"  # stands in place of a column's name for each row's file
MOST_CATEGORIES = 60  # a column with more values than this holds identifiers or measurements


class Term(Record):
    """A test of one column.

    `equal` uses `value`. `range` uses `low`, `high` or both: `low` is included, and `high` if `includes_high`.
    `is_category` says that the column has at most MOST_CATEGORIES values.
    """

    column: str
    test: Literal["equal", "null", "not null", "range"]
    value: Any = None
    low: Any = None
    high: Any = None
    includes_high: bool = True
    is_category: bool = False
    ending: str = ""  # for FILE, the end of the path that no other file has

    @property
    def values(self) -> list[Any]:
        return [value for value in (self.value, self.low, self.high) if value is not None]

    def holds(self, column: Expr) -> Expr:
        """The term on the column's `typed` value. It may be null where it is not true."""
        if self.test in ("null", "not null"):
            return column.is_null() if self.test == "null" else ~column.is_null()
        return all_true(_compared(column, operator, value) for operator, value in self._comparisons())

    @property
    def sql(self) -> str:
        name = self._name
        if self.ending:
            return f"endswith({name}, {constant(self.ending)})"
        if self.test in ("null", "not null"):
            return f"{name} is {self.test}"
        if len(self.values) == 2 and self.includes_high:
            return f"{name} between {constant(self.low)} and {constant(self.high)}"
        return " and ".join(f"{name} {operator} {constant(value)}" for operator, value in self._comparisons())

    def summary(self, no_values: bool = False) -> str:
        """Its SQL if its values are dates or categories. Otherwise, words that name only the column."""
        if not self.values or (not no_values and (self.is_category or isinstance(self.values[0], date))):
            return self.sql
        if self.column == FILE:
            return "the file is the same"
        return f"{self._name} {'has one value' if self.test == 'equal' else 'is in one range'}"

    @property
    def _name(self) -> str:
        return FILE if self.column == FILE else column_name(self.column)

    def _comparisons(self) -> list[tuple[str, Any]]:
        pairs = ("=", self.value), (">=", self.low), ("<=" if self.includes_high else "<", self.high)
        return [(operator, value) for operator, value in pairs if value is not None]


class Condition(Record):
    """One to three terms on different columns, all of which hold."""

    terms: tuple[Term, ...]

    def holds(self, columns: Mapping[str, Expr]) -> Expr:
        """The condition, given each column's `typed` value under its name. It may be null where it is not true."""
        return all_true(term.holds(columns[term.column]) for term in self.terms)

    @property
    def sql(self) -> str:
        """Spark SQL that picks the same rows in a check's `where`."""
        return " and ".join(term.sql for term in self.terms)

    def summary(self, no_values: bool = False) -> str:
        """What an alert or the history may show of it: `carrier = 'DL' and order_id has one value`."""
        return " and ".join(term.summary(no_values) for term in self.terms)

    def to_dict(self, no_values: bool = False) -> Document:
        """The keys that describe it in a result document. With `no_values`, there is no `where`."""
        described = {"columns": [term.column for term in self.terms], "summary": self.summary(no_values)}
        return described if no_values else {"where": self.sql, **described}


def stored_segment(segment: Document) -> Document:
    """A segment as the history and alerts have it: without `where`, if that shows more than `summary` does."""
    return {key: value for key, value in segment.items() if key != "where" or value == segment["summary"]}


def stored_finding(finding: Document) -> Document:
    """A finding of `monitor` as the history and alerts have it. Its message names its segment as `summary` does."""
    if "where" not in finding:
        return finding
    return stored_segment(finding) | {"message": finding["message"].replace(finding["where"], finding["summary"])}


def with_stored_findings(check: Document) -> Document:
    """A check's entry with each of its findings in that form, in its message too."""
    for key in {"findings", "new_levels"} & check.keys():
        for each in check[key]:
            check = check | {"message": check["message"].replace(each["message"], stored_finding(each)["message"])}
        check = check | {key: list(map(stored_finding, check[key]))}
    return check


def _compared(column: Expr, operator: str, value: Any) -> Expr:
    if isinstance(value, float):  # Spark SQL compares a 32-bit float with a constant as a double
        return COMPARE(column.cast(DOUBLE), value, value=operator)
    return compare(column, operator, Decimal(value) if type(value) is int else value)
