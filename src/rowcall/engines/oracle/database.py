"""Oracle, through SQLAlchemy."""

from datetime import datetime
from typing import Any

from rowcall.engines.sqlalchemy.database import Alchemy, AlchemyDialect
from rowcall.plan.types import DataType


class OracleDialect(AlchemyDialect):
    def literal(self, value: object, type: DataType) -> str:
        """Oracle's DATE has a time too. Next to a TIMESTAMP constant it would be converted, and lose its index."""
        if isinstance(value, datetime) and not value.microsecond:
            return f"TO_DATE('{value.isoformat(' ')}', 'YYYY-MM-DD HH24:MI:SS')"
        return super().literal(value, type)


class Oracle(Alchemy):
    dialect_class = OracleDialect

    def open(self) -> None:
        super().open()
        self.connection.exec_driver_sql("SET TRANSACTION READ ONLY")

    def reflected_type(self, type: Any) -> DataType | None:
        """An INTEGER has up to 38 digits, so its values decide its type. A NUMBER is of both classes."""
        is_integer = isinstance(type, self.library.Integer) and not isinstance(type, self.library.Numeric)
        return None if is_integer else super().reflected_type(type)
