"""Temporary folders, which a later run removes if their own run was killed.

They lie in `TMPDIR/rowcall-temp-UID`, so that finding them does not take a listing of all of `TMPDIR`. A run holds a
lock on a file in its folder. The system frees the lock when the process ends, however it ends.
"""

import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from rowcall.base.errors import RowcallError

_LOCK = ".rowcall-lock"
_in_use: dict[str, Callable[[], None]] = {}  # what removes each temporary file or folder


@contextmanager
def temporary(path: str, remove: Callable[[str], None] = os.unlink) -> Iterator[None]:
    """The path is removed when the block ends, or by `remove_temporaries` if the process cannot wait for that."""
    _in_use[path] = partial(remove, path)
    try:
        yield
    finally:
        with suppress(OSError):
            remove(path)
        del _in_use[path]


def remove_temporaries() -> None:
    for remove in _in_use.copy().values():
        with suppress(OSError):
            remove()


@contextmanager
def temporary_folder() -> Iterator[str]:
    """A new folder that only this user can enter. It is removed when the block ends."""
    with ExitStack() as cleanup:
        try:
            parent = os.path.join(tempfile.gettempdir(), f"rowcall-temp-{os.geteuid()}")
            # Another user can take the parent's name first. The folder then goes straight into TMPDIR.
            shared = _new_folder_in(parent)
            folder = shared or tempfile.mkdtemp(prefix="rowcall-")
            cleanup.enter_context(temporary(folder, partial(_remove, parent=parent if shared else None)))
            lock = cleanup.enter_context(open(os.path.join(folder, f"{_LOCK}.new"), "xb"))
        except OSError as error:
            raise RowcallError(f"cannot make a temporary folder: {error.strerror}. Set TMPDIR") from error
        if shared:
            with suppress(OSError):  # on a file system without locks, no folder is ever taken for abandoned
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                os.rename(lock.name, os.path.join(folder, _LOCK))  # so other runs never see it unlocked
                _remove_abandoned(parent, keep=folder)
        yield folder


def _new_folder_in(parent: str) -> str | None:
    """None when the parent is not a private folder of this user."""
    for _ in range(10):
        with suppress(FileExistsError):
            os.mkdir(parent, 0o700)
        with suppress(FileNotFoundError):  # a run that ends removes the parent, if it is empty
            if not _is_private(parent):
                return None
            folder = tempfile.mkdtemp(prefix="run-", dir=parent)
            if _is_private(parent):  # it may have been removed and made anew in between
                return folder
    return None


def _is_private(folder: str) -> bool:
    found = os.lstat(folder)
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o022


def _remove_abandoned(parent: str, keep: str) -> None:
    for folder in {os.path.join(parent, name) for name in os.listdir(parent)} - {keep}:
        with suppress(OSError), open(os.path.join(folder, _LOCK), "r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # this fails while the folder's run lives
            shutil.rmtree(folder, ignore_errors=True)


def _remove(folder: str, parent: str | None) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if parent:
        os.rmdir(parent)  # this fails while other runs have their folders in it
