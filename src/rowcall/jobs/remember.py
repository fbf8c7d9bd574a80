"""Stores a run's result in the history."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rowcall.base.documents import Document, plain
from rowcall.base.errors import CheckError, RowcallError
from rowcall.base.period import Period
from rowcall.jobs.result import Result
from rowcall.kinds.combined import AllOf
from rowcall.kinds.core.check import Check
from rowcall.kinds.table import WellFormed
from rowcall.tracking.past import Past, is_number

if TYPE_CHECKING:
    from rowcall.jobs.check import CheckJob

_TREND_RUNS = 29


def remembered(job: "CheckJob", result: Result, past: Past) -> tuple[Result, list[str]]:
    """The result with its trends, and what kept it from being stored."""
    document = result.to_dict()
    document["checks"] = _stored([*job.suite.checks, Check(WellFormed())], document["checks"])
    document["metrics"] = _stored(job.suite.metrics, document["metrics"])
    try:
        result = result.but(trends=_trends(document, past))
    except CheckError as error:
        told = any(check.message == str(error) for check in result.checks)
        result = result if told else result.but(notes=(*result.notes, str(error)))
    try:
        past.series.add(past.period, document | {"now": plain(job.now)})
    except RowcallError as error:
        return result, [f"the result was not stored: {error}"]
    return result, []


def _stored(checks: Sequence[Check], entries: Sequence[Document]) -> list[Document]:
    """The entries without their examples, each with the identity by which later runs know it."""
    stored = []
    for check, entry in zip(checks, entries, strict=False):
        kept: Document = {key: value for key, value in entry.items() if key != "examples"} | {"id": check.identity}
        if isinstance(check.kind, AllOf) and "checks" in kept:
            kept["checks"] = _stored(check.kind.parts(check), kept["checks"])
        stored.append(kept)
    return stored


def _trends(document: Document, past: Past) -> dict[str, Any]:
    trends = {}
    for entry in (*document["checks"], *document["metrics"]):
        if is_number(entry["value"]) and (points := past.points(entry["id"], None, _TREND_RUNS)):
            earlier = [[str(Period(when, past.period.hourly)), value] for when, value in points]
            trends[entry["name"]] = [*earlier, [str(past.period), entry["value"]]]
    return trends
