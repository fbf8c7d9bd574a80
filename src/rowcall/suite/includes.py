"""`include: common.yaml`, as a key of a suite or as an item under `checks`, adds that file's checks and metrics."""

import os
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

from rowcall.base.errors import SourceError, SuiteError
from rowcall.base.options import Location, convert
from rowcall.base.secrets import redact_url
from rowcall.kinds.core.check import Check
from rowcall.suite.suite import MOST_CHECKS, Suite, as_list

_MOST_DEPTH = 10


class Includes:
    """Reads the files that one suite includes, each once."""

    def __init__(self, read: Callable[[str, "Includes"], Suite], file: str | None) -> None:
        self._read = read
        self._suites: dict[str, Suite | None] = {os.path.realpath(file): None} if file else {}  # None while being read

    def merged(self, keys: dict[str, Any], folder: str) -> tuple[dict[str, Any], list[Suite]]:
        """A suite's keys with what it includes, and the included suites. Their private columns stay private."""
        included: list[Suite] = []

        def checks_in(key: str, given: Any) -> list[Check]:
            suites = [self._suite(file, key) for file in convert(given, tuple[Location, ...], key, folder)]
            included.extend(suites)
            if sum(len(suite.checks) + len(suite.metrics) for suite in included) > MOST_CHECKS:
                raise SuiteError(f"a suite may have at most {MOST_CHECKS:,} checks, with those that it includes", key)
            return [_inherit(check, suite) for suite in suites for check in suite.checks]

        own = copy(keys)  # it keeps its line
        own.pop("include", None)
        items = [{key: keys[key]} for key in keys if key == "include"] + as_list(keys.get("checks"))
        checks = [checks_in(*next(iter(item.items()))) if _is_include(item) else item for item in items]
        if not included:
            return own, []
        own["checks"] = checks
        own["metrics"] = [
            *(_inherit(each, suite) for suite in included for each in suite.metrics),
            *as_list(own.get("metrics")),
        ]
        own["private"] = [
            *dict.fromkeys(name for suite in included for name in suite.private),
            *as_list(own.get("private")),
        ]
        refs = convert(own.get("refs", {}), Mapping[str, Any], "refs")
        own["refs"] = {name: ref for suite in included for name, ref in suite.refs.items()} | refs
        return own, included

    def _suite(self, file: str, key: str) -> Suite:
        place = os.path.realpath(file)
        if place not in self._suites:
            if list(self._suites.values()).count(None) > _MOST_DEPTH:
                raise SuiteError(f"files may include each other at most {_MOST_DEPTH} deep", key)
            self._suites[place] = None
            try:
                self._suites[place] = self._read(file, self)
            except (SourceError, SuiteError) as error:
                raise SuiteError(f"include: {error}", key) from None
        if not (suite := self._suites[place]):
            raise SuiteError(f"{redact_url(file)} includes itself, directly or through another file", key)
        return suite


def _is_include(item: Any) -> bool:
    return isinstance(item, Mapping) and list(item) == ["include"]


def _inherit(check: Check, suite: Suite) -> Check:
    """What an included file says of itself holds for its checks."""
    allow_empty = (suite.allow_empty or None) if check.allow_empty is None else check.allow_empty
    labels = tuple(dict.fromkeys(suite.labels + check.labels))
    return check.replace(owner=check.owner or suite.owner, labels=labels, allow_empty=allow_empty)
