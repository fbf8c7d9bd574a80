"""The grammar of DQDL. It takes any word as a rule's type or option, so that an unknown one spoils only its rule."""

import io
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from rowcall.base.errors import SuiteError
from rowcall.base.wording import listing, show
from rowcall.suite.yaml_tree import at_line

MOST_BYTES = 2**20
MOST_DEPTH = 30

_GRAMMAR = r"""
start: (section | setting)*
section: SECTION "=" "[" (entry ("," entry)* ","?)? "]"
setting: WORD "=" (STRING | NUMBER | list | _labels_list | "{" (_pair ("," _pair)*)? "}")
_pair: STRING ":" (STRING | list)
_labels_list: "[" STRING "=" STRING ("," STRING "=" STRING)* "]"

entry: both (_OR both)*
both: _part (_AND _part)*
_part: rule | group labels?
group: "(" entry ")"
rule: WORD (_CONNECTOR? (WORD | DIGIT_NAME | STRING | CONSTANT))* condition? (where | labels | threshold | option)*
where: _WHERE (STRING | CONSTANT)
labels: _LABELS "=" (_labels_list | "[" "]")
threshold: _WITH _THRESHOLD condition
option: _WITH (WORD | STRING) (condition | EQUALS list)

condition: COMPARE sum | EQUALS sum | NOT? BETWEEN sum _AND sum | NOT? IN (list | CONSTANT) | NOT? MATCHES sum
list: "[" (sum ("," sum)*)? "]"
?sum: product ((PLUS | MINUS) product)*
?product: signed (TIMES signed)*
?signed: atom | MINUS atom -> negative
?atom: NUMBER | NUMBER UNIT -> quantity | STRING | CONSTANT | WORD | WORD "(" (sum ("," sum)*)? ")" -> call
    | "(" sum ")"

SECTION.2: /(Rules|Analyzers)\b/
_AND.2: /(and|AND)\b/
_OR.2: /(or|OR)\b/
// Between parameters, "and" is only a connecting word, unless a bracket or a rule's type follows it.
_CONNECTOR.3: /(of|OF)\b(?=GAP["$\w])|(and|AND)\b(?=GAP(?!(TYPES)(?![\w.]))["$\w])/
NOT.2: /(not|NOT)\b/
IN.2: /(in|IN)\b/
BETWEEN.2: /between\b/
MATCHES.2: /matches\b/
_WHERE.2: /where\b/
_WITH.2: /with\b/
_THRESHOLD.2: /threshold\b/
_LABELS.2: /labels\b/
UNIT.2: /((minute|hour|day)s?|[KMGT]?B)\b/
COMPARE: /[<>]=?|!=/
EQUALS: "="
PLUS: "+"
MINUS: "-"
TIMES: /[*\/]/
NUMBER: /([0-9]{1,60}(\.[0-9]{1,60})?|\.[0-9]{1,60})([eE][+-]?[0-9]{1,2})?/
WORD: /[^\W\d][\w.]*/
DIGIT_NAME: /[0-9]+[^\W\d][\w.]*/
CONSTANT: /\$\w+/
STRING: /"(\\[\s\S]|[^"\\])*"/
%ignore /\s+/
%ignore /#[^\n]*/
"""
_EXPECTED = {
    "SECTION": '"Rules"', "WORD": "a name", "STRING": '"quoted text"', "NUMBER": "a number", "COMPARE": "a condition",
    "EQUALS": '"="', "COMMA": '","', "LSQB": '"["', "RSQB": '"]"', "LPAR": '"("', "RPAR": '")"', "COLON": '":"',
    "RBRACE": '"}"', "_AND": '"and"',
}  # fmt: skip
_TEXT_OR_GAP = re.compile(r'("(?:\\[\s\S]|[^"\\])*")|(?:\s|#[^\n]*)+')
_NAME_PART = r"`((?:[^`]|``)++)`"
_QUOTED_NAME = re.compile(rf"(?:{_NAME_PART}|\w++)(?:\.(?:{_NAME_PART}|\w++))*+")


class Word(NamedTuple):
    """A bare word among the operands, such as NULL."""

    text: str


class Quantity(NamedTuple):
    amount: Decimal
    unit: str


class Call(NamedTuple):
    """A function call. The name "" means arithmetic from left to right, with signs between the arguments."""

    name: str
    arguments: tuple[Any, ...]


class Condition(NamedTuple):
    operator: str
    operands: tuple[Any, ...]


class Rule(NamedTuple):
    """A rule or an analyzer. If its type is `and` or `or`, it combines its `parts`."""

    text: str
    line: int
    type: str
    parameters: tuple[str, ...] = ()
    condition: Condition | None = None
    where: str | None = None
    threshold: Condition | None = None
    options: Mapping[str, Any] = {}
    parts: "tuple[Rule, ...]" = ()
    error: str = ""  # a mistake that was found while parsing it, and that spoils only this rule


def parse(source: bytes, types: tuple[str, ...]) -> tuple[list[Rule], list[Rule]]:
    """A file's rules and its analyzers. The known rule `types` tell what an `and` without brackets joins."""
    if len(source) > MOST_BYTES:
        raise SuiteError(f"a DQDL file may have at most {MOST_BYTES // 2**20} MB")
    try:
        text = io.TextIOWrapper(io.BytesIO(source), "utf-8-sig").read()
    except UnicodeError:
        raise SuiteError("it is not UTF-8 text. Save it as UTF-8") from None
    parts = _tree(text, types).children
    reader = _Reader(text)
    for setting in (part for part in parts if part.data == "setting"):
        reader.define(*setting.children)
    sections: dict[str, list[Rule]] = {"Rules": [], "Analyzers": []}
    for title, *entries in (part.children for part in parts if part.data == "section"):
        sections[str(title)] += map(reader.rule, entries)
    return sections["Rules"], sections["Analyzers"]


def unquoted(name: str) -> str:
    """A column's name without the backticks that Spark needs around it, or around parts of it."""
    return re.sub(_NAME_PART, lambda part: part[1].replace("``", "`"), name) if _QUOTED_NAME.fullmatch(name) else name


@cache
def _parser(types: tuple[str, ...]) -> Lark:
    grammar = _GRAMMAR.replace("TYPES", "|".join(types)).replace("GAP", r"(?:\s|#[^\n]*\n)*")
    return Lark(grammar, parser="lalr", propagate_positions=True)


def _tree(text: str, types: tuple[str, ...]) -> Any:
    parser, depth, token = _parser(types).parse_interactive(text), 0, None
    try:
        for token in parser.iter_parse():
            depth += (token.type == "LPAR") - (token.type == "RPAR")
            if depth > MOST_DEPTH:
                raise SuiteError(f"brackets may nest at most {MOST_DEPTH} deep", at_line(token.line or 1))
        return parser.feed_eof(token)  # type: ignore[no-untyped-call]
    except UnexpectedCharacters as error:
        found, expected, line = show(error.char), error.allowed, error.line
        found = "a quote that is never closed" if error.char == '"' else found
    except UnexpectedToken as error:
        found = "the end of the file" if error.token.type == "$END" else show(str(error.token))
        expected, line = error.accepts or error.expected, error.line
    choices = listing((words for name, words in _EXPECTED.items() if name in expected), "or")
    raise SuiteError(f"not valid DQDL: found {found}" + f", expected {choices}" * bool(choices), at_line(line))


def _without_labels(node: Any) -> list[Any]:
    return [each for each in node.children if each.data != "labels"]


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.constants: dict[str, Any] = {}

    def define(self, name: Token, *values: Any) -> None:
        if name in ("Metadata", "DataSources", "DefaultLabels"):
            return
        if name in self.constants:
            raise SuiteError(f"the constant {name} is given twice", at_line(name.line or 1))
        if len(values) != 1 or name.lower() in ("rules", "analyzers"):
            raise SuiteError(f'unknown section "{name}". Rules go in Rules = [ … ]', at_line(name.line or 1))
        self.constants[str(name)] = _Reader(self.text).operand(values[0])  # a constant cannot use other constants

    def rule(self, node: Any) -> Rule:
        ends = _without_labels(node) if node.data == "both" else [node]
        written = self.text[ends[0].meta.start_pos : ends[-1].meta.end_pos]
        text, line = _TEXT_OR_GAP.sub(lambda match: match[1] or " ", written), node.meta.line
        while node.data != "rule":
            if len(parts := _without_labels(node)) > 1:
                return Rule(text, line, "or" if node.data == "entry" else "and", parts=(*map(self.rule, parts),))
            node = parts[0]
        type, *rest = node.children
        try:
            parameters = tuple(unquoted(self.parameter(each)) for each in rest if isinstance(each, Token))
            clauses: dict[str, Any] = {}
            for key, value in self.clauses([each for each in rest if isinstance(each, Tree)]):
                if key in clauses:
                    raise SuiteError(f'"{key}" is given twice')
                clauses[key] = value
        except SuiteError as error:
            return Rule(text, line, str(type), error=str(error))
        options = {key.removeprefix("with "): clauses.pop(key) for key in list(clauses) if key.startswith("with ")}
        return Rule(text, line, str(type), parameters, options=options, **clauses)

    def clauses(self, nodes: list[Any]) -> Iterator[tuple[str, Any]]:
        for node in nodes:
            if node.data in ("condition", "threshold"):
                yield str(node.data), self.condition(node if node.data == "condition" else node.children[0])
            elif node.data == "where":
                yield "where", self.parameter(node.children[0])
            elif node.data == "option":
                key, value = self.parameter(node.children[0]), node.children[-1]
                if value.data == "condition" and value.children[0] != "=":
                    raise SuiteError(f'rowcall supports "with {key}" only when "=" follows it')
                yield f"with {key}", self.operand(value.children[1] if value.data == "condition" else value)

    def condition(self, node: Any) -> Condition:
        words = 2 if node.children[0].type == "NOT" else 1
        operator, operands = " ".join(node.children[:words]).lower(), tuple(map(self.operand, node.children[words:]))
        if operator.endswith("in") and type(operands[0]) is tuple:
            operands = operands[0]
        if not operands:
            raise SuiteError("its list is empty")
        return Condition(operator, operands)

    def parameter(self, token: Token) -> str:
        text = str(token) if token.type in ("WORD", "DIGIT_NAME") else self.operand(token)
        if not isinstance(text, str) or not text.strip():
            raise SuiteError(f"expected some text, not {token}")
        return text

    def operand(self, node: Any) -> Any:
        if isinstance(node, Token):
            match node.type:
                case "NUMBER":
                    return Decimal(str(node))
                case "STRING":
                    return re.sub(r'\\(["\\])', r"\1", node[1:-1])
                case "CONSTANT" if node[1:] not in self.constants:
                    raise SuiteError(f"the constant {node} is not defined", at_line(node.line or 1))
                case "CONSTANT":
                    return self.constants[node[1:]]
            return Word(str(node)) if node.type == "WORD" else str(node)
        parts = tuple(map(self.operand, node.children))
        match node.data:
            case "list":
                return parts
            case "quantity":
                return Quantity(*parts)
            case "call":
                return Call(parts[0].text, parts[1:])
            case "negative":
                return parts[1].copy_negate() if isinstance(parts[1], Decimal) else Call("", (Decimal(0), *parts))
        return Call("", parts)
