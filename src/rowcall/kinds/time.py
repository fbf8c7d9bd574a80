"""How recent the data is."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from rowcall.base.words import duration, plural
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.kind import Outcome
from rowcall.kinds.core.metric import Metric
from rowcall.plan.aggregates import Aggregate, Count, Extreme, Given
from rowcall.plan.expr import Expr
from rowcall.plan.steps import Steps, ask, together


class Freshness(Metric):
    """The age of the newest value, in seconds. Bounds are durations, such as `90m`, `2h` or `1d 12h`.

    Values more than a day ahead of now are left out, and counted.
    """

    column: str
    bound_sorts = ("duration",)

    def needs(self, data: Data) -> Sequence[Aggregate]:
        moment, ahead = self._moments(data)
        return Extreme(moment, "max", where=~ahead), Given(data.now)

    def value(self, newest: datetime | None, now: datetime) -> float | None:
        return None if newest is None else (now - newest).total_seconds()

    def say(self, value: Any) -> str:
        return f"an age of {duration(value)}" if isinstance(value, int | float) else str(value)

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        ahead = Count(where=self._moments(data)[1])
        where, _, each = data.scope(check)
        work: list[Steps[Any]] = [super().evaluate(check, data), ask(ahead.within(where, each=each))]
        outcome: Outcome
        outcome, (left_out,) = yield from together(work)
        aside = f"; left out {plural(left_out, 'value')} more than a day ahead" if left_out else ""
        return outcome.but(message=outcome.message + aside, skipped=left_out)

    def _moments(self, data: Data) -> tuple[Expr, Expr]:
        data.column(self.column).must_hold("dates or timestamps", "date", "timestamp")
        moment = data.read(self.column, "timestamp")
        return moment, moment > data.now + timedelta(days=1)
