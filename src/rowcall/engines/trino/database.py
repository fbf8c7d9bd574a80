"""Trino, through its makers' client."""

import getpass
import json
import re
from typing import Any

from rowcall.base.errors import SourceError, require
from rowcall.engines.trino.dialect import TrinoDialect
from rowcall.engines.warehouse import Warehouse, catalog_and_schema, connection_failure
from rowcall.plan import types
from rowcall.sources.databases.base import APPLICATION, Field, Name
from rowcall.sources.databases.catalog import Key
from rowcall.sources.databases.dbapi import DbApiDatabase

# Whatever is not here, such as JSON, a UUID, an interval or an array, is text.
_TYPES = {
    "boolean": types.BOOLEAN, "tinyint": types.TINYINT, "smallint": types.SMALLINT,
    "integer": types.INT, "bigint": types.BIGINT, "real": types.FLOAT, "double": types.DOUBLE,
    "varbinary": types.BINARY, "date": types.DATE, "time": types.TIME, "timestamp": types.TIMESTAMP,
    "timestamp with time zone": types.ZONED_TIMESTAMP,
}  # fmt: skip
# The options of the client's own URLs. The first ones are written as JSON, and are passed on under the same name.
_JSON_OPTIONS = (
    "session_properties",
    "http_headers",
    "extra_credential",
    "client_tags",
    "roles",
    "allow_insecure_auth",
)
_OTHER_OPTIONS = ("access_token", "cert", "key", "externalAuthentication", "source", "verify", "http_scheme")
_IGNORED_OPTIONS = ("legacy_primitive_types", "legacy_prepared_statements")


class Trino(Warehouse, DbApiDatabase):
    dialect = TrinoDialect()
    unnamed_column = r"_col\d+"

    def connect(self) -> Any:
        self.trino, address, options = require("trino", "trino"), self.address, self.address.options
        self.refuse_other_options(_JSON_OPTIONS + _OTHER_OPTIONS + _IGNORED_OPTIONS)
        if not address.host:
            raise SourceError(f"{address.shown} needs a host, as in trino://USER@HOST:PORT/CATALOG/SCHEMA")
        given = {name: self._json_option(name) for name in _JSON_OPTIONS if name in options}
        if address.timeout:
            limit = {"query_max_run_time": f"{self.server_timeout}s"}
            given["session_properties"] = limit | given.get("session_properties", {})
        auth, verify = self._login(), options.get("verify", "true").strip('"')
        wants_tls = (auth and not given.get("allow_insecure_auth")) or "verify" in options
        catalog, schema = catalog_and_schema(address)
        return self.trino.dbapi.connect(
            host=address.host,
            port=address.port,
            user=address.user or (None if auth else getpass.getuser()),
            catalog=catalog,
            schema=schema,
            auth=auth,
            http_scheme=options.get("http_scheme") or ("https" if wants_tls else None),
            verify={"true": True, "false": False}.get(verify.lower(), verify),
            source=options.get("source", APPLICATION),
            timezone="UTC",
            **given,
        )

    def _json_option(self, name: str) -> Any:
        try:
            return json.loads(self.address.options[name])
        except ValueError:
            raise SourceError(f'the option "{name}" of {self.address.shown} must be JSON') from None

    def _login(self) -> Any:
        auth, options = self.trino.auth, self.address.options
        if "externalAuthentication" in options:
            return auth.OAuth2Authentication()
        if "cert" in options:
            return auth.CertificateAuthentication(options["cert"], options.get("key"))
        if "access_token" in options:
            return auth.JWTAuthentication(options["access_token"])
        if self.address.password:
            return auth.BasicAuthentication(self.address.user or getpass.getuser(), self.address.password)
        return None

    def reason(self, error: Exception) -> str:
        if isinstance(error, self.trino.exceptions.TrinoQueryError):
            return re.sub(r"^line \d+:\d+: ", "", error.message)
        if isinstance(error, self.trino.exceptions.TrinoConnectionError):
            return connection_failure(error)
        return re.sub(r"^error 401\b.*", "the login was refused (HTTP 401)", super().reason(error))

    def is_statement_error(self, error: Exception) -> bool:
        is_users = isinstance(error, self.trino.exceptions.TrinoUserError)
        return is_users and not re.search("PERMISSION_DENIED|CANCELED|REJECTED|SESSION", error.error_name)  # type: ignore[attr-defined]

    def as_of(self, table: Name) -> str | None:
        """Only an Iceberg table has the hidden table `$refs`."""
        refs = self.qualified((table[0], f"{table[1]}$refs"))
        [(snapshot,)] = self.rows(f"SELECT snapshot_id FROM {refs} WHERE name = 'main'")
        return f"FOR VERSION AS OF {snapshot:d}"

    def keys(self, table: Name) -> list[Key]:
        return []

    def field(self, described: Any) -> Field:
        name, native = described.name, described.type_code
        kind, sizes = re.sub(r"\(.*\)", "", native), [int(size) for size in re.findall(r"\d+", native)]
        type = types.decimal(*sizes) if kind == "decimal" else _TYPES.get(kind, types.TEXT)
        if type.kind in ("time", "timestamp") and max(sizes, default=3) > 6:
            type = type.replace(precision=9) if type.kind == "timestamp" and sizes[0] <= 9 else types.TEXT
        return Field(name, type, native=kind, padded=kind == "char")

    def select_item(self, field: Field) -> str:
        """The client would round times to microseconds, and cannot hold every year."""
        column = super().select_item(field)
        if field.type.kind == "timestamp" and "zone" in field.native:
            column = f"CAST({column} AT TIME ZONE 'UTC' AS timestamp({field.type.precision or 6}))"
        return f"CAST({column} AS varchar)" if field.type.kind in ("decimal", "date", "time", "timestamp") else column
