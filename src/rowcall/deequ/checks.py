"""Checks. Each method adds a constraint: an analyzer, and an assertion about its value (by default, that it is 1)."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple, Self

from rowcall.base.errors import SuiteError
from rowcall.base.options import Value, convert, is_list
from rowcall.base.values import as_text
from rowcall.base.wording import show
from rowcall.deequ import analyzers as an
from rowcall.deequ.core import kinds, patterns
from rowcall.deequ.core.analyzer import Analyzer, AnalyzerContext, column_name, column_names, expect
from rowcall.deequ.core.constraint import Assertion, Constraint, ConstraintResult, is_one
from rowcall.deequ.metrics import Distribution
from rowcall.kinds.core.bounds import Bounds
from rowcall.kinds.core.metric import Share
from rowcall.kinds.ranges import InRange, InSet
from rowcall.sparksql.quoting import backquoted, string_literal

__all__ = ["Check", "CheckLevel", "CheckResult", "CheckStatus", "ConstrainableDataTypes", "is_one"]

Hint = str | None
Optional = Assertion | None  # None stands for `is_one`
Names = Iterable[str]


class CheckLevel(StrEnum):
    """Whether a failed check is an error or a warning."""

    Error = "Error"
    Warning = "Warning"


class CheckStatus(StrEnum):
    """The verdict on a check."""

    Success = "Success"
    Warning = "Warning"
    Error = "Error"


class CheckResult(NamedTuple):
    check: "Check"
    status: CheckStatus
    constraintResults: list[ConstraintResult]


class ConstrainableDataTypes(StrEnum):
    """The types that `hasDataType` can ask for."""

    Null = "Null"
    Fractional = "Fractional"
    Integral = "Integral"
    Boolean = "Boolean"
    String = "String"
    Numeric = "Numeric"


class Check:
    """A named group of constraints. Each method adds one and returns the check."""

    def __init__(
        self, spark_session: Any, level: CheckLevel, description: str, constraints: Iterable[Any] | None = None
    ) -> None:
        if level not in list(CheckLevel):
            raise SuiteError(f"the level is CheckLevel.Error or CheckLevel.Warning, not {show(level)}")
        self.level, self.description = CheckLevel(level), str(description)
        self.constraints: list[Constraint] = []
        self.addConstraints(constraints or ())

    @classmethod
    def fromConstraint(cls, constraint: Any, description: str, checkLevel: CheckLevel = CheckLevel.Error) -> Self:
        return cls(None, checkLevel, description, [constraint])

    def addConstraint(self, constraint: "Constraint | Check") -> Self:
        """Add a constraint, or all the constraints of another check. One that is already there is not added again."""
        for each in list(constraint.constraints) if isinstance(constraint, Check) else [constraint]:
            expect(each, Constraint, "a constraint or a check")
            if each not in self.constraints:
                self.constraints.append(each)
        return self

    def addConstraints(self, constraints: "Iterable[Constraint | Check]") -> Self:
        for constraint in constraints:
            self.addConstraint(constraint)
        return self

    def where(self, filter: str) -> Self:
        """Limit the last constraint to the rows that meet a Spark SQL condition."""
        if not self.constraints:
            raise SuiteError("where filters the constraint before it, and there is none")
        self.constraints[-1] = self.constraints[-1].filtered(filter)
        return self

    def requiredAnalyzers(self) -> list[Analyzer]:
        return list(dict.fromkeys(constraint.analyzer for constraint in self.constraints))

    def getRowLevelConstraintColumnNames(self) -> list[str]:
        """The names of the constraints that count towards row-level results."""
        return [str(constraint) for constraint in self.constraints if constraint.judges_rows]

    def evaluate(self, context: AnalyzerContext) -> CheckResult:
        results = [constraint.evaluate(context) for constraint in self.constraints]
        failed = any(result.status != "Success" for result in results)
        return CheckResult(self, CheckStatus(self.level) if failed else CheckStatus.Success, results)

    # The table.

    def hasSize(self, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.Size(), assertion, hint, pick=int)

    def hasColumnCount(self, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.ColumnCount(), assertion, hint, pick=int)

    def hasColumn(self, column: str, hint: Hint = None) -> Self:
        return self._add(an.ColumnExists(column), is_one, hint)

    def hasDuplicateRowCount(self, columns: Names | None, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.DuplicateRowCount(columns), assertion, hint, pick=int)

    def customSql(self, expression: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.CustomSql(expression), assertion, hint)

    def doesDatasetMatch(
        self,
        otherDataset: Any,
        keyColumnMappings: Mapping[str, str],
        assertion: Assertion,
        matchColumnMappings: Mapping[str, str] | None = None,
        hint: Hint = None,
    ) -> Self:
        analyzer = an.DatasetMatchAnalyzer(otherDataset, keyColumnMappings, matchColumnMappings)
        return self._add(analyzer, assertion, hint, "DatasetMatchConstraint")

    # Nulls.

    def isComplete(self, column: str, hint: Hint = None) -> Self:
        return self.hasCompleteness(column, is_one, hint)

    def hasCompleteness(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.Completeness(column), assertion, hint)

    def areComplete(self, columns: Names, hint: Hint = None) -> Self:
        return self.haveCompleteness(columns, is_one, hint)

    def haveCompleteness(self, columns: Names, assertion: Assertion, hint: Hint = None) -> Self:
        return self._present("Combined Completeness", columns, "AND", assertion, hint)

    def areAnyComplete(self, columns: Names, hint: Hint = None) -> Self:
        return self.haveAnyCompleteness(columns, is_one, hint)

    def haveAnyCompleteness(self, columns: Names, assertion: Assertion, hint: Hint = None) -> Self:
        return self._present("Any Completeness", columns, "OR", assertion, hint)

    # Keys.

    def isUnique(self, column: str, hint: Hint = None) -> Self:
        return self.areUnique([column], hint)

    def areUnique(self, columns: Names, hint: Hint = None) -> Self:
        return self.hasUniqueness(columns, is_one, hint)

    def isPrimaryKey(self, column: str, *columns: str, hint: Hint = None) -> Self:
        """As in Deequ, it tests only that the key is unique."""
        return self.areUnique([column, *columns], hint)

    def hasUniqueness(self, columns: Names, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.Uniqueness(columns), assertion, hint)

    def hasDistinctness(self, columns: Names, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.Distinctness(columns), assertion, hint)

    def hasUniqueValueRatio(self, columns: Names, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.UniqueValueRatio(columns), assertion, hint)

    def hasApproxCountDistinct(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.ApproxCountDistinct(column), assertion, hint)

    # Distributions.

    def hasNumberOfDistinctValues(
        self, column: str, assertion: Assertion, binningUdf: Any = None, maxBins: int | None = None, hint: Hint = None
    ) -> Self:
        """Null counts as a value."""
        analyzer = an.Histogram(column, binningUdf, maxBins)
        return self._add(analyzer, assertion, hint, "HistogramBinConstraint", _number_of_bins)

    def hasHistogramValues(
        self, column: str, assertion: Assertion, binningUdf: Any = None, maxBins: int | None = None, hint: Hint = None
    ) -> Self:
        return self._add(an.Histogram(column, binningUdf, maxBins), assertion, hint, pick=_unless_empty)

    def hasHistogramBinnedValues(
        self, column: str, assertion: Assertion, binCount: int | None = None, customEdges: Any = None, hint: Hint = None
    ) -> Self:
        return self._add(an.HistogramBinned(column, binCount, customEdges), assertion, hint)

    def hasHistogramBinnedBins(
        self, column: str, assertion: Assertion, binCount: int | None = None, customEdges: Any = None, hint: Hint = None
    ) -> Self:
        analyzer = an.HistogramBinned(column, binCount, customEdges)
        return self._add(analyzer, assertion, hint, "HistogramBinnedBinConstraint", _number_of_bins)

    def kllSketchSatisfies(
        self, column: str, assertion: Assertion, kllParameters: an.KLLParameters | None = None, hint: Hint = None
    ) -> Self:
        return self._add(an.KLLSketch(column, kllParameters), assertion, hint, "kllSketchConstraint")

    def hasEntropy(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.Entropy(column), assertion, hint)

    def hasMutualInformation(self, columnA: str, columnB: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.MutualInformation([columnA, columnB]), assertion, hint)

    def hasApproxQuantile(self, column: str, quantile: float, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.ApproxQuantile(column, quantile), assertion, hint)

    def hasExactQuantile(self, column: str, quantile: float, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.ExactQuantile(column, quantile), assertion, hint)

    # Numbers.

    def hasMin(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.Minimum(column), assertion, hint)

    def hasMax(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.Maximum(column), assertion, hint)

    def hasRange(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.Range(column), assertion, hint)

    def hasInterquartileRange(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.InterquartileRange(column), assertion, hint)

    def hasMean(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.Mean(column), assertion, hint)

    def hasSum(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.Sum(column), assertion, hint)

    def hasStandardDeviation(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.StandardDeviation(column), assertion, hint)

    def hasVariance(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.Variance(column), assertion, hint)

    def hasSkewness(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.Skewness(column), assertion, hint)

    def hasKurtosis(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.Kurtosis(column), assertion, hint)

    def hasZerosCount(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.ZerosCount(column), assertion, hint, pick=int)

    def hasCorrelation(self, columnA: str, columnB: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.Correlation(columnA, columnB), assertion, hint)

    # Text. A null counts against a pattern.

    def hasMinLength(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.MinLength(column), assertion, hint)

    def hasMaxLength(self, column: str, assertion: Assertion, hint: Hint = None) -> Self:
        return self._add(an.MaxLength(column), assertion, hint)

    def hasPattern(
        self, column: str, pattern: str, assertion: Optional = None, name: str | None = None, hint: Hint = None
    ) -> Self:
        name = name or f"PatternMatchConstraint({column}, {pattern})"
        analyzer = an.PatternMatch(column, pattern)
        analyzer.kind = kinds.NonEmptyMatch(**vars(analyzer.kind))
        return self._add(analyzer, _or_is_one(assertion), hint, name=name)

    def containsCreditCardNumber(self, column: str, assertion: Optional = None, hint: Hint = None) -> Self:
        return self.hasPattern(column, patterns.CREDIT_CARD, assertion, f"containsCreditCardNumber({column})", hint)

    def containsEmail(self, column: str, assertion: Optional = None, hint: Hint = None) -> Self:
        return self.hasPattern(column, patterns.EMAIL, assertion, f"containsEmail({column})", hint)

    def containsURL(self, column: str, assertion: Optional = None, hint: Hint = None) -> Self:
        return self.hasPattern(column, patterns.URL, assertion, f"containsURL({column})", hint)

    def containsSocialSecurityNumber(self, column: str, assertion: Optional = None, hint: Hint = None) -> Self:
        name = f"containsSocialSecurityNumber({column})"
        return self.hasPattern(column, patterns.SOCIAL_SECURITY_NUMBER, assertion, name, hint)

    def hasDataType(
        self, column: str, datatype: ConstrainableDataTypes, assertion: Optional = None, hint: Hint = None
    ) -> Self:
        """The share of the values that have the type; for `Null`, the share of the rows."""
        if datatype not in list(ConstrainableDataTypes):
            raise SuiteError(f"expected one of ConstrainableDataTypes, not {show(datatype)}")
        pick = partial(_share_of_type, datatype)
        return self._add(an.DataType(column), _or_is_one(assertion), hint, "AnalysisBasedConstraint", pick)

    # Rows, where a null passes.

    def isNonNegative(self, column: str, assertion: Optional = None, hint: Hint = None) -> Self:
        kind = kinds.PassingShare(InRange(column_name(column), bounds=Bounds(at_least=0)))
        predicate = f"COALESCE(CAST({column} AS DECIMAL(20,10)), 0.0) >= 0"
        return self._complies(f"{column} is non-negative", predicate, kind, assertion, hint)

    def isPositive(self, column: str, assertion: Optional = None, hint: Hint = None) -> Self:
        kind = kinds.PassingShare(InRange(column_name(column), bounds=Bounds(above=0)))
        predicate = f"COALESCE(CAST({column} AS DECIMAL(20,10)), 1.0) > 0"
        return self._complies(f"{column} is positive", predicate, kind, assertion, hint)

    def isContainedIn(
        self, column: str, allowed_values: Any = None, assertion: Any = None, hint: Any = None, *more: Any, **ends: Any
    ) -> Self:
        """The values are in a list. Or, as in Scala, they lie in a range:

        `isContainedIn(column, lowerBound, upperBound, includeLowerBound=True, includeUpperBound=True, hint=None)`
        """
        if not is_list(allowed_values) or more or ends:
            given = [each for each in (allowed_values, assertion, hint, *more) if each is not None]
            if isinstance(hint, str):
                given.remove(hint)
                ends["hint"] = hint
            if len(given) + len(ends) < 2:
                raise SuiteError(f"isContainedIn needs a list of values or two bounds, not {show(allowed_values)}")
            return self._between(column, *given, **ends)
        name, values = column_name(column), convert(allowed_values, tuple[Value, ...], "allowed_values")
        texts, quoted = list(map(as_text, values)), backquoted(name)
        listed = ",".join(map(string_literal, texts))
        instance, predicate = f"{column} contained in {','.join(texts)}", f"{quoted} IS NULL OR {quoted} IN ({listed})"
        return self._complies(instance, predicate, kinds.PassingShare(InSet(name, values)), assertion, hint)

    # Rows, where a null fails.

    def satisfies(
        self, columnCondition: str, constraintName: str, assertion: Optional = None, hint: Hint = None
    ) -> Self:
        return self._add(an.Compliance(constraintName, columnCondition), _or_is_one(assertion), hint)

    def isLessThan(self, columnA: str, columnB: str, assertion: Optional = None, hint: Hint = None) -> Self:
        return self._ordered(columnA, "<", columnB, "less than", assertion, hint)

    def isLessThanOrEqualTo(self, columnA: str, columnB: str, assertion: Optional = None, hint: Hint = None) -> Self:
        return self._ordered(columnA, "<=", columnB, "less than or equal to", assertion, hint)

    def isGreaterThan(self, columnA: str, columnB: str, assertion: Optional = None, hint: Hint = None) -> Self:
        return self._ordered(columnA, ">", columnB, "greater than", assertion, hint)

    def isGreaterThanOrEqualTo(self, columnA: str, columnB: str, assertion: Optional = None, hint: Hint = None) -> Self:
        return self._ordered(columnA, ">=", columnB, "greater than or equal to", assertion, hint)

    def _add(self, analyzer: Analyzer, assertion: Assertion, hint: Hint, *args: Any, **kwargs: Any) -> Self:
        self.constraints.append(Constraint(analyzer, assertion, hint, *args, **kwargs))
        return self

    def _complies(self, instance: str, predicate: str, kind: Share, assertion: Optional, hint: Hint) -> Self:
        """Add a `Compliance` that is named and stored with Deequ's predicate, but computed by `kind`."""
        analyzer = an.Compliance(instance, predicate)
        analyzer.kind = kind
        return self._add(analyzer, _or_is_one(assertion), hint)

    def _present(self, instance: str, columns: Names, word: str, assertion: Assertion, hint: Hint) -> Self:
        names = tuple(column_names(columns))
        predicate = f" {word} ".join(f"({name} IS NOT NULL)" for name in names)
        return self._complies(instance, predicate, kinds.Present(names, every=word == "AND"), assertion, hint)

    def _ordered(self, left: str, operator: str, right: str, words: str, assertion: Optional, hint: Hint) -> Self:
        kind = kinds.Ordered(left, operator, right)
        return self._complies(f"{left} is {words} {right}", f"{left} {operator} {right}", kind, assertion, hint)

    def _between(
        self,
        column: str,
        lowerBound: float,
        upperBound: float,
        includeLowerBound: bool = True,
        includeUpperBound: bool = True,
        hint: Hint = None,
    ) -> Self:
        low, high = convert(lowerBound, float, "lowerBound"), convert(upperBound, float, "upperBound")
        ends = {"at_least" if includeLowerBound else "above": lowerBound}
        ends |= {"at_most" if includeUpperBound else "below": upperBound}
        kind = kinds.PassingShare(InRange(column_name(column), bounds=Bounds(**ends)))
        name = backquoted(column_name(column))
        within = f"{name} >{'=' * includeLowerBound} {low} AND {name} <{'=' * includeUpperBound} {high}"
        return self._complies(f"{column} between {low} and {high}", f"{name} IS NULL OR ({within})", kind, None, hint)


def _or_is_one(assertion: Optional) -> Assertion:
    return is_one if assertion is None else assertion


def _number_of_bins(distribution: Distribution) -> int:
    return distribution.numberOfBins


def _unless_empty(distribution: Distribution) -> Distribution | None:
    return distribution if distribution.values else None


def _share_of_type(wanted: ConstrainableDataTypes, distribution: Distribution) -> float | None:
    counts = {type: value.absolute for type, value in distribution.values.items()}
    rows, nulls = sum(counts.values()), counts["Unknown"]
    if not rows or wanted == "Null":
        return nulls / rows if rows else None
    having = counts["Integral"] + counts["Fractional"] if wanted == "Numeric" else counts[wanted]
    return having / (rows - nulls) if having else 0.0
