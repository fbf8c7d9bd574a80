"""Suggested constraints, each with the Python that adds it to a check."""

import json
import math
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple, Self, Unpack

from rowcall.base.errors import SuiteError
from rowcall.deequ.analyzers import DataType, Size
from rowcall.deequ.checks import Check, CheckLevel, ConstrainableDataTypes
from rowcall.deequ.core.analyzer import AnalyzerContext, column_names, expect
from rowcall.deequ.core.constraint import is_one
from rowcall.deequ.core.runs import Runner, open_data
from rowcall.jobs.options import ReadOptions
from rowcall.jobs.profile.table import survey
from rowcall.jobs.suggest.deequ import DEFAULT_RULES, Constraint, constraints
from rowcall.suite.imported_rules import SPOILED_BY_NAN

__all__ = [
    "DEFAULT", "CategoricalRangeRule", "CompleteIfCompleteRule", "ConstraintSuggestionRunBuilder",
    "ConstraintSuggestionRunner", "FractionalCategoricalRangeRule", "HasMax", "HasMaxLength", "HasMean", "HasMin",
    "HasMinLength", "HasStandardDeviation", "NonNegativeNumbersRule", "RetainCompletenessRule", "RetainTypeRule",
    "UniqueIfApproximatelyUniqueRule",
]  # fmt: skip


class _Lambda(NamedTuple):
    body: str


class Rule:
    """A subclass's docstring is its `rule_description`."""

    figure: ClassVar[str]  # the name of the metric in its `current_value`
    method: ClassVar[str]  # the method of `Check` that it suggests

    def arguments(self, suggested: Constraint, types: AnalyzerContext) -> list[Any]:
        """The method's arguments after the column: the allowed values and the lowest share, if the rule has them."""
        arguments: list[Any] = [] if suggested.values is None else [suggested.values]
        if suggested.bound is not None:
            arguments += [_Lambda(f"x >= {suggested.bound}"), f"It should be above {suggested.bound}!"]
        return arguments

    def __repr__(self) -> str:
        return f"{type(self).__name__}({','.join(map(str, vars(self).values()))})"


class CompleteIfCompleteRule(Rule):
    """A column that has no null should stay so."""

    figure = "Completeness"
    method = "isComplete"


class RetainCompletenessRule(Rule):
    """A column with some nulls should stay as complete as the low end of a 95% confidence interval."""

    figure = "Completeness"
    method = "hasCompleteness"


class RetainTypeRule(Rule):
    """Text that reads as numbers or booleans should keep doing so."""

    figure = "DataType"
    method = "hasDataType"

    def arguments(self, suggested: Constraint, types: AnalyzerContext) -> list[Any]:
        counts = types.metricMap[DataType(suggested.column)].value
        mixed = suggested.current == "Fractional" and counts["Integral"].absolute
        return [ConstrainableDataTypes("Numeric" if mixed else suggested.current)]


class CategoricalRangeRule(Rule):
    """A column of a few categories should gain no new one."""

    figure = "Compliance"
    method = "isContainedIn"


class FractionalCategoricalRangeRule(Rule):
    """The categories that cover most rows should go on covering about as many."""

    figure = "Compliance"
    method = "isContainedIn"

    def __init__(self, targetDataCoverageFraction: float = 0.9) -> None:
        if not 0 < targetDataCoverageFraction <= 1:
            raise SuiteError(f"targetDataCoverageFraction is a share from 0 to 1, not {targetDataCoverageFraction}")
        self.targetDataCoverageFraction = targetDataCoverageFraction


class NonNegativeNumbersRule(Rule):
    """Numbers of which none is negative should stay so."""

    figure = "Minimum"
    method = "isNonNegative"


class UniqueIfApproximatelyUniqueRule(Rule):
    """A column in which no value repeats should stay so."""

    figure = "ApproxDistinctness"
    method = "isUnique"


class _StatisticRule(Rule):
    """Asserts that a statistic keeps today's value. `HasMin` suggests `hasMin`, and so on."""

    test: ClassVar[str] = "x == {0}"

    def __init_subclass__(cls) -> None:
        cls.method = "has" + cls.__name__.removeprefix("Has")

    def arguments(self, suggested: Constraint, types: AnalyzerContext) -> list[Any]:
        value = float(suggested.current)
        written = str(value) if math.isfinite(value) else f'float("{value}")'
        return [_Lambda(self.test.format(written))]


_NEARLY_EQUAL = "abs(x - {0}) <= 1e-9 * abs(x) + 1e-12"  # a sum of floats depends on the order of the rows


class HasMin(_StatisticRule):
    """The lowest number should stay the same."""

    figure = "Minimum"


class HasMax(_StatisticRule):
    """The highest number should stay the same."""

    figure = "Maximum"


class HasMean(_StatisticRule):
    """The mean should stay the same."""

    figure, test = "Mean", _NEARLY_EQUAL


class HasStandardDeviation(_StatisticRule):
    """The standard deviation should stay the same."""

    figure, test = "StandardDeviation", _NEARLY_EQUAL


class HasMinLength(_StatisticRule):
    """No text should be shorter than the shortest so far."""

    figure, test = "MinLength", "x >= {0}"


class HasMaxLength(_StatisticRule):
    """No text should be longer than the longest so far."""

    figure, test = "MaxLength", "x <= {0}"


class DEFAULT:
    """PyDeequ's rules: the six of Scala's `Rules.DEFAULT`, and the one for unique columns."""

    def rules(self) -> list[Rule]:
        return [globals()[name]() for name in (*DEFAULT_RULES, "UniqueIfApproximatelyUniqueRule")]


class ConstraintSuggestionRunner(Runner):
    """Suggests constraints from the data."""

    def onData(self, df: object, **options: Unpack[ReadOptions]) -> "ConstraintSuggestionRunBuilder":
        """Any source or frame, with rowcall's options, such as `delimiter` and `show_values`."""
        return ConstraintSuggestionRunBuilder(self._session, df, **options)


class ConstraintSuggestionRunBuilder:
    """The rules and settings of one run of suggestions."""

    def __init__(self, spark_session: Any, df: Any, **options: Any) -> None:
        self._data, self._options = df, options
        self._rules: dict[str, Rule] = {}
        self._columns: list[str] = []

    def addConstraintRule(self, constraintRule: Rule | DEFAULT) -> Self:
        for rule in constraintRule.rules() if isinstance(constraintRule, DEFAULT) else [constraintRule]:
            expect(rule, Rule, "a rule, such as DEFAULT()")
            self._rules[type(rule).__name__] = rule
        return self

    def addConstraintRules(self, constraintRules: Iterable[Rule] | DEFAULT) -> Self:
        for rule in constraintRules.rules() if isinstance(constraintRules, DEFAULT) else constraintRules:
            self.addConstraintRule(rule)
        return self

    def restrictToColumns(self, restrictToColumns: Iterable[str]) -> Self:
        self._columns = column_names(restrictToColumns)
        return self

    def run(self) -> dict[str, list[dict[str, str]]]:
        coverage = getattr(self._rules.get("FractionalCategoricalRangeRule"), "targetDataCoverageFraction", 0.9)
        with open_data(self._data, self._options) as source:
            run = source.run
            wanted = {run.table.column(name).name for name in self._columns or run.table.names}
            found = [
                each
                for each in constraints(run, survey(run, relations=False), self._rules, coverage=coverage)
                if each.column in wanted and (each.kind != "unique" or each.current == 1)
            ]
            typed = [DataType(each.column) for each in found if each.kind == "has_type"]
            # Metrics ignore NaN, but it fails some constraints. So try those before suggesting them.
            trials = {(c.column, c.kind): _empty_check().isNonNegative(c.column) for c in found if c.kind == "in_range"}
            trials |= {
                (c.column, c.kind): _empty_check().hasMean(c.column, lambda _: True)
                for c in found
                if c.kind in SPOILED_BY_NAN
            }
            asked = [Size(), *typed, *(check.constraints[0].analyzer for check in trials.values())]
            context = source.measure(asked).context_with_warning()
        failing = {key for key, check in trials.items() if check.evaluate(context).status != "Success"}
        found = [each for each in found if (each.column, each.kind) not in failing]
        return {"constraint_suggestions": [_suggestion(each, self._rules[each.rule], context) for each in found]}


def _empty_check() -> Check:
    return Check(None, CheckLevel.Error, "suggested")


def _suggestion(suggested: Constraint, rule: Rule, types: AnalyzerContext) -> dict[str, str]:
    arguments = rule.arguments(suggested, types)
    stand_ins = (is_one if isinstance(each, _Lambda) else each for each in arguments)
    check = getattr(_empty_check(), rule.method)(suggested.column, *stand_ins)  # built only for its constraint's name
    current = suggested.current if isinstance(suggested.current, str) else float(suggested.current)
    return {
        "constraint_name": str(check.constraints[0]),
        "column_name": suggested.column,
        "current_value": f"{rule.figure}: {current}",
        "description": suggested.description,
        "suggesting_rule": str(rule),
        "rule_description": rule.__doc__ or "",
        "code_for_constraint": f".{rule.method}({', '.join(map(_as_python, [suggested.column, *arguments]))})",
    }


def _as_python(argument: Any) -> str:
    """The argument as Python code. JSON's strings are valid Python too, so the data's text cannot become code."""
    if isinstance(argument, ConstrainableDataTypes):
        return f"ConstrainableDataTypes.{argument}"
    return f"lambda x: {argument.body}" if isinstance(argument, _Lambda) else json.dumps(argument, ensure_ascii=False)
