"""Judges very many groups without fetching them all.

The engine sorts the groups into classes whose members must get the same verdict: those that lie well within the same
gap between the bounds, and otherwise those with equal states. Python then judges each class as it would one group.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from rowcall.kinds.core.bounds import Bounds
from rowcall.kinds.core.outcome import Status
from rowcall.kinds.core.verdict import LISTED_GROUPS, status_by_bounds
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Group
from rowcall.plan.expr import FALSE, TRUE, Expr, all_true, literal, name
from rowcall.plan.group_states import KeptAnswer, KeptStates
from rowcall.plan.query import fetch_from, numbered, renamed, select_from
from rowcall.plan.types import BIGINT, DOUBLE

MANY_GROUPS = 10_000
_MOST_CLASSES = 100_000
_FIRST_GROUPS = 100  # enough for every output that does not list them all
_LARGEST = 1e300  # beyond this, arithmetic may overflow

Results = list[Any]  # one group's result for each aggregate


class Selection(NamedTuple):
    """The first groups, and the first that do not pass, in order. `totals` counts all the groups by their status."""

    groups: list[Group]
    results: list[Results]
    totals: Counter[Status]


def select_groups(
    sizes: KeptAnswer,
    answers: Sequence[KeptAnswer],
    bounds: Bounds,
    limits: Callable[..., Sequence[Expr]],
    status_of: Callable[[Results], Status],
) -> Selection | None:
    """None if the groups are few, or the classes too many. `limits` is as in `Metric`."""
    engine, dialect = sizes.states.engine, sizes.states.engine.dialect
    if fetch_from(engine, sizes.states.relation, {"n": fn.count_if(TRUE)})[0][0] <= MANY_GROUPS:
        return None
    keys, (joined, states) = sizes.states.keys, _joined(sizes, answers)
    parts = [part for state in states for part in state]

    def results(values: Sequence[Any]) -> Results:
        rest = iter(values)
        return [each.reader.result(*islice(rest, len(state))) for each, state in zip(answers, states, strict=True)]

    is_clear, sides, estimate = _place(bounds, [each.cast(DOUBLE) for each in limits(*states)])
    labels = [*(part.only(~is_clear) for part in parts), *(side.only(is_clear) for side in sides)]
    own = {each.value: each for each in (*keys, *parts)}
    rows = f"({select_from(dialect, joined, own | numbered('l', labels) | {'x': estimate.only(is_clear)})})"
    names = renamed("l", labels)
    outputs = {"n": fn.count_if(TRUE), "y": fn.least(name("x", DOUBLE))} | numbered("c", names)
    counted = f"{select_from(dialect, rows, outputs, by=names)} LIMIT {_MOST_CLASSES + 1}"
    classes = engine.materialize(f"SELECT row_number() OVER () AS id, * FROM ({counted}) AS t")
    try:
        if len(found := engine.fetch(f"SELECT * FROM {classes}")) > _MOST_CLASSES:
            return None
        totals, ids = Counter[Status](), dict[Status, list[int]]()
        for id, n, value, *state in found:
            status = status_of(results(state)) if value is None else status_by_bounds(bounds, value)
            totals[status] += n
            ids.setdefault(status, []).append(id)
        columns, order = ", ".join(own), f"ORDER BY {', '.join(dialect.ascending(key.value) for key in keys)}"
        wanted = f"(SELECT {columns} FROM {joined} AS t {order} LIMIT {_FIRST_GROUPS})"
        if listed := ids.get("fail") or ids.get("empty"):
            on = dialect.sql(all_true(map(fn.same, names, renamed("c", names))))
            chosen = f"(SELECT * FROM {classes} WHERE {dialect.sql(name('id', BIGINT).is_in(listed))})"
            members = f"SELECT {columns} FROM {rows} AS t JOIN {chosen} AS c ON {on}"
            wanted += f" UNION ({members} {order} LIMIT {LISTED_GROUPS})"
        some = engine.fetch(f"SELECT * FROM ({wanted}) AS t {order}")
    finally:
        engine.drop(classes)
    return Selection([row[: len(keys)] for row in some], [results(row[len(keys) :]) for row in some], totals)


def _joined(sizes: KeptAnswer, answers: Sequence[KeptAnswer]) -> tuple[str, list[list[Expr]]]:
    """A relation with the keys and states of each group that has rows, and each answer's columns in it."""
    first, dialect = sizes.states, sizes.states.engine.dialect
    aliases = {kept: f"t{at}" for at, kept in enumerate(dict.fromkeys([first, *(each.states for each in answers)]))}

    def inside(kept: KeptStates, columns: Sequence[Expr]) -> list[Expr]:
        return [name(f"{aliases[kept]}.{each.value}", each.type) for each in columns]

    keys, relation = inside(first, first.keys), f"{first.relation} AS t0"
    for kept, alias in islice(aliases.items(), 1, None):
        on = all_true(map(fn.same, keys, inside(kept, kept.keys)))
        relation += f" LEFT JOIN {kept.relation} AS {alias} ON {dialect.sql(on)}"
    outputs = {key.value: own for key, own in zip(first.keys, keys, strict=True)}
    for at, each in enumerate(answers):
        outputs |= numbered(f"s{at}_", inside(each.states, each.state))
    columns = ", ".join(f"{dialect.sql(expr)} AS {alias}" for alias, expr in outputs.items())
    sql = f"(SELECT {columns} FROM {relation} WHERE {dialect.sql(inside(first, sizes.state)[0] > 0)})"
    return sql, [renamed(f"s{at}_", each.state) for at, each in enumerate(answers)]


def _place(bounds: Bounds, limits: Sequence[Expr]) -> tuple[Expr, list[Expr], Expr]:
    """Whether a value within those limits is clear of every bound, on which side of each it is, and its lower limit."""
    if not limits:
        return FALSE, [], literal(None, DOUBLE)
    low, high, margins = limits[0], limits[-1], bounds.margins()
    is_clear = all_true([low > -_LARGEST, high < _LARGEST, *((high < start) | (low > end) for start, end in margins)])
    return is_clear.is_true(), [low > end for _, end in margins], low
