"""Finds the series whose last period is both unlikely and far from usual, and since when it has been so."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rowcall.base.period import Period
from rowcall.monitoring.measures import ROWS, SUMS, Measure, plain_spelling
from rowcall.monitoring.scores import Calendar, Grid, Scores, quantile, score, trailing, usual_levels
from rowcall.monitoring.statistics import Array, Segment, Series, Shift, Statistics
from rowcall.tracking.strategies.auto import Auto

P = {
    "law": -0.3,
    "gone": -0.3,
    "whole": 1.0,
    "seg": 2.5,
    "vol": 1.0,
    "rows": 3.5,
    "segshare": 0.25,
    "size": 0.25,
    "segsize": 1.3,
    "sib": 1.6,
    "sibq": 0.8,
    "share": 0.45,
    "hours": 1.0,
}

LEAST_ROWS = 0.004  # the share of the table that a finding must be about
_ALARMS = {"low": 1.4, "normal": 1.0, "high": 0.8}  # a factor of the least score
_GROSS = math.log(1.9)
_LAW = 0.002  # a share that is usually this close to 0 or 1 is taken for a rule of the data
_BOTH_WAYS = ("rows", "hours", "negatives", "rounded", "no lower case", "no upper case", *SUMS)  # others must rise
_OF_SEGMENTS = ("rows", "size", "zeros", "negatives", "nulls")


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


class Window:
    """A period and those before it, as the level of each series."""

    def __init__(self, statistics: Statistics, periods: Sequence[Period], shifts: Sequence[Shift] = ()) -> None:
        self.statistics, self.periods, layout = statistics, periods, statistics.layout
        self.calendar, self.series = Calendar([period.start for period in periods]), list(statistics.series)
        matrix = statistics.matrix(periods)
        self.total, self.what, self.is_segment = matrix[0], layout.what, layout.is_segment
        self.whole = np.where(self.is_segment & (self.what != "rows"), layout.whole, -1)
        rows = matrix[layout.rows] - np.nan_to_num(matrix[layout.nulls]) - np.nan_to_num(matrix[layout.zeros])
        rows = np.where(rows > 0, rows, np.nan)
        level, is_share = matrix[:-1] / rows, ~np.isin(self.what, SUMS)
        level[is_share] = np.minimum(level[is_share], 1)
        level[self.what == "length"] = np.log(level[self.what == "length"] + 0.5)
        level[0], rows[0], is_share[0] = np.log(self.total), 1, False
        self.grid = Grid(level, rows, is_share, self.what == "rows")
        # A value that is not one of the segments is judged only if it is a category that has vanished.
        self.is_minor = self.is_segment & (self.what == "rows") & (matrix[layout.picked, -1] != 1)
        marks = [statistics.positions.get(Series(Measure("counted", name)), -1) for name in statistics.identifiers]
        self.of_identifier = np.isin(layout.whole, marks)
        for shift in shifts:
            self._apply(shift)
        self.new_values: dict[str, Array] = {}
        self._add([*self._new_values(), *self._empty_hours()])

    def _apply(self, shift: Shift) -> None:
        """Move the earlier periods of each series that changed to its new level."""
        before = np.array([period < shift.since for period in self.periods])
        during = np.array([shift.since <= period <= shift.until for period in self.periods])
        if not (before.any() and during.any()):
            return
        level, slots = self.grid.level, self.calendar.slots
        usual, _ = usual_levels(self.grid, self.calendar, np.broadcast_to(before, level.shape))
        old, new = quantile(usual[:, during], 0.5), quantile(level[:, during], 0.5)
        alike = level[:, like if (like := before & np.isin(slots, slots[during])).sum() >= 4 else before]
        moved = (new > quantile(alike, 0.9)) | (new < quantile(alike, 0.1))
        size = abs(self.grid._replace(level=new[:, None]).change(old[:, None], slice(-1, None))[:, 0])
        moved &= size >= np.where(self.grid.is_share, 0.4, 0.1)
        if shift.column is not None:
            moved &= np.array([each.measure.column == shift.column for each in self.statistics.series])
        old, new = old[:, None], new[:, None]
        share = np.where((old > 0) & (old < 1), np.minimum(level * new / old, 1), new)
        shifted = np.where(self.grid.is_share[:, None], share, level + new - old)
        level[:] = np.where(moved[:, None] & before, shifted, level)

    def _new_values(self) -> Iterator[tuple[Measure, Array]]:
        """For each counted column, the share of the rows whose value had hardly been seen before."""
        positions = np.flatnonzero(self.is_segment & (self.what == "rows"))
        shares = self.grid.level[positions]
        is_there = shares > 0
        arrival = trailing(is_there) & ~self.calendar.oldest
        is_new = (is_there & ~arrival).sum(axis=1) < 2
        counted = self.statistics.layout.whole[positions]
        for mark in np.unique(counted[counted > 0]):
            own, column = is_new & (counted == mark), self.series[mark].measure.column
            if column in self.statistics.identifiers and Series(Measure("zeros", column)) in self.statistics.positions:
                continue  # serial numbers are new all the time
            self.new_values[column] = positions[own]
            yield Measure("new values", column), np.nansum(shares[own], axis=0) + self.grid.level[mark]
            # Where rare values are common, a known one in other letters is still out of the ordinary.
            usual = {plain_spelling(self.value(at)) for at in positions[~is_new & (counted == mark)]}
            respelt = [at for at in positions[own] if plain_spelling(self.value(at)) in usual]
            if respelt:
                yield Measure("respelt", column), np.nansum(self.grid.level[respelt], axis=0) + self.grid.level[mark]

    def _empty_hours(self) -> Iterator[tuple[Measure, Array]]:
        """The spans of hours that are nearly empty, even if the clocks have gone forward or back by an hour."""
        positions = [i for i in np.flatnonzero(self.what == "hour") if not np.isnan(self.grid.level[i, -1])]
        if len(positions) != 24:
            return
        shares, alike = self.grid.level[positions], self.calendar.same_slot
        usual = np.nan_to_num(quantile(shares[:, alike if len(alike) >= 3 else slice(-1)], 0.6))
        usual = np.fmax(usual, quantile(shares[:, self.calendar.oldest], 0.3))
        first, last = np.triu_indices(24)

        def spans(hourly: Array) -> Array:
            running = np.cumsum(np.concatenate([np.zeros_like(hourly[:1]), hourly]), axis=0)
            return running[last + 1] - running[first]

        least, found = np.min([spans(np.roll(usual, by)) for by in (-1, 0, 1)], axis=0), spans(shares)
        is_empty = (found[:, -1] <= 0.15 * least) & (least * self.total[-1] >= 3) & (usual[first] * usual[last] > 0)
        day = self.periods[-1].start
        if day.weekday() == 6 and day.month in (3, 4, 9, 10):  # where times are local, that night lacks an hour
            is_empty &= (first != last) | (first > 3)
        for i in np.flatnonzero(is_empty):
            span = int(first[i]), int(last[i])
            yield Measure("hours", self.series[positions[0]].measure.column, span), np.clip(found[i], 0, 1)

    def _add(self, derived: Sequence[tuple[Measure, Array]]) -> None:
        if derived:
            self.series += [Series(measure) for measure, _ in derived]
            what, yes = np.array([measure.what for measure, _ in derived]), np.ones(len(derived), bool)
            more = np.array([level for _, level in derived]), np.outer(yes, self.total), yes, what == "hours"
            self.grid = Grid(*map(np.concatenate, zip(self.grid, more, strict=True)))
            self.what, self.is_segment = np.append(self.what, what), np.append(self.is_segment, ~yes)
            self.whole = np.append(self.whole, np.full(len(derived), -1))

    def value(self, position: int) -> Any:
        """The value that marks out the segment of a series."""
        segment = self.series[position].segment
        return segment and segment.value

    def usual_rows(self, segment: Segment | None) -> float:
        """The number of rows that the table or a segment has in periods like the last."""
        share = self.grid.level[self.statistics.positions[Series(ROWS, segment)]] if segment else 1
        rows, alike = np.nan_to_num(share * np.exp(self.grid.level[0])), self.calendar.same_slot
        oldest = alike[self.calendar.oldest[alike]]
        return float(
            np.median(
                rows[
                    oldest
                    if len(oldest) >= 3 and abs(np.log(np.median(rows[oldest] + 1) / np.median(rows[alike] + 1))) > 0.4
                    else alike
                    if len(alike)
                    else slice(-1)
                ]
            )
        )


def signals(window: Window, sensitivity: str, is_filling: bool) -> tuple[list[Signal], int]:
    """The unusual series, and the number of series that were judged."""
    grid, what = window.grid, window.what
    is_judged = np.where(window.is_segment, np.isin(what, _OF_SEGMENTS), ~np.isin(what, ("hour", "counted")))
    is_judged &= ~np.isnan(grid.level[:, -1])
    minor = np.flatnonzero(window.is_minor)
    is_judged[minor] &= (grid.level[minor, -1] == 0) & ~window.of_identifier[minor]
    # Among more series, chance alone gives a higher top score. So the table as a whole has one budget of false alarms.
    least = _ALARMS[sensitivity] * math.sqrt(2 * math.log(max(is_judged.sum(), 100) / 0.1))

    oldest, alike = window.calendar.oldest, window.calendar.same_slot
    varies = np.flatnonzero(is_judged & (np.fmin.reduce(grid.level, axis=1) < np.fmax.reduce(grid.level, axis=1)))
    starts = [oldest, *[alike[:3]] * bool(len(alike))]
    levels = [quantile(grid.level[varies][:, columns], 0.5) for columns in starts]
    far = varies[np.any([np.isnan(usual) | _is_large(window, varies, usual) for usual in levels], axis=0)]

    # A segment can be no steadier than the whole table, in which storms and the like have had more chances to show.
    wholes = np.unique(window.whole[far][window.whole[far] >= 0])
    noise = np.zeros(len(what) + 1)
    part = grid.take(wholes)
    noise[wholes] = score(part, window.calendar, _before_run(part, window.calendar), np.zeros(len(wholes))).noise
    found = list(_signals(window, far, np.nan_to_num(noise[window.whole[far]]), least))
    return [each for each in found if _holds(window, each, is_filling)], int(is_judged.sum())


def _is_large(window: Window, positions: Array, usual: Array) -> Array:
    grid, what, is_segment = window.grid.take(positions), window.what[positions], window.is_segment[positions]
    change, gap = grid.change(usual[:, None], slice(-1, None))[:, 0], abs(grid.level[:, -1] - usual)
    least_rows = np.maximum(
        np.where(grid.may_be_steady | ~grid.is_share, 0.9, 1.8), LEAST_ROWS * window.total[-1] * (1 + is_segment)
    )
    least_change = np.select(
        [positions == 0, what == "length", what == "size"],
        [np.where(change < 0, 0.25, 0.35), 0.15, np.where(is_segment, P["segsize"], P["size"])],
        P["share"],
    )
    return (
        (abs(change) >= least_change)
        & ((change > 0) | np.isin(what, _BOTH_WAYS))
        & ((positions == 0) | (np.where(grid.is_share, gap, 1) * grid.rows[:, -1] >= least_rows))
        & (~is_segment | ~grid.is_share | (what == "rows") | (gap >= P["segshare"]))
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


def _signals(window: Window, positions: Array, least_noise: Array, least: float) -> Iterator[Signal]:
    grid, calendar = window.grid.take(positions), window.calendar
    reference = _before_run(grid, calendar)
    for attempt in range(4):
        scores = score(grid, calendar, reference, least_noise)
        is_law = grid.is_share & (np.minimum(scores.usual, 1 - scores.usual) < _LAW) & (scores.noise < 0.1)
        bar = _least_scores(window, positions, scores.usual, is_law, least)
        nearest = _moved(grid, scores)
        is_found = (scores.score[:, -1] >= bar) & _is_large(window, positions, nearest)
        # A run counts from the first period that was itself unusual. A slow drift has none, and is judged again.
        in_run = np.logical_or.accumulate(~reference & (scores.score >= bar[:, None]), axis=1)
        in_run[:, -1] = True
        is_settled = (in_run == (~reference & ~np.isnan(grid.level)) | in_run).all(axis=1)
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
    kept = scores.change / grid.change(scores.usual[:, None], slice(-1, None))[:, 0]
    return grid.level[:, -1] + (scores.usual - grid.level[:, -1]) * np.nan_to_num(kept)


def _least_scores(window: Window, positions: Array, usual: Array, is_law: Array, least: float) -> Array:
    """Real data has long tails, so more is asked of a series that varies, and still more of a segment's."""
    what, is_segment = window.what[positions], window.is_segment[positions]
    is_gone = (window.grid.level[positions, -1] == 0) & (usual >= 0.03)
    extra = np.select(
        [np.isin(what, ("rows", "hours")) & is_gone, what == "rows", what == "hours", is_segment, is_law],
        [P["gone"], P["vol"], P["hours"], P["seg"], P["law"]],
        P["whole"],
    )
    return np.where(positions == 0, P["rows"], least + extra)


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
    change = grid.change(usual)
    sizes = np.where(grid.is_share[:, None], grid.chance(usual), abs(change) * np.sqrt(np.minimum(grid.rows, 10)))
    is_alike = (change * change[0, -1] > 0) | ~grid.is_share[:, None]
    sizes = np.nan_to_num(sizes * is_alike)
    largest = sizes[1:][np.array(positions, dtype=int) != signal.position, : signal.start].max(axis=0, initial=0)
    return bool(sizes[0, -1] >= P["sib"] * np.quantile(largest, P["sibq"]))


def _holds(window: Window, signal: Signal, is_filling: bool) -> bool:
    """The further tests that some series must pass."""
    measure, segment = signal.series
    level = window.grid.level[signal.position, -1]
    if is_filling and (measure.what in ("rows", "hours") or not (signal.is_law or signal.is_gross)):
        return not segment and measure == ROWS and level > signal.usual  # the morning is not like the whole day
    if measure.what == "new values" and measure.column in window.statistics.identifiers:
        return bool(level - signal.usual >= 0.02)
    if segment and not _stands_out(window, signal):
        return False
    if measure == ROWS and segment:  # its share also moves when the other segments do
        factor = (level * window.total[-1] + 0.1) / (window.usual_rows(segment) + 0.1)
        return bool(factor < 0.7 if level < signal.usual else factor > 1.4)
    if measure == ROWS:
        earlier = zip(window.periods[: -signal.run], np.exp(window.grid.level[0]).round().tolist(), strict=False)
        past = [(period.start, rows) for period, rows in earlier]
        return Auto().judge(past, window.periods[-1].start, float(window.total[-1])).anomalous
    return True
