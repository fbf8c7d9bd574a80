"""A column, in the forms that checks read it in."""

from collections.abc import Sequence
from typing import Literal

from rowcall.base.errors import CheckError
from rowcall.plan import durations, types
from rowcall.plan import functions as fn
from rowcall.plan.expr import FALSE, Expr, literal
from rowcall.plan.subqueries import ELEMENT
from rowcall.plan.types import DataType

Readable = Literal["integer", "number", "boolean", "date", "timestamp", "time", "duration"]

READ_AS: dict[Readable, DataType] = {
    "integer": types.BIGINT,
    "number": types.DOUBLE,
    "boolean": types.BOOLEAN,
    "date": types.DATE,
    "timestamp": types.TIMESTAMP,
    "time": types.TIME,
    "duration": types.SECONDS,
}


class Column:
    """A column that its source has typed. A kind gets one from `data.column(name)`."""

    typeless = False  # whether it is stored as text only because its format, such as CSV, has no types

    @property
    def is_untyped(self) -> bool:
        """Whether its source gives it no type, and it has no value from which to infer one."""
        return False

    @property
    def may_be_numbers(self) -> bool:
        """Whether it is text only because values such as 10E2 may be codes."""
        return False

    @property
    def unclear(self) -> str:
        """If its type is ambiguous, a message that names the option to set."""
        return ""

    @property
    def first_texts(self) -> Sequence[str] | None:
        """If its type is inferred from a sample of its first values, those."""
        return None

    def __init__(self, name: str, stored: Expr) -> None:
        self.name, self.stored = name, stored

    @property
    def typed(self) -> Expr:
        """The value, NaN included. This is what users' SQL sees."""
        return self.stored

    @property
    def null(self) -> Expr:
        return self.typed.is_null()

    @property
    def nan(self) -> Expr:
        return fn.is_nan(self.typed)

    @property
    def error_cell(self) -> Expr:
        """A spreadsheet's error, such as #N/A. It is not a value, but rules do not skip it as they skip nulls."""
        return FALSE

    @property
    def has_nanoseconds(self) -> bool:
        """Whether it may hold timestamps that are finer than a microsecond."""
        return self.type.is_temporal and self.type.precision == 9

    @property
    def text(self) -> Expr:
        """The value as it was written, or null if it is null."""
        if self.type.kind == "duration":
            return durations.as_clock(self.typed)
        return fn.to_json(self.typed) if self.type.is_nested else self.typed.cast(types.TEXT)

    @property
    def is_text(self) -> Expr:
        """Whether the source holds the value as text."""
        return literal(self.stored.type.kind == "text")

    @property
    def likely(self) -> DataType:
        """The type that most of its values have. It differs from `type` only for text."""
        return self.type

    def read(self, kind: Readable) -> Expr:
        """The value as an `integer`, `number`, `boolean`, `date`, `timestamp`, `time` or `duration`.

        It is null where the value is missing or is not one. A `number` is of whichever numeric type keeps every digit,
        and a `duration` is in seconds. It raises CheckError if the source leaves the meaning in doubt.
        """
        value, have = self.value, self.type
        if have.kind == kind == "duration":
            return value.cast(types.SECONDS)
        if have == types.OTHER and kind == "duration":  # an interval, which engines give as text
            return durations.from_text(self.text)
        if have.kind == kind or (kind == "number" and have.is_number):
            return value
        if kind == "integer" and have.is_number:
            return value.only(value.eq(fn.floor(value)) & ~fn.is_infinite(value))
        if kind == "timestamp" and have.kind == "date":
            return value.cast(types.TIMESTAMP)
        if kind == "date" and have.kind == "timestamp":
            return value.cast(types.DATE).only(value.cast(types.DATE).eq(value))
        return literal(None, READ_AS[kind])

    # Subclasses do not override what follows.

    @property
    def type(self) -> DataType:
        return self.typed.type

    @property
    def value(self) -> Expr:
        """The value, with NaN as null."""
        return self.typed.only(~fn.is_nan(self.typed))

    @property
    def missing(self) -> Expr:
        """Null or NaN."""
        return self.null | self.nan

    @property
    def valueless(self) -> Expr:
        """Null, NaN or a spreadsheet's error."""
        return self.missing | self.error_cell

    @property
    def each(self) -> Expr | None:
        """The innermost list element on the column's path, if there is one."""
        return next((part for part in reversed(list(self.stored.walk())) if part.function is ELEMENT), None)

    def must_hold(self, wanted: str, *kinds: str) -> None:
        """Refuse a column whose type rules out every value."""
        if self.type.kind not in (*kinds, "text", "null"):
            raise CheckError(f"{self.name} holds {self.type} values, not {wanted}")
