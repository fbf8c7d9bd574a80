"""What a value that a user typed stands for."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

_NUMBER = re.compile(r"[+-]?((\d+(_\d+)*\.?\d*|\.\d+)(e[+-]?\d{1,3})?|\.?inf(inity)?)", re.I | re.A)
_UNITS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86400),
    **dict.fromkeys(("w", "week"), 604800),
}
_SPAN = rf"(\d{{1,9}}(?:\.\d+)?) *({'|'.join(sorted(_UNITS, key=len, reverse=True))})(?:(?<=[a-z]{{2}})s)? *"


def meaning(typed: Any) -> Any:
    """A Decimal, date, datetime (UTC, no zone), time, timedelta or bool, where the value reads as one; else itself."""
    if isinstance(typed, int | float) and not isinstance(typed, bool):
        return Decimal(str(typed))
    if isinstance(typed, datetime):
        return in_utc(typed)
    if not isinstance(typed, str):
        return typed
    text = typed.strip()
    if _NUMBER.fullmatch(text.removesuffix("%").rstrip()):
        number = Decimal(text.removesuffix("%").lower().replace(".inf", "inf"))
        return number / 100 if text.endswith("%") else number
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    with suppress(ValueError, OverflowError):
        if re.fullmatch(f"(?:{_SPAN})+", text):
            return timedelta(seconds=sum(float(count) * _UNITS[unit] for count, unit in re.findall(_SPAN, text)))
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return date.fromisoformat(text)
        if re.match(r"\d{4}-\d\d-\d\d[T ]", text):
            return in_utc(datetime.fromisoformat(text))
        if re.fullmatch(r"\d?\d:\d\d(:\d\d(\.\d+)?)?", text):
            return time.fromisoformat(text if text[2] == ":" else f"0{text}")
    return str(typed)


def in_utc(moment: date) -> datetime:
    """A time with no offset is in UTC already, and a date is its first instant."""
    if not isinstance(moment, datetime):
        return datetime.combine(moment, time())
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def as_text(typed: object) -> str:
    """The value as it would be typed."""
    if isinstance(typed, bool):
        return str(typed).lower()
    return f"{typed:f}" if isinstance(typed, Decimal) else str(typed)
