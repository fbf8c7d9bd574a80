"""Files on this machine."""

import glob
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from rowcall.base.errors import SourceError
from rowcall.base.tempfolders import temporary
from rowcall.sources.storage.base import File, Storage, draft_of

_ACCESS_LIST = "system.posix_acl_access"  # the extended attribute in which Linux keeps a file's ACL


class LocalStorage(Storage):
    def find(self, location: str) -> set[File]:
        path = local_path(location)
        # A name that exists is itself, even when it looks like a pattern.
        matches = [path] if os.path.lexists(path) else glob.glob(path, recursive=True)
        try:
            return {file for match in matches for file in _below(match)}
        except OSError as error:
            raise SourceError(f"cannot read {error.filename}: {error.strerror}") from error

    def folders(self, location: str) -> list[str]:
        try:
            with os.scandir(local_path(location)) as entries:
                return [entry.name for entry in entries if entry.is_dir()]
        except (FileNotFoundError, NotADirectoryError):
            return []

    def open(self, location: str) -> BinaryIO:
        return open(local_path(location), "rb")

    @contextmanager
    def writing(self, location: str) -> Iterator[str]:
        old = _status(path := local_path(location))
        is_stream = old and (stat.S_ISFIFO(old.st_mode) or stat.S_ISCHR(old.st_mode))
        if old and not is_stream and not stat.S_ISREG(old.st_mode):
            raise OSError("it is a folder" if stat.S_ISDIR(old.st_mode) else "it is not a regular file")
        with super().writing(location) if is_stream else _replacing(os.path.realpath(path), old) as draft:
            yield draft

    def upload(self, path: str, location: str) -> None:
        """Only for a pipe or a device, which cannot be replaced by renaming a draft."""
        with open(path, "rb") as written, open(local_path(location), "wb") as stream:
            shutil.copyfileobj(written, stream)

    def remove(self, location: str) -> None:
        os.unlink(local_path(location))


def current_versions(files: Iterable[File]) -> list[File]:
    """Files that were listed, as they are now, without those that are gone. It is quicker than another listing."""
    found = []
    for file in files:
        try:
            found.append(_file(file.path, os.stat(file.path)))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            raise SourceError(f"cannot read {file.path}: {error.strerror}") from error
    return found


def local_path(location: str) -> str:
    return location.removeprefix("file://")


def has_link_or_own_permissions(location: str) -> bool:
    """Whether the file is behind a link, or a new file in its folder would get another mode, owner or group."""
    if os.path.islink(path := local_path(location)):
        return True
    with suppress(OSError), open(probe := draft_of(path), "xb") as file:  # the folder has a say, and not only umask
        os.unlink(probe)
        old, new = os.stat(path), os.fstat(file.fileno())
        return (old.st_mode, old.st_uid, old.st_gid) != (new.st_mode, new.st_uid, new.st_gid)
    return False


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


@contextmanager
def _replacing(path: str, old: os.stat_result | None) -> Iterator[str]:
    """A draft beside the file, which takes its name and its permissions."""
    draft = draft_of(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with temporary(draft):
        os.close(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666))
        yield draft
        with open(draft, "r+b") as written:
            os.fsync(written.fileno())
        if old:
            _copy_permissions(path, old, draft)
        os.replace(draft, path)


def _copy_permissions(path: str, old: os.stat_result, draft: str) -> None:
    """Give the draft the old file's owner, group and permissions, as far as the system allows."""
    mode = stat.S_IMODE(old.st_mode)
    try:
        os.chown(draft, -1, old.st_gid)
    except OSError:
        mode &= ~0o070 | (mode & 0o007) << 3  # the draft's group is another, which gets no more than everyone has
    with suppress(OSError):
        os.chown(draft, old.st_uid, -1)
    with suppress(OSError, AttributeError):
        os.setxattr(draft, _ACCESS_LIST, os.getxattr(path, _ACCESS_LIST))
    with suppress(OSError):
        os.chmod(draft, mode)


def _file(path: str, found: os.stat_result) -> File:
    return File(path, found.st_size, found.st_mtime_ns, str(found.st_ctime_ns))


def _below(path: str) -> list[File]:
    found = os.stat(path)
    if not stat.S_ISDIR(found.st_mode):
        return [_file(path, found)]
    files, folders = [], [path]
    while folders:
        with os.scandir(folders.pop()) as entries:
            for entry in entries:
                try:
                    if entry.is_dir():
                        folders.append(entry.path)
                    else:
                        files.append(_file(entry.path, entry.stat()))
                except FileNotFoundError:
                    if not entry.name.startswith("."):  # another writer's draft may be gone already
                        raise
    return files
