"""`rowcall report`."""

import argparse

from rowcall.base.documents import dumps
from rowcall.cli import shared
from rowcall.jobs.report import report

_EXAMPLES = """\
# Write the project's pages, starting at site/index.html
rowcall report
# Write them to a bucket, for suites that are in no project
rowcall report --history s3://quality/history -o s3://quality/site
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.introduce(parser, "[-o FOLDER] [options]", _EXAMPLES)
    add = parser.add_argument
    add("-o", "--output", default="site", metavar="FOLDER", help="where to write the pages (default: site)")
    add("--history", metavar="DIR", help="the history's folder, in place of the project's own")
    shared.add_env_argument(parser)
    add("--now", metavar="TIME", help="the time to take as the present")
    add("--json", action="store_true", help="print what the first page says, as JSON")
    add("--force", action="store_true", help="replace a page even if rowcall did not write it")


def run(args: argparse.Namespace) -> int:
    done = report(args.output, history=args.history, env=args.env, now=args.now, force=args.force)
    for problem in done.problems:
        shared.say(problem)
    print(dumps(done.to_dict()) if args.json else done)
    return 2 if done.problems else 0
