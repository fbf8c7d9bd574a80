"""Reads a suite's recent past from the history: what is failing, since when, and whether it still runs."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise, takewhile
from typing import NamedTuple

from rowcall.base.documents import Document, plain, worst
from rowcall.base.errors import SourceError
from rowcall.base.period import Period
from rowcall.jobs.incidents import RUN, as_checks, described, ownership
from rowcall.outputs.team.cells import DAYS
from rowcall.outputs.terminal import is_unread
from rowcall.plan.planner import grouped
from rowcall.tracking.all_series import read_listed
from rowcall.tracking.connections import TAG
from rowcall.tracking.decisions import read_decision, snoozes
from rowcall.tracking.store import History, Series, StoredRun, latest_of, read_document, time_of, written_at
from rowcall.tracking.verdicts import is_failing

_LEAST_RUNS = 60  # how many of a series' latest periods are read, or more if the last 30 days have more
_DAY = timedelta(days=1)


class SeriesPast(NamedTuple):
    """`state` is its entry on the first page, and in the result document. The lists have the oldest first."""

    state: Document
    runs: Sequence[Document] = ()
    incidents: Sequence[Document] = ()
    decisions: Sequence[Document] = ()


def read_suite_past(history: History, now: datetime, problems: list[str]) -> list[SeriesPast]:
    """Each series of a suite, and its error if it cannot be loaded. Files that cannot be read go into `problems`."""
    stored = history.runs()
    listed = read_listed(history, _recent(stored, now), {})
    problems += [str(each.document) for each in listed if isinstance(each.document, SourceError)]
    series = grouped((each for each in listed if each.series), lambda each: each.series)
    has_connections = len({own[0].series.connection for own in series if own[0].series}) > 1
    found = []
    for own in series:
        assert own[0].series
        runs = [(each.run, each.document) for each in own if isinstance(each.document, dict)]
        # One series needs no tags to tell it from others.
        tags = {**own[0].series.tags, **({TAG: own[0].series.connection} if has_connections else {})}
        found.append(_series_past(own[0].series, runs, tags if len(series) > 1 else {}, now, problems))
    try:
        return _with_load_error(found, history, max((run.written for run in stored), default=0), now)
    except SourceError as error:
        problems.append(str(error))
        return found


def never_run(name: str, about: Document) -> SeriesPast:
    return SeriesPast({"suite": name, "tags": {}, "status": None, "stopped": True, "days": {}, "failing": []} | about)


def _recent(stored: Sequence[StoredRun], now: datetime) -> list[StoredRun]:
    """The newest file of each recent period. One in the future may be a typo, and must not pass for the present."""
    first, last = str((now - DAYS * _DAY).date()), f"{(now + _DAY).date()}T24"
    found = []
    for runs in grouped((run for run in stored if run.period < last), lambda run: run.folder):
        newest = list({run.period: run for run in runs}.values())
        found += newest[-max(_LEAST_RUNS, sum(run.period >= first for run in newest)) :]
    return sorted(found)


def _series_past(
    series: Series, stored: Sequence[tuple[StoredRun, Document]], tags: Document, now: datetime, problems: list[str]
) -> SeriesPast:
    file, latest = latest_of(stored)
    runs = [document for each, document in stored if each <= file]
    incidents = _incidents(runs)
    failing = [each for each in incidents if each["last"] == latest["date"]]
    decisions: list[Document] = []
    try:
        paths = series.files("decisions")
        decisions = [read_decision(path) for path in paths]
        fresh = [each for path, each in zip(paths, decisions, strict=True) if written_at(path) > file.written]
        in_force = snoozes(series, Period.parse(now), now) if decisions else {}
        failing = [_with_decisions(each, in_force.get(each["key"]), fresh) for each in failing]
    except SourceError as error:
        problems.append(str(error))
    is_snoozed = failing and all("snoozed" in each for each in failing)
    gap, overdue = _schedule([file for file, _ in stored])
    state = {"suite": latest["name"], "tags": tags, "status": "warn" if is_snoozed else latest["status"]}
    state |= {key: latest[key] for key in ("owner", "labels", "description", "source", "rows", "date") if key in latest}
    checked = [ownership(check, latest) for check in latest["checks"]]
    state |= {
        "owners": sorted({owner for owner, _ in (ownership({}, latest), *checked) if owner}),
        "labels": sorted({label for _, labels in (ownership({}, latest), *checked) for label in labels}),
        "ran_at": plain(time_of(max(file.written for file, _ in stored))),
        "runs_every": plain(gap),
        "stopped": now > overdue,
        "days": _days([document for _, document in stored], now),
        "failing": failing,
        "recovered": latest["status"] == "pass" and any(each["last"] == runs[-2]["date"] for each in incidents),
    }
    return SeriesPast(state, runs, incidents, decisions)


def _with_decisions(failure: Document, snooze: Document | None, fresh: Sequence[Document]) -> Document:
    """What people decided since the latest run shows at once."""
    if snooze and snooze["name"] == failure["name"] and (failure["status"] != "error" or snooze["covers_errors"]):
        return failure | {"status": "warn", "snoozed": {key: snooze[key] for key in ("until", "who", "when", "reason")}}
    for decision in fresh:
        if decision["action"] == "accept" and any(check["name"] == failure["name"] for check in decision["checks"]):
            return failure | {"accepted_by": decision["who"]}
    return failure


def _incidents(runs: Sequence[Document]) -> list[Document]:
    """Each unbroken run of failures of one check, as its last run describes it."""
    ended: list[Document] = []
    ongoing: dict[str, Document] = {}
    for run in runs:
        checks = {} if run["status"] == "pass" else as_checks(run)
        failing = {key: check for key, check in checks.items() if is_failing(check)}
        # A run that could not read its data says nothing of each check.
        ended += [ongoing.pop(key) for key in list(ongoing) if key not in failing and not is_unread(run)]
        for key, check in failing.items():
            since = ongoing[key]["since"] if key in ongoing else check.get("since", run["date"])
            if key == RUN and run is runs[0] and is_unread(run):  # it may have begun before the runs that were read
                since = max((each.get("since", since) for each in run["checks"]), default=since)
            ongoing[key] = described(check, run) | {"key": key, "since": since, "last": run["date"]}
    return sorted([*ended, *ongoing.values()], key=lambda each: (each["last"], each["since"]))


def _days(runs: Sequence[Document], now: datetime) -> dict[str, str]:
    """The worst status of each of the last days that had a run."""
    first = str((now - (DAYS - 1) * _DAY).date())
    days = grouped((run for run in runs if run["date"] >= first), lambda run: run["date"][:10])
    return {day[0]["date"][:10]: worst(run["status"] for run in day) for day in days}


def _schedule(runs: Sequence[StoredRun]) -> tuple[timedelta, datetime]:
    """The usual time between a series' periods, and the time after which its next run is overdue."""
    periods = [Period.parse(run.period) for run in runs]
    last, unit = periods[-1], periods[-1].end - periods[-1].start
    # The longest gap that comes more than once in two weeks, such as a weekend, is usual. A single outage is not.
    recent = [each for each in periods[:-3] if last.start - each.start <= 15 * _DAY] + periods[-3:]
    gaps = sorted(max(later.start - earlier.start, unit) for earlier, later in pairwise(recent)) or [unit]
    gap = gaps[-2] if len(gaps) > 2 else gaps[-1]
    # How long after a period's end it is checked. A backfill writes its runs all at once, and so does not tell.
    lag = min(time_of(run.written) - period.end for run, period in zip(runs[-3:], periods[-3:], strict=True))
    if len(runs) < 2 or time_of(runs[-1].written) - time_of(runs[-2].written) < unit / 2:
        lag = min(lag, unit)
    grace = max(gap / 8, timedelta(hours=1 if last.hourly else 12))
    return gaps[len(gaps) // 2], last.end + max(lag, -unit) + gap + grace


def _with_load_error(found: list[SeriesPast], history: History, last_run: int, now: datetime) -> list[SeriesPast]:
    """If the suite could not be loaded since its latest run, that is what is wrong with it now."""
    paths = list(takewhile(lambda path: written_at(path) > last_run, reversed(history.loading.files("load_errors"))))
    if not paths:
        return found
    error = read_document(paths[0], name=str, status=str, message=str)
    dates = [str(time_of(written_at(path)).date()) for path in paths]
    owner, labels = ownership({}, error)
    failure = described(as_checks(error)[RUN], error) | {"message": f"The suite cannot be loaded: {error['message']}"}
    failure |= {"key": RUN, "since": dates[-1], "last": dates[0]}
    about = {"owner": owner, "owners": [owner] * bool(owner), "labels": labels}
    first, *others = sorted(found, key=lambda each: each.state["ran_at"], reverse=True) or [
        never_run(error["name"], about)
    ]
    days = first.state["days"] | _days([{"date": date, "status": "error"} for date in dates], now)
    state = first.state | {"status": "error", "failing": [failure, *first.state["failing"]], "days": days}
    return [first._replace(state=state, incidents=[*first.incidents, failure]), *others]
