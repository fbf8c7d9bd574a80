"""`rowcall check`."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from rowcall.base.errors import RowcallError, SuiteError
from rowcall.base.period import Period, parse_time, utc_now
from rowcall.cli import shared
from rowcall.cli.stale_outputs import has_outputs, named_inputs, refuse_outputs, remove_stale_outputs
from rowcall.jobs.check_job import CheckJob
from rowcall.jobs.result import ROW_FILES, Reportable, Summary
from rowcall.jobs.runner import Task, refuse_shared_row_files, run_tasks, tasks_of
from rowcall.suite.project_suites import ListedSuite, named_suites

_SHOW_FEW_GROUPS = (".html", ".htm", ".md", ".xml")  # the other reports hold the value of every group
_EXAMPLES = """\
# Run a suite, and write a report
rowcall check orders.yaml --report orders.html
# Run it on another file, and keep the rows that fail
rowcall check orders.yaml --data new.csv --failed-rows failed.csv
# Run every suite in a folder on yesterday's data
rowcall check suites/ --date yesterday
# Run the project of the working folder, or a part of it
rowcall check
rowcall check --env dev --select orders,label:pii
# Run the tests of a dbt project
rowcall check dbt-project/ --select tag:nightly
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.introduce(parser, "[SUITE...] [options]", _EXAMPLES)
    add = parser.add_argument
    add(
        "suites",
        nargs="*",
        metavar="SUITE",
        help="a suite, DQDL, contract or job file, or a folder (default: the project)",
    )
    add("--data", metavar="SOURCE", help="check this in place of the suite's own data")
    add("--server", metavar="NAME", help="for a data contract, check the data on this one of its servers")
    add("--date", help="a day (2026-03-01), an hour (2026-03-01T05) or yesterday (default: today)")
    add("--dry-run", action="store_true", help="validate, and print the queries and which checks would copy rows")
    add("--strict", action="store_true", help="make warnings fail too")
    add("--failed-rows", metavar="FILE", help="write the rows that broke a rule: .parquet, .csv or .jsonl")
    add("--clean-rows", metavar="FILE", help="write the other rows")
    add("--no-segments", action="store_true", help="do not search for what the failing rows have in common")
    add("--warned-rows", metavar="FILE", help="write those of the other rows that broke a warn rule")

    add = parser.add_argument_group(
        "several suites", "In the name of a row file, {suite} stands for each."
    ).add_argument
    add("--select", action="append", default=[], metavar="NAMES", help="only these: orders,label:pii,owner:payments")
    add("--jobs", type=int, metavar="N", help="how many run at once (default: 4 in a project, and otherwise 1)")

    add = parser.add_argument_group("dates and history").add_argument
    add("--from", dest="first", metavar="DATE", help="check each date in turn, from this one")
    add("--to", dest="last", metavar="DATE", help="the last of those dates (default: today)")
    add("--date-column", metavar="COLUMN", help="check only the rows that this column puts on the date")
    add("--now", metavar="TIME", help="the time that freshness is measured from")
    add("--history", metavar="DIR", help="store the result here, and judge anomalies by what it holds")
    add("--tag", action="append", default=[], metavar="KEY=VALUE", help="each set of tags has a history of its own")

    add = parser.add_argument_group("additions to a suite").add_argument
    add("--ref", action="append", default=[], metavar="NAME=SOURCE", help="a further table that rules and SQL may name")
    shared.add_kinds_argument(add)
    shared.add_shared_arguments(parser)
    parser.epilog = "Exit status: 0 if the data passed, 1 if it failed, 2 if it could not be checked."


def run(args: argparse.Namespace) -> int:
    periods: list[Period | None] = []
    try:
        periods = periods_of(args)
        shared.load_kinds(args)
        listed = named_suites(args.suites, args.env)
        tasks = _tasks(listed, args)
    except Exception:
        if not args.dry_run:
            remove_stale_outputs(args, _possible_inputs(args.suites), periods)
        raise
    is_one_suite = len(listed) == 1 and [listed[0].file] == args.suites
    if args.dry_run:
        return _dry_run(tasks, periods[0], args, is_one_suite)
    _prepare_outputs(args, tasks, periods)

    is_unloaded = is_one_suite and not isinstance(tasks[0].job, CheckJob)
    results = []
    for result in run_tasks(tasks, periods, args.jobs, args.history, backfill=bool(args.first)):
        results.append(
            result if result.rows is not None else result.replace(inputs=(*result.inputs, *named_inputs(args)))
        )
        if args.json and args.first:
            print(result.to_json(), flush=True)
        if result.message and (args.json or (result.status == "error" and not (len(tasks) > 1 and listed[0].project))):
            shared.say(result.message)
        for note in result.notes if args.json or is_unloaded else ():
            shared.say(note)
    whole = results[0] if is_one_suite and not args.first else Summary.of(results)
    is_explained = is_one_suite and not args.first and results[0].rows is None and not args.json
    return shared.deliver(whole, args, printed=is_explained or bool(args.json and args.first))


def _dry_run(tasks: Sequence[Task], period: Period | None, args: argparse.Namespace, is_one_suite: bool) -> int:
    """Of a range of dates, only the first is shown."""
    from rowcall.jobs.dry_run import dry_run_of
    from rowcall.jobs.project_dry_run import dry_run_tasks

    if not is_one_suite:
        found: Reportable = dry_run_tasks(tasks, period, args.jobs)
    elif isinstance(job := tasks[0].job, RowcallError):
        raise job
    else:
        found = dry_run_of(job.replace(period=period))
    print(found.to_json() if args.json else found.text(*shared.screen()))
    return found.exit_code


def _tasks(listed: Sequence[ListedSuite], args: argparse.Namespace) -> list[Task]:
    try:
        options = shared.keywords(args)
        options |= {"tags": shared.pairs(args.tag, "--tag"), "refs": shared.pairs(args.ref, "--ref")}
    except RowcallError as error:  # it goes to the suites' reports and webhooks, as any error in loading does
        return [Task(each, error) for each in listed]
    own = ("now", "strict", "history", "date", "date_column", "server", "no_segments", *ROW_FILES)
    options |= {name: getattr(args, name) for name in own}
    tasks = tasks_of(listed, args.select, args.data, **options)
    if args.json or not all(file.lower().endswith(_SHOW_FEW_GROUPS) for file in args.report):
        return tasks
    return [Task(each, job.replace(lists_groups=False) if isinstance(job, CheckJob) else job) for each, job in tasks]


def _prepare_outputs(args: argparse.Namespace, tasks: Sequence[Task], periods: Sequence[Period | None]) -> None:
    if not has_outputs(args):
        return
    loaded = [job for _, job in tasks if isinstance(job, CheckJob)]
    inputs = dict.fromkeys(place for job in loaded for period in periods for place in job.for_period(period).inputs)
    unread = [place for job in loaded for place in job.unread]
    maybe_inputs = _possible_inputs(each.file for each, job in tasks if each.file and not isinstance(job, CheckJob))
    suites = [each.name for each, _ in tasks]
    remove_stale_outputs(args, chain(inputs, unread, maybe_inputs), periods, suites=suites)
    if loaded:  # if no suite loaded, its own error matters more
        refuse_outputs(args, inputs, periods, unread, suites)
    refuse_shared_row_files(tasks, periods)


def _possible_inputs(files: Iterable[str]) -> Iterator[str]:
    from rowcall.suite.partial_load import locations_in

    for file in files:
        yield from locations_in(file)


def periods_of(args: argparse.Namespace) -> list[Period | None]:
    if (args.date and args.first) or (args.last and not args.first):
        raise SuiteError("--date cannot be used with --from, and --to needs --from")
    if not args.first:
        return [Period.parse(args.date) if args.date else None]
    first, now = Period.parse(args.first), parse_time(args.now) if args.now else utc_now()
    return list(first.through(Period.parse(args.last or (now if first.hourly else now.date()))))
