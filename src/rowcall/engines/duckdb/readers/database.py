"""Tables and queries of a database. What the server cannot answer is run on a local copy of the columns."""

from collections.abc import Collection, Mapping, Sequence

from rowcall.base.errors import CheckError, CopyRefused
from rowcall.engines.column_copy import ColumnCopy
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.readers.database_server import DatabaseServer
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.expr import TRUE, Expr
from rowcall.plan.native_values import native_values
from rowcall.plan.pushdown import fallbacks
from rowcall.plan.pushdown.conditions import can_send, is_of_one_row
from rowcall.plan.pushdown.offer import offer
from rowcall.plan.pushdown.rows import repeatable_sample
from rowcall.plan.query import column_indexes
from rowcall.plan.subqueries import stored, stored_name
from rowcall.plan.table import Table
from rowcall.plan.types import DataType
from rowcall.sources.databases import shared_connection
from rowcall.sources.source import Source

_FEW_COLUMNS = 4  # up to so many, their value counts are tried before a copy


class DatabaseTable(Table):
    engine: DuckDBBase
    server: DatabaseServer

    def __init__(self, server: DatabaseServer) -> None:
        super().__init__(server.engine, "", [(field.name, field.type) for field in server.fields], by_position=True)
        if_changed = (
            f"{server.source} gave other rows when it was read again for more columns: it changed and its "
            "server keeps no snapshot, or its query depends on chance or the time"
        )
        self.server, self._local = server, ColumnCopy(self, self._copy_columns, _checksum, if_changed)
        self._apart: dict[frozenset[int], str] = {}  # the relations of columns that could not join that copy
        self._answered: set[int] = set()  # the columns of the aggregates that `pushdown` has answered
        self._narrowed: dict[tuple[Expr, int | None], tuple[Table, Expr]] = {}

    def stored_type(self, index: int) -> DataType:
        found = self.server.field(index).type
        if index < len(self.types):  # the others are native conditions
            self.types[index] = found
        return found

    def is_remote(self, indexes: Collection[int]) -> bool:
        return not (self._replacement or self._local.has(indexes) or self.server.traffic.always_copies)

    def pushdown(self, asked: Sequence[Aggregate]) -> Mapping[Aggregate, Answer | CheckError]:
        native = native_values(self.server, asked)
        remote = [each for each in asked if each not in native and self.is_remote(column_indexes(each.inputs()))]
        found = offer(self, self.server, remote) if remote else {}
        self._answered.update(column_indexes(expr for each in found for expr in each.inputs()))
        return found | native

    def native_query(self, sql: str) -> Table:
        return DatabaseTable(self.server.native_query(sql))

    def sample(self, share: float) -> str | None:
        columns, drawn = range(len(self.names)), TRUE if share >= 1 else fn.chance() < share
        if not (self.is_remote(columns) and can_send(self.server, [drawn])):
            return None
        return (share < 1 and repeatable_sample(self, self.server, share)) or self.server.copy(columns, drawn)

    def narrowed(self, where: Expr, limit: int | None = None) -> tuple[Table, Expr]:
        if (where, limit) not in self._narrowed:
            self._narrowed[where, limit] = self._narrow(where, limit)
        return self._narrowed[where, limit]

    def _narrow(self, where: Expr, limit: int | None) -> tuple[Table, Expr]:
        is_copied = self._replacement or self._local.has(range(len(self.names)))
        if (where == TRUE and limit is None) or is_copied or not is_of_one_row(self.server, [where]):
            return self, where
        sent, is_exact = fallbacks.row_filter(self, self.server, where)
        limit = limit if is_exact and self.server.dialect.has_limit else None
        if sent == TRUE and limit is None:
            return self, where
        rows = DatabaseTable(self.server.restricted(where=sent, limit=limit))
        rows.used, rows._answered = self.used, set(self._answered)
        return rows, TRUE if is_exact else where

    def _load(self, indexes: Sequence[int]) -> None:
        if indexes:
            self.sql = self._relation_with(indexes)
        elif not self.sql:
            self.sql = self.server.copy(())

    def _relation(self, indexes: Sequence[int]) -> str:
        return self._columns_from(self._relation_with(indexes) if indexes else self.sql, indexes)

    def _relation_with(self, indexes: Sequence[int]) -> str:
        """One copy serves all checks. If that is refused, the value counts of just these columns may still do."""
        if relation := next((sql for held, sql in self._apart.items() if held.issuperset(indexes)), None):
            return relation
        try:
            self._local.include(indexes, not_needed=self._answered)
        except CopyRefused:
            if self.server.traffic.is_dry_run:
                raise
            return self._apart.setdefault(frozenset(indexes), self._copy_columns(sorted(indexes)))
        return self._local.sql

    def _copy_columns(self, indexes: Sequence[int]) -> str:
        """A few columns with few different values come as their counts, from which the rows are made again."""
        server, columns = self.server, tuple(stored(index, self.stored_type(index)) for index in indexes)
        is_few = len(indexes) <= min(_FEW_COLUMNS, len(self.names) - 1) or not server.copies_freely
        is_worthwhile = is_few and not (server.limit or server.traffic.always_copies or server.traffic.is_dry_run)
        is_worthwhile &= all(column.type.kind != "float" for column in columns)  # counts would take -0.0 for 0.0
        if is_worthwhile and server.dialect.is_analytic and (counts := fallbacks.value_counts(self, server, columns)):
            return counts.expanded()
        server.refuse_large_copy(indexes)
        return server.copy(indexes)


def _checksum(indexes: Sequence[int]) -> str:
    return f"sum(hash({', '.join(map(stored_name, indexes))}))"


def read(engine: DuckDBBase, source: Source) -> Table:
    database = shared_connection(engine, source)
    database.limit_use(engine.memory // 2, engine.threads)
    table = DatabaseTable(DatabaseServer(engine, source, database))
    with database.explained():
        table.hidden_rows = database.hidden_rows(table.server.whole)
    return table
