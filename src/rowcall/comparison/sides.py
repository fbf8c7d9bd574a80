"""The rows of one side that take part in a comparison."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from rowcall.comparison.columns import Pair
from rowcall.plan.aggregates import Aggregate
from rowcall.plan.engine import Engine
from rowcall.plan.expr import TRUE, Expr
from rowcall.plan.helpers import stored
from rowcall.plan.query import numbered, select
from rowcall.plan.table import Table

A = TypeVar("A", bound=Aggregate)


class Side(NamedTuple):
    """`forms`, `shown` and `measures` are those of the pairs, by position. Only a tolerance needs a measure."""

    table: Table
    where: Expr
    forms: Sequence[Expr]
    shown: Sequence[Expr]
    measures: Mapping[int, Expr]

    @classmethod
    def of(cls, table: Table, where: Expr, pairs: Sequence[Pair], side: int) -> "Side":
        measures = {i: pair.measures[side] for i, pair in enumerate(pairs) if pair.measures}
        return cls(table, where, [pair.forms[side] for pair in pairs], [pair.shown[side] for pair in pairs], measures)

    @property
    def exprs(self) -> list[Expr]:
        return list(dict.fromkeys([*self.forms, *self.shown, *self.measures.values()]))

    def select(self, outputs: Mapping[str, Expr], by: Sequence[Expr] = ()) -> str:
        return select(self.table, outputs, where=self.where, by=by)

    def only(self, condition: Expr) -> "Side":
        return self._replace(where=self.where & condition)

    def about(self, question: A) -> A:
        """The question, put to these rows."""
        return question.within(self.where).but(table=self.table)

    def kept(self, store: "Store") -> "Side":
        """The same rows, read once and stored."""
        at = {expr: stored(i, expr.type) for i, expr in enumerate(self.exprs)}
        table = store.table(self.select(numbered("v", at)), numbered("v", at))
        measures = {i: at[measure] for i, measure in self.measures.items()}
        return Side(table, TRUE, [at[form] for form in self.forms], [at[value] for value in self.shown], measures)


class Store:
    """The relations that a comparison keeps in the engine."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._relations: list[str] = []

    def table(self, sql: str, outputs: Mapping[str, Expr]) -> Table:
        self._relations.append(self.engine.keep(sql))
        return Table(self.engine, self._relations[-1], [(alias, expr.type) for alias, expr in outputs.items()])

    def free(self) -> None:
        while self._relations:
            self.engine.drop(self._relations.pop())
