"""Reads a Java regular expression into a tree."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rowcall.base.errors import CheckError
from rowcall.base.wording import show
from rowcall.sparksql.errors import Unsupported

MAX_LENGTH = 20_000
MAX_DEPTH = 50
LAST = 0x10FFFF


class Chars(NamedTuple):
    """Matches one character in some ranges and Unicode properties (in RE2's syntax), or one outside them."""

    ranges: tuple[tuple[int, int], ...]
    properties: str = ""
    negated: bool = False  # only ever set along with properties


class Anchor(NamedTuple):
    kind: str  # start, end, dollar (the end, or before a final line break), b, B, line_start or line_end


class Group(NamedTuple):
    branches: "tuple[tuple[Node, ...], ...]"
    kind: str = ":"  # what follows "(?", or "" when it captures


class Repeat(NamedTuple):
    node: "Node"
    least: int
    most: int | None
    lazy: bool = False

    @property
    def quantifier(self) -> str:
        """Such as `+`, `{2,5}` or `*?`."""
        braces = f"{{{self.least},{'' if self.most is None else self.most}}}"
        return {"{0,}": "*", "{1,}": "+", "{0,1}": "?"}.get(braces, braces) + "?" * self.lazy


Node = Chars | Anchor | Group | Repeat


def chars(ranges: Iterable[tuple[int, int]], properties: str = "") -> Chars:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return Chars(tuple(merged), properties)


def spans(pairs: str) -> Chars:
    """`spans("azAZ")` is `[a-zA-Z]`."""
    return chars(zip(map(ord, pairs[::2]), map(ord, pairs[1::2]), strict=True))


def complement(of: Chars) -> Chars:
    if of.properties:
        return of._replace(negated=not of.negated)
    edges = [-1, *(edge for pair in of.ranges for edge in pair), LAST + 1]
    return chars((low + 1, high - 1) for low, high in zip(edges[::2], edges[1::2], strict=True) if high - low > 1)


def intersection(left: Chars, right: Chars) -> Chars:
    return complement(chars(complement(left).ranges + complement(right).ranges))


def walk(node: Node) -> Iterator[Node]:
    yield node
    if isinstance(node, Repeat):
        yield from walk(node.node)
    elif isinstance(node, Group):
        for branch in node.branches:
            for item in branch:
                yield from walk(item)


def may_be_empty(node: Node) -> bool:
    if isinstance(node, Group):
        return node.kind not in ("", ":") or any(all(map(may_be_empty, branch)) for branch in node.branches)
    if isinstance(node, Repeat):
        return node.least == 0 or may_be_empty(node.node)
    return isinstance(node, Anchor)


def is_word(node: Node, end: int) -> bool:
    """Whether whatever the node matches has an ASCII word character at that end."""
    if isinstance(node, Chars):
        return not node.properties and intersection(node, WORD) == node
    if isinstance(node, Repeat):
        return node.least > 0 and is_word(node.node, end)
    return (
        isinstance(node, Group)
        and node.kind in ("", ":")
        and all(branch and is_word(branch[end], end) for branch in node.branches)
    )


ANY = Chars(((0, LAST),))
BREAKS = spans("\n\n\r\r\x85\x85\u2028\u2029")
FINAL_BREAK = Group(((spans("\r\r"), spans("\n\n")), (BREAKS,), ()))  # what may follow `$`
WORD = spans("azAZ09__")
_CLASSES = {
    "d": "09", "w": "azAZ09__", "s": "\t\r  ", "v": "\n\r\x85\x85\u2028\u2029",
    "h": "\t\t  \xa0\xa0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000",
}  # fmt: skip
_POSIX = {
    "Lower": "az", "Upper": "AZ", "ASCII": "\0\x7f", "Alpha": "azAZ", "Digit": "09", "Alnum": "azAZ09",
    "Punct": "!/:@[`{~", "Graph": "!~", "Print": " ~", "Blank": "\t\t  ", "Cntrl": "\0\x1f\x7f\x7f",
    "XDigit": "09afAF", "Space": "\t\r  ",
}  # fmt: skip
_CATEGORY = r"(?:Is|gc=)?(L[ultmo]?|M[nce]?|N[dlo]?|P[cdseifo]?|S[mcko]?|Z[slp]?|C[cfo])"
_SCRIPT = r"(?:Is|sc=|script=)(Latin|Greek|Cyrillic|Han|Hiragana|Katakana|Hangul|Arabic|Hebrew|Thai|Devanagari)"
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "a": "\a", "e": "\x1b"}
_ANCHORS = {"A": "start", "z": "end", "Z": "dollar", "b": "b", "B": "B"}


def parse(pattern: str, references: bool = False) -> Group:
    r"""The pattern as a group that does not capture. With `references`, a back-reference \1 is `Anchor("1")`."""
    if len(pattern) > MAX_LENGTH:
        raise CheckError(f"the pattern has {len(pattern):,} characters; the limit is {MAX_LENGTH:,}")
    reader = _Reader(pattern, references)
    tree = reader.group(":", 0)
    if reader.position < len(reader.text):
        raise reader.invalid('a ")" closes nothing')
    return tree


def _unquote(found: re.Match[str]) -> str:
    return found[0] if found[1] is None else "".join(f"\\x{{{ord(char):x}}}" for char in found[1])


class _Reader:
    def __init__(self, pattern: str, references: bool) -> None:
        self.pattern, self.references = pattern, references
        self.text = re.sub(r"(?s)\\Q(.*?)(?:\\E|\Z)|\\.", _unquote, pattern)
        self.position = 0
        self.flags: set[str] = set()
        self.names: set[str] = set()

    def invalid(self, why: str) -> CheckError:
        return CheckError(f"the pattern {show(self.pattern)} is not valid: {why}")

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(pattern, re.DOTALL | re.ASCII).match(self.text, self.position):
            self.position = found.end()
        return found

    def next(self, missing: str) -> str:
        if self.position == len(self.text):
            raise self.invalid(missing)
        self.position += 1
        return self.text[self.position - 1]

    def group(self, kind: str, depth: int) -> Group:
        if depth > MAX_DEPTH:
            raise CheckError(f"the pattern nests more than {MAX_DEPTH} groups deep")
        branches: list[list[Node]] = [[]]
        while self.position < len(self.text) and self.text[self.position] != ")":
            if self.take(r"\|"):
                branches.append([])
            elif found := self.take(r"\(\?([a-zA-Z]*)(?:-([a-zA-Z]*))?\)"):
                self.set_flags(found)
            else:
                branches[-1].append(self.repeated(self.atom(depth)))
        return Group(tuple(map(tuple, branches)), kind)

    def set_flags(self, found: re.Match[str]) -> None:
        if unknown := set(found[1] + (found[2] or "")) - set("idmsuxU"):
            raise self.invalid(f'there is no flag "{min(unknown)}"')
        if others := set(found[1]) - set("ims"):
            raise Unsupported(f"the flag (?{min(others)}) in a pattern")
        self.flags = (self.flags | set(found[1])) - set(found[2] or "")

    def atom(self, depth: int) -> Node:
        match char := self.next("it ends early"):
            case "(":
                return self.bracketed(depth)
            case "[":
                return self.char_class(depth)
            case ".":
                return ANY if "s" in self.flags else complement(BREAKS)
            case "^":
                return Anchor("line_start" if "m" in self.flags else "start")
            case "$":
                return Anchor("line_end" if "m" in self.flags else "dollar")
            case "*" | "+" | "?" | "{":
                if char == "{" and self.take(r"\d+(,\d*)?\}"):
                    raise Unsupported("a count {…} that follows no character or group in a pattern")
                raise self.invalid(f'"{char}" has nothing to repeat')
            case "\\":
                if found := self.take(r"[AzZB]|b(?!\{g)"):
                    return Anchor(_ANCHORS[found[0]])
                if self.references and "i" not in self.flags and (found := self.take(r"[1-9](?!\d)")):
                    return Anchor(found[0])
                if self.take(r"R(?![*+?{])"):
                    return Group(((spans("\r\r"), spans("\n\n")), (spans(_CLASSES["v"]),)))
                item = self.escape()
                return item if isinstance(item, Chars) else self.with_case(item, item)
        return self.with_case(ord(char), ord(char))

    def bracketed(self, depth: int) -> Group:
        outer, kind = self.flags, ""
        if found := self.take(r"\?(<?[=!])"):
            kind = found[1]
        elif found := self.take(r"\?<([a-zA-Z][a-zA-Z0-9]*)>"):
            if found[1] in self.names:
                raise self.invalid(f'two groups are named "{found[1]}"')
            self.names.add(found[1])
        elif found := self.take(r"\?([a-zA-Z]*)(?:-([a-zA-Z]*))?:"):
            self.set_flags(found)
            kind = ":"
        elif self.take(r"\?>"):
            raise Unsupported("an atomic group (?>…) in a pattern")
        elif self.take(r"\?"):
            raise self.invalid('Java has no such group after "(?"; a named group is written (?<name>…)')
        group = self.group(kind, depth + 1)
        self.next('a "(" is never closed')
        self.flags = outer
        return group

    def repeated(self, node: Node) -> Node:
        found = self.take(r"(?:([*+?])|\{(\d{1,9})(,?)(\d{0,9})\})([?+]?)")
        if not found:
            return node
        if found[5] == "+":
            raise Unsupported(f"the possessive quantifier {found[0]} in a pattern")
        if found[1]:
            return Repeat(node, int(found[1] == "+"), 1 if found[1] == "?" else None, bool(found[5]))
        least = int(found[2])
        most = int(found[4]) if found[4] else None if found[3] else least
        if most is not None and most < least:
            raise self.invalid(f"{found[0]} counts backwards")
        return Repeat(node, least, most, bool(found[5]))

    def with_case(self, low: int, high: int) -> Chars:
        """A range of characters. Java's (?i) folds ASCII letters only."""
        if 0xD800 <= low <= 0xDFFF or 0xD800 <= high <= 0xDFFF:
            raise Unsupported("half of a surrogate pair in a pattern")
        ranges = [(low, high)]
        if "i" in self.flags:
            ranges += [
                (code ^ 32, code ^ 32) for code in range(max(low, 65), min(high, 122) + 1) if chr(code).isalpha()
            ]
        return chars(ranges)

    def escape(self) -> Chars | int:
        if found := self.take(r"u([dD][89abAB][\da-fA-F]{2})\\u([dD][c-fC-F][\da-fA-F]{2})"):
            return ord(bytes.fromhex(found[1] + found[2]).decode("utf-16-be"))
        if found := self.take(r"x([\da-fA-F]{2})|u([\da-fA-F]{4})|x\{0*((?:10|[\da-fA-F])?[\da-fA-F]{1,4})\}"):
            return int(found[1] or found[2] or found[3], 16)
        if found := self.take(r"0([0-3][0-7]{2}|[0-7]{1,2})"):
            return int(found[1], 8)
        if found := self.take(r"c([@-_])"):
            return ord(found[1]) ^ 64
        if found := self.take(r"([pP])(?:\{([^}]*)\}|(\w))"):
            named = self.named_class(found[2] or found[3] or "")
            if found[1] == "p":
                return named
            return Chars((), named.properties.replace("\\p", "\\P")) if named.properties else complement(named)
        char = self.next("it ends with a backslash")
        if not (char.isascii() and char.isalnum()) or char in _CONTROLS:
            return ord(_CONTROLS.get(char, char))
        if pairs := _CLASSES.get(char.lower()):
            return spans(pairs) if char.islower() else complement(spans(pairs))
        if char in "123456789k":
            raise Unsupported(f"the back-reference \\{char} in a pattern")
        if char in "GRXNbc":
            raise Unsupported(f"\\{char} in a pattern")
        raise self.invalid(f"Java has no such escape as \\{char} here")

    def named_class(self, name: str) -> Chars:
        folded = "i" in self.flags
        if name in _POSIX:
            return spans(_POSIX["Alpha" if folded and name in ("Lower", "Upper") else name])
        found = re.fullmatch(_CATEGORY, "L" if name == "IsLetter" else name) or re.fullmatch(_SCRIPT, name)
        if not found or (folded and found[1] in ("Lu", "Ll", "Lt")):
            raise Unsupported(f"the class \\p{{{name}}} in a pattern")
        return Chars((), f"\\p{{{found[1]}}}")

    def char_class(self, depth: int) -> Chars:
        if depth > MAX_DEPTH:
            raise CheckError(f"the pattern nests more than {MAX_DEPTH} classes deep")
        negated = self.take(r"\^")
        sides: list[list[Chars]] = [[]]
        while sides == [[]] or not self.take(r"\]"):
            if self.take("&&"):
                sides.append([])
            else:
                sides[-1].append(self.char_class(depth + 1) if self.take(r"\[") else self.char_range())
        items = [item for side in sides for item in side]
        if any(item.negated for item in items) or (len(sides) > 1 and any(item.properties for item in items)):
            raise Unsupported("a Unicode property in an intersection or a negated inner class of a pattern")
        if not all(sides) or any(side[0] == spans("&&") or len(side) > 1 for side in sides[1:]):
            raise Unsupported("an intersection in a pattern other than [class&&[class]]")
        whole, *others = (
            chars((pair for item in side for pair in item.ranges), "".join(item.properties for item in side))
            for side in sides
        )
        for other in others:
            whole = intersection(whole, other)
        return complement(whole) if negated else whole

    def char_range(self) -> Chars:
        low = self.member()
        if isinstance(low, Chars):
            return low
        high = self.member() if self.take(r"-(?![\[\]])") else low
        if isinstance(high, Chars) or high < low:
            raise self.invalid("a range in [...] runs backwards or ends in a class")
        return self.with_case(low, high)

    def member(self) -> Chars | int:
        char = self.next('a "[" is never closed')
        return self.escape() if char == "\\" else ord(char)
