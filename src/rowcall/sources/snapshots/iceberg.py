"""A snapshot of an Iceberg table, as PyIceberg reads its metadata and manifests."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any

from pyiceberg.conversions import from_bytes
from pyiceberg.table import DataScan
from pyiceberg.table.metadata import TableMetadataUtil
from pyiceberg.table.snapshots import ancestors_of

from rowcall.base.errors import SourceError
from rowcall.base.secrets import redact_url
from rowcall.base.wording import did_you_mean
from rowcall.plan import types
from rowcall.plan.types import DataType
from rowcall.sources import storage
from rowcall.sources.snapshots.base import WAY_OUT, Bounds, DataFile, Field, Snapshot, has_bounds, moment, value_text
from rowcall.sources.snapshots.iceberg_files import TableFiles, table_of_catalog
from rowcall.sources.snapshots.logs import EPOCH, metadata_text, newest_metadata, root_of
from rowcall.sources.source import Source
from rowcall.sources.storage import File

_TYPES = {
    "boolean": types.BOOLEAN,
    "int": types.INT,
    "long": types.BIGINT,
    "float": types.FLOAT,
    "double": types.DOUBLE,
    "string": types.TEXT,
    "uuid": types.TEXT,
    "date": types.DATE,
    "time": types.TIME,
    "timestamp": types.TIMESTAMP,
    "timestamptz": types.ZONED_TIMESTAMP,
    "timestamp_ns": DataType("timestamp", precision=9),
    "timestamptz_ns": DataType("timestamp", precision=9, zoned=True),
    "unknown": types.NULL,
}  # the other simple types hold bytes
_REWRITE = "or have its writer compact the table (`rewrite_data_files` in Spark, `optimize` in Trino)"


class IcebergSnapshot(Snapshot):
    def __init__(self, source: Source, listed: Sequence[File], scratch: str) -> None:
        super().__init__(source, "Iceberg", listed)
        self._io = TableFiles(self.damaged)
        self._deletes: dict[str, dict[str, Any]] = {}  # for each delete file that has been read, what it deletes
        with self.explained():
            metadata, location = self._of_catalog() if source.catalog else self._of_path(listed)
            snapshot = self._chosen(metadata)
            self._scan = scan = DataScan(metadata, self._io, snapshot_id=snapshot and snapshot.snapshot_id)
            # A branch has the table's present columns, and a past snapshot has those of its time.
            self._schema = metadata.schema() if source.version is None and not source.as_of else scan.projection()
            self.fields = [_field(each, metadata.name_mapping()) for each in self._schema.fields]
            self._specs = metadata.specs()
        self.name = {"format": "iceberg", "version": snapshot and snapshot.snapshot_id}
        self.name |= {"time": moment(_time(snapshot))} if snapshot else {}
        self.name |= {"branch": source.branch} if source.branch else {}
        self.name |= {"metadata_file": redact_url(location)}

    @cached_property
    def _tasks(self) -> dict[str, Any]:
        """Planned only when needed, since Spark reads tables that PyIceberg refuses to plan."""
        with self.explained():
            return {self._io.path(task.file.file_path): task for task in self._planned(self._scan)}

    @cached_property
    def files(self) -> list[DataFile]:  # type: ignore[override]
        with self.explained():
            return [self._data_file(path, task.file) for path, task in self._tasks.items()]

    def _of_catalog(self) -> tuple[Any, str]:
        table = table_of_catalog(self.source)
        self._io.catalog_io, self.opener = table.io, self._io.open
        return table.metadata, table.metadata_location

    def _of_path(self, listed: Sequence[File]) -> tuple[Any, str]:
        location = newest_metadata(self.source, listed)
        try:
            metadata = TableMetadataUtil.parse_raw(metadata_text(location).decode())
        except SourceError:
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise SourceError(f"{self.damaged(location)}, or too new for PyIceberg: {cause}") from error
        # Iceberg's paths are absolute. In a table that was moved or copied, they lead to the place where it was.
        folder, found, _ = f"/{location}".rpartition("/metadata/")
        self._io.moved = metadata.location.rstrip("/"), folder[1:] or "."
        if location == root_of(self.source):  # a metadata file alone may have been copied
            lists = [self._io.path(each.manifest_list) for each in metadata.snapshots[-1:]]
            if not (found and all(map(storage.find, lists))):
                self._io.moved = None
        return metadata, location

    def _chosen(self, metadata: Any) -> Any:
        """None for a table that has never had rows."""
        source = self.source
        if (name := source.version) is not None:
            found = (name.isdecimal() and metadata.snapshot_by_id(int(name))) or metadata.snapshot_by_name(name)
            if not found:
                raise SourceError(f"{self.title} has no snapshot or tag {name}.{did_you_mean(name, metadata.refs)}")
            return found
        is_main = source.branch in (None, "main")
        head = metadata.current_snapshot() if is_main else metadata.snapshot_by_name(source.branch)
        if not (head or is_main):
            hint = did_you_mean(source.branch or "", metadata.refs)
            raise SourceError(f'{self.title} has no branch "{source.branch}".{hint}')
        if not (when := source.as_of_time):
            return head
        # The log says what was published at each time, through any rollback. Only the main branch has one.
        for each in reversed(metadata.snapshot_log) if is_main else ancestors_of(head, metadata):
            if _time(each) <= when:
                if found := metadata.snapshot_by_id(each.snapshot_id):
                    return found
                break
        raise SourceError(f"{self.title} has no snapshot as of {moment(when)}: it is older than any that is kept")

    def _planned(self, scan: Any) -> list[Any]:
        try:
            tasks = list(scan.plan_files())
        except ValueError as error:
            if "equality deletes" not in str(error):
                raise
            problem = f"{self.title} has equality deletes, which PyIceberg cannot read"
            raise SourceError(f"{problem}. {WAY_OUT}, {_REWRITE}") from error
        if len({task.file.file_path for task in tasks}) < len(tasks):
            raise SourceError(f"{self.title} is damaged: its manifests list a data file twice")
        for file in (each for task in tasks for each in (task.file, *task.delete_files)):
            if (format := file.file_format.value) not in ("PARQUET", "PUFFIN") or file.key_metadata:
                what = f"{'an encrypted' if file.key_metadata else f'an {format}'} file, {redact_url(file.file_path)}"
                raise SourceError(f"{self.title} has {what}. rowcall reads only plain Parquet ones. {WAY_OUT}")
        return sorted(tasks, key=lambda task: task.file.file_path)

    def _data_file(self, path: str, file: Any) -> DataFile:
        constants = {}
        for at, part in enumerate(self._specs[file.spec_id].fields):
            position = next((i for i, field in enumerate(self.fields) if field.id == part.source_id), None)
            if str(part.transform) == "identity" and position is not None:
                with suppress(OverflowError):
                    constants[position] = _text(file.partition[at], self.fields[position])
        return DataFile(path, file.file_size_in_bytes, file.record_count, constants)

    def bounds(self, position: int) -> list[Bounds]:
        field, type = self.fields[position], self._schema.fields[position].field_type

        def bound(encoded: Any) -> str | None:
            with suppress(Exception):  # there is none, it is of a type that was promoted, or Python cannot hold it
                return _text(from_bytes(type, encoded[field.id]), field)
            return None

        def of(file: Any) -> Bounds:
            low, high = self._partition_bounds(file, field)
            nulls = 0 if low else (file.null_value_counts or {}).get(field.id)  # nulls have a partition of their own
            return Bounds(bound(file.lower_bounds) or low, bound(file.upper_bounds) or high, nulls)

        return [of(task.file) if has_bounds(field.type) else Bounds() for task in self._tasks.values()]

    def _partition_bounds(self, file: Any, field: Field) -> tuple[str | None, str | None]:
        """The ends of the file's year, month, day or hour, for tables that keep no statistics of the column."""
        for at, part in enumerate(self._specs[file.spec_id].fields):
            unit = str(part.transform)
            if part.source_id == field.id and unit in ("year", "month", "day", "hour"):
                with suppress(OverflowError, ValueError, TypeError):
                    if (count := file.partition[at]) > 1:  # old writers put times before 1970 in the next one
                        ends = _start_of(unit, count), _start_of(unit, count + 1) - timedelta(microseconds=1)
                        low, high = (str(end.date() if field.type.kind == "date" else end) for end in ends)
                        return low, high
        return None, None

    def deleted_rows(self, file: DataFile) -> Any:
        task = self._tasks[file.path]
        if not task.delete_files:
            return None
        import numpy as np

        with self.explained():
            for each in task.delete_files:
                if each.file_path not in self._deletes:
                    self._deletes[each.file_path] = self._io.deleted_positions(each)
        deletes = (self._deletes[each.file_path] for each in task.delete_files)
        found = [by_file[task.file.file_path] for by_file in deletes if task.file.file_path in by_file]
        return np.unique(np.concatenate(found)) if found else None

    def _find(self, path: str) -> Sequence[File]:
        with self.explained():
            return self._io.find(path)

    def refuse_damaged_log(self) -> None:
        self._io.refuse_damaged()


def _field(field: Any, mapping: Any) -> Field:
    """`mapping` is the table's name mapping at this depth, for files that were written without ids."""
    mapped = next((each for each in mapping or () if each.field_id == field.field_id), None)
    type, name = field.field_type, str(field.field_type)
    parts = [getattr(type, key) for key in ("element_field", "key_field", "value_field") if hasattr(type, key)]
    children = tuple(
        _field(each, None if mapped is None else mapped.fields) for each in parts or getattr(type, "fields", [])
    )
    if name.startswith("struct"):
        found = types.struct_of((each.name, each.type) for each in children)
    elif name.startswith("list"):
        found = types.list_of(children[0].type)
    elif name.startswith("map"):
        found = types.map_of(children[0].type, children[1].type)
    elif name.startswith("decimal"):
        found = types.decimal(*map(int, re.findall(r"\d+", name)))
    else:
        found = _TYPES.get(name, types.BINARY)
    names = (field.name,) if mapping is None else () if mapped is None else tuple(mapped.names)
    plain = Field(field.name, found, field.field_id, names, children, is_uuid=name == "uuid")
    return plain._replace(default=_text(field.initial_default, plain))


def _text(value: Any, field: Field) -> str | None:
    """Iceberg stores dates and times as numbers."""
    if isinstance(value, bytes) and field.is_uuid:
        from uuid import UUID

        return str(UUID(bytes=value))
    if type(value) is not int or field.type.kind not in ("date", "time", "timestamp"):
        return value_text(value)
    if field.type.kind == "date":
        return str(date(1970, 1, 1) + timedelta(days=value))
    micros, nanos = divmod(value, 1000) if field.type.precision == 9 else (value, 0)
    when = EPOCH + timedelta(microseconds=micros)
    return str(when.time()) if field.type.kind == "time" else f"{when.isoformat(' ', 'microseconds')}{nanos:03}"


def _time(entry: Any) -> datetime:
    return EPOCH + timedelta(milliseconds=entry.timestamp_ms)


def _start_of(unit: str, count: int) -> datetime:
    """The start of the year, month, day or hour that is so many after 1970."""
    if unit in ("day", "hour"):
        return EPOCH + timedelta(hours=count * (24 if unit == "day" else 1))
    years, months = divmod(count * (12 if unit == "year" else 1), 12)
    return datetime(1970 + years, 1 + months, 1)


load = IcebergSnapshot
