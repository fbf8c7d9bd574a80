"""Large, regular CSV as a table: its blocks are converted on several threads, and stream into DuckDB as Arrow."""

from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa

from rowcall.base.errors import SourceError
from rowcall.engines.duckdb.arrow_stream import Stream
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.readers.fast_csv import blocks, convert
from rowcall.engines.duckdb.readers.fast_csv.total_rows import labelled_lines
from rowcall.plan.expr import Expr
from rowcall.plan.planner import grouped
from rowcall.plan.subqueries import FILE, ONCE, stored
from rowcall.plan.table import Table
from rowcall.plan.types import INT, TEXT, DataType
from rowcall.sources.text.csv.file import DelimitedFile

_HELD_SHARE = 0.2  # of the memory budget
_MOST_THREADS = 8  # more would only wait for the interpreter
_MEMORY_A_THREAD = 2**28


class _Field(NamedTuple):
    """What a column of a `BlockTable` is made from."""

    column: int  # of the file
    type: DataType


class BlockTable(Table):
    """The columns of a CSV table as text, and after them the converted columns that `add_column` adds.

    Until a read has reached the end, each read has three more jobs, on the columns whose indexes the caller sets:
    - `to_verify` are converted even if the query does not use them, which proves that their values are plain;
    - `to_count` have their values counted, into `counts`;
    - `to_hold` are kept in memory if there is room, so that later queries of them need no other read.
    """

    engine: DuckDBBase
    slow_to_read = True

    def __init__(self, csv: Table, files: Sequence[DelimitedFile], share: float = 1) -> None:
        """With a `share`, it has only so many of the lines."""
        super().__init__(csv.engine, "", [])
        self._csv, self._files, self.file_sql, self._share = csv, files, csv.file_sql, share
        self._threads = min(self.engine.threads, _MOST_THREADS, self.engine.memory // _MEMORY_A_THREAD + 1)
        self._pool = ThreadPoolExecutor(self._threads)
        self.fields = {column: _Field(column, TEXT) for column in range(len(files[0].layout.names))}
        self.to_verify: Collection[int] = ()
        self.to_count: Collection[int] = ()
        self.to_hold: Collection[int] = ()
        self.counts: dict[int, Counter[str | None]] = {}
        self.has_read_all = False
        self._held: list[Any] = []
        self._error: Exception | None = None

    def add_column(self, text: Expr, type: DataType) -> Expr:
        """A new column, with the values of a text column converted to the type."""
        index = len(self._csv.names) + len(self.fields)
        self.fields[index] = _Field(text.value, type)
        return ONCE(stored(index, INT if isinstance(type, convert.Length) else type))

    def arrow_arrays(self, index: int) -> list[Any]:
        is_held = self._held and f"c{index}" in self._held[0].schema.names
        return [batch.column(f"c{index}") for batch in self._held] if is_held else []

    def close(self) -> None:
        """DuckDB's views of this table outlive it, and must not keep its memory."""
        self._pool.shutdown(cancel_futures=True)
        self._held.clear()

    def raise_if_failed(self) -> None:
        """Raise what ended a read early. Raised in the read, DuckDB would have made it a fault of the query."""
        if self._error:
            raise self._error

    def _relation(self, indexes: Sequence[int]) -> str:
        self.raise_if_failed()
        wanted = {self._name(index): index if index in self.fields else FILE for index in (*indexes, *self.to_hold)}
        if self._held and wanted.keys() <= set(self._held[0].schema.names):
            rows = Stream.of_batches(self._held[0].schema, lambda: self._held)
        else:
            columns = list(wanted.values()) or [FILE]  # a batch needs a column to have rows
            types = [INT if index == FILE else self.fields[index].type for index in columns]
            schema = pa.schema(zip(map(self._name, columns), map(convert.arrow_type, types), strict=True))
            rows = Stream.of_batches(schema, lambda: self._read(columns, schema))
        return self._columns_from(self.engine.register(rows), indexes)  # nothing is read until a query runs

    def stored_sql(self, index: int) -> str:
        return self._name(index) if index in self.fields else self._csv.stored_sql(index)

    def _name(self, index: int) -> str:
        """A column of `key=value` folders is not in the stream. It follows from `n`, the number of the file."""
        return f"c{index}" if index in self.fields else "n"

    def _read(self, indexes: list[int], schema: Any) -> Iterator[Any]:
        """A batch for each block, in order."""
        by_type = grouped(sorted({*indexes, *self.to_verify} - {FILE}), lambda index: self.fields[index].type)
        to_hold = sorted(set(map(self._name, self.to_hold)))
        counts = {column: Counter[str | None]() for column in self.to_count}

        def read_block(file_number: int, span: tuple[int, int]) -> tuple[Any, Any, Any]:
            block = _block_of(self._files[file_number], span, self._share)
            arrays = {FILE: convert.constant(file_number, block.rows)} if FILE in indexes else {}
            for alike in by_type:
                columns, type = [self.fields[index].column for index in alike], self.fields[alike[0]].type
                arrays |= zip(alike, convert.to_arrow(block, columns, type), strict=True)
            batch = pa.RecordBatch.from_arrays([arrays[index] for index in indexes], schema=schema)
            return batch, convert.copy(batch.select(to_hold)), [convert.value_counts(block, each) for each in counts]

        held, room = [], self.engine.memory * _HELD_SHARE
        futures = (
            self._pool.submit(read_block, file_number, span)
            for file_number, file in enumerate(self._files)
            for span in blocks.spans(file.plain, *file.span)
        )
        try:
            for batch, copy, block_counts in _results(futures, ahead=self._threads + 2):
                held.append(copy)
                if (room := room - copy.nbytes) < 0:
                    held.clear()
                for (column, total), more in zip(counts.items(), block_counts, strict=True):
                    total.update(more)
                    if len(total) > convert.MOST_DISTINCT:
                        raise convert.NotPlain([column])
                yield batch
        except Exception as error:
            self._error = error
            return
        if to_hold and held:
            self._held, self.slow_to_read = held, False
        self.counts |= counts
        self.has_read_all, self.to_verify, self.to_count, self.to_hold = True, (), (), ()


def _block_of(file: DelimitedFile, span: tuple[int, int], share: float) -> blocks.Block:
    layout = file.layout
    block = blocks.Block(file.plain, *span, layout.grammar.delimiter[0], len(layout.names), layout.header_lines, share)
    if (
        share == 1
        and file.totals.is_searching
        and (lines := labelled_lines(block, layout.label_columns, layout.delimiter))
    ):
        try:
            file.totals.search(lines)
        except SourceError:  # DuckDB's parser takes over, meets the same row, and reports it for every check
            raise blocks.Irregular from None
    return block


def _results(futures: "Iterator[Future[Any]]", ahead: int) -> Iterator[Any]:
    """Their results in order, with no more than a few started ahead of their use."""
    waiting = deque(islice(futures, ahead))
    while waiting:
        waiting.extend(islice(futures, 1))
        yield waiting.popleft().result()
