"""What the planner needs of an engine. `SourceEngine` adds the opening of sources."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

from rowcall.base.errors import CheckError, QueryError, RowcallError
from rowcall.base.wording import without_quoted
from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.dialect import Dialect
from rowcall.plan.types import DataType

if TYPE_CHECKING:
    from rowcall.plan.row_file import RowFile

Rows = list[tuple[Any, ...]]
Fields = Sequence[tuple[str, DataType]]
T = TypeVar("T")


class Translated(NamedTuple):
    """Users' SQL in an engine's dialect, with the columns that it gives and those of `dataset` that it reads."""

    sql: str
    fields: Fields
    columns: frozenset[str]
    unguarded: str = ""  # for a condition with overflow checks, its SQL without them. States are named after it


class Traffic:
    """What one run may ask of its servers, and what it has asked."""

    def __init__(self, always_copies: bool = False, never_copies: bool = False) -> None:
        self.always_copies, self.never_copies = always_copies, never_copies
        self.is_dry_run = False  # if so, queries are only noted, and give no rows
        self.queries: list[str] = []  # those that read a table
        self.rows_fetched = 0

    def take_figures(self) -> dict[str, int] | None:
        """What was asked since the last call, for the result document. None if nothing was."""
        figures = {"queries": len(self.queries), "rows_fetched": self.rows_fetched}
        self.queries, self.rows_fetched = [], 0
        return figures if figures["queries"] else None

    @contextmanager
    def without_copies(self) -> Iterator[None]:
        """Inside the block, a question that would need a new copy of a database's columns gets a CheckError."""
        before, self.never_copies = self.never_copies, True
        try:
            yield
        finally:
            self.never_copies = before


class Querier(ABC):
    """What answers SELECTs: an engine, or a database's server."""

    dialect: Dialect

    @abstractmethod
    def fetch_columns(self, sql: str, columns: Mapping[str, DataType], order: str = "") -> Rows:
        """The rows of a query with those columns, as `Engine.fetch` gives them. `order` is a standard ORDER BY."""


class Engine(Querier, ABC):
    """Runs SQL for one run, on one thread. Leaving its `with` block undoes all that `cleanup` holds."""

    # On a cluster, rows have no order unless they are all shuffled, and each query takes long to plan.
    distributed: bool
    max_buckets: int  # how many sums `compare` may keep at once
    kept_states: list[str] | None = None  # see `keeping_states`

    def __init__(self) -> None:
        self.cleanup, self.traffic = ExitStack(), Traffic()

    @abstractmethod
    def fetch(self, sql: str) -> Rows:
        """A query's rows: structs and maps as dicts, timestamps in UTC with no zone.

        Raises QueryError when the query is at fault, and SourceError when a source is.
        """

    def fetch_columns(self, sql: str, columns: Mapping[str, DataType], order: str = "") -> Rows:
        return self.fetch(f"SELECT * FROM ({sql}) AS t {order}" if order else sql)

    @abstractmethod
    def materialize(self, sql: str) -> str:
        """Store a query's rows for the rest of the run, and return their relation's name."""

    @abstractmethod
    def sample(self, sql: str, share: float) -> str:
        """As `materialize`, but each row is kept only with the probability `share`."""

    @abstractmethod
    def drop(self, relation: str) -> None:
        """Free what `materialize` stored."""

    @abstractmethod
    def to_arrow(self, sql: str) -> Any:
        """A query's rows as an Arrow table."""

    def to_frame(self, sql: str) -> Any:
        """A query's rows as a frame that outlasts the run. A distributed engine leaves them on its cluster."""
        return self.to_arrow(sql)

    def write_rows(self, sql: str, location: str, how: "RowFile") -> int:
        """Write a query's rows as one file, whole or not at all, and count them. Raises RowcallError."""
        try:
            return self._write_rows(sql, location, how)
        except QueryError as error:
            # The engine's message may quote a private value.
            reason = without_quoted(str(error))
            raise RowcallError(f"cannot write {location}: {reason}") from error

    @abstractmethod
    def _write_rows(self, sql: str, location: str, how: "RowFile") -> int: ...

    @abstractmethod
    def write_parquet(self, sql: str, location: str) -> None:
        """Store a query's rows as a folder of Parquet files."""

    @abstractmethod
    def parquet(self, locations: Sequence[str]) -> str:
        """A relation over folders that `write_parquet` made, joined by column name."""

    @abstractmethod
    def translate(self, sql: str, views: Mapping[str, Fields], now: datetime, predicate: bool) -> Translated:
        """A user's Spark SQL query or predicate over the views, or CheckError."""

    @abstractmethod
    def confirm_unchanged(self) -> None:
        """Raise SourceError if any file that it has read has changed since."""

    def unequal_sums(self, queries: Sequence[str], rows: Sequence[int], buckets: int) -> tuple[str, int] | None:
        """A relation of the buckets whose hashes add up differently in two queries, and their number.

        Each query gives a bucket `b` and a hash `h` for each of its `rows`. None if plain SQL is the fastest way.
        """
        return None

    @contextmanager
    def saving_memory(self) -> Iterator[None]:
        """Inside the block, queries may be slower in order to need less memory."""
        yield

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cleanup.close()


class TableEngine(Engine, Generic[T]):
    """An engine that also knows its tables. `T` is `Table`, whose module imports this one."""

    @abstractmethod
    def opened_tables(self) -> Iterable[T]:
        """The table of each source that the run has opened."""

    @abstractmethod
    def malformed_sql(self, table: T) -> str:
        """A query of the table's malformed lines, in a column called `text`."""

    def shortcuts(self, table: T, asked: Sequence[Aggregate]) -> Mapping[Aggregate, Answer | CheckError]:
        """Offer the aggregates to this engine's `Shortcut`s. The planner runs the plain query for those left out.

        An engine may also run plain queries here, at the same time as its shortcuts. Only those may give errors.
        """
        return {}


def by_group(rows: Iterable[tuple[Any, ...]], width: int) -> dict[tuple[Any, ...], Rows]:
    """The rest of each row, under its first `width` values."""
    found: dict[tuple[Any, ...], Rows] = {}
    for row in rows:
        found.setdefault(row[:width], []).append(row[width:])
    return found
