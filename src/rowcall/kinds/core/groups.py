"""The names of a check's groups."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from rowcall.base.documents import plain
from rowcall.base.values import as_text
from rowcall.kinds.core.privacy import looks_personal
from rowcall.plan.aggregates import Group

if TYPE_CHECKING:
    from rowcall.kinds.core.check import Check
    from rowcall.kinds.core.data import Data

_WORTH_SORTING = 100_000


def in_order(groups: Iterable[Group]) -> list[Group]:
    found = list(groups)
    try:
        return sorted(found)
    except TypeError:
        return sorted(found, key=lambda group: [(key is None, key) for key in group])


def labels(check: "Check", data: "Data", groups: Iterable[Group]) -> dict[Group, str]:
    """Each group's keys as text. Where the keys may not be shown, the groups are numbered."""
    columns = [data.table.column(name) for name in check.by]
    screen = data.run.screen
    ordered = list(groups)
    ordered = in_order(ordered) if len(ordered) <= _WORTH_SORTING else ordered
    some = ordered[:: len(ordered) // 100 + 1]
    personal = any(looks_personal(column, [group[i] for group in some]) for i, column in enumerate(columns))
    if any(map(screen.is_private, columns)) or (personal and not screen.privacy.show_values):
        return {group: f"<group {number}>" for number, group in enumerate(ordered, 1)}
    if len(columns) == 1:
        return {group: _label(group[0]) for group in ordered}
    return {group: ", ".join(_label(key, ",") for key in group) for group in ordered}


def are_hidden(names: Mapping[Group, str]) -> bool:
    return next(iter(names.values()), "") == "<group 1>"


def _label(key: Any, special: str = '"') -> str:
    """Text is quoted only where it could be taken for another label."""
    if type(key) is str:
        return '"' + key.replace('"', '""') + '"' if key == "null" or special in key or '"' in key else key
    return "null" if key is None else as_text(plain(key))
