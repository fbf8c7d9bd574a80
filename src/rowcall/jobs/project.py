"""`check_project`, as Python calls it."""

import os
from typing import Unpack

from rowcall.base.errors import SuiteError
from rowcall.base.keywords import keyword_options
from rowcall.base.options import convert
from rowcall.base.period import Period
from rowcall.jobs.check_job import CheckJob
from rowcall.jobs.options import CheckOptions, Path
from rowcall.jobs.result import Summary, report_writer
from rowcall.jobs.runner import refuse_shared_row_files, run_tasks, tasks_of
from rowcall.kinds.core.keywords import Names
from rowcall.suite.find_project import load_project
from rowcall.suite.project import Project
from rowcall.suite.project_suites import project_suites


@keyword_options
def check_project(
    project: Project | Path = "", *, select: Names = (), jobs: int | None = None, **options: Unpack[CheckOptions]
) -> Summary:
    """Run the suites of a project side by side. By default, that is the project of the working folder.

    Args:
        select: Names of suites, or selectors such as `label:pii` and `owner:payments`. What matches any is run.
        jobs: How many suites run at once. By default, the project's `jobs`, or else 4.
    """
    env = options.get("env")
    if not isinstance(project, Project):
        project = load_project(project, env)
    elif env and env != project.env:
        if project.file:  # only the settings that its own environment needs were filled in
            raise SuiteError(f"{project.file} was not loaded for the environment {env}: pass env to load_project")
        project = project.replace(env=env)
    periods = [Period.parse(date) if (date := options.get("date")) else None]
    tasks = tasks_of(project_suites(project), convert(select, tuple[str, ...], "select"), **options)
    refuse_shared_row_files(tasks, periods)
    loaded = [job.for_period(job.period) for _, job in tasks if isinstance(job, CheckJob) and options.get("report")]
    inputs = [place for job in loaded for place in job.inputs]
    with_reports = report_writer(options, inputs, has_other_files=any(job.row_files for job in loaded))
    history = os.path.expanduser(given) if (given := options.get("history")) else None
    return with_reports(Summary.of(list(run_tasks(tasks, periods, jobs, history))))
