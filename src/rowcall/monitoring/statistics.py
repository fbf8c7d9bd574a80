"""The figures of each period of a table: thousands of series, as rows of one matrix."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rowcall.base.documents import Document
from rowcall.base.period import Period
from rowcall.monitoring.measures import COPIED, PICKED, REPEATS, ROWS, SUMS, Measure
from rowcall.tracking.store import digest

Array = Any  # a NumPy array


class Segment(NamedTuple):
    """The rows in which a column has one value."""

    column: str
    value: Any


class Series(NamedTuple):
    measure: Measure
    segment: Segment | None = None  # None for the whole table


class Digest(str):
    """Stands for a value of an identifier, which the history does not hold, until the source shows that value again."""

    __slots__ = ()

    @classmethod
    def of(cls, value: Any) -> "Digest":
        return value if type(value) is cls else cls(digest(value))


class Shift(NamedTuple):
    """From `since` to `until`, the table had a level that is normal from now on. It may concern only one column."""

    since: Period
    until: Period
    column: str | None = None


class OpenFinding(NamedTuple):
    """A gross change that a run reported: the series that shows it, with its usual level and its changed one."""

    series: Series
    usual: float
    level: float
    since: Period
    document: Document


class PeriodStatistics:
    """One period's figures, each at the position that `Statistics.position` gives for its series."""

    def __init__(self, schema: dict[str, str] | None = None) -> None:
        self.values: Array = np.empty(0)  # NaN where a series was not measured
        self.schema = schema  # only where it is the period's own, and not that of a table of many periods
        self.is_stored = False
        # These are set when the period is judged.
        self.usual_schema: dict[str, str] | None = None
        self.open_findings: list[OpenFinding] = []
        self.ended: list[Shift] = []  # long changes that ended in this period


class Layout(NamedTuple):
    """For each series: its kind, and the positions of the series that it depends on. -1 stands for none."""

    what: Array
    is_segment: Array
    whole: Array  # the same measure of the whole table. For a segment's rows, the mark that its column was counted
    rows: Array  # these three give its denominator: the rows, less the nulls (or the copies), less the zeros
    nulls: Array
    zeros: Array
    picked: Array


_OF_ROWS = ("rows", "repeats", "hour", "counted", "picked", "nulls", "lone nulls")
_OF_NONZERO = ("size", "negatives", "rounded", "tiny")


class Statistics:
    def __init__(self, is_watched: Callable[[str], bool] = bool) -> None:
        self.is_watched = is_watched  # of a column's name
        self.series: list[Series] = []
        self.positions: dict[Series, int] = {}
        self.periods: dict[Period, PeriodStatistics] = {}
        self.identifiers: set[str] = set()  # the columns of segments that have more than a few dozen values
        self.private: set[str] = set()  # the columns whose values may be neither shown nor stored
        self.hides_segments = False  # every column is private: segments are watched, but neither named nor stored
        self._values: dict[str, set[Any]] = {}
        self._layout: Layout | None = None
        self.position(ROWS)

    def position(self, measure: Measure, segment: Segment | None = None) -> int:
        series = Series(measure, segment)
        if (found := self.positions.get(series)) is None:
            found = self.positions[series] = len(self.series)
            self.series.append(series)
            if segment:
                self._values.setdefault(segment.column, set()).add(segment.value)
        return found

    def may_list(self, column: str) -> bool:
        """Whether a finding's message may list the column's values."""
        return not self.hides_segments and column not in self.identifiers

    def values_of(self, column: str) -> set[Any]:
        """The values whose rows have been counted."""
        return self._values.get(column, set())

    def neighbours(self, measure: Measure, column: str) -> list[int]:
        """The positions of a measure's series for each segment of a column."""
        whole = Series(Measure("counted", column) if measure == ROWS else measure)
        found = np.flatnonzero(self.layout.is_segment & (self.layout.whole == self.positions[whole])).tolist()
        return [at for at in found if (segment := self.series[at].segment) and segment.column == column]

    def recognise(self, column: str, values: Iterable[Any]) -> None:
        """Put these values of an identifier in the place of their digests."""
        known: dict[Any, Any] = {Digest.of(value): value for value in values}
        renamed = {}
        for at, old in enumerate(self.series):
            if old.segment and old.segment.column == column and old.segment.value in known:
                new = renamed[old] = old._replace(segment=Segment(column, known[old.segment.value]))
                if (twin := self.positions.get(new)) is None:
                    self.series[at], self.positions[new] = new, self.positions.pop(old)
                    continue
                for own in self.periods.values():  # it was stored as it is while the column had few values
                    if max(at, twin) < len(own.values):
                        own.values[twin], own.values[at] = np.fmax(own.values[twin], own.values[at]), np.nan
        for own in self.periods.values():
            own.open_findings = [f._replace(series=renamed.get(f.series, f.series)) for f in own.open_findings]
        self._values[column] = {known.get(value, value) for value in self.values_of(column)}
        self._layout = None

    def put(self, periods: Sequence[Period], positions: Sequence[int], block: Array) -> None:
        """Store a block that has a row for each position and a column for each period."""
        at = np.array(positions, dtype=int)
        for period, column in zip(periods, np.reshape(block, (len(at), len(periods))).T, strict=True):
            own = self.periods[period]
            own.values = np.concatenate([own.values, np.full(len(self.series) - len(own.values), np.nan)])
            own.values[at] = column

    def rows(self, period: Period) -> int:
        own = self.periods.get(period)
        return int(own.values[0]) if own and len(own.values) else 0

    def matrix(self, periods: Sequence[Period]) -> Array:
        """A row for each series and a column for each period. A last row of zeros serves the position -1."""
        found = np.full((len(periods), len(self.series) + 1), np.nan)
        for row, period in zip(found, periods, strict=True):
            values = self.periods[period].values
            row[: len(values)] = values
        found[:, -1] = 0
        found, layout = np.ascontiguousarray(found.T), self.layout
        # What is 0 for the whole table is not measured for segments. Nor is a value that a column does not have.
        counts = np.flatnonzero(layout.is_segment & ~np.isin(layout.what, (*SUMS, "picked")))
        found[counts] = np.where(np.isnan(found[counts]) & (found[layout.whole[counts]] == 0), 0, found[counts])
        return found

    @property
    def layout(self) -> Layout:
        if self._layout is None or len(self._layout.what) != len(self.series):
            self._layout = Layout(*map(np.array, zip(*map(self._depends_on, self.series), strict=True)))
        return self._layout

    def _depends_on(self, series: Series) -> tuple[Any, ...]:
        measure, segment = series

        def at(measure: Measure, segment: Segment | None) -> int:
            return self.positions.get(Series(measure, segment), -1)

        if measure == ROWS:
            return (
                "rows",
                bool(segment),
                at(Measure("counted", segment.column), None) if segment else 0,
                0,
                -1,
                -1,
                at(PICKED, segment),
            )
        left_out = REPEATS if measure == COPIED else Measure("nulls", measure.column)
        nulls = -1 if measure.what in _OF_ROWS else at(left_out, segment)
        zeros = at(Measure("zeros", measure.column), segment) if measure.what in _OF_NONZERO else -1
        return measure.what, bool(segment), at(measure, None), at(ROWS, segment), nulls, zeros, -1
