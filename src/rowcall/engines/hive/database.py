"""Hive and Impala, through SQLAlchemy."""

from collections.abc import Sequence
from datetime import datetime

from rowcall.engines.databricks.thrift import Thrift
from rowcall.engines.sqlalchemy.database import Alchemy
from rowcall.plan.server import ServerDialect
from rowcall.plan.types import DataType
from rowcall.sources.database_urls import Address
from rowcall.sources.databases.base import Database
from rowcall.sparksql.quoting import string_literal


class HiveDialect(ServerDialect):
    name, has_limit = "hive", False
    quote_mark = "`"  # their SQLAlchemy dialects do not escape a backtick
    kinds = frozenset({"date", "timestamp", "text"})  # its partitions are often dates written as text

    def string(self, text: str) -> str:
        """Hive would replace `${…}` with a setting, and some versions end a statement at any semicolon."""
        if not text.isprintable() or "${" in text or ";" in text:
            return super().string(text)
        return string_literal(text)

    def literal(self, value: object, type: DataType) -> str:
        """Impala has no constant of the form TIMESTAMP '…'."""
        return f"CAST('{value}' AS TIMESTAMP)" if isinstance(value, datetime) else super().literal(value, type)


class Hive(Alchemy):
    def open(self) -> None:
        super().open()
        self.dialect = HiveDialect()

    def column_names(self, keys: Sequence[str]) -> list[str]:
        """Hive puts the table's name in front of each."""
        names = super().column_names(keys)
        is_prefixed = len({name.partition(".")[0] for name in names}) == 1
        return [name.split(".", 1)[-1] for name in names] if is_prefixed else names


def hive_or_spark(address: Address) -> Database:
    """Spark's Thrift server has the same URLs, and only a query tells the two apart."""
    server = Thrift(address)
    if server.is_spark:
        return server
    server.close()
    return Hive(address)
