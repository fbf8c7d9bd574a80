"""Metrics whose meaning in Deequ differs from that of rowcall's own kinds. Suites cannot name them."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from rowcall.base.errors import CheckError
from rowcall.base.options import FrozenMap
from rowcall.base.wording import listing, plural
from rowcall.deequ.metrics import BinData, BucketDistribution, BucketValue, Distribution, DistributionBinned
from rowcall.kinds import copies, distribution, numbers, sql, text
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.metric import Metric, Share
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.rule import Rule
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Count, Extreme, Given, Spread
from rowcall.plan.expr import Expr, Function, all_true, any_true, literal
from rowcall.plan.steps import Steps, ask
from rowcall.plan.types import DOUBLE, TEXT
from rowcall.plan.value_counts import KeyCounts, Repeats, Top
from rowcall.sources.source import Source
from rowcall.sparksql.quoting import backquoted
from rowcall.sparksql.regex_syntax import Anchor, Group, may_be_empty, parse
from rowcall.suite.imported_rules import sql_text

PERCENTILES = tuple(i / 100 for i in range(1, 101))

_spark_text = Function("spark_text", TEXT, costly=True)  # any value as Spark prints it, which is what Deequ shows


class PassingShare(Share, listed=False):
    """The share of rows that do not break a rule. A row that the rule skips for a null counts as passing."""

    rule: Rule

    def condition(self, data: Data) -> Expr:
        return ~self.rule.bind(Check(self.rule), data).failing

    def needs(self, data: Data) -> Sequence[Aggregate]:
        return [Count(), *(Count(where=fault) for fault in self.rule.bind(Check(self.rule), data).faults.values())]

    def value(self, rows: int, *faults: int) -> float | None:  # type: ignore[override]
        return (rows - sum(faults)) / rows if rows else None


class Present(Share, listed=False):
    """The share of rows with a value in every one of the columns, or in any."""

    columns: tuple[str, ...]
    every: bool

    def condition(self, data: Data) -> Expr:
        return (all_true if self.every else any_true)(~column.missing for column in data.columns(self.columns))


class Ordered(Share, listed=False):
    """The share of rows in which two columns, or two SQL expressions, compare as `operator` says."""

    left: str
    operator: str
    right: str

    def condition(self, data: Data) -> Expr:
        need_quotes = [name for name in data.table.names if not name.isidentifier()]
        left, right = (backquoted(side) if side in need_quotes else side for side in (self.left, self.right))
        return sql.Compliance(f"{left} {self.operator} {right}").condition(data)


class NonEmptyMatch(text.PatternMatch, listed=False):
    """A row counts only if the first match in it has some characters. So `[0-9]*` does not match every text."""

    kind = text.PatternMatch.kind

    def condition(self, data: Data) -> Expr:
        matches = super().condition(data)
        try:
            tree = parse(self.pattern, references=True)
        except CheckError:  # only Spark can run it
            tree = Group(((),))
        if not may_be_empty(tree):
            return matches
        if all(branch[:1] + branch[-1:] == (Anchor("start"), Anchor("dollar")) for branch in tree.branches):
            return matches & fn.matches(data.column(self.column).text, "^.", False)
        first_match = f"regexp_extract({backquoted(self.column)}, {sql_text(self.pattern)}, 0)"
        return sql.Compliance(f"{first_match} != ''").condition(data)


class Skewness(numbers.Skewness, listed=False):
    """The skewness of a constant column is NaN here, as are its kurtosis and its correlations."""

    def of(self, moments: Spread) -> float:
        return _or_nan(super().of(moments))


class Kurtosis(numbers.Kurtosis, listed=False):
    def of(self, moments: Spread) -> float:
        return _or_nan(super().of(moments))


class Correlation(numbers.Correlation, listed=False):
    def value(self, moments: tuple[float, float, float] | None) -> float | None:
        return None if moments is None else _or_nan(super().value(moments))


class Quantiles(Metric, listed=False):
    """Several `approx_quantile`s, each under its `q` as text."""

    column: str
    qs: tuple[float, ...]

    def needs(self, data: Data) -> Sequence[Aggregate]:
        return [distribution.ranked(data.number(self.column), q) for q in self.qs]

    def value(self, *ranks: Any) -> dict[str, float] | None:
        parts = (distribution.ApproxQuantile(self.column, q) for q in self.qs)
        return {str(part.q): part.value(at) for part, at in zip(parts, ranks, strict=True)} if all(ranks) else None


class Frequencies(Metric, listed=False):
    """The most frequent values, spelt as Spark casts them to text."""

    column: str
    limit: int

    def needs(self, data: Data) -> Sequence[Aggregate]:
        value = data.column(self.column).value
        if value.type.kind == "float":
            value = fn.choose(literal(0.0, value.type), value.eq(0), value)  # -0.0 is 0.0
        keys = (fn.coalesce(value if value.type == TEXT else _spark_text(value), "NullValue"),)
        return Top(keys, self.limit), Repeats(keys), Count()

    def value(self, top: Any, repeats: KeyCounts, rows: int) -> Distribution:
        return Distribution.of({key: n for (key,), n in top}, rows - repeats.rows + repeats.keys, rows)


class Types(text.TypeCounts, listed=False):
    def value(self, rows: int, *counts: int) -> Distribution:
        by_type = super().value(rows, *counts)
        in_deequs_order = {type: by_type[type] for type in ("Boolean", "Fractional", "Integral", "Unknown", "String")}
        return Distribution.of(in_deequs_order, len(by_type), rows)


class Bins(Metric, listed=False):
    """Counts the numbers between each pair of `edges`. Without edges, the range is cut into `count` equal parts."""

    column: str
    count: int
    edges: tuple[float, ...] = ()

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        if self.edges:
            return (yield from super().evaluate(check, data))
        number = data.number(self.column).cast(DOUBLE)
        ends = yield from ask(*(Extreme(number, end).within(*data.scope(check)) for end in ("min", "max")))
        low, high = (0.0, 0.0) if ends[0] is None else ends
        if not math.isfinite(high - low):
            raise CheckError(f"{self.column} holds an infinity, so it cannot be cut into equal ranges")
        edges = (*(low + (high - low) * i / self.count for i in range(self.count)), high)
        return (yield from self.replace(edges=edges).evaluate(check, Data(data.run)))

    def needs(self, data: Data) -> Sequence[Aggregate]:
        number = data.number(self.column).cast(DOUBLE)
        below = [*(number < edge for edge in self.edges[:-1]), number <= self.edges[-1]]
        return [Count(), Count.of(number), *(Count(where=each) for each in below)]

    def value(self, rows: int, present: int, *below: Any) -> Any:
        spans = zip(pairwise(self.edges), pairwise(below), strict=True)
        bins = (BinData(*ends, upto - before, (upto - before) / rows) for ends, (before, upto) in spans)
        return DistributionBinned(list(bins)) if present else None


class Buckets(Bins, listed=False):
    """Bins and percentiles, in place of a KLL sketch."""

    parameters: tuple[float, ...] = ()

    def needs(self, data: Data) -> Sequence[Aggregate]:
        return [*super().needs(data), *Quantiles(self.column, PERCENTILES).needs(data)]

    def value(self, rows: int, present: int, *rest: Any) -> Any:
        binned = super().value(rows, present, *rest[: len(self.edges)])
        percentiles = Quantiles(self.column, PERCENTILES).value(*rest[len(self.edges) :])
        if not percentiles:
            return None
        buckets = [BucketValue(*each[:3]) for each in binned.bins]
        return BucketDistribution(buckets, self.parameters, list(percentiles.values()))


class HasColumn(Metric, listed=False):
    """1 if the table has the column, and 0 if not."""

    name: str
    reveals = "never"

    def needs(self, data: Data) -> Sequence[Aggregate]:
        try:
            data.column(self.name)
        except CheckError:
            return [Given(0)]
        return [Given(1)]


class OneValue(sql.Sql, listed=False):
    """A query of one row and one column."""

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        (rows,) = yield from ask(Count(table=data.query(self.query)))
        if rows != 1:
            raise CheckError(f"the query must give one row, not {plural(rows, 'row')}")
        return (yield from super().evaluate(check, data))


class Matching(Metric, listed=False):
    """The share of rows that the other source has too. The mappings go from the data's columns to the other's."""

    other: Source
    keys: tuple[tuple[str, str], ...]
    compared: tuple[tuple[str, str], ...] | None
    reveals = "never"

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        other = data.other(self.other)
        given = (*self.keys, *(self.compared or ()))
        pairs = {other.column(theirs).name: data.column(ours).name for ours, theirs in given}
        rest = {*other.names} - {*pairs} | {*data.table.names} - {*pairs.values()} - {*pairs}
        unpaired = ({*other.names} - {*pairs}) ^ ({*data.table.names} - {*pairs.values()})
        if self.compared is None and unpaired:
            raise CheckError(f"only one side has {listing(sorted(unpaired))}: name the columns in matchColumnMappings")
        same = copies.SameAs(
            self.other,
            key=tuple(other.column(theirs).name for _, theirs in self.keys),
            ignore=() if self.compared is None else tuple(sorted(rest)),
            map=FrozenMap({theirs: ours for theirs, ours in pairs.items() if theirs != ours}),
        )
        outcome = yield from same.evaluate(Check(same), Data(data.run))
        if outcome.status == "fail" and not outcome.failed:  # the columns or the keys are at fault
            raise CheckError(outcome.message)
        rows = max(outcome.details["source_rows"], outcome.details["target_rows"])
        if not rows:
            return Outcome("empty")
        return Outcome("pass", value=((outcome.tested or 0) - (outcome.failed or 0)) / rows)


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value
