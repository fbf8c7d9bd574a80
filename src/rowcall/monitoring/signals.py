"""Finds the series whose last period is both unlikely and far from usual, and since when it has been so."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rowcall.monitoring.limits import OF_DAMAGE, OF_EVERY_ROW, OF_SHAPE, bars, is_large, scores_by_chance
from rowcall.monitoring.measures import BY_SEGMENT, COPIED, REPEATS, ROWS, Measure, is_identifier
from rowcall.monitoring.scores import (
    Calendar,
    Grid,
    Scores,
    by_record,
    past_gaps,
    quantile,
    score,
    trailing,
    usual_levels,
)
from rowcall.monitoring.statistics import Array, Series
from rowcall.monitoring.window import Window
from rowcall.tracking.strategies.auto import Auto

_FEW_ROWS = 10  # for an average
_OFTEN_ABSENT = 0.2  # if a segment of like size was absent in this share of the periods, an absent one is no news
_MORE_THAN_CHANCE = 30  # rows that a segment must usually have for that to apply. Fewer are judged by chance
_STILL_UNUSUAL = 0.6  # the part of the score that keeps a finding of the period before
_SENSITIVITIES = {"low": 1.4, "normal": 1.0, "high": 0.8}

_GROSS = math.log(1.9)
_FAR_APART = math.log(7)
_LAW = 0.002  # a share that is usually this close to 0 or 1 is taken for a rule of the data
_OF_LABELS = ("new values", "length", "short", "long")  # these move with a column that follows the date
_BY_RECORD = (*OF_DAMAGE, "copied", "below", "no lower case", "no upper case")  # for these, a new record may be enough


class Signal(NamedTuple):
    """A series that is unusual."""

    position: int
    series: Series
    strength: float  # its score, as a multiple of the least that counts
    usual: float
    run: int  # the number of periods for which it has been so
    start: int  # the first of those
    is_gross: bool
    is_law: bool
    like: Array  # the earlier periods that show what is usual


def signals(window: Window, sensitivity: str, is_filling: bool) -> tuple[list[Signal], int]:
    """The unusual series, and the number of series that were judged."""
    grid, what = window.grid, window.what
    is_judged = np.where(window.is_segment, np.isin(what, ("rows", *BY_SEGMENT)), ~np.isin(what, ("hour", "counted")))
    is_judged |= np.isin(what, OF_EVERY_ROW) & (grid.level[:, -1] == 1)  # as in a segment that was loaded twice
    is_judged &= ~np.isnan(grid.level[:, -1])
    minor = np.flatnonzero(window.is_minor)
    is_judged[minor] &= (grid.level[minor, -1] == 0) & ~window.of_identifier[minor]

    oldest, alike = window.calendar.oldest, window.calendar.same_slot
    varies = np.flatnonzero(is_judged & (np.fmin.reduce(grid.level, axis=1) < np.fmax.reduce(grid.level, axis=1)))
    starts = [oldest, *[alike[:3]] * bool(len(alike))]
    levels = [quantile(grid.level[varies][:, columns], 0.5) for columns in starts]
    far = varies[np.any([np.isnan(usual) | is_large(window, varies, usual) for usual in levels], axis=0)]

    found = _signals(window, far, scores_by_chance(window, is_judged), _SENSITIVITIES[sensitivity])
    held = [_as_repeats(window, each) for each in found if _holds(window, each, is_filling)]
    strongest = {each.position: each for each in sorted(held, key=lambda each: each.strength)}
    return [each for each in held if strongest[each.position] is each], int(is_judged.sum())


def _as_repeats(window: Window, signal: Signal) -> Signal:
    """Copies are told as a share of all the rows, whichever of their two counts showed them."""
    if signal.series.measure != COPIED:
        return signal
    position = window.statistics.position(REPEATS, signal.series.segment)
    return signal._replace(position=position, series=window.series[position], usual=signal.usual / (1 + signal.usual))


def _before_run(grid: Grid, calendar: Calendar) -> Array:
    """The periods before the run of those that are more like the last one than like the oldest ones."""
    usual, _ = usual_levels(grid, calendar, np.broadcast_to(calendar.oldest, grid.level.shape))
    change = grid.change(usual)
    is_alike = change * np.sign(change[:, -1:]) >= 0.5 * abs(change[:, -1:])
    # A period with nothing to show, such as a Sunday on which a segment is never there, does not end a run.
    is_blank = np.isnan(grid.level) | (grid.may_be_steady[:, None] & (usual == 0) & (grid.level == 0))
    run = trailing(is_alike | is_blank) & ~calendar.oldest
    run[:, -1] = True
    return ~run


def _signals(window: Window, positions: Array, least: Array, factor: float) -> Iterator[Signal]:
    grid, calendar, shared = window.grid.take(positions), window.calendar, _shared_swings(window, positions)
    grid, swing = grid._replace(level=grid.level - shared), shared[:, -1]
    reference = _before_run(grid, calendar)
    # A segment can be no steadier than the whole table, in which storms and the like have had more chances to show.
    least_noise, wholes = window.least_noise[positions], window.whole[positions]
    own = (wholes >= 0) & ~shared.any(axis=1)
    of_wholes = score(window.grid.take(wholes[own]), calendar, reference[own], least_noise[own]).noise
    least_noise[own] = np.fmax(least_noise[own], of_wholes)
    for attempt in range(4):
        scores = score(grid, calendar, reference, least_noise, window.what[positions] == "new values")
        is_law = grid.is_share & (np.minimum(scores.usual, 1 - scores.usual) < _LAW) & (scores.noise < 0.1)
        bar = factor * bars(window, positions, least[positions], scores.usual, is_law, reference)
        may_set_record = np.isin(window.what[positions], _BY_RECORD) & ~window.is_segment[positions]
        np.maximum(scores.score, by_record(grid, reference), out=scores.score, where=may_set_record[:, None])
        # A run counts from the first period that was itself unusual. A slow drift has none, and is judged again.
        in_run = np.logical_or.accumulate(~reference & (scores.score >= bar[:, None]), axis=1)
        is_found = scores.score[:, -1] >= bar * np.where(in_run[:, -2], _STILL_UNUSUAL, 1)
        is_found &= is_large(window, positions, _moved(grid, scores) + swing)
        in_run[:, -1] = True
        is_settled = (in_run | reference | np.isnan(grid.level)).all(axis=1)
        for i in np.flatnonzero(is_found & (is_settled | (attempt == 3))):
            like = scores.reference[i] & (calendar.slots == calendar.slots[-1] if scores.is_weekly[i] else True)
            level, usual = grid.level[i, -1], scores.usual[i]
            factors = [level / usual, (1 - level) / (1 - usual)] if grid.is_share[i] else [np.exp(level - usual)]
            yield Signal(
                int(positions[i]),
                window.series[positions[i]],
                float(scores.score[i, -1] / bar[i]),
                float(usual + swing[i]),
                int(in_run[i].sum()),
                int(in_run[i].argmax()),
                bool(np.max(abs(np.log(factors))) >= _GROSS),
                bool(is_law[i]),
                like if like.any() else scores.reference[i],
            )
        if not (again := is_found & ~is_settled).any():
            return
        grid, positions, reference = grid.take(again), positions[again], ~in_run[again]
        least_noise, swing = least_noise[again], swing[again]


def _shared_swings(window: Window, positions: Array) -> Array:
    """For each size in a segment, how far that of the other rows lies from its usual in each period.

    It is 0 unless the two have moved together, as neighbouring sensors do, and are now far apart. The segment is then
    judged by the difference.
    """
    found, grid = np.zeros((len(positions), len(window.periods))), window.grid
    own = np.flatnonzero(window.is_segment[positions] & (window.what[positions] == "size"))
    part, whole = grid.take(positions[own]), grid.take(window.whole[positions[own]])
    rest = (whole.level * whole.rows - part.level * part.rows) / (whole.rows - part.rows)
    swings = np.where(whole.rows > part.rows, rest, whole.level)
    swings = np.nan_to_num(swings - quantile(swings[:, :-1], 0.5)[:, None])

    def noise(levels: Array) -> Array:
        return quantile(abs(levels - quantile(levels, 0.5)[:, None]), 0.8)

    change = part.level[:, -1] - quantile(part.level[:, :-1], 0.5)
    is_shared = noise((part.level - swings)[:, :-1]) < 0.6 * noise(part.level[:, :-1])
    is_shared &= abs(change) > abs(swings[:, -1])  # if the other rows have moved further, the change is theirs
    is_shared &= abs(change - swings[:, -1]) > _FAR_APART
    found[own[is_shared]] = swings[is_shared]
    return found


def _moved(grid: Grid, scores: Scores) -> Array:
    """The expected level that is nearest to the last one."""
    level, n = grid.level[:, -1], grid.rows[:, -1]
    odds = (level * n + 0.5) / ((1 - level) * n + 0.5) / np.exp(scores.change)  # the inverse of `Grid.change`
    return np.where(grid.is_share, (odds * (n + 0.5) - 0.5) / (n * (1 + odds)), level - scores.change)


def _stands_out(window: Window, signal: Signal) -> bool:
    """Whether a segment has changed by much more than, in most periods, the most changed of its column's segments.

    One segment's past is too short to show its rare events, but its neighbours have had hundreds of days between them.
    """
    measure, segment = signal.series
    assert segment
    positions = [i for i in window.statistics.neighbours(measure, segment.column) if not window.is_minor[i]]
    grid = window.grid.take(np.array([signal.position, *positions]))
    (shared,) = _shared_swings(window, np.array([signal.position]))
    grid = grid._replace(level=grid.level - shared)
    usual = quantile(grid.level[:, : signal.start], 0.5)
    usual[0] = signal.usual - shared[-1]
    usual = np.where(grid.is_share, np.clip(usual, 1e-3, 1 - 1e-3), usual)[:, None]
    sizes = np.nan_to_num(grid.distance(usual))
    # An average of many rows may stray either way. A single reading that fell is no precedent for one that rises.
    has_side = grid.is_share[0] or grid.has_fixed_rows()[0]
    sizes = sizes * np.sign(sizes[0, -1]) if has_side else abs(sizes)
    is_other, earlier = np.array([signal.position, *positions]) != signal.position, sizes[:, : signal.start]
    if measure == ROWS:  # a shop that closes every Sunday sets no precedent
        shares = grid.level[:, : signal.start]
        is_due, is_alike = _is_due(window, shares), is_other & (usual[:, 0] >= usual[0] / 3)
        earlier = earlier * (is_due | (shares > 0))
        is_gone = not grid.level[0, -1] and usual[0] * window.total[-1] > _MORE_THAN_CHANCE
        if is_gone and _come_and_go(shares[is_alike], is_due[is_alike]):
            return False
    largest = earlier[is_other].max(axis=0, initial=0)
    return bool(sizes[0, -1] >= (1.6 if grid.level[0, -1] else 1.3) * np.quantile(largest, 0.8))


def _is_due(window: Window, shares: Array) -> Array:
    """For each segment and each of the first periods, whether it mostly has rows on that day of the week."""
    slots, places = np.unique(window.calendar.slots[: shares.shape[1]], return_inverse=True)
    return np.column_stack([(shares[:, places == i] > 0).mean(axis=1) > 0.5 for i in range(len(slots))])[:, places]


def _come_and_go(shares: Array, is_due: Array) -> bool:
    """Whether segments are often absent, as clerks are. Shops that close on Sundays, or for good, do not count."""
    is_away = is_due & past_gaps(shares)
    return bool(is_away.any(axis=0).mean() > _OFTEN_ABSENT and is_away.any(axis=1).sum() > 2)


def _has_rows_to_average(window: Window, signal: Signal) -> bool:
    """One odd row moves an average of a few. So a few must be most of their segment, and a fair part of the table."""
    measure, segment = signal.series
    rows, total = window.grid.rows[signal.position, -1], window.total[-1]
    share = window.grid.level[window.statistics.position(ROWS, segment), -1] if segment else 1
    if is_identifier(measure.column):
        return bool(rows >= _FEW_ROWS)
    minus_ones = window.statistics.positions.get(Series(Measure("minus ones", measure.column)))
    if minus_ones and window.grid.level[minus_ones, -1] > 0 and window.grid.level[signal.position, -1] < signal.usual:
        return bool(rows >= _FEW_ROWS)  # -1 often stands for "unknown", and has no size
    is_scheduled = window.grid.take(np.array([signal.position])).has_fixed_rows()[0]
    return bool(rows >= min(_FEW_ROWS, 0.5 * share * total) and (is_scheduled or rows >= min(5, 0.025 * total)))


def _holds(window: Window, signal: Signal, is_filling: bool) -> bool:
    """The further tests that some series must pass."""
    measure, segment = signal.series
    level = window.grid.level[signal.position, -1]
    if is_filling and (measure.what in ("rows", "hours") or not (signal.is_law or signal.is_gross)):
        return not segment and measure == ROWS and level > signal.usual  # the morning is not like the whole day
    if (segment.column if segment else measure.what in _OF_LABELS and measure.column) in window.follows_date:
        return False
    if measure.what in OF_SHAPE and window.has_only_known_values(measure.column):
        return False  # the same values, in another mix
    is_set = measure.column in window.new_values and measure.column not in window.statistics.identifiers
    if measure.what in ("short", "long") and is_set and level < 0.2:
        return False  # a rare category may have any length, and is judged as a new value
    if measure.what == "size" and not _has_rows_to_average(window, signal):
        return False
    if segment and measure.what not in OF_EVERY_ROW and not _stands_out(window, signal):
        return False
    if measure == ROWS and segment:  # its share also moves when the other segments do
        rows, usual = level * window.total[-1], window.usual_rows(signal.position, signal.start)
        return bool(rows < 0.7 * usual if level < signal.usual else usual >= 1 and rows > 1.4 * usual)
    if measure == ROWS:
        earlier = zip(window.periods[: -signal.run], np.exp(window.grid.level[0]).round().tolist(), strict=False)
        past = [(period.start, rows) for period, rows in earlier]
        return Auto().judge(past, window.periods[-1].start, float(window.total[-1])).anomalous
    return True
