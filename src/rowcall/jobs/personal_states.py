"""Finds the states that would hold private or personal data, which is masked everywhere else."""

from collections.abc import Callable, Mapping, Sequence

from rowcall.kinds.core.privacy import (
    Masker,
    could_be_personal,
    masked_if_personal,
    personal_type,
    personal_type_by_name,
    personal_type_of,
)
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Count, Extreme
from rowcall.plan.column import Column
from rowcall.plan.examples import Examples
from rowcall.plan.expr import FALSE, Expr, literal
from rowcall.plan.subqueries import FILE, STORED
from rowcall.plan.table import Table
from rowcall.plan.types import BIGINT, TEXT, DataType
from rowcall.plan.value_counts import Counted
from rowcall.tracking.states import columns_read, is_mergeable

# Returns the table to read, and each aggregate rewritten for that table.
Rewriter = Callable[[Sequence[Aggregate]], tuple[Table, Mapping[Aggregate, Aggregate]]]

_SUSPECTS = 200  # at most this many values are tested; if there are more, one of them is assumed to be personal
_LEAST_CARD_NUMBER = 2 * 10**13


def may_be_stored(aggregate: Aggregate, masker: Masker) -> bool:
    """Whether it has a state that can be merged, and reads no private column."""
    columns = (Column("", column) for column in columns_read(aggregate.inputs()))
    return aggregate.where != FALSE and is_mergeable(aggregate) and not any(map(masker.is_private, columns))


def personal_columns(table: Table, asked: Sequence[Aggregate], rewrite: Rewriter | None = None) -> dict[Aggregate, str]:
    """For each aggregate whose state would hold an email or the like, the column that it comes from.

    A column's name can say so. If it does not, every value that the state could hold is tested, in one scan.
    """
    found = {each: name for each in asked if (name := _personal_by_name(table, each))}
    tests = {
        each: [test for value in _values_in_state(each) if (test := _suspect_values(value, each.each))]
        for each in asked
        if each not in found
    }
    distinct = list(dict.fromkeys(test for own in tests.values() for test in own))
    if not distinct:
        return found
    read, rewritten = rewrite(distinct) if rewrite else (table, {test: test for test in distinct})
    personal = set()
    for elements in {test.each for test in distinct}:
        together = {
            test: each for test in distinct if test.each == elements and isinstance(each := rewritten[test], Examples)
        }
        # Fetch these directly, since `steps.run` would revise the inferred types in the middle of the run.
        answers = Examples.compute(read, list(together.values()))
        for test, each in together.items():
            rows = answers[each][()]
            if len(rows) >= _SUSPECTS or any(personal_type(text) for (text,) in rows):
                personal.add(test)
    for aggregate, own in tests.items():
        if test := next((test for test in own if test in personal), None):
            found[aggregate] = table.names[min(column.value for column in columns_read(test.values))]
    return found


def personal_names(types: Mapping[str, DataType]) -> set[str]:
    """The columns whose names, or the keys inside which, are emails or the like. Saved states list them all."""
    keys = {name: [name, *(key for inner in type.walk() for key, _ in inner.fields)] for name, type in types.items()}
    return {masked_if_personal(name) for name, own in keys.items() if any(map(personal_type, own))}


def _values_in_state(aggregate: Aggregate) -> list[Expr]:
    """The values that the aggregate's state would hold unchanged."""
    own = aggregate.keys if isinstance(aggregate, Counted) else ()
    if isinstance(aggregate, Extreme):
        own = (aggregate.value,)
    return [value for value in (*aggregate.by, *own) if columns_read([value])]


def _suspect_values(value: Expr, each: Expr | None) -> Examples | None:
    """A query for the values that have the shape of personal data. None if values of this type cannot have it."""
    if value.type.is_nested or value.type == TEXT:
        text = value if value.type == TEXT else fn.to_json(value)
        return Examples((text,), _SUSPECTS, where=could_be_personal(text), each=each)
    if value.type.is_exact and not value.type.scale and value.type.bits not in (8, 16, 32):
        text, is_long = value.cast(TEXT), value.cast(BIGINT) >= literal(_LEAST_CARD_NUMBER, BIGINT)
        return Examples((text,), _SUSPECTS, where=is_long & could_be_personal(text), each=each)
    return None


def _personal_by_name(table: Table, aggregate: Aggregate) -> str | None:
    """A column or field in the state whose name suggests personal data. The state of a count holds only its groups."""
    for value in aggregate.by if isinstance(aggregate, Count) else aggregate.inputs():
        for path, part in _columns_in(table, value):
            keys = [key for type in part.type.walk() for key, _ in type.fields]
            if personal_type_of(Column(path, part)) or any(map(personal_type_by_name, keys)):
                return path
    return None


def _columns_in(table: Table, value: Expr) -> list[tuple[str, Expr]]:
    """The columns and fields that an expression reads, each under its path."""
    if value.function is STORED:
        return [] if value.value == FILE else [(table.names[value.value], value)]
    inner = [each for arg in value.args for each in _columns_in(table, arg)]
    if value.function.name in ("field", "lookup", "element") and inner and inner[0][1] is value.args[0]:
        key = value.value or (value.args[1].value if len(value.args) > 1 else None)
        return [(inner[0][0] + (f".{key}" if key else "[]"), value)]
    return inner
