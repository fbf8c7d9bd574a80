"""A random share of the rows that meet a condition."""

from collections.abc import Mapping, Sequence
from typing import Self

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
    """

    values: tuple[Expr, ...]
    share: float
    repeatable: bool = False
    of_nothing = ()

    @classmethod
    def compute(cls, table: Table, asked: Sequence[Self]) -> Mapping[Aggregate, Answer]:
        """One query serves them all, and a row that is in several samples is fetched once."""
        is_numbered = all(each.repeatable for each in asked) and not table.engine.distributed
        draw = ONCE(_scrambled(row_id()) if is_numbered else fn.chance())
        kept = {each: (TRUE if each.share >= 1 else draw < each.share) & each.where for each in asked}
        exprs = list(dict.fromkeys(expr for each in asked for expr in (kept[each], *each.values)))
        position = {expr: i for i, expr in enumerate(exprs)}
        sql = prepare_and_select(table, numbered("v", exprs), where=any_true(kept.values()), each=asked[0].each)
        rows = table.engine.fetch(sql)
        found: dict[Aggregate, Answer] = {}
        for each in asked:
            flag, positions = position[kept[each]], [position[value] for value in each.values]
            found[each] = {(): [tuple(map(row.__getitem__, positions)) for row in rows if row[flag]]}
        return found


def _scrambled(number: Expr) -> Expr:
    """A number from 0 up to 1. The square keeps it from following any cycle in the order of the rows."""
    mixed = number % _PRIME * 1_327_217_885 % _PRIME
    return mixed * mixed % _PRIME / _PRIME
