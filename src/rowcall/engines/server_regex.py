"""Java regular expressions, written in the small syntax on which all servers' engines agree.

Every class becomes a list of code points and every flag is applied beforehand, so no locale or default can change it.
"""

import re
import unicodedata
from typing import NamedTuple

from rowcall.sparksql.errors import Unsupported
from rowcall.sparksql.regex_syntax import (
    FINAL_BREAK,
    LAST,
    Anchor,
    Chars,
    Group,
    Node,
    Repeat,
    chars,
    complement,
    intersection,
    may_be_empty,
    parse,
    spans,
    walk,
)

_MAX_COUNT, _MAX_REPEAT = 255, 1000  # in one pair of braces, which is POSIX's limit, and in nested ones
_SURROGATES = Chars(((0xD800, 0xDFFF),))


class RegexSyntax(NamedTuple):
    """The default suits RE2, Java and PCRE."""

    code_point: str = r"\x{{{0:x}}}"  # a format for any character's number
    start: str = r"\A"
    end: str = r"\z"
    has_properties: bool = True  # whether it knows Unicode's categories, such as \p{Lu}


def server_regex(pattern: str, whole: bool, syntax: RegexSyntax, only_ascii: bool = False) -> str:
    """A pattern to search for. Raises Unsupported for lookarounds, word boundaries and anchors of lines."""
    tree = parse(pattern)
    may_end_in_return = any(isinstance(node, Chars) and _may_be_return(node) for node in walk(tree))

    def spell(node: Node, times: int, is_last: bool) -> str:
        if isinstance(node, Chars):
            return _class(node, syntax, only_ascii)
        if node in (Anchor("start"), Anchor("end")):
            return syntax.start if node == Anchor("start") else syntax.end
        if node == Anchor("dollar") and is_last and (whole or not may_end_in_return):
            return syntax.end if whole else spell(FINAL_BREAK, times, False) + syntax.end
        if isinstance(node, Repeat) and not isinstance(node.node, Anchor):
            count = max(node.most or node.least, 1)
            if count <= _MAX_COUNT and times * count <= _MAX_REPEAT and (count < 2 or not may_be_empty(node.node)):
                return spell(node.node, times * count, False) + node.quantifier
        if isinstance(node, Group) and node.kind in ("", ":"):
            branches = (
                "".join(spell(item, times, is_last and i == len(branch)) for i, item in enumerate(branch, 1))
                for branch in node.branches
            )
            return f"(?:{'|'.join(branches)})"
        raise Unsupported("this pattern")

    return syntax.start + spell(tree, 1, True) + syntax.end if whole else spell(tree, 1, True)


def _may_be_return(node: Chars) -> bool:
    return bool(intersection(_in_ascii(node), spans("\r\r")).ranges)


def _in_ascii(node: Chars) -> Chars:
    """A class without properties that has the same ASCII characters."""
    codes = list(node.ranges)
    for mark, name in re.findall(r"\\([pP])\{(\w+)\}", node.properties):
        codes += [(code, code) for code in range(128) if _has_property(chr(code), name) == (mark == "p")]
    return complement(chars(codes)) if node.negated else chars(codes)


def _has_property(character: str, name: str) -> bool:
    return character.isalpha() if name == "Latin" else unicodedata.category(character).startswith(name)


def _class(node: Chars, syntax: RegexSyntax, only_ascii: bool) -> str:
    def one(code: int) -> str:
        return chr(code) if code < 128 and chr(code).isalnum() else syntax.code_point.format(code)

    if node.properties and only_ascii:
        node = _in_ascii(node)
    if node.properties and not (syntax.has_properties and re.fullmatch(r"(\\[pP]\{\w\w?\})+", node.properties)):
        raise Unsupported("a Unicode property")
    if not node.properties and node.ranges and node.ranges[0][0] > 0 and node.ranges[-1][1] == LAST:
        node = complement(node)._replace(negated=True)
    ranges = intersection(Chars(node.ranges), complement(_SURROGATES)).ranges
    if not (ranges or node.properties):
        raise Unsupported("an empty class")
    body = "".join(one(low) if low == high else f"{one(low)}-{one(high)}" for low, high in ranges) + node.properties
    return body if body.isalnum() and len(body) == 1 and not node.negated else f"[{'^' * node.negated}{body}]"
