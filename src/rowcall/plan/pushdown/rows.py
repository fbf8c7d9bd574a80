"""Fetches only the rows that are asked for: examples, samples and failed rows."""

import math
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from rowcall.base.errors import CheckError
from rowcall.plan import digests
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.examples import ROWS_PER_QUERY, Examples
from rowcall.plan.expr import TRUE, Expr, any_true
from rowcall.plan.planner import Outcomes, grouped, isolating
from rowcall.plan.pushdown import fallbacks
from rowcall.plan.pushdown.conditions import can_send, is_of_one_row, portable
from rowcall.plan.pushdown.queries import row_count
from rowcall.plan.query import column_indexes, numbered, parts_of, prepare_and_select
from rowcall.plan.sample import Sample
from rowcall.plan.server import Server, ServerRefused
from rowcall.plan.subqueries import ABSENT, REPEATED, stored
from rowcall.plan.table import Table

Rewrite = Callable[[Expr], Expr]


def can_fetch(server: Server, exprs: Iterable[Expr]) -> bool:
    """Whether they can be worked out from some of the rows, once the server has done their lookups."""
    exprs = list(exprs)
    flags = _flags(server, exprs, 0)
    return is_of_one_row(server, (expr.swap(flags.get) for expr in exprs))


def _flags(server: Server, exprs: Sequence[Expr], first_index: int) -> dict[Expr, Expr]:
    """A further column for each lookup that the server can do."""
    lookups = [part for part in parts_of(exprs) if part.function in (REPEATED, ABSENT)]
    sendable = (lookup for lookup in lookups if can_send(server, [portable(server, lookup)]))
    return {lookup: stored(index, lookup.type) for index, lookup in enumerate(sendable, first_index)}


def fetch_rows(
    table: Table, server: Server, exprs: Sequence[Expr], where: Expr, limit: int | None = None
) -> tuple[Table, Rewrite]:
    """A local table of the rows that pass the server's filter, and what rewrites the expressions to read it."""
    flags = _flags(server, exprs, max([len(table.names) - 1, *column_indexes(exprs)]) + 1)
    computed = {flag.value: portable(server, lookup) for lookup, flag in flags.items()}
    columns = [index for index in column_indexes(expr.swap(flags.get) for expr in exprs) if index not in computed]
    rows = fallbacks.local_table(table, server.copy(columns, where, limit, computed))
    return rows, lambda expr: expr.swap(flags.get)


def rows_meeting(whole: Table, where: Expr, exprs: Sequence[Expr]) -> tuple[Table, Rewrite]:
    """A table with at least the rows that meet `where`, and what rewrites it and the expressions to read that table."""
    table, _ = whole.narrowed(TRUE)
    if (server := table.server) and table.is_remote(column_indexes(exprs)) and can_fetch(server, [where, *exprs]):
        sent, is_exact = fallbacks.row_filter(table, server, where)
        if not is_exact:
            server.refuse_large_copy(column_indexes(exprs), sent)
        return fetch_rows(table, server, [where, *exprs], sent)
    return whole, lambda expr: expr


def examples(table: Table, server: Server, asked: Sequence[Examples]) -> Outcomes:
    """The server finds the rows, and the local engine works out their values."""
    usable = [each for each in asked if can_fetch(server, each.values)]
    filters = {each: fallbacks.row_filter(table, server, each.where) for each in usable}
    exact = [each for each in usable if filters[each][1] and server.dialect.has_limit]

    def first_rows(some: Sequence[Examples]) -> Mapping[Aggregate, Answer]:
        """Those whose rows were pushed out by the others' rows are left for the next query."""
        local = [each.replace(where=TRUE) if len(some) == 1 else each for each in some]
        limit, where = max(ROWS_PER_QUERY, *(each.wanted for each in some)), any_true(filters[e][0] for e in some)
        rows, rewrite = fetch_rows(table, server, [expr for each in local for expr in each.inputs()], where, limit)
        local = [each.rewrite(rewrite) for each in local]
        answers = dict(zip(some, map(Examples.compute(rows, local).__getitem__, local), strict=True))
        [(fetched,)] = table.engine.fetch(f"SELECT count(*) FROM {rows.sql} AS t")
        most = max(len(answer[()]) for answer in answers.values())
        return {e: got for e, got in answers.items() if fetched < limit or len(got[()]) >= min(e.wanted, most)}

    found: Outcomes = {}
    for batch in grouped(exact, lambda each: can_fetch(server, [each.where]) or each):
        while remaining := [each for each in batch if each not in found]:
            found |= isolating(first_rows, remaining)
    found = {each: outcome for each, outcome in found.items() if not isinstance(outcome, ServerRefused)}
    others = [each for each in asked if each not in found and is_of_one_row(server, each.inputs())]
    for each, outcome in fallbacks.from_copies(table, server, others if server.dialect.is_analytic else ()).items():
        # A check keeps its verdict, even if its examples would need a copy that is not allowed.
        found[each] = {} if isinstance(outcome, CheckError) and each.where != TRUE else outcome
    return found


def samples(table: Table, server: Server, asked: Sequence[Sample]) -> Outcomes:
    usable = [each for each in asked if can_fetch(server, each.inputs())]
    filters = {each: fallbacks.row_filter(table, server, each.where) for each in usable}
    exact = {each: sent for each, (sent, is_exact) in filters.items() if is_exact}
    if not (exact and server.dialect.can_spell(fn.chance() < 0.5)):
        return {}
    return isolating(partial(_draw, table, server, exact), list(exact))


def repeatable_sample(table: Table, server: Server, share: float) -> str | None:
    """The local relation of a share of the rows, which are chosen by their digests and so are the same in each run.

    Equal rows are chosen together. None if that makes the sample far too large or too small.
    """
    indexes = range(len(table.names))
    columns = (portable(server, stored(index, table.stored_type(index))) for index in indexes)
    values = [each for each in columns if each.type.kind in digests.KINDS and can_send(server, [digests.as_text(each)])]
    if values and can_send(server, [drawn := digests.digest(values) < int(share * 2**60)]):
        expected = share * row_count(server)
        with suppress(ServerRefused):
            rows = server.copy(indexes, drawn, limit=math.ceil(expected * 1.2))
            [(fetched,)] = table.engine.fetch(f"SELECT count(*) FROM {rows} AS t")
            return rows if expected * 0.8 < fetched < expected * 1.2 else None
    return None


def _draw(
    table: Table, server: Server, filters: Mapping[Sample, Expr], asked: Sequence[Sample]
) -> Mapping[Aggregate, Answer]:
    """One query draws for them all. A row that any of them may have drawn is then thinned to each one's own share."""
    drawn = any_true((TRUE if each.share >= 1 else fn.chance() < each.share) & filters[each] for each in asked)
    exprs = list(dict.fromkeys(expr for each in asked for expr in (each.where, *each.values)))
    rows, rewrite = fetch_rows(table, server, exprs, drawn)
    found: dict[Sample, list[tuple[object, ...]]] = {each: [] for each in asked}
    positions = {each: [exprs.index(expr) for expr in (each.where, *each.values)] for each in asked}
    for row in table.engine.fetch(prepare_and_select(rows, numbered("v", map(rewrite, exprs)))):
        suited = [each for each in asked if row[positions[each][0]]]
        draw = random.random() * (1 - math.prod(1 - min(each.share, 1) for each in suited))
        for each in suited:
            if draw < each.share:
                found[each].append(tuple(row[i] for i in positions[each][1:]))
    return {each: {(): kept} for each, kept in found.items()}
