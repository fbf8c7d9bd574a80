"""Checks for a column of text: its categories, its format or its fixed shape."""

import re
from collections.abc import Iterator
from itertools import groupby

from rowcall.base.wording import plural
from rowcall.jobs.profile.column import ColumnProfile
from rowcall.jobs.profile.findings import is_named_like_key
from rowcall.jobs.profile.relationships import ProfiledColumn
from rowcall.jobs.suggest.candidate import Candidate, share_below
from rowcall.jobs.suggest.numbers import is_named
from rowcall.kinds.text import has_format
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Count
from rowcall.plan.steps import Steps, ask

_FORMAT_HINTS = {
    "email": r".+@.+",
    "url": r"\w+://.+",
    "uuid": r"[\w-]{36}",
    "ipv4": r"\d+(\.\d+){3}",
    "ssn": r"\d{3}-\d\d-\d{4}",
    "credit_card": r"\d{4}([ -]\d{4}){3}",
}
_CALENDAR = re.compile(
    r"(?i)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)"
    r"(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember|day|s|sday|nesday|rs|rsday|urday)?"
    r"|spring|summer|autumn|fall|winter|[qhw]\d\d?|.*(19|20)\d\d.*|v?\d+(\.\d+)+"
)
_OPEN_SETS = "ticker|symbol|name|city|country|store|shop|station|site|user|customer|product|host|version|model|campaign"
_MOST_CATEGORIES = 25
_USUAL = 0.8  # the share of values that must have a format for it to be suggested
_ENOUGH_CODES = 50  # different values, to take their shape for a law


def text_rules(profiled: ProfiledColumn, in_key: bool) -> Steps[list[Candidate]]:
    profile = profiled.profile
    if profile.private:
        return []
    categories = list(_categories(profile, in_key))
    if any(not each.warns for each in categories):
        return categories
    return [*categories, *(yield from _patterns(profiled))]


def _categories(profile: ColumnProfile, in_key: bool) -> Iterator[Candidate]:
    """An `in_set` check, if no value is rare. It only warns where the values name things, as more may be added."""
    values, counts = [value for value, _ in profile.top], [rows for _, rows in profile.top]
    if not 2 <= len(values) <= _MOST_CATEGORIES or profile.masked or profile.inferred_type != profile.type:
        return
    if profile.present < 10 * len(values) or profile.once > profile.present / 100 or max(map(len, values)) > 40:
        return
    if 2 * sum(bool(_CALENDAR.fullmatch(value)) for value in values) > len(values):
        return
    options = {"column": profile.name, "values": sorted(values)}
    found = Candidate(
        "categories", "in_set", options, f"{plural(len(values), 'value')} in {plural(profile.present, 'row')}"
    )
    common = len(values) <= 10 and counts[-1] >= max(20, profile.present / 100)
    numbered = is_named_like_key(profile.name) and any(c.isdigit() for c in values[0])
    things = numbered or (in_key and counts[0] < 1.1 * counts[-1]) or is_named(profile, _OPEN_SETS)
    yield found if common and not things else found.as_warning("there may be more")


def _patterns(profiled: ProfiledColumn) -> Steps[list[Candidate]]:
    profile, text = profiled.profile, profiled.column.text
    first = [value for value in profiled.first if value is not None][:20]
    formats = [
        name for name, hint in _FORMAT_HINTS.items() if 2 * sum(bool(re.fullmatch(hint, v)) for v in first) > len(first)
    ]
    patterns = _fixed_shape(profile)
    tests = [*(has_format(text, name) for name in formats), *(fn.matches(text, pattern, True) for pattern in patterns)]
    counts = yield from ask(*(Count(where=test, each=profiled.column.each) for test in tests))
    shares = {key: count / profile.present for key, count in zip([*formats, *patterns], counts, strict=True)}

    if format := next((name for name in formats if shares[name] >= _USUAL), None):
        mostly = None if shares[format] == 1 else share_below(shares[format], profile.present, 0.02)
        options = {"column": profile.name, "format": format, "mostly": mostly}
        return [Candidate("format", "has_format", options, f"it holds {format.replace('_', ' ')}s")]
    found = [
        Candidate("pattern", "matches", {"column": profile.name, "pattern": pattern}, reason)
        for pattern, reason in patterns.items()
        if shares[pattern] == 1
    ]
    return found if profile.distinct >= _ENOUGH_CODES else [each.as_warning("that may be chance") for each in found]


def _fixed_shape(profile: ColumnProfile) -> dict[str, str]:
    """The pattern of codes such as `AB-1234`. The last number of one may be a counter, which gains digits."""
    shape = profile.shapes[0][0] if profile.shapes else ""
    reads_as_more = profile.inferred_type != profile.type or profile.unclear
    if profile.distinct < 10 or not shape or ("a" in shape and "9" not in shape) or reads_as_more:
        return {}
    runs = [(symbol, len(list(run))) for symbol, run in groupby(shape)]
    last_number = max((index for index, (symbol, _) in enumerate(runs) if symbol == "9"), default=None)
    parts = []
    for index, (symbol, count) in enumerate(runs):
        escaped = f"\\{symbol}" if symbol in r"\.^$*+?()[]{}|" else symbol
        one = {"A": "[A-Z]", "a": "[a-z]+", "9": r"\d"}.get(symbol, escaped)
        parts.append(one + (f"{{{count},}}" if index == last_number else f"{{{count}}}" if count > 1 else ""))
    return {"".join(parts): f"codes of the shape {shape}"}
