"""The history: a JSON file for each run, in a folder on any storage.

    HISTORY/SUITE/runs/SERIES/PERIOD.NANOSECONDS.RANDOM.json

Files are only ever added, and each appears whole, so runs need no lock. Of a period's runs, the newest counts.
"""

import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import quote

from rowcall.base.documents import FORMAT, Document, dumps, loads
from rowcall.base.errors import SourceError
from rowcall.base.period import Period
from rowcall.sources import storage

_RUN = re.compile(r"/([^/]+)/(\d{4}-\d\d-\d\d(?:T\d\d)?)\.\d+\.\w+\.json")


class StoredRun(NamedTuple):
    """These sort by period, and then by the time of writing."""

    period: str
    series: str
    path: str


class History:
    def __init__(self, location: str, suite: str) -> None:
        self.location = location
        self.folder = f"{location.rstrip('/')}/{_folder_name(suite)}"

    def series(self, tags: Mapping[str, str]) -> "Series":
        return Series(self, digest(sorted(tags.items())) if tags else "untagged")

    def runs(self, series: str = "") -> list[StoredRun]:
        """Every stored run, superseded ones too, oldest first."""
        files = storage.find(f"{self.folder}/runs/{series}".rstrip("/"))
        named = ((_RUN.fullmatch(file.path, file.path.rfind("/", 0, file.path.rfind("/"))), file) for file in files)
        return sorted(StoredRun(found[2], found[1], file.path) for found, file in named if found)


class Series:
    """The runs with one set of tags. What it has listed and read is remembered, which makes a backfill cheap."""

    def __init__(self, history: History, name: str) -> None:
        self.history, self.name = history, name
        self._paths: dict[str, str] | None = None  # by period
        self._documents: dict[str, Document] = {}

    def add(self, period: Period, document: Document) -> None:
        path = f"{self.history.folder}/runs/{self.name}/{period}.{time.time_ns():020}.{os.urandom(4).hex()}.json"
        write_document(path, document)
        if self._paths is not None:
            self._paths[str(period)], self._documents[path] = path, document

    def before(self, period: Period, most: int) -> list[Document]:
        """The latest runs of earlier periods of the same length, oldest first. SourceError names a damaged one."""
        if self._paths is None:
            self._paths = {run.period: run.path for run in self.history.runs(self.name)}
        now = str(period)
        earlier = sorted(each for each in self._paths if each < now and len(each) == len(now))
        paths = [self._paths[each] for each in earlier[max(len(earlier) - most, 0) :]]
        unread = [path for path in paths if path not in self._documents]
        for path, found in zip(unread, read_runs(unread), strict=True):
            if isinstance(found, SourceError):
                raise found
            self._documents[path] = found
        return [self._documents[path] for path in paths]


def newest(runs: Iterable[StoredRun]) -> list[StoredRun]:
    """Of sorted runs, those that are not superseded."""
    return list({run[:2]: run for run in runs}.values())


def read_runs(paths: Sequence[str]) -> list[Document | SourceError]:
    """Each run's document, or else what is wrong with its file."""

    def one(path: str) -> Document | SourceError:
        try:
            document = read_document(path, name=str, status=str, date=str, checks=list, metrics=list)
            if all(isinstance(each, dict) and "name" in each for each in document["checks"] + document["metrics"]):
                return document
            return _damaged(path)
        except SourceError as error:
            return error

    if not paths or storage.is_local(paths[0]):
        return list(map(one, paths))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(one, paths))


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


def _folder_name(suite: str) -> str:
    """The suite's name where that is safe on every storage; else as much of it as is, and a digest."""
    if re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", suite, re.A):
        return suite
    return f"{re.sub(r'%..|[.~]', '_', quote(suite, safe=''))[:80]}-{digest(suite)[:8]}"
