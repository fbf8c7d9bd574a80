"""A rule that is written as the query for the rows that break it."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from rowcall.base.wording import plural
from rowcall.kinds.core.check import Check, Kind
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.privacy import PRIVATE, looks_personal, masked, masked_if_personal
from rowcall.kinds.core.user_sql import plain_rows
from rowcall.kinds.sql import fail_on_stray_words
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Count
from rowcall.plan.column import Column
from rowcall.plan.examples import Examples
from rowcall.plan.expr import TRUE
from rowcall.plan.steps import Steps, ask
from rowcall.plan.table import Table

_EXPECTED = "no rows from the query"
_BEFORE_A_COLUMN = ("", "select", "distinct", "where", "and", "or", "not", "on", "by", "having", "when", "then", "else")


class FailingRows(Kind):
    """The Spark SQL `query` of `dataset` returns no row. Any that it does return are the examples.

    With `native: true`, the query is in the database's own SQL.
    """

    query: str
    native: bool = False

    @property
    def subject(self) -> str:
        return self.query

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        result, scope = data.query(self.query, check.where, self.native), data.scope(check).where
        if failure := (yield from fail_on_stray_words(check, data)):
            return failure
        other: Table | None = result
        columns, where = result.columns(), TRUE
        if not self.native and (plain := plain_rows(data.run, self.query)):  # so that a server can find the rows
            other, columns, where = None, list(plain.columns), scope & plain.holds
        tested, failed = yield from ask(Count(where=scope), Count(where=where, table=other))
        if not (tested or failed):
            return Outcome("empty", "no row to test", None, _EXPECTED, 0, 0, 0)
        if not failed:
            return Outcome("pass", "the query returns no rows", 0, _EXPECTED, tested, 0, 0)
        examples = []
        if not data.run.masker.hides_all:
            values = tuple(column.text if column.type.kind == "duration" else column.typed for column in columns)
            (rows,) = yield from ask(Examples(values, where=where, table=other))
            filters = [self._filter(data, column, [row[i] for row in rows]) for i, column in enumerate(columns)]
            for row in rows[: fn.FEW]:
                examples.append({c.name: shown(value) for c, shown, value in zip(columns, filters, row, strict=True)})
        message = f"the query returns {plural(failed, 'row')}"
        return Outcome("fail", message, failed, _EXPECTED, tested, failed, 0, examples)

    def _filter(self, data: Data, column: Column, values: Sequence[Any]) -> Callable[[Any], Any]:
        """What masks a column of the result. Any may come from a private column, unless it plainly is a public one."""
        masker, text = data.run.masker, self.query.casefold()
        sources = data.table.columns() if masker.privacy.private and (self.native or "*" in text) else data.used
        if any(map(masker.is_private, sources)):
            public = [each.name for each in sources if not masker.is_private(each)]
            if column.name not in public or _may_be_renamed(column.name, text):
                return lambda value: PRIVATE
        if masker.privacy.show_values:
            return lambda value: value
        return masked if looks_personal(column, values) else masked_if_personal


def _may_be_renamed(name: str, query: str) -> bool:
    """Whether the query could give the name to another value: by an alias, or by the position in a UNION."""
    word = rf"""["`]?\b{re.escape(name.casefold())}\b"""
    uses = re.findall(rf"""([\w'"`)\]]+)\s*{word}""", query)
    is_aliased = any(before.strip('"`') not in _BEFORE_A_COLUMN for before in uses)
    return is_aliased or bool(re.search(r"\bunion\b|\)\s*(as\s+)?\w+\s*\(|\bdataset\s+(as\s+)?\w+\s*\(", query))
