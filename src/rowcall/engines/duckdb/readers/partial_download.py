"""Local copies of remote Parquet files, with holes where the columns lie that nothing has read yet."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import BinaryIO

from rowcall.base.errors import QueryError, SourceError
from rowcall.base.secrets import redact_url
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.readers.parquet_layout import column_chunks
from rowcall.sources import storage
from rowcall.sources.storage import File
from rowcall.sources.working_copies import for_each, scratch_file

Span = tuple[int, int]

_SMALL = 2**18  # bytes. Smaller files are fetched whole, and gaps below an eighth of this do not split a request
_REQUEST_BYTES = 2**23


class SparseCopies:
    """`opener` is for files that need other credentials than their storage's."""

    def __init__(
        self, engine: DuckDBBase, files: Sequence[File], opener: Callable[[str], BinaryIO] | None = None
    ) -> None:
        self.engine, self.files, self._opener = engine, files, opener
        self._open = opener or storage.open_file
        engine.fetch("SET enable_external_file_cache = false")  # it would remember the holes
        self.paths = for_each(self._with_footer, files)
        self._holes = [self._columns(file, path) for file, path in zip(files, self.paths, strict=True)]
        self._fetch({number: _gaps(files[number].size, holes) for number, holes in enumerate(self._holes) if holes})

    def fill(self, columns: Mapping[int, Sequence[int]]) -> None:
        """`columns` maps each file's number to the positions of the top-level columns to download."""
        self._fetch(
            {n: [span for at in wanted for span in self._holes[n].get(at, ())] for n, wanted in columns.items()}
        )
        for number, wanted in columns.items():
            for at in wanted:
                self._holes[number].pop(at, None)

    def whole(self, file: File) -> str:
        """A local path with all of the file."""
        if not self._opener:
            return storage.local_copy(file, self.engine.folder)
        with self._open(file.path) as remote, scratch_file(self.engine.folder) as copy:
            shutil.copyfileobj(remote, copy, _REQUEST_BYTES)
            return str(copy.name)

    def _with_footer(self, file: File) -> str:
        if _is_fetched_whole(file):
            return self.whole(file)
        with self._open(file.path) as remote, scratch_file(self.engine.folder) as copy:
            remote.seek(file.size - 8)
            ending = remote.read(8)
            start = max(file.size - 8 - int.from_bytes(ending[:4], "little"), 4) if ending[4:] == b"PAR1" else file.size
            copy.write(b"PAR1")
            copy.truncate(file.size)
            copy.seek(remote.seek(start))
            copy.write(remote.read(file.size - start))
            return str(copy.name)

    def _columns(self, file: File, path: str) -> dict[int, list[Span]]:
        """Where each top-level column lies. A file with no footer has none, and is refused when it is opened."""
        if _is_fetched_whole(file):
            return {}
        spans: dict[int, list[Span]] = {}
        with suppress(QueryError, SourceError):
            for column, offset, size in column_chunks(self.engine, [path])[0]:
                spans.setdefault(column, []).append((offset, offset + size))
        return spans

    def _fetch(self, spans: Mapping[int, Sequence[Span]]) -> None:
        for_each(self._copy, [(number, span) for number, wanted in spans.items() for span in _requests(wanted)])

    def _copy(self, request: tuple[int, Span]) -> None:
        number, (start, end) = request
        with self._open(self.files[number].path) as remote, open(self.paths[number], "r+b") as copy:
            copy.seek(remote.seek(start))
            if copy.write(remote.read(end - start)) < end - start:
                raise SourceError(f"{redact_url(self.files[number].path)} is cut off, or changed while it was read")


def _is_fetched_whole(file: File) -> bool:
    """Without a version, nothing would show that two parts came from different files."""
    return file.size <= _SMALL or not file.has_version


def _gaps(size: int, columns: Mapping[int, Sequence[Span]]) -> list[Span]:
    """What lies between the columns and after them, such as indexes, which DuckDB may read at any time."""
    taken = sorted(span for spans in columns.values() for span in spans)
    ends, starts = [4, *(end for _, end in taken)], [*(start for start, _ in taken), size]
    return [(end, start) for end, start in zip(ends, starts, strict=True) if end < start]


def _requests(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start - joined[-1][1] < _SMALL // 8:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return [(at, min(at + _REQUEST_BYTES, end)) for start, end in joined for at in range(start, end, _REQUEST_BYTES)]
