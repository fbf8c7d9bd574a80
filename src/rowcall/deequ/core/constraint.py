"""A constraint: an analyzer, and an assertion about its value."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rowcall.base.errors import SuiteError
from rowcall.base.record import Record
from rowcall.base.wording import show
from rowcall.deequ.core.analyzer import Analyzer, AnalyzerContext
from rowcall.deequ.jvm import with_methods
from rowcall.deequ.metrics import Metric
from rowcall.kinds import keys, numbers, text
from rowcall.kinds.core.metric import Share
from rowcall.kinds.core.privacy import masked

Assertion = Callable[[Any], Any]


def is_one(x: float) -> bool:
    return x == 1


class Constraint(Record):
    analyzer: Analyzer
    assertion: Assertion
    hint: str | None = None
    title: str | None = None  # the first word of its name; by default the analyzer's name and "Constraint"
    pick: Callable[[Any], Any] | None = None  # extracts the assertion's argument from the metric's value
    name: str | None = None  # replaces the whole name
    row_level: bool = True  # False keeps it out of row-level results, whatever its analyzer

    def __post_init__(self) -> None:
        if not callable(self.assertion):
            raise SuiteError(f"an assertion is a function, such as lambda x: x > 0, not {show(self.assertion)}")

    @property
    def judges_rows(self) -> bool:
        """Whether it counts towards row-level results."""
        row_kinds = Share | keys.Uniqueness | keys.UniqueValueRatio | numbers.Min | text.MinLength
        return self.row_level and isinstance(self.analyzer.kind, row_kinds)

    def filtered(self, where: str) -> "Constraint":
        return self.replace(analyzer=self.analyzer.filtered(where))

    def evaluate(self, context: AnalyzerContext) -> "ConstraintResult":
        metric = context.metric(self.analyzer)
        failure = self._failure_message(metric) if metric else f"{self.analyzer} is not among the metrics"
        return ConstraintResult(self, "Failure" if failure else "Success", failure or "", metric)

    def _failure_message(self, metric: Metric) -> str | None:
        if problem := metric.error or metric.fault:
            return problem
        value = self.pick(metric.value) if self.pick else metric.value
        if value is None:
            return f"Empty state for analyzer {self.analyzer}: there are no rows"
        try:
            if value == value and self.assertion(with_methods(value)):  # NaN fails every assertion
                return None
        except Exception as error:  # the user's own function
            return f"Can't execute the assertion: {type(error).__name__}: {error}!"
        shown = masked(value) if metric.personal else "NaN" if value != value else value
        return f"Value: {shown} does not meet the constraint requirement!" + (f" {self.hint}" if self.hint else "")

    def __repr__(self) -> str:
        return self.name or f"{self.title or self.analyzer.name + 'Constraint'}({self.analyzer})"


class ConstraintResult(NamedTuple):
    constraint: Constraint
    status: str  # Success or Failure
    message: str
    metric: Metric | None = None
