"""MySQL and MariaDB. The server writes each row as a line of CSV, which spares the driver most of its work."""

import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from rowcall.base.errors import SourceError, require
from rowcall.engines.mysql.dialect import CONVERTED, IN_UTF8, SORT_LENGTH, MariaDBDialect, MySQLDialect
from rowcall.engines.mysql.login import with_usual_login
from rowcall.engines.mysql.tls import mysql_tls
from rowcall.plan import types
from rowcall.plan.types import DataType
from rowcall.sources.database_urls import Address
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
from rowcall.sources.databases.tls import JAVA_ONLY, bare, refuse_unmet

# The keys are the protocol's type codes.
_INTEGER_BITS = {1: 8, 2: 16, 3: 32, 8: 64, 9: 32, 13: 16}
_TYPES = {
    4: types.FLOAT, 5: types.DOUBLE, 7: types.ZONED_TIMESTAMP, 10: types.DATE, 11: types.TIME,
    12: types.TIMESTAMP, 245: types.TEXT,
}  # fmt: skip
_NULL, _YEAR, _BIT, _DECIMAL = 6, 13, 16, 246
_UNSIGNED_FLAG, _ZEROFILL_FLAG, _BINARY_CHARSET = 32, 64, 63
_QUOTE = "\x1f"  # a rare character, since REPLACE copies the whole value for each one that it finds
_TOO_LONG = f"too{_QUOTE}long".encode()  # no value looks like this, since quotes inside one are doubled
_SNAPSHOT = (
    "SET time_zone = '+00:00', sql_select_limit = 18446744073709551615, net_write_timeout = 3600",
    f"SET max_sort_length = {SORT_LENGTH}",
    "SET sql_mode = REPLACE(@@sql_mode, 'PAD_CHAR_TO_FULL_LENGTH', SPACE(0))",
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
    "START TRANSACTION WITH CONSISTENT SNAPSHOT",
)
_FOREIGN_KEYS = """
    SELECT constraint_name, 'FOREIGN KEY', column_name, nullif(referenced_table_schema, table_schema),
        referenced_table_name, referenced_column_name
    FROM information_schema.key_column_usage
    WHERE table_schema = coalesce(%s, database()) AND table_name = %s AND referenced_table_name IS NOT NULL
    ORDER BY constraint_name, ordinal_position
"""
# The codes of errors about grants, limits, locks, disks and the connection. Those from 2000 to 2999 are the driver's.
_NOT_THE_STATEMENT = {
    1021, 1030, 1037, 1041, 1044, 1045, 1049, 1053, 1104, 1114, 1142, 1143, *range(1152, 1162), 1203, 1205, 1213, 1226,
    1227, 1317, 1356, 1370, 1412, 1927, 1969, *range(2000, 3000), 3024, 4031,
}  # fmt: skip


class _Column(NamedTuple):
    is_invisible: bool  # `SELECT *` leaves it out
    is_utf8: bool
    is_indexed: bool


class MySQL(Database):
    def open(self) -> None:
        self.pymysql = require("pymysql", "mysql")
        self.address = with_usual_login(self.address)
        self.stream: Any = None
        self.connection = self._connect()
        is_mariadb = "MariaDB" in self.connection.get_server_info()
        self.dialect = MariaDBDialect() if is_mariadb else MySQLDialect()
        if self.address.timeout:
            limit = "max_statement_time = {}" if is_mariadb else "max_execution_time = {}000"
            self.rows(f"SET {limit.format(self.server_timeout)}")
        for statement in _SNAPSHOT:
            self.rows(statement)

    def _connect(self, **more: Any) -> Any:
        address = self.address
        options = {bare(key): value for key, value in address.options.items()}
        return self.pymysql.connect(
            host=address.host,
            port=address.port or self.vendor.port,
            user=address.user,
            password=(address.password or "").encode(),
            database=address.database,
            unix_socket=options.get("unixsocket") or options.get("localsocket"),
            read_default_file=options.get("readdefaultfile"),
            charset="utf8mb4",
            connect_timeout=30,
            program_name=APPLICATION,
            **_encryption(address),
            **more,
        )

    def cancel(self) -> None:
        """A query is killed from a second connection."""
        line = self.connection._sock
        with suppress(self.pymysql.Error), self._connect(read_timeout=5) as other:
            other.query(f"{LABEL}KILL {self.connection.thread_id()}")
        line.shutdown(socket.SHUT_RDWR)  # or a server that has stopped answering would be awaited for ever

    def is_statement_error(self, error: Exception) -> bool:
        code = error.args[0] if isinstance(error, self.pymysql.DatabaseError) and error.args else 0
        return isinstance(code, int) and code >= 1000 and code not in _NOT_THE_STATEMENT

    def close(self) -> None:
        self._abandon()
        with suppress(self.pymysql.Error):
            self.connection.close()

    def reason(self, error: Exception) -> str:
        return (isinstance(error, self.pymysql.Error) and str(error.args[-1])) or super().reason(error)

    def rows(self, sql: str, parameters: Any = None) -> Sequence[Sequence[Any]]:
        if self.stream or not self.connection.open:
            raise SourceError(f"cannot read {self.address.shown}: the connection was lost")
        cursor = self.connection.cursor()
        cursor.execute(LABEL + sql, parameters)
        return cursor.fetchall()  # type: ignore[no-any-return]

    def table_names(self, schema: str | None = None, views: bool = False) -> list[str]:
        sql = (
            "SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = coalesce(%s, database())"
        )
        return [name for name, kind in self.rows(sql, [schema]) if views or kind in ("BASE TABLE", "SYSTEM VERSIONED")]

    def keys(self, table: Name) -> list[Key]:
        """MariaDB's `table_constraints` shows nothing to a user who may only read the table."""
        columns = self._columns(table)
        indexes = self.rows(f"SHOW KEYS FROM {self.qualified(table)} WHERE Non_unique = 0")
        unique = [(row[2], "PRIMARY KEY" if row[2] == "PRIMARY" else "UNIQUE", row[4], *[None] * 3) for row in indexes]
        keys = keys_from([*unique, *self.rows(_FOREIGN_KEYS, table)])
        return [key for key in keys if set(key.columns) <= columns.keys()]

    def not_null(self, table: Name) -> list[str]:
        columns = self._columns(table)
        found = self.rows(f"SHOW COLUMNS FROM {self.qualified(table)} WHERE `Null` = 'NO'")
        return [row[0] for row in found if row[0] in columns]

    def fields(self, relation: Relation) -> list[Field]:
        columns = self._columns(relation.table) if relation.table else {}
        wanted = ", ".join(map(self.quote, columns)) if any(each.is_invisible for each in columns.values()) else "*"
        cursor = self.connection.cursor()
        cursor.execute(f"{LABEL}SELECT {wanted} FROM {relation.sql} LIMIT 0")
        fields = map(self._field, cursor._result.fields)  # `description` omits sign and charset
        in_utf8 = {name for name, column in columns.items() if column.is_utf8}
        return [field._replace(native=IN_UTF8) if field.name in in_utf8 else field for field in fields]

    def resolve_types(self, relation: Relation, fields: Sequence[Field], index: int) -> dict[int, DataType]:
        """A column that has an index is probed alone, so that a run for one date need not read the whole table."""
        field = fields[index]
        if not (relation.table and self._columns(relation.table)[field.name].is_indexed):
            return super().resolve_types(relation, fields, index)
        if field.type == types.DATE:  # the server skips from one day to the next
            relation = Relation(f"(SELECT DISTINCT {self.quote(field.name)} FROM {relation.sql}) q")
        return self._probe(relation, fields, [index])

    def batches(self, relation: Relation, fields: Sequence[Field], clauses: str = "") -> Iterator[Batch]:
        cells = ", ".join(map(self._cell, fields))
        sql = f"SELECT CAST(CONCAT_WS(',', {cells}) AS BINARY) FROM {relation.sql} {clauses}"
        return csv_batches(self._lines(sql), _QUOTE)

    def _columns(self, table: Name) -> dict[str, _Column]:
        """The key that MySQL makes up for a table with none is not the user's data, and would hide duplicate rows."""
        columns = {}
        for name, _, collation, _, key, _, extra, *_ in self.rows(f"SHOW FULL COLUMNS FROM {self.qualified(table)}"):
            if (name, str(extra).upper()) != ("my_row_id", "AUTO_INCREMENT INVISIBLE"):
                columns[name] = _Column("INVISIBLE" in str(extra).upper(), "utf8mb4" in str(collation), bool(key))
        return columns

    def _field(self, described: Any) -> Field:
        name, code, column = described.name, described.type_code, self.quote(described.name)
        signed = not described.flags & _UNSIGNED_FLAG
        other = types.BINARY if described.charsetnr == _BINARY_CHARSET and code != _NULL else types.TEXT
        type = _TYPES.get(code, other)
        if code in _INTEGER_BITS:
            type = DataType("integer", _INTEGER_BITS[code], signed)
        elif code == _BIT:
            type = types.BOOLEAN if described.length == 1 else DataType("integer", 64, signed=False)
        elif code == _DECIMAL:
            type = types.decimal(
                max(1, described.scale, described.length - signed - bool(described.scale)), described.scale
            )
            if type.precision > MOST_DIGITS:
                fraction = f"TRIM(TRAILING '0' FROM SUBSTRING_INDEX({column}, '.', -1))" if described.scale else "''"
                digits = f"coalesce(max(length(floor(abs({column})))), 0)", f"coalesce(max(length({fraction})), 0)"
                return Field(name, types.decimal(MOST_DIGITS, 0), digits, number_type)
        elif type.is_temporal or type == types.TIME:
            # A zero date, 30 February and a time of 100 hours are valid here. A column with any is text.
            text = f"CAST({column} AS CHAR)"
            day = f"year({column}) > 0 AND dayofmonth({column}) BETWEEN 1 AND dayofmonth(last_day({column}))"
            is_valid = day if type.is_temporal else f"{text} REGEXP '^([01][0-9]|2[0-3]):'"
            probe = f"max(({is_valid}) IS NOT TRUE AND {text} IS NOT NULL)"
            return Field(name, type, (probe,), lambda any_invalid: types.TEXT if any_invalid else type)
        return Field(
            name, type, native=CONVERTED if code in (_YEAR, _BIT) or described.flags & _ZEROFILL_FLAG else None
        )

    def _cell(self, field: Field) -> str:
        """A null is empty. A value too long for the server to write would be null too, and so is marked.

        In one SQL mode, empty quotes are null.
        """
        column, kind = self.quote(field.name), field.type.kind
        if kind in ("text", "binary"):
            escaped = f"REPLACE(CONVERT({column} USING utf8mb4), '{_QUOTE}', '{_QUOTE * 2}')"
            text = f"HEX({column})" if kind == "binary" else escaped
            quoted = f"IFNULL(CONCAT('{_QUOTE}', {text}, '{_QUOTE}'), '{_TOO_LONG.decode()}')"
            return f"IF({column} <=> NULL, SPACE(0), {quoted})"
        # Adding zero spells out bits, and gives a FLOAT more than six digits.
        zero = {"float": " + 0e0", "integer": " + 0", "boolean": " + 0"}.get(kind, "")
        return f"IFNULL(CONCAT({column}{zero}), SPACE(0))"

    def _lines(self, sql: str) -> Iterator[bytes]:
        self.stream = self.connection.cursor(self.pymysql.cursors.SSCursor)
        try:
            self.stream.execute(LABEL + sql)
            for (line,) in iter(self.stream.read_next, None):
                if line is None or _TOO_LONG in line:
                    raise ValueError("a row is longer than the server's max_allowed_packet")
                yield line + b"\n"
        except self.pymysql.Error:
            self._abandon()
            self.stream = None
            raise
        self.stream = None

    def _abandon(self) -> None:
        """Drops an unfinished result. Otherwise the driver would read all its remaining rows first."""
        if self.stream and self.stream._result:
            self.stream._result.unbuffered_active = False


def _encryption(address: Address) -> dict[str, Any]:
    tls = mysql_tls(address)
    refuse_unmet(address, tls.others, JAVA_ONLY)
    if tls.mode in ("disable", "prefer"):
        return {"ssl_disabled": tls.mode == "disable"}
    context = ssl.create_default_context(cafile=tls.authority)
    context.check_hostname = tls.mode == "verify-full"
    context.verify_mode = ssl.CERT_NONE if tls.mode == "trust" else ssl.CERT_REQUIRED
    if tls.certificate:
        context.load_cert_chain(tls.certificate, tls.key)
    return {"ssl": context}
