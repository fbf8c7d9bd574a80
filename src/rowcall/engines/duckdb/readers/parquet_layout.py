"""Where the columns of Parquet files lie, and whether their pages match their checksums."""

import os
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.table import path_list
from rowcall.sources.formats.parquet_checksums import pages_match

Chunk = tuple[int, int, int]  # a column chunk's top-level column, offset and size


class StoredColumn(NamedTuple):
    name: str
    leaves: int
    digits: int  # of its longest decimal


def schema_of(engine: DuckDBBase, path: str) -> list[StoredColumn]:
    """The top-level columns of a file, as its footer has them."""
    sql = f"SELECT name, num_children, precision FROM parquet_schema({path_list([path])}) ORDER BY column_id"
    columns: list[StoredColumn] = []
    unread_nodes = 0
    for name, children, digits in engine.fetch(sql)[1:]:
        if not unread_nodes:
            columns.append(StoredColumn(name, 0, 0))
            unread_nodes = 1
        unread_nodes += (children or 0) - 1
        last = columns[-1]
        columns[-1] = StoredColumn(last.name, last.leaves + (not children), max(last.digits, digits or 0))
    return columns


def column_chunks(engine: DuckDBBase, paths: Sequence[str]) -> list[list[Chunk]]:
    """The column chunks of each file. The files must have the same schema."""
    owners = [at for at, column in enumerate(schema_of(engine, paths[0])) for _ in range(column.leaves)]
    start = "least(nullif(dictionary_page_offset, 0), nullif(data_page_offset, 0))"
    sql = f"SELECT file_name, column_id, {start}, total_compressed_size FROM parquet_metadata({path_list(paths)})"
    by_path: dict[str, list[Chunk]] = {}
    for path, leaf, offset, size in engine.fetch(sql):
        if offset is not None:
            by_path.setdefault(path.removeprefix("./"), []).append((owners[leaf], offset, size))
    return [by_path.get(path.removeprefix("./"), []) for path in paths]


class Checksums:
    """Verifies page checksums, which DuckDB ignores. `paths` maps file numbers to files of one schema."""

    def __init__(self, engine: DuckDBBase, paths: Mapping[int, str]) -> None:
        self._engine, self._paths = engine, paths
        self._verified: set[int] = set()

    def first_damaged(self, columns: Collection[int]) -> int | None:
        """The number of the first file with a bad page in those top-level columns."""
        if not (self._paths and (wanted := set(columns) - self._verified)):
            return None
        for (number, path), chunks in zip(self._paths.items(), self._chunks, strict=True):
            file = os.open(path, os.O_RDONLY)
            try:
                if not all(pages_match(file, start, size) for column, start, size in chunks if column in wanted):
                    return number
            finally:
                os.close(file)
        self._verified |= wanted
        return None

    @cached_property
    def _chunks(self) -> list[list[Chunk]]:
        return column_chunks(self._engine, list(self._paths.values()))
