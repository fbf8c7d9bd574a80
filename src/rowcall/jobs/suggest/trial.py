"""Tries candidates on rows that they were not learnt from."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any

from rowcall.jobs.profile.table import Survey, survey
from rowcall.jobs.suggest.candidate import Candidate
from rowcall.jobs.suggest.columns import column_rules
from rowcall.kinds.core.evaluate import evaluate
from rowcall.kinds.core.privacy import Masker, Privacy
from rowcall.kinds.core.run import Run
from rowcall.plan import steps
from rowcall.plan.derived_table import DerivedTable
from rowcall.plan.query import every_column
from rowcall.plan.sample import row_id
from rowcall.plan.steps import together
from rowcall.plan.table import Table

_LEAST_ROWS = 40
_MOST_ROWS = 50_000
_LEARNT_FROM = 0.7


def split_by_outcome(run: Run, candidates: Sequence[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
    """Run the candidates, and return those that pass and the others."""
    checks = [candidate.check for candidate in candidates]
    run = run.replace(masker=Masker(Privacy(no_values=True), run.table))  # so that no examples are fetched
    results = steps.run(run.table, lambda: together(evaluate(check, run) for check in checks))
    outcomes = [(each, result.weight == "pass") for each, result in zip(candidates, results, strict=True)]
    return [each for each, passed in outcomes if passed], [each for each, passed in outcomes if not passed]


def unreliable_rules(run: Run, whole: Survey, keys: set[str]) -> set[tuple[str, Any]]:
    """The keys of the column rules that, learnt from the earlier rows, fail on the later ones."""
    if whole.rows < _LEAST_ROWS:
        return set()
    earlier, later = (run.replace(table=part) for part in _earlier_and_later(run, whole))
    learnt = survey(earlier, relations=False)
    candidates = steps.run(earlier.table, lambda: column_rules(learnt, keys))
    _, failed = split_by_outcome(later, candidates)
    return {each.key for each in failed}


def _earlier_and_later(run: Run, whole: Survey) -> tuple[Table, Table]:
    """Split the rows by the first date or timestamp column, or else by their order. A large table is thinned out."""
    table, engine = run.table, run.table.engine
    times = (
        s.column for s in whole.profiled if s.profile.top_level and s.profile.type.is_temporal and not s.profile.missing
    )
    order = [*(engine.dialect.sql(column.value) for column in islice(times, 1)), "rc_row"]
    step = math.ceil(whole.rows / _MOST_ROWS) | 1
    if sample := table.sample(1 / step):
        step = 1
    numbered = f"SELECT *, {engine.dialect.sql(row_id())} AS rc_row FROM {sample or f'({every_column(table)})'} AS t"
    rank = f"percent_rank() OVER (ORDER BY {', '.join(order)})"
    rows = engine.materialize(f"SELECT *, {rank} AS rc_place FROM ({numbered}) AS t WHERE rc_row % {step} = 0")
    earlier, later = (
        DerivedTable(table).read_from(f"(SELECT * FROM {rows} AS t WHERE rc_place {side} {_LEARNT_FROM})")
        for side in ("<", ">=")
    )
    return earlier, later
