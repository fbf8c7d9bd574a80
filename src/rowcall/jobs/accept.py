"""Makes the present level of a check the new normal."""

import os
from collections.abc import Iterator, Mapping

from rowcall.base.documents import Document, run_status
from rowcall.base.errors import SuiteError
from rowcall.base.wording import did_you_mean
from rowcall.jobs.decisions import Decisions, latest_series, refuse_several_connections
from rowcall.suite.suite import Suite
from rowcall.tracking.changes import acceptance
from rowcall.tracking.decisions import add_decision
from rowcall.tracking.past import Past, PastRun, band_in, changes_of, entries, observation_in
from rowcall.tracking.strategies import Judgement
from rowcall.tracking.strategies.auto import Auto
from rowcall.tracking.verdicts import acceptable_findings


def accept(
    suite: Suite | str | os.PathLike[str],
    check: str | None = None,
    *,
    history: str | os.PathLike[str] | None = None,
    tags: Mapping[str, object] | None = None,
    reason: str | None = None,
    env: str | None = None,
) -> Decisions:
    """Take the unusual values and absent groups of the latest run as normal from now on: all, or those of one check.

    `suite`, `history`, `tags` and `env` choose the runs, as for `history`. `reason` is stored with the decision.
    """
    name, pasts = latest_series(suite, history, tags, env)
    runs = {past: run for past in pasts if (run := next((run for run in past.runs() if run.by_identity), None))}
    found = {
        past.series: (run, each)
        for past, run in runs.items()
        if (each := [*_new_changes(past, run, check), *_new_findings(past, run, check)])
    }
    if check is not None and not found:
        _refuse_unacceptable(check, list(runs.values()))
    refuse_several_connections(list(found), "there are changes")
    stored = [add_decision(series, "accept", run.stored.period, each, reason) for series, (run, each) in found.items()]
    return Decisions(name, "accept", tuple(stored))


def _new_changes(past: Past, run: PastRun, name: str | None) -> Iterator[Document]:
    """The changes in a run that are not yet accepted, in the form in which a decision stores them."""
    named = [entry for entry in entries(run.document) if name in (None, entry["name"])]
    identities = {entry.get("id") for entry in entries({"checks": named, "metrics": []})}
    for (identity, group), latest in changes_of(run):
        assert latest.change
        is_accepted = any(each.covers(latest) for each in past.accepted.get((identity, group), ()))
        if identity not in identities or is_accepted or latest.change.what == "new level":
            continue
        entry = run.by_identity[identity]
        earlier = (observation_in(each, identity, group) for each in past.runs(run.when))
        accepted = acceptance(Auto(), earlier, latest, Judgement(True, **band_in(entry, group)))
        yield {
            "id": identity,
            "name": entry["name"],
            "group": group,
            "value": None if latest.change.what == "absent" else latest.value,
            "since": str(past.period.at(accepted.since)),
            "factor": accepted.factor,
            "shift": accepted.shift,
        }


def _new_findings(past: Past, run: PastRun, name: str | None) -> Iterator[Document]:
    """The same for the findings of `monitor`."""
    named = [entry for entry in entries(run.document) if name in (None, entry["name"])]
    for entry in {entry.get("id"): entry for entry in entries({"checks": named})}.values():
        earlier = past.accepted.get((entry.get("id", ""), None), ())
        for finding in () if any(each.written > run.stored.written for each in earlier) else acceptable_findings(entry):
            level = {"since": finding["since"], "until": entry["period"], "factor": None, "shift": 0.0}
            yield {"id": entry["id"], "name": entry["name"], "group": None, "finding": finding["message"], **level}


def _refuse_unacceptable(name: str, runs: list[PastRun]) -> None:
    """For a check with nothing to accept: raise an error if its name is unknown, or if it fails for another reason."""
    checks = [(run, entry) for run in runs for entry in entries(run.document) if "status" in entry]
    if not (named := [(run, entry) for run, entry in checks if entry["name"] == name]):
        raise SuiteError(f'the latest run has no check "{name}".{did_you_mean(name, [e["name"] for _, e in checks])}')
    for run, entry in named:
        has_change = acceptable_findings(entry) or any(key[0] == entry.get("id") for key, _ in changes_of(run))
        if run_status(entry) in ("fail", "error") and not has_change:
            raise SuiteError(
                f'cannot accept {name}: {entry["message"]}. Only a change of level under "anomaly: auto", an absent '
                "group or a change that monitor found can be accepted. For anything else, fix the data, edit the "
                "check or snooze it"
            )
