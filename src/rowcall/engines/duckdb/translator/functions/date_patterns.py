"""Java's date patterns, such as `dd/MM/yyyy HH:mm`, for writing and for reading."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from rowcall.base.errors import CheckError
from rowcall.base.wording import show
from rowcall.engines.duckdb.translator.casts import cast
from rowcall.engines.duckdb.translator.coercion import implicit
from rowcall.engines.duckdb.translator.functions.registry import Family, anything, of_kind
from rowcall.engines.duckdb.translator.quoting import quote, refusal
from rowcall.engines.duckdb.translator.text_casts import zone_offset
from rowcall.engines.duckdb.translator.types import LOCAL_TIMESTAMP
from rowcall.engines.duckdb.translator.values import Value, literal, make
from rowcall.plan.types import BIGINT, DATE, TEXT, TIMESTAMP, DataType
from rowcall.sparksql.errors import Unsupported

family = Family("Dates and times")
_DEFAULT = literal("yyyy-MM-dd HH:mm:ss")
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_STRFTIME = {
    "yyyy": "%Y", "yy": "%y", "MM": "%m", "M": "%-m", "LL": "%m", "L": "%-m", "MMM": "%b", "MMMM": "%B", "dd": "%d",
    "d": "%-d", "DDD": "%j", "D": "%-j", "HH": "%H", "H": "%-H", "hh": "%I", "h": "%-I", "mm": "%M", "m": "%-M",
    "ss": "%S", "s": "%-S", "a": "%p", "E": "%a", "EE": "%a", "EEE": "%a", "EEEE": "%A",
    "X": "Z", "XX": "Z", "XXX": "Z", "x": "+00", "xx": "+0000", "xxx": "+00:00", "Z": "+0000", "ZZ": "+0000",
    "ZZZ": "+0000", "z": "UTC", "zz": "UTC", "zzz": "UTC", "VV": "UTC",
}  # fmt: skip
_COMPUTED = {
    "y": "year($0)", "Q": "quarter($0)", "q": "quarter($0)", "QQ": "'0' || quarter($0)", "QQQ": "'Q' || quarter($0)",
    "DD": "printf('%02d', dayofyear($0))", "k": "(hour($0) + 23) % 24 + 1", "K": "hour($0) % 12",
    "kk": "printf('%02d', (hour($0) + 23) % 24 + 1)", "KK": "printf('%02d', hour($0) % 12)",
}  # fmt: skip
# What each field matches when text is parsed. Java lets a field of one letter have any number of digits.
_FIELD_REGEX = {
    "yyyy": r"\d{4}|-\d{4,5}|\+\d{5}", "yy": r"\d\d", "y": r"-?\d{1,5}", "DDD": r"\d{3}", "D": r"\d{1,19}",
    "a": "(?i:am|pm)",
    "MMM": f"(?i:{'|'.join(name[:3] for name in _MONTHS)})", "MMMM": f"(?i:{'|'.join(_MONTHS)})",
    "XXX": r"[Zz]|[+-]\d\d:\d\d", "XX": r"[Zz]|[+-]\d{4}", "X": r"[Zz]|[+-]\d\d(?:\d\d)?", "Z": r"[+-]\d{4}",
    "xxx": r"[+-]\d\d:\d\d", "xx": r"[+-]\d{4}",
    **{letter * 2: r"\d\d" for letter in "MdHhms"}, **dict.fromkeys("MdHhms", r"\d{1,19}"),
    **{"S" * count: rf"\d{{1,{count}}}" for count in range(1, 10)},
}  # fmt: skip


def _tokens(pattern: str) -> Iterator[tuple[str, str]]:
    """Pairs of a field and some literal text, one of them empty. The brackets of an optional section are fields."""
    if len(pattern) > 200:
        raise CheckError(f"the date pattern has {len(pattern):,} characters; the limit is 200")
    depth = 0
    for found in re.finditer(r"(?s)([A-Za-z])\1*|'((?:[^']|'')*)'|.", pattern):
        depth += {"[": 1, "]": -1}.get(found[0], 0)
        if depth < 0:
            raise CheckError(f'the date pattern {show(pattern)} has a "]" that closes nothing')
        if found[1] or found[0] in "[]":
            yield found[0], ""
        elif found[2] is not None:
            yield "", found[2].replace("''", "'") or "'"
        elif found[0] in "'{}#\0":
            raise Unsupported(f"{found[0]} in the date pattern {show(pattern)}")
        else:
            yield "", found[0]
    yield from [("]", "")] * depth


@family.define("date_format", TIMESTAMP, TEXT)
def _date_format(timestamp: Value, pattern: Value) -> Value:
    pieces, run = [], ""
    for field, text in _tokens(pattern.constant("a date pattern")):
        if field in ("[", "]"):  # a timestamp has every field, so every optional section is written
            continue
        if not field or field in _STRFTIME:
            run += _STRFTIME[field] if field else text.replace("%", "%%")
            continue
        fraction = f"rpad(strftime($0, '%f'), {len(field)}, '0')" if re.fullmatch("S{1,9}", field) else None
        if not (computed := _COMPUTED.get(field, fraction)):
            raise Unsupported(f"{field} in the date pattern {show(pattern.literal)}")
        pieces += [f"strftime($0, {quote(run)})"] * bool(run) + [f"CAST({computed} AS VARCHAR)"]
        run = ""
    pieces += [f"strftime($0, {quote(run)})"] * bool(run)
    written = " || ".join(pieces) or "''"
    if "yyyy" in pattern.literal:  # Java gives years past 9999 a plus sign
        far = written.replace("%Y", "+%Y") if "%" not in pattern.literal else refusal("formatting a year past 9999")
        written = f"CASE WHEN year($0) > 9999 THEN {far} ELSE {written} END"
    stop = refusal("formatting a date before the year 1")
    return make(TEXT, f"CASE WHEN year($0) > 0 THEN {written} WHEN $0 IS NOT NULL THEN {stop} END", timestamp)


@family.define("from_unixtime", BIGINT, TEXT, optional=1)
def _from_unixtime(seconds: Value, pattern: Value = _DEFAULT) -> Value:
    return _date_format(cast(seconds, TIMESTAMP), pattern)


family.define("to_char to_varchar", of_kind("date", "timestamp"), TEXT)(
    lambda timestamp, pattern: _date_format(cast(timestamp, TIMESTAMP), pattern)
)


def _optional_letters(tokens: list[tuple[str, str]], pattern: str) -> set[str]:
    """The letters of the fields in optional sections.

    Java never gives up a section that it has read, and a regular expression may. That cannot matter if each section,
    and whatever follows one, starts with a character of its own.
    """
    starts: list[tuple[int, set[str]]] = []  # each section's depth, and the characters that it may start with
    letters, depth, is_clear = set(), 0, True
    for (field, _), (following, text) in pairwise([*tokens, ("]", "")]):
        depth += {"[": 1, "]": -1}.get(field, 0)
        if depth and field.isalpha():
            letters.add({"x": "X", "Z": "X"}.get(field[0], field[0]))
            is_clear &= field[0] in "MdHmsSXxZ" and not field.startswith("MMM")
        if field in ("[", "]") and following not in ("[", "]"):
            is_clear &= following[:1] in "XxZ" and not text[:1].isdigit()
            first = set("z+-") if following else {text[:1].lower()}
            is_clear &= not any(first & other for level, other in starts if level > depth - (field == "["))
            starts += [(depth, first)] * (field == "[")
    if not is_clear or (letters and tokens[0][0] == "["):
        raise Unsupported(f"the optional sections of the date pattern {show(pattern)}, for reading,")
    return letters


def _parsing_regex(pattern: str) -> tuple[str, dict[str, str]]:
    """A regular expression with a group per field, and the fields by their letter."""
    expression, fields = "", {}
    for (field, text), (following, after) in pairwise([*_tokens(pattern), ("", "")]):
        if field in ("[", "]"):
            expression += "(?:" if field == "[" else ")?"
            continue
        if not field:
            expression += "".join(f"(?i:{c})" if c.isalpha() else f"\\x{{{ord(c):x}}}" for c in text)
            continue
        letter = {"x": "X", "Z": "X"}.get(field[0], field[0])
        variable_width = field in "yMdDHhms" or letter in "SX"
        digit_follows = after[:1].isdigit() or _FIELD_REGEX.get(following, "").startswith(r"\d")
        if field not in _FIELD_REGEX or letter in fields or (variable_width and digit_follows):
            raise Unsupported(f"{field} at this place in the date pattern {show(pattern)}, for reading,")
        fields[letter] = field
        expression += f"({_FIELD_REGEX[field]})"
    if re.search(r"yyyy(?:MM(?!M)|dd|HH|hh|mm|ss|DDD)*+(?:[SdDHhms]|M(?!M)|'?[0-9])", pattern):
        raise Unsupported(f"the date pattern {show(pattern)}, in which it is not clear where the year ends,")
    letters = set(fields)
    clashes = ({"H", "h"}, {"H", "a"}, {"D", "M"}, {"D", "d"})
    if not letters or any(clash <= letters for clash in clashes) or ("a" in letters and "h" not in letters):
        raise Unsupported(f"the date pattern {show(pattern)}, for reading,")
    return f"^{expression}$", fields


def _parse(text: Value, pattern: str, to: DataType) -> Value:
    expression, fields = _parsing_regex(pattern)
    optional = _optional_letters(list(_tokens(pattern)), pattern)
    if next(iter(fields)) in optional:
        raise Unsupported(f"the date pattern {show(pattern)}, which starts with an optional field, for reading,")
    groups = {letter: f"g{i}" for i, letter in enumerate(fields)}

    def raw(letter: str) -> str:
        return f"struct_extract($0, '{groups[letter]}')"

    def part(letter: str, default: int) -> str:
        digits = f"coalesce(nullif({raw(letter)}, ''), '{default}')" if letter in optional else None
        return f"TRY_CAST({digits or raw(letter)} AS INTEGER)" if letter in fields else str(default)

    year = part("y", 1970) + " + 2000" * (fields.get("y") == "yy")
    month = part("M", 1)
    if len(fields.get("M", "")) > 2:
        month = f"list_position({[name[:3] for name in _MONTHS]}, lower(left({raw('M')}, 3)))"
    day = f"try(make_date({year}, {month}, {part('d', 1)}))"
    valid = [f"{raw(next(iter(fields)))} <> ''"]
    valid += [f"{part(letter, 0)} < {limit}" for letter, limit in (("H", 24), ("m", 60), ("s", 60)) if letter in fields]
    if "D" in fields:
        valid.append(f"{part('D', 1)} BETWEEN 1 AND dayofyear(try(make_date({year}, 12, 31)))")
        day = f"({day} + ({part('D', 1)} - 1))"
    hour = part("H", 0)
    if "h" in fields:
        valid.append(f"{part('h', 0)} BETWEEN 1 AND 12")
        hour = f"{part('h', 0)} % 12" + (f" + 12 * CAST(lower({raw('a')}) = 'pm' AS INTEGER)" if "a" in fields else "")
    offset = zone_offset(f"upper({raw('X')})") if "X" in fields else "0"
    offset += " * 0" * (to == LOCAL_TIMESTAMP)
    micros = f"CAST(rpad({raw('S')}, 6, '0') AS BIGINT)" if "S" in fields else "0"
    clock = f"CAST(({hour}) * 3600 + {part('m', 0)} * 60 + {part('s', 0)} - {offset} AS BIGINT) * 1000000 + {micros}"
    template = f"CASE WHEN {' AND '.join(valid)} THEN {day} + to_microseconds({clock}) END"
    return make(to, template, f"regexp_extract({text.sql}, {quote(expression)}, {list(groups.values())})")


@family.define("to_timestamp to_timestamp_ltz try_to_timestamp", anything, TEXT, optional=1)
def _to_timestamp(value: Value, pattern: Value | None = None, to: DataType = TIMESTAMP) -> Value:
    if not pattern or value.type.is_temporal:
        return cast(value, to)
    return _parse(implicit(value, TEXT), pattern.constant("a date pattern"), to)


family.define("to_timestamp_ntz", anything, TEXT, optional=1)(partial(_to_timestamp, to=LOCAL_TIMESTAMP))


@family.define("to_date try_to_date", anything, TEXT, optional=1)
def _to_date(value: Value, pattern: Value | None = None) -> Value:
    if pattern:
        return cast(_to_timestamp(value, pattern), DATE)
    return cast(value if value.type.is_temporal else implicit(value, TEXT), DATE)


@family.define(
    "unix_timestamp to_unix_timestamp", of_kind("text", "date", "timestamp", "null"), of_kind("text"), optional=1
)
def _unix_timestamp(value: Value, pattern: Value = _DEFAULT) -> Value:
    return make(BIGINT, "(epoch_us($0) // 1000000)", _to_timestamp(value, pattern))
