"""Follows a change of level from run to run, so that `auto` never silently takes a fault for the new normal.

Each run stores how its value was classified, as a `Change`. Runs with a gross change are left out of later baselines,
so they fail for as long as the change lasts. Runs with a smaller change stay in, and the run at which they have moved
the baseline reports a new level.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Literal, NamedTuple

from rowcall.tracking.strategies import Judgement, Strategy
from rowcall.tracking.strategies.auto import LEAST_POINTS
from rowcall.tracking.strategies.baseline import slots_of
from rowcall.tracking.strategies.strategy import Point, outside

_GROSS = 2.0  # the factor at which a change is gross
_STILL_GROSS = 1.5  # the factor at which it stays gross. It is lower, since a halved value varies around a half
LASTING = 4  # the number of runs after which a smaller change may become the new level
_SHIFTED_REACH = 0.2  # the least half-width of the band after a shift, as a share of the expected value

WEEK = timedelta(days=7)
SPARE_RUNS = 100  # how many runs with no value may be skipped in the search for those that have one


class Change(NamedTuple):
    """How an unusual value was classified, and the time of the first run of that change."""

    what: Literal["small", "gross", "new level", "absent"]
    since: datetime


class Observation(NamedTuple):
    """One number in one earlier run."""

    when: datetime
    value: float | None
    expected: float | None = None
    change: Change | None = None
    written: int = 0
    measured: bool = True  # False where the run had no data, or no such check
    rows: int | None = None  # of its group, where that is known

    @property
    def is_high(self) -> bool:
        return (self.value or 0) > (self.expected or 0)


class Accepted(NamedTuple):
    """A level that began at `since`, and that a user accepted as it was at `until`.

    Earlier values are converted to that level, as `value * factor + shift`. With no factor, they are left out.
    """

    since: datetime
    until: datetime
    factor: float | None = None
    shift: float = 0.0
    written: int = 0
    who: str = ""

    def covers(self, run: Observation) -> bool:
        return run.when <= self.until and run.written < self.written


Earlier = Callable[[datetime], Iterator[Observation]]  # gives the runs before a time, the latest first


class ReferenceRuns(NamedTuple):
    """The earlier runs against which a value is judged."""

    runs: list[Observation]  # oldest first
    gross: Observation | None  # the latest gross run, if its change may still be going on
    shifted: bool  # some values were moved to an accepted level by addition, so their noise may not fit it

    @property
    def points(self) -> list[Point]:
        return [(run.when, run.value) for run in self.runs if run.value is not None]


def reference_runs(earlier: Earlier, accepted: Sequence[Accepted], at: datetime, most: int) -> ReferenceRuns:
    """The `most` latest runs outside gross changes, at the level that was last accepted.

    A gross change is skipped from its first run to its last, with any quiet days between them on which it did not show.
    """
    accepted = [each for each in accepted if each.since <= at]
    runs, gross, shifted, source = list[Observation](), None, False, earlier(at)
    limit = most
    while len(runs) < limit and (run := next(source, None)):
        older = [each for each in accepted if run.when < each.since]
        if older and any(each.factor is None or _count_from(runs, each.since) >= most // 3 for each in older):
            break
        if accepted and any(each.covers(run) for each in accepted if each not in older):
            run = run._replace(change=None)
        skipped = [each.since for each in accepted if each.factor is not None and each.since <= run.when < each.until]
        if skipped:
            source = earlier(min(skipped))
        elif run.change and run.change.what in ("gross", "absent"):
            is_recent = at - run.when <= WEEK or not any(each.value is not None for each in runs)
            if run.change.what == "gross" and is_recent and not (gross or older):
                gross = run
            source = earlier(min(run.change.since, run.when))
        else:
            for each in older if run.value is not None else ():
                run = run._replace(value=(run.value or 0) * (each.factor or 0) + each.shift, change=None)
                shifted = shifted or bool(each.shift)
            runs.append(run)
            limit = min(limit + (not run.measured), most + SPARE_RUNS)
    return ReferenceRuns(_without_short_start(runs[::-1]), gross, shifted)


def _without_short_start(runs: list[Observation]) -> list[Observation]:
    """Drops a short history from before a new level, because a week at each of two levels would look like a trend."""
    for run in reversed(runs):
        if run.change and run.change.what == "new level":
            own = [each for each in runs if each.when >= run.change.since]
            is_short = len(runs) - len(own) < 2 * LEAST_POINTS
            return own if is_short and _count_from(own, run.change.since) >= LEAST_POINTS else runs
    return runs


def judge_with_change(
    strategy: Strategy, usual: ReferenceRuns, at: datetime, value: float
) -> tuple[Judgement, Change | None]:
    """Judge a value, and find the change that it is part of, if any."""
    points, runs = usual.points, [run for run in usual.runs if run.value is not None]
    small = runs[-1].change if runs and runs[-1].change and runs[-1].change.what == "small" else None
    if small:  # in a short history, a few unusual runs would widen the band enough to take them in
        before = [point for point in points if point[0] < small.since]
        is_recent = len(points) - len(before) < LASTING and not strategy.judge(before, at, value).needed
        points = before if is_recent else points
    judgement = strategy.judge(points, at, value)
    if judgement.needed or judgement.expected is None or not math.isfinite(value):
        return judgement, None
    judgement = _widened(judgement, value) if usual.shifted else judgement
    if usual.gross and (lasting := _still_gross(strategy, points, usual.gross, at, value, judgement)):
        return lasting, usual.gross.change
    if not judgement.anomalous:
        return _new_level(strategy, usual, at, value) or (judgement, None)
    # On a kind of day that has never been seen, such as a first weekend, any value may be the usual one.
    *known, slot = slots_of([*(run.when for run in runs), at])
    if slot in known and is_gross(value, judgement):
        return judgement, Change("gross", at)
    continues = small and runs[-1].is_high == (value > (judgement.expected or 0))
    return judgement, small if continues else Change("small", at)


def _still_gross(
    strategy: Strategy, points: Sequence[Point], last: Observation, at: datetime, value: float, judgement: Judgement
) -> Judgement | None:
    """The judgement, if the value continues the gross change of the run `last`."""
    assert last.change
    # During a long fault, the old trend may reach the faulty values. So also judge the value as of the first week.
    first_week = at - (at - last.change.since) // WEEK * WEEK
    if (
        points[-1][0] < first_week < at
        and not is_gross(value, judgement)
        and _ratio(value, last.value or 0) < _STILL_GROSS
    ):
        then = strategy.judge(points, first_week, value)
        judgement = then if is_gross(value, then) else judgement
    expected, is_unbroken = judgement.expected or 0, points[-1][0] < last.when
    lasts = is_gross(value, judgement) or (is_unbroken and _ratio(value, expected) >= _STILL_GROSS)
    return judgement if judgement.anomalous and lasts and last.is_high == (value > expected) else None


def is_gross(value: float, judgement: Judgement) -> bool:
    """Whether the value is far outside the band, and also differs from the expected one in sign or by a factor of 2."""
    if not judgement.anomalous or judgement.low is None or judgement.high is None or judgement.expected is None:
        return False
    if judgement.expected == 0 and abs(value) <= (3 if float(value).is_integer() else 0.01):
        return False  # as in a count or a share that is often 0
    edge = judgement.high if value > judgement.high else judgement.low
    is_far = abs(value - edge) >= min(abs(edge - judgement.expected), abs(edge) or math.inf) / 2
    return is_far and _ratio(value, judgement.expected) >= _GROSS


def acceptance(
    strategy: Strategy, earlier: Iterator[Observation], latest: Observation, judgement: Judgement
) -> Accepted:
    """The level at which the latest run is normal. `judgement` is how it was judged. `earlier` are the runs before."""
    assert latest.change
    accepted = Accepted(latest.change.since, latest.when)
    if latest.value is None or judgement.expected is None or latest.change.what == "absent":
        return accepted._replace(since=latest.when)
    own = list(takewhile(lambda run: run.when >= accepted.since, earlier))
    alone = strategy.judge(ReferenceRuns(own[::-1], None, False).points, latest.when, latest.value)
    if not (alone.needed or alone.anomalous):  # the new level has a past of its own
        return accepted
    if outside(0, judgement.low, judgement.high):
        return accepted._replace(factor=latest.value / judgement.expected)
    return accepted._replace(factor=1.0, shift=latest.value - judgement.expected)


def _new_level(strategy: Strategy, usual: ReferenceRuns, at: datetime, value: float) -> tuple[Judgement, Change] | None:
    """If a value that passes carries on the change of recent unusual runs, the judgement by the old band."""
    flagged: list[Observation] = []
    for run in reversed(usual.runs[-7:]):
        if run.change and run.change.what == "new level":
            break
        flagged += [run] if run.change else []
    recent = [run for run in flagged if run.is_high == flagged[0].is_high]
    if not recent:
        return None
    since, is_high = min(run.change.since for run in recent if run.change), recent[0].is_high
    before = [point for point in usual.points if point[0] < since]
    after = usual.points[len(before) :]

    def is_past(when: datetime, number: float, share: float) -> bool:
        """Whether it lies beyond that share of the way from the old forecast to the old band's edge."""
        old = strategy.judge(before, when, number)
        edge = old.high if is_high else old.low
        if edge is None or old.expected is None:
            return False
        mark = old.expected + share * (edge - old.expected)
        return number > mark if is_high else number < mark

    # Noise takes a level near the band's edge to either side of it, so runs that passed count too.
    has_lasted = is_past(at, value, 0.5) and sum(is_past(*point, 0.5) for point in after) >= LASTING
    if has_lasted or (len(recent) > 1 and is_past(at, value, 1)):
        return strategy.judge(before, at, value).replace(anomalous=False), Change("new level", since)
    return None


def _widened(judgement: Judgement, value: float) -> Judgement:
    assert judgement.low is not None and judgement.high is not None and judgement.expected is not None
    reach = _SHIFTED_REACH * abs(judgement.expected)
    low, high = min(judgement.low, judgement.expected - reach), max(judgement.high, judgement.expected + reach)
    return judgement.replace(anomalous=outside(value, low, high), low=low, high=high)


def _count_from(runs: Sequence[Observation], start: datetime) -> int:
    return sum(run.when >= start and run.value is not None for run in runs)


def _ratio(one: float, other: float) -> float:
    """The larger divided by the smaller. It is infinite if their signs differ, or if only one is 0."""
    if one == other:
        return 1.0
    if not (one and other) or (one > 0) != (other > 0):
        return math.inf
    return max(one / other, other / one)
