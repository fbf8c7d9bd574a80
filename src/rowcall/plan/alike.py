"""Brings two columns to one type, so that the same value is equal in both."""

from rowcall.plan import functions as fn
from rowcall.plan import types
from rowcall.plan.column import Column
from rowcall.plan.expr import Expr


def alike(left: Column, right: Column) -> tuple[Expr, Expr]:
    """Keys that are null only where their columns are."""
    a, b = left.type, right.type
    if a == b or (a.is_exact and b.is_exact) or a.kind == b.kind != "text":
        return left.typed, right.typed
    if a.is_moment and b.is_moment:
        return left.typed.cast(types.TIMESTAMP), right.typed.cast(types.TIMESTAMP)
    return _spelt(left), _spelt(right)


def _spelt(column: Column) -> Expr:
    """A number has one spelling here, whatever its type: `7.0` is `7`. Text stays as it is."""
    if not column.type.is_number:
        return column.text
    whole = column.read("integer").cast(types.decimal(38, 0)).cast(types.TEXT)
    return fn.coalesce(whole, fn.erase(column.typed.cast(types.TEXT), "0+$"))
