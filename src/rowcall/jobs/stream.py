"""Checks the batches of a Spark stream. Each is a period of its own in the history, and a replay gets the same one."""

import os
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any, Unpack

from rowcall import engines
from rowcall.base.documents import Document
from rowcall.base.errors import SourceError, SuiteError
from rowcall.base.keywords import keyword_options
from rowcall.base.options import convert
from rowcall.base.period import Period, utc_now
from rowcall.jobs.api import SuiteLike, check_job, suite_of
from rowcall.jobs.check import run_periods, series_of
from rowcall.jobs.options import CheckOptions
from rowcall.jobs.result import ROW_FILES, Result, report_writer
from rowcall.kinds.core.check import Checks, every_check
from rowcall.kinds.table import Monitor
from rowcall.tracking.store import Series

_BATCH = "{batch}"
_RUNS_SEARCHED = 1000  # for an earlier run of a batch, among those of other queries


@keyword_options
def check_batch(
    batch: Any,
    batch_id: int,
    checks: SuiteLike = None,
    *,
    metrics: Checks = (),
    checkpoint: str | os.PathLike[str] | None = None,
    **options: Unpack[CheckOptions],
) -> Result:
    """Judge checks on one batch of a Spark stream, inside `foreachBatch`.

    Each batch is one point in the history, even if Spark replays it. An empty batch is neither judged nor stored.

    Args:
        checkpoint: The query's `checkpointLocation`. Only Spark Connect needs it.
    """
    in_stream = engines.stream_batch(batch, checkpoint)
    if options.get("date") or options.get("incremental"):
        raise SuiteError('check_batch takes no "date" or "incremental": it checks all the rows of one batch')
    name = {"id": convert(batch_id, int, "batch_id"), "query": in_stream.query_id()}
    given = _for_batch(dict(options), f"{name['query']}-{name['id']}")
    suite = suite_of(checks, metrics, options.get("env"))
    if any(isinstance(check.kind, Monitor) for check in every_check(suite.checks)):
        raise SuiteError("monitor judges whole days or hours, not batches: run it on the table that the stream writes")
    job = check_job(suite, batch, **given | {"incremental": False})
    # The tag keeps the batches apart from the same suite's daily runs.
    job = job.replace(backfill=False, tags={"stream": "true", **job.tags})
    job = job.with_data(job.source.replace(date_column=None))
    with in_stream.read_once() as rows:
        if not rows:
            empty = Result(job.suite.name, "pass", rows=0, column_count=len(batch.columns), batch=name)
            return empty.replace(read_rows=lambda *_: batch).with_notes("the batch is empty, so nothing was checked")
        period = _period_of(name, series_of(job), job.now or utc_now())
        with_reports = report_writer(given, job.for_period(period).inputs, has_other_files=bool(job.row_files))
        (result,) = run_periods(job, [period], name)
    return with_reports(result)


def _for_batch(options: dict[str, Any], batch: str) -> dict[str, Any]:
    """The options with `{batch}` filled in. Without it, each batch would replace the last one's row files."""
    for key in ROW_FILES:
        if options.get(key):
            if _BATCH not in (location := os.fspath(options[key])):
                raise SuiteError(f"{key} needs {_BATCH} in its name, as in failed/{_BATCH}.parquet")
            options[key] = location.replace(_BATCH, batch)
    reports = convert(options.get("report", ()), tuple[str, ...], "report")
    return options | {"report": [each.replace(_BATCH, batch) for each in reports]}


def _period_of(batch: Document, series: Series | None, now: datetime) -> Period:
    """The period of the batch's first run. A new batch gets the present, but always comes after the stored ones."""
    period = Period.of_batch(now)
    with suppress(SourceError):  # the run itself reports a history that cannot be read
        for run, document in islice(series.before(Period.of_batch(datetime.max)), _RUNS_SEARCHED) if series else ():
            stored, earlier = Period.parse(run.period), document.get("batch", {})
            if earlier == batch:
                return stored
            period = max(period, stored.at(stored.end))
            if earlier.get("query") == batch["query"] and earlier["id"] < batch["id"]:
                break
    return period
