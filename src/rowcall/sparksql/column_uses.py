"""Finds where SQL uses a text column as a number or a date, and where it uses it as text."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from sqlglot import exp

from rowcall.base.errors import CheckError
from rowcall.plan.column import Readable
from rowcall.plan.types import DataType
from rowcall.sparksql.edits import edited
from rowcall.sparksql.limits import within_limits
from rowcall.sparksql.parsing import parse
from rowcall.sparksql.quoting import backquoted
from rowcall.sparksql.read_only import read
from rowcall.sparksql.value_kinds import (
    ARITHMETIC,
    EQUALITIES,
    NUMBERS,
    ORDERINGS,
    TEMPORALS,
    Kinds,
    asks_if_whole,
    compared_with,
    is_call,
)

Fields = Iterable[tuple[str, DataType]]

_TEXT_FUNCTIONS = (
    "approx_count_distinct ascii btrim char_length character_length concat concat_ws contains count endswith hash "
    "initcap instr isnotnull isnull lcase left len length levenshtein locate lower lpad ltrim luhn_check md5 "
    "octet_length regexp regexp_count regexp_extract regexp_like regexp_replace regexp_substr replace reverse right "
    "rlike rpad rtrim sha1 sha2 split split_part startswith string substr substring substring_index "
    "translate try_to_date try_to_number try_to_timestamp typeof ucase upper"
)
_DATE_FUNCTIONS = (
    "add_months date_diff date_format datediff day dayofmonth dayofweek dayofyear last_day month months_between "
    "quarter weekday weekofyear year"
)
_TOTALS = "avg mean median percentile std stddev stddev_pop stddev_samp sum var_pop var_samp variance"
_CASTS = ("bigint", "date", "double", "float", "int", "timestamp", "to_date", "to_timestamp")
_TEXT_NODES = (exp.Is, exp.Like, exp.ILike, exp.RegexpLike, exp.DPipe, exp.Substring, exp.StrPosition, exp.Group)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?!\d)")


class ValueUses(NamedTuple):
    """A condition that needs some text columns as numbers or dates."""

    sql: str  # the condition, rewritten to read such a column's parsed value where it needs one
    undecided: str  # true of a row whose answer depends on a word where a number or a date is needed
    wanted: Mapping[str, Readable]  # by the column's name in lower case


def needing_values(sql: str, names: Collection[str], is_harmless: Callable[[exp.Expr], bool] | None = None) -> set[str]:
    """Those of the named columns that the query may add up, sort, or compare with anything other than a word.

    Uses for which `is_harmless` is true do not count.
    """
    try:
        tree = parse(sql)
    except CheckError:  # only Spark can read it
        return set(names)
    if any(alias.columns for alias in tree.find_all(exp.TableAlias)) and tree.find(exp.Star):
        return set(names)  # the query may have renamed any of them
    uses = (column for column in tree.find_all(exp.Column) if not (is_harmless and is_harmless(column)))
    needed = {column.name.casefold() for column in uses if not _is_used_as_text(column)}
    return {name for name in names if name.casefold() in needed}


def ignores_order(column: exp.Expr) -> bool:
    """Whether this use of a text column cannot depend on how text is sorted."""
    node = _outermost_wrapper(column)
    if isinstance(node.parent, ORDERINGS):
        return all(other.is_number for other in compared_with(node))
    if isinstance(node.parent, exp.Select):
        return node.parent is node.root() and not node.parent.args.get("order")
    return isinstance(node.parent, (*EQUALITIES, *ARITHMETIC)) or is_call(node.parent, "sum", "avg")


def filtered_as_values(sql: str, fields: Fields) -> dict[str, Readable]:
    """Text columns that the query adds up, or that its WHERE compares with numbers or dates.

    A column does not count if a WHERE also tests it as text.
    """
    tree = read(sql, predicate=False)
    kinds, wanted, tested = Kinds(tree, fields), {}, set()
    for column in tree.find_all(exp.Column):
        if kinds.of(column) == "text" and isinstance(column.find_ancestor(exp.Where, exp.Select), exp.Where):
            if not is_call(column.parent, "nullif") and (kind := _compared_as(column, kinds)):
                wanted[column.name.lower()] = kind
            elif not isinstance(column.parent, exp.Is):
                tested.add(column.name.lower())
        elif kinds.of(column) == "text" and is_call(column.parent, *_TOTALS.split()) and not column.index:
            wanted[column.name.lower()] = "number"
    return {name: kind for name, kind in wanted.items() if name not in tested}


def stray_word(name: str, wanted: Readable) -> str:
    """SQL that is true where the text is not blank, and Spark cannot read it as the wanted number or date."""
    return f"(trim({name}) <> '' AND CAST({name} AS {'DECIMAL(38,0)' if wanted == 'number' else 'DATE'}) IS NULL)"


def value_uses(sql: str, fields: Fields, values: Mapping[str, tuple[str, Readable]]) -> ValueUses | None:
    """Finds the text columns that a condition needs as numbers or dates. Returns None if there are none.

    `values` has the columns that mix such values with stray words. Under each one's name in lower case, it gives the
    column that holds its parsed values. Any other text column counts only if it is compared with a number or a date.
    """
    tree = read(sql, predicate=True)
    kinds = Kinds(tree, fields)
    wanted: dict[str, Readable] = {}
    tests: dict[int, str] = {}
    replacements: dict[int, str] = {}
    for column in tree.find_all(exp.Column):
        key, name = column.name.lower(), backquoted(column.name)
        if kinds.of(column) != "text":
            continue
        if column.parent and is_call(column.parent, "nullif"):  # nullif(amount, 'pending') deals with that one word
            name = edited(column.parent)
        if key in values and not _is_used_as_text(column, kinds):
            value, wanted[key] = backquoted(values[key][0]), values[key][1]
            tests[id(column)] = f"({name} IS NOT NULL AND {value} IS NULL)"
            has_pattern = is_call(_outermost_wrapper(column).parent, "to_date", "to_timestamp")
            if column.find_ancestor(exp.Select) is tree.parent and not has_pattern:
                replacements[id(column)] = value
        elif key not in values and (kind := _compared_as(column, kinds)):
            wanted[key], tests[id(column)] = kind, stray_word(name, kind)
        elif key not in values and (cast := _hiding_cast(column)) and (kind := _compared_as(cast, kinds)):
            wanted[key], tests[id(column)] = kind, f"(trim({name}) <> '' AND {edited(cast)} IS NULL)"
    if not tests:
        return None

    def text(node: exp.Expr) -> str:
        return edited(node, lambda part: replacements.get(id(part)))

    def with_nulls(node: exp.Expr) -> str:
        """The condition, rewritten so that each part whose answer depends on a stray word is null."""
        node = node.unnest() if isinstance(node, exp.Paren) else node
        if isinstance(node, exp.And | exp.Or):
            return f"({f' {node.key} '.join(map(with_nulls, node.flatten(unnest=False)))})"
        test = undecided(node)
        return f"CASE WHEN {test} THEN NULL ELSE {text(node)} END" if test else f"({text(node)})"

    def undecided(node: exp.Expr) -> str:
        """SQL that is true where the node depends on a stray word, or empty text if it never does."""
        if isinstance(node, exp.Query):
            return _any_of(tests.get(id(column), "") for column in node.find_all(exp.Column))
        if isinstance(node, exp.And | exp.Or):
            some = _any_of(map(undecided, node.flatten(unnest=False)))
            return some and f"CASE WHEN {some} THEN {with_nulls(node)} IS NULL END"
        if branches := _branches(node):
            whens = [(undecided(test) if test else "", test, undecided(result)) for test, result in branches]
            listed = " ".join(
                f"WHEN {first or 'false'} THEN true WHEN {text(test) if test else 'true'} THEN {then or 'false'}"
                for first, test, then in whens
            )
            return f"CASE {listed} END" if any(first or then for first, _, then in whens) else ""
        return tests.get(id(node)) or _any_of(map(undecided, node.iter_expressions()))

    with within_limits():
        return ValueUses(text(tree) if replacements else sql, undecided(tree), wanted)


def _hiding_cast(column: exp.Expr) -> exp.Expr | None:
    """A cast of the column that turns a word into null, in a place where that null may make the condition true."""
    cast = column.parent
    is_cast = (isinstance(cast, exp.Cast) and not cast.args.get("safe")) or is_call(cast, *_CASTS)
    node = cast if is_cast and not column.index else None
    while node := node and node.parent:
        is_truth_test = isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean)
        if is_truth_test or isinstance(node, exp.Case) or is_call(node, "coalesce", "nvl", "ifnull", "if"):
            return cast if _outermost_wrapper(cast or column) is cast else None  # coalesce(cast(…), 0) is a default
    return None


def _any_of(tests: Iterable[str]) -> str:
    return " OR ".join(dict.fromkeys(filter(None, tests)))


def _branches(node: exp.Expr) -> list[tuple[exp.Expr | None, exp.Expr]]:
    """The conditions and results of IF or CASE WHEN. ELSE has no condition."""
    if is_call(node, "if") and len(node.expressions) == 3:
        return [(node.expressions[0], node.expressions[1]), (None, node.expressions[2])]
    if isinstance(node, exp.Case) and not node.this:
        otherwise = [(None, node.args["default"])] if node.args.get("default") else []
        return [*((branch.this, branch.args["true"]) for branch in node.args["ifs"]), *otherwise]
    return []


def _outermost_wrapper(node: exp.Expr) -> exp.Expr:
    """The outermost expression that just passes the node's value on, as brackets and coalesce() do."""
    while parent := node.parent:
        is_result = node.arg_key in ("true", "default") or (is_call(parent, "if") and node.index)
        is_first = is_call(parent, "nullif") and not node.index
        wraps = isinstance(parent, exp.Paren | exp.Distinct | exp.Tuple | exp.Trim) or _cuts_out_date(parent)
        if not (is_result or is_first or wraps or is_call(parent, "coalesce", "nvl", "ifnull")):
            break
        node = parent.parent if isinstance(parent, exp.If) and parent.parent else parent
    return node


def _compared_as(column: exp.Expr, kinds: Kinds) -> Readable | None:
    """Whether the column is used as a number or a date. `code = 5` does not count: it is rightly false for a word."""
    node = _outermost_wrapper(column)
    if node.parent and is_call(node.parent, *_DATE_FUNCTIONS.split()):
        is_date = not node.index or node.parent.name.lower() not in ("add_months", "date_format")
        return "date" if is_date and not isinstance(node.parent.parent, exp.Is) else None
    if isinstance(node.parent, ARITHMETIC):
        others = [child for child in node.parent.iter_expressions() if child is not node]
        return "number" if kinds.of(others[0]) in NUMBERS else None
    negated = isinstance(node.parent, exp.EQ) and node.find_ancestor(exp.Not)
    for other in compared_with(node) if negated or isinstance(node.parent, (*ORDERINGS, exp.NEQ)) else ():
        if kinds.of(other) in NUMBERS:
            return "number"
        if kinds.of(other) in TEMPORALS or (_is_date_literal(other) and isinstance(node.parent, ORDERINGS)):
            return "date"
    return None


def _is_date_literal(node: exp.Expr) -> bool:
    return node.is_string and bool(_ISO_DATE.match(node.name))


def _may_be_a_word(node: exp.Expr, kinds: Kinds) -> bool:
    is_arithmetic = isinstance(node.unnest(), (*ARITHMETIC, exp.Neg))
    return kinds.of(node) in ("text", "") and not is_arithmetic and not _is_date_literal(node)


def _cuts_out_date(node: exp.Expr) -> bool:
    """Whether the node takes the date from some text, as in `left(sent_at, 10) >= '2026-01-01'`."""
    cuts = isinstance(node, exp.Substring) or is_call(node, "left", "substr", "substring")
    return cuts and isinstance(node.parent, ORDERINGS) and any(map(_is_date_literal, compared_with(node)))


def _is_used_as_text(column: exp.Expr, kinds: Kinds | None = None) -> bool:
    """Whether this use of the column works on its text. `kinds` is given for a condition, and not for a query."""
    node = _outermost_wrapper(column)
    parent = node.parent
    if parent is None:
        return False
    if kinds and asks_if_whole(parent):
        return True
    if isinstance(parent, exp.Cast) or is_call(parent, *_CASTS):
        lenient = not kinds or parent.args.get("safe") or kinds.of(parent) == "text"
        return bool(lenient) or _is_used_as_text(parent, kinds)
    if isinstance(parent, exp.Anonymous):
        return parent.name.lower() in _TEXT_FUNCTIONS.split()
    if isinstance(parent, EQUALITIES) or (isinstance(parent, exp.Case) and node is parent.this):
        others = compared_with(node) or [branch.this for branch in parent.args["ifs"]]
        if kinds:
            return any(_may_be_a_word(other, kinds) for other in others)
        return all(other.is_string and not any(map(str.isdigit, other.name)) for other in others)
    if isinstance(parent, exp.Select):  # a subquery passes the column on under its own name
        return node is column and (
            isinstance(parent.parent, exp.CTE)
            or (isinstance(parent.parent, exp.Subquery) and isinstance(parent.parent.parent, exp.From | exp.Join))
        )
    return isinstance(parent, _TEXT_NODES) or (isinstance(parent, exp.Window) and node.arg_key == "partition_by")
