"""Runs a suite."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

from rowcall.base.documents import Document, RunStatus, worst
from rowcall.base.errors import MissingData, RowcallError
from rowcall.base.period import Period
from rowcall.jobs.check_job import CheckJob, former_identities
from rowcall.jobs.masking import without_private_names, without_secrets
from rowcall.jobs.result import Result, RowKind
from rowcall.kinds.core.check import every_check
from rowcall.kinds.core.evaluate import CheckResult, evaluate
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.private_names import masked_error
from rowcall.kinds.core.run import Run
from rowcall.plan import steps
from rowcall.plan.aggregates import Aggregate, Count
from rowcall.plan.group_states import keeping_states
from rowcall.plan.planner import Outcomes, compute
from rowcall.plan.steps import Steps, ask, both, together
from rowcall.plan.table import Table
from rowcall.sources.dated import InPeriod, is_dated, on_date
from rowcall.sources.pandas_index import index_notes

if TYPE_CHECKING:
    from rowcall.tracking.past import Past
    from rowcall.tracking.store import Series


def run_job(job: CheckJob) -> Result:
    (result,) = run_periods(job, [job.period])
    return result


def run_periods(job: CheckJob, periods: Sequence[Period | None], batch: Document | None = None) -> Iterator[Result]:
    """A result for each period in turn. A source that cannot be read gives a result too."""
    if job.row_files:
        from rowcall.jobs.rows.files import refuse_bad_locations

        refuse_bad_locations(job)
    series = series_of(job)
    with ExitStack() as stack:
        engine = None
        for period in periods:
            dated = job.for_period(period).replace(last_period=periods[-1])
            past = _past(dated, series)
            try:
                dated = dated.on_newest_day()
                engine = engine or stack.enter_context(job.start_engine())
                run = dated.open(engine, past)
                result = judge(dated := dated.for_columns(run.table), run)
            except RowcallError as error:
                result = _unreadable_result(dated, error)
            result = result.replace(database=engine.traffic.take_figures() if engine else None, batch=batch)
            yield _store_and_notify(dated, result, past, is_last=period == periods[-1])
            if engine and not job.source.date_column and (is_dated(job.source) or len(engine.tables) > 1):
                engine.forget_tables()


def judge(job: CheckJob, run: Run, answer: steps.Compute | None = None) -> Result:
    checks = job.checks_of(run)

    def work() -> Steps[tuple[int, list[CheckResult]]]:
        results = together(evaluate(check, run) for check in (*checks, *job.suite.metrics))
        (rows,), found = yield from both(ask(Count()), results)
        return rows, found

    notes = run.masker.notes
    if job.suite.incremental and not answer:
        from rowcall.jobs.incremental import Incremental

        answer = Incremental(job.suite, run, notes).compute
    engine, answers = run.engine, Outcomes()

    def from_rows(table: Table, asked: Sequence[Aggregate]) -> Outcomes:
        answers.update(found := compute(table, asked))
        return found

    with engine.unchanged():
        with keeping_states(engine) if job.judges_in_engine and not engine.distributed else nullcontext():
            rows, results = steps.run(run.table, work, answer or from_rows)
        if isinstance(run.table.where, InPeriod):
            from rowcall.jobs.null_dates import review_dates

            notes += review_dates(run.table.origin, run.table.where, run.source)
    judged, recorded = tuple(results[: len(checks)]), tuple(results[len(checks) :])
    hidden, versions = engine.hidden_rows(), tuple(engine.snapshot_notes())
    weights = [*(check.weight for check in judged), *map(_weight_of_metric, recorded), *("warn" for _ in hidden)]
    status = worst(weights)
    result = _result(job, status, judged, recorded).replace(
        rows=rows,
        column_count=len(run.table.names),
        notes=(*hidden, *notes, *index_notes(run.source), *versions),
        version_notes=versions,
        snapshot=engine.snapshot_of(run.source),
        files=tuple(file for listing in engine.listings.values() for file in listing.files),
    )
    # A run that is answered from states must not read all the rows again.
    if run.finds_segments and not answer and any(check.status == "fail" for check in judged):
        from rowcall.jobs.segments import with_segments

        result = with_segments(job, run, result, answers)
    every = list(every_check((*checks, *job.suite.metrics)))
    return without_private_names(_with_rows(job, result, run), run, every)


def _with_rows(job: CheckJob, result: Result, run: Run | None) -> Result:
    if not job.row_files:
        return result
    from rowcall.jobs.rows import files

    return files.write_rows(job, run, result)


def _read_rows(job: CheckJob, result: Result, kind: RowKind) -> Any:
    from rowcall.jobs.rows.frames import rows_frame

    return rows_frame(job, result, kind)


def _unreadable_result(job: CheckJob, error: RowcallError) -> Result:
    """The result when the source cannot be read. A date with no data is a failure, and anything else an error."""
    missing = isinstance(error, MissingData) and is_dated(job.source)
    assert job.period
    message = masked_error(error, job.privacy, job.source, on_date(job.source, job.period))
    job = job if missing else job.with_data(job.source.unproved())
    outcome = Outcome("empty" if missing else "error", message)
    checks, metrics = (tuple(CheckResult.of(c, outcome) for c in cs) for cs in (job.suite.checks, job.suite.metrics))
    result = _result(job, "fail" if missing else "error", checks, metrics).replace(message=message)
    return _with_rows(job, result.replace(rows=0 if missing else None), None)


def _result(
    job: CheckJob, status: RunStatus, checks: tuple[CheckResult, ...], metrics: tuple[CheckResult, ...]
) -> Result:
    assert job.period
    status = "fail" if job.strict and status == "warn" else status
    source = str(on_date(job.source, job.period))
    date = str(job.period) if job.date_given or job.suite.history or is_dated(job.source) else None
    result = Result(job.suite.name, status, checks=checks, metrics=metrics, source=source, date=date)
    result = result.described_by(job.suite)
    return result.replace(tags=job.all_tags, inputs=job.inputs, unread=job.unread, read_rows=partial(_read_rows, job))


def _store_and_notify(job: CheckJob, result: Result, past: "Past | None", is_last: bool) -> Result:
    result = without_secrets(result, job.suite.secrets)
    if past:
        from rowcall.jobs.save_history import save_run, with_history

        result = save_run(job, with_history(job, result, past), past, is_last)
    elif job.routes:
        from rowcall.jobs.alerts import due_without_history
        from rowcall.jobs.save_history import stored_form

        result = result.replace(due=due_without_history(stored_form(job, result), job.routes))
    if job.suite.statsd:
        from rowcall.outputs.statsd import send_figures

        try:
            send_figures(result.to_dict(), vars(job.suite.statsd))
        except RowcallError as error:
            result = result.with_notes(f"the StatsD figures were not delivered: {error}")
    if result.due and not job.hold_alerts:
        from rowcall.jobs.alerts import send_alerts

        (result,) = send_alerts([result])
    return result


def series_of(job: CheckJob) -> "Series | None":
    if not job.suite.history:
        return None
    from rowcall.tracking.store import History

    history = History(job.suite.history, job.suite.name, job.source.folder, former_identities(job.suite))
    return history.series_of(job.source, job.all_tags)


def _past(job: CheckJob, series: "Series | None") -> "Past | None":
    if not (series and job.period):
        return None
    from rowcall.tracking.past import Past

    return Past(series, job.period)


def _weight_of_metric(metric: CheckResult) -> str:
    """A metric has no verdict. But it warns if it has no value because some text was not a number."""
    return "error" if metric.status == "error" else "warn" if metric.failed and metric.value is None else "pass"
