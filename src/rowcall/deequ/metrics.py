"""What analyzers give: a metric, whose value is a number or a distribution."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rowcall.base.errors import RowcallError
from rowcall.base.wording import plural
from rowcall.deequ.jvm import Int, Text

__all__ = [
    "BinData", "BucketDistribution", "BucketValue", "Distribution", "DistributionBinned", "DistributionValue", "Metric",
]  # fmt: skip

Figures = Iterator[tuple[str, float]]


class DistributionValue(NamedTuple):
    absolute: int
    ratio: float


class Distribution:
    """The most frequent values as text, and how many different values there are in all."""

    def __init__(self, values: Mapping[str, DistributionValue], numberOfBins: int) -> None:
        self.values, self.numberOfBins = dict(values), numberOfBins

    @classmethod
    def of(cls, counts: Mapping[str, int], bins: int, rows: int) -> "Distribution":
        return cls({key: DistributionValue(n, n / rows if rows else 0.0) for key, n in counts.items()}, bins)

    def apply(self, key: str) -> DistributionValue:
        return self.values[key]

    __getitem__ = __call__ = apply

    @property
    def argmax(self) -> str:
        return Text(max(self.values, key=lambda key: self.values[key].absolute))

    def figures(self) -> Figures:
        yield "Histogram.bins", self.numberOfBins
        for key, (absolute, ratio) in self.values.items():
            yield f"Histogram.abs.{key}", absolute
            yield f"Histogram.ratio.{key}", ratio

    def __str__(self) -> str:
        """Messages show this, so it must not quote the data's values."""
        return f"Distribution({plural(self.numberOfBins, 'bin')})"


class BinData(NamedTuple):
    binStart: float
    binEnd: float
    frequency: int
    ratio: float


class DistributionBinned:
    """Numbers counted in ranges. Each range includes its start, and the last one includes its end too."""

    def __init__(self, bins: Sequence[BinData]) -> None:
        self.bins, self.numberOfBins = list(bins), len(bins)

    def apply(self, index: int) -> BinData:
        return self.bins[index]

    __getitem__ = __call__ = apply

    def figures(self) -> Figures:
        yield "HistogramBinned.bins", self.numberOfBins
        for index, each in enumerate(self.bins):
            yield f"HistogramBinned.abs.bin{index}", each.frequency
            yield f"HistogramBinned.ratio.bin{index}", each.ratio

    def __str__(self) -> str:
        return f"DistributionBinned({plural(self.numberOfBins, 'bin')})"


class BucketValue(NamedTuple):
    lowValue: float
    highValue: float
    count: int  # type: ignore[assignment]


class BucketDistribution:
    """The buckets and percentiles that Deequ estimates with a KLL sketch. rowcall computes them exactly."""

    def __init__(self, buckets: Sequence[BucketValue], parameters: Sequence[float], percentiles: Sequence[float]):
        self.buckets, self.parameters, self.percentiles = list(buckets), list(parameters), list(percentiles)

    @property
    def data(self) -> Any:
        raise RowcallError("rowcall counts exactly, so there is no sketch's data: use buckets or computePercentiles()")

    def computePercentiles(self) -> list[float]:
        return list(self.percentiles)

    def apply(self, key: int) -> BucketValue:
        return self.buckets[key]

    __getitem__ = __call__ = apply

    @property
    def argmax(self) -> int:
        return Int(max(range(len(self.buckets)), key=lambda index: self.buckets[index].count))

    def figures(self) -> Figures:
        yield "KLL.buckets", len(self.buckets)
        for bucket in self.buckets:
            yield from zip(("KLL.low", "KLL.high", "KLL.count"), bucket, strict=True)

    def __str__(self) -> str:
        return f"BucketDistribution({plural(len(self.buckets), 'bucket')})"


class Metric(NamedTuple):
    """An analyzer's value, or else the `error` that says why it has none."""

    entity: str
    instance: str
    name: str
    value: Any = None
    error: str | None = None
    personal: bool = False  # the value is one of a column's own, and looks like personal data
    fault: str | None = None  # why a constraint fails, whatever the value

    def figures(self) -> Figures:
        """The name and the number of each row that it gets in a table of metrics."""
        if isinstance(self.value, Mapping):
            yield from ((f"{self.name}-{key}", value) for key, value in self.value.items())
        elif isinstance(self.value, float):
            yield self.name, self.value
        elif self.value is not None:
            yield from self.value.figures()
