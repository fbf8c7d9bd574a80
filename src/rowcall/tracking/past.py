"""What earlier runs found for a metric."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from itertools import islice, tee
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from rowcall.base.documents import Document
from rowcall.base.errors import CheckError, SourceError
from rowcall.base.period import Period
from rowcall.base.secrets import redact_url
from rowcall.tracking.changes import SPARE_RUNS, Accepted, Change, Observation, ReferenceRuns, is_gross, reference_runs
from rowcall.tracking.decisions import acceptances
from rowcall.tracking.store import Series, StoredRun
from rowcall.tracking.strategies import Judgement
from rowcall.tracking.verdicts import Entry


class PastRun(NamedTuple):
    stored: StoredRun
    document: Document
    when: datetime
    by_identity: Mapping[str, Entry]
    seen: dict[str, Observation]  # what `observation_in` has worked out for the metrics that have no groups

    @classmethod
    def of(cls, stored: StoredRun, document: Document) -> "PastRun":
        """If several checks measure the same thing, the one that `auto` judged represents them all."""
        valued = (entry for entry in entries(document) if entry.get("value") is not None and "id" in entry)
        ranked = sorted(valued, key=lambda each: ("change" in each or "changes" in each, "anomalous" in each))
        when = datetime.fromisoformat(document["date"])
        return cls(stored, document, when, {each["id"]: each for each in ranked}, {})


# Each series' parsed runs, by path. They are cached because every period of a backfill reads nearly the same ones.
_parsed_runs: "WeakKeyDictionary[Series, dict[str, PastRun]]" = WeakKeyDictionary()


class Past:
    """The runs of a series that came before a period."""

    def __init__(self, series: Series, period: Period) -> None:
        self.series, self.period, self.location = series, period, redact_url(series.history.location)
        self.read: dict[str, PastRun] = {}  # by path, the runs that have been asked for
        self.to_save: dict[str, Callable[[], None]] = {}  # by place, what checks want stored with this run
        self._walks: dict[datetime, Iterator[PastRun]] = {}

    def runs(self, before: datetime | None = None) -> Iterator[PastRun]:
        """The earlier runs, the latest first. They are cached, since each group of a check asks for the same ones."""
        before = before or self.period.start
        if before not in self._walks:
            self._walks[before] = tee(self._walk(before), 1)[0]
        for run in copy(self._walks[before]):
            if isinstance(run, SourceError):
                raise CheckError(str(run)) from run
            yield run

    def _walk(self, before: datetime) -> Iterator[Any]:
        parsed = _parsed_runs.setdefault(self.series, {})
        try:
            for stored, document in self.series.before(self.period.at(before)):
                if stored.path not in parsed:
                    parsed[stored.path] = PastRun.of(stored, document)
                yield self.read.setdefault(stored.path, parsed[stored.path])
        except SourceError as error:
            yield error

    def points(self, identity: str, group: str | None, runs: int) -> list[tuple[datetime, float]]:
        """The numbers that the latest runs have for a metric (see `Check.identity`), oldest first."""
        found = [(run.when, value_in(run.by_identity[identity], group)) for run in self.runs_with_value(identity, runs)]
        return [(when, value) for when, value in reversed(found) if value is not None]

    def runs_with_value(self, identity: str, most: int) -> Iterator[PastRun]:
        """The latest runs that have a value for a metric. Runs with no data do not count towards `most`."""
        return islice((run for run in islice(self.runs(), most + SPARE_RUNS) if identity in run.by_identity), most)

    def reference_runs(self, identity: str, group: str | None, runs: int) -> ReferenceRuns:
        """The latest runs that are no part of a gross change."""

        def earlier(before: datetime) -> Iterator[Observation]:
            return (observation_in(run, identity, group) for run in self.runs(before))

        return reference_runs(earlier, self.accepted.get((identity, group), ()), self.period.start, runs)

    @cached_property
    def accepted(self) -> Mapping[tuple[str, str | None], list[Accepted]]:
        try:
            return acceptances(self.series, self.period.hourly)
        except SourceError as error:
            raise CheckError(str(error)) from error


def value_in(entry: Entry, group: str | None) -> Any:
    """The entry's number, or that of one of its groups."""
    value = entry.get("value")
    if group is not None:
        value = value.get(group) if isinstance(value, dict) else None
    return value if is_number(value) else None


def band_in(entry: Entry, group: str | None) -> Mapping[str, Any]:
    return (entry.get("band") if group is None else entry.get("bands", {}).get(group)) or {}


def observation_in(run: PastRun, identity: str, group: str | None) -> Observation:
    if group is not None:  # there may be too many groups to keep
        return _observation_in(run, identity, group)
    if identity not in run.seen:
        run.seen[identity] = _observation_in(run, identity, None)
    return run.seen[identity]


def _observation_in(run: PastRun, identity: str, group: str | None) -> Observation:
    entry = run.by_identity.get(identity, {})
    value, band = value_in(entry, group), band_in(entry, group)
    stored = entry.get("change") if group is None else entry.get("changes", {}).get(group)
    change = Change(stored["what"], datetime.fromisoformat(stored["since"])) if stored else None
    if "connection" not in run.document and value is not None and band:  # release 0.1.0 stored only its verdict
        unusual = entry.get("anomalous") if group is None else group in entry.get("anomalous", ())
        if unusual:
            change = Change("gross" if is_gross(value, Judgement(True, **band)) else "small", run.when)
    return Observation(
        run.when, value, band.get("expected"), change, run.stored.written, bool(entry), _rows_in(entry, group)
    )


def changes_of(run: PastRun) -> Iterator[tuple[tuple[str, str | None], Observation]]:
    """A run's values that are part of a change, each with its metric's identity and its group."""
    for identity, entry in run.by_identity.items():
        unusual = entry.get("anomalous")
        for group in dict.fromkeys([*unusual, *entry.get("changes", ())]) if isinstance(unusual, list) else [None]:
            if (seen := observation_in(run, identity, group)).change:
                yield (identity, group), seen


def _rows_in(entry: Entry, group: str | None) -> int | None:
    if group is None or not isinstance(entry.get("value"), dict):
        return None
    if group not in entry["value"]:
        return 0
    rows: int | None = entry.get("group_rows", entry["value"] if entry.get("kind") == "row_count" else {}).get(group)
    return rows


def is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def entries(document: Entry) -> Iterator[Entry]:
    """A run's checks and metrics, and the checks inside them."""
    for entry in [*document["checks"], *document.get("metrics", ())]:
        yield entry
        if "checks" in entry:
            yield from entries(entry)
