"""A quicker way through large, regular CSV: blocks are split on several threads, and stream into DuckDB as Arrow."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.readers.stream import Stream
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Count, Scalar
from rowcall.plan.expr import FALSE, Expr
from rowcall.plan.helpers import FILE, ONCE, STORED, stored
from rowcall.plan.planner import batches, compute, grouped
from rowcall.plan.query import parts_of
from rowcall.plan.table import Table
from rowcall.plan.types import BIGINT, INT, TEXT, DataType
from rowcall.sources.text import blocks, cells, guesses, sql
from rowcall.sources.text.numbers import NAN
from rowcall.sources.text.rules import NULL_WORDS

if TYPE_CHECKING:
    from rowcall.engines.duckdb.readers.csv import CsvTable

_MOST_THREADS = 8  # more would only wait for the interpreter
_MEMORY_A_THREAD = 2**28
_HELD_SHARE = 0.2  # of the memory budget


def answer(whole: "CsvTable", asked: Sequence[Aggregate]) -> Mapping[Aggregate, Answer]:
    """Answers that equal those of DuckDB's parser, or none if the lines are not regular."""
    # Freeing one large array stops the C library from handing each block's memory back to the system.
    np.empty(30 * 2**20, np.uint8)
    threads = min(whole.engine.threads, _MOST_THREADS, whole.engine.memory // _MEMORY_A_THREAD + 1)
    while True:
        try:
            with ThreadPoolExecutor(threads) as pool:
                return _BlockTable(whole, pool, threads).answer(asked)
        except cells.NotPlain as error:
            whole.left_as_text.update(error.columns)
        except blocks.Irregular:
            whole.is_regular = False
            return {}


class _BlockTable(Table):
    """The table's columns as text, and after them the values of those that are plain numbers or dates."""

    def __init__(self, whole: "CsvTable", pool: ThreadPoolExecutor, threads: int) -> None:
        super().__init__(whole.engine, "", [])
        self.whole, self.file_sql, self.slow_to_read = whole, whole.file_sql, True
        self._pool, self._threads = pool, threads
        self._trouble: Exception | None = None
        self._to_hold: set[int] = set()  # what a read keeps in memory for later queries, if there is room
        self._held: list[Any] = []
        self._fields = {column: (column, TEXT) for column in range(len(whole.layout.names))}

    def answer(self, asked: Sequence[Aggregate]) -> Mapping[Aggregate, Answer]:
        asked_as = self._sparing_text(asked)
        first, *others = batches(list(dict.fromkeys(asked_as.values())))
        if others and not isinstance(first[0], Scalar):
            first, others = [Count()], [first, *others]
        later = [each for batch in others for each in batch]
        self._to_hold = {self._source_of(part.value) for part in _parts(later) if part.function is STORED}
        found = compute(self, first)
        self.slow_to_read, self._to_hold = not self._held, self._to_hold if self._held else set()
        found |= compute(self, later)
        if self._trouble:
            raise self._trouble
        return {each: got for each, mine in asked_as.items() if not isinstance(got := found[mine], CheckError)}

    def relation(self, indexes: Sequence[int]) -> str:
        if self._trouble:
            raise self._trouble
        wanted = set(map(self._source_of, indexes))
        if self._held and wanted <= self._to_hold:
            rows = Stream(self._held[0].schema, lambda: self._held)
        else:
            rows = self._stream(wanted | self._to_hold or {FILE})
        self.sql = self.whole.engine.register(rows)
        return super().relation(indexes)

    def stored_sql(self, index: int) -> str:
        return f"c{index}" if index in self._fields else self.whole.stored_sql(index)

    def _sparing_text(self, asked: Sequence[Aggregate]) -> dict[Aggregate, Aggregate]:
        """The same questions, asked of values and lengths where those will do."""
        instead: dict[Expr, Expr] = {}
        plain = self.whole.typist.plain_readings()
        used = [part for part in _parts(asked) if part.function is STORED and part.value in self._fields]
        for text in used:
            reading = None if text.value in self.whole.left_as_text else plain.get(text)
            if reading and reading.plain and cells.converts(reading):
                value = self._derived(text, reading.plain)
                instead |= {guesses.parsed(text, reading.plain): value, text.is_null(): value.is_null()}
                oddities = guesses.is_odd(text, reading), sql.is_among(text, NULL_WORDS), sql.is_among(text, NAN)
                instead |= dict.fromkeys(oddities, FALSE)
            length = self._derived(text, cells.LENGTH)
            instead = {fn.length(text): length.cast(BIGINT), text.is_null(): length.is_null()} | instead

        def rewritten() -> list[Aggregate]:
            return [each.rewrite(lambda expr: expr.swap(instead.get)) for each in asked]

        for part in set(_parts(rewritten())) & set(used):  # text that is needed anyway
            del instead[part.is_null()]
        return dict(zip(asked, rewritten(), strict=True))

    def _derived(self, text: Expr, type: DataType) -> Expr:
        index = len(self.whole.names) + len(self._fields)
        self._fields[index] = text.value, type
        return ONCE(stored(index, INT if type is cells.LENGTH else type))

    def _source_of(self, index: int) -> int:
        """The column of a folder follows from the number of the file."""
        return index if index in self._fields else FILE

    def _stream(self, indexes: Collection[int]) -> Stream:
        types = {index: self._fields[index][1] for index in indexes if index != FILE}
        schema = pa.schema(
            [(f"c{i}", cells.arrow_type(types[i])) if i in types else ("n", pa.int32()) for i in indexes]
        )
        return Stream(schema, lambda: self._batches(list(indexes), types, schema))

    def _batches(self, indexes: list[int], types: Mapping[int, DataType], schema: Any) -> Iterator[Any]:
        """They end early at any trouble, which DuckDB would make a fault of the query."""
        whole, layout = self.whole, self.whole.layout
        to_hold = [] if self._held else [indexes.index(index) for index in self._to_hold]
        by_type = grouped(types, types.get)

        def split(number: int, span: tuple[int, int]) -> tuple[Any, Any]:
            block = blocks.Block(whole.parts[number].plain, *span, layout.grammar.delimiter[0], len(layout.names))
            found = {FILE: cells.repeated(number, block.rows)} if FILE in indexes else {}
            for alike in by_type:
                columns = [self._fields[index][0] for index in alike]
                found |= zip(alike, cells.arrays(block, columns, types[alike[0]]), strict=True)
            batch = pa.RecordBatch.from_arrays([found[index] for index in indexes], schema=schema)
            return batch, cells.compact(batch.select(to_hold))

        held, room = [], whole.engine.memory * _HELD_SHARE
        work = ((n, span) for n, part in enumerate(whole.parts) for span in blocks.spans(part.plain, *part.span))
        try:
            for batch, kept in _in_turn((self._pool.submit(split, *job) for job in work), self._threads):
                held.append(kept)
                if (room := room - kept.nbytes) < 0:
                    held.clear()
                yield batch
        except Exception as error:
            self._trouble = error
            return
        whole.is_regular = True
        if to_hold:
            self._held = held


def _in_turn(futures: "Iterator[Future[Any]]", ahead: int) -> Iterator[Any]:
    """Their results, with no more than a few started ahead of their use."""
    waiting = deque(islice(futures, ahead))
    while waiting:
        waiting.extend(islice(futures, 1))
        yield waiting.popleft().result()


def _parts(asked: Sequence[Aggregate]) -> list[Expr]:
    return parts_of(expr for each in asked for expr in each.inputs())
