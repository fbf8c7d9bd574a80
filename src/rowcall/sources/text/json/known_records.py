"""A pattern for the JSON records that add nothing to a structure, which is far quicker to test than to find theirs.

RE2 is quick only while its automaton stays small, which shapes the pattern. It has two forms. One is for text that is
known to parse. The validating one matches only valid JSON, but is larger, and needs the first key of each object.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

_MOST_STATES = 2500  # RE2 runs out of room at 4,000 or more, and is then twenty times slower

_STRING = r'"(?:[^"\\]|\\.)*"'
_HEX = "[0-9a-fA-F]"
_SURROGATES = rf"[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]"  # the start of a pair
_CODE_POINT = f"(?:[0-9a-cA-CefEF]{_HEX}|[dD][0-7]|{_SURROGATES}){_HEX}{{2}}"
_VALID_STRING = rf'"(?:[^"\\\x00-\x1f]|\\(?:["\\/bfnrt]|u{_CODE_POINT}))*"'
_INTEGER = "0|-?[1-9][0-9]{0,14}"
_WITH_POINT = reduce(lambda shorter, n: rf"(?:{shorter}\d|\d{{{n}}}\.)", range(1, 15), r"\.")  # a point and 14 digits
_SHORT = reduce(lambda shorter, n: rf"(?:\d{shorter}|\.\d{{1,{n}}})?", range(1, 15), "")  # up to 14 digits and a point
_BELOW_ONE = r"0(?:\.(?:0*[1-9]\d{0,16}|0+))?"
_NUMBER = rf"-?(?:{_BELOW_ONE}|[1-9](?:{_SHORT}|{_WITH_POINT}\d\d?))(?:[eE][+-]?\d\d?)?"
_LEAVES = {
    "VARCHAR": _STRING,
    "BOOLEAN": "true|false",
    "DOUBLE": _NUMBER,
    "JSON": f"{_STRING}|true|false|{_INTEGER}",
    **dict.fromkeys(("UBIGINT", "BIGINT", "HUGEINT"), _INTEGER),
}


def pattern(structure: dict[str, Any], short: dict[str, Any], validating: bool = False) -> str | None:
    """A matching record has some of the known keys, once each and in the same order, and no long number.

    The structures are those of `structure.MergedStructure`. Where they differ, long numbers have been seen already.
    """
    return _object(structure, short, validating) if _states(structure, validating) <= _MOST_STATES else None


def in_order(structure: Any, examples: Sequence[Any]) -> Any:
    """The structure with its keys in an order that all the examples keep to, if there is one.

    That is not the order in which the keys first appear, since a record may leave some out.
    """
    alike = [each for each in examples if type(each) is type(structure)]
    if isinstance(structure, list):
        return [in_order(structure[0], [each[0] for each in alike])]
    if not isinstance(structure, dict):
        return structure
    keys, sorter = list(structure), TopologicalSorter[str](dict.fromkeys(structure, ()))
    for before, key in dict.fromkeys(pair for each in alike for pair in pairwise(each)):
        sorter.add(key, before)
    with suppress(CycleError):
        keys = [key for key in sorter.static_order() if key in structure]
    return {key: in_order(structure[key], [each[key] for each in alike if key in each]) for key in keys}


def _states(structure: Any, validating: bool) -> int:
    """A rough count of the automaton's states. Any key may be followed by any later one."""
    if isinstance(structure, dict):
        own = sum(len(json.dumps(key)) + len(key.encode()) * (not key.isascii()) for key in structure)
        return own + len(structure) ** 2 // 10 + sum(_states(inner, validating) for inner in structure.values()) + 5
    if isinstance(structure, list):
        return _states(structure[0], validating) * (2 if validating else 1) + 5
    if validating and structure in ("VARCHAR", "JSON"):
        return 40
    return 80 if structure == "DOUBLE" else 12 if structure in ("VARCHAR", "BOOLEAN", "NULL") else 25


def _object(structure: dict[str, Any], short: Any, validating: bool) -> str:
    others = short if isinstance(short, dict) else {}
    pairs = [
        f" *(?:{_key(key)}) *: *{_value(inner, others.get(key), validating)} *" for key, inner in structure.items()
    ]
    if validating:
        return rf"\{{(?: *|{''.join(f'(?:,{pair})?' if at else pair for at, pair in enumerate(pairs))})\}}"
    # Each pair takes the comma or brace after it. That is enough, since valid JSON has no trailing comma.
    return rf"\{{(?: *\}}|{''.join(f'(?:{pair}[,}}])?' for pair in pairs)})"


def _key(key: str) -> str:
    return "|".join(dict.fromkeys(re.escape(json.dumps(key, ensure_ascii=escaped)) for escaped in (False, True)))


def _value(structure: Any, short: Any, validating: bool) -> str:
    if isinstance(structure, dict):
        found = _object(structure, short, validating)
    elif isinstance(structure, list):
        each = _value(structure[0], short[0] if isinstance(short, list) else None, validating)
        found = rf"\[ *(?:{each} *(?:, *{each} *)*)?\]" if validating else rf"\[(?:[, ]*{each})* *\]"
    elif _LEAVES.get(structure) == _INTEGER and short in ("BOOLEAN", "JSON"):
        found = "0|-?[1-9][0-9]{0,17}|-?[1-8][0-9]{18}"
    else:
        found = _LEAVES.get(structure, "null").replace(_STRING, _VALID_STRING if validating else _STRING)
    return f"(?:{found}|null)"
