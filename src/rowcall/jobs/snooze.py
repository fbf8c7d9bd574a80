"""Makes a check's failure only warn, until a date."""

import os
from collections.abc import Mapping
from datetime import date as Date

from rowcall.base.documents import Document
from rowcall.base.errors import SuiteError
from rowcall.base.period import Period
from rowcall.base.wording import did_you_mean
from rowcall.jobs.decisions import Decisions, latest_series, refuse_several_connections
from rowcall.outputs.terminal import is_unread
from rowcall.suite.suite import Suite
from rowcall.tracking.decisions import add_decision, snoozes
from rowcall.tracking.past import Past
from rowcall.tracking.verdicts import checks_by_key, is_failing


def snooze(
    suite: Suite | str | os.PathLike[str],
    check: str,
    *,
    until: str | Date,
    reason: str,
    history: str | os.PathLike[str] | None = None,
    tags: Mapping[str, object] | None = None,
    env: str | None = None,
) -> Decisions:
    """Until the end of the day or hour `until`, a failure of the check only warns, and alerts nobody.

    A later snooze replaces this one, so one until a date in the past ends it. `suite`, `history`, `tags` and `env`
    choose the runs, as they do for `history`. `reason` is stored with the decision.
    """
    end = Period.parse(until)
    if not reason.strip():
        raise SuiteError("a snooze needs a reason, for those who read the history later")
    name, pasts = latest_series(suite, history, tags, env)
    # A run that could not read its data may lack some checks, so there the run before it counts too.
    runs = {past: next((run for run in past.runs() if not is_unread(run.document)), None) for past in pasts}
    latest = {past: run.document for past in pasts if (run := runs[past] or next(past.runs(), None))}
    found = {past: named for past, run in latest.items() if (named := _snoozed_checks(run, check, end))}
    if not found:
        names = [each["name"] for run in latest.values() for each in run["checks"]]
        raise SuiteError(f'the latest run of {name} has no check "{check}".{did_you_mean(check, names)}')
    refuse_several_connections([past.series for past in found], f'"{check}" has run')
    useful = [past for past in found if _has_effect(past, Period.parse(latest[past]["date"]), found[past], end)]
    if not useful:
        newest = max(latest[past]["date"] for past in found)
        raise SuiteError(f"a snooze until {end} would change nothing, since the latest run is of {newest}")
    stored = [add_decision(past.series, "snooze", latest[past]["date"], found[past], reason) for past in useful]
    return Decisions(name, "snooze", tuple(stored))


def _snoozed_checks(run: Document, name: str, until: Period) -> list[Document]:
    """The checks of that name, as a decision stores them. An error is covered only if the check is in error now."""
    return [
        {
            "key": key,
            "name": name,
            "until": str(until),
            "since": check.get("since", run["date"]) if is_failing(check) else run["date"],
            "covers_errors": check["status"] == "error" and not is_unread(run),
        }
        for key, check in checks_by_key(run).items()
        if check["name"] == name
    ]


def _has_effect(past: Past, latest: Period, checks: list[Document], until: Period) -> bool:
    """A date before the latest run is a typing mistake, unless it ends an earlier snooze."""
    in_force = snoozes(past.series, latest, latest.start)
    return until.end > latest.start or any(check["key"] in in_force for check in checks)
