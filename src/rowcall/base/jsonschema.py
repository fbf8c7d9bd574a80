"""Describes options as JSON Schema, going by the same annotations that `options` reads."""

from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from rowcall.base.options import Location, Value, is_required, options_of
from rowcall.base.record import Record

Schema = dict[str, Any]

# Editors type YAML's scalars, so `007` reaches them as a number where rowcall keeps the text.
SCALAR: Schema = {"type": ["string", "number", "boolean"]}
_FROM_ENVIRONMENT: Schema = {"type": "string", "pattern": r"\$\{"}
_PLAIN = {bool: "boolean", int: "integer", float: "number"}


def describe(annotation: Any) -> Schema:
    origin, args = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return {"anyOf": [{"type": "null"} if each is NoneType else describe(each) for each in args]}
    if hasattr(annotation, "option_schema"):
        return dict(annotation.option_schema())
    if origin is tuple:
        return {"anyOf": [describe(args[0]), {"type": "array", "items": describe(args[0])}]}
    if origin in (dict, Mapping):
        return {"type": "object", "additionalProperties": describe(args[1])}
    if origin is Literal:
        return {"enum": list(args)}
    if annotation in _PLAIN:
        return {"anyOf": [{"type": _PLAIN[annotation]}, _FROM_ENVIRONMENT]}
    if annotation == Value:
        return {"type": [*SCALAR["type"], "null"]}
    if annotation in (str, Location):
        return SCALAR
    return describe_record(annotation) if isinstance(annotation, type) and issubclass(annotation, Record) else {}


def describe_record(cls: type[Record]) -> Schema:
    options = options_of(cls)
    return {
        "type": "object",
        "properties": {name: describe(annotation) for name, (_, annotation) in options.items()},
        "required": [name for name, (field, _) in options.items() if is_required(field)],
        "additionalProperties": False,
    }
