"""One quick pass over the bytes of a delimited file, for what a strict parser does not tell."""

import re
from typing import BinaryIO, NamedTuple

_BLOCK = 2**19
_WORTH_NUMPY = 2**25


class Scanned(NamedTuple):
    lines: int  # 0 when a row is empty or a line is very long, so that the file needs a closer look
    may_end_empty: bool = True  # whether the last field of some line may be empty


def scan_lines(file: BinaryIO, size: int, delimiter: bytes) -> Scanned:
    """Of the next `size` bytes, which end with the last line's text."""
    blank = b' \t"\r' + delimiter
    empty_row = re.compile(b"\n[%s]*+\n" % re.escape(blank))
    large = size > _WORTH_NUMPY
    lines, may_end_empty = 0, not large
    while size > 0 and (block := file.read(min(size, _BLOCK))):
        rest = file.readline(min(size - len(block), _BLOCK))
        size -= len(block) + len(rest)
        if size and not rest.endswith(b"\n"):
            return Scanned(0)
        block = b"".join((b"\n", block, rest, b"" if size else b"\n"))
        if large:
            firsts, ends_empty = _edges(block, delimiter[-1])
            lines, may_end_empty = lines + len(firsts), may_end_empty or ends_empty
        else:
            firsts, lines = b"\n", lines + block.count(b"\n") - 1
        if firsts.translate(None, blank + b"\n") != firsts and empty_row.search(block):
            return Scanned(0)
    return Scanned(lines, may_end_empty)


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
