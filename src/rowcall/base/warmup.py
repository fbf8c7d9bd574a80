"""Opens DuckDB on another core while the command is still importing, which saves a small run a sixth of its time."""

import threading
from typing import Any

_ahead: list[tuple[threading.Thread, list[Any]]] = []


def connect_ahead() -> None:
    import duckdb  # noqa: F401  (here, since two threads that import only take turns)

    opened: list[Any] = []
    thread = threading.Thread(target=lambda: opened.append(_connect()), daemon=True)
    thread.start()
    _ahead.append((thread, opened))


def connection() -> Any:
    """A connection to a new database in memory."""
    if not _ahead:
        return _connect()
    thread, opened = _ahead.pop()
    thread.join()
    return opened[0] if opened else _connect()


def _connect() -> Any:
    import duckdb

    opened = duckdb.connect(config={"autoinstall_known_extensions": False, "python_enable_replacements": False})
    return opened.execute("SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; SET parquet_metadata_cache = true")
