"""Finds the keys of GROUP BY in the rest of a SELECT. DuckDB knows a key only if its SQL is exactly the same."""

from collections.abc import Iterator

from sqlglot import exp

from rowcall.sparksql.parsing import written

SUBTOTALS: dict[type[exp.Expr], str] = {exp.Rollup: "ROLLUP ", exp.Cube: "CUBE ", exp.GroupingSets: "GROUPING SETS "}
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul)


def has_subtotals(group: exp.Expr | None) -> bool:
    return bool(group and (group.args.get("rollup") or group.args.get("cube") or group.find(*SUBTOTALS)))


def keys_of(node: exp.Expr) -> Iterator[exp.Expr]:
    """The expressions of a GROUP BY, including those inside ROLLUP, CUBE and GROUPING SETS."""
    for child in node.expressions:
        if type(child) in (*SUBTOTALS, exp.Tuple):
            yield from keys_of(child)
        else:
            yield child.unnest() if isinstance(child, exp.Paren) else child


def uses_of_keys(select: exp.Select) -> dict[int, exp.Expr]:
    """For the id of each sum or product that equals a key, the one spelling that all of them will get."""
    group = select.args["group"]
    selected = [each.unalias() for each in select.expressions]
    # A key that is a position or an alias stands for an item of the SELECT list.
    aliases = {each.alias.lower() for each in select.expressions}
    keys = list(keys_of(group))
    if group.args.get("all") or any(key.is_number or key.name.lower() in aliases for key in keys if key.name):
        keys += selected
    spellings: dict[object, exp.Expr] = {}
    for key in (each.unnest() for each in keys):
        if isinstance(key, _ARITHMETIC):
            spellings.setdefault(_canonical(key), key)
    nodes = select.find_all(*_ARITHMETIC) if spellings else ()
    return {id(node): same for node in nodes if (same := spellings.get(_canonical(node)))}


def _canonical(node: exp.Expr) -> object:
    """Equal for expressions that differ only in brackets, the case of names, and the order of the sides of + or *."""
    if isinstance(node, exp.Paren):
        return _canonical(node.this)
    if isinstance(node, _ARITHMETIC):
        sides = _canonical(node.left), _canonical(node.right)
        return node.key, sides if isinstance(node, exp.Sub) else frozenset(sides)
    return tuple(part.name.lower() for part in node.parts) if isinstance(node, exp.Column) else written(node)
