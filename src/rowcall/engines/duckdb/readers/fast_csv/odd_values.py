"""Cheaper forms of the SQL that reads a column in which only some values are not plain.

The reader gives such a column twice: as text, and converted, with null for each odd value. So the SQL of type inference
need only run where the converted value is null.
"""

from collections.abc import Iterable

from rowcall.plan import functions as fn
from rowcall.plan.expr import Expr, literal
from rowcall.plan.subqueries import ONCE
from rowcall.plan.types import DATE
from rowcall.sources.text.functions import first_of
from rowcall.sources.text.type_inference import dates, guesses, numbers
from rowcall.sources.text.type_inference.column_options import ColumnOptions
from rowcall.sources.text.type_inference.value_classes import shape_code, shape_code_of_plain


def replacements(text: Expr, plain: Expr, tests: Iterable[Expr], parts: Iterable[Expr]) -> dict[Expr, Expr]:
    """`tests` are true for no plain value. `parts` are those of the expressions in which to make the replacements."""
    parsed = guesses.parsed(text, plain.type)
    readings = [parsed]
    if plain.type == DATE:
        way = dates.YEAR_FIRST
        readings.append(ONCE(first_of([(way.fits(text), way.date(text))], literal(None, DATE))))
    for type in {part.type for part in parts if part.function is ONCE and part.type.is_number}:
        if plain.type == type or (plain.type.is_exact and type.is_exact):
            readings.append(ONCE(numbers.read(text, ".", type)))
    # A value that is worked out `ONCE` is worked out for every row, so each goes without that mark.
    found = {each: ONCE(fn.coalesce(plain.cast(each.type), each.args[0])) for each in readings}
    found |= {each: fn.choose(each.swap({parsed: parsed.args[0]}.get), plain.is_null(), False) for each in tests}
    if plain.type.is_exact or plain.type == DATE:
        shape = shape_code(text, ColumnOptions())
        found[shape] = fn.coalesce(shape_code_of_plain(text, plain), shape)
    return found
