"""The checks for a contract's service levels. Only latency and retention are about the rows."""

import re
from collections.abc import Iterator, Sequence

from rowcall.base.errors import SuiteError
from rowcall.base.values import seconds_in
from rowcall.base.wording import listing, show
from rowcall.kinds.core.check import Check
from rowcall.suite.imported_rules import Unchecked, Unrunnable, check_of, check_or_error
from rowcall.suite.odcs.model import Node, Section, is_set, line_at, list_of, text_of
from rowcall.suite.odcs.properties import DATE_TYPES

_LATENCY_NAMES = ("latency", "ly", "freshness")
_DAYS = {**dict.fromkeys(("y", "yr", "yrs", "year", "years"), 365), **dict.fromkeys(("mo", "month", "months"), 30)}
_ISO_DURATION = re.compile(r"p(\d+y)?(\d+m)?(\d+w)?(\d+d)?(?:t(\d+h)?(\d+m)?([\d.]+s)?)?")


class ServiceLevels:
    """A contract's levels of latency and retention. Each limits the age of the properties that its `element` names."""

    def __init__(self, contract: Section, objects: Sequence[Node]) -> None:
        self.objects, self.default_element = objects, text_of(contract, "slaDefaultElement")
        self.levels = [
            each
            for each in list_of(contract, "slaProperties")
            if str(each.get("property")).lower() in _LATENCY_NAMES or (_is_retention(each) and each.get("element"))
        ]

    def checks(self, root: Node) -> Iterator[Check]:
        """The checks of one object."""
        for level in self.levels:
            paths = [path for element in self._elements(level) for each, path in self._find(element) if each is root]
            for path in paths:
                name = f"{path or root.name}: {level['property']} {_as_written(level)}"
                yield check_or_error(name, line_at(level, "property"), _age_check, level, root, path)

    def without_object(self) -> Iterator[Check]:
        """A result for each level that belongs to no object, so that it does not look as if it had passed."""
        for level in self.levels:
            for element in (element for element in self._elements(level) if not self._find(element)):
                if element:
                    kind = Unrunnable(f'its "element", {show(element)}, names no object of the contract')
                else:
                    kind = Unchecked('it has no "element", and no property is a date or a timestamp')
                yield Check(kind, name=f"sla {level['property']}", line=line_at(level, "property"))

    def _elements(self, level: Section) -> list[str]:
        given = text_of(level, "element") or self.default_element or ""
        return [each.strip() for each in given.split(",") if each.strip()] or [""]

    def _find(self, element: str) -> list[tuple[Node, str]]:
        """The objects that an element refers to, each with the path of the property that it names, if any."""
        if not element:
            return [(each, "") for each in self.objects if _date_properties(each)]
        for each in self.objects:
            for name in each.all_names:
                if f"{element}.".casefold().startswith(f"{name}.".casefold()):
                    return [(each, element[len(name) + 1 :])]
        owners = [each for each in self.objects if _property(each, element)]
        return [(each, element) for each in owners or (self.objects if len(self.objects) == 1 else ())]


def _is_retention(level: Section) -> bool:
    return str(level.get("property")).lower() in ("retention", "re")


def _age_check(level: Section, root: Node, path: str) -> Check:
    """Latency limits the age of the newest value, and retention that of every value."""
    node = _property(root, path) if path else _default_property(root)
    if _is_retention(level):
        value, seconds = (node or root.child({"name": path})).sql()[0], int(seconds_in(_duration(level)) or 0)
        oldest = f"current_timestamp() - interval {seconds} seconds"
        return check_of("satisfies", predicate=f"{value} is null or {value} > {oldest}")
    return check_of("freshness", column=node.path if node else path, at_most=_duration(level))


def _property(root: Node, path: str) -> Node | None:
    return next((each for each in root.walk() if path in (".".join(each.logical_path), each.path)), None)


def _date_properties(root: Node) -> list[Node]:
    return [each for each in root.children() if each.type in DATE_TYPES]


def _default_property(root: Node) -> Node:
    """The date or timestamp that the object is partitioned by, or else its only one."""
    dates = [each for each in _date_properties(root) if is_set(each.keys, "partitioned")] or _date_properties(root)
    if len(dates) != 1:
        choices = f": {listing((each.path for each in dates), 'or')}" if dates else ""
        raise SuiteError(f'it needs an "element" that names the property whose age is meant{choices}')
    return dates[0]


def _as_written(level: Section) -> str:
    return f"{level.get('value') or ''} {level.get('unit') or ''}".strip()


def _duration(level: Section) -> str:
    """The value and its unit, as a suite writes a duration."""
    text = _as_written(level).lower()
    if iso := _ISO_DURATION.fullmatch(text):
        years, months, *rest = iso.groups()
        days = 365 * int((years or "0y")[:-1]) + 30 * int((months or "0m")[:-1])
        text = " ".join(filter(None, [f"{days}d" if days else "", *rest]))
    elif _is_retention(level) and (in_months := re.fullmatch(r"(\d+) *m", text)):  # nobody keeps data for minutes
        text = f"{int(in_months[1]) * 30}d"
    elif (long := re.fullmatch(r"(\d+(?:\.\d+)?) *(\w+)", text)) and long[2] in _DAYS:
        text = f"{float(long[1]) * _DAYS[long[2]]:g}d"
    if seconds_in(text) is None:
        raise SuiteError(f'it needs a "value" and a "unit" of time, such as 4 and d, not {show(_as_written(level))}')
    return text
