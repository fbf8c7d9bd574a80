"""Some rows of another table, of which the same questions can be asked."""

from collections.abc import Callable, Mapping, Sequence

from rowcall.base.errors import CheckError
from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.expr import TRUE, Expr
from rowcall.plan.line_counts import Defects
from rowcall.plan.query import prepare, select
from rowcall.plan.subqueries import stored, stored_name
from rowcall.plan.table import Table
from rowcall.plan.types import TEXT, DataType


class DerivedTable(Table):
    """The rows of `parent` that meet `where`, up to `limit`, with its columns under their own names or under `names`.

    Text columns have the parent's types, which are verified on all of the parent's rows. `where` is a function because
    a guessed type may change, and the condition with it. For a stored sample, call `read_from` on it.
    """

    parent: Table

    def __init__(
        self,
        parent: Table,
        *,
        where: Callable[[Table], Expr] | None = None,
        limit: int | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        fields = list(zip(names or parent.names, parent.types, strict=True))
        super().__init__(parent.engine, "", fields, column=parent._column)
        self.parent, self.where, self.limit = parent, where, limit
        self.used, self.is_text = parent.used, parent.is_text
        self.slow_to_read = parent.slow_to_read and limit is None
        if names is None:
            self.ambiguous = parent.ambiguous

    def stored_type(self, index: int) -> DataType:
        return (self._rows()[0] if self.origin.server else self.parent).stored_type(index)

    def defects(self) -> Defects:
        return self.parent.defects()._replace(header=None)  # a subset of the rows cannot be matched to the lines

    def pushdown(self, asked: Sequence[Aggregate]) -> Mapping[Aggregate, Answer | CheckError]:
        return rows.pushdown(asked) if (rows := self._in_server()) else {}

    def narrowed(self, where: Expr, limit: int | None = None) -> tuple[Table, Expr]:
        return rows.narrowed(where, limit) if (rows := self._in_server()) else (self, where)

    def _in_server(self) -> Table | None:
        """The same rows as a table of a database, if its server can select exactly those."""
        if self._replacement or self.limit is not None or not self.origin.server:
            return None
        rows, remaining = self._rows()
        return rows if remaining == TRUE else None

    def _rows(self) -> tuple[Table, Expr]:
        """The table to read, and the condition that its rows must still meet."""
        return self.parent.narrowed(self.where(self.parent) if self.where else TRUE, self.limit)

    def _load(self, indexes: Sequence[int]) -> None:
        rows, condition = self._rows()
        prepare(rows, [*self._parent_columns(indexes).values(), condition])

    def _relation(self, indexes: Sequence[int]) -> str:
        table, condition = self._rows()
        if condition == TRUE:
            rows = table.scan(indexes)
        else:
            rows = f"({select(table, self._parent_columns(indexes) or {'rc_none': TRUE}, where=condition)})"
        return rows if self.limit is None else f"(SELECT * FROM {rows} AS t LIMIT {self.limit})"

    def _parent_columns(self, indexes: Sequence[int]) -> dict[str, Expr]:
        own = range(len(self.names))  # the others are hidden columns, whose type does not matter here
        return {stored_name(i): stored(i, self.stored_type(i) if i in own else TEXT) for i in indexes}
