"""Checks that users write in SQL."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rowcall.base.errors import CheckError
from rowcall.base.wording import plural, show
from rowcall.kinds.core.check import Check, Kind
from rowcall.kinds.core.data import Data, Scope
from rowcall.kinds.core.metric import Metric, Share, stray_word_failure
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.privacy import PRIVATE, looks_personal, masked, masked_if_personal
from rowcall.kinds.core.rule import BREAKING, Rule
from rowcall.kinds.core.user_sql import plain_rows
from rowcall.kinds.core.verdict import judge
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Count, Extreme
from rowcall.plan.column import Column
from rowcall.plan.examples import Examples
from rowcall.plan.expr import TRUE, Expr, any_true
from rowcall.plan.steps import Steps, ask
from rowcall.plan.table import Table
from rowcall.plan.types import DOUBLE

# Functions whose result reveals nothing about the values that they were given.
_COUNTING = r"(?i)\b(count|count_if|approx_count_distinct|length|char_length|size)\s*\(([^()]|\([^()]*\))*\)"
_NO_ROWS = "no rows from the query"
_BEFORE_A_COLUMN = ("", "select", "distinct", "where", "and", "or", "not", "on", "by", "having", "when", "then", "else")


class Satisfies(Rule):
    """The Spark SQL `predicate` is true. Where it is null the row fails, unless one of its columns is null too.

    With `native: true`, it is in the database's own SQL.
    """

    predicate: str
    native: bool = False

    @property
    def subject(self) -> str:
        return self.predicate

    def expected(self, data: Data) -> str:
        return " ".join(self.predicate.split())

    def passes(self, data: Data) -> Expr:
        return data.predicate(self.predicate, native=self.native).holds

    def faults(self, data: Data) -> Mapping[str, Expr]:
        return {BREAKING + self.expected(data): ~self.passes(data).is_true()}

    def skips(self, data: Data) -> Expr:
        found = data.predicate(self.predicate, native=self.native)
        has_null = any_true(column.null for column in _columns_read(data, self.predicate))
        return found.holds.is_null() & has_null & ~any_true(stray.where for stray in found.strays)


def _columns_read(data: Data, sql: str) -> list[Column]:
    """The columns that the SQL reads, and the fields of structs that it names."""
    paths = {path.casefold() for path in re.findall(r"\w+(?:\.\w+)+", sql)}
    if paths and any(column.type.kind == "struct" for column in data.used):
        return [*data.used, *(leaf for leaf in data.table.leaves() if leaf.name.casefold() in paths)]
    return data.used


class Compliance(Share):
    """The share of rows for which the Spark SQL `predicate` is true. A null counts against.

    With `native: true`, it is in the database's own SQL.
    """

    predicate: str
    native: bool = False

    @property
    def subject(self) -> str:
        return self.predicate

    def condition(self, data: Data) -> Expr:
        asks_for_nan = re.search(r"(?i)\b(isnan|nanvl|nan)\b", self.predicate)
        return data.predicate(self.predicate, nan_is_null=not asks_for_nan, native=self.native).holds


class Sql(Metric):
    """The result of a Spark SQL `query` of `dataset`: one column. With several rows, each must meet the bounds.

    With `native: true`, it is in the database's own SQL.
    """

    query: str
    native: bool = False
    takes = ("bounds", "anomaly", "where")
    bound_sorts = ("text",)

    @property
    def subject(self) -> str:
        return self.query

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        result = data.query(self.query, check.where, self.native)
        if len(result.names) != 1:
            raise CheckError(f"the query must give one column, not {len(result.names)}")
        if failure := (yield from _fail_on_stray_words(check, data)):
            return failure
        column = result.column_at(0)
        (rows,) = yield from ask(Examples((column.typed,), 2, table=result))
        shown = yield from self._filter(data)
        rounded = column.type.kind == "float" and self._may_round
        if len(rows) > 1:
            return (yield from _judge_rows(check, result, [value for (value,) in rows], shown, rounded))
        value = rows[0][0] if rows else None
        return judge(self, check, data, {(): value}, {(): shown(value)}, lambda at: None if rounded else column.type)

    @property
    def _may_round(self) -> bool:
        from rowcall.sparksql.rounding import may_round

        return self.native or may_round(self.query)

    def _filter(self, data: Data) -> Steps[Any]:
        """A function that masks the result like the columns that it may come from, except those only counted."""
        rest = re.sub(_COUNTING, "", self.query).casefold()
        sources = [column for column in data.used if "*" in rest or column.name.strip().casefold() in rest]
        filters = yield from data.run.masker.filters(sources)
        # Native SQL can turn whole rows into text or JSON without naming a column.
        masker = data.run.masker
        may_hold_rows = self.native and masker.privacy.private and any(map(masker.is_private, data.table.columns()))

        def shown(value: Any) -> Any:
            if may_hold_rows and (isinstance(value, str | bytes | list | dict) or "json" in rest):
                return PRIVATE
            could_reveal = isinstance(value, str | list | dict) or len(str(value)) > 6
            for column, each in zip(sources, filters, strict=True):
                if not isinstance(value, bool) and (could_reveal or data.run.masker.is_private(column)):
                    value = each(value)
            return value

        return shown


def _fail_on_stray_words(check: Check, data: Data) -> Steps[Outcome | None]:
    """As with any metric, a word in a column that is needed as numbers or dates leaves the query without a value."""
    for table, stray in data.query_strays:
        is_own = table is data.table
        scope = data.scope(check) if is_own else Scope(TRUE, (), None)
        (count,) = yield from ask(Count(where=stray.where & scope.where, table=None if is_own else table))
        if count and is_own:
            return (yield from stray_word_failure(check, data, scope, stray, count))
        if count:
            raise CheckError(f"{stray.column.name} of another source has {plural(count, 'stray word')}")
    return None


def _judge_rows(check: Check, result: Table, first: list[Any], shown: Any, rounded: bool) -> Steps[Outcome]:
    if check.anomaly or result.types[0].is_nested:
        raise CheckError("the query must give one row here, and it gives several")
    value = result.column_at(0).typed
    failing = value.is_null() | fn.is_nan(value)
    if check.bounds:
        numeric = value.type.kind == "text" and check.bounds.orders_numbers
        judged = value.cast(DOUBLE) if numeric else value
        failing |= judged.is_null() | any_true(check.bounds.breaches(judged, tolerant=rounded).values())
    asked = Count(), Count(where=failing), Extreme(value, "min"), Extreme(value, "max")
    rows, failed, low, high = yield from ask(*(each.replace(table=result) for each in asked))
    if not check.bounds:
        reported = shown(low if low == high and not failed else first)
        return Outcome("pass", plural(rows, "row"), None if reported == PRIVATE else reported)
    (bad,) = (yield from ask(Examples((value,), where=failing, table=result))) if failed else [()]
    examples = list({repr(each): shown(each) for (each,) in bad}.values())[: fn.FEW]
    reported = examples[0] if failed else shown(first[0])
    message = f"{show(reported)} in each of {plural(rows, 'row')}" if low == high else f"all {plural(rows, 'row')} pass"
    if failed:
        message = f"{failed:,} of {plural(rows, 'row')} {'is' if failed == 1 else 'are'} not {check.bounds}"
    reported = None if reported == PRIVATE or reported != reported else reported
    return Outcome("fail" if failed else "pass", message, reported, str(check.bounds), rows, failed, 0, examples)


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
        if failure := (yield from _fail_on_stray_words(check, data)):
            return failure
        other: Table | None = result
        columns, where = result.columns(), TRUE
        if not self.native and (plain := plain_rows(data.run, self.query)):  # so that a server can find the rows
            other, columns, where = None, list(plain.columns), scope & plain.holds
        tested, failed = yield from ask(Count(where=scope), Count(where=where, table=other))
        if not (tested or failed):
            return Outcome("empty", "no row to test", None, _NO_ROWS, 0, 0, 0)
        if not failed:
            return Outcome("pass", "the query returns no rows", 0, _NO_ROWS, tested, 0, 0)
        examples = []
        if not data.run.masker.hides_all:
            values = tuple(column.text if column.type.kind == "duration" else column.typed for column in columns)
            (rows,) = yield from ask(Examples(values, where=where, table=other))
            filters = [self._filter(data, column, [row[i] for row in rows]) for i, column in enumerate(columns)]
            for row in rows[: fn.FEW]:
                examples.append({c.name: shown(value) for c, shown, value in zip(columns, filters, row, strict=True)})
        message = f"the query returns {plural(failed, 'row')}"
        return Outcome("fail", message, failed, _NO_ROWS, tested, failed, 0, examples)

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
