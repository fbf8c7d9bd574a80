"""Keys: whether they repeat, how many there are, and whether another source has them."""

from collections.abc import Mapping, Sequence

from rowcall.base.errors import SuiteError
from rowcall.base.wording import listing
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.metric import Metric
from rowcall.kinds.core.rule import Rule
from rowcall.plan.aggregates import Aggregate, Count
from rowcall.plan.expr import TRUE, Expr, any_true
from rowcall.plan.query import absent
from rowcall.plan.subqueries import repeated
from rowcall.plan.type_coercion import lookup_keys
from rowcall.plan.value_counts import KeyCounts, Repeats
from rowcall.sources.source import Source


class Unique(Rule):
    """No other row has the same key. Every row of a repeated key fails, and a key with a null is not tested."""

    columns: tuple[str, ...]

    def faults(self, data: Data) -> Mapping[str, Expr]:
        keys = [column.typed for column in data.columns(self.columns)]
        return {"not unique": repeated(keys, among=~self.skips(data))}


class PrimaryKey(Rule):
    """The key is unique and has no null. Other rules show it beside their examples."""

    columns: tuple[str, ...]
    skips_nulls = False

    def expected(self, data: Data) -> str:
        return "unique and not null"

    def faults(self, data: Data) -> Mapping[str, Expr]:
        columns = data.columns(self.columns)
        missing = any_true(column.valueless for column in columns)
        return {"not unique": repeated([column.typed for column in columns], among=~missing), "null": missing}


class UniqueRows(Rule):
    """No other row is equal in every column. Nulls are equal."""

    skips_nulls = False

    def expected(self, data: Data) -> str:
        return "different from every other row"

    def faults(self, data: Data) -> Mapping[str, Expr]:
        return {"the same as another": repeated([column.typed for column in data.columns(())], among=TRUE)}


class References(Rule):
    """The source `to` has the key, in `to_columns` (by default, columns of the same names)."""

    columns: tuple[str, ...]
    to: Source
    to_columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.to_columns and len(self.to_columns) != len(self.columns):
            raise SuiteError('"columns" and "to_columns" must be of the same length', "to_columns")

    def expected(self, data: Data) -> str:
        names = self.to_columns or self.columns
        return f"found in the {listing(names)} column{'s' * (len(names) > 1)} of {str(self.to).rpartition('/')[2]}"

    def faults(self, data: Data) -> Mapping[str, Expr]:
        other = data.other(self.to, every_row=False)  # a malformed line there can only make this check fail
        theirs = [other.column(name) for name in self.to_columns or self.columns]
        keys, other_keys = zip(*map(lookup_keys, data.columns(self.columns), theirs), strict=True)
        return {f"not {self.expected(data)}": absent(keys, other, other_keys)}


class _DistinctValueMetric(Metric, listed=False):
    """A metric of the rows that have a value in at least one of the columns."""

    columns: tuple[str, ...]
    reveals = "never"

    def needs(self, data: Data) -> Sequence[Aggregate]:
        columns = data.columns(self.columns)
        present = any_true(~column.missing for column in columns)
        return Count(where=present), Repeats(tuple(column.value for column in columns), where=present)

    def value(self, rows: int, repeats: KeyCounts) -> float | None:
        once = rows - repeats.rows
        return self.of(rows, once + repeats.keys, once)

    def of(self, rows: int, distinct: int, once: int) -> float | None:
        raise NotImplementedError


class DistinctCount(_DistinctValueMetric):
    """The number of different values. Rows that are null in every one of the columns are left out."""

    def of(self, rows: int, distinct: int, once: int) -> int:
        return distinct


class ApproxDistinctCount(DistinctCount):
    """The number of different values, within 2%. It is worked out exactly."""


class Distinctness(_DistinctValueMetric):
    """The number of different values, divided by the number of rows with a value."""

    def of(self, rows: int, distinct: int, once: int) -> float | None:
        return distinct / rows if rows else None


class Uniqueness(_DistinctValueMetric):
    """The number of values that occur once, divided by the number of rows with a value."""

    def of(self, rows: int, distinct: int, once: int) -> float | None:
        return once / rows if rows else None


class UniqueValueRatio(_DistinctValueMetric):
    """The share of the different values that occur once."""

    def of(self, rows: int, distinct: int, once: int) -> float | None:
        return once / distinct if rows else None


class DuplicateRowCount(_DistinctValueMetric):
    """The number of rows that equal another in the columns (by default, all), first copies included."""

    columns: tuple[str, ...] = ()

    def of(self, rows: int, distinct: int, once: int) -> int:
        return rows - once
