"""Turns the fields of a block into Arrow arrays: of text, of lengths, or of plain numbers and dates.

A plain value is written in the one usual way, such as -12.5 or 2026-01-31. Any other value is odd, and is reported.
So a column that has been converted is also known to hold nothing else.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from rowcall.engines.duckdb.readers.fast_csv import digits
from rowcall.engines.duckdb.readers.fast_csv.blocks import Block
from rowcall.engines.duckdb.readers.fast_csv.digits import Parsed
from rowcall.plan.types import DATE, DOUBLE, TEXT, DataType
from rowcall.sources.text.type_inference.conversion import Conversion
from rowcall.sources.text.type_inference.guesses import is_canonical_float
from rowcall.sources.text.type_inference.value_classes import Trait

MOST_DISTINCT = 1000  # values, in a column whose values are counted

# An Arrow string view has 16 bytes. Four hold the text's size, and the rest the text itself if it fits.
_INLINE = 12
_INLINE_MASKS = np.array([(bytes(4) + b"\xff" * size).ljust(16, b"\0") for size in range(_INLINE + 1)], "V16")


class Length(DataType):
    """Asks for the number of characters in each field, and for proof that none starts like an `absent` word."""

    absent: tuple[str, ...] = ()


LENGTH = Length("integer", 32)


class NotPlain(Exception):
    """The `columns` hold values that this reader cannot convert, so they must be read as text."""

    def __init__(self, columns: list[int]) -> None:
        self.columns = columns


def can_convert(conversion: Conversion) -> bool:
    type = conversion.direct_cast or TEXT
    if type.is_exact:
        return type.bits <= 64 and type.precision <= 18
    return type in (DATE, DOUBLE) or (type.kind == "timestamp" and Trait.TIME in conversion.dates.traits)


def arrow_type(type: DataType) -> Any:
    if type.kind == "integer":
        return pa.int32() if type.bits == 32 else pa.int64()
    if type.kind == "decimal":
        return (pa.decimal32 if type.precision <= 9 else pa.decimal64)(type.precision, type.scale)
    others = {"date": pa.date32(), "timestamp": pa.timestamp("us"), "float": pa.float64(), "text": pa.string_view()}
    return others[type.kind]


def to_arrow(block: Block, columns: list[int], type: DataType, odd: set[int] | None = None) -> list[Any]:
    """An array of the type for each column. An empty field is null.

    An odd value raises `NotPlain`. Given the set `odd`, it is null instead, and its column is added to that set.
    """
    if isinstance(type, Length):
        values, sizes, invalid = _lengths(block, columns, type)
    else:
        values, sizes, invalid = _PARSERS.get(type.kind, digits.parse_numbers)(block, columns, type)
    present, wanted = sizes > 0, arrow_type(type)
    if (invalid := invalid & present).any():
        found = [columns[at] for at in np.flatnonzero(invalid.any(axis=1))]
        if odd is None or isinstance(type, Length):
            raise NotPlain(found)
        odd.update(found)
        present &= ~invalid
    validity = [None] * len(columns) if present.all() else np.packbits(present, axis=1, bitorder="little")
    values = np.ascontiguousarray(values, None if type.kind in ("text", "float") else f"i{wanted.byte_width}")
    text = [block.data] if type.kind == "text" else []
    return [_array(wanted, block.rows, *buffers, *text) for buffers in zip(validity, values, strict=True)]


def value_counts(block: Block, column: int) -> dict[str | None, int]:
    """How often each value occurs in a column that has few values, none of them longer than eight bytes."""
    _, sizes, heads = block.fields([column], "<u8")
    if sizes.max() > 8:
        raise NotPlain([column])
    heads |= digits.LAST_BYTES[::-1].take(sizes)  # pads each value with 0xFF, a byte that UTF-8 never uses
    keys, counts = np.unique(heads, return_counts=True)
    if len(keys) > MOST_DISTINCT:
        raise NotPlain([column])
    values = (key.rstrip(b"\xff").decode() or None for key in keys.view("V8").tolist())
    return dict(zip(values, counts.tolist(), strict=True))


def constant(number: int, rows: int) -> Any:
    return _array(pa.int32(), rows, None, np.full(rows, number, np.int32))


def copy(array: Any) -> Any:
    """An array to keep. The original would keep more alive: text points into its block, and columns share buffers."""
    return array.cast(pa.string()) if array.type == pa.string_view() else pa.concat_arrays([array])


def _array(type: Any, rows: int, *buffers: Any) -> Any:
    return pa.Array.from_buffers(type, rows, [None if each is None else pa.py_buffer(each) for each in buffers])


def _string_views(block: Block, columns: list[int], type: DataType) -> Parsed:
    starts, sizes, views = block.fields(columns, "V16", back=4)
    halves = views.view("<i8")
    halves &= _INLINE_MASKS.take(sizes, mode="clip").view("<i8")
    halves[:, 0::2] |= sizes
    if (is_long := sizes > _INLINE).any():  # its second half is the number of its buffer, 0, and its offset there
        halves[:, 1::2] = np.where(is_long, starts << 32, halves[:, 1::2])
    return Parsed(views, sizes, False)


def _lengths(block: Block, columns: list[int], type: Length) -> Parsed:
    starts, sizes, first_bytes = block.fields(columns, "u1")
    invalid = np.zeros(starts.shape, bool)
    prefixes = {word.encode()[:4] for word in type.absent}
    for first in {prefix[0] for prefix in prefixes}:
        if (is_candidate := first_bytes == first).any():
            heads = block.read_at(starts[is_candidate], "<u4")
            matches = [
                heads & (256 ** len(each) - 1) == int.from_bytes(each, "little")
                for each in prefixes
                if each[0] == first
            ]
            invalid[is_candidate] = np.any(matches, axis=0)
    if block.is_ascii:
        return Parsed(sizes, sizes, invalid)
    continuations = np.flatnonzero(block.data.view(np.int8) < -64)  # the bytes of each character after its first
    extra = continuations.searchsorted(starts + sizes) - continuations.searchsorted(starts)
    return Parsed(sizes - extra, sizes, invalid)


def _floats(block: Block, columns: list[int], type: DataType) -> Parsed:
    return Parsed(*map(np.stack, zip(*(_float_column(block, column) for column in columns), strict=True)))


def _float_column(block: Block, column: int) -> Parsed:
    """Arrow parses them, but accepts more than is plain. A quick test passes most, and the rest are tested singly."""
    texts = to_arrow(block, [column], TEXT)[0].cast(pa.string())
    offsets = np.frombuffer(texts.buffers()[1], np.int32, block.rows + 1)
    sizes, data = np.diff(offsets), np.frombuffer(texts.buffers()[2], np.uint8, offsets[-1])
    try:
        values = np.frombuffer(texts.cast(pa.float64()).buffers()[1], np.float64, block.rows)
    except pa.ArrowInvalid:
        return Parsed(np.zeros(block.rows), sizes, sizes > 0)
    doubtful = np.zeros(block.rows, bool)
    if len(data):
        is_negative = data.take(offsets[:-1], mode="clip") == ord("-")
        starts, length, magnitude = offsets[:-1] + is_negative, sizes - is_negative, np.abs(values)
        first, second, last = (data.take(at, mode="clip") - ord("0") for at in (starts, starts + 1, offsets[1:] - 1))
        has_leading_zero = (first == 0) & (second <= 9) & (length > 1)
        doubtful = (first > 9) | (last > 9) | has_leading_zero | ~(magnitude < 1e12)
        doubtful |= length - (magnitude < 1) - (magnitude < 0.1) - (magnitude < 0.01) > 18  # too many digits
        doubtful[offsets.searchsorted(np.flatnonzero(data > ord("9")), "right") - 1] = True  # an exponent, or a word
    rows = np.flatnonzero(doubtful & (sizes > 0))
    if len(rows) <= 16 + block.rows // 10:  # with more than that, DuckDB's SQL is faster
        doubtful[rows] = [not is_canonical_float(texts[row].as_py()) for row in rows.tolist()]
    return Parsed(values, sizes, doubtful)


_PARSERS: dict[str, Callable[[Block, list[int], DataType], Parsed]] = {
    "text": _string_views,
    "date": digits.parse_dates,
    "timestamp": digits.parse_timestamps,
    "float": _floats,
}
