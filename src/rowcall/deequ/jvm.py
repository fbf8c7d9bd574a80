"""PyDeequ hands an assertion one of Deequ's JVM objects, whose fields are methods: `x.apply("a").ratio()`.

The values here are ordinary Python values that can also be called, so `.ratio` and `.ratio()` both work.
"""

import copy
from typing import Any


class _Field:
    def __call__(self) -> Any:
        return self


class Int(_Field, int): ...


class Float(_Field, float): ...


class Text(_Field, str): ...


class _Collection:
    """The methods that Scala's collections share."""

    def size(self: Any) -> int:
        return len(self)

    def isEmpty(self) -> bool:
        return not self

    def nonEmpty(self) -> bool:
        return bool(self)

    def contains(self: Any, item: Any) -> bool:
        return item in self

    def apply(self: Any, key: Any) -> Any:
        return self[key]


class Seq(_Field, _Collection, list[Any]):
    length = _Collection.size

    def head(self) -> Any:
        return self[0]

    def last(self) -> Any:
        return self[-1]


class Option(Seq):
    isDefined, get = Seq.nonEmpty, Seq.head


class Map(_Collection, dict[str, Any]):
    def get(self, key: str) -> Option:  # type: ignore[override]
        return Option([self[key]] if key in self else [])

    def keySet(self) -> Seq:
        return Seq(self)


class _Dict(dict[str, Any]):
    """A dict until it is called, since Python's `get` and Scala's give different things."""

    def __call__(self) -> Map:
        return Map(self)


class _CaseClass(tuple[Any, ...]): ...


def with_methods(value: Any) -> Any:
    """A copy of a distribution whose fields can be called, at any depth. Any other value is returned as it is."""
    if not hasattr(value, "figures"):
        return value
    copied = copy.copy(value)
    vars(copied).update({name: _callable(each) for name, each in vars(value).items()})
    return copied


def _callable(value: Any) -> Any:
    match value:
        case int():
            return Int(value)
        case float():
            return Float(value)
        case list():
            return Seq(map(_callable, value))
        case dict():
            return _Dict({key: _callable(each) for key, each in value.items()})
    fields = _CaseClass(map(_callable, value))
    vars(fields).update(zip(value._fields, fields, strict=True))
    return fields
