"""A suite with the settings of one run, and how its source is opened."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import field
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

import rowcall.engines as engines
from rowcall.base.errors import CheckError, SuiteError
from rowcall.base.options import FrozenMap
from rowcall.base.period import Period, utc_now
from rowcall.base.record import Record
from rowcall.jobs.options import Options
from rowcall.jobs.result import RowKind
from rowcall.kinds.core.check import Check, every_check
from rowcall.kinds.core.privacy import Masker, Privacy
from rowcall.kinds.core.run import Run
from rowcall.kinds.keys import PrimaryKey
from rowcall.kinds.table import Monitor, WellFormed
from rowcall.plan.table import Table
from rowcall.sources import storage
from rowcall.sources.dated import Dates, InPeriod, has_date_in_location, newest_day, on_date
from rowcall.sources.engine import SourceEngine
from rowcall.sources.source import Source
from rowcall.suite.suite import Suite, sources_of

if TYPE_CHECKING:
    from rowcall.suite.alert_routes import AlertRoute
    from rowcall.tracking.past import Past


class CheckJob(Record):
    """A suite, whose `data` is the source to check, and how to run it."""

    suite: Suite
    options: Options = field(default_factory=Options)
    period: Period | None = None
    now: datetime | None = None
    strict: bool = False
    tags: Mapping[str, str] = field(default_factory=dict)
    row_files: Mapping[RowKind, str] = field(default_factory=dict)
    date_given: bool = False
    last_period: Period | None = None  # of a backfill
    backfill: bool | None = None  # a backfill sends no alerts; with None, `standing_of` decides
    hold_alerts: bool = False  # leave the alerts for the caller to send, together with those of other suites
    unread: tuple[str, ...] = ()  # where the suite's own data is, when other data is checked in its place
    other_inputs: tuple[str, ...] = ()  # the data of the suites that run with it, which its row files must leave alone
    left_out: tuple[Check, ...] = ()  # the suite's checks and metrics that were not selected
    lists_groups: bool = True  # whether its caller wants the value of every group, as JSON does

    def __post_init__(self) -> None:
        suite = self.suite
        if not (suite.data and suite.data.has_location):
            raise SuiteError(f'{suite.file or "the suite"} names no source: give it a "data" key, or pass --data')
        storage.refuse_unsupported(suite.history or "")
        if self.row_files and any(check.kind.kind == "dbt_test" for check in every_check(suite.checks)):
            raise SuiteError("dbt's tests cannot write row files: their failures stay in the database")
        if not suite.history and any(check.anomaly or check.kind.needs_history for check in every_check(suite.checks)):
            raise SuiteError(
                f'{suite.file or "the suite"} judges by the past: give it a "history" key, or pass --history'
            )

    @property
    def source(self) -> Source:
        assert self.suite.data
        return self.suite.data

    @property
    def privacy(self) -> Privacy:
        return self.options.privacy.replace(private=self.options.privacy.private + self.suite.private)

    @property
    def routes(self) -> "tuple[AlertRoute, ...]":
        """The project's alerts, and the suite's own webhook."""
        if not self.suite.webhook:
            return self.suite.alerts
        from rowcall.suite.alert_routes import with_own_webhook

        return with_own_webhook(self.suite.alerts, self.suite.webhook)

    def start_engine(self) -> SourceEngine:
        settings = self.options.engine
        spark = settings.spark.over(self.suite.spark) if settings.spark else self.suite.spark
        return engines.start(settings.replace(spark=spark), self.source)

    def open(self, engine: SourceEngine, past: "Past | None" = None) -> Run:
        """The source, ready for checks."""
        assert self.period and self.now
        dated = partial(on_date, period=self.period)
        filtered = all(check.where for check in self.suite.checks_and_metrics)
        source = dated(self.source).replace(expected_types=self._expected_types(), filtered=filtered)
        table = engine.open(source)
        if source.date_column and not self.finds_own_period:
            from rowcall.jobs.null_dates import rows_of_period

            checks = every_check(self.suite.checks_and_metrics)
            last = None if has_date_in_location(self.source) else self.last_period
            table = rows_of_period(table, InPeriod(source.date_column, self.period), checks, last)
        masker = Masker(self.privacy, table)
        whole = self.for_columns(table)
        kinds = (check.kind for check in whole.suite.checks + whole.left_out)
        key = next((kind.columns for kind in kinds if isinstance(kind, PrimaryKey)), ())
        refs = {name: source if ref == self.source else ref for name, ref in self.suite.refs.items()}
        run = Run(engine, table, source, self.now, masker, self.suite.allow_empty, key, refs, past, dated)
        dates = Dates(self.period, self.date_given, self.last_period, self.source)
        return run.replace(finds_segments=not self.options.no_segments, dates=dates)

    @property
    def finds_own_period(self) -> bool:
        """With no date, a suite that has nothing but `monitor` is about the newest complete day, and not today."""
        kinds = {type(check.kind) for check in self.suite.checks_and_metrics}
        return kinds == {Monitor} and not self.date_given

    def on_newest_day(self) -> "CheckJob":
        """For such a suite on dated folders, the job for the newest folder before today's."""
        assert self.period
        found = self.finds_own_period and newest_day(self.source, self.period)
        return self.replace(period=found) if found else self

    def with_data(self, source: Source) -> "CheckJob":
        return self.replace(suite=self.suite.replace(data=source))

    def with_only(self, is_wanted: Callable[[Suite, Check], bool]) -> "CheckJob":
        """The job with some of its checks and metrics."""
        suite = self.suite
        checks, metrics = (tuple(c for c in each if is_wanted(suite, c)) for each in (suite.checks, suite.metrics))
        left_out = tuple(check for check in suite.checks_and_metrics if not is_wanted(suite, check))
        return self.replace(suite=suite.replace(checks=checks, metrics=metrics), left_out=left_out)

    def for_columns(self, table: Table) -> "CheckJob":
        """The job with a check for each column that a pattern such as `*_id` matches."""
        suite, checks = self.suite, every_check(self.suite.checks_and_metrics + self.left_out)
        if not any("*" in name or "?" in name for check in checks for name in check.kind.column_names):
            return self
        from rowcall.suite.column_patterns import expanded

        suite = suite.replace(checks=expanded(suite.checks, table), metrics=expanded(suite.metrics, table))
        return self.replace(suite=suite, left_out=expanded(self.left_out, table))

    @property
    def judges_in_engine(self) -> bool:
        """Whether it has bounds for groups, whose values neither its caller nor a history needs in full."""
        has_bounds = any(each.by and each.bounds and not each.anomaly for each in every_check(self.suite.checks))
        return has_bounds and not (self.lists_groups or self.suite.history)

    def checks_of(self, run: Run) -> tuple[Check, ...]:
        """The suite's checks. For a text file, `well_formed` is added unless the suite lists it."""
        listed = any(isinstance(check.kind, WellFormed) for check in self.suite.checks)
        return self.suite.checks + ((Check(WellFormed()),) if run.table.is_text and not listed else ())

    def for_period(self, period: Period | None) -> "CheckJob":
        """The job with its period and its "now" fixed. For a past period, "now" is the period's last instant."""
        now = self.now or utc_now()
        about = period or Period.parse(now.date())
        now = self.now or min(now, about.end - timedelta(microseconds=1))
        return self.replace(period=about, now=now, date_given=period is not None)

    @property
    def all_tags(self) -> dict[str, str]:
        """A table has its own series in the history, and so does a branch that is not yet published."""
        own = {"table": self.source.table, "branch": self.source.branch if self.source.branch != "main" else None}
        return {key: value for key, value in own.items() if value and self.suite.history} | dict(self.tags)

    def _expected_types(self) -> FrozenMap:
        found = FrozenMap()
        for check in self.suite.checks + self.left_out:
            with suppress(CheckError):  # the check reports this itself when it runs
                found |= check.kind.column_types()
        return found

    @property
    def inputs(self) -> tuple[str, ...]:
        """The files that the suite names, with and without the date filled in. No output may replace one."""
        assert self.period
        suite, sources = self.suite, sources_of(self.suite)
        files = [each.file_location for each in (*(on_date(each, self.period) for each in sources), *sources)]
        files += [file for check in every_check(suite.checks_and_metrics) for file in check.kind.files()]
        return tuple(dict.fromkeys(filter(None, [suite.file, *suite.other_files, *files, *self.other_inputs])))


def former_identities(suite: Suite) -> dict[str, str]:
    """Release 0.1.0 made a check's passwords part of its identity. This gives today's identity for each of those."""
    return {check.digest(secrets=True): check.identity for check in every_check(suite.checks_and_metrics)}
