"""One quick pass over the bytes of a delimited file, for what a strict parser does not tell."""

import re
from itertools import pairwise
from typing import NamedTuple

from rowcall.sources.scratch import for_each

_BLOCK = 2**20
_WORTH_NUMPY = 2**25


class Scanned(NamedTuple):
    lines: int  # 0 when a row is empty or a line is very long, so that the file needs a closer look
    may_end_empty: bool = True  # whether the last field of some line may be empty


def scan_lines(path: str, start: int, end: int, delimiter: bytes) -> Scanned:
    """Of the bytes from the start of one line to the end of another's text."""
    large = end - start > _WORTH_NUMPY
    cuts = [start, end]
    if large:
        with open(path, "rb") as file:
            middle = file.seek((start + end) // 2)
            if (line := file.readline(min(_BLOCK, end - middle))).endswith(b"\n"):
                cuts.insert(1, middle + len(line))
    halves = for_each(lambda span: _scan(path, *span, delimiter, large), list(pairwise(cuts)))
    lines = [half.lines for half in halves]
    return Scanned(sum(lines) if all(lines) else 0, any(half.may_end_empty for half in halves))


def _scan(path: str, start: int, end: int, delimiter: bytes, large: bool) -> Scanned:
    lines, may_end_empty = 0, not large
    with open(path, "rb") as file:
        while start < end:
            # A block starts with a line feed and ends with one.
            file.seek(max(start - 1, 0))
            block = (b"" if start else b"\n") + file.read(min(end - start, _BLOCK) + bool(start))
            if start + _BLOCK >= end and not block.endswith(b"\n"):
                block += b"\n"
            if (size := block.rfind(b"\n")) <= 0:
                return Scanned(0)
            start += size
            if large:
                firsts, ends_empty = _edges(block, delimiter[-1])
                lines, may_end_empty = lines + len(firsts), may_end_empty or ends_empty
            else:
                firsts, lines = b"\n", lines + block.count(b"\n") - 1
            if has_empty_row(firsts, block, delimiter):
                return Scanned(0)
    return Scanned(lines, may_end_empty)


def has_empty_row(firsts: bytes, block: bytes | memoryview, delimiter: bytes) -> bool:
    """Whether a line between line feeds may be empty. `firsts` holds the first byte of each."""
    blank = b' \t"\r' + delimiter
    return firsts.translate(None, blank + b"\n") != firsts and bool(re.search(b"\n[%s]*+\n" % re.escape(blank), block))


def _edges(block: bytes, delimiter: int) -> tuple[bytes, bool]:
    """The first byte of each line between line feeds, and whether any line may end with an empty field."""
    import numpy as np

    data = np.frombuffer(block, np.uint8)
    feeds = np.flatnonzero(data == ord("\n"))
    ends = feeds[1:] - 1
    ends -= data[ends] == ord("\r")
    last, quoted = data[ends], data[ends - 1] == ord('"')
    empty = (last == delimiter) | (last == ord(" ")) | (quoted & (last == ord('"')))
    return data[feeds[:-1] + 1].tobytes(), bool(empty.any())
