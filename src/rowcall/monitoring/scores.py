"""Scores the last period of many series at once, by how unlikely it is after the earlier ones.

A series is a share of some rows, or an average. A score counts standard deviations, and allows both for chance in a
small number of rows and for how much the series has really varied. Each array has a row for each series and a column
for each period.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, Self

import numpy as np

from rowcall.monitoring.statistics import Array
from rowcall.tracking.strategies.auto import LEAST_POINTS
from rowcall.tracking.strategies.baseline import slots_of

_RECENT = 7
_BAD_PERIOD = 14.0  # an earlier period with this score was a fault, and says nothing about normal noise
_CHANCE = 3.0  # a squared deviation up to this is put down to chance
_SCHEDULED, _STEADIEST = 0.6, 0.2  # the most and least noise of a scheduled count, as a share of a random one's
_LEAST_NOISE = 0.02
_RARE, _RECORD = 0.05, 2.5  # a share that has kept under the first sets a record at this many times its highest
_PRECEDENT = 1.2  # how much further a period must lie than nearly all the normal ones on its side


class Calendar:
    """Which earlier periods are like the last one."""

    def __init__(self, times: Sequence[datetime]) -> None:
        self.slots = np.array(slots_of(times))
        self.same_slot = np.flatnonzero(self.slots[:-1] == self.slots[-1])
        self.oldest = np.arange(len(times)) < min(max(LEAST_POINTS, len(times) // 3), len(times) - 1)
        own = _places_in_month(times[-1]) if times[-1] - times[0] > timedelta(days=27) else {}
        places = [_places_in_month(when) for when in times[:-1]] if own else []
        # The same day of earlier months, by each way of counting that applies.
        self.same_day = [
            found for key in own if (found := [i for i, other in enumerate(places) if other.get(key) == own[key]])
        ]


def _places_in_month(when: datetime) -> dict[str, object]:
    places: dict[str, object] = {"day": (when.day, when.hour)}
    if (when + timedelta(days=1)).day == 1:
        places["last"] = when.hour
    if when.weekday() < 5:
        after, before = (timedelta(days=3 if when.weekday() == edge else 1) for edge in (4, 0))
        places |= {"last working": when.hour} if (when + after).month != when.month else {}
        places |= {"first working": when.hour} if (when - before).month != when.month else {}
    return places


class Grid(NamedTuple):
    """Some series. For a share, `level` times `rows` is a count."""

    level: Array  # NaN where there is none
    rows: Array
    is_share: Array
    may_be_steady: Array  # whether a count may follow a schedule, and so vary less than chance would make it
    clump: Array  # how many rows come together as if they were one, as those of an order do. 0 if it is not known
    if_empty: Array  # the least score of a period that has no such rows

    def take(self, positions: Array) -> Self:
        return type(self)(*(each[positions] for each in self))

    def has_fixed_rows(self) -> Array:
        """Whether the last periods all had the same number of rows, as a schedule gives."""
        return (self.rows[:, -1 - _RECENT :] == self.rows[:, -1:]).all(axis=1)

    def change(self, usual: Array, periods: slice = slice(None)) -> Array:
        """How far each level is from the usual one: in log odds for a share. Half a row is added to each count."""
        level, n = self.level[:, periods], self.rows[:, periods]
        odds = (level * n + 0.5) * ((1 - usual) * n + 0.5) / (((1 - level) * n + 0.5) * (usual * n + 0.5))
        return np.where(self.is_share[:, None], np.log(odds), level - usual)

    def chance(self, usual: Array) -> Array:
        """The deviation of each share, if its rows were drawn at random. It is infinite for an average."""
        p = np.clip(self.level, 1e-12, 1 - 1e-12)
        deviance = 2 * self.rows * (p * np.log(p / usual) + (1 - p) * np.log((1 - p) / (1 - usual)))
        return np.where(self.is_share[:, None], np.sqrt(np.maximum(deviance, 1e-12)), np.inf)

    def distance(self, usual: Array) -> Array:
        """How far each level lies above the usual one, on a scale that suits periods of any number of rows."""
        of_averages = abs(self.level - usual) * np.sqrt(np.minimum(self.rows, 10))
        return np.sign(self.level - usual) * np.where(self.is_share[:, None], self.chance(usual), of_averages)


class Scores(NamedTuple):
    score: Array  # of each period
    usual: Array  # for each series, the level that was expected in the last period
    change: Array  # and how far that period is from the nearest level that could be expected
    noise: Array
    reference: Array  # which periods showed what is normal
    is_weekly: Array


def quantile(values: Array, share: float) -> Array:
    """Of each row, without its NaNs. NumPy's own `nanquantile` works through the rows one at a time."""
    ordered = np.sort(values, axis=1)
    place = share * np.maximum((~np.isnan(values)).sum(axis=1) - 1, 0)
    low, rows = place.astype(int), np.arange(len(values))
    return ordered[rows, low] + (place - low) * (ordered[rows, np.ceil(place).astype(int)] - ordered[rows, low])


def usual_levels(grid: Grid, calendar: Calendar, reference: Array) -> tuple[Array, Array]:
    """The level to expect in each period, and whether each series has a level of its own for each weekday."""
    known = np.where(reference, grid.level, np.nan)
    flat = np.repeat(quantile(known, 0.5)[:, None], known.shape[1], axis=1)
    weekly, most = flat.copy(), 0
    for slot in np.unique(calendar.slots):
        columns = calendar.slots == slot
        counts = (~np.isnan(known[:, columns])).sum(axis=1)
        weekly[:, columns] = np.where(counts >= 3, quantile(known[:, columns], 0.5), flat[:, 0])[:, None]
        most = max(most, counts.max(initial=0))
    gaps = [quantile(np.where(reference, abs(grid.change(each)), np.nan), 0.9) for each in (weekly, flat)]
    # A median of few values fits them too well, so the weekdays must do clearly better.
    is_weekly = gaps[0] * (1.15 + 1.5 / max(most, 1)) < gaps[1]
    return np.where(is_weekly[:, None], weekly, flat), is_weekly


def score(grid: Grid, calendar: Calendar, reference: Array, least_noise: Array, is_bursty: Array = False) -> Scores:
    """Earlier faults are left out of the `reference`, except in series for which bursts may be normal."""
    reference = reference & ~np.isnan(grid.level)
    usual, is_weekly = usual_levels(grid, calendar, reference)
    usual = _away_from_ends(grid, usual, reference)
    change, chance = grid.change(usual), grid.chance(usual)
    beyond_chance = abs(change) * np.sqrt(np.maximum(0, 1 - _CHANCE / chance**2))
    # Where few rows are expected, a period with none says nothing about how far the count may rise.
    beyond_chance[grid.is_share[:, None] & (change < 0) & (change[:, -1:] > 0) & (usual * grid.rows < 10)] = 0

    def spread(values: Array, periods: Array, tail: bool = True) -> Array:
        """The standard deviation that the bulk of the values implies, or their tail if that is longer."""
        known = np.where(periods, values, np.nan)
        return np.fmax(quantile(known, 0.75) / 1.15, quantile(known, 0.96) / 2.05 if tail else 0)

    rough = np.maximum(spread(abs(change), reference, tail=False), _LEAST_NOISE)[:, None]
    is_bad = (np.minimum(abs(change) / rough, 2 * chance) > _BAD_PERIOD) & (abs(change) > 0.6)
    # An average with a long tail, such as visibility, has days of every degree. A fault lies apart from all of those.
    ordered = np.sort(np.where(reference, abs(change), np.nan), axis=1)
    is_apart = (ordered[:, 1:] > 3.5 * ordered[:, :-1]) & (ordered[:, 1:] > np.maximum(0.6, _BAD_PERIOD * rough / 2))
    first_apart = np.where(is_apart, ordered[:, 1:], np.inf).min(axis=1)[:, None]
    reference = reference & ~np.where(
        grid.is_share[:, None], is_bad & ~np.reshape(is_bursty, (-1, 1)), abs(change) >= first_apart
    )
    count = reference.sum(axis=1)
    doubt = (1 + (10 / np.maximum(count, 1)) ** 2 / 2) * np.where(is_weekly, 1.25, 1)
    own_noise = spread(beyond_chance, reference) * doubt
    noise = np.fmax(own_noise, np.maximum(least_noise, _LEAST_NOISE))[:, None]
    # An average of fewer rows is noisier.
    of_few = (spread(abs(change) * np.sqrt(grid.rows), reference) * doubt)[:, None] / np.sqrt(grid.rows)
    noise = np.where(grid.is_share[:, None], noise, np.maximum(noise, of_few))
    steadiness = spread(chance, reference) * doubt
    steadiness = np.where(grid.may_be_steady & (steadiness < _SCHEDULED), np.maximum(steadiness, _STEADIEST), 1)

    last = change[:, -1]
    nearest = _from_nearest(last, _other_levels(np.where(reference, change, np.nan), change, calendar))
    kept = np.ones_like(change)
    kept[:, -1] = np.nan_to_num(nearest / last)
    found = kept / np.sqrt((steadiness[:, None] / chance) ** 2 + (noise / change) ** 2)
    found = np.minimum(found, chance / np.sqrt(grid.clump)[:, None])
    distance = grid.distance(usual) * np.sign(last)[:, None]
    is_new = distance >= _PRECEDENT * quantile(np.where(reference, distance, np.nan), 0.98)[:, None]
    found = np.where(is_new & (count >= LEAST_POINTS)[:, None], np.nan_to_num(found), 0)
    found = np.maximum(found, grid.if_empty[:, None] * (grid.level == 0))
    return Scores(found, usual[:, -1], nearest, own_noise, reference, is_weekly)


def by_record(grid: Grid, reference: Array) -> Array:
    """A score for rare shares that lie far above nearly all the earlier ones.

    A rare share's odds swing widely from one period to the next. `score` allows for that, and so would excuse a rise
    from 1% to 10%, however many rows there are.
    """
    highest = np.maximum(quantile(np.where(reference, grid.level, np.nan), 0.98), 1 / quantile(grid.rows, 0.5))
    is_known = (highest < _RARE) & (reference.sum(axis=1) >= 3 * LEAST_POINTS)
    is_record = is_known[:, None] & (grid.level > _RECORD * highest[:, None])
    return np.where(is_record, 1.4 * grid.chance(highest[:, None]), 0)  # it is measured from the edge, not the middle


def _away_from_ends(grid: Grid, usual: Array, reference: Array) -> Array:
    """A share that is usually 0 or 1 still has a small chance of being otherwise, which its whole past gives."""
    rows = np.where(reference, grid.rows, 0)
    total, one_row = rows.sum(axis=1), reference.sum(axis=1) / rows.sum(axis=1)
    low, high = (
        np.minimum((np.minimum(np.nan_to_num(share) * rows, 2).sum(axis=1) + 0.5) / (total + 1), one_row / 2)[:, None]
        for share in (grid.level, 1 - grid.level)
    )
    return np.where(grid.is_share[:, None], np.clip(usual, low, 1 - high), usual)


def _other_levels(normal: Array, change: Array, calendar: Calendar) -> list[Array]:
    """Further changes from the usual level that would be no surprise. NaN stands for none."""
    found = [quantile(normal[:, calendar.oldest], 0.5), quantile(normal[:, -1 - _RECENT : -1], 0.5)]
    if len(calendar.same_slot) > 0:  # with few weeks, this is all that is known of the weekday
        known = change if len(calendar.same_slot) < 3 else normal
        found.append(quantile(known[:, calendar.same_slot], 0.5))
    side = np.sign(change[:, -1:])
    for columns in calendar.same_day:  # only what every earlier month did is a monthly rhythm
        least = np.min(side * change[:, columns], axis=1)
        found.append(side[:, 0] * np.maximum(least, 0) if len(columns) > 1 else np.zeros(len(change)))
    return found


def _from_nearest(change: Array, others: Sequence[Array]) -> Array:
    levels = np.nan_to_num([np.zeros_like(change), *others])
    return change - np.clip(change, levels.min(axis=0), levels.max(axis=0))


def trailing(holds: Array) -> Array:
    """True in the unbroken run of true values with which each row ends."""
    return np.logical_and.accumulate(holds[:, ::-1], axis=1)[:, ::-1]


def past_gaps(levels: Array) -> Array:
    """True where a series was 0 and came back. A gap that still goes on is no precedent for itself."""
    return (levels == 0) & ~trailing(levels == 0)
