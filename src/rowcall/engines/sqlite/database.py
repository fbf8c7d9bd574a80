"""SQLite, in which any column may hold any value: the values decide the type, and the declaration is a hint."""

import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rowcall.base.errors import MissingData
from rowcall.engines.sqlite.dialect import SQLiteDialect, add_functions, as_text
from rowcall.plan import types
from rowcall.plan.types import DataType
from rowcall.sources.databases.base import MOST_DIGITS, Batch, Database, Field, Name, Relation, fetch_batches, is_padded
from rowcall.sources.databases.catalog import Key, keys_from

_DECLARED = (
    ("BOOL", types.BOOLEAN), ("INT", types.BIGINT), ("DATETIME|TIMESTAMP", types.TIMESTAMP), ("DATE", types.DATE),
    ("TIME", types.TIME), ("REAL|FLOA|DOUB|NUM|DEC", types.DOUBLE), ("BLOB", types.BINARY),
)  # fmt: skip
_DAY = "typeof({0}) = 'text' AND {0} >= '0001' AND date(substr({0}, 1, 10), '+0 days') = substr({0}, 1, 10)"
# Whether a value is of the declared type, where SQLite has no such type.
_FITS = {
    "boolean": "{0} IN (0, 1)",
    "decimal": "typeof({0}) IN ('integer', 'real') AND round({0}, {scale}) = {0} AND abs({0} + 0.0) < 1e{whole}",
    "date": _DAY + " AND length({0}) = 10",
    "timestamp": _DAY + " AND datetime({0}) IS NOT NULL AND {0} NOT GLOB '*.[0-9][0-9][0-9][0-9][0-9][0-9][0-9]*'",
    "time": "time({0}) = substr({0}, 1, 8) AND {0} NOT GLOB '*[^0-9:.]*'",
}
_INTEGER, _REAL, _TEXT, _BLOB = 1, 2, 4, 8
# A foreign key that names no columns points to its parent's primary key.
_KEYS = """
    SELECT '', 'PRIMARY KEY', name, NULL, NULL, NULL, pk FROM pragma_table_info(:table) WHERE pk
    UNION ALL SELECT i.name, 'UNIQUE', c.name, NULL, NULL, NULL, c.seqno
    FROM pragma_index_list(:table) i, pragma_index_info(i.name) c WHERE i.`unique` AND NOT partial AND origin <> 'pk'
    UNION ALL SELECT id, 'FOREIGN KEY', `from`, NULL, f.`table`,
        coalesce(`to`, (SELECT name FROM pragma_table_info(f.`table`) WHERE pk = f.seq + 1)), seq
    FROM pragma_foreign_key_list(:table) f
    ORDER BY 1, 7
"""


class SQLite(Database):
    dialect = SQLiteDialect()
    probes_together = False

    def open(self) -> None:
        path = self.address.database or ""
        if not os.path.isfile(path):
            raise MissingData(f"there is no SQLite file at {path}")
        self.connection = sqlite3.connect(f"{Path(path).absolute().as_uri()}?mode=ro", uri=True, isolation_level=None)
        add_functions(self.connection)
        self.connection.execute("BEGIN")

    def close(self) -> None:
        self.connection.close()

    def cancel(self) -> None:
        self.connection.interrupt()

    def is_statement_error(self, error: Exception) -> bool:
        return getattr(error, "sqlite_errorname", "") == "SQLITE_ERROR"

    def reason(self, error: Exception) -> str:
        return str(error).partition(" with text ")[0]  # without the data

    def rows(self, sql: str, parameters: Any = ()) -> Sequence[Sequence[Any]]:
        return self.connection.execute(sql, parameters).fetchall()

    def table_names(self, schema: str | None = None, views: bool = False) -> list[str]:
        sql = "SELECT name, type FROM sqlite_master WHERE substr(name, 1, 7) <> 'sqlite_'"
        found = [] if schema else self.rows(sql)
        return [name for name, kind in found if kind == "table" or (views and kind == "view")]

    def keys(self, table: Name) -> list[Key]:
        return keys_from(row[:-1] for row in self.rows(_KEYS, {"table": table[1]}))

    def not_null(self, table: Name) -> list[str]:
        return [name for (name,) in self.rows("SELECT name FROM pragma_table_info(?) WHERE `notnull`", table[1:])]

    def fields(self, relation: Relation) -> list[Field]:
        self.rows("DROP VIEW IF EXISTS temp.rowcall_described")
        self.rows(f"CREATE TEMP VIEW rowcall_described AS SELECT * FROM {relation.sql}")
        found = self.rows("SELECT name, type FROM pragma_table_info('rowcall_described', 'temp')")
        return [self._field(name, _declared(type.upper()))._replace(padded=is_padded(type)) for name, type in found]

    def batches(self, relation: Relation, fields: Sequence[Field], clauses: str = "") -> Iterator[Batch]:
        for rows in fetch_batches(self.connection.execute(self.copy_query(relation, fields, clauses))):
            yield partial(_table, rows, fields)

    def select_item(self, field: Field) -> str:
        """SQLite pads nothing, but keeps the padding of rows that were copied from elsewhere."""
        column = self.quote(field.name)
        return f"CASE typeof({column}) WHEN 'text' THEN rtrim({column}) ELSE {column} END" if field.padded else column

    def _field(self, name: str, declared: DataType) -> Field:
        column = self.quote(name)
        type_bit = (
            f"CASE typeof({column}) WHEN 'integer' THEN 1 WHEN 'real' THEN 2 WHEN 'text' THEN 4 WHEN 'blob' THEN 8 END"
        )
        fits = _FITS.get(declared.kind, "0").format(
            column, scale=declared.scale, whole=declared.precision - declared.scale
        )
        huge = f"typeof({column}) = 'integer' AND {column} NOT BETWEEN {-(2**53)} AND {2**53}"
        zoned = f"substr({column}, 11) GLOB '*[Z+-]*'" if declared.kind == "timestamp" else "0"

        def decide(kinds: int | None, misfit: bool, any_huge: bool, any_zoned: bool) -> DataType:
            if not misfit:
                return declared.replace(zoned=bool(any_zoned))
            if kinds == _REAL or (kinds == _INTEGER | _REAL and not any_huge):
                return types.DOUBLE
            return {_INTEGER: types.BIGINT, _BLOB: types.BINARY}.get(kinds or _TEXT, types.TEXT)

        misfit = f"{column} IS NOT NULL AND NOT coalesce({fits}, 0)"
        return Field(
            name, declared, (f"sum(DISTINCT {type_bit})", f"max({misfit})", f"max({huge})", f"max({zoned})"), decide
        )


def _declared(declaration: str) -> DataType:
    digits = re.fullmatch(r"(?:DEC|NUM)\w* *\( *(\d+) *(?:, *(\d+) *)?\)", declaration)
    if digits and int(digits[2] or 0) <= int(digits[1]) <= MOST_DIGITS:
        return types.decimal(int(digits[1]), int(digits[2] or 0))
    return next((type for words, type in _DECLARED if re.search(words, declaration)), types.TEXT)


def _table(rows: Sequence[Sequence[Any]], fields: Sequence[Field]) -> Any:
    import pyarrow as pa

    def array(values: Sequence[Any], kind: str) -> Any:
        if kind in ("integer", "boolean", "float"):
            return pa.array(values, pa.float64() if kind == "float" else pa.int64())
        return pa.array([v if type(v) is str else as_text(v) for v in values], pa.string())

    columns = zip(zip(*rows, strict=True), fields, strict=True)
    return pa.table({f"c{i}": array(values, field.type.kind) for i, (values, field) in enumerate(columns)})
