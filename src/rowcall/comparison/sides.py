"""The rows of one side that take part in a comparison."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from rowcall.base.errors import CopyRefused, OutOfMemory
from rowcall.comparison.columns import Pair
from rowcall.plan.aggregates import Aggregate, Count
from rowcall.plan.engine import TableEngine
from rowcall.plan.expr import TRUE, Expr
from rowcall.plan.query import column_indexes, numbered, prepare, prepare_and_select
from rowcall.plan.steps import Steps, ask
from rowcall.plan.subqueries import stored
from rowcall.plan.table import Table

if TYPE_CHECKING:
    from rowcall.plan.server import Server

A = TypeVar("A", bound=Aggregate)

_PARTS = (1, 8, 64)  # powers of two. Each part reads both sides again


class Side(NamedTuple):
    """One side's rows. `comparable`, `shown` and `measures` hold its expression for each `Pair`, by position."""

    table: Table
    where: Expr
    comparable: Sequence[Expr]
    shown: Sequence[Expr]
    measures: Mapping[int, Expr]

    @classmethod
    def of(cls, table: Table, where: Expr, pairs: Sequence[Pair], side: int) -> "Side":
        rows, remaining = table.narrowed(TRUE if table.server and table.engine.traffic.always_copies else where)
        where = remaining if rows.server and rows is not table else where
        measures = {i: pair.measures[side] for i, pair in enumerate(pairs) if pair.measures}
        comparable, shown = [pair.comparable[side] for pair in pairs], [pair.shown[side] for pair in pairs]
        return cls(rows, where, comparable, shown, measures)

    @property
    def exprs(self) -> list[Expr]:
        return list(dict.fromkeys([*self.comparable, *self.shown, *self.measures.values()]))

    @property
    def server(self) -> "Server | None":
        """The server that has the rows, unless they have been copied."""
        return self.table.server if self.table.is_remote(column_indexes(self.exprs)) else None

    def prepare(self) -> None:
        """Make all of its columns ready at once, so that a database is read only once."""
        prepare(self.table, [*self.exprs, self.where])

    def select(self, outputs: Mapping[str, Expr], by: Sequence[Expr] = ()) -> str:
        return prepare_and_select(self.table, outputs, where=self.where, by=by)

    def only(self, condition: Expr) -> "Side":
        return self._replace(where=self.where & condition)

    def restrict(self, question: A) -> A:
        """The same aggregate, over only these rows."""
        return question.within(self.where).replace(table=self.table)

    def count_rows_and_nulls(self) -> Steps[list[int]]:
        """The number of rows, and then each pair's number of nulls."""
        nulls = (Count(where=value.is_null()) for value in self.shown)
        return ask(*map(self.restrict, [Count(), *nulls]))

    def materialized(self, temp: "TempTables") -> "Side":
        """The same rows, read once and stored."""
        at = {expr: stored(i, expr.type) for i, expr in enumerate(self.exprs)}
        table = temp.table(self.select(numbered("v", at)), numbered("v", at))
        measures = {i: at[measure] for i, measure in self.measures.items()}
        return Side(table, TRUE, [at[expr] for expr in self.comparable], [at[expr] for expr in self.shown], measures)


def copy_instead(sides: Sequence[Side], why: str) -> None:
    """Copy the sides that are still in a database. If the run forbids that, the error starts with `why`."""
    try:
        for side in sides:
            side.prepare()
    except CopyRefused as error:
        raise CopyRefused(f"{why}: {error}") from None


class TempTables:
    """The relations that a comparison keeps in the engine."""

    def __init__(self, engine: TableEngine[Table]) -> None:
        self.engine = engine
        self._relations: list[str] = []
        self._saving: ExitStack | None = None  # after running out of memory, the engine uses less until `free`

    def table(self, sql: str, outputs: Mapping[str, Expr]) -> Table:
        try:
            self._relations.append(self.engine.materialize(sql))
        except OutOfMemory:
            if self.engine.distributed or self._saving:
                raise
            self._saving = ExitStack()
            self._saving.enter_context(self.engine.saving_memory())
            self._relations.append(self.engine.materialize(sql))
        return Table(self.engine, self._relations[-1], [(alias, expr.type) for alias, expr in outputs.items()])

    def in_parts(self, part: Callable[[int, int], Table], divisible: bool) -> Table:
        """Build a table as `part(i, n)` for each `i`. It tries one part, then more for as long as memory runs out."""
        before = len(self._relations)
        for count in _PARTS:
            try:
                first, *others = (part(i, count) for i in range(count))
                break
            except OutOfMemory:
                if self.engine.distributed or not divisible or count == _PARTS[-1]:
                    raise
                self._drop_after(before)
        whole = " UNION ALL ".join(f"SELECT * FROM {each.sql}" for each in (first, *others))
        return Table(self.engine, f"({whole})", list(zip(first.names, first.types, strict=True))) if others else first

    def free(self) -> None:
        self._drop_after(0)
        if self._saving:
            self._saving.close()
            self._saving = None

    def _drop_after(self, count: int) -> None:
        while len(self._relations) > count:
            self.engine.drop(self._relations.pop())
