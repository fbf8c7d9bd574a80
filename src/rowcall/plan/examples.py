"""A few rows that meet a condition."""

from collections.abc import Mapping, Sequence
from typing import Self

from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.expr import Expr, any_true
from rowcall.plan.query import numbered, prepare_and_select
from rowcall.plan.table import Table

ROWS_PER_QUERY = 200


class Examples(Aggregate):
    """The values of the first rows that meet `where`: at least `wanted` rows, if there are so many."""

    values: tuple[Expr, ...]
    wanted: int = 5
    of_nothing = ()

    @classmethod
    def compute(cls, table: Table, asked: Sequence[Self]) -> Mapping[Aggregate, Answer]:
        """One query serves them all. It is repeated only for those whose rows were pushed out by the others' rows."""
        found: dict[Aggregate, Answer] = {}
        while remaining := [aggregate for aggregate in asked if aggregate not in found]:
            limit = max(ROWS_PER_QUERY, *(aggregate.wanted for aggregate in remaining))
            exprs = list(dict.fromkeys(expr for each in remaining for expr in (each.where, *each.values)))
            position = {expr: i for i, expr in enumerate(exprs)}
            sql = prepare_and_select(
                table, numbered("v", exprs), where=any_true(each.where for each in remaining), each=remaining[0].each
            )
            rows = table.engine.fetch(f"{sql} LIMIT {limit}")
            matching = {aggregate: [row for row in rows if row[position[aggregate.where]]] for aggregate in remaining}
            most = max(map(len, matching.values()))
            for each, kept in matching.items():
                if len(rows) < limit or len(kept) >= min(each.wanted, most):
                    positions = [position[value] for value in each.values]
                    found[each] = {(): [tuple(row[i] for i in positions) for row in kept]}
        return found
