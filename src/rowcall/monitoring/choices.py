"""Chooses what to watch in a table: the measures, the columns of categories, the segments and the clock."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from rowcall.base.period import Period
from rowcall.monitoring.measures import (
    BY_SEGMENT,
    COPIED,
    EXTREMES,
    ONE_ROW,
    REPEATS,
    ROWS,
    SUMS,
    Measure,
    is_calendar,
    is_identifier,
    least_share,
    measures_for,
    values_of,
)
from rowcall.monitoring.statistics import Array, Segment, Series, Statistics
from rowcall.plan.column import Column
from rowcall.plan.table import Table
from rowcall.segments.conditions import MOST_CATEGORIES

LEAST_SEGMENT = 0.007  # as a share of the rows

_CATEGORY_COLUMNS = 16
_SEGMENT_COLUMNS = 10
_SEGMENT_COLUMNS_OF_LARGE = 6  # each takes a pass over the rows
_LARGE = 2000  # rows in a period
_PAIRED_COLUMNS = 64
_LIMITED = (*EXTREMES, "rounded", "short", "long", "minus ones")

Samples = Mapping[str, Sequence[Any]]  # some values of each column


class Watched(NamedTuple):
    """What the user chose to watch, and what may be shown of it."""

    columns: Callable[[Table], list[Column]]
    segments: Sequence[str] | None  # None to pick them
    date_column: str | None
    is_private: Callable[[Column, Sequence[Any]], bool]  # takes some of the column's values
    may_show: Callable[[Any], bool]  # of one value of another column


def measures(statistics: Statistics, columns: Sequence[Column], samples: Samples, dates: str | None) -> list[Measure]:
    """Limits that earlier periods were measured with are kept, so that their series carry on."""
    private = statistics.private
    fresh = (m for c in columns if c.name != dates for m in measures_for(c, samples[c.name], c.name in private))
    earlier = (each.measure for each in statistics.series if each.measure.what in _LIMITED and not each.segment)
    kept = (each for each in earlier if each.column in samples and each.column not in private)
    return list({(m.what, m.column, m.what == "rounded" and m.limit == 0): m for m in (*fresh, *kept)}.values())


def category_columns(
    statistics: Statistics, columns: Sequence[Column], samples: Samples, watched: Watched
) -> list[str]:
    """The columns whose values are worth counting: those in which some values are common. Text comes first."""
    counted = {each.measure.column for each in statistics.series if each.measure.what == "counted"}
    has_clock = clock_column(columns, samples, watched.date_column) is not None
    parts_of_clock = ("minute", "second", *["hour"] * has_clock)
    ranked: list[tuple[int, str]] = []
    for column in columns:
        name, kind, counts = column.name, values_of(column).type.kind, Counter(samples[column.name])
        del counts[None]
        is_common = len(counts) <= 100 or 50 * max(counts.values()) >= counts.total()
        if kind == "integer" and not is_identifier(name):
            is_common = len(counts) <= MOST_CATEGORIES
        if (name in statistics.private and not statistics.hides_segments) or kind not in ("text", "integer", "boolean"):
            continue
        if name in (watched.segments or ()) or name in counted:
            ranked.append((name not in (watched.segments or ()), name))
        elif is_common and not is_calendar(name, samples[name]) and name.lower() not in parts_of_clock:
            ranked.append((2 + (kind == "integer"), name))
    return [name for _, name in sorted(ranked, key=lambda each: each[0])[:_CATEGORY_COLUMNS]]


def clock_column(columns: Sequence[Column], samples: Samples, dates: str | None) -> str | None:
    """The column that gives each row's hour: the date column if it has times of day, or else the first that does."""
    stamps = [column.name for column in columns if column.type.kind == "timestamp"]
    hours = {name: {x.hour for x in samples[name] if isinstance(x, datetime)} for name in stamps}
    timed = [name for name in hours if len(hours[name]) > 2]
    return dates if dates in timed or (dates and not timed and hours.get(dates)) else next(iter(timed), None)


def segments(
    statistics: Statistics, matrix: Array, categories: Sequence[str], chosen: Sequence[str] | None
) -> dict[str, list[Any]]:
    """For a few columns, the values that regularly hold a fair share of the rows."""
    shares: dict[str, dict[Any, float]] = {name: {} for name in categories if chosen is None or name in chosen}
    layout = statistics.layout
    positions = np.flatnonzero(layout.is_segment & (layout.what == "rows"))
    each_period = np.nan_to_num(matrix[positions] / matrix[0])
    months = np.array_split(each_period, max(1, each_period.shape[1] // 21), axis=1)
    usual = np.max([np.sort(month, axis=1)[:, month.shape[1] // 2] for month in months], axis=0)
    for position, share in zip(positions, usual, strict=True):
        segment = statistics.series[position].segment
        if segment and segment.column in shares and LEAST_SEGMENT <= share < 0.995:
            shares[segment.column][segment.value] = share

    def is_quantity(name: str) -> bool:
        return type(next(iter(shares[name]))) is int and len(shares[name]) > 2 and not is_identifier(name)

    def is_useful(name: str) -> bool:
        """A quantity that is mostly 1 does not divide the table into sources."""
        return bool(shares[name]) and (bool(chosen) or not is_quantity(name) or max(shares[name].values()) < 0.6)

    def rank(name: str) -> tuple[bool, float]:
        return is_quantity(name), -min(len(shares[name]), 3) * sum(shares[name].values())

    most = _SEGMENT_COLUMNS_OF_LARGE if np.median(matrix[0]) > _LARGE else _SEGMENT_COLUMNS
    picked = {
        name: sorted(shares[name], key=lambda value: -shares[name][value])[:MOST_CATEGORIES]
        for name in sorted(filter(is_useful, shares), key=rank)
    }
    return picked if chosen else dict(islice(_without_synonyms(statistics, matrix, picked), most))


def _without_synonyms(
    statistics: Statistics, matrix: Array, picked: dict[str, list[Any]]
) -> Iterator[tuple[str, list[Any]]]:
    """Leave out a column that splits the rows as an earlier one does, such as a country's code beside its name."""
    seen: set[bytes] = set()
    for name, values in picked.items():
        counts = np.nan_to_num(matrix[[statistics.position(ROWS, Segment(name, value)) for value in values]])
        if not seen.issuperset(row.tobytes() for row in counts):
            yield name, values
        seen.update(row.tobytes() for row in counts if len(set(row)) > 3)  # steady counts may be equal by chance


def lone_nulls(statistics: Statistics, matrix: Array, measured: Sequence[Measure]) -> Iterator[Measure]:
    """Pairs a column that has nulls with one that seems to be null in the same rows, as for a cancelled flight.

    Nulls in the first alone are then a sharp signal, however much the number of cancellations varies.
    """
    nulls = {m.column: np.nan_to_num(matrix[statistics.position(m)]) for m in measured if m.what == "nulls"}
    names = [name for name, counts in nulls.items() if np.sum(counts > 0) > 2][:_PAIRED_COLUMNS]
    known = {s.measure.column: s.measure for s in statistics.series if s.measure.what == "lone nulls"}
    yield from (measure for name, measure in known.items() if name in nulls)
    for name in (name for name in names if name not in known):
        gaps = {other: (nulls[other] - nulls[name])[nulls[name] > 0] for other in names if other != name}
        if covering := [other for other in gaps if np.mean(gaps[other] >= 0) >= 0.7]:
            yield Measure("lone nulls", name, min(covering, key=lambda other: np.median(abs(gaps[other]))))


def odd_periods(
    statistics: Statistics, periods: Sequence[Period], measured: Sequence[Measure], judged: Collection[Period]
) -> dict[Measure, list[Period]]:
    """The periods in which a count is far from its usual share. Only there is it worth splitting by segment."""
    matrix, found = statistics.matrix(periods), dict[Measure, list[Period]]()
    is_judged, total = np.array([period in judged for period in periods]), matrix[0]
    for measure in measured:
        at = statistics.positions.get(Series(measure))
        if at is None or measure.what in (*SUMS, *BY_SEGMENT) or not matrix[at].any():
            continue
        rows = total - np.nan_to_num(matrix[statistics.layout.nulls[at]])
        for count in (matrix[at], rows - matrix[at]):
            usual = np.sort(np.nan_to_num(count / total))[(len(periods) - 1) // 2]
            least = np.maximum(np.minimum(2, ONE_ROW * total), least_share(measure.what, usual) * total)
            if (is_odd := is_judged & (count >= 1.5 * usual * total + least)).any():
                own = found.setdefault(REPEATS if measure == COPIED else measure, [])  # one query gives both
                own.extend(periods[i] for i in np.flatnonzero(is_odd).tolist())
    return found
