"""Which values of a JSON table were written as strings. Its text columns also hold long numbers and mixed values."""

from collections.abc import Mapping
from typing import Any

from rowcall.plan import functions as fn
from rowcall.plan.expr import FALSE, TRUE, Expr
from rowcall.plan.helpers import ELEMENT, STORED
from rowcall.schemas import jsontext
from rowcall.sources.text.structure import LONG

_NOT_A_STRING = r"(?s)true|false|NaN|-?Infinity|-?(?:0|[1-9][0-9]*)(?:[.][0-9]+)?(?:[eE][+-]?[0-9]+)?|\{.*\}|\[.*\]"


def is_string(structure: Mapping[str, Any], record: Expr, stored: Expr) -> Expr:
    """Of a text column. In a list that mixes types, a string that reads as another JSON value is taken for that."""
    held, written = _trace(structure, record, stored)
    if held != "JSON":
        return FALSE if held == LONG else TRUE
    return ~fn.fits(stored, _NOT_A_STRING) if written is None else jsontext.type_of(written).eq("VARCHAR")


def _trace(structure: Mapping[str, Any], record: Expr, value: Expr) -> tuple[Any, Expr | None]:
    """The structure at a place, and its JSON text unless a list is on the way."""
    if value.function is STORED:
        if value.value >= len(structure):
            return "VARCHAR", None
        key = list(structure)[value.value]
        return structure[key], jsontext.member(jsontext.root(record), key)
    outer, written = _trace(structure, record, value.args[0])
    if value.function is ELEMENT:
        return outer[0], None
    is_map = value.args[0].type.kind == "map"
    key = value.args[1].value if is_map else value.value
    return "JSON" if is_map else outer[key], None if written is None else jsontext.member(written, key)
