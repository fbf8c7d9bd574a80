"""Finds out whether an output would overwrite, or become part of, the files that a run reads."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import takewhile

from rowcall.base.errors import SourceError
from rowcall.base.secrets import redact_url
from rowcall.sources import storage
from rowcall.sources.dated import on_any_date
from rowcall.sources.files import is_data
from rowcall.sources.storage.patterns import covers

_TABLE_LOGS = {"_delta_log", "_spark_metadata", ".hoodie"}  # hidden names that are part of a table all the same
_Identity = tuple[int, int]  # a file's device and inode, which every link to it shares


class Inputs(tuple[str, ...]):
    """Files, folders and globs, in which `{date:…}` stands for every date.

    They are looked at once, so thousands of outputs can be held against thousands of inputs.
    """

    @classmethod
    def of(cls, locations: Iterable[str]) -> "Inputs":
        return locations if isinstance(locations, cls) else cls(locations)

    def conflict(self, output: str, thorough: bool = False) -> str | None:
        """In words, how the output would replace an input, or be read as one by a later run. None if it would not.

        Only a `thorough` search looks for links among the files of every date.
        """
        path = _canonical(output)
        parts = path.split("/")
        near = [each for end in range(len(parts) + 1) for each in self._patterns.get(tuple(parts[:end]), ())]
        own = _identity(path) if os.path.isfile(path) else None
        is_linked = own and (own in self._files or (thorough and own in self._files_of_every_date))
        if is_linked or any(path == pattern for _, pattern in near):
            return "it is an input of this run, or one of its row files"
        for location, pattern in near:
            is_part = is_data(storage.File(path, 0, 0), pattern) or _TABLE_LOGS.intersection(parts)
            if is_part and covers(pattern.split("/"), parts, or_literally=True):
                return f"it would be read as part of {redact_url(location)}. Choose another place"
        return None

    @cached_property
    def _patterns(self) -> dict[tuple[str, ...], list[tuple[str, str]]]:
        """Each location with each of its globs, by the parts of the glob's path that come before any wildcard."""
        found = defaultdict(list)
        for location in self:
            for pattern in map(_canonical, on_any_date(location)):
                fixed = takewhile(lambda part: not re.search(r"[*?\[]", part), pattern.split("/"))
                found[tuple(fixed)].append((location, pattern))
        return found

    @cached_property
    def _files(self) -> set[_Identity]:
        return _local_files(each for each in self if on_any_date(each) == [each])

    @cached_property
    def _files_of_every_date(self) -> set[_Identity]:
        return _local_files(glob for each in self for glob in on_any_date(each) if glob != each)


def is_same_place(one: str, other: str) -> bool:
    return _canonical(one) == _canonical(other)


def _canonical(location: str) -> str:
    """The location in a standard form, so that two spellings of it compare equal."""
    if storage.is_local(location):
        return os.path.realpath(location.removeprefix("file://"))
    scheme, _, path = location.partition("://")
    if scheme.lower() in storage.AZURE_SCHEMES:  # `az://` leaves the account out, so any account may be the same
        scheme, path = "az", re.sub("^([^/@]*)@[^/]*", r"\1", path)
    return f"{re.sub('^s3[an]$', 's3', scheme.lower())}://{os.path.normpath(path)}"


def _local_files(globs: Iterable[str]) -> set[_Identity]:
    found: set[_Identity] = set()
    for glob in filter(storage.is_local, globs):
        with suppress(SourceError):
            found.update(filter(None, (_identity(file.path) for file in storage.find(glob) if is_data(file, glob))))
    return found


def _identity(path: str) -> _Identity | None:
    with suppress(OSError):
        found = os.stat(path)
        return found.st_dev, found.st_ino
    return None
