"""`rowcall suggest`."""

import argparse
import os

from rowcall.base.wording import plural
from rowcall.cli import shared
from rowcall.cli.stale_outputs import prepare_outputs
from rowcall.jobs.suggest import suggest
from rowcall.outputs.files import Output

_EXAMPLES = """\
# Write a suite from data that you trust
rowcall suggest orders.csv -o suggested.yaml
# Print one that holds no value of a column
rowcall suggest orders.csv --private customer_id
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.introduce(parser, "SOURCE [options]", _EXAMPLES)
    add = parser.add_argument
    add("source", nargs="?", metavar="SOURCE", help="a file, glob, folder or URL")
    add("-o", "--output", metavar="SUITE", help="write the suite here instead of printing it")
    add("--bound-for", help=argparse.SUPPRESS)  # in a Livy batch: where the sender will put the suite
    add("--rules", choices=["rowcall", "deequ"], default="rowcall", help="whose rules to suggest by (default: rowcall)")
    add("--date-column", metavar="COLUMN", help="the column that gives each row's day (default: the likeliest)")
    shared.add_shared_arguments(parser)


def run(args: argparse.Namespace) -> int:
    prepare_outputs(args)
    suggestion = suggest(args.source, rules=args.rules, date_column=args.date_column, **shared.keywords(args))
    if args.bound_for:
        Output(args.output, "suggestion").write(suggestion.to_yaml(os.path.dirname(args.bound_for)).encode())
    elif args.output:
        suggestion.save(args.output, force=args.force)
        checks = suggestion.suite.checks
        is_added = suggestion.is_text and not any(check.kind.kind == "well_formed" for check in checks)
        more = ". A run adds one more, well_formed, which checks that every line can be parsed" if is_added else ""
        shared.say(f"wrote {plural(len(checks), 'check')} to {args.output}{more}")
    return shared.deliver(suggestion, args, printed=bool(args.output) and not args.json)
