"""Row-level results: the data, with each check's verdict on each row."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any

from rowcall.base.errors import CheckError
from rowcall.deequ.core.constraint import Constraint
from rowcall.deequ.core.runs import open_data
from rowcall.deequ.core.tables import from_arrow
from rowcall.kinds import numbers, text
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.metric import Share
from rowcall.kinds.core.run import Run
from rowcall.kinds.ranges import length_of
from rowcall.plan import steps
from rowcall.plan.expr import Expr, all_true, any_true
from rowcall.plan.functions import restored
from rowcall.plan.query import numbered, prepare_and_select
from rowcall.plan.steps import Steps, ask, together
from rowcall.plan.subqueries import repeated
from rowcall.plan.table import ROW_NUMBER
from rowcall.plan.types import DOUBLE
from rowcall.plan.value_counts import Top

_MOST_VALUES = 10_000_000
_MOST_RANGES = 1000


def with_verdicts(
    session: Any, data: Any, options: Mapping[str, Any], by_column: Mapping[str, Sequence[Constraint]], pandas: bool
) -> Any:
    def verdicts(run: Run) -> Steps[dict[str, Expr]]:
        found = yield from together(together(_passes(run, c) for c in each) for each in by_column.values())
        return dict(zip(by_column, map(all_true, found), strict=True))

    with open_data(data, options) as (_, run):
        if taken := next((name for name in by_column if name in run.table.names), None):
            raise CheckError(f'the data has a column "{taken}" already: give the check another description')
        return with_columns(session, run, lambda: verdicts(run), pandas)


def with_columns(session: Any, run: Run, added: Callable[[], Steps[dict[str, Expr]]], pandas: bool) -> Any:
    """The data with more columns, as a result table. An added column replaces one that has its name."""
    table, engine = run.table, run.table.engine

    def columns() -> Steps[dict[str, Expr]]:
        originals = {each.name: restored(each.typed if table.is_text else each.stored) for each in table.columns()}
        return originals | (yield from added())

    outputs = steps.run(table, columns)
    order = {} if engine.distributed else {"place": ROW_NUMBER}
    rows = prepare_and_select(table, numbered("v", outputs.values()) | order)
    named = ", ".join(f"v{i} AS {engine.dialect.quote(name)}" for i, name in enumerate(outputs))
    sql = f"SELECT {named} FROM ({rows}) AS r" + "".join(f" ORDER BY r.{name}" for name in order)
    if not engine.distributed:
        return from_arrow(session, engine.to_arrow(sql), pandas)
    frame = engine.to_frame(sql)
    return frame.toPandas() if pandas else frame


def _passes(run: Run, constraint: Constraint) -> Steps[Expr]:
    """True, and never null, for the rows that meet the constraint or that its filter leaves out."""
    data, kind = Data(run), constraint.analyzer.kind
    where = data.scope(constraint.analyzer.check).where
    if isinstance(kind, Share):
        failing = ~kind.condition(data).is_true()
    elif isinstance(kind, numbers.Min | text.MinLength):
        value = data.number(kind.column) if isinstance(kind, numbers.Min) else length_of(data, kind.column)
        fails = yield from _fails_assertion(constraint, value.cast(DOUBLE), where)
        failing = any_true([fails, *(stray.where for stray in data.strays)])
    else:
        columns = data.columns(kind.column_names)
        failing = repeated([each.value for each in columns], where & any_true(~each.missing for each in columns))
    if any(column.each is not None for column in data.used):
        raise CheckError(f"{constraint} is about the elements of a list, so it has no row-level result")
    return ~(where & failing).is_true()


def _fails_assertion(constraint: Constraint, value: Expr, where: Expr) -> Steps[Expr]:
    """True for values that fail the assertion. It runs in Python on each distinct value, giving ranges for the SQL."""
    (counts,) = yield from ask(Top((value,), _MOST_VALUES + 1, where=where & ~value.is_null()))
    runs = groupby(sorted(number for (number,), _ in counts), lambda number: bool(constraint.assertion(number)))
    ranges = [list(numbers) for passes, numbers in runs if not passes]
    if len(counts) > _MOST_VALUES or len(ranges) > _MOST_RANGES:
        raise CheckError(f"{constraint} has too many values for row-level results: write it with satisfies")
    return any_true((value >= each[0]) & (value <= each[-1]) for each in ranges)
