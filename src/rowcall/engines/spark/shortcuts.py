"""Fewer and better jobs for the same answers. Tests show that each way equals the plain queries."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rowcall.engines.spark.quantiles import with_brackets
from rowcall.engines.spark.repeats import suspects
from rowcall.engines.spark.stacks import answer_stack, stack_key
from rowcall.engines.spark.threads import side_by_side
from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.counted import Counted, Repeats
from rowcall.plan.expr import FALSE
from rowcall.plan.planner import Outcomes, batches, grouped, isolating
from rowcall.plan.planner import run_batch
from rowcall.plan.table import Table

if TYPE_CHECKING:
    from rowcall.engines.spark.engine import SparkEngine

SMALL = 100_000  # up to this many rows, starting a job costs more than running it
_STATES_A_STACK = 128


def take_shortcuts(engine: "SparkEngine", table: Table, asked: Sequence[Aggregate]) -> Outcomes:
    """Every pass runs at once. On a small table many value counts share one; on a large one, less is shuffled."""
    passes = batches(asked)
    counts = [
        [each for each in batch if isinstance(each, Counted)] for batch in passes if isinstance(batch[0], Counted)
    ]
    work: list[Callable[[], Outcomes]] = [
        partial(isolating, partial(run_batch, table), batch) for batch in passes if not isinstance(batch[0], Counted)
    ]
    if counts and engine.is_small(table):
        for alike in grouped([each for batch in counts for each in batch], stack_key):
            states = batches(alike)
            for start in range(0, len(states), _STATES_A_STACK):
                stack = [each for state in states[start : start + _STATES_A_STACK] for each in state]
                work.append(partial(isolating, partial(answer_stack, table), stack))
    else:
        work += [partial(isolating, partial(_of_many_rows, table), batch) for batch in counts]
    return {each: found for done in side_by_side(engine.session, _call, work) for each, found in done.items()}


def _of_many_rows(table: Table, batch: Sequence[Counted]) -> Mapping[Aggregate, Answer]:
    asked_as = with_brackets(batch)
    if type(first := batch[0]) is Repeats and len(batch) == 1 and (where := suspects(table, first)) is not None:
        if where == FALSE:
            return {first: {}}
        asked_as = [first.within(where)]
    found = run_batch(table, asked_as)
    return {each: found[other] for each, other in zip(batch, asked_as, strict=True)}


def _call(work: Callable[[], Outcomes]) -> Outcomes:
    return work()
