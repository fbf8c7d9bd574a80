"""Translates one expression. A kind of node that has no translator here is refused."""

import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from typing import Any

from sqlglot import exp

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.translator import arithmetic, calls
from rowcall.engines.duckdb.translator.casts import cast
from rowcall.engines.duckdb.translator.coercion import as_number, compare, condition, unify
from rowcall.engines.duckdb.translator.datatypes import read_type
from rowcall.engines.duckdb.translator.functions.conditionals import choose
from rowcall.engines.duckdb.translator.functions.patterns import like
from rowcall.engines.duckdb.translator.functions.registry import call
from rowcall.engines.duckdb.translator.functions.structs import extract
from rowcall.engines.duckdb.translator.quoting import refusal
from rowcall.engines.duckdb.translator.scope import Relation, Scope
from rowcall.engines.duckdb.translator.types import Unordered, spark_type
from rowcall.engines.duckdb.translator.values import (
    NULL_VALUE,
    UNORDERED,
    Value,
    fields_of,
    hashable,
    literal,
    make,
    struct_of,
    typed,
)
from rowcall.plan.types import BOOLEAN, DATE, TIMESTAMP
from rowcall.sparksql.edits import source, span
from rowcall.sparksql.errors import UnknownColumn, Unsupported
from rowcall.sparksql.limits import limited
from rowcall.sparksql.parsing import only, unsupported, written
from rowcall.sparksql.text_formats import is_temporal
from rowcall.sparksql.type_names import NAMES
from rowcall.sparksql.value_kinds import COMPARISONS, asks_if_whole

_COMPARISONS = COMPARISONS | {exp.NullSafeEQ: "IS NOT DISTINCT FROM", exp.NullSafeNEQ: "IS DISTINCT FROM"}
_ARITHMETIC = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*"}
_BITWISE = {
    exp.BitwiseAnd: "&", exp.BitwiseOr: "|", exp.BitwiseXor: "^",
    exp.BitwiseLeftShift: "shiftleft", exp.BitwiseRightShift: "shiftright",
}  # fmt: skip
# Syntax that stands for a function call: the name of the function, and the parts of the node that are its arguments.
_AS_FUNCTION: dict[type, tuple[str, ...]] = {
    exp.Div: ("/", "this", "expression"),
    exp.Mod: ("mod", "this", "expression"),
    exp.IntDiv: ("div", "this", "expression"),
    exp.DPipe: ("concat", "this", "expression"),
    exp.BitwiseNot: ("~", "this"),
    exp.Pos: ("positive", "this"),
    exp.RegexpLike: ("rlike", "this", "expression"),
    exp.Substring: ("substring", "this", "start", "length"),
    exp.StrPosition: ("position", "substr", "this", "position"),
    exp.Overlay: ("overlay", "this", "expression", "from_", "for_"),
}
_SUFFIXES = {"y": "tinyint", "s": "smallint", "l": "bigint", "f": "float", "d": "double"}
_PREDICATES = (exp.Is, exp.In, exp.Between, exp.Like, exp.ILike, exp.RegexpLike, exp.Escape, exp.Not)
Translator = Callable[[Any, Scope], Value]
_translators: dict[type, Translator] = {}


def translate(node: exp.Expr, scope: Scope, any_order: bool = False) -> Value:
    """With `any_order`, the result may be a list whose order is not defined."""
    if type(node) not in _translators:
        raise unsupported(node)
    key = scope.statement.keys.get(id(node))
    value = _arithmetic(key, scope)._replace(exact="") if key else _translators[type(node)](node, scope)
    if isinstance(value.type, Unordered) and not any_order:
        raise Unsupported(UNORDERED)
    limited(value.sql)
    return value


def _translates(*kinds: type) -> Callable[[Translator], Translator]:
    def register(translator: Translator) -> Translator:
        _translators.update(dict.fromkeys(kinds, translator))
        return translator

    return register


_translates(exp.Anonymous, *calls.CLAUSES)(calls.translate_call)


@_translates(exp.Paren)
def _paren(node: exp.Paren, scope: Scope) -> Value:
    return translate(node.this, scope, any_order=True)


@_translates(exp.Null, exp.Boolean)
def _keyword(node: exp.Expr, scope: Scope) -> Value:
    return NULL_VALUE if isinstance(node, exp.Null) else literal(bool(node.this))


@_translates(exp.Literal)
def _literal(node: exp.Literal, scope: Scope) -> Value:
    return literal(node.this) if node.is_string else _number(node.this)


def _number(text: str) -> Value:
    found = re.fullmatch(r"(-?\d{1,50}(\.\d{0,50})?(e[+-]?\d{1,3})?)(bd|[ysldf]?)", text.lower(), re.ASCII)
    if not found or (found[4] in ("y", "s", "l") and (found[2] or found[3])):
        raise Unsupported(f"the number {text[:60]}")
    digits, fraction, exponent, suffix = found.groups()
    if suffix in _SUFFIXES:
        return _in_range(typed(float(digits) if suffix in "df" else int(digits), NAMES[_SUFFIXES[suffix]]), text)
    if exponent and not suffix:
        return _in_range(literal(float(digits)), text)
    return literal(Decimal(digits) if suffix or fraction else int(digits))


def _in_range(number: Value, text: str) -> Value:
    bits = number.type.bits
    limit = 2 ** (bits - 1) if number.kind == "integer" else 2**128 if bits == 32 else 2**1024
    if not -limit <= number.literal < limit:
        raise CheckError(f"the number {text} does not fit the type {spark_type(number.type)}")
    return number


@_translates(exp.Neg)
def _negative(node: exp.Neg, scope: Scope) -> Value:
    if isinstance(node.this, exp.Literal) and not node.this.is_string:
        return _number("-" + node.this.this)
    return arithmetic.negate(translate(node.this, scope))


@_translates(exp.Interval)
def _interval(node: exp.Interval, scope: Scope) -> Value:
    only(node, "this")
    return arithmetic.interval(node.name)


@_translates(exp.CurrentDate, exp.CurrentTimestamp, exp.CurrentUser, exp.SessionUser)
def _function_without_brackets(node: exp.Func, scope: Scope) -> Value:
    """A column with the same name comes first."""
    only(node)
    if found := replace(scope, aliases=scope.aliases if scope.aliases_first else ()).resolve([node.sql_name()]):
        return found[0]
    if not isinstance(node, exp.CurrentDate | exp.CurrentTimestamp):
        raise unsupported(node)
    return cast(calls.now(scope), DATE if isinstance(node, exp.CurrentDate) else TIMESTAMP)


@_translates(exp.Column, exp.Identifier, exp.Dot)
def _name(node: exp.Expr, scope: Scope) -> Value:
    parts: list[str] = []
    while isinstance(node, exp.Dot):
        if not isinstance(node.expression, exp.Identifier):
            raise unsupported(node)
        parts.insert(0, node.expression.name)
        node = node.this
    if isinstance(node, exp.Column | exp.Identifier):
        if node.is_star:
            raise unsupported(node)
        parts[:0] = [part.name for part in node.parts] if isinstance(node, exp.Column) else [node.name]
        found = scope.resolve(parts)
        if not found:
            qualified = len(parts) > 1 and any(column.table == parts[0].lower() for column in scope.columns)
            raise UnknownColumn(parts[qualified])
        value, rest = found
    else:
        value, rest = translate(node, scope), parts
    for part in rest:
        value = extract(value, literal(part))
    return value


@_translates(exp.Bracket)
def _bracket(node: exp.Bracket, scope: Scope) -> Value:
    only(node, "this", "expressions")
    if len(node.expressions) != 1:
        raise unsupported(node)
    return extract(translate(node.this, scope), translate(node.expressions[0], scope))


@_translates(exp.Cast, exp.TryCast)
def _cast(node: exp.Cast, scope: Scope) -> Value:
    only(node, "this", "to", "safe", "requires_string")
    value = translate(node.this, scope)
    to = read_type(node.to)
    if node.this.is_string and node.to.meta.get("type_start", 0) < node.this.meta.get("start", 0):  # date '2026-01-31'
        if not to.is_temporal:
            raise CheckError(f"{spark_type(to)} has no literals of this form. Write cast({written(node.this)} as …)")
        if not is_temporal(node.this.name, to.kind):
            raise CheckError(f"{written(node.this)} is not a valid {to.kind}. Write {to.kind} '2026-01-31'")
    if value.type.is_number and not node.args.get("safe") and asks_if_whole(node.parent):
        return make(to, "CASE WHEN $0 IS NOT NULL THEN coalesce($1, 0) END", value, cast(value, to, strict=True))
    return cast(value, to, strict=bool(node.args.get("safe")))._replace(is_computed=True)


@_translates(exp.And, exp.Or)
def _connective(node: exp.Connector, scope: Scope) -> Value:
    terms = [condition(translate(term, scope)).sql for term in node.flatten(unnest=False)]
    return Value("(" + f" {node.key.upper()} ".join(terms) + ")", BOOLEAN)


@_translates(exp.Not)
def _not(node: exp.Not, scope: Scope) -> Value:
    return make(BOOLEAN, "(NOT $0)", condition(translate(node.this, scope)))


def _negated(node: exp.Expr, value: Value) -> Value:
    return make(BOOLEAN, "(NOT $0)", value) if node.args.get("negate") else value


@_translates(*_COMPARISONS)
def _comparison(node: exp.Binary, scope: Scope) -> Value:
    if isinstance(node.left, _PREDICATES) or isinstance(node.right, _PREDICATES):
        raise Unsupported("a comparison next to IS, IN, LIKE, BETWEEN or NOT without brackets")
    return compare(_COMPARISONS[type(node)], translate(node.left, scope), translate(node.right, scope))


@_translates(*_ARITHMETIC)
def _arithmetic(node: exp.Binary, scope: Scope) -> Value:
    return arithmetic.arithmetic(_ARITHMETIC[type(node)], translate(node.left, scope), translate(node.right, scope))


@_translates(*_BITWISE)
def _bitwise(node: exp.Binary, scope: Scope) -> Value:
    if type(node.left) in _BITWISE and type(node.left) is not type(node):
        raise Unsupported("a mix of bit operators without brackets")
    return call(_BITWISE[type(node)], translate(node.left, scope), translate(node.right, scope))


@_translates(*_AS_FUNCTION)
def _as_function(node: exp.Expr, scope: Scope) -> Value:
    name, *parts = _AS_FUNCTION[type(node)]
    only(node, *parts, "safe", "typed", "zero_start")
    return call(name, *(translate(node.args[part], scope) for part in parts if node.args.get(part)))


@_translates(exp.Trim)
def _trim(node: exp.Trim, scope: Scope) -> Value:
    only(node, "this", "expression", "position")
    name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(node.text("position").upper(), "trim")
    return call(name, *(translate(part, scope) for part in (node.expression, node.this) if part))


@_translates(exp.Extract)
def _extract(node: exp.Extract, scope: Scope) -> Value:
    return call("date_part", literal(node.name), translate(node.expression, scope))


@_translates(exp.Is)
def _is(node: exp.Is, scope: Scope) -> Value:
    only(node, "this", "expression", "negate")
    value = translate(node.this, scope, any_order=True)
    if isinstance(node.this, _PREDICATES):
        raise CheckError("IS cannot follow IS, IN, LIKE or BETWEEN without brackets")
    if isinstance(node.expression, exp.Null):
        if (at := span(node)) and source(node)[: at[1]].lower().endswith("unknown"):  # the parser reads it as NULL
            condition(value)
        return _negated(node, make(BOOLEAN, "($0 IS NULL)", value))
    if not isinstance(node.expression, exp.Boolean):
        raise unsupported(node)
    return _negated(
        node, make(BOOLEAN, "($0 IS NOT DISTINCT FROM $1)", condition(value), literal(node.expression.this))
    )


@_translates(exp.Between)
def _between(node: exp.Between, scope: Scope) -> Value:
    only(node, "this", "low", "high")
    values = [translate(node.args[part], scope) for part in ("this", "low", "high")]
    value, low, high = (
        each if each.literal is not None else Value(f"${i}", each.type) for i, each in enumerate(values)
    )
    return make(BOOLEAN, f"({compare('>=', value, low).sql} AND {compare('<=', value, high).sql})", *values)


@_translates(exp.In)
def _in(node: exp.In, scope: Scope) -> Value:
    only(node, "this", "expressions", "query")
    value = hashable(translate(node.this, scope))
    if query := node.args.get("query"):
        test = _in_subquery(node, value, _subquery(query, scope))
        if node.this.find(exp.Column, exp.Query, exp.Star) or isinstance(node.this, exp.Tuple):
            return test
        # Spark settles a constant null before it looks at the subquery, even if that has no rows.
        return Value(f"CASE WHEN {value.sql} IS NOT NULL THEN {test.sql} END", BOOLEAN)
    options = [translate(child, scope) for child in node.expressions]
    if not options:
        raise CheckError("IN needs at least one value")
    if value.kind == "struct":
        tests = [
            compare("=", Value("$0", value.type), Value(f"${i}", each.type)).sql for i, each in enumerate(options, 1)
        ]
        return make(BOOLEAN, f"({' OR '.join(tests)})", value, *options)
    if value.kind == "text" and all(child.is_number for child in node.expressions):  # so that '7.0' equals 7
        text = Value("$0", value.type)
        return make(BOOLEAN, f"coalesce({_in_list(as_number(text), options)}, {_in_list(text, options)})", value)
    return Value(_in_list(value, options), BOOLEAN)


def _in_list(value: Value, options: list[Value]) -> str:
    value, *options = unify([value, *options])
    return f"({value.sql} IN ({', '.join(option.sql for option in options)}))"


def _in_subquery(node: exp.Expr, value: Value, relation: Relation) -> Value:
    """Spark runs this as a join, so it is never null: an unknown result makes both IN and NOT IN false."""
    negated, parent = False, node.parent
    while isinstance(parent, exp.Not | exp.Paren | exp.And | exp.Or):
        negated, parent = negated != isinstance(parent, exp.Not), parent.parent
    around = parent
    while isinstance(around, exp.Paren | exp.If | exp.Case) or (around and around.name.lower() in ("if", "coalesce")):
        around = around.parent
    # Under a comparison or a further NOT, Spark's optimizer decides whether it is run as IN or as NOT IN.
    is_certain = not isinstance(around, (exp.Not, *_COMPARISONS))
    values = [each for _, each in fields_of(value)] if isinstance(node.this, exp.Tuple) else [value]
    if len(values) != len(relation.fields) or any(value.type.is_nested for value in values):
        raise Unsupported("IN (subquery) on arrays or structs, or with another number of columns,")
    pairs = [unify([each, column]) for each, (_, column) in zip(values, relation.fields, strict=True)]
    if len(pairs) > 1 and not is_certain:
        raise Unsupported("comparing the result of IN (subquery)")
    if len(pairs) > 1:
        equal = " AND ".join(f"{each.sql} = {column.sql}" for each, column in pairs)
        return Value(f"(EXISTS (FROM ({relation.sql}) WHERE ({equal}){' IS NOT FALSE' * negated}))", BOOLEAN)
    test = f"({pairs[0][0].sql} IN (SELECT {pairs[0][1].sql} FROM ({relation.sql})))"
    unknown = (
        literal(negated).sql if is_certain else refusal("comparing the result of IN (subquery) where it meets a null")
    )
    return Value(test if isinstance(parent, exp.Where) else f"coalesce({test}, {unknown})", BOOLEAN)


@_translates(exp.Like, exp.ILike, exp.Escape)
def _like(node: exp.Expr, scope: Scope) -> Value:
    escape = "\\"
    if isinstance(node, exp.Escape):
        node, escape = node.this, node.expression.name
    if not isinstance(node, exp.Like | exp.ILike):
        raise unsupported(node)
    only(node, "this", "expression", "negate")
    patterns, connective = [node.expression], "AND"
    if isinstance(quantifier := node.expression, exp.Anonymous) and quantifier.name.lower() in ("any", "some", "all"):
        patterns, connective = quantifier.expressions, "AND" if quantifier.name.lower() == "all" else "OR"
    elif isinstance(quantifier, exp.Any | exp.All):
        patterns = quantifier.this.expressions or [quantifier.this]
        connective = "AND" if isinstance(quantifier, exp.All) else "OR"
    values = [call("string", translate(child, scope)) for child in (node.this, *patterns)]
    slots = [each._replace(sql=f"${i}") for i, each in enumerate(values)]
    tests = [
        _negated(node, like(slots[0], slot, literal(escape), isinstance(node, exp.ILike))).sql for slot in slots[1:]
    ]
    return make(BOOLEAN, "(" + f" {connective} ".join(tests) + ")" if len(tests) > 1 else tests[0], *values)


@_translates(exp.Case)
def _case(node: exp.Case, scope: Scope) -> Value:
    subject = translate(node.this, scope) if node.this else None
    branches = []
    for branch in node.args["ifs"]:
        test = translate(branch.this, scope)
        branches.append((compare("=", subject, test) if subject else test, translate(branch.args["true"], scope)))
    return choose(branches, translate(node.args["default"], scope) if node.args.get("default") else NULL_VALUE)


@_translates(exp.Tuple)
def _tuple(node: exp.Tuple, scope: Scope) -> Value:
    return struct_of(calls.struct_fields(node.expressions, scope))


def _subquery(node: exp.Expr, scope: Scope) -> Relation:
    if scope.variables:
        raise Unsupported("a subquery inside a lambda")
    inner = Scope(scope.statement, outer=scope, ctes=scope.ctes)
    if scope.no_outer == "GROUP BY":
        inner.no_outer = "a subquery of GROUP BY"
    return scope.statement.translate_relation(node, inner)


@_translates(exp.Subquery)
def _scalar_subquery(node: exp.Subquery, scope: Scope) -> Value:
    relation = _subquery(node, scope)
    if len(relation.fields) != 1:
        raise CheckError(f"a subquery that stands for a value must have one column, not {len(relation.fields)}")
    return Value(f"({relation.sql})", relation.fields[0][1].type)


@_translates(exp.Exists)
def _exists(node: exp.Exists, scope: Scope) -> Value:
    only(node, "this")
    return Value(f"(EXISTS ({_subquery(node.this, scope).sql}))", BOOLEAN)
