"""How far a column's distribution lies from that in another source."""

import re
from typing import TYPE_CHECKING

from rowcall.base.errors import CheckError, SuiteError
from rowcall.base.wording import did_you_mean, plural
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.groups import nonempty_groups
from rowcall.kinds.core.metric import Metric
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.user_sql import strict_filter
from rowcall.plan import types
from rowcall.plan.aggregates import Count
from rowcall.plan.column import Column, Readable
from rowcall.plan.expr import Expr
from rowcall.plan.steps import Steps, ask, ask_groups
from rowcall.plan.type_coercion import coerce_pair, intended_type
from rowcall.sources.source import Source

if TYPE_CHECKING:
    from rowcall.comparison.distributions import DistanceResult, Method

_METHODS: "dict[Method, str]" = {
    "ks": "ks|kolmogorovsmirnov",
    "psi": "psi|populationstability(index)?",
    "l_infinity": "linf(inity)?",
    "chi_square": "chi(2|squared?)",
}
_MOST_CATEGORIES = 100  # integers with more distinct values are quantities


class Drift(Metric):
    """How far the column's distribution is from that of the same column in another source, `against`.

    `method` is `ks`, `psi`, `l_infinity` or `chi_square`. The default is `ks` for numbers and times, and `l_infinity`
    for other columns. The methods other than `ks` cut numbers and times into `bins` parts. With `p_value: true`,
    `chi_square` gives the p-value in place of the statistic.

    Set `against_column` if the column has a different name in the other source. Nulls are left out. `where` and `by`
    apply to both sources, and a group that only one of them has does not pass.
    """

    column: str
    against: Source
    method: str | None = None
    against_column: str | None = None
    bins: int = 10
    p_value: bool = False

    reveals = "never"

    def __post_init__(self) -> None:
        if self.method is not None and not self._method():
            raise SuiteError(f'"method" cannot be "{self.method}".{did_you_mean(self.method, _METHODS)}', "method")
        if self.bins < 2:
            raise SuiteError('"bins" must be at least 2', "bins")
        if self.p_value and self._method() != "chi_square":
            raise SuiteError('"p_value" is for the method chi_square', "p_value")

    @property
    def subject(self) -> str:
        return ", ".join(filter(None, [self.column, self._method()]))

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        return self.judge_against(check, data, Data(data.run.replace(table=data.other(self.against))))

    def judge_against(self, check: Check, data: Data, other: Data) -> Steps[Outcome]:
        from rowcall.comparison.distributions import Baseline, Distance

        mine, theirs = data.column(self.column), other.column(self.against_column or self.column)
        kinds = {intended_type(mine).kind, intended_type(theirs).kind}
        if ordered := bool(kinds & {"integer", "decimal", "float", "date", "timestamp"}):
            value, baseline = _quantities(data, mine, other, theirs, bool(kinds & {"date", "timestamp"}))
        else:
            value, baseline = coerce_pair(mine, theirs)
        method = self._method() or ("ks" if ordered else "l_infinity")
        if method == "ks" and not ordered:
            raise CheckError(f"ks needs numbers or times, and {mine.name} holds {mine.type} values. Use l_infinity")

        where, by, each = other.scope(check)
        if check.where:
            yield from strict_filter(other.run, check.where)
        for stray in other.strays:
            (count,) = yield from ask(Count(where=where & stray.where, each=each, table=other.table))
            if count:
                raise CheckError(f"{theirs.name} of {self.against} has {plural(count, 'value')} of another type")
        by = tuple(key.cast(own.type) for key, own in zip(by, data.scope(check).by, strict=True))
        bins = self.bins if ordered and method != "ks" else 0
        few = max(bins, _MOST_CATEGORIES) if intended_type(theirs).kind == "integer" else bins
        distance = Distance(value, Baseline(other.table, baseline, where, by, each), method, bins, few)
        sizes = yield from ask_groups(*[Count(where=where, by=by, each=each, table=other.table)] if by else [])
        return (yield from self.judge_aggregates(check, data, [distance], nonempty_groups(sizes[0]) if by else ()))

    def value(self, measured: "DistanceResult | None") -> float | None:
        from rowcall.comparison.distributions import chi_square_p_value

        if measured is None:
            return None
        return chi_square_p_value(measured.statistic, measured.cells - 1) if self.p_value else measured.statistic

    def _method(self) -> "Method | None":
        letters = re.sub(r"[\W_]", "", (self.method or "").lower())
        return next((method for method, spellings in _METHODS.items() if re.fullmatch(spellings, letters)), None)


def _quantities(data: Data, mine: Column, other: Data, theirs: Column, times: bool) -> tuple[Expr, Expr]:
    """Both columns as numbers or timestamps, at the lower precision, so that a change of type is not drift."""
    kind: Readable = "timestamp" if times else "number"
    for column in (mine, theirs):
        column.must_hold(*(("times", "date", "timestamp") if times else ("numbers", "integer", "decimal", "float")))
    a, b = data.read(mine.name, kind), other.read(theirs.name, kind)
    if a.type.is_exact and b.type.is_exact:
        return a, b
    common = types.TIMESTAMP if times else types.FLOAT if types.FLOAT in (a.type, b.type) else types.DOUBLE
    return a.cast(common), b.cast(common)
