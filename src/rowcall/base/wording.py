"""Numbers, values and names as messages spell them."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice


def plural(count: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def without_quoted(message: str) -> str:
    """An error's message without all that lies between its first quote mark and its last, which may be a value.

    The apostrophe of `doesn't` or `column's` is no quote mark, unless it lies in a value that was cut short.
    """
    mark = r"""(?:"|'(?!(?<=[a-zA-Z]{2}')[st] ))"""
    return re.sub(rf"(?s){mark}(?:.*{mark}|.*')", "…", message)


def listing(items: Iterable[str], last: str = "and", most: int = 8) -> str:
    """`a, b and c`, cut short after `most` items."""
    words = list(items)
    if len(words) > most:
        return f"{', '.join(words[:most])} {last} {len(words) - most:,} more"
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def percent(share: float) -> str:
    """A share with enough digits that it reads 0% or 100% only when it is."""
    gap = min(share, 1 - share)
    digits = max(1, 1 - math.floor(math.log10(gap * 100))) if gap > 0 else 1
    return f"{share * 100:.{digits}f}".rstrip("0").rstrip(".") + "%"


def rounded(value: float, digits: int) -> float:
    """To that many significant digits. The digits before the point are always kept."""
    return float(round(value)) if 10**digits <= abs(value) < 1e15 else float(f"{value:.{digits}g}")


def readable(value: float) -> str:
    """`41.7348`, `12,345.68`. A value that is close to a whole number keeps the digits that tell them apart."""
    if not math.isfinite(value):
        return show(value)
    short = round(value, 2) if abs(value) >= 1000 else rounded(value, 6)
    return f"{value:.12g}" if abs(value) < 1000 and short.is_integer() else f"{short:,.15g}"


def duration(seconds: float) -> str:
    """A length of time in its two largest units: `2h 5m`."""
    left, parts = round(abs(seconds)), []
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60), ("s", 1)):
        count, left = divmod(left, size)
        if count:
            parts.append(f"{count}{unit}")
    return ("-" if seconds < 0 and parts else "") + (" ".join(parts[:2]) or "0s")


def show(value: object, width: int = 60) -> str:
    """A value for a message. Text is quoted, so that spaces and emptiness can be seen."""
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case float() if not math.isfinite(value):
            return {"inf": "Infinity", "-inf": "-Infinity"}.get(str(value), "NaN")
        case float():
            return f"{value:.12g}"
        case Decimal():
            return f"{value:f}"
        case str():
            text = _shown(value)
            return f'"{printable(text[:width])}{"…" if len(text) > width else ""}"'
        case timedelta():
            return duration(value.total_seconds())
        case date() | time():
            return value.isoformat()
        case Mapping():
            pairs = [f"{printable(_shown(key))}: {show(item, width)}" for key, item in islice(value.items(), 8)]
            return f"{{{', '.join(pairs)}{', …' if len(value) > 8 else ''}}}"
        case list() | tuple():
            return f"[{', '.join(show(item, width) for item in value[:8])}{', …' if len(value) > 8 else ''}]"
    return printable(str(value))


def _shown(value: object) -> str:
    """Text from a suite file knows how much of it may be shown."""
    return str(getattr(value, "shown", value))


def printable(text: str) -> str:
    """The text with control characters escaped, so that it cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest choice, or else lists some."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(word.casefold(), by_folded, 1, 0.5):
        return f' Did you mean "{by_folded[nearest[0]]}"?'
    return f" Choose from {listing(by_folded.values(), 'or', 12)}." if by_folded else ""
