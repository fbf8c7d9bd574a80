"""Compares a table with a schema, leaf path by leaf path: what is missing, what is extra, and what has a wrong type."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from rowcall.base.wording import listing
from rowcall.plan.expr import FALSE, TRUE, Expr, all_true, any_true
from rowcall.plan.planner import grouped
from rowcall.plan.table import Table
from rowcall.plan.types import DataType
from rowcall.schemas.inline import nest_paths
from rowcall.schemas.model import Expected, Field, joined, leaves
from rowcall.schemas.paths import JsonNode, Node
from rowcall.schemas.values import type_words
from rowcall.sources.text.json.structure import size_of

Problem = Literal["missing", "extra", "renamed", "type", "null", "symbol"]

_MOST_REPEATS = 3  # of a record inside itself, where only the JSON text tells how deep the data goes


class Difference(NamedTuple):
    """A difference that column names and types show, without reading any row."""

    path: str
    problem: Problem
    expected: str | None
    found: str | None
    fails: bool = True


class Violation(NamedTuple):
    """A way in which a record can break the schema. `where` is never null."""

    path: str
    problem: Problem
    expected: str
    words: str  # what such a value is: "not an int"
    where: Expr
    each: Expr | None
    node: Node


class Comparison:
    """With `exact`, extra keys are also looked for where only each record's JSON text shows them."""

    def __init__(self, exact: bool) -> None:
        self.exact = exact
        self.differences: list[Difference] = []
        self.violations: list[Violation] = []

    @classmethod
    def of(cls, schema: Expected, table: Table, exact: bool = False) -> "Comparison":
        found = cls(exact)
        found._records(schema.branches, Node.columns_of(table), _Context("", TRUE))
        found.differences = list(dict.fromkeys(found.differences))
        alike = grouped(found.violations, lambda each: (each.path, each.words, each.each, each.node.shown))
        found.violations = [group[0]._replace(where=any_true(b.where for b in group)) for group in alike]
        return found

    def _value(self, expected: Expected, node: Node, at: "_Context", has_default: bool = False) -> None:
        if not expected.nullable:
            self._required(expected, node, at, has_default)
        if isinstance(resolved := node.resolved(), JsonNode):
            # JSON text unnests its own lists, and is null wherever its parent is, so the parent needs no test.
            node, at = resolved, at._replace(present=TRUE)
        branches = expected.branches
        if node.kind == "null" or node.structure == "NULL" or any(branch.kind == "any" for branch in branches):
            return None
        if node.kind == "list" and branches and branches[0].kind == "struct" and branches[0].is_inline:
            return self._value(expected, node.element(of_map=False), at._replace(present=TRUE))
        if len(branches) > 1 and (members := _union_members(node, len(branches))):
            for branch, member in zip(branches, members, strict=True):
                self._value(branch, member, at._replace(present=at.present & ~member.null))
            return None

        if isinstance(node, JsonNode):
            branches = [branch for branch in branches if at.above.count(branch) < at.repeats]
        holds = {branch: node.holds(branch) for branch in branches}
        right = any_true(holds.values())
        if right == FALSE and not node.by_values:
            found = type_words(node.column.type)
            self.differences += [Difference(p, "type", str(expected), found) for p in leaves(expected, at.path)]
            return None
        is_enum = len(branches) == 1 and branches[0].symbols is not None
        words = (
            f"not one of {listing(branches[0].symbols or (), 'or')}"
            if is_enum
            else f"not {_with_article(str(expected))}"
        )
        if len(branches) < len(expected.branches):
            words += ", or nested too deeply to be checked"
        wrong = at.present & ~node.null & ~right.is_true()
        self._add(at.path, "symbol" if is_enum else "type", expected, words, wrong, node)
        containers = {each: there for each, there in holds.items() if there != FALSE and not each.is_open}
        return self._inside(containers, node, at)

    def _required(self, expected: Expected, node: Node, at: "_Context", has_default: bool) -> None:
        """In JSON a default stands in for a key that is left out, though not for a null."""
        null = at.present & (node.null | node.column.error_cell)
        if has_default and node.source is not None:
            node = node.written()
            null = node.stated_null
        self._add(at.path, "null", expected, "null", null, node)

    def _inside(self, holds: Mapping[Expected, Expr], node: Node, at: "_Context") -> None:
        records = [branch for branch in holds if branch.kind == "struct"]
        if records:
            present = at.present & ~node.null & holds[records[0]]
            here = at._replace(present=present, each=node.column.each, node=node)
            if isinstance(node, JsonNode):
                fields: Mapping[str, Node] = {f.name: node.field(f.name) for each in records for f in each.fields}
                if self.exact:
                    more = here.present & node.has_other_keys(fields)
                    self._add(joined(at.path, "*"), "extra", records[0], "an object with an extra key", more, node)
            else:
                fields = node.fields()
            self._records(records, fields, here)
        for branch in holds:
            if not branch.element or (records and branch.kind == "map"):
                continue
            if node.kind == "struct":
                self._object_as_map(branch.element, node, at)
            else:
                self._value(branch.element, node.element(of_map=branch.kind == "map"), at._replace(present=TRUE))

    def _object_as_map(self, expected: Expected, node: Node, at: "_Context") -> None:
        """JSON gives a map as a struct with a field for each key. A path is missing when no key has it."""
        under_keys = []
        for inner in node.fields().values():
            if inner.column.stored.type.is_nested:
                under_keys.append(Comparison(self.exact))
                under_keys[-1]._value(expected, inner, at)
        seen = Counter(d for each in under_keys for d in set(each.differences))
        found = (d for each in under_keys for d in each.differences)
        self.differences += [d for d in found if d.problem != "missing" or seen[d] == len(under_keys)]
        inside = at._replace(present=TRUE, repeats=max(at.repeats, len(at.above) + size_of(node.structure)[0]))
        self._value(expected, node.written().element(of_map=True), inside)

    def _records(self, records: list[Expected], nodes: Mapping[str, Node], at: "_Context") -> None:
        """Compare with a union of records. Each value must match one of them."""
        if len(records) == 1:
            return self._record(records[0], nodes, at)
        tried = [Comparison(self.exact) for _ in records]
        for each, record in zip(tried, records, strict=True):
            each._record(record, nodes, at)
        possible = [each for each in tried if not any(d.fails for d in each.differences)]
        if len(possible) < 2:
            nearest = min(possible or tried, key=lambda each: len(each.differences))
            self.differences += nearest.differences
            self.violations += nearest.violations
            return None
        self.differences += [d for d in possible[0].differences if all(d in each.differences for each in possible)]
        unfit = [any_true(b.where for b in each.violations if b.each == at.each) for each in possible]
        for i, each in enumerate(possible):
            chosen = all_true(unfit[:i]) & ~unfit[i]
            self.violations += [b._replace(where=b.where & chosen) for b in each.violations if b.each != at.each]
        union = Expected("union", "union", members=records)
        if shown := at.node or next(iter(nodes.values()), None):
            self._add(at.path or "record", "type", union, f"not {_with_article(str(union))}", all_true(unfit), shown)
        return None

    def _record(self, record: Expected, nodes: Mapping[str, Node], at: "_Context") -> None:
        fields = nest_paths(record.fields, nodes) if record.is_inline else record.fields
        names, left = _match_names(fields, nodes), dict(nodes)
        for name in names.values():
            left.pop(name, None)
        for field in fields:
            here = at._replace(path=joined(at.path, field.name), above=(*at.above, record))
            inner = [branch for branch in field.type.branches if branch.kind == "struct"]
            prefix = f"{field.name}."
            if field.name in names:
                name = names[field.name]
                if name != field.name and name not in field.aliases:
                    self.differences.append(Difference(here.path, "renamed", field.name, name, fails=False))
                self._value(field.type, nodes[name], here, field.has_default)
            elif inner and (flat := {k.removeprefix(prefix): left.pop(k) for k in [*left] if k.startswith(prefix)}):
                there = any_true(~node.null for node in flat.values()) if field.type.nullable else TRUE
                self._records(inner, flat, here._replace(present=at.present & there))
            else:
                self._missing(field, here)
        for name, node in left.items():
            for path, type in _stored_leaves(joined(at.path, name), node.column.stored.type):
                found = None if node.by_values else type_words(type)
                self.differences.append(Difference(path, "extra", None, found, fails=False))

    def _missing(self, field: Field, at: "_Context") -> None:
        """A recursive record has to end somewhere, so its optional link to itself may be missing."""
        if field.type.nullable and any(branch in at.above for branch in field.type.branches):
            return
        path = at.path.replace("[]", "")
        self.differences += [
            Difference(leaf, "missing", str(type), None, fails=not field.has_default)
            for leaf, type in leaves(field.type, path).items()
        ]

    def _add(self, path: str, problem: Problem, expected: Expected, words: str, where: Expr, node: Node) -> None:
        if where != FALSE:
            each = node.column.each
            self.violations.append(Violation(path, problem, str(expected), words, where.is_true(), each, node))


class _Context(NamedTuple):
    """Where the comparison is, in the schema and in the data."""

    path: str
    present: Expr  # whether the value's parent is there
    each: Expr | None = None
    above: tuple[Expected, ...] = ()  # the records that enclose the value
    repeats: int = _MOST_REPEATS
    node: Node | None = None  # of the record that is being compared


def _match_names(fields: list[Field], nodes: Mapping[str, Node]) -> dict[str, str]:
    """The data's name for each field: its own, an alias, or the one that differs only in case and outer spaces."""
    names = {field.name: field.name for field in fields if field.name in nodes}
    spare: dict[str, list[str]] = {}
    for name in nodes:
        if name not in names:
            spare.setdefault(name.strip().casefold(), []).append(name)
    for field in fields:
        for wanted in (*field.aliases, field.name):
            if field.name not in names and len(spare.get(key := wanted.strip().casefold(), ())) == 1:
                (names[field.name],) = spare.pop(key)
    return names


def _union_members(node: Node, count: int) -> list[Node]:
    """Spark and Parquet store a union as a struct with a field for each member."""
    names = [name for name, _ in node.column.stored.type.fields]
    is_union = len(names) == count and all(re.fullmatch(r"member\d+", name) for name in names)
    return list(node.fields().values()) if is_union else []


def _stored_leaves(path: str, type: DataType) -> Iterator[tuple[str, DataType]]:
    inner = type
    while inner.element:
        inner = inner.element
    if not inner.fields:
        yield path, type
    for name, field in inner.fields:
        yield from _stored_leaves(joined(path, name), field)


def _with_article(type: str) -> str:
    return type if type in ("null", "text", "bytes") else f"{'an' if type[0] in 'aeio' else 'a'} {type}"
