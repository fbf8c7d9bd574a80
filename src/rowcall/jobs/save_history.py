"""Stores a run's result in the history."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from os.path import dirname
from typing import Any

from rowcall.base.documents import Document, plain, worst
from rowcall.base.errors import CheckError, RowcallError, SourceError
from rowcall.base.period import utc_now
from rowcall.base.wording import listing
from rowcall.jobs.check_job import CheckJob
from rowcall.jobs.result import Result
from rowcall.jobs.standing import Standing, standing_of
from rowcall.kinds.combined import AllOf
from rowcall.kinds.core.check import Check
from rowcall.kinds.table import WellFormed
from rowcall.suite.find_project import find_project
from rowcall.suite.suite import Suite
from rowcall.tracking.connections import TAG
from rowcall.tracking.decisions import snoozes
from rowcall.tracking.past import Past, entries, is_number
from rowcall.tracking.store import OVERTAKES
from rowcall.tracking.strategies.auto import LEAST_POINTS
from rowcall.tracking.verdicts import can_be_accepted, checks_by_key, failing_since, is_failing

_TREND_RUNS = 29


def with_history(job: CheckJob, result: Result, past: Past) -> Result:
    """The result with what the history adds: trends, since when each check has failed, snoozes and notes."""
    document = stored_form(job, result)
    notes = []
    try:
        checks = list(result.checks)
        for index, (key, entry) in enumerate(checks_by_key(document).items()):
            if is_failing(entry):
                since = failing_since(key, str(past.period), (run.document for run in past.runs()))
                checks[index] = checks[index].replace(details={**checks[index].details, "since": since})
        result = result.replace(checks=tuple(checks), trends=_trends(document, past))
        result = _with_snoozes(job, result, document, past)
        notes += [] if TAG in job.tags else _how_to_continue(past)
        notes += [] if job.source.connection else _how_to_keep_apart(document, past)
    except (CheckError, SourceError) as error:
        notes += [] if any(check.message == str(error) for check in result.checks) else [str(error)]
    return result.with_notes(*notes)


def save_run(job: CheckJob, result: Result, past: Past, is_last: bool) -> Result:
    """Store the result and its alerts. It comes back with the alerts that are due.

    If the history cannot tell what has changed, every failure is due, as it would be with no history.
    `is_last` is false if the same command goes on to check a later period.
    """
    document = stored_form(job, result) | {"now": plain(job.now)}
    acceptable = [entry["name"] for entry in entries(document) if can_be_accepted(entry)]
    if job.left_out:
        from rowcall.jobs.partial_runs import with_left_out

        document = with_left_out(document, job.left_out, past)
    standing = Standing(True, may_be_old=job.backfill is None and not past.period.is_recent(utc_now()))
    with suppress(RowcallError):  # a damaged run of another period must not keep this one from being stored
        standing = standing_of(job, document, past)
    document |= {OVERTAKES: True} if standing.overtakes else {}
    if acceptable and is_last and standing.is_latest:  # only the latest run can be accepted
        result = result.with_notes(_how_to_accept(job, past, acceptable))
        document["notes"] = list(result.notes)
    if not job.routes or job.backfill:
        return _with_stored_run(result, document, past)
    from rowcall.jobs.alerts import due_without_history, queue_alerts
    from rowcall.tracking.locks import locked

    changed = [each["name"] for each in document["checks"] if any(map(can_be_accepted, entries({"checks": [each]})))]
    due, accept = None, {name: _accept_command(job, past, [name]) for name in changed if standing.is_latest}
    with locked([past.series.history.folder]):
        try:
            is_backfill = standing.may_be_old and past.series.is_past(past.period)
            due = () if is_backfill else queue_alerts(document, past, job.routes, standing, accept)
            if is_backfill and any(map(is_failing, document["checks"])):
                result = result.with_notes("no alert was sent, since the history has a later date")
        except RowcallError as error:
            result = result.with_notes(f"the history cannot tell which alerts were sent: {error}")
        stored = _with_stored_run(result, document, past)
    if due is None or stored is not result:
        problem = {"status": stored.status, "message": stored.message} if stored.message else {}
        due = due_without_history(document | problem, job.routes)
    return stored.replace(due=due)


def _with_stored_run(result: Result, document: Document, past: Past) -> Result:
    try:
        for save in past.to_save.values():
            save()
        past.series.add(past.period, document)
    except RowcallError as error:
        return result.with_problems(f"the result was not stored: {error}")
    return result


def _with_snoozes(job: CheckJob, result: Result, document: Document, past: Past) -> Result:
    """The result in which the failures of snoozed checks only warn. Nothing is snoozed if the data was not read."""
    failing = {key: index for index, (key, entry) in enumerate(checks_by_key(document).items()) if is_failing(entry)}
    if not failing or result.column_count is None:
        return result
    assert job.now
    checks, notes = list(result.checks), []
    for key, snooze in snoozes(past.series, past.period, job.now).items():
        # Checks that differ only in their bounds have numbered keys, which `--select` or an edit may shift.
        if key not in failing or (check := checks[failing[key]]).name != snooze["name"]:
            continue
        if check.status != "error" or snooze["covers_errors"]:
            snoozed = {name: snooze[name] for name in ("until", "who", "when", "reason")}
            checks[failing[key]] = check.replace(severity="warn", details={**check.details, "snoozed": snoozed})
            notes.append(f"{snooze['who']} snoozed {check.name} until {snooze['until']}: {snooze['reason']}")
    if not notes:
        return result
    has_error = result.message or any(metric.status == "error" for metric in result.metrics)
    status = result.status if has_error else worst(check.weight for check in checks)
    status = "fail" if job.strict and status == "warn" else status
    return result.replace(checks=tuple(checks), status=status).with_notes(*notes)


def stored_form(job: CheckJob, result: Result) -> Document:
    document = result.replace(trends={}).to_dict()
    document["checks"] = _with_identities([*job.suite.checks, Check(WellFormed())], document["checks"])
    document["metrics"] = _with_identities(job.suite.metrics, document["metrics"])
    return document


def _with_identities(checks: Sequence[Check], entries: Sequence[Document]) -> list[Document]:
    """The entries without examples or identifiers, each with the identity by which later runs know it."""
    stored = []
    for check, entry in zip(checks, entries, strict=False):
        kept: Document = {key: value for key, value in entry.items() if key != "examples"} | {"id": check.identity}
        if kept.get("segments") or kept.get("findings") or kept.get("new_levels"):
            from rowcall.segments.conditions import stored_segment, with_stored_findings

            kept = with_stored_findings(kept)
            kept |= {"segments": list(map(stored_segment, kept["segments"]))} if "segments" in kept else {}
        if isinstance(check.kind, AllOf) and "checks" in kept:
            kept["checks"] = _with_identities(check.kind.parts(check), kept["checks"])
        stored.append(kept)
    return stored


def _trends(document: Document, past: Past) -> dict[str, Any]:
    trends = {}
    for entry in (*document["checks"], *document["metrics"]):
        if is_number(entry["value"]) and (points := past.points(entry["id"], None, _TREND_RUNS)):
            earlier = [[str(past.period.at(when)), value] for when, value in points]
            trends[entry["name"]] = [*earlier, [str(past.period), entry["value"]]]
    return trends


def _how_to_accept(job: CheckJob, past: Past, names: Sequence[str]) -> str:
    command = _accept_command(job, past, names)
    return f"to accept {'this' if len(names) == 1 else 'all of these'} as the new normal, run: {command}"


def _accept_command(job: CheckJob, past: Past, names: Sequence[str]) -> str:
    series = past.series
    words = ["rowcall", "accept", series.history.suite, *names[: len(names) == 1]]
    if _is_known_by_name(job.suite):
        tags, words = job.tags, words + (["--env", job.suite.environment] if job.suite.environment else [])
    else:
        tags, words = series.all_tags, [*words, "--history", past.location]
    words += [word for key, value in tags.items() for word in ("--tag", f"{key}={value}")]
    return shlex.join(words)


def _is_known_by_name(suite: Suite) -> bool:
    """Whether it is a suite of the working folder's project, and stores its runs in that project's history."""
    with suppress(RowcallError):
        project = find_project(env=suite.environment) if suite.in_project else None
        return bool(project and project.active_history == suite.history and suite.file and project.includes(suite.file))
    return False


def _how_to_continue(past: Past) -> list[str]:
    """A warning for a series that is too short to judge by, if the same tags have runs on another connection."""
    series, others = past.series, []
    if len(list(islice(past.runs(), LEAST_POINTS))) < LEAST_POINTS:
        with suppress(SourceError):  # another series' damage is no concern of this run
            others = series.other_connections(past.period)
    if not others:
        return []
    tag = shlex.quote(f"{TAG}={others[0]}")
    return [
        f"warning: {series.connection} has a new series in the history, so the runs on {listing(others)} do not judge "
        f"it. If the data has only moved from {others[0]}, continue that series by passing --tag {tag} from now on"
    ]


def _how_to_keep_apart(document: Document, past: Past) -> list[str]:
    """A warning when a run supersedes one that read another folder, since it may be a trial on a copy of the data."""
    last = past.series.on(str(past.period))
    if not last or dirname(source := last[1].get("source", "")) == dirname(document.get("source", "")):
        return []
    return [
        f"warning: in the history, this run supersedes that of {source}. If this is other data, such as a development "
        "copy, give it a tag such as --tag env=dev, and check the earlier data again"
    ]
