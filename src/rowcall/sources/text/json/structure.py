"""The types of JSON records, from their merged structure.

A structure is a dict for an object, a list of one for an array, and for anything else the name of what it holds.
"""

import json
from collections.abc import Iterator
from typing import Any

from rowcall.plan import functions as fn
from rowcall.plan import types
from rowcall.plan.expr import Expr
from rowcall.plan.subqueries import element
from rowcall.plan.types import DataType
from rowcall.sources.text import limits
from rowcall.sources.text.json import known_records

LONG = "LONG"  # numbers that only their text holds exactly
_MOST_FIELDS = 1000  # an object with more keys than this is a map from keys to text
_MOST_EXAMPLES, _LONGEST_EXAMPLE = 1000, 2**13
_NUMBERS = ("UBIGINT", "BIGINT", "HUGEINT", "DOUBLE")
_LEAVES = {"BOOLEAN": types.BOOLEAN, "DOUBLE": types.DOUBLE, "BIGINT": types.BIGINT, "HUGE": DataType("integer", 128)}


class MergedStructure:
    """The structure of many records, built from the JSON text of each one's."""

    def __init__(self, source: object) -> None:
        self.source = source
        self._structure: dict[str, Any] = {}
        self._short: dict[str, Any] = {}
        self._huge = False
        self._examples: list[dict[str, Any]] = []  # the structures of some records, which show the order of the keys

    def add(self, own: str, emptied: str | None, shortened: str | None, huge: bool) -> int:
        """Take in an object, and say how many keys it has.

        An empty object looks like a mixed value, so `emptied` is the structure with null in place of those.
        `shortened` has `true` in place of long numbers. `huge` says that one needs more than 64 bits and a sign.
        """
        try:
            nulled = emptied and json.loads(emptied)
            plain = _with_empty_objects(json.loads(own), nulled)
            short = _with_empty_objects(json.loads(shortened), nulled) if shortened else plain
            for merged, found in ((self._structure, plain), (self._short, short)):
                for key, inner in found.items():
                    merged[key] = _merge(merged.get(key, "NULL"), inner, 2)
        except RecursionError:
            raise limits.too_deep(self.source) from None
        limits.check_columns(self.source, len(self._structure))
        self._huge |= huge
        if len(self._examples) < _MOST_EXAMPLES and len(own) < _LONGEST_EXAMPLE:
            self._examples.append(plain)
        return len(plain)

    def known_pattern(self, validating: bool = False) -> str | None:
        """A pattern that only records that would change nothing match, unless it would be too long."""
        return known_records.pattern(known_records.in_order(self._structure, self._examples), self._short, validating)

    def result(self) -> dict[str, Any]:
        found = {
            key: _with_number_kinds(inner, self._short.get(key), self._huge) for key, inner in self._structure.items()
        }
        limits.check_columns(self.source, size_of(found)[1])
        return found


def _with_empty_objects(structure: Any, nulled: Any) -> Any:
    if isinstance(structure, dict) and isinstance(nulled, dict):
        return {key: _with_empty_objects(inner, nulled.get(key)) for key, inner in structure.items()}
    if isinstance(structure, list) and isinstance(nulled, list):
        return [_with_empty_objects(structure[0], nulled[0])]
    return {} if structure == "JSON" and nulled == "NULL" else structure


def _merge(merged: Any, new: Any, depth: int) -> Any:
    """`merged` may be changed in place. It never comes to share a dict or list with `new`."""
    if isinstance(new, dict | list):
        if depth > limits.DEPTH:
            raise RecursionError
        if merged == "NULL":
            merged = {} if isinstance(new, dict) else ["NULL"]
        if type(merged) is not type(new):
            return "JSON"
        for key, inner in new.items() if isinstance(new, dict) else enumerate(new):
            if isinstance(merged, list) or key in merged:
                merged[key] = _merge(merged[key], inner, depth + 1)
            elif len(merged) <= _MOST_FIELDS:
                merged[key] = _merge("NULL", inner, depth + 1)
        return merged
    if new in ("NULL", merged) or merged == "NULL":
        return merged if new == "NULL" else new
    return max(merged, new, key=_NUMBERS.index) if merged in _NUMBERS and new in _NUMBERS else "JSON"


def _with_number_kinds(structure: Any, short: Any, huge: bool) -> Any:
    """The structure with the exact kind of each number. It has long numbers wherever it differs from `short`."""
    if isinstance(structure, dict):
        others = short if isinstance(short, dict) else {}
        return {key: _with_number_kinds(inner, others.get(key), huge) for key, inner in structure.items()} or "JSON"
    if isinstance(structure, list):
        return [_with_number_kinds(structure[0], short[0] if isinstance(short, list) else None, huge)]
    if structure == "DOUBLE":
        return structure if short == structure else LONG
    return structure if structure not in _NUMBERS else "HUGE" if huge and short != structure else "BIGINT"


def type_of(structure: Any) -> DataType:
    """A column or field with values of several JSON types is text."""
    if isinstance(structure, list):
        return types.list_of(type_of(structure[0]))
    if not isinstance(structure, dict):
        return _LEAVES.get(structure, types.TEXT)
    if len(structure) > _MOST_FIELDS or "" in structure or len({key.lower() for key in structure}) < len(structure):
        return types.map_of(types.TEXT, types.TEXT)
    return types.struct_of((key, type_of(inner)) for key, inner in structure.items())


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
