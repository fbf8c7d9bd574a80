"""Parts of an expression that need more than the row. `query` turns each into a subquery or a join."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from rowcall.plan.expr import Expr, Function
from rowcall.plan.types import BOOLEAN, NULL, DataType

FILE = -1  # the index of the hidden column that names each row's file
ROW = -2  # and of the one that numbers the rows
FIRST_NATIVE = 10**6  # the columns from here on are conditions in a database's own SQL

STORED = Function("stored", None)  # value: the column's index
ELEMENT = Function("element", None)  # in a SELECT list: a row for each element, and none for a null or empty list
ONCE = Function("once", None)  # a value parsed from text: worked out once for each row, however often it is used

# No dialect spells these: `query` replaces them first.
USER_SQL = Function("sql", BOOLEAN)  # value: a UserSql
PER = Function("per", None)
REPEATED = Function("repeated", BOOLEAN)
ABSENT = Function("absent", BOOLEAN)  # value: the other table and its keys
LOOKUPS = (PER, REPEATED, ABSENT)


class UserSql(NamedTuple):
    sql: str  # in the engine's dialect
    names: tuple[str, ...]  # the column names by which the SQL refers to the arguments
    of_one_row: bool  # False when it may depend on other rows, on the time or on chance
    text: str = ""  # the Spark SQL that it was made from
    now: datetime | None = None  # the time that it takes for the present

    def __repr__(self) -> str:
        """Stored states are named after this, so it has only the fields of the first release."""
        return f"UserSql(sql={self.sql!r}, names={self.names!r}, of_one_row={self.of_one_row!r})"


def stored_name(index: int) -> str:
    """Queries know a table's columns by position, so that no name can clash or need quoting."""
    return "rc_file" if index == FILE else "rc_number" if index == ROW else f"rc_{index}"


def stored(index: int, type: DataType) -> Expr:
    """A column as the source holds it."""
    return STORED(type=type, value=index)


def element(items: Expr) -> Expr:
    """Each element of a list in turn."""
    return ELEMENT(items, type=items.type.element or NULL)


def per(aggregate: Expr, keys: Sequence[Expr]) -> Expr:
    """An aggregate of the rows that share this row's keys."""
    return PER(aggregate, *keys)


def repeated(keys: Sequence[Expr], among: Expr) -> Expr:
    """Whether this row meets `among`, and so does another with the same keys (nulls equal)."""
    return REPEATED(among, *keys)
