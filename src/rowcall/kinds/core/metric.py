"""The base classes of metrics, which compute a value and mask it if it is private."""

import math
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from typing import Any, ClassVar, Literal, Unpack

from rowcall.base.errors import CheckError, SuiteError
from rowcall.base.keywords import keyword_options
from rowcall.base.wording import plural, readable, show
from rowcall.kinds.core.check import Check, Kind, with_options
from rowcall.kinds.core.data import Data, Scope
from rowcall.kinds.core.groups import nonempty_groups, sorted_groups
from rowcall.kinds.core.keywords import MetricOptions
from rowcall.kinds.core.outcome import Outcome, Status
from rowcall.kinds.core.privacy import PRIVATE, Masker, personal_type, personal_type_of
from rowcall.kinds.core.user_sql import Stray
from rowcall.kinds.core.verdict import judge, status_by_bounds
from rowcall.plan.aggregates import Aggregate, Answer, Count, Extreme, Group
from rowcall.plan.column import Column
from rowcall.plan.examples import Examples
from rowcall.plan.expr import Expr
from rowcall.plan.group_states import KeptAnswer, total_of
from rowcall.plan.grouped_values import ByGroup, cells_of
from rowcall.plan.steps import Steps, ask, ask_groups
from rowcall.plan.types import DataType

# Whether a metric's value is one of its column's own. A mean is only "sometimes", as when there is a single row.
Reveals = Literal["always", "sometimes", "never"]


class Metric(Kind, listed=False):
    """One value for the rows. Write `needs` and `value`."""

    takes: ClassVar[tuple[str, ...]] = ("bounds", "anomaly", "where", "by")
    bound_sorts: ClassVar[tuple[str, ...]] = ("number",)
    """What its bounds may be. Add `"text"` if its value can be text."""
    reveals: ClassVar[Reveals] = "always"
    """Set it to `"never"` if the value cannot be one of a column's own. It is then shown for private columns too."""
    value_prefix: ClassVar[str] = ""  # comes before its value in a message

    @keyword_options
    def check(self, **options: Unpack[MetricOptions]) -> Check:
        """A check of it, as in `GeometricMean("amount").check(at_least=20)`."""
        return with_options(self, {key: value for key, value in options.items() if value is not None})

    def needs(self, data: Data) -> Sequence[Aggregate]:
        """The aggregates that it is made of."""
        raise NotImplementedError

    def value(self, *results: Any, **_: Any) -> Any:
        """Its value from their results. None means that there is none, and NaN that the data makes it undefined."""
        return results[0]

    def limits(self, *states: Sequence[Expr]) -> Sequence[Expr]:
        # Its value as SQL of its aggregates' states, give or take rounding: one number, or two that it lies between.
        # They are null where it has none. Only a metric whose groups seldom have equal states gains from this.
        return ()

    def is_from_data(self, *results: Any) -> bool:
        """Whether its value is one of its first column's own. No arithmetic has rounded it, so it gets no tolerance."""
        return False

    @property
    def may_pass_on_nothing(self) -> bool:
        return self.kind != "row_count"  # a row count of 0 is how users assert that no row matches

    @property
    def is_mapping(self) -> bool:
        """Whether its value is a mapping, which no bound can judge."""
        return False

    def format_value(self, value: Any) -> str:
        """The value in a message."""
        return f"{value:,}" if type(value) is int else readable(value) if type(value) is float else show(value)

    def validate(self, check: Check, judged: bool) -> None:
        if judged and self.is_mapping:
            raise SuiteError(f'{self.kind} needs "of" to be judged. To only record it, list it under "metrics"')
        if judged and not (check.bounds or check.anomaly):
            raise SuiteError(
                f'{self.kind} needs a bound, such as "at_least". To only record it, list it under "metrics"'
            )
        if not judged and (check.bounds or check.anomaly):
            raise SuiteError(f'{self.kind} has a bound, which "metrics" would not judge. List it under "checks"')
        if check.bounds and "text" not in self.bound_sorts:
            check.bounds.require(*self.bound_sorts)

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        return (yield from self.judge_aggregates(check, data, list(self.needs(data))))

    def judge_aggregates(
        self, check: Check, data: Data, needs: list[Aggregate], expected: Sequence[Group] = ()
    ) -> Steps[Outcome]:
        """Compute the values from `needs` and judge them. The `expected` groups are judged even with no rows."""
        scope = data.scope(check)
        counters = [Count(where=stray.where) for stray in data.strays] + ([Count()] if check.by else [])
        answers = yield from ask_groups(*(each if each.table else each.within(*scope) for each in needs + counters))
        for stray, counts in zip(data.strays, answers[len(needs) :], strict=False):
            if count := total_of(counts):
                return (yield from stray_word_failure(check, data, scope, stray, count))

        if not expected and (outcome := (yield from self._judge_in_engine(check, data, scope, needs, answers))):
            return outcome
        groups = nonempty_groups(answers[-1]) if check.by else [()]
        if lacking := [group for group in expected if not answers[-1].get(group)]:
            groups = sorted_groups([*groups, *lacking])
        results = [_results_by_group(groups, answer, each) for each, answer in zip(needs, answers, strict=False)]
        rows = ByGroup(groups, cells_of(answers[-1], groups, 0)) if check.by else None
        outcome = yield from self._judge_results(check, data, scope, groups, results, rows)
        absent = f"; the data has no rows in {plural(len(lacking), 'expected group')}" if lacking else ""
        return outcome.replace(message=outcome.message + absent)

    def _judge_in_engine(
        self, check: Check, data: Data, scope: Scope, needs: Sequence[Aggregate], answers: Sequence[Answer]
    ) -> Steps[Outcome | None]:
        """If the engine has kept the states of very many groups, an outcome that has the values of only a few."""
        kept = [each for each in (*answers[: len(needs)], *answers[-1:]) if isinstance(each, KeptAnswer)]
        if not (check.by and check.bounds) or check.anomaly or len(kept) <= len(needs):
            return None
        from rowcall.kinds.core.many_groups import select_groups

        def status_of(results: Sequence[Any]) -> Status:
            return status_by_bounds(check.bounds, self.value(*results), self._stored_as(data, results))

        # A user's subclass may have changed the value that it inherits limits for.
        limits = self.limits if type(self).__module__.startswith("rowcall.") else partial(Metric.limits, self)
        try:
            found = select_groups(kept[-1], kept[:-1], check.bounds, limits, status_of)
        except CheckError:  # as with a shortcut, the plain way decides whether the check is at fault
            return None
        if not (found and found.groups):
            return None
        results = list(zip(*found.results, strict=True))
        return (yield from self._judge_results(check, data, scope, found.groups, results, totals=found.totals))

    def _judge_results(
        self,
        check: Check,
        data: Data,
        scope: Scope,
        groups: list[Group],
        results: Sequence[Sequence[Any]],
        rows: Answer | None = None,
        totals: Counter[Status] | None = None,
    ) -> Steps[Outcome]:
        """`results` has each aggregate's result for each of the groups."""
        values = ByGroup(groups, list(map(self.value, *results)))
        shown = yield from self.masked_values(data, scope, values)

        def stored_as(at: int) -> DataType | None:
            return self._stored_as(data, [each[at] for each in results])

        return judge(self, check, data, values, shown, stored_as, rows, totals)

    def _stored_as(self, data: Data, results: Sequence[Any]) -> DataType | None:
        return data.used[0].type if self.is_from_data(*results) else None

    def masked_values(self, data: Data, scope: Scope, values: ByGroup) -> Steps[ByGroup]:
        """The values, masked wherever they would reveal private data."""
        masker = data.run.masker
        if self.reveals == "never":
            return values
        if self.reveals == "sometimes":
            private = [c for c in data.used if masker.is_private(c) or _may_be_personal(c, masker, values.cells)]
            if not private:
                return values
            ends = [Extreme(column.read("number"), end) for column in private for end in ("min", "max")]
            extremes = yield from ask_groups(*(each.within(*scope) for each in ends))
            beside = zip(values.cells, *(cells_of(each, values.groups) for each in extremes), strict=True)
            cells = [PRIVATE if value is not None and _reveals(value, ends) else value for value, *ends in beside]
            return ByGroup(values.groups, cells)
        for shown in (yield from masker.filters(data.used)):
            values = values.map(shown)
        return values


class Share(Metric, listed=False):
    """The share of rows that meet a condition. A row where it is null counts against."""

    reveals = "never"

    def condition(self, data: Data) -> Expr:
        """True for the rows that count."""
        raise NotImplementedError

    def needs(self, data: Data) -> Sequence[Aggregate]:
        return Count(where=self.condition(data)), Count()

    def value(self, meeting: int, rows: int) -> float | None:
        return meeting / rows if rows else None


def _results_by_group(groups: list[Group], answer: Answer, asked: Aggregate) -> Sequence[Any]:
    if asked.table is not None:
        return [answer.get((), asked.of_nothing)] * len(groups)
    return cells_of(answer, groups, asked.of_nothing)


def _reveals(value: Any, extremes: Sequence[Any]) -> bool:
    """Whether it is a column's lowest or highest value, or is computed from a single value, as in a group of one."""
    size, ends = abs(float(value)), [end if end is None else abs(float(end)) for end in extremes]
    if any(end is not None and math.isclose(size, end, rel_tol=1e-12) for end in ends):
        return True
    pairs = zip(extremes[::2], extremes[1::2], strict=True)
    return size != 0 and any(low is not None and low == high for low, high in pairs)


def _may_be_personal(column: Column, masker: Masker, values: Sequence[Any]) -> bool:
    """Whether a value could be a phone or card number from the column. It runs no query."""
    if masker.privacy.show_values:
        return False
    long = (value for value in values if isinstance(value, int | float | Decimal) and 10**6 <= float(value) < 10**16)
    if personal_type_of(column):
        return any(long)
    return any(value >= 10**14 and value == int(value) and personal_type(int(value)) for value in long)


def stray_word_failure(check: Check, data: Data, scope: Scope, stray: Stray, count: int) -> Steps[Outcome]:
    column = stray.column
    (rows,) = yield from ask(Examples((column.text,), where=stray.where).within(scope.where, each=scope.each))
    (shown,) = yield from data.run.masker.filters([column])
    words = [] if data.run.masker.is_private(column) else [*dict.fromkeys(shown(word) for (word,) in rows)][:3]
    wanted = "date or time" if stray.wanted in ("date", "timestamp") else stray.wanted
    verb = "is" if count == 1 else "are"
    message = f"cannot be computed: {plural(count, 'value')} of {column.name} {verb} not a {wanted}"
    return Outcome("fail", message, expected=str(check.bounds or ""), failed=count, examples=words)
