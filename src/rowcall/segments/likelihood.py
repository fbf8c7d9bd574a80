"""How unlikely it is that rows fell into groups as they did by chance. Results are log-likelihood ratios, in nats."""

from collections.abc import Sequence
from math import log

MARGIN = 3.5  # nats that a term must gain, beyond the log of the number of terms that were tried
SIMPLICITY = 0.015  # the share of the gain that each further term must add


def separation(first: float, second: float, all_first: float, all_second: float) -> float:
    """For a segment with `first` and `second` rows of two classes. It is 0 unless the segment favours the first."""
    if first * all_second <= second * all_first:
        return 0.0
    outside = _purity(all_first - first, max(all_second - second, 0))
    return _purity(first, second) + outside - _purity(all_first, all_second)


def difference(first: Sequence[int], second: Sequence[int]) -> float:
    """How differently two sets of rows are spread over the same bins."""
    return sum(map(_purity, first, second)) - _purity(sum(first), sum(second))


def _purity(first: float, second: float) -> float:
    if first <= 0 or second <= 0:
        return 0.0
    return first * log(first / (first + second)) + second * log(second / (first + second))
