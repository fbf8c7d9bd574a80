"""Finds the segment that accounts for an anomaly or a drift: without its rows, there is hardly any change."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from rowcall.base.documents import Document
from rowcall.base.errors import CheckError, MissingData
from rowcall.base.period import Period
from rowcall.jobs.check_job import CheckJob
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.privacy import Masker
from rowcall.kinds.core.run import Run
from rowcall.kinds.core.segment_columns import confirm_type, is_personal, segment_columns
from rowcall.kinds.core.user_sql import predicate
from rowcall.kinds.drift import Drift
from rowcall.plan import steps
from rowcall.plan.aggregates import Count
from rowcall.plan.derived_table import DerivedTable
from rowcall.plan.expr import TRUE, Expr, all_true
from rowcall.plan.steps import Steps, ask, both
from rowcall.plan.type_coercion import coerce_pair
from rowcall.segments.changes import changed_segments
from rowcall.segments.conditions import Condition
from rowcall.segments.rows import Rows
from rowcall.sources.dated import is_dated

_RECENT_RUNS = 14
_MOST_LEFT = 0.4  # the share of the change that may remain outside the segment


class _Candidate(NamedTuple):
    condition: Condition
    rows: int
    earlier_rows: int


def segments_of_change(job: CheckJob, run: Run, check: Check, entry: Document) -> Document:
    """The key to add to the check's entry. There is none if the earlier rows cannot be read."""
    with suppress(MissingData, CheckError):
        if isinstance(check.kind, Drift):
            table = Data(run).other(check.kind.against)
            earlier = run.replace(table=table, masker=Masker(run.masker.privacy, table, run.table))
            return _segment_that_explains(run, earlier, check, lambda *outside: _ends_drift(check, entry, *outside))
        if is_dated(job.source) and (usual := _usual_period(run, check, entry)):
            earlier = job.replace(now=None).for_period(usual[0]).open(run.engine)
            return _segment_that_explains(
                run, earlier, check, lambda *outside: _ends_anomaly(check, entry, usual[1], *outside)
            )
    return {}


def _usual_period(run: Run, check: Check, entry: Document) -> tuple[Period, float] | None:
    """The recent period whose value is nearest to the one that was expected, and that value."""
    band = entry.get("band") or {}
    if not (run.past and (points := run.past.points(check.identity, None, _RECENT_RUNS))):
        return None
    expected = band.get("expected")
    when, value = points[-1] if expected is None else min(reversed(points), key=lambda point: abs(point[1] - expected))
    return run.past.period.at(when), float(value)


def _segment_that_explains(now: Run, earlier: Run, check: Check, ends_change: Callable[[Run, Run], bool]) -> Document:
    for found in steps.run(now.table, lambda: _candidates(now, earlier, check)):
        if ends_change(_outside(now, found.condition), _outside(earlier, found.condition)):
            counts = {"rows": found.rows, "earlier_rows": found.earlier_rows}
            return {"segments": [found.condition.to_dict(now.masker.hides_all) | counts]}
    return {"segments": []}


def _candidates(now: Run, earlier: Run, check: Check) -> Steps[list[_Candidate]]:
    own = list(check.kind.column_names)
    theirs = [vars(check.kind).get("against_column") or name for name in own]
    new, old = yield from both(_rows(now, check, own), _rows(earlier, check, theirs))
    if not old.size:
        raise MissingData("the earlier rows are gone")
    measure: tuple[Expr, Expr] | None = None
    if own:
        mine, other = now.table.column(own[0]), earlier.table.column(theirs[0])
        if mine.each is None and not mine.type.is_nested:
            measure = coerce_pair(mine, other)
    conditions = yield from changed_segments(new, old, is_personal, measure)
    counts = yield from ask(
        *(side.counter(all_true(map(side.meets, each.terms))) for each in conditions for side in (new, old))
    )
    return [_Candidate(*each) for each in zip(conditions, counts[::2], counts[1::2], strict=True)]


def _rows(run: Run, check: Check, measured: list[str]) -> Steps[Rows]:
    where = predicate(run, check.where).holds if check.where else TRUE
    (size,) = yield from ask(Count(where=where, table=run.table))
    columns = yield from segment_columns(run.masker, untested=True)
    own = {run.table.column(name).name for name in measured}
    return Rows(
        run.table, where, size, {name: value for name, value in columns.items() if name not in own}, confirm_type
    )


def _outside(run: Run, condition: Condition) -> Run:
    def where(table: Any) -> Expr:
        return ~condition.holds({term.column: table.column(term.column).typed for term in condition.terms}).is_true()

    return run.replace(table=DerivedTable(run.table, where=where))


def _ends_drift(check: Check, entry: Document, now: Run, earlier: Run) -> bool:
    drift, bounded = check.kind, check.replace(anomaly=None)
    assert isinstance(drift, Drift)
    left = steps.run(now.table, lambda: drift.judge_against(bounded, Data(now), Data(earlier)))
    is_smaller = drift.p_value or (left.value is not None and left.value <= _MOST_LEFT * entry["value"])
    return is_smaller and (left.status == "pass" or not drift.p_value)


def _ends_anomaly(check: Check, entry: Document, usual: float, now: Run, earlier: Run) -> bool:
    """The change must shrink both in size and as a share, or a large enough segment would end any change in a sum."""

    def value_of(run: Run) -> Any:
        outcome: Outcome = steps.run(run.table, lambda: check.kind.evaluate(check.replace(anomaly=None), Data(run)))
        return outcome.value

    new, old = value_of(now), value_of(earlier)
    if new is None or old is None or isinstance(new, str) or isinstance(old, str):
        return False
    change, left = abs(float(entry["value"]) - usual), abs(float(new) - float(old))
    scale = min(abs(float(old) / usual), 1) if usual and old else 1
    return left < _MOST_LEFT * change * scale
