"""Reads what it can from a suite that fails to load: whom to alert, and the files that it may name."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rowcall.base.errors import RowcallError
from rowcall.base.options import Location, convert
from rowcall.suite import variables, yaml_tree
from rowcall.suite.load import is_inline, read_suite_bytes

_HEADING = {"name": str, "owner": str, "labels": tuple[str, ...], "history": Location, "webhook": str}
_LOCATION_KEYS = ("data", "path", "to", "source", "against", "refs", "inputDataLocation")
# A value, with its key if it has one, in text that is not valid YAML.
_KEY_AND_VALUE = r"""(?:(\w+)["']?: *)?["']?((?:\$\{\w+(?::-[^\n}]*)?\}|\{date[^{}\n]*\}|[^\s"',{}]| (?![ #]))+)"""


def heading_of(file: str) -> dict[str, Any]:
    """Those of the suite's `name`, `owner`, `labels`, `history` and `webhook` that can be read."""
    text, found = _read(file), dict[str, Any]()
    lines = re.findall(rb"(?m)^(?:%s):.*" % "|".join(_HEADING).encode(), text)
    for part in (text, *lines[:100]):
        with suppress(RowcallError):
            keys = yaml_tree.parse(part)
            for key in _HEADING.keys() & keys.keys() if isinstance(keys, yaml_tree.MappingNode) else ():
                with suppress(RowcallError):
                    value = yaml_tree.fill_variables(keys[key], may_be_unset=key == "webhook")
                    found.setdefault(key, convert(value, _HEADING[key], key, _folder(file)))
    return found


def locations_in(file: str) -> list[str]:
    """The suite itself, and a pattern for each value in it that could be a location."""
    text, folder = _read(file), _folder(file)
    values = []
    with suppress(RowcallError):
        values = list(_values(keys)) if isinstance(keys := yaml_tree.parse(text), yaml_tree.MappingNode) else []
    values = values or re.findall(_KEY_AND_VALUE, text.decode(errors="replace"))
    locations = [] if is_inline(file) else [file]
    for key, value in values:
        if (key in _LOCATION_KEYS and value.strip()) or re.search(r"\w/|[\w*}]\.[A-Za-z]", value):
            location = re.sub(r"\{(object|table)\}", "*", os.path.expanduser(_filled(value.strip())))
            locations.append(location if "://" in location else os.path.join(folder, location))
    return [location for location in dict.fromkeys(locations) if "\0" not in location]


def _folder(file: str) -> str:
    return "" if is_inline(file) else os.path.dirname(file)


def _filled(text: str) -> str:
    with suppress(RowcallError):
        return variables.filled(text)
    return os.path.expandvars(text)


def _read(file: str) -> bytes:
    with suppress(RowcallError, OSError):
        return read_suite_bytes(file)[: yaml_tree.MOST_BYTES]
    return b""


def _values(node: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(node, str):
        yield key, node
    elif isinstance(node, yaml_tree.MappingNode):
        for name, item in node.items():
            yield from _values(item, key if key == "refs" else name)
    elif isinstance(node, yaml_tree.ListNode):
        for item in node:
            yield from _values(item, key)
