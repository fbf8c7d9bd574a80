"""Lists, reads and writes files, wherever they are. A location is a local path or a URL."""

import os
from contextlib import AbstractContextManager
from typing import Any, BinaryIO

from rowcall.sources.storage.base import File, Storage
from rowcall.sources.storage.local import LocalStorage

__all__ = [
    "SCHEMES", "File", "Storage", "arrow_filesystem", "delete", "file_name", "find", "folders", "home_on", "is_local",
    "local_copy", "open_file", "writing",
]  # fmt: skip

SCHEMES = ("file", "s3", "s3a", "s3n", "hdfs", "webhdfs", "swebhdfs", "http", "https")

_LOCAL = LocalStorage()


def is_local(location: str) -> bool:
    scheme, mark, _ = location.partition("://")
    return not mark or scheme.lower() not in SCHEMES[1:]


def storage_of(location: str) -> Storage:
    if is_local(location):
        return _LOCAL
    from rowcall.sources.storage.remote import remote_storage

    return remote_storage(location)


def find(location: str) -> list[File]:
    """The file itself, every file below a folder, or what a glob matches, sorted. Empty when nothing is there."""
    return sorted(storage_of(location).find(location))


def folders(location: str) -> list[str]:
    """The names of the folders directly inside a folder, sorted. Empty when nothing is there."""
    return sorted(storage_of(location).folders(location))


def home_on(location: str) -> str:
    """The user's home folder on the location's HDFS, or else on this machine."""
    return storage_of(location).home(location) or os.path.expanduser("~")


def file_name(location: str) -> str:
    """The last part of a location, without the query of a web address."""
    return storage_of(location).name(location)


def arrow_filesystem(location: str) -> tuple[Any, str]:
    """A PyArrow file system that reads parts of the location's files, and the location's path in it."""
    return storage_of(location).arrow(location)


def open_file(location: str) -> BinaryIO:
    """A file that can seek. Of a remote one, only the parts that are read are fetched."""
    return storage_of(location).open(location)


def local_copy(file: File, folder: str) -> str:
    """A local path with the file's bytes: its own, or else that of a copy below the folder, under the same name."""
    return storage_of(file.path).local_copy(file, folder)


def writing(location: str) -> AbstractContextManager[str]:
    """A local path to write to. When the block ends well the file appears at the location, whole; else nothing does."""
    return storage_of(location).writing(location)


def delete(location: str) -> None:
    """Remove a file, if it is there."""
    storage_of(location).delete(location)
