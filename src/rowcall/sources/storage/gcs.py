"""Google Cloud Storage, through PyArrow's file system."""

import os
from datetime import timedelta
from functools import cache
from typing import Any

from pyarrow import fs

from rowcall.sources.storage.arrow import ArrowStorage, is_switched_on
from rowcall.sources.storage.base import File
from rowcall.sources.storage.remote import Entry

_RETRY_FOR = timedelta(seconds=30)  # the library's own limit is 15 minutes


class GcsStorage(ArrowStorage):
    def locate(self, location: str) -> tuple[Any, str]:
        path = location.partition("://")[2].rstrip("/")
        if not (bucket := path.partition("/")[0]) or "@" in bucket:
            raise OSError("expected gs://BUCKET/PATH")
        emulator, key_file = os.environ.get("STORAGE_EMULATOR_HOST"), os.environ.get("GOOGLE_APPLICATION_CREDENTIALS")
        return _gcs(emulator, is_switched_on(os.environ.get("GS_NO_SIGN_REQUEST")), key_file), path

    def entries(self, location: str, deep: bool) -> list[Entry]:
        """PyArrow's shallow listing leaves out folders that are only a part of their files' names, as most are."""
        found = super().entries(location, deep=True)
        if deep:
            return found
        folders = {entry.name.partition("/")[0] for entry in found if entry.is_folder or "/" in entry.name}
        files = [entry for entry in found if not entry.is_folder and "/" not in entry.name]
        return files + [Entry(name, 0, 0, is_folder=True) for name in folders]

    def tag(self, file: File) -> str:
        """Its listings give times to the millisecond, so a file needs no tag."""
        return file.tag


@cache
def _gcs(emulator: str | None, anonymous: bool, key_file: str | None) -> Any:
    """Google's library finds the credentials. `key_file` is here so that another one gets another file system."""
    if not emulator:
        return fs.GcsFileSystem(anonymous=anonymous, retry_time_limit=_RETRY_FOR)
    scheme, _, host = emulator.rstrip("/").rpartition("://")
    return fs.GcsFileSystem(
        anonymous=True, scheme=scheme or "http", endpoint_override=host, retry_time_limit=_RETRY_FOR
    )
