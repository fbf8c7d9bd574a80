"""Result documents: plain JSON values, with every digit of a decimal kept."""

import json
import math
import os
import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Literal, Self

FORMAT = 1
Document = dict[str, Any]

RunStatus = Literal["pass", "warn", "fail", "error"]
STATUSES: tuple[RunStatus, ...] = ("pass", "warn", "fail", "error")  # from best to worst
EXIT_CODES = {"pass": 0, "warn": 0, "fail": 1, "error": 2}


class Exact(float):
    """A decimal with more digits than a float holds. `dumps` writes them all."""

    digits: str

    def __new__(cls, number: Decimal) -> Self:
        exact = super().__new__(cls, number)
        exact.digits = f"{number:f}"
        return exact

    def __repr__(self) -> str:
        return self.digits

    def __format__(self, spec: str) -> str:
        return self.digits if spec.endswith("g") or not spec else super().__format__(spec)


def worst(statuses: Iterable[Any]) -> RunStatus:
    return STATUSES[max(map(STATUSES.index, statuses), default=0)]


def plain(value: Any) -> Any:
    """The value as strict JSON has it: infinities and times as text, NaN as "NaN"."""
    match value:
        case str() | None | int():  # bool is an int
            return value
        case float():
            return value if math.isfinite(value) else str(Decimal(value))
        case Decimal() if value == value.to_integral_value():
            return int(value)
        case Decimal():
            return float(value) if Decimal(repr(float(value))) == value else Exact(value)
        case datetime() if value.tzinfo is None:
            return f"{value.isoformat()}Z"
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case bytes() | bytearray():
            return value.hex()
        case dict() if _is_plain(value):
            return dict(value)
        case Mapping():
            return {key if type(key) is str else str(plain(key)): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
    return str(value)


def _is_plain(numbers: dict[Any, Any]) -> bool:
    """Whether a dict needs no conversion. This is much quicker than converting the values of very many groups."""
    types = set(map(type, numbers.values()))
    return types <= {int, float} and set(map(type, numbers)) <= {str} and all(map(math.isfinite, numbers.values()))


def dumps(document: Any, indent: int | None = None) -> str:
    """The JSON text of a `plain` value."""
    mark = os.urandom(8).hex()

    def marked(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: marked(item) for key, item in value.items()}
        if isinstance(value, list):
            return [marked(item) for item in value]
        return mark + value.digits if type(value) is Exact else value

    text = json.dumps(marked(document), indent=indent, ensure_ascii=False, allow_nan=False)
    return re.sub(f'"{mark}([-.0-9]+)"', r"\1", text) if mark in text else text


def loads(text: str | bytes) -> Any:
    return json.loads(text, parse_float=lambda digits: plain(Decimal(digits)) if len(digits) > 17 else float(digits))


def run_status(check: Mapping[str, Any]) -> RunStatus:
    """What a check's result means for its run: pass, warn, fail or error."""
    status = check["status"]
    if "snoozed" in check:
        return "warn"
    if status in ("pass", "error"):
        return "pass" if status == "pass" else "error"
    if status == "empty" and check.get("empty") == "allowed":
        return "pass"
    return "warn" if check["severity"] == "warn" or check.get("empty") == "warns" else "fail"
