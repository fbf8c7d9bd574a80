"""What every metrics repository does, wherever it keeps its results."""

import os
import re
import tempfile
import time
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

from rowcall.base.errors import SuiteError
from rowcall.base.options import convert
from rowcall.deequ.core.analyzer import METRIC_COLUMNS, Analyzer, AnalyzerContext
from rowcall.deequ.core.tables import as_table
from rowcall.deequ.metrics import Distribution, DistributionValue, Metric
from rowcall.kinds.core.privacy import masked_if_personal
from rowcall.sources.storage import SCHEMES


class ResultKey:
    """`dataSetDate` is in milliseconds since 1970, and by default is now."""

    def __init__(
        self, spark_session: Any, dataSetDate: int | None = None, tags: Mapping[str, Any] | None = None
    ) -> None:
        date = self.current_milli_time() if dataSetDate is None else dataSetDate
        self.dataSetDate: int = convert(date, int, "dataSetDate")
        self.tags = _tags(tags)

    @staticmethod
    def current_milli_time() -> int:
        return round(time.time() * 1000)

    def order(self) -> tuple[int, tuple[tuple[str, str], ...]]:
        return self.dataSetDate, tuple(sorted(self.tags.items()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ResultKey) and self.order() == other.order()

    def __hash__(self) -> int:
        return hash(self.order())

    def __repr__(self) -> str:
        return f"ResultKey({self.dataSetDate}, {self.tags})"


class AnalysisResult(NamedTuple):
    resultKey: ResultKey
    analyzerContext: AnalyzerContext


class Selection(NamedTuple):
    """A filter on the stored results. Both dates are inclusive."""

    tags: Mapping[str, str] | None = None
    after: int | None = None
    before: int | None = None
    analyzers: frozenset[Analyzer] | None = None

    def matches(self, key: ResultKey) -> bool:
        date = key.dataSetDate
        in_time = (self.after is None or self.after <= date) and (self.before is None or date <= self.before)
        return in_time and _tags(self.tags).items() <= key.tags.items()


class MetricsRepository:
    """Results are only ever added. Under one key, the newest value of each analyzer wins."""

    def __init__(self, spark_session: Any) -> None:
        self._session, self._selection = spark_session, Selection()

    @classmethod
    def helper_metrics_file(cls, spark_session: Any, filename: str = "metrics.json") -> str:
        """A path in a new temporary folder."""

        return os.path.join(tempfile.mkdtemp(prefix="metrics-"), filename)

    def save(self, resultKey: ResultKey, analyzerContext: AnalyzerContext, show_values: bool = False) -> None:
        """Keep the metrics that have a value. Without `show_values`, none that looks like personal data is kept."""
        metrics = {
            analyzer: metric if show_values else _masked(metric)
            for analyzer, metric in analyzerContext.metricMap.items()
            if metric.value is not None and (show_values or not metric.personal)
        }
        self._add(AnalysisResult(resultKey, AnalyzerContext(metrics)))

    def select(self, selection: Selection) -> list[AnalysisResult]:
        """A result for each key, oldest first."""
        merged: dict[ResultKey, dict[Analyzer, Metric]] = {}
        for key, context in self._all_results():
            if selection.matches(key):
                wanted = context.metricMap if selection.analyzers is None else selection.analyzers
                merged.setdefault(key, {}).update({a: m for a, m in context.metricMap.items() if a in wanted})
        return [AnalysisResult(key, AnalyzerContext(merged[key])) for key in sorted(merged, key=ResultKey.order)]

    def loadByKey(self, resultKey: ResultKey) -> AnalyzerContext | None:
        return dict(self.select(Selection(resultKey.tags))).get(resultKey)

    def load(self) -> Self:
        """Start a new query."""
        self._selection = Selection()
        return self

    def withTagValues(self, tagValues: Mapping[str, Any]) -> Self:
        return self._restrict(tags=tagValues)

    def forAnalyzers(self, analyzers: Iterable[Analyzer]) -> Self:
        return self._restrict(analyzers=frozenset(analyzers))

    def before(self, dateTime: int) -> Self:
        return self._restrict(before=convert(dateTime, int, "dateTime"))

    def after(self, dateTime: int) -> Self:
        return self._restrict(after=convert(dateTime, int, "dateTime"))

    def get(self) -> list[AnalysisResult]:
        return self.select(self._selection)

    def getSuccessMetricsAsJson(self, withTags: Iterable[str] | None = None) -> list[dict[str, Any]]:
        """A row for each figure, with its `dataset_date` and the tags named (by default, all)."""
        wanted = set(withTags or ())
        rows = [
            row | {"dataset_date": key.dataSetDate} | _tag_columns(key.tags, wanted)
            for key, context in self.get()
            for row in AnalyzerContext.successMetricsAsJson(None, context)
        ]
        blank = dict.fromkeys(name for row in rows for name in row)
        return [blank | row for row in rows]

    def getSuccessMetricsAsDataFrame(self, withTags: Iterable[str] | None = None, pandas: bool = False) -> Any:
        rows, types = self.getSuccessMetricsAsJson(withTags), METRIC_COLUMNS | {"dataset_date": "bigint"}
        tags = {name: "string" for row in rows[:1] for name in row if name not in types}
        return as_table(self._session, rows, types | tags, pandas)

    def _restrict(self, **changes: Any) -> Self:
        self._selection = self._selection._replace(**changes)
        return self

    def _add(self, result: AnalysisResult) -> None:
        raise NotImplementedError

    def _all_results(self) -> Iterable[AnalysisResult]:
        """The stored results, in the order in which they were added."""
        raise NotImplementedError


def storage_location(given: str | os.PathLike[str]) -> str:
    """Normalize a location. An unknown scheme is refused, so that it is not mistaken for a local path."""
    location = re.sub(r"^file:/+", "/", os.path.expanduser(os.fspath(given))).rstrip("/")
    if (scheme := re.match(r"([A-Za-z][\w+.-]+):/", location)) and scheme[1].lower() not in SCHEMES:
        raise SuiteError(f"cannot store under {scheme[1]}: expected a local path, or one on S3, GCS, Azure or HDFS")
    return location


def _tags(given: Mapping[str, Any] | None) -> dict[str, str]:
    return dict(convert(given or {}, Mapping[str, str], "tags"))


def _tag_columns(tags: Mapping[str, str], wanted: set[str]) -> dict[str, str]:
    """The tags as columns, renamed where needed so that each name is valid and differs from the other columns."""
    columns: dict[str, str] = {}
    for tag, value in sorted(tags.items()):
        name = re.sub(r"\W", "", tag, flags=re.A).lower() or "tag"
        while name in (*METRIC_COLUMNS, "dataset_date", *columns):
            name += "_2"
        if not wanted or tag in wanted:
            columns[name] = value
    return columns


def _masked(metric: Metric) -> Metric:
    """Mask a histogram's personal values. Values that look the same once masked are counted together."""
    if not isinstance(metric.value, Distribution) or metric.name == "DataType":
        return metric
    values: dict[str, DistributionValue] = {}
    for key, (count, ratio) in metric.value.values.items():
        (shown,) = [key] if key == "NullValue" else masked_if_personal({metric.instance: key}).values()
        so_far = values.get(shown, DistributionValue(0, 0.0))
        values[shown] = DistributionValue(so_far.absolute + count, so_far.ratio + ratio)
    return metric._replace(value=Distribution(values, metric.value.numberOfBins))
