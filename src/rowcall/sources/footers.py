"""Tells which Parquet files have one schema, from the bytes of their footers alone.

A footer is in Thrift's compact encoding, and starts with the format's version and the schema.
"""

import os
from collections.abc import Sequence

_TAIL = 2**12
_STOP, _BYTE, _I32, _I64, _BINARY, _LIST, _STRUCT = 0, 3, 5, 6, 8, 9, 12
_NEXT_FIELD = 1 << 4
_DEEPEST = 8


def by_schema(paths: Sequence[str]) -> list[list[int]]:
    """The places of files whose schemas are written alike. A file that cannot be made out stands alone."""
    groups: dict[bytes | int, list[int]] = {}
    schema = b""
    for number, path in enumerate(paths):
        footer = _footer(path)
        if not (schema and footer.startswith(schema)):
            schema = schema_bytes(footer)
        groups.setdefault(schema or number, []).append(number)
    return list(groups.values())


def schema_bytes(footer: bytes) -> bytes:
    """The start of a footer, up to the end of its schema. Empty if it does not start in the usual way."""
    end = 0
    try:
        for type in (_I32, _LIST):
            if footer[end] != _NEXT_FIELD | type:
                return b""
            end = _skip(footer, end + 1, type, 0)
    except (IndexError, ValueError):
        return b""
    return footer[:end] if end < len(footer) else b""


def _footer(path: str) -> bytes:
    try:
        file = os.open(path, os.O_RDONLY)
        try:
            size = os.lseek(file, 0, os.SEEK_END)
            tail = os.pread(file, _TAIL, max(size - _TAIL, 0))
            length = int.from_bytes(tail[-8:-4], "little")
            if tail[-4:] != b"PAR1" or length + 8 > size:
                return b""
            return tail[-8 - length : -8] if length + 8 <= _TAIL else os.pread(file, length, size - 8 - length)
        finally:
            os.close(file)
    except OSError:
        return b""


def _skip(data: bytes, at: int, type: int, depth: int) -> int:
    """Where a value ends. Only the types that a schema holds are known; below `_BYTE` are a field's true and false."""
    if _STOP < type <= _BYTE:
        return at + (type == _BYTE)
    if _BYTE < type <= _I64:
        return _number(data, at)[1]
    if type == _BINARY:
        return sum(_number(data, at))
    if type == _LIST and not depth and data[at] & 15 == _STRUCT:
        count, at = (data[at] >> 4, at + 1) if data[at] >> 4 < 15 else _number(data, at + 1)
        for _ in range(count):
            at = _skip(data, at, _STRUCT, 1)
        return at
    if type != _STRUCT or depth > _DEEPEST:
        raise ValueError
    while (head := data[at]) != _STOP:
        at = at + 1 if head >> 4 else _number(data, at + 1)[1]  # the field's number is written out if it is far on
        at = _skip(data, at, head & 15, depth + 1)
    return at + 1


def _number(data: bytes, at: int) -> tuple[int, int]:
    """A number of seven bits a byte, and where it ends."""
    value = 0
    for size in range(10):
        value |= (data[at + size] & 127) << 7 * size
        if data[at + size] < 128:
            return value, at + size + 1
    raise ValueError
