"""The strategy that needs no tuning: how wide a band to put around the baseline's forecast."""

import math
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from rowcall.history.strategies.baseline import Baseline, median
from rowcall.history.strategies.strategy import Judgement, Point, Strategy, outside

LEAST_POINTS = 7
NARROWEST = 3.0  # deviations
WIDEST = 5.0  # deviations
LARGE_CHANGE = 0.22  # of the expected value
RHYTHM_CHANGE = 0.18  # of the expected value
NO_CHANGE = 0.001  # of the expected value
SLOT = 0.7


class Auto(Strategy):
    """Follows rhythm, trend and changes of level, and takes its band from how well it forecast the past."""

    def lookback(self, hourly: bool) -> int:
        return 3 * 7 * 24 if hourly else 10 * 7

    def _judge(self, past: Sequence[Point], at: datetime, value: float) -> Judgement:
        if len(past) < LEAST_POINTS:
            return Judgement(needed=LEAST_POINTS - len(past))
        baseline = Baseline(past, at)
        if baseline.hourly and baseline.times[0] > -1:
            return Judgement(needed=max(1, round((1 + baseline.times[0]) / baseline.step)))
        likely = baseline.expectations()
        expected = likely[0]
        width = _width(baseline, expected)
        # Just after a change of level, a return to the old one is no anomaly.
        former = baseline.expectations(windows=2)[0]
        if abs(former - expected) > width / 2:
            likely.append(former)
        low, high = min(likely) - width, max(likely) + width
        if value >= 0 and min(baseline.values) >= 0:
            low, expected, high = max(low, 0.0), max(expected, 0.0), max(high, 0.0)
        return Judgement(outside(value, low, high), low, high, expected)


def _width(baseline: Baseline, expected: float) -> float:
    """How far from the expected value the band reaches."""
    size = abs(expected)
    misses = baseline.misses(168 if baseline.hourly else 56)
    errors = [(slot, abs(value - forecast)) for slot, value, forecast in misses]
    grain = _grain(baseline, size, [error for _, error in errors])
    if baseline.scales:
        errors = [(slot, abs(value / forecast - 1) * size) for slot, value, forecast in misses if forecast > 0]
    deviation = _deviation([error for _, error in errors])
    alike = [error for slot, error in errors if slot == baseline.slot]
    if len(alike) >= 5:
        deviation = max(deviation, SLOT * _deviation(alike))

    noise = max(NARROWEST * deviation, min(WIDEST * deviation, LARGE_CHANGE * size))
    drift = baseline.slope * baseline.step
    swings = sorted(abs(later - earlier - drift) for earlier, later in pairwise(baseline.values[-57:]))
    rhythm = min(2 * swings[int(0.8 * len(swings))], RHYTHM_CHANGE * size)
    trifle = min(NO_CHANGE * size, abs(drift) / 2 or math.inf)
    return max(noise, rhythm, grain, trifle)


def _deviation(errors: Sequence[float]) -> float:
    """The standard deviation that the median error implies, raised a little where there are few errors."""
    return 1.4826 * median(errors) * (1 + 2 / len(errors)) if errors else 0.0


def _grain(baseline: Baseline, size: float, errors: Sequence[float]) -> float:
    """Room for small jumps that keep recurring, as in a count that is often 0 or a share that is often 1."""
    if baseline.counts:
        small = 3 * math.sqrt(size + 1)
    else:
        small = 0.01 if all(0 <= value <= 1 for value in baseline.values) else 0.01 * size
    return min(2 * sorted(errors)[-3], small)
