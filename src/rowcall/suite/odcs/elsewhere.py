"""Checks that run on a table other than the run's data: another object, a map's entries or a computed property."""

from collections.abc import Mapping
from typing import TypeVar

from rowcall.base.errors import CheckError
from rowcall.kinds.core.check import Check, Kind
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.evaluate import CheckResult, evaluate
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.privacy import Masker
from rowcall.kinds.table import WellFormed
from rowcall.plan.aggregates import Count
from rowcall.plan.expr import TRUE
from rowcall.plan.steps import Steps, ask, both
from rowcall.plan.table import Table
from rowcall.sources.source import Source
from rowcall.sparksql.quoting import backquoted
from rowcall.suite.imported_rules import sql_text

T = TypeVar("T")


class OtherObject(Kind, listed=False):
    """A check that runs on a source other than the run's data."""

    source: Source
    check: Check
    tables: Mapping[str, Source]  # the tables that its SQL may name

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.check.kind.column_names

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        table = data.other(self.source)
        masker = Masker(data.run.masker.privacy, table, data.table)
        run = data.run.replace(
            table=table, source=self.source, masker=masker, key=(), refs=self.tables, translations={}
        )
        work = both(evaluate(self.check.replace(line=0), run), evaluate(Check(WellFormed()), run))
        result, well_formed = yield from _on_table(table, work)
        if well_formed.status != "pass" and result.status == "pass":
            return Outcome(well_formed.status, well_formed.message)
        return _as_outcome(result)


class MapEntries(Kind, listed=False):
    """A check of a map's entries, as a table with the columns `key` and `value`."""

    column: str
    value: str  # the SQL for the map
    rows: str  # and for the relation that has it
    check: Check

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        column = data.column(self.column)
        type = column.type
        entries = f"map_entries({self.value})"
        if type.kind == "struct" and type.fields:  # JSON has no maps: each key that occurs is a field
            pairs = (
                f"named_struct('key', {sql_text(key)}, 'value', {self.value}.{backquoted(key)})"
                for key, _ in type.fields
            )
            entries = f"filter(array({', '.join(pairs)}), entry -> entry.value is not null)"
        elif type.kind != "map":
            # In JSON, a column of only nulls and empty objects is read as text.
            others = ~column.stored.is_null() & ~column.stored.is_in(["{}"]) if type.kind == "text" else TRUE
            if (yield from ask(Count(where=others, each=column.each)))[0]:
                return Outcome("fail", f"{self.column} holds {type} values, not maps")
            return Outcome("empty", "no map has an entry", empty="allowed")
        query = f"select entry.key, entry.value from (select explode({entries}) as entry from {self.rows})"
        return (yield from _on_query(query, self.check.replace(allow_empty=True), data))


class Computed(Kind, listed=False):
    """A check of a measure or a dimension. It is of the column with that name, or else of what `logic` gives."""

    name: str
    logic: str | None
    check: Check

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        try:
            data.column(self.name)
        except CheckError:
            if not self.logic:
                return Outcome("empty", 'it is no column of the data, and has no "transformLogic"', empty="warns")
            query = f"select {self.logic}\n as {backquoted(self.name)} from dataset"
            return (yield from _on_query(query, self.check, data))
        return _as_outcome((yield from evaluate(self.check.replace(line=0), data.run)))


def _on_query(query: str, check: Check, data: Data) -> Steps[Outcome]:
    """Run the check on a query's rows. If the query reads a private column, all its values are private."""
    table, masker = data.query(query), data.run.masker
    is_private = masker.hides_all or any(map(masker.is_private, data.used))
    masker = Masker(masker.privacy.replace(private=(), no_values=is_private), table)
    run = data.run.replace(table=table, masker=masker, key=(), translations={}, finds_segments=False)
    return _as_outcome((yield from _on_table(table, evaluate(check.replace(line=0), run))))


def _as_outcome(result: CheckResult) -> Outcome:
    return Outcome(**{key: vars(result)[key] for key in vars(Outcome("pass"))})


def _on_table(table: Table, steps: Steps[T]) -> Steps[T]:
    """Run the steps with `table` in place of the run's data, for each aggregate that names no table of its own."""
    answers = None
    while True:
        try:
            asked = steps.send(answers)  # type: ignore[arg-type]
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]
        moved = {each: each if each.table else each.replace(table=table) for each in asked}
        outcomes = yield list(moved.values())
        answers = {each: outcomes[there] for each, there in moved.items()}
