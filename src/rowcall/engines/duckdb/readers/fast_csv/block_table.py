"""Large, regular CSV as a table: its blocks are converted on several threads, and stream into DuckDB as Arrow."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import accumulate, islice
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
_EARLY = 0.3  # the share of the files after which it is quicker to read on than to start again


class Field(NamedTuple):
    """What a column of a `BlockTable` is made from."""

    column: int  # of the file
    type: DataType


class BlockTable(Table):
    """The columns of a CSV table as text, and after them the converted columns that `add_column` adds.

    Until a read has reached the end, each read has three more jobs, on the columns whose indexes the caller sets:
    - `to_verify` are converted even if the query does not use them, which proves that their values are plain;
    - `to_count` have their values counted, into `counts`;
    - `to_hold` are kept in memory if there is room, so that later queries of them need no other read.

    A converted value that is not plain becomes null, and its column is added to `odd`. If that happens early in a read,
    to a column that the caller has not put there, the read ends with `NotPlain`.
    """

    engine: DuckDBBase
    slow_to_read = True

    def __init__(self, csv: Table, files: Sequence[DelimitedFile], share: float = 1) -> None:
        """With a `share`, it has only so many of the lines."""
        super().__init__(csv.engine, "", [])
        self._csv, self._files, self.file_sql, self.share = csv, files, csv.file_sql, share
        self._threads = min(self.engine.threads, _MOST_THREADS, self.engine.memory // _MEMORY_A_THREAD + 1)
        self._pool = ThreadPoolExecutor(self._threads)
        self.fields = {column: Field(column, TEXT) for column in range(len(files[0].layout.names))}
        self.to_verify: Collection[int] = ()
        self.to_count: Collection[int] = ()
        self.to_hold: Collection[int] = ()
        self.counts: dict[int, Counter[str | None]] = {}
        self.has_read_all = False
        self.odd: set[int] = set()
        self.held: dict[Field, list[Any]] = {}  # an array for each block
        self._error: Exception | None = None

    def add_column(self, text: Expr, type: DataType) -> Expr:
        """A new column, with the values of a text column converted to the type."""
        index = len(self._csv.names) + len(self.fields)
        self.fields[index] = Field(text.value, type)
        return ONCE(stored(index, INT if isinstance(type, convert.Length) else type))

    def arrow_arrays(self, index: int) -> list[Any]:
        return self.held.get(self._field(index), [])

    def needs_a_read(self, indexes: Iterable[int]) -> bool:
        return bool(self.to_verify or self.to_count or not self.held) or not all(map(self.arrow_arrays, indexes))

    def close(self) -> None:
        """DuckDB's views of this table outlive it, and must not keep its memory."""
        self._pool.shutdown(cancel_futures=True)
        self.held.clear()

    def raise_if_failed(self) -> None:
        """Raise what ended a read early. Raised in the read, DuckDB would have made it a fault of the query."""
        if self._error:
            raise self._error

    def _relation(self, indexes: Sequence[int]) -> str:
        self.raise_if_failed()
        wanted = {self._name(index): index if index in self.fields else FILE for index in (*indexes, *self.to_hold)}
        if not self.needs_a_read(wanted.values()):
            fields = {name: self._field(index) for name, index in wanted.items()} or {"any": next(iter(self.held))}
            schema = pa.schema((name, self.held[field][0].type) for name, field in fields.items())
            rows = Stream.of_batches(schema, lambda: self._held_batches(fields.values(), schema))
        else:
            columns = list(wanted.values()) or [FILE]  # a batch needs a column to have rows
            types = [self._field(index).type for index in columns]
            schema = pa.schema(zip(map(self._name, columns), map(convert.arrow_type, types), strict=True))
            rows = Stream.of_batches(schema, lambda: self._read(columns, schema))
        return self._columns_from(self.engine.register(rows), indexes)  # nothing is read until a query runs

    def stored_sql(self, index: int) -> str:
        return self._name(index) if index in self.fields else self._csv.stored_sql(index)

    def _name(self, index: int) -> str:
        """A column of `key=value` folders is not in the stream. It follows from `n`, the number of the file."""
        return f"c{index}" if index in self.fields else "n"

    def _field(self, index: int) -> Field:
        return self.fields.get(index, Field(FILE, INT))

    def _held_batches(self, fields: Iterable[Field], schema: Any) -> Iterator[Any]:
        for arrays in zip(*(self.held[field] for field in fields), strict=True):
            yield pa.RecordBatch.from_arrays(list(arrays), schema=schema)

    def _read(self, indexes: list[int], schema: Any) -> Iterator[Any]:
        """A batch for each block, in order."""
        by_type = grouped(sorted({*indexes, *self.to_verify} - {FILE}), lambda index: self.fields[index].type)
        to_hold = {self._field(index): index if index in self.fields else FILE for index in self.to_hold}
        to_hold = {field: index for field, index in to_hold.items() if field not in self.held}
        known_odd, has_text = set(self.odd), any(self._field(index).type == TEXT for index in indexes)
        counts = {column: Counter[str | None]() for column in self.to_count}
        offsets = [0, *accumulate(file.size for file in self._files)]

        def read_block(file_number: int, span: tuple[int, int]) -> tuple[Any, Any, Any, float]:
            block = _block_of(self._files[file_number], span, self.share, has_text)
            arrays = {FILE: convert.constant(file_number, block.rows)} if FILE in indexes else {}
            for alike in by_type:
                columns, type = [self.fields[index].column for index in alike], self.fields[alike[0]].type
                arrays |= zip(alike, convert.to_arrow(block, columns, type, self.odd), strict=True)
            done = (offsets[file_number] + span[1]) / offsets[-1]
            if done < _EARLY and len(self.odd) > len(known_odd):
                raise convert.NotPlain([])
            batch = pa.RecordBatch.from_arrays([arrays[index] for index in indexes], schema=schema)
            copies = [convert.copy(arrays[index]) for index in to_hold.values() if room >= 0]
            return batch, copies, [convert.value_counts(block, each) for each in counts], done

        held, taken = [], sum(array.nbytes for arrays in self.held.values() for array in arrays)
        room = whole_room = self.engine.memory * _HELD_SHARE - taken
        futures = (
            self._pool.submit(read_block, file_number, span)
            for file_number, file in enumerate(self._files)
            for span in blocks.spans(file.plain, *file.span)
        )
        try:
            for batch, copies, block_counts, done in _results(futures, ahead=self._threads + 2):
                held.append(copies)
                room -= sum(array.nbytes for array in copies)
                # The first blocks show whether all will fit. Memory that was taken and given up is slow to come back.
                if room < 0 or whole_room - room > 1.2 * whole_room * done:
                    held, room = [], -1
                for (column, total), more in zip(counts.items(), block_counts, strict=True):
                    total.update(more)
                    if len(total) > convert.MOST_DISTINCT:
                        raise convert.NotPlain([column])
                yield batch
        except Exception as error:
            self._error = error
            return
        if self.to_hold and held:
            self.held |= zip(to_hold, map(list, zip(*held, strict=True)), strict=True)
            self.slow_to_read = False
        self.counts |= counts
        self.has_read_all, self.to_verify, self.to_count, self.to_hold = True, (), (), ()


def _block_of(file: DelimitedFile, span: tuple[int, int], share: float, is_kept: bool) -> blocks.Block:
    layout = file.layout
    delimiter, width = layout.grammar.delimiter[0], len(layout.names)
    block = blocks.Block(file.plain, *span, delimiter, width, layout.header_lines, share, is_kept)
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
