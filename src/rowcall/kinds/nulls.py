"""Missing values."""

from collections.abc import Mapping, Sequence

from rowcall.kinds.core.data import Data
from rowcall.kinds.core.metric import Metric, Share
from rowcall.kinds.core.rule import Rule
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Count
from rowcall.plan.expr import FALSE, Expr

_BLANK = "[ \t\n\r\f\u00a0\u2000-\u200b\u202f\u3000\ufeff]*"


class NotNull(Rule):
    """The column has a value: it is not null, NaN or a spreadsheet's error such as `#N/A`.

    With `blank: true`, it is not empty or only spaces either.
    """

    column: str
    blank: bool = False
    skips_nulls = False

    def expected(self, data: Data) -> str:
        return "not null or blank" if self.blank else "not null"

    def faults(self, data: Data) -> Mapping[str, Expr]:
        column = data.column(self.column)
        blank = fn.fits(column.text, _BLANK) if self.blank and column.type.kind == "text" else FALSE
        return {"null": column.null, "NaN": column.nan, "a spreadsheet error": column.error_cell, "blank": blank}


class NullCount(Metric):
    """The number of rows in which the column is null, NaN or a spreadsheet's error."""

    column: str
    reveals = "never"

    def needs(self, data: Data) -> Sequence[Aggregate]:
        return [Count(where=data.column(self.column).valueless)]


class Completeness(Share):
    """The share of rows in which the column has a value."""

    column: str

    def condition(self, data: Data) -> Expr:
        return ~data.column(self.column).valueless
