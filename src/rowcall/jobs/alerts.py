"""Decides which webhooks hear of a run. With a history, each hears only of changes."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from rowcall.base.documents import STATUSES, Document, plain
from rowcall.base.errors import RowcallError
from rowcall.base.period import utc_now
from rowcall.jobs.alert_delivery import Due, deliver
from rowcall.jobs.incidents import Audience, Failures, as_checks, failures, has_same_verdicts, news_for
from rowcall.jobs.result import Result
from rowcall.jobs.standing import Standing
from rowcall.outputs.terminal import headline, is_unread
from rowcall.plan.planner import grouped
from rowcall.suite.alert_routes import AlertRoute, with_own_webhook
from rowcall.suite.load import name_of_suite
from rowcall.suite.partial_load import heading_of
from rowcall.suite.suite import environment_history
from rowcall.tracking.locks import locked
from rowcall.tracking.past import Past
from rowcall.tracking.store import RECEIPT, History, Series, read_document, read_runs, unsent, written_at

if TYPE_CHECKING:
    from rowcall.suite.project import Project

_ABOUT_SUITE = ("date", "environment", "owner", "labels", "description", "source")


def send_alerts(results: Sequence[Result]) -> list[Result]:
    """Post the alerts that the results hold: one message for each webhook. A result gets a note for each that fails."""
    sent = [result.replace(due=()) for result in results]
    due = [(index, each) for index, result in enumerate(results) for each in result.due]
    for own in grouped(due, lambda pair: (pair[1].route.webhook, pair[1].route.format)):
        if note := deliver([each for _, each in own]):
            worst = max((index for index, _ in own), key=lambda index: STATUSES.index(results[index].status))
            sent[worst] = sent[worst].with_notes(note)
    return sent


def due_without_history(document: Document, routes: Sequence[AlertRoute]) -> tuple[Due, ...]:
    """Every failure is news to a webhook that cannot be remembered."""
    found = []
    for own in grouped(routes, lambda route: route.channel):
        checks = news_for(_audience(own), document, {}).checks
        found.append(Due(own[0], alert=_alert(document, checks, {}) if checks else None))
    return tuple(found)


def queue_alerts(
    document: Document, past: Past, routes: Sequence[AlertRoute], standing: Standing, accept: Mapping[str, str]
) -> tuple[Due, ...]:
    """Store an alert for each webhook that has news. Call it before storing the run, so that a kill loses no alert.

    A run that `may_be_old` is also a backfill if a later period turns out to have alerted in the meantime.
    `accept` has the command for each check that can be accepted, by its name.
    """
    series, period = past.series, str(past.period)
    last, latest = series.on(period), series.latest()
    is_repeat = bool(last and has_same_verdicts(last[1], document))
    present = str(past.period.at(utc_now()))

    def news(wants: Audience, told: Document, written: int) -> tuple[Failures, list[Document]]:
        # The period's last run has told the webhook, or was a backfill. But the run is compared with the webhook's
        # latest alert if that is about this period, as after a kill, or if it has said something else since.
        is_known = (
            last and is_repeat and told["date"] != period and (written < last[0].written or not standing.is_latest)
        )
        if is_known or (standing.may_be_old and period < told["date"] <= present):
            return told["failing"], []
        # A backfill tells nobody that a check has passed. If the check fails again, that is a new failure.
        mended = {key for key, check in as_checks(document).items() if check.get("since", "") > told["date"]}
        if latest and latest[0].written > written and not is_unread(latest[1]):
            mended |= failures(document).keys() - failures(latest[1]).keys()
        before = {key: each for key, each in told["failing"].items() if key not in mended}
        accepted = {
            identity: each[-1].who for (identity, _), each in past.accepted.items() if each[-1].written > written
        }
        failing, checks = news_for(wants, document, before, accepted, is_repeat, standing.lasting)
        return failing, [each | {"accept": accept[each["name"]]} if each["name"] in accept else each for each in checks]

    loaded = [{"name": "loading the suite", "change": "recovered", "status": "pass"}]
    recoveries = _queue(
        series.history.loading, routes, document, lambda _, told, __: ({}, loaded * len(told["failing"]))
    )
    return recoveries + _queue(series, routes, document, news)


def load_failure(result: Result, file: str, project: "Project | None", history: str | None, backfill: bool) -> Result:
    """Record that a suite cannot be loaded, and give its result the alerts that are due. `history` is `--history`."""
    keys, env = heading_of(file), project.env if project else None
    routes = with_own_webhook(project.active_alerts if project else (), keys.get("webhook"))
    document = result.to_dict() | {key: plain(keys[key]) for key in ("owner", "labels") if key in keys}
    document["environment"] = env
    location = environment_history(history or keys.get("history"), env) or (project and project.active_history)
    if location and (project or os.path.isfile(file) or keys):
        if "name" in keys and result.name == name_of_suite(file):  # or else another suite has that name too
            document["name"] = keys["name"]
        store = History(location, document["name"])
        document |= {"date": str(utc_now().date()), "now": plain(utc_now())}
        try:
            return result.replace(due=_store_load_failure(document, store, () if backfill else routes))
        except RowcallError as error:
            result = result.with_notes(f"the history cannot tell which alerts were sent: {error}")
    return result.replace(due=due_without_history(document, routes))


def _store_load_failure(document: Document, history: History, routes: Sequence[AlertRoute]) -> tuple[Due, ...]:
    # The file may be too broken to say whose it is, so the owners and labels of its latest run count too.
    with suppress(RowcallError):
        for last in read_runs(history, [run.path for run in history.runs()[-1:]]):
            if isinstance(last, dict):
                checks = [{key: each[key] for key in ("owner", "labels") if key in each} for each in last["checks"]]
                document = {key: last[key] for key in ("owner", "labels") if key in last} | document
                document["checks"] = [check for check in checks if check]
    with locked([history.folder]):
        due = _queue(
            history.loading, routes, document, lambda wants, told, _: news_for(wants, document, told["failing"])
        )
        history.loading.add_file("load_errors", document | {"checks": []})
    return due


def _queue(
    series: Series,
    routes: Sequence[AlertRoute],
    document: Document,
    news: Callable[[Audience, Document, int], tuple[Failures, list[Document]]],
) -> tuple[Due, ...]:
    """`news` is given a webhook's audience, its latest alert, and the time at which that was written."""
    due, files = [], series.files("alerts")
    for own in grouped(routes, lambda route: route.channel):
        channel = own[0].channel
        stored = [path for path in files if path.split("/")[-2] == channel]
        latest = next((path for path in reversed(stored) if not path.endswith(RECEIPT)), None)
        told = read_document(latest, date=str, failing=dict) if latest else {"date": "", "failing": {}}
        failing, checks = news(_audience(own), told, written_at(latest) if latest else 0)
        if checks or failing != told["failing"]:
            tags = {} if series.connection == series.history.loading.connection else series.all_tags
            alert = _alert(document, checks, {**tags, **document.get("tags", {})}) if checks else None
            content = {"date": document["date"], "alert": alert, "failing": failing}
            stored.append(series.add_file("alerts", content, channel))
        due.append(Due(own[0], series.history.location, unsent(stored)))
    return tuple(due)


def _audience(routes: Sequence[AlertRoute]) -> Audience:
    return lambda owner, labels, status: any(route.takes(owner, labels, status) for route in routes)


def _alert(document: Document, checks: list[Document], tags: dict[str, str]) -> Document:
    """An alert, as the JSON format sends it."""
    about = {key: document[key] for key in _ABOUT_SUITE if document.get(key)} | ({"tags": tags} if tags else {})
    run = {"suite": document["name"], "status": document["status"], "summary": headline(document)}
    return run | about | {"ran": not is_unread(document), "checks": checks}
