"""Spark SQL text to a sqlglot tree, with none of sqlglot's rewriting and with Spark's precedence."""

import re
from typing import Any

from sqlglot import exp
from sqlglot.dialects.spark import Spark
from sqlglot.errors import ErrorLevel, ParseError, TokenError
from sqlglot.parser import Parser
from sqlglot.parsers.spark import SparkParser
from sqlglot.tokenizer_core import Token, TokenType

from rowcall.base.errors import CheckError
from rowcall.base.wording import show
from rowcall.sparksql.errors import Unreadable, Unsupported
from rowcall.sparksql.limits import MAX_DEPTH, MAX_LENGTH, within_limits

_ESCAPES = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": "\\%", "_": "\\_"}
_KEYWORD_CALLS = ("CAST", "TRY_CAST", "EXTRACT", "TRIM", "SUBSTRING", "SUBSTR", "POSITION", "OVERLAY")
_DEEPER = {TokenType.L_PAREN: 1, TokenType.L_BRACKET: 1, TokenType.R_PAREN: -1, TokenType.R_BRACKET: -1}
_UNIT = re.compile(r"(?i)(year|month|week|day|hour|minute|second|millisecond|microsecond)s?")


class _Parser(SparkParser):
    FUNCTIONS = {}  # noqa: RUF012
    FUNCTION_PARSERS = {name: SparkParser.FUNCTION_PARSERS[name] for name in _KEYWORD_CALLS}  # noqa: RUF012
    NO_PAREN_FUNCTION_PARSERS = {"CASE": SparkParser.NO_PAREN_FUNCTION_PARSERS["CASE"]}  # noqa: RUF012
    EXTRACT_FUNCTIONS = {}  # noqa: RUF012
    TERM = {**SparkParser.TERM, TokenType.DPIPE: exp.DPipe}  # noqa: RUF012
    UNARY_PARSERS = {  # noqa: RUF012
        **SparkParser.UNARY_PARSERS,
        TokenType.PLUS: lambda self: self.expression(exp.Pos(this=self._parse_unary())),  # it casts text to a number
    }
    JOINS_HAVE_EQUAL_PRECEDENCE = False
    ADD_JOIN_ON_TRUE = False

    def _parse_unary(self) -> exp.Expr | None:
        return self._with_span(self._curr, super()._parse_unary())

    def _parse_equality(self, *args: Any, **kwargs: Any) -> exp.Expr | None:
        return self._with_span(self._curr, super()._parse_equality(*args, **kwargs))

    def _parse_lambda(self, *args: Any, **kwargs: Any) -> exp.Expr | None:
        """sqlglot parses each argument of a function here, and skips the methods above for the simplest ones."""
        return self._with_span(self._curr, super()._parse_lambda(*args, **kwargs))

    def _with_span(self, first: Token, node: exp.Expr | None) -> exp.Expr | None:
        """Records where the node is in the text, for `edits`."""
        if node:
            node.meta.setdefault("span", (first.start, self._prev.end + 1))
        return node

    def _parse_interval(self, *args: Any, **kwargs: Any) -> exp.Interval | None:
        """Keeps all of `INTERVAL 1 day -2 hours` as one text."""
        start, words = self._index, []
        if not self._match(TokenType.INTERVAL):
            return None
        while True:
            before = self._index
            sign = "-" if self._match(TokenType.DASH) else ""
            if self._match_set((TokenType.NUMBER, TokenType.STRING)) and _UNIT.fullmatch(self._curr.text):
                words += [sign + self._prev.text, self._curr.text]
                self._advance()
                continue
            self._retreat(before)
            if not words and self._match(TokenType.STRING):
                words.append(self._prev.text)
            break
        if not words:
            self._retreat(start)
            return None
        if self._match_text_seq("TO"):
            words += ["to", self._curr.text]
            self._advance()
        return exp.Interval(this=exp.Literal.string(" ".join(words)))

    def _parse_bracket(self, this: exp.Expr | None = None) -> exp.Expr | None:
        """sqlglot would take `array(…)[0]` for the literal `ARRAY[0]`, and lose what is in the round brackets."""
        if this and this.name.upper() in ("ARRAY", "LIST", "MAP") and self._curr.token_type == TokenType.L_BRACKET:
            this = exp.Paren(this=this)
        return super()._parse_bracket(this)

    def _parse_types(self, check_func: bool = False, *args: Any, **kwargs: Any) -> exp.Expr | None:
        """Keeps each type as it was written, and never tries a call such as `array(…)` as a type first."""
        first = self._curr
        if check_func and self._next.token_type != TokenType.STRING:
            return None
        found = Parser._parse_types(self, check_func, *args, **kwargs)
        if found:
            found.meta["written"] = first.text.lower()
            found.meta["type_start"] = first.start
        return found


def parse(sql: str) -> exp.Expr:
    """The one statement or expression in the text."""
    with within_limits():
        try:
            trees = [tree for tree in _Parser(dialect=Spark()).parse(tokenize(sql), sql) if tree]
        except ParseError as error:
            place = error.errors[0] if error.errors else {}
            near = f" near {show(place['highlight'])} (line {place['line']})" if place.get("highlight") else ""
            raise Unreadable(near) from error
    if len(trees) != 1:
        raise CheckError(f"expected one SQL statement, found {len(trees)}")
    trees[0].meta["source"] = sql
    return trees[0]


def tokenize(sql: str) -> list[Token]:
    if len(sql) > MAX_LENGTH:
        raise CheckError(f"the SQL has {len(sql):,} characters; the limit is {MAX_LENGTH:,}")
    try:
        tokens = Spark().tokenize(sql)
    except TokenError as error:
        raise CheckError("the SQL cannot be read: a quote or comment is never closed, or an escape is wrong") from error
    depth = 0
    for token in tokens:
        token.comments = []
        depth += _DEEPER.get(token.token_type, 0)
        if depth > MAX_DEPTH:
            raise CheckError(f"the SQL nests more than {MAX_DEPTH} brackets deep")
    return _join_strings(_join_suffixes(tokens, sql), sql)


def _join_suffixes(tokens: list[Token], sql: str) -> list[Token]:
    """sqlglot turns `1.5D` into the three tokens of a cast. Here it stays one number."""
    joined: list[Token] = []
    remaining = iter(tokens)
    for token in remaining:
        if token.token_type == TokenType.DCOLON and sql[token.start : token.end + 1] != "::":
            joined[-1].text += next(remaining).text
        else:
            joined.append(token)
    return joined


def _join_strings(tokens: list[Token], sql: str) -> list[Token]:
    """Reads escapes as Spark does. Strings side by side are one, and a doubled quote inside one is a quote."""
    joined: list[Token] = []
    for token in tokens:
        if token.token_type == TokenType.RAW_STRING:
            token.token_type = TokenType.STRING
        elif token.token_type == TokenType.STRING:
            token.text = _unescape(sql[token.start + 1 : token.end])
        if joined and token.token_type == joined[-1].token_type == TokenType.STRING:
            touching = joined[-1].end + 1 == token.start and sql[joined[-1].end] == sql[token.start]
            joined[-1].text += sql[token.start] * touching + token.text
            joined[-1].end = token.end
        else:
            joined.append(token)
    return joined


def _unescape(text: str) -> str:
    def one(found: re.Match[str]) -> str:
        if found[4]:
            return _ESCAPES.get(found[4], found[4])
        return chr(int(found[3], 8) if found[3] else int(found[1] or found[2], 16))

    try:
        text = re.sub(r"(?s)\\(?:u([0-9a-fA-F]{4})|U(00[0-9a-fA-F]{6})|([01][0-7]{2})|(.))", one, text)
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except ValueError as error:
        raise Unsupported("a string that is not valid Unicode") from error


def written(node: exp.Expr) -> str:
    return node.sql("spark", unsupported_level=ErrorLevel.IGNORE, normalize_functions=False)


def unsupported(node: exp.Expr) -> Unsupported:
    return Unsupported(show(written(node) or node.key.upper()))


def only(node: exp.Expr, *parts: str) -> None:
    """Refuses a node that has any other parts than these, so that no clause is silently ignored."""
    for name, part in node.args.items():
        if part and name not in parts:
            first = part[0] if isinstance(part, list) else part
            raise unsupported(first if isinstance(first, exp.Expr) and isinstance(node, exp.Query) else node)
