"""Writes a suite as YAML that reads back the same."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from rowcall.base.values import as_text
from rowcall.base.wording import printable
from rowcall.suite.suite import Suite

_WIDTH = 118
_FEW = 6  # a longer mapping of plain values, such as one for each column, shares its lines


def write_suite(suite: Suite, reasons: Sequence[str] = (), heading: str = "") -> str:
    """The suite as YAML. `heading` becomes a comment at the top, and each of `reasons` a comment beside its check."""
    lines = [f"# {printable(line)}" for line in heading.splitlines()]
    for key, value in suite.to_dict().items():
        if key not in ("checks", "metrics"):
            lines += _entry(key, value, "")
            continue
        lines.append(f"{key}:")
        for index, item in enumerate(value):
            ((kind, options),) = item.items()
            first, *rest = _entry(kind, options, "    ")
            reason = reasons[index] if key == "checks" and index < len(reasons) else ""
            lines += [f"  - {first.lstrip()}{f'  # {printable(reason)}' if reason else ''}", *rest]
    return "\n".join(lines) + "\n"


def write_entry(key: str, value: Any) -> str:
    return "\n".join(_entry(key, value, ""))


def _entry(key: str, value: Any, indent: str) -> list[str]:
    line = f"{indent}{_scalar(key)}: {_inline(value)}"
    if len(line) <= _WIDTH or not isinstance(value, Mapping):
        return [line]
    is_flat = not any(isinstance(item, Mapping | list | tuple) for item in value.values())
    if is_flat and (len(value) > _FEW or all(isinstance(item, float) for item in value.values())):
        return _wrapped(key, value, indent)
    return [
        f"{indent}{_scalar(key)}:",
        *(line for name, item in value.items() for line in _entry(name, item, indent + "  ")),
    ]


def _wrapped(key: str, value: Mapping[str, Any], indent: str) -> list[str]:
    first, *rest = (f"{_scalar(name)}: {_inline(item)}" for name, item in value.items())
    lines = [f"{indent}{_scalar(key)}: {{{first}"]
    for entry in rest:
        lines[-1] += ","
        if len(lines[-1]) + len(entry) + 2 > _WIDTH:
            lines.append(f"{indent} ")
        lines[-1] += f" {entry}"
    return [*lines[:-1], lines[-1] + "}"]


def _inline(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_scalar(key)}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_inline(item) for item in value if item is not None)}]"
    if value is None:
        return "null"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    return _scalar(as_text(value).replace("${", "$${"))


def _scalar(text: str) -> str:
    if re.fullmatch(r"-?\w[\w./+-]*( [\w./+()<>=*-]+)*", text) and text != "null":
        return text
    if text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return '"' + "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in text) + '"'
