"""LIKE and regular expressions."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from rowcall.base.errors import CheckError
from rowcall.base.wording import show
from rowcall.engines.duckdb.translator import regex
from rowcall.engines.duckdb.translator.functions.registry import Family, a_text, call
from rowcall.engines.duckdb.translator.quoting import quote, refusal
from rowcall.engines.duckdb.translator.regex import DOLLAR, LINE_BREAK, START
from rowcall.engines.duckdb.translator.values import Value, fill, literal, make
from rowcall.plan.types import BOOLEAN, INT, TEXT, list_of
from rowcall.sparksql.errors import Unsupported
from rowcall.sparksql.regex_syntax import BREAKS, FINAL_BREAK, Anchor, Chars, Group, Repeat, may_be_empty, parse, walk

family = Family("Patterns")


def like(text: Value, pattern: Value, escape: Value | None = None, fold: bool = False) -> Value:
    mark = escape.constant("an escape") if escape else "\\"
    if len(mark) != 1 or not mark.isascii() or mark in "%_" or mark.isalpha():
        raise Unsupported(f"ESCAPE {show(mark)}")
    written = pattern.literal
    valid = "(?s)(?:[^{0}]|{0}[%_{0}])*".format(f"\\x{ord(mark):02x}")
    if written is not None and not re.fullmatch(valid, written):
        raise CheckError(f"the LIKE pattern {show(written)} is not valid: {mark} must be followed by %, _ or {mark}")
    if fold:
        text, pattern = call("lower", text), call("lower", pattern) if written is None else literal(written.lower())
    if written is not None and mark not in written:
        return make(BOOLEAN, "($0 LIKE $1)", text, pattern)
    test = f"($0 LIKE $1 ESCAPE {quote(mark)})"
    if written is None:
        test = (
            f"CASE WHEN NOT regexp_full_match($1, '{valid}') THEN error('a LIKE pattern is not valid') ELSE {test} END"
        )
    return make(BOOLEAN, test, text, pattern)


family.define("like", TEXT, TEXT, a_text, optional=1)(like)
family.define("ilike", TEXT, TEXT, a_text, optional=1)(partial(like, fold=True))


@family.define("rlike regexp regexp_like", TEXT, TEXT)
def _rlike(text: Value, pattern: Value) -> Value:
    return make(BOOLEAN, regex.matches_sql("$0", pattern.constant("a pattern"), whole=False), text)


class Search(NamedTuple):
    """A pattern for a function that needs the matches themselves, such as regexp_extract()."""

    tree: Group
    function: str

    @property
    def groups(self) -> int:
        return sum(isinstance(node, Group) and node.kind == "" for node in walk(self.tree))

    def sql(self, use: Callable[[str, str], str], first_only: bool = False, keep_break: bool = False) -> str:
        r"""A template over the text `$0`, from `use(text, pattern)`.

        `$` is written as the very end. That is exact unless the text ends in a line break before which it could match.
        """
        tree = self.tree
        if any(isinstance(node, Repeat) and node.most != 1 and may_be_empty(node.node) for node in walk(tree)):
            raise Unsupported(f"{self.function}() with a repeated group that can be empty")
        regex.refuse_inner_dollar(tree)
        pattern = quote(regex.spell(tree, r"\z"))
        sql = use("$0", pattern)
        if DOLLAR in walk(tree):
            final = f"regexp_extract($0, '{LINE_BREAK}\\z')"
            before_break = quote(regex.spell(tree, LINE_BREAK + r"\z"))
            stop = refusal(f"$ in this {self.function}(), on text that ends in a line break,")
            ending = r"[\n\r\x{85}\x{2028}\x{2029}]"
            if (
                not regex.may_match(tree, BREAKS)
                and regex.END not in walk(tree)
                and (first_only or not may_be_empty(tree))
            ):
                other = use(f"left($0, length($0) - length({final}))", pattern) + f" || {final}" * keep_break
                other = stop if self.function == "split" else other
            else:
                other = f"CASE WHEN regexp_matches($0, {before_break}) THEN {stop} ELSE {sql} END"
                ending = r"[\x{85}\x{2028}\x{2029}]" if regex.swallows_breaks(tree) else ending
            sql = f"CASE WHEN regexp_matches($0, '{ending}\\z') THEN {other} ELSE {sql} END"
        return regex.guard_boundaries("$0", tree, sql)

    def refuse_empty(self) -> None:
        """After a match, Java also finds an empty one at the same place, and RE2 does not."""
        if may_be_empty(self.tree) and not all(branch[:1] == (START,) for branch in self.tree.branches):
            raise Unsupported(f"{self.function}() with a pattern that can match nothing")


def _search(pattern: Value, function: str) -> Search:
    return Search(parse(pattern.constant("a pattern")), function)


def _group(search: Search, index: Value | None) -> int:
    number: int = index.constant("a group number") if index else 1
    if not 0 <= number <= search.groups:
        raise CheckError(f"{search.function}() asks for group {number}, but the pattern has {search.groups}")
    return number


def _inside_lookarounds(search: Search, group: int) -> tuple[Search, int]:
    """Replaces a fixed-width lookbehind at the start, and a lookahead at the end, by text around a new group."""
    if len(search.tree.branches) > 1:
        return search, group
    core, before, after = list(search.tree.branches[0]), [], []
    match core:
        case [Group((behind,), "<="), *_] if all(isinstance(node, Chars) for node in behind):
            before, core = list(behind), core[1:]
    match core:
        case [*_, Group(branches, "=")]:
            after, core = [Group(branches)], core[:-1]
    if not before and not after:
        return search, group
    return search._replace(tree=Group(((*before, Group((tuple(core),), ""), *after),))), group + 1


@family.define("regexp_extract", TEXT, TEXT, INT, optional=1)
def _regexp_extract(text: Value, pattern: Value, index: Value | None = None) -> Value:
    search = _search(pattern, "regexp_extract")
    search, group = _inside_lookarounds(search, _group(search, index))
    if group > 9:
        raise Unsupported("regexp_extract() of a group past the ninth")

    def first(tree: Group, number: int) -> str:
        return search._replace(tree=tree).sql(lambda on, by: f"regexp_extract({on}, {by}, {number})", first_only=True)

    branch, *others = search.tree.branches
    if others or branch[-1:] != (DOLLAR,) or DOLLAR in walk(Group((branch[:-1],))):
        return make(TEXT, first(search.tree, group), text)
    core = Group((branch[:-1],), ":" if group else "")  # the final line break is consumed outside the wanted group
    crlf, plain = (first(Group(((core, end, regex.END),)), group or 1) for end in (regex.FINAL_CRLF, FINAL_BREAK))
    return make(TEXT, regex.by_ending("$0", crlf, plain) if regex.may_split_crlf(search.tree) else plain, text)


@family.define("regexp_substr", TEXT, TEXT)
def _regexp_substr(text: Value, pattern: Value) -> Value:
    return make(TEXT, "nullif($0, '')", _regexp_extract(text, pattern, literal(0)))


@family.define("regexp_extract_all", TEXT, TEXT, INT, optional=1)
def _regexp_extract_all(text: Value, pattern: Value, index: Value | None = None) -> Value:
    search = _search(pattern, "regexp_extract_all")
    search.refuse_empty()
    group = _group(search, index)
    found = make(list_of(TEXT), search.sql(lambda on, by: f"regexp_extract_all({on}, {by}, {group})"), text)
    return make(found.type, "list_transform($0, lambda e: coalesce(e, ''))", found) if group else found


@family.define("regexp_count", TEXT, TEXT)
def _regexp_count(text: Value, pattern: Value) -> Value:
    return make(INT, "CAST(len($0) AS INTEGER)", _regexp_extract_all(text, pattern, literal(0)))


@family.define("regexp_instr", TEXT, TEXT)
def _regexp_instr(text: Value, pattern: Value) -> Value:
    def position(on: str, by: str) -> str:
        before = f"regexp_extract({on}, '^((?s:.*?))(?:' || {by} || ')', 1)"
        return f"CAST(CAST(regexp_matches({on}, {by}) AS INTEGER) * (length({before}) + 1) AS INTEGER)"

    return make(INT, _search(pattern, "regexp_instr").sql(position, first_only=True), text)


@family.define("regexp_replace", TEXT, TEXT, TEXT)
def _regexp_replace(text: Value, pattern: Value, replacement: Value) -> Value:
    search = _search(pattern, "regexp_replace")
    written = replacement.constant("a replacement")
    nodes = list(walk(search.tree))
    # After an empty match, Java may step into the middle of a surrogate pair. Only a pattern as simple as `[^0-9]*`
    # is sure not to match there.
    may_split_pair = len(nodes) > 3 and regex.may_match(search.tree, Chars(((0xD800, 0xDFFF),)))
    if written or may_split_pair or any(isinstance(node, Repeat) and node.lazy for node in nodes):
        search.refuse_empty()

    def one(found: re.Match[str]) -> str:
        if found[1]:
            return found[1].replace("\\", "\\\\")
        if not found[2] or int(found[2]) > search.groups or search.groups > 9:
            raise Unsupported(f"the replacement {show(written)} for this pattern")
        return "\\" + found[2]

    rewrite = quote(re.sub(r"(?s)\\(.)|\$([0-9])|[$\\]", one, written))
    return make(TEXT, search.sql(lambda on, by: f"regexp_replace({on}, {by}, {rewrite}, 'g')", keep_break=True), text)


@family.define("split", TEXT, TEXT, INT, optional=1)
def split(text: Value, pattern: Value, limit: Value | None = None) -> Value:
    most = limit.constant("a limit for split()") if limit else -1
    search = _search(pattern, "split")
    if pattern.literal == "" and most <= 0:
        return make(list_of(TEXT), "CASE WHEN $0 = '' THEN [''] ELSE string_split($0, '') END", text)
    if may_be_empty(search.tree):
        raise Unsupported("split() with a pattern that can match nothing")

    def pieces(on: str, by: str) -> str:
        parts = f"regexp_split_to_array({on}, {by})"
        if most <= 0:
            return parts
        gaps = f"regexp_extract_all({on}, {by})"
        rest = f"array_to_string(list_transform($0[{most}:], lambda e, i: e || coalesce($1[i + {most - 1}], '')), '')"
        return fill(f"CASE WHEN len($0) > {most} THEN list_append($0[:{most - 1}], {rest}) ELSE $0 END", parts, gaps)

    if any(isinstance(node, Anchor) and node != DOLLAR for node in walk(search.tree)):
        raise Unsupported(r"split() with ^ or \b in the pattern")
    return make(list_of(TEXT), search.sql(pieces), text)
