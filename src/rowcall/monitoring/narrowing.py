"""Asks the search for segments whether a finding has a narrower one, such as one carrier at one airport."""

import math
from collections.abc import Mapping

from rowcall.base.documents import Document
from rowcall.monitoring.causes import Cause
from rowcall.monitoring.measures import EXTREMES, Measure, aggregate_for
from rowcall.monitoring.window import Window
from rowcall.monitoring.wording import narrowed
from rowcall.plan.aggregates import Count
from rowcall.plan.expr import TRUE, Expr
from rowcall.plan.steps import Steps, ask
from rowcall.plan.table import Table
from rowcall.segments.failures import LEAST_FAILURES, Failures, find_segments
from rowcall.segments.rows import IsPersonal, Rows


def witness(window: Window, cause: Cause) -> Measure | None:
    """A count whose rows are the damaged ones, if those are only a part of the finding's segment."""
    lead, grid = cause.lead, window.grid
    level = grid.level[lead.position, -1]
    if lead.series.measure.what == "size":
        tens = abs(level - lead.usual) / math.log(10)
        extremes = [s for s in cause.others if s.series.measure.what in EXTREMES and s.usual < 0.01]
        is_whole = tens > 0.9 and abs(tens - round(tens)) < 0.08  # a change of unit in all of its rows
        return extremes[0].series.measure if extremes and not is_whole else None
    is_part = lead.usual < level / 10 and level < 0.6 and cause.rows >= LEAST_FAILURES
    return lead.series.measure if cause.columns and is_part else None


def narrow(
    window: Window, cause: Cause, finding: Document, table: Table, columns: Mapping[str, Expr], is_personal: IsPersonal
) -> Steps[None]:
    """Rewrite the finding if a segment of `columns` has nearly all the damaged rows. `table` has the period's rows."""
    measure = witness(window, cause)
    asked = measure and measure.what != "lone nulls" and aggregate_for(measure, table.column(measure.column))
    if not asked:
        return
    size, damaged = yield from ask(Count(table=table), Count(where=asked.where, table=table))
    search = Failures(Rows(table, asked.where, damaged, columns), ~asked.where.is_true(), excluded=cause.columns)
    (found,) = yield from find_segments(Rows(table, TRUE, size, columns), [search], is_personal)
    if not found or found[0].failed < 0.9 * damaged or found[0].failed < 0.5 * found[0].rows:
        return
    has_own = {(term.column, term.value) for term in found[0].condition.terms} >= set(cause.segments)
    if has_own and found[0].rows < 0.6 * window.grid.rows[cause.lead.position, -1]:
        finding |= narrowed(window, cause, found[0])
