"""Runs many suites: those of a project, or those that a command names. One that is broken stops no other."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from rowcall.base.errors import RowcallError, SuiteError
from rowcall.base.period import Period
from rowcall.engines.settings import EngineSettings
from rowcall.jobs.api import check_job
from rowcall.jobs.check import run_periods
from rowcall.jobs.check_job import CheckJob
from rowcall.jobs.result import ROW_FILES, Result
from rowcall.suite.project_suites import ListedSuite
from rowcall.suite.suite import sources_of

_SUITE = "{suite}"


class Task(NamedTuple):
    listed: ListedSuite
    job: CheckJob | RowcallError  # or what keeps it from running


def tasks_of(listed: Sequence[ListedSuite], select: Sequence[str], data: Any = None, **options: Any) -> list[Task]:
    """A task for each selected suite, with some `RunOptions`."""
    selection, row_files = None, {key: options[key] for key in ROW_FILES if options.get(key)}
    if select:
        from rowcall.suite.selection import Selection

        selection = Selection(select)

    def job_of(each: ListedSuite) -> CheckJob | RowcallError:
        if each.error or not each.suite:
            return each.error or SuiteError(f"{each.name} cannot be loaded")
        rows = {key: for_suite(os.fspath(file), each.name) for key, file in row_files.items()}
        try:
            job = check_job(each.suite, data, **options | rows)
            return job.with_only(selection.takes) if selection else job
        except RowcallError as error:
            return error

    tasks = [Task(each, job_of(each)) for each in (selection.suites(listed) if selection else listed)]
    if len(listed) == 1 or not row_files:
        return tasks
    from rowcall.outputs.inputs import Inputs

    sources = (source for each in listed if each.suite for source in sources_of(each.suite))
    others = Inputs(dict.fromkeys(filter(None, (source.file_location for source in sources))))
    return [Task(each, job.replace(other_inputs=others) if isinstance(job, CheckJob) else job) for each, job in tasks]


def for_suite(row_file: str, suite: str) -> str:
    """The name of a row file, with `{suite}` filled in. A suite's name never leads to another folder."""
    return row_file.replace(_SUITE, re.sub(r"[/\\{}]|^\.", "_", suite))


def refuse_shared_row_files(tasks: Sequence[Task], periods: Sequence[Period | None]) -> None:
    """No two suites or dates may write their rows to one file."""
    jobs = [job for _, job in tasks if isinstance(job, CheckJob) and job.row_files]
    if not jobs:
        return
    from rowcall.jobs.rows.files import refuse_bad_locations

    for job in jobs:
        refuse_bad_locations(job)
    files = [file for job in jobs for file in job.row_files.values()]
    if len(set(files)) < len(files) or (len(periods) > 1 and not all("{date" in file for file in files)):
        raise SuiteError(
            f"row files need {_SUITE} in their names if there are several suites, and {{date}} if there are several "
            f"dates, as in failed/{_SUITE}-{{date}}.csv. Each suite needs a name of its own"
        )


def run_tasks(
    tasks: Sequence[Task],
    periods: Sequence[Period | None],
    jobs: int | None = None,
    history: str | None = None,
    backfill: bool = False,
) -> Iterator[Result]:
    """A result for each suite and period, in order. `history` is where the run was told to store results.

    A project's suites run side by side. Suites that stand alone run one after another, unless `jobs` is given. Each
    webhook gets one message for all of them.
    """

    def results_of(task: Task, settings: EngineSettings | None = None) -> Iterator[Result]:
        listed, job = task
        if isinstance(job, RowcallError):
            yield _load_failure(listed, job, history, backfill)
            return
        options = job.options.replace(engine=settings or job.options.engine)
        job = job.replace(options=options, hold_alerts=True, backfill=backfill or job.backfill)
        try:
            yield from run_periods(job, periods)
        except Exception as error:
            if len(tasks) == 1 or os.environ.get("ROWCALL_DEBUG"):
                raise
            yield _load_failure(listed, _crash(error), history, backfill)

    project = next((listed.project for listed, _ in tasks if listed.project), None)
    results: Iterable[Result] = (result for task in tasks for result in results_of(task))
    if jobs is not None or (project and len(tasks) > 1):
        from rowcall.jobs.side_by_side import side_by_side

        jobs = project.jobs if jobs is None and project else jobs
        results = chain(
            *side_by_side(lambda *each: list(results_of(*each)), tasks, shared_settings(tasks), jobs, "suite")
        )
    for batch in ([result] for result in results) if backfill else [list(results)]:
        yield from _alerted(batch)


def shared_settings(tasks: Sequence[Task]) -> EngineSettings:
    """The memory and threads that suites divide among them when they run side by side."""
    return next((job.options.engine for _, job in tasks if isinstance(job, CheckJob)), EngineSettings())


def _alerted(results: list[Result]) -> list[Result]:
    if not any(result.due for result in results):
        return results
    from rowcall.jobs.alerts import send_alerts

    return send_alerts(results)


def _crash(error: Exception) -> RowcallError:
    if isinstance(error, RowcallError):
        return error
    if isinstance(error, MemoryError):
        return RowcallError("out of memory. Lower --memory, so that work spills to disk sooner")
    # Its message could hold private values, and it goes to the history and to webhooks.
    return RowcallError(f"internal error, {type(error).__name__}. Run this suite alone to see the message")


def _load_failure(listed: ListedSuite, error: RowcallError, history: str | None, backfill: bool) -> Result:
    """A suite that cannot be run has a result too, which goes to its reports and its webhooks."""
    from rowcall.jobs.alerts import load_failure
    from rowcall.suite.partial_load import locations_in

    result = Result(listed.name, "error", message=str(error), inputs=tuple(locations_in(listed.file or "")))
    result = result.described_by(listed.suite) if listed.suite else result
    return load_failure(result, listed.file or "", listed.project, history, backfill)
