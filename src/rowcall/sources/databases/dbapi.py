"""The base for a database whose makers' client follows Python's DB-API."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from rowcall.sources.databases.base import LABEL, Batch, Database, Field, Relation, arrow_batch, fetch_batches


class DbApiDatabase(Database):
    """A subclass writes `connect` and `field`. If its cursors can give Arrow, it writes `cursor_batches` too."""

    cursor: Any = None  # the latest one, which `cancel` stops

    @abstractmethod
    def connect(self) -> Any:
        """A connection in UTC that carries rowcall's name and `address.timeout`, and is read-only if it can be."""

    @abstractmethod
    def field(self, described: Any) -> Field:
        """The column that one item of a cursor's `description` stands for."""

    def open(self) -> None:
        self.connection = self.connect()

    def close(self) -> None:
        with suppress(Exception):
            self.connection.close()

    def cancel(self) -> None:
        self.cursor.cancel()

    @contextmanager
    def executed(self, sql: str) -> Iterator[Any]:
        """A cursor that has run the statement."""
        self.cursor = self.connection.cursor()
        with closing(self.cursor) as cursor:
            try:
                cursor.execute(LABEL + sql)
                yield cursor
            except KeyboardInterrupt:
                self.stop()  # while the cursor is still open
                raise

    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        with self.executed(sql) as cursor:
            return list(cursor.fetchall())

    def fields(self, relation: Relation) -> list[Field]:
        with self.executed(f"SELECT * FROM {relation.sql} LIMIT 0") as cursor:
            cursor.fetchall()  # some clients know the columns only then
            return list(map(self.field, cursor.description))

    def batches(self, relation: Relation, fields: Sequence[Field], clauses: str = "") -> Iterator[Batch]:
        with self.executed(self.copy_query(relation, fields, clauses)) as cursor:
            yield from self.cursor_batches(cursor, fields)

    def cursor_batches(self, cursor: Any, fields: Sequence[Field]) -> Iterator[Batch]:
        """The cursor's rows. To read Arrow, yield `arrow_batch(table, fields)` for each of its tables."""
        for rows in fetch_batches(cursor):
            yield partial(_table, rows, fields)


def _table(rows: Sequence[Sequence[Any]], fields: Sequence[Field]) -> Any:
    import pyarrow as pa

    columns = [pa.array(values) for values in zip(*rows, strict=True)]
    return arrow_batch(pa.table(columns, [field.name for field in fields]), fields)()
