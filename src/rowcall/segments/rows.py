"""The rows that a search is about, and the index of a sample of them.

A set of sampled rows is a Python integer with a bit for each row. That is quick enough for a few thousand rows, and
importing NumPy would take longer than the whole search.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress, repeat
from operator import is_not
from typing import Any, NamedTuple

from rowcall.plan.aggregates import Count
from rowcall.plan.expr import TRUE, Expr
from rowcall.plan.sample import Sample
from rowcall.plan.table import Table
from rowcall.segments.conditions import FILE, MOST_CATEGORIES, Condition, Term

_REPEATABLE_ROWS = 500_000  # up to this many rows, every run draws the same sample
_LEAST_REPEATS = 4  # a value that fewer sampled rows have is not tried
_LONGEST_VALUE = 200
_TO_FLAGS, _TO_DIGITS = bytes.maketrans(b"01", b"\0\1"), bytes.maketrans(b"\0\1", b"01")

IsPersonal = Callable[[str, Sequence[Any]], bool]  # of a column's name and some of its values


class Rows(NamedTuple):
    """The `size` rows of a table that meet `where`. `columns` has the value of each column that a segment may use.

    If those values rest on guesses about types, `confirm` is given the name of each column before it is counted.
    """

    table: Table
    where: Expr
    size: int
    columns: Mapping[str, Expr]
    confirm: Callable[[Table, str], None] | None = None

    def sample(self, wanted: int, *more: Expr, clustered: bool = False) -> Sample:
        """About `wanted` of the rows, with `columns` and then `more` as their values."""
        share, is_small = min(1.0, wanted / max(self.size, 1)), self.size <= _REPEATABLE_ROWS
        return Sample((*self.columns.values(), *more), share, is_small, clustered, where=self.where, table=self.table)

    def meets(self, term: Term) -> Expr:
        if self.confirm:
            self.confirm(self.table, term.column)
        return term.holds(self.columns[term.column])

    def counter(self, where: Expr = TRUE, by: tuple[Expr, ...] = ()) -> Count:
        return Count(where=self.where & where, by=by, table=self.table)

    def condition(self, terms: Iterable[Term]) -> Condition:
        """The terms in the order of their columns, with a file named by as little of its path as tells it apart."""
        names, paths = list(self.columns), [file.path for file in self.table.origin.data_files]
        terms = (term.replace(ending=_ending(term.value, paths)) if term.column == FILE else term for term in terms)
        return Condition(tuple(sorted(terms, key=lambda term: names.index(term.column))))


class SampledColumn:
    """One column of a sample. `equal` has the rows of each value that is frequent enough to try."""

    def __init__(self, name: str, kind: str, values: Sequence[Any], bits: Sequence[int]) -> None:
        self.name, self.kind, self.values = name, kind, values
        self._sorted: dict[int, list[Any]] = {}
        self.is_ordered = kind in ("integer", "decimal", "float", "date", "timestamp")
        self._counts = Counter(values)
        self.value_count = len(self._counts)
        frequent = {value: 0 for value, n in self._counts.items() if n >= _LEAST_REPEATS}
        for value, bit in zip(values, bits, strict=True) if frequent else ():
            if value in frequent:
                frequent[value] |= bit
        self.nulls = frequent.pop(None, 0)
        self.equal = {value: frequent[value] for value in sorted(filter(_is_usable, frequent))}

    @cached_property
    def is_category(self) -> bool:
        """The values that were seen only once or twice tell how many were not seen at all (Chao's estimator)."""
        seen = Counter(self._counts.values())
        return len(self._counts) + seen[1] * (seen[1] - 1) / (2 * seen[2] + 2) <= MOST_CATEGORIES

    def term(self, test: Any, **values: Any) -> Term:
        return Term(self.name, test, is_category=self.is_category, **values)

    def sorted_values(self, rows: int) -> list[Any]:
        """The usable values of those rows, from the lowest to the highest."""
        if rows not in self._sorted:
            flags = f"{rows & self._usable:b}".encode().translate(_TO_FLAGS)
            self._sorted[rows] = sorted(compress(self.values, flags[::-1]))
        return self._sorted[rows]

    def between(self, low: Any, high: Any) -> int:
        return rows_where([value is not None and low <= value <= high for value in self.values])

    @cached_property
    def _usable(self) -> int:
        if self.kind == "float" and not all(map(math.isfinite, filter(None, self._counts))):
            return rows_where(map(_is_usable, self.values))
        return rows_where(map(is_not, self.values, repeat(None))) if None in self._counts else 2 ** len(self.values) - 1


class SampledRows:
    """Sampled rows, whose first values are those of `columns`. It leaves out columns that are constant or personal."""

    def __init__(self, columns: Mapping[str, Expr], rows: Sequence[Sequence[Any]], is_personal: IsPersonal) -> None:
        self.bits = [1 << row for row in range(len(rows))]
        self.is_personal = is_personal
        self.columns = [
            SampledColumn(name, column.type.kind, values, self.bits)
            for (name, column), values in zip(columns.items(), zip(*rows, strict=False), strict=False)
            if values.count(values[0]) < len(values) and not is_personal(name, _spread(values))
        ]

    def column(self, name: str) -> SampledColumn:
        return next(column for column in self.columns if column.name == name)

    def span(self, start: int, count: int) -> int:
        """The set of `count` consecutive rows."""
        return ((1 << count) - 1) << start

    def may_show(self, term: Term) -> bool:
        """A column that is not personal may still hold a personal value."""
        return not any(self.is_personal(term.column, [value]) for value in term.values)


def rows_where(flags: Iterable[bool]) -> int:
    """The set of the rows whose flag is true."""
    return int(b"0" + bytes(flags).translate(_TO_DIGITS)[::-1], 2)


def _ending(path: str, paths: Sequence[str]) -> str:
    """The fewest of the path's last parts that no other path ends with, or "" if there are none."""
    parts = path.split("/")
    endings = ("/".join(parts[start:]) for start in reversed(range(len(parts))))
    return next((end for end in endings if not any(other.endswith(end) for other in paths if other != path)), "")


def _spread(values: Sequence[Any]) -> list[Any]:
    """Up to a hundred of the values that are not null, from all over the sample."""
    present = [value for value in values if value is not None]
    return present[:: len(present) // 100 + 1]


def _is_usable(value: Any) -> bool:
    """Whether a term can hold the value."""
    if isinstance(value, str):
        return len(value) <= _LONGEST_VALUE
    return math.isfinite(value) if isinstance(value, float) else value is not None
