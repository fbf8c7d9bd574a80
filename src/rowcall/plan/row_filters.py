"""Which rows a question depends on, so that a reader can leave the others unread."""

import re

from rowcall.plan.aggregates import Aggregate, Scalar
from rowcall.plan.examples import Examples
from rowcall.plan.expr import TRUE, Expr, any_true
from rowcall.plan.query import parts_of
from rowcall.plan.subqueries import ELEMENT, LOOKUPS, PER, REPEATED, ROW, STORED, USER_SQL
from rowcall.plan.value_counts import Counted

_BEYOND_THE_ROW = re.compile(r"(?i)\b(select|over|random|uuid)\b")  # in an engine's SQL, where the time is a constant


def rows_needed(asked: Aggregate) -> Expr:
    """A condition such that the answer is the same without the rows that do not meet it, apart from empty groups."""
    parts = parts_of(asked.inputs())
    if not isinstance(asked, Scalar | Counted | Examples) or any(map(_sees_every_row, parts)):
        return TRUE
    return any_true([asked.where, *(part.args[0] for part in parts if part.function is REPEATED)])


def is_of_one_row(value: Expr) -> bool:
    """Whether it depends on nothing but the columns of one row."""
    return not any(part.function in (ELEMENT, *LOOKUPS) or _sees_every_row(part) for part in parts_of([value]))


def _sees_every_row(part: Expr) -> bool:
    if part.function is USER_SQL:
        return not part.value.of_one_row and bool(_BEYOND_THE_ROW.search(part.value.sql))
    return part.function is PER or (part.function is STORED and part.value == ROW)
