"""Works out what is news to one webhook: which checks have started to fail, got worse or recovered."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from rowcall.base.documents import Document, run_status
from rowcall.base.options import FrozenMap
from rowcall.outputs.segments import with_segments
from rowcall.outputs.terminal import is_unread
from rowcall.tracking.past import entries
from rowcall.tracking.store import digest
from rowcall.tracking.verdicts import Entry, changes_in, checks_by_key, is_failing

# For each failing check's key: its `name`, the `faults` that were reported since it began to fail, and the number
# (`failed`) and `share` of failing rows in its latest alert. A snoozed check has no faults.
Failures = Mapping[str, Mapping[str, Any]]
Audience = Callable[[str | None, Collection[str], str], bool]  # whether it wants an owner, some labels and a status

RUN = "run"
_MORE_ROWS = 10  # a rule is worse when its share of failing rows has doubled, by at least this many rows
_TOLD_KEYS = ("name", "since", "description", "segments", "findings")


class News(NamedTuple):
    failing: Failures  # what the webhook knows once it has been told
    checks: list[Document]  # what to tell it: nothing, or the changes and then what is still failing


def news_for(
    wants: Audience,
    document: Document,
    before: Failures,
    accepted: Mapping[str, str] = FrozenMap(),
    is_repeat: bool = False,
    lasting: Collection[str] = (),
) -> News:
    """`before` is what the webhook knows, and `accepted` says who has accepted a check, by its identity, since then.

    A run is a repeat if the period's last run had the same verdicts. A growing share of rows is then no news.
    `lasting` has the keys of the failures that this run cannot end.
    """
    present, now = as_checks(document), failures(document)

    def is_wanted(key: str) -> bool:
        # A problem of the whole run is also the concern of everyone who has a check in it.
        concerned = [present[key], *(document["checks"] if key == RUN else ())]
        return any(wants(*ownership(each, document), run_status(present[key])) for each in concerned)

    def accepted_by(key: str) -> str | None:
        return next((accepted[part["id"]] for part in _parts(present[key]) if part.get("id") in accepted), None)

    # A run that could not read its data says nothing of each check.
    failing = {key: each for key, each in before.items() if key in now or key in lasting or is_unread(document)}
    changes: dict[str, str] = {}
    for key, each in now.items():
        known = None if accepted_by(key) and not is_repeat else before.get(key)
        if not each["faults"]:  # it is snoozed. If it outlasts the snooze, it is reported afresh
            failing |= {key: each} if key in failing else {}
        elif is_wanted(key) and (not known or _is_worse(each, known, is_repeat)):
            changes[key] = "worse" if known and known["faults"] else "started"
            failing[key] = each | {"faults": sorted({*each["faults"], *(known["faults"] if known else ())})}
    ended = {key: each["name"] for key, each in before.items() if key not in failing}
    edited = {name for key, name in ended.items() if key not in present}  # an edit may have given it another key
    for key, check in present.items():
        if key not in now and (key in ended or check["name"] in edited):
            changes[key] = "recovered"
        has_new_level = any(change["what"] == "new level" for part in _parts(check) for _, change in changes_in(part))
        if has_new_level and not is_repeat and key not in changes and "snoozed" not in check and is_wanted(key):
            changes[key] = "new level"
    others = {key: "continues" for key in failing if key in now and now[key]["faults"] and key not in changes}
    told = [_told(present[key], document, change, accepted_by(key)) for key, change in (changes | others).items()]
    return News(failing, told if changes else [])


def as_checks(document: Document) -> dict[str, Entry]:
    """Everything that can fail, each in the form of a check: the run itself, its checks and its metrics."""
    passing = {"status": "pass", "severity": "error", "message": ""}
    run = passing | {"name": "the run"}
    if "message" in document:
        run |= {"status": document["status"], "message": document["message"]}
    elif document["status"] != "pass" and not any(map(_has_problem, entries(document))):  # as when rows are hidden
        run |= {"status": "fail", "severity": "warn", "message": next(iter(document.get("notes", ())), "")}
    if is_unread(document):
        return {RUN: run}
    metrics = {
        f"metric {metric.get('id', metric['name'])}": metric
        | passing
        | ({"status": "error", "message": metric["error"]} if "error" in metric else {})
        for metric in document["metrics"]
    }
    return {RUN: run, **checks_by_key(document), **metrics}


def ownership(check: Entry, document: Document) -> tuple[str | None, list[str]]:
    """A check's owner, which by default is its suite's, and the labels of both."""
    labels = dict.fromkeys([*document.get("labels", ()), *check.get("labels", ())])
    return check.get("owner") or document.get("owner"), list(labels)


def failures(document: Document) -> dict[str, dict[str, Any]]:
    found = {}
    for key, check in as_checks(document).items():
        if is_failing(check):
            failed, tested = check.get("failed") or 0, check.get("tested") or 0
            faults = [] if "snoozed" in check else sorted(set(_faults(check)))
            found[key] = {"name": check["name"], "faults": faults, "failed": failed, "share": failed / (tested or 1)}
    return found


def has_same_verdicts(one: Document, other: Document) -> bool:
    first, second = ({key: each["faults"] for key, each in failures(run).items()} for run in (one, other))
    return first == second


def _faults(check: Entry) -> Iterator[str]:
    yield from ("warn", run_status(check))  # a warning after a failure is no news
    for part in _parts(check):
        yield from (f"group {group}" for group in part.get("failed_groups", ()))
        yield from ("gross" for _, change in changes_in(part) if change["what"] == "gross")
        for finding in part.get("findings", ()):
            yield f"finding {digest([finding.get(key) for key in ('what', 'columns', 'where', 'summary')])}"


def _is_worse(now: Mapping[str, Any], before: Mapping[str, Any], is_repeat: bool) -> bool:
    has_spread = now["share"] >= 2 * before["share"] > 0 and now["failed"] >= before["failed"] + _MORE_ROWS
    return (has_spread and not is_repeat) or not set(now["faults"]) <= set(before["faults"])


def described(check: Entry, document: Document) -> Document:
    """A stored check, as alerts and the team's pages show it."""
    owner, labels = ownership(check, document)
    found = {
        "status": run_status(check),
        "message": with_segments(check, summary=True),
        "owner": owner,
        "labels": labels,
    }
    return {key: check[key] for key in _TOLD_KEYS if check.get(key)} | found


def _told(check: Entry, document: Document, change: str, accepted_by: str | None) -> Document:
    accepted = {"accepted_by": accepted_by} if accepted_by and change == "recovered" else {}
    return described(check, document) | {"change": change} | accepted


def _parts(check: Entry) -> Iterator[Entry]:
    return entries({"checks": [check]})


def _has_problem(entry: Entry) -> bool:
    return "error" in entry or ("status" in entry and run_status(entry) != "pass")
