"""Measures a whole table for a baseline, and finds where a table is far from one.

One batch does not show how much batches vary. So the limits are fixed and wide: they stop a broken load.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from rowcall.base.documents import Document
from rowcall.base.errors import CheckError
from rowcall.base.wording import percent, readable, rounded
from rowcall.monitoring.measures import Measure, aggregate_for
from rowcall.monitoring.reading import Copies
from rowcall.plan.aggregates import Count, Sum
from rowcall.plan.steps import Steps, ask, together
from rowcall.plan.table import Table
from rowcall.plan.types import DOUBLE

Key = tuple[str, str]  # a figure and its column

_MEASURES = {"upper_case": "no lower case", "lower_case": "no upper case"}
_SHARES = {  # the finding's `what`, the words, and how far the share may rise from 0
    "repeats": ("repeats", "of the rows are copies of other rows", 0.1),
    "nulls": ("nulls", "missing", 0.1),
    "zeros": ("zeros", "zeros", 0.2),
    "negatives": ("sign", "negative", 0.2),
    "upper_case": ("shape", "without small letters", 0.5),
    "lower_case": ("shape", "without capitals", 0.5),
    "padded": ("shape", "padded with spaces", 0.3),
}
_SIZE, _LENGTH = 4.0, 1.5  # the factors by which these may change
_SPREAD = 0.3  # the part of their spread by which sizes may move as well
_FIRST_NULLS = 0.04  # the share that a column with no nulls may have, given enough rows
_RISE = 0.25  # the part of itself by which a share may rise as well


class Reading(NamedTuple):
    value: float
    rows: int  # that it was measured on
    spread: float = 0  # the standard deviation of the lengths, or of the sizes' logarithms


def measure(table: Table, keys: Collection[Key]) -> Steps[dict[Key, Reading]]:
    """A figure is left out if no row has a value for it."""
    found = yield from together(_reading(table, *key) for key in keys)
    return {key: reading for key, reading in zip(keys, found, strict=True) if reading}


def _reading(table: Table, figure: str, name: str) -> Steps[Reading | None]:
    if figure == "repeats":
        values = tuple(column.typed for column in table.columns() if not column.type.is_nested)
        rows, copies = yield from ask(Count(table=table), Copies(values, table=table))
        return Reading(copies / rows, rows) if rows else None
    column = table.column(name)
    if not (asked := aggregate_for(Measure(_MEASURES.get(figure, figure), name), column)):
        if (yield from ask(Count(where=~column.missing, table=table)))[0]:
            raise CheckError(f'the baseline has "{figure}" for {name}, which holds {column.type} values')
        return None
    asked = asked.replace(table=table)
    if isinstance(asked, Sum):
        x = asked.value.cast(DOUBLE)
        rows, total, squares = yield from ask(Count.of(x).replace(table=table), asked, Sum(x * x, table=table))
        if not rows:
            return None
        mean = float(total) / rows
        return Reading(math.exp(mean) if figure == "size" else mean, rows, math.sqrt(max(0, squares / rows - mean**2)))
    among = Count(table=table) if figure == "nulls" else Count(where=~column.missing, table=table)
    rows, total = yield from ask(among, asked)
    return Reading(float(total or 0) / rows, rows) if rows else None


def findings(
    usual: Mapping[Key, float], rows: int, found: Mapping[Key, Reading], private: Collection[str]
) -> Iterator[Document]:
    """At most one finding for each column. `rows` is the number that the baseline was measured on."""
    reported = set()
    for (figure, name), reading in found.items():
        before = rows * (1 if figure == "nulls" else 1 - usual.get(("nulls", name), 0))
        before *= 1 - usual.get(("zeros", name), 0) if figure == "size" else 1
        low, high = _limits(figure, usual[figure, name], reading, math.sqrt(1 / max(before, 1) + 1 / reading.rows))
        if not low <= reading.value <= high and name not in reported:
            reported.add(name)
            what, message = _describe(figure, name, reading.value, usual[figure, name], name in private)
            figures = {"value": rounded(reading.value, 4), "expected": [rounded(low, 3), rounded(high, 3)]}
            is_hidden = figure == "size" and name in private
            yield {"what": what, "columns": [name] * bool(name), **({} if is_hidden else figures), "message": message}


def _limits(figure: str, usual: float, reading: Reading, error: float) -> tuple[float, float]:
    """They widen by one standard error. `error` is that of the difference, for a standard deviation of 1."""
    if figure == "size":
        factor = _SIZE * math.exp(min((_SPREAD + error) * reading.spread, 20))
        return usual / factor, usual * factor
    if figure == "length":
        return max(0, usual / _LENGTH - 2 * reading.spread), usual * _LENGTH + reading.spread
    room = _SHARES[figure][2] + math.sqrt(usual * (1 - usual)) * error
    if figure == "nulls" and not usual:
        return 0, min(room, max(_FIRST_NULLS, error / 2))
    if figure == "negatives" and usual:  # delays and temperatures swing widely, and either way
        return max(0, usual - 2 * room - (1 - usual) / 2), min(1, usual + 2 * room + usual / 2)
    return 0, min(usual + room + usual * _RISE, 1 - (1 - usual) / 10)


def _describe(figure: str, name: str, value: float, usual: float, is_private: bool) -> tuple[str, str]:
    if figure == "size":
        factor = readable(rounded(max(value / usual, usual / value), 2))
        change = f"{name} is about {factor} times {'larger' if value > usual else 'smaller'} than in the baseline"
        return "scale", change if is_private else f"{change}: typically {readable(rounded(value, 3))}, not {usual:g}"
    if figure == "length":
        return "shape", f"{name} has {value:.1f} characters on average, against {usual:g} in the baseline"
    what, words, _ = _SHARES[figure]
    return what, f"{name and f'{name} is '}{percent(value)} {words}, against {percent(usual)} in the baseline"
