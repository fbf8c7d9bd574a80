"""The names of a check's groups."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from rowcall.base.documents import plain
from rowcall.base.errors import CheckError
from rowcall.base.values import as_text
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.privacy import looks_personal, masked_if_personal, may_be_personal
from rowcall.plan.aggregates import Answer, Group
from rowcall.plan.grouped_values import groups_of

_WORTH_SORTING = 100_000


def sorted_groups(groups: Iterable[Group]) -> list[Group]:
    found = list(groups)
    try:
        return sorted(found)
    except TypeError:  # a null, or a date outside Python's years, which comes as text
        return sorted(found, key=lambda group: [(key is None, isinstance(key, str), key) for key in group])


def nonempty_groups(counts: Answer) -> list[Group]:
    """The groups whose count is not 0: in order, unless there are too many to be worth sorting."""
    every = groups_of(counts)
    if any(isinstance(key, date) for group in every[:100] for key in group) and len(set(every)) < len(every):
        # Python has no infinite date, so one group would be judged by the other's figures.
        raise CheckError("two groups cannot be told apart: an infinite date, and 0001-01-01 or 9999-12-31")
    groups = every if all(counts.values()) else [group for group, rows in counts.items() if rows]
    return sorted_groups(groups) if len(groups) <= _WORTH_SORTING else groups


def group_labels(check: Check, data: Data, groups: Sequence[Group]) -> list[str]:
    """Each group's keys as text. Where the keys may not be shown, the groups are numbered."""
    columns = [data.table.column(name) for name in check.by]
    masker = data.run.masker
    some = groups[:: len(groups) // 100 + 1]
    personal = any(looks_personal(column, [group[i] for group in some]) for i, column in enumerate(columns))
    if any(map(masker.is_private, columns)) or (personal and not masker.privacy.show_values):
        return [f"<group {number}>" for number in range(1, len(groups) + 1)]
    if len(columns) == 1:
        names = [key if type(key) is str and '"' not in key and key != "null" else _label(key) for (key,) in groups]
    else:
        names = [", ".join([_label(key, ",") for key in group]) for group in groups]
    return names if masker.privacy.show_values or not may_be_personal("\n".join(names)) else _masked(names)


def _masked(names: Sequence[str]) -> list[str]:
    """Mask personal values such as emails. Those that then look the same are numbered, to keep them distinct."""
    found, seen = [], Counter[str]()
    for name in names:
        if (shown := masked_if_personal(name)) != name:
            seen[shown] += 1
            shown = f"{shown} ({seen[shown]})"
        found.append(shown)
    return found


def are_hidden(names: Sequence[str]) -> bool:
    return names[:1] == ["<group 1>"]


def _label(key: Any, special: str = '"') -> str:
    """Text is quoted only where it could be taken for another label."""
    if type(key) is str:
        return '"' + key.replace('"', '""') + '"' if key == "null" or special in key or '"' in key else key
    return str(key) if type(key) is int else "null" if key is None else as_text(plain(key))
