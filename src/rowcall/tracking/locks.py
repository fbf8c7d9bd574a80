"""Keeps runs on one machine from raising or sending the same alert twice.

No file is made, and the system frees the lock when a process dies. Where there are no locks, as on S3, runs go ahead
without one: an alert may then come twice, but none is lost.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from rowcall.sources import storage
from rowcall.sources.storage.local import local_path


@contextmanager
def locked(folders: Iterable[str]) -> Iterator[None]:
    """Waits until no other run holds any of the folders. All runs take them in one order, so there is no deadlock."""
    with ExitStack() as stack:
        for path in sorted({os.path.realpath(local_path(folder)) for folder in folders if storage.is_local(folder)}):
            with suppress(ImportError, OSError):
                import fcntl

                os.makedirs(path, exist_ok=True)
                handle = os.open(path, os.O_RDONLY)
                stack.callback(os.close, handle)
                fcntl.flock(handle, fcntl.LOCK_EX)
        yield
