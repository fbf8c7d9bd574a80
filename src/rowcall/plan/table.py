"""A table: its columns by name, and the SQL that reads them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self

from rowcall.base.errors import CheckError
from rowcall.base.files import File
from rowcall.base.wording import did_you_mean, listing
from rowcall.plan import column_paths
from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.column import Column
from rowcall.plan.engine import Fields, TableEngine
from rowcall.plan.expr import Expr
from rowcall.plan.line_counts import BadLine, Defects
from rowcall.plan.subqueries import FILE, ROW, stored, stored_name
from rowcall.plan.types import BIGINT, TEXT, DataType

if TYPE_CHECKING:
    from rowcall.plan.partitions import Partition
    from rowcall.plan.server import Server

ROW_NUMBER = stored(ROW, BIGINT)  # from 1, in the order in which the engine reads the rows


class TypeInference(Protocol):
    """Finds the types of text columns. It may guess, since `verification_queries` tests each guess on every row."""

    def column(self, name: str, stored: Expr) -> Column:
        """The column for a stored value, whether or not that is text."""

    def verification_queries(self) -> Sequence[Aggregate]:
        """What must be asked to confirm the guesses made so far."""

    def revise(self, answers: Mapping[Aggregate, Answer]) -> bool:
        """Take the answers to `verification_queries`. True when a guess was wrong and the work must start again."""

    def untested(self) -> AbstractContextManager[None]:
        """The guesses that are first made in the block are forgotten at its end, and so need no test."""

    def findings(self) -> dict[str, object]:
        """What it has inferred so far, as the source options that would set the same explicitly."""


class Table:
    """Rows whose columns are known. All that any caller may ask of a table is declared here.

    Only readers subclass it. For some rows of another table, there is `DerivedTable`.

    A query takes two steps. `prepare` does whatever work the columns need first, such as copying them from a database.
    `scan` then only writes SQL. It refuses columns that are not prepared, so a missed step gives no wrong answer.
    """

    parent: "Table | None" = None  # for a derived table, the table that its rows come from
    where: "Callable[[Table], Expr] | None" = None  # and a function that gives the condition on those rows

    inference: TypeInference | None = None
    is_text = False  # CSV or JSON: lines can be malformed
    slow_to_read = False  # worth reading once, however many queries the plan has
    hidden_rows: str | None = None  # if its server may show only some of the rows, the reason
    server: "Server | None" = None  # for a table of a database, what runs queries there
    data_files: Sequence[File] = ()  # the files as they were listed, if each holds rows of its own
    folders: Mapping[int, Sequence[str | None]] = {}  # the columns of `key=value` folders, with each file's value

    delimiter: str | None = None  # for CSV, the first file's delimiter
    has_header = True  # for CSV, whether the first file has a header
    record: Expr | None = None  # for JSON, each row's text as it was written, on one line
    structure: Mapping[str, Any] = {}  # for JSON, the type under each key. "JSON" marks values of several types

    def __init__(
        self,
        engine: "TableEngine[Table]",
        sql: str | Callable[[Sequence[int]], str],
        fields: Fields,
        *,
        by_position: bool = False,
        column: Callable[[str, Expr], Column] = Column,
    ) -> None:
        """`sql` is a relation, or a function that `prepare` calls to get one that has the columns at some positions.

        The relation has its columns under their own names or, `by_position`, under their `stored_name`.
        """
        self.engine = engine
        self.sql = sql if isinstance(sql, str) else ""
        self._write_sql = None if isinstance(sql, str) else sql
        self.names = [name for name, _ in fields]
        self.types = [type for _, type in fields]
        self.used: set[int] = set()  # the columns that any check has asked for
        self.ambiguous = {name for name, count in Counter(self.names).items() if count > 1}
        self._by_position, self._make_column = by_position, column
        self._columns: dict[str, Column] = {}
        self._positions = {name: index for index, name in reversed(list(enumerate(self.names)))}
        self._prepared: set[int] = set()  # the prepared columns. ROW is included once the rows can be read
        self._replacement: Table | None = None  # see `read_from`

    def prepare(self, indexes: Collection[int]) -> None:
        """Make those columns ready for `scan`. With none, it is ready to have its rows counted."""
        if not self._replacement:
            self._load([index for index in indexes if index != ROW])
        self._prepared.update(indexes, [ROW])

    def scan(self, indexes: Sequence[int]) -> str:
        """A query, in brackets, with those columns under their `stored_name`."""
        if not self._prepared.issuperset([ROW, *indexes]):
            raise RuntimeError("a query reads columns that are not prepared: call `prepare` before `select`")
        table = self._replacement or self
        if ROW not in indexes or table.parent:  # a derived table's rows keep the numbers that they have in its parent
            return table._relation(indexes)
        rows = table._relation([index for index in indexes if index != ROW])
        return f"(SELECT *, row_number() OVER () AS {stored_name(ROW)} FROM {rows} AS t)"

    def read_from(self, relation: str) -> Self:
        """From now on, queries read a relation that has each of the columns under its `stored_name`."""
        self._replacement, self.slow_to_read = Table(self.engine, relation, [], by_position=True), False
        return self

    def _load(self, indexes: Sequence[int]) -> None:
        """Readers override this part of `prepare`. It is called before each query, so it should do nothing twice."""
        if self._write_sql:
            self.sql = self._write_sql(sorted(self._prepared.union(indexes) - {ROW}))

    def _relation(self, indexes: Sequence[int]) -> str:
        """Readers override this part of `scan`."""
        return self._columns_from(self.sql, indexes)

    def _columns_from(self, relation: str, indexes: Sequence[int]) -> str:
        columns = (f"{self.file_sql if i == FILE else self.stored_sql(i)} AS {stored_name(i)}" for i in indexes)
        return f"(SELECT {', '.join(columns) or '1 AS rc_none'} FROM {relation} AS t)"

    def stored_type(self, index: int) -> DataType:
        return self.types[index]

    def stored_sql(self, index: int) -> str:
        """The SQL for a column of `self.sql`."""
        return stored_name(index) if self._by_position else self.engine.dialect.quote(self.names[index])

    @cached_property
    def file_sql(self) -> str | None:
        """The SQL that names each row's file."""
        return None

    def arrow_arrays(self, index: int) -> Sequence[Any]:
        """The Arrow arrays of a column that is already in memory. Each starts at offset 0 of its buffers."""
        return ()

    def pushdown(self, asked: Sequence[Aggregate]) -> Mapping[Aggregate, Answer | CheckError]:
        """Answers those of the aggregates that the source can answer itself, as a database's server can."""
        return {}

    def is_remote(self, indexes: Collection[int]) -> bool:
        """Whether questions about those columns go to its `server`, and not to a copy."""
        return False

    def native_query(self, sql: str) -> "Table":
        """The result of a query in its server's own SQL, in which `dataset` is this table."""
        raise NotImplementedError

    def sample(self, share: float) -> str | None:
        """If the source can draw it, the local relation of a random share of the rows, as `every_column` has them."""
        return None

    def narrowed(self, where: Expr, limit: int | None = None) -> "tuple[Table, Expr]":
        """A table from which the source has left out rows that do not meet `where`, and what remains to be tested.

        With a `limit`, the source may also stop after so many rows that meet it.
        """
        return self, where

    def defects(self) -> Defects:
        """Asked after the rows have been read, so that a reader can note them on the way."""
        return Defects()

    def malformed_lines(self) -> Iterator[BadLine]:
        """Every malformed line, in order."""
        return iter(())

    def malformed_sql(self) -> str | None:
        """A query for their `text`, where the engine has them itself."""
        return None

    def findings(self) -> dict[str, object]:
        """What the reader detected, as the source options that would set the same explicitly."""
        return {}

    @property
    def origin(self) -> "Table":
        """The original table behind any derived ones."""
        return self.parent.origin if self.parent else self

    @property
    def file(self) -> Expr:
        return stored(FILE, TEXT)

    def partitions(self) -> "Sequence[Partition]":
        """The parts for which an incremental run keeps states. Raises NoPartitions if it has none."""
        from rowcall.plan.partitions import NoPartitions

        raise NoPartitions("plain files")

    @property
    def partition_id(self) -> Expr:
        """The id of each row's partition: text that is never null."""
        return self.file

    def of_partitions(self, some: "Sequence[Partition]") -> "Table":
        """A table of exactly those partitions, or else this one, which the caller then filters by `partition_id`.

        A text table must give the former, since its `defects` are kept for each partition too.
        """
        return self

    def column_at(self, index: int) -> Column:
        return self._column(self.names[index], self._stored(index))

    def columns(self) -> list[Column]:
        return [self.column_at(index) for index in range(len(self.names))]

    def column(self, path: str) -> Column:
        """An exact name, else a path such as `friends[].id`, else a single match ignoring case and outer spaces."""
        if path in self.ambiguous:
            raise CheckError(f'more than one column is named "{path}"')
        if path not in self._columns:
            if path in self._positions:
                self._columns[path] = self.column_at(self._positions[path])
            else:
                self._columns[path] = self._column(*self._find(path))
        return self._columns[path]

    def leaves(self) -> list[Column]:
        """Every column, with structs and lists replaced by what they hold."""
        columns = (column_paths.leaves(name, self._stored(index)) for index, name in enumerate(self.names))
        return [self._column(path, value) for leaves in columns for path, value in leaves]

    def _stored(self, index: int) -> Expr:
        self.used.add(index)
        return stored(index, self.stored_type(index))

    def _column(self, name: str, value: Expr) -> Column:
        return self.inference.column(name, value) if self.inference else self._make_column(name, value)

    def _find(self, path: str) -> tuple[str, Expr]:
        for fold in (str, column_paths.folded):
            found = [
                match
                for index, name in enumerate(self.names)
                for rest in column_paths.remainders(path, name, fold)
                for match in column_paths.follow(name, self._stored(index), rest, fold)
            ]
            if len(found) == 1 or (found and fold is str):
                return found[0]
            if found:
                raise CheckError(f'"{path}" could be {listing((f"{name!r}" for name, _ in found), "or")}')
        nested = "." in path or "[" in path or any(type.is_nested for type in self.types)
        paths = [leaf.name for leaf in self.leaves()] if nested else []
        problem = "no column matches" if "*" in path else "there is no column"
        raise CheckError(f'{problem} "{path}".{did_you_mean(path, [*self.names, *paths])}')
