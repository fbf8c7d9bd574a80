"""`rowcall compare`."""

import argparse
from typing import Any

from rowcall.cli import shared
from rowcall.cli.stale_outputs import prepare_outputs
from rowcall.jobs.compare import Comparison, compare

_EXAMPLES = """\
# Compare two files, pairing their rows by a key
rowcall compare orders.csv orders.parquet --key order_id
# Compare a table with its copy, and keep the rows that differ
rowcall compare 'postgresql://localhost/shop#orders' lake/orders \\
  --key order_id --ignore loaded_at --failed-rows different.csv
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.introduce(parser, "SOURCE TARGET [options]", _EXAMPLES)
    add = parser.add_argument
    listed: dict[str, Any] = {"type": shared.names, "action": "extend", "default": []}
    add(
        "source", metavar="SOURCE", help="the original: files, a database URL with #table, or #table of Spark's catalog"
    )
    add("target", metavar="TARGET", help="its copy")
    add("--key", **listed, metavar="COLUMNS", help="the columns that pair rows; without it, whole rows are compared")
    add("--ignore", **listed, metavar="COLUMNS", help="columns to leave out, separated by commas")
    add("--tolerance", **listed, metavar="[COLUMN=]SIZE", help="how far values may differ: 0.01, 1%% or 2s")
    add("--where", metavar="SQL", help="compare only the rows of each side that meet this")
    add("--strict", action="store_true", help="make warnings fail too")
    add("--failed-rows", metavar="FILE", help="write the rows that differ: .parquet, .csv or .jsonl")
    add("--no-segments", action="store_true", help="do not search for what the rows that differ have in common")

    add = parser.add_argument_group("migrations and replicas").add_argument
    add("--map", **listed, metavar="OLD=NEW", help="a column of the source, and its name in the target")
    add("--cutoff", metavar="COLUMN=TIME", help="set aside as pending the keys that are newer in the source")
    add("--tables", **listed, metavar="NAMES", help="tables, such as a,b*; {table} in a location stands for each")
    for side in ("source", "target"):
        meaning = f"how to read the {side} alone, such as delimiter=';'"
        add(f"--{side}-option", action="append", default=[], metavar="NAME=VALUE", help=meaning)
    shared.add_shared_arguments(parser)


def run(args: argparse.Namespace) -> int:
    prepare_outputs(args)
    result = compare(
        _side(args.source, args.source_option, "--source-option"),
        _side(args.target, args.target_option, "--target-option"),
        args.key,
        ignore=args.ignore,
        map={old: new.strip() for old, new in shared.pairs(args.map, "--map").items()},
        tolerance=args.tolerance,
        cutoff=args.cutoff,
        where=args.where,
        tables=args.tables,
        strict=args.strict,
        failed_rows=args.failed_rows,
        no_segments=args.no_segments,
        **shared.keywords(args),
    )
    is_explained = isinstance(result, Comparison) and result.findings is None and not args.json
    for each in [result] if isinstance(result, Comparison) else result.tables:
        if each.message and (args.json or is_explained):
            shared.say(each.message if each is result else f"{each.name}: {each.message}")
    return shared.deliver(result, args, printed=is_explained)


def _side(location: str, given: list[str], flag: str) -> dict[str, Any]:
    options: dict[str, Any] = {name.replace("-", "_"): value for name, value in shared.pairs(given, flag).items()}
    options |= {"table": location[1:]} if location.startswith("#") else {"path": location}
    return shared.split_lists(options, "types")
