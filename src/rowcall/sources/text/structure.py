"""The types of JSON records, from their merged structure.

A structure is a dict for an object, a list of one for an array, and for anything else the name of what it holds.
"""

from collections.abc import Iterator
from typing import Any

from rowcall.plan import functions as fn
from rowcall.plan import types
from rowcall.plan.expr import Expr
from rowcall.plan.helpers import element
from rowcall.plan.types import DataType

LONG = "LONG"  # numbers that only their text holds exactly
_MOST_FIELDS = 1000  # an object with more keys than this is a map from keys to text
_LEAVES = {"BOOLEAN": types.BOOLEAN, "DOUBLE": types.DOUBLE, "BIGINT": types.BIGINT, "HUGE": DataType("integer", 128)}


def marked(structure: Any, without_long: Any, huge: bool) -> Any:
    """The structure with its numbers told apart. The second is that of the records with long numbers replaced.

    `huge` says that some integer is too large for 64 bits and a sign.
    """
    if isinstance(structure, dict):
        others = without_long if isinstance(without_long, dict) else {}
        return {key: marked(inner, others.get(key), huge) for key, inner in structure.items()}
    if isinstance(structure, list):
        return [marked(structure[0], without_long[0] if isinstance(without_long, list) else None, huge)]
    has_long = without_long != structure
    if structure in ("UBIGINT", "BIGINT", "HUGEINT"):
        return "HUGE" if has_long and huge else "BIGINT"
    return LONG if structure == "DOUBLE" and has_long else structure


def type_of(structure: Any) -> DataType:
    """What holds values of several JSON types is text."""
    if isinstance(structure, list):
        return types.list_of(type_of(structure[0]))
    if not isinstance(structure, dict):
        return _LEAVES.get(structure, types.TEXT)
    if len(structure) > _MOST_FIELDS or "" in structure or len({key.lower() for key in structure}) < len(structure):
        return DataType("map", key=types.TEXT, element=types.TEXT)
    return DataType("struct", fields=tuple((key, type_of(inner)) for key, inner in structure.items()))


def long_numbers(structure: Any, value: Expr) -> Iterator[Expr]:
    """The parts of a value that are numbers held as text."""
    if value.type.kind == "list":
        yield from long_numbers(structure[0], element(value))
    elif value.type.kind == "struct":
        for key, inner in structure.items():
            yield from long_numbers(inner, fn.field(value, key))
    elif structure == LONG:
        yield value


def size_of(structure: Any) -> tuple[int, int]:
    """Its depth, and its number of leaves."""
    inner = structure.values() if isinstance(structure, dict) else structure if isinstance(structure, list) else ()
    sizes = [size_of(each) for each in inner]
    if not sizes:
        return 0, 1
    return 1 + max(depth for depth, _ in sizes), 1 if len(sizes) > _MOST_FIELDS else sum(n for _, n in sizes)
