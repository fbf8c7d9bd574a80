"""Any other database, through its SQLAlchemy dialect."""

import json
import pickle
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import datetime, time
from decimal import Decimal
from functools import partial
from typing import IO, Any

from rowcall.base.errors import SourceError, require
from rowcall.base.values import in_utc
from rowcall.plan import types
from rowcall.plan.server import ServerDialect
from rowcall.plan.types import DataType
from rowcall.sources.databases.base import (
    APPLICATION,
    MOST_DIGITS,
    Batch,
    Database,
    Field,
    Name,
    Relation,
    fetch_batches,
    is_padded,
    number_type,
)
from rowcall.sources.databases.catalog import Key

# The keys are drivers' type names, and the names of Python's classes.
_TYPES = {
    **dict.fromkeys(("int", "tinyint", "smallint", "integer", "bigint"), types.BIGINT),
    **dict.fromkeys(("str", "string", "varchar", "char", "array", "map", "struct", "list", "dict"), types.TEXT),
    **dict.fromkeys(("bool", "boolean"), types.BOOLEAN),
    **dict.fromkeys(("float", "double"), types.DOUBLE),
    **dict.fromkeys(("bytes", "bytearray", "binary"), types.BINARY),
    **dict.fromkeys(("datetime", "timestamp"), types.TIMESTAMP),
    "date": types.DATE,
    "time": types.TIME,
}


class AlchemyDialect(ServerDialect):
    """Only the portable spellings, and SQLAlchemy's quoting. Dates are compared, so that a date filter is sent."""

    name, has_limit = "sqlalchemy", False
    kinds = frozenset({"date", "timestamp"})

    def __init__(self, theirs: Any) -> None:
        self.preparer = theirs.identifier_preparer
        self.no_table = theirs.statement_compiler(theirs, None).default_from()

    def quote(self, identifier: str) -> str:
        quoted: str = self.preparer.quote(identifier)
        return quoted.replace("%%", "%") if identifier.count("%") < quoted.count("%") else quoted


class Alchemy(Database):
    dialect_class = AlchemyDialect

    def open(self) -> None:
        self.library, address = require("sqlalchemy", "sql"), self.address
        url = self.library.URL.create(
            address.scheme,
            address.user,
            address.password,
            address.host,
            address.port,
            address.database,
            address.options,
        )
        try:
            engine = self.library.create_engine(url, poolclass=self.library.NullPool)
        except (ImportError, self.library.exc.NoSuchModuleError) as error:
            package = getattr(error, "name", None) or self.vendor.package
            advice = f"Run: pip install {package}" if package else "Install its SQLAlchemy dialect"
            raise SourceError(f"there is no driver for {address.scheme}. {advice}") from None
        self.cleanup, self.cursor = ExitStack(), None
        self.library.event.listen(engine, "before_cursor_execute", self._before_statement, retval=True)
        self.connection = self.cleanup.enter_context(engine.connect()).execution_options(no_parameters=True)
        self.dialect = self.dialect_class(self.connection.dialect)
        self.catalog = self.library.inspect(self.connection)
        self.spools: dict[Relation, tuple[list[str], IO[bytes]]] = {}

    def _before_statement(self, _: Any, cursor: Any, sql: str, parameters: Any, *rest: Any) -> tuple[str, Any]:
        """The label goes last, since some drivers go by a statement's first word."""
        self.cursor = cursor
        return f"{sql}\n-- {APPLICATION}\n" if sql.startswith("SELECT") else sql, parameters

    def cancel(self) -> None:
        """DB-API has no way to cancel, so each driver has its own."""
        driver = self.connection.connection.driver_connection
        for owner, name in ((self.cursor, "cancel_operation"), (self.cursor, "cancel"), (driver, "cancel")):
            if hasattr(owner, name):
                getattr(owner, name)()
                return

    def close(self) -> None:
        with suppress(Exception):
            self.cleanup.close()

    def reason(self, error: Exception) -> str:
        """Without the statement, and without a Java server's stack trace."""
        cause = getattr(error, "orig", None) or error
        return super().reason(Exception(str(cause).partition("\n\tat ")[0] or type(cause).__name__))

    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        return self.connection.exec_driver_sql(sql).fetchall()  # type: ignore[no-any-return]

    def table_names(self, schema: str | None = None, views: bool = False) -> list[str]:
        names: list[str] = self.catalog.get_table_names(schema)
        with suppress(NotImplementedError):
            return names + (self.catalog.get_view_names(schema) if views else [])
        return names

    def keys(self, table: Name) -> list[Key]:
        schema, name = table
        found = self.catalog.get_pk_constraint(name, schema)
        keys = [Key("PRIMARY KEY", tuple(found["constrained_columns"]) if found else ())]
        with suppress(NotImplementedError):
            for key in self.catalog.get_foreign_keys(name, schema):
                parent = key["referred_schema"], key["referred_table"]
                keys += [Key("FOREIGN KEY", tuple(key["constrained_columns"]), parent, tuple(key["referred_columns"]))]
        with suppress(NotImplementedError):
            unique = self.catalog.get_unique_constraints(name, schema)
            keys += [Key("UNIQUE", tuple(key["column_names"])) for key in unique]
        return [key for key in keys if key.columns]

    def not_null(self, table: Name) -> list[str]:
        return [name for name, column in self._reflected(table).items() if column.get("nullable") is False]

    def fields(self, relation: Relation) -> list[Field]:
        with closing(self.connection.exec_driver_sql(f"SELECT * FROM {relation.sql} WHERE 1 = 0")) as result:
            names, described = self.column_names(result.keys()), result.cursor.description
        declared = [self.described_type(column) for column in described]
        reflected = self._reflected(relation.table) if relation.table and {None, types.TEXT} & set(declared) else {}
        fields = []
        for name, type, column in zip(names, declared, described, strict=True):
            type = type or (self.reflected_type(reflected[name]["type"]) if name in reflected else None)
            # Drivers name a type in a word, or by an object such as Oracle's DB_TYPE_CHAR.
            type_name = str(getattr(column[1], "name", column[1])).removeprefix("DB_TYPE_")
            padded = is_padded(type_name) or is_padded(reflected.get(name, {}).get("type").__class__.__name__)
            fields.append(Field(name, type or types.TEXT, decide=None if type else _ValueTypes().type, padded=padded))
        return fields

    def resolve_types(self, relation: Relation, fields: Sequence[Field], index: int) -> dict[int, DataType]:
        """Only the values can tell. They go to a temporary file, with a query's other columns, to be fetched once."""
        seen = {i: _ValueTypes() for i, field in enumerate(fields) if field.decide or not relation.table}
        names, spool = [fields[i].name for i in seen], self.cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        for columns in self._columns(relation, names):
            pickle.dump(columns, spool)
            for each, values in zip(seen.values(), columns, strict=True):
                each.add(values)
        pickle.dump(None, spool)
        self.spools[relation] = names, spool
        return {i: each.type() for i, each in seen.items() if fields[i].decide}

    def batches(self, relation: Relation, fields: Sequence[Field], clauses: str = "") -> Iterator[Batch]:
        for columns in self._columns(relation, [field.name for field in fields]):
            yield partial(_table, columns, fields)

    def _columns(self, relation: Relation, names: Sequence[str]) -> Iterator[list[Sequence[Any]]]:
        if relation in self.spools and set(names) <= set(self.spools[relation][0]):
            spooled, spool = self.spools[relation]
            spool.seek(0)
            while columns := pickle.load(spool):
                yield [columns[spooled.index(name)] for name in names]
            return
        sql = f"SELECT {', '.join(map(self.quote, names))} FROM {relation.sql}"
        for rows in fetch_batches(self.connection.exec_driver_sql(sql, execution_options={"stream_results": True})):
            yield [[bytes(v) if isinstance(v, memoryview) else v for v in values] for values in zip(*rows, strict=True)]

    def _reflected(self, table: Name) -> dict[str, Any]:
        """SQLAlchemy's description of each column."""
        with suppress(Exception), warnings.catch_warnings(action="ignore"):  # dialects trip over types that they lack
            return {column["name"]: column for column in self.catalog.get_columns(table[1], table[0])}
        return {}

    def reflected_type(self, type: Any) -> DataType | None:
        """For a number, `python_type` is only what SQLAlchemy would convert it to: float for Oracle's NUMBER(19,0)."""
        if isinstance(type, self.library.Float):
            return types.DOUBLE
        if isinstance(type, self.library.Numeric):
            return _declared(Decimal, type.precision, type.scale)
        with suppress(NotImplementedError):
            zoned = type.python_type is datetime and getattr(type, "timezone", False)
            return types.ZONED_TIMESTAMP if zoned else _declared(type.python_type)
        return None

    def described_type(self, column: Sequence[Any]) -> DataType | None:
        """The type of one column of a cursor's `description`."""
        return _declared(column[1], *column[4:6])

    def column_names(self, keys: Sequence[str]) -> list[str]:
        return [str(key) for key in keys]


class _ValueTypes:
    """Finds the type that holds all the values of a column."""

    def __init__(self) -> None:
        self.classes: set[type] = set()
        self.whole, self.scale, self.not_finite, self.zoned = 0, 0, False, False

    def add(self, values: Sequence[Any]) -> None:
        self.classes |= {type(value) for value in values if value is not None}
        self.zoned |= any(isinstance(value, datetime) and value.tzinfo for value in values)
        for number in (Decimal(value) for value in values if type(value) in (int, Decimal)):
            if number.is_finite():
                self.whole = max(self.whole, number.adjusted() + 1)
                self.scale = max(self.scale, -int(number.as_tuple().exponent))
            else:
                self.not_finite = True

    def type(self) -> DataType:
        if self.classes == {datetime} and self.zoned:
            return types.ZONED_TIMESTAMP
        if self.classes == {int} and self.whole < 19:
            return types.BIGINT
        if self.classes and self.classes <= {int, Decimal, float}:
            return number_type(self.whole, self.scale, self.not_finite or float in self.classes)
        return (len(self.classes) == 1 and _declared(next(iter(self.classes)))) or types.TEXT


def _declared(kind: object, precision: int | None = None, scale: int | None = None) -> DataType | None:
    """`kind` is a name, or the class of the values."""
    name = str(getattr(kind, "__name__", kind)).lower()
    if name in ("decimal", "numeric") and precision and scale is not None and 0 <= scale <= precision <= MOST_DIGITS:
        return types.decimal(precision, scale)
    return _TYPES.get(name)


def _text(value: Any, field: Field) -> str | None:
    """A value that its column's type would round is refused."""
    kind = field.type.kind
    if value is None:
        return None
    if isinstance(value, str) and kind != "binary":
        return value.rstrip(" ") if field.padded else value
    if isinstance(value, bytes | bytearray | str):
        data = value.encode() if isinstance(value, str) else value
        return data.hex() if kind == "binary" else data.decode(errors="backslashreplace")
    if isinstance(value, list | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    if isinstance(value, datetime):
        value = in_utc(value)
    text = f"{value:f}" if isinstance(value, Decimal) else str(value)
    rounded = field.type.is_exact and len(text.partition(".")[2].rstrip("0")) > field.type.scale
    if rounded or (kind == "date" and isinstance(value, datetime) and value.time() != time()):
        raise ValueError(f"the driver calls {field.name} {field.type}, but gives values that are not")
    return text


def _table(columns: Sequence[Sequence[Any]], fields: Sequence[Field]) -> Any:
    import pyarrow as pa

    texts = ([_text(value, field) for value in values] for values, field in zip(columns, fields, strict=True))
    return pa.table({f"c{i}": pa.array(values, pa.string()) for i, values in enumerate(texts)})
