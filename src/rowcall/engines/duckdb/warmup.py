"""Keeps DuckDB's start out of the way of small runs, of which it would take a sixth or more.

The command opens and closes it on another core. Where many tables are checked, the next uses the last one's database.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

_SESSION = "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; SET parquet_metadata_cache = true"
# What a run may leave changed. It fails once the database has spilled to disk, which ties it to that run's folder.
_RESET = "SET temp_directory = ''; RESET async_threads; RESET enable_external_file_cache"
_SHORT_RUN = 2.0  # seconds. After a longer one the database is closed, which frees its caches

_ahead: list[tuple[threading.Thread, list[Any]]] = []
_thread = threading.local()


def connect_ahead() -> None:
    import duckdb  # noqa: F401  (imported here, because imports on two threads do not overlap)

    opened: list[Any] = []
    thread = threading.Thread(target=lambda: opened.append(_connect()), daemon=True)
    thread.start()
    _ahead.append((thread, opened))


@contextmanager
def connection() -> Iterator[Any]:
    """A connection to a new database in memory."""
    if (spares := getattr(_thread, "spares", None)) is not None:
        yield from _reused(spares)
        return
    if not _ahead:
        with closing(_connect()) as new:
            yield new
        return
    thread, opened = _ahead.pop()
    thread.join()
    early = opened[0] if opened else _connect()
    try:
        yield early
    finally:
        threading.Thread(target=early.close, daemon=True).start()


@contextmanager
def reusing(spares: list[Any]) -> Iterator[None]:
    """In the block, this thread takes its databases from a list, and puts them back. Runs must have equal settings."""
    _thread.spares = spares
    try:
        yield
    finally:
        del _thread.spares


def _reused(spares: list[Any]) -> Iterator[Any]:
    """A run's tables and views are temporary, so they end with its connection."""
    import duckdb

    try:
        database = spares.pop()
    except IndexError:
        database = _connect()
    start, is_kept = time.monotonic(), False
    try:
        with closing(database.cursor()) as own:
            yield own.execute(_SESSION)
        with suppress(duckdb.Error):
            database.execute(_RESET)
            is_kept = time.monotonic() - start < _SHORT_RUN
    finally:
        if is_kept:
            spares.append(database)
        else:
            database.close()


def _connect() -> Any:
    import duckdb

    opened = duckdb.connect(config={"autoinstall_known_extensions": False, "python_enable_replacements": False})
    return opened.execute(_SESSION)
