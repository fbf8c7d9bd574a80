"""Removes an earlier run's outputs before any work is done. However this run ends, they cannot pass for its own."""

import argparse
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from rowcall.base.errors import RowcallError
from rowcall.base.period import Period, moment, utc_now
from rowcall.sources import storage
from rowcall.sources.dated import on_date
from rowcall.sources.source import Source


def remove_outputs(
    args: argparse.Namespace, inputs: Iterable[str] = (), periods: Sequence[Period | None] = (None,)
) -> None:
    """`inputs` are those that the command line does not name. What cannot be removed is told when it is written."""
    rows = [path for name in ("failed_rows", "clean_rows") if (path := getattr(args, name, None))]
    if not (rows or args.report):
        return
    from rowcall.engines.writers import RowFile
    from rowcall.outputs.inputs import refuse_input
    from rowcall.outputs.reports import FORMATS

    kept = [*inputs, *named_inputs(args)]
    outputs = [file for file in args.report if os.path.splitext(file)[1].lower() in FORMATS]
    outputs = [file for file in outputs if not file.lower().startswith(("http://", "https://"))]  # one PUT each
    today = Period.parse((moment(args.now) if getattr(args, "now", None) else utc_now()).date())
    for path in rows:
        with suppress(RowcallError):
            RowFile.named(path)
            days = (period or today for period in (periods if "{date" in path else [None]))
            outputs += [str(on_date(Source(path=path), day).path) for day in days]
    for output in dict.fromkeys(outputs):
        with suppress(RowcallError):
            refuse_input(output, kept)
            storage.delete(os.path.realpath(output) if os.path.islink(output) else output)


def named_inputs(args: argparse.Namespace) -> list[str]:
    from rowcall.suite.remains import as_pattern

    named = [getattr(args, name, None) for name in ("data", "source", "target", "history", "path")]
    named += [ref.partition("=")[2] for ref in getattr(args, "ref", ())]
    return list(dict.fromkeys(each for place in named if place for each in (place, as_pattern(place))))
