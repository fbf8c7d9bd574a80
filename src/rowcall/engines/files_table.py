"""What the tables of files have in common, on every engine."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from rowcall.base.secrets import redact_url
from rowcall.plan.engine import Fields
from rowcall.plan.table import Table
from rowcall.plan.types import TEXT
from rowcall.sources import storage
from rowcall.sources.column_names import folder_columns
from rowcall.sources.engine import SourceEngine
from rowcall.sources.source import Source
from rowcall.sources.storage import File
from rowcall.sources.versions import tagged

if TYPE_CHECKING:
    from rowcall.plan.partitions import Partition


class FilesTable(Table):
    """The files of a source. Its SQL gives their columns as `c0`, `c1`…

    The columns of Hive-style folders come last, at the positions in `folders`. Each engine has its own way to tell
    which file a row is from, and so its own `file_sql` and `folder_sql`.
    """

    engine: SourceEngine
    detected: dict[str, object] | None = None  # of text: the reading options that were found, such as the delimiter

    def __init__(self, engine: SourceEngine, source: Source, files: Sequence[File], sql: str, fields: Fields) -> None:
        found = folder_columns(source, files, (name for name, _ in fields))
        super().__init__(engine, sql, [*fields, *((key, TEXT) for key in found)])
        self.source, self.data_files = source, files
        self.folders = dict(enumerate(found.values(), len(fields)))

    def stored_sql(self, index: int) -> str:
        return self.folder_sql(index) if index in self.folders else f"c{index}"

    def folder_sql(self, index: int) -> str:
        raise NotImplementedError

    def findings(self) -> dict[str, object]:
        if self.detected is None or self.inference is None:
            return {}
        encoding = {"encoding": self.source.encoding} if self.source.encoding else {}
        return encoding | self.detected | self.inference.findings()

    def partitions(self) -> "Sequence[Partition]":
        """Each file is one. Its id is the path, and its version the `File` as it was listed."""
        from rowcall.plan.partitions import NoPartitions, Partition

        files = self.data_files
        if not all(file.has_version for file in files):
            raise NoPartitions("a web server that sends ranges and an ETag")
        if any(redact_url(file.path) != file.path for file in files):
            raise NoPartitions("files with no credential in their address")
        if not files:
            return super().partitions()
        return [Partition(file.path, file, _state_key(file)) for file in self.with_tags(files)]

    def with_tags(self, files: Sequence[File]) -> Sequence[File]:
        return tagged(files)

    def of_partitions(self, some: "Sequence[Partition]") -> Table:
        return self.engine.open(self.source.replace(files=tuple(cast(File, partition.version) for partition in some)))


def _state_key(file: File) -> object:
    """Stored states are named by a digest of this, so even the choice of list or tuple must stay."""
    if storage.is_local(file.path):
        return [os.path.abspath(file.path), file.size, file.modified, int(file.tag)]
    return (file.path, file.size, file.modified, *([file.tag] if file.tag else []))
