"""Finds the fields of a block of regular delimited lines with NumPy, many times faster than line by line.

A regular line has all its fields and no more, is not empty, and has quotes only around whole fields, with no line
break inside. Anything else is left to the parsers that can say what is wrong with it.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rowcall.sources.text.scan import has_empty_row

BYTES = 2**22
MARGIN = 64  # the bytes before and after the lines, so that a word can be read at either end of any field

_FEED, _RETURN, _QUOTE = b'\n\r"'


class Irregular(Exception):
    """The lines are not all regular."""


def spans(path: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Stretches of whole lines."""
    with open(path, "rb") as file:
        while start < end:
            cut = file.seek(start + BYTES)
            rest = file.readline(BYTES)
            if len(rest) == BYTES and rest[-1] != _FEED:
                raise Irregular
            yield start, (start := min(cut + len(rest), end))


class Block:
    """`data` holds the lines, with each doubled quote made single."""

    def __init__(self, path: str, start: int, end: int, delimiter: int, width: int) -> None:
        self.data = data = _lines(path, start, end)
        self.is_ascii = bool(data.max() < 128)
        if not self.is_ascii:
            _check_utf8(data)
        feeds, returns, quotes = (_bits(data == byte) for byte in (_FEED, _RETURN, _QUOTE))
        breaks = feeds | _bits(data == delimiter)
        self._has_returns, self._has_quotes = bool(returns.any()), bool(quotes.any())
        if self._has_returns and (_moved_on(returns) & ~feeds).any():
            raise Irregular
        doubled = _skip_quoted(breaks, quotes, returns) if self._has_quotes else quotes
        self._breaks = _places(breaks)  # the first is the line feed before the first line
        self.rows = int(np.bitwise_count(feeds).sum()) - 1
        ends = self._breaks[::width]
        if len(self._breaks) != self.rows * width + 1 or (data.take(ends) != _FEED).any():
            raise Irregular
        if has_empty_row(data.take(ends[:-1] + 1).tobytes(), data.data, bytes([delimiter])):
            raise Irregular
        if doubled.any():
            extra = _places(doubled)
            self.data = np.delete(data, extra)
            self._breaks -= np.searchsorted(extra, self._breaks)

    def fields(self, columns: Sequence[int], type: str, back: int = 0) -> tuple[Any, Any, Any]:
        """For each row and column: where the field starts, its size, and its head. Quotes are no part of it.

        The head is the value of that NumPy type whose bytes begin `back` bytes before the field.
        """
        starts = self._breaks[:-1].reshape(self.rows, -1).take(columns, axis=1)
        sizes = self._breaks[1:].reshape(self.rows, -1).take(columns, axis=1)
        if self._has_returns:
            sizes -= self.data.take(sizes - 1) == _RETURN
        starts += 1
        sizes -= starts
        heads = self.at(starts - back if back else starts, type)
        if self._has_quotes and (quoted := heads.view(np.uint8)[:, back :: heads.itemsize] == _QUOTE).any():
            starts += quoted
            sizes -= 2 * quoted
            heads = self.at(starts - back, type)
        return starts, sizes, heads

    def at(self, places: Any, type: str) -> Any:
        """The value of that NumPy type whose bytes start at each place."""
        if type == "u1":
            return self.data.take(places)
        return np.ndarray(len(self.data) - 15, type, self.data, strides=(1,))[places.ravel()].reshape(places.shape)


def _lines(path: str, start: int, end: int) -> Any:
    """The bytes, between line feeds, and with margins of zeros up to a multiple of 64."""
    last = MARGIN + end - start
    data = np.empty((last // 64 + 2) * 64, np.uint8)
    data[:MARGIN], data[last:] = 0, 0
    with open(path, "rb", buffering=0) as file:
        file.seek(start)
        if file.readinto(data[MARGIN:last].data) != end - start:
            raise Irregular
    data[MARGIN - 1] = data[last - (data[last - 1] == _FEED)] = _FEED
    return data


def _check_utf8(data: Any) -> None:
    try:
        str(data.data, "utf-8")
    except UnicodeDecodeError:
        raise Irregular from None


def _skip_quoted(breaks: Any, quotes: Any, returns: Any) -> Any:
    """Take what lies between quotes out of the `breaks`. Returns the second quote of each doubled one."""
    inside = quotes.copy()  # becomes: whether an odd number of quotes lie up to here
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << shift
    inside[1:] ^= -np.bitwise_xor.accumulate(inside[:-1] >> 63)
    breaks &= ~inside
    opening, after_closing = quotes & inside, _moved_on(quotes & ~inside)
    if (opening & ~(_moved_on(breaks) | after_closing)).any() or (after_closing & ~(breaks | returns | opening)).any():
        raise Irregular
    return opening & after_closing


def _bits(flags: Any) -> Any:
    return np.packbits(flags, bitorder="little").view("<u8")


def _moved_on(bits: Any) -> Any:
    """The flag of each byte, given to the next byte."""
    moved = bits << 1
    moved[1:] |= bits[:-1] >> 63
    return moved


def _places(bits: Any) -> Any:
    return np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool))
