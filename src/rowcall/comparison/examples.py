"""Examples of the differences, and their likely causes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from rowcall.base.values import as_text
from rowcall.comparison.causes import Change, likely_causes, likely_key_causes
from rowcall.comparison.columns import SIDE_NAMES, SIDES, SOURCE, TARGET, Pair
from rowcall.comparison.differences import Differences
from rowcall.plan import functions as fn
from rowcall.plan.examples import Examples
from rowcall.plan.expr import Expr
from rowcall.plan.steps import Steps, ask
from rowcall.plan.types import TEXT
from rowcall.plan.value_counts import KeyCounts

_SAMPLE = 200  # changes of each column, for its causes
_SHOWN = 5


class ValueMask(NamedTuple):
    """How a pair's values are shown. For a `secret` column, `show` hides or masks every value."""

    show: Callable[[Any], Any]
    secret: bool = False


def examples_of(
    found: Differences, masks: Sequence[ValueMask], changed: Iterable[int]
) -> Steps[tuple[dict[str, Any], dict[str, list[str]]]]:
    """The examples, and the causes for each of the `changed` pairs that has any."""
    pairs, key = found.pairs, found.key or range(len(found.pairs))
    secret = [i for i, mask in enumerate(masks) if mask.secret]

    def question(where: Any, side: int, positions: Iterable[int], *more: tuple[int, int]) -> Examples:
        places = [*((side, i) for i in positions), *more]
        return Examples(tuple(found.value(*place) for place in places), _SAMPLE, where=where, table=found.table)

    def show(position: int, value: Any, secrets: Mapping[str, ValueMask]) -> Any:
        """A faulty copy may hold a secret value in another column, so the target's values are tested for `secrets`."""
        return _mask_for(value, secrets, masks[position]).show(value)

    def key_of(row: Sequence[Any], secrets: Mapping[str, ValueMask]) -> dict[str, Any]:
        return {pairs[i].name: show(i, value, secrets) for i, value in zip(key, row, strict=False)}

    adjacent = {i: [j for j in (i - 1, i + 1) if 0 <= j < len(pairs)] for i in changed}
    asked = [question(found.only_in(at), at, [*key, *secret]) for at in SIDES]
    asked += [
        question(found.differs(i), SOURCE, [*key, *secret, *near, i], (TARGET, i)) for i, near in adjacent.items()
    ]
    missing, extra, *samples = map(_sorted_nulls_last, (yield from ask(*asked)))

    def secrets_in(rows: Iterable[Sequence[Any]]) -> dict[str, ValueMask]:
        values = ((value, i) for row in rows for value, i in zip(row[len(key) :], secret, strict=False))
        return {as_text(value): masks[i] for value, i in values if value is not None}

    examples: dict[str, Any] = {
        "only_in_source": [key_of(row, {}) for row in missing[:_SHOWN]],
        "only_in_target": [key_of(row, secrets_in(missing)) for row in extra[:_SHOWN]],
        "changed": [],
    }
    causes = {}
    for (i, near), rows in zip(adjacent.items(), samples, strict=True):
        changes = [Change(row[-2], row[-1], row[-2 - len(near) : -2]) for row in rows]
        if likely := likely_causes(changes, _is_narrower(pairs[i])):
            causes[pairs[i].name] = likely
        examples["changed"] += [
            {
                "column": pairs[i].name,
                "key": key_of(row, {}) if found.key else {},
                "source": masks[i].show(row[-2]),
                "target": show(i, row[-1], secrets_in([row])),
            }
            for row in rows[:_SHOWN]
        ]
    return examples, causes


def key_causes(found: Differences, unmatched: int) -> Steps[dict[str, list[str]]]:
    """The causes for each column of the key, where keys lack a partner only for their padding, case or leading zeros.

    `unmatched` is the number of such rows on the side that has fewer.
    """
    texts = [i for i in found.key if any(found.value(at, i).type == TEXT for at in SIDES)]
    if not texts:
        return {}

    def normalized_key(side: int) -> Expr:
        parts = (
            fn.erase(fn.lower(found.value(side, i).cast(TEXT)), "^[ \t\u00a00]+|[ \t\r\n\u00a0]+$") for i in found.key
        )
        return fn.concat(*(piece for part in parts for piece in (part, "|")))

    def sample(side: int, where: Expr) -> Steps[list[Any]]:
        values = normalized_key(side), *(found.value(side, i) for i in texts)
        return ask(Examples(values, _SAMPLE, where=found.only_in(side) & where, table=found.table))

    (missing,) = yield from sample(SOURCE, ~normalized_key(SOURCE).is_null())
    (extra,) = yield from sample(TARGET, normalized_key(TARGET).is_in([row[0] for row in missing]))
    partners = {row[0]: row for row in extra}
    causes = {}
    for place, i in enumerate(texts, 1):
        changes = [Change(row[place], partners[row[0]][place]) for row in missing if row[0] in partners]
        if likely := likely_key_causes(changes, min(len(missing), unmatched)):
            causes[found.pairs[i].name] = likely
    return causes


def repeated_examples(
    repeats: Sequence[KeyCounts], pairs: Sequence[Pair], key: Sequence[int], masks: Sequence[ValueMask]
) -> dict[str, Any]:
    """A few of each side's repeated keys."""
    return {
        f"repeated_in_{side}": [
            {pairs[i].name: masks[i].show(value) for i, value in zip(key, values, strict=True)}
            for values in found.examples[:_SHOWN]
        ]
        for side, found in zip(SIDE_NAMES, repeats, strict=True)
        if found.keys
    }


def _mask_for(value: Any, secrets: Mapping[str, ValueMask], own: ValueMask) -> ValueMask:
    """The mask of the secret column that the value, or part of it, came from. Otherwise, its own column's mask."""
    text = "" if value is None or own.secret else as_text(value).strip()
    for secret, mask in secrets.items() if text else ():
        if text == secret.strip() or (min(len(text), len(secret)) > 3 and (text in secret or secret in text)):
            return mask
    return own


def _sorted_nulls_last(rows: Sequence[Sequence[Any]]) -> list[Sequence[Any]]:
    return sorted(rows, key=lambda row: [(value is None, value) for value in row])


def _is_narrower(pair: Pair) -> bool:
    source, target = (column.type for column in pair.columns)
    return target.is_exact and (source.kind == "float" or source.scale > target.scale)
