"""Rewrites users' SQL so that Spark neither wraps an integer round nor cuts text to an integer to compare it.

Only Spark knows the type of every expression. So each rewrite is valid for any type, and asks `typeof`, which the
optimizer folds away. SQL that clearly needs no rewrite stays as it was written.
"""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from sqlglot import exp

from rowcall.base.errors import CheckError
from rowcall.engines.spark.dialect import DIALECT
from rowcall.plan.engine import Fields
from rowcall.sparksql.edits import edited, parts_edited
from rowcall.sparksql.errors import OVERFLOW
from rowcall.sparksql.limits import limited, within_limits
from rowcall.sparksql.quoting import backquoted
from rowcall.sparksql.read_only import read
from rowcall.sparksql.value_kinds import COMPARISONS, NUMBERS, Kinds, asks_if_whole, is_call

_INTEGERS = "('tinyint', 'smallint', 'int', 'bigint')"
_OPERATORS = COMPARISONS | {exp.NullSafeEQ: "<=>", exp.NullSafeNEQ: "IS DISTINCT FROM"}
_TRIED: dict[type, str] = {exp.Add: "try_add", exp.Sub: "try_subtract", exp.Mul: "try_multiply"}
_CALLS: dict[type, str] = {
    exp.Neg: "negative", exp.IntDiv: "div", exp.BitwiseLeftShift: "shiftleft", exp.BitwiseRightShift: "shiftright",
}  # fmt: skip
# When a function's integer result, {r}, is not the true one.
_NEGATED = f"typeof({{0}}) IN {_INTEGERS} AND {{0}} = -{{0}} AND CAST({{0}} AS STRING) <> '0'"
_SHIFTED = "CAST({1} AS INT) NOT BETWEEN 0 AND IF(typeof({0}) = 'bigint', 63, 31) AND {0} IS NOT NULL"
_WHOLE = "typeof({r}) = 'bigint' AND typeof({0}) <> 'bigint' AND abs(CAST({0} AS DOUBLE)) >= 9223372036854775808D"
_ROUNDED = f"typeof({{r}}) IN {_INTEGERS} AND sign({{0}}) * sign({{r}}) < 0"
_OVERFLOWS = {
    ("negative", 1): _NEGATED,
    ("abs", 1): _NEGATED,
    ("div", 2): "abs(CAST({0} AS DOUBLE) / CAST({1} AS DOUBLE) - {r}) > 1e18",
    ("shiftleft", 2): f"({_SHIFTED} OR shiftright({{r}}, {{1}}) <> {{0}})",
    ("shiftright", 2): _SHIFTED,
    **dict.fromkeys([("floor", 1), ("ceil", 1), ("ceiling", 1)], _WHOLE),
    **dict.fromkeys([("round", 2), ("bround", 2)], _ROUNDED),
}
_TO_INTEGER = ("tinyint", "smallint", "int", "bigint")
_NOT_CONSTANT = (exp.Column, exp.Identifier, exp.Star, exp.Anonymous, exp.Query)
_WRAPPERS = (exp.Filter, exp.Window)
_SHORT = 2000  # characters
_STEPS_IN_A_KEY = 3


class Rewrite:
    """`sql` is the new text. Each of `constants` is an expression with no column, which raises if it overflows."""

    def __init__(self, sql: str, views: Mapping[str, Fields], predicate: bool) -> None:
        tree = read(sql, predicate)
        self._kinds = Kinds(tree, (field for fields in views.values() for field in fields))
        self._groups = bool(tree.find(exp.Group) or any(s.args.get("distinct") for s in tree.find_all(exp.Select)))
        self._done: dict[tuple[int, bool], str | None] = {}
        self.constants: list[str] = []
        with within_limits():
            text = self._text(tree, guarded=True)
        self.sql = limited(text) if any(self._done.values()) else sql

    def _text(self, node: exp.Expr, guarded: bool) -> str:
        return edited(node, partial(self._change, guarded=guarded))

    def _change(self, node: exp.Expr, guarded: bool) -> str | None:
        if (id(node), guarded) not in self._done:
            new = self._comparison(node, guarded) or (self._guard(node) if guarded else None)
            self._done[id(node), guarded] = new and limited(new)
        return self._done[id(node), guarded]

    def _operand(self, node: exp.Expr) -> str:
        """An operand for an overflow test. It needs no guards of its own, unless Spark must find it in a GROUP BY."""
        text = self._text(node, guarded=self._groups)
        return f"({text if len(text) < _SHORT else self._text(node, guarded=False)})"

    # Integers

    def _guard(self, node: exp.Expr) -> str | None:
        if not (test := self._overflow(node)):
            return None
        guard = f"(CASE WHEN {test} THEN raise_error({DIALECT.string(OVERFLOW)}) ELSE {self._value(node)} END)"
        if not any(isinstance(part, _NOT_CONSTANT) for part in node.walk() if part is not node) and not _sum(node):
            self.constants.append(guard)
            return None  # LIMIT, window frames and many functions need it to stay a constant
        keeps_name = isinstance(node, exp.Cast) and isinstance(node.this, exp.Column) and _is_selected(node)
        return guard + (f" AS {backquoted(node.this.name)}" if keeps_name else "")

    def _value(self, node: exp.Expr) -> str:
        """The node, with its parts guarded. One guard does for a whole chain such as `a + b * c`."""

        def change(part: exp.Expr) -> str | None:
            return None if self._in_chain(part) else self._change(part, guarded=True)

        return parts_edited(node, change)

    def _is_arithmetic(self, node: exp.Expr | None) -> bool:
        """Whether it is +, - or * of what may be integers."""
        if node is None or type(node) not in _TRIED:
            return False
        return all(self._kinds.of(side) in ("integer", "") for side in (node.this, node.expression))

    def _in_chain(self, node: exp.Expr) -> bool:
        """A part of a short chain may be a key of GROUP BY, and must then be rewritten as that key is."""
        if not (self._is_arithmetic(node) and self._is_arithmetic(node.parent)):
            return False
        return not self._groups or sum(type(part) in _TRIED for part in node.walk()) > _STEPS_IN_A_KEY

    def _tried(self, node: exp.Expr) -> str:
        sides = (
            self._tried(side) if self._in_chain(side) else self._operand(side) for side in (node.this, node.expression)
        )
        return f"{_TRIED[type(node)]}({', '.join(sides)})"

    def _overflow(self, node: exp.Expr) -> str | None:
        """A condition that is true where the node's value would not be the true one."""
        if self._is_arithmetic(node):
            plain = self._value(node) if self._groups else parts_edited(node, partial(self._change, guarded=False))
            return f"{self._tried(node)} IS NULL AND ({plain}) IS NOT NULL"
        if call := _sum(node):
            if any(self._kinds.of(each) not in ("integer", "") for each in call.expressions):
                return None
            total = parts_edited(node, partial(self._change, guarded=self._groups))
            tried = re.sub(r"(?i)`?sum`?", "try_sum", total, count=1)
            return f"typeof({total}) = 'bigint' AND {tried} IS NULL AND {total} IS NOT NULL"
        if isinstance(node, exp.Cast):
            is_plain = (
                self._kinds.of(node) == "integer" and not node.args.get("safe") and not asks_if_whole(node.parent)
            )
            return self._narrowing(node.this, node.to.meta["written"]) if is_plain else None
        name, arguments = _as_call(node)
        if name in _TO_INTEGER and len(arguments) == 1:
            return self._narrowing(arguments[0], name)
        test = _OVERFLOWS.get((name, len(arguments)))
        if not test or any(each.find(exp.Interval) for each in arguments):
            return None
        if test in (_NEGATED, _ROUNDED) and self._kinds.of(arguments[0]) not in ("integer", ""):
            return None
        if (isinstance(node, exp.Neg) and node.this.is_number) or (test is _ROUNDED and edited(arguments[1]).isdigit()):
            return None
        operands = list(map(self._operand, arguments))
        return test.format(*operands, r=f"{name}({', '.join(operands)})")

    def _narrowing(self, node: exp.Expr, to: str) -> str | None:
        """Text and timestamps that do not fit become null."""
        if self._kinds.of(node) not in (*NUMBERS, ""):
            return None
        value = self._operand(node)
        is_number = f"typeof({value}) NOT IN ('string', 'timestamp')"
        return f"{is_number} AND try_cast({value} AS {to}) IS NULL AND {value} IS NOT NULL"

    # Text

    def _comparison(self, node: exp.Expr, guarded: bool) -> str | None:
        compare, text = partial(self._compare, guarded=guarded), partial(self._text, guarded=guarded)
        negated = isinstance(node, exp.Not) and "span" not in node.this.meta  # x NOT IN …, x NOT BETWEEN …
        inner, word = (node.this, "NOT ") if negated else (node, "")
        if isinstance(node.parent, exp.Not) and isinstance(node, exp.In | exp.Between) and "span" not in node.meta:
            return None  # it is rewritten together with its NOT
        if type(node) in _OPERATORS and self._may_cut(node.this, [node.expression]):
            return compare(node.this, _OPERATORS[type(node)], node.expression)
        if isinstance(inner, exp.Between) and self._may_cut(inner.this, [inner.args["low"], inner.args["high"]]):
            low, high = compare(inner.this, ">=", inner.args["low"]), compare(inner.this, "<=", inner.args["high"])
            return f"({word}({low} AND {high}))"
        if isinstance(inner, exp.In) and inner.expressions and all(each.is_number for each in inner.expressions):
            if self._kinds.of(inner.this) not in ("text", "") or isinstance(inner.this, exp.Tuple):
                return None
            value, among = f"({text(inner.this)})", f"{word}IN ({', '.join(map(edited, inner.expressions))})"
            as_number = f"IF(typeof({value}) = 'string', {_as_number(value)} {among}, NULL)"
            return f"coalesce({as_number}, {value} {among})"
        if isinstance(node, exp.Case) and node.this:
            pairs = [(branch.this, branch.args["true"]) for branch in node.args["ifs"]]
            return self._choice(node.this, "=", pairs, node.args.get("default"), guarded)
        name, arguments = _as_call(node)
        if name == "decode" and len(arguments) > 2:
            pairs = list(zip(arguments[1::2], arguments[2::2], strict=False))
            return self._choice(arguments[0], "<=>", pairs, None if len(arguments) % 2 else arguments[-1], guarded)
        if name in ("nullif", "equal_null") and len(arguments) == 2 and self._may_cut(arguments[0], arguments[1:]):
            same = compare(arguments[0], "=" if name == "nullif" else "<=>", arguments[1])
            return f"IF({same}, NULL, {text(arguments[0])})" if name == "nullif" else same
        if name == "nullifzero" and len(arguments) == 1 and self._kinds.of(arguments[0]) in ("text", ""):
            value = f"({text(arguments[0])})"
            return f"IF(IF(typeof({value}) = 'string', {_as_number(value)} = 0, {value} = 0), NULL, {value})"
        return None

    def _choice(
        self,
        subject: exp.Expr,
        operator: str,
        pairs: Sequence[tuple[exp.Expr, exp.Expr]],
        default: exp.Expr | None,
        guarded: bool,
    ) -> str | None:
        if not self._may_cut(subject, [value for value, _ in pairs]):
            return None
        whens = (
            f"WHEN {self._compare(subject, operator, value, guarded)} THEN {self._text(result, guarded)}"
            for value, result in pairs
        )
        return f"CASE {' '.join(whens)} ELSE {self._text(default, guarded) if default else 'NULL'} END"

    def _may_cut(self, node: exp.Expr, others: Sequence[exp.Expr]) -> bool:
        return any(self._may_be_text_and_integer(a, b) for other in others for a, b in ((node, other), (other, node)))

    def _may_be_text_and_integer(self, text: exp.Expr, integer: exp.Expr) -> bool:
        if isinstance(text.unnest(), (*_TRIED, exp.Tuple)) and not text.find(exp.Interval):
            return False
        if text.is_string and not re.fullmatch(r"[\s\d.eE+-]*\d[\s.]*", text.name):
            return False
        return self._kinds.of(text) in ("text", "") and self._kinds.of(integer) in ("integer", "")

    def _compare(self, left: exp.Expr, operator: str, right: exp.Expr, guarded: bool) -> str:
        a, b = (f"({self._text(side, guarded)})" for side in (left, right))
        first, second = (f"typeof({a})", f"typeof({b})") if self._groups else map(_type_of, (left, right))
        whens = ""
        if self._may_be_text_and_integer(left, right):
            whens += f"WHEN {first} = 'string' AND {second} IN {_INTEGERS} "
            whens += f"THEN {_as_number(a)} {operator} {_as_decimal(b)} "
        if self._may_be_text_and_integer(right, left):
            whens += f"WHEN {first} IN {_INTEGERS} AND {second} = 'string' "
            whens += f"THEN {_as_decimal(a)} {operator} {_as_number(b)} "
        return f"(CASE {whens}ELSE {a} {operator} {b} END)" if whens else f"({a} {operator} {b})"


def _type_of(node: exp.Expr) -> str:
    return f"typeof({edited(node)})"


def _as_decimal(sql: str) -> str:
    """Through text, since every type can be cast to that."""
    return f"CAST(CAST({sql} AS STRING) AS DECIMAL(38,18))"


def _as_number(sql: str) -> str:
    """Text as a decimal that lies on the same side of every integer as the text's own value."""
    exact, near = _as_decimal(sql), f"CAST(CAST({sql} AS STRING) AS DOUBLE)"
    edge = f"CASE WHEN abs({near}) >= 1e19 THEN sign({near}) * 1e19 WHEN {exact} = 0 THEN sign({near}) / 1e18 END"
    return f"coalesce(nullif({exact}, 0), CAST({edge} AS DECIMAL(38,18)))"


def _as_call(node: exp.Expr) -> tuple[str, list[exp.Expr]]:
    if isinstance(node, exp.Anonymous):
        return node.name.lower(), node.expressions
    return _CALLS.get(type(node), ""), [side for side in (node.this, node.expression) if side]


def _sum(node: exp.Expr) -> exp.Expr | None:
    """The call, if the node is `sum(…)` together with its FILTER and OVER."""
    if isinstance(node.parent, _WRAPPERS) and node.arg_key == "this":
        return None
    while isinstance(node, _WRAPPERS):
        node = node.this
    return node if is_call(node, "sum") else None


def _is_selected(node: exp.Expr) -> bool:
    return isinstance(node.parent, exp.Select) and node.arg_key == "expressions"


def refuse_mixed_keys(sql: str, views: Mapping[str, Fields], predicate: bool) -> None:
    """JOIN … USING has no comparison to rewrite. A key that the query has renamed is traced to its own column."""
    tree = read(sql, predicate)
    fields = [field for each in views.values() for field in each]
    kinds = Kinds(exp.Null(), fields)
    for join in tree.find_all(exp.Join):
        keys = {key.name.lower() for key in join.args.get("using") or []}
        if not (keys or join.method):
            continue
        named: set[tuple[str, str]] = {(name.lower(), of.kind) for name, of in fields}
        named |= {(each.alias.lower(), kinds.of(each.this)) for each in tree.find_all(exp.Alias)}
        for name, kind in sorted(named):
            if kind == "text" and (name, "integer") in named and (name in keys or join.method):
                raise CheckError(
                    f"{name} is text on one side of the join and an integer on the other, so Spark would cut the text "
                    f"to an integer. Join with ON, as in ON a.{name} = b.{name}"
                )
