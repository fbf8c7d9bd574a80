"""Profiles a very large table: one scan gives the figures that are cheap, and a sample gives the rest."""

import math
from collections.abc import Sequence
from typing import Any

from rowcall.base.errors import CheckError
from rowcall.jobs.profile.column import Bar, ColumnProfile, Occurrences
from rowcall.jobs.profile.describe import ColumnReading, describe
from rowcall.plan.aggregates import Count, Extreme, Moments
from rowcall.plan.derived_table import DerivedTable
from rowcall.plan.expr import TRUE, Function
from rowcall.plan.query import every_column
from rowcall.plan.steps import Steps, ask, together
from rowcall.plan.table import Table
from rowcall.plan.types import BIGINT
from rowcall.plan.value_counts import Repeats

SAMPLE_ROWS = 200_000
_VALUES_COUNTED = 40_000  # at least; the standard error of a distinct count is one over its square root

_slice = Function("slice", BIGINT)  # slice(value, n): any even hash of the value, from 0 to n - 1


def estimate(table: Table, rows: int, readings: Sequence[ColumnReading]) -> Steps[list[ColumnProfile]]:
    share = SAMPLE_ROWS / rows
    sample = DerivedTable(table).read_from(table.sample(share) or table.engine.sample(every_column(table), share))
    (sampled,) = yield from ask(Count(table=sample))
    profiles = yield from describe(sample, sampled, readings)
    can_hash = not table.is_remote(range(len(table.names)))  # a server counts every value instead
    return (yield from together(_extrapolate(*each, can_hash) for each in zip(readings, profiles, strict=True)))


def _extrapolate(reading: ColumnReading, sampled: ColumnProfile, can_hash: bool) -> Steps[ColumnProfile]:
    column, each = reading.column, reading.column.each
    value = column.text if column.type.is_nested else column.value
    ordered = value if reading.parsed is None or sampled.inferred_type == column.type else reading.parsed

    # Count the distinct values in one slice of the hash range, and scale up. The sample sets the number of slices.
    slices = max(1, sampled.distinct // _VALUES_COUNTED) if can_hash else 1
    counted = ~value.is_null() & (_slice(value, slices).eq(0) if slices > 1 else TRUE)
    asked = Count(), Count.of(value), Count(where=counted), Repeats((value,), where=counted)
    ends = [] if column.type.is_nested else [Extreme(ordered, "min"), Extreme(ordered, "max")]
    work: list[Steps[Any]] = [ask(*(one.within(each=each) for one in (*asked, *ends))), _spread(reading, ordered)]
    (rows, present, in_slice, repeats, *extremes), moments = yield from together(work)

    once = in_slice - repeats.rows
    distinct = min((once + repeats.keys) * slices, present) if repeats.rows else present
    exact = dict(zip(("min", "max"), extremes, strict=False)) | moments
    scaled = _scaled(sampled, present / max(sampled.present, 1))
    return scaled.replace(
        rows=rows, missing=rows - present, distinct=distinct, once=min(once * slices, distinct), **exact
    )


def _spread(reading: ColumnReading, value: Any) -> Steps[dict[str, Any]]:
    try:
        (spread,) = (yield from ask(Moments(value, each=reading.column.each))) if value.type.is_number else (None,)
    except CheckError:  # numbers too large to square
        return {}
    return {"mean": spread.mean, "stddev": math.sqrt(spread.m2)} if spread and math.isfinite(spread.m2) else {}


def _scaled(profile: ColumnProfile, factor: float) -> ColumnProfile:
    """Scale the sample's counts up. Values that it has only a few times are dropped, as their counts are noise."""

    def up(rows: int) -> int:
        return round(rows * factor)

    counts: dict[str, Any] = {
        key: up(value) if isinstance(value, int) else Occurrences(up(value.rows), value.examples)
        for key, value in vars(profile).items()
        if isinstance(value, Occurrences) or key in ("zeros", "negative", "infinite", "fractional", "blank")
    }
    return profile.replace(
        top=[(value, up(rows)) for value, rows in profile.top if rows >= 10],
        histogram=[Bar(low, high, up(rows)) for low, high, rows in profile.histogram],
        lengths={length: up(rows) for length, rows in profile.lengths.items()},
        shapes=[(shape, up(rows)) for shape, rows in profile.shapes],
        **counts,
    )
