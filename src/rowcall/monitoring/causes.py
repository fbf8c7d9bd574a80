"""Gathers signals into causes. A missing feed moves dozens of series, and is still one finding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rowcall.monitoring.measures import REPEATS, ROWS
from rowcall.monitoring.signals import Signal
from rowcall.monitoring.statistics import Segment, Series
from rowcall.monitoring.window import Window
from rowcall.plan.planner import grouped

# Where several series of a column moved, the first of these that accounts for enough rows is the most likely cause.
_ORDER = (
    "nulls", "lone nulls", "zeros", "placeholders", "minus ones", "padded", "no lower case", "no upper case",
    "respelt", "cut", "size",
    "negatives", "rounded", "not ascii", "short", "long", "length", "new values", "above", "below", "tiny",
)  # fmt: skip
_OF_VOLUME = ("rows", "hours", "repeats")
_MOST_VALUES = 5


class Cause(NamedTuple):
    lead: Signal  # the series that tells it best
    segments: tuple[Segment, ...]  # values of one column, or none for the whole table
    columns: tuple[str, ...]
    rows: float  # about how many are affected
    others: tuple[Signal, ...] = ()  # what it explains


def causes(window: Window, signals: Sequence[Signal]) -> list[Cause]:
    """The most important first."""
    volume = [each for each in signals if each.series.measure.what in _OF_VOLUME]
    rest = [each for each in signals if each.series.measure.what not in _OF_VOLUME]
    by_column = grouped(rest, lambda s: (s.series.measure.column, "nulls" in s.series.measure.what))
    found = [_of_column(window, same) for own in by_column for same in _by_start(window, own)]
    for i, cause in enumerate(found):  # rows whose category was damaged have only left their segment
        if _is_damage(window, cause):
            own = [s for s in volume if s.series.segment and s.series.segment.column in cause.columns]
            left = [s for s in own if abs(_excess(window, s.position, s.usual)) < 3 * cause.rows]
            found[i] = cause._replace(others=(*cause.others, *left))
            volume = [each for each in volume if not any(each is other for other in left)]
    for same in grouped(volume, _age):  # other rows make for other averages
        cause = _of_volume(window, same)
        repeats = [each for each in same if each.series.measure == REPEATS]
        if repeats and cause.lead.series.measure != REPEATS:  # a holiday does not explain them
            found.append(_located(window, repeats)._replace(others=tuple(repeats)))
        lost = cause.rows if cause.lead.series.measure != REPEATS else 0
        mixed = [c for c in found if c.columns and _age(c.lead) == _age(cause.lead) and not _is_damage(window, c, lost)]
        found = [c for c in found if not any(c is other for other in mixed)]
        found.append(cause._replace(others=(*cause.others, *(c.lead for c in mixed))))
    merged = [_merged(same) for same in grouped(found, _likeness)]
    return sorted(merged, key=lambda cause: (not cause.lead.is_gross, -cause.rows * min(cause.lead.strength, 3)))


def _by_start(window: Window, signals: Sequence[Signal]) -> list[Sequence[Signal]]:
    """A new change in a column has a cause of its own, unless it is a weaker echo of one that is going on."""
    old, new = [s for s in signals if _age(s)], [s for s in signals if not _age(s)]
    if not (old and new):
        return [signals]
    strongest = {what: max(s.strength for s in same) for same in grouped(old, _what) for what in [_what(same[0])]}
    is_echo = all(each.strength < max(1.5, strongest.get(_what(each), 0) / 2) for each in new)
    return [old] if is_echo else [old, new]


def _what(signal: Signal) -> str:
    return signal.series.measure.what


def _age(signal: Signal) -> bool:
    """Whether it began before this period."""
    return signal.run > 1


def _is_damage(window: Window, cause: Cause, rows_lost: float = 0) -> bool:
    """Whether values have changed, which lost or doubled rows cannot explain."""
    lead = cause.lead
    if not window.grid.is_share[lead.position]:
        return lead.is_gross and lead.strength > 1.5
    level, usual = window.grid.level[lead.position, -1], lead.usual
    if usual > 0.5 and (level < usual or lead.series.segment is None):
        level, usual = 1 - level, 1 - usual
    return bool(level > 2.2 * usual * (1 + rows_lost / window.total[-1]) or (level == 1 and lead.strength > 1.5))


def _likeness(cause: Cause) -> object:
    what = cause.lead.series.measure.what
    return (
        id(cause)
        if what in (*_OF_VOLUME, "new values")
        else (what.removeprefix("lone "), cause.segments, _age(cause.lead))
    )


def _merged(same: Sequence[Cause]) -> Cause:
    """The same thing has happened to several columns."""
    first = max(same, key=lambda cause: cause.lead.strength)
    columns = tuple(dict.fromkeys(name for cause in (first, *same) for name in cause.columns))
    return first._replace(columns=columns, others=tuple(s for cause in same for s in (cause.lead, *cause.others)))


def _excess(window: Window, position: int, usual: float) -> float:
    """The rows by which a count exceeds the usual one, or for an average, the total of the differences."""
    return float((window.grid.level[position, -1] - usual) * window.grid.rows[position, -1])


def _of_column(window: Window, signals: Sequence[Signal]) -> Cause:
    each_measure = [_located(window, same) for same in grouped(signals, lambda signal: signal.series.measure)]
    most = max(cause.rows for cause in each_measure)
    most_counted = max(cause.rows * window.grid.is_share[cause.lead.position] for cause in each_measure)

    def rank(cause: Cause) -> tuple[bool, float, bool]:
        lead, what = cause.lead, _what(cause.lead)
        # One placeholder moves the average size as far as many scaled rows would.
        enough = 0.6 * (max(most_counted, most / 10) if what == "placeholders" else most)
        place = _ORDER.index("size") - 0.5 if what == "negatives" and lead.is_law else _ORDER.index(what)
        return cause.rows < enough, place, not lead.is_law

    return min(each_measure, key=rank)._replace(others=tuple(signals))


def _located(window: Window, signals: Sequence[Signal]) -> Cause:
    """Of one measure: the segments that account for its change much better than the whole table does."""
    grid, measure = window.grid, signals[0].series.measure
    lead = min(signals, key=lambda signal: (signal.series.segment is not None, -signal.strength))
    whole = lead.position if lead.series.segment is None else int(window.whole[lead.position])
    side, flagged = np.sign(_excess(window, lead.position, lead.usual)), {s.position: s for s in signals}

    def usual(position: int) -> float:
        earlier = grid.level[position, : -lead.run]
        known = earlier[~np.isnan(earlier)]
        if position in flagged or (len(known) > len(earlier) / 2 or position == whole):
            return flagged[position].usual if position in flagged else float(np.median(known)) if len(known) else np.nan
        return usual(whole)

    rows, members = grid.rows[:, -1], np.flatnonzero((window.whole == whole) & ~np.isnan(grid.level[:, -1]))
    excess = {int(i): side * _excess(window, i, usual(int(i))) for i in (whole, *members)}
    fit = {i: max(each, 0) ** 2 / rows[i] for i, each in excess.items() if not np.isnan(each)}

    def could_be(i: int) -> bool:
        """A segment that is not unusual by itself must have nearly all the excess, in every row or beyond chance."""
        is_part = grid.is_share[whole] and grid.level[i, -1] < (0.5 if measure == REPEATS else 1)
        is_chance = is_part and (rows[i] / rows[whole]) ** max(excess[whole], 0) > 0.003
        return i in flagged or (excess[i] >= 0.7 * excess[whole] > 0 and whole in flagged and not is_chance)

    best = _best_segments(window, {i: fit[i] for i in fit if i != whole and could_be(i)})
    is_doubled = measure == REPEATS and any(i in flagged for i in best)  # other copies that day are beside the point
    if whole in flagged and (
        sum(fit[i] for i in best) < 1.08 * fit[whole]
        or sum(rows[i] for i in best) > 0.93 * rows[whole]
        or (grid.is_share[whole] and not is_doubled and sum(excess[i] for i in best) < 0.5 * excess[whole])
    ):
        best = []
    at = best or [whole if whole in flagged else lead.position]
    if at[0] in flagged:
        lead = flagged[at[0]]._replace(is_law=lead.is_law)
    else:
        is_gross = lead.is_gross or bool(excess[at[0]] / rows[at[0]] > 0.65)
        lead = lead._replace(position=at[0], series=window.series[at[0]], usual=usual(at[0]), is_gross=is_gross)
    affected = sum(excess[i] if grid.is_share[whole] else min(excess[i], rows[i]) for i in at)
    segments = tuple(segment for i in at if (segment := window.series[i].segment))
    return Cause(lead, segments, (measure.column,) if measure.column else (), affected)


def _best_segments(window: Window, fit: dict[int, float]) -> list[int]:
    """The one segment that fits best, or a few values of one column if together they fit much better."""
    options = []
    for same in grouped(sorted(fit, key=lambda i: -fit[i]), lambda i: window.series[i].segment[:1]):  # type: ignore[index]
        for count in range(1, min(len(same), _MOST_VALUES) + 1):
            options.append((sum(fit[i] for i in same[:count]) / 1.2 ** (count - 1), same[:count]))
    return max(options, key=lambda option: option[0], default=(0, []))[1]


def _of_volume(window: Window, signals: Sequence[Signal]) -> Cause:
    by_position = {each.position: each for each in signals if each.series.measure != REPEATS}
    lost = {i: _lost(window, each) for i, each in by_position.items()}
    if repeats := [each for each in signals if each.series.measure == REPEATS]:
        cause = _located(window, repeats)
        if max(lost.values(), default=0) <= 2 * cause.rows:
            return cause._replace(others=tuple(signals))
    fit = {i: lost[i] ** 2 / max(_expected(window, each) - min(lost[i], 0), 1) for i, each in by_position.items()}
    best = _best_segments(window, {i: each for i, each in fit.items() if window.series[i].segment})
    # Of spans of hours that fit equally well, the shortest.
    spans = sorted((i for i in fit if not window.series[i].segment), key=lambda i: (-round(fit[i], 3), -i))
    if spans and fit[spans[0]] * (1.08 if spans[0] == 0 else 1) >= sum(fit[i] for i in best):
        best = spans[:1]
    segments = tuple(segment for i in best if (segment := window.series[i].segment))
    rows = sum(abs(lost[i]) for i in best)
    return Cause(by_position[best[0]], segments, (), rows, tuple(signals))


def _expected(window: Window, signal: Signal) -> float:
    """The rows that a segment or a span of hours would have, going by the rows outside it."""
    if signal.series == Series(ROWS):
        return float(np.exp(signal.usual))
    outside = (1 - window.grid.level[signal.position, -1]) * window.total[-1]
    return float(
        min(outside * signal.usual / (1 - signal.usual), 1.2 * signal.usual * window.usual_rows(0, signal.start))
    )


def _lost(window: Window, signal: Signal) -> float:
    share = 1 if signal.position == 0 else window.grid.level[signal.position, -1]
    return float(_expected(window, signal) - share * window.total[-1])
