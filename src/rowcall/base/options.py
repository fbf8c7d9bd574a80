"""Builds records from what users typed, going by the annotations of their fields.

A suite file gives every scalar as the text that was typed; Python callers give real values. A class with a
`from_option(value, folder)` class method reads its own value, and describes it with `option_schema()`.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import MISSING, Field
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from rowcall.base.errors import SuiteError
from rowcall.base.record import Record, fields_of
from rowcall.base.values import native
from rowcall.base.wording import did_you_mean, show

R = TypeVar("R", bound=Record)

Location = Annotated[str, "location"]  # a path or a URL; a relative path starts at the suite's folder
Value = Annotated[Any, "value"]  # one scalar, kept as it was given
INTERNAL = {"internal": True}  # the metadata of a field that users do not set

_options: dict[type, dict[str, tuple[Field[Any], Any]]] = {}
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_WANTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def options_of(cls: type[Record]) -> dict[str, tuple[Field[Any], Any]]:
    """Each field that users may set, with its annotation."""
    if cls not in _options:
        fields = [field for field in fields_of(cls) if not field.metadata.get("internal")]
        hints = get_type_hints(cls, include_extras=True) if any(isinstance(f.type, str) for f in fields) else {}
        _options[cls] = {field.name: (field, hints.get(field.name, field.type)) for field in fields}
    return _options[cls]


def is_required(field: Field[Any]) -> bool:
    return field.default is MISSING and field.default_factory is MISSING


def build(cls: type[R], given: object, folder: str = "", what: str = "", /, **internal: Any) -> R:
    """The record that a mapping of options describes."""
    options = options_of(cls)
    if not isinstance(given, Mapping):
        raise SuiteError(f"{what} needs a mapping of options, not {show(given)}", given)
    refuse_unknown(given, options, f"{what} option".strip())
    values = {str(key): convert(value, options[key][1], key, folder) for key, value in given.items()}
    for name, (field, _) in options.items():
        if is_required(field) and values.get(name, ()) == () and name not in internal:
            raise SuiteError(f'{what} needs "{name}"'.strip(), given)
    return cls(**values, **internal)


def refuse_unknown(given: Iterable[Any], known: Collection[str], what: str) -> None:
    for key in given:
        if key not in known:
            name = key if isinstance(key, str) else str(key)
            hint = " In {…}, text with a comma needs quotes." * getattr(key, "secret", False)
            raise SuiteError(f"unknown {what} {show(name)}.{did_you_mean(name, known)}{hint}", key)


def convert(value: Any, annotation: Any, key: str, folder: str = "") -> Any:
    origin, args = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return None if value is None and NoneType in args else convert(value, _branch(value, args), key, folder)
    if value is None and annotation != Value:
        raise SuiteError(f'"{key}" has no value', key)
    if hasattr(annotation, "from_option"):
        return annotation.from_option(value, folder)
    if origin is tuple:
        items = list(value) if is_list(value) else [value]
        return tuple(convert(item, args[0], key, folder) for item in items)
    if origin in (dict, Mapping):
        if not isinstance(value, Mapping):
            raise SuiteError(f'"{key}" must be a mapping, not {show(value)}', key)
        return FrozenMap({str(name): convert(item, args[1], name, folder) for name, item in value.items()})
    if isinstance(annotation, type) and issubclass(annotation, Record):
        return value if isinstance(value, annotation) else build(annotation, value, folder, key)
    if annotation is Any:
        return value
    if is_list(value) or isinstance(value, Mapping):
        raise SuiteError(f'"{key}" takes one value, not {show(value)}', key)
    if annotation == Value:
        return str(value) if isinstance(value, str) else native(value)
    if annotation == Location:
        return locate(_scalar(value, str, key), folder)
    if origin is Literal:
        choices = {str(choice).lower(): choice for choice in args}
        if str(value).lower() not in choices:
            raise SuiteError(f'"{key}" cannot be {show(value)}.{did_you_mean(str(value), choices)}', key)
        return choices[str(value).lower()]
    return _scalar(value, annotation, key)


def locate(location: str, folder: str) -> str:
    """A relative path as seen from the folder. URLs stay as they are."""
    if re.match(r"[A-Za-z][\w+.-]*://|jdbc:|dbfs:/", location):
        return location
    return os.path.join(folder, os.path.expanduser(location))


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


class FrozenMap(dict[str, Any]):
    """A mapping that can be a field of a hashable record."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))


def _branch(value: object, choices: tuple[Any, ...]) -> Any:
    """The member of a union that suits the value's shape: a mapping, a list or a scalar."""
    choices = tuple(choice for choice in choices if choice is not NoneType)
    if isinstance(value, str) and str in choices:
        return str
    shape = (
        (dict, Mapping) if isinstance(value, Mapping) else (tuple,) if is_list(value) else (None, Literal, Annotated)
    )
    return next((choice for choice in choices if get_origin(choice) in shape), choices[0])


def _scalar(value: Any, wanted: type, key: str) -> Any:
    try:
        if wanted is bool:
            return value if isinstance(value, bool) else _BOOLEANS[str(value).lower()]
        if wanted is str and isinstance(value, str | int | os.PathLike) and not isinstance(value, bool):
            return str(value)
        if wanted in (int, float) and (number := wanted(str(value))) == number:
            return number
    except (KeyError, ValueError):
        pass
    raise SuiteError(f'"{key}" must be {_WANTED.get(wanted, wanted.__name__)}, not {show(value)}', key)
