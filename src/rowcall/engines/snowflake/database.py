"""Snowflake, through its makers' connector."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from rowcall.base.errors import require
from rowcall.engines.snowflake.dialect import SnowflakeDialect
from rowcall.engines.warehouse import Warehouse, catalog_and_schema
from rowcall.plan import types
from rowcall.sources.databases.base import APPLICATION, LABEL, Batch, Field, Name, arrow_batch
from rowcall.sources.databases.catalog import Key, keys_from
from rowcall.sources.databases.dbapi import DbApiDatabase

# Whatever is not here, such as a variant, an array or a geography, is text.
_TYPES = {
    "REAL": types.DOUBLE, "BOOLEAN": types.BOOLEAN, "BINARY": types.BINARY, "DATE": types.DATE, "TIME": types.TIME,
    "TIMESTAMP": types.TIMESTAMP, "TIMESTAMP_NTZ": types.TIMESTAMP,
    "TIMESTAMP_LTZ": types.ZONED_TIMESTAMP, "TIMESTAMP_TZ": types.ZONED_TIMESTAMP,
}  # fmt: skip
_PAUSES = (1, 2, 4, 8, 16, 16)
_KEEPS_VERSIONS = """
    SELECT 1 FROM {views}.tables
    WHERE table_schema = {schema} AND table_name = {table} AND table_type = 'BASE TABLE' AND retention_time > 0
"""


class Snowflake(Warehouse, DbApiDatabase):
    dialect = SnowflakeDialect()
    current_schema = "current_schema()"

    def connect(self) -> Any:
        self.connector, address = require("snowflake.connector", "snowflake"), self.address
        known = self.connector.connection.DEFAULT_CONFIGURATION
        self.refuse_other_options([*known, "connection_name", "insecure_mode"])
        options = {name: _typed(value, known.get(name, (None, ()))[1]) for name, value in address.options.items()}
        database, schema = catalog_and_schema(address)
        named = {"user": address.user, "password": address.password, "database": database, "schema": schema}
        given = {name: value for name, value in named.items() if value} | self._account() | options
        settings = {"QUERY_TAG": APPLICATION, "TIMEZONE": "UTC", "QUOTED_IDENTIFIERS_IGNORE_CASE": False}
        settings |= {"ROWS_PER_RESULTSET": 0, "MULTI_STATEMENT_COUNT": 1, "CLIENT_TELEMETRY_ENABLED": False}
        settings["TIMESTAMP_TYPE_MAPPING"] = "TIMESTAMP_NTZ"
        if address.timeout:
            settings["STATEMENT_TIMEOUT_IN_SECONDS"] = self.server_timeout
        defaults = {
            "application": APPLICATION,
            "login_timeout": 30,
            "backoff_policy": _pauses,
            "platform_detection_timeout_seconds": 0.0,  # or it asks each cloud's metadata address where it is running
            "log_imported_packages_in_telemetry": False,
        }
        return self.connector.connect(**(defaults | given), session_parameters=settings, arrow_number_to_decimal=True)

    def _account(self) -> dict[str, Any]:
        """The URL's host is an account, unless it has a port or Snowflake's domain."""
        host, port, options = self.address.host, self.address.port, self.address.options
        if host and (port or ".snowflakecomputing." in host):
            return {"host": host, "port": port or 443, "account": host.partition(".")[0]}
        if host or options.keys() & {"account", "connection_name"}:
            return {"account": host} if host else {}
        return {"connection_name": self.connector.config_manager.CONFIG_MANAGER["default_connection_name"]}

    def cancel(self) -> None:
        self.connection.cursor().execute(
            f"{LABEL}SELECT SYSTEM$CANCEL_ALL_QUERIES({self.connection.session_id})", timeout=5
        )

    def reason(self, error: Exception) -> str:
        """Without the error's number and the query's id."""
        return re.sub(r"^\d{6}( \(\w+\))?: ((?:[\da-f-]{36}|None): )?", "", super().reason(error))

    def is_statement_error(self, error: Exception) -> bool:
        return bool(re.match("02|0A|22|42(?!501)", getattr(error, "sqlstate", None) or ""))

    @cached_property
    def _now(self) -> int:
        [(now,)] = self.rows("SELECT DATE_PART(EPOCH_MILLISECOND, CURRENT_TIMESTAMP())")
        return int(now)

    def as_of(self, table: Name) -> str | None:
        has_versions = self.catalog_rows(_KEEPS_VERSIONS, table)
        return f"AT(TIMESTAMP => TO_TIMESTAMP_LTZ({self._now}, 3))" if has_versions else None

    def keys(self, table: Name) -> list[Key]:
        """The information schema has the names of constraints, but not their columns."""

        def shown(kind: str) -> list[dict[str, Any]]:
            with self.executed(f"SHOW {kind} KEYS IN TABLE {self.qualified(table)}") as cursor:
                found = [dict(zip((each.name for each in cursor.description), row, strict=True)) for row in cursor]
            return sorted(found, key=lambda row: int(row["key_sequence"]))

        rows: list[Sequence[Any]] = [
            (row["constraint_name"], kind, row["column_name"], None, None, None)
            for kind in ("PRIMARY KEY", "UNIQUE")
            for row in shown(kind.removesuffix(" KEY"))
        ]
        for row in shown("IMPORTED"):
            own, schema = (f"{row[f'{side}_database_name']}.{row[f'{side}_schema_name']}" for side in ("fk", "pk"))
            parent = None if schema == own else schema, row["pk_table_name"], row["pk_column_name"]
            rows.append((row["fk_name"], "FOREIGN KEY", row["fk_column_name"], *parent))
        return keys_from(rows)

    def field(self, described: Any) -> Field:
        native = self.connector.constants.FIELD_ID_TO_NAME[described.type_code]
        type = _TYPES.get(native, types.TEXT)
        if native == "FIXED":
            is_small = described.scale == 0 and described.precision <= 18
            type = types.BIGINT if is_small else types.decimal(described.precision, described.scale)
        return Field(described.name, type, native=native)

    def cursor_batches(self, cursor: Any, fields: Sequence[Field]) -> Iterator[Batch]:
        for table in cursor.fetch_arrow_batches(force_microsecond_precision=True):
            yield arrow_batch(table, fields)


def _pauses() -> Iterator[int]:
    """The seconds between the attempts at one request. By itself, the connector would try for ever."""
    yield from _PAUSES
    raise ConnectionError("the connection failed: the server did not answer")


def _typed(text: str, allowed: type | tuple[type, ...]) -> object:
    """A URL's option, in a type that the connector takes for it."""
    kinds = allowed if isinstance(allowed, tuple) else (allowed,)
    if bool in kinds:
        return text.lower() in ("true", "1", "yes")
    return text if str in kinds else int(text) if int in kinds else float(text) if float in kinds else text
