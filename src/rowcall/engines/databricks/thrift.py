"""Spark's Thrift server, through impyla."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from rowcall.base.errors import require
from rowcall.engines.databricks.spark_sql import SparkSql
from rowcall.sources.databases.base import LABEL, Field

_SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.variable.substitute": "false",  # or `${...}` in a column's name would be replaced
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.parser.quotedRegexColumnNames": "false",
    "spark.sql.datetime.java8API.enabled": "true",  # dates before 1582 are then written in the Gregorian calendar
}


class Thrift(SparkSql):
    """It may turn out to have reached Hive or Impala, whose protocol and URLs are the same: see `is_spark`."""

    def connect(self, **more: Any) -> Any:
        address = self.address
        logging.getLogger("impala").addHandler(logging.NullHandler())
        given = {"host": address.host, "port": address.port, "user": address.user, "password": address.password}
        given["database"] = address.database
        given["timeout"] = self.server_timeout  # for a server that has stopped answering
        options = {name: value for name, value in given.items() if value}
        return require("impala.dbapi", "hive").connect(**(options | dict(address.options) | more))

    def open(self) -> None:
        super().open()
        self.cursor, self.is_spark = self.connection.cursor(), False  # each of impyla's cursors is a session
        with self.optional():
            self.is_spark = bool(self.rows("SELECT spark_partition_id()"))
        if self.is_spark:
            for name, value in (_SETTINGS | {"spark.sql.thriftServer.queryTimeout": self.server_timeout}).items():
                self.rows(f"SET {name} = {value}")

    def close(self) -> None:
        if not self.stopped:  # an interrupted call leaves half a reply on the line
            with suppress(Exception):
                self.cursor.close()
        self.cursor._closed = True  # or it tries again when it is collected
        super().close()

    def cancel(self) -> None:
        """From a second connection, since the first one is in use."""
        request = require("impala._thrift_gen.TCLIService.ttypes", "hive").TCancelOperationReq
        with closing(self.connect(timeout=5, retries=1)) as other:
            other.service.client.CancelOperation(request(self.cursor._last_operation.handle))

    @contextmanager
    def executed(self, sql: str) -> Iterator[Any]:
        self.cursor.execute(sql if sql.startswith("SET ") else LABEL + sql)  # a setting takes no comment
        yield self.cursor

    def reason(self, error: Exception) -> str:
        if type(error).__name__ in ("TTransportException", "HiveServer2Error") or isinstance(error, OSError):
            return f"the connection failed: {super().reason(error)}"
        return super().reason(error)

    def select_item(self, field: Field) -> str:
        """The client is slow to make dates and decimals, and cannot hold every year."""
        column = super().select_item(field)
        return f"CAST({column} AS STRING)" if field.type.kind in ("decimal", "date", "timestamp") else column
