"""What PyArrow's file systems share, and those for S3 and HDFS.

Another of its file systems needs a subclass of `ArrowStorage` with `locate`, and a row in the package's table.
"""

import getpass
import os
import re
import time
from abc import abstractmethod
from contextlib import suppress
from functools import cache, partial
from typing import Any, BinaryIO
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from pyarrow import fs

from rowcall.sources.storage.base import File
from rowcall.sources.storage.remote import Entry, FolderStorage, open_in_parts

_PAUSES = (0, 0.1, 0.5, 2)  # seconds before each try
_S3_URL = re.compile(r"\w+://(?:(?P<key>[^/:]+):(?P<secret>[^@]*(?:@[^@/]*)*)@)?(?P<path>.*)", re.DOTALL)


class ArrowStorage(FolderStorage):
    @abstractmethod
    def locate(self, location: str) -> tuple[Any, str]:
        """The file system, and the path in it."""

    def status(self, location: str) -> Entry | None:
        system, path = self.locate(location)
        info = system.get_file_info(path)
        return None if info.type == fs.FileType.NotFound else _entry(info, path)

    def entries(self, location: str, deep: bool) -> list[Entry]:
        system, path = self.locate(location)
        try:
            found = system.get_file_info(fs.FileSelector(path, allow_not_found=True, recursive=deep))
        except OSError:
            if system.get_file_info(path).is_file:
                return []
            raise
        return [entry for info in found if (entry := _entry(info, path)).name]

    def open(self, location: str) -> BinaryIO:
        system, path = self.locate(location)
        file = system.open_input_file(path)
        return open_in_parts(location, file.size(), partial(self.read_part, file))

    def read_part(self, file: Any, offset: int, length: int) -> bytes:
        return bytes(file.read_at(length, offset))

    def tag(self, file: File) -> str:
        """PyArrow's listings leave the ETag out."""
        system, path = self.locate(file.path)
        with system.open_input_file(path) as opened:
            return str(opened.metadata().get("ETag", b"").decode())

    def upload(self, path: str, location: str) -> None:
        """Uses one write, because closing the stream publishes what it has so far, even after an interrupt."""
        system, target = self.locate(location)
        with pa.memory_map(path) as file:
            data = file.read_buffer()
            with system.open_output_stream(target, compression=None) as stream:
                stream.write(data)

    def remove(self, location: str) -> None:
        system, path = self.locate(location)
        system.delete_file(path)


class S3Storage(ArrowStorage):
    def locate(self, location: str) -> tuple[Any, str]:
        url = _S3_URL.fullmatch(location)
        if not url or not (bucket := url["path"].partition("/")[0]):
            raise OSError("expected s3://BUCKET/KEY")
        keys = (unquote(url["key"]), unquote(url["secret"])) if url["key"] else (None, None)
        settings = tuple(sorted(item for item in os.environ.items() if item[0].startswith("AWS_")))
        return _s3(bucket, *keys, settings), url["path"].rstrip("/")

    def read_part(self, file: Any, offset: int, length: int) -> bytes:
        """The AWS library puts an error's body where the bytes were to go. If it does not fit, the library loses the
        error and does not try again."""
        for pause in _PAUSES:
            time.sleep(pause)
            try:
                return super().read_part(file, offset, length)
            except OSError as error:
                if "Failed to flush response stream" not in str(error):
                    raise
        raise OSError(f"the server answered {len(_PAUSES)} requests in a row with an error")


class HdfsStorage(ArrowStorage):
    def locate(self, location: str) -> tuple[Any, str]:
        authority, _, path = location.partition("://")[2].partition("/")
        return _hdfs(authority), "/" + path.rstrip("/")

    def upload(self, path: str, location: str) -> None:
        system, target = self.locate(location)
        with self.draft_beside(location) as draft:
            system.create_dir(target.rpartition("/")[0] or "/")
            super().upload(path, draft)
            system.move(self.locate(draft)[1], target)

    def tag(self, file: File) -> str:
        return file.tag

    def home(self, location: str) -> str:
        authority = location.split("/")[2]
        user = authority.rpartition("@")[0] or os.environ.get("HADOOP_USER_NAME") or getpass.getuser()
        return f"hdfs://{authority}/user/{user}"


@cache
def _s3(bucket: str, key: str | None, secret: str | None, settings: tuple[tuple[str, str], ...]) -> Any:
    """Without keys, the AWS library looks for them in its usual places."""
    env = dict(settings)
    endpoint = env.get("AWS_ENDPOINT_URL_S3") or env.get("AWS_ENDPOINT_URL")
    region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION")
    if not endpoint:
        with suppress(OSError):  # a bucket need not lie in the user's own region
            region = fs.resolve_s3_region(bucket)
    return fs.S3FileSystem(
        access_key=key,
        secret_key=secret,
        region=region,
        endpoint_override=endpoint,
        anonymous=not key and is_switched_on(env.get("AWS_NO_SIGN_REQUEST")),
        tls_ca_file_path=env.get("AWS_CA_BUNDLE"),
        connect_timeout=10,
        request_timeout=60,
        background_writes=False,
        allow_delayed_open=True,
    )


@cache
def _hdfs(authority: str) -> Any:
    url = urlsplit(f"//{authority}")
    # Hadoop's configuration knows a name service by its exact spelling, which `hostname` would fold.
    host = re.sub(r"^.*@|:\d*$", "", authority) or "default"
    try:
        return fs.HadoopFileSystem(host, url.port or 0, user=url.username)
    except OSError as error:
        raise OSError(
            f"{str(error).splitlines()[0]}. hdfs:// needs a Hadoop client: set JAVA_HOME, HADOOP_HOME and "
            "CLASSPATH=$(hadoop classpath --glob). webhdfs:// needs none"
        ) from error


def is_switched_on(variable: str | None) -> bool:
    return (variable or "").lower() in ("1", "yes", "true")


def _entry(info: Any, folder: str) -> Entry:
    return Entry(info.path.removeprefix(folder).strip("/"), info.size or 0, info.mtime_ns or 0, not info.is_file)
