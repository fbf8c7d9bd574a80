"""Column profiles, in two passes: types and counts first, and then the statistics that suit each column."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self, Unpack

from rowcall.base.errors import CheckError
from rowcall.base.options import convert
from rowcall.deequ import analyzers as an
from rowcall.deequ.analyzers import DataTypeInstances, KLLParameters
from rowcall.deequ.core.analyzer import Analyzer, AnalyzerContext, column_name, column_names
from rowcall.deequ.core.kinds import PERCENTILES
from rowcall.deequ.core.runs import RunBuilder, Runner, open_data
from rowcall.deequ.metrics import BucketDistribution
from rowcall.jobs.options import ReadOptions
from rowcall.jobs.suggest.deequ import MOST_BINS, type_of
from rowcall.kinds.core.run import Run
from rowcall.plan import steps
from rowcall.plan.column import Column
from rowcall.plan.steps import Steps, both, together
from rowcall.sparksql.quoting import backquoted

__all__ = [
    "BucketDistribution", "ColumnProfile", "ColumnProfilerRunBuilder", "ColumnProfilerRunner", "ColumnProfilesBuilder",
    "DistributionValue", "KLLParameters", "NumericColumnProfile", "StandardColumnProfile", "StringColumnProfile",
]  # fmt: skip

Fields = dict[str, Analyzer]  # the analyzer behind each field of a profile


class DistributionValue(NamedTuple):
    value: str
    count: int  # type: ignore[assignment]
    ratio: float


class ColumnProfile:
    """Its figures are attributes, and `all` has them by name. One that the column lacks is None."""

    completeness: float
    approximateNumDistinctValues: int
    dataType: str
    isDataTypeInferred: bool
    typeCounts: dict[str, int]
    histogram: list[DistributionValue] | None
    _title = "Standard"
    _extra: tuple[str, ...] = ()

    def __init__(self, column: str, type: str, values: Mapping[str, Any]) -> None:
        counts, histogram = values.get("typeCounts"), values.get("histogram")
        self.column = column
        self.all: dict[str, Any] = {
            "completeness": values["completeness"],
            "approximateNumDistinctValues": int(values["distinct"]),
            "dataType": type,
            "isDataTypeInferred": False,  # as in PyDeequ, even for text
            "typeCounts": {key: each.absolute for key, each in counts.values.items()} if counts else {},
            "histogram": histogram and [DistributionValue(key, *each) for key, each in histogram.values.items()],
            **{name: self._extra_value(name, values.get(name)) for name in self._extra},
        }
        vars(self).update(self.all)

    @staticmethod
    def _extra_value(name: str, value: Any) -> Any:
        if name == "approxPercentiles":
            return list((value or {}).values())
        return int(value) if name.endswith("Length") and value is not None else value

    def __str__(self) -> str:
        return f"{self._title}Profiles for column: {self.column}: {json.dumps(self.all, indent=4, default=str)}"


class StandardColumnProfile(ColumnProfile):
    """The profile of a column that holds neither numbers nor text."""


class NumericColumnProfile(ColumnProfile):
    """The profile of a column of numbers."""

    kll: BucketDistribution | None
    mean: float | None
    maximum: float | None
    minimum: float | None
    sum: float | None
    stdDev: float | None
    approxPercentiles: list[float]
    _title, _extra = "Numeric", ("kll", "mean", "maximum", "minimum", "sum", "stdDev", "approxPercentiles")


class StringColumnProfile(ColumnProfile):
    """The profile of a column of text."""

    minLength: int | None
    maxLength: int | None
    _title, _extra = "String", ("minLength", "maxLength")


_PROFILES = {"Integral": NumericColumnProfile, "Fractional": NumericColumnProfile, "String": StringColumnProfile}


class ColumnProfilesBuilder(NamedTuple):
    profiles: dict[str, ColumnProfile]
    numRecords: int


class _ColumnInfo(NamedTuple):
    column: Column
    type: str
    hidden: bool  # private or personal: its values stay out of the profile


class ColumnProfilerRunner(Runner):
    """Profiles columns: `ColumnProfilerRunner(spark).onData(data).run()`."""

    def onData(self, df: object, **options: Unpack[ReadOptions]) -> "ColumnProfilerRunBuilder":
        """Any source or frame, with rowcall's options, such as `delimiter` and `show_values`."""
        return ColumnProfilerRunBuilder(self._session, df, **options)


class ColumnProfilerRunBuilder(RunBuilder):
    """The settings of one profiling run."""

    _columns: list[str] | None = None
    _threshold = MOST_BINS
    _kll = False
    _parameters: KLLParameters | None = None
    _types: Mapping[str, str] | None = None

    def restrictToColumns(self, restrict_to_columns: Iterable[str]) -> Self:
        self._columns = column_names(restrict_to_columns)
        return self

    def withLowCardinalityHistogramThreshold(self, low_cardinality_histogram_threshold: int) -> Self:
        self._threshold = convert(low_cardinality_histogram_threshold, int, "the threshold")
        return self

    def withKLLProfiling(self) -> Self:
        self._kll = True
        return self

    def setKLLParameters(self, kllParameters: KLLParameters) -> Self:
        self._parameters = kllParameters
        return self

    def setPredefinedTypes(self, dataTypesDict: Mapping[str, DataTypeInstances]) -> Self:
        """Types for text columns, in place of the inferred ones."""
        self._types = {column_name(name): DataTypeInstances(type).value for name, type in dataTypesDict.items()}
        return self

    def printStatusUpdates(self, print_status_updates: bool) -> Self:
        self._options["progress"] = print_status_updates
        return self

    def cacheInputs(self, cache_inputs: bool) -> Self:
        """Has no effect: the engine decides what to cache."""
        return self

    def useSparkSession(self, sparkSession: Any) -> Self:
        self._session = sparkSession
        return self

    def run(self) -> ColumnProfilesBuilder:
        with open_data(self._data, self._options) as source:
            infos = steps.run(source.run.table, lambda: self._column_infos(source.run))
            fields = [_count_fields(each.column) for each in infos]
            metrics = source.measure([an.Size(), *_analyzers(fields)]).context_with_warning().metricMap
            if failed := next((metrics[each["distinct"]] for each in fields if metrics[each["distinct"]].error), None):
                raise CheckError(f"cannot profile {failed.instance}: {failed.error}")
            more = [
                dict(self._detail_fields(info, metrics[counts["distinct"]].value))
                for info, counts in zip(infos, fields, strict=True)
            ]
            metrics |= source.measure(_analyzers(more)).context.metricMap
        self._save(AnalyzerContext(metrics))
        profiles: dict[str, ColumnProfile] = {}
        for (column, type, _), counts, details in zip(infos, fields, more, strict=True):
            values = {name: metrics[analyzer].value for name, analyzer in (counts | details).items()}
            profiles[column.name] = _PROFILES.get(type, StandardColumnProfile)(column.name, type, values)
        return ColumnProfilesBuilder(profiles, int(metrics[an.Size()].value))

    def _column_infos(self, run: Run) -> Steps[list[_ColumnInfo]]:
        table, masker = run.table, run.masker
        columns = list(map(table.column, self._columns)) if self._columns else table.columns()
        given = {table.column(name).name: type for name, type in (self._types or {}).items()}
        infer_types = together(type_of(run, each.name, each.type) for each in columns)
        types, personal = yield from both(infer_types, masker.personal(columns))
        return [
            _ColumnInfo(
                column,
                given.get(column.name, type) if column.stored.type.kind == "text" else type,
                masker.is_private(column) or (bool(personal_kind) and not masker.privacy.show_values),
            )
            for column, type, personal_kind in zip(columns, types, personal, strict=True)
        ]

    def _detail_fields(self, info: _ColumnInfo, distinct: float) -> Iterator[tuple[str, Analyzer]]:
        name, kind = backquoted(info.column.name), info.column.type.kind
        if info.type == "String" and info.column.stored.type.kind == "text":
            yield from {"minLength": an.MinLength(name), "maxLength": an.MaxLength(name)}.items()
        if info.hidden:
            return
        countable = kind in ("text", "boolean", "integer", "float") or info.column.stored.type.kind == "text"
        if countable and distinct <= self._threshold:
            yield "histogram", an.Histogram(name, maxDetailBins=max(1000, int(distinct) + 1))
        if info.type in ("Integral", "Fractional"):
            yield from {"minimum": an.Minimum(name), "maximum": an.Maximum(name), "sum": an.Sum(name)}.items()
            yield from {"mean": an.Mean(name), "stdDev": an.StandardDeviation(name)}.items()
            if self._kll:
                yield "kll", an.KLLSketch(name, self._parameters)
                yield "approxPercentiles", an.ApproxQuantiles(name, PERCENTILES)


def _count_fields(column: Column) -> Fields:
    name = backquoted(column.name)
    fields: Fields = {"completeness": an.Completeness(name), "distinct": an.ApproxCountDistinct(name)}
    return fields | ({"typeCounts": an.DataType(name)} if column.stored.type.kind == "text" else {})


def _analyzers(fields: Iterable[Fields]) -> list[Analyzer]:
    return [analyzer for each in fields for analyzer in each.values()]
