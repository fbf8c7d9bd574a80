"""`rowcall history`."""

import argparse
import sys

from rowcall.base.wording import plural
from rowcall.cli import shared
from rowcall.cli.stale_outputs import refuse_outputs, remove_stale_outputs
from rowcall.jobs.history import history
from rowcall.suite.partial_load import locations_in

_EXAMPLES = """\
# Show the latest runs and the trends
rowcall history orders.yaml
# Plot the runs since a date
rowcall history orders.yaml --from 2026-03-01 --report history.html
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.introduce(parser, "SUITE [options]", _EXAMPLES)
    add = parser.add_argument
    add("suite", metavar="SUITE", help="a suite file, or in a project or with --history a suite's name")
    add("--history", metavar="DIR", help="the history's folder, in place of the suite's own")
    add("--from", dest="first", metavar="DATE", help="leave out earlier runs")
    add("--to", dest="last", metavar="DATE", help="leave out later runs")
    add("--tag", action="append", default=[], metavar="KEY=VALUE", help="only runs with this tag")
    add("--prune-before", metavar="DATE", help="remove the runs of earlier dates, and those that are superseded")
    add("--csv", action="store_true", help="print a row for each value of each run")
    shared.add_output_arguments(parser)
    shared.add_kinds_argument(add)
    shared.add_env_argument(parser)


def run(args: argparse.Namespace) -> int:
    remove_stale_outputs(args, locations_in(args.suite))
    refuse_outputs(args)
    shared.load_kinds(args)
    tags = shared.pairs(args.tag, "--tag")
    found = history(
        args.suite,
        history=args.history,
        first=args.first,
        last=args.last,
        tags=tags,
        prune_before=args.prune_before,
        env=args.env,
    )
    if found.removed is not None:
        shared.say(f"removed {plural(found.removed, 'stored run')}")
    if found.kept:
        shared.say(f"kept {plural(found.kept, 'earlier run')}, by which a change that is still failing is judged")
    for problem in found.problems:
        shared.say(problem)
    if args.csv:
        from rowcall.outputs.reports import render

        sys.stdout.write(render(found.to_dict(), "spreadsheet"))
    return shared.deliver(found, args, printed=args.csv)
