"""Chooses a table's version by the files of its log. It needs no library, so that Spark's driver can do it too."""

import gzip
import json
import re
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from rowcall.base.documents import Document
from rowcall.base.errors import SourceError
from rowcall.base.secrets import redact_url
from rowcall.sources import storage
from rowcall.sources.snapshots.base import moment
from rowcall.sources.source import Source
from rowcall.sources.storage import File

EPOCH = datetime(1970, 1, 1)
_DELTA_FILE = re.compile(
    r"/_delta_log/(\d{20})\.(?:json|(checkpoint)(?:\.\d{10}\.(\d{10})|\.[\w-]+)?\.(?:parquet|json))$"
)
_METADATA_FILE = re.compile(r"/metadata/v?(\d+)[^/]*\.metadata\.json(?:\.gz)?$")


def root_of(source: Source) -> str:
    return (source.path or "").removeprefix("file://").rstrip("/")


class DeltaLog:
    def __init__(self, source: Source, listed: Sequence[File]) -> None:
        self.source, self.title = source, f"the Delta table {source}"
        self.commits: dict[int, File] = {}
        parts: dict[tuple[int, int], list[File]] = defaultdict(list)
        start = len(root_of(source))
        for file in listed:
            if found := _DELTA_FILE.match(file.path, start):
                if found[2]:
                    parts[int(found[1]), int(found[3] or 1)].append(file)
                else:
                    self.commits[int(found[1])] = file
        self.checkpoints = {version: files for (version, count), files in parts.items() if len(files) >= count}
        self.versions = sorted({*self.commits, *self.checkpoints})

    def chosen_version(self) -> int:
        source = self.source
        if not self.versions:
            raise SourceError(f"{source} is not a Delta table: it has no commit in _delta_log")
        if source.branch:
            raise SourceError(f'{self.title} has no branch "{source.branch}": only Iceberg tables have branches')
        if when := source.as_of_time:
            commits = sorted(self.commits) or self.versions
            if not (later := bisect_right(commits, when, key=self.time_of)):
                oldest = f"its oldest, {commits[0]}, is from {moment(self.time_of(commits[0]))}"
                raise SourceError(f"{self.title} has no version as of {moment(when)}: {oldest}")
            return commits[later - 1]
        if source.version is None:
            return self.versions[-1]
        if not (source.version.isdecimal() and int(source.version) in self.versions):
            known = f"its log has {self.versions[0]} to {self.versions[-1]}"
            raise SourceError(f"{self.title} has no version {source.version}: {known}")
        return int(source.version)

    def files_for(self, version: int) -> list[File]:
        """The last checkpoint up to that version, and the commits from there on."""
        checkpoint = max((each for each in self.checkpoints if each <= version), default=-1)
        for each in range(checkpoint + 1, version + 1):
            if each not in self.commits:
                raise SourceError(
                    f"version {version} of {self.title} needs _delta_log/{each:020}.json, which is missing"
                )
        commits = [self.commits[each] for each in range(checkpoint, version + 1) if each in self.commits]
        return self.checkpoints.get(checkpoint, []) + commits

    def time_of(self, version: int) -> datetime:
        """As Delta defines it: the time in the commit, if the table records those, or else the time of its file."""
        if version not in self.commits:
            return EPOCH + timedelta(milliseconds=self.checkpoints[version][0].modified // 10**6)
        file = self.commits[version]
        with storage.open_file(file.path) as opened, suppress(ValueError, LookupError, TypeError):
            return EPOCH + timedelta(milliseconds=json.loads(opened.readline())["commitInfo"]["inCommitTimestamp"])
        return EPOCH + timedelta(milliseconds=file.modified // 10**6)

    def name_of(self, version: int) -> Document:
        return {"format": "delta", "version": version, "time": moment(self.time_of(version))}


def newest_metadata(source: Source, listed: Sequence[File]) -> str:
    """The metadata file of an Iceberg table that is given by its folder, or by that file."""
    root = root_of(source)
    if len(listed) == 1 and listed[0].path == root:
        return root
    numbers = {file: int(found[1]) for file in listed if (found := _METADATA_FILE.match(file.path, len(root)))}
    if not numbers:
        raise SourceError(f"{source} is not an Iceberg table: it has no numbered file in metadata/*.metadata.json")
    highest = max(numbers.values())
    newest, *rivals = (file for file, number in numbers.items() if number == highest)
    # A table that was dropped and made again starts its numbers afresh, beside the files of the old one.
    latest = max(numbers, key=lambda file: (file.modified, numbers[file]))
    if not rivals and latest != newest and _updated(latest) > _updated(newest):
        rivals = [latest]
    if rivals:
        both = " or ".join(storage.file_name(file.path) for file in (newest, rivals[0]))
        raise SourceError(
            f"only its catalog knows whether {both} is the current metadata of the Iceberg table {source}. "
            'Give "catalog" and "table", or the path of that file'
        )
    return newest.path


def metadata_text(path: str) -> bytes:
    with storage.open_file(path) as opened:
        data = opened.read()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def _updated(file: File) -> int:
    try:
        return int(json.loads(metadata_text(file.path))["last-updated-ms"])
    except (ValueError, LookupError, TypeError, OSError, EOFError, zlib.error) as error:
        raise SourceError(f"{redact_url(file.path)} is cut off or damaged") from error
