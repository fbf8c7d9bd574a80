"""What people have decided about a series, such as that a new level is normal. Each decision is a file of its own."""

import getpass
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from weakref import WeakKeyDictionary

from rowcall.base.documents import Document, plain
from rowcall.base.period import Period, utc_now
from rowcall.tracking.changes import Accepted
from rowcall.tracking.store import Series, read_document, written_at

_read: "WeakKeyDictionary[Series, dict[str, Document]]" = WeakKeyDictionary()


def add_decision(series: Series, action: str, date: str, checks: Sequence[Document], reason: str | None) -> Document:
    """`date` is the run that it is about. Each of `checks` has an `id`, a `name` and whatever the action needs."""
    who = "unknown"
    with suppress(KeyError, OSError):  # a container's user may have no name
        who = getpass.getuser()
    decision = {"action": action, "who": who, "when": plain(utc_now().replace(microsecond=0)), "reason": reason}
    decision |= {"tags": dict(series.all_tags), "date": date, "checks": list(checks)}
    series.add_file("decisions", decision)
    _read.pop(series, None)
    return decision


def read_decision(path: str) -> Document:
    return read_document(path, action=str, who=str, when=str, tags=dict, date=str, checks=list)


def _decisions(series: Series) -> dict[str, Document]:
    """By path, oldest first. They are read once, since every period of a backfill asks for them."""
    if series not in _read:
        _read[series] = {path: read_decision(path) for path in series.files("decisions")}
    return _read[series]


def acceptances(series: Series, hourly: bool) -> dict[tuple[str, str | None], list[Accepted]]:
    """The accepted levels of each check and group, oldest first."""
    found: dict[tuple[str, str | None], list[Accepted]] = {}
    for path, stored in _decisions(series).items():
        decision = series.history.with_identities(stored)
        if decision["action"] != "accept" or ("T" in decision["date"]) != hourly:
            continue
        for check in decision["checks"]:
            since, until = map(datetime.fromisoformat, (check["since"], check.get("until", decision["date"])))
            accepted = Accepted(since, until, check["factor"], check["shift"], written_at(path), decision["who"])
            found.setdefault((check["id"], check["group"]), []).append(accepted)
    return found


def snoozes(series: Series, period: Period, now: datetime) -> dict[str, Document]:
    """The snoozes that are in force for a run, by each check's key. A check's latest snooze replaces its earlier ones.

    `now` is the run's own time, so a rerun of a past period is judged as it was then.
    """
    found = {}
    for decision in _decisions(series).values():
        for check in decision["checks"] if decision["action"] == "snooze" else ():
            found[check["key"]] = check | {key: decision[key] for key in ("who", "when", "reason")}

    def is_in_force(snooze: Document) -> bool:
        end = Period.parse(snooze["until"]).end
        # Once it is over, it covers only the periods of the failure that it was meant for.
        return now < end and (utc_now() < end or Period.parse(snooze["since"]).start < period.end)

    return {key: snooze for key, snooze in found.items() if is_in_force(snooze)}
