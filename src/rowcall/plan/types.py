"""Column types, the same on every engine."""

from collections.abc import Iterable, Iterator
from typing import Literal

from rowcall.base.record import Record

TypeKind = Literal[
    "null", "boolean", "integer", "decimal", "float", "text", "binary", "date", "timestamp", "time",
    "duration", "list", "struct", "map", "other",
]  # fmt: skip


class DataType(Record):
    """The type of a column or an expression.

    Timestamps are always held in UTC with no zone; `zoned` only tells how the source stored them.
    """

    kind: TypeKind
    bits: int = 0  # of an integer or a float
    signed: bool = True
    precision: int = 0  # digits of a decimal; 9 for a timestamp in nanoseconds
    scale: int = 0
    zoned: bool = False
    fields: "tuple[tuple[str, DataType], ...]" = ()  # of a struct
    element: "DataType | None" = None  # of a list, or a map's values
    key: "DataType | None" = None  # of a map

    @property
    def is_number(self) -> bool:
        return self.kind in ("integer", "decimal", "float")

    @property
    def is_exact(self) -> bool:
        return self.kind in ("integer", "decimal")

    @property
    def is_temporal(self) -> bool:
        return self.kind in ("date", "timestamp")

    @property
    def is_nested(self) -> bool:
        return self.kind in ("list", "struct", "map")

    @property
    def digits(self) -> int:
        """The most digits that an integer or a decimal can have."""
        return self.precision or len(str(2**self.bits))

    def walk(self) -> "Iterator[DataType]":
        """This type and every type inside it."""
        yield self
        for inner in (self.key, self.element, *(inner for _, inner in self.fields)):
            if inner:
                yield from inner.walk()

    def __str__(self) -> str:
        match self.kind:
            case "decimal":
                return f"decimal({self.precision},{self.scale})"
            case "list":
                return f"list<{self.element}>"
            case "map":
                return f"map<{self.key}, {self.element}>"
            case "struct":
                return f"struct<{', '.join(f'{name}: {inner}' for name, inner in self.fields)}>"
        return self.kind


NULL = DataType("null")
BOOLEAN = DataType("boolean")
TINYINT = DataType("integer", 8)
SMALLINT = DataType("integer", 16)
INT = DataType("integer", 32)
BIGINT = DataType("integer", 64)
FLOAT = DataType("float", 32)
DOUBLE = DataType("float", 64)
TEXT = DataType("text")
BINARY = DataType("binary")
DATE = DataType("date")
TIMESTAMP = DataType("timestamp")
ZONED_TIMESTAMP = DataType("timestamp", zoned=True)
TIME = DataType("time")
SECONDS = DataType("decimal", precision=28, scale=9)
DURATION = DataType("duration", precision=28, scale=9)  # engines hold it as its seconds
INTERVAL = DataType("other", bits=3)  # a duration in users' SQL: Spark's INTERVAL DAY TO SECOND
OTHER = DataType("other")


def decimal(precision: int, scale: int) -> DataType:
    return DataType("decimal", precision=precision, scale=scale)


def list_of(element: DataType) -> DataType:
    return DataType("list", element=element)


def map_of(key: DataType, element: DataType) -> DataType:
    return DataType("map", key=key, element=element)


def struct_of(fields: Iterable[tuple[str, DataType]]) -> DataType:
    return DataType("struct", fields=tuple(fields))
