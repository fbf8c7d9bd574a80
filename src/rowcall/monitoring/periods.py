"""Guesses about a table's periods: which column gives them, and whether the last one is whole."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import compress

import numpy as np

from rowcall.base.errors import CheckError
from rowcall.base.period import Period
from rowcall.monitoring.judge import earlier_periods
from rowcall.monitoring.statistics import Statistics
from rowcall.plan.aggregates import Count, Extreme
from rowcall.plan.column import Column
from rowcall.plan.examples import Examples
from rowcall.plan.steps import Steps, ask, together
from rowcall.plan.table import Table
from rowcall.tracking.strategies.auto import LEAST_POINTS

_OTHER_DATES = ("birth", "dob", "due", "expir", "update", "modif", "delete", "end", "until", "valid")


def best_date_column(table: Table, now: datetime) -> Steps[str | None]:
    """The first of the date columns that are complete, have no future dates, and are named for no other event."""
    named = [column for column in table.columns() if column.name not in table.ambiguous]
    columns = ([c for c in named if c.type.is_temporal] or (yield from _with_dates_as_text(table, named)))[:20]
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


def _with_dates_as_text(table: Table, columns: Sequence[Column]) -> Steps[list[Column]]:
    """The text columns whose first values are all dates. JSON has no other way to hold one."""
    texts = [column for column in columns if column.type.kind == "text"][:100]

    def holds_dates(column: Column) -> Steps[bool]:
        with suppress(CheckError):  # such as dates that may have the day or the month first
            (rows,) = yield from ask(Examples((column.read("timestamp"),), 20, where=~column.missing, table=table))
            return bool(rows) and all(when for (when,) in rows)
        return False

    return list(compress(texts, (yield from together(map(holds_dates, texts)))))


def stops_early(statistics: Statistics, period: Period) -> bool:
    """Whether the period's rows end at an hour after which a quarter of a day's rows usually come."""
    earlier, hours = earlier_periods(statistics, period), np.flatnonzero(statistics.layout.what == "hour")[:24]
    if len(earlier) <= LEAST_POINTS or len(hours) < 24:
        return False
    counts = np.nan_to_num(statistics.matrix([*earlier, period])[hours])
    usual, last = counts[:, :-1].sum(axis=1), max(np.flatnonzero(counts[:, -1]), default=23)
    return bool(usual[last + 1 :].sum() > 0.25 * usual.sum())
