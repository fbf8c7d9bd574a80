"""Handles rows whose `date_column` is null. They belong to no date, so a check for nulls would always pass."""

from collections.abc import Iterable
from contextlib import suppress

from rowcall.base.errors import CheckError, MissingData
from rowcall.base.period import Period
from rowcall.base.wording import plural
from rowcall.kinds.core.check import Check
from rowcall.plan import steps
from rowcall.plan.aggregates import Count, Given
from rowcall.plan.derived_table import DerivedTable
from rowcall.plan.expr import Expr
from rowcall.plan.table import Table
from rowcall.sources.dated import InPeriod
from rowcall.sources.source import Source

_ABOUT_NULLS = ("not_null", "primary_key", "null_count", "completeness")
_BACKFILL, _NULLS = "backfill", "null dates"  # keys of what a server remembers for the later dates of a backfill


def rows_of_period(table: Table, dates: InPeriod, checks: Iterable[Check], last: Period | None) -> Table:
    """The period's rows. If a check looks for nulls in the date column, the rows with a null date are included.

    In a backfill that ends with `last`, a database is asked about all the dates at once.
    """
    if not (server := table.server) or not last or (last == dates.period and _BACKFILL not in server.remembered):
        return DerivedTable(table, where=_as_checks_need(table, dates, checks))
    from rowcall.jobs.backfill import Backfill, RowsOfOneDate

    if _BACKFILL not in server.remembered:
        server.remembered[_BACKFILL] = Backfill(table, server, _as_checks_need(table, dates.replace(last=last), checks))
    return RowsOfOneDate(server.remembered[_BACKFILL], dates.period)


def _as_checks_need(table: Table, dates: InPeriod, checks: Iterable[Check]) -> InPeriod:
    rows = DerivedTable(table, where=dates)  # a server finds types from these rows alone
    for check in checks:
        if check.kind.kind in _ABOUT_NULLS or check.nulls == "fail":
            with suppress(CheckError):  # a missing column is reported later
                if rows.column(dates.date_column).stored in [rows.column(c).stored for c in check.kind.column_names]:
                    return dates.replace(with_nulls=True)
    return dates


def review_dates(whole: Table, dates: InPeriod, source: Source) -> list[str]:
    """Raise MissingData if no row is dated in the period. Otherwise, a note about the rows that no date checks."""

    def is_dated(table: Table) -> Expr:
        column = table.column(dates.date_column)
        if column.type.kind != "text":
            return dates.replace(with_nulls=False)(table)
        return dates(table) & ~column.read("timestamp").is_null()

    def is_null(table: Table) -> Expr:
        return table.column(dates.date_column).null

    def counts() -> steps.Steps[list[int]]:
        """A server is given each condition as a filter, for which it can use an index."""
        if not whole.server:
            return steps.ask(Count(where=is_dated(whole)), Count(where=is_null(whole)))
        dated, nulls = (Count(table=DerivedTable(whole, where=test)) for test in (is_dated, is_null))
        known = remembered[_BACKFILL].answers(dates.period, [Count()]) if _BACKFILL in remembered else {}
        return steps.ask(Given(known[Count()].get((), 0)) if known else dated, remembered.get(_NULLS, nulls))

    remembered = whole.server.remembered if whole.server else {}
    dated, nulls = steps.run(whole, counts)
    remembered[_NULLS] = Given(nulls)
    if not dated:
        raise MissingData(f"{source} has no rows for {dates.period}")
    if not nulls or dates.with_nulls:
        return []
    name = dates.date_column
    return [f"{name} is null in {plural(nulls, 'row')}, which no date checks. To check them, add not_null: {name}"]
