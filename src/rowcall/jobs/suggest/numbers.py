"""The laws of a column of numbers: its sign, or the range of a part of a date. A key gets none."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from rowcall.jobs.profile.column import ColumnProfile
from rowcall.jobs.profile.findings import is_named_like_key, words_of
from rowcall.jobs.profile.relationships import ProfiledColumn
from rowcall.jobs.suggest.candidate import Candidate

# Words in a name, and every value that such a column can have.
_DATE_PARTS = {
    "day_?of_?(the_)?year|doy|yday|year_?day": ("a day of the year", 0, 366),
    "day_?of_?(the_)?week|dow|wday|week_?day": ("a day of the week", 0, 7),
    "year|yr": ("a year", 1000, 2999),
    "quarter|qtr": ("a quarter", 1, 4),
    "month|mnth|mon|mo": ("a month", 1, 12),
    "week|wk|weeknum": ("a week of the year", 0, 53),
    "day|mday|dom": ("a day of the month", 1, 31),
    "hour|hr": ("an hour", 0, 24),
    "minute|second": ("a minute or a second", 0, 60),
}
_TIME_WORDS = "|".join([*_DATE_PARTS, "date|time|timestamp|ts|epoch|period|season|batch|version|seq|sequence|index"])
_SIGNED_WORDS = (
    r"\w*temp\w*|t(min|max|avg|mean)|dew\w*|celsius|chill|delta|change|diff\w*|growth|profit|margin|balance|net|pnl"
    r"|returns?|offset|delay|anomaly|lat|latitude|lon|long|lng|longitude"
)
_POSITIVE_WORDS = "amount|price|cost|fee|total|quantity|qty|count|weight|distance|duration|age"
_COUNT_WORDS = "count|n|num|items|units|quantity|qty"
_ENOUGH_FOR_A_SIGN = 100  # values, unless the name says that it is never negative


def number_rules(profiled: ProfiledColumn, has_calendar: bool) -> Iterator[Candidate]:
    """`has_calendar` says that several columns hold dates or their parts. If not, a `day` may well count past 31."""
    profile = profiled.profile
    if (domain := _calendar_range(profile)) and (has_calendar or domain[1] > 1):
        what, low, high = domain
        options = {"column": profile.name, "at_least": low, "at_most": high}
        yield Candidate("domain", "in_range", options, f"{what}, whichever it is")
        return
    if not is_signed(profile) and (profile.present >= _ENOUGH_FOR_A_SIGN or is_named(profile, _POSITIVE_WORDS)):
        yield Candidate("sign", "in_range", {"column": profile.name, "at_least": 0}, "never negative")
    if profile.type.kind == "integer" and profile.distinct >= 3 and is_named(profile, _COUNT_WORDS):
        yield Candidate("whole", "has_type", {"column": profile.name, "type": "integer"}, "a count, so whole numbers")


def is_signed(profile: ColumnProfile) -> bool:
    return bool(profile.negative) or is_named(profile, _SIGNED_WORDS)


def is_key(name: str) -> bool:
    """Whether it is named like a key or a foreign key, such as `order_id` or `o_custkey`."""
    return is_named_like_key(name) or name.lower().endswith("key")


def is_measurement(profiled: ProfiledColumn) -> bool:
    """Whether its size says something. That of a Unix time does, since it hardly gains a digit."""
    profile = profiled.profile
    is_far_along = profile.min >= 1000 and profile.min > 500 * (profile.max - profile.min)
    return not is_key(profile.name) and (is_far_along or not moves_with_time(profiled))


def moves_with_time(profiled: ProfiledColumn) -> bool:
    """Whether it is a part of a date, an identifier or a counter, and so will have other values tomorrow."""
    profile = profiled.profile
    if profile.distinct == 1 or _calendar_range(profile) or _only_rises(profiled.first):
        return True
    if profile.fractional:
        return is_named(profile, "date|year|timestamp|epoch") and profile.max - profile.min < profile.min / 100
    dense = profile.distinct == profile.present and profile.max - profile.min < 3 * profile.present
    stepping = is_named(profile, _TIME_WORDS) and profile.distinct <= 31
    return dense or stepping or is_key(profile.name)


def is_time_related(profile: ColumnProfile) -> bool:
    type = profile.inferred_type
    return type.is_temporal or (type.is_number and profile.min is not None and bool(_calendar_range(profile)))


def _calendar_range(profile: ColumnProfile) -> tuple[str, int, int] | None:
    fitting = (
        domain
        for words, domain in _DATE_PARTS.items()
        if is_named(profile, words) and domain[1] <= profile.min and profile.max <= domain[2]
    )
    counts = is_named(profile, "per|count|total|n|num|age|since|ago|last|past")
    return None if profile.fractional or counts else next(fitting, None)


def is_named(profile: ColumnProfile, words: str) -> bool:
    return bool(re.search(rf"(^|_)({words})(id)?\d*(_|$)", words_of(profile.name)))


def _only_rises(first: Sequence[Any]) -> bool:
    values = [value for value in first if value is not None and not isinstance(value, str)]
    return len(values) >= 12 and values[0] < values[-1] and all(a <= b for a, b in pairwise(values))
