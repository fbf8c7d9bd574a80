"""Databases, through JDBC, and the tables of Spark's catalog."""

import re
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from threading import Lock
from typing import Any, NamedTuple

from rowcall.base.errors import RowcallError, SourceError
from rowcall.base.secrets import redact
from rowcall.engines.column_copy import ColumnCopy
from rowcall.engines.spark.base import SparkBase
from rowcall.engines.spark.dialect import DIALECT
from rowcall.engines.spark.errors import explained
from rowcall.engines.spark.jdbc import jdbc_options
from rowcall.engines.spark.table import FrameTable
from rowcall.plan.subqueries import stored_name
from rowcall.plan.table import Table
from rowcall.plan.types import DataType
from rowcall.sources.databases import shared_connection, stop_sharing
from rowcall.sources.source import Source
from rowcall.sources.vendors import vendor_of

# A database's collation would decide what a filter matches, and the JVM's zone what a timestamp means.
_OPTIONS = {"pushDownPredicate": "false", "preferTimestampNTZ": "true", "fetchsize": "10000"}


class _Described(NamedTuple):
    """What rowcall's own client can tell of a source."""

    relation: str
    exact: Mapping[int, DataType] = {}  # the columns that arrive as text, since the JDBC driver could change them
    hidden_rows: str | None = None
    snapshot: str | None = None  # the statement with which Spark's connections join the client's snapshot


class JdbcTable(FrameTable):
    """Spark opens a connection for each query. Unless they share a snapshot, the columns in use are read once."""

    def __init__(self, engine: SparkBase, source: Source, frame: Any, described: _Described) -> None:
        super().__init__(engine, frame)
        self.source, self.exact, self.hidden_rows = source, described.exact, described.hidden_rows
        self.types = [self.exact.get(index, type) for index, type in enumerate(self.types)]
        self.slow_to_read = self._has_snapshot = bool(described.snapshot)
        if_changed = f"{source} changed while it was being read. Use --engine duckdb"
        self._copy, self._copying = ColumnCopy(self, self._cache_columns, _checksum, if_changed), Lock()

    def _load(self, indexes: Sequence[int]) -> None:
        if not self._has_snapshot:
            with self._copying:  # queries run in parallel
                self._copy.include(indexes)

    def _cache_columns(self, indexes: Sequence[int]) -> str:
        return self.engine.materialize(f"SELECT * FROM {super()._relation(indexes)} AS t")

    def _relation(self, indexes: Sequence[int]) -> str:
        if self._has_snapshot:
            return super()._relation(indexes)
        return f"(SELECT {', '.join(map(stored_name, indexes)) or '1 AS rc_none'} FROM {self._copy.sql})"

    def stored_sql(self, index: int) -> str:
        if index in self.exact:
            return f"CAST(c{index} AS {DIALECT.type_name(self.exact[index])})"
        return super().stored_sql(index)


def _checksum(indexes: Sequence[int]) -> str:
    values = "".join(f", {name}, {name} IS NULL" for name in map(stored_name, indexes))
    return f"sum(CAST(xxhash64(0{values}) AS DECIMAL(38, 0)))"


def read(engine: SparkBase, source: Source) -> Table:
    if not source.url:
        if source.table:
            return FrameTable(engine, engine.session.table(source.table))
        # In brackets, Spark accepts only a query and never a command.
        return FrameTable(engine, engine.session.sql(f"SELECT * FROM {_bracketed(source.query)}"))
    missing: list[str] = []
    options = jdbc_options(source)
    session = vendor_of(options["url"]).jdbc_session
    if session and find_spec(session.library):
        described = _described(engine, source, session.text_type)
    elif source.table or source.query:
        described = _Described(source.table or _bracketed(source.query))
    else:
        raise SourceError(f'{source} needs "#TABLE" at its end, a "table" or a "query"')
    options |= _OPTIONS | {"dbtable": described.relation}
    if session:
        options["sessionInitStatement"] = "; ".join(filter(None, [described.snapshot, session.read_only]))
    while True:
        try:
            with explained():
                frame = engine.session.read.format("jdbc").options(**options).load()
                return JdbcTable(engine, source, frame, described)
        except RowcallError as error:
            if not re.search(f"^{re.escape(options.get('driver', '?'))}|No suitable driver|ClassNotFound", str(error)):
                raise SourceError(f"cannot read {source}: {redact(str(error), source.secrets)}") from None
        missing.append(options.get("driver", ""))
        options |= jdbc_options(source, lambda name: name not in missing)
        if options.get("driver", "") in missing:
            raise SourceError(f"Spark has no JDBC driver for {source}: pass its JAR with --jars")


def _bracketed(query: str | None) -> str:
    return f"({(query or '').rstrip().removesuffix(';')}\n) q"


def _described(engine: SparkBase, source: Source, text: str) -> _Described:
    """Times of day, unbounded numbers and dates that may be zero are read as text."""
    database = shared_connection(engine, source)
    with database.explained():
        relation = database.relation(source)
        fields = database.fields(relation)
        database.refuse_reloaded(relation)
        exact = {index: field.type for index, field in enumerate(fields) if field.type.kind == "time" or field.padded}
        for index, field in enumerate(fields):
            if field.decide and index not in exact and not field.type.is_nested:
                exact |= database.resolve_types(relation, fields, index)
        exact = {index: type for index, type in exact.items() if not fields[index].type.is_nested}
        names = [database.quote(field.name) for field in fields]
        columns = (f"CAST({name} AS {text}) AS {name}" if i in exact else name for i, name in enumerate(names))
        query = f"(SELECT {', '.join(columns)} FROM {relation.sql}) r"
        described = _Described(query, exact, database.hidden_rows(relation), database.shared_snapshot())
    if not described.snapshot:  # its locks would only be in the way
        stop_sharing(engine, database)
        database.close()
    return described
