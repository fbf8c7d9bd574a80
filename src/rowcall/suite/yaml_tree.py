"""Parses YAML without guessing types: every scalar stays text, and every node records its line number."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from rowcall.base.errors import SuiteError
from rowcall.base.secrets import HIDDEN, is_secret_name, parse_location, redact_url
from rowcall.base.wording import show
from rowcall.suite import variables

MOST_BYTES = 16 * 2**20
MOST_VALUES = 1_000_000  # with every alias expanded
MOST_DEPTH = 50

_SECRET_KEYS = ("password", "token", "webhook")
_LOCATION_KEYS = ("data", "path", "url", "registry", "to", "source", "against", "history", "file")

# JSON writes a character beyond 16 bits as a surrogate pair. That is the only part of JSON that YAML cannot parse.
_SURROGATE_PAIR = rb"(?i)(?<!\\)((?:\\\\)*)(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})"


class Text(str):
    line = 0
    unquoted = False
    secret = False  # whether it is the value of a key such as `password`
    template: "Text | None" = None  # the text before its variables were filled in
    secrets: tuple[str, ...] = ()  # the values of its variables that have names such as API_TOKEN

    @property
    def shown(self) -> str:
        """The text for messages, without credentials. An error quotes a misplaced value, which may be a password."""
        if self.secret:
            return HIDDEN
        if self.template is not None:
            return self.template.shown
        if "://" in self or "jdbc:" in self:
            return redact_url(str(self))
        words = (word for word in re.finditer(r"\b(\w+)[\s:=]+(?=\S)", self) if is_secret_name(word[1]))
        return next((self[: word.end()] + HIDDEN for word in words), str(self))


class ListNode(list[Any]):
    line = 0


class MappingNode(dict[Any, Any]):
    line = 0


def line_of(node: object) -> int:
    return int(getattr(node, "line", 0))


def at_line(line: int) -> Text:
    """A value for `SuiteError.key` that points at a line."""
    mark = Text(" ")
    mark.line = line
    return mark


def parse(source: bytes | str) -> Any:
    """The document's root node. In a mapping, an empty value, `null` and `~` become None; in a list they stay text."""
    if len(source) > MOST_BYTES:
        raise SuiteError(f"a suite may have at most {MOST_BYTES // 2**20} MB")
    if isinstance(source, bytes) and source.lstrip().startswith(b"{"):
        source = re.sub(_SURROGATE_PAIR, lambda pair: pair[1] + json.loads(b'"%s"' % pair[2]).encode(), source)
    try:
        return _Builder(yaml.parse(source, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        # PyYAML's message may quote the file's text, which could be a password.
        problem = re.sub(r"""(?<!expected) (['"])(?![,:\]}]\1|<[a-z ]+>).+?\1""", "", error.problem or "")
        raise SuiteError(f"not valid YAML: {problem}{_hint(source, mark)}", mark and at_line(mark.line + 1)) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise SuiteError(f"not valid YAML: {str(error).splitlines()[0]}. Save it as UTF-8") from None


def fill_variables(node: Any, may_be_unset: bool = False) -> Any:
    """Fill in each `${NAME}`, in place. Text that several aliases share is filled in only once.

    A webhook whose variable is unset stays as it is written, since the checks can run without it.
    """
    if isinstance(node, MappingNode | ListNode):
        for key, item in list(node.items() if isinstance(node, MappingNode) else enumerate(node)):
            node[key] = fill_variables(item, may_be_unset=key == "webhook")
    elif isinstance(node, Text) and "${" in node and node.template is None:
        try:
            values = list(variables.values(variables.split(node)))
        except SuiteError as error:
            if may_be_unset and isinstance(error, variables.UnsetVariable):
                return node
            raise SuiteError(str(error), node) from None
        filled = Text("".join(value for _, value in values))
        filled.line, filled.secret, filled.template = node.line, node.secret, node
        filled.secrets = tuple(value for name, value in values if value and is_secret_name(name))
        return filled
    return node


def exposed_secrets(node: Any) -> Iterator[str]:
    """The values of variables such as `${API_TOKEN}` that results could show, as part of a query or a path."""
    if isinstance(node, MappingNode | ListNode):
        for item in node.values() if isinstance(node, MappingNode) else node:
            yield from exposed_secrets(item)
    elif isinstance(node, Text) and node.secrets and not node.secret:
        in_login = parse_location(node).secrets if "://" in node or node.startswith("jdbc:") else ()
        yield from (each for each in node.secrets if not any(each in hidden for hidden in in_login))


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # each node with its number of values and its height
        self.values = self.deepest = 0

    def document(self) -> Any:
        roots = (self.build(event, 0) for event in self.events if isinstance(event, yaml.NodeEvent))
        documents = [root for root in roots if root != ""]
        if len(documents) > 1:
            raise SuiteError("a file holds one suite: put the second in a file of its own", documents[1])
        return documents[0] if documents else None

    def build(self, event: Any, depth: int) -> Any:
        line, before, outer = event.start_mark.line + 1, self.values, self.deepest
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise SuiteError("what follows * names no earlier anchor. If it is text, quote it", at_line(line))
            node, size, height = self.anchors[str(event.anchor)]
            self.enforce_limits(size, depth + height, line)
            return node
        self.deepest = 0
        self.enforce_limits(1, depth, line)
        if event.tag:
            raise SuiteError("! starts a YAML tag, which a suite cannot have. If it is text, quote it", at_line(line))
        if isinstance(event, yaml.ScalarEvent):
            node = Text(event.value)
            node.unquoted = not event.style
        else:
            children = []
            while not isinstance(child := next(self.events), yaml.CollectionEndEvent):
                children.append(self.build(child, depth + 1))
            node = ListNode(children) if isinstance(event, yaml.SequenceStartEvent) else _mapping(children)
        node.line = line
        if event.anchor:
            self.anchors[event.anchor] = node, self.values - before, self.deepest - depth
        self.deepest = max(outer, self.deepest)
        return node

    def enforce_limits(self, values: int, depth: int, line: int) -> None:
        self.values, self.deepest = self.values + values, max(self.deepest, depth)
        if depth > MOST_DEPTH:
            raise SuiteError(f"a suite may nest at most {MOST_DEPTH} deep", at_line(line))
        if self.values > MOST_VALUES:
            raise SuiteError(f"a suite may hold at most {MOST_VALUES:,} values, aliases expanded", at_line(line))


def _mapping(children: list[Any]) -> MappingNode:
    own, merged = MappingNode(), MappingNode()
    secret_line = 0
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key, Text):
            raise SuiteError("a key must be a name. If this is text that starts with { or [, quote it", key)
        # YAML splits `{password: ab,cd}` at the comma, so the rest of the password arrives as the next key.
        if key.line == secret_line and value == "" and value.unquoted:
            key.secret = True
        else:
            secret_line = value.line if key in _SECRET_KEYS + _LOCATION_KEYS else 0
        if key in _SECRET_KEYS:
            _mark_secret(value)
        if key in own:
            raise SuiteError(f"{show(key)} is given twice", key)
        if key == "<<" and key.unquoted:
            for other in reversed(value if isinstance(value, ListNode) else [value]):
                if not isinstance(other, MappingNode):
                    raise SuiteError("<< merges a mapping, or a list of them", key)
                merged |= other
        else:
            is_null = isinstance(value, Text) and value.unquoted and value in ("", "~", "null")
            own[key] = None if is_null else value
    return MappingNode({key: value for key, value in merged.items() if key not in own} | own)


def _mark_secret(node: Any) -> None:
    """Mark all the text inside a node, since YAML reads the unquoted passwords `{pw}` and `[pw]` as collections."""
    if isinstance(node, Text):
        node.secret = True
    elif node is not None:
        for each in (*node, *(node.values() if isinstance(node, MappingNode) else ())):
            _mark_secret(each)


def _hint(source: bytes | str, mark: Any) -> str:
    lines = (source if isinstance(source, bytes) else source.encode()).splitlines()
    if not mark or mark.line >= len(lines):
        return ""
    line = lines[mark.line]
    if any("\u00a0".encode() in each for each in lines[max(mark.line - 1, 0) : mark.line + 1]):
        return ". There is a no-break space here: type a plain one"
    if line.startswith(b"```"):
        return ". Remove the Markdown fence"
    if any(each.lstrip().startswith((b"//", b"/*")) for each in lines[: mark.line + 1]):
        return ". Remove the comment: JSON has none, and YAML's start with #"
    if line.lstrip(b" ").startswith(b"\t"):
        return ". Indent with spaces, not tabs"
    if b"\\" in line and b'"' in line:
        return ". Put a pattern in 'single quotes'"
    return ". Inside {…}, quote text that holds any of , [ ] { } :" if b"{" in line else ""
