"""A database server beside the local engine. It needs only to answer SELECTs."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from datetime import date, datetime
from typing import Any, Self

from rowcall.base.errors import QueryError
from rowcall.plan.dialect import STANDARD, Declined, Dialect, Spelling
from rowcall.plan.engine import Querier, Traffic
from rowcall.plan.expr import FALSE, LITERAL, TRUE, Expr, Function, literal
from rowcall.plan.subqueries import STORED, stored_name
from rowcall.plan.types import BOOLEAN, TEXT, DataType


class ServerFunction(Function):
    """A function that only servers spell. The local engines never meet it."""


# A condition that is spelled as if all the text in it were ASCII. On other text its answer means nothing.
IF_ASCII = ServerFunction("if_ascii", BOOLEAN)
UNSPELLED = ServerFunction("unspelled", BOOLEAN)  # stands for a part that only the local engine can work out
# For users' SQL.
is_like = ServerFunction("is_like", BOOLEAN)  # value: a pattern of LIKE, in which a backslash escapes
trim_spaces = ServerFunction("trim_spaces", TEXT)  # removes only U+0020 from both ends
substring = ServerFunction("substring", TEXT)  # substring(text, position from 1, number of characters)


def of_column(template: str) -> Spelling:
    """A spelling that is exact for a column of any type as the server stores it, and declines any other argument."""

    def spelling(expr: Expr, dialect: Any) -> str:
        (column,) = expr.args
        if column.function is not STORED:
            raise Declined(expr, dialect)
        return template.format(dialect.column_sql(column.value))

    return spelling


def _is_constant(value: Expr, type: DataType) -> bool:
    return value.function is LITERAL and value.type == type and value.value is not None


def _with_constants(spelling: Spelling) -> Spelling:
    """Only for a column and constants of its own type, between which no server has to convert."""

    def checked(expr: Expr, dialect: Dialect) -> str:
        column, *constants = expr.args
        if column.function is not STORED or any(not _is_constant(c, column.type) for c in constants):
            raise Declined(expr, dialect)
        # Servers round a stored fraction of a second in different ways, which these comparisons cannot notice.
        if column.type.kind == "timestamp" and (expr.value not in ("<", ">=") or constants[0].value.microsecond):
            raise Declined(expr, dialect)
        return dialect.spell(expr, spelling)

    return checked


# What every server can do exactly: counts of rows and nulls, and filters on the `kinds` of column that it names.
# Some servers have no boolean values, so conditions stand only in WHERE and in CASE.
PORTABLE: Mapping[str, Spelling] = {
    **{name: STANDARD[name] for name in ("name", "and", "or", "not")},
    "stored": lambda e, d: d.column_sql(e.value),
    "literal": lambda e, d: {TRUE: "(1 = 1)", FALSE: "(1 = 0)"}.get(e) or d.literal(e.value, e.type),
    "compare": _with_constants(STANDARD["compare"]),
    "is_in": _with_constants(STANDARD["is_in"]),
    "is_null": of_column("({0} IS NULL)"),
    "is_true": "(CASE WHEN {0} THEN 1 ELSE 0 END = 1)",
    "count_if": lambda e, d: "count(*)" if e.args[0] == TRUE else d.count_where(e.args[0]),
}


class ServerDialect(Dialect):
    """Its `spellings` hold only what gives the local engine's answer on every value. The rest is declined.

    This class counts rows and nulls. For a server that can do more, subclass `AnalyticDialect`.
    """

    spellings = PORTABLE
    kinds: frozenset[str] = frozenset()  # the kinds of type whose values it compares as the local engine does
    has_limit = True  # whether a query can end in `LIMIT n`
    no_table = ""  # what follows a SELECT list that reads no table, such as ` FROM dual`
    unmerged = ""  # what ends a subquery so that the server does not merge it into the outer query
    is_analytic = False  # whether it has windows, joins and conditions as values
    # Whether it stores a table row by row. Its first rows then cost nothing to read, and a copy can beat its own SQL.
    stores_rows = False
    reuses_with_queries = False  # whether it runs a WITH query once, however often that is read. It needs FULL JOIN too

    refused: frozenset[str] = frozenset()  # what failed the proof: kinds, functions, and `function:kind`
    only_ascii = False  # whether all text is known to be ASCII, on which servers agree about letters and their case
    column_sql: Callable[[int], str] = staticmethod(stored_name)  # how a query refers to the column at a position

    def replace(self, **changes: Any) -> Self:
        """A copy with other attributes."""
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed

    def sql(self, expr: Expr) -> str:
        """Uses only `spellings`, because a function's own SQL, such as a user's, is written for the local engines."""
        function, kind = expr.function, expr.type.kind
        if function is STORED or (function is LITERAL and expr not in (TRUE, FALSE)):
            is_exact = self.compares(expr.type)
        else:
            kind = expr.args[0].type.kind if expr.args else kind
            is_exact = self.refused.isdisjoint([function.name, f"{function.name}:{kind}"])
        return self.spell(expr, self.spellings.get(function.name) if is_exact and not function.own_sql("") else None)

    def can_spell(self, *exprs: Expr) -> bool:
        try:
            for expr in exprs:
                self.sql(expr)
        except Declined:
            return False
        return True

    def compares(self, type: DataType) -> bool:
        in_nanoseconds = type.is_temporal and type.precision == 9
        return type.kind in self.kinds and type.kind not in self.refused and not in_nanoseconds

    def column(self, sql: str, type: DataType, native: Any, padded: bool) -> str | None:
        """A column as a value that compares, sorts and groups as its copy would. None if only nulls can be counted.

        It is asked only about the `kinds`. `native` and `padded` are the `Field`'s, and `native` is None for a constant
        in the proof. Leave dates and timestamps bare, so that the server can use indexes and prune partitions.
        """
        return None if padded or type.zoned else sql

    def literal(self, value: object, type: DataType) -> str:
        if isinstance(value, datetime):
            return f"TIMESTAMP '{value.isoformat(' ')}'"
        return f"DATE '{value}'" if isinstance(value, date) else super().literal(value, type)

    def string(self, text: str) -> str:
        """Servers differ on backslashes, so no text is sent until a dialect says how."""
        raise Declined(literal(text), self)

    def type_name(self, type: DataType) -> str:
        raise Declined(literal(None, type), self)

    def ascending(self, sql: str) -> str:
        return f"CASE WHEN {sql} IS NULL THEN 1 ELSE 0 END, {sql}"


WOULD = "would "  # starts the message of CopyRefused in a dry run


class ServerRefused(QueryError):
    """The server refused a query because of its SQL or of a value. The local engine may still have an answer."""


class Server(Querier, ABC):
    """Some rows of one table or query of a database.

    Any failure but ServerRefused is a SourceError, which ends the run. It takes only `portable` expressions.
    """

    dialect: ServerDialect  # without the spellings that failed the proof
    traffic: Traffic
    connection: object  # the tables that share it can be joined
    relation_sql: str  # what follows FROM to read all of the table, whatever its filter
    is_whole_table: bool  # it has no filter and is no query, so its first rows are quick to reach
    copy_limit: int | None
    copies_freely: bool  # whether a copy of any size is allowed
    remembered: dict[Hashable, Any]  # what has been fetched so far, for later questions about the same rows

    @abstractmethod
    def scan(self, indexes: Sequence[int]) -> str:
        """A query, in brackets, with those columns under their `stored_name`, as the dialect's `column` gives them."""

    @abstractmethod
    def is_exact(self, index: int) -> bool:
        """Whether the server can work with the column's values, and not only count its nulls."""

    @abstractmethod
    def users_sql(self, expr: Expr) -> Expr:
        """A condition in users' SQL as the plan's own expression. What lies outside the common core is `UNSPELLED`."""

    @abstractmethod
    def native_condition(self, sql: str) -> Expr:
        """A further column, which is 1 where a condition in the server's own SQL is true, and 0 where it is false."""

    @abstractmethod
    def native_rows(self, sql: str) -> Sequence[Sequence[Any]]:
        """The small result of a query in the server's own SQL, in the time zone that its other clients get."""

    @abstractmethod
    def store(self, sql: str, columns: Mapping[str, DataType]) -> str:
        """The relation of a local copy of a query's result."""

    @abstractmethod
    def copy(
        self, indexes: Sequence[int], where: Expr = TRUE, limit: int | None = None, flags: Mapping[int, Expr] = {}
    ) -> str:
        """The relation of a local copy of some columns, and of conditions by index, each under its `stored_name`."""

    @abstractmethod
    def refuse_large_copy(self, indexes: Sequence[int], where: Expr = TRUE) -> None:
        """Raise CopyRefused unless the run allows a copy of those rows. Examples and samples do not ask."""

    @abstractmethod
    def restricted(self, *, where: Expr = TRUE, limit: int | None = None, only_ascii: bool = False) -> Self:
        """The same server with only some of its rows, or with a dialect that takes all text for ASCII."""

    @abstractmethod
    def names(self, indexes: Sequence[int]) -> str:
        """The columns, for a message."""
