"""A check that might be suggested, and how a share is rounded for one."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from rowcall.kinds.core.check import Check, make


class Candidate(NamedTuple):
    """`rule` names the rule that proposed it. The rule and the column identify it, whatever its figures are."""

    rule: str
    kind: str
    options: Mapping[str, Any]
    reason: str

    @property
    def key(self) -> tuple[str, Any]:
        return self.rule, self.options.get("column")

    @property
    def check(self) -> Check:
        (check,) = make(self.kind, {key: value for key, value in self.options.items() if value is not None})
        return check

    @property
    def warns(self) -> bool:
        return self.options.get("severity") == "warn"

    def as_warning(self, why: str) -> "Candidate":
        return self._replace(options={**self.options, "severity": "warn"}, reason=f"{self.reason}; {why}")


def share_below(share: float, rows: int, room: float) -> Decimal:
    """A round share that is at least `room` below the observed one, and further below when the rows are few."""
    error = 2 * math.sqrt(share * (1 - share) / rows)
    return (Decimal(max(0, math.floor(round((share - room - error) * 20, 9)))) / 20).normalize()
