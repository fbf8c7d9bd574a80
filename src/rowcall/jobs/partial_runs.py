"""What a run stores when only some of its suite's checks were selected.

In the history, a period's newest run supersedes the others. So a partial run keeps the last verdicts of the checks that
it left out. Otherwise their failures would seem to have ended, and would be reported afresh by the next full run.
"""

from collections.abc import Sequence
from contextlib import suppress

from rowcall.base.documents import Document, run_status, worst
from rowcall.base.errors import CheckError, SourceError
from rowcall.kinds.core.check import Check
from rowcall.outputs.terminal import is_unread
from rowcall.tracking.past import Past
from rowcall.tracking.verdicts import is_failing

_VERDICT_KEYS = (
    "id", "name", "kind", "columns", "severity", "status", "tested", "failed", "skipped", "expected", "message",
    "empty", "since", "snoozed", "owner", "labels", "description", "failed_groups", "findings",
)  # fmt: skip


def with_left_out(document: Document, left_out: Sequence[Check], past: Past) -> Document:
    """The document, with the entries that the last run has for those checks and metrics."""
    if is_unread(document) or not (last := _last_run(past)):
        return document
    wanted, merged = {check.identity for check in left_out}, dict(document)
    for key in ("checks", "metrics"):
        ran = {(entry["id"], entry["name"]) for entry in document[key]}
        kept = [entry for entry in last[key] if entry.get("id") in wanted and (entry["id"], entry["name"]) not in ran]
        if last["date"] != document["date"]:  # its values belong to another period
            kept = [_verdict(entry) for entry in kept if key == "checks" and is_failing(entry)]
        order = {(entry.get("id"), entry["name"]): at for at, entry in enumerate(last[key])}
        merged[key] = sorted(
            [*document[key], *kept], key=lambda each: order.get((each["id"], each["name"]), len(order))
        )
    return merged | {"status": worst([document["status"], *map(run_status, merged["checks"])])}


def _last_run(past: Past) -> Document | None:
    """The latest run that read its data, of this period or an earlier one."""
    with suppress(CheckError, SourceError):  # the run has a note on a damaged history already
        same, latest = past.series.on(str(past.period)), past.series.latest()
        if same and latest and latest[0].period >= same[0].period and not is_unread(same[1]):  # it is not overtaken
            return same[1]
        return next((run.document for run in past.runs() if not is_unread(run.document)), None)
    return None


def _verdict(entry: Document) -> Document:
    return {key: entry[key] for key in _VERDICT_KEYS if key in entry} | {"value": None}
