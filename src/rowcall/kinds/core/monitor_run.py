"""One run of `monitor`: it finds the period to judge, and gives the outcome."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from rowcall.base.documents import Document
from rowcall.base.errors import CheckError, SourceError
from rowcall.base.period import Period
from rowcall.base.record import Record
from rowcall.base.wording import listing, plural
from rowcall.kinds.core.baseline import Baseline
from rowcall.kinds.core.monitor_source import MonitorSource, columns_of
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.privacy import Masker
from rowcall.kinds.core.segment_columns import is_personal, segment_columns
from rowcall.monitoring import baseline
from rowcall.monitoring.judge import ENOUGH, Verdict, earlier_periods, judge, would_have_rows
from rowcall.monitoring.narrowing import narrow, witness
from rowcall.monitoring.periods import stops_early
from rowcall.monitoring.reading import schema_of
from rowcall.monitoring.statistics import Shift
from rowcall.plan.aggregates import Extreme
from rowcall.plan.derived_table import DerivedTable
from rowcall.plan.steps import Steps, ask, together
from rowcall.plan.value_counts import Top
from rowcall.sources.dated import is_dated

ENDED = timedelta(days=7)  # rows that are further behind than this are not late: they have ended
_NOT_OF_A_DAY = ("lateness", "schema")  # findings that an unusual day does not explain


class MonitorRun(Record):
    source: MonitorSource
    allowed_delay: float | None
    unusual_days: Sequence[Period] = ()
    baseline: Baseline | None = None

    def outcome(self) -> Steps[Outcome]:
        try:
            return (yield from self._with_baseline(self.baseline) if self.baseline else self._outcome())
        except SourceError as error:
            if self.source.run.past and self.source.run.past.location in str(error):
                raise CheckError(str(error)) from error
            raise

    def _with_baseline(self, usual: Baseline) -> Steps[Outcome]:
        """The baseline judges all the rows. Where there is a past, that judges the period as well."""
        source = self.source
        run, is_watched = source.run, source.memory.statistics.is_watched
        source.refuse_unknown_columns()
        table = DerivedTable(run.table, where=source.holds) if source.check.where else run.table
        names = {column.name.casefold() for column in (*run.table.columns(), *columns_of(run.table))}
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
        findings = [each | {"since": str(source.asked.period), "baseline": True} for each in findings]

        has_past = source.date_column or run.past or is_dated(source.asked.source)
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

    def _outcome(self) -> Steps[Outcome]:
        source = self.source
        run, statistics = source.run, source.memory.statistics
        source.refuse_unknown_columns()
        dates = yield from source.dates()
        period, newest, complete = source.asked.period, None, None
        if dates and not (source.asked.is_given or source.is_in_folders or isinstance(run.table, DerivedTable)):
            newest, complete = yield from source.newest(dates)
            if not newest:
                return Outcome("empty", f"no row has a date in {dates}", details={"findings": []})
            period = complete or newest
        yield from source.gather(dates, period)
        if dates and not statistics.rows(period) and (last := (yield from self._end_of_rows(dates, period))):
            details = {"period": str(period), "rows": 0, "findings": []}
            message = f'the rows ended on {last}, which "late: false" allows'
            return Outcome("pass", message, 0, "nothing unusual", details=details)
        if newest == period and period.end < run.now - timedelta(days=1) and stops_early(statistics, period):
            period = earlier_periods(statistics, period)[-1]  # the table was exported in the middle of that day
        is_filling = run.now < period.end - timedelta(seconds=1) and bool(dates or source.is_in_folders)
        statistics.periods[period].schema = schema_of(source.watched(dates).columns(run.table.origin))

        judged = partial(judge, statistics, period, source.sensitivity, self._accepted(), is_filling)
        verdict = judged()
        if dates and not statistics.hides_segments and (yield from self._name_vanished(dates, period, verdict)):
            verdict = judged()
        yield from self._narrow(dates, period, verdict)
        if (store := source.memory.store) and run.past and not is_filling:
            run.past.to_save[store.folder] = partial(store.save, statistics, period)
        if source.is_in_folders and not source.asked.is_given and period.end <= run.now:
            newest = period
        late = self._lateness(dates, complete or newest, newest, period) if newest else []
        return self._outcome_of(verdict._replace(findings=late + verdict.findings), period, is_filling)

    def _outcome_of(self, verdict: Verdict, period: Period, is_filling: bool) -> Outcome:
        source = self.source
        findings, statistics = verdict.findings, source.memory.statistics
        unit, rows = "hour" if period.hourly else "day", statistics.rows(period)
        is_known = any(day.start <= period.start < day.end for day in self.unusual_days)
        excused = [each for each in (*findings, *verdict.new_levels) if is_known and each["what"] not in _NOT_OF_A_DAY]
        findings = [each for each in findings if each not in excused]
        details: dict[str, Any] = {"period": str(period), "rows": rows, "findings": findings}
        outcome = Outcome("pass", value=len(findings), expected="nothing unusual", details=details)
        about = "" if period == source.asked.period and source.asked.is_given else f"on {period}, "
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

    def _accepted(self) -> list[Shift]:
        past, identity, hourly = self.source.run.past, self.source.check.identity, self.source.asked.period.hourly
        found = [each for (id, _), own in past.accepted.items() if id == identity for each in own] if past else []
        return sorted({Shift(Period(each.since, hourly), Period(each.until, hourly)) for each in found})

    def _name_vanished(self, dates: str, period: Period, verdict: Verdict) -> Steps[bool]:
        """The history has only a digest of an identifier. If that has vanished, the source's past may still have it."""
        source = self.source
        statistics, table = source.memory.statistics, source.run.table.origin
        unnamed = [each for each in verdict.findings if "summary" in each and "where" not in each]
        for each in unnamed:
            since = Period.parse(each["since"]).start
            rows, name = source.rows(table, dates, since - timedelta(days=7), since), each["columns"][0]
            with suppress(CheckError):
                (top,) = yield from ask(Top((table.column(name).value,), 200, table=rows))
                statistics.recognise(name, [value for (value,), _ in top])
        return bool(unnamed)

    def _narrow(self, dates: str | None, period: Period, verdict: Verdict) -> Steps[None]:
        source = self.source
        window, masker = verdict.window, source.run.masker
        if not window or source.segments is not None or not source.run.finds_segments or masker.hides_all:
            return
        if partly := [(cause, finding) for cause, finding in verdict.causes[:3] if witness(window, cause)]:
            rows = source.rows(source.run.table.origin, dates, period.start, period.end)
            with suppress(CheckError):  # the finding is true as it is
                usable = yield from segment_columns(Masker(masker.privacy, rows))
                columns = {name: x for name, x in usable.items() if source.memory.statistics.is_watched(name)}
                yield from together(narrow(window, *each, rows, columns, is_personal) for each in partly)

    def _end_of_rows(self, dates: str, period: Period) -> Steps[Period | None]:
        """The last day of a table that is no longer filled, and may be. One that stopped while watched stays failed."""
        source = self.source
        if self.allowed_delay is not None or source.is_in_folders:
            return None
        past, identity = source.run.past, source.check.identity
        before = next(past.runs_with_value(identity, 1), None) if past else None
        if before and (entry := before.by_identity[identity])["status"] == "fail" and entry.get("rows") == 0:
            return None
        table = source.run.table.origin
        when = table.column(dates).read("timestamp")
        (last,) = yield from ask(Extreme(when, "max", table=source.rows(table, dates, None, None)))
        day = Period.parse(last.date()) if isinstance(last, datetime) and last < period.start else None
        return day if day and period.start - day.end >= ENDED else None

    def _lateness(self, dates: str | None, complete: Period, newest: Period, judged: Period) -> list[Document]:
        """A finding if a day that should have rows has ended with none, since the last `complete` day with some."""
        source = self.source
        if self.allowed_delay is None:
            return []
        known = [*earlier_periods(source.memory.statistics, judged), judged]
        due, period = source.run.now - timedelta(seconds=self.allowed_delay), Period(complete.end)
        while period.end <= due and len(known) > ENOUGH // 2:
            if would_have_rows(source.memory.statistics, known, period):
                days = (source.run.now - complete.end).days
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
