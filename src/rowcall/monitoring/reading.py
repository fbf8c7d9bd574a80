"""Asks a source for the statistics of some periods. Each query is grouped by period, so it serves them all.

There are three rounds. A small sample sets limits and shows which columns hold categories. Then come the figures of
the whole table, and the counts of those categories. Last come the figures of the largest segments.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any, NamedTuple, Self

import numpy as np

from rowcall.base.errors import CheckError
from rowcall.base.period import Period
from rowcall.monitoring import choices
from rowcall.monitoring.choices import Watched
from rowcall.monitoring.measures import (
    BY_SEGMENT,
    COPIED,
    PICKED,
    REPEATS,
    ROWS,
    Measure,
    aggregate_for,
    is_identifier,
    plain_spelling,
    values_of,
)
from rowcall.monitoring.statistics import Array, Digest, PeriodStatistics, Segment, Statistics
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Count
from rowcall.plan.column import Column
from rowcall.plan.engine import Querier
from rowcall.plan.examples import Examples
from rowcall.plan.expr import NAME, TRUE, Expr
from rowcall.plan.grouped_values import cells_of, groups_of
from rowcall.plan.steps import Steps, ask, ask_groups, together
from rowcall.plan.table import Table
from rowcall.plan.types import DATE
from rowcall.plan.value_counts import Counted, N, Top
from rowcall.segments.conditions import MOST_CATEGORIES
from rowcall.sources.text.functions import hour

_SAMPLE_CELLS = 60_000
_SAMPLE_ROWS = 3_000
_TOP_VALUES = 150  # of each column of categories, in each period
_LONGEST_VALUE = 200
_MEASURES_PER_SEGMENT = 120
_ROWS_TO_KEEP = 2_000_000
_KEY_COLUMNS = 64  # rows that agree in so many columns count as repeats


class Batch(NamedTuple):
    """Rows to measure. Either `when` puts each row in one of the periods, or there is only one period."""

    table: Table
    periods: Sequence[Period]
    when: Expr | None = None
    has_own_schema: bool = False

    @property
    def by(self) -> tuple[Expr, ...]:
        return () if self.when is None else period_keys(self.when, self.periods[0].hourly)


class Copies(Counted):
    """The number of rows that have the same keys as an earlier row, or the number of `distinct` keys that they have."""

    distinct: bool = False
    of_nothing = 0
    reduces_together = True

    @classmethod
    def reduce(cls, engine: Querier, counts: str, asked: Sequence[Self]) -> Mapping[Aggregate, Answer]:
        found = asked[0].fold(engine, counts, fn.add_up(N), fn.count_if(TRUE), where=N > 1).items()
        return {
            each: {group: keys if each.distinct else int(rows or 0) - keys for group, [(rows, keys)] in found}
            for each in asked
        }


class OfValues(Counted):
    """The total of `weight` over the rows. It is worked out once for each value of the key, which it knows as `k0`."""

    weight: Expr
    of_nothing = 0
    reduces_together = True

    @classmethod
    def instead_of(cls, asked: Aggregate, top: Top) -> Aggregate:
        """The same count or sum of a text column, from the value counts that `top` needs anyway."""
        weight = N.only(asked.where) if isinstance(asked, Count) else vars(asked)["value"] * N
        weight = weight.swap({top.keys[0]: NAME(type=top.keys[0].type, value="k0")}.get)
        return cls(top.keys, weight, where=top.where, by=top.by, table=top.table)

    @classmethod
    def reduce(cls, engine: Querier, counts: str, asked: Sequence[Self]) -> Mapping[Aggregate, Answer]:
        found = asked[0].fold(engine, counts, *(fn.add_up(each.weight) for each in asked))
        return {each: {group: row[i] for group, [row] in found.items()} for i, each in enumerate(asked)}


def period_keys(when: Expr, hourly: bool) -> tuple[Expr, ...]:
    return (when.cast(DATE), hour(when)) if hourly else (when.cast(DATE),)


def period_of(keys: Sequence[Any]) -> Period:
    """The period of a group of `period_keys`."""
    day: date = keys[0]
    return Period(datetime(day.year, day.month, day.day, int(keys[1]) if len(keys) > 1 else 0), len(keys) > 1)


def read(statistics: Statistics, batches: Sequence[Batch], judged: Collection[Period], watched: Watched) -> Steps[None]:
    """Add the batches, oldest first, to the statistics. Periods that will be `judged` get more detail."""
    columns = watched.columns(batches[-1].table)
    samples = {column.name: list[Any]() for column in columns} | (yield from _samples(batches[0].table, watched))
    statistics.private |= {column.name for column in columns if watched.is_private(column, samples[column.name])}

    measures = choices.measures(statistics, columns, samples, watched.date_column)
    categories = choices.category_columns(statistics, columns, samples, watched)
    clock = choices.clock_column(columns, samples, watched.date_column)
    if len(batches) == 1 and not watched.segments:
        categories = yield from _with_common_values(batches[0], columns, categories, statistics)
    readers = [_Reader(statistics, batch, watched) for batch in batches]
    yield from together(reader.whole_table(measures, categories, clock) for reader in readers)

    if periods := [period for period in sorted(statistics.periods) if statistics.rows(period)]:
        matrix = statistics.matrix(periods)
        segments = choices.segments(statistics, matrix, categories, watched.segments)
        lone = list(choices.lone_nulls(statistics, matrix, measures))
        odd = choices.odd_periods(statistics, periods, [REPEATS, COPIED, *measures], judged)
        yield from together(reader.details(measures, lone, segments, odd) for reader in readers)


def _with_common_values(
    batch: Batch, columns: Sequence[Column], categories: list[str], statistics: Statistics
) -> Steps[list[str]]:
    """Leave out numbers such as a basket's, which are common only in the few rows of a sample."""
    numbers = [c for c in columns if c.name in categories and c.type.is_number and is_identifier(c.name)]
    numbers = [column for column in numbers if not statistics.values_of(column.name)]
    tops = (Top((column.value,), 1, table=batch.table) for column in numbers)
    if not numbers:
        return categories
    rows, *found = yield from ask(Count(table=batch.table), *tops)
    rare = {c.name for c, top in zip(numbers, found, strict=True) if not top or top[0][1] < 0.01 * rows}
    return [name for name in categories if name not in rare]


def _samples(table: Table, watched: Watched) -> Steps[dict[str, list[Any]]]:
    columns = [column for column in watched.columns(table) if _is_simple(column)]
    wanted = max(100, min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(len(columns), 1)))
    (rows,) = yield from ask(Examples(tuple(map(values_of, columns)) or (TRUE,), wanted, table=table))
    return {column.name: [row[i] for row in rows] for i, column in enumerate(columns)}


def _is_simple(column: Column) -> bool:
    return column.type.is_number or column.type.kind in ("text", "boolean", "date", "timestamp")


class _Reader:
    """Puts the questions to one batch, and stores the answers."""

    def __init__(self, statistics: Statistics, batch: Batch, watched: Watched) -> None:
        self.statistics, self.batch, self.by, self.watched = statistics, batch, batch.by, watched
        self.columns = {column.name: column for column in watched.columns(batch.table)}
        self.places = {period: i for i, period in enumerate(batch.periods)}
        self._group_places: dict[tuple[Any, ...], int] = {(): 0}
        self.totals: dict[Measure, Array] = {}

    def whole_table(self, measures: Sequence[Measure], categories: Sequence[str], clock: str | None) -> Steps[None]:
        asked = self._aggregates([ROWS, REPEATS, COPIED, *measures], self.by)
        counted = {name: values_of(self.columns[name]) for name in categories if name in self.columns}
        tops = [
            Top((x,), _TOP_VALUES, where=~x.is_null(), by=self.by, table=self.batch.table) for x in counted.values()
        ]
        for column, top in zip(counted, tops, strict=True):
            own = [m for m in asked if m.column == column and m.what != "nulls" and top.keys[0].type.kind == "text"]
            asked |= {measure: OfValues.instead_of(asked[measure], top) for measure in own}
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
        regular = [m for m in measures if m.what in BY_SEGMENT and self._varies(m)]
        regular = [m for m in regular if m.what != "size" or not is_identifier(m.column)]
        rare = [measure for measure, periods in odd.items() if any(period in self.places for period in periods)]
        rare = sorted(rare, key=lambda measure: -self.totals.get(measure, np.zeros(1)).max())
        wanted = [*self._of_first_columns(regular), *rare[:_MEASURES_PER_SEGMENT]]
        if REPEATS in wanted:
            wanted, odd = [*wanted, COPIED], odd | {COPIED: odd[REPEATS]}
        if self.by and not self.batch.table.engine.distributed and self.totals[ROWS].sum() <= _ROWS_TO_KEEP:
            self.batch.table.slow_to_read = True  # so the planner works out each row's figures once for all segments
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
            is_odd = self.by[0].is_in(sorted({period.start.date() for period in odd[REPEATS]}))
            asked |= {measure: asked[measure].within(is_odd) for measure in (REPEATS, COPIED)}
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
            elif measure in (REPEATS, COPIED):
                keys = [column.typed for column in self.columns.values() if _is_simple(column)][:_KEY_COLUMNS]
                found[measure] = Copies(tuple(keys), measure == COPIED) if keys else None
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
        groups, at = None, list[Any]()
        for layer, answer in zip(block, answers, strict=True):
            if (own := groups_of(answer)) is not groups:
                groups = own
                places = [rows.get(g[-1], -1) if rows else 0 for g in own], [self._place(g[:width]) for g in own]
                at = [np.array(each, dtype=int) for each in places]
            layer[tuple(at)] = np.nan_to_num(np.array(cells_of(answer, own), dtype=float))
        return block[:, : len(rows) or 1, :-1].reshape(-1, len(self.places))

    def _put_categories(self, name: str, answer: Answer) -> None:
        """Of a column with very many values, only those are kept that are often common, or words that once were."""
        counts: dict[Any, dict[int, int]] = {}
        for group, top in answer.items():
            if (place := self._place(group)) >= 0:
                for (value,), rows in top:
                    counts.setdefault(value, {})[place] = rows
        if any(type(value) is Digest for value in self.statistics.values_of(name)):
            self.statistics.recognise(name, counts)
        known = self.statistics.values_of(name)
        is_unique = len(counts) > self.totals[ROWS].sum() / 2 > 5
        if is_unique or len(known | set(counts)) > MOST_CATEGORIES:
            self.statistics.identifiers.add(name)
        totals = self.totals[ROWS].tolist()

        def is_common(value: Any, own: dict[int, int]) -> bool:
            fair = sum(rows >= choices.LEAST_SEGMENT * totals[place] for place, rows in own.items())
            if fair >= min(len(totals) / 3, 10) or value in known:
                return True
            return type(value) is str and any(rows >= 2 + 0.02 * totals[place] for place, rows in own.items())

        has_few = len(known | set(counts)) < _TOP_VALUES
        kept = [value for value, own in counts.items() if has_few or is_common(value, own)]
        spellings = {plain_spelling(value) for value in (*kept, *known)}
        kept += [value for value in counts.keys() - set(kept) if plain_spelling(value) in spellings]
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
