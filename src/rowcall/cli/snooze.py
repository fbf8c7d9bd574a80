"""`rowcall snooze`."""

import argparse

from rowcall.base.documents import dumps
from rowcall.cli import shared
from rowcall.cli.accept import add_decision_arguments
from rowcall.jobs.snooze import snooze

_EXAMPLES = """\
# Let a known failure only warn, to the end of 15 March
rowcall snooze orders row_count --until 2026-03-15 --reason 'shop closed'
# End that snooze early
rowcall snooze orders row_count --until yesterday --reason 'open again'
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.introduce(parser, "SUITE CHECK --until DATE --reason TEXT [options]", _EXAMPLES)
    add_decision_arguments(parser, needs_reason=True)
    parser.add_argument("check", metavar="CHECK", help="a check's name, as results give it")
    parser.add_argument("--until", required=True, metavar="DATE", help="the last day, or hour, of the snooze")


def run(args: argparse.Namespace) -> int:
    shared.load_kinds(args)
    tags = shared.pairs(args.tag, "--tag")
    done = snooze(
        args.suite, args.check, until=args.until, reason=args.reason, history=args.history, tags=tags, env=args.env
    )
    print(dumps(done.to_dict()) if args.json else done)
    return 0
