"""What earlier runs found for a metric."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from rowcall.base.documents import Document
from rowcall.base.errors import CheckError, SourceError
from rowcall.base.period import Period
from rowcall.base.words import show
from rowcall.tracking.store import Series

if TYPE_CHECKING:
    from rowcall.tracking.strategies import Judgement, Strategy


class Past:
    """A series, as far as it came before a period."""

    def __init__(self, series: Series, period: Period) -> None:
        self.series, self.period, self.location = series, period, series.history.location
        self._runs: dict[int, list[tuple[datetime, dict[str, Any]]]] = {}

    def points(self, identity: str, group: str | None, runs: int) -> list[tuple[datetime, float]]:
        """The numbers that the latest runs have for a metric (see `Check.identity`), oldest first."""
        if runs not in self._runs:
            try:
                documents = self.series.before(self.period, runs)
            except SourceError as error:
                raise CheckError(str(error)) from error
            self._runs[runs] = [(datetime.fromisoformat(each["date"]), values_of(each)) for each in documents]
        found: Iterable[tuple[datetime, Any]] = ((when, values.get(identity)) for when, values in self._runs[runs])
        if group is not None:
            found = ((when, value.get(group)) for when, value in found if isinstance(value, dict))
        return [(when, value) for when, value in found if is_number(value)]

    def judge(self, identity: str, group: str | None, strategy: "Strategy", value: Any) -> "Judgement":
        if not is_number(value):
            raise CheckError(f"anomaly needs a number, and the value is {show(value)}")
        return strategy.judge(
            self.points(identity, group, strategy.lookback(self.period.hourly)), self.period.start, value
        )


def is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def entries(document: Document) -> Iterator[Mapping[str, Any]]:
    """A run's checks and metrics, and the checks inside them."""

    def inside(items: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
        for item in items:
            yield item
            yield from inside(item.get("checks", ()))

    return inside([*document["checks"], *document["metrics"]])


def values_of(document: Document) -> dict[str, Any]:
    return {
        entry["id"]: entry["value"] for entry in entries(document) if entry.get("value") is not None and "id" in entry
    }
