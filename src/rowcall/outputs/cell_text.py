"""Cells as plain text."""

from collections.abc import Mapping
from typing import Any

from rowcall.base.documents import Exact
from rowcall.base.wording import duration, percent, plural, printable, readable, show
from rowcall.outputs.page import Badge, Bars, Cell, Code, Days, Link, Remark, Trend

_LEVELS = "▁▂▃▄▅▆▇█"
_SHARES = ("completeness", "compliance", "pattern_match", "distinctness", "uniqueness", "unique_value_ratio")


def as_text(cell: Cell) -> str:
    """The cell as one line of text."""
    match cell:
        case None:
            return ""
        case str():
            return printable(cell)
        case Badge():
            return f"{cell.mark} {as_text(cell.text)}"
        case Code(text) | Remark(text) | Link(text):
            return printable(text)
        case Days(days):
            return "".join(Badge(status).mark if status else "·" for _, status in days)
        case Trend(points):
            return sparkline([point.value for point in points])
        case Bars(bars, across=True):
            return ", ".join(f"{printable(label)} ({as_text(count)})" for label, count in bars)
        case Bars(bars):
            return sparkline([count for _, count in bars], 0)
        case list():
            return "; ".join(filter(None, map(as_text, cell)))
    return f"{cell:,}" if type(cell) is int else show(cell) if type(cell) in (bool, Exact) else f"{cell:,.12g}"


def value_text(entry: Mapping[str, Any], value: Any) -> str:
    """One value of a check or metric, in its unit: `99.5% pass`, `2h 5m`."""
    if value is None:
        return "private" if entry.get("private") else "–"
    if not is_number(value):
        return as_text(value) if isinstance(value, str) else show(value)
    if entry["kind"] == "schema":
        return plural(value, "difference")
    if entry["kind"] == "monitor":
        return plural(value, "finding")
    if entry["kind"] == "freshness":
        return duration(value)
    if is_rule(entry):
        return f"{percent(value)} pass"
    if entry["kind"] in _SHARES:
        return percent(value)
    # A value that failed keeps its digits, since it may lie just past its bound.
    return readable(value) if type(value) is float and entry.get("status") != "fail" else as_text(value)


def is_rule(entry: Mapping[str, Any]) -> bool:
    """Whether its value is the share of rows that pass. A few other kinds have a rule's counts too."""
    has_counts = all(entry.get(key) is not None for key in ("tested", "failed", "skipped"))
    return has_counts and entry["kind"] not in ("sql", "freshness", "failing_rows", "dbt_test")


def is_number(value: Any) -> bool:
    """Whether the value is a number that a chart can draw."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def sparkline(values: list[Any], floor: float | None = None) -> str:
    """A bar for each value, scaled from `floor` or from the lowest value. A dot stands for what is not a number."""
    numbers = list(filter(is_number, values)) or [0]
    low = min(numbers) if floor is None else floor
    span = max(numbers) - low or 1
    return "".join(_LEVELS[round((value - low) / span * 7)] if is_number(value) else "·" for value in values)
