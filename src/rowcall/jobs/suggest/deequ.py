"""Deequ's suggestion rules, as plain data and as rowcall's checks."""

import math
from collections.abc import Collection, Iterator, Sequence
from decimal import ROUND_DOWN, Decimal
from typing import Any, Literal, NamedTuple

from rowcall.base.options import refuse_unknown
from rowcall.base.values import as_text
from rowcall.jobs.profile.column import ColumnProfile
from rowcall.jobs.profile.table import Survey
from rowcall.jobs.suggest.candidate import Candidate
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.run import Run
from rowcall.kinds.text import TypeCounts
from rowcall.plan import steps
from rowcall.plan.steps import Steps, ask, together
from rowcall.plan.types import TEXT, DataType
from rowcall.sparksql.quoting import column_name, string_literal

Type = Literal["Unknown", "Fractional", "Integral", "Boolean", "String"]

DEFAULT_RULES = (
    "CompleteIfCompleteRule", "RetainCompletenessRule", "RetainTypeRule", "CategoricalRangeRule",
    "FractionalCategoricalRangeRule", "NonNegativeNumbersRule",
)  # fmt: skip
OPTIONAL_RULES = (
    "UniqueIfApproximatelyUniqueRule", "HasMin", "HasMax", "HasMean", "HasStandardDeviation", "HasMinLength",
    "HasMaxLength",
)  # fmt: skip
MOST_BINS = 120
_Z = 1.959964
_DEEQU_TYPES: dict[str, Type] = {
    "integer": "Integral", "float": "Fractional", "decimal": "Fractional", "boolean": "Boolean", "timestamp": "String",
}  # fmt: skip
_HAS_TYPE = {"Integral": "integer", "Fractional": "number", "Boolean": "boolean"}


class Constraint(NamedTuple):
    """What one rule suggests for one column."""

    column: str
    rule: str
    description: str
    kind: str  # the kind of the equivalent check, which has these `options`
    options: dict[str, Any]
    bound: float | None = None  # the lower end of the confidence interval, where the rule has one
    values: Sequence[str] | None = None  # the categories, most frequent first
    current: Any = None  # the observed figure that the rule is based on

    @property
    def candidate(self) -> Candidate:
        return Candidate(self.rule, self.kind, self.options, self.rule if self.values else self.description)


def constraints(
    run: Run, survey: Survey, rules: Collection[str] = DEFAULT_RULES, coverage: float = 0.9
) -> list[Constraint]:
    """The constraints of each column in turn. A rule that would quote a hidden column's values is left out.

    `coverage` is the share of rows that the categories of `FractionalCategoricalRangeRule` cover.
    """
    refuse_unknown(rules, DEFAULT_RULES + OPTIONAL_RULES, "rule")
    columns = [each.profile for each in survey.profiled if each.profile.top_level and survey.rows]
    types = steps.run(run.table, lambda: together(type_of(run, each.name, each.type) for each in columns))
    return [
        constraint
        for each, type in zip(columns, types, strict=True)
        for constraint in _constraints_of(each, type, coverage)
        if constraint.rule in rules
    ]


def type_of(run: Run, name: str, column_type: DataType) -> Steps[Type]:
    """The column's type as Deequ names it. The type of text is inferred from its values."""
    if column_type != TEXT:
        return _DEEQU_TYPES.get(column_type.kind, "Unknown")
    metric = TypeCounts(name)
    counts = metric.value(*(yield from ask(*metric.needs(Data(run)))))
    if counts["String"] or (counts["Boolean"] and (counts["Integral"] or counts["Fractional"])):
        return "String"
    present: list[Type] = ["Boolean", "Fractional", "Integral"]
    return next((type for type in present if counts[type]), "Unknown")


def bins_of(profile: ColumnProfile) -> list[tuple[str | None, int]] | None:
    """Deequ's histogram, with nulls under None, largest bin first; None for a column that gets none."""
    type = profile.type
    if type.kind not in ("text", "boolean", "float", "integer") or profile.distinct > MOST_BINS:
        return None
    if profile.hidden or profile.masked or (type.kind == "integer" and type.bits == 8):
        return None
    nulls: list[tuple[str | None, int]] = [(None, profile.missing)] if profile.missing else []
    return sorted([*((as_text(value), rows) for value, rows in profile.top), *nulls], key=lambda bin: -bin[1])


def lower_bound(share: float, rows: int) -> Decimal:
    """The lower end of Wald's 95% confidence interval of a share, cut to two decimals."""
    low = share - _Z * math.sqrt(share * (1 - share) / rows)
    return Decimal(repr(max(low, 0.0))).quantize(Decimal("0.01"), ROUND_DOWN).normalize()


def _constraints_of(profile: ColumnProfile, type: Type, coverage: float) -> Iterator[Constraint]:
    name, complete = profile.name, profile.present / profile.rows

    def rule(rule: str, words: str, kind: str, current: Any, bound: Any = None, **options: Any) -> Constraint:
        low = None if bound is None else float(bound)
        return Constraint(name, rule, f"'{name}' {words}", kind, {"column": name, **options}, low, current=current)

    if complete == 1:
        yield rule("CompleteIfCompleteRule", "is not null", "not_null", complete)
    elif complete > 0.2:
        low = lower_bound(complete, profile.rows)
        words = f"has less than {int((1 - float(low)) * 100)}% missing values"
        yield rule("RetainCompletenessRule", words, "completeness", complete, low, at_least=low)
    if profile.is_text and type in _HAS_TYPE:
        yield rule("RetainTypeRule", f"has type {type}", "has_type", type, type=_HAS_TYPE[type])
    if type in ("String", "Integral") and profile.present and (bins := bins_of(profile)):
        yield from _categories(profile, bins, coverage)
    numeric = type in ("Integral", "Fractional") and profile.min is not None
    least, most = (_number(profile.min), _number(profile.max)) if numeric else (None, None)
    if least is not None and least >= 0:
        yield rule("NonNegativeNumbersRule", "has no negative values", "in_range", least, at_least=0)
    if complete == 1 and (distinctness := profile.distinct / profile.rows) >= 0.92:
        yield rule("UniqueIfApproximatelyUniqueRule", "is unique", "unique", distinctness)
    figures = {"HasMin": least, "HasMax": most, "HasMean": profile.mean, "HasStandardDeviation": profile.stddev}
    for (each, value), kind in zip(figures.items(), ("min", "max", "mean", "stddev"), strict=True):
        if numeric and value is not None:
            yield rule(each, f"has {kind} {as_text(value)}", kind, value, equals=value)
    if type == "String" and profile.lengths:
        shortest, longest = 0 if profile.missing else min(profile.lengths), max(profile.lengths)
        yield rule("HasMinLength", f"has a length of at least {shortest}", "min_length", shortest, at_least=shortest)
        yield rule("HasMaxLength", f"has a length of at most {longest}", "max_length", longest, at_most=longest)


def _categories(
    profile: ColumnProfile, bins: Sequence[tuple[str | None, int]], coverage: float
) -> Iterator[Constraint]:
    name, single = profile.name, sum(rows == 1 for _, rows in bins) / len(bins)

    def listed(values: Sequence[str]) -> str:
        return f"""'{name}' has value range {", ".join(f"'{value}'" for value in values)}"""

    if single <= 0.1:
        values = [value for value, _ in bins if value is not None]
        options: dict[str, Any] = {"column": name, "values": values}
        yield Constraint(name, "CategoricalRangeRule", listed(values), "in_set", options, None, values, 1.0)
    covered, values = 0, []
    for value, rows in bins:
        if covered < coverage * profile.rows:
            covered += rows
            values += [] if value is None else [value]
    if single <= 0.4 and covered < profile.rows and values:
        low = lower_bound(covered / profile.rows, profile.rows)
        kind, options = "in_set", {"column": name, "values": values, "mostly": low}
        if profile.missing:  # nulls count as passing, where `in_set` would leave them out
            texts = ", ".join(map(string_literal, values))
            predicate = f"{column_name(name)} is null or cast({column_name(name)} as string) in ({texts})"
            kind, options = "compliance", {"name": f"in_set({name}) or null", "predicate": predicate, "at_least": low}
        words = f"{listed(values)} for at least {float(low * 100)}% of values"
        share = covered / profile.rows
        yield Constraint(name, "FractionalCategoricalRangeRule", words, kind, options, float(low), values, share)


def _number(value: Any) -> Any:
    """Text that rowcall keeps as text, such as `007`, is a number to Deequ."""
    return Decimal(value.replace(" ", "")) if isinstance(value, str) and "*" not in value else value
