"""Lists, reads and writes files, wherever they are. A location is a local path or a URL.

These functions raise SourceError when they cannot read, and RowcallError when they cannot write.
"""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from operator import attrgetter
from typing import BinaryIO

from rowcall.base.errors import RowcallError, SourceError
from rowcall.base.secrets import redact_url
from rowcall.sources.storage.base import File, Storage, explained, file_name
from rowcall.sources.storage.local import LocalStorage, has_link_or_own_permissions, local_path

__all__ = [
    "SCHEMES", "File", "delete", "file_name", "find", "folders", "home_on", "is_local", "local_copy", "open_file",
    "refuse_unsupported", "tag", "withdraw", "writing",
]  # fmt: skip

AZURE_SCHEMES = ("abfss", "abfs", "az")
# The module and the class for each scheme. A module loads its library, so it is imported only when it is used.
_REMOTE = {
    **dict.fromkeys(("s3", "s3a", "s3n"), ("arrow", "S3Storage")),
    "gs": ("gcs", "GcsStorage"),
    **dict.fromkeys(AZURE_SCHEMES, ("azure", "AzureStorage")),
    "hdfs": ("arrow", "HdfsStorage"),
    **dict.fromkeys(("webhdfs", "swebhdfs"), ("webhdfs", "WebHdfsStorage")),
    **dict.fromkeys(("http", "https"), ("web", "WebStorage")),
}
SCHEMES = ("file", *_REMOTE)

_LOCAL = LocalStorage()
_SCHEME = re.compile(r"[A-Za-z][\w+.:-]+://?")  # with one slash too, as in `dbfs:/`, or what pathlib makes of a URL


def is_local(location: str) -> bool:
    return location.startswith("file://") or not _SCHEME.match(location)


def refuse_unsupported(location: str) -> None:
    """Raise if nothing can be written to an address of this kind."""
    _storage_of(location, "write")


def find(location: str) -> list[File]:
    """The file itself, every file below a folder, or what a glob matches, sorted. Empty when nothing is there."""
    with explained("read", location):
        return sorted(_storage_of(location).find(location), key=attrgetter("path"))


def tag(file: File) -> str:
    """`File.tag`, which on S3 and Azure takes a request of its own. Empty where the storage has none."""
    if file.path.partition("://")[0].lower() not in _REMOTE:  # a local file, or one that only Spark can reach
        return file.tag
    with explained("read", file.path):
        return _storage_of(file.path).tag(file)


def folders(location: str) -> list[str]:
    """The names of the folders directly inside a folder, sorted. Empty when nothing is there."""
    with explained("read", location):
        return sorted(_storage_of(location).folders(location))


def home_on(location: str) -> str:
    """The user's home folder on the location's HDFS, or else on this machine."""
    with explained("read", location):
        return _storage_of(location).home(location)


def open_file(location: str) -> BinaryIO:
    """A file that can seek. Of a remote one, only the parts that are read are fetched."""
    with explained("read", location):
        return _storage_of(location).open(location)


def local_copy(file: File, folder: str) -> str:
    """A local path with the file's bytes: its own, or else that of a copy below the folder, under the same name."""
    if is_local(file.path):
        return file.path
    with explained("read", file.path):
        path = os.path.join(tempfile.mkdtemp(dir=folder), file_name(file.path) or "data")
        with open(path, "wb") as copy:
            _storage_of(file.path).download(file.path, copy)
    return path


@contextmanager
def writing(location: str) -> Iterator[str]:
    """A local path to write to. When the block ends well the file appears at the location, whole; else nothing does.

    It replaces whatever is there, so a name that a user gave goes through `outputs.files`.
    """
    with explained("write", location), _storage_of(location, "write").writing(location) as draft:
        yield draft


def delete(location: str) -> None:
    """Remove a file, if it is there."""
    with explained("remove", location), suppress(FileNotFoundError, NotADirectoryError):
        _storage_of(location, "write").remove(location)


def withdraw(location: str) -> None:
    """Remove an outdated file. A local one behind a link, or with permissions of its own, is emptied so those last."""
    if is_local(location):
        if not os.path.isfile(local_path(location)):  # a pipe or a device holds nothing
            return
        if has_link_or_own_permissions(location):
            with writing(location):
                return
    delete(location)


def _storage_of(location: str, verb: str = "read") -> Storage:
    if location.startswith("file://") or not (scheme := _SCHEME.match(location)):
        return _LOCAL
    if found := _REMOTE.get(scheme[0].lower().removesuffix("://")):
        storage: Storage = getattr(import_module(f"{__name__}.{found[0]}"), found[1])()
        return storage
    message = (
        f"cannot {verb} {redact_url(location)}: rowcall does not support {scheme[0]} addresses. "
        "Expected a local path, or an s3://, gs://, abfss://, az://, hdfs://, webhdfs:// or https:// address"
    )
    if verb == "write":
        raise RowcallError(message)
    raise SourceError(
        f"{message}. With --engine spark, the data to check, profile or compare may also be on the cluster's own "
        "file systems"
    )
