"""SQL about a column whose name has a dot. Only the data can tell whether `a.b` is a column or a field of a struct."""

from dataclasses import field
from typing import Literal

from rowcall.base.errors import CheckError
from rowcall.base.options import INTERNAL
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.rule import BoundRule
from rowcall.kinds.sql import Satisfies, Sql
from rowcall.plan.steps import Steps
from rowcall.sparksql.quoting import backquoted


class _Satisfies(Satisfies, listed=False):
    kind = Satisfies.kind
    dotted: str = field(default="", metadata=INTERNAL)

    def bind(self, check: Check, data: Data) -> BoundRule:
        return Satisfies(_resolved(self.predicate, self.dotted, data)).bind(check, data)


class _Sql(Sql, listed=False):
    kind = Sql.kind
    dotted: str = field(default="", metadata=INTERNAL)

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        return (yield from Sql(_resolved(self.query, self.dotted, data)).evaluate(check, data))


def satisfies(column: str, predicate: str, nulls: Literal["skip", "fail", "pass"] = "skip") -> Check:
    """A rule whose predicate has the column's whole name in backquotes."""
    return Check(_Satisfies(predicate, dotted=column) if "." in column else Satisfies(predicate), nulls=nulls)


def sql(column: str, query: str) -> Check:
    """A metric whose query has the column's whole name in backquotes."""
    return Check(_Sql(query, dotted=column) if "." in column else Sql(query))


def _resolved(text: str, column: str, data: Data) -> str:
    if (found := data.column(column)).name in data.table.names:
        return text
    if found.each is not None:
        raise CheckError(f"{column} is inside a list, which this rule cannot read")
    return text.replace(backquoted(column), ".".join(map(backquoted, column.split("."))))
