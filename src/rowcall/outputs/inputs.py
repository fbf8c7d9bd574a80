"""Keeps outputs off the files that a run reads."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase

from rowcall.base.errors import RowcallError, SourceError
from rowcall.sources import storage
from rowcall.sources.files import is_data


def refuse_input(output: str, inputs: Iterable[str]) -> None:
    """Raise if the output would replace an input, or be read as one by the next run. Inputs may be folders or globs."""
    place = _settled(output)
    for location in inputs:
        pattern = _settled(location)
        if place == pattern or _is_linked(place, location):
            raise RowcallError(f"cannot write {output}: it is an input of this run, or one of its row files")
        inside = place.startswith(pattern + "/") or _covers(pattern.split("/"), place.split("/"))
        if inside and is_data(storage.File(place, 0, 0), pattern):
            raise RowcallError(f"cannot write {output}: it would be read as part of {location}. Choose another place")


def is_same_place(one: str, other: str) -> bool:
    return _settled(one) == _settled(other)


def _settled(location: str) -> str:
    """One spelling for each place."""
    if storage.is_local(location):
        return os.path.realpath(location.removeprefix("file://"))
    scheme, _, path = location.partition("://")
    return f"{re.sub('^s3[an]$', 's3', scheme.lower())}://{os.path.normpath(path)}"


def _is_linked(place: str, location: str) -> bool:
    """Whether a file of the input is the same one under another name."""
    if storage.is_local(location) and os.path.isfile(place):
        with suppress(SourceError, OSError):
            return any(os.path.samefile(file.path, place) for file in storage.find(location) if is_data(file, location))
    return False


def _covers(pattern: list[str], path: list[str]) -> bool:
    """Whether a glob matches the path, or a folder above it."""
    if not pattern or not path:
        return not pattern
    if pattern[0] == "**":
        return any(_covers(pattern[1:], path[start:]) for start in range(len(path)))
    return fnmatchcase(path[0], pattern[0]) and _covers(pattern[1:], path[1:])
