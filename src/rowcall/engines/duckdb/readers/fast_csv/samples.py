"""Samples as scalar aggregates, so that they share a read of the text with the tests of its columns' types."""

from collections.abc import Sequence
from typing import Any

from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Scalar
from rowcall.plan.expr import Expr, Function
from rowcall.plan.sample import Sample, draw_for
from rowcall.plan.table import Table
from rowcall.plan.types import list_of

_listed = Function("listed", None, "list({0}) FILTER (WHERE {1})")


class _Listed(Scalar):
    """The values of every row that meets `where`."""

    values: tuple[Expr, ...]

    def state(self) -> tuple[Expr, ...]:
        row = fn.pack(*self.values)
        return (_listed(row, self.where, type=list_of(row.type)),)

    def result(self, *state: Any) -> list[tuple[Any, ...]]:
        return [tuple(row.values()) for row in state[0] or ()]


def as_lists(table: Table, asked: Sequence[Sample]) -> dict[Aggregate, Aggregate]:
    draw = draw_for(table, asked)
    return {each: _Listed(each.values, where=each.keeps(draw), each=each.each) for each in asked}
