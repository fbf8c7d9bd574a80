"""Asks a database once for all the dates of a backfill, where each date would otherwise scan the table again."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext

from rowcall.base.errors import CheckError
from rowcall.base.period import Period
from rowcall.monitoring.reading import period_keys
from rowcall.plan.aggregates import Aggregate, Answer, Count, Group, Scalar
from rowcall.plan.derived_table import DerivedTable
from rowcall.plan.planner import compute
from rowcall.plan.pushdown.conditions import is_of_one_row
from rowcall.plan.query import parts_of
from rowcall.plan.server import Server
from rowcall.plan.subqueries import FIRST_NATIVE, STORED
from rowcall.plan.table import Table
from rowcall.plan.types import DataType
from rowcall.plan.value_counts import Counted
from rowcall.sources.dated import InPeriod


class Backfill:
    """The rows of a range of dates. What its first date asks is answered for every date, by grouping on the date.

    Any other question goes to the server for its own date alone. Such a question may hold that date's "now", and
    answering it for the whole range would then be work that no other date can use.
    """

    def __init__(self, table: Table, server: Server, dates: InPeriod) -> None:
        self.server, self.dates, self.rows = server, dates, DerivedTable(table, where=dates)
        self._known: dict[Aggregate, dict[Group, dict[Group, object]] | None] = {}

    def answers(self, period: Period, asked: Sequence[Aggregate]) -> dict[Aggregate, Answer]:
        """Empty if the range has rows with a null or unreadable date, which belong to every date."""
        when = self.rows.column(self.dates.date_column).read("timestamp")
        by = period_keys(when, period.hourly)
        own = (period.start.date(), period.start.hour)[: len(by)]
        by_date = {each: each.within(by=by) for each in (Count(), *asked) if self._can_group(each)}
        counts = by_date[Count()]
        if period == self.dates.period and (counts not in self._known or self._has_only_dates(counts)):
            self._ask([each for each in by_date.values() if each not in self._known], len(by))
        if not self._has_only_dates(counts):
            return {}
        known = {each: self._known.get(by_date[each]) for each in asked if each in by_date}
        return {each: answer.get(own, {}) for each, answer in known.items() if answer is not None}

    def _has_only_dates(self, counts: Aggregate) -> bool:
        found = self._known.get(counts)
        return found is not None and all(None not in date for date in found)

    def _can_group(self, asked: Aggregate) -> bool:
        if not (isinstance(asked, Scalar | Counted) and is_of_one_row(self.server, asked.inputs())):
            return False
        columns = (part for part in parts_of(asked.inputs()) if part.function is STORED)
        # A native condition may hold a window, which must see only the rows of one date.
        return all(each.value < FIRST_NATIVE and each.type == self.rows.stored_type(each.value) for each in columns)

    def _ask(self, asked: Sequence[Aggregate], width: int) -> None:
        """After an error, each date asks for itself, so that one date's bad value does not spoil the others."""
        with nullcontext() if self.server.copies_freely else self.server.traffic.without_copies():
            outcomes = compute(self.rows, asked)
        for each, outcome in outcomes.items():
            self._known[each] = None if isinstance(outcome, CheckError) else _split(outcome, width)


def _split(answer: Answer, width: int) -> dict[Group, dict[Group, object]]:
    """The answer for each date, which is the first `width` values of a group."""
    by_date: dict[Group, dict[Group, object]] = {}
    for group, value in answer.items():
        by_date.setdefault(group[:width], {})[group[width:]] = value
    return by_date


class RowsOfOneDate(DerivedTable):
    where: InPeriod

    def __init__(self, backfill: Backfill, period: Period) -> None:
        super().__init__(backfill.rows, where=backfill.dates.replace(period=period, last=None))
        self.backfill = backfill

    def stored_type(self, index: int) -> DataType:
        self.parent.stored_type(index)  # a type that has been found for the range is not probed again for a date
        return super().stored_type(index)

    def pushdown(self, asked: Sequence[Aggregate]) -> Mapping[Aggregate, Answer | CheckError]:
        found = self.backfill.answers(self.where.period, asked)
        return {**found, **super().pushdown([each for each in asked if each not in found])}
