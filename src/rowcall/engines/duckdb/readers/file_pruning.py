"""Finds the data files that may have rows that meet a condition, by their partitions and statistics.

The condition on rows becomes one on files, which DuckDB then works out. So values are compared as in any other query.
Whatever cannot be decided counts as possible.
"""

from collections.abc import Sequence
from contextlib import suppress

from rowcall.base.errors import QueryError
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.dialect import DIALECT
from rowcall.plan import types
from rowcall.plan.expr import (
    AND,
    CAST,
    COMPARE,
    IS_IN,
    IS_NULL,
    IS_TRUE,
    NOT,
    OR,
    TRUE,
    Expr,
    all_true,
    any_true,
    name,
)
from rowcall.plan.query import column_indexes, select_from
from rowcall.plan.row_filters import is_of_one_row
from rowcall.plan.server import ServerFunction
from rowcall.plan.subqueries import STORED, USER_SQL
from rowcall.sources.snapshots.base import Bounds, DataFile, Snapshot, has_bounds

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "<>": "<>"}
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "<>", "<>": "="}
_MOST_CHOICES = 200


class Pruner:
    def __init__(self, engine: DuckDBBase, log: Snapshot) -> None:
        self._engine, self._log = engine, log
        self._partitioning = {index for file in log.files for index in file.constants}
        self._facts: dict[int, str] = {}  # for each column, the SQL of what is known of it in each file
        self._found: dict[Expr, Sequence[DataFile]] = {}

    def files_for(self, condition: Expr) -> Sequence[DataFile]:
        if condition not in self._found:
            files = self._found[condition] = self._log.files
            if (possible := self._possible(condition)) != TRUE:
                facts = [self._facts_of(index) for index in column_indexes([condition]) if index >= 0]
                relation = f"(SELECT {', '.join([f'unnest(range({len(files)})) AS n', *facts])})"
                with suppress(QueryError):  # the query of the rows will report it, if it is the condition's fault
                    rows = self._engine.fetch(select_from(DIALECT, relation, {"n": name("n")}, where=possible))
                    self._found[condition] = [files[number] for (number,) in sorted(rows)]
        return self._found[condition]

    def _facts_of(self, index: int) -> str:
        if index not in self._facts:
            files, type = self._log.files, self._log.fields[index].type
            bounds = [Bounds()] * len(files) if type.is_nested else self._log.bounds(index)
            pairs = list(zip(files, bounds, strict=True))
            lists: dict[str, tuple[Sequence[object], types.DataType]] = {
                "has_nulls": ([each.nulls != 0 for each in bounds], types.BOOLEAN),
                "has_values": ([each.nulls is None or each.nulls != file.rows for file, each in pairs], types.BOOLEAN),
            }
            if has_bounds(type):
                lists["low"] = [file.constants.get(index, each.low) for file, each in pairs], type
                lists["high"] = [file.constants.get(index, each.high) for file, each in pairs], type
            if index in self._partitioning:
                lists["is_constant"] = [index in file.constants for file in files], types.BOOLEAN
                lists["constant"] = [file.constants.get(index) for file in files], type
            self._facts[index] = ", ".join(
                f"unnest({DIALECT.listed(*of)}) AS {key}{index}" for key, of in lists.items()
            )
        return self._facts[index]

    def _possible(self, condition: Expr, negated: bool = False) -> Expr:
        """A condition on files that is true for each in which a row may meet this one or, if `negated`, break it."""
        function, args = condition.function, condition.args
        by_partition = self._by_partition(~condition if negated else condition)
        if function is USER_SQL:
            from rowcall.sparksql.common_core import as_expression

            return by_partition & self._possible(as_expression(condition), negated)
        if function is NOT:
            return self._possible(args[0], not negated)
        if function is IS_TRUE and not negated:
            return self._possible(args[0])
        if function in (AND, OR):
            joined = all_true if (function is AND) != negated else any_true
            return joined(self._possible(arg, negated) for arg in args)
        if function is IS_IN and not negated and len(args) <= _MOST_CHOICES:
            return by_partition & any_true(_within_bounds(args[0], "=", choice) for choice in args[1:])
        if function is IS_NULL and args[0].function is STORED and args[0].value >= 0:
            return by_partition & _fact("has_values" if negated else "has_nulls", args[0], types.BOOLEAN)
        if function is COMPARE:
            operator = _NEGATED[condition.value] if negated else condition.value
            left, right = args
            return (
                by_partition & _within_bounds(left, operator, right) & _within_bounds(right, _MIRRORED[operator], left)
            )
        return by_partition

    def _by_partition(self, condition: Expr) -> Expr:
        """Any condition on partition columns alone is worked out on each file's values."""
        columns = {part for part in condition.walk() if part.function is STORED}
        if not (columns and self._partitioning.issuperset(each.value for each in columns) and _can_work_out(condition)):
            return TRUE
        on_values = condition.swap({column: _fact("constant", column, column.type) for column in columns}.get)
        return ~all_true(_fact("is_constant", column, types.BOOLEAN) for column in columns) | on_values.is_true()


def _within_bounds(value: Expr, operator: str, constant: Expr) -> Expr:
    """Whether `value <operator> constant` may be true, going by the bounds of the column that the value is made of."""
    column = value
    while column.function is CAST and _keeps_order(column.args[0].type, column.type):
        column = column.args[0]
    is_column = column.function is STORED and column.value >= 0 and has_bounds(column.type)
    if not is_column or column_indexes([constant]) or not _can_work_out(constant):
        return TRUE

    def end(key: str, operator: str) -> Expr:
        holds = COMPARE(value.swap({column: _fact(key, column, column.type)}.get), constant, value=operator)
        return ~(~holds).is_true()  # true for an unknown bound too

    ends = {"=": end("low", "<=") & end("high", ">="), "<>": end("low", "<>") | end("high", "<>")}
    within = ends[operator] if operator in ends else end("low" if "<" in operator else "high", operator)
    return _fact("has_values", column, types.BOOLEAN) & within


def _can_work_out(value: Expr) -> bool:
    """The plan's form of users' SQL has some functions that only a database's server spells."""
    return is_of_one_row(value) and not any(isinstance(part.function, ServerFunction) for part in value.walk())


def _keeps_order(old: types.DataType, new: types.DataType) -> bool:
    return (old.is_temporal and new.is_temporal) or (old.is_exact and new.is_number)


def _fact(key: str, column: Expr, type: types.DataType) -> Expr:
    return name(f"{key}{column.value}", type)
