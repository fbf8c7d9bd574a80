"""Reads and writes a repository's files. rowcall's hold a format number and one result, in Deequ's layout."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from typing import Any

from rowcall.base.documents import FORMAT, plain
from rowcall.base.errors import SourceError
from rowcall.deequ import metrics
from rowcall.deequ.core.analyzer import Analyzer, AnalyzerContext
from rowcall.deequ.core.repository import AnalysisResult, ResultKey
from rowcall.kinds.core.metric import Metric as Kind
from rowcall.sources import storage
from rowcall.tracking.store import read_document, write_document

_DEFAULT_OPTIONS = {"nullBehavior": "Ignore", "filteredRow": "TRUE"}


class StoredAnalyzer(Analyzer):
    """An analyzer read from a file. It compares equal to the one that was stored, but cannot be run."""

    def __init__(self, stored: Mapping[str, Any]) -> None:
        super().__init__(Kind(), stored.get("where"))
        self.arguments = {key: value for key, value in stored.items() if key not in ("analyzerName", "where")}
        self._name = str(stored["analyzerName"])
        if self._name == "Compliance":
            self.arguments.pop("columns", None)
        if self.arguments.get("analyzerOptions") == _DEFAULT_OPTIONS:
            del self.arguments["analyzerOptions"]

    @property
    def name(self) -> str:
        return self._name


def write_result(path: str, result: AnalysisResult) -> None:
    """The file appears whole or not at all, under a name that no other run has."""
    key, context = result
    entries = [{"analyzer": a.to_dict(), "metric": _metric_json(metric)} for a, metric in context.metricMap.items()]
    document = {"format": FORMAT, "resultKey": vars(key), "analyzerContext": {"metricMap": entries}}
    write_document(f"{path}.rowcall/{time.time_ns():020}.{os.urandom(4).hex()}.json", plain(document))


def read_results(path: str) -> Iterator[AnalysisResult]:
    """The results in Deequ's file, if there is one, and then rowcall's in the order in which they were written."""
    location = path
    try:
        if any(file.size for file in storage.find(path)):
            with storage.open_file(path) as stream:
                listed = json.load(stream)
            if not isinstance(listed, list):
                raise TypeError("expected a list of results")
            yield from map(_read_result, listed)
        for location in (file.path for file in storage.find(f"{path}.rowcall")):
            name = storage.file_name(location)
            if name.endswith(".json") and not name.startswith("."):
                yield _read_result(read_document(location))
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise SourceError(f"{location} is damaged, or is not a file of Deequ's metrics: {cause}") from error


def _read_result(stored: Any) -> AnalysisResult:
    key = ResultKey(None, int(stored["resultKey"]["dataSetDate"]), stored["resultKey"]["tags"])
    metric_map: dict[Analyzer, metrics.Metric] = {}
    for entry in stored["analyzerContext"]["metricMap"]:
        analyzer, metric = StoredAnalyzer(entry["analyzer"]), entry["metric"]
        entity = str(metric.get("entity", "Column")).replace("Mutli", "Multi")  # as Deequ once spelt it
        labels = entity, str(metric.get("instance", metric.get("column"))), str(metric.get("name", analyzer.name))
        if "value" in metric:
            metric_map[analyzer] = metrics.Metric(*labels, _read_value(metric["metricName"], metric["value"]))
    return AnalysisResult(key, AnalyzerContext(metric_map))


def _read_value(metric_type: str, stored: Any) -> Any:
    match metric_type:
        case "DoubleMetric":
            return float(stored)
        case "KeyedDoubleMetric":
            return {key: float(value) for key, value in stored.items()}
        case "HistogramMetric":
            values = {key: _read_tuple(metrics.DistributionValue, each) for key, each in stored["values"].items()}
            return metrics.Distribution(values, int(stored["numberOfBins"]))
        case "HistogramBinnedMetric":
            return metrics.DistributionBinned([_read_tuple(metrics.BinData, each) for each in stored["bins"]])
        case "KLLMetric":
            buckets = [_read_tuple(metrics.BucketValue, each) for each in stored["buckets"]]
            return metrics.BucketDistribution(buckets, stored["parameters"], stored.get("percentiles", ()))
    raise ValueError(f"unknown metricName {metric_type!r}")


def _read_tuple(cls: Any, stored: Mapping[str, Any]) -> Any:
    return cls(*(type(stored[name]) for name, type in cls.__annotations__.items()))


def _metric_json(metric: metrics.Metric) -> dict[str, Any]:
    match value := metric.value:
        case metrics.Distribution():
            values = {key: each._asdict() for key, each in value.values.items()}
            metric_type, value = "HistogramMetric", vars(value) | {"values": values}
        case metrics.DistributionBinned():
            bins = [each._asdict() for each in value.bins]
            metric_type, value = "HistogramBinnedMetric", vars(value) | {"bins": bins}
        case metrics.BucketDistribution():
            metric_type, value = "KLLMetric", vars(value) | {"buckets": [each._asdict() for each in value.buckets]}
        case _:
            metric_type = "KeyedDoubleMetric" if isinstance(value, Mapping) else "DoubleMetric"
    labels = {"entity": metric.entity, "instance": metric.instance, "name": metric.name}
    return {"metricName": metric_type, **labels, "value": value}
