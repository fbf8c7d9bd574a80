"""A version of a Delta table, as deltalake reads its log."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from arro3.core import struct_field
from deltalake import DeltaTable

from rowcall.base.errors import SourceError
from rowcall.base.wording import listing
from rowcall.plan import types
from rowcall.sources import storage
from rowcall.sources.formats.char_padding import char_units
from rowcall.sources.snapshots.base import WAY_OUT, Bounds, DataFile, Field, Snapshot, value_text
from rowcall.sources.snapshots.logs import DeltaLog, root_of
from rowcall.sources.source import Source
from rowcall.sources.storage import File
from rowcall.sources.working_copies import for_each
from rowcall.sparksql.type_names import STORED_NAMES

_READER_FEATURES = (
    "columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint", "vacuumProtocolCheck",
    "variantType",
)  # fmt: skip
_TYPES = STORED_NAMES | {"void": types.NULL}
_VARIANT: Any = {"type": "struct", "fields": [{"name": name, "type": "binary"} for name in ("metadata", "value")]}
_TEXT_PREFIX = 32  # writers cut the bounds of text off here
_EXACT_DIGITS = 15  # some write the bounds of decimals as doubles


class DeltaSnapshot(Snapshot):
    def __init__(self, source: Source, listed: Sequence[File], scratch: str) -> None:
        super().__init__(source, "Delta", listed)
        self._root, self._scratch = root_of(source), scratch
        log = DeltaLog(source, listed)
        version = log.chosen_version()
        self._log_files = log.files_for(version)
        if empty := next((file for file in self._log_files if not file.size), None):
            raise self.damaged(empty.path)  # deltalake would take it for a commit that changed nothing
        self._folder = self._root if storage.is_local(self._root) else tempfile.mkdtemp(dir=scratch)
        with self.explained():
            self.name = log.name_of(version)
            self._copy([*self._log_files, *(file for file in listed if "/_delta_log/_sidecars/" in file.path)])
            self._table = table = DeltaTable(self._folder, version=version)
            self._features = {name.removesuffix("-preview") for name in table.protocol().reader_features or ()}
            if unknown := sorted(self._features.difference(_READER_FEATURES)):
                raise SourceError(f"{self.title} needs {listing(unknown)}, which rowcall cannot read. {WAY_OUT}")
            self._mapping = table.metadata().configuration.get("delta.columnMapping.mode", "none").lower()
            self.is_plain_parquet = self._mapping == "none" and self._features <= {"timestampNtz"}
            self.spark_schema = json.loads(table.schema().to_json())
            columns = self.spark_schema["fields"]
            self.fields = [self._field(**column) for column in columns]
            self.units = char_units([column["metadata"] for column in columns])
            self._actions = table.get_add_actions(flatten=False)
            self.files = self._data_files(table.metadata().partition_columns)

    def _field(self, name: str, type: Any, metadata: Any = None, **_: object) -> Field:
        mapped = metadata if metadata and self._mapping != "none" else {}
        id = mapped.get("delta.columnMapping.id") if self._mapping == "id" else None
        children: tuple[Field, ...] = ()
        match _VARIANT if type == "variant" else type:
            case {"fields": fields}:
                children = tuple(self._field(**each) for each in fields)
                found = types.struct_of((each.name, each.type) for each in children)
            case {"elementType": element}:
                children = (self._field("element", element),)
                found = types.list_of(children[0].type)
            case {"keyType": key, "valueType": value}:
                children = self._field("key", key), self._field("value", value)
                found = types.map_of(children[0].type, children[1].type)
            case str() if type.startswith("decimal"):
                found = types.decimal(*map(int, re.findall(r"\d+", type)))
            case _ if type in _TYPES:
                found = _TYPES[type]
            case _:
                raise SourceError(f"{name} of {self.title} has the type {type}, which rowcall cannot read. {WAY_OUT}")
        return Field(name, found, id, (mapped.get("delta.columnMapping.physicalName", name),), children)

    def _data_files(self, partitioned_by: Sequence[str]) -> list[DataFile]:
        if not self._actions.num_rows:
            return []
        positions = [at for at, field in enumerate(self.fields) if field.name in partitioned_by]
        values = {at: self._inside("partition", self.fields[at].name) for at in positions}
        paths, sizes, rows = (self._actions[key].to_pylist() for key in ("path", "size_bytes", "num_records"))
        return [
            DataFile(self._path(path), sizes[n], rows[n], {at: value_text(values[at][n]) for at in positions})
            for n, path in enumerate(paths)
        ]

    def _path(self, uri: str) -> str:
        """The log has URIs, which are usually relative to the table."""
        path = re.sub("^file:/+", "/", unquote(uri))
        return path if re.match(r"/|[\w+.-]+://", path) else f"{self._root}/{path}"

    def _inside(self, column: str, name: str) -> list[Any]:
        """Each file's value of one field of a struct in the list of files."""
        structs = self._actions[column]
        at = [field.name for field in structs.type.fields].index(name)
        return [value for chunk in structs.chunks for value in struct_field(chunk, [at]).to_pylist()]

    def bounds(self, position: int) -> list[Bounds]:
        field = self.fields[position]

        def known(statistic: str) -> list[Any]:
            if statistic == "null_count" or field.type.precision <= _EXACT_DIGITS:
                with suppress(Exception):  # the column has no statistics, or one is beyond Python's dates
                    return self._inside(statistic, field.stored_names[0])
            return [None] * len(self.files)

        found = zip(known("min"), known("max"), known("null_count"), strict=True)
        return [Bounds(value_text(low), value_text(_rounded_up(high)), nulls) for low, high, nulls in found]

    def deleted_rows(self, file: DataFile) -> Any:
        return self._deletion_vectors.get(file.path)

    @cached_property
    def _deletion_vectors(self) -> dict[str, Any]:
        if "deletionVectors" not in self._features:
            return {}
        found = {}
        with self.explained():
            if self._folder != self._root:
                listed = [file for file in self._found.values() if "/_delta_log/" not in file.path]
                self._copy([file for file in listed or storage.find(self._root) if file.path.endswith(".bin")])
            folder = unquote(self._table.table_uri)
            for batch in self._table.deletion_vectors():
                import numpy as np
                import pyarrow as pa

                for uri, kept in zip(*pa.record_batch(batch).columns, strict=True):
                    path = self._path(uri.as_py())
                    if unquote(uri.as_py()).startswith(folder):
                        path = f"{self._root}/{unquote(uri.as_py()).removeprefix(folder)}"
                    found[path] = np.flatnonzero(~kept.values.to_numpy(zero_copy_only=False))
        if stray := found.keys() - {file.path for file in self.files}:  # its deleted rows would be read
            raise SourceError(f"cannot match the deletion vector of {min(stray)} to a file of {self.title}. {WAY_OUT}")
        return found

    def _copy(self, files: Sequence[File]) -> None:
        """Of a remote table, deltalake reads a local copy that has only the log and the deletion vectors."""

        def copy(file: File) -> None:
            path = os.path.normpath(self._folder + file.path.removeprefix(self._root))
            if path.startswith(self._folder + "/"):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                shutil.move(storage.local_copy(file, self._scratch), path)

        for_each(copy, files if self._folder != self._root else ())

    def refuse_damaged_log(self) -> None:
        import pyarrow.parquet as pq

        for file in self._log_files:
            with storage.open_file(file.path) as opened:
                try:
                    if file.path.endswith(".parquet"):
                        pq.ParquetFile(opened).scan_contents()
                    elif not all(isinstance(json.loads(line), dict) for line in opened if line.strip()):
                        raise ValueError
                except (ValueError, OSError):
                    raise self.damaged(file.path) from None


def _rounded_up(high: Any) -> Any:
    """Delta's upper bounds of timestamps are cut off at milliseconds, and those of text after a prefix."""
    if isinstance(high, datetime):
        return high + timedelta(microseconds=999) if high.year < 9999 else None
    return high[:_TEXT_PREFIX] + "\U0010ffff" if isinstance(high, str) else high


load = DeltaSnapshot
