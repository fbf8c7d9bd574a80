"""The plain queries with which a server answers aggregates. They raise Declined if its dialect cannot spell them."""

from collections.abc import Iterator, Mapping, Sequence

from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Count, Scalar
from rowcall.plan.expr import TRUE, Expr, any_true
from rowcall.plan.planner import read_states, scan_outputs
from rowcall.plan.pushdown.conditions import can_send, portable
from rowcall.plan.query import column_indexes, fetch_from, numbered, parts_of, renamed, select_from
from rowcall.plan.server import Server
from rowcall.plan.value_counts import Counted, KeySearch, first_keys

_OUTPUTS_PER_QUERY = 500  # servers limit the width of a result


def accepts(server: Server, asked: Scalar | Counted) -> bool:
    """Whether the server can work out its state. It may still decline to read value counts."""
    if asked.by and not server.dialect.is_analytic:
        return False
    if isinstance(asked, Counted):
        return server.dialect.is_analytic and can_send(server, (portable(server, e) for e in asked.inputs()))
    return can_send(server, (portable(server, expr) for expr in (*asked.by, *asked.state())))


def scan(server: Server, asked: Sequence[Scalar]) -> dict[Aggregate, Answer]:
    """Answers scalars that have the same groups, with one scan for each few hundred."""
    found: dict[Aggregate, Answer] = {}
    for batch in _narrow_enough(asked):
        parts, by = scan_outputs(batch), [portable(server, key) for key in batch[0].by]
        outputs = numbered("g", by) | numbered("v", (portable(server, part) for part in parts))
        where = TRUE if by else _rows_needed(server, batch)
        rows = server.scan(column_indexes([*outputs.values(), where]))
        found |= read_states(fetch_from(server, rows, outputs, where=where, by=by), batch, parts)
    return found


def _narrow_enough(asked: Sequence[Scalar]) -> Iterator[list[Scalar]]:
    batch, parts = list[Scalar](), set[Expr]()
    for each in asked:
        if len(parts) >= _OUTPUTS_PER_QUERY:
            yield batch
            batch, parts = [], set()
        batch.append(each)
        parts.update(each.state())
    if batch:
        yield batch


def _rows_needed(server: Server, asked: Sequence[Scalar]) -> Expr:
    """A filter lets the server use an index, and skip the aggregates for most rows."""
    where = portable(server, any_true(each.where for each in asked))
    is_random = any(part.function is fn.chance for part in parts_of([where]))
    return where if can_send(server, [where]) and not is_random else TRUE


def row_count(server: Server, where: Expr = TRUE) -> int:
    """The number of rows that meet a `portable` condition. The server is asked once."""
    asked = Count(where=where)
    if asked not in server.remembered:
        rows = fetch_from(server, server.scan(column_indexes([where])), {"n": fn.count_if(TRUE)}, where=where)
        server.remembered[asked] = rows[0][0] if rows else 0
    return int(server.remembered[asked])


def counts_sql(server: Server, keys: Mapping[str, Expr], where: Expr) -> str:
    """The query for the value counts of `portable` keys."""
    rows = server.scan(column_indexes([*keys.values(), where]))
    return select_from(server.dialect, rows, {**keys, "n": fn.count_if(TRUE)}, where=where, by=list(keys.values()))


def state_sql(server: Server, asked: Counted) -> str:
    keys = {alias: portable(server, key) for alias, key in asked.groups_and_keys().items()}
    return counts_sql(server, keys, portable(server, asked.where))


def read_counts(server: Server, asked: Sequence[Counted]) -> Mapping[Aggregate, Answer]:
    """Answers questions of one class about the same value counts. Only the answers leave the server."""
    first = asked[0]
    counts = f"({state_sql(server, first)})"
    searches = [each for each in asked if isinstance(each, KeySearch)]
    groups, names = renamed("g", first.by), renamed("k", first.keys)
    if not searches:
        return first.reduce(server, counts, asked)
    return {
        each: first_keys(server, counts, groups, names, portable(server, each.wanted(names)), each.most_examples)
        for each in searches
    }
