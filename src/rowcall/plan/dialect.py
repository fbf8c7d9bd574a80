"""How an engine spells names, constants, types and expressions."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import ClassVar

from rowcall.base.errors import CheckError
from rowcall.plan.expr import AND, COMPARE, IS_NULL, NOT, TRUE, Expr, all_true
from rowcall.plan.subqueries import stored_name
from rowcall.plan.types import DataType

# A template, or a function that returns SQL. In a template, `{0}` is the first argument, `{all}` is every argument,
# with commas between them, and `{value}` is the expression's `value`.
Spelling = str | Callable[[Expr, "Dialect"], str]


class Declined(CheckError):
    """A dialect has no SQL that means exactly what an expression does. A spelling may raise this too."""

    def __init__(self, expr: Expr, dialect: "Dialect") -> None:
        super().__init__(f"{expr.function.name} does not run on the {dialect.name} engine")


class Dialect(ABC):
    name: ClassVar[str]
    spellings: Mapping[str, Spelling]  # by function name: `STANDARD`, and the engine's own
    quote_mark = '"'
    aliases_hide_columns = False  # whether, all through a query, a name means its output and not its input
    select_groups = "SELECT"  # how a query with GROUP BY starts

    def quote(self, identifier: str) -> str:
        """A name, whatever characters it holds."""
        return self.quote_mark + identifier.replace(self.quote_mark, self.quote_mark * 2) + self.quote_mark

    @abstractmethod
    def string(self, text: str) -> str:
        """A text constant, whatever characters it holds."""

    @abstractmethod
    def type_name(self, type: DataType) -> str: ...

    def sql(self, expr: Expr) -> str:
        """The expression in this dialect. Raises Declined if any part of it has no spelling."""
        return self.spell(expr, expr.function.own_sql(self.name) or self.spellings.get(expr.function.name))

    def spell(self, expr: Expr, spelling: Spelling | None) -> str:
        if callable(spelling):
            return spelling(expr, self)
        if not spelling:
            raise Declined(expr, self)
        args = [self.sql(arg) for arg in expr.args]
        return spelling.format(*args, all=", ".join(args), value=expr.value)

    def count_where(self, condition: Expr) -> str:
        """The number of rows for which the condition is true."""
        return f"count(CASE WHEN {self.sql(condition)} THEN 1 END)"

    def choices(self, values: Sequence[Expr]) -> str:
        """The SQL inside the brackets of IN."""
        return ", ".join(map(self.sql, values))

    def group_key(self, sql: str, type: DataType) -> str:
        """A value as a key of GROUP BY."""
        return sql

    def ascending(self, sql: str) -> str:
        """An item of ORDER BY that puts nulls last."""
        return f"{sql} NULLS LAST"

    def literal(self, value: object, type: DataType) -> str:
        match value:
            case None:
                return "NULL" if type.kind == "null" else f"CAST(NULL AS {self.type_name(type)})"
            case bool():
                return str(value).lower()
            case int():
                return f"({value})" if value < 0 else str(value)
            case Decimal():
                text = f"{value:f}"
            case float():
                text = repr(value) if math.isfinite(value) else str(Decimal(value))
            case datetime():
                text = value.isoformat(" ")
            case date() | time():
                text = value.isoformat()
            case _:
                return self.string(str(value))
        return f"CAST('{text}' AS {self.type_name(type)})"


def joined_by(operator: str) -> Spelling:
    return lambda e, d: f"({f' {operator} '.join(map(d.sql, e.args))})"


def _case(e: Expr, d: Dialect) -> str:
    *pairs, otherwise = map(d.sql, e.args)
    branches = (f"WHEN {when} THEN {then}" for when, then in zip(pairs[::2], pairs[1::2], strict=True))
    return f"(CASE {' '.join(branches)} ELSE {otherwise} END)"


def _count_if(e: Expr, d: Dialect) -> str:
    """Counts of nulls are written as count(column), which an engine can answer from Parquet footers."""
    (condition,) = e.args
    if condition == TRUE:
        return "count(*)"
    if condition.function is IS_NULL:
        return f"(count(*) - count({d.sql(condition.args[0])}))"
    if condition.function is NOT and condition.args[0].function is IS_NULL:
        return f"count({d.sql(condition.args[0].args[0])})"
    if condition.function is AND:  # a comparison with null is not true anyway
        compared = {~part.args[0].is_null() for part in condition.args if part.function is COMPARE}
        condition = all_true(part for part in condition.args if part not in compared)
    return d.count_where(condition)


# Standard SQL, with which each engine's table starts.
STANDARD: Mapping[str, Spelling] = {
    "literal": lambda e, d: d.literal(e.value, e.type),
    "name": "{value}",
    "stored": lambda e, d: stored_name(e.value),
    "once": "{0}",
    "and": joined_by("AND"),
    "or": joined_by("OR"),
    "not": "(NOT {0})",
    "compare": "({0} {value} {1})",
    "is_null": "({0} IS NULL)",
    "is_true": "coalesce({0}, false)",
    "is_in": lambda e, d: f"({d.sql(e.args[0])} IN ({d.choices(e.args[1:])}))",
    "only": "(CASE WHEN {1} THEN {0} END)",
    "choose": "(CASE WHEN {1} THEN {0} ELSE {2} END)",
    "case": _case,
    "coalesce": "coalesce({all})",
    "abs": "abs({0})",
    "count_if": _count_if,
    "add_up": "sum({0})",
    "min": "min({0})",
    "max": "max({0})",
}
