"""What rowcall needs of a database.

Values arrive in Arrow's own types where the driver keeps them exact. Otherwise they arrive as text, which no driver
has had a chance to round: binary is then in hexadecimal, and a list is a JSON array of texts.
"""

import math
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any, NamedTuple

from rowcall.base.errors import RowcallError, SourceError
from rowcall.base.interrupts import on_interrupt
from rowcall.base.secrets import redact
from rowcall.base.wording import did_you_mean
from rowcall.plan import types
from rowcall.plan.server import ServerDialect
from rowcall.plan.types import DataType
from rowcall.sources.database_urls import Address
from rowcall.sources.databases import catalog
from rowcall.sources.databases.catalog import Key
from rowcall.sources.databases.catalog import Name as Name
from rowcall.sources.databases.tls import JAVA_ONLY, refuse_unmet
from rowcall.sources.source import Source
from rowcall.sources.vendors import vendor_of

BATCH_BYTES = 2**23
MOST_DIGITS = 38
APPLICATION = "rowcall"  # the name that a connection gives to the server
LABEL = f"/* {APPLICATION} */ "  # starts each query, so that it can be found in the server's logs


class StatementRefused(SourceError):
    """The server refused one statement because of its SQL or of a value, and can still run others."""

    def __init__(self, shown: str, reason: str) -> None:
        super().__init__(f"cannot read {shown}: {reason}")
        self.reason = reason


class Lines(NamedTuple):
    """Rows as CSV, in which only a null is empty and unquoted."""

    data: bytearray
    rows: int
    quote: str


Batch = Lines | Callable[[], Any]  # or what makes an Arrow table of the columns `c0`, `c1`…, on any thread


class Field(NamedTuple):
    """A column. If its declared type is not precise enough, `decide` picks one from the results of `probes`."""

    name: str
    type: DataType
    probes: tuple[str, ...] = ()  # SQL aggregates
    decide: Callable[..., DataType] | None = None
    native: Any = None  # the database's own word for the type
    padded: bool = False  # CHAR(n), whose trailing spaces are no part of its values


class Relation(NamedTuple):
    sql: str  # what follows FROM
    table: Name | None = None


class Database(ABC):
    """Call its methods inside `explained`."""

    dialect: ServerDialect
    probes_together = True
    has_catalogs = False  # whether a table's name can have three parts, so that its schema is `catalog.schema`
    current_schema = "current_schema"  # the SQL for the schema of a table that is named without one
    unnamed_column = ""  # a pattern of the names that results give to unnamed columns, if SQL cannot use those names

    def __init__(self, address: Address) -> None:
        self.address, self.vendor = address, vendor_of(address.scheme)
        self.stopped, self._stopping = False, threading.Lock()
        refuse_unmet(address, address.unmet, JAVA_ONLY)
        with self.explained():
            self.open()

    @abstractmethod
    def open(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        """A small result. A failure leaves the snapshot usable."""

    @abstractmethod
    def fields(self, relation: Relation) -> list[Field]: ...

    @abstractmethod
    def batches(self, relation: Relation, fields: Sequence[Field], clauses: str = "") -> Iterator[Batch]:
        """The rows, a few megabytes at a time. `clauses` follow FROM."""

    def cancel(self) -> None:
        """Stop the running query on the server, and make the call that waits for it return.

        It is called from another thread, perhaps when nothing is running. The connection is only closed afterwards.
        """
        return

    def is_statement_error(self, error: Exception) -> bool:
        """Whether a statement's SQL or a value caused the error, and not a login, a grant, a limit or the network."""
        return False

    def table_names(self, schema: str | None = None, views: bool = False) -> list[str]:
        found = self.catalog_rows(catalog.TABLES, (schema, ""))
        return [name for name, kind in found if views or "VIEW" not in kind.upper()]

    def keys(self, table: Name) -> list[Key]:
        [(own_schema,)] = self.catalog_rows("SELECT {schema}", table)
        return catalog.keys_from(self.catalog_rows(catalog.KEYS, table), own_schema)

    def not_null(self, table: Name) -> list[str]:
        """The columns that are declared NOT NULL."""
        return [name for (name,) in self.catalog_rows(catalog.NOT_NULL, table)]

    def catalog_rows(self, template: str, table: Name) -> Sequence[Sequence[Any]]:
        """Runs a query like those in `catalog`."""
        *outer, schema = self._schema_parts(table[0]) or [""]
        return self.rows(
            template.format(
                views="".join(f"{self.quote(part)}." for part in outer) + "information_schema",
                schema=self.dialect.string(schema) if schema else self.current_schema,
                table=self.dialect.string(table[1]),
            )
        )

    def limit_use(self, memory: int, threads: int) -> None:
        """Keeps a database that runs inside this process to the run's bytes and threads."""
        return

    def hidden_rows(self, relation: Relation) -> str | None:
        """Why the server may show this user only some of the rows, where it lets that be known."""
        return None

    def refuse_reloaded(self, relation: Relation) -> None:
        """Raise SourceError if the snapshot no longer has the rows, and the server would not say so itself."""
        return

    def shared_snapshot(self) -> str | None:
        """A statement that gives another connection this one's snapshot, for as long as this one is open."""
        return None

    def own_time_zone(self) -> AbstractContextManager[None]:
        """Surrounds queries that must see the time zone that any other client gets, and not UTC."""
        return nullcontext()

    def quote(self, name: str) -> str:
        return self.dialect.quote(name)

    def qualified(self, table: Name) -> str:
        return ".".join(map(self.quote, [*self._schema_parts(table[0]), table[1]]))

    def _schema_parts(self, schema: str | None) -> list[str]:
        return schema.rsplit(".", self.has_catalogs) if schema else []

    def select_item(self, field: Field) -> str:
        """The SQL with which a column is copied."""
        return self.quote(field.name)

    def copy_query(self, relation: Relation, fields: Sequence[Field], clauses: str) -> str:
        """The query whose rows `batches` gives."""
        return f"SELECT {', '.join(map(self.select_item, fields))} FROM {relation.sql} {clauses}"

    def reason(self, error: Exception) -> str:
        return " ".join(str(error).split()) or type(error).__name__

    def relation(self, source: Source) -> Relation:
        query = source.query
        if source.table and source.table.startswith("("):  # as in Spark: `(SELECT ...) name`
            query = f"SELECT * FROM {source.table}"
        if query:
            return Relation("(" + re.sub(r";\s*(--[^\n']*)?$", "", query.rstrip()) + "\n) q")
        if not source.table:
            choices = did_you_mean("", sorted(self.table_names()))
            raise SourceError(f'{self.address.shown} needs "#TABLE" at its end, a "table" or a "query".{choices}')
        table = self.find(source.table)
        return Relation(self.qualified(table), table)

    def with_column_names(self, relation: Relation, fields: Sequence[Field]) -> Relation:
        """The relation, with a name that SQL can use for each column. A union has the names of its first query."""
        if relation.table or not any(re.fullmatch(self.unnamed_column or "(?!)", each.name) for each in fields):
            return relation
        names = ", ".join(f"NULL AS {self.quote(each.name)}" for each in fields)
        return Relation(f"(SELECT {names} FROM (SELECT 1 AS n) z WHERE FALSE UNION ALL SELECT * FROM {relation.sql}) q")

    def find(self, table: str) -> Name:
        """An exact name wins, dots and all; then `schema.table`; then a single match ignoring case."""
        names = self.table_names(views=True)
        if table in names:
            return None, table
        parts = ["".join(part) for part in re.findall(r'"([^"]+)"|`([^`]+)`|\[([^]]+)]|([^.]+)', table)]
        *schemas, name = parts or [""]
        typed = ".".join(schemas) or None
        for schema in dict.fromkeys([typed, typed and typed.lower(), typed and typed.upper()]):
            names = self.table_names(schema, views=True) if schema else names
            matches = [name] if name in names else [each for each in names if each.casefold() == name.casefold()]
            if len(matches) == 1:
                return schema, matches[0]
        return self.unlisted((typed, name), names)

    def unlisted(self, table: Name, names: Sequence[str]) -> Name:
        """Try to read a table that the catalog does not list, since it leaves out synonyms and system tables."""
        try:
            self.rows(f"SELECT 1 FROM {self.qualified(table)} WHERE 1 = 0")
        except Exception as error:
            if self.stopped:
                raise
            asked = ".".join(filter(None, table))
            problem = (
                f'cannot read the table "{asked}" of {self.address.shown}: {self._redacted_reason(error).rstrip(".")}.'
            )
            raise SourceError(problem + did_you_mean(table[1], sorted(names))) from None
        return table

    def resolve_types(self, relation: Relation, fields: Sequence[Field], index: int) -> dict[int, DataType]:
        """The real type of a field that has `probes`, and of any others that the same scan can probe."""
        others = [i for i, field in enumerate(fields) if field.decide]
        if self.probes_together and others != [index]:
            try:
                return self._probe(relation, fields, others)
            except Exception:  # such as a column that the user may not read
                if self.stopped:
                    raise
                self.probes_together = False
        return self._probe(relation, fields, [index])

    def _probe(self, relation: Relation, fields: Sequence[Field], indexes: Sequence[int]) -> dict[int, DataType]:
        probes = ", ".join(probe for index in indexes for probe in fields[index].probes)
        answers = iter(self.rows(f"SELECT {probes} FROM {relation.sql}")[0])
        return {i: decide(*(next(answers) for _ in fields[i].probes)) for i in indexes if (decide := fields[i].decide)}

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Surrounds one request. It is cancelled on Ctrl-C or when its time is up, and its errors become rowcall's.

        Drivers raise errors of any class, and may quote a password in them.
        """
        shown, timeout, timed_out = self.address.shown, self.address.timeout, threading.Event()

        def time_out() -> None:
            timed_out.set()
            self.stop()

        timer, failure = threading.Timer(timeout or 0, time_out), None
        timer.daemon = True
        with on_interrupt(self.stop) as interrupted:
            try:
                if timeout:
                    timer.start()
                yield
            except (KeyboardInterrupt, SystemExit):
                self.stop()
                raise
            except Exception as error:
                failure = error
            finally:
                timer.cancel()
        if interrupted.is_set():
            raise KeyboardInterrupt from None
        if timeout and timed_out.is_set():  # even with no error, since a cancelled query may return part of its answer
            self.stop()  # waits until the server has been told
            failure = SourceError(f'cannot read {shown}: a query took longer than the "timeout" of {timeout:g} s')
        if isinstance(failure, RowcallError):
            raise failure from None
        if failure and self.is_statement_error(failure):
            raise StatementRefused(shown, self._redacted_reason(failure)) from None
        if failure:
            raise SourceError(f"cannot read {shown}: {self._redacted_reason(failure)}") from None

    @property
    def server_timeout(self) -> int:
        """The seconds after which the server should end a query itself, in case rowcall was killed. 0 is no limit."""
        return math.ceil(self.address.timeout) + 2 if self.address.timeout else 0

    def stop(self) -> None:
        """Cancels the running query, once."""
        with self._stopping, suppress(Exception):
            if not self.stopped:
                self.stopped = True
                self.cancel()

    def _redacted_reason(self, error: Exception) -> str:
        return redact(self.reason(error), self.address.secrets)


def is_padded(type_name: str) -> bool:
    """Whether it is one of SQL's names for CHAR(n)."""
    return bool(re.match(r"(?i)(national +)?(n|bp)?char(acter)?\b(?! +(varying|large))", type_name))


def number_type(whole: int, scale: int, not_finite: bool = False) -> DataType:
    """The type that loses nothing of numbers with so many digits before and after the point."""
    if not_finite:
        return types.DOUBLE if whole + scale <= 15 else types.TEXT
    return types.decimal(MOST_DIGITS, scale) if whole + scale <= MOST_DIGITS else types.TEXT


def arrow_batch(data: Any, fields: Sequence[Field]) -> Callable[[], Any]:
    """The batch for an Arrow table or record batch that has those columns, in order."""

    def table() -> Any:
        import pyarrow as pa

        columns = list(data.columns)
        for i, field in enumerate(fields):
            if field.padded and field.type.kind == "text":
                import pyarrow.compute as pc

                columns[i] = pc.utf8_rtrim(columns[i].cast(pa.large_string()), " ")
        return pa.table(columns, [f"c{i}" for i in range(len(columns))])

    return table


def csv_batches(lines: Iterable[Any], quote: str = '"') -> Iterator[Lines]:
    """Gathers CSV lines, each one row as bytes, into batches."""
    data, rows, most = bytearray(), 0, BATCH_BYTES
    for line in lines:
        data += line
        rows += 1
        if len(data) > most:
            yield Lines(data, rows, quote)
            data, rows = bytearray(), 0
    if rows:
        yield Lines(data, rows, quote)


def fetch_batches(cursor: Any) -> Iterator[Sequence[Sequence[Any]]]:
    """A cursor's rows, a few megabytes at a time, going by the width of those seen last."""
    count = 16
    while rows := cursor.fetchmany(count):
        sample = rows[:: len(rows) // 16 + 1]
        size = sum(100 + (len(v) if isinstance(v, str | bytes) else 0) for row in sample for v in row) // len(sample)
        count = min(count * 8, 2 * BATCH_BYTES // size + 1)
        yield rows
