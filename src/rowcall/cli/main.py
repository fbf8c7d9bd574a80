"""Picks the command, and turns whatever goes wrong into a message and an exit status."""

import argparse
import gc
import importlib
import os
import re
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from rowcall import __version__
from rowcall.base.errors import RowcallError
from rowcall.base.interrupts import on_interrupt
from rowcall.base.secrets import HIDDEN, parse_location, redact, redact_url
from rowcall.base.wording import printable
from rowcall.engines import warm_up

COMMANDS = {
    "check": "run a suite or a project: judge its checks and record its metrics",
    "init": "start a project: a suite for each table of a database or a folder",
    "monitor": "find what is unusual about a day, going by the days before it",
    "profile": "describe every column, and point at what looks wrong",
    "suggest": "write a suite that runs unedited",
    "compare": "prove that a copy equals its source",
    "history": "show past runs and the trends of metrics",
    "report": "write the team's pages: what is failing now, and each table's last 30 days",
    "accept": "take the present level of an anomaly as the new normal",
    "snooze": "let a check's failure only warn, until a date",
    "tally": "count outcomes for each identifier over dated folders",
    "convert": "rewrite a DQDL file, a data contract or a job JSON as a suite",
    "schema": "print the JSON Schema of suites and projects, for editors",
}
_INTRODUCTION = """\
Tells you whether a table is right before anyone uses it.

examples:
  # Look at a table, get a first suite of checks for it, and run them
  rowcall profile orders.csv
  rowcall suggest orders.csv -o suggested.yaml
  rowcall check suggested.yaml
  # Cover a whole database
  rowcall init postgresql://localhost/shop
  rowcall check

Each command has its own help, as in: rowcall check --help
"""
_PATH_ARGUMENTS = (
    "suite", "suites", "file", "data", "source", "target", "path", "kinds", "history", "report", "output",
    "failed_rows", "clean_rows", "warned_rows", "livy_folder",
)  # fmt: skip
_NEED_NO_DUCKDB = {"-h", "--help", "spark", "--master", "--livy"}
_TIME_TO_STOP = 1.5  # seconds that an interrupted run has to cancel its queries and clean up by itself
_SHOW_CURSOR = b"\x1b[?25h\n"  # the progress bar hides it


class _Parser(argparse.ArgumentParser):
    """argparse's errors quote what was typed, which may be a password in the wrong place."""

    _typed: Sequence[str] = ()

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        self._typed = _values(args)
        found, unknown = super().parse_known_args(args, namespace)
        if unknown:
            self.error(f"unrecognized arguments: {' '.join(map(_redact_unknown, unknown))}")
        return found, unknown

    def error(self, message: str) -> NoReturn:
        for value in sorted(self._typed, key=len, reverse=True):
            if (shown := redact_url(value)) != value:
                message = message.replace(repr(value), repr(shown)).replace(value, shown)
        self.exit(2, f"{self.prog}: {printable(message)}\nSee {self.prog} --help\n")


def _values(argv: Sequence[str]) -> list[str]:
    """The arguments, with `--option=value` as its value."""
    return [re.sub(r"^--[\w-]+=", "", arg) for arg in argv]


def _redact_unknown(arg: str) -> str:
    """An unknown argument may be a password. Only an option's name or the path of an existing file is shown."""
    if option := re.match(r"--[\w-]+=?|-[A-Za-z]", arg):
        return option[0] + (HIDDEN if option[0] != arg else "")
    return arg if os.path.lexists(arg) else HIDDEN


def _expand_home(args: argparse.Namespace) -> None:
    """A shell leaves `~` as it is in `--report=~/r.html` and inside quotes."""
    for name in _PATH_ARGUMENTS:
        if isinstance(given := getattr(args, name, None), list):
            setattr(args, name, [os.path.expanduser(each) for each in given])
        elif given:
            setattr(args, name, os.path.expanduser(given))


def main(argv: Sequence[str]) -> int:
    """The exit status: 0 passed, 1 failed, 2 could not be checked or written, 130 interrupted."""
    parser = _Parser(prog="rowcall", description=_INTRODUCTION, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--version", action="version", version=f"rowcall {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    chosen = argv[0] if argv and argv[0] in COMMANDS else None
    for name in [chosen] if chosen else COMMANDS:  # the others are needed only for the help
        own_parser = commands.add_parser(name, help=COMMANDS[name], description=COMMANDS[name], allow_abbrev=False)
    try:
        if chosen:
            command = importlib.import_module(f"rowcall.cli.{chosen}")
            command.add_arguments(own_parser)
        args = parser.parse_args(argv)
        _expand_home(args)
        if getattr(args, "livy", None) and chosen != "init":
            command = importlib.import_module("rowcall.cli.livy")
        args.argv = list(argv)
        status = int(command.run(args))
        sys.stdout.flush()
        return status
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except RowcallError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(": ".join(filter(None, [redact_url(str(error.filename or "")), error.strerror or str(error)])))
    except MemoryError:
        return _fail("out of memory. Lower --memory, so that work spills to disk sooner")
    except Exception as error:
        # Python's own status for a crash is 1, which would read as "the data failed".
        if os.environ.get("ROWCALL_DEBUG"):
            raise
        message = redact(str(error), (each for value in _values(argv) for each in parse_location(value).secrets))
        return _fail(f"internal error, {type(error).__name__}: {message}. Set ROWCALL_DEBUG=1 for the traceback")


def script() -> NoReturn:
    """The `rowcall` command."""
    gc.set_threshold(1_000_000)  # most objects are imports or results, and live to the end
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads would spin on the cores that DuckDB needs
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as on Ctrl-C
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace", encoding=None if stream.isatty() else "utf-8")  # type: ignore[union-attr]
    try:
        if (len(sys.argv) > 2 or sys.argv[1:] == ["check"]) and _NEED_NO_DUCKDB.isdisjoint(sys.argv):
            warm_up()
        with on_interrupt(lambda: threading.Timer(_TIME_TO_STOP, _give_up).start()):
            status = main(sys.argv[1:])
    except KeyboardInterrupt:
        status = _fail("interrupted", 130)
    with suppress(OSError):
        sys.stdout.flush()
    if "pyspark" in sys.modules:
        sys.exit(status)
    _exit(status)


def _give_up() -> None:
    """Ends an interrupted run that is stuck, as on a server that does not answer. A cluster's work is waited for."""
    if not ("pyspark" in sys.modules or "rowcall.cli.livy" in sys.modules):
        with suppress(OSError):  # not through `print`, since a stuck thread may hold its lock
            os.write(2, _SHOW_CURSOR * os.isatty(2) + b"rowcall: interrupted\n")
        _exit(130)


def _exit(status: int) -> NoReturn:
    """Unloading the libraries would take a tenth of a small run."""
    if status == 130:
        from rowcall.base.tempfolders import remove_temporaries

        remove_temporaries()
    os._exit(status)


def _fail(message: str, status: int = 2) -> int:
    print(f"rowcall: {printable(redact(message))}", file=sys.stderr)
    return status
