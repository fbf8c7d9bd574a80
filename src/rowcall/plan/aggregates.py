"""The questions that can be asked of a table, and the primitives whose state is one row for each group."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field
from typing import Any, ClassVar, Literal, NamedTuple, Self

from rowcall.base.errors import CheckError
from rowcall.base.record import Record
from rowcall.plan import functions as fn
from rowcall.plan.expr import TRUE, Expr
from rowcall.plan.grouped_values import Group as Group
from rowcall.plan.subqueries import per
from rowcall.plan.types import DOUBLE

Answer = Mapping[Group, Any]  # an aggregate's result for each group; with no `by`, the one group is ()


class Aggregate(Record):
    """A question about the rows that meet `where`, answered for each group of `by`.

    With `each`, a list element, it is about the list's elements. `table` is a `Table`, if the question is about another
    table than the run's. It is typed as Any because `Table` imports this module.
    """

    where: Expr = field(default=TRUE, kw_only=True)
    by: tuple[Expr, ...] = field(default=(), kw_only=True)
    each: Expr | None = field(default=None, kw_only=True)
    table: Any = field(default=None, kw_only=True)

    of_nothing: ClassVar[Any] = None  # the result for a group with no rows
    is_sample: ClassVar[bool] = False  # so that a reader can tell a `Sample` without importing it on every run

    __slots__ = ("_hash",)  # a slot, so that `vars` gives only the fields

    def __hash__(self) -> int:
        """Worked out once, since the planner looks each of thousands of aggregates up many times."""
        if not hasattr(self, "_hash"):
            object.__setattr__(self, "_hash", super().__hash__())
        return self._hash  # type: ignore[attr-defined, no-any-return]

    def within(self, where: Expr = TRUE, by: tuple[Expr, ...] = (), each: Expr | None = None) -> Self:
        if where is TRUE and not by and each is None:
            return self
        return self.replace(where=where & self.where, by=by + self.by, each=self.each if each is None else each)

    def inputs(self) -> Iterator[Expr]:
        """The expressions that it reads from each row."""
        for value in vars(self).values():
            yield from (item for item in (value if isinstance(value, tuple) else (value,)) if isinstance(item, Expr))

    def rewrite(self, change: Callable[[Expr], Expr]) -> Self:
        """A copy with each input changed."""

        def changed(value: Any) -> Any:
            if type(value) is tuple:
                return tuple(map(changed, value))
            return change(value) if isinstance(value, Expr) else value

        return self.replace(**{key: changed(value) for key, value in vars(self).items()})

    @classmethod
    def compute(cls, table: Any, asked: Sequence[Self]) -> "Mapping[Aggregate, Answer]":
        """Answer questions of this class that share `by` and `each`. The planner does this for those with a state."""
        raise NotImplementedError


class Given(Aggregate):
    """A result that is known without reading a row, and is the same for every group."""

    result: Any

    @property
    def of_nothing(self) -> Any:
        return self.result

    @classmethod
    def compute(cls, table: object, asked: Sequence[Self]) -> Mapping[Aggregate, Answer]:
        return {aggregate: {} for aggregate in asked}


class Scalar(Aggregate):
    """An aggregate whose state is a few numbers. All that share their groups run in one scan."""

    def state(self) -> tuple[Expr, ...]:
        """The state of some rows."""
        raise NotImplementedError

    def merge(self, groups: Sequence[Expr], *state: Expr) -> tuple[Expr, ...]:
        """The state of several states."""
        raise NotImplementedError

    def result(self, *state: Any) -> Any:
        return state[0]


class Count(Scalar):
    """`Count()` gives the number of rows that meet `where`, or 0 if there are none."""

    of_nothing = 0

    @classmethod
    def of(cls, value: Expr) -> "Count":
        """The rows in which the value is not null."""
        return cls(where=~value.is_null())

    def state(self) -> tuple[Expr, ...]:
        return (fn.count_if(self.where),)

    def merge(self, groups: Sequence[Expr], *state: Expr) -> tuple[Expr, ...]:
        return (fn.add_up(state[0]),)

    def result(self, *state: Any) -> int:
        return int(state[0] or 0)


class Sum(Scalar):
    """`Sum(x)` gives the total, or None if there is no value. It is exact for integers and decimals."""

    value: Expr

    def state(self) -> tuple[Expr, ...]:
        value = (self.value if self.value.type.is_exact else self.value.cast(DOUBLE)).only(self.where)
        return fn.total(value), fn.count(value)

    def merge(self, groups: Sequence[Expr], *state: Expr) -> tuple[Expr, ...]:
        total, count = state
        lost = fn.count_if(total.is_null() & (count > 0))
        return fn.total(total).only(lost.eq(0)), fn.add_up(count)

    def result(self, *state: Any) -> Any:
        total, count = state
        if total is None and count:
            raise CheckError("the sum has more than 38 digits")
        return int(total) if count and self.value.type.kind == "integer" else total


class Extreme(Scalar):
    """`Extreme(x, "min")` gives the least value and `Extreme(x, "max")` the greatest, or None if there is none."""

    value: Expr
    end: Literal["min", "max"]

    def state(self) -> tuple[Expr, ...]:
        return self.merge((), self.value.only(self.where))

    def merge(self, groups: Sequence[Expr], *state: Expr) -> tuple[Expr, ...]:
        return ((fn.least if self.end == "min" else fn.greatest)(state[0]),)


class Spread(NamedTuple):
    """The count `n`, the `mean`, the variance `m2` and the central moments `m3` and `m4`. Infinity makes them NaN."""

    n: int
    mean: float
    m2: float
    m3: float = float("nan")
    m4: float = float("nan")


class Moments(Scalar):
    """`Moments(x)` gives a `Spread`, or None if there is no value.

    With `higher=True` it has the third and fourth moments too, which take a second pass.
    """

    value: Expr
    higher: bool = False

    def state(self) -> tuple[Expr, ...]:
        infinite = fn.is_infinite(self.value)
        x = self.value.cast(DOUBLE).only(self.where & ~infinite)
        gap = x - per(fn.average(x), self.by)
        higher = (fn.average(fn.power(gap, k)) for k in (3, 4) if self.higher)
        n = fn.count(self.value.only(self.where & ~infinite))
        return fn.count_if(self.where & infinite), n, fn.average(x), fn.variance(x), *higher

    def merge(self, groups: Sequence[Expr], *state: Expr) -> tuple[Expr, ...]:
        infinite, n, mean, m2, *higher = state
        d = _gap(mean, n, groups)
        moments = [mean, m2 + d * d]
        if higher:
            m3, m4 = higher
            moments += [m3 + d * m2 * 3 + fn.power(d, 3), m4 + d * m3 * 4 + d * d * m2 * 6 + fn.power(d, 4)]
        return fn.add_up(infinite), fn.add_up(n), *(_weighted(moment, n) for moment in moments)

    def result(self, *state: Any) -> Spread | None:
        infinite, n, *moments = state
        if infinite:
            return Spread(int(infinite + n), float("nan"), float("nan"))
        return Spread(int(n), *moments) if n else None


class CoMoments(Scalar):
    """The variance of each value and their covariance, over rows that have both; None when there are none."""

    x: Expr
    y: Expr

    def state(self) -> tuple[Expr, ...]:
        both = self.where & ~self.x.is_null() & ~self.y.is_null()
        infinite = fn.is_infinite(self.x) | fn.is_infinite(self.y)
        x, y = (value.cast(DOUBLE).only(both & ~infinite) for value in (self.x, self.y))
        spreads = fn.variance(x), fn.variance(y), fn.covariance(x, y)
        return fn.count_if(both & infinite), fn.count(x), fn.average(x), fn.average(y), *spreads

    def merge(self, groups: Sequence[Expr], *state: Expr) -> tuple[Expr, ...]:
        infinite, n, mean_x, mean_y, xx, yy, xy = state
        dx, dy = _gap(mean_x, n, groups), _gap(mean_y, n, groups)
        moments = mean_x, mean_y, xx + dx * dx, yy + dy * dy, xy + dx * dy
        return fn.add_up(infinite), fn.add_up(n), *(_weighted(moment, n) for moment in moments)

    def result(self, *state: Any) -> tuple[float, float, float] | None:
        infinite, n, _, _, xx, yy, xy = state
        return (float("nan"),) * 3 if infinite else (xx, yy, xy) if n else None


def _weighted(value: Expr, n: Expr) -> Expr:
    return fn.add_up(value * n) / fn.add_up(n)


def _gap(mean: Expr, n: Expr, groups: Sequence[Expr]) -> Expr:
    """How far a state's mean is from the mean of all the states. Equal means give exactly 0."""
    offset = mean - per(fn.least(mean), groups)
    return offset - per(_weighted(offset, n), groups)


class NativeValue(Aggregate):
    """The aggregate `sql` over `rows`, which is what follows FROM, both in a server's own SQL. Only it can answer."""

    sql: str
    rows: str
