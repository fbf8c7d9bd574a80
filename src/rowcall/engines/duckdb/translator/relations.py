"""Translates a FROM clause: tables, subqueries, VALUES, joins and lateral views."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from sqlglot import exp

from rowcall.base.errors import CheckError
from rowcall.base.wording import did_you_mean
from rowcall.engines.duckdb.translator.coercion import compare, condition, unify
from rowcall.engines.duckdb.translator.datatypes import read_column
from rowcall.engines.duckdb.translator.expressions import translate
from rowcall.engines.duckdb.translator.functions.catalog import FUNCTIONS
from rowcall.engines.duckdb.translator.functions.registry import call
from rowcall.engines.duckdb.translator.quoting import identifier
from rowcall.engines.duckdb.translator.scope import Column, Relation, Scope, column_of, find_column
from rowcall.engines.duckdb.translator.types import element_of
from rowcall.engines.duckdb.translator.values import Value, fill
from rowcall.plan.types import BIGINT, DataType
from rowcall.sparksql.errors import UnknownColumn, Unsupported
from rowcall.sparksql.parsing import only, unsupported

T = TypeVar("T")
_FILLER = '1 AS "#"'
_NULLABLE_SIDE = "the optional side of an outer join"
_ONE_ROW = f"(SELECT {_FILLER})"


class Source(NamedTuple):
    """Part of a FROM clause. `sql` is called last, when it is known which of its columns are used."""

    sql: Callable[[], str]
    columns: list[Column]
    ordered: bool = False


def from_clause(select: exp.Expr, scope: Scope) -> Source:
    clause = select.args.get("from_")
    may_be_null = any(join.side in ("RIGHT", "FULL") for join in select.args.get("joins") or [])
    first = replace(scope, no_outer=_NULLABLE_SIDE) if may_be_null else scope
    source = _source(clause.this, first) if clause else Source(lambda: _ONE_ROW, [])
    source = _joins(source, select.args.get("joins") or [], scope)
    for lateral in select.args.get("laterals") or []:
        source = _lateral(source, lateral, scope)
    return source


def stored_columns(table: str, scope: Scope, refer: Callable[[str], str]) -> list[Column]:
    """The columns of one of the suite's tables. `refer` gives the SQL for a column from its name."""
    stored = scope.statement.tables[table]
    spellings = Counter(name.lower() for name, _ in stored)

    def read(name: str, of: DataType) -> Value:
        if spellings[name.lower()] > 1:  # DuckDB cannot tell them apart
            raise Unsupported(f'reading "{name}" beside a column whose name differs only in letter case')
        if table == "dataset":
            scope.statement.used.add(name)
        return read_column(refer(name), name, of)

    return [Column(table.lower(), name, partial(read, name, of)) for name, of in stored]


def _source(node: exp.Expr, scope: Scope) -> Source:
    if isinstance(node, exp.Values):
        only(node, "expressions", "alias")
        return _aliased(_derived(values(node, scope), scope), node)
    if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table):
        only(node, "this", "alias")
        inner = _source(node.this, scope)
        return _aliased(inner._replace(sql=lambda: f"(SELECT * FROM {inner.sql()})"), node)
    if isinstance(node, exp.Subquery):
        only(node, "this", "alias")
        return _aliased(_derived(scope.statement.translate_relation(node.this, scope), scope), node)
    if not isinstance(node, exp.Table):
        raise unsupported(node)
    only(node, "this", "alias", "joins", "db", "catalog")
    return _joins(_aliased(_table(node, scope), node), node.args.get("joins") or [], scope)


def _table(node: exp.Table, scope: Scope) -> Source:
    if isinstance(node.this, exp.Anonymous) and not node.db:
        if node.this.name.lower() == "range":
            return _range(node.this, scope)
        return _generated(Source(lambda: _ONE_ROW, []), node.this, scope)
    name = ".".join(part.name for part in node.parts)
    if not node.db and name.lower() in scope.ctes:
        return _derived(scope.ctes[name.lower()], scope, name)
    table = next((known for known in scope.statement.tables if known.lower() == name.lower()), None)
    if table is None or node.db:
        known = [*scope.statement.tables, *scope.ctes]
        raise CheckError(f'the SQL may read only the suite\'s sources, not "{name}".{did_you_mean(name, known)}')
    names: dict[str, str] = {}

    def sql() -> str:
        listed = ", ".join(f"{identifier(stored)} AS {fresh}" for stored, fresh in names.items())
        return f"(SELECT {listed or _FILLER} FROM {identifier(table)})"

    return Source(
        sql, stored_columns(table, scope, lambda name: names.setdefault(name, scope.statement.new_name(name)))
    )


def _derived(relation: Relation, scope: Scope, table: str = "") -> Source:
    fresh = [scope.statement.new_name(name) for name, _ in relation.fields]
    sql = f"({relation.sql}) AS {scope.statement.new_name('')}({', '.join(fresh)})"
    pairs = zip(fresh, relation.fields, strict=True)
    return Source(lambda: sql, [column_of(table, name, Value(at, v.type)) for at, (name, v) in pairs], relation.ordered)


def _aliased(source: Source, node: exp.Expr) -> Source:
    if not node.args.get("alias"):
        return source
    columns = [column for column in source.columns if not column.hidden]
    pairs = renamed([(column.name, column) for column in columns], node.alias_column_names)
    return source._replace(columns=[column._replace(table=node.alias.lower(), name=name) for name, column in pairs])


def renamed(fields: list[tuple[str, T]], given: Sequence[str]) -> list[tuple[str, T]]:
    if given and len(given) != len(fields):
        raise CheckError(f"{len(given)} names are given for {len(fields)} columns")
    return [(name, value) for name, (_, value) in zip(given, fields, strict=True)] if given else fields


def values(node: exp.Expr, scope: Scope) -> Relation:
    if any(len(row.expressions) == 1 and isinstance(row.expressions[0], exp.Tuple) for row in node.expressions):
        raise Unsupported("a row of VALUES in two pairs of brackets")
    rows = [[translate(cell.unalias(), scope) for cell in row.expressions] for row in node.expressions]
    has_names = any(isinstance(cell, exp.Alias) for row in node.expressions[:1] for cell in row.expressions)
    if has_names or len({len(row) for row in rows}) != 1:
        raise Unsupported("VALUES with rows of different lengths or named cells")
    columns = [unify(column, to_text=False) for column in zip(*rows, strict=True)]
    listed = ", ".join(f"({', '.join(cell.sql for cell in row)})" for row in zip(*columns, strict=True))
    fields = [
        (f"col{i}", Value(scope.statement.new_name("col"), column[0].type)) for i, column in enumerate(columns, 1)
    ]
    return Relation(f"SELECT * FROM (VALUES {listed}) AS v({', '.join(value.sql for _, value in fields)})", fields)


def _range(node: exp.Expr, scope: Scope) -> Source:
    limits = [translate(child, scope) for child in node.expressions]
    if not 1 <= len(limits) <= 3 or any(limit.kind != "integer" or limit.literal is None for limit in limits):
        raise unsupported(node)
    sql = f"SELECT * FROM range({', '.join(limit.sql for limit in limits)})"
    return _derived(Relation(sql, [("id", Value("range", BIGINT))]), scope)


def is_generator(node: exp.Expr) -> bool:
    function = FUNCTIONS.get(node.name.lower()) if isinstance(node, exp.Anonymous) else None
    return function is not None and function.role == "generator"


def generate(node: exp.Expr, scope: Scope, outer: bool = False) -> list[tuple[str, Value]]:
    """The columns that a generator such as explode() makes, as items of a SELECT list."""
    if not is_generator(node):
        raise unsupported(node)
    function = FUNCTIONS[node.name.lower()]
    lists = function(*(translate(child, scope, function.any_order) for child in node.expressions))
    template = "CASE WHEN len($0) > 0 THEN $0 ELSE [NULL] END" if outer or function.name.endswith("_outer") else "$0"
    return [(name, Value(f"unnest({fill(template, each)})", element_of(each.type))) for name, each in lists]


def _generated(source: Source, node: exp.Expr, scope: Scope, outer: bool = False) -> Source:
    """Adds the generator's rows to the source. The result lists only the new columns."""
    made = generate(node, replace(scope, columns=source.columns, no_aggregates="FROM"), outer)
    fresh = [scope.statement.new_name(name) for name, _ in made]
    listed = ", ".join(f"{value.sql} AS {at}" for at, (_, value) in zip(fresh, made, strict=True))
    columns = [column_of("", name, Value(at, value.type)) for at, (name, value) in zip(fresh, made, strict=True)]
    return Source(lambda: f"(SELECT *, {listed} FROM {source.sql()})", columns, source.ordered)


def _lateral(source: Source, node: exp.Expr, scope: Scope) -> Source:
    only(node, "this", "view", "outer", "alias")
    made = _aliased(_generated(source, node.this, scope, bool(node.args.get("outer"))), node)
    return made._replace(columns=source.columns + made.columns)


def _joins(source: Source, joins: Sequence[exp.Join], scope: Scope) -> Source:
    after_comma = False
    for join in joins:
        only(join, "this", "on", "using", "side", "kind", "method")
        if after_comma and (join.side in ("RIGHT", "FULL") or join.method or join.args.get("using")):
            raise Unsupported("a RIGHT, FULL, NATURAL or USING join after a comma")
        after_comma |= not any(part for name, part in join.args.items() if name != "this")
        if isinstance(join.this, exp.Lateral) and join.kind in ("", "CROSS", "INNER") and not join.side:
            only(join, "this", "kind")
            source = _lateral(source, join.this, scope)
        else:
            inner = replace(scope, no_outer=_NULLABLE_SIDE) if join.side in ("LEFT", "FULL") else scope
            source = _join(source, _source(join.this, inner), join, scope)
    return source


def _join(left: Source, right: Source, join: exp.Join, scope: Scope) -> Source:
    filtering = join.kind in ("SEMI", "ANTI")
    known = join.kind in ("", "INNER", "OUTER", "CROSS") or (filtering and join.side in ("", "LEFT"))
    if not known or join.method not in ("", "NATURAL"):
        raise unsupported(join)
    columns = left.columns + right.columns
    tests = []
    if on := join.args.get("on"):
        tests.append(condition(translate(on, replace(scope, columns=columns, no_aggregates="ON"))).sql)
    sides = [[column for column in side.columns if not column.hidden] for side in (left, right)]
    names = [key.name for key in join.args.get("using") or []]
    if join.method:
        names = [column.name for column in sides[0] if find_column(sides[1], column.name)]
    keys = []
    for name in names:
        a, b = find_column(sides[0], name), find_column(sides[1], name)
        if not a or not b:
            raise UnknownColumn(name)
        tests.append(compare("=", a.read(), b.read()).sql)
        key = call("coalesce", a.read(), b.read()) if join.side == "FULL" else (b if join.side == "RIGHT" else a).read()
        keys.append(column_of("", a.name, key))
        columns = [column._replace(hidden=True) if column is a or column is b else column for column in columns]
    words = join.kind if filtering else join.side
    return Source(
        lambda: f"{left.sql()} {words} JOIN {right.sql()} ON {' AND '.join(tests) or 'TRUE'}",
        keys + (columns[: len(left.columns)] if filtering else columns),
    )
