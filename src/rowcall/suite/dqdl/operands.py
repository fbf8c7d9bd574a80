"""Evaluates the operands of a condition as numbers, durations, sizes and times."""

import operator
import re
import statistics
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from rowcall.base.errors import SuiteError
from rowcall.base.values import parse_value
from rowcall.base.wording import show
from rowcall.suite.dqdl.syntax import Call, Quantity, Word

MOST_RUNS = 10_000

Last = Callable[[int], list[Decimal]]  # a metric's values in up to so many earlier runs, newest first

_SIGNS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_SUMMARIES: dict[str, Callable[[list[Decimal]], Decimal]] = {
    "avg": statistics.mean, "median": statistics.median, "min": min, "max": max, "std": statistics.pstdev,
    "sum": lambda values: sum(values, Decimal(0)),
}  # fmt: skip
_SECONDS = {"minute": 60, "hour": 3600, "day": 86400}
_BYTES = {unit: 1024**power for power, unit in enumerate(("B", "KB", "MB", "GB", "TB"))}


class TimeOfDay(NamedTuple):
    """That time on the day that it is now in the time zone."""

    clock: str  # as in "21:30:00"
    zone: str

    def today(self, now: datetime) -> datetime:
        """Both `now` and the result are in UTC."""
        zone = ZoneInfo(self.zone)
        day = now.replace(tzinfo=UTC).astimezone(zone).date()
        return datetime.combine(day, time.fromisoformat(self.clock), zone).astimezone(UTC).replace(tzinfo=None)


def is_number_text(operand: Any) -> bool:
    return isinstance(operand, str) and bool(re.fullmatch(r"-?[0-9]{1,60}(\.[0-9]{1,60})?", operand))


def uses(operand: Any, function: str) -> bool:
    return isinstance(operand, Call) and (
        operand.name == function or any(uses(each, function) for each in operand.arguments)
    )


def number(operand: Any, last: Last | None = None) -> Decimal:
    match operand:
        case Decimal():
            return operand
        case str() if is_number_text(operand):
            return Decimal(operand)
        case Call("", (first, *rest)):
            value = number(first, last)
            for sign, each in zip(rest[::2], rest[1::2], strict=True):
                value = _SIGNS[sign](value, number(each, last))
            return value
        case Call("abs", (inner,)):
            return abs(number(inner, last))
        case Call("last", runs):
            if _run_count(runs) > 1:
                raise SuiteError("last(k) is several values: wrap it in avg, median, min, max, sum, std or index")
            return _earlier_values(runs, last)[0]
        case Call("index", (Call("last", runs), Decimal() as n)) if n % 1 == 0 and 0 <= n < _run_count(runs):
            values = _earlier_values(runs, last)
            return values[int(n)] if n < len(values) else Decimal(0)
        case Call(name, (Call("last", runs),)) if name in _SUMMARIES:
            return _SUMMARIES[name](_earlier_values(runs, last))
    raise _wrong_operand("a number", operand)


def duration(operand: Any) -> timedelta:
    if not isinstance(operand, Quantity) or operand.unit in _BYTES:
        raise _wrong_operand("a duration, such as 24 hours", operand)
    return timedelta(seconds=round(operand.amount * _SECONDS[operand.unit.removesuffix("s")]))


def size(operand: Any) -> Decimal:
    if not isinstance(operand, Quantity) or operand.unit not in _BYTES:
        raise _wrong_operand("a size, such as 2 MB", operand)
    return Decimal(operand.amount * _BYTES[operand.unit])


def point_in_time(operand: Any, options: Mapping[str, Any]) -> date | timedelta | TimeOfDay:
    """A date, a timestamp or a time of day. A time that is written with now() is returned as its offset from now."""
    match operand:
        case Call("now", ()):
            return timedelta()
        case Call("", (Call("now", ()), "+" | "-" as sign, length)):
            return duration(length) if sign == "+" else -duration(length)
        case str() if clock := _clock(operand):
            return TimeOfDay(clock, _zone(options.get("timeZone", "UTC")))
        case str() if isinstance(found := parse_value(operand), date):
            return found
    raise _wrong_operand('a date, such as "2024-01-31" or (now() - 3 days), or a time such as "9:30 AM"', operand)


def _clock(text: str) -> str | None:
    if match := re.fullmatch(r"(0?[1-9]|1[0-2]):([0-5][0-9]) ([AP])M", text):
        return f"{int(match[1]) % 12 + 12 * (match[3] == 'P'):02}:{match[2]}:00"
    return f"{text}:00" if re.fullmatch(r"([01][0-9]|2[0-3]):[0-5][0-9]", text) else None


def _zone(name: Any) -> str:
    with suppress(ValueError, LookupError, OSError, TypeError):
        return ZoneInfo(name).key
    raise SuiteError(f'"timeZone" must be a name such as "America/New_York", not {show(name)}')


def _run_count(arguments: tuple[Any, ...]) -> int:
    runs = arguments[0] if arguments else Decimal(1)
    if len(arguments) > 1 or not isinstance(runs, Decimal) or not 1 <= runs <= MOST_RUNS or runs % 1:
        raise SuiteError(f"last(k) takes a whole number from 1 to {MOST_RUNS:,}")
    return int(runs)


def _earlier_values(arguments: tuple[Any, ...], last: Last | None) -> list[Decimal]:
    if last is None:
        raise SuiteError("last() can judge a metric or a threshold, but not single values")
    return last(_run_count(arguments)) or [Decimal(0)]


def _wrong_operand(expected: str, operand: Any) -> SuiteError:
    match operand:
        case Word(text):
            found = text
        case Quantity(amount, unit):
            found = f"{amount} {unit}"
        case Call(name, _):
            found = f"this use of {name}()" if name else "this arithmetic"
        case _:
            found = show(operand)
    return SuiteError(f"expected {expected}, not {found}")
