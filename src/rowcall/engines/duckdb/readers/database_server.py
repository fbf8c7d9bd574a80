"""Sends a table's queries to its database, and brings their results into the local engine."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self
from weakref import WeakKeyDictionary

from rowcall.base.errors import CopyRefused, SourceError
from rowcall.base.wording import listing, plural
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.readers.database_spill import Spill
from rowcall.plan import functions as fn
from rowcall.plan.engine import Rows
from rowcall.plan.expr import TRUE, Expr, name
from rowcall.plan.pushdown import proof
from rowcall.plan.pushdown.queries import row_count
from rowcall.plan.query import column_indexes, parts_of, select_from
from rowcall.plan.server import WOULD, Server, ServerDialect, ServerRefused
from rowcall.plan.subqueries import FIRST_NATIVE, LOOKUPS, stored, stored_name
from rowcall.plan.types import BIGINT, DataType
from rowcall.sources.databases import stop_sharing
from rowcall.sources.databases.base import Database, Field, Relation, StatementRefused
from rowcall.sources.databases.native import one_statement, with_dataset
from rowcall.sources.source import Source

_proven: WeakKeyDictionary[Database, ServerDialect] = WeakKeyDictionary()


class DatabaseServer(Server):
    connection: Database

    def __init__(self, engine: DuckDBBase, source: Source, database: Database, is_of_a_check: bool = False) -> None:
        """`is_of_a_check` says that the source is a check's own query, so that its errors do not end the run."""
        self.engine, self.source, self.connection, self.traffic = engine, source, database, engine.traffic
        self.is_of_a_check = is_of_a_check
        self.natives: dict[int, str] = {}  # the SQL for each column from FIRST_NATIVE on
        with self._asking(is_of_a_check):
            self.whole = database.relation(source)
            self.fields = database.fields(self.whole)
            database.refuse_reloaded(self.whole)
        self.whole = database.with_column_names(self.whole, self.fields)
        self.relation_sql = self.whole.sql
        self.copy_limit = database.vendor.copy_limit if source.copy_limit is None else source.copy_limit
        self.where, self.remembered = TRUE, {}
        self.limit: int | None = None
        self._heads: dict[int, Self] = {}

    @cached_property
    def dialect(self) -> ServerDialect:  # type: ignore[override]
        database = self.connection
        if database not in _proven:
            failed = proof.failures(database.dialect, self._try_proof)
            _proven[database] = database.dialect.replace(refused=frozenset(case.subject for case in failed))
        return _proven[database]

    def _try_proof(self, sql: str) -> Sequence[Sequence[Any]]:
        """A client that only copies may not know which errors are the SQL's fault. Any other will come again."""
        try:
            return self._rows(sql)
        except SourceError as error:
            if self.connection.dialect.is_analytic or self.connection.stopped:
                raise
            raise ServerRefused(str(error)) from None

    @property
    def is_whole_table(self) -> bool:  # type: ignore[override]
        return bool(self.whole.table) and self.where == TRUE and self.limit is None

    @property
    def copies_freely(self) -> bool:  # type: ignore[override]
        return self.copy_limit is None and not self.traffic.never_copies

    def restricted(self, *, where: Expr = TRUE, limit: int | None = None, only_ascii: bool = False) -> Self:
        if where == TRUE and limit in self._heads:
            return self._heads[limit]
        other = copy.copy(self)
        if only_ascii:
            other.dialect, other._heads = self.dialect.replace(only_ascii=True), {}
            return other
        other.where, other.limit, other.remembered, other._heads = self.where & where, limit, {}, {}
        if where != TRUE:
            other.fields = list(self.fields)  # only its own rows are probed for the types
        elif limit:
            self._heads[limit] = other
        return other

    def field(self, index: int) -> Field:
        """The column, with its real type. A dry run takes the declared one."""
        if index in self.natives:
            return Field(f"c{index}", BIGINT)
        if self.fields[index].decide:
            relation, found = self._relation(), {index: self.fields[index].type}
            probes = ", ".join(probe for each in self.fields if each.decide for probe in each.probes)
            self.traffic.queries.append(f"SELECT {probes or '*'} FROM {relation.sql}")
            if self.traffic.is_dry_run:
                found = {i: each.type for i, each in enumerate(self.fields) if each.decide}
            else:
                with self._asking(self.is_of_a_check):
                    found = self.connection.resolve_types(relation, self.fields, index)
            for at, type in found.items():
                self.fields[at] = self.fields[at]._replace(type=type, decide=None)
        return self.fields[index]

    def names(self, indexes: Sequence[int]) -> str:
        return listing("the condition" if i in self.natives else self.fields[i].name for i in indexes)

    def is_exact(self, index: int) -> bool:
        return not self.dialect.compares(self.field(index).type) or self._exact_column(index) is not None

    def users_sql(self, expr: Expr) -> Expr:
        from rowcall.sparksql.common_core import as_expression

        return as_expression(expr)

    def native_condition(self, sql: str) -> Expr:
        text = one_statement(sql, is_query=False)
        column = f"(CASE WHEN ({text}\n) THEN 1 WHEN NOT ({text}\n) THEN 0 END)"
        if column not in self.natives.values():
            self._describe(Relation(f"(SELECT {column} AS rc_0 FROM {self.whole.sql}) q"))
            self.natives[FIRST_NATIVE + len(self.natives)] = column
        return stored(next(index for index, each in self.natives.items() if each == column), BIGINT)

    def native_rows(self, sql: str) -> Sequence[Sequence[Any]]:
        sql = sql if self.connection.vendor.runs_one_statement else one_statement(sql, is_query=True)
        self.traffic.queries.append(sql)
        if self.traffic.is_dry_run:
            return []
        with self._asking(), self.connection.own_time_zone():
            rows = self.connection.rows(sql)
        self.traffic.rows_fetched += len(rows)
        return rows

    def native_query(self, sql: str) -> "DatabaseServer":
        """The server of the query's result."""
        text = with_dataset(one_statement(sql, is_query=True), f"SELECT * FROM {self._relation().sql}")
        return DatabaseServer(self.engine, self.source.replace(table=None, query=text), self.connection, True)

    def scan(self, indexes: Sequence[int], as_stored: Sequence[int] = ()) -> str:
        columns = [f"{self._column(index)} AS {stored_name(index)}" for index in indexes]
        columns += [f"{self.dialect.quote(self.fields[index].name)} AS rc_stored_{index}" for index in as_stored]
        limit = f" LIMIT {self.limit}" if self.limit else ""
        return f"(SELECT {', '.join(columns) or '1 AS rc_none'} FROM {self._relation().sql}{limit})"

    def fetch_columns(self, sql: str, columns: Mapping[str, DataType], order: str = "") -> Rows:
        """Counts come straight from the driver. Other values take the same road as a copy, which changes none."""
        if order or any(type != BIGINT for type in columns.values()):
            return self.engine.fetch_columns(f"SELECT * FROM {self.store(sql, columns)}", columns, order)
        self.traffic.queries.append(sql)
        rows = [] if self.traffic.is_dry_run else self._rows(sql)
        self.traffic.rows_fetched += len(rows)
        return [tuple(None if value is None else int(value) for value in row) for row in rows]

    def store(self, sql: str, columns: Mapping[str, DataType]) -> str:
        relation = Relation(f"({sql}) q")
        described = [] if self.traffic.is_dry_run else self._describe(relation)
        fields = [each._replace(type=of, decide=None) for each, of in zip(described, columns.values(), strict=False)]
        return self._spill(sql, relation, fields, columns)

    def copy(
        self, indexes: Sequence[int], where: Expr = TRUE, limit: int | None = None, flags: Mapping[int, Expr] = {}
    ) -> str:
        limit = min(filter(None, (limit, self.limit)), default=None)
        if not (indexes or flags):
            rows = row_count(self, where)
            return f"range({min(rows, limit or rows)})"
        own = [index for index in indexes if index not in self.natives]
        types = {stored_name(index): self.field(index).type for index in own}
        computed = {index: stored(index, BIGINT) for index in indexes if index in self.natives}
        computed |= {index: fn.choose(1, flag, 0) for index, flag in flags.items()}
        fields = [self.field(index) for index in own]
        if computed or not self._can_inline(where):
            quote = self.dialect.quote
            outputs = {quote(f"c{index}"): name(f"rc_stored_{index}") for index in own}
            outputs |= {quote(f"c{i}"): name(stored_name(i)) if i in self.natives else e for i, e in computed.items()}
            rows_sql = self.scan(column_indexes([where, *computed.values()]), as_stored=own)
            relation = Relation(f"({select_from(self.dialect, rows_sql, outputs, where=where)}) q")
            fields = [field._replace(name=f"c{index}") for index, field in zip(own, fields, strict=True)]
            described = self._describe(relation)[len(own) :]
            fields += [field._replace(type=BIGINT, decide=None) for field in described]
            types |= {stored_name(index): flags[index].type if index in flags else BIGINT for index in computed}
        else:
            relation = self._relation(where)
        clauses = f"LIMIT {limit}" if limit else ""
        sql = f"SELECT {', '.join(self.connection.quote(field.name) for field in fields)} FROM {relation.sql} {clauses}"
        return self._spill(
            sql.rstrip(), relation, fields, types, clauses, may_blame_check=where != TRUE or bool(computed)
        )

    def refuse_large_copy(self, indexes: Sequence[int], where: Expr = TRUE) -> None:
        if not indexes or self.limit:
            return
        copying = f"a copy of {self.names(indexes)}, since the server cannot give the exact answer"
        if self.traffic.is_dry_run:
            self.copy(indexes, where)
            raise CopyRefused(f"{WOULD}copy {self.names(indexes)}")
        if self.traffic.never_copies:
            limit = "--engine database forbids that"
            raise CopyRefused(f"this needs {copying}, and {limit}", limit)
        if self.copy_limit is not None and (rows := row_count(self, where)) > self.copy_limit:
            copying = f"a copy of {self.names(indexes)}" if self.traffic.always_copies else copying
            size = f'{plural(rows, "row")}, and "copy_limit" is {self.copy_limit:,}'
            raise CopyRefused(f"this needs {copying}. That is {size}", f"that is {size}")

    def _can_inline(self, where: Expr) -> bool:
        """Whether the condition can stand in a WHERE on the table itself. Native SQL may hold a window."""
        has_lookups = any(part.function in LOOKUPS for part in parts_of([where]))
        return not has_lookups and self.natives.keys().isdisjoint(column_indexes([where]))

    def _exact_column(self, index: int) -> str | None:
        if index in self.natives:
            return self.natives[index]
        field = self.fields[index]
        if field.decide or not self.dialect.compares(field.type):
            return None
        return self.dialect.column(self.dialect.quote(field.name), field.type, field.native, field.padded)

    def _column(self, index: int) -> str:
        return self._exact_column(index) or self.dialect.quote(self.fields[index].name)

    def _relation(self, where: Expr = TRUE) -> Relation:
        """The table, with any filter written on its own columns."""
        if (where := self.where & where) == TRUE:
            return self.whole
        sql = self.dialect.replace(column_sql=self._column).sql(where)
        return Relation(f"{self.whole.sql} WHERE {sql}")

    def _rows(self, sql: str) -> Sequence[Sequence[Any]]:
        with self._asking():
            return self.connection.rows(sql)

    def _describe(self, relation: Relation) -> list[Field]:
        with self._asking():
            return self.connection.fields(relation)

    def _spill(
        self,
        sql: str,
        relation: Relation,
        fields: Sequence[Field],
        columns: Mapping[str, DataType],
        clauses: str = "",
        may_blame_check: bool = True,
    ) -> str:
        """If even a plain copy is refused, no check is to blame."""
        self.traffic.queries.append(sql)
        spill = Spill(self.engine, columns)
        if self.traffic.is_dry_run:
            return spill.store(())
        try:
            with self._asking(may_blame_check or self.is_of_a_check):
                stored = spill.store(self.connection.batches(relation, fields, clauses))
        except SourceError:
            stop_sharing(self.engine, self.connection)  # it may have stopped halfway through the rows
            raise
        self.traffic.rows_fetched += self.engine.fetch(f"SELECT count(*) FROM {stored}")[0][0]
        return stored

    @contextmanager
    def _asking(self, may_blame_check: bool = True) -> Iterator[None]:
        try:
            with self.connection.explained():
                yield
        except StatementRefused as error:
            if not may_blame_check:
                raise
            raise ServerRefused(f"the database refused the query: {error.reason}") from None
