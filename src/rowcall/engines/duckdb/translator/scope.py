"""Resolves the names of tables, columns and aliases at one point in a query."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count
from typing import NamedTuple

from sqlglot import exp

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.translator.quoting import identifier
from rowcall.engines.duckdb.translator.values import Value
from rowcall.plan.types import DataType


class Column(NamedTuple):
    """A column that can be named here. `read` gives its value, and records that the column is used."""

    table: str
    name: str
    read: Callable[[], Value]
    hidden: bool = False  # a key of JOIN … USING, which must be qualified with its table's name


class Relation(NamedTuple):
    """A translated query. The SQL of each field is its name in the result."""

    sql: str
    fields: list[tuple[str, Value]]
    ordered: bool = False


@dataclass
class Statement:
    """What all the scopes of one statement share."""

    tables: Mapping[str, Sequence[tuple[str, DataType]]]
    now: datetime
    # These two are passed in, because the modules that need them are imported by the modules that define them.
    translate_relation: "Callable[[exp.Expr, Scope], Relation]"
    translate: "Callable[[exp.Expr, Scope, bool], Value]"
    used: set[str] = field(default_factory=set)
    keys: dict[int, exp.Expr] = field(default_factory=dict)  # see `uses_of_keys`
    window_may_fail: bool = False  # whether the ORDER BY of a window calls error()
    numbers: "count[int]" = field(default_factory=count)

    def new_name(self, name: str) -> str:
        """A name that nothing else in the statement has, so that DuckDB's own rules for names never matter."""
        return identifier(f"{name[:30] if name.isprintable() else ''}#{next(self.numbers)}")


@dataclass
class CallCounts:
    """How many aggregates and window functions have been translated so far in one SELECT."""

    aggregates: int = 0
    windows: int = 0
    correlations: int = 0  # reads across the edge of a subquery, in the SELECT list and outside any aggregate


@dataclass
class Scope:
    statement: Statement
    columns: Sequence[Column] = ()
    outer: "Scope | None" = None
    ctes: Mapping[str, Relation] = field(default_factory=dict)
    aliases: Sequence[Column] = ()
    aliases_first: bool = False
    variables: Mapping[str, Value] = field(default_factory=dict)  # those of the enclosing lambdas
    windows: Mapping[str, exp.Expr] = field(default_factory=dict)
    no_aggregates: str = ""  # if aggregates are not allowed here, the name of the clause for the message
    no_outer: str = ""  # likewise, if the columns of an enclosing query are not allowed here
    in_select_list: bool = False  # if so, `aliases` are those of the earlier items
    has_subtotals: bool = False
    ordered: bool = False  # whether the rows come from a subquery with ORDER BY
    calls: CallCounts = field(default_factory=CallCounts)

    def translate(self, node: exp.Expr, any_order: bool = False) -> Value:
        return self.statement.translate(node, self, any_order)

    def resolve(self, parts: Sequence[str]) -> tuple[Value, Sequence[str]] | None:
        """The value that a dotted name starts with, and the parts that are left to look up inside it."""
        if variable := self.variables.get(parts[0].lower()):
            return variable, parts[1:]
        table = [column for column in self.columns if column.table == parts[0].lower()]
        if len(parts) > 1 and (column := find_column(table, parts[1])):
            return column.read(), parts[2:]
        visible = [column for column in self.columns if not column.hidden]
        for columns in (self.aliases, visible) if self.aliases_first else (visible, self.aliases):
            if column := find_column(columns, parts[0], strict=self.in_select_list and columns is self.aliases):
                return column.read(), parts[1:]
        if not self.outer or not (found := self.outer.without_earlier_items().resolve(parts)):
            return None
        if self.no_outer or not replace(self.outer, outer=None).resolve(parts):
            place = f"in {self.no_outer}" if self.no_outer else "from two subqueries down"
            raise CheckError(f'Spark SQL does not allow the outer column "{".".join(parts)}" to be read {place}')
        for side in (self, self.outer):
            side.calls.correlations += side.in_select_list and not side.no_aggregates
        return found

    def without_earlier_items(self) -> "Scope":
        """The scope inside an aggregate, a window or a subquery, which cannot see the aliases of a SELECT list."""
        return replace(self, aliases=()) if self.in_select_list else self


def find_column(columns: Sequence[Column], name: str, strict: bool = False) -> Column | None:
    """The column with that name, ignoring letter case. It is an error if several different ones have it.

    With `strict`, it is an error even if they all have the same value.
    """
    matches = [column for column in columns if column.name.lower() == name.lower()]
    if len(matches) > 1 and (strict or len({column.read().sql for column in matches}) > 1):
        raise CheckError(f'"{name}" is ambiguous: {len(matches)} columns have that name')
    return matches[0] if matches else None


def column_of(table: str, name: str, value: Value) -> Column:
    return Column(table.lower(), name, lambda: value)
