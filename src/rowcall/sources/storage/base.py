"""The interface of a storage, and how its errors become rowcall's."""

import os
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

from rowcall.base.errors import MissingData, RowcallError, SourceError
from rowcall.base.files import File as File
from rowcall.base.secrets import parse_location, redact
from rowcall.base.tempfolders import temporary_folder

BLOCK = 2**23
_CREDENTIALS = (
    "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "WEBHDFS_DELEGATION_TOKEN",
    "AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY", "AZURE_CLIENT_SECRET",
)  # fmt: skip
# These also hold parts such as `https` and `sp=r`, which a message must be able to show.
_AZURE_SETTINGS = ("AZURE_STORAGE_CONNECTION_STRING", "AZURE_STORAGE_SAS_TOKEN")


class Storage(ABC):
    """Its methods raise OSError. The package's functions describe them."""

    @abstractmethod
    def find(self, location: str) -> Iterable[File]: ...

    @abstractmethod
    def folders(self, location: str) -> Iterable[str]: ...

    @abstractmethod
    def open(self, location: str) -> BinaryIO: ...

    @abstractmethod
    def upload(self, path: str, location: str) -> None:
        """Copy a local file there, whole or not at all."""

    @abstractmethod
    def remove(self, location: str) -> None: ...

    def download(self, location: str, into: BinaryIO) -> None:
        with self.open(location) as file:
            shutil.copyfileobj(file, into, BLOCK)

    @contextmanager
    def writing(self, location: str) -> Iterator[str]:
        with temporary_folder() as folder:
            draft = os.path.join(folder, file_name(location)[-100:] or "data")
            open(draft, "xb").close()
            yield draft
            self.upload(draft, location)

    def tag(self, file: File) -> str:
        return file.tag

    def home(self, location: str) -> str:
        return os.path.expanduser("~")


def file_name(location: str) -> str:
    """The last part of a location, without the query of a web address."""
    if location[:8].lower().startswith(("http://", "https://")):
        from urllib.parse import unquote

        location = unquote(re.split("[?#]", location)[0])
    return location.rpartition("/")[2]


def draft_of(location: str) -> str:
    """A hidden name beside the location, which no other writer has."""
    folder, slash, name = location.rpartition("/")
    return f"{folder}{slash}.{os.urandom(6).hex()}.{name[-50:]}"


@contextmanager
def explained(verb: str, location: str) -> Iterator[None]:
    """Turns the errors of disks, connections and servers into rowcall's, which name the location and hold no secret."""
    try:
        yield
    except RowcallError:
        raise
    except (OSError, ValueError) as error:
        missing = isinstance(error, FileNotFoundError)
        problem = RowcallError if verb != "read" else MissingData if missing else SourceError
        shown, secrets = parse_location(location)
        reason = redact(str(getattr(error, "strerror", None) or error), [*secrets, *_credentials()])
        raise problem(f"cannot {verb} {shown}: {reason}") from None  # the cause may quote a key


def _credentials() -> list[str | None]:
    settings = ";".join(os.environ.get(name, "") for name in _AZURE_SETTINGS)
    return [*map(os.environ.get, _CREDENTIALS), *re.findall(r"(?i)\b(?:AccountKey|sig)\s*=\s*([^;&\s]+)", settings)]
