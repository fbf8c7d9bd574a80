"""How large a change must be, and how high its score, for a series to count as unusual."""

import numpy as np

from rowcall.monitoring.measures import EXTREMES, ONE_ROW, SUMS, least_share
from rowcall.monitoring.statistics import Array
from rowcall.monitoring.window import Window

OF_SHAPE = ("length", "short", "long", "no lower case", "no upper case", "not ascii")
OF_DAMAGE = ("nulls", "zeros", "negatives", "placeholders", "minus ones", "padded")
OF_EVERY_ROW = ("copied", *EXTREMES)  # a segment is judged on these only if they count all of its rows
# Real events break these laws.
_LOOSE_LAWS = (*EXTREMES, "rounded", "new values", "respelt", "minus ones", "lone nulls", *OF_SHAPE)
_BOTH_WAYS = ("rows", "hours", "negatives", "no lower case", "no upper case", *SUMS)  # others must rise

# A finding must be large: in the share of the table's rows that it is about, and in how far the series has moved.
_LEAST_ODDS = 0.45  # of a share, in log odds
_LEAST_GAP = 0.25  # of a share within a segment
_LEAST_SIZE, _LEAST_SIZE_IN_SEGMENT, _LEAST_SIZE_OF_FEW = 0.25, 0.6, 1.7  # logarithms, as are the next
_LEAST_LENGTH = 0.15
_FEWER_ROWS, _MORE_ROWS = 0.25, 0.35

# It must also be unlikely. Real data has long tails, so these are added to the score that chance alone could reach.
# Nothing is added for what real events seldom bring about: a first null, zero or copy, or rows that are all gone.
_FOR_A_LAW, _FOR_EVERY_ROW, _FOR_THE_TABLE, _FOR_A_SEGMENT = 1.0, 1.4, 2.0, 2.7
_FOR_A_STRICT_LAW = -0.4  # most such series can never vary, so chance has fewer tries than it seems to
_FOR_A_MIX = 5.0  # a segment that has nulls or zeros anyway gets more when its mix of rows changes
_FOR_A_SWING = 3.8  # more rows, or other sizes, in a segment: a sale or a storm does that more often than a fault
_FOR_AN_OPEN_SET = 4.0  # new values in a column that has many
_WIDESPREAD, _IF_WIDESPREAD = 0.06, 0.72  # damage to this share of the rows needs only this part of the score
_SPANS = 80  # a day has 300 spans of hours, which overlap. Only the empty ones are scored, but any might have been
_MAJOR, _IF_MAJOR_IS_GONE = 0.028, 3.3  # few segments have this share, so the many small ones do not raise their bar
_IF_FIRST_ZERO = 2.3  # in a segment with a fixed number of rows, such as a meter's one reading a day


def is_large(window: Window, positions: Array, usual: Array) -> Array:
    grid, what, is_segment = window.grid.take(positions), window.what[positions], window.is_segment[positions]
    change, gap = grid.change(usual[:, None], slice(-1, None))[:, 0], abs(grid.level[:, -1] - usual)
    is_one_enough = grid.may_be_steady | ~grid.is_share | (ONE_ROW * window.total[-1] < 1)
    share = least_share(what, usual) * (1 + is_segment)
    least_rows = np.maximum(np.where(is_one_enough, 0.9, 1.8), share * window.total[-1])
    is_few = grid.rows[:, -1] < max(25, 0.025 * window.total[-1])
    least_size = np.where(is_segment, np.where(is_few, _LEAST_SIZE_OF_FEW, _LEAST_SIZE_IN_SEGMENT), _LEAST_SIZE)
    least_change = np.select(
        [positions == 0, what == "length", what == "size"],
        [np.where(change < 0, _FEWER_ROWS, _MORE_ROWS), _LEAST_LENGTH, least_size],
        _LEAST_ODDS,
    )
    return (
        (abs(change) >= least_change)
        & ((change > 0) | np.isin(what, _BOTH_WAYS) | (what == "rounded") & (usual > 0.9))
        & ((positions == 0) | (np.where(grid.is_share, gap, 1) * grid.rows[:, -1] >= least_rows))
        & (~is_segment | ~grid.is_share | (what == "rows") | (gap >= _LEAST_GAP))
    )


def scores_by_chance(window: Window, is_judged: Array) -> Array:
    """For each series, the top score that chance alone could give, which is higher among more series.

    Each kind has an equal part of the table's false alarms, so a thousand segments do not hide one count of repeats.
    """
    kinds = 2 * np.unique(window.what, return_inverse=True)[1] + window.is_segment
    count = np.where(window.what == "hours", _SPANS, np.bincount(kinds, is_judged)[kinds])
    return np.sqrt(2 * np.log(np.maximum(count, 6) / 0.2))


def bars(window: Window, positions: Array, by_chance: Array, usual: Array, is_law: Array, reference: Array) -> Array:
    """The score that each series needs. The table's row count needs little beyond chance, since `auto` must agree."""
    what, is_segment, grid = window.what[positions], window.is_segment[positions], window.grid.take(positions)
    level, is_volume = grid.level[:, -1], np.isin(what, ("rows", "hours"))
    is_open = np.array([window.series[i].measure.column in window.statistics.identifiers for i in positions], bool)
    is_first = ~(reference & (grid.level > 0)).any(axis=1)
    cases: list[tuple[Array, Array | float]] = [
        ((positions == 0) | (what == "copied") & ~is_law & ~is_segment, _FOR_A_LAW),
        ((what == "repeats") & ~is_law, _FOR_THE_TABLE),  # one group of equal rows makes many
        (is_volume & (level > usual) | is_segment & (what == "size"), _FOR_A_SWING),
        (is_volume, np.where((level == 0) & (usual >= 0.02), 0, _FOR_THE_TABLE)),
        (is_segment & np.isin(what, ("nulls", "zeros")) & (usual > 0.02) & (level < 1), _FOR_A_MIX),
        (is_segment, np.where(np.isin(what, OF_EVERY_ROW), _FOR_EVERY_ROW, _FOR_A_SEGMENT)),
        ((what == "rounded") & (level == 1) & ~is_law, _FOR_A_LAW),
        (is_open & (what == "new values"), _FOR_AN_OPEN_SET),
        (is_law & ~is_first & np.isin(what, ("zeros", "negatives", "copied", "repeats")), _FOR_A_LAW),
        (is_law & np.isin(what, ("negatives", "padded")), _FOR_A_STRICT_LAW),
        (is_law, np.where(np.isin(what, _LOOSE_LAWS), _FOR_A_LAW, 0)),
    ]
    margins = np.select([applies for applies, _ in cases], [margin for _, margin in cases], _FOR_THE_TABLE)
    added = (level - usual) * grid.rows[:, -1] / window.total[-1]
    is_widespread = (added >= _WIDESPREAD) & (np.isin(what, OF_DAMAGE) | (what == "copied") & ~is_segment)
    is_widespread &= is_law | ~np.isin(what, ("nulls", "placeholders"))  # where they are usual, real events bring more
    is_major_gone = is_volume & (level == 0) & (usual >= _MAJOR)
    is_first_zero = (what == "zeros") & (level == 1) & is_first & grid.has_fixed_rows()
    most = np.select([~is_segment, is_major_gone, is_first_zero], [np.inf, _IF_MAJOR_IS_GONE, _IF_FIRST_ZERO], np.inf)
    return np.minimum((by_chance + margins) * np.where(is_widespread, _IF_WIDESPREAD, 1), most)
