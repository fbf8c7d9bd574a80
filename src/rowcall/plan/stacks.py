"""Counts the values of many columns in one query, where planning a query for each would cost more than running it.

Each row is repeated once for each set of value counts, with that set's number as a first group. So the questions' own
SQL answers all the sets at once.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.engine import Engine
from rowcall.plan.expr import TRUE, Expr, Function, literal, name
from rowcall.plan.planner import batches, grouped, reduce_counts
from rowcall.plan.query import numbered, renamed, select, select_from
from rowcall.plan.shortcuts import Shortcut
from rowcall.plan.table import Table
from rowcall.plan.types import BIGINT
from rowcall.plan.value_counts import Absent, Counted

_SETS_PER_STACK = 200
_NUMBER = name("g0", BIGINT)

# A row for each argument. Unlike `element`, it stays among a query's outputs, so that its arguments may use the
# query's lookups.
each_of = Function("each_of", None)


def stacks(sets: Sequence[Sequence[Counted]]) -> list[list[Counted]]:
    """Groups the sets of value counts into stacks, each of which is answered by one query."""
    similar = grouped(sets, lambda batch: _shape(batch[0]), _SETS_PER_STACK)
    return [[aggregate for batch in stack for aggregate in batch] for stack in similar]


def stackable(sets: Sequence[Sequence[Counted]]) -> list[Sequence[Counted]]:
    """The sets of value counts that are worth stacking, even where an engine would not stack them all."""
    return [batch for batch in sets if any(aggregate.of_many_columns for aggregate in batch)]


@Shortcut
def stacked_counts(table: Table, asked: Sequence[Counted], engine: Engine) -> Mapping[Aggregate, Answer]:
    """Answers one of the `stacks`."""
    sets, first = batches(asked), asked[0]
    if len(sets) == 1:
        return reduce_counts(engine, first.state(table), asked)
    by, keys = tuple(renamed("g", [_NUMBER, *first.by])), tuple(renamed("k", map(_widened, first.keys)))
    scope = {"by": by, "keys": keys, "where": TRUE, "each": None}
    # Questions that differ only in their set are asked once, of the whole stack. This keeps the originals, by set.
    similar: dict[Hashable, dict[int, Counted]] = defaultdict(dict)
    for number, batch in enumerate(sets):
        for each in batch:
            similar[type(each), *(vars(each) | scope).values()][number] = each
    general = {next(iter(by_set.values())).replace(**scope): by_set for by_set in similar.values()}

    queries = grouped(general, lambda question: id(type(question)) if question.reduces_together else question)
    counts = _counts(table, [batch[0] for batch in sets])
    relation = engine.materialize(counts) if len(queries) > 1 else f"({counts})"
    found: dict[Aggregate, dict[Any, Any]] = {aggregate: {} for aggregate in asked}
    for questions in queries:
        numbers = sorted({number for question in questions for number in general[question]})
        wanted = engine.dialect.sql(_NUMBER.is_in(numbers) if len(numbers) < len(sets) else TRUE)
        answers = questions[0].reduce(engine, f"(SELECT * FROM {relation} AS t WHERE {wanted})", questions)
        for question in questions:
            for group, result in answers[question].items():
                if original := general[question].get(group[0]):
                    found[original][group[1:]] = result
    if len(queries) > 1:
        engine.drop(relation)
    return found


def _shape(each: Counted) -> Hashable:
    """Value counts can share a query when their groups and keys are of the same types."""
    if isinstance(each, Absent):
        return each
    return each.each, tuple(key.type for key in each.by), tuple(_widened(key).type for key in each.keys)


def _widened(key: Expr) -> Expr:
    return key.cast(BIGINT) if key.type.kind == "integer" and key.type.bits < 64 else key


def _counts(table: Table, sets: Sequence[Counted]) -> str:
    """Like `Counted.state`, but for all the sets, with the set's number as the first group."""
    # Most conditions only drop null keys. That is quicker to test once, after stacking.
    only_drops_nulls = all(each.where == ~each.keys[0].is_null() and not each.keys[0].type.is_nested for each in sets)

    def row(number: int, each: Counted) -> Expr:
        packed = fn.pack(literal(number), *each.by, *(fn.groupable(_widened(key)) for key in each.keys))
        return packed if only_drops_nulls else packed.only(each.where)

    stacked = each_of(*(row(number, each) for number, each in enumerate(sets)))
    rows = select(table, {"s": stacked}, each=sets[0].each)
    one = name("s", stacked.type)
    parts = [fn.field(one, key) for key, _ in stacked.type.fields]
    groups = 1 + len(sets[0].by)
    outputs = numbered("g", parts[:groups]) | numbered("k", parts[groups:]) | {"n": fn.count_if(TRUE)}
    present = ~(parts[groups] if only_drops_nulls else one).is_null()
    return select_from(table.engine.dialect, f"({rows})", outputs, where=present, by=parts)
