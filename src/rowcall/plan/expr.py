"""SQL expressions as trees that any engine can spell."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from copy import copy
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from rowcall.plan import types
from rowcall.plan.types import BOOLEAN, DataType


class Function:
    """An operation. Each engine has a table of spellings, where it finds the SQL by the function's name.

    The name is part of the names of stored states, so it must not change. `result` is the type of the result; None
    means that of the first argument. A `costly` function is worth working out once for each distinct value. Unless its
    comment says otherwise, a function of one row gives null if an argument is null, and an aggregate skips nulls.

    Only a function that is private to one engine, or a user's, brings its own `sql`: a template, as in those tables.
    """

    def __init__(self, name: str, result: DataType | None, sql: str = "", *, costly: bool = False) -> None:
        self.name, self.result, self.sql, self.costly = name, result, sql, costly

    def own_sql(self, engine: str) -> str:
        return self.sql

    def __call__(self, *args: object, type: DataType | None = None, value: Hashable = None) -> "Expr":
        """Apply it to expressions or plain values. `value` is any further fact that its spelling needs."""
        given = tuple(arg if isinstance(arg, Expr) else literal(arg) for arg in args)
        return Expr(self, given, type or self.result or given[0].type, value)


class Expr:
    """A value worked out from a row, or from many rows.

    `<`, `<=`, `>`, `>=`, `&`, `|`, `~` and arithmetic build larger expressions. Use `eq` and `ne` for equality: `==`
    tells whether two expressions are the same.
    """

    __slots__ = ("_hash", "args", "function", "type", "value")

    def __init__(self, function: Function, args: "tuple[Expr, ...]", type: DataType, value: Any = None) -> None:
        self.function, self.args, self.type, self.value = function, args, type, value
        self._hash = hash((function.name, args, type.kind, value))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Expr)
            and self._hash == other._hash
            and (self.function, self.value, self.type, self.args)
            == (other.function, other.value, other.type, other.args)
        )

    def __bool__(self) -> bool:
        raise TypeError("an expression has no truth value: use &, | and ~")

    def __repr__(self) -> str:
        parts = [*([] if self.value is None else [repr(self.value)]), *map(repr, self.args)]
        return f"{self.function.name}:{self.type}({', '.join(parts)})"

    def __and__(self, other: "Expr") -> "Expr":
        return all_true([self, other])

    def __or__(self, other: "Expr") -> "Expr":
        return any_true([self, other])

    def __invert__(self) -> "Expr":
        if self.function is NOT:
            return self.args[0]
        return FALSE if self == TRUE else TRUE if self == FALSE else NOT(self)

    def __lt__(self, other: object) -> "Expr":
        return COMPARE(self, other, value="<")

    def __le__(self, other: object) -> "Expr":
        return COMPARE(self, other, value="<=")

    def __gt__(self, other: object) -> "Expr":
        return COMPARE(self, other, value=">")

    def __ge__(self, other: object) -> "Expr":
        return COMPARE(self, other, value=">=")

    def eq(self, other: object) -> "Expr":
        """True where the two are equal."""
        return COMPARE(self, other, value="=")

    def ne(self, other: object) -> "Expr":
        """True where the two differ."""
        return COMPARE(self, other, value="<>")

    def __add__(self, other: object) -> "Expr":
        return ARITHMETIC(self, other, value="+")

    def __sub__(self, other: object) -> "Expr":
        return ARITHMETIC(self, other, value="-")

    def __mul__(self, other: object) -> "Expr":
        return ARITHMETIC(self, other, value="*")

    def __mod__(self, other: object) -> "Expr":
        return ARITHMETIC(self, other, value="%")

    def __truediv__(self, other: object) -> "Expr":
        return DIVIDE(self, other)

    def is_null(self) -> "Expr":
        """True where this is null."""
        return literal(self.value is None) if self.function is LITERAL else IS_NULL(self)

    def is_true(self) -> "Expr":
        """False where this is false or null."""
        return self if self in (TRUE, FALSE) else IS_TRUE(self)

    def is_in(self, values: Iterable[object]) -> "Expr":
        """True where this is one of the values."""
        return IS_IN(self, *listed) if (listed := list(values)) else FALSE

    def only(self, condition: "Expr") -> "Expr":
        """This where the condition is true, and null elsewhere."""
        return self if condition == TRUE else ONLY(self, condition)

    def cast(self, to: DataType) -> "Expr":
        """This as another type; null where it does not fit."""
        return self if self.type == to else CAST(self, type=to)

    def walk(self) -> "Iterator[Expr]":
        """Every part of the expression, inner parts first."""
        for arg in self.args:
            yield from arg.walk()
        yield self

    def swap(self, change: "Callable[[Expr], Expr | None]") -> "Expr":
        """A copy in which each outermost part that `change` has an answer for is replaced."""
        if (changed := change(self)) is not None:
            return changed
        args = tuple(arg.swap(change) for arg in self.args)
        return self if args == self.args else self.with_args(args)

    def with_args(self, args: "Iterable[Expr]") -> "Expr":
        return Expr(self.function, tuple(args), self.type, self.value)


LITERAL = Function("literal", None)  # value: the constant
NAME = Function("name", None)  # value: an alias that needs no quoting
VARIABLE = copy(NAME)  # value: a lambda's parameter. It is spelled and stored as a NAME, but is no column
AND = Function("and", BOOLEAN)
OR = Function("or", BOOLEAN)
NOT = Function("not", BOOLEAN)
# value: the operator. Text is compared by code point, with case and spaces. NaN equals NaN, and is above all numbers.
COMPARE = Function("compare", BOOLEAN)
ARITHMETIC = Function("arithmetic", None)  # value: `+`, `-`, `*` or `%`, whose result has the dividend's sign
DIVIDE = Function("divide", types.DOUBLE)  # in floating point; null if the divisor is zero
IS_NULL = Function("is_null", BOOLEAN)
IS_TRUE = Function("is_true", BOOLEAN)  # false for null
ANY_ORDER = "any order"
IS_IN = Function("is_in", BOOLEAN)  # is_in(value, *choices). value: ANY_ORDER, if an engine may use a join
ONLY = Function("only", None)  # only(value, condition): null unless the condition is true
CAST = Function("cast", None)  # to the expression's type; null, never an error, where the value does not fit

_LITERAL_TYPES: dict[type, DataType] = {
    type(None): types.NULL,
    bool: BOOLEAN,
    int: types.BIGINT,
    float: types.DOUBLE,
    str: types.TEXT,
    datetime: types.TIMESTAMP,
    date: types.DATE,
    time: types.TIME,
}


def literal(value: Any, type: DataType | None = None) -> Expr:
    """A constant. A datetime is in UTC, with no zone."""
    if isinstance(value, Decimal) and type is None:
        whole, _, fraction = f"{value.copy_abs():f}".partition(".")
        type = types.decimal(len(whole + fraction), len(fraction))
    found = type or next((t for cls, t in _LITERAL_TYPES.items() if isinstance(value, cls)), None)
    if found is None:
        raise TypeError(f"{value!r} cannot be written in SQL")
    return Expr(LITERAL, (), found, value)


def variable(alias: str, type: DataType) -> Expr:
    """What stands for each element, in an expression that is applied to a list."""
    return Expr(VARIABLE, (), type, alias)


def name(alias: str, type: DataType = types.OTHER) -> Expr:
    """A column that a query of rowcall's own has named."""
    return Expr(NAME, (), type, alias)


TRUE, FALSE = literal(True), literal(False)


def all_true(conditions: Iterable[Expr]) -> Expr:
    return _connect(AND, conditions, neutral=TRUE, decisive=FALSE)


def any_true(conditions: Iterable[Expr]) -> Expr:
    return _connect(OR, conditions, neutral=FALSE, decisive=TRUE)


def _connect(function: Function, conditions: Iterable[Expr], neutral: Expr, decisive: Expr) -> Expr:
    """Flat and free of repeats and constants, so that equal conditions are equal expressions."""
    flat = (part for each in conditions for part in (each.args if each.function is function else (each,)))
    parts = dict.fromkeys(part for part in flat if part != neutral)
    if decisive in parts or any(part.function is IS_NULL and NOT(part) in parts for part in parts):
        return decisive
    return function(*parts) if len(parts) > 1 else next(iter(parts), neutral)
