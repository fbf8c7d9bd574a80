"""What the local engine works from when a server declines: the counts of the values, or else a copy of the columns."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from rowcall.base.errors import CheckError, CopyRefused
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Count
from rowcall.plan.constants import is_listed
from rowcall.plan.dialect import Declined
from rowcall.plan.expr import CAST, IS_TRUE, OR, TRUE, Expr, all_true, any_true
from rowcall.plan.planner import Outcomes, batches, compute, grouped, isolating, reduce_counts
from rowcall.plan.pushdown.conditions import can_send, conjuncts, is_of_one_row, portable, widened
from rowcall.plan.pushdown.queries import counts_sql, row_count
from rowcall.plan.pushdown.row_stores import has_many_values
from rowcall.plan.query import column_indexes, numbered, parts_of, prepare_and_select
from rowcall.plan.server import WOULD, Server, ServerRefused
from rowcall.plan.subqueries import STORED, USER_SQL, stored, stored_name
from rowcall.plan.table import Table
from rowcall.plan.types import BIGINT, TEXT
from rowcall.plan.value_counts import Counted

# Value counts are short if there are no more than the first of these, or than a tenth of the rows up to the second.
ALWAYS_SHORT, NEVER_SHORT = 1000, 100_000
_LISTED_VALUES = 1000  # in one filter


class Need(NamedTuple):
    """What the local engine needs for an aggregate. The two filters are the server's."""

    local: Aggregate  # the aggregate without the conditions in `exact`
    columns: tuple[Expr, ...]  # those that `local` reads
    exact: Expr  # the conditions on other columns
    at_most: Expr  # `local` uses no row that fails this


def need_of(server: Server, asked: Aggregate) -> Need:
    sendable = [part for part in conjuncts(asked.where) if can_send(server, [portable(server, part)])]
    declined = asked.replace(where=all_true(part for part in conjuncts(asked.where) if part not in sendable))
    columns = sorted((part for part in parts_of(declined.inputs()) if part.function is STORED), key=lambda c: c.value)
    others = [part for part in sendable if not set(column_indexes([part])) <= set(column_indexes(columns))]
    local = asked.replace(where=all_true(part for part in conjuncts(asked.where) if part not in others))
    exact, at_most = portable(server, all_true(others)), widened(server, portable(server, local.where))
    return Need(local, tuple(columns), exact, at_most)


class ValueCounts(NamedTuple):
    """A local table with each different row once. `rows` is its column for how many the server has of each."""

    table: Table
    rows: Expr

    def expanded(self) -> str:
        """A relation with each row as often as the server has it."""
        copies = self.table.engine.dialect.sql(fn.copies(self.rows))
        return f"(SELECT *, {copies} AS rc_copy FROM {self.table.sql} AS t)"


def local_table(table: Table, relation: str) -> Table:
    """A table with the columns of another, some of which a local relation has under their `stored_name`."""
    return Table(table.engine, relation, list(zip(table.names, table.types, strict=True)), by_position=True)


def value_counts(
    table: Table, server: Server, columns: tuple[Expr, ...], exact: Expr = TRUE, at_most: Expr = TRUE
) -> ValueCounts | None:
    """The value counts for a `Need`. None unless they are short, and the server can group the values."""
    key = columns, exact, TRUE if server.remembered.get((columns, exact, TRUE)) else at_most
    if key not in server.remembered:
        server.remembered[key] = None
        with suppress(Declined, ServerRefused):
            server.remembered[key] = _fetch_counts(table, server, columns, exact & at_most)
    return server.remembered[key]  # type: ignore[no-any-return]


def _fetch_counts(table: Table, server: Server, columns: Sequence[Expr], where: Expr) -> ValueCounts | None:
    keys = {stored_name(column.value): portable(server, column) for column in columns}
    if not keys or not server.dialect.can_spell(*keys.values()):
        return None
    if server.copies_freely and server.dialect.is_analytic and has_many_values(server, columns, where):
        return None
    counts, types = counts_sql(server, keys, where), {alias: key.type for alias, key in keys.items()} | {"n": BIGINT}
    most = NEVER_SHORT if server.traffic.is_dry_run else min(max(row_count(server) // 10, ALWAYS_SHORT), NEVER_SHORT)
    if server.dialect.is_analytic:  # if there are too many, only one row comes, to say so
        windows = "count(*) OVER () AS v, row_number() OVER (ORDER BY n) AS r"
        numbered_rows = f"SELECT {', '.join(types)}, {windows} FROM ({counts} LIMIT {most + 1}) AS t"
        sql = f"SELECT {', '.join(types)}, v FROM ({numbered_rows}) AS t WHERE v <= {most} OR r = 1"
        relation = server.store(sql, types | {"v": BIGINT})
        if table.engine.fetch(f"SELECT 1 FROM {relation} AS t WHERE v > {most}"):
            return None
    else:
        if any(n > most for (n,) in server.fetch_columns(f"SELECT count(*) AS v FROM ({counts}) t", {"v": BIGINT})):
            return None
        relation = server.store(counts, types)
    rows = stored(max(len(table.names), columns[-1].value + 1), BIGINT)
    renamed = f"(SELECT {', '.join(keys)}, n AS {stored_name(rows.value)} FROM {relation} AS t)"
    return ValueCounts(local_table(table, renamed), rows)


def from_value_counts(table: Table, server: Server, asked: Sequence[Aggregate]) -> Outcomes:
    """The outcomes of those aggregates whose columns have few different values."""
    needs = {each: need_of(server, each) for each in asked if not _shows_negative_zero(each)}
    widest_first = sorted(needs, key=lambda each: needs[each].at_most != TRUE)
    found: Outcomes = {}
    for same in grouped(widest_first, lambda each: needs[each][1:]):
        if not (counts := value_counts(table, server, *needs[same[0]][1:])):
            continue
        if server.traffic.is_dry_run:
            names = server.names(column_indexes(needs[same[0]].columns))
            found |= dict.fromkeys(
                same, CopyRefused(f"{WOULD}fetch the value counts of {names}, or copy if they are many")
            )
        else:
            outcomes = _compute_weighted(table, counts, [needs[each].local for each in same])
            found |= {each: outcomes[needs[each].local] for each in same}
    return found


def _shows_negative_zero(asked: Aggregate) -> bool:
    """Value counts take -0.0 for 0.0, but as text the two differ."""
    as_text = (p for p in parts_of(asked.inputs()) if p.function is USER_SQL or (p.function is CAST and p.type == TEXT))
    return any(arg.type.kind == "float" for part in as_text for arg in part.args)


def _compute_weighted(table: Table, counts: ValueCounts, asked: Sequence[Aggregate]) -> Outcomes:
    """Counts are added up for each value. Anything else reads each value as often as it occurs."""

    def add_up(batch: Sequence[Aggregate]) -> Mapping[Aggregate, Answer]:
        if counted := [each for each in batch if isinstance(each, Counted)]:
            counts.table.prepare([*column_indexes(counted[0].inputs()), counts.rows.value])
            return reduce_counts(table.engine, counted[0].state(counts.table, fn.add_up(counts.rows)), counted)
        by, totals = batch[0].by, (fn.add_up(counts.rows.only(each.where)) for each in batch)
        rows = table.engine.fetch(prepare_and_select(counts.table, numbered("g", by) | numbered("v", totals), by=by))
        return {each: {row[: len(by)]: row[len(by) + i] or 0 for row in rows} for i, each in enumerate(batch)}

    found: Outcomes = {}
    for batch in batches([each for each in asked if type(each) is Count or isinstance(each, Counted)]):
        found |= isolating(add_up, batch)
    return found | compute(local_table(table, counts.expanded()), [each for each in asked if each not in found])


def from_copies(table: Table, server: Server, asked: Sequence[Aggregate]) -> Outcomes:
    """Copies only the columns that the aggregates read, for only the rows that they can use."""
    needs = {each: need_of(server, each) for each in asked}
    found: Outcomes = {}
    # A dry run says for each aggregate what it would copy.
    for same in grouped(asked, lambda each: each if server.traffic.is_dry_run else needs[each].exact):
        found |= isolating(partial(_from_one_copy, table, server, needs), same)
    return {each: outcome for each, outcome in found.items() if not isinstance(outcome, ServerRefused)}


def _from_one_copy(
    table: Table, server: Server, needs: Mapping[Aggregate, Need], asked: Sequence[Aggregate]
) -> Outcomes:
    wanted = [needs[each] for each in asked]
    columns, filters = {c.value for need in wanted for c in need.columns}, [need.at_most for need in wanted]
    copies = server.remembered.setdefault(("copies", wanted[0].exact), [])
    suited = (
        relation
        for held, their_filters, relation in copies
        if columns <= held and (TRUE in their_filters or set(filters) <= set(their_filters))
    )
    if not (relation := next(suited, None)):
        where = wanted[0].exact & any_true(filters)
        server.refuse_large_copy(sorted(columns), where)
        relation = server.copy(sorted(columns), where)
        copies.append((columns, filters, relation))
    outcomes = compute(local_table(table, relation), [need.local for need in wanted])
    return {each: outcomes[needs[each].local] for each in asked}


def row_filter(table: Table, server: Server, condition: Expr) -> tuple[Expr, bool]:
    """A filter for the server that keeps the rows which meet the condition, and whether it keeps no others.

    If the dialect declines the condition, its values are tested locally, and the filter lists those that meet it.
    """
    sent = portable(server, condition)
    if can_send(server, [sent]):
        return sent, True
    if condition.function in (OR, IS_TRUE):
        filters = [row_filter(table, server, part) for part in condition.args]
        return any_true(each for each, _ in filters), all(is_exact for _, is_exact in filters)
    if is_of_one_row(server, [condition]) and not _shows_negative_zero(Count(where=condition)):
        need = need_of(server, Count(where=condition))
        if not server.traffic.is_dry_run and (counts := value_counts(table, server, *need[1:])):
            with suppress(CheckError):  # the local engine reports it when it tests the rows
                if (listed := _listed(server, counts, need)) is not None:
                    return need.exact & listed, True
    return widened(server, sent), False


def _listed(server: Server, counts: ValueCounts, need: Need) -> Expr | None:
    """A `portable` condition that names each value which meets the need's own. None if they are too many."""
    engine, columns, where = counts.table.engine, need.columns, need.local.where
    sql = prepare_and_select(counts.table, numbered("v", columns), where=where)
    rows = engine.fetch(f"{sql} LIMIT {_LISTED_VALUES + 1}")
    if len(rows) > _LISTED_VALUES:
        return None

    if len(columns) == 1:
        listed = is_listed(columns[0], [value for (value,) in rows])
    else:
        listed = any_true(
            all_true(is_listed(c, [value]) for c, value in zip(columns, row, strict=True)) for row in rows
        )
    # A few values, such as an infinite date, are not the same after a round trip through Python.
    if engine.fetch(prepare_and_select(counts.table, {"v": TRUE}, where=where & ~listed.is_true()) + " LIMIT 1"):
        return None
    return sent if can_send(server, [sent := portable(server, listed)]) else None
