"""Finds the series whose last period is both unlikely and far from usual, and since when it has been so."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rowcall.monitoring.measures import BY_SEGMENT, ONE_ROW, REPEATS, ROWS, SUMS, is_identifier
from rowcall.monitoring.scores import Calendar, Grid, Scores, quantile, score, trailing, usual_levels
from rowcall.monitoring.statistics import Array, Series
from rowcall.monitoring.window import Window
from rowcall.tracking.strategies.auto import Auto

# A finding must be large: in the share of the table's rows that it is about, and in how far the series has moved.
_LEAST_ROWS = 0.004  # twice this for a segment
_LEAST_ODDS = 0.45  # of a share, in log odds
_LEAST_GAP = 0.25  # of a share within a segment
_LEAST_SIZE, _LEAST_SIZE_IN_SEGMENT, _LEAST_SIZE_OF_FEW = 0.25, 0.6, 1.7  # logarithms, as are the next
_LEAST_LENGTH = 0.15
_FEW_ROWS = 10  # for an average
_FEWER_ROWS, _MORE_ROWS = 0.25, 0.35

# It must also be unlikely. Real data has long tails, so these are added to the score that chance alone could reach.
# Nothing is added for what real events seldom bring about: a first null, copy or minus sign, or rows that are all gone.
_FOR_A_LAW, _FOR_THE_TABLE, _FOR_A_SEGMENT = 1.0, 2.0, 2.7
_FOR_AN_OPEN_SET = 4.0  # new values in a column that has many
_WIDESPREAD, _IF_WIDESPREAD = 0.06, 0.72  # damage to this share of the rows needs only this part of the score
_SPANS = 80  # a day has 300 spans of hours, which overlap. Only the empty ones are scored, but any might have been
_OFTEN_ABSENT = 0.2  # if a segment of like size was absent in this share of the periods, an absent one is no news
_MORE_THAN_CHANCE = 30  # rows that a segment must usually have for that to apply. Fewer are judged by chance
_STILL_UNUSUAL = 0.6  # the part of the score that keeps a finding of the period before
_SENSITIVITIES = {"low": 1.4, "normal": 1.0, "high": 0.8}

_GROSS = math.log(1.9)
_LAW = 0.002  # a share that is usually this close to 0 or 1 is taken for a rule of the data
_OF_SHAPE = ("length", "short", "long", "no lower case", "no upper case", "not ascii")
_LOOSE_LAWS = ("above", "below", "tiny", "rounded", "new values", "lone nulls", *_OF_SHAPE)  # real events break these
_OF_LABELS = ("new values", "length", "short", "long")  # these move with a column that follows the date
_OF_DAMAGE = ("nulls", "zeros", "negatives", "placeholders", "minus ones", "padded")
_BOTH_WAYS = ("rows", "hours", "negatives", "rounded", "no lower case", "no upper case", *SUMS)  # others must rise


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
    is_judged |= (what == "repeats") & (grid.level[:, -1] >= 0.5)  # a segment that may have been loaded twice
    is_judged &= ~np.isnan(grid.level[:, -1])
    minor = np.flatnonzero(window.is_minor)
    is_judged[minor] &= (grid.level[minor, -1] == 0) & ~window.of_identifier[minor]
    # Among more series, chance alone gives a higher top score. Each kind has an equal part of the table's false alarms,
    # so that a thousand segments do not hide the one count of repeats.
    kinds = 2 * np.unique(what, return_inverse=True)[1] + window.is_segment
    count = np.where(what == "hours", _SPANS, np.bincount(kinds, is_judged)[kinds])
    least = np.sqrt(2 * np.log(np.maximum(count, 6) / 0.2))

    oldest, alike = window.calendar.oldest, window.calendar.same_slot
    varies = np.flatnonzero(is_judged & (np.fmin.reduce(grid.level, axis=1) < np.fmax.reduce(grid.level, axis=1)))
    starts = [oldest, *[alike[:3]] * bool(len(alike))]
    levels = [quantile(grid.level[varies][:, columns], 0.5) for columns in starts]
    far = varies[np.any([np.isnan(usual) | _is_large(window, varies, usual) for usual in levels], axis=0)]

    found = list(_signals(window, far, least, _SENSITIVITIES[sensitivity]))
    return [each for each in found if _holds(window, each, is_filling)], int(is_judged.sum())


def _is_large(window: Window, positions: Array, usual: Array) -> Array:
    grid, what, is_segment = window.grid.take(positions), window.what[positions], window.is_segment[positions]
    change, gap = grid.change(usual[:, None], slice(-1, None))[:, 0], abs(grid.level[:, -1] - usual)
    is_one_enough = grid.may_be_steady | ~grid.is_share | (ONE_ROW * window.total[-1] < 1)
    least_rows = np.maximum(np.where(is_one_enough, 0.9, 1.8), _LEAST_ROWS * window.total[-1] * (1 + is_segment))
    is_few = grid.rows[:, -1] < max(25, 0.025 * window.total[-1])
    least_size = np.where(is_segment, np.where(is_few, _LEAST_SIZE_OF_FEW, _LEAST_SIZE_IN_SEGMENT), _LEAST_SIZE)
    least_change = np.select(
        [positions == 0, what == "length", what == "size"],
        [np.where(change < 0, _FEWER_ROWS, _MORE_ROWS), _LEAST_LENGTH, least_size],
        _LEAST_ODDS,
    )
    return (
        (abs(change) >= least_change)
        & ((change > 0) | np.isin(what, _BOTH_WAYS))
        & ((positions == 0) | (np.where(grid.is_share, gap, 1) * grid.rows[:, -1] >= least_rows))
        & (~is_segment | ~grid.is_share | (what == "rows") | (gap >= _LEAST_GAP))
    )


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
    grid, calendar = window.grid.take(positions), window.calendar
    reference = _before_run(grid, calendar)
    # A segment can be no steadier than the whole table, in which storms and the like have had more chances to show.
    least_noise, wholes = window.least_noise[positions], window.whole[positions]
    own = wholes >= 0
    of_wholes = score(window.grid.take(wholes[own]), calendar, reference[own], least_noise[own]).noise
    least_noise[own] = np.fmax(least_noise[own], of_wholes)
    for attempt in range(4):
        scores = score(grid, calendar, reference, least_noise, window.what[positions] == "new values")
        is_law = grid.is_share & (np.minimum(scores.usual, 1 - scores.usual) < _LAW) & (scores.noise < 0.1)
        bar = factor * _bars(window, positions, least[positions], scores.usual, is_law)
        # A run counts from the first period that was itself unusual. A slow drift has none, and is judged again.
        in_run = np.logical_or.accumulate(~reference & (scores.score >= bar[:, None]), axis=1)
        is_found = scores.score[:, -1] >= bar * np.where(in_run[:, -2], _STILL_UNUSUAL, 1)
        is_found &= _is_large(window, positions, _moved(grid, scores))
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
                float(usual),
                int(in_run[i].sum()),
                int(in_run[i].argmax()),
                bool(np.max(abs(np.log(factors))) >= _GROSS),
                bool(is_law[i]),
                like if like.any() else scores.reference[i],
            )
        if not (again := is_found & ~is_settled).any():
            return
        grid, positions, least_noise, reference = grid.take(again), positions[again], least_noise[again], ~in_run[again]


def _moved(grid: Grid, scores: Scores) -> Array:
    """The expected level that is nearest to the last one."""
    level, n = grid.level[:, -1], grid.rows[:, -1]
    odds = (level * n + 0.5) / ((1 - level) * n + 0.5) / np.exp(scores.change)  # the inverse of `Grid.change`
    return np.where(grid.is_share, (odds * (n + 0.5) - 0.5) / (n * (1 + odds)), level - scores.change)


def _bars(window: Window, positions: Array, by_chance: Array, usual: Array, is_law: Array) -> Array:
    """The score that each series needs. The table's row count needs little beyond chance, since `auto` must agree."""
    what, is_segment, grid = window.what[positions], window.is_segment[positions], window.grid.take(positions)
    is_volume = np.isin(what, ("rows", "hours"))
    is_gone = (grid.level[:, -1] == 0) & (usual >= 0.02)
    is_open = np.array([window.series[i].measure.column in window.statistics.identifiers for i in positions], bool)
    cases: list[tuple[Array, Array | float]] = [
        ((positions == 0) | (what == "repeats") & ~is_law & ~is_segment, _FOR_A_LAW),
        (is_volume, np.where(is_gone, 0, _FOR_THE_TABLE)),
        (is_segment, np.where(what == "repeats", _FOR_THE_TABLE, _FOR_A_SEGMENT)),
        (is_open & (what == "new values"), _FOR_AN_OPEN_SET),
        (is_law, np.where(np.isin(what, _LOOSE_LAWS), _FOR_A_LAW, 0)),
    ]
    margins = np.select([applies for applies, _ in cases], [margin for _, margin in cases], _FOR_THE_TABLE)
    added = (grid.level[:, -1] - usual) * grid.rows[:, -1] / window.total[-1]
    is_widespread = (added >= _WIDESPREAD) & (np.isin(what, _OF_DAMAGE) | (what == "repeats") & ~is_segment)
    return (by_chance + margins) * np.where(is_widespread, _IF_WIDESPREAD, 1)


def _stands_out(window: Window, signal: Signal) -> bool:
    """Whether a segment has changed by much more than, in most periods, the most changed of its column's segments.

    One segment's past is too short to show its rare events, but its neighbours have had hundreds of days between them.
    """
    measure, segment = signal.series
    assert segment
    positions = [i for i in window.statistics.neighbours(measure, segment.column) if not window.is_minor[i]]
    grid = window.grid.take(np.array([signal.position, *positions]))
    usual = quantile(grid.level[:, : signal.start], 0.5)
    usual[0] = signal.usual
    usual = np.where(grid.is_share, np.clip(usual, 1e-3, 1 - 1e-3), usual)[:, None]
    sizes = np.nan_to_num(grid.distance(usual))
    if measure == ROWS:  # a shop that closes every Sunday sets no precedent
        sizes[:, :-1] *= _is_due(window, grid.level[:, :-1]) | (grid.level[:, :-1] > 0)
    sizes = np.where(grid.is_share[:, None], sizes * np.sign(sizes[0, -1]), abs(sizes))
    is_other = np.array([signal.position, *positions]) != signal.position
    is_gone = measure == ROWS and not grid.level[0, -1] and usual[0] * window.total[-1] > _MORE_THAN_CHANCE
    if is_gone and _come_and_go(window, grid.level[is_other & (usual[:, 0] >= usual[0] / 3), : signal.start]):
        return False
    largest = sizes[is_other, : signal.start].max(axis=0, initial=0)
    return bool(sizes[0, -1] >= (1.6 if grid.level[0, -1] else 1.3) * np.quantile(largest, 0.8))


def _is_due(window: Window, shares: Array) -> Array:
    """For each segment and each of the first periods, whether it mostly has rows on that day of the week."""
    slots, places = np.unique(window.calendar.slots[: shares.shape[1]], return_inverse=True)
    return np.column_stack([(shares[:, places == i] > 0).mean(axis=1) > 0.5 for i in range(len(slots))])[:, places]


def _come_and_go(window: Window, shares: Array) -> bool:
    """Whether segments are often absent, as clerks are. Shops that close on Sundays, or for good, do not count."""
    is_away = _is_due(window, shares) & (shares == 0) & ~trailing(shares == 0)
    return bool(is_away.any(axis=0).mean() > _OFTEN_ABSENT and is_away.any(axis=1).sum() > 2)


def _has_rows_to_average(window: Window, signal: Signal) -> bool:
    """One odd row moves an average of a few. So a few must be most of their segment, and a fair part of the table."""
    measure, segment = signal.series
    rows, total = window.grid.rows[signal.position, -1], window.total[-1]
    share = window.grid.level[window.statistics.position(ROWS, segment), -1] if segment else 1
    if is_identifier(measure.column):
        return bool(rows >= _FEW_ROWS)
    is_scheduled = np.all(window.grid.rows[signal.position, : signal.start][-7:] == rows)
    return bool(rows >= min(_FEW_ROWS, 0.5 * share * total) and (is_scheduled or rows >= min(5, 0.025 * total)))


def _holds(window: Window, signal: Signal, is_filling: bool) -> bool:
    """The further tests that some series must pass."""
    measure, segment = signal.series
    level = window.grid.level[signal.position, -1]
    if is_filling and (measure.what in ("rows", "hours") or not (signal.is_law or signal.is_gross)):
        return not segment and measure == ROWS and level > signal.usual  # the morning is not like the whole day
    if (segment.column if segment else measure.what in _OF_LABELS and measure.column) in window.follows_date:
        return False
    if measure.what in _OF_SHAPE and window.has_only_known_values(measure.column):
        return False  # the same values, in another mix
    is_set = measure.column in window.new_values and measure.column not in window.statistics.identifiers
    if measure.what in ("short", "long") and is_set and level < 0.2:
        return False  # a rare category may have any length, and is judged as a new value
    if measure.what == "size" and not _has_rows_to_average(window, signal):
        return False
    if segment and measure != REPEATS and not _stands_out(window, signal):
        return False
    if measure == ROWS and segment:  # its share also moves when the other segments do
        rows, usual = level * window.total[-1], window.usual_rows(signal.position, signal.start)
        return bool(rows < 0.7 * usual if level < signal.usual else usual >= 1 and rows > 1.4 * usual)
    if measure == ROWS:
        earlier = zip(window.periods[: -signal.run], np.exp(window.grid.level[0]).round().tolist(), strict=False)
        past = [(period.start, rows) for period, rows in earlier]
        return Auto().judge(past, window.periods[-1].start, float(window.total[-1])).anomalous
    return True
