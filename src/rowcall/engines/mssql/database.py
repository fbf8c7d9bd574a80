"""SQL Server, through SQLAlchemy."""

from contextlib import suppress
from datetime import date, datetime
from typing import Any

from rowcall.base.errors import SourceError
from rowcall.engines.sqlalchemy.database import Alchemy, AlchemyDialect
from rowcall.plan.types import DataType


class SQLServerDialect(AlchemyDialect):
    def column(self, sql: str, type: DataType, native: Any, padded: bool) -> str | None:
        return sql

    def literal(self, value: object, type: DataType) -> str:
        """These forms mean the same in every language. A timestamp with no offset is taken to be in UTC."""
        if isinstance(value, date):
            return f"CAST('{value.isoformat()}' AS {'DATETIME2' if isinstance(value, datetime) else 'DATE'})"
        return super().literal(value, type)


class SQLServer(Alchemy):
    dialect_class = SQLServerDialect

    def open(self) -> None:
        """SQL Server has snapshots only in a database whose owner has allowed them."""
        address = self.address
        if address.scheme == "mssql+mssqlpython" and address.host and not address.database:
            raise SourceError(f"{address.shown} must name its database, as with ;databaseName=NAME")
        super().open()
        with suppress(self.library.exc.DBAPIError):
            allowed = self.rows("SELECT 1 FROM sys.databases WHERE name = DB_NAME() AND snapshot_isolation_state = 1")
            self.connection.rollback()
            if allowed:
                self.connection.execution_options(isolation_level="SNAPSHOT")
