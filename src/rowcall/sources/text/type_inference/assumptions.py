"""What type inference has assumed about columns, and the aggregates that test those assumptions."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import add
from typing import Any, NamedTuple

from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Count, Scalar
from rowcall.plan.expr import ARITHMETIC, Expr, Function, any_true
from rowcall.plan.types import DataType

_BITS = 15
_bit_or = Function("bit_or", None)  # an aggregate: the bitwise OR of integers


class Assumption(NamedTuple):
    """That `violated` is true for no row. With `mostly`, that it is true for fewer than half of the values."""

    text: Expr
    each: Expr | None
    violated: Expr
    mostly: bool = False


class AnyBits(Scalar):
    """The bits that are set in any row."""

    value: Expr
    of_nothing = 0

    def state(self) -> tuple[Expr, ...]:
        return (_bit_or(self.value.only(self.where)),)

    def merge(self, groups: Sequence[Expr], *state: Expr) -> tuple[Expr, ...]:
        return (_bit_or(state[0]),)

    def result(self, *state: Any) -> int:
        return int(state[0] or 0)

    def conditions(self) -> dict[int, Expr]:
        """The condition that sets each bit. This undoes `_bits_of`."""
        terms = [self.value.args[0].args[0]]
        while terms[0].function is ARITHMETIC:
            terms[:1] = terms[0].args
        return {term.args[0].value: term.args[1] for term in terms}


class AssumptionTests:
    """Each assumption gets one bit of an integer, so that a plan that stores its inputs keeps few columns."""

    def __init__(self, assumptions: Sequence[Assumption]) -> None:
        strict = [assumption for assumption in assumptions if not assumption.mostly]
        lists = dict.fromkeys(assumption.each for assumption in strict)
        groups = [[assumption for assumption in strict if assumption.each == each] for each in lists]
        batches = [group[at : at + _BITS] for group in groups for at in range(0, len(group), _BITS)]
        self._bits = {AnyBits(_bits_of(batch), each=batch[0].each): batch for batch in batches}
        self._votes = {
            one: (Count(where=one.violated, each=one.each), Count(where=~one.text.is_null(), each=one.each))
            for one in assumptions
            if one.mostly
        }

    @property
    def questions(self) -> list[Aggregate]:
        return [*self._bits, *(count for counts in self._votes.values() for count in counts)]

    def unproved(self, answers: Mapping[Aggregate, Answer]) -> list[Assumption]:
        """The assumptions that are false, or whose aggregate could not be computed."""
        found = []
        for question, assumptions in self._bits.items():
            bits = answers[question].get((), 0) if question in answers else -1
            found += [assumption for at, assumption in enumerate(assumptions) if bits >> at & 1]
        for assumption, (wrong, values) in self._votes.items():
            if not {wrong, values} <= answers.keys() or 2 * answers[wrong].get((), 0) >= answers[values].get((), 0):
                found.append(assumption)
        return found


def _bits_of(assumptions: Sequence[Assumption]) -> Expr:
    bits = reduce(add, (fn.choose(1 << at, assumption.violated, 0) for at, assumption in enumerate(assumptions)))
    return bits.cast(DataType("integer", 16)).only(any_true(assumption.violated for assumption in assumptions))
