"""Names the likely cause of a column's changes, from a sample of them. A cause never quotes a value."""

import json
import struct
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP, Context, Decimal
from functools import partial
from typing import Any, NamedTuple

from rowcall.base.values import as_text, in_utc, parse_value
from rowcall.base.wording import duration, plural

_LEAST_SHARE = 0.3  # a cause must explain this share of the sample to be named
_LEAST_CHANGES = 3  # a pattern that could be chance needs this many changes
_LEAST_NUMBERS = 5  # a few numbers may well be off by the same cent
_NULL_WORDS = ("null", "none", "nan", "na", "n/a", r"\n")
_EXACT = Context(prec=400)
_FLOAT_ERROR = Decimal("1e-7")  # of a 32-bit float


class Change(NamedTuple):
    source: Any
    target: Any
    neighbours: Sequence[Any] = ()  # the source's values in the columns on either side


def likely_causes(changes: Sequence[Change], narrower: bool = False) -> list[str]:
    """The causes that explain a good part of the changes. `narrower` says that the target's type holds fewer digits."""
    found: Counter[str] = Counter()
    left = list(changes)
    tests = [_text_cause, _null_cause, _time_shift_test(changes), _rounding_test(changes, narrower)]
    for test in (*tests, _arithmetic_test(changes), _truncation_test(changes), _column_shift_cause, _lost_value_cause):
        causes = [test(change) for change in left]
        found.update(filter(None, causes))
        left = [change for change, cause in zip(left, causes, strict=True) if not cause]
    return [cause for cause, count in found.most_common() if count >= _LEAST_SHARE * len(changes)]


def likely_key_causes(changes: Sequence[Change], unmatched: int) -> list[str]:
    """Why keys are on one side only. `changes` pairs similar keys, out of a sample of `unmatched` keys."""
    found: Counter[str | None] = Counter()
    for change in changes:
        source, target = (as_text(value) for value in change[:2])
        if (padding := len(source) - len(source.strip()) - len(target) + len(target.strip())) != 0:
            found["trimmed spaces" if padding > 0 else "added spaces"] += 1
        if source.strip() != target.strip():
            found[_text_cause(Change(source.strip(), target.strip()))] += 1
    return [cause for cause, count in found.most_common() if cause and count >= _LEAST_SHARE * unmatched]


Test = Callable[[Change], str | None]


def _text_cause(change: Change) -> str | None:
    a, b, _ = change
    if isinstance(b, str) and a is not None and b.startswith("0") and b.lstrip("0") == as_text(a).lstrip("0"):
        return "added leading zeros" if len(b) > len(as_text(a)) else "lost leading zeros"
    if not isinstance(a, str) or b is None:
        return None
    if not isinstance(b, str):
        return "lost leading zeros" if a.startswith("0") and a.lstrip("0") == as_text(b).lstrip("0") else None
    if a.strip() == b.strip():
        return "trimmed spaces" if len(b) < len(a) else "added spaces"
    if a.casefold() == b.casefold():
        return "changed letter case"
    if a.startswith("0") and a.lstrip("0") == b:
        return "lost leading zeros"
    if not (a + b).isascii() and (b in _garblings(a) or a in _garblings(b)):
        return "garbled accents"
    with suppress(ValueError, RecursionError):
        if a.lstrip()[:1] in "[{" and json.loads(a) == json.loads(b):
            return "JSON laid out another way"
    return None


def _garblings(text: str) -> Iterator[str]:
    """What the text becomes when it is written in one encoding and read in another, or loses its accents."""
    for encoding in ("cp1252", "latin-1"):
        yield text.encode(errors="replace").decode(encoding, "replace")
        yield text.encode(encoding, "replace").decode(errors="replace")
        yield text.encode(encoding, "replace").decode(encoding)
    for mark in ("?", "\ufffd", ""):
        yield "".join(c if c.isascii() else mark for c in text)
        yield "".join(c if c.isascii() else mark * len(c.encode(errors="replace")) for c in text)
        yield "".join(c if ord(c) < 0x10000 else mark for c in text)
    yield (apart := unicodedata.normalize("NFD", text))
    yield "".join(c for c in apart if not unicodedata.combining(c))


def _null_cause(change: Change) -> str | None:
    a, b, _ = change
    if a is None and isinstance(b, str):
        return "null turned to empty" if not b else "null turned to a word" if b.lower() in _NULL_WORDS else None
    if a is None:
        return "null turned to NaN" if b != b else "null turned to zero" if b == 0 else None
    return "empty turned to null" if b is None and a == "" else "NaN turned to null" if b is None and a != a else None


def _time_shift_test(changes: Sequence[Change]) -> Test:
    """Recognises one constant shift, or two that are an hour apart, as a zone with summer time gives."""
    shifts = Counter(filter(None, map(_shift, changes))).most_common(2)
    if not shifts or not (shifts[0][1] >= _LEAST_CHANGES or _is_zone_offset(shifts[0][0])):
        return lambda change: None
    found = sorted(shift for shift, _ in shifts if abs(shift - shifts[0][0]) in (timedelta(), timedelta(hours=1)))
    if len(found) > 1 and not _is_zone_offset(found[0]):
        found = [shifts[0][0]]
    sizes = " or ".join(f"{'+' * (shift > timedelta())}{duration(shift.total_seconds())}" for shift in found)
    cause = f"a constant time shift of {sizes}" if len(found) == 1 else f"a time shift of {sizes}, as between zones"
    return lambda change: cause if _shift(change) in found else None


def _is_zone_offset(shift: timedelta) -> bool:
    return abs(shift) <= timedelta(hours=14) and not shift % timedelta(minutes=15)


def _shift(change: Change) -> timedelta | None:
    a, b = map(parse_value, change[:2])
    if isinstance(a, date) and isinstance(b, date) and abs(shift := in_utc(b) - in_utc(a)) >= timedelta(seconds=1):
        return None if _is_coarser(a, b) else shift
    return None


def _is_coarser(a: date, b: date) -> bool:
    """Whether the second is the first without its time of day, or without some digits of its seconds."""
    if not isinstance(a, datetime) or not isinstance(b, datetime):
        return isinstance(a, datetime) and a.date() == b
    return any(b.microsecond % unit == 0 and abs(a - b) < timedelta(microseconds=unit) for unit in (1, 1000, 10**6))


def _rounding_test(changes: Sequence[Change], narrower: bool) -> Test:
    """All the numbers must be rounded to the same place, since one change of a cent can look like rounding too."""
    targets = [number for change in changes if (number := _number(change.target)) is not None]
    place = min((int(number.normalize(_EXACT).as_tuple().exponent) for number in targets), default=0)
    step = Decimal(1).scaleb(min(place, 0))

    def is_rounded(change: Change) -> bool:
        if all(isinstance(parse_value(value), date) for value in change[:2]):
            return _is_coarser(parse_value(change.source), parse_value(change.target))
        a, b = _number(change.source), _number(change.target)
        if a is None or b is None:
            return False
        with suppress(OverflowError):
            if float(b) in (float(a), *struct.unpack("f", struct.pack("f", float(a)))):
                return True
        ways = (ROUND_HALF_UP, ROUND_HALF_EVEN, ROUND_DOWN)
        return (narrower or len(changes) >= _LEAST_CHANGES) and any(a.quantize(step, way, _EXACT) == b for way in ways)

    return lambda change: "lost precision" if is_rounded(change) else None


def _arithmetic_test(changes: Sequence[Change]) -> Test:
    """Recognises a flipped sign, and one offset or one factor that explains at least half of the changed numbers.

    It takes several different values to show an offset or a factor. That rules out chance, and gives no value away.
    """
    numbers = [pair for change in changes if (pair := _numbers(change))]
    place = min((int(b.normalize(_EXACT).as_tuple().exponent) for _, b in numbers), default=0)
    step = Decimal(1).scaleb(min(place, 0))

    def candidates() -> Iterator[tuple[str, Callable[[Decimal, Decimal], bool]]]:
        """Taken from a few of the largest numbers, which rounding disturbs least. The shortest come first."""
        largest = sorted(numbers, key=lambda pair: -abs(pair[0]))[: len(numbers) // 2 + 1]
        largest = largest[:: len(largest) // 4 + 1]
        for digits in range(1, 10):
            short = Context(prec=digits)
            for offset in dict.fromkeys(short.subtract(b, a).normalize() for a, b in largest):
                yield f"a constant offset of {offset:+,f}", partial(is_offset, offset)
            for factor in dict.fromkeys(short.divide(b, a).normalize() for a, b in largest if a and b):
                if factor != 1:
                    yield f"a constant factor of {factor:,f}", partial(is_scaled, factor)

    def is_offset(offset: Decimal, a: Decimal, b: Decimal) -> bool:
        return abs(b - a - offset) <= min(max(abs(a), abs(b)) * _FLOAT_ERROR, abs(offset) / 10**4)

    def is_scaled(factor: Decimal, a: Decimal, b: Decimal) -> bool:
        """The product may have been rounded to the target's last digit."""
        return abs(a * factor - b) <= max(min(step, abs(b) / 50, abs(b - a) / 4), abs(b) * _FLOAT_ERROR)

    def explained(candidate: tuple[str, Callable[[Decimal, Decimal], bool]]) -> int:
        sources = [a for a, b in numbers if a != -b and candidate[1](a, b)]
        is_enough = len(set(sources)) >= _LEAST_CHANGES and len(sources) >= max(_LEAST_NUMBERS, len(numbers) / 2)
        return len(sources) if is_enough else 0

    best = max(candidates(), key=explained, default=None)
    found = best if best and explained(best) else None

    def test(change: Change) -> str | None:
        if not (pair := _numbers(change)):
            return None
        return "a flipped sign" if pair[0] == -pair[1] else found[0] if found and found[1](*pair) else None

    return test


def _numbers(change: Change) -> tuple[Decimal, Decimal] | None:
    a, b = _number(change.source), _number(change.target)
    return None if a is None or b is None or a == b else (a, b)


def _number(value: Any) -> Decimal | None:
    number = parse_value(value)
    return number if isinstance(number, Decimal) and number.is_finite() and abs(number.adjusted()) < 100 else None


def _truncation_test(changes: Sequence[Change]) -> Test:
    def is_cut(a: Any, b: Any) -> bool:
        return isinstance(a, str) and isinstance(b, str) and bool(b) and a.startswith(b.rstrip("\ufffd"))

    lengths = {len(b) for a, b, _ in changes if is_cut(a, b)}
    cause = f"cut-off text, at {plural(min(lengths), 'character')}" if len(lengths) == 1 else "cut-off text"
    return lambda change: cause if is_cut(change.source, change.target) else None


def _column_shift_cause(change: Change) -> str | None:
    """The target's value is that of a neighbouring column, or the end of one that was split at a separator."""
    _, value, neighbours = change
    if value is None or isinstance(value, bool):
        return None
    text = as_text(value).strip()
    for other in neighbours:
        split = isinstance(other, str) and text and other.removesuffix(text).rstrip(" ")[-1:] in tuple(",;|\t\n")
        if other is not None and (parse_value(other) == parse_value(value) or (split and other.endswith(text))):
            return "values shifted by a column"
    return None


def _lost_value_cause(change: Change) -> str | None:
    return "values turned to null" if change.target is None else None
