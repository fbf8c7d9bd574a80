"""One run of `monitor`: it finds the period to judge, gets the statistics that are lacking, and gives the outcome."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

from rowcall.base.documents import Document
from rowcall.base.errors import CheckError, SourceError
from rowcall.base.period import Period
from rowcall.base.record import Record
from rowcall.base.wording import did_you_mean, listing, plural
from rowcall.kinds.core.baseline import Baseline
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.privacy import Masker, looks_personal, personal_type
from rowcall.kinds.core.run import Run
from rowcall.kinds.core.segment_columns import is_personal, segment_columns
from rowcall.kinds.core.user_sql import predicate
from rowcall.monitoring import baseline
from rowcall.monitoring.choices import Watched
from rowcall.monitoring.judge import ENOUGH, Verdict, earlier_periods, judge, span, would_have_rows
from rowcall.monitoring.narrowing import narrow, witness
from rowcall.monitoring.periods import best_date_column, stops_early
from rowcall.monitoring.reading import Batch, period_keys, period_of, read, schema_of
from rowcall.monitoring.statistics import Shift, Statistics
from rowcall.monitoring.stored import Store
from rowcall.plan.aggregates import Count, Extreme
from rowcall.plan.column import Column
from rowcall.plan.derived_table import DerivedTable
from rowcall.plan.expr import TRUE, Expr
from rowcall.plan.steps import Steps, ask, ask_groups, together
from rowcall.plan.table import Table
from rowcall.plan.value_counts import Top
from rowcall.sources.dated import Dates, has_date_in_location, is_dated, on_date
from rowcall.tracking.store import digest

_MOST_AT_ONCE = 400  # periods of a backfill that are read ahead
ENDED = timedelta(days=7)  # rows that are further behind than this are not late: they have ended
_NOT_OF_A_DAY = ("lateness", "schema")  # findings that an unusual day does not explain


class _Memory:
    """What the periods of a backfill share, and so do the options that `suggest` tries."""

    def __init__(self, statistics: Statistics, store: Store | None) -> None:
        self.statistics, self.store, self.is_loaded = statistics, store, False
        self.read: set[Period] = set()  # from the source, in this command


_memories: "WeakKeyDictionary[object, dict[object, _Memory]]" = WeakKeyDictionary()  # by engine


class MonitorRun(Record):
    check: Check
    run: Run
    asked: Dates
    date_column: str | None
    columns: Sequence[str]
    ignore: Sequence[str]
    segments: Sequence[str] | None
    sensitivity: str
    allowed_delay: float | None
    unusual_days: Sequence[Period] = ()
    baseline: Baseline | None = None

    def outcome(self) -> Steps[Outcome]:
        try:
            return (yield from self._with_baseline(self.baseline) if self.baseline else self._outcome())
        except SourceError as error:
            if self.run.past and self.run.past.location in str(error):
                raise CheckError(str(error)) from error
            raise

    def _with_baseline(self, usual: Baseline) -> Steps[Outcome]:
        """The baseline judges all the rows. Where there is a past, that judges the period as well."""
        run, is_watched = self.run, self.memory.statistics.is_watched
        self._refuse_unknown_columns()
        table = DerivedTable(run.table, where=self._holds) if self.check.where else run.table
        names = {column.name.casefold() for column in (*run.table.columns(), *_columns_of(run.table))}
        figures = {key: value for key, value in usual.figures().items() if not key[1] or is_watched(key[1])}
        gone = list(dict.fromkeys(name for _, name in figures if name and name.casefold() not in names))
        readings = yield from baseline.measure(table, [key for key in figures if key[1] not in gone])
        private = {name for _, name in readings if name and run.masker.is_private(run.table.column(name))}
        lost: Document = {
            "what": "schema",
            "columns": gone,
            "message": f"the baseline has {listing(gone)}, but the table has not",
        }
        findings: list[Document] = [lost] * bool(gone) + list(baseline.findings(figures, usual.rows, readings, private))
        findings = [each | {"since": str(self.asked.period), "baseline": True} for each in findings]

        has_past = self.date_column or run.past or is_dated(self.asked.source)
        by_past = (yield from self._outcome()) if has_past else None
        if by_past and not findings and not by_past.details.get("too_little_history"):
            return by_past
        details = by_past.details if by_past and not by_past.details.get("too_little_history") else {}
        reported = {name for each in findings for name in each["columns"]}
        findings += [each for each in details.get("findings", ()) if reported.isdisjoint(each["columns"])]
        details = {**details, "findings": findings}
        outcome = Outcome("fail", _in_words(findings), len(findings), "nothing unusual", details=details)
        if findings:
            return outcome
        if not readings:
            return outcome.replace(status="empty", message="there are no values to compare with the baseline")
        message = f"{plural(len(readings), 'figure')} near the baseline" + (f"; {by_past.message}" if by_past else "")
        return outcome.replace(status="pass", message=message)

    def _holds(self, table: Table) -> Expr:
        return predicate(self.run.replace(table=table), self.check.where).holds if self.check.where else TRUE

    def _outcome(self) -> Steps[Outcome]:
        run, statistics = self.run, self.memory.statistics
        self._refuse_unknown_columns()
        dates = yield from self._dates()
        period, newest, complete = self.asked.period, None, None
        if dates and not (self.asked.is_given or self._is_in_folders or isinstance(run.table, DerivedTable)):
            newest, complete = yield from self._newest(dates)
            if not newest:
                return Outcome("empty", f"no row has a date in {dates}", details={"findings": []})
            period = complete or newest
        yield from self._gather(dates, period)
        if dates and not statistics.rows(period) and (last := (yield from self._end_of_rows(dates, period))):
            details = {"period": str(period), "rows": 0, "findings": []}
            message = f'the rows ended on {last}, which "late: false" allows'
            return Outcome("pass", message, 0, "nothing unusual", details=details)
        if newest == period and period.end < run.now - timedelta(days=1) and stops_early(statistics, period):
            period = earlier_periods(statistics, period)[-1]  # the table was exported in the middle of that day
        is_filling = run.now < period.end - timedelta(seconds=1) and bool(dates or self._is_in_folders)
        statistics.periods[period].schema = schema_of(self.watched(dates).columns(run.table.origin))

        judged = partial(judge, statistics, period, self.sensitivity, self._accepted(), is_filling)
        verdict = judged()
        if dates and not statistics.hides_segments and (yield from self._name_vanished(dates, period, verdict)):
            verdict = judged()
        yield from self._narrow(dates, period, verdict)
        if (store := self.memory.store) and run.past and not is_filling:
            run.past.to_save[store.folder] = partial(store.save, statistics, period)
        if self._is_in_folders and not self.asked.is_given and period.end <= run.now:
            newest = period
        late = self._lateness(dates, complete or newest, newest, period) if newest else []
        return self._outcome_of(verdict._replace(findings=late + verdict.findings), period, is_filling)

    def _outcome_of(self, verdict: Verdict, period: Period, is_filling: bool) -> Outcome:
        findings, statistics = verdict.findings, self.memory.statistics
        unit, rows = "hour" if period.hourly else "day", statistics.rows(period)
        is_known = any(day.start <= period.start < day.end for day in self.unusual_days)
        excused = [each for each in (*findings, *verdict.new_levels) if is_known and each["what"] not in _NOT_OF_A_DAY]
        findings = [each for each in findings if each not in excused]
        details: dict[str, Any] = {"period": str(period), "rows": rows, "findings": findings}
        outcome = Outcome("pass", value=len(findings), expected="nothing unusual", details=details)
        about = "" if period == self.asked.period and self.asked.is_given else f"on {period}, "
        if findings:
            return outcome.replace(status="fail", message=_in_words(findings, about))
        if excused:
            return outcome.replace(message=f"{period} is listed as an unusual day: {_in_words(excused)}")
        if not rows and (verdict.needed or is_filling):
            message = f"there are no rows for {period}{' yet' * is_filling}"
            return outcome.replace(status="empty", empty="warns" if is_filling else None, message=message)
        if verdict.needed:
            message = (
                f"too little history to judge {period}: it has {plural(verdict.learnt_from, f'earlier {unit}')} "
                f"with rows, and needs {verdict.needed} more"
            )
            details["too_little_history"] = True
            return outcome.replace(status="empty", empty="warns", value=None, message=message)
        if verdict.new_levels:
            details["change"] = {"what": "new level", "since": min(each["since"] for each in verdict.new_levels)}
            details["new_levels"] = list(verdict.new_levels)
            changes = ". ".join(each["message"] for each in verdict.new_levels)
            message = f"{about}{changes}. This has lasted since {details['change']['since']}, and is now the new level"
            return outcome.replace(status="empty", empty="warns", message=message)
        if not rows:
            return outcome.replace(message=f"there are no rows for {period}, as is usual on such a {unit}")
        so_far = " so far" if is_filling else ""
        return outcome.replace(
            message=f"{about}nothing unusual in {plural(rows, 'row')}{so_far}: "
            f"{verdict.series:,} series, against {plural(verdict.learnt_from, f'earlier {unit}')}"
        )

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
    def _is_in_folders(self) -> bool:
        """Whether each period is a source of its own."""
        return has_date_in_location(self.asked.source)

    def _dates(self) -> Steps[str | None]:
        """The column that puts each row in a period. None if all the rows are of one period."""
        table = self.run.table.origin
        if name := self.date_column or self.run.source.date_column:
            self.run.masker.known.add(name)  # so a file that has it has a header, and its names are not values
        if self._is_in_folders and not self.run.source.date_column:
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

    def _refuse_unknown_columns(self) -> None:
        table = self.run.table.origin
        names = [column.name for column in _columns_of(table)]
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
            return [column for column in _columns_of(table) if column.name in always or is_watched(column.name)]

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
            found = self._holds(table)
            if dates and start:
                found &= table.column(dates).read("timestamp") >= start
            return found & (table.column(dates).read("timestamp") < end) if dates and end else found

        return DerivedTable(table, where=where) if dates or self.check.where else table

    def _newest(self, dates: str) -> Steps[tuple[Period | None, Period | None]]:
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

    def _gather(self, dates: str | None, period: Period) -> Steps[None]:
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
        if self._is_in_folders:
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

    def _accepted(self) -> list[Shift]:
        past = self.run.past
        found = (
            [each for (id, _), own in past.accepted.items() if id == self.check.identity for each in own]
            if past
            else []
        )
        hourly = self.asked.period.hourly
        return sorted({Shift(Period(each.since, hourly), Period(each.until, hourly)) for each in found})

    def _name_vanished(self, dates: str, period: Period, verdict: Verdict) -> Steps[bool]:
        """The history has only a digest of an identifier. If that has vanished, the source's past may still have it."""
        statistics, table = self.memory.statistics, self.run.table.origin
        unnamed = [each for each in verdict.findings if "summary" in each and "where" not in each]
        for each in unnamed:
            since = Period.parse(each["since"]).start
            rows, name = self.rows(table, dates, since - timedelta(days=7), since), each["columns"][0]
            with suppress(CheckError):
                (top,) = yield from ask(Top((table.column(name).value,), 200, table=rows))
                statistics.recognise(name, [value for (value,), _ in top])
        return bool(unnamed)

    def _narrow(self, dates: str | None, period: Period, verdict: Verdict) -> Steps[None]:
        window, masker = verdict.window, self.run.masker
        if not window or self.segments is not None or not self.run.finds_segments or masker.hides_all:
            return
        if partly := [(cause, finding) for cause, finding in verdict.causes[:3] if witness(window, cause)]:
            rows = self.rows(self.run.table.origin, dates, period.start, period.end)
            with suppress(CheckError):  # the finding is true as it is
                usable = yield from segment_columns(Masker(masker.privacy, rows))
                columns = {name: x for name, x in usable.items() if self.memory.statistics.is_watched(name)}
                yield from together(narrow(window, *each, rows, columns, is_personal) for each in partly)

    def _end_of_rows(self, dates: str, period: Period) -> Steps[Period | None]:
        """The last day of a table that is no longer filled, and may be. One that stopped while watched stays failed."""
        if self.allowed_delay is not None or self._is_in_folders:
            return None
        before = next(self.run.past.runs_with_value(self.check.identity, 1), None) if self.run.past else None
        if before and (entry := before.by_identity[self.check.identity])["status"] == "fail" and entry.get("rows") == 0:
            return None
        table = self.run.table.origin
        when = table.column(dates).read("timestamp")
        (last,) = yield from ask(Extreme(when, "max", table=self.rows(table, dates, None, None)))
        day = Period.parse(last.date()) if isinstance(last, datetime) and last < period.start else None
        return day if day and period.start - day.end >= ENDED else None

    def _lateness(self, dates: str | None, complete: Period, newest: Period, judged: Period) -> list[Document]:
        """A finding if a day that should have rows has ended with none, since the last `complete` day with some."""
        if self.allowed_delay is None:
            return []
        known = [*earlier_periods(self.memory.statistics, judged), judged]
        due, period = self.run.now - timedelta(seconds=self.allowed_delay), Period(complete.end)
        while period.end <= due and len(known) > ENOUGH // 2:
            if would_have_rows(self.memory.statistics, known, period):
                days = (self.run.now - complete.end).days
                message = f"the newest rows are of {newest}, so the data is {plural(days, 'day')} behind"
                if newest != complete:
                    message = f"there are no rows for {period}, although there are some for {newest}"
                figures = {"value": days, "expected": [0, int(self.allowed_delay // 86400)], "since": str(period)}
                return [{"what": "lateness", "columns": [dates] if dates else [], **figures, "message": message}]
            period = Period(period.end)
        return []


def _in_words(findings: Sequence[Document], about: str = "") -> str:
    """`about` names the period of the findings. Lateness comes first, and is about no one period."""
    messages = [each["message"] for each in findings[:5]]
    if (first := int(findings[0]["what"] == "lateness") if findings else 0) < len(messages):
        messages[first] = about + messages[first]
    more = f". And {len(findings) - 5:,} more" if len(findings) > 5 else ""
    return ". ".join(messages) + more


def _columns_of(table: Table) -> list[Column]:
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
