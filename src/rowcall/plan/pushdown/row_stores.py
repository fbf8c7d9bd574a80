"""Faster queries for a large table that is stored row by row, where the cost lies in the work for each row.

The table's first rows suggest which one to try. The answers are exact whatever those rows hold: if they mislead, the
plain query runs as well.
"""

from collections.abc import Mapping, Sequence

from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Count, Scalar
from rowcall.plan.expr import TRUE, Expr, any_true, literal
from rowcall.plan.pushdown.conditions import can_send, is_of_one_row, portable
from rowcall.plan.pushdown.queries import read_counts, row_count, scan
from rowcall.plan.query import column_indexes, fetch_from, numbered
from rowcall.plan.server import Server, ServerFunction
from rowcall.plan.types import BIGINT
from rowcall.plan.value_counts import Counted, KeyCounts, Quantile, Repeats

FIRST_ROWS = 20_000
_MARGIN = 0.02  # around a quantile of the first rows: more than five standard errors
_WORTH_JOINING = 4  # conditions

_count_distinct = ServerFunction("count_distinct", BIGINT)
_key_digest = ServerFunction("key_digest", BIGINT)  # of several keys: equal where they all are, and seldom elsewhere


def first_rows(server: Server) -> Server | None:
    """None unless they are quick to read, and the table has more."""
    if not (server.dialect.stores_rows and server.is_whole_table) or server.traffic.is_dry_run:
        return None
    head = server.but(limit=FIRST_ROWS)
    return head if row_count(head) == FIRST_ROWS else None


def scan_quickly(server: Server, asked: Sequence[Scalar]) -> Mapping[Aggregate, Answer]:
    """One count of the rows that break any rule costs far less than a count for each rule, and is usually 0."""
    counts = [each for each in asked if type(each) is Count and not each.by and each.where != TRUE]
    counts = [each for each in counts if is_of_one_row(server, [each.where])]
    if len(counts) < _WORTH_JOINING or not (head := first_rows(server)):
        return scan(server, asked)
    rare = [each for each, answer in scan(head, counts).items() if isinstance(each, Count) and not answer[()]]
    joined = Count(where=any_true(each.where for each in rare))
    found = scan(server, [*(each for each in asked if each not in set(rare)), joined])
    found |= scan(server, rare) if found[joined][()] else {each: {(): 0} for each in rare}
    return {each: found[each] for each in asked}


def read_counts_quickly(server: Server, asked: Sequence[Counted]) -> Mapping[Aggregate, Answer]:
    first = asked[0]
    if not first.by and type(first) in (Repeats, Quantile) and (head := first_rows(server)):
        quantiles = [each for each in asked if isinstance(each, Quantile)]
        if found := _between_bounds(server, head, quantiles) if quantiles else _no_repeats(server, head, asked):
            return found
    return read_counts(server, asked)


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


def _between_bounds(server: Server, head: Server, asked: Sequence[Quantile]) -> Mapping[Aggregate, Answer]:
    """Values far below the quantiles count as one value, as do those far above. That leaves few to group and sort."""
    (key,), shares = asked[0].keys, [each.q for each in asked]
    around = [asked[0].replace(q=q) for q in (min(shares) - _MARGIN, *shares, max(shares) + _MARGIN)]
    if not key.type.is_number or around[0].q <= 0 or around[-1].q >= 1:
        return {}
    guesses = read_counts(head, around)
    if not guesses[around[0]]:
        return {}
    low, *inner, high = (guesses[each][()].low for each in around)
    if not low < min(inner) <= max(inner) < high:
        return {}
    bounded = {each: each.replace(keys=(_bounded(key, low, high),)) for each in asked}
    found = read_counts(server, list(bounded.values()), are_few=True)
    ranks = [found[each].get(()) for each in bounded.values()]
    are_inside = all(ranked and low < ranked.low and ranked.high < high for ranked in ranks)
    return {each: found[bounded[each]] for each in asked} if are_inside else {}


def _bounded(value: Expr, low: object, high: object) -> Expr:
    least, most = literal(low, value.type), literal(high, value.type)
    return fn.choose(least, value < least, fn.choose(most, value > most, value))


def has_many_values(server: Server, columns: Sequence[Expr], where: Expr) -> bool:
    """Whether most of the first rows differ, so that value counts would hardly be shorter than a copy."""
    if not (head := first_rows(server)):
        return False
    repeats = Repeats(tuple(columns), where=where)
    found = read_counts(head, [repeats])[repeats].get((), KeyCounts())
    return row_count(head, where) - found.rows + found.keys > FIRST_ROWS / 2
