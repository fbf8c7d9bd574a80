"""A server that runs Spark SQL: its catalog, types and errors, whichever client reaches it."""

import re
from typing import Any

from rowcall.engines.databricks.dialect import DatabricksDialect
from rowcall.engines.warehouse import Warehouse
from rowcall.plan import types
from rowcall.sources.databases.base import Field, Name, Relation
from rowcall.sources.databases.catalog import Key
from rowcall.sources.databases.dbapi import DbApiDatabase
from rowcall.sparksql.type_names import STORED_NAMES


class SparkSql(Warehouse, DbApiDatabase):
    dialect = DatabricksDialect()
    current_schema = "current_schema()"

    def reason(self, error: Exception) -> str:
        """Without Java's class names, the statement, the plan and the stack trace."""
        text = re.split(r"\n\tat |\n+== SQL|SQLSTATE:", str(error))[0]
        return super().reason(Exception(re.split(r"\b(?:[a-z]\w*\.)+\w*(?:Exception|Error): ", text)[-1]))

    def is_statement_error(self, error: Exception) -> bool:
        return bool(re.search(r"SQLSTATE: (0A|2[12]|P0001|42(?!501))", str(error)))

    def as_of(self, table: Name) -> str | None:
        """Only a Delta table has a history."""
        [(version, *_)] = self.rows(f"DESCRIBE HISTORY {self.qualified(table)} LIMIT 1")
        return f"VERSION AS OF {version:d}"

    def listed_tables(self, schema: str | None, views: bool) -> list[str]:
        within = " IN " + ".".join(map(self.quote, self._schema_parts(schema))) if schema else ""
        left_out = set() if views else {row[1] for row in self.rows(f"SHOW VIEWS{within}")}
        return [row[1] for row in self.rows(f"SHOW TABLES{within}") if row[1] not in left_out]

    def keys(self, table: Name) -> list[Key]:
        """Only Unity Catalog has an information schema."""
        with self.optional():
            return super().keys(table)
        return []

    def not_null(self, table: Name) -> list[str]:
        with self.optional():
            return super().not_null(table)
        return []

    def fields(self, relation: Relation) -> list[Field]:
        """A result's description lacks collations and some types, and calls CHAR(n) a string. So does a query's."""
        described = self.rows(f"DESCRIBE QUERY SELECT * FROM {relation.sql}")
        declared = self.rows(f"DESCRIBE TABLE {self.qualified(relation.table)}") if relation.table else []
        padded = {name for name, native, *_ in declared if (native or "").startswith("char(")}
        return [self.field(row)._replace(padded=row[0] in padded) for row in described]

    def field(self, described: Any) -> Field:
        """From a row of DESCRIBE. A type that is not simple, such as an interval, a variant or an array, is text."""
        name, native, *_ = described
        sizes = re.fullmatch(r"decimal\((\d+),(\d+)\)", native)
        type = types.decimal(int(sizes[1]), int(sizes[2])) if sizes else STORED_NAMES.get(native, types.TEXT)
        return Field(name, type, native=native)

    def select_item(self, field: Field) -> str:
        """The session is in UTC, and not every client knows TIMESTAMP_NTZ."""
        column = super().select_item(field)
        return f"CAST({column} AS TIMESTAMP)" if field.type.kind == "timestamp" else column
