"""`--select orders,label:pii,owner:payments`: the suites and checks that match any of the selectors."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from rowcall.base.errors import SuiteError
from rowcall.base.wording import did_you_mean, show
from rowcall.kinds.core.check import Check, every_check
from rowcall.suite.project_suites import ListedSuite
from rowcall.suite.suite import Suite


class _Selector(NamedTuple):
    field: str  # `suite`, `label` or `owner`
    pattern: str

    def matches(self, values: Iterable[str]) -> bool:
        return any(value == self.pattern or fnmatchcase(value, self.pattern) for value in values)


class Selection:
    def __init__(self, given: Iterable[str]) -> None:
        self._selectors = [_parse(part.strip()) for text in given for part in text.split(",")]

    def suites(self, listed: Sequence[ListedSuite]) -> list[ListedSuite]:
        """The suites with something to run. One that cannot be read may have any label or owner, so it is kept."""
        chosen: set[int] = set()
        for selector in self._selectors:
            values = [_values_of(selector.field, each) for each in listed]
            found = {at for at, known in enumerate(values) if known is None or selector.matches(known)}
            if not found:
                what = "suite is named" if selector.field == "suite" else f"check has the {selector.field}"
                hint = did_you_mean(selector.pattern, {value for known in values for value in known or ()})
                raise SuiteError(f"--select matches nothing: no {what} {show(selector.pattern)}.{hint}")
            chosen |= found
        return [listed[at] for at in sorted(chosen)]

    def takes(self, suite: Suite, check: Check) -> bool:
        return any(each.matches(_values(each.field, suite, check)) for each in self._selectors)


def _parse(text: str) -> _Selector:
    field, _, pattern = text.partition(":")
    field = "label" if field == "tag" else field  # dbt's word
    return _Selector(field, pattern.strip()) if field in ("label", "owner") and pattern else _Selector("suite", text)


def _values_of(field: str, listed: ListedSuite) -> set[str] | None:
    if not (suite := listed.suite):
        return {listed.name} if field == "suite" else None
    return {value for check in suite.checks_and_metrics for value in _values(field, suite, check)}


def _values(field: str, suite: Suite, check: Check) -> list[str]:
    if field == "label":
        return [*suite.labels, *(label for each in every_check([check]) for label in each.labels)]
    if field == "suite":  # as in dbt, a model selects every test that reads it
        return [suite.name, *vars(check.kind).get("depends_on", ())]
    return list(filter(None, [check.owner or suite.owner]))
