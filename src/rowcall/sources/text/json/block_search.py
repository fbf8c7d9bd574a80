"""Tests whole blocks of lines against the pattern of a record, which spares splitting and parsing them."""

from array import array
from functools import partial
from itertools import groupby, pairwise

import pyarrow as pa
import pyarrow.compute as pc

from rowcall.sources import storage
from rowcall.sources.text import limits
from rowcall.sources.working_copies import for_each

Span = tuple[int, int]

_BLOCK = 2**16
_SEARCH = limits.LINE_BYTES // 2  # it is large because Arrow compiles the pattern anew for each search


def matching_spans(path: str, size: int, pattern: str, threads: int) -> list[Span]:
    """Some parts of a file, in order, in which every line matches and ends with a line break."""
    starts = [0]
    with storage.open_file(path) as file:
        while starts[-1] + _SEARCH < size:
            file.seek(starts[-1] + _SEARCH)
            if len(file.readline(limits.LINE_BYTES // 2)) == limits.LINE_BYTES // 2:
                return []  # the line may be over the limit
            starts.append(file.tell())
    search = partial(_search, path, rf"\A(?:{pattern}\r?\n)*\z")
    return [span for found in for_each(search, list(pairwise([*starts, size])), threads=threads) for span in found]


def _search(path: str, pattern: str, span: Span) -> list[Span]:
    start, end = span
    with storage.open_file(path) as file:
        file.seek(start)
        text = file.read(end - start)
    offsets = array("i", [0])
    while offsets[-1] < len(text):
        offsets.append(text.find(b"\n", offsets[-1] + _BLOCK) + 1 or len(text))
    blocks = pa.Array.from_buffers(pa.binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(text)])
    try:
        blocks.view(pa.string()).validate(full=True)
    except pa.ArrowInvalid:  # it is not UTF-8
        return []
    matches = pc.match_substring_regex(blocks, pattern).to_pylist()
    runs = [list(run) for match, run in groupby(range(len(matches)), matches.__getitem__) if match]
    return [(start + offsets[run[0]], start + offsets[run[-1] + 1]) for run in runs]
