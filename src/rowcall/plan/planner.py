"""Answers aggregates with the fewest queries."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from rowcall.base.errors import CheckError, OutOfMemory
from rowcall.plan.aggregates import Aggregate, Answer, Count, Scalar
from rowcall.plan.engine import Engine, Rows
from rowcall.plan.expr import FALSE, LITERAL, TRUE, Expr
from rowcall.plan.group_states import Reader, read_groups, read_rows, total_of
from rowcall.plan.query import numbered, parts_of, prepare, prepare_and_select, select
from rowcall.plan.subqueries import ELEMENT, LOOKUPS, ONCE, STORED, USER_SQL, stored
from rowcall.plan.table import Table
from rowcall.plan.value_counts import Counted

A = TypeVar("A", bound=Aggregate)
T = TypeVar("T")
Outcomes = dict[Aggregate, Answer | CheckError]

# Engines take more than linear time to plan a query with thousands of outputs.
_AGGREGATES_PER_SCAN = 512


def compute(table: Table, asked: Iterable[Aggregate]) -> Outcomes:
    """Each aggregate's answer, or its error. One aggregate's error does not affect the others."""
    remaining = list(dict.fromkeys(asked))
    found: Outcomes = {aggregate: {} for aggregate in remaining if aggregate.where == FALSE}
    found |= table.pushdown([aggregate for aggregate in remaining if aggregate not in found])
    remaining = [aggregate for aggregate in remaining if aggregate not in found]
    if split := _grouped_row_count(remaining):
        found |= compute(table, [aggregate for aggregate in remaining if aggregate != Count()])
        by_group = found[split]
        return found | (
            compute(table, [Count()]) if isinstance(by_group, CheckError) else {Count(): {(): total_of(by_group)}}
        )
    stateful = [aggregate for aggregate in remaining if isinstance(aggregate, Scalar | Counted)]
    if table.slow_to_read and len(batches(stateful)) > 1:
        found |= isolating(partial(_through_one_read, table), stateful)
    elif stateful:
        found |= isolating(partial(_through_shortcuts, table), stateful)
    return found | plain_queries(table, [aggregate for aggregate in remaining if aggregate not in found])


def plain_queries(table: Table, asked: Sequence[Aggregate]) -> Outcomes:
    """The outcomes with no shortcut. These define the answers."""
    found: Outcomes = {}
    for batch in batches(asked):
        found |= isolating(partial(run_batch, table), batch)
    return found


def batches(asked: Sequence[A]) -> list[list[A]]:
    """Splits aggregates into batches that one pass over the rows can answer. Those with a state come first."""
    in_order = sorted(asked, key=lambda each: not isinstance(each, Scalar | Counted))
    return grouped(in_order, _batch_key, _AGGREGATES_PER_SCAN)


def grouped(items: Iterable[T], key: Callable[[T], Hashable], most: int | None = None) -> list[list[T]]:
    """The items that share a key, in their order. A group of more than `most` is cut into several."""
    groups: dict[Hashable, list[T]] = {}
    for each in items:
        groups.setdefault(key(each), []).append(each)
    if most is None:
        return list(groups.values())
    return [group[start : start + most] for group in groups.values() for start in range(0, len(group), most)]


def isolating(
    run: Callable[[Sequence[A]], Mapping[Aggregate, Answer | CheckError]], asked: Sequence[A], split: bool = True
) -> Outcomes:
    """Run them together. After an error that a check can cause, halve them until those that cause it are found.

    Any other error, such as a refused login or a timeout, is raised. Without `split`, they all get the error.
    """
    try:
        return dict(run(asked))
    except CheckError as error:
        if len(asked) == 1 or not split:
            return dict.fromkeys(asked, error)
    half = len(asked) // 2
    first = isolating(run, asked[:half])
    # When several run out of memory even alone, the cause is what they share, such as their groups.
    too_large = half > 1 and all(isinstance(first.get(each), OutOfMemory) for each in asked[:half])
    return first | isolating(run, asked[half:], split=not too_large)


def scan_outputs(asked: Sequence[Scalar]) -> dict[Expr, int]:
    """The distinct parts of the aggregates' states, each with its position among the query's outputs."""
    return {part: i for i, part in enumerate(dict.fromkeys(part for aggregate in asked for part in aggregate.state()))}


def read_states(rows: Rows, asked: Sequence[Scalar], outputs: Mapping[Expr, int]) -> dict[Aggregate, Answer]:
    """Answers from rows that hold the groups and then the `scan_outputs`."""
    return dict(zip(asked, read_rows(rows, len(asked[0].by), _readers(asked, outputs)), strict=True))


def _readers(asked: Sequence[Scalar], outputs: Mapping[Expr, int]) -> list[Reader]:
    return [Reader([outputs[part] for part in each.state()], each.result) for each in asked]


def reduce_counts(engine: Engine, counts: str, asked: Sequence[Counted]) -> dict[Aggregate, Answer]:
    """Answers from the query for their shared value counts, which is run once."""
    classes = grouped(asked, type)
    shared = len(classes) > 1 or (len(asked) > 1 and not asked[0].reduces_together)
    relation = engine.materialize(counts) if shared else f"({counts})"
    found: dict[Aggregate, Answer] = {}
    for same_class in classes:
        found |= same_class[0].reduce(engine, relation, same_class)
    if shared:
        engine.drop(relation)
    return found


def _grouped_row_count(asked: Sequence[Aggregate]) -> Aggregate | None:
    """If the row count would need a scan of its own, an asked count by group from which it can be added up."""
    if [each for each in asked if isinstance(each, Scalar) and not each.by and each.each is None] != [Count()]:
        return None
    return next((aggregate for aggregate in asked if aggregate.by and aggregate == Count(by=aggregate.by)), None)


def _batch_key(each: Aggregate) -> Hashable:
    if isinstance(each, Counted):
        return "counts", each.by, each.each, each.keys, each.where
    return "scan" if isinstance(each, Scalar) else id(type(each)), each.by, each.each


def run_batch(table: Table, batch: Sequence[Aggregate]) -> Mapping[Aggregate, Answer]:
    first = batch[0]
    if isinstance(first, Scalar | Counted):
        prepare(table, _inputs(batch))
    if scalars := [aggregate for aggregate in batch if isinstance(aggregate, Scalar)]:
        parts = scan_outputs(scalars)
        outputs = numbered("g", first.by) | numbered("v", parts)
        sql = select(table, outputs, by=first.by, each=first.each)
        answers = read_groups(table.engine, sql, outputs, len(first.by), _readers(scalars, parts))
        return dict(zip(scalars, answers, strict=True))
    if counted := [aggregate for aggregate in batch if isinstance(aggregate, Counted)]:
        return reduce_counts(table.engine, counted[0].state(table), counted)
    return first.compute(table, batch)


@contextmanager
def read_once(table: Table, asked: Sequence[A]) -> Iterator[tuple[Table, dict[A, A]]]:
    """Materializes just what the aggregates read from each row, which for a rule is one flag.

    It gives the table of those values, and each aggregate rewritten to read that table.
    """
    inputs: dict[Expr, Expr] = {}

    def as_input(expr: Expr) -> Expr | None:
        if expr.function is LITERAL:
            return expr
        if any(part.function is ELEMENT or part.function in LOOKUPS for part in parts_of([expr])):
            return None
        if expr.function is not ONCE and _reads_only_parsed(expr):
            return None
        return inputs.setdefault(expr, stored(len(inputs), expr.type))

    rewritten = {aggregate: aggregate.rewrite(lambda expr: expr.swap(as_input)) for aggregate in asked}
    outputs = numbered("v", inputs or [TRUE])
    relation = table.engine.materialize(prepare_and_select(table, outputs))
    yield Table(table.engine, relation, [(alias, expr.type) for alias, expr in outputs.items()]), rewritten
    table.engine.drop(relation)


def _reads_only_parsed(expr: Expr) -> bool:
    """If so, the parsed value is stored instead. It is smaller than many flags, and the engine knows its range."""
    if expr.function in (STORED, USER_SQL):
        return False
    return expr.function is ONCE or all(map(_reads_only_parsed, expr.args))


def _inputs(asked: Iterable[Aggregate]) -> Iterator[Expr]:
    return (expr for aggregate in asked for expr in aggregate.inputs())


def _through_shortcuts(table: Table, asked: Sequence[Aggregate]) -> Mapping[Aggregate, Answer | CheckError]:
    prepare(table, _inputs(asked))
    return table.engine.shortcuts(table, asked)


def _through_one_read(table: Table, asked: Sequence[Aggregate]) -> Outcomes:
    with read_once(table, asked) as (narrow, rewritten):
        found = compute(narrow, rewritten.values())
    return {each: found[asked_as] for each, asked_as in rewritten.items()}
