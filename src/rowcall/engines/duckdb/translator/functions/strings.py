"""Text. Positions count characters from 1."""

from functools import partial

from rowcall.engines.duckdb.translator.casts import cast
from rowcall.engines.duckdb.translator.coercion import Mismatch, implicit, unify
from rowcall.engines.duckdb.translator.functions.registry import Family, anything, of_kind
from rowcall.engines.duckdb.translator.quoting import refusal
from rowcall.engines.duckdb.translator.values import Value, fill, literal, make, none_is_null, placeholders
from rowcall.plan.types import BIGINT, BINARY, BOOLEAN, INT, TEXT, list_of

family = Family("Text")
_ALPHABET = "".join(map(chr, range(40, 127)))
_ASCII = "strlen($0) = length($0)"
# Letters, other than ß, that become several letters in upper case.
_LONG_CAPITALS = r"[\x{149}\x{1f0}\x{390}\x{3b0}\x{587}\x{1e96}-\x{1e9a}\x{1f50}-\x{1fff}\x{fb00}-\x{fb17}]"
_UPPER = (
    f"CASE WHEN {_ASCII} THEN upper($0) WHEN regexp_matches($0, '{_LONG_CAPITALS}') "
    f"THEN {refusal('changing the case of ligatures and some Greek letters')} ELSE upper(replace($0, 'ß', 'SS')) END"
)
_IGNORED = r"[\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}''.:·’]*"
_CASED = r"[\p{Lu}\p{Ll}\p{Lt}]"
# At the end of a word, the lower case of Σ is ς.
_SIGMAS = rf"regexp_replace($0, '({_CASED}{_IGNORED})Σ({_IGNORED}(?:$|[^\pL\pM\p{{Cf}}\p{{Sk}}''.:·’]))', '\1ς\2', 'g')"
LOWER = f"CASE WHEN {_ASCII} THEN lower($0) ELSE lower(replace({_SIGMAS}, 'İ', 'i' || chr(775))) END"

family.template("upper ucase", [TEXT], TEXT, _UPPER)
family.template("lower lcase", [TEXT], TEXT, LOWER)
family.template("ascii", [TEXT], INT, "ascii($0)")
family.template("chr char", [BIGINT], TEXT, "CASE WHEN $0 < 0 THEN '' ELSE chr(CAST($0 % 256 AS INTEGER)) END")
family.template("instr", [TEXT, TEXT], INT, "CAST(strpos($0, $1) AS INTEGER)")
family.template("contains", [TEXT, TEXT], BOOLEAN, "contains($0, $1)")
family.template("startswith", [TEXT, TEXT], BOOLEAN, "starts_with($0, $1)")
family.template("endswith", [TEXT, TEXT], BOOLEAN, "ends_with($0, $1)")
family.template("replace", [TEXT, TEXT, TEXT], TEXT, "replace($0, $1, $2)", "''")
family.template("translate", [TEXT, TEXT, TEXT], TEXT, "translate($0, $1, $2)")
family.template("repeat", [TEXT, INT], TEXT, "repeat($0, $1)")
family.template("space", [INT], TEXT, "repeat(' ', $0)")
family.template("right", [TEXT, INT], TEXT, "CASE WHEN $1 < 0 THEN right($0, 0) ELSE right($0, $1) END")
family.template("btrim", [TEXT, TEXT], TEXT, "trim($0, $1)", "' '")


def _not_bytes(value: Value) -> Value:
    """For a function that, on Spark, would work on the bytes of a binary value and give bytes."""
    if value.type == BINARY:
        raise Mismatch("expected text, found binary")
    return implicit(value, TEXT)


family.template("left", [_not_bytes, INT], TEXT, "left($0, CASE WHEN $1 < 0 THEN 0 ELSE $1 END)")
for _name in ("lpad", "rpad"):
    _cut = "CASE WHEN $1 < 0 THEN 0 ELSE $1 END"
    family.template(
        _name,
        [_not_bytes, INT, TEXT],
        TEXT,
        f"CASE WHEN $2 = '' THEN left($0, {_cut}) ELSE {_name}($0, {_cut}, $2) END",
        "' '",
    )
family.template(
    "split_part",
    [TEXT, TEXT, INT],
    TEXT,
    "CASE WHEN $0 IS NULL OR $1 IS NULL OR $2 IS NULL THEN NULL WHEN $2 = 0 THEN error('split_part() counts from 1') "
    "WHEN $1 = '' THEN CASE WHEN abs($2) = 1 THEN $0 ELSE '' END ELSE split_part($0, $1, $2) END",
)
family.template(
    "find_in_set",
    [TEXT, TEXT],
    INT,
    "CASE WHEN $0 IS NOT NULL AND $1 IS NOT NULL THEN coalesce(list_position(string_split($1, ','), $0), 0) END",
)
family.template(
    "locate position",
    [TEXT, TEXT, INT],
    INT,
    "CAST(CASE WHEN $2 IS NULL THEN 0 WHEN $0 IS NULL OR $1 IS NULL THEN NULL WHEN $2 < 1 THEN 0 WHEN $0 = '' THEN 1 "
    "ELSE coalesce(nullif(strpos(substr($1, $2), $0), 0) + $2 - 1, 0) END AS INTEGER)",
    "1",
)
family.template(
    "mask",
    [of_kind("text")],
    TEXT,
    rf"CASE WHEN regexp_matches($0, '[ªº\x{{2b0}}-\x{{37a}}\x{{1d00}}-\x{{10ffff}}]') "
    rf"THEN {refusal('mask() of this script')} "
    r"ELSE regexp_replace(regexp_replace(regexp_replace($0, '\p{Ll}', 'x', 'g'), "
    r"'\p{Lu}', 'X', 'g'), '\p{Nd}', 'n', 'g') END",
)


def _characters(sql: str) -> str:
    return f"regexp_extract_all({sql}, '(?s).')"


def _trim(name: str, *values: Value) -> Value:
    return make(TEXT, f"{name}($1, $0)" if len(values) == 2 else f"{name}($0, ' ')", *values)


for _name in ("trim", "ltrim", "rtrim"):
    family.define(_name, TEXT, TEXT, optional=1)(partial(_trim, _name))


@family.define("length len char_length character_length", anything)
def _length(value: Value) -> Value:
    if value.type == BINARY:
        return _octet_length(value)
    return make(INT, "CAST(length($0) AS INTEGER)", implicit(value, TEXT))


@family.define("octet_length", anything)
def _octet_length(value: Value) -> Value:
    if value.type == BINARY:
        return make(INT, "CAST(octet_length($0) AS INTEGER)", value)
    return make(INT, "CAST(strlen($0) AS INTEGER)", implicit(value, TEXT))


family.define("bit_length", anything)(lambda value: make(INT, "($0 * 8)", _octet_length(value)))


@family.define("substring substr", _not_bytes, INT, INT, optional=1)
def _substring(text: Value, start: Value, length: Value | None = None) -> Value:
    length = length or literal(2**31 - 1)
    if start.literal is not None and length.literal is not None and start.literal >= 0:
        return make(TEXT, f"substr($0, {max(start.literal, 1)}, {max(length.literal, 0)})", text)
    first = "CASE WHEN $1 > 0 THEN $1 - 1 WHEN $1 < 0 THEN length($0) + $1 ELSE 0 END"
    cut = f"substr($0, greatest({first}, 0) + 1, greatest($2 + least({first}, 0), 0))"
    return make(TEXT, f"CASE WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN {cut} END", text, start, length)


@family.define("overlay", _not_bytes, TEXT, INT, INT, optional=1)
def _overlay(text: Value, other: Value, start: Value, length: Value | None = None) -> Value:
    head = _substring(Value("$0", TEXT), literal(1), Value("($2 - 1)", INT))
    tail = _substring(Value("$0", TEXT), Value("($2 + CASE WHEN $3 < 0 THEN length($1) ELSE $3 END)", INT))
    return make(TEXT, f"({head.sql} || $1 || {tail.sql})", text, other, start, length or literal(-1))


@family.define("concat", anything, variadic=True)
def _concat(*values: Value) -> Value:
    if any(value.kind == "list" for value in values):
        lists = unify([of_kind("list")(value) for value in values])
        slots = placeholders(len(lists))
        return make(lists[0].type, f"CASE WHEN {none_is_null(slots)} THEN list_concat({', '.join(slots)}) END", *lists)
    result = BINARY if all(value.type == BINARY for value in values) else TEXT
    return Value("(" + " || ".join(implicit(value, result).sql for value in values) + ")", result)


@family.define("concat_ws", TEXT, anything, variadic=True)
def _concat_ws(separator: Value, *values: Value) -> Value:
    if all(value.kind != "list" for value in values):
        return Value(f"concat_ws({separator.sql}, {', '.join(implicit(value, TEXT).sql for value in values)})", TEXT)
    lists = [
        cast(value, list_of(TEXT)).sql if value.kind == "list" else f"[{implicit(value, TEXT).sql}]" for value in values
    ]
    return Value(join(f"flatten([{', '.join(lists)}])", separator), TEXT)


def join(items: str, separator: Value) -> str:
    """The items of a list of text that are not null, with the separator between them."""
    if separator.literal is not None:
        return f"coalesce(list_aggregate({items}, 'string_agg', {separator.sql}), '')"
    joined = "list_aggregate(list_transform($0, lambda e: $1 || e), 'string_agg', '')"
    return fill(f"substr(coalesce({joined}, ''), length($1) + 1)", items, separator)


@family.define("substring_index", TEXT, TEXT, INT)
def _substring_index(text: Value, delimiter: Value, count: Value) -> Value:
    """Spark also counts delimiters that overlap, such as the two `aa` in `aaa`."""
    doubled = "left($1, i) || $1"
    overlaps = (
        f"list_bool_or(list_transform(range(1, length($1)), "
        f"lambda i: starts_with({doubled}, $1) AND contains($0, {doubled})))"
    )
    parts = "string_split($0, $1)"
    kept = f"CASE WHEN $2 > 0 THEN {parts}[:$2] ELSE {parts}[greatest($2, -len({parts})):] END"
    template = (
        "CASE WHEN $0 IS NULL OR $1 IS NULL OR $2 IS NULL THEN NULL WHEN $1 = '' OR $2 = 0 THEN '' "
        f"WHEN length($1) > 1 AND {overlaps} THEN {refusal('substring_index() with delimiters that overlap')} "
        f"ELSE {join(kept, delimiter if delimiter.literal is not None else Value('$1', TEXT))} END"
    )
    return make(TEXT, template, text, delimiter, count)


@family.define("reverse", anything)
def _reverse(value: Value) -> Value:
    if value.kind == "list":
        return make(value.type, "CASE WHEN $0 IS NOT NULL THEN list_reverse($0) END", value)
    slow = f"array_to_string(list_reverse({_characters('$0')}), '')"
    return make(
        TEXT,
        f"CASE WHEN NOT regexp_matches($0, '[^ -~]') THEN reverse($0) WHEN $0 IS NOT NULL THEN {slow} END",
        _not_bytes(value),
    )


@family.define("initcap", TEXT)
def _initcap(text: Value) -> Value:
    odd = r"(?:^| )(?:[ßǄ-ǌǱ-ǳ\x{10a0}-\x{10ff}\x{1c90}-\x{1cbf}]|" + _LONG_CAPITALS + ")"
    word = f"upper(left(w, 1)) || substr({fill(LOWER, 'w')}, length({fill(LOWER, 'left(w, 1)')}) + 1)"
    return make(
        TEXT,
        f"CASE WHEN regexp_matches($0, '{odd}') THEN {refusal('initcap() of words that start with ß or a ligature')} "
        f"ELSE array_to_string(list_transform(string_split($0, ' '), lambda w: {word}), ' ') END",
        text,
    )


@family.define("levenshtein", TEXT, TEXT, INT, optional=1)
def _levenshtein(left: Value, right: Value, limit: Value | None = None) -> Value:
    """DuckDB counts bytes, so in text that is not ASCII each character is first replaced by an ASCII one."""
    swapped = ", ".join(f"translate(${i}, a, left('{_ALPHABET}', length(a)))" for i in range(2))
    wide = (
        f"invoke(lambda a: CASE WHEN length(a) > {len(_ALPHABET)} "
        f"THEN {refusal('levenshtein() of so many kinds of character')} "
        f"ELSE levenshtein({swapped}) END, array_to_string(list_distinct({_characters('$0 || $1')}), ''))"
    )
    template = (
        f"CAST(CASE WHEN strlen($0 || $1) = length($0 || $1) THEN levenshtein($0, $1) ELSE {wide} END AS INTEGER)"
    )
    distance = make(INT, template, left, right)
    return make(INT, "CASE WHEN $0 > $1 THEN -1 WHEN $0 <= $1 THEN $0 END", distance, limit) if limit else distance


@family.define("elt", INT, _not_bytes, variadic=True)
def _elt(position: Value, *options: Value) -> Value:
    whens = " ".join(f"WHEN {i} THEN {each.sql}" for i, each in enumerate(options, 1))
    return Value(f"CASE {position.sql} {whens} END", TEXT)


@family.define("soundex", of_kind("text"))
def _soundex(text: Value) -> Value:
    """Equal codes count twice if a vowel or a non-letter lies between them, but not if an H or a W does."""
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    codes = f"translate(upper(regexp_replace($0, '[^A-Za-z]', 'A', 'g')), '{letters}', '01230127022455012623017202')"
    runs = f"regexp_extract_all(left({codes}, 1) || replace(substr({codes}, 2), '7', ''), '0+|1+|2+|3+|4+|5+|6+|7')"
    digits = f"replace(array_to_string(list_transform({runs}[2:], lambda r: left(r, 1)), ''), '0', '')"
    return make(
        TEXT,
        f"CASE WHEN regexp_matches($0, '^[A-Za-z]') THEN rpad(upper(left($0, 1)) || {digits}, 4, '0') ELSE $0 END",
        text,
    )


@family.define("luhn_check", TEXT)
def _luhn_check(text: Value) -> Value:
    digit = "CAST(CASE WHEN i % 2 = 1 THEN d ELSE translate(d, '0123456789', '0246813579') END AS INTEGER)"
    total = f"list_sum(list_transform(string_split(reverse($0), ''), lambda d, i: {digit}))"
    return make(
        BOOLEAN,
        f"CASE WHEN regexp_full_match($0, '[0-9]+') THEN {total} % 10 = 0 WHEN $0 IS NOT NULL THEN FALSE END",
        text,
    )
