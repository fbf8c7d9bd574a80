"""Statistics of numbers."""

import math
from collections.abc import Sequence
from dataclasses import field
from decimal import MAX_PREC, Context, Decimal
from typing import Any, ClassVar, Literal

from rowcall.base.errors import SuiteError
from rowcall.base.options import INTERNAL
from rowcall.base.values import FineTimestamp, as_duration
from rowcall.kinds.core.bounds import Bounds
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.metric import Metric, Reveals
from rowcall.kinds.core.outcome import Outcome
from rowcall.plan import aggregates
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, CoMoments, Count, Extreme, Moments
from rowcall.plan.expr import Expr
from rowcall.plan.steps import Steps, ask_groups
from rowcall.plan.type_coercion import exact_microseconds
from rowcall.plan.types import DOUBLE


class ZeroCount(Metric):
    """The number of values that are 0."""

    column: str
    reveals = "never"

    def needs(self, data: Data) -> Sequence[Aggregate]:
        is_duration = data.column(self.column).type.kind == "duration"
        return [Count(where=(data.read(self.column, "duration") if is_duration else data.number(self.column)).eq(0))]


class InColumnUnits(Metric, listed=False):
    """A statistic in the units of its column. For durations it is in seconds, and its bounds are durations."""

    column: str
    of_durations: bool = field(default=False, kw_only=True, metadata=INTERNAL)
    bound_sorts: ClassVar[tuple[str, ...]] = ("number", "duration")

    def amounts(self, data: Data) -> Expr:
        return data.read(self.column, "duration") if self.of_durations else data.number(self.column)

    def format_value(self, value: Any) -> str:
        is_seconds = self.of_durations and isinstance(value, int | float | Decimal)
        return as_duration(Decimal(f"{value:.9f}")) if is_seconds else super().format_value(value)

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        of_durations = (check.bounds or Bounds()).are_for_durations(data.column(self.column))
        metric = self.replace(of_durations=True) if of_durations else self
        return (yield from metric.judge_aggregates(check, data, list(metric.needs(data))))


class Min(InColumnUnits):
    """The lowest number, the earliest date or time, or the shortest duration."""

    bound_sorts = ("number", "date", "time", "duration")
    end: ClassVar[Literal["min", "max"]] = "min"
    in_nanoseconds: bool = field(default=False, kw_only=True, metadata=INTERNAL)

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        """Python's timestamps end at microseconds. The further digits are fetched where a bound is that close."""
        column = data.column(self.column)
        if check.bounds and column.likely.kind == "timestamp" and column.has_nanoseconds:
            timestamp = Data(data.run).read(self.column, "timestamp")
            (found,) = yield from ask_groups(Extreme(timestamp, self.end).within(*data.scope(check)))
            if any(each and check.bounds.are_near(each) for each in found.values()):
                data.read(self.column, "timestamp")  # so that a stray word fails
                exact = Extreme(exact_microseconds(column), self.end)
                return (yield from self.replace(in_nanoseconds=True).judge_aggregates(check, data, [exact]))
        return (yield from super().evaluate(check, data))

    def value(self, extreme: Any) -> Any:
        return FineTimestamp.since_1970(extreme) if self.in_nanoseconds and extreme is not None else extreme

    def needs(self, data: Data) -> Sequence[Aggregate]:
        likely = data.column(self.column).likely.kind
        if not self.of_durations and (likely == "date" or likely == "timestamp" or likely == "time"):
            return [Extreme(data.read(self.column, likely), self.end)]
        return [Extreme(self.amounts(data), self.end)]

    def is_from_data(self, *results: Any) -> bool:
        return True

    def limits(self, *states: Sequence[Expr]) -> Sequence[Expr]:
        return [extreme for (extreme,) in states if extreme.type.is_number]


class Max(Min):
    """The highest number, the latest date or time, or the longest duration."""

    end = "max"


class Spread(InColumnUnits):
    """The highest number less the lowest."""

    reveals = "sometimes"

    def needs(self, data: Data) -> Sequence[Aggregate]:
        number = self.amounts(data)
        return Extreme(number, "min"), Extreme(number, "max")

    def value(self, low: Any, high: Any) -> Any:
        if isinstance(low, Decimal):
            return Context(prec=MAX_PREC).subtract(high, low)
        return None if low is None else high - low

    def limits(self, *states: Sequence[Expr]) -> Sequence[Expr]:
        low, high = (end if end.type.is_exact else end.cast(DOUBLE) for (end,) in states)
        return [high - low]


class Sum(InColumnUnits):
    """The total. That of integers or decimals keeps every digit."""

    reveals = "sometimes"

    def needs(self, data: Data) -> Sequence[Aggregate]:
        return [aggregates.Sum(self.amounts(data))]

    def limits(self, *states: Sequence[Expr]) -> Sequence[Expr]:
        return [total for total, _ in states]


class Mean(InColumnUnits):
    """The total, divided by the number of values."""

    reveals = "sometimes"

    def needs(self, data: Data) -> Sequence[Aggregate]:
        number = self.amounts(data)
        return aggregates.Sum(number), Count.of(number)

    def value(self, total: Any, count: int) -> float | None:
        return ratio(total, count)

    def limits(self, *states: Sequence[Expr]) -> Sequence[Expr]:
        (total, _), (count,) = states
        return [total / count]


class Variance(Metric):
    """The population variance: the mean squared distance from the mean."""

    column: str
    reveals: ClassVar[Reveals] = "sometimes"
    higher: ClassVar[bool] = False

    def needs(self, data: Data) -> Sequence[Aggregate]:
        return [Moments(data.number(self.column), self.higher)]

    def value(self, moments: aggregates.Spread | None) -> float | None:
        return None if moments is None else self.of(moments)

    def of(self, moments: aggregates.Spread) -> float | None:
        return moments.m2

    def limits(self, *states: Sequence[Expr]) -> Sequence[Expr]:
        return () if self.higher else [_variance(*states)]


class Stddev(InColumnUnits):
    """The population standard deviation."""

    reveals = "sometimes"

    def needs(self, data: Data) -> Sequence[Aggregate]:
        return [Moments(self.amounts(data), False)]

    def value(self, moments: aggregates.Spread | None) -> float | None:
        return None if moments is None else math.sqrt(moments.m2)

    def limits(self, *states: Sequence[Expr]) -> Sequence[Expr]:
        return [fn.power(_variance(*states), 0.5)]


class Skewness(Variance):
    """The population skewness. A constant column has none."""

    reveals = "never"
    higher = True

    def of(self, moments: aggregates.Spread) -> float | None:
        return ratio(moments.m3, moments.m2**1.5)


class Kurtosis(Variance):
    """The population excess kurtosis. A constant column has none."""

    reveals = "never"
    higher = True

    def of(self, moments: aggregates.Spread) -> float | None:
        return None if (peak := ratio(moments.m4, moments.m2**2)) is None else peak - 3


class TwoColumnMetric(Metric, listed=False):
    columns: tuple[str, ...]
    reveals: ClassVar[Reveals] = "never"

    def __post_init__(self) -> None:
        if len(self.columns) != 2:
            raise SuiteError(f"{self.kind} needs two columns", "columns")


class Correlation(TwoColumnMetric):
    """Pearson's correlation, over the rows that have both values. A constant column has none."""

    def needs(self, data: Data) -> Sequence[Aggregate]:
        x, y = map(data.number, self.columns)
        return [CoMoments(x, y)]

    def value(self, moments: tuple[float, float, float] | None) -> float | None:
        return None if moments is None else ratio(moments[2], math.sqrt(moments[0]) * math.sqrt(moments[1]))

    def limits(self, *states: Sequence[Expr]) -> Sequence[Expr]:
        [(infinite, *_, xx, yy, xy)] = states
        return [(xy / (fn.power(xx, 0.5) * fn.power(yy, 0.5))).only(infinite.eq(0))]


class RatioOfSums(TwoColumnMetric):
    """The total of the first column, divided by that of the second."""

    reveals = "sometimes"

    def needs(self, data: Data) -> Sequence[Aggregate]:
        return [aggregates.Sum(data.number(name)) for name in self.columns]

    def value(self, first: Any, second: Any) -> float | None:
        if first and second == 0:
            return math.copysign(math.inf, first)
        return ratio(first, second)

    def limits(self, *states: Sequence[Expr]) -> Sequence[Expr]:
        (first, _), (second, _) = states
        return [first / second.cast(DOUBLE)]


def _variance(state: Sequence[Expr]) -> Expr:
    infinite, _, _, variance = state
    return variance.only(infinite.eq(0))


def ratio(top: Any, bottom: Any) -> float | None:
    """Divide with only one rounding, however many digits the two numbers have."""
    if top is None or not bottom:
        return None
    if isinstance(top, float) or isinstance(bottom, float):
        return float(top) / float(bottom)
    (a, b), (c, d) = top.as_integer_ratio(), bottom.as_integer_ratio()
    return float(a * d / (b * c)) if a else 0.0
