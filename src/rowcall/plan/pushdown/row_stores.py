"""Faster queries for a large table that is stored row by row, where the cost lies in the work for each row.

The table's first rows suggest which one to try. The answers are exact whatever those rows hold: if they mislead, the
plain query runs as well.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Count, Scalar
from rowcall.plan.dialect import Declined
from rowcall.plan.expr import IS_NULL, OR, TRUE, Expr, all_true, any_true, literal, name
from rowcall.plan.pushdown.conditions import can_send, conjuncts, is_of_one_row, portable, text_columns
from rowcall.plan.pushdown.queries import counts_sql, read_counts, row_count, scan
from rowcall.plan.query import column_indexes, fetch_from, numbered, parts_of
from rowcall.plan.server import Server, ServerFunction, ServerRefused
from rowcall.plan.types import BIGINT
from rowcall.plan.value_counts import Counted, KeyCounts, Quantile, Ranked, Repeats, Top

FIRST_ROWS = 20_000
_MARGIN = 0.02  # around a quantile of the first rows: more than five standard errors
_WIDEST = 0.8  # the share of the rows between two quantiles, beyond which bounds would leave out too few
_WORTH_JOINING = 4  # conditions
_COMMON_VALUES = 12  # comparing a text with so many takes less time than a pattern

_count_distinct = ServerFunction("count_distinct", BIGINT)
_key_digest = ServerFunction("key_digest", BIGINT)  # of several keys: equal where they all are, and seldom elsewhere


def first_rows(server: Server) -> Server | None:
    """None unless they are quick to read, and the table has more."""
    if not (server.dialect.stores_rows and server.is_whole_table) or server.traffic.is_dry_run:
        return None
    head = server.restricted(limit=FIRST_ROWS)
    return head if row_count(head) == FIRST_ROWS else None


def scan_quickly(server: Server, asked: Sequence[Scalar]) -> Mapping[Aggregate, Answer]:
    """One count of the rows that break any rule costs far less than a count for each rule, and is usually 0."""
    counts = [each for each in asked if type(each) is Count and not each.by and each.where != TRUE]
    counts = [each for each in counts if is_of_one_row(server, [each.where])]
    if len(counts) < _WORTH_JOINING or not (head := first_rows(server)):
        return scan(server, asked)
    rare = [each for each, answer in scan(head, counts).items() if isinstance(each, Count) and not answer[()]]
    joined = Count(where=_any_of([_unless_common(head, each.where) for each in rare]))
    found = scan(server, [*(each for each in asked if each not in set(rare)), joined])
    found |= scan(server, rare) if found[joined][()] else {each: {(): 0} for each in rare}
    return {each: found[each] for each in asked}


def _any_of(conditions: Sequence[Expr]) -> Expr:
    """It is true for the same rows as `any_true`, but repeats no test for nulls: `a OR (NOT a AND b)` is `a OR b`."""
    choices = either.args if (either := any_true(conditions)).function is OR else (either,)
    nulls = {each for each in choices if each.function is IS_NULL}
    parts = ([part for part in conjuncts(each) if ~part not in nulls] for each in choices if each not in nulls)
    return any_true([*(each for each in choices if each in nulls), *map(all_true, parts)])


def _unless_common(head: Server, condition: Expr) -> Expr:
    """The same condition, which does not try a pattern again on the common values that are known not to meet it."""
    texts, parts = text_columns([condition]), parts_of([portable(head, condition)])
    if len(column_indexes([condition])) != 1 or not texts or not any(part.function.costly for part in parts):
        return condition
    common = Top((texts[0],), _COMMON_VALUES, where=~texts[0].is_null() & ~condition.is_true())
    with suppress(Declined, ServerRefused):
        found = read_counts(head, [common])[common].get((), ())
        is_other = ~texts[0].is_in(value for (value,), _ in found).is_true()
        if sum(rows for _, rows in found) > FIRST_ROWS / 2 and can_send(head, [portable(head, is_other)]):
            return is_other & condition
    return condition


def counts_needed(server: Server, asked: Sequence[Counted]) -> list[Count]:
    """What `read_counts_quickly` will have to count for these, so that the scan of the other scalars can do it."""
    with suppress(Declined, ServerRefused):
        if bounds := _bounds(server, asked):
            return [Count(where=asked[0].where), Count(where=asked[0].where & (asked[0].keys[0] < bounds[0]))]
    return []


def read_counts_quickly(server: Server, asked: Sequence[Counted]) -> Mapping[Aggregate, Answer]:
    found: Mapping[Aggregate, Answer] = {}
    if bounds := _bounds(server, asked):
        found = _between_bounds(server, [each for each in asked if isinstance(each, Quantile)], *bounds)
    elif type(asked[0]) is Repeats and not asked[0].by and (head := first_rows(server)):
        found = _no_repeats(server, head, asked)
    return found or read_counts(server, asked)


def _no_repeats(server: Server, head: Server, asked: Sequence[Counted]) -> Mapping[Aggregate, Answer]:
    """Counting different values is a sort, which is much quicker than a group for each row."""
    first = asked[0]
    key = first.keys[0] if len(first.keys) == 1 else _key_digest(*first.keys)
    counts, where = [fn.count_if(TRUE), portable(server, _count_distinct(key))], portable(server, first.where)

    def are_all_different(rows: Server) -> bool:
        relation = rows.scan(column_indexes([*counts, where]))
        [(total, different)] = fetch_from(rows, relation, numbered("v", counts), where=where)
        return bool(total == different)

    if can_send(server, counts) and are_all_different(head) and are_all_different(server):
        return {each: {(): KeyCounts()} for each in asked}
    return {}


def _bounds(server: Server, asked: Sequence[Counted]) -> tuple[Expr, Expr] | None:
    """For quantiles that lie close together, two values that are likely to have them all between them."""
    first, shares = asked[0], [each.q for each in asked if type(each) is Quantile]
    if len(shares) < len(asked) or first.by or not first.keys[0].type.is_number or max(shares) - min(shares) > _WIDEST:
        return None
    if not is_of_one_row(server, first.inputs()) or not (head := first_rows(server)):
        return None
    around = first.replace(q=max(min(shares) - _MARGIN, 0)), first.replace(q=min(max(shares) + _MARGIN, 1))
    if around not in head.remembered:
        head.remembered[around] = read_counts(head, around)
    low, high = (head.remembered[around][each].get(()) for each in around)
    if not (low and high):
        return None
    bounds = literal(low.low, first.keys[0].type), literal(high.high, first.keys[0].type)
    return bounds if can_send(server, bounds) else None


def _between_bounds(server: Server, asked: Sequence[Quantile], low: Expr, high: Expr) -> Mapping[Aggregate, Answer]:
    """Only the values between the bounds are grouped and sorted. Those below them need only be counted."""
    (key,), where = asked[0].keys, asked[0].where
    rows, below = (row_count(server, portable(server, each)) for each in (where, where & (key < low)))
    places = [nearest(each.position(rows)) - below for each in asked for nearest in (math.floor, math.ceil)]
    if min(places) < 0:
        return {}
    between = portable(server, (key >= low) & (key <= high) & where)
    counts = counts_sql(server, {"k": portable(server, fn.groupable(key))}, between)
    ranked = f"(SELECT k, sum(n) OVER (ORDER BY k ROWS UNBOUNDED PRECEDING) AS upto FROM ({counts}) AS t)"
    values = (fn.least(name("k", key.type).only(name("upto", BIGINT) > place)) for place in places)
    [found] = fetch_from(server, ranked, numbered("v", values))
    if None in found:
        return {}
    return {each: {(): Ranked(rows, *found[2 * i : 2 * i + 2])} for i, each in enumerate(asked)}


def has_many_values(server: Server, columns: Sequence[Expr], where: Expr) -> bool:
    """Whether most of the first rows differ, so that value counts would hardly be shorter than a copy."""
    if not (head := first_rows(server)):
        return False
    repeats = Repeats(tuple(columns), where=where)
    found = read_counts(head, [repeats])[repeats].get((), KeyCounts())
    return row_count(head, where) - found.rows + found.keys > FIRST_ROWS / 2
