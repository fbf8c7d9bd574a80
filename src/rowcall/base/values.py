"""What a value that a user typed stands for."""

import math
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

_NUMBER = re.compile(r"[+-]?((\d+(_\d+)*\.?\d*|\.\d+)(e[+-]?\d{1,3})?|\.?inf(inity)?)", re.I | re.A)
_UNITS: dict[str, int | Decimal] = {
    **dict.fromkeys(("ns", "nsec", "nanosecond"), Decimal("1e-9")),
    **dict.fromkeys(("us", "\u00b5s", "\u03bcs", "usec", "microsecond"), Decimal("1e-6")),
    **dict.fromkeys(("ms", "msec", "millisecond"), Decimal("1e-3")),
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86400),
    **dict.fromkeys(("w", "week"), 604800),
}
_SPAN = rf"(\d{{1,9}}(?:\.\d+)?) *({'|'.join(sorted(_UNITS, key=len, reverse=True))})(?:(?<=[a-z]{{2}})s)? *"


def parse_value(typed: Any) -> Any:
    """A Decimal, date, datetime (UTC, no zone), time, timedelta or bool, where the value reads as one; else itself."""
    if isinstance(typed, int | float) and not isinstance(typed, bool):
        return Decimal(str(typed))
    if isinstance(typed, datetime):
        return datetime.combine((when := in_utc(typed)).date(), when.time())  # not a subclass, such as pandas'
    if isinstance(typed, timedelta):
        return timedelta(typed.days, typed.seconds, typed.microseconds)
    if not isinstance(typed, str):
        return typed
    text = typed.strip()
    if _NUMBER.fullmatch(text.removesuffix("%").rstrip()):
        number = Decimal(text.removesuffix("%").lower().replace(".inf", "inf"))
        return number / 100 if text.endswith("%") else number
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    with suppress(ValueError, OverflowError):
        if (seconds := seconds_in(text)) is not None:
            return timedelta(seconds=float(seconds))
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return date.fromisoformat(text)
        if re.match(r"\d{4}-\d\d-\d\d[T ]", text):
            return in_utc(datetime.fromisoformat(text))
        if re.fullmatch(r"\d?\d:\d\d(:\d\d(\.\d+)?)?", text):
            return time.fromisoformat(text if text[2] == ":" else f"0{text}")
    return str(typed)


def native(value: Any) -> Any:
    """A scalar of NumPy or Arrow as one of Python's own, and pandas' missing values as NaN."""
    if hasattr(value, "as_py"):
        value = value.as_py()
    if type(value).__name__ in ("NaTType", "NAType"):
        return math.nan
    if not hasattr(value, "item"):
        return value
    item, kind = value.item(), type(value).__name__
    if kind not in ("datetime64", "timedelta64") or isinstance(item, date | timedelta):
        return item
    if item is None:
        return math.nan
    # NumPy gives a bare integer for a time in nanoseconds.
    if kind == "datetime64":
        return str(value)
    return as_duration(Decimal(int(value.astype("timedelta64[ns]").item())).scaleb(-9))


def seconds_in(typed: Any) -> Decimal | None:
    """The exact length of a duration such as `1d 12h` or `100ns`. None for any other value."""
    if isinstance(typed, timedelta):
        nanos = typed.microseconds * 1000 + getattr(typed, "nanoseconds", 0)
        return typed.days * 86400 + typed.seconds + Decimal(nanos).scaleb(-9)
    if isinstance(typed, str) and re.fullmatch(f"-?(?:{_SPAN})+", typed.strip()):
        seconds = sum((Decimal(count) * _UNITS[unit] for count, unit in re.findall(_SPAN, typed)), Decimal(0))
        return -seconds if "-" in typed else seconds
    return None


def as_duration(seconds: Decimal) -> str:
    """As it would be typed, with every digit: `1d 12h`, `-0.25s`."""
    minutes, rest = divmod(abs(seconds), 60)
    counts = {"d": minutes // 1440, "h": minutes // 60 % 24, "m": minutes % 60, "s": rest}
    return "-" * (seconds < 0) + (" ".join(f"{n.normalize():f}{unit}" for unit, n in counts.items() if n) or "0s")


def nanoseconds_in(typed: Any) -> int:
    """The part of a timestamp that is finer than a microsecond, which `parse_value` leaves out."""
    found = re.search(r":\d\d[.,]\d{6}(\d{1,3})", str(typed))
    return int(found[1].ljust(3, "0")) if found else 0


class FineTimestamp(datetime):
    """A timestamp in UTC that keeps its nanoseconds."""

    nanosecond = 0

    @classmethod
    def since_1970(cls, microseconds: Decimal) -> datetime:
        """An ordinary datetime, where that holds every digit."""
        whole = math.floor(microseconds)
        when = datetime(1970, 1, 1) + timedelta(microseconds=whole)
        if whole == microseconds:
            return when
        fine = cls.combine(when.date(), when.time())
        fine.nanosecond = int((microseconds - whole) * 1000)
        return fine

    def isoformat(self, sep: str = "T", timespec: str = "auto") -> str:
        return f"{super().isoformat(sep, 'microseconds')}{self.nanosecond:03}"


def in_utc(when: date) -> datetime:
    """A time with no offset is in UTC already, and a date is its first instant."""
    if not isinstance(when, datetime):
        return datetime.combine(when, time())
    return when.astimezone(UTC).replace(tzinfo=None) if when.tzinfo else when


def named_if_infinite(value: Any) -> Any:
    """A value from the engine, for showing. Python has no infinite date, so DuckDB gives these very objects for one."""
    if value is date.max or value is datetime.max:
        return "infinity"
    return "-infinity" if value is date.min or value is datetime.min else value


def as_text(typed: object) -> str:
    """The value as it would be typed."""
    if isinstance(typed, bool):
        return str(typed).lower()
    if isinstance(typed, timedelta):
        return as_duration(seconds_in(typed) or Decimal(0))
    return f"{typed:f}" if isinstance(typed, Decimal) else str(typed)
