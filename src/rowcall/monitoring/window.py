"""A period and those before it, as the level of each series: a share of the rows, or an average."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rowcall.base.period import Period
from rowcall.monitoring.measures import EXTREMES, ROWS, SUMS, Measure, plain_spelling
from rowcall.monitoring.scores import Calendar, Grid, past_gaps, quantile, trailing, usual_levels
from rowcall.monitoring.statistics import Array, Series, Shift, Statistics

_LEAST_CUT = 0.3  # of the rows. In fewer, a new value may begin like an old one by chance, as clerk 1 and clerk 12 do
_SELDOM_EMPTY = 0.2


class _Derived(NamedTuple):
    """A share of the table's rows that is worked out from measured series."""

    measure: Measure
    level: Array
    clump: float = 0
    if_empty: float = 0


def _is_sporadic(periods: Sequence[Period]) -> bool:
    """Whether rows come at irregular times, unlike those of a table that is filled on working days or once a month."""
    short, long = np.quantile(np.diff([period.start.timestamp() for period in periods]), [0.2, 0.7])
    return bool(long > 1.5 * short)


class Window:
    """Its series are those of the statistics, and then some that are worked out from them.

    The first is the logarithm of the number of rows. Earlier periods have been moved to any level that was accepted.
    """

    def __init__(self, statistics: Statistics, periods: Sequence[Period], shifts: Sequence[Shift] = ()) -> None:
        self.statistics, self.periods, layout = statistics, periods, statistics.layout
        self.calendar, self.series = Calendar([period.start for period in periods]), list(statistics.series)
        matrix = statistics.matrix(periods)
        self.total, self.what, self.is_segment = matrix[0], layout.what, layout.is_segment
        self.whole = np.where(self.is_segment & (self.what != "rows"), layout.whole, -1)
        values = matrix[layout.rows] - np.nan_to_num(matrix[layout.nulls])
        rows = values - np.nan_to_num(matrix[layout.zeros])
        signs = np.flatnonzero((self.what == "negatives") & ~self.is_segment)
        rows[signs] = np.where(rows[signs] > 0, rows[signs], values[signs])  # a column of zeros has no negative numbers
        rows = np.where(rows > 0, rows, np.nan)
        level, is_share = matrix[:-1] / rows, ~np.isin(self.what, SUMS)
        level[is_share] = np.minimum(level[is_share], 1)
        level[self.what == "length"] = np.log(level[self.what == "length"] + 0.5)
        level[0], rows[0], is_share[0] = np.log(self.total), 1, False
        self.grid = Grid(level, rows, is_share, (self.what == "rows") & is_share, *np.zeros((2, len(level))))
        self._fill_gaps(matrix)
        # A value that is not one of the segments is judged only if it is a category that has vanished.
        self.is_minor = self.is_segment & (self.what == "rows") & (matrix[layout.picked, -1] != 1)
        marks = [statistics.positions.get(Series(Measure("counted", name)), -1) for name in statistics.identifiers]
        self.of_identifier = np.isin(layout.whole, marks)
        self.least_noise = np.zeros(len(level))
        if _is_sporadic(periods):  # the periods with no rows are not here, so the count looks steadier than it is
            self.least_noise[0] = 1 / np.sqrt(np.median(self.total[:-1]))
        for shift in shifts:
            self._apply(shift)
        self.new_values: dict[str, Array] = {}
        self.follows_date: set[str] = set()  # columns with one value a period, such as the month's or a file's name
        self._add([*self._new_values(), *self._empty_hours()])

    def _fill_gaps(self, matrix: Array) -> None:
        """Copies and extreme numbers are counted by segment only in odd periods. The whole table stands in for others.

        Copies are taken to be spread evenly. Extreme numbers may all have been in the segment, as large payments are.
        """
        level, rows = self.grid.level, self.grid.rows
        own = np.flatnonzero(self.is_segment & np.isin(self.what, ("repeats", "copied", *EXTREMES)))
        places, periods = np.nonzero(np.isnan(level[own, :-1]))
        at, whole = (own[places], periods), (self.whole[own[places]], periods)
        rows[at] = np.where(np.isin(self.what[own], EXTREMES)[places], rows[at], rows[whole])
        level[at] = np.minimum(matrix[whole] / rows[at], 1)

    def _apply(self, shift: Shift) -> None:
        """Move the earlier periods of each series that changed to its new level."""
        before = np.array([period < shift.since for period in self.periods])
        during = np.array([shift.since <= period <= shift.until for period in self.periods])
        during[:-1] |= ~before[:-1] & (np.cumsum(~before)[:-1] <= 7)  # the next periods show the level better
        if not (before.any() and during.any()):
            return
        level, slots = self.grid.level, self.calendar.slots
        usual, _ = usual_levels(self.grid, self.calendar, np.broadcast_to(before, level.shape))
        old, new = quantile(usual[:, during], 0.5), quantile(level[:, during], 0.5)
        alike = level[:, like if (like := before & np.isin(slots, slots[during])).sum() >= 4 else before]
        moved = (new > quantile(alike, 0.9)) | (new < quantile(alike, 0.1))
        now = self.grid._replace(level=new[:, None], rows=quantile(self.grid.rows[:, during], 0.5)[:, None])
        size = abs(now.change(old[:, None])[:, 0])
        moved &= size >= np.where(self.grid.is_share, 0.4, 0.2)
        moved &= now.chance(np.clip(old, 1e-4, 1 - 1e-4)[:, None])[:, 0] >= np.where(new * old == 0, 1, 3)
        if shift.column is not None:
            moved &= np.array([each.measure.column == shift.column for each in self.statistics.series])
        old, new = old[:, None], new[:, None]
        share = np.where((old > 0) & (old < 1), np.minimum(level * new / old, 1), new)
        shifted = np.where(self.grid.is_share[:, None], share, level + new - old)
        level[:] = np.where(moved[:, None] & before, shifted, level)
        # The noise of the old level says little about that of the new one.
        self.grid.may_be_steady[moved], self.least_noise[moved] = False, np.minimum(0.15 * size[moved], 0.3)

    def _clump(self, shares: Array, periods: Array | slice) -> float:
        """By what factor the variance of these shares of the rows has exceeded that of chance. 0 if it has not."""
        counts, total = np.nan_to_num(shares[:, periods] * self.total[periods]), self.total[periods]
        counts = counts[counts.any(axis=1)]
        expected = np.outer(counts.sum(axis=1), total / total.sum())
        factor = ((counts - expected) ** 2 / expected).sum() / max((len(counts) - 1) * (len(total) - 1), 1)
        return float(factor) if factor > 1 else 0

    def _new_values(self) -> Iterator[_Derived]:
        """For each counted column, the share of the rows whose value had hardly been seen before."""
        positions = np.flatnonzero(self.is_segment & (self.what == "rows"))
        shares = self.grid.level[positions]
        is_there = shares > 0
        arrival = trailing(is_there) & ~self.calendar.oldest
        is_new = (is_there & ~arrival).sum(axis=1) < 2
        is_first = (np.cumsum(is_there, axis=1) <= 2) & ~self.calendar.oldest
        counted = self.statistics.layout.whole[positions]
        for mark in np.unique(counted[counted > 0]):
            own, column = is_new & (counted == mark), self.series[mark].measure.column
            earlier = np.nan_to_num(shares[counted == mark, :-1])
            if np.mean(earlier.max(axis=0) == 1) >= 0.9 and len(set(earlier.argmax(axis=0))) > 2:
                self.follows_date.add(column)
            if column in self.statistics.identifiers and Series(Measure("zeros", column)) in self.statistics.positions:
                continue  # serial numbers are new all the time
            self.new_values[column] = positions[own]
            # Where the values are many, rare ones come and go.
            least = np.maximum(0.02, 5 / self.total) if column in self.statistics.identifiers else 0
            # What was new in an earlier period shows how often that happens, even if it has been seen since.
            was_new = (own[:, None] | is_first) & (counted == mark)[:, None] & (shares >= least)
            level = np.where(was_new, shares, 0).sum(axis=0) + self.grid.level[mark]
            yield _Derived(Measure("new values", column), level, self._clump(shares[counted == mark], slice(-1)))
            yield from self._misspelt(mark, positions[own], positions[~is_new & (counted == mark)])

    def _misspelt(self, mark: int, new: Array, known: Array) -> Iterator[_Derived]:
        """Where new values are common, a known one in other letters or cut short is still out of the ordinary."""
        level, column = self.grid.level, self.series[mark].measure.column
        usual = {plain_spelling(self.value(at)) for at in known}
        if respelt := [at for at in new if plain_spelling(self.value(at)) in usual]:
            yield _Derived(Measure("respelt", column), np.nansum(level[respelt], axis=0) + level[mark])
        if np.nansum(level[new, -1]) >= _LEAST_CUT:
            gone = [str(self.value(at)) for at in known if not level[at, -1] > 0]
            texts = {at: text for at in new if isinstance(text := self.value(at), str) and text and level[at, -1] > 0}
            cut = [at for at, text in texts.items() if any(each.startswith(text) for each in gone)]
            if level[cut, -1].sum() >= _LEAST_CUT:
                yield _Derived(Measure("cut", column), np.nansum(level[cut], axis=0) + level[mark])

    def _empty_hours(self) -> Iterator[_Derived]:
        """The spans of hours that are nearly empty, even if the clocks have gone forward or back by an hour."""
        positions = [i for i in np.flatnonzero(self.what == "hour") if not np.isnan(self.grid.level[i, -1])]
        if len(positions) != 24:
            return
        shares, alike = self.grid.level[positions], self.calendar.same_slot
        usual = np.nan_to_num(quantile(shares[:, alike] if len(alike) >= 3 else shares[:, :-1], 0.6))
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
        column, clump = self.series[positions[0]].measure.column, self._clump(shares, alike)
        # Rows in bursts make any share of them likely. Hours that have nearly always had some rows still stand out.
        expected = self.usual_rows(0, len(self.periods) - 1) * np.maximum(1 - least, 0.1)
        surprise = spans(self._surprise_if_empty(shares)) * np.minimum(1, self.total[-1] / expected)
        if_empty = np.sqrt(2 * surprise) * ~past_gaps(found).any(axis=1)
        for i in np.flatnonzero(is_empty):
            measure = Measure("hours", column, (int(first[i]), int(last[i])))
            yield _Derived(measure, np.clip(found[i], 0, 1), clump, if_empty[i])

    def _surprise_if_empty(self, shares: Array) -> Array:
        """For each hour, minus the logarithm of how often it was empty: on all days, or on this day of the week."""
        was_empty, alike = past_gaps(shares), self.calendar.same_slot
        rates = (was_empty.sum(axis=1) + 0.5) / len(self.periods)
        rates = np.maximum(rates, was_empty[:, alike].sum(axis=1) / max(len(alike), 1))
        return np.where(rates < _SELDOM_EMPTY, -np.log(rates), 0)

    def _add(self, derived: Sequence[_Derived]) -> None:
        if derived:
            measures, levels, *others = zip(*derived, strict=True)
            self.series += map(Series, measures)
            what, yes = np.array([measure.what for measure in measures]), np.ones(len(derived), bool)
            more = np.array(levels), np.outer(yes, self.total), yes, what == "hours", *map(np.array, others)
            self.grid = Grid(*map(np.concatenate, zip(self.grid, more, strict=True)))
            self.what, self.is_segment = np.append(self.what, what), np.append(self.is_segment, ~yes)
            self.least_noise = np.append(self.least_noise, np.zeros(len(derived)))
            self.whole = np.append(self.whole, np.full(len(derived), -1))

    def has_only_known_values(self, column: str) -> bool:
        """Whether the last period has nothing in a column but values that were counted in the oldest ones too."""
        if column not in self.new_values:
            return False
        shares = self.grid.level[self.statistics.neighbours(ROWS, column)]
        nulls = self.grid.level[self.statistics.position(Measure("nulls", column)), -1]
        known = np.nansum(shares[(shares[:, self.calendar.oldest] > 0).any(axis=1), -1])
        return bool((1 - nulls - known) * self.total[-1] < 1.5)

    def value(self, position: int) -> Any:
        """The value that marks out the segment of a series."""
        segment = self.series[position].segment
        return segment and segment.value

    def usual_rows(self, position: int, before: int) -> float:
        """The rows of the table (position 0) or of a segment, in periods like the last that come before another."""
        rows = np.nan_to_num((self.grid.level[position] if position else 1) * np.exp(self.grid.level[0]))
        alike = self.calendar.same_slot[self.calendar.same_slot < before]
        return float(np.median(rows[alike] if len(alike) else rows[:before]))
