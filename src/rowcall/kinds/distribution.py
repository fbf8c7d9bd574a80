"""How values are distributed: quantiles, frequencies and information."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from rowcall.base.documents import plain
from rowcall.base.errors import SuiteError
from rowcall.base.options import Value
from rowcall.base.values import as_text
from rowcall.kinds.core.data import Data, Scope
from rowcall.kinds.core.metric import Metric
from rowcall.kinds.core.privacy import PRIVATE
from rowcall.kinds.numbers import InColumnUnits, TwoColumnMetric
from rowcall.plan import value_counts
from rowcall.plan.aggregates import Aggregate, Count
from rowcall.plan.constants import is_one_of
from rowcall.plan.expr import Expr
from rowcall.plan.grouped_values import ByGroup
from rowcall.plan.steps import Steps
from rowcall.plan.value_counts import EntropyOfKeys, Ranked, Top

_BINS = 1000


def ranked(number: Expr, q: float) -> value_counts.Quantile:
    return value_counts.Quantile((number,), q, where=~number.is_null())


def interpolated(around: Ranked | None, q: float) -> float | None:
    if around is None:
        return None
    low, high, past = float(around.low), float(around.high), q * (around.n - 1) % 1
    if low == high or math.isinf(low) or math.isinf(high):
        return low if low == high else low + high
    return low + (high - low) * past


def _as_float(value: Any) -> Any:
    """A value of the column as a float, unless that would lose digits."""
    rounded = float(value)
    return rounded if rounded == value or Decimal(repr(rounded)) == value else value


class _AtQuantile(InColumnUnits, listed=False):
    """The value at a quantile: one of the column's values, or one between two neighbours."""

    def needs(self, data: Data) -> Sequence[Aggregate]:
        return [ranked(self.amounts(data), self._quantile())]

    def value(self, around: Ranked | None) -> Any:
        return _as_float(around.low) if around and self.is_from_data(around) else interpolated(around, self._quantile())

    def is_from_data(self, *results: Any) -> bool:
        return results[0] is not None and results[0].low == results[0].high

    def limits(self, *states: Sequence[Expr]) -> Sequence[Expr]:
        [(_, low, high)] = states
        return low, high

    def _quantile(self) -> float:
        return 0.5


class Quantile(_AtQuantile):
    """The exact quantile `q`, from 0 to 1, by linear interpolation."""

    q: float

    def __post_init__(self) -> None:
        if not 0 <= self.q <= 1:
            raise SuiteError(f'"q" must be from 0 to 1, not {self.q}', "q")

    @property
    def subject(self) -> str:
        return f"{self.column}, {self.q:g}"

    def _quantile(self) -> float:
        return self.q


class ApproxQuantile(Quantile):
    """A value of the column whose rank is within 1% of the quantile `q`. It is worked out exactly."""

    def value(self, around: Ranked | None) -> Any:
        if around is None:
            return None
        rank = max(1, math.ceil(round(self.q * around.n, 9)))
        return _as_float(around.low if rank - 1 <= self.q * (around.n - 1) else around.high)

    def is_from_data(self, *results: Any) -> bool:
        return True


class Median(_AtQuantile):
    """The middle value, or the mean of the two in the middle."""


class Iqr(InColumnUnits):
    """The interquartile range: the quantile 0.75 less the quantile 0.25."""

    reveals = "always"  # where the lower quartile is 0, it is the upper one

    def needs(self, data: Data) -> Sequence[Aggregate]:
        number = self.amounts(data)
        return ranked(number, 0.25), ranked(number, 0.75)

    def value(self, lower: Ranked | None, upper: Ranked | None) -> float | None:
        low, high = interpolated(lower, 0.25), interpolated(upper, 0.75)
        return None if low is None or high is None else high - low


class Entropy(Metric):
    """The entropy of the values, in nats."""

    column: str
    reveals = "never"

    def needs(self, data: Data) -> Sequence[Aggregate]:
        column = data.column(self.column)
        return [EntropyOfKeys((column.value,), where=~column.missing)]


class MutualInformation(TwoColumnMetric):
    """What one column tells of the other, in nats, over the rows that have both."""

    def needs(self, data: Data) -> Sequence[Aggregate]:
        x, y = map(data.column, self.columns)
        both = ~x.missing & ~y.missing
        return [EntropyOfKeys(keys, where=both) for keys in [(x.value,), (y.value,), (x.value, y.value)]]

    def value(self, x: float | None, y: float, joint: float) -> float | None:
        return None if x is None else max(0.0, x + y - joint)


class Histogram(Metric):
    """The number of rows for each of the 1,000 most frequent values, nulls under `NullValue`.

    With `of`, the share of rows that have that value.
    """

    column: str
    of: Value = None

    @property
    def subject(self) -> str:
        return self.column if self.of is None else f"{self.column}, {as_text(self.of)}"

    @property
    def is_mapping(self) -> bool:
        return self.of is None

    def needs(self, data: Data) -> Sequence[Aggregate]:
        column = data.column(self.column)
        if self.of is None:
            return [Top((column.value,), _BINS)]
        having = is_one_of(column, [self.of])
        return Count(where=having | column.missing if self.of == "NullValue" else having), Count()

    def value(self, found: Any, rows: int = 0) -> Any:
        if self.of is not None:
            return found / rows if rows else None
        bins: dict[str, int] = {}
        for (key,), count in found:
            label = "NullValue" if key is None else as_text(plain(key))
            bins[label] = bins.get(label, 0) + count
        return bins

    def masked_values(self, data: Data, scope: Scope, values: ByGroup) -> Steps[ByGroup]:
        """A histogram's keys are the column's values, so mask those. Keys that then look the same are added up."""
        if self.of is not None:
            return values
        if data.run.masker.is_private(data.used[0]):
            return values.map(lambda bins: PRIVATE)
        (shown,) = yield from data.run.masker.filters(data.used)
        return values.map(
            lambda bins: self.value(((None if key == "NullValue" else shown(key),), n) for key, n in bins.items())
        )
