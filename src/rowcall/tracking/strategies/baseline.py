"""Splits a metric's past into seasonality, trend, level and noise. It uses medians, so outliers have no effect."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from rowcall.tracking.strategies.strategy import Point

Forecast = tuple[int, float, float]

_DAY = timedelta(days=1)
_WEEK = 7
_HOURLY = 0.75  # runs that are fewer days apart than this have a daily cycle
FREQUENT = 0.5 / 24  # for runs that are closer still, such as a stream's batches, only the latest level counts
_MAX_FORECASTS = 168
_SMALL_COUNT = 10
_TREND_AGREEMENT = 0.8


class Baseline:
    """A forecast for the time `at`, from earlier points. Time is counted in days, with `at` as 0.

    A slot is a position in the seasonal cycle, such as Mondays. If the metric is never negative and stays well above
    zero, a slot's effect multiplies the level (`is_multiplicative`). Otherwise it is added to the level.
    """

    def __init__(self, past: Sequence[Point], at: datetime) -> None:
        self.times = [(when - at) / _DAY for when, _ in past]
        self.values = [value for _, value in past]
        timestamps = [*(when for when, _ in past), at]
        self.step = _step(timestamps)
        self.hourly = self.step < _HOURLY
        self.is_count = all(value >= 0 and value.is_integer() for value in self.values)
        self.window = 13 if self.hourly else 7
        *self.slots, self.slot = self._slots(timestamps)

        rough = self._weekly_levels()
        self.is_multiplicative = min(self.values) >= 0 and median(rough) > (_SMALL_COUNT if self.is_count else 0)
        self.neutral = 1.0 if self.is_multiplicative else 0.0
        self.own_effects = [self._remove(value, level) for value, level in zip(self.values, rough, strict=True)]
        self.effects: dict[int, list[float]] = defaultdict(list)
        for slot, effect in zip(self.slots, self.own_effects, strict=True):
            if effect is not None:
                self.effects[slot].append(effect)

        self.median_effects = {slot: median(effects) for slot, effects in self.effects.items()}
        levels = [
            self._remove(x, self.median_effects.get(slot, self.neutral))
            for x, slot in zip(self.values, self.slots, strict=True)
        ]
        levels_or_rough = [guess if level is None else level for level, guess in zip(levels, rough, strict=True)]
        self.slope = self._slope(levels_or_rough)
        self.levels = [level - self.slope * time for level, time in zip(levels_or_rough, self.times, strict=True)]

    def expectations(self, window: int) -> list[float]:
        """The expected value, from the level of the latest points. Alternatives follow if its slot has few points."""
        level = median(self.levels[-window:])
        seen = self.effects.get(self.slot) or [self.neutral]
        others = [] if len(seen) > 2 else seen if len(seen) == 2 else [self.neutral]
        return [self._apply(level, effect) for effect in (median(seen), *others)]

    def forecasts(self) -> list[Forecast]:
        """The slot, value and forecast of each of the latest points. No point is used for its own forecast."""
        found = []
        for index in range(max(1, len(self.values) - _MAX_FORECASTS), len(self.values)):
            slot, own = self.slots[index], self.own_effects[index]
            others = self.effects[slot].copy()
            if own is not None:
                others.remove(own)
            level = median(self.levels[max(0, index - self.window) : index]) + self.slope * self.times[index]
            found.append((slot, self.values[index], self._apply(level, median(others) if others else self.neutral)))
        return found

    def similar_slots(self) -> set[int]:
        """The slots whose factor is between half and twice that of the slot being judged."""
        own = self.median_effects.get(self.slot, self.neutral)
        return {slot for slot, effect in self.median_effects.items() if own / 2 <= effect <= own * 2}

    def _slots(self, timestamps: Sequence[datetime]) -> list[int]:
        """For hourly runs, the slot is just the hour until this hour has been seen on this kind of day."""
        slots = slots_of(timestamps)
        return [when.hour for when in timestamps] if self.hourly and slots[-1] not in slots[:-1] else slots

    def _weekly_levels(self) -> list[float]:
        """A first guess at each point's level: the median of its week, tilted by the trend."""
        slope = self._slope(self.values)
        flat = [value - slope * time for value, time in zip(self.values, self.times, strict=True)]
        size = len(set(self.slots)) if not self.hourly else round(_WEEK / self.step)
        levels: list[float] = []
        for start in range(0, len(flat), size):
            whole_week = flat[max(0, min(start, len(flat) - size)) : start + size]
            levels += [median(whole_week)] * min(size, len(flat) - start)
        return [level + slope * time for level, time in zip(levels, self.times, strict=True)]

    def _slope(self, values: Sequence[float]) -> float:
        """The daily change between points of one slot, if nearly all of the latest such changes go the same way."""
        points = list(zip(self.times, values, strict=True))
        latest: dict[int, tuple[float, float]] = {}
        pairs = []
        for slot, point in zip(self.slots, points, strict=True):
            if slot in latest:
                pairs.append((latest[slot], point))
            latest[slot] = point
        if len(latest) == 1:  # With no seasonality, points further apart show a trend better.
            pairs = list(zip(points, points[min(_WEEK, len(points) // 3) :], strict=False))
        elif len(pairs) < self.window:
            # With so few pairs, use neighbours. Only equal steps distinguish a trend from a decline within the week.
            steps = _slopes(list(pairwise(points)))
            slope = median(steps)
            return slope if all(abs(step - slope) < abs(slope) for step in steps) else 0.0
        slopes = _slopes(pairs[-(168 if self.hourly else 28) :])
        slope = median(slopes)
        return slope if sum(change * slope > 0 for change in slopes) >= _TREND_AGREEMENT * len(slopes) else 0.0

    def _remove(self, value: float, part: float) -> float | None:
        if not self.is_multiplicative:
            return value - part
        return ratio(value, part)

    def _apply(self, level: float, effect: float) -> float:
        return level * effect if self.is_multiplicative else level + effect


def slots_of(timestamps: Sequence[datetime]) -> list[int]:
    """The slot of each time: its weekday, or for hourly runs its hour of a weekday, a Saturday or a Sunday."""
    step = _step(timestamps)
    if step < FREQUENT:
        return [0] * len(timestamps)
    if step < _HOURLY:
        return [when.hour + 24 * max(0, when.weekday() - 4) for when in timestamps]
    return [when.weekday() if step < _WEEK else 0 for when in timestamps]


def _step(timestamps: Sequence[datetime]) -> float:
    return median([(later - earlier) / _DAY for earlier, later in pairwise(timestamps)])


def _slopes(pairs: Sequence[tuple[tuple[float, float], tuple[float, float]]]) -> list[float]:
    return [(later - earlier) / (end - start) for (start, earlier), (end, later) in pairs]


def ratio(value: float, base: float) -> float | None:
    """The value divided by the base, or None if the base is not positive or is negligible beside the value."""
    return value / base if base > abs(value) * 1e-15 else None


def median(values: Sequence[float]) -> float:
    """The `statistics` module has one too, but importing it takes longer than many judgements."""
    ordered = sorted(values)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
