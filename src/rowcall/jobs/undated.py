"""Rows whose `date_column` is null. No date has them, so a check for them would pass on every date."""

from collections.abc import Iterable
from contextlib import suppress

from rowcall.base.errors import CheckError
from rowcall.base.period import Period
from rowcall.kinds.core.check import Check
from rowcall.plan.expr import Expr
from rowcall.plan.table import Table
from rowcall.sources.dated import OnePeriod

_ABOUT_NULLS = ("not_null", "primary_key", "null_count", "completeness")


class _WithUndated(OnePeriod):
    def condition(self) -> Expr:
        return super().condition() | self.whole.column(self.date_column).null


def rows_of_period(table: Table, date_column: str, period: Period, checks: Iterable[Check]) -> OnePeriod:
    """Where one of the checks looks for nulls in the date column, every period has those rows."""
    for check in checks:
        if check.kind.kind in _ABOUT_NULLS or check.nulls == "fail":
            with suppress(CheckError):  # a missing column is told later
                if table.column(date_column).stored in [table.column(name).stored for name in check.kind.column_names]:
                    return _WithUndated(table, date_column, period)
    return OnePeriod(table, date_column, period)
