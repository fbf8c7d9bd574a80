"""PostgreSQL, read with COPY."""

import os
import re
import selectors
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from rowcall.base.errors import SourceError, require
from rowcall.engines.postgresql.dialect import PostgresDialect
from rowcall.plan import types
from rowcall.plan.types import DataType
from rowcall.sources.databases.base import (
    APPLICATION,
    LABEL,
    MOST_DIGITS,
    Batch,
    Database,
    Field,
    Name,
    Relation,
    csv_batches,
    number_type,
)
from rowcall.sources.databases.catalog import Key, keys_from

# Whatever is not here, such as JSON, a UUID, an enum or an interval, is text.
_TYPES = {
    "bool": types.BOOLEAN, "int2": types.SMALLINT, "int4": types.INT, "int8": types.BIGINT,
    "oid": types.BIGINT, "float4": types.FLOAT, "float8": types.DOUBLE, "bytea": types.BINARY, "date": types.DATE,
    "time": types.TIME, "timestamp": types.TIMESTAMP, "timestamptz": types.ZONED_TIMESTAMP,
}  # fmt: skip
_SNAPSHOT = """
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres';
    SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'; SET LOCAL jit = off
"""
# A TRUNCATE waits for the first connection, and a later one behind it: without a timeout, all would wait for ever.
_JOIN_SNAPSHOT = (
    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '{}'; SET LOCAL lock_timeout = '10s'"
)
_TYPE_NAMES = """
    SELECT t.oid, coalesce(base.typname, e.typname, t.typname), e.oid IS NOT NULL
    FROM pg_type t LEFT JOIN pg_type e ON e.typarray = t.oid LEFT JOIN pg_type base ON base.oid = e.typbasetype
    WHERE t.oid = ANY(%s::oid[])
"""
_TABLES = """
    SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = ANY(CASE WHEN %(schema)s::name IS NULL THEN current_schemas(false) ELSE ARRAY[%(schema)s::name] END)
    AND (%(schema)s::name IS NOT NULL OR pg_table_is_visible(c.oid))
    AND (relkind IN ('r', 'p') AND NOT relispartition OR %(views)s AND relkind IN ('r', 'p', 'v', 'm', 'f'))
"""
_IS_QUALIFIED = """
    SELECT bool_and(relname = %(name)s::name) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE (nspname = %(schema)s::name AND relname = %(name)s::name OR relname = %(whole)s::name)
    AND relkind IN ('r', 'p', 'v', 'm', 'f')
"""
# The information_schema shows no constraints to a user who may only read the table.
_KEYS = """
    SELECT conname, CASE contype WHEN 'p' THEN 'PRIMARY KEY' WHEN 'u' THEN 'UNIQUE' ELSE 'FOREIGN KEY' END, a.attname,
        CASE WHEN parent.relnamespace <> own.relnamespace THEN nspname END, parent.relname, p.attname
    FROM pg_constraint JOIN pg_class own ON own.oid = conrelid
    CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY AS k(own_number, parent_number, place)
    JOIN pg_attribute a ON a.attrelid = conrelid AND a.attnum = own_number
    LEFT JOIN pg_attribute p ON p.attrelid = confrelid AND p.attnum = parent_number
    LEFT JOIN pg_class parent ON parent.oid = confrelid LEFT JOIN pg_namespace n ON n.oid = parent.relnamespace
    WHERE conrelid = %s::regclass AND contype IN ('p', 'u', 'f') AND (conparentid = 0 OR own.relispartition)
    ORDER BY conname, place
"""
_NOT_NULL = """
    SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND attnotnull ORDER BY attnum
"""
# The catalog's rows are as of the snapshot, but its functions give current values, so a rebuilt table's differ.
_RELOADED = """
    SELECT relation::regclass::text FROM pg_locks LEFT JOIN pg_class c ON c.oid = relation
    WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relfilenode IS DISTINCT FROM 0
    AND relfilenode IS DISTINCT FROM pg_relation_filenode(relation)
    AND (pg_identify_object('pg_class'::regclass, relation, 0)).type = 'table'
    AND (pg_identify_object('pg_class'::regclass, relation, 0)).schema <> 'pg_catalog'
"""


class Postgres(Database):
    dialect = PostgresDialect()

    def open(self) -> None:
        self.psycopg, address = require("psycopg", "postgres"), self.address
        options = {
            "host": ",".join(host for host, _ in address.hosts),
            "port": ",".join(str(port or "") for _, port in address.hosts),
            "dbname": address.database,
            "user": address.user,
            "password": address.password,
            "connect_timeout": "30",
            "fallback_application_name": APPLICATION,
            **address.options,
            "client_encoding": "UTF8",
        }
        given = {key: value for key, value in options.items() if value}
        self.connection = self.psycopg.connect(autocommit=True, prepare_threshold=None, **given)
        self.arrivals = selectors.DefaultSelector()
        self.arrivals.register(self.connection.fileno(), selectors.EVENT_READ)
        self.connection.execute(_SNAPSHOT)
        if address.timeout:
            self.connection.execute(f"SET LOCAL statement_timeout = {self.server_timeout * 1000}")

    def cancel(self) -> None:
        with socket.socket(fileno=os.dup(self.connection.fileno())) as line:
            with suppress(self.psycopg.Error):
                self.connection.cancel_safe(timeout=5)
            line.shutdown(socket.SHUT_RDWR)  # or a server that has stopped answering would be awaited for ever

    def is_statement_error(self, error: Exception) -> bool:
        """The classes of SQLSTATE for SQL, values and writes. 42501 is a missing grant."""
        state = getattr(error, "sqlstate", None) or ""
        return state.startswith(("0A", "21", "22", "42", "25006", "54")) and state != "42501"

    def close(self) -> None:
        if self.connection.info.transaction_status == self.psycopg.pq.TransactionStatus.ACTIVE:
            with suppress(self.psycopg.Error):
                self.connection.cancel_safe(timeout=5)
        self.arrivals.close()
        self.connection.close()

    def reason(self, error: Exception) -> str:
        """Without the detail, which may quote the data."""
        return getattr(getattr(error, "diag", None), "message_primary", None) or super().reason(error)

    def rows(self, sql: str, parameters: Any = None) -> Sequence[Sequence[Any]]:
        with self._savepoint():
            # Asking for binary results makes the server refuse a second statement.
            return self.connection.execute(LABEL + sql, parameters, binary=True).fetchall()  # type: ignore[no-any-return]

    def table_names(self, schema: str | None = None, views: bool = False) -> list[str]:
        return [name for (name,) in self.rows(_TABLES, {"schema": schema, "views": views})]

    def find(self, table: str) -> Name:
        """An exact `schema.table` is found without listing the tables of two schemas."""
        if parts := re.fullmatch(r"(?P<whole>(?P<schema>\w+)\.(?P<name>\w+))", table):
            [(is_qualified,)] = self.rows(_IS_QUALIFIED, parts.groupdict())
            if is_qualified:
                return parts["schema"], parts["name"]
        return super().find(table)

    def keys(self, table: Name) -> list[Key]:
        return keys_from(self.rows(_KEYS, [self.qualified(table)]))

    def not_null(self, table: Name) -> list[str]:
        return [name for (name,) in self.rows(_NOT_NULL, [self.qualified(table)])]

    def fields(self, relation: Relation) -> list[Field]:
        """A statement that is only described needs no right to read each column."""
        raw = self.connection.pgconn
        with self._savepoint():
            raw.send_prepare(b"", f"SELECT * FROM {relation.sql}".encode())
            self._checked(self._result())
            raw.send_describe_prepared(b"")
            described = self._checked(self._result())
        columns = [
            (described.fname(i).decode(), described.ftype(i), described.fmod(i)) for i in range(described.nfields)
        ]
        built_in = {oid: self.psycopg.postgres.types.get(oid) for _, oid, _ in columns}
        type_names: Any = {oid: (type.name, False) for oid, type in built_in.items() if type and type.oid == oid}
        if others := list(built_in.keys() - type_names.keys()):
            type_names |= {oid: rest for oid, *rest in self.rows(_TYPE_NAMES, [others])}
        return [self._field(name, modifier, *type_names[oid]) for name, oid, modifier in columns]

    def hidden_rows(self, relation: Relation) -> str | None:
        """With `row_security` off, the server refuses to plan any query that a policy would filter, through views and
        subqueries too. A function is opaque until it runs."""
        query = f"SELECT 1 FROM {relation.sql} LIMIT 1"
        self.connection.execute("SAVEPOINT policies; SET LOCAL row_security = off")
        try:
            if any("Function Scan" in line for (line,) in self.rows(f"EXPLAIN {query}")):
                self.rows(query)
        except self.psycopg.Error as error:
            if error.diag.source_function != "check_enable_rls":  # its code is that of any refused privilege
                raise
            table = re.search(r'"(.+)"', self.reason(error))
            return f"row-level security{f' on {table[1]}' if table else ''} applies to this user"
        finally:
            self.connection.execute("ROLLBACK TO policies; RELEASE policies")
        return None

    def refuse_reloaded(self, relation: Relation) -> None:
        """A table that was truncated or made anew after the snapshot began looks empty in it. Planning a query locks
        its tables and partitions against that for the rest of the run."""
        self.rows(f"EXPLAIN SELECT 1 FROM {relation.sql}")
        if reloaded := self.rows(_RELOADED):
            raise SourceError(
                f"{reloaded[0][0]} of {self.address.shown} was truncated or rebuilt after the run began. "
                "Run again when its writer has finished"
            )

    def shared_snapshot(self) -> str | None:
        """None on a replica, whose address often stands for several servers."""
        with suppress(self.psycopg.Error):  # other servers speak this protocol too
            [(can_share,)] = self.rows("SELECT NOT pg_is_in_recovery() AND starts_with(version(), 'PostgreSQL')")
            if can_share and len(self.address.hosts) <= 1:
                self.connection.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
                [(name,)] = self.connection.execute("SELECT pg_export_snapshot()")  # refused inside a savepoint
                return _JOIN_SNAPSHOT.format(name)
        return None

    @contextmanager
    def own_time_zone(self) -> Iterator[None]:
        self.connection.execute("SET LOCAL TimeZone TO DEFAULT")
        try:
            yield
        finally:
            with suppress(self.psycopg.Error):  # the connection is lost, and the first error says why
                self.connection.execute("SET LOCAL TimeZone = 'UTC'")

    def batches(self, relation: Relation, fields: Sequence[Field], clauses: str = "") -> Iterator[Batch]:
        sql = f"{LABEL}COPY ({self.copy_query(relation, fields, clauses)}) TO STDOUT (FORMAT csv)"
        return csv_batches(self._copy_lines(sql))

    def _field(self, name: str, modifier: int, native: str, is_array: bool) -> Field:
        column, declared = self.quote(name), _TYPES.get(native, types.TEXT)
        measures: list[str] = []
        if native in ("numeric", "money"):
            value = f"{'e' if is_array else column}::numeric"
            precision, scale = divmod(modifier - 4, 2**16)
            if 0 <= scale <= precision <= MOST_DIGITS:
                declared, measures = types.decimal(precision, scale), [f"CASE WHEN {value} = 'NaN' THEN 1 END"]
            else:
                digits = f"CASE WHEN scale({value}) >= 0 THEN length(trunc(abs({value}))::text) END"
                declared, measures = types.decimal(MOST_DIGITS, 0), [f"(abs({value}) > 1e1000)::int", digits]
                measures += [f"scale({value})"]

        def element(not_finite: int | None = None, *digits: int | None) -> DataType:
            if digits:
                return number_type(digits[0] or 0, digits[1] or 0, bool(not_finite))
            return number_type(declared.precision, 0, True) if not_finite else declared

        def array(least: int | None, most: int | None, *answers: int | None) -> DataType:
            type = element(*answers)
            for _ in range(most or 1):
                type = types.list_of(type)
            return type if least == most else types.TEXT

        if not is_array:
            probes = tuple(f"max({measure})" for measure in measures)
            return Field(name, declared, probes, element if measures else None, native, padded=native == "bpchar")
        depths = (f"min(array_ndims({column}))", f"max(array_ndims({column}))")
        inside = (f"max((SELECT max({measure}) FROM unnest({column}) e))" for measure in measures)
        return Field(name, types.list_of(declared), (*depths, *inside), array, f"{native}[]", padded=native == "bpchar")

    def select_item(self, field: Field) -> str:
        column = self.quote(field.name)
        if field.native.startswith("money"):
            column += f"::{field.native.replace('money', 'numeric')}"
        if field.type.kind == "list":
            return f"to_json({column}::text[])"
        return f"{column}::text" if field.native == "bpchar" else column  # the cast drops the padding

    def _copy_lines(self, sql: str) -> Iterator[Any]:
        """Straight from libpq: psycopg's own loop takes several times as long for each row."""
        raw = self.connection.pgconn
        with self._savepoint():
            raw.send_query_params(sql.encode(), None)
            if (result := self._result()).status == self.psycopg.pq.ExecStatus.COPY_OUT:
                take = raw.get_copy_data
                while True:
                    size, line = take(1)
                    if size > 0:
                        yield line
                    elif size == 0:
                        if not self.arrivals.select(0):
                            time.sleep(0.002)  # lets rows gather: waking for each packet costs more than reading it
                        self._receive()
                    else:
                        break
                result = self._result()
            self._checked(result)

    def _receive(self) -> None:
        """Waiting here, and not inside libpq, lets other threads and Ctrl-C through."""
        self.arrivals.select()
        self.connection.pgconn.consume_input()

    def _result(self) -> Any:
        raw = self.connection.pgconn
        while raw.flush():
            pass
        while raw.is_busy():
            self._receive()
        return raw.get_result()

    def _checked(self, result: Any) -> Any:
        """Raises the error in a statement's last result, if there is one."""
        if result.status != self.psycopg.pq.ExecStatus.COMMAND_OK:
            with suppress(self.psycopg.Error):
                self._result()
            raise self.psycopg.errors.error_from_result(result)
        self._result()
        return result

    @contextmanager
    def _savepoint(self) -> Iterator[None]:
        self.connection.execute("SAVEPOINT rowcall")
        try:
            yield
        except self.psycopg.Error:
            with suppress(self.psycopg.Error):
                self.connection.execute("ROLLBACK TO rowcall; RELEASE rowcall")
            raise
        self.connection.execute("RELEASE rowcall")
