"""The flags that commands share, and how a result is delivered."""

import argparse
import importlib
import os
import shutil
import sys
from collections.abc import Callable, Iterable
from typing import Any

from rowcall.base.errors import RowcallError, SuiteError
from rowcall.base.options import options_of
from rowcall.base.secrets import redact
from rowcall.base.spark import SparkSettings
from rowcall.base.wording import printable
from rowcall.jobs.result import Reportable

FORCE_HELP = "replace an output file even if rowcall did not write it, or it was edited; never an input"
_SOURCE_FLAGS = {  # the placeholder and the help of each
    "format": (
        "FORMAT",
        "csv, tsv, json, parquet, avro, orc, xlsx, delta or iceberg, where the file names do not tell",
    ),
    "delimiter": ("CHAR", "the separator of a CSV file"),
    "quote": ("CHAR", "the quote character of a CSV file"),
    "escape": ("CHAR", "the escape character of a CSV file"),
    "encoding": ("NAME", "the encoding of a text file, if it is not UTF-8"),
    "header": ("true|false", "whether the file has a header"),
    "column_names": ("COLUMNS", "the names of the columns, separated by commas"),
    "skip_rows": ("N", "the number of lines to leave out above the header"),
    "header_rows": ("N", "the number of rows that the header takes up"),
    "skip_footer": ("N", "the number of lines to leave out at the end"),
    "keep_totals": ("true|false", "whether to read rows of totals as data"),
    "null_values": ("WORDS", "the words that mean null, separated by commas"),
    "types": ("COLUMN=TYPE", "the types of columns, such as zip=text,amount=number"),
    "date_format": ("PATTERN", "how dates are written, such as %%d/%%m/%%Y"),
    "decimal": ("CHAR", "the decimal mark: a point or a comma"),
    "timezone": ("ZONE", "the time zone of timestamps that have no offset (default: UTC)"),
    "sheet": ("NAME", "the sheet of a workbook"),
    "table": ("NAME", "the table of a database, of an Iceberg catalog or of Spark's catalog"),
    "catalog": ("NAME", "the Iceberg catalog that has --table, as PyIceberg knows it"),
    "version": ("VERSION", "the version of a Delta table, or the snapshot or tag of an Iceberg table"),
    "as_of": ("TIME", "read a Delta or Iceberg table as it was then, such as 2026-03-01T08:00:00Z"),
    "branch": ("NAME", "the branch of an Iceberg table"),
    "query": ("SQL", "a query of a database, in place of a table"),
    "user": ("NAME", "the database user"),
    "password": ("PASSWORD", "that user's password"),
    "driver": ("NAME", "a SQLAlchemy driver such as pyodbc, or on Spark a Java class"),
    "timeout": ("TIME", "how long a database may take over one query: seconds, or such as 10m"),
    "copy_limit": ("N", "the most rows that may be copied from a database"),
}


def introduce(parser: argparse.ArgumentParser, usage: str, examples: str) -> None:
    """Open a command's help with one line of usage, what the command does, and examples."""
    job = parser.description or ""
    parser.usage = f"{parser.prog} {usage}".strip()
    parser.description = f"{job[:1].upper()}{job[1:]}.\n\nexamples:\n  " + "\n  ".join(examples.splitlines())
    parser.formatter_class = argparse.RawDescriptionHelpFormatter


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    """These flags are in no group, so the help lists them with the command's own."""
    add = parser.add_argument
    formats = ".html, .ipynb, .md, .json, .csv or .xml"
    add("--report", action="append", default=[], metavar="FILE", help=f"write a report: {formats}; may be repeated")
    add("--json", action="store_true", help="print the result as JSON, and nothing else")
    add("--force", action="store_true", help=FORCE_HELP)


def add_env_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--env", metavar="NAME", help="an environment of the project (default: $ROWCALL_ENV)")


def add_kinds_argument(add: Callable[..., object]) -> None:
    add("--kinds", action="append", default=[], metavar="MODULE", help="a Python module or file with kinds of your own")


def load_kinds(args: argparse.Namespace) -> None:
    for module in args.kinds:
        try:
            if module.endswith(".py"):
                import runpy

                runpy.run_path(module)
            else:
                importlib.import_module(module)
        except ImportError as error:
            raise SuiteError(f"cannot load --kinds {module}: {error}") from error


def add_tables_argument(parser: argparse.ArgumentParser) -> None:
    meaning = "tables of a database or a folder, such as a,b*"
    parser.add_argument("--tables", type=names, action="extend", default=[], metavar="NAMES", help=meaning)


def add_shared_arguments(parser: argparse.ArgumentParser, writes_reports: bool = True) -> None:
    """Output, privacy, source and engine flags. `keywords` reads them."""
    if writes_reports:
        add_output_arguments(parser)
    add_env_argument(parser)
    add = parser.add_argument_group("private values").add_argument
    add("--private", type=names, action="extend", metavar="COLUMNS", help="never show values of these, as in iban,name")
    add("--no-values", action="store_true", help="treat every column as private")
    add("--show-values", action="store_true", help="do not mask emails, phones, cards and the like")

    add = parser.add_argument_group("reading the source").add_argument
    for name, (placeholder, meaning) in _SOURCE_FLAGS.items():
        add(f"--{name.replace('_', '-')}", metavar=placeholder, help=meaning)

    add = parser.add_argument_group("engine").add_argument
    add(
        "--engine",
        choices=["duckdb", "database", "spark"],
        help="what does the work (default: the built-in duckdb, with a database's server doing all that it can). "
        "For a database, duckdb copies the columns, and database forbids that",
    )
    add("--memory", metavar="SIZE", help="a limit such as 2GB (default: half of what the machine or container allows)")
    add("--threads", metavar="N", help="the number of threads to work with")

    add = parser.add_argument_group("Spark").add_argument
    add("--master", metavar="URL", help="run on this Spark: local[2], spark://…, yarn or sc://…")
    add("--livy", metavar="URL", help="submit the run as a batch to this Livy server")
    add("--livy-folder", metavar="URL", help="a folder that this machine and the cluster can both write")
    add("--queue", metavar="NAME", help="the YARN queue")
    add("--num-executors", metavar="N", help="the number of executors")
    add("--executor-cores", metavar="N", help="the cores of each executor")
    add("--executor-memory", metavar="SIZE", help="the memory of each executor, such as 4g")
    add("--driver-memory", metavar="SIZE", help="the memory of the driver")
    add("--jars", type=names, action="extend", metavar="FILES", help="JARs such as a JDBC driver, separated by commas")
    add("--conf", action="append", metavar="KEY=VALUE", help="any Spark setting; may be repeated")


def keywords(args: argparse.Namespace) -> dict[str, Any]:
    """The shared flags, as the keyword arguments that the Python interface takes (see `Options.from_keywords`)."""
    given = {name: getattr(args, name) for name in (*_SOURCE_FLAGS, "private", "no_values", "show_values", "env")}
    spark = {name: getattr(args, name) for name in options_of(SparkSettings) if getattr(args, name)}
    if args.conf:
        spark["conf"] = pairs(args.conf, "--conf")
    if args.master and args.engine in ("duckdb", "database"):
        raise SuiteError("--master is for --engine spark")
    engine = args.engine or ("spark" if args.master else None)
    return split_lists(given, "--types") | {
        "engine": engine,
        "memory": args.memory,
        "threads": args.threads,
        "spark": spark or None,
        "progress": sys.stderr.isatty(),
    }


def split_lists(options: dict[str, Any], types_flag: str) -> dict[str, Any]:
    """The source options, with those that are typed as comma-separated lists split up."""
    lists = {name: names(options[name]) for name in ("column_names", "null_values") if options.get(name) is not None}
    return options | lists | ({"types": pairs(names(options["types"]), types_flag)} if options.get("types") else {})


def names(text: str) -> list[str]:
    """Split `a, b` at its commas, but not at one between brackets, as in `decimal(9,2)`."""
    parts = [""]
    for piece in text.split(","):
        parts[-1] += piece
        if parts[-1].count("(") > parts[-1].count(")"):
            parts[-1] += ","
        else:
            parts.append("")
    return [part.strip().removesuffix(",") for part in parts if part.strip()]


def pairs(items: Iterable[str], flag: str) -> dict[str, str]:
    found = [item.partition("=") for item in items]
    if not all(key and mark for key, mark, _ in found):
        raise SuiteError(f"{flag} takes NAME=VALUE")
    return {key.strip(): value for key, _, value in found}


def deliver(result: Reportable, args: argparse.Namespace, printed: bool = False) -> int:
    """Write the reports, print the result, and give the exit status."""
    status = result.exit_code
    if args.report:
        try:
            result.report(*args.report, force=args.force)
        except RowcallError as error:
            say(str(error))
            status = 2
    if not printed:
        sys.stdout.write((result.to_json() if args.json else result.text(*screen())) + "\n")
    return status


def screen() -> tuple[int, bool]:
    """The width to print in, and whether to use colour."""
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return shutil.get_terminal_size((120, 24)).columns, colour


def say(message: str) -> None:
    print(f"rowcall: {printable(redact(message))}", file=sys.stderr)
