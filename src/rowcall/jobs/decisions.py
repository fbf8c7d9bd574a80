"""What `accept` and `snooze` share: which series they are about, and what they return."""

import os
from collections.abc import Mapping, Sequence

from rowcall.base.documents import FORMAT, Document
from rowcall.base.errors import SuiteError
from rowcall.base.period import Period
from rowcall.base.record import Record
from rowcall.base.secrets import redact_url
from rowcall.base.wording import listing, printable
from rowcall.jobs.history import locate
from rowcall.outputs.history import decision_text
from rowcall.plan.planner import grouped
from rowcall.suite.suite import Suite
from rowcall.tracking.all_series import read_listed, series_in
from rowcall.tracking.connections import TAG
from rowcall.tracking.past import Past
from rowcall.tracking.store import Series

_LATEST_RUNS = 64  # how many runs of each folder are read to find its series


class Decisions(Record):
    """What `accept` or `snooze` stored: a decision for each series that it applied to."""

    name: str
    """The suite's name."""
    action: str
    """`accept` or `snooze`."""
    decisions: tuple[Document, ...]
    """A document for each decision, with `who`, `when` and `reason`."""

    def to_dict(self) -> Document:
        """The result document."""
        return {"format": FORMAT, "command": self.action, "name": self.name, "decisions": list(self.decisions)}

    def __str__(self) -> str:
        lines = [decision_text(each, self.name) for each in self.decisions]
        lines = lines or ["nothing to accept: the latest run has no change of level and no absent group"]
        return "\n".join(printable(f"{self.name}: {line}") for line in lines)


def latest_series(
    suite: Suite | str | os.PathLike[str],
    history: str | os.PathLike[str] | None,
    tags: Mapping[str, object] | None,
    env: str | None,
) -> tuple[str, list[Past]]:
    """The suite's name, and each series that has the tags, up to its latest run. Its own connection is preferred."""
    store, loaded = locate(suite, history, env)
    wanted = {key: str(value) for key, value in (tags or {}).items()}
    recent = sorted(run for runs in grouped(store.runs(), lambda run: run.folder) for run in runs[-_LATEST_RUNS:])
    latest = series_in(read_listed(store, recent, wanted))
    if not latest:
        raise SuiteError(
            f"{redact_url(store.location)} has no runs of {store.suite}{' with those tags' * bool(wanted)}"
        )
    if loaded and loaded.data and loaded.data.has_location and TAG not in wanted:
        own = store.connection_of(loaded.data)
        latest = {series: period for series, period in latest.items() if series.connection == own} or latest
    periods = {series: Period.parse(run[0].period) for series in latest if (run := series.latest())}
    return store.suite, [Past(series, period.at(period.end)) for series, period in periods.items()]


def refuse_several_connections(found: Sequence[Series], subject: str) -> None:
    """A decision about a copy for development must not hold in production."""
    if len(connections := sorted({series.connection for series in found})) > 1:
        raise SuiteError(f"{subject} on {listing(connections)}: choose one, as in --tag {TAG}={connections[0]}")
