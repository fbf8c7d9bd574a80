"""A source, as users describe it."""

import os
import re
from collections.abc import Mapping
from dataclasses import field
from datetime import date, datetime
from typing import Any, Literal, NamedTuple, Self

from rowcall.base.errors import SuiteError
from rowcall.base.options import INTERNAL, FrozenMap, Location, Value, build
from rowcall.base.record import Record
from rowcall.base.secrets import HIDDEN, parse_location
from rowcall.base.values import in_utc, parse_value
from rowcall.sources.storage import SCHEMES, File

Format = Literal["csv", "tsv", "json", "jsonl", "parquet", "avro", "orc", "xlsx", "delta", "iceberg"]

_LATEST = dict.fromkeys(("version", "as_of", "branch"))
# The file systems of a cluster
_SPARK_ONLY = ("adl", "wasb", "wasbs", "dbfs", "viewfs", "oss", "ofs")


class Frame:
    """A caller's frame. It is known by its identity, since frames have their own idea of `==`."""

    def __init__(self, data: Any) -> None:
        self.data = data

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frame) and other.data is self.data

    def __hash__(self) -> int:
        return id(self.data)

    @property
    def library(self) -> str:
        """The top package of the frame's class, or of the nearest base class that rowcall knows."""
        packages = [cls.__module__.partition(".")[0].lstrip("_") for cls in type(self.data).__mro__]
        return next((name for name in packages if name in ("pandas", "polars", "pyspark", "duckdb")), packages[0])


class Connection(NamedTuple):
    """How a source named a project's connection."""

    name: str
    rest: str  # what followed the name, such as `#orders` or `/orders/{date}`


class Source(Record):
    """Files (`path`), a database (`url`), a `table` of an Iceberg `catalog` or of Spark's, or a frame."""

    path: Location | None = field(default=None, repr=False)
    url: str | None = field(default=None, repr=False)
    format: Format | None = None
    table: str | None = None
    query: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    driver: str | None = None
    timeout: float | str | None = None
    copy_limit: int | None = None
    delimiter: str | None = None
    quote: str | None = None
    escape: str | None = None
    encoding: str | None = None
    header: bool | None = None
    column_names: tuple[str, ...] | None = None
    skip_rows: int | None = None
    header_rows: int | None = None
    skip_footer: int | None = None
    keep_totals: bool | None = None
    null_values: tuple[str, ...] | None = None
    types: Mapping[str, str] = field(default_factory=FrozenMap)
    date_format: str | Mapping[str, str] | None = None
    decimal: Literal[".", ","] | None = None
    timezone: str | Mapping[str, str] | None = None
    sheet: str | None = None
    date_column: str | None = None
    catalog: str | None = None
    version: str | None = None
    as_of: Value | None = None
    branch: str | None = None

    frame: Frame | None = field(default=None, metadata=INTERNAL)
    files: tuple[File, ...] | None = field(default=None, metadata=INTERNAL)  # read these instead of listing `path`
    expected_types: Mapping[str, str] = field(default_factory=FrozenMap, metadata=INTERNAL)  # the suite's schema's
    filtered: bool = field(default=False, metadata=INTERNAL)  # whether each of the suite's checks has a `where`
    folder: str = field(default="", metadata=INTERNAL, repr=False)  # where a relative database file lies
    connection: Connection | None = field(default=None, metadata=INTERNAL)

    def __post_init__(self) -> None:
        if self.path and self.url:
            raise SuiteError('a source has a "path" or a "url", not both')
        if self.table and self.query:
            raise SuiteError('a source has a "table" or a "query", not both')
        if self.catalog and (self.path or self.url or self.query):
            raise SuiteError('a source in a "catalog" has a "table", and no "path", "url" or "query"', "catalog")
        if self.version is not None and (self.as_of is not None or self.branch):
            raise SuiteError('"version" says exactly what to read, so it takes no "as_of" or "branch"', "version")
        if self.as_of is not None and not self.as_of_time:
            raise SuiteError(f'"as_of" must be a time such as 2026-03-01T08:00:00Z, not "{self.as_of}"', "as_of")
        if self.branch == "":  # as from an unset variable. Checking the main branch instead would pass wrongly
            raise SuiteError('"branch" is empty', "branch")
        if self.header_rows is not None and (self.header_rows < 1 or self.header is False):
            raise SuiteError('"header_rows" is 1 or more, and is for a file that has a header', "header_rows")
        for name in ("skip_rows", "skip_footer", "copy_limit"):
            if (getattr(self, name) or 0) < 0:
                raise SuiteError(f'"{name}" cannot be negative', name)

    @classmethod
    def from_option(cls, value: Any, folder: str = "") -> Self:
        """A source from a location, a mapping of options or a frame."""
        if isinstance(value, cls):
            return value
        if isinstance(value, str | os.PathLike):
            value = {"path": value}
        if not isinstance(value, Mapping):
            return cls(frame=Frame(value))
        options = dict(value)
        if len(given := [key for key in options if key in ("path", "url")]) == 1 and options[given[0]] is not None:
            options |= _location_options(str(options.pop(given[0])), bool(options.get("table") or options.get("query")))
        return build(cls, options, folder, "source", folder=folder)

    @classmethod
    def option_schema(cls) -> dict[str, Any]:
        from rowcall.base.jsonschema import describe_record

        return {"anyOf": [{"type": "string"}, describe_record(cls)]}

    @property
    def has_location(self) -> bool:
        """Whether it says where the data is, and not only how to read it."""
        return bool(self.path or self.url or self.table or self.query or self.frame)

    @property
    def as_of_time(self) -> datetime | None:
        """In UTC. A date stands for its first instant."""
        return in_utc(when) if isinstance(when := parse_value(self.as_of), date) else None

    @property
    def names_version(self) -> bool:
        """Whether it chooses among the versions of a Delta or Iceberg table."""
        return any(getattr(self, key) is not None for key in _LATEST)

    def zone_of(self, column: str) -> str | None:
        """The zone that `timezone` gives a column."""
        if not isinstance(self.timezone, Mapping):
            return self.timezone
        return next((zone for name, zone in self.timezone.items() if name.casefold() == column.casefold()), None)

    def latest(self) -> "Source":
        """The same table, with no version chosen."""
        return self.replace(**_LATEST)

    def snapshot_key(self) -> "Source":
        """Only the options that say which version of which table it is."""
        chosen = {key: getattr(self, key) for key in ("catalog", "table", *_LATEST)}
        return Source(self.path and self.path.rstrip("/"), **chosen)

    @property
    def file_location(self) -> str | None:
        """Where its files are, a database that is a file included."""
        if not self.url:
            return self.path
        from rowcall.sources.vendors import database_file

        file = database_file(self.url)
        return file and os.path.join(self.folder, os.path.expanduser(file))

    @property
    def secrets(self) -> tuple[str, ...]:
        """What must be taken out of the errors of the libraries that read it."""
        return (*parse_location(self.path or self.url or "").secrets, *filter(None, [self.password]))

    def as_written(self) -> "Source":
        """As a suite has it. One that is in a project's connection goes by that name, and has no login."""
        if not self.connection:
            return self
        name, rest = self.connection
        location = f"{name}#{self.table}" if self.table else name + rest * bool(self.path)
        return self.replace(
            path=location, **dict.fromkeys(("url", "table", "user", "password", "driver", "connection"))
        )

    def unproved(self) -> "Source":
        """As it may be shown when it could not be read. In `?password=ab#cd`, the table may be part of the password."""
        is_doubtful = self.table and parse_location(self.url or "").shown.endswith(HIDDEN)
        return self.replace(table=HIDDEN) if is_doubtful else self

    def over(self, defaults: "Source | None") -> "Source":
        """This source, with the options that it leaves unset taken from another."""
        if defaults is None:
            return self
        unset = vars(Source())
        if self.catalog and (path := defaults.path or "").startswith("#"):  # as in `profile '#orders' --catalog lake`
            defaults = defaults.replace(path=None, table=path[1:])
        if self.names_version or self.has_location:
            defaults = defaults.latest()
        if self.path or self.url or self.frame or (self.catalog and self.table):
            elsewhere = ["path", "url", "frame", "folder", "connection", "catalog"]
            if not (self.url and defaults.url):
                elsewhere += ["table", "query", "user", "password"]
            elif self.connection or defaults.connection:  # a connection's login goes to no other database
                elsewhere += ["user", "password"]
            defaults = defaults.replace(**{key: unset[key] for key in elsewhere})
        if self.path and re.search(r"(?i)\.(csv|tsv|jsonl?|parquet|avro|orc|xlsx)$", self.path):
            defaults = defaults.replace(format=None)  # the new file's name says what it is
        if self.table or self.query:
            defaults = defaults.replace(table=None, query=None)
        return defaults.replace(**{key: value for key, value in vars(self).items() if value != unset[key]})

    def __str__(self) -> str:
        """For people: it holds no credential."""
        if self.frame:
            return f"a {self.frame.library} frame"
        if self.catalog:
            return ".".join(filter(None, [self.catalog, self.table]))
        location = parse_location(self.path or self.url or "").shown
        if location.endswith(f"//{HIDDEN}"):  # what was taken for the table may be the end of a password
            return location
        return "#".join(filter(None, [location, self.table])) or "a query"

    def __repr__(self) -> str:
        return f"<Source {self}>"


def _location_options(location: str, has_table: bool) -> dict[str, str]:
    """The options that a location stands for: files, or a database with the table after `#`."""
    scheme = re.match(r"([A-Za-z][\w+.-]*)://|jdbc:", location)
    if not scheme or (scheme[1] or "").lower() in (*SCHEMES, *_SPARK_ONLY):
        return {"path": location}
    url, mark, table = location.rpartition("#")
    if has_table and parse_location(location).shown.rstrip(";").endswith(HIDDEN):  # the `#` is inside a password
        return {"url": location}
    return {"url": url, "table": table} if mark and not re.search("[@=;]", table) else {"url": location}
