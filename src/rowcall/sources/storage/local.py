"""Files on this machine."""

import glob
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from rowcall.base.errors import MissingData, RowcallError, SourceError
from rowcall.sources.storage.base import File, Storage


class LocalStorage(Storage):
    def find(self, location: str) -> set[File]:
        path = _path(location)
        # A name that exists is itself, even when it looks like a pattern.
        matches = [path] if os.path.lexists(path) else glob.glob(path, recursive=True)
        try:
            return {file for match in matches for file in _below(match)}
        except OSError as error:
            raise SourceError(f"cannot read {error.filename}: {error.strerror}") from error

    def folders(self, location: str) -> list[str]:
        try:
            with os.scandir(_path(location)) as entries:
                return [entry.name for entry in entries if entry.is_dir()]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise SourceError(f"cannot read {location}: {error.strerror}") from error

    def arrow(self, location: str) -> tuple[Any, str]:
        from pyarrow.fs import LocalFileSystem

        return LocalFileSystem(), os.path.abspath(_path(location))

    def open(self, location: str) -> BinaryIO:
        try:
            return open(_path(location), "rb")
        except OSError as error:
            problem = MissingData if isinstance(error, FileNotFoundError) else SourceError
            raise problem(f"cannot read {location}: {error.strerror}") from error

    def local_copy(self, file: File, folder: str) -> str:
        return file.path

    @contextmanager
    def writing(self, location: str) -> Iterator[str]:
        folder, name = os.path.split(os.path.realpath(_path(location)))
        draft = os.path.join(folder, f".{os.urandom(6).hex()}.{name[-100:]}")
        try:
            os.makedirs(folder, exist_ok=True)
            open(draft, "xb").close()
            yield draft
            with open(draft, "r+b") as written:
                os.fsync(written.fileno())
            os.replace(draft, os.path.join(folder, name))
        except OSError as error:
            raise RowcallError(f"cannot write {location}: {error.strerror or error}") from error
        finally:
            with suppress(OSError):
                os.unlink(draft)

    def delete(self, location: str) -> None:
        try:
            with suppress(FileNotFoundError, NotADirectoryError):
                os.unlink(_path(location))
        except OSError as error:
            raise RowcallError(f"cannot remove {location}: {error.strerror}") from error


def _path(location: str) -> str:
    return location.removeprefix("file://")


def _below(path: str) -> list[File]:
    found = os.stat(path)
    if not stat.S_ISDIR(found.st_mode):
        return [File(path, found.st_size, found.st_mtime_ns)]
    files, folders = [], [path]
    while folders:
        with os.scandir(folders.pop()) as entries:
            for entry in entries:
                try:
                    if entry.is_dir():
                        folders.append(entry.path)
                    else:
                        found = entry.stat()
                        files.append(File(entry.path, found.st_size, found.st_mtime_ns))
                except FileNotFoundError:
                    if not entry.name.startswith("."):  # another writer's draft may be gone already
                        raise
    return files
