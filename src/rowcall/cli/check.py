"""`rowcall check`."""

import argparse
import importlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from rowcall.base.errors import RowcallError, SuiteError
from rowcall.base.period import Period, parse_time, utc_now
from rowcall.cli import shared
from rowcall.cli.stale_outputs import named_inputs, refuse_outputs, remove_stale_outputs
from rowcall.jobs.api import check_job
from rowcall.jobs.check import run_periods
from rowcall.jobs.check_job import CheckJob
from rowcall.jobs.result import Result, Summary
from rowcall.suite.load import is_inline, load_suite, name_of_suite, suite_files

_EXAMPLES = """\
# Run a suite, and write a report
rowcall check orders.yaml --report orders.html
# Run it on another file, and keep the rows that fail
rowcall check orders.yaml --data new.csv --failed-rows failed.csv
# Run every suite in a folder on yesterday's data
rowcall check suites/ --date yesterday
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.introduce(parser, "SUITE... [options]", _EXAMPLES)
    add = parser.add_argument
    add("suites", nargs="+", metavar="SUITE", help="a suite, DQDL, contract or job file, or a folder of them")
    add("--data", metavar="SOURCE", help="check this in place of the suite's own data")
    add("--date", help="a day (2026-03-01), an hour (2026-03-01T05) or yesterday (default: today)")
    add("--strict", action="store_true", help="make warnings fail too")
    add("--failed-rows", metavar="FILE", help="write the rows that broke a rule: .parquet, .csv or .jsonl")
    add("--clean-rows", metavar="FILE", help="write the other rows")

    add = parser.add_argument_group("dates and history").add_argument
    add("--from", dest="first", metavar="DATE", help="check each date in turn, from this one")
    add("--to", dest="last", metavar="DATE", help="the last of those dates (default: today)")
    add("--date-column", metavar="COLUMN", help="check only the rows that this column puts on the date")
    add("--now", metavar="TIME", help="the time that freshness is measured from")
    add("--history", metavar="DIR", help="store the result here, and judge anomalies by what it holds")
    add("--tag", action="append", default=[], metavar="KEY=VALUE", help="each set of tags has a history of its own")

    add = parser.add_argument_group("additions to a suite").add_argument
    add("--ref", action="append", default=[], metavar="NAME=SOURCE", help="a further table that rules and SQL may name")
    add("--kinds", action="append", default=[], metavar="MODULE", help="a Python module or file with kinds of your own")
    shared.add_shared_arguments(parser)
    parser.epilog = "Exit status: 0 if the data passed, 1 if it failed, 2 if it could not be checked."


def run(args: argparse.Namespace) -> int:
    periods: list[Period | None] = []
    try:
        periods = periods_of(args)
        for module in args.kinds:
            _load_kinds(module)
        files = [file for location in args.suites for file in suite_files(location)]
    except Exception:
        remove_stale_outputs(args, _possible_inputs(args.suites), periods)
        raise
    is_one_suite = files == args.suites[:1]
    jobs = [(file, _load_job(file, args)) for file in files]
    loaded = [job for _, job in jobs if isinstance(job, CheckJob)]
    inputs = dict.fromkeys(place for job in loaded for period in periods for place in job.for_period(period).inputs)
    unread = [place for job in loaded for place in job.unread]
    maybe_inputs = _possible_inputs(file for file, job in jobs if not isinstance(job, CheckJob))
    remove_stale_outputs(args, chain(inputs, unread, maybe_inputs), periods)
    if loaded:  # if no suite loaded, its own error matters more
        refuse_outputs(args, inputs, periods, unread)
    for rows in filter(None, [args.failed_rows, args.clean_rows]):
        if len(files) > 1 or (len(periods) > 1 and "{date" not in rows):
            raise SuiteError("row files need a single suite, and {date} in their names if there are several dates")

    results = []
    for file, job in jobs:
        if isinstance(job, CheckJob):
            own: Iterable[Result] = run_periods(job.replace(hold_alerts=len(jobs) > 1), periods)
        else:
            own = [_load_failure(file, job, args, is_alone=len(jobs) == 1)]
        for result in own:
            results.append(result)
            if args.json and args.first:
                print(result.to_json(), flush=True)
            if result.message and (args.json or result.status == "error"):
                shared.say(result.message)
            for note in result.notes if args.json or (is_one_suite and not isinstance(job, CheckJob)) else ():
                shared.say(note)
    held, results = results, _with_alerts_sent(results)
    for before, after in zip(held, results, strict=True) if args.json else ():
        for note in after.notes[len(before.notes) :]:
            shared.say(note)
    whole = results[0] if is_one_suite and not args.first else Summary.of(results)
    is_explained = is_one_suite and not args.first and results[0].rows is None and not args.json
    return shared.deliver(whole, args, printed=is_explained or bool(args.json and args.first))


def _load_job(file: str, args: argparse.Namespace) -> CheckJob | RowcallError:
    """The suite's job, or the error that kept it from loading. One broken suite must not stop the others."""
    try:
        job = check_job(
            load_suite(file, args.env),
            args.data,
            now=args.now,
            strict=args.strict,
            history=args.history,
            tags=shared.pairs(args.tag, "--tag"),
            refs=shared.pairs(args.ref, "--ref"),
            failed_rows=args.failed_rows,
            clean_rows=args.clean_rows,
            date_column=args.date_column,
            **shared.keywords(args),
        )
    except RowcallError as error:
        return error
    return job.replace(backfill=True if args.first else False if args.date == "yesterday" else None)


def _possible_inputs(files: Iterable[str]) -> Iterator[str]:
    from rowcall.suite.partial_load import locations_in

    for file in files:
        yield from locations_in(file)


def _load_failure(file: str, error: RowcallError, args: argparse.Namespace, is_alone: bool) -> Result:
    """A suite that cannot be loaded has a result too, which goes to its reports and its webhook."""
    from rowcall.jobs.alerts import load_failure
    from rowcall.suite.find_project import project_of

    name = name_of_suite(None if is_inline(file) else file)
    result = Result(name, "error", message=str(error), inputs=(*_possible_inputs([file]), *named_inputs(args)))
    project = None
    with suppress(RowcallError):  # the project's own file may be the fault
        project = project_of(file, args.env)
    result = load_failure(result, file, project, args.history, backfill=bool(args.first))
    return _with_alerts_sent([result])[0] if is_alone else result


def _with_alerts_sent(results: list[Result]) -> list[Result]:
    if not any(result.due for result in results):
        return results
    from rowcall.jobs.alerts import send_alerts

    return send_alerts(results)


def periods_of(args: argparse.Namespace) -> list[Period | None]:
    if (args.date and args.first) or (args.last and not args.first):
        raise SuiteError("--date cannot be used with --from, and --to needs --from")
    if not args.first:
        return [Period.parse(args.date) if args.date else None]
    first, now = Period.parse(args.first), parse_time(args.now) if args.now else utc_now()
    return list(first.through(Period.parse(args.last or (now if first.hourly else now.date()))))


def _load_kinds(module: str) -> None:
    try:
        if module.endswith(".py"):
            import runpy

            runpy.run_path(module)
        else:
            importlib.import_module(module)
    except ImportError as error:
        raise SuiteError(f"cannot load --kinds {module}: {error}") from error
