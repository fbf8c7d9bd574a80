"""Follows a check's verdict from run to run: whether it is failing, and since when."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from rowcall.base.documents import Document, run_status

Entry = Mapping[str, Any]  # a check or a metric of a stored run


def checks_by_key(run: Document) -> dict[str, Entry]:
    """A stored run's checks, by a key that survives renaming. Checks that measure the same thing are numbered."""
    found, counts = {}, Counter[str]()
    for check in run["checks"]:
        identity = check.get("id", check["name"])
        counts[identity] += 1
        found[f"{identity}.{counts[identity]}"] = check
    return found


def is_failing(check: Entry) -> bool:
    """Errors, missing data and warnings count as failing. Too little history and a new level do not."""
    if run_status(check) == "pass":
        return False
    if check.get("empty") != "warns":
        return True
    if "checks" in check:
        return any(is_failing(part) for part in check["checks"] if part["status"] == "empty")
    is_young = check.get("too_little_history") or "too little history" in check["message"]  # 0.1.0 has no such key
    return not (is_young or changes_in(check))


def changes_in(check: Entry) -> list[tuple[str | None, Mapping[str, str]]]:
    """Pairs of a group and its change. For a check with no groups, the group is None."""
    return [(None, check["change"])] if "change" in check else list(check.get("changes", {}).items())


def acceptable_findings(check: Entry) -> list[Entry]:
    """The findings of `monitor` that could be a new normal. Late or missing rows cannot, and a baseline is edited."""
    findings = check.get("findings", ()) if check.get("rows") else ()
    return [finding for finding in findings if finding["what"] != "lateness" and not finding.get("baseline")]


def can_be_accepted(check: Entry) -> bool:
    return bool((check.get("anomalous") and changes_in(check)) or acceptable_findings(check))


def failing_since(key: str, today: str, earlier: Iterable[Document]) -> str:
    """The first period of a check's unbroken run of failures. `earlier` has the latest run first."""
    since = today
    for run in earlier:
        if not ((check := checks_by_key(run).get(key)) and is_failing(check)):
            break
        if "since" in check:
            return str(check["since"])
        since = run["date"]
    return since
