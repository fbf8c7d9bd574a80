"""The source that `monitor` watches: its columns, its rows by period, and the statistics gathered from them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from fnmatch import fnmatchcase
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

from rowcall.base.errors import CheckError, SourceError
from rowcall.base.period import Period
from rowcall.base.record import Record
from rowcall.base.wording import did_you_mean
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.privacy import Masker, looks_personal, personal_type
from rowcall.kinds.core.run import Run
from rowcall.kinds.core.user_sql import predicate
from rowcall.monitoring.choices import Watched
from rowcall.monitoring.judge import ENOUGH, span
from rowcall.monitoring.periods import best_date_column
from rowcall.monitoring.reading import Batch, period_keys, period_of, read
from rowcall.monitoring.statistics import Statistics
from rowcall.monitoring.stored import Store
from rowcall.plan.aggregates import Count, Extreme
from rowcall.plan.column import Column
from rowcall.plan.derived_table import DerivedTable
from rowcall.plan.expr import TRUE, Expr
from rowcall.plan.steps import Steps, ask, ask_groups
from rowcall.plan.table import Table
from rowcall.sources.dated import Dates, has_date_in_location, on_date
from rowcall.tracking.store import digest

_MOST_AT_ONCE = 400  # periods of a backfill that are read ahead


class _Memory:
    """What the periods of a backfill share, and so do the options that `suggest` tries."""

    def __init__(self, statistics: Statistics, store: Store | None) -> None:
        self.statistics, self.store, self.is_loaded = statistics, store, False
        self.read: set[Period] = set()  # from the source, in this command


_memories: "WeakKeyDictionary[object, dict[object, _Memory]]" = WeakKeyDictionary()  # by engine


class MonitorSource(Record):
    check: Check
    run: Run
    asked: Dates
    date_column: str | None
    columns: Sequence[str]
    ignore: Sequence[str]
    segments: Sequence[str] | None
    sensitivity: str

    @cached_property
    def memory(self) -> _Memory:
        known, key = _memories.setdefault(self.run.engine, {}), (self.check.identity, self.ignore, self.sensitivity)
        if key not in known:
            store = None
            if past := self.run.past:  # options that only choose what is reported keep the same statistics
                name = digest([self.date_column, self.check.where, sorted(self.columns)])
                store = Store(f"{past.series.history.folder}/statistics/{past.series.name}/{name}")
            statistics = Statistics(partial(_is_watched, self.columns, self.ignore))
            statistics.hides_segments = self.run.masker.hides_all
            known[key] = _Memory(statistics, store)
        return known[key]

    @property
    def is_in_folders(self) -> bool:
        """Whether each period is a source of its own."""
        return has_date_in_location(self.asked.source)

    def dates(self) -> Steps[str | None]:
        """The column that puts each row in a period. None if all the rows are of one period."""
        table = self.run.table.origin
        if name := self.date_column or self.run.source.date_column:
            self.run.masker.known.add(name)  # so a file that has it has a header, and its names are not values
        if self.is_in_folders and not self.run.source.date_column:
            return None
        if not (name or self.run.past):
            name = yield from best_date_column(table, self.run.now)
            if not name:
                raise CheckError(
                    'monitor has no past to learn from: set "date_column", put {date} in the path, or keep a "history"'
                )
        if name:
            table.column(name).must_hold("dates or timestamps", "date", "timestamp")
            if self.run.masker.is_private(table.column(name)) and not self.run.masker.hides_all:
                raise CheckError(f"{name} is private, so its values cannot be the periods that monitor reports")
        return name and table.column(name).name

    def refuse_unknown_columns(self) -> None:
        table = self.run.table.origin
        names = [column.name for column in columns_of(table)]
        for pattern in self.columns:
            if not any(_is_watched([pattern], (), name) for name in names) and not self.memory.store:
                raise CheckError(f'there is no column "{pattern}".{did_you_mean(pattern, names)}')
        for name in self.segments or ():
            if self.run.masker.is_private(column := table.column(name)) and not self.run.masker.hides_all:
                raise CheckError(f"{name} is private, so it cannot be used for segments")
            column.must_hold("text, whole numbers or booleans", "integer", "boolean")

    def watched(self, dates: str | None) -> Watched:
        table, privacy = self.run.table.origin, self.run.masker.privacy
        chosen = self.segments and [table.column(name).name for name in self.segments]
        masker, always = Masker(privacy, table), {dates, *(chosen or ())}

        def columns(table: Table) -> list[Column]:
            is_watched = self.memory.statistics.is_watched
            return [column for column in columns_of(table) if column.name in always or is_watched(column.name)]

        def is_private(column: Column, values: Sequence[Any]) -> bool:
            present = [value for value in values if value is not None]
            with suppress(CheckError):  # the column may be one that only an earlier period has
                if masker.is_private(table.column(column.name)):
                    return True
            return column.name in privacy.private or (not privacy.show_values and bool(looks_personal(column, present)))

        return Watched(columns, chosen, dates, is_private, lambda value: not personal_type(value))

    def rows(self, table: Table, dates: str | None, start: datetime | None, end: datetime | None) -> Table:
        """The rows that the check is about, between two times."""

        def where(table: Table) -> Expr:
            found = self.holds(table)
            if dates and start:
                found &= table.column(dates).read("timestamp") >= start
            return found & (table.column(dates).read("timestamp") < end) if dates and end else found

        return DerivedTable(table, where=where) if dates or self.check.where else table

    def newest(self, dates: str) -> Steps[tuple[Period | None, Period | None]]:
        """The newest day that has rows, and the newest that has also ended."""
        today, store, table = Period.parse(self.run.now.date()), self.memory.store, self.run.table.origin
        stored = store and store.newest(today)
        for start in [stored.start, None] if stored else [None]:
            when, rows = table.column(dates).read("timestamp"), self.rows(table, dates, start, today.end)
            found = yield from ask(*(Extreme(when, "max", where=w, table=rows) for w in (TRUE, when < today.start)))
            if found[0]:
                break
        newest, complete = (each and Period.parse(each.date()) for each in found)
        return newest, complete

    def gather(self, dates: str | None, period: Period) -> Steps[None]:
        """Get the statistics of the period, and of the earlier ones that the history lacks."""
        memory, statistics, table = self.memory, self.memory.statistics, self.run.table.origin
        if period in memory.read:
            return
        if memory.store and not memory.is_loaded:
            memory.store.load(statistics, period)
            memory.is_loaded = True
        stored = {each: own for each, own in statistics.periods.items() if own.is_stored and each < period}
        # Hidden segments are not in the history, so their past is read from the source again.
        complete = memory.read if statistics.hides_segments else {*stored, *memory.read}
        known = [each for each in complete if each < period and each.hourly == period.hourly]
        start = max([period.start - span(period.hourly), *(each.end for each in known)])
        periods, watched = list(Period(start, period.hourly).through(period)), self.watched(dates)
        if self.is_in_folders:
            batches = [batch for each in periods if (batch := self._folder(each, dates, each == period))]
        elif dates:
            ahead = list(period.through(max(self.asked.last or period, period)))[1:_MOST_AT_ONCE]
            periods += ahead
            if len(known) < ENOUGH:
                periods = yield from self._with_older(dates, periods, period, known)
            rows = self.rows(table, dates, periods[0].start, periods[-1].end)
            batches = [Batch(rows, periods, table.column(dates).read("timestamp"))]
        else:
            batches = [Batch(self.rows(table, None, None, None), [period])]
        yield from read(statistics, batches, {each for each in (period, *periods) if each >= period}, watched)
        for each, own in stored.items():  # a period that was read again keeps what its own run noted
            if statistics.rows(each):
                own.values = statistics.periods[each].values
            statistics.periods[each] = own
        memory.read.update(periods)

    def _with_older(
        self, dates: str, periods: list[Period], period: Period, known: Sequence[Period]
    ) -> Steps[list[Period]]:
        """A table that has rows only once a week or a month is read further back."""
        table = self.run.table.origin
        keys = period_keys(table.column(dates).read("timestamp"), period.hourly)
        for start in [periods[0].start] if known else [periods[0].start, None]:
            (counts,) = yield from ask_groups(Count(by=keys, table=self.rows(table, dates, start, period.start)))
            if len(counts) >= ENOUGH:
                break
        older = [period_of(keys) for keys in counts if not isinstance(keys[0], str)]  # a date before year 1 is text
        return sorted({*sorted(older)[-4 * ENOUGH :], *periods})

    def _folder(self, period: Period, dates: str | None, is_judged: bool) -> Batch | None:
        """One period of a source that has the date in its location. None if it is not there, or cannot be read."""
        try:
            table = self.run.table.origin if is_judged else self.run.engine.open(on_date(self.asked.source, period))
            return Batch(self.rows(table, dates, period.start, period.end), [period], has_own_schema=True)
        except SourceError:
            return None

    def holds(self, table: Table) -> Expr:
        """The check's own condition."""
        return predicate(self.run.replace(table=table), self.check.where).holds if self.check.where else TRUE


def columns_of(table: Table) -> list[Column]:
    """The fields of structs count as columns. A list counts as one, and is watched only for nulls."""
    found = [column for column in table.leaves() if column.each is None]
    lists = [table.column_at(i) for i, type in enumerate(table.types) if type.kind == "list"]
    return [
        column
        for column in (*found, *lists)
        if column.name not in table.ambiguous and not column.name.startswith("__index_level_")
    ]


def _is_watched(columns: Sequence[str], ignore: Sequence[str], name: str) -> bool:
    def is_in(patterns: Sequence[str]) -> bool:
        own = name.casefold()
        return any(own == p or fnmatchcase(own, p) or own.startswith(f"{p}.") for p in map(str.casefold, patterns))

    return (not columns or is_in(columns)) and not is_in(ignore)
