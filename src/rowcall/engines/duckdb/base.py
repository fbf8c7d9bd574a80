"""Runs queries in an embedded DuckDB, within a memory budget."""

import itertools
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from typing import Any, TypeVar

import duckdb

from rowcall.base.errors import CheckError, OutOfMemory, QueryError
from rowcall.base.interrupts import on_interrupt
from rowcall.base.tempfolders import temporary_folder
from rowcall.engines.duckdb import warmup
from rowcall.engines.duckdb.dialect import DIALECT
from rowcall.engines.settings import EngineSettings
from rowcall.plan.engine import Fields, Rows, Traffic, Translated
from rowcall.sources.engine import SourceEngine

T = TypeVar("T")

# DuckDB's limit covers its own buffers. The rest of the budget is for results and for NumPy.
_ENGINE_SHARE = 0.7
_BUDGET_PER_BUCKET = 64  # bytes. A sum takes 8, so `unequal_sums` uses at most an eighth of the budget
_BATCH_ROWS = 2**18


class DuckDBBase(SourceEngine):
    """The part of the engine that readers and shortcuts use. `DuckDBEngine` adds the part that calls them."""

    dialect = DIALECT
    distributed = False

    def __init__(self, settings: EngineSettings) -> None:
        super().__init__()
        self.memory, self.threads = settings.memory_bytes, settings.threads or os.cpu_count() or 1
        self.traffic = Traffic(always_copies=settings.engine == "duckdb", never_copies=settings.engine == "database")
        self.max_buckets = self.memory // _BUDGET_PER_BUCKET
        self.folder = self.cleanup.enter_context(temporary_folder())  # for spills and downloads
        self.connection: duckdb.DuckDBPyConnection = self.cleanup.enter_context(warmup.connection())
        self._interrupted = self.cleanup.enter_context(on_interrupt(self.connection.interrupt))
        self.connection.execute(
            f"SET memory_limit = '{int(self.memory * _ENGINE_SHARE)}B'; "
            f"SET temp_directory = {DIALECT.string(self.folder)}"
            + (f"; SET threads = {settings.threads}" if settings.threads else "")
        )
        with suppress(duckdb.InvalidInputException):  # a notebook without widgets refuses this, and shows no bar
            self.connection.execute("SET enable_progress_bar_print = false")
        self._this_thread = threading.local()  # see `using_cursor`
        # When a query fails, each of these gets the message. It returns True if it fixed a source, so a retry may work.
        self.repairs: list[Callable[[str], bool]] = []
        self.replaced: dict[str, str] = {}  # maps a source's SQL to the SQL that a repair has put in its place
        self._translations: set[str] = set()
        self._names = (f"rowcall_{n}" for n in itertools.count())
        if settings.progress:
            from rowcall.engines.progress import progress_bar

            self.connection.execute("SET enable_progress_bar = true")
            self.cleanup.enter_context(progress_bar(self.connection.query_progress))

    def fetch(self, sql: str) -> Rows:
        def run() -> Rows:
            with self.running(sql) as result:
                return result.fetchall()  # type: ignore[no-any-return]

        return self.with_repairs(run)

    def with_repairs(self, query: Callable[[], T]) -> T:
        """Runs the query, and tries it again for as long as a failure leads to the repair of a source."""
        while True:
            try:
                return query()
            except QueryError as error:
                from rowcall.engines.duckdb.errors import first_line

                can_repair = not isinstance(error, OutOfMemory) and self._current is self.connection
                message = first_line(error.__cause__ or error)
                if not (can_repair and [repair for repair in self.repairs if repair(message)]):
                    raise

    def describe(self, sql: str) -> list[tuple[str, Any]]:
        """The names and DuckDB types of a query's columns, without running it."""
        with self._explained(sql):
            relation = self._current.sql(self._repaired(sql))
            return list(zip(relation.columns, relation.types, strict=True))

    def materialize(self, sql: str) -> str:
        name = next(self._names)
        with self.unordered():
            self.fetch(f"CREATE TEMP TABLE {name} AS {sql}")
        return name

    def sample(self, sql: str, share: float) -> str:
        return self.materialize(f"SELECT * FROM ({sql}) AS t WHERE random() < {share!r}")

    def drop(self, relation: str) -> None:
        self.fetch(f"DROP TABLE {relation}")

    def register(self, data: Any) -> str:
        """The name of a view of a frame, or of an Arrow table, data set or stream."""
        name = next(self._names)
        with self._explained():
            self._current.register(name, data)
        return name

    def translate(self, sql: str, views: Mapping[str, Fields], now: datetime, predicate: bool) -> Translated:
        from rowcall.engines.duckdb.translator.translate import translate_predicate, translate_query

        result = (translate_predicate if predicate else translate_query)(sql, views, now)
        if "(" in result.sql:  # a bare name or constant cannot fail, and other queries may hold the same text
            self._translations.add(result.sql)
        return result

    def unequal_sums(self, queries: Sequence[str], rows: Sequence[int], buckets: int) -> tuple[str, int] | None:
        """Adding in NumPy is several times faster than a hash table of so many groups."""
        import numpy as np

        sums = np.zeros(buckets, np.uint64)
        for sql, add, unread in zip(queries, (np.add, np.subtract), rows, strict=True):
            try:
                with self.streaming(sql, _BATCH_ROWS) as batches:
                    for batch in batches:
                        indexes: Any = np.from_dlpack(batch["b"])
                        add.at(sums, indexes, np.from_dlpack(batch["h"]))
                        unread -= len(batch)
            except QueryError:  # a plain query, unlike a stream, is tried again once its source is repaired
                return None
            if unread:
                raise CheckError("a source changed while it was being compared")
        differing = np.flatnonzero(sums).astype(np.int32)
        return self.register({"b": differing}) if len(differing) else "", len(differing)

    @contextmanager
    def saving_memory(self) -> Iterator[None]:
        """Uses one thread, because each thread has its own buffers for every column and they cannot spill to disk."""
        [(threads,)] = self.fetch("SELECT current_setting('threads')")
        with self._setting("threads", 1, afterwards=threads):
            yield

    @contextmanager
    def using_cursor(self, cursor: duckdb.DuckDBPyConnection) -> Iterator[None]:
        """Inside the block, this thread's queries run on the cursor, so they can overlap those of other threads.

        They cannot see the sources. At the end, the cursor is closed and its temporary tables are dropped.
        """
        self._this_thread.cursor = cursor
        try:
            yield
        finally:
            del self._this_thread.cursor
            cursor.close()

    @property
    def _current(self) -> duckdb.DuckDBPyConnection:
        return getattr(self._this_thread, "cursor", self.connection)

    @contextmanager
    def running(self, sql: str) -> Iterator[Any]:
        """The query's result, to be fetched inside the block."""
        with self._explained(sql):
            yield self._current.execute(self._repaired(sql))

    @contextmanager
    def streaming(self, sql: str, batch_rows: int) -> Iterator[Any]:
        """An Arrow reader of the query's rows, in any order, to be read inside the block."""
        with self.unordered(), self._explained(sql):
            try:
                yield self._current.sql(self._repaired(sql)).to_arrow_reader(batch_rows)
            except OSError as error:  # pyarrow raises this when DuckDB fails partway through the rows
                raise duckdb.Error(str(error)) from error

    def unordered(self) -> AbstractContextManager[None]:
        """Inside the block, rows may come in any order, which takes less time and memory."""
        return self._setting("preserve_insertion_order", False, afterwards=True)

    def _in_order(self) -> AbstractContextManager[None]:
        """DuckDB would turn a long IN list into a join, and joins lose the order of the rows."""
        return self._setting("disabled_optimizers", "in_clause", afterwards="")

    @contextmanager
    def _setting(self, name: str, value: object, afterwards: object) -> Iterator[None]:
        with self._explained():
            self._current.execute(f"SET {name} = {value!r}")
        try:
            yield
        finally:
            if not self._interrupted.is_set():  # or else the run is ending, and the connection with it
                with self._explained():
                    self._current.execute(f"SET {name} = {afterwards!r}")

    @contextmanager
    def _explained(self, sql: str = "") -> Iterator[None]:
        """Turns DuckDB's errors into rowcall's, without the SQL that they quote."""
        self._raise_if_interrupted()
        try:
            yield
        except (duckdb.Error, RuntimeError) as error:
            if isinstance(error, duckdb.InterruptException) or isinstance(error.__cause__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            self._raise_if_interrupted()
            from rowcall.engines.duckdb.errors import rowcall_error

            users_sql = " ".join(each for each in tuple(self._translations) if each in sql)
            raise rowcall_error(error, users_sql) from error

    def _repaired(self, sql: str) -> str:
        for old, new in self.replaced.items():
            sql = sql.replace(old, new)
        return sql

    def _raise_if_interrupted(self) -> None:
        """If Ctrl-C arrives while DuckDB is calling Python, as for a stream, DuckDB reports an ordinary error."""
        if self._interrupted.is_set():
            raise KeyboardInterrupt from None
