"""Judges a metric's values by its history, and finds the usual groups that are absent."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from rowcall.base.errors import CheckError
from rowcall.base.wording import show
from rowcall.kinds.core.check import Check
from rowcall.tracking.changes import Change, judge_with_change
from rowcall.tracking.groups import is_expected, is_small
from rowcall.tracking.past import Past, is_number, observation_in
from rowcall.tracking.strategies import Judgement
from rowcall.tracking.strategies.auto import Auto

_AUTO = Auto()


class Finding(NamedTuple):
    """With no judgement and no change, the group is too small to judge."""

    judgement: Judgement | None = None
    change: dict[str, str] | None = None  # as the result document has it


class Anomalies:
    """One check's `anomaly`, in one run. `rows` has the number of rows in each group."""

    def __init__(self, check: Check, past: Past, rows: Mapping[str, int]) -> None:
        self.identity, self.strategy, self.past, self.rows = check.identity, check.anomaly, past, rows
        self.at, self.window = past.period.start, _AUTO.lookback(past.period.hourly)
        self.largest = max(rows.values(), default=0)

    def judge(self, group: str | None, value: Any) -> Finding:
        if not is_number(value):
            raise CheckError(f"anomaly needs a number, and the value is {show(value)}")
        if not isinstance(self.strategy, Auto):
            points = self.past.points(self.identity, group, self.strategy.lookback(self.past.period.hourly))
            return Finding(self.strategy.judge(points, self.at, value))
        usual = self.past.reference_runs(self.identity, group, self.window)
        if group is not None and is_small(
            [run.rows for run in usual.runs if run.rows], self.rows.get(group, 0), self.largest
        ):
            return Finding()
        found, change = judge_with_change(self.strategy, usual, self.at, float(value))
        return Finding(found, change and self._written(change))

    def absent(self) -> dict[str, Finding]:
        """The groups that are regularly there, and have no rows now."""
        runs = list(self.past.runs_with_value(self.identity, self.window))
        stored = [run.by_identity[self.identity] for run in runs]
        known = Counter(name for entry in stored for key in ("value", "changes") for name in entry.get(key, ()))
        largest = max((rows for entry in stored[:1] for rows in entry.get("group_rows", {}).values()), default=0)
        found = {}
        for name in sorted(name for name, times in known.items() if times > 1 and name not in self.rows):
            latest = observation_in(runs[0], self.identity, name)
            if latest.change and latest.change.what == "absent":
                if not any(each.covers(latest) for each in self.past.accepted.get((self.identity, name), ())):
                    found[name] = Finding(change=self._written(latest.change))
                continue
            usual = self.past.reference_runs(self.identity, name, self.window).runs
            if is_expected([(run.when, run.rows != 0) for run in usual if run.measured], self.at):
                small = is_small([run.rows for run in usual if run.rows], 0, max(largest, self.largest))
                found[name] = Finding() if small else Finding(change=self._written(Change("absent", self.at)))
        return found

    def _written(self, change: Change) -> dict[str, str]:
        return {"what": change.what, "since": str(self.past.period.at(change.since))}
