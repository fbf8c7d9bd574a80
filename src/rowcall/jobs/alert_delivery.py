"""Posts alerts. All that are due for one webhook go in one message, so a database that is down is one message.

With a history, an alert is stored before it is sent. A receipt is stored beside it once it is delivered, and an alert
that has none is sent by the next run.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rowcall.base.documents import FORMAT, Document
from rowcall.base.errors import RowcallError, SourceError
from rowcall.outputs.webhook import post
from rowcall.sources import storage
from rowcall.suite import variables
from rowcall.suite.alert_routes import AlertRoute
from rowcall.tracking.locks import locked
from rowcall.tracking.store import RECEIPT, read_document, unsent, write_document, written_at


class Due(NamedTuple):
    """What one run has for one webhook."""

    route: AlertRoute
    history: str | None = None
    stored: Sequence[str] = ()  # the alert files that had no receipt
    alert: Document | None = None  # an alert that is in no history


def deliver(due: Sequence[Due]) -> str | None:
    """Post what is due for one webhook. Returns a note if something went wrong."""
    route, histories = due[0].route, [each.history for each in due if each.history and each.stored]
    later = ". The next run will send it" * bool(histories)
    if problem := _missing_address(route):
        return (
            f"the webhook{_whose(route)} gets no alerts: {problem}"
            + ". They will wait in the history until it is set" * bool(later)
        )
    note, waiting = None, {}
    try:
        with locked(histories):
            for path in _still_unsent(due):
                try:
                    waiting[path] = read_document(path).get("alert")
                except SourceError as error:  # one damaged file must not hold back the alerts of every suite
                    note = f"an alert was not sent: {error}"
            if alerts := list(_without_repeats([*waiting.values(), *(each.alert for each in due)])):
                try:
                    post(alerts, route.webhook, route.format, route.report_url)
                except RowcallError as error:
                    return f"the webhook message{_whose(route)} was not delivered: {error}{later}"
            for path in waiting:
                write_document(path.removesuffix(".json") + RECEIPT, {"format": FORMAT})
    except RowcallError as error:
        return f"the history could not keep track of alerts, so one may come late or twice: {error}"
    return note


def _still_unsent(due: Sequence[Due]) -> list[str]:
    """The folders are listed again, since another run may have sent these alerts by now, or added later ones."""
    folders = {path.rpartition("/")[0] for each in due for path in each.stored}
    files = [file.path for folder in folders for file in storage.find(folder) if "/." not in file.path[len(folder) :]]
    return sorted(unsent(files), key=written_at)


def _without_repeats(alerts: Sequence[Document | None]) -> Iterator[Document]:
    """Two variables may hold one address. And where there are no locks, two runs may each store the same alert."""
    latest: dict[str, Document] = {}
    for alert in filter(None, alerts):
        if alert != latest.get(series := f"{alert['suite']} {alert.get('tags')}"):
            latest[series] = alert
            yield alert


def _missing_address(route: AlertRoute) -> str | None:
    try:
        variables.filled(route.webhook)
    except RowcallError as error:
        return str(error)
    return None if route.webhook.strip() else "its address is empty"


def _whose(route: AlertRoute) -> str:
    """Tells a project's webhooks apart, since their addresses are secret."""
    filters = {"owner": ", ".join(route.owner), "label": ", ".join(route.label), "severity": route.severity}
    given = [f"{key} {value}" for key, value in filters.items() if value]
    return f" for {' and '.join(given)}" if given else ""
