"""Searches a sample for the conditions that set its failing rows apart from its passing ones.

The model is that rows fail at one rate inside a segment, and at a lower rate outside it. A beam search looks for the
condition under which the sample is most likely. Each term must be too good to be chance, given how many were tried.
"""

from collections.abc import Callable, Iterator, Sequence
from math import log
from operator import attrgetter
from typing import NamedTuple

from rowcall.segments.conditions import FILE, MOST_CATEGORIES, Term
from rowcall.segments.likelihood import MARGIN, SIMPLICITY, separation
from rowcall.segments.ranges import best_range, rounded
from rowcall.segments.rows import SampledColumn, SampledRows

MOST_SEGMENTS = 3
MOST_TERMS = 3
LEAST_FAILED = 5  # rows in a segment
LEAST_SHARE = 0.05  # of the failing rows

_BEAM = 4
_COARSE_CUTS = 20  # the places at which a range may end, until its condition has been chosen
_FINE_CUTS = 400
_MOST_RANGES = 3000  # about how many ranges of one column are distinct tries
_FEW_PASSING = 30  # with fewer sampled passing rows than this, a condition cannot be narrowed on the sample
_FURTHER_TERMS = 3
_LEAST_WITNESSES = 10  # sampled passing rows, to show that one term follows from another


class Choice(NamedTuple):
    """A term, with the sampled rows that meet it. `cost` is the log of the number of terms like it."""

    term: Term
    rows: int
    cost: float


class _Candidate(NamedTuple):
    choices: tuple[Choice, ...]
    rows: int
    score: float = 0.0


class Search(NamedTuple):
    """`failing` and `passing` are sets of sampled rows. Each class was sampled with its own probability."""

    sample: SampledRows
    failing: int
    passing: int
    failing_share: float
    passing_share: float
    copies: float = 1.0  # rows that fail together, as the rows of a repeated key do, are one piece of evidence

    def drafts(self) -> Iterator[list[Choice]]:
        """For each likely segment, the terms that it may be made of. Exact counts then choose among them."""
        least, search = max(LEAST_FAILED, LEAST_SHARE * self.failing.bit_count()), self
        for _ in range(MOST_SEGMENTS):
            if not (found := search._best(least)):
                return
            choices = search._refitted(found.choices)
            rows = _rows_of(choices)
            further = search._further_terms(choices)
            versions = [
                *search._with_rounded(choices, -1),
                *(c for f in further for c in search._with_rounded([f], rows)),
            ]
            yield [choice for choice in versions if self.sample.may_show(choice.term)]
            search = search._replace(failing=search.failing & ~rows, passing=search.passing & ~rows)

    def _best(self, least: float) -> _Candidate | None:
        best, beam = None, [_Candidate((), -1)]
        for _ in range(MOST_TERMS):
            longer = {each.rows: each for each in sorted(self._longer(beam, least), key=attrgetter("score"))}
            beam = sorted(longer.values(), key=attrgetter("score"), reverse=True)[:_BEAM]
            if not beam or (best and beam[0].score <= best.score):
                break
            best = beam[0]
            # Only a condition that could still beat the best one is worth another term.
            most = (self._gain((each.rows & self.failing).bit_count(), 0) for each in beam)
            beam = [
                each for each, gain in zip(beam, most, strict=True) if self._score(gain, each.choices, 1) > best.score
            ]
        return best

    def _longer(self, beam: Sequence[_Candidate], least: float) -> Iterator[_Candidate]:
        for parent in beam:
            for choice in self._next_terms(
                parent.rows & self.failing, parent.rows & self.passing, parent.choices, least
            ):
                choices, rows = (*parent.choices, choice), parent.rows & choice.rows
                gain = self._gain((rows & self.failing).bit_count(), (rows & self.passing).bit_count())
                yield _Candidate(choices, rows, self._score(gain, choices))

    @staticmethod
    def _score(gain: float, choices: Sequence[Choice], more: int = 0) -> float:
        return gain * (1 - SIMPLICITY * (len(choices) + more)) - sum(choice.cost for choice in choices)

    def _gain(self, failing: int, passing: int) -> float:
        """As it would be on all the rows. A segment with no sampled passing row may still have some."""
        weight = self.failing_share / self.passing_share
        unseen = (1 - self.passing_share) / 2
        totals = self.failing.bit_count(), self.passing.bit_count() * weight
        return separation(failing, (passing + unseen) * weight, *totals) / self.copies

    def _next_terms(self, failing: int, passing: int, taken: Sequence[Choice], least: float) -> Iterator[Choice]:
        """The best terms of each other column that tell those rows apart, and keep `least` of the failing ones."""
        totals = failing.bit_count(), passing.bit_count()
        if not totals[1] or totals[0] < least:
            return

        def tells_apart(bad: int, good: int, cost: float) -> bool:
            evidence = separation(bad / self.copies, good, totals[0] / self.copies, totals[1])
            return bad >= least and evidence >= cost + MARGIN

        used = {choice.term.column for choice in taken}
        for column in self.sample.columns:
            if column.name in used:
                continue
            tries = [self._best_value(column, failing, passing, least)]
            if column.nulls:
                # Columns often go null together, which is a symptom. So a value that says as much is preferred.
                cost = log(MOST_CATEGORIES * len(self.sample.columns))
                tries += [Choice(column.term("null"), column.nulls, cost)]
                tries += [Choice(column.term("not null"), ~column.nulls, cost)]
            for choice in filter(None, tries):
                if tells_apart((choice.rows & failing).bit_count(), (choice.rows & passing).bit_count(), choice.cost):
                    yield choice
            if column.is_ordered and (found := self._best_range(column, failing, passing, _COARSE_CUTS, tells_apart)):
                yield found

    def _best_value(self, column: SampledColumn, failing: int, passing: int, least: float) -> Choice | None:
        gains = {
            value: self._gain(bad, (rows & passing).bit_count())
            for value, rows in column.equal.items()
            if (bad := (rows & failing).bit_count()) >= least
        }
        if not gains:
            return None
        value = max(gains, key=gains.__getitem__)
        cost = log(len(self.sample.columns) * len(column.equal)) + (column.name == FILE)  # a column is preferred
        return Choice(column.term("equal", value=value), column.equal[value], cost)

    def _best_range(
        self, column: SampledColumn, failing: int, passing: int, most_cuts: int, will_do: Callable[..., bool]
    ) -> Choice | None:
        """`will_do` gets the range's failing and passing rows and its cost, which are quicker to find than its set."""
        if not (values := column.sorted_values(failing)) or values[0] == values[-1]:
            return None
        price = failing.bit_count() / max(passing.bit_count(), 1)
        low, high, *counts = best_range(values, column.sorted_values(passing), price, self._gain, most_cuts)
        cost = log(len(self.sample.columns) * min(column.value_count**2, _MOST_RANGES))
        if low == high or not will_do(*counts, cost):
            return None
        return Choice(column.term("range", low=low, high=high), column.between(low, high), cost)

    def _refitted(self, chosen: Sequence[Choice]) -> list[Choice]:
        """The ends of each range are fitted again, finely, among the rows that meet the other terms."""
        choices = list(chosen)
        for at, choice in enumerate(choices):
            if choice.term.test == "range":
                others = _rows_of(choices[:at] + choices[at + 1 :])
                classes = others & self.failing, others & self.passing
                column = self.sample.column(choice.term.column)
                choices[at] = self._best_range(column, *classes, _FINE_CUTS, lambda *_: True) or choice
        return choices

    def _further_terms(self, choices: Sequence[Choice]) -> list[Choice]:
        """Terms that nearly all of a segment's failing rows meet, and most rows of the table do not.

        In a large table, a small segment has hardly any sampled passing rows, so only exact counts can show whether
        such a term narrows it, or says the same more simply.
        """
        rows = _rows_of(choices)
        bad, good = (rows & self.failing).bit_count(), (rows & self.passing).bit_count()
        most_passing = (good + 3) / self.passing_share
        if self.passing_share >= 1 or good >= _FEW_PASSING or most_passing < 0.03 * bad / self.failing_share:
            return []
        inside = self._replace(failing=rows & self.failing)
        found = inside._next_terms(inside.failing, self.passing, (), 0.85 * bad)
        new = [inside._refitted([each])[0] for each in found if each.term not in [choice.term for choice in choices]]
        new = [each for each in new if not any(self._follows_from(each, choice) for choice in choices)]
        return sorted(new, key=lambda each: (each.rows & self.passing).bit_count() + each.cost)[:_FURTHER_TERMS]

    def _follows_from(self, wide: Choice, narrow: Choice) -> bool:
        """If so, `wide` can neither narrow the other term nor replace it, and its column need not be read."""
        own, other, both = (
            (rows & self.passing).bit_count() for rows in (narrow.rows, wide.rows, narrow.rows & wide.rows)
        )
        return own >= _LEAST_WITNESSES and both >= 0.9 * own and other >= 1.3 * own

    def _with_rounded(self, choices: Sequence[Choice], within: int) -> Iterator[Choice]:
        """The terms, and after each range the same with round ends, which is preferred."""
        for choice in choices:
            yield choice
            if choice.term.test == "range":
                column = self.sample.column(choice.term.column)
                others = within & _rows_of([each for each in choices if each is not choice]) & self.passing
                outside = column.sorted_values(others & ~choice.rows or self.passing & ~choice.rows)
                if (term := rounded(choice.term, outside)) != choice.term:
                    yield Choice(term, choice.rows, choice.cost - MARGIN)


def _rows_of(choices: Sequence[Choice]) -> int:
    rows = -1
    for choice in choices:
        rows &= choice.rows
    return rows
