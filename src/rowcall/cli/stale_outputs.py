"""Before a command starts work, it removes the outputs of earlier runs and refuses those that it could not write."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from rowcall.base.errors import RowcallError
from rowcall.base.period import Period, parse_time, utc_now
from rowcall.jobs.result import ROW_FILES
from rowcall.sources import storage
from rowcall.sources.dated import on_date
from rowcall.sources.source import Source

if TYPE_CHECKING:
    from rowcall.outputs.files import Output
    from rowcall.outputs.recognise import Kind


def prepare_outputs(args: argparse.Namespace) -> None:
    remove_stale_outputs(args)
    refuse_outputs(args)


def remove_stale_outputs(
    args: argparse.Namespace,
    inputs: Iterable[str] = (),
    periods: Sequence[Period | None] = (None,),
    new: bytes = b"",
    suites: Sequence[str] = (),
) -> None:
    """Remove an earlier run's files, so that they cannot pass for this run's. Nothing in `inputs` is removed."""
    if has_outputs(args):
        kept = [*inputs, *(place.replace("{table}", "*") for place in named_inputs(args))]
        with suppress(RowcallError):  # an invalid --now, which the run reports later
            for output in _outputs(args, kept, periods, suites):
                output.remove_stale(new)


def refuse_outputs(
    args: argparse.Namespace,
    inputs: Iterable[str] = (),
    periods: Sequence[Period | None] = (None,),
    unread: Sequence[str] = (),
    suites: Sequence[str] = (),
) -> None:
    """Raise an error for any output that is already known to be unwritable or unsafe to replace."""
    if not (has_outputs(args) or getattr(args, "output", None)):
        return
    from rowcall.outputs.files import Output
    from rowcall.outputs.reports import refuse_early

    kept = [*inputs, *named_inputs(args)]
    outputs = [each.replace(unread=unread) for each in _outputs(args, kept, periods, suites)]
    writes_suite = args.command == "suggest" and bool(args.output)
    if writes_suite:
        Output(args.output, "suggestion", [*kept, *args.report], args.force).refuse_if_unsafe()
    if args.command == "tally":  # it always writes a file of its own, whose name is known only later
        storage.refuse_unsupported(args.output or "")
    refuse_early(outputs, has_other_files=writes_suite or args.command == "tally")


def named_inputs(args: argparse.Namespace) -> list[str]:
    named = [getattr(args, name, None) for name in ("data", "source", "target")]
    named += [ref.partition("=")[2] for ref in getattr(args, "ref", ())]
    return list(filter(None, named))


def has_outputs(args: argparse.Namespace) -> bool:
    return any(getattr(args, name, None) for name in ("report", *ROW_FILES))


def _outputs(
    args: argparse.Namespace, inputs: Sequence[str], periods: Sequence[Period | None], suites: Sequence[str]
) -> "Iterator[Output]":
    from rowcall.jobs.runner import for_suite
    from rowcall.outputs.files import Output
    from rowcall.outputs.inputs import Inputs

    inputs = Inputs(inputs)
    yield from (Output(file, "report", inputs, args.force) for file in args.report)
    today = Period.parse((parse_time(args.now) if getattr(args, "now", None) else utc_now()).date())
    for name in ROW_FILES:
        kind: Kind = "clean rows" if name == "clean_rows" else "failed rows"
        given = getattr(args, name, None)
        for path in dict.fromkeys([for_suite(given, suite) for suite in suites] or [given]) if given else ():
            for day in periods if "{date" in path else [None]:
                yield Output(str(on_date(Source(path=path), day or today).path), kind, inputs)
