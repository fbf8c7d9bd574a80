"""`rowcall profile`."""

import argparse

from rowcall.cli import shared
from rowcall.cli.stale_outputs import prepare_outputs
from rowcall.jobs.profile import profile

_EXAMPLES = """\
# Describe a file
rowcall profile orders.csv
# Describe a database table, as a web page
rowcall profile 'postgresql://localhost/shop#orders' --report orders.html
# Describe several tables of a database or a folder
rowcall profile postgresql://localhost/shop --tables 'orders,order_*'
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.introduce(parser, "SOURCE [options]", _EXAMPLES)
    parser.add_argument("source", nargs="?", metavar="SOURCE", help="a file, glob, folder or URL")
    parser.add_argument("--approx", action="store_true", help="for very large tables: take some figures from a sample")
    shared.add_tables_argument(parser)
    shared.add_shared_arguments(parser)


def run(args: argparse.Namespace) -> int:
    prepare_outputs(args)
    options = {"approx": args.approx, **shared.keywords(args)}
    if args.tables:
        from rowcall.jobs.profile.many import profile_tables

        return shared.deliver(profile_tables(args.source, args.tables, **options), args)
    return shared.deliver(profile(args.source, **options), args)
