"""The history: a JSON file for each run, decision and alert, in a folder on any storage.

    HISTORY/SUITE/runs/SERIES/PERIOD.NANOSECONDS.RANDOM.json
    HISTORY/SUITE/decisions/SERIES/NANOSECONDS.RANDOM.json
    HISTORY/SUITE/alerts/SERIES/WEBHOOK/NANOSECONDS.RANDOM.json
    HISTORY/SUITE/load_errors/SERIES/NANOSECONDS.RANDOM.json

Files are only ever added, and each appears whole, so runs need no lock. Of a period's runs, the newest counts.

SERIES is a digest of the tags and the connection. Release 0.1.0 left the connection out, so its folders may hold runs
of several. Those stay where they are, and each counts in the series of the connection that its `source` names.
"""

import os
import re
import time
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from hashlib import sha256
from typing import Literal, NamedTuple
from urllib.parse import quote

from rowcall.base.documents import FORMAT, Document, dumps, loads
from rowcall.base.errors import SourceError
from rowcall.base.period import BATCH_PERIOD, Period, utc_now
from rowcall.sources import storage
from rowcall.sources.source import Source
from rowcall.sources.working_copies import for_each
from rowcall.tracking.connections import LOCAL, TAG, UNKNOWN, connection_of, stored_connection

_RUN = re.compile(rf"/([^/]+)/(\d{{4}}-\d\d-\d\d(?:T\d\d)?|{BATCH_PERIOD})\.(\d+)\.\w+\.json")
RECEIPT = ".sent.json"  # the ending of the file that is added beside an alert once it is delivered
OVERTAKES = "overtakes"  # the key that marks a run which counts as the latest, although a later period was stored
FileKind = Literal["decisions", "alerts", "load_errors"]
LONGEST_LAG = timedelta(days=30)  # a run that comes this long after its period has ended overtakes no other
_READ_AHEAD = 32  # how many periods are read at once, since remote files are read in parallel


class StoredRun(NamedTuple):
    """These sort by period, and then by the time of writing."""

    period: str
    written: int  # nanoseconds since 1970
    folder: str
    path: str


class History:
    def __init__(self, location: str, suite: str, base: str = "", identities: Mapping[str, str] | None = None) -> None:
        """Relative paths in stored sources start from `base`. `identities` has today's identity for a stored one."""
        self.location, self.suite, self.base, self.identities = location, suite, base, identities or {}
        self.folder = f"{location.rstrip('/')}/{folder_name(suite)}"
        self._connections: dict[str, str | None] = {}

    def series(self, tags: Mapping[str, str], connection: str = LOCAL) -> "Series":
        return Series(self, {key: value for key, value in tags.items() if key != TAG}, tags.get(TAG, connection))

    def series_of(self, source: Source, tags: Mapping[str, str]) -> "Series":
        """The series that a run on the source belongs to."""
        series = self.series(tags, self.connection_of(source))
        if source.connection and TAG not in tags and (address := connection_of(source, self.location)):
            series.former = self.series(tags, address) if address != series.connection else None
        return series

    @property
    def loading(self) -> "Series":
        """Holds the errors and alerts of a suite that cannot be loaded, whose real series cannot be known."""
        return Series(self, {}, "not loaded")

    def runs(self, folder: str = "") -> list[StoredRun]:
        """Every stored run, superseded ones too, oldest first."""
        files = storage.find(f"{self.folder}/runs/{folder}".rstrip("/"))
        named = ((_RUN.fullmatch(file.path, file.path.rfind("/", 0, file.path.rfind("/"))), file) for file in files)
        return sorted(StoredRun(found[2], int(found[3]), found[1], file.path) for found, file in named if found)

    def with_identities(self, document: Document) -> Document:
        """A stored run or decision, whose checks and metrics have been given today's identities."""
        for entry in (*document.get("checks", ()), *document.get("metrics", ())):
            if entry.get("id") in self.identities:
                entry["id"] = self.identities[entry["id"]]
            self.with_identities(entry)
        return document

    def connection_of(self, source: Source) -> str:
        """A project's connection goes by its name, so that a failover changes nothing."""
        return source.connection.name if source.connection else connection_of(source, self.location) or UNKNOWN

    def connection(self, run: Document) -> str | None:
        """The connection that a stored run read from, or None if that cannot be told."""
        if named := run.get(TAG) or run.get("tags", {}).get(TAG):
            return str(named)
        source = run.get("source", "")
        if source not in self._connections:
            self._connections[source] = stored_connection(source, self.base, self.location)
        return self._connections[source]


class Series:
    """The runs with one set of tags, on one connection. Documents are cached, so a backfill reads each once."""

    def __init__(self, history: History, tags: Mapping[str, str], connection: str) -> None:
        self.history, self.tags, self.connection = history, tags, connection
        self.all_tags = tags if connection == LOCAL else {**tags, TAG: connection}
        self.name = _series_name(self.all_tags)
        self.former: Series | None = None  # the series that it continues, from before a project named its connection
        self._documents: dict[str, Document | SourceError] = {}

    @cached_property
    def _runs(self) -> dict[str, list[StoredRun]]:
        """The files that may belong to this series, by period and oldest first."""
        found: dict[str, list[StoredRun]] = {}
        runs = self.history.runs(self.name)
        if self.former:
            start = min((run.written for run in runs), default=time.time_ns())
            runs += (run for each in self.former._runs.values() for run in each if run.written < start)
        elif self.name != _series_name(self.tags):
            runs += self.history.runs(_series_name(self.tags))
        for run in sorted(runs):
            found.setdefault(run.period, []).append(run)
        return found

    def add(self, period: Period, document: Document) -> None:
        written, document = time.time_ns(), document | {TAG: self.connection}
        path = f"{self.history.folder}/runs/{self.name}/{period}.{_file_name(written)}"
        write_document(path, document)
        if "_runs" in vars(self):
            self._runs.setdefault(str(period), []).append(StoredRun(str(period), written, self.name, path))
            self._documents[path] = document

    def before(self, period: Period) -> Iterator[tuple[StoredRun, Document]]:
        """The runs of earlier periods of the same length, the latest first. SourceError names a damaged one."""
        now = str(period)
        periods = sorted([stored for stored in self._runs if len(stored) == len(now)])
        for index in reversed(range(bisect_left(periods, now))):
            if self._runs[periods[index]][-1].path not in self._documents:
                self._read([self._runs[each][-1] for each in periods[max(index - _READ_AHEAD, 0) : index + 1]])
            if found := self.on(periods[index]):
                yield found

    def on(self, period: str) -> tuple[StoredRun, Document] | None:
        """The newest run of a period, which supersedes the others."""
        for run in reversed(self._runs.get(period, ())):
            if run.path not in self._documents:
                self._read([run])
            if isinstance(document := self._documents[run.path], SourceError):
                raise document
            if self.history.connection(document) in (self.connection, self.former and self.former.connection, None):
                return run, document
        return None

    def is_past(self, period: Period) -> bool:
        """Whether it is not recent, and a later period is stored. One in the future may be a typo, and is left out."""
        own, now = str(period), str(period.at(utc_now()))
        later = (each for each in self._runs if len(each) == len(own) and each > own and not own <= now < each)
        return not period.is_recent(utc_now()) and any(map(self.on, later))

    def after(self, period: Period) -> Document | None:
        """The run of the last period after this one."""
        later = (each for each in self._periods() if each > str(period))
        return next((found[1] for found in map(self.on, later) if found), None)

    def ran_during(self, period: Period) -> bool:
        """Whether the period was checked before it had ended."""
        return any(time_of(run.written) < period.end for run in self._runs.get(str(period), ()))

    def keeps_pace(self, period: Period, now: datetime) -> bool:
        """Whether the stored period before it was checked as late as this one is now, to within half a period."""
        own = str(period)
        if not (before := max((each for each in self._runs if len(each) == len(own) and each < own), default="")):
            return False
        then = now - (period.start - Period.parse(before).start)
        return any(abs(time_of(run.written) - then) < (period.end - period.start) / 2 for run in self._runs[before])

    def latest(self) -> tuple[StoredRun, Document] | None:
        """See `latest_of`. Only the runs that could be the latest are read."""
        if not (last := next(filter(None, map(self.on, self._periods() or sorted(self._runs, reverse=True))), None)):
            return None
        since = [runs[-1] for runs in self._runs.values() if runs[-1].written > last[0].written]
        recent = [run.period for run in since if time_of(run.written) - Period.parse(run.period).end < LONGEST_LAG]
        return latest_of([*filter(None, map(self.on, recent)), last])

    def _periods(self) -> list[str]:
        """The last first. One that is later than tomorrow may be a typo, and is left out."""
        last = f"{utc_now().date() + timedelta(days=1)}T24"
        return sorted((each for each in self._runs if each < last), reverse=True)

    def other_connections(self, period: Period) -> list[str]:
        """The other connections with these tags that had runs before this series began, the most recent first."""
        start = next((stored for stored in sorted(self._runs) if self.on(stored)), str(period))
        folders: dict[str, list[StoredRun]] = {}
        for run in self.history.runs():
            folders.setdefault(run.folder, []).extend([run] if run.period <= start else [])
        found: dict[str | None, list[str]] = {}
        for folder, runs in folders.items():
            is_mixed = folder == _series_name(self.tags)
            self._read(sample := runs[-_READ_AHEAD:] if is_mixed else runs[-1:])
            for run in sample:
                if isinstance(document := self._documents[run.path], SourceError):
                    continue
                if self.history.series(document.get("tags", {})).tags == self.tags:
                    periods = [run.period] if is_mixed else [run.period for run in runs]
                    found.setdefault(self.history.connection(document), []).extend(periods)
        ranked = sorted(found, key=lambda each: (max(found[each]), len(found[each])), reverse=True)
        return [
            each for each in ranked if each and each not in (self.connection, self.former and self.former.connection)
        ]

    def files(self, kind: FileKind) -> list[str]:
        """The paths of the series' files of one kind, oldest first. Alerts are so within each webhook's folder."""
        found = storage.find(f"{self.history.folder}/{kind}/{self.name}")
        earlier = self.former.files(kind) if self.former and kind == "decisions" else []
        return earlier + [file.path for file in found if re.search(r"/\d{20}\.[\w.]+\.json$", file.path)]

    def add_file(self, kind: FileKind, content: Document, folder: str = "") -> str:
        path = "/".join(filter(None, [self.history.folder, kind, self.name, folder, _file_name(time.time_ns())]))
        write_document(path, {"format": FORMAT, **content})
        return path

    def _read(self, runs: Sequence[StoredRun]) -> None:
        unread = [run.path for run in runs if run.path not in self._documents]
        self._documents.update(zip(unread, read_runs(self.history, unread), strict=True))


def latest_of(runs: Sequence[tuple[StoredRun, Document]]) -> tuple[StoredRun, Document]:
    """The run that says how a series stands now: that of the last period, or one that has overtaken it since."""
    return max([*(each for each in runs if each[1].get(OVERTAKES)), runs[-1]], key=lambda each: each[0].written)


def unsent(alerts: Sequence[str]) -> list[str]:
    """The alert files that have no receipt."""
    sent = {path.removesuffix(RECEIPT) for path in alerts if path.endswith(RECEIPT)}
    return [path for path in alerts if not path.endswith(RECEIPT) and path.removesuffix(".json") not in sent]


def written_at(path: str) -> int:
    """When one of a series' `files` was written, in nanoseconds since 1970."""
    return int(path.rpartition("/")[2].partition(".")[0])


def time_of(written: int) -> datetime:
    """Nanoseconds since 1970, as a time in UTC."""
    return datetime(1970, 1, 1) + timedelta(seconds=written // 10**9)


def read_runs(history: History, paths: Sequence[str]) -> list[Document | SourceError]:
    """Each run's document, or else what is wrong with its file."""

    def one(path: str) -> Document | SourceError:
        try:
            document = read_document(path, name=str, status=str, date=str, checks=list, metrics=list)
            if all(isinstance(each, dict) and "name" in each for each in document["checks"] + document["metrics"]):
                return history.with_identities(document)
            return _damaged(path)
        except SourceError as error:
            return error

    return for_each(one, paths, at_once=bool(paths) and not storage.is_local(paths[0]), threads=16)


def write_document(location: str, document: Document) -> None:
    with storage.writing(location) as draft, open(draft, "w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(dumps(document))


def read_document(location: str, **keys: type) -> Document:
    """A stored document, which must have keys of those types."""
    try:
        with storage.open_file(location) as file:
            document = loads(file.read())
    except (ValueError, RecursionError) as error:
        raise _damaged(location) from error
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise _damaged(location)
    if document["format"] > FORMAT:
        raise SourceError(f"{location} has format {document['format']}, from a newer rowcall: upgrade to read it")
    if not all(isinstance(document.get(key), wanted) for key, wanted in keys.items()):
        raise _damaged(location)
    return document


def digest(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:16]


def _damaged(location: str) -> SourceError:
    return SourceError(f"{location} is damaged: remove it, or restore it from a backup")


def _series_name(tags: Mapping[str, str]) -> str:
    return digest(sorted(tags.items())) if tags else "untagged"


def _file_name(written: int) -> str:
    return f"{written:020}.{os.urandom(4).hex()}.json"


def folder_name(suite: str) -> str:
    """The suite's name if that is safe on every storage. Otherwise its safe characters, followed by a digest."""
    if re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", suite, re.A):
        return suite
    return f"{re.sub(r'%..|[.~]', '_', quote(suite, safe=''))[:80]}-{digest(suite)[:8]}"
