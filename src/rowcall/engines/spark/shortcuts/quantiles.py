"""Exact quantiles with no sort and next to no shuffle.

Each scan counts the values in narrow buckets. The next looks only inside the buckets that hold a wanted rank, until
those have few enough values to be counted one by one. Two scans usually do for millions of rows.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.engine import Engine
from rowcall.plan.expr import Expr, Function, all_true, literal, name
from rowcall.plan.planner import run_batch
from rowcall.plan.query import numbered, select, select_from
from rowcall.plan.shortcuts import Shortcut
from rowcall.plan.table import Table
from rowcall.plan.types import BIGINT, DOUBLE
from rowcall.plan.value_counts import Counted, N, Quantile, Ranked

FEW = 50_000  # the values that may come to the driver from one scan
_SLICES = 4096

# Buckets about 0.8% wide, for numbers of any size. Their order is that of their values.
_magnitude = Function(
    "magnitude", BIGINT, "CAST(signum({0}) * (floor(least(ln(abs({0})), 710) * 128) + 100000) AS BIGINT)"
)


class _Bucket(NamedTuple):
    low: Any
    high: Any
    rows: int
    before: int  # the rows with lower values


class BucketedQuantile(Quantile):
    """`alone` says that no other aggregate needs the value counts, so the rows can be scanned directly."""

    alone: bool = False

    def state(self, table: Table, rows: Expr | None = None) -> str:
        if not self.alone:
            return super().state(table, rows)
        return select(table, {"k0": self.keys[0], "n": literal(1)}, where=self.where, each=self.each)

    @classmethod
    def reduce(cls, engine: Any, counts: str, asked: Sequence[Self]) -> Mapping[Aggregate, Answer]:
        key = name("k0", asked[0].keys[0].type)
        buckets = _with_ranks(_count_buckets(engine, counts, key, [_magnitude(key.cast(DOUBLE))]), 0)
        n = sum(bucket.rows for bucket in buckets)
        ranks = {each: (math.floor(each.position(n)), math.ceil(each.position(n))) for each in asked}
        values = _values_at(engine, counts, key, buckets, {rank for pair in ranks.values() for rank in pair if n})
        return {each: {(): Ranked(n, values[low], values[high])} if n else {} for each, (low, high) in ranks.items()}


@Shortcut
def quantiles_by_buckets(table: Table, batch: Sequence[Counted]) -> Mapping[Aggregate, Answer]:
    """Answers aggregates that share their value counts, provided that one is an ungrouped quantile of numbers."""
    suits = [type(each) is Quantile and not each.by and each.keys[0].type.is_number for each in batch]
    if not any(suits):
        return {}
    asked_as = [
        BucketedQuantile(**vars(each), alone=all(suits)) if ok else each for each, ok in zip(batch, suits, strict=True)
    ]
    found = run_batch(table, asked_as)
    return {each: found[other] for each, other in zip(batch, asked_as, strict=True)}


def _values_at(engine: Engine, counts: str, key: Expr, buckets: list[_Bucket], ranks: set[int]) -> dict[int, Any]:
    while True:
        by_rank = {rank: next(b for b in buckets if b.before <= rank < b.before + b.rows) for rank in ranks}
        wanted = sorted(set(by_rank.values()))
        if not (wide := [bucket for bucket in wanted if bucket.low != bucket.high]):
            return {rank: bucket.low for rank, bucket in by_rank.items()}
        part, finer = literal(None, BIGINT), literal(None, DOUBLE)
        one_by_one = []
        for number, bucket in enumerate(wide):
            inside = (key >= literal(bucket.low, key.type)) & (key <= literal(bucket.high, key.type))
            part = fn.choose(literal(number), inside, part)
            low, width = float(bucket.low), float(bucket.high) - float(bucket.low)
            if bucket.rows <= FEW // len(wide) or not 0 < width < math.inf:
                one_by_one.append(number)
            else:
                finer = fn.choose(fn.floor((key.cast(DOUBLE) - low) / width * _SLICES), inside, finer)
        found = _count_buckets(engine, counts, key, [part, finer, key.only(part.is_in(one_by_one))], ~part.is_null())
        buckets = [bucket for bucket in wanted if bucket not in wide]
        for bucket in wide:
            buckets += _with_ranks([row for row in found if bucket.low <= row[0] <= bucket.high], bucket.before)


def _count_buckets(engine: Engine, counts: str, key: Expr, by: list[Expr], *where: Expr) -> list[tuple[Any, ...]]:
    """The lowest value, the highest and the number of rows in each bucket."""
    outputs = numbered("v", [fn.least(key), fn.greatest(key), fn.add_up(N)])
    return engine.fetch(select_from(engine.dialect, counts, outputs, where=all_true([~key.is_null(), *where]), by=by))


def _with_ranks(rows: Sequence[tuple[Any, ...]], before: int) -> list[_Bucket]:
    buckets = []
    for low, high, count in sorted(rows):
        buckets.append(_Bucket(low, high, int(count), before))
        before += int(count)
    return buckets
