"""Translates a query: WITH, SELECT and set operations."""

from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.translator.calls import direction, name_of
from rowcall.engines.duckdb.translator.casts import cast
from rowcall.engines.duckdb.translator.coercion import condition, wider
from rowcall.engines.duckdb.translator.expressions import translate
from rowcall.engines.duckdb.translator.grouping import SUBTOTALS, has_subtotals, keys_of, uses_of_keys
from rowcall.engines.duckdb.translator.relations import from_clause, generate, is_generator, renamed, values
from rowcall.engines.duckdb.translator.scope import CallCounts, Column, Relation, Scope, column_of, find_column
from rowcall.engines.duckdb.translator.values import Value, fields_of, hashable, key_sql, order_by
from rowcall.plan.types import INT
from rowcall.sparksql.errors import UnknownColumn, Unsupported
from rowcall.sparksql.limits import limited
from rowcall.sparksql.parsing import only, unsupported, written

_MODIFIERS = ("with_", "order", "limit", "offset")
_CLAUSES = ("expressions", "from_", "joins", "laterals", "where", "group", "having", "qualify", "distinct", "windows")


class Item(NamedTuple):
    """One column of a SELECT list."""

    name: str
    value: Value
    aggregated: bool = False


def translate_relation(node: exp.Expr, scope: Scope) -> Relation:
    definitions = []
    if clause := node.args.get("with_"):
        if clause.args.get("recursive"):
            raise Unsupported("WITH RECURSIVE")
        for cte in clause.expressions:
            only(cte, "this", "alias")
            body, name = translate_relation(cte.this, scope), scope.statement.new_name(cte.alias)
            reference = Relation(f"FROM {name}", renamed(body.fields, cte.alias_column_names), body.ordered)
            scope = replace(scope, ctes={**scope.ctes, cte.alias.lower(): reference})
            definitions.append(f"{name} AS ({body.sql})")
    if isinstance(node, exp.Select):
        relation = _select(node, scope)
    else:
        relation = _compound(node, scope)
        if any(node.args.get(ending) for ending in _MODIFIERS):
            items = [Item(name, value) for name, value in relation.fields]
            outputs = replace(scope, columns=[column_of("", name, value) for name, value in relation.fields])
            ending = _order_and_limit(node, items, replace(outputs, ordered=relation.ordered))
            relation = Relation(
                f"SELECT * FROM ({relation.sql}){ending}", relation.fields, bool(node.args.get("order"))
            )
    return relation._replace(sql=limited((f"WITH {', '.join(definitions)} " if definitions else "") + relation.sql))


def _compound(node: exp.Expr, scope: Scope) -> Relation:
    if isinstance(node, exp.Subquery):
        only(node, "this", *_MODIFIERS)
        return translate_relation(node.this, scope)
    if isinstance(node, exp.Values):
        only(node, "expressions", *_MODIFIERS)
        return values(node, scope)
    if not isinstance(node, exp.Union | exp.Except | exp.Intersect):
        raise unsupported(node)
    only(node, "this", "expression", "distinct", *_MODIFIERS)
    sides = translate_relation(node.this, scope), translate_relation(node.expression, scope)
    left, right = (side.fields for side in sides)
    if len(left) != len(right):
        raise CheckError(f"the sides of {node.key.upper()} have {len(left)} and {len(right)} columns")
    fields = [
        (name, Value(scope.statement.new_name(name), wider(a.type, b.type)))
        for (name, a), (_, b) in zip(left, right, strict=True)
    ]
    distinct = node.args.get("distinct")
    if distinct or not isinstance(node, exp.Union):
        for _, value in fields:
            hashable(value)
    selects = []
    for side in sides:
        pairs = zip(side.fields, fields, strict=True)
        listed = ", ".join(f"{cast(value, to.type).sql} AS {to.sql}" for (_, value), (_, to) in pairs)
        selects.append(f"SELECT {listed} FROM ({side.sql})")
    return Relation(f" {node.key.upper()}{'' if distinct else ' ALL'} ".join(selects), fields)


def _select(node: exp.Select, outer: Scope) -> Relation:
    only(node, *_CLAUSES, *_MODIFIERS, "hint")
    source = from_clause(node, outer)
    windows = {each.name.lower(): each for each in node.args.get("windows") or []}
    scope = replace(outer, columns=source.columns, windows=windows, ordered=source.ordered, calls=CallCounts())
    if group := node.args.get("group"):
        if group.args.get("all") and not group.expressions and find_column(scope.columns, "all"):
            group = exp.Group(expressions=[exp.column("all")])
        scope.statement.keys |= uses_of_keys(node)
    scope.has_subtotals = has_subtotals(group)
    clauses = ""
    if where := node.args.get("where"):
        clauses += f" WHERE {condition(translate(where.this, replace(scope, no_aggregates='WHERE'))).sql}"
    items = _items(node, scope)
    scope = replace(scope, aliases=[column_of("", item.name, item.value) for item in items])
    keys = _grouping(group, items, replace(scope, no_aggregates="GROUP BY", no_outer="GROUP BY")) if group else "()"
    tests = [_having(node.args["having"].this, keys, scope)] if node.args.get("having") else []
    if scope.has_subtotals and keys != "GROUPING SETS (())":
        tests.append("count(*) > 0")  # Spark gives no grand total if there are no rows
    having = f" HAVING {' AND '.join(tests)}" if tests else ""
    if qualify := node.args.get("qualify"):
        having += f" QUALIFY {condition(translate(qualify.this, scope)).sql}"
    grouped = bool(group or node.args.get("having") or scope.calls.aggregates)
    if grouped and scope.calls.correlations:
        raise CheckError("Spark SQL allows no correlated subquery or outer column beside an aggregate. Use a join")
    if distinct := node.args.get("distinct"):
        only(distinct)
        for item in items:
            hashable(item.value)
    names = [scope.statement.new_name(item.name) for item in items]
    selected = {child.name.lower() for child in node.expressions if isinstance(child, exp.Column)}
    sortable = [column for column in scope.columns if not distinct or column.name.lower() in selected]
    for key in node.args["order"].expressions if node.args.get("order") else ():
        if (window := key.find(exp.Window)) and window.parent_select is node:
            raise CheckError("Spark SQL allows no window function in ORDER BY. Select it, and sort by its name")
    sorting = replace(scope, aliases_first=True, columns=sortable, no_outer="ORDER BY")
    sorting.no_aggregates = "" if grouped else "the ORDER BY of a query that has no other"
    ending = _order_and_limit(node, items, sorting)
    listed = ", ".join(f"{item.value.sql} AS {name}" for item, name in zip(items, names, strict=True))
    if grouped:
        clauses += f" GROUP BY {keys}"
    return Relation(
        f"SELECT {'DISTINCT ' * bool(distinct)}{listed} FROM {source.sql()}{clauses}{having}{ending}",
        [(item.name, Value(name, item.value.type)) for item, name in zip(items, names, strict=True)],
        bool(node.args.get("order")) or (source.ordered and not grouped),
    )


def _items(node: exp.Select, scope: Scope) -> list[Item]:
    items: list[Item] = []
    aliases: list[Column] = []
    generators = 0
    for selected in node.expressions:
        before, inner = scope.calls.aggregates, replace(scope, aliases=aliases, in_select_list=True)
        body = selected.this if isinstance(selected, exp.Alias | exp.Aliases) else selected
        if isinstance(selected, exp.Star | exp.Column | exp.Dot) and selected.is_star:
            columns = _star(selected, scope)
        elif is_generator(body):
            generators += 1
            given = [name.name for name in selected.aliases] if isinstance(selected, exp.Aliases) else [selected.alias]
            columns = renamed(
                generate(body, replace(inner, no_outer="a generator")), given if body is not selected else []
            )
        else:
            columns = [
                (name_of(selected) or _default_name(selected), translate(selected.unalias(), inner, any_order=True))
            ]
            if isinstance(selected, exp.Alias):
                aliases.append(column_of("", *columns[0]))
        items += [Item(name, value, scope.calls.aggregates > before) for name, value in columns]
    if generators and (generators > 1 or scope.calls.windows):
        raise Unsupported("a generator such as explode() beside another one or a window function in one SELECT list")
    if not items:
        raise CheckError("the SELECT list is empty")
    return items


def _default_name(node: exp.Expr) -> str:
    return (isinstance(node, exp.Cast) and name_of(node.this)) or written(node).replace("count(*)", "count(1)")


def _star(node: exp.Expr, scope: Scope) -> list[tuple[str, Value]]:
    star = node if isinstance(node, exp.Star) else node.expression or node.this
    only(star, "except_")
    if isinstance(node, exp.Star):
        columns = [column for column in scope.columns if not column.hidden]
    else:
        path = [part.name for part in node.parts[:-1]] if isinstance(node, exp.Column) else []
        columns = [column for column in scope.columns if len(path) == 1 and column.table == path[0].lower()]
        columns.sort(key=lambda column: not column.hidden)  # the keys of USING come first
        if not columns:
            struct = translate(exp.column(*reversed(path)) if path else node.this, scope)
            if struct.kind != "struct":
                raise unsupported(node)
            columns = [column_of("", name, value) for name, value in fields_of(struct)]
    for left_out in star.args.get("except_") or []:
        only(left_out, "this")
        if not (dropped := find_column(columns, left_out.name)):
            raise UnknownColumn(left_out.name)
        columns = [column for column in columns if column is not dropped]
    return [(column.name, column.read()) for column in columns]


def _key(node: exp.Expr, items: list[Item], scope: Scope) -> Value:
    """An expression of GROUP BY or ORDER BY, where a number is a position in the SELECT list."""
    node = node.unnest() if isinstance(node, exp.Paren) else node
    if is_negative := isinstance(node, exp.Neg) and isinstance(node.this, exp.Literal) and node.this.name.isdigit():
        node = node.this
    if not (isinstance(node, exp.Literal) and not node.is_string and node.this.isdigit()):
        return translate(node, scope)
    if is_negative or not 1 <= int(node.this) <= len(items):
        raise CheckError(f"the SELECT list has no position {'-' * is_negative}{node.this}")
    return items[int(node.this) - 1].value


def _grouping(group: exp.Group, items: list[Item], scope: Scope) -> str:
    def spell(node: exp.Expr, inside: bool = True) -> str:
        words: dict[type, str] = {**SUBTOTALS, exp.Tuple: ""}
        if type(node) in words and (inside or not isinstance(node, exp.Tuple)):
            return f"{words[type(node)]}({', '.join(map(spell, node.expressions))})"
        return key_sql(hashable(_key(node, items, scope)))

    only(group, "expressions", "all", "rollup", "cube")
    if group.args.get("all"):
        return ", ".join(key_sql(item.value) for item in items if not item.aggregated) or "()"
    if scope.has_subtotals:
        _refuse_merged_keys(group, items, scope)
    keys = ", ".join(spell(node, inside=False) for node in group.expressions)
    for word in ("rollup", "cube"):
        if group.args.get(word):
            only(group.args[word][0])
            keys = f"{word.upper()} ({keys})"
    return keys


def _refuse_merged_keys(group: exp.Group, items: list[Item], scope: Scope) -> None:
    """To Spark, `a` and `cast(a as int)` are two keys with subtotals of their own. Translated, they may be one."""
    keys = [(key, _key(key, items, scope).sql) for key in keys_of(group)]
    for key, sql in keys:
        if _key(key, items, scope).literal is not None:
            raise Unsupported("subtotals by a constant")
        if isinstance(key, exp.Cast | exp.Anonymous | exp.Pos) and any(
            sql == own and key != other for other, own in keys
        ):
            raise Unsupported("subtotals by two expressions that always have the same value")


def _having(node: exp.Expr, keys: str, scope: Scope) -> str:
    """A name here is a grouping column if there is one, and otherwise a name from the SELECT list."""
    names = {column.name.lower() for column in node.find_all(exp.Column)}
    grouped = {
        column.name.lower() for column in scope.columns if column.name.lower() in names and column.read().sql in keys
    }
    for alias in scope.aliases:
        if alias.name.lower() in grouped and all(
            column.read() != alias.read() for column in scope.columns if column.name.lower() == alias.name.lower()
        ):
            raise Unsupported(f'HAVING on "{alias.name}", which names both a grouped column and another expression,')
    return condition(translate(node, replace(scope, aliases_first=True))).sql


def _sorted_by(node: exp.Expr, items: list[Item], scope: Scope) -> list[Value]:
    """ORDER BY ALL sorts by every item, unless a column is named `all`."""
    if isinstance(node, exp.Var) and node.name.lower() == "all":
        found = scope.resolve(["all"])
        return [found[0]] if found else [item.value for item in items]
    return [_key(node, items, scope)]


def _order_and_limit(node: exp.Expr, items: list[Item], scope: Scope) -> str:
    sql = ""
    if order := node.args.get("order"):
        only(order, "expressions")
        keys = [(value, direction(key)) for key in order.expressions for value in _sorted_by(key.this, items, scope)]
        sql += " " + order_by(keys)
    for word in ("limit", "offset"):
        if clause := node.args.get(word):
            only(clause, "expression")
            count = translate(clause.expression, scope)
            if count.type != INT or count.constant(f"a {word.upper()}") < 0:
                raise unsupported(clause)
            if scope.ordered and not order:
                raise Unsupported(f"a {word.upper()} that relies on the ORDER BY of a subquery")
            sql += f" {word.upper()} {count.literal}"
    return sql
