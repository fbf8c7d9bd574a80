"""`check` and `measure`, as Python calls them."""

import os
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from rowcall.base.errors import SuiteError
from rowcall.base.keywords import keyword_options
from rowcall.base.options import FrozenMap, convert, refuse_unknown
from rowcall.base.period import Period, parse_time
from rowcall.jobs.check import run_job
from rowcall.jobs.check_job import CheckJob
from rowcall.jobs.options import CheckOptions, Options
from rowcall.jobs.result import ROW_FILES, Result, report_writer
from rowcall.kinds.core.check import Checks, every_check
from rowcall.kinds.core.keywords import Names
from rowcall.sources.source import Source
from rowcall.suite.find_project import connected, with_connections
from rowcall.suite.suite import Suite, environment_history, validated

if TYPE_CHECKING:
    from rowcall.jobs.suggest.result import Suggestion

SuiteLike: TypeAlias = "Checks | Suite | Suggestion | os.PathLike[str] | None"


@keyword_options
def check(data: object, checks: SuiteLike = None, *, metrics: Checks = (), **options: Unpack[CheckOptions]) -> Result:
    """Judge checks on `data`: a location, a mapping of source options or a frame.

    `checks` is a check, a list of them, a suite or a suite's path. With a suite alone, its own `data` is checked.
    `metrics` are recorded and not judged.
    """
    job = job_of_arguments(data, checks, metrics, options)
    inputs = job.for_period(job.period).inputs if options.get("report") else ()
    with_reports = report_writer(options, inputs, has_other_files=bool(job.row_files))
    return with_reports(run_job(job))


@keyword_options
def measure(
    data: object, metrics: Checks, *, by: Names = (), where: str | None = None, **options: Unpack[CheckOptions]
) -> Result:
    """Work out `metrics` on a source or a frame, without judging them.

    `by` (columns to group by) and `where` (a Spark SQL condition) apply to the metrics that set none.
    """
    groups, items = convert(by, tuple[str, ...], "by"), []
    for metric in validated(metrics, judged=False):
        refuse_unknown(["by"] * bool(groups) + ["where"] * bool(where), metric.kind.takes, f"{metric.kind.kind} option")
        items.append(metric.replace(name=metric.title, by=metric.by or groups, where=metric.where or where))
    return check(data, (), metrics=items, **options)


def job_of_arguments(data: object, checks: SuiteLike, metrics: Checks, options: CheckOptions) -> CheckJob:
    """With no checks and no metrics, `data` is a suite, which names its own data."""
    if checks is None and not metrics:
        return check_job(suite_of(data, env=options.get("env")), **options)
    return check_job(suite_of(checks, metrics, options.get("env")), data, **options)


def suite_of(checks: Any, metrics: Any = (), env: str | None = None) -> Suite:
    """A suite from checks, a suite, a suggestion or a path, with further metrics."""
    if isinstance(checks, str | os.PathLike):
        from rowcall.suite.load import load_suite

        checks = load_suite(checks, env)
    checks, recorded = getattr(checks, "suite", checks), validated(metrics, judged=False)
    if isinstance(checks, Suite):
        return checks.replace(metrics=checks.metrics + recorded)
    return Suite(checks=validated(checks or (), judged=True), metrics=recorded)


def check_job(suite: Suite, data: Any = None, **given: Any) -> CheckJob:
    """The job that runs a suite with some `RunOptions`. The options override the suite's own keys."""
    options = Options.from_keywords(given)
    date, now = given.get("date"), given.get("now")
    paths = {key: os.path.expanduser(given[key]) for key in ("history", *ROW_FILES) if given.get(key)}
    keys = {key: (given | paths).get(key) for key in ("name", "allow_empty", "history", "incremental")}
    refs = {key: connected(Source.from_option(ref), options.env) for key, ref in (given.get("refs") or {}).items()}
    if suite.in_project and options.env not in (None, suite.environment):
        raise SuiteError(f"{suite.name} was not loaded for the environment {options.env}: pass env to load_suite")
    keys["history"] = environment_history(keys["history"], suite.environment)
    replaced = [None if data is None else suite.data, *map(suite.refs.get, refs)]
    own_data, overrides = suite.data, {key: value for key, value in keys.items() if value is not None}
    suite = suite.replace(data=options.source(data, own_data), refs=FrozenMap({**suite.refs, **refs}), **overrides)
    tags = {key: str(value) for key, value in (given.get("tags") or {}).items()}
    if (server := given.get("server")) is not None:
        from rowcall.suite.imported_rules import with_server

        suite, tags = with_server(suite, server), {"server": server, **tags}
    suite = (suite if suite.in_project else with_connections(suite, options.env)).resolved()
    if reason := getattr(suite, "no_data_reason", ""):
        raise SuiteError(reason)
    if any(check.kind.kind == "references" for check in every_check(suite.checks_and_metrics)):
        from rowcall.suite.siblings import with_siblings

        suite = with_siblings(suite, own_data)
    return CheckJob(
        suite,
        options,
        period=Period.parse(date) if date else None,
        now=parse_time(now) if now else None,
        strict=given.get("strict", False),
        backfill=False if date == "yesterday" else None,
        tags=tags,
        row_files={kind: paths[key] for key, kind in ROW_FILES.items() if key in paths},
        unread=tuple(each.file_location for each in replaced if each and each.file_location),
    )
