"""A copy of the columns of a database table that checks use, which either engine keeps for the run."""

from collections.abc import Callable, Collection, Sequence

from rowcall.base.errors import SourceError
from rowcall.plan.table import Table

ByColumns = Callable[[Sequence[int]], str]


class ColumnCopy:
    """`copy` copies some columns and returns their relation. `checksum` gives the SQL aggregate that hashes them."""

    def __init__(self, table: Table, copy: ByColumns, checksum: ByColumns, if_changed: str) -> None:
        self._table, self._copy, self._checksum, self._if_changed = table, copy, checksum, if_changed
        self._columns: list[int] = []
        self.sql = ""

    def has(self, indexes: Collection[int]) -> bool:
        return bool(self.sql) and set(self._columns).issuperset(indexes)

    def include(self, indexes: Collection[int], not_needed: Collection[int] = ()) -> None:
        """A second read may give the rows in another order, so to add a column, all of them are copied again.

        To spare that, it also copies every column that a check uses, apart from those that are `not_needed`.
        """
        if self.has(indexes):
            return
        columns = sorted({*self._table.used.difference(not_needed), *self._columns, *indexes})
        copy, fetch = self._copy(columns), self._table.engine.fetch
        summary = f"SELECT count(*), {self._checksum(self._columns)} FROM"
        if self.sql and fetch(f"{summary} {copy}") != fetch(f"{summary} {self.sql}"):
            raise SourceError(self._if_changed)
        self.sql, self._columns = copy, columns
