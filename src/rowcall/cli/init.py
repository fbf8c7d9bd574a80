"""`rowcall init`."""

import argparse
import shlex

from rowcall.base.errors import SuiteError
from rowcall.base.wording import plural, printable
from rowcall.cli import shared
from rowcall.jobs.init import init
from rowcall.jobs.options import Options

_EXAMPLES = """\
# Write rowcall.yaml, and a suite in checks/ for each table
rowcall init postgresql://localhost/shop
# The same for some of the tables in a folder
rowcall init lake/raw --tables 'orders,customer*'
# Later, add the new tables of the project's connection
rowcall init shop
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.introduce(parser, "SOURCE [options]", _EXAMPLES)
    parser.add_argument("source", metavar="SOURCE", help="a database URL, a folder of tables or a project's connection")
    shared.add_tables_argument(parser)
    shared.add_shared_arguments(parser, writes_reports=False)


def run(args: argparse.Namespace) -> int:
    if args.livy:
        raise SuiteError("init writes its files on this machine, so it cannot run with --livy")
    added = init(args.source, args.tables, Options.from_keywords(shared.keywords(args)))
    lines = [f"{'Wrote' if added.is_new else 'Added a connection to'} {added.project_file}"] * bool(added.project_file)
    lines += [f"Wrote {file}, with {plural(checks, 'check')}" for file, checks in added.suites.items()]
    if added.covered:
        lines.append(f"{plural(len(added.covered), 'table')} had a suite already" + ". Nothing is new" * (not lines))
    for file, path in added.daily.items():
        lines += ["", f"{file} takes all its days as one table, so it would not notice a missing day."]
        command = shlex.join(["rowcall", "suggest", path, "-o", file])
        lines += [f"To check one day at a time, with --date, run: {command}"]
    for file, delay in added.late.items():
        lines += ["", f'{file} has "late: {delay}", since its data is behind now. If that is a fault, remove it.']
    if added.suites:
        first = "".join(f"set {name}, since credentials are not written down. Then " for name in added.variables)
        lines += ["", f"Next, {first}run: rowcall check"]
    for line in lines:
        print(printable(line))
    for name, why in added.errors.items():
        shared.say(f"{name} got no suite: {why}")
    return 2 if added.errors else 0
