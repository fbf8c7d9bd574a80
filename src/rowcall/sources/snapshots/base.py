"""One version of a table, described in the same way for each format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from typing import Any, BinaryIO, NamedTuple

from rowcall.base.documents import Document
from rowcall.base.errors import MissingData, RowcallError, SourceError
from rowcall.base.secrets import redact, redact_url
from rowcall.base.values import in_utc
from rowcall.plan.types import DataType
from rowcall.sources import storage
from rowcall.sources.formats.arrow_schema import Units
from rowcall.sources.source import Source
from rowcall.sources.storage import File
from rowcall.sources.storage.local import current_versions
from rowcall.sources.working_copies import for_each

WAY_OUT = "Check it with --engine spark, on a cluster that has the format's package"


class Field(NamedTuple):
    """A column, or a part of one. A data file has it under its `id` or, if either lacks ids, one of `stored_names`."""

    name: str
    type: DataType
    id: int | None = None
    stored_names: tuple[str, ...] = ()
    children: "tuple[Field, ...]" = ()  # a struct's fields, a list's element, or a map's key and value
    default: str | None = None  # its value in files that are older than it is, as `value_text`
    is_uuid: bool = False


class DataFile(NamedTuple):
    path: str
    size: int
    rows: int | None  # including any that have been deleted since
    constants: Mapping[int, str | None]  # the partition's values, as `value_text`, by the position of their columns


class Bounds(NamedTuple):
    """What the log knows of a column in one file. No value is below `low` or above `high`. None means unknown."""

    low: str | None = None
    high: str | None = None
    nulls: int | None = None


class Snapshot(ABC):
    fields: Sequence[Field]
    files: Sequence[DataFile]
    units: Units = ()
    name: Document  # as the result shows it
    opener: Callable[[str], BinaryIO] | None = None  # for data files that need other credentials than their storage's

    def __init__(self, source: Source, format: str, listed: Sequence[File]) -> None:
        self.source, self.title = source, f"the {format} table {source}"
        self._found = {file.path: file for file in listed}

    @abstractmethod
    def bounds(self, position: int) -> Sequence[Bounds]:
        """For each of `files`, the bounds of a column that `has_bounds`."""

    @abstractmethod
    def deleted_rows(self, file: DataFile) -> Any:
        """A sorted NumPy array of the positions of the file's rows that no longer count, or None if all count."""

    def locate(self, files: Sequence[DataFile]) -> list[File]:
        """The files as their storage lists them. It is an error if one is missing."""
        unknown = [file.path for file in files if file.path not in self._found]
        local = [File(path, 0, 0) for path in unknown if storage.is_local(path)]
        remote = for_each(self._find, [path for path in unknown if not storage.is_local(path)])
        self._found |= {file.path: file for found in (current_versions(local), *remote) for file in found}
        if missing := next((path for path in unknown if path not in self._found), None):
            raise SourceError(f"the data file {redact_url(missing)} of {self.title} is missing")
        return [self._found[file.path] for file in files]

    def _find(self, path: str) -> Sequence[File]:
        return storage.find(path)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns a library's errors, which share no class of their own, into rowcall's."""
        try:
            yield
        except MissingData as error:  # a table that lacks a part is damaged, which is worse than late
            raise SourceError(f"{self.title} is damaged: {error}") from error
        except (RowcallError, KeyboardInterrupt, SystemExit, MemoryError):
            raise
        except BaseException as error:  # a panic in Rust is not an Exception
            self.refuse_damaged_log()
            cause = redact(str(error).strip().partition("\n")[0], self.source.secrets) or type(error).__name__
            raise SourceError(f"cannot read {self.title}: {cause}") from error

    @abstractmethod
    def refuse_damaged_log(self) -> None:
        """Called after an error of the library, which seldom names the file. Raises if a damaged one can be found."""

    def damaged(self, path: str) -> SourceError:
        return SourceError(f"{redact_url(path)} of {self.title} is cut off or damaged")


def has_bounds(type: DataType) -> bool:
    """Floats have none that can be trusted, since NaN is left out of them."""
    return type.kind in ("integer", "decimal", "date", "text") or (type.kind == "timestamp" and not type.precision)


def value_text(value: object) -> str | None:
    """Text that gives the value when it is cast to the column's type."""
    if isinstance(value, bytes):
        return "".join(f"\\x{byte:02X}" for byte in value)
    return None if value is None else str(in_utc(value) if isinstance(value, datetime) else value)


def moment(when: date) -> str:
    return f"{in_utc(when).isoformat(timespec='milliseconds')}Z"
