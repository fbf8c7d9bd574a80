"""Java regular expressions, with Java's meaning, on DuckDB's RE2."""

from collections.abc import Sequence

from rowcall.engines.duckdb.translator.quoting import quote, refusal
from rowcall.sparksql.errors import Unsupported
from rowcall.sparksql.regex_syntax import (
    BREAKS,
    FINAL_BREAK,
    LAST,
    Anchor,
    Chars,
    Group,
    Node,
    Repeat,
    complement,
    intersection,
    is_word,
    may_be_empty,
    parse,
    spans,
    walk,
)

MAX_REPEAT = 1000
LINE_BREAK = r"(?:\r\n|[\n\r\x{85}\x{2028}\x{2029}])"
# RE2's \b knows only ASCII; Java's takes any letter, digit or accent for part of a word.
WIDE_WORD = r"[^\x00-\x7f\pP\pS\pZ\p{Cc}\p{Cf}]"
_NOT_WORD = Chars(((95, 95),), r"\p{L}\p{Nd}\p{Mn}", negated=True)
START, END, DOLLAR = Anchor("start"), Anchor("end"), Anchor("dollar")
_RETURN, _FEED = spans("\r\r"), spans("\n\n")
_LINE_STARTS: dict[Node, Node] = {Anchor("line_start"): Group(((START,), (BREAKS,)))}
_LINE_ENDS: dict[Node, Node] = {Anchor("line_end"): Group(((END,), (BREAKS,)))}
FINAL_CRLF = Group(((_RETURN, _FEED), ()))


def matches_sql(value_sql: str, pattern: str, whole: bool) -> str:
    """Whether the pattern matches all of the text (`whole`) or some part of it; null for a null."""
    tree = parse(pattern, references=True)
    if numbers := {int(node.kind) for node in walk(tree) if isinstance(node, Anchor) and node.kind.isdigit()}:
        return _test_references(value_sql, tree, numbers, whole)
    while len(tree.branches) == 1 and len(tree.branches[0]) == 1 and _is_group(inner := tree.branches[0][0], "", ":"):
        assert isinstance(inner, Group)
        tree = inner._replace(kind=":")
    if not any(_is_group(node, "=", "!") for node in walk(tree)):
        return _test(value_sql, tree, whole)
    return "(" + " OR ".join(_test_branch(value_sql, branch, whole) for branch in tree.branches) + ")"


def _test_references(value: str, tree: Group, numbers: set[int], whole: bool) -> str:
    r"""RE2 has no back-references. For a group of one character, as in `(\w)\1`, each character is tried in turn."""
    groups = [node for node in walk(tree) if _is_group(node, "")]
    number, (branch, *others) = min(numbers), tree.branches
    group, reference = groups[number - 1] if number <= len(groups) else None, Anchor(str(number))
    at = next((i for i, node in enumerate(branch) if node is group), None)
    match group:
        case Group(((Chars(properties="") as allowed,),)) if at is not None and len(numbers) == 1 and not others:
            is_simple = not any(_is_group(node, "=", "!", "<=", "<!") for node in walk(tree))
        case _:
            is_simple = False
    if not is_simple or at is None or reference in walk(Group((branch[:at],))):
        raise Unsupported("a back-reference, other than to one character that the pattern always matches,")

    def with_char(node: Node, code: int) -> Node:
        if node is group or node == reference:
            return Chars(((code, code),))
        if isinstance(node, Group):
            return node._replace(branches=tuple(tuple(with_char(n, code) for n in each) for each in node.branches))
        return node._replace(node=with_char(node.node, code)) if isinstance(node, Repeat) else node

    def test(codes: Sequence[int]) -> str:
        return _test(value, Group(tuple(tuple(with_char(node, code) for node in branch) for code in codes)), whole)

    plain, wide = (intersection(allowed, Chars((pair,))) for pair in ((0, 127), (128, LAST)))
    tests = [test([code for low, high in plain.ranges for code in range(low, high + 1)])] if plain.ranges else []
    if wide.ranges:  # too many to list, so the pattern is made anew for each one that the text has
        unused = next(code for code in range(0xF0000, LAST) if f"{{{code:x}}}" not in test([0x61]))
        each = test([unused]).replace(f"\\x{{{unused:x}}}", """' || "char#" || '""")
        found = f"list_distinct(regexp_extract_all({value}, {quote(_spell_chars(wide))}))"
        tests.append(f'list_contains(list_transform({found}, lambda "char#": {each}), TRUE)')
    return f"({' OR '.join(tests) or 'FALSE'})"


def _test_branch(value: str, branch: Sequence[Node], whole: bool) -> str:
    """RE2 has no lookahead, so each one at the start of the text becomes a separate test."""
    count = next((i for i, node in enumerate(branch) if node != START and not _is_group(node, "=", "!")), len(branch))
    if not whole and START not in branch[:count]:
        return _test(value, Group((tuple(branch),)), whole)
    tests = [
        ("NOT " if node.kind == "!" else "") + _test(value, Group(((START, node._replace(kind=":")),)), False)
        for node in branch[:count]
        if isinstance(node, Group)
    ]
    return "(" + " AND ".join([*tests, _test(value, Group(((START, *branch[count:]),)), whole)]) + ")"


def _test(value: str, tree: Group, whole: bool) -> str:
    tree = tree if whole else _consume_edges(tree)
    test = f"{'regexp_full_match' if whole else 'regexp_matches'}({value}, {quote(_for_testing(tree, whole))})"
    if not whole and may_split_crlf(tree):
        test = by_ending(value, f"regexp_matches({value}, {quote(_for_testing(tree, whole, FINAL_CRLF))})", test)
    return guard_boundaries(value, tree, test)


def guard_boundaries(value: str, tree: Group, sql: str) -> str:
    """Makes the SQL fail on text in which RE2 and Java could find different word boundaries."""
    if not any(isinstance(node, Anchor) and node.kind in ("b", "B") for node in walk(tree)):
        return sql
    stop = refusal(r"\b or \B in this pattern, on text with letters outside ASCII,")
    return f"CASE WHEN regexp_matches({value}, '{WIDE_WORD}') THEN {stop} ELSE {sql} END"


def _is_group(node: Node, *kinds: str) -> bool:
    return isinstance(node, Group) and node.kind in kinds


def _consume_edges(tree: Group) -> Group:
    """Turns a lookaround at either end into an ordinary group. That does not change whether there is a match."""
    branches = []
    for branch in tree.branches:
        if len(branch) > 1:
            if not may_be_empty(Group((branch,))) and not may_match(Group((branch,)), BREAKS):
                branch = (_LINE_STARTS.get(branch[0], branch[0]), *branch[1:-1], _LINE_ENDS.get(branch[-1], branch[-1]))
            branch = (_edge(branch[0], branch[1], "<", START), *branch[1:-1], _edge(branch[-1], branch[-2], "", END))
        branches.append(branch)
    return Group(tuple(branches))


def _edge(node: Node, neighbour: Node, side: str, limit: Anchor) -> Node:
    if node == Anchor("b") and is_word(neighbour, 0 if side else -1):
        return Group(((limit,), (_NOT_WORD,)))
    if isinstance(node, Group) and node.kind == side + "=" and not (side and _is_unbounded(node)):
        return node._replace(kind=":")
    if isinstance(node, Group) and node.kind == side + "!":
        match node.branches:
            case ((Chars() as only,),):
                return Group(((limit,), (complement(only),)))
    return node


def _is_unbounded(tree: Node) -> bool:
    return any(isinstance(node, Repeat) and node.most is None for node in walk(tree))


def may_match(node: Node, wanted: Chars) -> bool:
    """Whether the node could match one of the `wanted` characters, which must not be letters, digits or signs."""
    return any(
        isinstance(part, Chars)
        and (part.negated or any(mark in part.properties for mark in ("\\P", "{C", "{Z"))
             or bool(intersection(Chars(part.ranges), wanted).ranges))
        for part in walk(node)
    )  # fmt: skip


def _for_testing(tree: Group, whole: bool, final_break: Group = FINAL_BREAK) -> str:
    """RE2 cannot look ahead, so `$` consumes the final line break."""
    refuse_inner_dollar(tree)
    return spell(tree, r"\z" if whole else f"(?:{spell(final_break, '')})\\z")


def refuse_inner_dollar(tree: Group) -> None:
    if _has_inner_dollar(tree, True) and may_match(tree, BREAKS):
        raise Unsupported("$ in the middle of a pattern that can match line breaks")


def _has_inner_dollar(node: Node, last: bool) -> bool:
    if isinstance(node, Repeat):
        return _has_inner_dollar(node.node, last and node.most == 1)
    if isinstance(node, Group):
        items = ((item, i == len(branch)) for branch in node.branches for i, item in enumerate(branch, 1))
        return any(_has_inner_dollar(item, last and ends) for item, ends in items)
    return node == DOLLAR and not last


def may_split_crlf(tree: Group) -> bool:
    r"""Whether consuming the final line break could let `$` match between \r and \n, which Java's never does."""
    return DOLLAR in walk(tree) and may_match(tree, _RETURN) and not swallows_breaks(tree)


def swallows_breaks(tree: Group) -> bool:
    r"""Whether each `$` follows a greedy run such as `\s+`, which never leaves a final \n or \r to it."""
    count = 0
    for branch in tree.branches:
        if branch[-1:] == (DOLLAR,) and len(branch) > 1:
            last = branch[-2]
            while isinstance(last, Group) and len(last.branches) == 1 and last.branches[0]:
                last = last.branches[0][-1]
            if isinstance(last, Repeat) and last.most is None and not last.lazy and isinstance(last.node, Chars):
                count += not last.node.properties and may_match(last, _RETURN) and may_match(last, _FEED)
    return count == sum(node == DOLLAR for node in walk(tree))


def by_ending(value: str, on_crlf: str, otherwise: str) -> str:
    return f"CASE WHEN ends_with({value}, chr(13) || chr(10)) THEN {on_crlf} ELSE {otherwise} END"


def spell(tree: Group, dollar: str, times: int = 1) -> str:
    """The tree in RE2's syntax, with `dollar` for each `$`. `times` is how often the enclosing groups repeat it."""
    return "|".join("".join(_spell(node, dollar, times) for node in branch) for branch in tree.branches)


def _spell(node: Node, dollar: str, times: int) -> str:
    if isinstance(node, Chars):
        return _spell_chars(node)
    if isinstance(node, Anchor):
        if node.kind.startswith("line"):
            raise Unsupported("^ or $ under the flag (?m) at this place in a pattern")
        return {"start": "^", "end": r"\z", "dollar": dollar, "b": r"\b", "B": r"\B"}[node.kind]
    if isinstance(node, Repeat):
        times *= max(node.most or node.least, 1)
        if times > MAX_REPEAT:
            raise Unsupported(f"a pattern that repeats a part more than {MAX_REPEAT:,} times")
        if node.least > 1 and may_be_empty(node.node):  # Java stops counting at the first empty round
            raise Unsupported("a count {…} on a group that can be empty in a pattern")
        inner = _spell(node.node, dollar, times)
        return (f"(?:{inner})" if isinstance(node.node, Anchor) else inner) + node.quantifier
    if node.kind not in ("", ":"):
        name = "lookbehind" if "<" in node.kind else "lookahead"
        raise Unsupported(f"the {name} (?{node.kind}…) at this place in a pattern")
    body = spell(node, dollar, times)
    return f"(?:{body})" if node.kind else f"({body})"


def _spell_chars(node: Chars) -> str:
    def one(code: int) -> str:
        return chr(code) if code < 128 and chr(code).isalnum() else f"\\x{{{code:x}}}"

    if not node.properties:
        if not node.ranges:
            return r"[^\x00-\x{10ffff}]"
        if len(node.ranges) == 1 and node.ranges[0][0] == node.ranges[0][1]:
            return one(node.ranges[0][0])
    body = "".join(one(low) if low == high else f"{one(low)}-{one(high)}" for low, high in node.ranges)
    return f"[{'^' * node.negated}{body}{node.properties}]"
