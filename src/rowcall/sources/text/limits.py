"""How large a text file's parts may be."""

from rowcall.base.errors import SourceError

LINE_BYTES = 16 * 2**20
COLUMNS = 20_000
DEPTH = 64


def long_line(name: str, line: int) -> SourceError:
    return SourceError(f"line {line:,} of {name} is longer than the limit of {LINE_BYTES // 2**20} MiB")


def too_deep(name: object) -> SourceError:
    return SourceError(f"{name} is nested deeper than the limit of {DEPTH} levels")


def check_columns(name: object, count: int) -> None:
    if count > COLUMNS:
        raise SourceError(f"{name} has {count:,} columns, more than the limit of {COLUMNS:,}")
