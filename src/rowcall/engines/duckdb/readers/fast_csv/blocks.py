"""Finds the fields in a block of CSV lines with NumPy, many times faster than line by line.

All the lines must be regular: each has the right number of fields, is not empty, and has quotes only around whole
fields, with no line break inside. Anything else is left to the parsers that can say what is wrong with it.

Much of the work is done on bitmaps, which are arrays of 64-bit words with one bit for each byte of the block.
"""

import threading
from collections.abc import Iterator, Sequence
from io import BytesIO
from random import Random
from typing import Any, NamedTuple

import numpy as np

from rowcall.sources.text.csv.byte_scan import has_empty_row, has_header

BYTES = 6 * 2**20  # the size of a block

_MARGIN = 64  # zeros before and after the lines, so that 16 bytes can be read at either end of any field
_CHUNK = 2**18  # so many bytes fit in a core's own cache, along with the arrays that are made from them
_WINDOW_LINES = 4  # about how many lines a sample takes together
_NEWLINE, _RETURN, _QUOTE = b'\n\r"'

_per_thread = threading.local()


class Irregular(Exception):
    """The lines are not all regular."""


class Fields(NamedTuple):
    """The fields of some columns, without their quotes. Each array has a row for each column."""

    starts: Any
    sizes: Any
    heads: Any  # the first bytes of each field, as one value. They run on past the end of a short field.


def spans(path: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The start and end of each block. The first blocks are small, for the queries that want only a few rows."""
    size = BYTES // 64
    with open(path, "rb") as file:
        while start < end:
            size = min(2 * size + 1, BYTES)
            cut = file.seek(start + size)
            rest_of_line = file.readline(BYTES)
            if len(rest_of_line) == BYTES and rest_of_line[-1] != _NEWLINE:
                raise Irregular
            yield start, (start := min(cut + len(rest_of_line), end))


class Block:
    """Whole lines of a file. A thread must be done with one block before it makes the next, which reuses its memory.

    `data` holds the bytes, with each doubled quote made single. `separators[column, row]` is the position of the
    delimiter or newline before a field, and `separators[-1, row]` is that of the line's end.
    """

    def __init__(
        self,
        path: str,
        start: int,
        end: int,
        delimiter: int,
        width: int,
        header: Sequence[bytes] = (),
        share: float = 1,
        is_kept: bool = True,
    ) -> None:
        """With a `share`, it has only so many of the lines, at random. They must be known to be regular.

        If it `is_kept`, `data` is not reused, so that arrays of text can point into it.
        """
        self.data = data = _read(path, start, end, share, is_kept)
        self.is_ascii = bool(data.max() < 128)
        if not self.is_ascii:
            _check_utf8(data)
        newlines, returns, quotes, separators = _bitmaps(data, (_NEWLINE, _RETURN, _QUOTE, delimiter))
        has_returns, self._has_quotes = returns.any(), quotes.any()
        if has_returns and (_next_bytes(returns) & ~newlines).any():
            raise Irregular
        separators |= newlines
        doubled_quotes = _remove_quoted(separators, quotes, returns) if self._has_quotes else quotes
        self.rows = int(np.bitwise_count(newlines).sum()) - 1
        self.separators = _separator_table(separators, self.rows, width)

        before_lines = self.separators[0]
        if (data.take(before_lines) != _NEWLINE).any() or data[self.separators[-1, -1]] != _NEWLINE:
            raise Irregular  # one line has too many fields, and another too few
        first_bytes = data[1:].take(before_lines)
        if has_empty_row(first_bytes.tobytes(), data.data, bytes([delimiter])):
            raise Irregular
        if has_header(header, data, before_lines, first_bytes):
            raise Irregular

        if has_returns:
            self.separators[-1] -= data.take(self.separators[-1] - 1) == _RETURN
        if doubled_quotes.any():
            extra = _positions(doubled_quotes.view(np.uint8))
            self.data = np.delete(data, extra)
            self.separators -= np.searchsorted(extra, self.separators)

    def fields(self, columns: Sequence[int], dtype: str, back: int = 0) -> Fields:
        """Each head is a value of the `dtype`, which is u1, <u8 or V16. A V16 may start `back` bytes early."""
        first, count = columns[0], len(columns)
        if list(columns) == list(range(first, first + count)):  # neighbours can be sliced
            starts = self.separators[first : first + count] + 1
            sizes = self.separators[first + 1 : first + count + 1] - starts
        else:
            starts, sizes = self.separators[columns], self.separators[1:][columns]
            starts += 1
            sizes -= starts
        heads = self._heads(starts, sizes, dtype, back)
        if self._has_quotes:
            first_bytes = heads.view(np.uint8)[:, back::16] if dtype == "V16" else heads.astype(np.uint8)
            if (is_quoted := first_bytes == _QUOTE).any():
                starts += is_quoted
                sizes -= 2 * is_quoted
                heads = self._heads(starts, sizes, dtype, back)
        return Fields(starts, sizes, heads)

    def read_at(self, positions: Any, dtype: str) -> Any:
        """The value of the `dtype` whose bytes start at each position."""
        if dtype == "u1":
            return self.data.take(positions)
        overlapping = np.ndarray(len(self.data) - 15, dtype, self.data, strides=(1,))
        return overlapping[positions.ravel()].reshape(positions.shape)

    def _heads(self, starts: Any, sizes: Any, dtype: str, back: int) -> Any:
        if dtype != "<u8" or (longest := sizes.max()) > 2:
            return self.read_at(starts - back if back else starts, dtype)
        heads = self.data.take(starts).astype(np.uint16)  # for the shortest fields, a byte at a time is faster
        if longest == 2:
            heads |= self.data[1:].take(starts).astype(np.uint16) << 8
        return heads.astype(dtype)


def _read(path: str, start: int, end: int, share: float, is_kept: bool) -> Any:
    """The bytes, with a newline before and after them, and margins that make the length a multiple of 64."""
    with open(path, "rb", buffering=0) as file:
        file.seek(start)
        some = _some_lines(file.read(end - start), share, Random(start)) if share < 1 else b""
        last = _MARGIN + (len(some) or end - start)
        words = (last // 64 + 2) * 8
        data = (np.empty(words, np.int64) if is_kept else _reused_array("data", 1, words)[0]).view(np.uint8)
        data[:_MARGIN], data[last:] = 0, 0
        if (BytesIO(some) if some else file).readinto(data[_MARGIN:last].data) != last - _MARGIN:
            raise Irregular
    data[_MARGIN - 1] = _NEWLINE
    if data[last - 1] != _NEWLINE:
        data[last] = _NEWLINE
    return data


def _some_lines(text: bytes, share: float, chance: Random) -> bytes:
    """The first line, and those that start in some short windows. So a line's length does not affect its chance."""
    window = _WINDOW_LINES * min(len(text), _CHUNK // 16) // (text.count(b"\n", 0, _CHUNK // 16) + 1) + 1
    step, find = round(window / share), text.find
    starts = [at + int(chance.random() * (step - window)) for at in range(0, len(text), step)]
    first = text[: find(b"\n") + 1 or None]
    runs = ((find(b"\n", at) + 1, find(b"\n", at + window) + 1) for at in starts)
    return b"".join([first, *(text[begin:end] for begin, end in runs if begin)])


def _check_utf8(data: Any) -> None:
    try:
        str(data.data, "utf-8")
    except UnicodeDecodeError:
        raise Irregular from None


def _reused_array(name: str, rows: int, columns: int) -> Any:
    """This thread's array of that name, of 64-bit integers. Fresh memory for each block would cost page faults."""
    size = rows * columns
    if len(getattr(_per_thread, name, ())) <= size:
        setattr(_per_thread, name, np.empty(size + size // 8 + 1, np.int64))
    return getattr(_per_thread, name)[:size].reshape(rows, columns)


def _bitmaps(data: Any, wanted: Sequence[int]) -> Any:
    """A bitmap for each wanted byte, of where it occurs."""
    bitmaps = _reused_array("bitmaps", len(wanted), len(data) // 64).view(np.uint8)
    for start in range(0, len(data), _CHUNK):
        chunk, bits = data[start : start + _CHUNK], bitmaps[:, start // 8 : (start + _CHUNK) // 8]
        bits[:] = np.packbits(chunk == np.array(wanted, np.uint8)[:, None], axis=1, bitorder="little")
    return bitmaps.view("<u8")


def _next_bytes(bitmap: Any) -> Any:
    """The bitmap of the bytes that follow those of the given one."""
    shifted = bitmap << 1
    shifted[1:] |= bitmap[:-1] >> 63
    return shifted


def _remove_quoted(separators: Any, quotes: Any, returns: Any) -> Any:
    """Clear the separators that lie between quotes. Returns the bitmap of the second quote of each doubled one."""
    # A byte is inside quotes if an odd number of quotes come up to it: a running XOR, within words and then across.
    inside = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << shift
    inside[1:] ^= -np.bitwise_xor.accumulate(inside[:-1] >> 63)
    outside = ~inside
    separators &= outside
    opening, after_closing = quotes & inside, _next_bytes(quotes & outside)
    opens_mid_field = opening & ~(_next_bytes(separators) | after_closing)
    closes_mid_field = after_closing & ~(separators | returns | opening)
    if opens_mid_field.any() or closes_mid_field.any():
        raise Irregular
    return opening & after_closing


def _positions(bitmap_bytes: Any) -> Any:
    return np.flatnonzero(np.unpackbits(bitmap_bytes, bitorder="little").view(bool))


def _separator_table(bitmap: Any, rows: int, width: int) -> Any:
    """`Block.separators`, from their bitmap. It is filled a chunk at a time, with the whole lines of that chunk."""
    if np.bitwise_count(bitmap).sum() != rows * width + 1:
        raise Irregular
    table, bitmap_bytes = _reused_array("separators", width + 1, rows), bitmap.view(np.uint8)
    rows_done, line_start, step = 0, 0, _CHUNK // 8
    while rows_done < rows:
        at = line_start // 8
        positions = _positions(bitmap_bytes[at : at + step])
        positions = positions[positions.searchsorted(line_start % 8) :]
        if lines := max(len(positions) - 1, 0) // width:
            by_column = positions[: lines * width].reshape(lines, width).T
            np.add(by_column, 8 * at, out=table[:-1, rows_done : rows_done + lines])
            rows_done, line_start = rows_done + lines, 8 * at + int(positions[lines * width])
        else:
            step *= 2  # the line is longer than a chunk
    table[-1, :-1], table[-1, -1] = table[0, 1:], line_start
    return table
