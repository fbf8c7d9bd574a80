"""Finds the range of a column in which failing rows gather, and rounds its ends."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from decimal import MAX_PREC, Context, Decimal
from typing import Any

from rowcall.segments.conditions import Term

_SLACK = 0.35  # how far rounding may move an end, as a share of the range's width
_EXACT = Context(prec=MAX_PREC)
_UNITS = [timedelta(seconds=seconds) for seconds in (86_400, 3600, 900, 60, 1)]


def best_range(
    failing: Sequence[Any], passing: Sequence[Any], price: float, gain: Callable[[int, int], float], most_cuts: int
) -> tuple[Any, Any, int, int]:
    """The range with the highest `gain`, given the sorted values of both classes: its ends, and its rows of each.

    For a given `price` of a passing row, the best range takes one pass to find. So it tries a ladder of prices.
    """
    values = list(dict.fromkeys(failing))
    step = -(-len(values) // most_cuts)
    lows, highs = values[::step], [*values[step - 1 : -1 : step], values[-1]]
    starts = [(bisect_left(failing, low), bisect_left(passing, low)) for low in lows]
    ends = [(bisect_right(failing, high), bisect_right(passing, high)) for high in highs]
    spans = set()
    while True:
        best, lowest, first, span = -1e18, 1e18, 0, (0, 0)
        for at, ((bad_before, good_before), (bad, good)) in enumerate(zip(starts, ends, strict=True)):
            if (before := bad_before - price * good_before) < lowest:
                lowest, first = before, at
            if (total := bad - price * good - lowest) > best:
                best, span = total, (first, at)
        spans.add(span)
        if ends[span[1]][1] == starts[span[0]][1] or price > ends[-1][0]:
            break
        price *= 2.5
    counts = {(i, j): (ends[j][0] - starts[i][0], ends[j][1] - starts[i][1]) for i, j in sorted(spans)}
    low, high = max(counts, key=lambda span: gain(*counts[span]))
    return lows[low], highs[high], *counts[low, high]


def rounded(term: Term, others: Sequence[Any]) -> Term:
    """The range with the roundest ends that take in none of the `others`, which are sorted. An end that has no other
    value beyond it is dropped."""
    below, above = others[: bisect_left(others, term.low)], others[bisect_right(others, term.high) :]
    if not below and not above:
        return term
    slack = float(_size(term.high) - _size(term.low)) * _SLACK
    low, high, includes_high = term.low if below else None, term.high if above else None, True
    if below:
        lows = (start for start, _ in _intervals(low) if start > below[-1] and _size(low) - _size(start) <= slack)
        low = next(lows, low)
    for start, end in _intervals(high) if above else ():
        if start == high and not isinstance(high, date):
            break
        if end <= above[0] and _size(end) - _size(high) <= slack:
            one = {int: 1, date: timedelta(days=1)}.get(type(high))
            high, includes_high = (end - one, True) if one else (end, False)
            break
    return term.replace(low=low, high=high, includes_high=includes_high)


def _size(value: Any) -> float:
    return (value - type(value).min).total_seconds() if isinstance(value, date) else float(value)


def _intervals(value: Any) -> Iterator[tuple[Any, Any]]:
    """The round intervals that hold the value, from the widest to the narrowest. Each excludes its end."""
    return _periods(value) if isinstance(value, date) else _decades(value)


def _periods(value: date) -> Iterator[tuple[date, date]]:
    if value.year == date.max.year:
        return
    day = type(value)
    yield day(value.year, 1, 1), day(value.year + 1, 1, 1)
    yield day(value.year, value.month, 1), day(value.year + value.month // 12, value.month % 12 + 1, 1)
    if isinstance(value, datetime):
        for unit in _UNITS:
            start = value - (value - datetime.min) % unit
            yield start, start + unit


def _decades(value: Any) -> Iterator[tuple[Any, Any]]:
    number = Decimal(repr(value) if isinstance(value, float) else value)
    finest = 0 if isinstance(value, int) else number.adjusted() - 6
    for place in range(number.adjusted() + 1, finest - 1, -1):
        for unit in [Decimal(5).scaleb(place), Decimal(1).scaleb(place)]:
            rest = _EXACT.remainder(number, unit)
            start = _EXACT.subtract(number, _EXACT.add(rest, unit) if rest < 0 else rest)
            yield type(value)(_plain(start)), type(value)(_plain(_EXACT.add(start, unit)))


def _plain(number: Decimal) -> Decimal:
    return Decimal(f"{_EXACT.add(number, 0).normalize(_EXACT):f}")
