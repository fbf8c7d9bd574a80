"""Counts the rows of each value on both sides, for the columns that have few values."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from rowcall.comparison.columns import SIDE_NAMES, SIDES, SOURCE, TARGET, Pair
from rowcall.comparison.examples import ValueMask
from rowcall.comparison.sides import Side
from rowcall.plan.examples import Examples
from rowcall.plan.steps import Steps, ask
from rowcall.plan.value_counts import Top

MOST_VALUES = 30
MOST_COLUMNS = 20
OTHER = "<other>"
_SAMPLE = 1000


def category_counts(
    sides: Sequence[Side],
    pairs: Sequence[Pair],
    masks: Sequence[ValueMask],
    key: Sequence[int],
    differing: Sequence[int],
) -> Steps[dict[str, list[dict[str, Any]]]]:
    """Only the pairs in `differing` are counted in the target. For the rest, the source's counts serve for both."""
    source = sides[SOURCE]
    candidates = [
        i
        for i, pair in enumerate(pairs)
        if i not in key and not masks[i].secret and pair.columns[SOURCE].type.kind in ("text", "boolean", "integer")
    ]
    if not candidates:
        return {}
    (sample,) = yield from ask(source.restrict(Examples(tuple(source.comparable[i] for i in candidates), _SAMPLE)))
    values = [[row[at] for row in sample if row[at] is not None] for at in range(len(candidates))]
    few = [
        i for i, seen in zip(candidates, values, strict=True) if 0 < len(set(seen)) <= min(MOST_VALUES, 0.7 * len(seen))
    ]

    asked: dict[tuple[int, int], Top] = {}
    for at in SIDES:
        positions = [i for i in few[:MOST_COLUMNS] if at == SOURCE or i in differing]
        side = _in_one_scan(sides[at], positions)
        asked |= {(at, i): side.restrict(Top((side.comparable[i],), 10 * MOST_VALUES)) for i in positions}
    answers = dict(zip(asked, (yield from ask(*asked.values())), strict=True))
    hide_new = any(mask.secret for mask in masks)  # a value that only the target has may come from a secret column
    found = {}
    for i in few[:MOST_COLUMNS]:
        tops = [answers.get((at, i), answers[SOURCE, i]) for at in SIDES]
        known = {value for (value,), _ in tops[SOURCE]}
        if len(known - {None}) <= MOST_VALUES and len(tops[TARGET]) < 10 * MOST_VALUES:
            new = [value for (value,), _ in tops[TARGET] if value not in known]
            shown = {*known, None, *([] if hide_new else new[:MOST_VALUES])}
            counts = [Counter[Any](), Counter[Any]()]
            for at in SIDES:
                for (value,), rows in tops[at]:
                    counts[at][masks[i].show(value) if value in shown else OTHER] += rows
            found[pairs[i].name] = [
                {"value": value, **{SIDE_NAMES[at]: counts[at][value] for at in SIDES}}
                for value in counts[SOURCE] | counts[TARGET]
            ]
    return found


def _in_one_scan(side: Side, positions: Sequence[int]) -> Side:
    """A server that stores rows would read them all for each column, so it counts the columns' values together."""
    if len(positions) < 2 or not (server := side.server) or not server.dialect.stores_rows:
        return side
    from rowcall.plan.pushdown import fallbacks

    need = fallbacks.need_of(server, side.restrict(Top(tuple(side.comparable[i] for i in positions), 1)))
    if counts := fallbacks.value_counts(side.table, server, *need[1:]):
        return side._replace(table=fallbacks.local_table(side.table, counts.expanded()), where=need.local.where)
    return side
