"""Rows under the header that belong to it: units, or more names."""

import re
from collections.abc import Sequence

from rowcall.sources.text.rules import NULL_WORDS

Row = Sequence[bytes]

is_value = re.compile(rb" *(?:[+-]?[0-9][0-9.,]*|[0-9]+[-/.][0-9]+[-/.][0-9]+(?:[ T][0-9].*)?) *").fullmatch

_MEASURE = (
    r"(?:[kmcdhµμunMG]?(?:g|m|l|L|s|W|Wh|V|A|J|N|Pa|Hz|B|bar|mol|cal)|t|h|d|K|°[CF]?|deg(?:rees| ?[CF])?|"
    r"(?i:%|‰|[$€£¥]|usd|eur|gbp|chf|jpy|cny|inr|cad|aud|sek|nok|dkk|pln|dollars|euros?|percent|pct|ppm|ppb|psi|rpm|"
    r"mph|kph|lbs?|oz|ft|mi|miles|inch(?:es)?|met(?:er|re)s|lit(?:er|re)s|(?:kilo)?grams|tonne?s|celsius|pcs|pieces|"
    r"units|count|secs?|seconds|mins?|minutes|hrs?|hours|days|weeks|months|years?|yrs?))(?:\^?-?[23²³])?"
)
_is_unit = re.compile(
    rf"(?:in )?{_MEASURE}(?: ?[/·] ?(?:{_MEASURE}|[a-z]+))*|(?i:[ymd]{{2,4}}(?:[-/. :]+[ymdhs]{{2,4}})+)"
).fullmatch
_is_bracketed = re.compile(r"\(.*[^\W\d].*\)|\[.*[^\W\d].*\]|[(\[][%$€£¥][)\]]").fullmatch
_is_placeholder = re.compile(
    r"(?i)[-?. –]*|#.*|[(\[]?(?:n\.?/?[ad]\.?|nan|-?inf\w*|null|none|nil|blank|empty|missing|unknown|pending|tb[acd]|"
    r"error|invalid|not \w+|no \w+)[)\]]?"
).fullmatch
_LABELS = ("", "-", "unit", "units", "text", "name", "id")


def is_units(row: Row, below: Sequence[Row]) -> bool:
    """Whether it has a unit above numbers, and nothing that could be data."""
    words = _texts(row)
    units = [at for at, word in enumerate(words) if _is_measure(word)]
    rest = (word for at, word in enumerate(words) if at not in units)
    return bool(set(units) & set(_value_columns(below))) and all(
        word.lower().strip("()[]:") in _LABELS for word in rest
    )


def may_be_heading(header: Row, row: Row, below: Sequence[Row]) -> bool:
    """Whether it has words above all the numbers and dates, and they are too telling to be stray ones."""
    if any(map(is_value, row)):
        return False
    words, names = _texts(row), _texts(header)
    columns = [at for at in _value_columns(below) if at < min(len(words), len(names))]
    named = [at for at in columns if not _is_placeholder(words[at]) and words[at] not in NULL_WORDS]
    if any(_is_measure(words[at]) or _letters(words[at]) == _letters(names[at]) != "" for at in named):
        return True
    if not all(re.match(r"[^\W\d]\D*\d?\D*$", words[at]) for at in named):
        return False
    is_grouped = any(not names[at] or names.count(names[at]) > 1 for at in named if at)
    is_full = len(named) == len(columns) and len({words[at] for at in named}) > 1
    return is_grouped or (is_full and len(below) > 1)


def names_from(rows: Sequence[Row]) -> list[str]:
    """The first row's names; or, where it names groups of columns as merged cells do, the second's."""
    names = [cell.decode() for cell in rows[0]]
    if len(rows) == 1:
        return names
    groups, parts = _texts(rows[0]), (_texts(rows[1]) + [""] * len(names))[: len(names)]
    if all(group and groups.count(group) == 1 for group, part in zip(groups[1:], parts[1:], strict=True) if part):
        return names
    for at in range(1, len(groups)):
        groups[at] = groups[at] or groups[at - 1]
    return [
        name if not part else part if parts.count(part) == 1 else f"{group} {part}".strip()
        for name, group, part in zip(names, groups, parts, strict=True)
    ]


def _is_measure(word: str) -> bool:
    return bool(_is_unit(word) or _is_bracketed(word)) and not _is_placeholder(word)


def _value_columns(rows: Sequence[Row]) -> list[int]:
    """Those that hold nothing but numbers or dates."""
    nulls = [word.encode() for word in NULL_WORDS]
    columns = ([cell for cell in column if cell.strip() not in nulls] for column in zip(*rows, strict=False))
    return [at for at, cells in enumerate(columns) if cells and all(map(is_value, cells))]


def _texts(row: Row) -> list[str]:
    return [cell.decode().strip() for cell in row]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
