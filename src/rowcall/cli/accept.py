"""`rowcall accept`."""

import argparse

from rowcall.base.documents import dumps
from rowcall.cli import shared
from rowcall.jobs.accept import accept

_EXAMPLES = """\
# Accept every change in the latest run
rowcall accept orders.yaml
# Accept one, and say why
rowcall accept orders.yaml 'mean(amount)' --reason 'prices are in cents now'
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.introduce(parser, "SUITE [CHECK] [options]", _EXAMPLES)
    add_decision_arguments(parser, needs_reason=False)
    parser.add_argument("check", nargs="?", metavar="CHECK", help="a check's name, as results give it; default: all")


def add_decision_arguments(parser: argparse.ArgumentParser, needs_reason: bool) -> None:
    add = parser.add_argument
    add("suite", metavar="SUITE", help="a suite file, or in a project or with --history a suite's name")
    add("--reason", required=needs_reason, metavar="TEXT", help="why, for those who read the history later")
    add("--history", metavar="DIR", help="the history's folder, in place of the suite's own")
    add("--tag", action="append", default=[], metavar="KEY=VALUE", help="only the series with this tag")
    add("--json", action="store_true", help="print what was stored, as JSON")
    shared.add_kinds_argument(add)
    shared.add_env_argument(parser)


def run(args: argparse.Namespace) -> int:
    shared.load_kinds(args)
    tags = shared.pairs(args.tag, "--tag")
    done = accept(args.suite, args.check, history=args.history, tags=tags, reason=args.reason, env=args.env)
    print(dumps(done.to_dict()) if args.json else done)
    return 0
