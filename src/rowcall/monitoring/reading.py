"""Asks a source for the statistics of some periods. Each query is grouped by period, so it serves them all.

There are three rounds. A small sample sets limits and shows which columns hold categories. Then come the figures of
the whole table, and the counts of those categories. Last come the figures of the largest segments.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any, NamedTuple

import numpy as np

from rowcall.base.errors import CheckError
from rowcall.base.period import Period
from rowcall.monitoring.measures import (
    PICKED,
    REPEATS,
    ROWS,
    SUMS,
    Measure,
    aggregate_for,
    is_calendar,
    is_identifier,
    measures_for,
    values_of,
)
from rowcall.monitoring.statistics import Array, Digest, PeriodStatistics, Segment, Statistics
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Count
from rowcall.plan.column import Column
from rowcall.plan.engine import Engine
from rowcall.plan.examples import Examples
from rowcall.plan.expr import TRUE, Expr
from rowcall.plan.grouped_values import cells_of, groups_of
from rowcall.plan.steps import Steps, ask, ask_groups, together
from rowcall.plan.table import Table
from rowcall.plan.types import DATE
from rowcall.plan.value_counts import Counted, N, Top
from rowcall.segments.conditions import MOST_CATEGORIES
from rowcall.sources.text.functions import hour

_SAMPLE_CELLS = 60_000
_SAMPLE_ROWS = 3_000
_CATEGORY_COLUMNS = 16
_TOP_VALUES = 150  # of each of those columns, in each period
_LONGEST_VALUE = 200
_SEGMENT_COLUMNS = 6
_SEGMENTS_PER_COLUMN = 60
_LEAST_SEGMENT = 0.007  # as a share of the rows
_MEASURES_PER_SEGMENT = 120
_KEY_COLUMNS = 64  # rows that agree in so many columns count as repeats
_BY_SEGMENT = ("size", "zeros", "negatives", "nulls")


class Batch(NamedTuple):
    """Rows to measure. Either `when` puts each row in one of the periods, or there is only one period."""

    table: Table
    periods: Sequence[Period]
    when: Expr | None = None
    has_own_schema: bool = False

    @property
    def by(self) -> tuple[Expr, ...]:
        return () if self.when is None else period_keys(self.when, self.periods[0].hourly)


class Watched(NamedTuple):
    """What the user chose to watch, and what may be shown of it."""

    columns: Callable[[Table], list[Column]]
    segments: Sequence[str] | None  # None to pick them
    date_column: str | None
    is_private: Callable[[Column, Sequence[Any]], bool]  # takes some of the column's values
    may_show: Callable[[Any], bool]  # of one value of another column


class Copies(Counted):
    """The number of rows that have the same keys as an earlier row."""

    of_nothing = 0

    def read(self, engine: Engine, counts: str) -> Answer:
        found = self.fold(engine, counts, fn.add_up(N), fn.count_if(TRUE), where=N > 1)
        return {group: int(rows or 0) - keys for group, [(rows, keys)] in found.items()}


def period_keys(when: Expr, hourly: bool) -> tuple[Expr, ...]:
    return (when.cast(DATE), hour(when)) if hourly else (when.cast(DATE),)


def period_of(keys: Sequence[Any]) -> Period:
    """The period of a group of `period_keys`."""
    day: date = keys[0]
    return Period(datetime(day.year, day.month, day.day, *map(int, keys[1:])), len(keys) > 1)


def read(statistics: Statistics, batches: Sequence[Batch], judged: Collection[Period], watched: Watched) -> Steps[None]:
    """Add the batches' periods to the statistics. Those that will be `judged` get more detail, to explain findings."""
    columns = watched.columns(batches[0].table)
    wanted = max(100, min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(len(columns), 1)))
    values = tuple(values_of(column) if _is_simple(column) else TRUE for column in columns)
    (rows,) = yield from ask(Examples(values or (TRUE,), wanted, table=batches[0].table))
    samples = {column.name: [row[i] for row in rows] for i, column in enumerate(columns)}
    private = {column.name for column in columns if watched.is_private(column, samples[column.name])}
    statistics.private |= private

    measures = _measures(statistics, columns, samples, private, watched.date_column)
    categories = _category_columns(statistics, [c for c in columns if c.name not in private], samples, watched)
    clock = _clock_column(columns, samples, watched.date_column)
    readers = [_Reader(statistics, batch, watched) for batch in batches]
    yield from together(reader.whole_table(measures, categories, clock) for reader in readers)

    periods = [period for period in sorted(statistics.periods) if statistics.rows(period)]
    if periods:
        matrix = statistics.matrix(periods)
        segments = _segments(statistics, matrix, categories, watched.segments)
        lone = list(_lone_nulls(statistics, matrix, measures))
        odd = _odd_periods(statistics, matrix, periods, [REPEATS, *measures], judged)
        yield from together(reader.details(measures, lone, segments, odd) for reader in readers)


def _is_simple(column: Column) -> bool:
    return column.type.is_number or column.type.kind in ("text", "boolean", "date", "timestamp")


def _measures(
    statistics: Statistics,
    columns: Sequence[Column],
    samples: dict[str, list[Any]],
    private: set[str],
    dates: str | None,
) -> list[Measure]:
    """Limits that earlier periods were measured with are kept, so that their series carry on."""
    earlier = {_without_limit(each.measure): each.measure for each in statistics.series if not each.segment}
    fresh = (m for c in columns if c.name != dates for m in measures_for(c, samples[c.name], c.name in private))
    found = {_without_limit(measure): measure for measure in fresh}
    limited = ("above", "below", "tiny", "rounded", "short", "long")
    kept = {k: m for k, m in earlier.items() if m.what in limited and m.column in samples and m.column not in private}
    return list((found | kept).values())


def _without_limit(measure: Measure) -> Measure:
    return measure._replace(limit=measure.limit == 0 and measure.what == "rounded")


def _category_columns(
    statistics: Statistics, columns: Sequence[Column], samples: dict[str, list[Any]], watched: Watched
) -> list[str]:
    """The columns whose values are worth counting: those in which some values are common. Text comes first."""
    counted = {each.measure.column for each in statistics.series if each.measure.what == "counted"}
    ranked = []
    for column in columns:
        name, kind, counts = column.name, values_of(column).type.kind, Counter(samples[column.name])
        if name in (watched.segments or ()):
            ranked.append((0, name))
        elif kind in ("text", "integer", "boolean") and not is_calendar(name) and name != watched.date_column:
            del counts[None]
            is_common = len(counts) <= 100 or 50 * max(counts.values()) >= counts.total()
            if kind == "integer" and not is_identifier(name):
                is_common = len(counts) <= MOST_CATEGORIES and name.lower() not in ("minute", "second")
            if name in counted or (is_common and 2 * len(counts) <= max(counts.total(), 4)):
                ranked.append((1 if name in counted else 2 + (kind == "integer"), name))
    return [name for _, name in sorted(ranked, key=lambda each: each[0])[:_CATEGORY_COLUMNS]]


def _clock_column(columns: Sequence[Column], samples: dict[str, list[Any]], dates: str | None) -> str | None:
    """The column that gives each row's hour: the date column if it has times of day, or else the first that does."""
    timed = (c.name for c in columns if len({x.hour for x in samples[c.name] if isinstance(x, datetime)}) > 2)
    stamps = [column.name for column in columns if column.name == dates and column.type.kind == "timestamp"]
    return min(timed, key=lambda name: name != dates, default=stamps[0] if stamps else None)


def _segments(
    statistics: Statistics, matrix: Array, categories: Sequence[str], chosen: Sequence[str] | None
) -> dict[str, list[Any]]:
    """For a few columns, the values that regularly hold a fair share of the rows."""
    shares: dict[str, dict[Any, float]] = {name: {} for name in categories}
    layout = statistics.layout
    positions = np.flatnonzero(layout.is_segment & (layout.what == "rows"))
    each_period = np.nan_to_num(matrix[positions] / matrix[0])
    months = np.array_split(each_period, max(1, each_period.shape[1] // 21), axis=1)
    usual = np.max([np.sort(month, axis=1)[:, month.shape[1] // 2] for month in months], axis=0)
    for position, share in zip(positions, usual, strict=True):
        segment = statistics.series[position].segment
        if segment and segment.column in shares and _LEAST_SEGMENT <= share < 0.995:
            shares[segment.column][segment.value] = share

    def rank(name: str) -> tuple[bool, float]:
        """Names and codes go before quantities, and then the columns whose segments cover most of the table."""
        is_quantity = all(type(value) is int for value in shares[name]) and len(shares[name]) > 2
        return is_quantity and not is_identifier(name), -min(len(shares[name]), 3) * sum(shares[name].values())

    names = [name for name in shares if shares[name] and (name in chosen if chosen is not None else True)]
    return {
        name: sorted(shares[name], key=lambda value: -shares[name][value])[:_SEGMENTS_PER_COLUMN]
        for name in sorted(names, key=rank)[: len(chosen) if chosen else _SEGMENT_COLUMNS]
    }


def _lone_nulls(statistics: Statistics, matrix: Array, measures: Sequence[Measure]) -> Iterator[Measure]:
    """Pairs a column that is often null with one that seems to be null in the same rows, as for a cancelled flight.

    Nulls in the first alone are then a sharp signal, however much the number of cancellations varies.
    """
    nulls = {m.column: np.nan_to_num(matrix[statistics.position(m)]) for m in measures if m.what == "nulls"}
    names = [name for name, counts in nulls.items() if np.mean(counts > 0) > 0.2][:_KEY_COLUMNS]
    known = [each.measure for each in statistics.series if each.measure.what == "lone nulls" and not each.segment]
    yield from (measure for measure in known if measure.column in nulls)
    for name in set(names) - {measure.column for measure in known}:
        covering = [other for other in names if other != name and np.mean(nulls[other] >= nulls[name]) >= 0.85]
        if covering:
            yield Measure("lone nulls", name, min(covering, key=lambda o: np.median(abs(nulls[o] - nulls[name]))))


def _odd_periods(
    statistics: Statistics,
    matrix: Array,
    periods: Sequence[Period],
    counts: Sequence[Measure],
    judged: Collection[Period],
) -> dict[Measure, list[Period]]:
    """The periods in which a count is well above its usual share. Only there is it worth splitting by segment."""
    found = {}
    is_judged = np.array([period in judged for period in periods])
    for measure in counts:
        if measure.what not in (*SUMS, *_BY_SEGMENT) and (row := matrix[statistics.position(measure)])[is_judged].any():
            usual = np.sort(np.nan_to_num(row / matrix[0]))[(len(periods) - 1) // 4] * matrix[0]
            is_odd = is_judged & (row >= 1.5 * usual + np.maximum(2, 0.004 * matrix[0]))
            if is_odd.any():
                found[measure] = [periods[i] for i in np.flatnonzero(is_odd)]
    return found


class _Reader:
    """Puts the questions to one batch, and stores the answers."""

    def __init__(self, statistics: Statistics, batch: Batch, watched: Watched) -> None:
        self.statistics, self.batch, self.by, self.watched = statistics, batch, batch.by, watched
        self.columns = {column.name: column for column in watched.columns(batch.table)}
        self.places = {period: i for i, period in enumerate(batch.periods)}
        self._group_places: dict[tuple[Any, ...], int] = {(): 0}
        self.totals: dict[Measure, Array] = {}
        self.has_digests = {
            s.segment.column for s in statistics.series if s.segment and type(s.segment.value) is Digest
        }

    def whole_table(self, measures: Sequence[Measure], categories: Sequence[str], clock: str | None) -> Steps[None]:
        asked = self._aggregates([ROWS, REPEATS, *measures], self.by)
        counted = {name: values_of(self.columns[name]) for name in categories if name in self.columns}
        tops = [
            Top((x,), _TOP_VALUES, where=~x.is_null(), by=self.by, table=self.batch.table) for x in counted.values()
        ]
        hours = []
        if clock in self.columns and not self.batch.periods[0].hourly:
            with suppress(CheckError):
                hours = [Count(by=(*self.by, hour(self.columns[clock].read("timestamp"))), table=self.batch.table)]
        answers = yield from ask_groups(*asked.values(), *tops, *hours)

        schema = schema_of(self.columns.values())
        for period in self.batch.periods:
            self.statistics.periods[period] = PeriodStatistics(schema if self.batch.has_own_schema else None)
        self.totals = dict(zip(asked, self._block(answers[: len(asked)]), strict=True))
        self._put([(measure, None) for measure in asked], list(self.totals.values()))
        for name, answer in zip(counted, answers[len(asked) :], strict=False):
            self._put_categories(name, answer)
        if hours and clock:
            self._put([(Measure("hour", clock, h), None) for h in range(24)], self._block(answers[-1:], range(24)))

    def details(
        self,
        measures: Sequence[Measure],
        lone: Sequence[Measure],
        segments: dict[str, list[Any]],
        odd: dict[Measure, list[Period]],
    ) -> Steps[None]:
        regular = [m for what in _BY_SEGMENT for m in measures if m.what == what and self._varies(m)]
        rare = [measure for measure, periods in odd.items() if any(period in self.places for period in periods)]
        rare = sorted(rare, key=lambda measure: -self.totals.get(measure, np.zeros(1)).max())
        wanted = [*self._of_first_columns(regular), *rare[:_MEASURES_PER_SEGMENT]]
        work = [self._of_segments(name, values, wanted, odd) for name, values in segments.items()]
        yield from together([*work, self._of_whole(lone)])

    def _varies(self, measure: Measure) -> bool:
        return measure in self.totals and bool(self.totals[measure].any())

    def _of_first_columns(self, measures: Sequence[Measure]) -> list[Measure]:
        """In a wide table, segments get the measures of the first columns only."""
        order = {name: i for i, name in enumerate(self.columns)}
        ranked = sorted(measures, key=lambda measure: order[measure.column])
        last = ranked[_MEASURES_PER_SEGMENT].column if len(ranked) > _MEASURES_PER_SEGMENT else None
        return [measure for measure in ranked[:_MEASURES_PER_SEGMENT] if measure.column != last]

    def _of_whole(self, measures: Sequence[Measure]) -> Steps[None]:
        asked = self._aggregates(measures, self.by)
        self._put([(measure, None) for measure in asked], self._block((yield from ask_groups(*asked.values()))))

    def _of_segments(
        self, name: str, values: Sequence[Any], measures: Sequence[Measure], odd: dict[Measure, list[Period]]
    ) -> Steps[None]:
        if name not in self.columns:
            return
        self._put([(PICKED, Segment(name, each)) for each in values], np.ones((len(values), len(self.places))))
        value = values_of(self.columns[name])
        wanted = {"text": str, "boolean": bool, "integer": int}.get(value.type.kind)
        if not (values := [each for each in values if type(each) is wanted]):
            return
        by = (*self.by, value.only(value.is_in(values)))
        asked = self._aggregates([measure for measure in measures if measure.column != name], by)
        if REPEATS in asked and self.by:  # it is costly, so the other periods are left out
            days = sorted({period.start.date() for period in odd[REPEATS]})
            asked[REPEATS] = asked[REPEATS].within(self.by[0].is_in(days))
        block = self._block((yield from ask_groups(*asked.values())), values)
        for i, measure in enumerate(asked):
            if measure in odd:
                others = [place for period, place in self.places.items() if period not in odd[measure]]
                block[i * len(values) : (i + 1) * len(values), others] = np.nan
        self._put([(measure, Segment(name, each)) for measure in asked for each in values], block)

    def _aggregates(self, measures: Sequence[Measure], by: tuple[Expr, ...]) -> dict[Measure, Aggregate]:
        found: dict[Measure, Aggregate | None] = {}
        for measure in measures:
            if measure == ROWS:
                found[measure] = Count()
            elif measure == REPEATS:
                keys = [column.typed for column in self.columns.values() if _is_simple(column)][:_KEY_COLUMNS]
                found[measure] = Copies(tuple(keys)) if keys else None
            elif measure.column in self.columns:
                found[measure] = aggregate_for(measure, self.columns[measure.column], self.columns.get(measure.limit))
        return {measure: each.replace(by=by, table=self.batch.table) for measure, each in found.items() if each}

    def _place(self, keys: tuple[Any, ...]) -> int:
        """The position of a group's period in the batch, or -1."""
        if keys not in self._group_places:
            self._group_places[keys] = self.places.get(period_of(keys), -1)
        return self._group_places[keys]

    def _block(self, answers: Sequence[Answer], last_keys: Sequence[Any] = ()) -> Array:
        """A column for each period, and a row for each answer, or for each answer and each value of its last key."""
        rows, width = {key: i for i, key in enumerate(last_keys)}, len(self.by)
        block = np.zeros((len(answers), len(rows) + 1, len(self.places) + 1))  # the last of each is for other groups
        groups, at = None, None
        for layer, answer in zip(block, answers, strict=True):
            if (own := groups_of(answer)) is not groups:
                groups = own
                at = [rows.get(g[-1], -1) if rows else 0 for g in own], [self._place(g[:width]) for g in own]
                at = np.array(at[0], dtype=int), np.array(at[1], dtype=int)
            layer[at] = np.nan_to_num(np.array(cells_of(answer, own), dtype=float))
        return block[:, : len(rows) or 1, :-1].reshape(-1, len(self.places))

    def _put_categories(self, name: str, answer: Answer) -> None:
        """Of a column with very many values, only those are kept that are often common, or words that once were."""
        counts: dict[Any, dict[int, int]] = {}
        for group, top in answer.items():
            if (place := self._place(group)) >= 0:
                for (value,), rows in top:
                    counts.setdefault(value, {})[place] = rows
        if len(counts) > MOST_CATEGORIES:
            self.statistics.identifiers.add(name)
        if name in self.has_digests:
            self.statistics.recognise(name, counts)
        totals = self.totals[ROWS].tolist()

        def is_common(value: Any, own: dict[int, int]) -> bool:
            fair = sum(rows >= _LEAST_SEGMENT * totals[place] for place, rows in own.items())
            if fair >= min(len(totals) / 3, 10) or (ROWS, (name, value)) in self.statistics.positions:
                return True
            return type(value) is str and any(rows >= 2 + 0.02 * totals[place] for place, rows in own.items())

        kept = [value for value, own in counts.items() if len(counts) <= _TOP_VALUES or is_common(value, own)]
        kept = [value for value in kept if len(str(value)) <= _LONGEST_VALUE and self.watched.may_show(value)]
        block = np.zeros((len(kept) + 1, len(self.places)))
        for row, value in zip(block, kept, strict=False):
            row[list(counts[value])] = list(counts[value].values())
        self._put([*((ROWS, Segment(name, value)) for value in kept), (Measure("counted", name), None)], block)

    def _put(self, series: Sequence[tuple[Measure, Segment | None]], block: Array) -> None:
        self.statistics.put(self.batch.periods, [self.statistics.position(*each) for each in series], block)


def schema_of(columns: Iterable[Column]) -> dict[str, str]:
    return {column.name: _type_word(column) for column in columns}


def _type_word(column: Column) -> str:
    """Whole numbers often turn out to have fractions, so all numbers are of one type. "" is for an unknown type."""
    if column.is_untyped or column.type.kind == "null":
        return ""
    return "number" if values_of(column).type.is_number else column.type.kind
