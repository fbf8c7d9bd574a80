"""Brings two columns to one type, so that the same value is equal in both, and no other is.

Where no type holds every value of both, the common form is text. Text that cannot be read as the other column's type
stays as it was written, so it equals only a value that prints the same.
"""

from rowcall.plan import durations, types
from rowcall.plan import functions as fn
from rowcall.plan.column import Column
from rowcall.plan.expr import FALSE, Expr, Function, literal, variable
from rowcall.plan.nested import map_entries
from rowcall.plan.types import BIGINT, DOUBLE, TEXT, DataType

Pair = tuple[Expr, Expr]

_DECIMAL = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?"  # `007` is a code, not a number
_EXPONENT = r"-?[0-9](\.[0-9]{1,16})?[eE][+-]?[0-9]{1,3}"
_SPECIAL = r"(?i)nan|-?inf(inity)?"
_ISO = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[+-][0-9]{2}(:[0-9]{2})?)?)?"
_UUID = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_JSON_SPACE = r'("[^"\\]*(?:\\.[^"\\]*)*")|\s+'

_strip_end = Function("strip_end", TEXT)  # strip_end(text, character): removes every such character from the end
_extract = Function("extract", TEXT, costly=True)  # extract(text, pattern): group 1 of the first match, or empty text
_first_groups = Function("first_groups", TEXT)  # (text, pattern): replaces every match by its group 1, or by nothing
_hex = Function("hex", TEXT)  # of bytes, or of text in UTF-8, in lower case
_decoded = Function("decoded", TEXT)  # bytes read as UTF-8. Invalid bytes may give null or any text, but no error
_instant = Function("instant", types.TIMESTAMP)  # ISO 8601 text, with or without an offset, in UTC; null if invalid
_whole_json = Function("whole_json", TEXT)  # a nested value as JSON that keeps null fields and microseconds
_sorted_json = Function("sorted_json", TEXT)  # JSON text with its keys in order; unchanged if the engine cannot sort
_each = Function("each", None)  # each(list, variable, body): the list of each element's body
_sorted = Function("sorted", None)  # a list in ascending order
_joined = Function("joined", TEXT)  # a list of texts as one, with commas between them


def coerce_pair(left: Column, right: Column) -> Pair:
    """The two columns as expressions of one type. Each is null only where its column is null."""
    a, b = intended_type(left), intended_type(right)
    kinds = {a.kind, b.kind}
    if "null" in kinds:
        known = right if a.kind == "null" else left
        form = literal(None, TEXT) if kinds == {"null"} else coerce_pair(known, known)[0]
        return (literal(None, form.type), form) if a.kind == "null" else (form, literal(None, form.type))
    if a.is_nested or b.is_nested:
        return _nested(left, right)
    if kinds <= {"integer", "decimal", "float", "text"} and kinds != {"text"}:
        return _numbers(left, right)
    if kinds <= {"date", "timestamp", "text"} and kinds != {"text"}:
        return _temporals(left, right)
    if left.type == right.type != types.OTHER:
        return left.typed, right.typed
    if "duration" in kinds:
        return _duration(left), _duration(right)
    spell = (
        _boolean_text if "boolean" in kinds else _bytes if "binary" in kinds else _clock if "time" in kinds else _text
    )
    return spell(left), spell(right)


def lookup_keys(left: Column, right: Column) -> Pair:
    """Like `coerce_pair`, for looking up left values on the right.

    Numbers stay numbers: a right value that the left type cannot hold exactly becomes null.
    """
    forms = coerce_pair(left, right)
    if not (left.type.is_number and right.type.is_number and forms[0].type == TEXT):
        return forms
    fitted = right.typed.cast(left.type)
    return left.typed, fitted.only(fn.same(*coerce_pair(Column("", fitted), right)))


def intended_type(column: Column) -> DataType:
    """The column's type. In a format without types, a few stray words do not turn numbers or dates into text."""
    guessed = column.type == TEXT and column.typeless and not column.unclear
    return column.likely if guessed else column.type


def as_timestamp(column: Column) -> Expr:
    """The column as timestamps, to the microsecond; null where it holds none."""
    if column.type.precision == 9:
        return column.text.cast(types.TIMESTAMP)
    if column.likely.is_temporal:
        return column.read("timestamp")
    return _instant(column.text.only(fn.fits(column.text, _ISO)))


def past_microseconds(column: Column) -> Expr:
    """The digits of each timestamp's seconds after the sixth decimal place, as text."""
    return _strip_end(_extract(column.text, "[.,][0-9]{6}([0-9]+)"), "0")


def exact_microseconds(column: Column) -> Expr:
    """Since 1970, with nanoseconds as a fraction."""
    exact = types.decimal(23, 3)
    return fn.epoch_micros(as_timestamp(column)).cast(exact) + fn.concat("0.", past_microseconds(column), "0").cast(
        exact
    )


def _text(column: Column) -> Expr:
    return column.text


def _numbers(left: Column, right: Column) -> Pair:
    a, b = left.type, right.type
    rounded = any(side.type.kind == "float" and side.typeless for side in (left, right))  # as they were read
    if a.is_number and b.is_number and not rounded and (common := _lossless_type(a, b)):
        return left.typed.cast(common), right.typed.cast(common)
    intended = intended_type(left), intended_type(right)
    if any(each.kind == "text" for each in intended) and left.stored.type == right.stored.type == TEXT:
        return _trimmed(left.text), _trimmed(right.text)
    if floats := [each.bits for each in intended if each.kind == "float"]:
        return _as_float(left, min(floats)), _as_float(right, min(floats))
    return _as_exact(left, b), _as_exact(right, a)


def _lossless_type(a: DataType, b: DataType) -> DataType | None:
    """A type to which both are cast with no two values merging."""
    if a == b:
        return a
    if a.is_exact and b.is_exact:
        if a.kind == b.kind == "integer" and a.signed == b.signed:
            return a if a.bits > b.bits else b
        scale = max(a.scale, b.scale)
        digits = scale + max(side.digits - side.scale for side in (a, b))
        return types.decimal(digits, scale) if digits <= 38 else None
    if DOUBLE in (a, b) and all(side.kind == "float" or side.digits <= 15 for side in (a, b)):
        return DOUBLE
    return None


def _digits(column: Column) -> Expr:
    """Each number with no zeros at the end of its fraction."""
    if column.type.is_number:
        value, of = column.typed, column.type
        if of.kind == "decimal" and of.precision == of.scale < 38:
            value = value.cast(types.decimal(of.precision + 1, of.scale))  # DuckDB would print `.5`
        return _no_end_zeros(value.cast(TEXT)) if of.scale else value.cast(TEXT)
    text = column.text
    if column.typeless and column.likely.is_number:
        local = column.read("number").only(~fn.fits(text, f"{_DECIMAL}| *[+-]?0[0-9].*"))  # such as `1.234,5`
        text = fn.coalesce(local.cast(TEXT), text)
    return _trimmed(text)


def _trimmed(text: Expr) -> Expr:
    return fn.choose(_no_end_zeros(text), fn.fits(text, _DECIMAL.removesuffix("?")), text)


def _no_end_zeros(text: Expr) -> Expr:
    return _strip_end(_strip_end(text, "0"), ".")


def _as_exact(column: Column, other: DataType) -> Expr:
    digits = _digits(column)
    if column.type != TEXT or not other.is_exact:
        return digits
    value = digits.cast(DOUBLE).only(fn.fits(digits, _EXPONENT.replace("16", "14")))
    fitted = digits.only(~value.is_null()).cast(other)
    return fn.coalesce(_digits(Column("", fitted)).only(fitted.cast(DOUBLE).eq(value)), digits)


def _as_float(column: Column, bits: int) -> Expr:
    """A number that equals a float is written as that float. Any other keeps its own digits."""
    of = column.type
    if of.kind == "float" and not column.typeless:
        return _float_text(column.typed)
    digits = column.text if of.kind == "float" else _digits(column)
    value = (column.typed if of.kind == "float" else digits).cast(DOUBLE)
    small = value.only(value < 2.0**63).cast(BIGINT)  # Spark would give the largest integer for 2⁶³
    exactly = fn.coalesce(small.cast(TEXT), value.cast(DataType("integer", 128)).cast(TEXT))
    if of.kind == "float":
        is_same_number = ~fn.fits(digits, "-?[1-9][0-9]{15,}") | exactly.eq(digits)
    elif column.stored.type == TEXT:  # 17 digits is how floats are printed
        short = fn.length(fn.erase(digits, r"^[-0.]+|\.")) <= 17
        printed = fn.fits(digits, f"{_EXPONENT}|{_SPECIAL}") | (fn.fits(digits, _DECIMAL.removesuffix("?")) & short)
        is_same_number = exactly.eq(digits) | printed
    else:
        fraction = fn.fits(digits, ".*[.].*") & value.cast(TEXT).cast(of).eq(column.typed) if of.scale else FALSE
        is_same_number = exactly.eq(digits) | fraction
    if bits == 32 and of.kind != "integer":
        single = value.cast(types.FLOAT)
        prints_the_same = single.cast(TEXT).cast(DOUBLE).eq(value)
        if column.stored.type != TEXT:
            prints_the_same &= value.ne(fn.floor(value))
        value = fn.choose(single.cast(DOUBLE), prints_the_same, value)
    return fn.coalesce(_float_text(value).only(is_same_number), digits)


def _float_text(value: Expr) -> Expr:
    return (value.cast(DOUBLE) + 0.0).cast(TEXT)  # adding zero turns -0.0 into 0.0


def _temporals(left: Column, right: Column) -> Pair:
    a, b = left.type, right.type
    if a.kind == b.kind != "text" and a.precision == b.precision:
        return left.typed, right.typed.cast(a)
    if TEXT not in (a, b) and not a.precision and not b.precision:
        return left.typed.cast(types.TIMESTAMP), right.typed.cast(types.TIMESTAMP)
    return _timestamp_text(left), _timestamp_text(right)


def _timestamp_text(column: Column) -> Expr:
    """Digits past the microsecond, which a timestamp would drop, are added at the end."""
    text = as_timestamp(column).cast(TEXT)
    if column.type == TEXT or column.type.precision:
        finer = past_microseconds(column)
        text = fn.choose(text, finer.eq(""), fn.concat(text, " and ", finer))
    return fn.coalesce(text, column.text)


def _boolean_text(column: Column) -> Expr:
    """Databases without a boolean type keep 1 and 0."""
    text = _digits(column) if column.type.is_number else column.text
    word = literal("true").only(fn.fits(text, r"(?i)true|t|1(\.0)?"))
    return fn.coalesce(word, literal("false").only(fn.fits(text, r"(?i)false|f|0(\.0)?")), text)


def _bytes(column: Column) -> Expr:
    """Text equals its UTF-8 bytes, and a UUID its 16 bytes."""
    binary = column.type == types.BINARY
    text = _decoded(column.typed) if binary else column.text
    uuid = fn.lower(fn.replace(text, "-", "")).only(fn.fits(text, _UUID))
    return fn.coalesce(uuid, _hex(column.typed if binary else text))


def _duration(column: Column) -> Expr:
    """Text such as `1 days 02:00:00` equals the duration that it spells, as does an interval with no months."""
    if column.type == types.DURATION:
        return column.text
    return fn.coalesce(durations.as_clock(durations.from_text(column.text)), column.text)


def _clock(column: Column) -> Expr:
    return fn.choose(_no_end_zeros(column.text), fn.fits(column.text, r"[0-9:]{8}\.[0-9]+"), column.text)


def _nested(left: Column, right: Column, depth: int = 0) -> Pair:
    """Text that tells the values apart. Fields are matched by name, and a map's entries are put in order."""
    a, b = left.typed, right.typed
    if a.type.kind != b.type.kind:
        return _json(left), _json(right)
    if a.type.kind == "struct":
        parts = [_inner(x, y, depth) for x, y in _same_fields(a, b)]
        texts = [fn.concat("{", *(piece for part in parts for piece in (part[i], ",")), "}") for i in (0, 1)]
    else:
        if is_map := a.type.kind == "map":
            a, b = map_entries(a), map_entries(b)
        items = [variable(f"rc_e{depth}", side.type.element or types.NULL) for side in (a, b)]
        bodies = _inner(items[0], items[1], depth + 1)
        lists = [_each(*parts, type=types.list_of(TEXT)) for parts in zip((a, b), items, bodies, strict=True)]
        texts = [fn.concat("[", _joined(_sorted(value) if is_map else value), "]") for value in lists]
    return texts[0].only(~left.null), texts[1].only(~right.null)


def _inner(a: Expr, b: Expr, depth: int) -> Pair:
    """Two values from inside nested ones, as text that is never null."""
    left, right = Column("", a), Column("", b)
    if a.type.is_nested and a.type.kind == b.type.kind:
        x, y = _nested(left, right, depth)
    else:
        x, y = map(_quoted, coerce_pair(left, right))
    return fn.coalesce(x, "null"), fn.coalesce(y, "null")


def _quoted(form: Expr) -> Expr:
    text = _float_text(form) if form.type.kind == "float" else _hex(form) if form.type == types.BINARY else form
    return fn.concat('"', fn.replace(text.cast(TEXT), '"', '""'), '"')


def _same_fields(a: Expr, b: Expr) -> list[Pair]:
    """A field that one struct lacks is null there."""
    mine, theirs = ([key for key, _ in side.type.fields] for side in (a, b))
    found = []
    for key in mine:
        similar = [other for other in theirs if other not in mine and other.casefold() == key.casefold()]
        match = key if key in theirs else next(iter(similar), None)
        found.append((fn.field(a, key), literal(None) if match is None else fn.field(b, match)))
        theirs = [other for other in theirs if other != match]
    return found + [(literal(None), fn.field(b, key)) for key in theirs]


def _json(column: Column) -> Expr:
    """JSON text with no spaces and, where sorting them would round no number, its keys in order."""
    text = _whole_json(column.typed) if column.type.is_nested else column.text
    compact = _first_groups(text, _JSON_SPACE)
    ordered = _sorted_json(compact).only(~fn.fits(compact, r"(?s).*[:,\[]-?[0-9.]{19}.*"))
    return fn.choose(fn.coalesce(ordered, compact), fn.fits(text, r"(?s)\s*[\[{].*"), text)
