"""`${NAME}` and `${NAME:-default}` in a suite's text."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from rowcall.base.errors import SuiteError

_MOST_DEPTH = 10
_START = re.compile(r"\$\{([A-Za-z_]\w*)(\}|:-)")
_MARK = re.compile(r"\$\$\{|\$\{|[{}]")
_SYNTAX_ERROR = "expected ${NAME} or ${NAME:-default} after ${. For the two characters themselves, write $${"


class UnsetVariable(SuiteError):
    """A variable that has no default is not in the environment."""


class Variable(NamedTuple):
    name: str
    default: "list[str | Variable] | None"
    written: str  # as it appears in the text, from `${` to `}`


def split(text: str, strict: bool = True) -> list[str | Variable]:
    """Split text into literal pieces and variables. Errors never quote the text, since it may be a password.

    Unless `strict`, a `${` that starts no variable counts as literal text.
    """
    return _parse(text, 0, 0, strict)[0]


def values(pieces: list[str | Variable]) -> Iterator[tuple[str, str]]:
    """For each piece, the name of its variable ("" for literal text) and its value.

    As in a shell, a default is used when the variable is unset or empty.
    """
    for piece in pieces:
        if isinstance(piece, str):
            yield "", piece
        elif piece.default is not None and not os.environ.get(piece.name):
            yield from values(piece.default)
        elif piece.name in os.environ:
            yield piece.name, os.environ[piece.name]
        else:
            raise UnsetVariable(f"the environment variable {piece.name} is not set")


def filled(text: str) -> str:
    return "".join(value for _, value in values(split(text)))


def _parse(text: str, at: int, depth: int, strict: bool = True) -> tuple[list[str | Variable], int]:
    """The pieces from `at` on, and where they end. A default ends at its own closing brace, so it may hold `{date}`."""
    if depth > _MOST_DEPTH:
        raise SuiteError(f"defaults may nest at most {_MOST_DEPTH} deep")
    pieces: list[str | Variable] = []
    open_braces = 0
    while mark := _MARK.search(text, at):
        pieces.append(text[at : mark.start()])
        at = mark.end()
        if start := _START.match(text, mark.start()):
            default, at = _parse(text, start.end(), depth + 1) if start[2] == ":-" else (None, start.end())
            pieces.append(Variable(start[1], default, text[mark.start() : at]))
        elif mark[0] == "${" and strict:
            raise SuiteError(_SYNTAX_ERROR)
        elif mark[0] == "}" and depth and not open_braces:
            return pieces, at
        else:
            open_braces += -1 if mark[0] == "}" else 1
            pieces.append(mark[0][-2:])
    if depth:
        raise SuiteError(_SYNTAX_ERROR)
    return [*pieces, text[at:]], len(text)
