"""Runs checks on data, and gives their results as tables."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self, Unpack

from rowcall.base.errors import RowcallError, SuiteError
from rowcall.deequ.analyzers import AnalysisRunBuilder, Size
from rowcall.deequ.checks import Check, CheckLevel, CheckResult, CheckStatus
from rowcall.deequ.core.analyzer import Analyzer, AnalyzerContext, expect
from rowcall.deequ.core.constraint import Constraint, ConstraintResult, is_one
from rowcall.deequ.core.repository import Selection
from rowcall.deequ.core.runs import Runner, StatefulRunBuilder
from rowcall.deequ.core.tables import as_table
from rowcall.deequ.metrics import Metric
from rowcall.jobs.options import ReadOptions

if TYPE_CHECKING:
    from rowcall.deequ.anomaly_detection import AnomalyStrategy

__all__ = [
    "AnalysisRunBuilder", "AnomalyCheckConfig", "Check", "VerificationResult", "VerificationRunBuilder",
    "VerificationRunBuilderWithSparkSession", "VerificationSuite",
]  # fmt: skip

_COLUMNS = ("check", "check_level", "check_status", "constraint", "constraint_status", "constraint_message")


class AnomalyCheckConfig(NamedTuple):
    """An anomaly check's level and description, and which earlier results it compares with."""

    level: CheckLevel = CheckLevel.Warning
    description: str | None = None
    withTagValues: Mapping[str, str] | None = None
    afterDate: int | None = None
    beforeDate: int | None = None


class VerificationResult:
    """The verdicts and metrics of a run."""

    def __init__(self, results: Sequence[CheckResult], context: AnalyzerContext, options: Mapping[str, Any]) -> None:
        self._results, self._context, self._options = results, context, options

    @property
    def status(self) -> str:
        """`Success`, `Warning` or `Error`."""
        return max((each.status.value for each in self._results), key=list(CheckStatus).index, default="Success")  # type: ignore[arg-type]

    @property
    def checkResults(self) -> list[dict[str, str]]:
        return self.checkResultsAsJson(None, self)

    @property
    def metrics(self) -> dict[Analyzer, Metric]:
        return self._context.metricMap

    @classmethod
    def successMetricsAsJson(
        cls, spark_session: Any, verificationResult: Self, forAnalyzers: Iterable[Analyzer] | None = None
    ) -> list[dict[str, Any]]:
        return AnalyzerContext.successMetricsAsJson(spark_session, verificationResult._context, forAnalyzers)

    @classmethod
    def successMetricsAsDataFrame(
        cls,
        spark_session: Any,
        verificationResult: Self,
        forAnalyzers: Iterable[Analyzer] | None = None,
        pandas: bool = False,
    ) -> Any:
        context = verificationResult._context
        return AnalyzerContext.successMetricsAsDataFrame(spark_session, context, forAnalyzers, pandas)

    @classmethod
    def checkResultsAsJson(
        cls, spark_session: Any, verificationResult: Self, forChecks: Iterable[Check] | None = None
    ) -> list[dict[str, str]]:
        """A row for each constraint."""
        wanted = {(check.description, check.level) for check in forChecks or ()}
        rows = (
            (check.description, check.level, status, each.constraint, each.status, each.message)
            for check, status, results in verificationResult._results
            if not wanted or (check.description, check.level) in wanted
            for each in results
        )
        return [dict(zip(_COLUMNS, map(str, row), strict=True)) for row in rows]

    @classmethod
    def checkResultsAsDataFrame(
        cls,
        spark_session: Any,
        verificationResult: Self,
        forChecks: Iterable[Check] | None = None,
        pandas: bool = False,
    ) -> Any:
        rows = cls.checkResultsAsJson(spark_session, verificationResult, forChecks)
        return as_table(spark_session, rows, dict.fromkeys(_COLUMNS, "string"), pandas)

    @classmethod
    def rowLevelResultsAsDataFrame(
        cls, spark_session: Any, verificationResult: Self, data: Any, pandas: bool = False
    ) -> Any:
        """The data, with a column for each check that can judge rows: true where the row meets all its constraints."""
        from rowcall.deequ.core.rows import with_verdicts

        by_column: dict[str, list[Constraint]] = {}
        for check in (result.check for result in verificationResult._results):
            for constraint in (each for each in check.constraints if each.judges_rows):
                by_column.setdefault(check.description, []).append(constraint)
        return with_verdicts(spark_session, data, verificationResult._options, by_column, pandas)


class VerificationRunBuilder(StatefulRunBuilder):
    """The checks and settings of one run."""

    _checks: tuple[Check, ...] = ()

    def addCheck(self, check: Check) -> Self:
        """Add a copy of the check. Constraints that it gains later are not part of this run."""
        expect(check, Check, "a Check")
        snapshot = copy.copy(check)
        snapshot.constraints = list(check.constraints)
        self._checks += (snapshot,)
        return self

    def addChecks(self, checks: Iterable[Check]) -> Self:
        for check in checks:
            self.addCheck(check)
        return self

    def addRequiredAnalyzer(self, requiredAnalyzer: Analyzer) -> Self:
        return self._add_analyzers([requiredAnalyzer])

    def addRequiredAnalyzers(self, requiredAnalyzers: Iterable[Analyzer]) -> Self:
        return self._add_analyzers(requiredAnalyzers)

    def addAnomalyCheck(
        self, anomaly: "AnomalyStrategy", analyzer: Analyzer, anomalyCheckConfig: AnomalyCheckConfig | None = None
    ) -> Self:
        """Judge the analyzer's value by its earlier ones in the repository."""
        from rowcall.deequ.anomaly_detection import AnomalyStrategy

        expect(anomaly, AnomalyStrategy, "an anomaly strategy")
        expect(analyzer, Analyzer, "an analyzer, such as Size()")
        if (repository := self._repository) is None:
            raise SuiteError("call useRepository before addAnomalyCheck")
        config = anomalyCheckConfig or AnomalyCheckConfig()
        selection = Selection(config.withTagValues, config.afterDate, config.beforeDate, frozenset([analyzer]))

        def is_normal(value: Any) -> bool:
            if not isinstance(value, float):
                raise RowcallError(f"{analyzer} gives no single number to follow")
            # A run that is repeated must not be judged by its own first result.
            earlier = [context for key, context in repository.select(selection) if key != self._key]
            past = [m.value for each in earlier for m in each.metricMap.values() if math.isfinite(m.value)]
            if not past:
                raise RowcallError(f"there have to be previous results for {analyzer} in the repository")
            return math.isfinite(value) and not anomaly.detect([*past, value], (len(past), len(past) + 1))

        constraint = Constraint(analyzer, is_normal, title="AnomalyConstraint", row_level=False)
        description = config.description or f"Anomaly check for {analyzer}"
        return self.addCheck(Check.fromConstraint(constraint, description, config.level))

    def run(self) -> VerificationResult:
        required = {each: each for check in self._checks for each in check.requiredAnalyzers()}
        analyzers = [required.get(each, each) for each in (*self._analyzers, *required)]  # a constraint's own kind wins
        if not analyzers:
            raise SuiteError("there is nothing to verify: add a check that has a constraint")
        context, malformed_lines = self._measure(analyzers)
        results = [check.evaluate(context) for check in self._checks]
        self._save(context)
        if malformed_lines:  # no constraint has tested them, so they fail a check of their own
            constraint = Constraint(Size(), is_one, name="WellFormedConstraint")
            failure = ConstraintResult(constraint, "Failure", malformed_lines)
            results.append(CheckResult(Check.fromConstraint(constraint, "well_formed"), CheckStatus.Error, [failure]))
        return VerificationResult(results, context, self._options)


VerificationRunBuilderWithSparkSession = VerificationRunBuilder


class VerificationSuite(Runner):
    """Runs checks: `VerificationSuite(spark).onData(data).addCheck(check).run()`."""

    def onData(self, df: object, **options: Unpack[ReadOptions]) -> VerificationRunBuilder:
        """Any source or frame, with rowcall's options, such as `delimiter` and `memory`."""
        return VerificationRunBuilder(self._session, df, **options)
