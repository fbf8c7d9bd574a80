"""`rowcall monitor`."""

import argparse

from rowcall.cli import shared
from rowcall.cli.check import periods_of
from rowcall.cli.stale_outputs import prepare_outputs
from rowcall.jobs.api import check_job
from rowcall.jobs.check import run_periods
from rowcall.jobs.profile import name_of
from rowcall.jobs.result import Result, Summary
from rowcall.kinds.core.check import make
from rowcall.suite.suite import Suite

_EXAMPLES = """\
# Judge the newest complete day by the days before it
rowcall monitor sales.parquet --date-column sold_at
# Judge each day of March, in a folder for each day
rowcall monitor 'sales/{date}' --from 2026-03-01 --to 2026-03-31
# Judge one day, and write a report with charts
rowcall monitor sales.parquet --date 2026-03-16 --report sales.html
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.introduce(parser, "SOURCE [options]", _EXAMPLES)
    add = parser.add_argument
    add("source", nargs="?", metavar="SOURCE", help="a file, glob, folder or URL, which may have {date} in it")
    add("--date-column", metavar="COLUMN", help="the column that gives each row's day (default: the likeliest)")
    add("--date", help="a day (2026-03-01), an hour (2026-03-01T05) or yesterday (default: the newest complete day)")
    add("--from", dest="first", metavar="DATE", help="judge each date in turn, from this one")
    add("--to", dest="last", metavar="DATE", help="the last of those dates (default: today)")
    add("--now", metavar="TIME", help="the time that lateness is measured from")

    add = parser.add_argument_group("what to watch").add_argument
    lists = {"type": shared.names, "action": "extend", "metavar": "COLUMNS"}
    add("--columns", help="watch only these; a name may be a pattern such as '*_id'", **lists)  # type: ignore[arg-type]
    add("--ignore", help="do not watch these", **lists)  # type: ignore[arg-type]
    add("--segments", help="split the rows by these (default: those that suit it)", **lists)  # type: ignore[arg-type]
    add("--late", metavar="false|DURATION", help="report no lateness, or allow a delay such as 36h")
    add("--sensitivity", choices=["low", "normal", "high"], help="high finds more, with more false alarms")
    shared.add_shared_arguments(parser)
    parser.epilog = "Exit status: 0 if all is usual, 1 if not, 2 if it could not be checked."


def run(args: argparse.Namespace) -> int:
    prepare_outputs(args)
    periods = periods_of(args)
    given = {key: getattr(args, key) for key in ("date_column", "columns", "ignore", "segments", "late", "sensitivity")}
    checks = tuple(make("monitor", {key: value for key, value in given.items() if value is not None}))
    job = check_job(Suite(checks=checks), args.source, now=args.now, **shared.keywords(args))
    job = job.replace(suite=job.suite.replace(name=name_of(job.source)))
    results = []
    for result in map(_of_period, run_periods(job, periods)):
        results.append(result)
        if args.json and args.first:
            print(result.to_json(), flush=True)
        if result.message and (args.json or result.status == "error"):
            shared.say(result.message)
    is_explained = not args.first and results[0].rows is None and not args.json
    whole = Summary.of(results) if args.first else results[0]
    return shared.deliver(whole, args, printed=is_explained or bool(args.json and args.first))


def _of_period(result: Result) -> Result:
    """The run is about the judged period, and not about the whole table."""
    details = result.checks[0].details
    return result.replace(date=details["period"], rows=details["rows"]) if "period" in details else result
