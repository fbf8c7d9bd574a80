"""A random share of the rows that meet a condition."""

from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any, Self

from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.expr import TRUE, Expr, Function, any_true
from rowcall.plan.query import numbered, parts_of, prepare_and_select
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

    @classmethod
    def compute(cls, table: Table, asked: Sequence[Self]) -> Mapping[Aggregate, Answer]:
        """One query serves them all, and fetches each row once."""
        is_numbered = all(each.repeatable for each in asked) and not table.engine.distributed
        draw = ONCE(_scrambled(row_id()) if is_numbered else fn.chance())
        kept = {each: (TRUE if each.share >= 1 else draw < each.share) & each.where for each in asked}
        exprs = list(dict.fromkeys(expr for each in asked for expr in (kept[each], *each.values)))
        tested = set(parts_of(kept.values()))

        def when_kept(part: Expr) -> Expr | None:
            """What is marked ONCE is worked out for every row, and not only for those that are kept."""
            return part.args[0] if part.function is ONCE and part not in tested else None

        outputs = numbered("v", (expr.swap(when_kept) for expr in exprs))
        sql = prepare_and_select(table, outputs, where=any_true(kept.values()), each=asked[0].each)
        rows = table.engine.fetch(sql)
        flags = {each: itemgetter(exprs.index(flag)) for each, flag in kept.items()}
        return {each: {(): each.values_of(exprs, filter(flag, rows))} for each, flag in flags.items()}

    def values_of(self, exprs: Sequence[Expr], rows: Iterable[Sequence[Any]]) -> list[tuple[Any, ...]]:
        """Its values, from rows of those expressions."""
        own = map(itemgetter(*map(exprs.index, self.values)), rows)
        return list(own if len(self.values) > 1 else zip(own))


def _scrambled(number: Expr) -> Expr:
    """A number from 0 up to 1. The square keeps it from following any cycle in the order of the rows."""
    mixed = number % _PRIME * 1_327_217_885 % _PRIME
    return mixed * mixed % _PRIME / _PRIME
