"""The strategy that needs no tuning. It decides how wide a band to put around the baseline's forecast."""

import math
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from rowcall.tracking.strategies.baseline import FREQUENT, Baseline, Forecast, median, ratio
from rowcall.tracking.strategies.strategy import Judgement, Point, Strategy, outside

LEAST_POINTS = 7
_MIN_SIMILAR = 6

# In standard deviations. Counts and amounts spike upwards more than they dip, and lost data shows as a dip.
_NARROWEST = 3.5
_NARROWEST_DIP = 1.75  # normal noise falls further on 4% of days
_NARROWEST_SPIKE = 4.5
_WIDEST = 5.0

# As shares of the expected value.
_LARGE_CHANGE = 0.22
_RHYTHM_CHANGE = 0.2
_SMALL_CHANGE = 0.01
_NO_CHANGE = 0.001


class Auto(Strategy):
    """Follows rhythm, trend and changes of level, and takes its band from how well it forecast the past."""

    def lookback(self, hourly: bool) -> int:
        # Three weeks are the fewest in which one odd Sunday noon is outvoted.
        return 3 * 7 * 24 if hourly else 8 * 7

    def _judge(self, past: Sequence[Point], at: datetime, value: float) -> Judgement:
        if len(past) < LEAST_POINTS:
            return Judgement(needed=LEAST_POINTS - len(past))
        baseline = Baseline(past, at)
        if baseline.hourly and baseline.step >= FREQUENT and baseline.times[0] > -1:
            return Judgement(needed=max(1, round((1 + baseline.times[0]) / baseline.step)))
        likely = baseline.expectations(baseline.window)
        expected = likely[0]
        forecasts = baseline.forecasts()
        below, above = _band_widths(baseline, forecasts, abs(expected))
        low, high = min(likely) - below, max(likely) + above
        # Just after a change of level, a return to the old one is no anomaly.
        former = baseline.expectations(2 * baseline.window + 1)[0]
        if abs(former - expected) > below / 2:
            below, above = _band_widths(baseline, forecasts, abs(former))
            low, high = min(low, former - below), max(high, former + above)
        # Show no negative count and no share above 1.
        least = 0.0 if min(value, *baseline.values) >= 0 else -math.inf
        most = 1.0 if least == 0 and max(value, low, *baseline.values) <= 1 else math.inf
        low, high, expected = (min(max(edge, least), most) for edge in (low, high, expected))
        return Judgement(outside(value, low, high), low, high, expected)


def _band_widths(baseline: Baseline, forecasts: Sequence[Forecast], size: float) -> tuple[float, float]:
    """How far the band reaches below and above an expected value of this size."""
    errors = [abs(value - forecast) for _, value, forecast in forecasts]
    deviation = _deviation(_scaled_errors(baseline, forecasts, size) if baseline.is_multiplicative else errors)
    drift = baseline.slope * baseline.step
    swings = sorted(abs(later - earlier - drift) for earlier, later in pairwise(baseline.values))
    least = max(
        min(_WIDEST * deviation, _LARGE_CHANGE * size),
        # A metric with large regular swings also has holidays and busy spells, which cannot be forecast.
        min(2 * swings[int(0.8 * len(swings))], _RHYTHM_CHANGE * size),
        # Even a constant may move slightly, but a total that always grows must not stop growing.
        min(_NO_CHANGE * size, abs(drift) / 2 or math.inf),
        1e-9 * max(size, abs(drift)),
    )
    # Small jumps that have come three times are normal, as in a count that is often 0 or a share often 1.
    jump = min(2 * sorted(errors)[-3], _small_jump(baseline, size))
    if not baseline.is_multiplicative:
        return (max(least, jump, _NARROWEST * deviation),) * 2
    dip = min(jump, max(_LARGE_CHANGE * size, 2 / 3 * jump))
    return max(least, dip, _NARROWEST_DIP * deviation), max(least, jump, _NARROWEST_SPIKE * deviation)


def _scaled_errors(baseline: Baseline, forecasts: Sequence[Forecast], size: float) -> list[float]:
    """Past errors, scaled to this expected size. Quiet days are noisier, so similar slots are preferred."""
    ratios = ((slot, ratio(value, forecast)) for slot, value, forecast in forecasts)
    scaled = [(slot, abs(each - 1) * size) for slot, each in ratios if each is not None]
    slots = baseline.similar_slots()
    similar = [error for slot, error in scaled if slot in slots]
    return similar if len(similar) >= _MIN_SIMILAR else [error for _, error in scaled]


def _deviation(errors: Sequence[float]) -> float:
    """The standard deviation that the median error implies, raised a little where there are few errors."""
    return 1.4826 * median(errors) * (1 + 2 / len(errors)) if errors else 0.0


def _small_jump(baseline: Baseline, size: float) -> float:
    """Chance variation in a count, a percentage point of a share, or else a hundredth of the value."""
    if baseline.is_count:
        return 3 * math.sqrt(size + 1)
    return _SMALL_CHANGE * (1 if all(0 <= value <= 1 for value in baseline.values) else size)
