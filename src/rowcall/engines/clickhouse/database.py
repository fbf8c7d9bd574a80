"""ClickHouse, over HTTP through its makers' client. Rows are copied as Arrow."""

import io
import logging
import os
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from rowcall.base.errors import SourceError, require
from rowcall.engines.clickhouse import columns
from rowcall.engines.clickhouse.dialect import ClickHouseDialect
from rowcall.sources.database_urls import Address
from rowcall.sources.databases.base import APPLICATION, LABEL, Batch, Database, Field, Name, Relation, arrow_batch
from rowcall.sources.databases.catalog import Key
from rowcall.sources.databases.tls import is_on, refuse_unmet, unmet

_OVERFLOWS = ("read", "group_by", "sort", "result", "timeout", "set", "join", "distinct", "transfer")
# With any other values, the server could give a partial, stale or different answer, and not say so.
_FOR_RIGHT_ANSWERS = {
    **{f"{name}_overflow_mode": "throw" for name in _OVERFLOWS},
    "read_overflow_mode_leaf": "throw", "timeout_overflow_mode_leaf": "throw",
    "skip_unavailable_shards": "0", "use_query_cache": "0", "transform_null_in": "0",
    "empty_result_for_aggregation_by_empty_set": "0", "aggregate_functions_null_for_empty": "0",
}  # fmt: skip
# A profile can set these two for a user, and the server does not show that it has.
_ALL_ROWS = "\nSETTINGS limit = 0, offset = 0"
_SETTINGS = f"""
    SELECT name, value, readonly FROM system.settings
    WHERE name IN {(*_FOR_RIGHT_ANSWERS, "readonly", "log_comment", "max_execution_time")}
"""
_TLS_OPTIONS = ("verify", "ca_cert", "client_cert", "client_cert_key", "server_host_name", "tls_mode")
_CLIENT_OPTIONS = (*_TLS_OPTIONS, "access_token", "proxy_path", "connect_timeout")
_COLUMNS = """
    SELECT name, type FROM system.columns
    WHERE database = {schema} AND table = {table} AND default_kind <> 'EPHEMERAL' ORDER BY position
"""
_TABLES = "SELECT name, engine FROM system.tables WHERE database = {schema} AND NOT startsWith(name, '.inner')"
_NOT_THE_STATEMENT = re.compile(
    r"ACCESS|AUTH|PASSWORD|USER|QUOTA|LIMIT_EXCEEDED|TOO_MANY_(ROWS|BYTES|SIMULTANEOUS)|TIMEOUT|TOO_SLOW|CANCELLED"
    r"|NETWORK|CONNECTION|SOCKET|KEEPER|REPLICA|SHARD|S3_|SPACE|CORRUPT|CHECKSUM|UNKNOWN_(DATABASE|SETTING)"
)
_END_OF_ARROW = b"\xff\xff\xff\xff\0\0\0\0"

logging.getLogger("clickhouse_connect").addHandler(logging.NullHandler())  # or it prints each error a second time


class ClickHouse(Database):
    dialect = ClickHouseDialect()
    current_schema = "currentDatabase()"
    probes_together = False  # each column is stored apart, so one scan for several saves nothing

    def open(self) -> None:
        self.library = require("clickhouse_connect", "clickhouse")
        self.login, wanted = _login(self.address)
        self.address = self.address.replace(secrets=(*self.address.secrets, self.login["password"]))
        self.query_id, self.settings = "", dict[str, str]()
        self.client = self._connect(self.server_timeout + 3 if self.address.timeout else 86400)
        self.settings = self._settings(wanted)

    def _connect(self, patience: int) -> Any:
        options = {"client_name": APPLICATION, "autogenerate_session_id": False, "query_retries": 0}
        return self.library.get_client(**options, **self.login, send_receive_timeout=patience, tz_source="server")

    def _settings(self, wanted: dict[str, str]) -> dict[str, str]:
        """What to send with each query. A user who is read-only on the server may change no setting."""
        listed = self.rows(_SETTINGS)
        values = {name: value for name, value, _ in listed} | wanted
        fixed = {name for name, _, is_fixed in listed if is_fixed}
        needed = {name: value for name, value in _FOR_RIGHT_ANSWERS.items() if values.get(name, value) != value}
        for name in needed.keys() & fixed:
            raise SourceError(
                f"cannot trust the answers of {self.address.shown}: its setting {name} is {values[name]} "
                f"for this user, who may not change it to {needed[name]}"
            )
        polite = {"log_comment": APPLICATION} | ({"readonly": "2"} if values["readonly"] == "0" else {})
        if self.address.timeout and not 0 < float(values["max_execution_time"]) < self.server_timeout:
            polite["max_execution_time"] = str(self.server_timeout)
        return wanted | needed | {name: value for name, value in polite.items() if name not in fixed}

    def _next_query(self) -> dict[str, str]:
        self.query_id = f"{APPLICATION}-{uuid.uuid4()}"
        return self.settings | {"query_id": self.query_id}

    def close(self) -> None:
        self.client.close()

    def cancel(self) -> None:
        with closing(self._connect(5)) as other:
            other.command(f"KILL QUERY WHERE query_id = '{self.query_id}' ASYNC")

    def reason(self, error: Exception) -> str:
        """Without the client's preamble, the server's version, and the statement."""
        text = super().reason(error)
        found = re.search(r"DB::\w*Exception: (.*?)(?:(?:[.:]? [Ii]n scope |: while executing ).*)?(\([A-Z_]+\))", text)
        return f"{found[1].strip()} {found[2]}" if found else text

    def is_statement_error(self, error: Exception) -> bool:
        name = re.search(r"\(([A-Z_]+)\)$", self.reason(error))
        return name is not None and not _NOT_THE_STATEMENT.search(name[1])

    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        result = self.client.query(LABEL + sql + _ALL_ROWS, settings=self._next_query(), query_tz="UTC")
        return list(result.result_rows)

    def table_names(self, schema: str | None = None, views: bool = False) -> list[str]:
        return [name for name, engine in self.catalog_rows(_TABLES, (schema, "")) if views or "View" not in engine]

    def keys(self, table: Name) -> list[Key]:
        """ClickHouse's primary key only orders the rows, and need not be unique."""
        return []

    def not_null(self, table: Name) -> list[str]:
        found = self.catalog_rows(_COLUMNS, table)
        return [name for name, type in found if not re.match(r"(LowCardinality\()?Nullable|Dynamic|Variant", type)]

    def fields(self, relation: Relation) -> list[Field]:
        """`SELECT *` would leave out a table's MATERIALIZED and ALIAS columns."""
        described = self.catalog_rows(_COLUMNS, relation.table) if relation.table else []
        described = described or self.rows(f"DESCRIBE (SELECT * FROM {relation.sql})")
        return [columns.field(name, type) for name, type, *_ in described]

    def select_item(self, field: Field) -> str:
        return columns.value_sql(self.quote(field.name), field.type, field.native)

    def batches(self, relation: Relation, fields: Sequence[Field], clauses: str = "") -> Iterator[Batch]:
        import pyarrow as pa

        sql = LABEL + self.copy_query(relation, fields, clauses) + _ALL_ROWS
        with closing(self.client.raw_stream(sql, settings=self._next_query(), fmt="ArrowStream")) as response:
            body = _Body(response)
            try:
                for batch in pa.ipc.open_stream(io.BufferedReader(body)):
                    yield arrow_batch(batch, fields)
            except Exception:
                body.raise_servers_error()
                raise
            if body.read() or not body.tail.endswith(_END_OF_ARROW):
                body.raise_servers_error()
                raise ValueError("the connection was lost before the last row")


class _Body(io.RawIOBase):
    """A response that keeps its last bytes. A query that fails after its first rows has its error there."""

    def __init__(self, response: Any) -> None:
        self.response, self.tail = response, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.response.read1(min(len(buffer), 2**20))
        buffer[: len(data)] = data
        self.tail = (self.tail + data[-(2**14) :])[-(2**14) :]
        return len(data)

    def raise_servers_error(self) -> None:
        if found := re.search(rb"Code: \d+\. DB::.*", self.tail, re.DOTALL):
            raise ValueError(found[0].decode(errors="replace"))


def _login(address: Address) -> tuple[dict[str, Any], dict[str, str]]:
    """The client's arguments, and the URL's other options, which are settings for the server."""
    driver, settings = address.scheme.partition("+")[2], dict(address.options)
    if driver not in ("", "http", "https", "connect"):
        raise SourceError(f"rowcall reads ClickHouse over HTTP. Write clickhouse://HOST:8123 for {address.shown}")
    login: dict[str, Any] = {name: settings.pop(name) for name in _CLIENT_OPTIONS if name in settings}
    asked = [is_on(settings.pop(name, None)) for name in ("secure", "ssl")]
    asked += [settings.pop("protocol", driver) == "https", address.port in (443, 8443)]
    refuse_unmet(address, unmet(settings), "Use secure=true, ca_cert, client_cert or client_cert_key")
    if "verify" in login:
        login["verify"] = is_on(login["verify"])
    has_token = "access_token" in login
    return login | {
        "interface": "https" if any(asked) or login.keys() & _TLS_OPTIONS else "http",
        "host": address.host,
        "port": address.port,
        "database": address.database,
        "username": address.user or (None if has_token else os.environ.get("CLICKHOUSE_USER")),
        "password": address.password or ("" if has_token else os.environ.get("CLICKHOUSE_PASSWORD", "")),
    }, settings
