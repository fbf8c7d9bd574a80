"""Segments in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from rowcall.base.wording import percent

Entry = Mapping[str, Any]  # a check or a metric of a result document


def with_segments(check: Entry, summary: bool = False) -> str:
    """A check's message with its segments: `139 of 985 rows are above 2000: all where carrier = 'DL'`.

    With `summary`, it shows only what an alert may.
    """
    message = str(check["message"])
    if len(failing := [part for part in check.get("checks", ()) if part["status"] == "fail"]) == 1:
        check = failing[0]
    if not (segments := check.get("segments")):
        return message
    if "of" in segments[0]:  # `same_as`
        counts = {**check["changed_columns"], **{key: check[key] for key in ("only_in_source", "only_in_target")}}
        parts = {of: where_they_are(segments_of(check, of), rows, summary) for of, rows in counts.items()}
        return "; ".join([message, *(f"{subject_of(of)}: {words}" for of, words in parts.items() if words)])
    if "failed" not in segments[0]:
        return f"{message}: the change is where {condition_of(segments[0], summary)}"
    words = where_they_are(segments, check["failed"], summary)
    return f"{message}; of those that fail, {words}" if "; " in message else f"{message}: {words}"


def where_they_are(segments: Sequence[Entry], failed: int, summary: bool = False) -> str:
    """`60% where carrier = 'DL', and 35% where dest = 'ATL'`."""
    parts = [f"{_share(each['failed'], failed)} where {condition_of(each, summary)}" for each in segments]
    return ", and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def segments_of(comparison: Entry, of: str) -> list[Entry]:
    return [segment for segment in comparison.get("segments", ()) if segment["of"] == of]


def condition_of(segment: Entry, summary: bool = False) -> str:
    return str(segment["summary"] if summary else segment.get("where", segment["summary"]))


def _share(part: int, whole: int) -> str:
    return "all" if part == whole else percent(part / whole) if part > 0.99 * whole else f"{part / whole:.0%}"


def subject_of(of: str) -> str:
    return {"only_in_source": "only in the source", "only_in_target": "only in the target"}.get(of, f"changes in {of}")
