"""Finds out whether an output would overwrite, or become part of, the files that a run reads."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress

from rowcall.base.errors import SourceError
from rowcall.base.secrets import redact_url
from rowcall.sources import storage
from rowcall.sources.dated import on_any_date
from rowcall.sources.files import is_data
from rowcall.sources.storage.patterns import covers

_TABLE_LOGS = {"_delta_log", "_spark_metadata", ".hoodie"}  # hidden names that are part of a table all the same


def input_at(output: str, inputs: Iterable[str], thorough: bool = False) -> str | None:
    """In words, how the output would replace an input, or be read as one by a later run. None if it would not.

    Inputs may be folders or globs, and `{date:…}` in one stands for every date. Only a `thorough` search looks for
    links among the files of every date.
    """
    path = _canonical(output)
    for location in inputs:
        for glob in on_any_date(location):
            pattern = _canonical(glob)
            if path == pattern or ((thorough or glob == location) and _is_linked(path, glob)):
                return "it is an input of this run, or one of its row files"
            is_part = is_data(storage.File(path, 0, 0), pattern) or _TABLE_LOGS.intersection(path.split("/"))
            if is_part and covers(pattern.split("/"), path.split("/"), or_literally=True):
                return f"it would be read as part of {redact_url(location)}. Choose another place"
    return None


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


def _is_linked(path: str, location: str) -> bool:
    """Whether one of the input's files is a link to the path, or the other way round."""
    if storage.is_local(location) and os.path.isfile(path):
        with suppress(SourceError, OSError):
            return any(os.path.samefile(file.path, path) for file in storage.find(location) if is_data(file, location))
    return False
