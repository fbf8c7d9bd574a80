"""Guesses about a table's periods: which column gives them, and whether the last one is whole."""

from collections.abc import Collection
from datetime import datetime, timedelta

import numpy as np

from rowcall.base.period import Period
from rowcall.monitoring.judge import earlier_periods
from rowcall.monitoring.statistics import Statistics
from rowcall.plan.aggregates import Count, Extreme
from rowcall.plan.steps import Steps, ask
from rowcall.plan.table import Table
from rowcall.tracking.strategies.auto import LEAST_POINTS

_OTHER_DATES = ("birth", "dob", "due", "expir", "update", "modif", "delete", "end", "until", "valid")


def best_date_column(table: Table, now: datetime, dates_as_text: Collection[str] = ()) -> Steps[str | None]:
    """The first of the date columns that are complete, have no future dates, and are named for no other event.

    `dates_as_text` names the text columns that are known to hold dates.
    """
    dated = (c for c in table.columns() if c.type.is_temporal or c.name in dates_as_text)
    columns = [c for c in dated if c.name not in table.ambiguous][:20]
    if len(columns) < 2:
        return columns[0].name if columns else None
    times = [column.read("timestamp") for column in columns]
    rows, *found = yield from ask(
        Count(table=table),
        *(Count.of(x).replace(table=table) for x in times),
        *(Extreme(x, "max", table=table) for x in times),
    )
    present, newest = found[: len(columns)], found[len(columns) :]

    def faults(i: int) -> tuple[bool, ...]:
        is_ahead = not newest[i] or newest[i] > now + timedelta(days=1)
        return present[i] < 0.99 * rows, is_ahead, any(word in columns[i].name.lower() for word in _OTHER_DATES)

    return columns[min(range(len(columns)), key=faults)].name


def stops_early(statistics: Statistics, period: Period) -> bool:
    """Whether the period's rows end at an hour after which a quarter of a day's rows usually come."""
    earlier, hours = earlier_periods(statistics, period), np.flatnonzero(statistics.layout.what == "hour")[:24]
    if len(earlier) <= LEAST_POINTS or len(hours) < 24:
        return False
    counts = np.nan_to_num(statistics.matrix([*earlier, period])[hours])
    usual, last = counts[:, :-1].sum(axis=1), max(np.flatnonzero(counts[:, -1]), default=23)
    return bool(usual[last + 1 :].sum() > 0.25 * usual.sum())
