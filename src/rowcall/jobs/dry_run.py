"""Shows what a suite would ask of a database, without reading a row or writing anything."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field
from typing import Any, Unpack

from rowcall.base.documents import FORMAT, Document, RunStatus
from rowcall.base.errors import MissingData, SourceError, SuiteError
from rowcall.base.keywords import keyword_options
from rowcall.base.secrets import redact
from rowcall.base.wording import plural, printable
from rowcall.jobs.api import SuiteLike, job_of_arguments
from rowcall.jobs.check_job import CheckJob
from rowcall.jobs.masking import without_private_names, without_secrets
from rowcall.jobs.null_dates import review_dates
from rowcall.jobs.options import CheckOptions
from rowcall.jobs.result import Reportable, Result
from rowcall.kinds.core.check import Check, Checks
from rowcall.kinds.core.evaluate import CheckResult, evaluate
from rowcall.kinds.core.private_names import masked_error
from rowcall.kinds.core.run import Run
from rowcall.plan import steps
from rowcall.plan.aggregates import Count
from rowcall.plan.server import WOULD
from rowcall.sources.dated import InPeriod, is_dated, on_date


class DryRun(Reportable):
    """What a suite would ask of its database if every check passed. A check that fails asks for examples too."""

    name: str
    """The suite's name."""
    source: str
    """Where the data is, without credentials."""
    queries: tuple[str, ...] = ()
    """The queries that would read a table."""
    copies: Mapping[str, str] = field(default_factory=dict)
    """For each check that the server cannot answer alone, what would be fetched for it."""
    errors: Mapping[str, str] = field(default_factory=dict)
    """For each check that cannot run, the reason."""
    is_database: bool = True

    @property
    def status(self) -> RunStatus:
        return "error" if self.errors else "pass"

    def to_dict(self) -> Document:
        found = {"queries": list(self.queries), "copies": dict(self.copies), "errors": dict(self.errors)}
        return {"format": FORMAT, "name": self.name, "source": self.source, "dry_run": True, **found}

    def text(self, width: int = 100, colour: bool = False) -> str:
        if not self.is_database:
            title = f"DRY RUN  {self.name}: {self.source} is not a database, so no query would be sent"
            return "\n".join(map(printable, [title, *(f"  {name}  {why}" for name, why in self.errors.items())]))
        count = len(self.queries)
        lines = [f"DRY RUN  {self.name}: {count:,} {'query' if count == 1 else 'queries'} to {self.source}"]
        lines += [line for sql in self.queries for line in ("", *f"{sql};".splitlines())]
        lines += ["", f"{plural(len(self.copies), 'check')} would fetch more than an answer:"] if self.copies else []
        lines += [f"  {name}  {what}" for name, what in self.copies.items()]
        lines += ["", f"{plural(len(self.errors), 'check')} cannot run:"] if self.errors else []
        lines += [f"  {name}  {why}" for name, why in self.errors.items()]
        lines += [] if self.copies else ["", "No check would copy rows."]
        return "\n".join(map(printable, lines))


@keyword_options
def dry_run(data: object, checks: SuiteLike = None, *, metrics: Checks = (), **options: Unpack[CheckOptions]) -> DryRun:
    """The queries that `check` would send to a database, and the checks that would copy rows. It scans no table."""
    return dry_run_of(job_of_arguments(data, checks, metrics, options))


def dry_run_of(job: CheckJob) -> DryRun:
    """Runs the checks as usual, on a server that notes each query and gives no rows for it."""
    job = job.for_period(job.period)
    assert job.period
    found = DryRun(job.suite.name, str(on_date(job.source, job.period)))
    if not job.source.url:
        return found.replace(is_database=False, errors=_errors_on_files(job))
    if job.options.engine.wants_spark:
        raise SuiteError("--dry-run cannot be used with Spark, which copies the columns through JDBC")
    with job.start_engine() as engine:
        engine.traffic.is_dry_run = True
        run = job.open(engine)
        checks = _checks_to_try(job, run)

        def work() -> steps.Steps[tuple[list[Any], list[CheckResult]]]:
            return steps.both(steps.ask(Count()), steps.together(evaluate(check, run) for check in checks))

        _, results = steps.run(run.table, work)
        if isinstance(run.table.where, InPeriod):
            with suppress(MissingData):
                review_dates(run.table.origin, run.table.where, run.source)
    problems = {each.name: redact(each.message, job.suite.secrets) for each in results if each.status == "error"}
    copies = {name: why[why.index(WOULD) :] for name, why in problems.items() if WOULD in why}
    queries = tuple(redact(sql, job.suite.secrets) for sql in dict.fromkeys(engine.traffic.queries))
    return found.replace(queries=queries, copies=copies, errors={k: v for k, v in problems.items() if k not in copies})


def _checks_to_try(job: CheckJob, run: Run) -> list[Check]:
    """A check that needs the history is asked only what it would measure."""
    return [each.replace(anomaly=None) for each in job.for_columns(run.table).suite.checks_and_metrics]


def _errors_on_files(job: CheckJob) -> dict[str, str]:
    """The errors that checks find before they ask their first question, such as a column that does not exist."""
    try:
        with job.start_engine() as engine:
            run = job.open(engine)
            checks, finished = _checks_to_try(job, run), []
            for check in (check for check in checks if not check.kind.needs_history):
                try:
                    next(evaluate(check, run))
                except StopIteration as done:
                    finished.append(done.value)
            result = without_private_names(Result(job.suite.name, "error", checks=tuple(finished)), run, checks)
    except SourceError as error:
        if isinstance(error, MissingData) and is_dated(job.source):  # that date's files may be yet to come
            return {}
        raise SourceError(redact(masked_error(error, job.privacy, job.source), job.suite.secrets)) from None
    result = without_secrets(result, job.suite.secrets)
    return {each.name: each.message for each in result.checks if each.status == "error"}
