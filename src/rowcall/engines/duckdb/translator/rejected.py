"""Refuses syntax that the parser accepts for other dialects of SQL, and that Spark rejects."""

from collections.abc import Collection

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from rowcall.base.errors import CheckError
from rowcall.base.wording import show
from rowcall.sparksql.parsing import tokenize, written
from rowcall.sparksql.value_kinds import is_call

_CLAUSES = (
    TokenType.SELECT, TokenType.WHERE, TokenType.GROUP_BY, TokenType.HAVING, TokenType.ORDER_BY, TokenType.LIMIT,
    TokenType.OFFSET,
)  # fmt: skip
_SET_OPERATORS = (TokenType.UNION, TokenType.EXCEPT, TokenType.INTERSECT)
_ENDS_A_LIST = (
    TokenType.COMMA, TokenType.R_PAREN, TokenType.FROM, TokenType.WHERE, TokenType.GROUP_BY, TokenType.HAVING,
    TokenType.ORDER_BY, TokenType.SEMICOLON,
)  # fmt: skip
_PREDICATES = (exp.In, exp.Between, exp.Like, exp.ILike, exp.RegexpLike)


def refuse_other_dialects(tree: exp.Expr) -> exp.Expr:
    """Returns the tree, if Spark can read its text."""
    _check_tokens(tree.root().meta["source"], {name.meta.get("start") for name in tree.find_all(exp.Identifier)})
    for node in tree.walk():
        if reason := _fault(node):
            raise CheckError(f"Spark SQL does not allow {reason}: {show(written(node))}")
    return tree


def _check_tokens(sql: str, name_starts: Collection[int | None]) -> None:
    """Finds what leaves no trace in the tree. A keyword at one of `name_starts` is only a name there."""
    tokens = tokenize(sql)
    kinds = [
        TokenType.VAR if token.start in name_starts and token.token_type != TokenType.STRING else token.token_type
        for token in tokens
    ] + [TokenType.SEMICOLON] * 2
    words = [sql[token.start : token.end + 1].lower() for token in tokens]
    reached = [0]  # for each open bracket, the place in `_CLAUSES` of its latest clause
    for i, token in enumerate(tokens):
        kind, following, fault = kinds[i], kinds[i + 1], ""
        is_clause = kind in _CLAUSES and (kind not in _CLAUSES[-2:] or following == TokenType.NUMBER)
        if kind == TokenType.L_PAREN:
            reached.append(0)
        elif kind == TokenType.R_PAREN:
            reached = reached[:-1] or [0]
        elif kind in (TokenType.SELECT, TokenType.PIPE_GT):
            reached[-1] = 0
        elif is_clause:
            if _CLAUSES.index(kind) < reached[-1]:
                fault = f"{token.text.upper()} after {_CLAUSES[reached[-1]].name.replace('_', ' ')}"
            elif kind == TokenType.LIMIT and kinds[i + 2] == TokenType.COMMA:
                fault = "LIMIT with two numbers. Write LIMIT … OFFSET …"
            reached[-1] = _CLAUSES.index(kind)
        elif kind in _SET_OPERATORS and reached[-1] >= _CLAUSES.index(TokenType.ORDER_BY):
            fault = f"ORDER BY or LIMIT before {token.text.upper()}. Put that query in brackets"
        elif kind in (TokenType.ISNULL, TokenType.NOTNULL) and following != TokenType.L_PAREN:
            fault = f"{token.text.upper()}. Write IS NULL or IS NOT NULL"
        elif kind == TokenType.ALIAS and following == TokenType.STRING:
            fault = "a name in quotes after AS. Put it in backticks"
        elif words[i : i + 3] in (["with", "time", "zone"], ["with", "local", "time"]):
            fault = "WITH TIME ZONE here. Write timestamp"
        if kind in (TokenType.COMMA, TokenType.L_PAREN) and following == TokenType.COMMA:
            fault = "a comma with nothing before it"
        elif kind == TokenType.COMMA and following in _ENDS_A_LIST:
            fault = "a comma with nothing after it"
        elif words[i : i + 2] == ["extract", "("] and (
            kinds[i + 2] == TokenType.STRING or words[i + 3 : i + 4] != ["from"]
        ):
            fault = "this form of extract(). Write extract(year from …)"
        elif words[i : i + 2] in (["substring", "("], ["substr", "("]) and words[i + 3 : i + 4] == ["for"]:
            fault = "FOR without FROM. Write substring(… from 1 for …)"
        if fault:
            raise CheckError(f"Spark SQL does not allow {fault}")


def _fault(node: exp.Expr) -> str:
    if isinstance(node, _PREDICATES) and isinstance(node.this, _PREDICATES):
        return "IN, LIKE or BETWEEN straight after another, without brackets"
    if isinstance(node, exp.Escape) and _is_quantified(node.this.expression):
        return "ESCAPE with ANY or ALL"
    if isinstance(node, exp.Join) and node.method and (node.kind == "CROSS" or node.args.get("on")):
        return "CROSS or ON in a natural join"
    if isinstance(node, exp.Group) and not any(node.args.values()):
        return "an empty GROUP BY"
    if isinstance(node, exp.Values) and node.find(exp.Select):
        return "a subquery in VALUES"
    if isinstance(node, exp.Order) and any(test.find(exp.Select) for test in node.find_all(exp.In, exp.Exists)):
        return "IN (subquery) or EXISTS in ORDER BY" if isinstance(node.parent, exp.Query) else ""
    if isinstance(node, exp.With):
        names = [cte.alias for cte in node.expressions]
    elif isinstance(node, exp.Select):
        names = [window.name for window in node.args.get("windows") or []]
    else:
        names = [variable.name for variable in node.expressions] if isinstance(node, exp.Lambda) else []
    return "one name to be defined twice" if len(set(map(str.lower, names))) < len(names) else ""


def _is_quantified(pattern: exp.Expr | None) -> bool:
    return is_call(pattern, "any", "some", "all") or isinstance(pattern, exp.Any | exp.All)
