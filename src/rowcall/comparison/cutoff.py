"""Sets aside the rows that a live source wrote after the copy was taken."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from rowcall.base.errors import CheckError
from rowcall.base.values import in_utc
from rowcall.comparison.columns import SOURCE, TARGET, ColumnMatching, Pair
from rowcall.comparison.sides import TempTables
from rowcall.plan.column import Column
from rowcall.plan.constants import compare
from rowcall.plan.engine import Rows
from rowcall.plan.expr import FALSE, Expr, all_true, any_true, literal
from rowcall.plan.query import absent, numbered, prepare_and_select
from rowcall.plan.table import Table
from rowcall.plan.type_coercion import as_timestamp, intended_type
from rowcall.plan.types import TEXT

_MOST_LISTED_KEYS = 5000


def newer_rows(matching: ColumnMatching) -> tuple[Expr, Expr] | None:
    """For each side, whether a row's own value is past the cutoff. None when no cutoff applies."""
    if not (cutoff := matching.settings.newest()):
        return None
    for index in matching.find([cutoff[0]], "cutoff"):
        source, target = matching.tables
        theirs = matching.partners.get(index)
        mine = _is_past(source.column_at(index), cutoff[1])
        return mine, FALSE if theirs is None else _is_past(target.column_at(theirs), cutoff[1])
    return None


def pending_rows(
    matching: ColumnMatching, newer: Sequence[Expr], key: Sequence[Pair], temp: TempTables, for_a_server: bool
) -> Sequence[Expr]:
    """For each side, whether a row has the key of a newer source row. With no key, only its own value counts."""
    if not key:
        return newer
    keys = [pair.comparable[SOURCE] for pair in key]
    outputs, rows = numbered("k", keys), matching.tables[SOURCE]
    if rows.origin.server:
        from rowcall.plan.pushdown.rows import rows_meeting

        rows = rows_meeting(rows, newer[SOURCE], [*keys, newer[SOURCE]])[0]
    late = temp.table(prepare_and_select(rows, outputs, where=newer[SOURCE], by=keys), outputs)
    listed = _listed_keys(late) if for_a_server else None

    def is_late(side: int) -> Expr:
        comparable = [pair.comparable[side] for pair in key]
        if listed is not None:
            return _is_among(comparable, listed)
        lacking = absent(comparable, late, [column.stored for column in late.columns()])
        return all_true(~value.is_null() for value in comparable) & ~lacking

    return is_late(SOURCE) | newer[SOURCE], is_late(TARGET)


def _listed_keys(keys: Table) -> Rows | None:
    """A server cannot read a local table, so it is sent the keys, if they are few and Python holds them exactly."""
    if any(not (type.is_exact or type == TEXT) for type in keys.types):
        return None
    rows = keys.engine.fetch(f"SELECT * FROM {keys.sql} AS t LIMIT {_MOST_LISTED_KEYS + 1}")
    return [row for row in rows if None not in row] if len(rows) <= _MOST_LISTED_KEYS else None


def _is_among(key: Sequence[Expr], rows: Rows) -> Expr:
    """The test of the first column alone is quick, and spares most rows the rest."""
    found = key[0].is_in(literal(value, key[0].type) for value in dict.fromkeys(row[0] for row in rows))
    if len(key) > 1:
        each_row = (zip(key, row, strict=True) for row in rows)
        found &= any_true(all_true(part.eq(literal(value, part.type)) for part, value in row) for row in each_row)
    return found.is_true()


def _is_past(column: Column, last: date | Decimal) -> Expr:
    """A date stands for its first instant."""
    of = intended_type(column)
    if isinstance(last, date) and (of.is_temporal or of.kind in ("text", "null")):
        return compare(as_timestamp(column), ">", in_utc(last)).is_true()
    if isinstance(last, Decimal) and (of.is_number or of.kind in ("text", "null")):
        return compare(column.read("number"), ">", last).is_true()
    raise CheckError(f"cutoff: {column.name} holds {of} values, which cannot be compared with {last}")
