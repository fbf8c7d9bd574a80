"""Finds the segments in which some rows differ most from earlier ones, in their number or in a column's values."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from math import log
from operator import itemgetter, xor
from typing import Any, NamedTuple

from rowcall.plan.expr import Expr
from rowcall.plan.steps import Steps, ask
from rowcall.segments.conditions import FILE, Condition, Term
from rowcall.segments.likelihood import MARGIN, difference, separation
from rowcall.segments.rows import IsPersonal, Rows, SampledColumn, SampledRows

_SAMPLE = 4000  # rows of each side
_BEAM = 4  # conditions of each length that get a further term
_QUANTILES = (0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98)
_MOST_BINS = 12


class _Candidate(NamedTuple):
    score: float
    rows: int
    terms: tuple[Term, ...]


def changed_segments(
    now: Rows, before: Rows, is_personal: IsPersonal, measure: tuple[Expr, Expr] | None = None
) -> Steps[list[Condition]]:
    """The segment whose share of the rows changed most, and the one whose values of `measure` changed most.

    `measure` is a value of each side's rows. Either segment is left out if the samples do not show one. Terms test for
    a value or for null, since ranges of dates and of serial numbers would set any two periods apart. The result comes
    from samples, so the caller should confirm it on all the rows.
    """
    shared = {
        name: value
        for name, value in now.columns.items()
        if name in before.columns and before.columns[name].type.kind == value.type.kind
        if name != FILE and not value.type.is_temporal
    }
    if not (shared and now.size and before.size):
        return []
    sides = [side._replace(columns={name: side.columns[name] for name in shared}) for side in (now, before)]
    new, old = yield from ask(*(side.sample(_SAMPLE, *(measure or ())[at : at + 1]) for at, side in enumerate(sides)))
    sample = SampledRows(shared, [*new, *old], is_personal)
    is_new, is_old = sample.span(0, len(new)), sample.span(len(new), len(old))
    more, fewer = (is_new, is_old) if now.size > before.size else (is_old, is_new)
    scores = [partial(_share_change, more, fewer)]
    if measure:
        bins = _bins(SampledColumn("", measure[0].type.kind, [row[-1] for row in (*new, *old)], sample.bits))
        scores.insert(0, partial(_value_change, [is_new & each for each in bins], [is_old & each for each in bins]))
    terms = _terms(sample, is_new, is_old)
    found = (_best(terms, is_new | is_old, score) for score in scores)
    return list(dict.fromkeys(now.condition(each) for each in found if each and all(map(sample.may_show, each))))


def _terms(sample: SampledRows, is_new: int, is_old: int) -> list[tuple[Term, int]]:
    """Each term that is worth trying, with its rows. A column such as the day of the month has other values in each
    period, and tells nothing."""
    terms = []
    for column in sample.columns:
        own = [(column.term("equal", value=value), rows) for value, rows in column.equal.items()]
        own += [(column.term("null"), column.nulls)] if column.nulls else []
        if any(rows & is_new and rows & is_old for _, rows in own):
            terms += [(term, rows) for term, rows in own if rows.bit_count() >= 8]
    return terms


def _best(terms: Sequence[tuple[Term, int]], everything: int, score: Callable[[int], float]) -> tuple[Term, ...]:
    """The terms of the condition with the best score. There are none if no part of the rows beats the whole."""
    cost = log(len(terms) + 1) + MARGIN
    best = _Candidate(max(score(everything), 0), everything, ())
    beam = [best]
    for length in (1, 2, 3):
        longer = [
            _Candidate(score(rows) - cost * length, rows, (*parent.terms, term))
            for parent in beam
            for term, own in terms
            if (rows := parent.rows & own) != parent.rows and rows.bit_count() >= 8
        ]
        beam = sorted(longer, key=itemgetter(0), reverse=True)[:_BEAM]
        best = max([best, *beam], key=itemgetter(0))
    return best.terms


def _share_change(more: int, fewer: int, rows: int) -> float:
    return separation((rows & more).bit_count(), (rows & fewer).bit_count(), more.bit_count(), fewer.bit_count())


def _value_change(new_bins: Sequence[int], old_bins: Sequence[int], rows: int) -> float:
    """By chance alone, the difference is half a nat for each bin."""
    new, old = ([(rows & each).bit_count() for each in bins] for bins in (new_bins, old_bins))
    return difference(new, old) - len(new) / 2


def _bins(column: SampledColumn) -> list[int]:
    """Sets that share the rows out: by quantile or by the most frequent values, then the nulls, then the rest."""
    bins: list[Any]
    if column.is_ordered and (values := column.sorted_values(-1)):
        ends = sorted({values[int(q * len(values))] for q in _QUANTILES})
        up_to = [column.between(values[0], end) for end in ends]
        below = [rows & ~column.between(end, end) for rows, end in zip(up_to, ends, strict=True)]
        edges = [0, *chain.from_iterable(zip(below, up_to, strict=True))]
        bins = list(map(xor, edges, edges[1:]))
        bins = [each for each in bins if each.bit_count() >= 8]
    else:
        bins = sorted(column.equal.values(), key=int.bit_count, reverse=True)[:_MOST_BINS]
    bins += [column.nulls] if column.nulls else []
    return [*bins, ~sum(bins)]
