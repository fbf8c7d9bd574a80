"""Delta and Iceberg tables. Their Parquet files are read in place, and only those that a query can have rows from."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from hashlib import sha256
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from rowcall.base.errors import CheckError
from rowcall.base.secrets import redact_url
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.dialect import DIALECT
from rowcall.engines.duckdb.readers.parquet import are_many_and_small
from rowcall.engines.duckdb.readers.snapshot_files import DataFiles
from rowcall.engines.files_table import FilesTable
from rowcall.plan import types
from rowcall.plan.aggregates import Aggregate, Count, Given
from rowcall.plan.examples import Examples
from rowcall.plan.expr import FALSE, TRUE, Expr, any_true
from rowcall.plan.partitions import NoPartitions, Partition
from rowcall.plan.planner import Outcomes, compute
from rowcall.plan.row_filters import rows_needed
from rowcall.plan.subqueries import stored_name
from rowcall.plan.table import Table
from rowcall.sources.snapshots import load_snapshot
from rowcall.sources.snapshots.base import DataFile, Snapshot
from rowcall.sources.source import Source
from rowcall.sources.storage import File

if TYPE_CHECKING:
    from rowcall.engines.duckdb.readers.file_pruning import Pruner


class SnapshotTable(FilesTable):
    """Some or all of a snapshot's files. The columns are the log's, so no file is opened until a query needs it."""

    engine: DuckDBBase

    def __init__(self, engine: DuckDBBase, source: Source, log: Snapshot, files: Sequence[DataFile]) -> None:
        super().__init__(engine, source, (), "", [(field.name, field.type) for field in log.fields])
        self._log, self._files = log, files
        self.slow_to_read = are_many_and_small([file.size for file in files])
        self._opened: DataFiles | None = None
        self._may_use_log = files is log.files  # the files of a date or a `where` are opened even where it could answer
        self._checked = FALSE  # the rows that the checks are about, once they have asked their first questions
        self._parts: dict[tuple[object, ...], SnapshotTable] = {}
        # The columns that partition every file. The log has all their values.
        self._constant = set(range(len(self.names))).intersection(*(file.constants for file in files))

    def _load(self, indexes: Sequence[int]) -> None:
        if self._opened is None and self._files and not self._is_in_log(indexes):
            self._opened = DataFiles(self.engine, self.source, self._log, self._files)
        if self._opened:
            self._opened.prepare(indexes)

    def _relation(self, indexes: Sequence[int]) -> str:
        if self._files and not self._is_in_log(indexes):
            assert self._opened
            return self._opened.scan(indexes)

        def values(index: int) -> str:
            type = self.types[index] if index >= 0 else types.TEXT
            if not self._files:
                return DIALECT.literal(None, type)
            return f"unnest({DIALECT.listed([file.constants[index] for file in self._files], type)})"

        counts = f"unnest({DIALECT.listed(self._row_counts or [], types.BIGINT)}) AS rc_rows"
        files = ", ".join([counts, *(f"{values(index)} AS {stored_name(index)}" for index in indexes)])
        columns = ", ".join(map(stored_name, indexes)) or "1 AS rc_none"
        return f"(SELECT {columns} FROM (SELECT {files}) AS f, range(rc_rows))"

    def _is_in_log(self, indexes: Sequence[int]) -> bool:
        """Whether the log alone gives those columns. So the dates of a partition column are inferred with no file."""
        return bool(self._may_use_log and indexes and self._constant.issuperset(indexes) and self._row_counts)

    @cached_property
    def _row_counts(self) -> list[int] | None:
        """Each file's rows that are not deleted. None if the log lacks a count."""
        counts = []
        for file in self._files:
            if file.rows is None:
                return None
            deleted = self._log.deleted_rows(file)
            counts.append(file.rows - (0 if deleted is None else len(deleted)))
        return counts

    def pushdown(self, asked: Sequence[Aggregate]) -> Outcomes:
        """Answers from fewer files, if the questions need only some rows. The log then gives the count of all rows.

        That count is asked beside the checks' first questions. If any check is about every row, all files are opened,
        so that one which is missing or cut off is an error even where the log's statistics would settle the check.
        """
        inferring = self.inference.verification_queries() if self.inference else ()
        questions = [each for each in asked if not (isinstance(each, Given) or each in inferring)]
        if self._replacement or not questions:
            return {}
        filtered = [each for each in questions if each != Count()]
        may_skip = filtered and (Count() not in asked or (self.source.filtered and self._row_counts))
        needed = any_true(self._rows_needed(each) for each in filtered) if may_skip else TRUE
        if Count() in asked:
            self._checked |= needed
        part = self._part_for(needed)
        if part._opened is None and part._files[1:] and all(isinstance(each, Examples) for each in questions):
            found = compute(self._part(part._files[:1]), questions)  # the first file often has enough
            if all(map(_has_enough, found.items())):
                return found
        if part is self:
            self.prepare([])
            return {}
        found = compute(part, filtered)
        return found | ({Count(): {(): sum(self._row_counts or ())}} if Count() in asked else {})

    def _rows_needed(self, asked: Aggregate) -> Expr:
        """Examples, such as the sample that tells whether a column is personal, come from the rows that are checked."""
        is_limited = isinstance(asked, Examples) and self._checked != FALSE
        return rows_needed(asked) & self._checked if is_limited else rows_needed(asked)

    def narrowed(self, where: Expr, limit: int | None = None) -> tuple[Table, Expr]:
        if where == TRUE and limit is not None and self._row_counts:
            enough = bisect_left(list(accumulate(self._row_counts)), limit) + 1
            return self._part(self._files[:enough], is_sample=True), where
        return self._part_for(where), where

    def _part_for(self, condition: Expr) -> "SnapshotTable":
        if condition == TRUE or self._files is not self._log.files or not self._files:
            return self
        return self._part(self._pruner.files_for(condition))

    @cached_property
    def _pruner(self) -> "Pruner":
        from rowcall.engines.duckdb.readers.file_pruning import Pruner

        return Pruner(self.engine, self._log)

    def _part(self, files: Sequence[DataFile], is_sample: bool = False) -> "SnapshotTable":
        if len(files) == len(self._files):
            return self
        key = is_sample, *(file.path for file in files)
        if key not in self._parts:
            self._parts[key] = SnapshotTable(self.engine, self.source, self._log, files)
            self._parts[key]._may_use_log = is_sample
        return self._parts[key]

    def partitions(self) -> Sequence[Partition]:
        """Each data file is one. It has a new version when more of its rows are deleted."""
        if any(redact_url(path) != path for path in (self.source.path or "", *(each.path for each in self._files[:1]))):
            raise NoPartitions("files with no credential in their address")
        column_ids = {field.name: repr(field) for field in self._log.fields}

        def partition(file: DataFile, stored: File) -> Partition:
            deleted = self._log.deleted_rows(file)
            version = *stored, tuple(file.constants.values()), deleted is not None and sha256(deleted).hexdigest()
            return Partition(file.path, version, column_ids=column_ids)

        return list(map(partition, self._files, self._log.locate(self._files)))

    def of_partitions(self, some: Sequence[Partition]) -> Table:
        paths = {partition.id for partition in some}
        return self._part([file for file in self._files if file.path in paths])


def _has_enough(outcome: tuple[Any, Any]) -> bool:
    examples, answer = outcome
    return not isinstance(answer, CheckError) and bool(len(answer[()]) >= examples.wanted)


def read(engine: DuckDBBase, source: Source, files: Sequence[File]) -> Table:
    """A table that the run has opened already, with other options, is seen at the same version."""
    key = source.snapshot_key()
    same = (table._log for table in engine.tables.values() if isinstance(table, SnapshotTable))
    log = next((log for log in same if log.source.snapshot_key() == key), None) or load_snapshot(
        source, files, engine.folder
    )
    engine.snapshots[key] = log.name
    return SnapshotTable(engine, source, log, log.files)
