"""Patterns of ECMA-262, in Java's syntax."""

import re

_SPACE = r"\s\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_PART = re.compile(r"(?s)\[\^?(?:\\.|[^\]\\])*\]|\\[pP]\{[^}]*\}|\\u\{|\\.|\{\d+(?:,\d*)?\}|.")
_ANYWHERE = {r"\v": r"\x0b", r"\0": r"\x00", "\\u{": "\\x{"}
_OUTSIDE = _ANYWHERE | {
    "$": r"\z", r"\s": f"[{_SPACE}]", r"\S": f"[^{_SPACE}]", "[^]": r"[\s\S]", "[]": r"[^\s\S]", "{": r"\{",
}  # fmt: skip
_INSIDE = _ANYWHERE | {r"\s": _SPACE, r"\b": r"\x08", "[": r"\[", "&": r"\&"}


def in_java(pattern: str) -> str:
    """The two differ most in `$`, which Java lets match before a last line break, and in `\\s`."""

    def changed(found: re.Match[str]) -> str:
        part = found[0]
        if part in _OUTSIDE or not part.startswith("["):
            return _OUTSIDE.get(part, part)
        return "[" + re.sub(r"(?s)\\u\{|\\.|.", lambda each: _INSIDE.get(each[0], each[0]), part[1:])

    return _PART.sub(changed, pattern)
