"""Databricks SQL, through its makers' connector. Their SDK finds the login."""

import logging
import re
from collections.abc import Iterator, Sequence
from typing import Any

from rowcall.base.errors import SourceError, require
from rowcall.engines.databricks.spark_sql import SparkSql
from rowcall.engines.warehouse import connection_failure
from rowcall.sources.databases.base import APPLICATION, Batch, Field, arrow_batch

_LOGIN_OPTIONS = ("profile", "auth_type", "client_id", "client_secret", "warehouse_id", "cluster_id")
_LIMITS = ("_socket_timeout", "_retry_stop_after_attempts_duration")
_BATCH_ROWS = 100_000
_PATIENCE = 10  # the seconds for which the SDK tries a workspace that does not answer


class Databricks(SparkSql):
    def connect(self) -> Any:
        connector, address, options = require("databricks.sql", "databricks"), self.address, self.address.options
        self.refuse_other_options(("http_path", "catalog", "schema", *_LOGIN_OPTIONS))
        logging.getLogger("databricks").addHandler(logging.NullHandler())  # or each error is printed, unredacted
        login = require("databricks.sdk.core", "databricks").Config(
            host=address.host and address.host + (f":{address.port}" if address.port else ""),
            token=address.password,
            retry_timeout_seconds=min(self.server_timeout or _PATIENCE, _PATIENCE),
            product=APPLICATION,
            **{name: options[name] for name in _LOGIN_OPTIONS if name in options},
        )
        if not (http_path := options.get("http_path") or login.sql_http_path):
            raise SourceError(
                f"{address.shown} needs the path of a SQL warehouse, as in ?http_path=/sql/1.0/warehouses/ID"
            )
        _reach(login.host)
        host, _, port = login.hostname.partition(":")
        connection = connector.connect(
            server_hostname=host,
            _port=int(port or 443),
            http_path=http_path,
            credentials_provider=lambda: login.authenticate,
            catalog=options.get("catalog"),
            schema=options.get("schema") or address.database,
            session_configuration={"STATEMENT_TIMEOUT": self.server_timeout} if address.timeout else {},
            user_agent_entry=APPLICATION,
            enable_telemetry=False,
            # A warehouse that is starting takes minutes, so without a timeout the connector's own limits hold.
            **dict.fromkeys(_LIMITS if address.timeout else (), self.server_timeout),
        )
        with connection.cursor() as cursor:
            cursor.execute("SET TIME ZONE 'UTC'")
        return connection

    def reason(self, error: Exception) -> str:
        """Without the SDK's list of settings."""
        return re.sub(r"\.? Config: .*", "", super().reason(error))

    def cursor_batches(self, cursor: Any, fields: Sequence[Field]) -> Iterator[Batch]:
        while (table := cursor.fetchmany_arrow(_BATCH_ROWS)).num_rows:
            yield arrow_batch(table, fields)


def _reach(workspace: str) -> None:
    """The connector would wait 15 minutes for a mistyped host, as it does for a warehouse that is starting."""
    requests = require("requests", "databricks")
    try:
        requests.head(workspace, timeout=30)
    except requests.exceptions.SSLError:
        pass  # the connector has its own list of certificates to trust
    except requests.RequestException as error:
        raise ConnectionError(connection_failure(error)) from None
