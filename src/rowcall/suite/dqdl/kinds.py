"""Kinds for the DQDL rules that no ordinary kind can express. Their names and fields identify stored history."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from rowcall.base.errors import CheckError, SuiteError
from rowcall.base.wording import listing, plural, show
from rowcall.kinds.core.check import Check, Kind
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.evaluate import evaluate
from rowcall.kinds.core.metric import Metric
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.rule import Rule
from rowcall.kinds.core.verdict import judge
from rowcall.kinds.schema import Schema
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Count
from rowcall.plan.column import Column
from rowcall.plan.examples import Examples
from rowcall.plan.expr import TRUE, Expr
from rowcall.plan.steps import Steps, ask, together
from rowcall.plan.subqueries import ABSENT
from rowcall.plan.table import Table
from rowcall.plan.type_coercion import coerce_pair
from rowcall.plan.value_counts import Repeats
from rowcall.sources.source import Source
from rowcall.suite.dqdl.operands import number
from rowcall.suite.dqdl.syntax import Condition
from rowcall.suite.imported_rules import check_of, is_met, sql_text
from rowcall.tracking.past import is_number


class Dynamic(Kind, listed=False):
    """A metric, or a rule's share of rows, judged by a condition on its earlier values."""

    measured: Check
    condition: Condition

    @property
    def may_pass_on_nothing(self) -> bool:
        return self.measured.kind.may_pass_on_nothing

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        past, outcome = data.run.past, (yield from self.measured.kind.evaluate(self.measured, data))
        if not past:
            raise CheckError("last() needs earlier runs: pass --history DIR")
        if outcome.details.get("private"):
            raise CheckError("last() needs a history of values, and those of private columns are not stored")
        if outcome.value is None:
            return outcome
        if not is_number(outcome.value) or (outcome.tested and isinstance(self.measured.kind, Metric)):
            raise CheckError("last() needs a metric that is one number")

        def last(runs: int) -> list[Decimal]:
            points = past.points(self.measured.identity, None, runs)
            return [Decimal(str(value)) for _, value in reversed(points)]

        try:
            operator, bounds = self.condition.operator, [number(each, last) for each in self.condition.operands]
            empty_range = operator.endswith("between") and bounds[0] > bounds[1]
            passes = operator == "not between" if empty_range else is_met((operator, bounds), outcome.value)
        except SuiteError as error:
            raise CheckError(str(error)) from error
        except ArithmeticError as error:
            raise CheckError("with the earlier values, its condition divides by zero or overflows") from error
        expected = f"{operator} {listing(show(float(bound)) for bound in bounds)}"
        message = f"{show(outcome.value)} is {'' if passes else 'not '}{expected}"
        message += "" if last(1) else "; there is no earlier run, so last() is 0"
        return outcome.replace(status="pass" if passes else "fail", message=message, expected=expected)


class DynamicCheck(Check):
    """A check that uses last(). It shares the history of the metric that it measures, whatever its condition."""

    @property
    def identity(self) -> str:
        assert isinstance(self.kind, Dynamic)
        return self.kind.measured.identity


class ColumnExists(Schema, listed=False):
    """A schema check of one column, whose message does not mention the other columns."""

    kind = Schema.kind

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        outcome = yield from super().evaluate(check, data)
        message = "the column is missing" if outcome.status == "fail" else "the column exists"
        return outcome.replace(message=message, expected="a column")


class SelectedRows(Rule, listed=False):
    """A row passes if the query returns it. Only the columns that the query selects are compared."""

    query: str
    skips_nulls = False

    def expected(self, data: Data) -> str:
        return "among the query's rows"

    def faults(self, data: Data) -> Mapping[str, Expr]:
        selected = Data(data.run).query(self.query)
        pairs = list(zip(map(data.column, selected.names), selected.columns(), strict=True))
        return {f"not {self.expected(data)}": _unmatched(pairs, selected)}


class DatasetMatch(Rule, listed=False):
    """A row passes if the other source has its key and values. Row counts must match, and keys must be unique."""

    to: Source
    keys: tuple[tuple[str, str], ...]
    compared: tuple[tuple[str, str], ...] = ()  # by default, every other column
    skips_nulls = False

    def expected(self, data: Data) -> str:
        return "the same in the reference"

    def faults(self, data: Data) -> Mapping[str, Expr]:
        other = data.other(self.to)
        names = self.keys + (self.compared or tuple((name, name) for name in self._non_key_columns(data.table, 0)))
        pairs = [(data.column(mine), other.column(theirs)) for mine, theirs in names]
        return {f"not {self.expected(data)}": _unmatched(pairs, other)}

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        tables = data.table, data.other(self.to)
        mine, theirs = ({name.casefold() for name in self._non_key_columns(tables[side], side)} for side in (0, 1))
        if not self.compared and mine != theirs:
            return Outcome("fail", f"only one side has {listing(sorted(mine ^ theirs))}")
        keys = [tuple(table.column(pair[index]).typed for pair in self.keys) for index, table in enumerate(tables)]
        rows, other_rows, *repeats = yield from ask(
            Count(), Count(table=tables[1]), Repeats(keys[0]), Repeats(keys[1], table=tables[1])
        )
        if rows != other_rows:
            return Outcome("fail", f"the data has {plural(rows, 'row')}, and the reference {other_rows:,}")
        for side, repeated in zip(("data", "reference"), repeats, strict=True):
            if repeated.rows:
                return Outcome("fail", f"{plural(repeated.rows, 'row')} of the {side} share a key")
        return (yield from super().evaluate(check, data))

    def _non_key_columns(self, table: Table, side: int) -> list[str]:
        keys = {table.column(pair[side]).name for pair in self.keys}
        return [name for name in table.names if name not in keys]


class SchemaMatch(Metric, listed=False):
    """The share of columns that the other source has too, with the same type. The column counts must match."""

    to: Source

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        yield from ask()
        mine, theirs = (
            [(column.name, str(column.type)) for column in table.columns()]
            for table in (data.table, data.other(self.to))
        )
        if len(mine) != len(theirs):
            return Outcome("fail", f"the data has {plural(len(mine), 'column')}, and the reference {len(theirs):,}")
        same = set(mine) & set(theirs)
        return judge_share(self, check, data, len(mine), [each[0] for each in mine if each not in same])


class ColumnNamesMatchPattern(Kind, listed=False):
    """Some part of each column's name matches. The engine judges it, so that the pattern has Java's meaning."""

    pattern: str

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        if not (names := data.table.names):
            return Outcome("empty", "there is no column")
        listed = f"select explode(array({', '.join(map(sql_text, names))})) as rc_name"
        failing = data.query(f"select rc_name from ({listed}) where not rc_name rlike {sql_text(self.pattern)}")
        (rows,) = yield from ask(Examples((failing.column_at(0).typed,), len(names), table=failing))
        message = f"no match in {listing(sorted(name for (name,) in rows))}" if rows else "every name matches"
        share, expected = 1 - len(rows) / len(names), f"names that match {self.pattern}"
        return Outcome("fail" if rows else "pass", message, share, expected, len(names), len(rows))


class AllStatistics(Kind, listed=False):
    """The metrics that suit a column's type, by their names."""

    column: str

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        type = data.column(self.column).type
        kinds = ["completeness", "uniqueness", "distinct_count"]
        kinds += ["min_length", "max_length"] * (type.kind == "text")
        kinds += ["min", "max", "sum", "mean", "stddev"] * type.is_number
        parts = [check_of("row_count"), *(check_of(kind, column=self.column) for kind in kinds)]
        results = yield from together(evaluate(part.replace(where=check.where), data.run) for part in parts)
        if in_error := next((result for result in results if result.status == "error"), None):
            raise CheckError(in_error.message)
        return Outcome("pass", value={result.kind: result.value for result in results})


def judge_share(metric: Metric, check: Check, data: Data, total: int, failing: Sequence[str]) -> Outcome:
    """Judge the share of `total` files or columns that pass, and name the failing ones in the message."""
    values = {(): (total - len(failing)) / total if total else None}
    outcome = judge(metric, check, data, values, values)
    return outcome.replace(message=f"{outcome.message}, because of {listing(failing)}") if failing else outcome


def _unmatched(pairs: Sequence[tuple[Column, Column]], other: Table) -> Expr:
    """Whether no row of the other table has this row's values. Nulls are equal."""
    mine, theirs = zip(*(map(fn.groupable, coerce_pair(*pair)) for pair in pairs), strict=True)
    return ABSENT(TRUE, *mine, value=(other, theirs)).is_true()  # without is_true(), its count skips nulls
