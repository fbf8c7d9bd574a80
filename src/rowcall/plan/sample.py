"""A random share of the rows that meet a condition."""

from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any, Self

from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.expr import TRUE, Expr, Function, any_true
from rowcall.plan.query import numbered, prepare_and_select
from rowcall.plan.subqueries import ONCE
from rowcall.plan.table import Table
from rowcall.plan.types import BIGINT

row_id = Function("row_id", BIGINT)  # a number that grows in the order of the rows, mostly in steps of 1

_PRIME = 2**31 - 1


class Sample(Aggregate):
    """The values of the rows that meet `where`, each of which is kept with the probability `share`.

    The caller bounds the size, by working out `share` from a count. With `repeatable`, a local engine keeps the same
    rows in each run. It then has to number the rows on one thread, which is too slow for a large table.

    With `clustered`, a reader may take the rows from some parts of the table only, and may keep a smaller share.
    """

    values: tuple[Expr, ...]
    share: float
    repeatable: bool = False
    clustered: bool = False
    of_nothing = ()
    is_sample = True

    def keeps(self, draw: Expr) -> Expr:
        """Whether a row is in the sample, given the number that was drawn for it."""
        return (TRUE if self.share >= 1 else draw < self.share) & self.where

    @classmethod
    def compute(cls, table: Table, asked: Sequence[Self]) -> Mapping[Aggregate, Answer]:
        """One query serves them all, and fetches each row once."""
        draw = draw_for(table, asked)
        kept = {each: each.keeps(draw) for each in asked}
        exprs = list(dict.fromkeys(expr for each in asked for expr in (kept[each], *each.values)))
        sql = prepare_and_select(table, numbered("v", exprs), where=any_true(kept.values()), each=asked[0].each)
        rows = table.engine.fetch(sql)
        flags = {each: itemgetter(exprs.index(flag)) for each, flag in kept.items()}
        return {each: {(): each.values_of(exprs, filter(flag, rows))} for each, flag in flags.items()}

    def values_of(self, exprs: Sequence[Expr], rows: Iterable[Sequence[Any]]) -> list[tuple[Any, ...]]:
        """Its values, from rows of those expressions."""
        own = map(itemgetter(*map(exprs.index, self.values)), rows)
        return list(own if len(self.values) > 1 else zip(own))


def draw_for(table: Table, asked: Sequence[Sample]) -> Expr:
    """A number from 0 up to 1 for each row."""
    is_numbered = all(each.repeatable for each in asked) and not table.engine.distributed
    return ONCE(_scrambled(row_id()) if is_numbered else fn.chance())


def _scrambled(number: Expr) -> Expr:
    """A number from 0 up to 1. The square keeps it from following any cycle in the order of the rows."""
    mixed = number % _PRIME * 1_327_217_885 % _PRIME
    return mixed * mixed % _PRIME / _PRIME
