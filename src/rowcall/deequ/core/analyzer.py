"""The base of every analyzer, and the metrics of one run."""

import copy
import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, ClassVar, Self

from rowcall.base.errors import SuiteError
from rowcall.base.options import convert
from rowcall.base.wording import show
from rowcall.deequ.core.tables import as_table
from rowcall.deequ.metrics import Metric
from rowcall.kinds.core import metric as native
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.evaluate import CheckResult
from rowcall.kinds.core.privacy import masked_if_personal
from rowcall.suite.imported_rules import SPOILED_BY_NAN

METRIC_COLUMNS = {"entity": "string", "instance": "string", "name": "string", "value": "double"}


class Analyzer:
    """Deequ's name for one of rowcall's metrics. Two are equal if a repository would store the same entry."""

    filterable: ClassVar[bool] = True
    takes_options: ClassVar[bool] = False  # in Deequ it takes `analyzerOptions`, so its repr ends with None

    def __init__(self, kind: native.Metric, where: str | None = None, /, **arguments: Any) -> None:
        """The `arguments` have the names that Deequ's repository files use."""
        self.kind, self.arguments = kind, arguments
        self.where: str | None = convert(where, str | None, "where") or None
        vars(self).update(arguments)

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def check(self) -> Check:
        nan_fails = self.kind.kind in SPOILED_BY_NAN
        return Check(self.kind, name=self.name, where=self.where, exact_names=True, nan_fails=nan_fails)

    def filtered(self, where: str) -> Self:
        if not self.filterable:
            raise SuiteError(f"{self.name} takes no filter")
        changed = copy.copy(self)
        changed.where = convert(where, str, "where")
        return changed

    def labels(self) -> tuple[str, str, str]:
        """The entity, instance and name of its metric."""
        columns = self.kind.column_names
        return ("Dataset", "Column", "Multicolumn")[min(len(columns), 2)], ",".join(columns) or "*", self.name

    def metric(self, result: CheckResult) -> Metric:
        """Convert rowcall's result to a Deequ metric."""
        metric, value = Metric(*self.labels()), result.value
        if result.details.get("private"):
            return metric._replace(error=f"{self} has no value that may be shown, since its column is private")
        if result.status == "empty":
            return metric._replace(error=f"Empty state for analyzer {self}: {result.message or 'there are no rows'}")
        if result.status == "error" or (result.failed and value is None):
            return metric._replace(error=" ".join(map(masked_if_personal, result.message.split(" "))))
        if value is None or isinstance(value, int | float | Decimal):
            number = math.nan if value is None else float(value)
            fault = result.message if result.status == "fail" else None
            return metric._replace(value=number, personal=self._is_personal(number), fault=fault)
        if isinstance(value, dict) or hasattr(value, "figures"):
            return metric._replace(value=value)
        return metric._replace(error=f"{self} needs a number, and found a value of type {type(value).__name__}")

    def to_dict(self) -> dict[str, Any]:
        entry = {"analyzerName": self.name, **self.arguments, "where": self.where}
        return {key: value for key, value in entry.items() if value is not None}

    def _is_personal(self, number: float) -> bool:
        """A minimum, maximum or quantile is one of the column's values, so it may be a phone or card number."""
        if self.kind.reveals != "always" or not (number.is_integer() and number >= 1e6):
            return False
        named = {",".join(self.kind.column_names): int(number)}
        return bool(masked_if_personal(named) != named)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Analyzer) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.name, self.where, str(self.arguments.get("column"))))

    def __repr__(self) -> str:
        parts = [_scala(value) for value in self.arguments.values()]
        parts += [f"Some({self.where})" if self.where else "None"] * self.filterable + ["None"] * self.takes_options
        return f"{self.name}({','.join(parts)})"


class AnalyzerContext:
    """The metric of each analyzer of a run."""

    def __init__(self, metricMap: Mapping[Analyzer, Metric]) -> None:
        self.metricMap = dict(metricMap)

    def metric(self, analyzer: Analyzer) -> Metric | None:
        return self.metricMap.get(analyzer)

    @classmethod
    def successMetricsAsJson(
        cls, spark_session: Any, analyzerContext: "AnalyzerContext", forAnalyzers: Iterable[Analyzer] | None = None
    ) -> list[dict[str, Any]]:
        """A row for each figure. Analyzers that have no value are left out."""
        wanted = set(forAnalyzers or analyzerContext.metricMap)
        return [
            {
                "entity": metric.entity,
                "instance": metric.instance,
                "name": f"{name} (where: {analyzer.where})" if analyzer.where else name,
                "value": float(value),
            }
            for analyzer, metric in analyzerContext.metricMap.items()
            if analyzer in wanted
            for name, value in metric.figures()
        ]

    @classmethod
    def successMetricsAsDataFrame(
        cls,
        spark_session: Any,
        analyzerContext: "AnalyzerContext",
        forAnalyzers: Iterable[Analyzer] | None = None,
        pandas: bool = False,
    ) -> Any:
        rows = cls.successMetricsAsJson(spark_session, analyzerContext, forAnalyzers)
        return as_table(spark_session, rows, METRIC_COLUMNS, pandas)


def column_name(given: Any) -> str:
    """A column's name, without the backticks that Spark needs around some."""
    name: str = convert(given, str, "column")
    quoted = len(name) > 2 and name[0] == name[-1] == "`" and "`" not in name[1:-1].replace("``", "")
    return name[1:-1].replace("``", "`") if quoted else name


def column_names(given: Any, least: int = 1) -> list[str]:
    names = [column_name(name) for name in convert(given, tuple[str, ...], "columns")]
    if len(names) < least:
        raise SuiteError('"columns" is empty: name at least one')
    return names


def expect(given: Any, wanted: type, what: str) -> None:
    if not isinstance(given, wanted):
        raise SuiteError(f"expected {what}, not {show(given)}")


def _scala(value: Any) -> str:
    return f"List({', '.join(map(str, value))})" if isinstance(value, list) else str(value)
