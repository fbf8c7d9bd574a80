"""The data as one check sees it."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from rowcall.base.errors import CheckError, SourceError
from rowcall.kinds.core.run import Run
from rowcall.kinds.core.user_sql import Predicate, Stray, native_predicate, native_query, predicate, query
from rowcall.plan.column import Column, Readable
from rowcall.plan.expr import TRUE, Expr
from rowcall.plan.table import Table
from rowcall.plan.types import TIMESTAMP
from rowcall.sources.source import Source


class Scoped(Protocol):
    """The options of a check that say which rows it is about."""

    @property
    def where(self) -> str | None: ...

    @property
    def by(self) -> tuple[str, ...]: ...


class Scope(NamedTuple):
    """The rows that a check is about: the arguments of `Aggregate.within`."""

    where: Expr
    by: tuple[Expr, ...]
    each: Expr | None


class Data:
    """The table, as a kind sees it.

    It notes the columns that the kind reads. They decide which rows are skipped, and what examples show.
    """

    def __init__(self, run: Run) -> None:
        self.run, self.table, self.now = run, run.table, run.now
        self._used: dict[Expr, Column] = {}
        self.strays: list[Stray] = []
        self.query_strays: list[tuple[Table, Stray]] = []  # the words that its queries take for nulls
        self.others: dict[Table, Source] = {}  # other sources in which a malformed line is an error

    @property
    def used(self) -> list[Column]:
        return list(self._used.values())

    def column(self, name: str) -> Column:
        """The `Column` with this name or path."""
        return self._note(self.table.column(name))

    def columns(self, names: Sequence[str]) -> list[Column]:
        """Those columns; with no names, every column."""
        return [self.column(name) for name in names] or [self._note(column) for column in self.table.columns()]

    def show_as_stored(self, name: str) -> None:
        """Have examples show the column's values as they are stored, and not as the type that was inferred."""
        column = self.table.column(name)
        self._used[column.stored] = Column(column.name, column.stored)

    def number(self, name: str) -> Expr:
        """A column as numbers, for a metric. NaN is null, and a stray word fails the check."""
        self.column(name).must_hold("numbers", "integer", "decimal", "float")
        return self.read(name, "number")

    def read(self, name: str, kind: Readable) -> Expr:
        """A column as numbers, dates and so on, for a metric. Text that is not one fails the check."""
        column = self.column(name)
        value = column.read(kind)
        if column.type.kind == "text":
            self.strays.append(Stray(column, kind, ~column.missing & value.is_null()))
        return value

    def predicate(self, sql: str, nan_is_null: bool = False, native: bool = False) -> Predicate:
        """A condition in Spark SQL, or with `native` in the database's own. Its `holds` is the expression."""
        found = native_predicate(self.run, sql) if native else predicate(self.run, sql, nan_is_null)
        for column in found.columns:
            self._note(column)
        return found

    def query(self, sql: str, where: str | None = None, native: bool = False) -> Table:
        """The result of a Spark SQL query, in which `dataset` is the rows that meet `where`."""
        tables = {"dataset": self.table}
        for name, source in self.run.refs.items():
            if re.search(rf"\b{re.escape(name)}\b", sql, re.I) and not native:
                tables[name] = self.table if source == self.run.source else self.other(source)
        rows = predicate(self.run, where).holds if where else TRUE
        result, columns, strays = native_query(self.run, sql, rows) if native else query(self.run, sql, tables, rows)
        for column in columns:
            self._note(column)
        self.query_strays += strays
        return result

    def other(self, source: Source, every_row: bool = True) -> Table:
        """Another source. If it cannot be read, only this check is in error.

        Its malformed lines keep the check from passing, unless it can do without `every_row`.
        """
        if source.names_version and not source.has_location:  # another version of the run's own table
            source = source.over(self.run.source)
        try:
            table = self.run.engine.open(source := self.run.dated(source))
        except SourceError as error:
            raise CheckError(str(error)) from error
        if every_row and table is not self.table:
            self.others[table] = source
        return table

    def scope(self, check: Scoped) -> Scope:
        """The rows and groups that the check is about. Call it after the kind has read its columns."""
        where = predicate(self.run, check.where).holds if check.where else TRUE
        groups = [self.table.column(name) for name in check.by]
        elements = {column.each: column for column in (*self.used, *groups) if column.each is not None}
        innermost = max(elements, key=lambda each: len(list(each.walk())), default=None)
        if innermost is not None and any(each not in innermost.walk() for each in elements):
            raise CheckError(f"{' and '.join(column.name for column in elements.values())} lie in different lists")
        if nested := next((column for column in groups if column.type.is_nested), None):
            raise CheckError(f"cannot group by {nested.name}, which holds {nested.type} values")
        # Python's times end at microseconds, so finer groups would overwrite each other.
        keys = (
            each.value.cast(TIMESTAMP) if each.type.precision == 9 and each.type.is_temporal else each.value
            for each in groups
        )
        return Scope(where, tuple(keys), innermost)

    def _note(self, column: Column) -> Column:
        self._used.setdefault(column.stored, column)
        return column
