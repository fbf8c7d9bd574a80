"""`rowcall convert`."""

import argparse
import os
import sys

from rowcall.base.errors import SuiteError
from rowcall.base.wording import plural
from rowcall.cli import shared
from rowcall.outputs.files import Output
from rowcall.suite.convert import NotConvertible, convert
from rowcall.suite.find_project import dbt_file

_EXAMPLES = """\
# Print a data contract as a suite
rowcall convert orders.odcs.yaml
# Save Glue rules as a suite for a file
rowcall convert rules.dqdl --data orders.csv -o converted.yaml
# Write a dbt project's tests as a rowcall project
rowcall convert shop -o shop-checks
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.introduce(parser, "FILE [options]", _EXAMPLES)
    add = parser.add_argument
    add("file", metavar="FILE", help="a DQDL file, a data contract, a job JSON or a dbt project's folder")
    add("-o", "--output", metavar="SUITE", help="write the suite here instead of printing it; for dbt, a folder")
    add("--data", metavar="SOURCE", help="the suite's data")
    add("--ref", action="append", default=[], metavar="NAME=SOURCE", help="a further table that the rules name")
    add("--table", metavar="NAME", help="the object of a contract, or the table of a database")
    add("--env", metavar="TARGET", help="the target of a dbt profile")
    add("--force", action="store_true", help=shared.FORCE_HELP)


def run(args: argparse.Namespace) -> int:
    try:
        if args.file and (file := dbt_file(args.file)):
            return _convert_dbt(file, args)
        refs = shared.pairs(args.ref, "--ref")
        converted = convert(args.file, args.data, refs, args.table, os.path.dirname(args.output or ""))
    except NotConvertible as error:
        for reason in error.reasons:
            shared.say(reason)
        raise SuiteError(f"nothing was written: a suite cannot express {plural(len(error.reasons), 'rule')}") from None
    for note in converted.notes:
        shared.say(note)
    if not args.output:
        sys.stdout.buffer.write(converted.text.encode())  # a suite is UTF-8, whatever the locale
        return 0
    Output(args.output, "conversion", converted.inputs, args.force).write(converted.text.encode())
    shared.say(f"wrote {plural(converted.checks, 'check')} to {args.output}")
    return 0


def _convert_dbt(file: str, args: argparse.Namespace) -> int:
    from rowcall.jobs.convert_dbt import convert_dbt

    if not args.output or args.data or args.ref or args.table:
        raise SuiteError("a dbt project becomes several files: name a folder with -o, and no --data, --ref or --table")
    written = convert_dbt(file, args.output, args.env, args.force)
    shared.say(f"wrote {plural(written.checks, 'check')} in {plural(written.suites, 'suite')} to {args.output}")
    for note in written.notes:
        shared.say(note)
    return 0
