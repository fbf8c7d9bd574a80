"""Writes SELECT statements, with the subqueries and joins that their expressions need."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from rowcall.plan import functions as fn
from rowcall.plan.dialect import Dialect
from rowcall.plan.engine import Querier, Rows
from rowcall.plan.expr import NAME, TRUE, Expr, all_true, name
from rowcall.plan.subqueries import ABSENT, ELEMENT, LOOKUPS, ONCE, PER, REPEATED, STORED, USER_SQL
from rowcall.plan.table import Table
from rowcall.plan.types import DataType, decimal


def absent(keys: Sequence[Expr], other: Table, other_keys: Sequence[Expr]) -> Expr:
    """Whether this row has every key, and no row of the other table has the same."""
    return ABSENT(all_true(~key.is_null() for key in keys), *keys, value=(other, tuple(other_keys)))


def prepare(table: Table, exprs: Iterable[Expr]) -> None:
    """Prepare the columns that the expressions read, in any other table too. This may copy or download data."""
    parts = parts_of(exprs)
    table.prepare(sorted({part.value for part in parts if part.function is STORED}))
    for part in parts:
        if part.function is ABSENT:
            prepare(*part.value)


def select(
    table: Table,
    outputs: Mapping[str, Expr],
    *,
    where: Expr = TRUE,
    by: Sequence[Expr] = (),
    each: Expr | None = None,
) -> str:
    """A query of a table whose columns are prepared. With `each`, a list element, its rows are the elements."""
    rows = table.scan(column_indexes(_all_of(outputs, where, by, each)))
    return select_from(table.engine.dialect, rows, outputs, where=where, by=by, each=each)


def prepare_and_select(
    table: Table,
    outputs: Mapping[str, Expr],
    *,
    where: Expr = TRUE,
    by: Sequence[Expr] = (),
    each: Expr | None = None,
) -> str:
    """For a single query that is run without the planner."""
    prepare(table, _all_of(outputs, where, by, each))
    return select(table, outputs, where=where, by=by, each=each)


def every_column(table: Table) -> str:
    """Prepare all the columns, and give a query of them as they are stored, under their `stored_name`."""
    indexes = range(len(table.names))
    table.prepare(indexes)
    return f"SELECT * FROM {table.scan(indexes)} AS t"


def select_from(
    dialect: Dialect,
    relation: str,
    outputs: Mapping[str, Expr],
    *,
    where: Expr = TRUE,
    by: Sequence[Expr] = (),
    each: Expr | None = None,
) -> str:
    """A query of any relation: a name, or a query in brackets."""
    if dialect.aliases_hide_columns:
        read = {part.value for part in parts_of(_all_of(outputs, where, by, each)) if part.function is NAME}
        if any(alias in read and expr != name(alias, expr.type) for alias, expr in outputs.items()):
            inner = select_from(dialect, relation, numbered("rc_out", outputs.values()), where=where, by=by, each=each)
            return f"SELECT {', '.join(f'rc_out{i} AS {alias}' for i, alias in enumerate(outputs))} FROM ({inner}) t"
    source = _FromClause(dialect, relation, parts_of(_all_of(outputs, where, by, each)))
    if by:
        # Keys get names first: engines differ on constants and on repeated expressions in GROUP BY.
        source.add({key: dialect.group_key(source.sql(key), key.type) for key in by})
    columns = ", ".join(f"{source.sql(expr)} AS {alias}" for alias, expr in outputs.items())
    start = dialect.select_groups if by else "SELECT"
    sql = f"{start} {columns} FROM {source.relation} t"  # some servers refuse AS before a table's alias
    if where != TRUE:
        sql += f" WHERE {source.sql(where)}"
    return f"{sql} GROUP BY {', '.join(map(source.sql, by))}" if by else sql


def fetch_from(
    querier: Querier, relation: str, outputs: Mapping[str, Expr], *, where: Expr = TRUE, by: Sequence[Expr] = ()
) -> Rows:
    """The rows of `select_from`."""
    sql = select_from(querier.dialect, relation, outputs, where=where, by=by)
    return querier.fetch_columns(sql, result_types(outputs))


def result_types(outputs: Mapping[str, Expr]) -> dict[str, DataType]:
    """A total can have more digits than the values that it adds up."""
    return {
        alias: decimal(38, expr.type.scale) if expr.function is fn.total and expr.type.is_exact else expr.type
        for alias, expr in outputs.items()
    }


def numbered(prefix: str, exprs: Iterable[Expr]) -> dict[str, Expr]:
    """Outputs named `k0`, `k1` and so on."""
    return {f"{prefix}{i}": expr for i, expr in enumerate(exprs)}


def renamed(prefix: str, exprs: Iterable[Expr]) -> list[Expr]:
    """The expressions by which an outer query refers to the outputs of `numbered`."""
    return [name(alias, expr.type) for alias, expr in numbered(prefix, exprs).items()]


def parts_of(exprs: Iterable[Expr]) -> list[Expr]:
    """The distinct parts of the expressions, inner parts first."""
    seen: dict[Expr, None] = {}

    def visit(expr: Expr) -> None:
        if expr not in seen:
            for arg in expr.args:
                visit(arg)
            seen[expr] = None

    for expr in exprs:
        visit(expr)
    return list(seen)


def column_indexes(exprs: Iterable[Expr]) -> list[int]:
    """The positions of the table's columns that the expressions read."""
    return sorted({part.value for part in parts_of(exprs) if part.function is STORED})


def _all_of(outputs: Mapping[str, Expr], where: Expr, by: Sequence[Expr], each: Expr | None) -> list[Expr]:
    return [*outputs.values(), where, *by, *([] if each is None else [each])]


class _FromClause:
    """Wraps a relation in subqueries and joins, which add a column for each expression that needs one."""

    def __init__(self, dialect: Dialect, relation: str, parts: Sequence[Expr]) -> None:
        self.dialect, self.relation = dialect, relation
        self.computed: dict[Expr, Expr] = {}  # for each expression that has been added, what now stands for it
        self.added = 0
        parsed = [part for part in parts if part.function is ONCE]
        if of_rows := [value for value in parsed if all(part.function is not ELEMENT for part in parts_of([value]))]:
            self.add({each: self.sql(each) for each in of_rows})
        if texts := [part for part in parts if part.function is USER_SQL]:
            self._add_user_sql(texts, [part for part in parts if part.function in (STORED, NAME)])
        for part in parts:
            if part.function is ELEMENT:
                self.add({part: self.sql(part)})
        rows = self.relation
        joins: dict[object, list[Expr]] = {}
        for part in sorted((part for part in parts if part.function in LOOKUPS), key=_depth):
            joins.setdefault((_depth(part), part.args[1:]) if part.function is PER else part, []).append(part)
        for joined in joins.values():
            if joined[0].function is PER:
                self._add_aggregates(joined, self.relation if _depth(joined[0]) > 1 else rows)
            else:
                self._add_lookup(joined[0], rows)

    def sql(self, expr: Expr) -> str:
        return self.dialect.sql(self._substituted(expr))

    def add(self, columns: Mapping[Expr, str]) -> None:
        self.relation = f"(SELECT *, {self._select_list(columns)} FROM {self.relation} AS t)"

    def _substituted(self, expr: Expr) -> Expr:
        return expr.swap(self.computed.get) if self.computed else expr

    def _new_name(self) -> str:
        """A name that no inner query uses. It includes the query's length, which is greater than that of any inside."""
        self.added += 1
        return f"rc_h{len(self.relation)}_{self.added}_"

    def _select_list(self, columns: Mapping[Expr, str]) -> str:
        aliases = {expr: self._new_name() for expr in columns}
        self.computed |= {expr: name(alias, expr.type) for expr, alias in aliases.items()}
        return ", ".join(f"{columns[expr]} AS {alias}" for expr, alias in aliases.items())

    def _add_user_sql(self, texts: Sequence[Expr], columns: Sequence[Expr]) -> None:
        """Users' SQL sees the typed columns under their own names, in a view named `dataset`."""
        visible: dict[str, tuple[str, Expr]] = {}
        now, later = [], []
        for text in texts:
            wanted = {column.lower(): (column, arg) for column, arg in zip(text.value.names, text.args, strict=True)}
            if all(visible.get(key, mine) == mine for key, mine in wanted.items()):
                visible |= wanted
                now.append(text)
            else:  # it uses one of those names for a different value, so it needs a view of its own
                later.append(text)
        named = "".join(f", {self.sql(arg)} AS {self.dialect.quote(column)}" for column, arg in visible.values())
        view = with_views(self.dialect, {"dataset": f"SELECT *{named} FROM {self.relation} AS t"})
        kept = "".join(f"{self.dialect.sql(column)}, " for column in (*columns, *self.computed.values()))
        results = self._select_list({text: f"({text.value.sql}\n)" for text in now})
        self.relation = f"({view} SELECT {kept}{results} FROM dataset)"
        if later:
            self._add_user_sql(later, columns)

    def _add_aggregates(self, lookups: Sequence[Expr], rows: str) -> None:
        """Adds `per` aggregates that have the same keys, with one scan and one join."""
        keys, prefix = [fn.groupable(self._substituted(key)) for key in lookups[0].args[1:]], self._new_name()
        values = numbered(prefix + "v", (self._substituted(lookup.args[0]) for lookup in lookups))
        aggregated = select_from(self.dialect, rows, numbered(prefix + "k", keys) | values, by=keys)
        self._join(aggregated, prefix, keys, values)
        self.computed |= zip(lookups, renamed(prefix + "v", lookups), strict=True)

    def _add_lookup(self, lookup: Expr, rows: str) -> None:
        first, *keys = map(self._substituted, lookup.args)
        keys, prefix = [fn.groupable(key) for key in keys], self._new_name()
        found = name(f"{prefix}v", lookup.type)
        if lookup.function is REPEATED:
            outputs = numbered(prefix + "k", keys) | {found.value: fn.count_if(TRUE) > 1}
            counts = select_from(self.dialect, rows, outputs, where=first, by=keys)
            other, result = f"SELECT * FROM ({counts}) AS t WHERE {found.value}", (first & found).is_true()
        else:
            table, theirs = lookup.value[0], [fn.groupable(key) for key in lookup.value[1]]
            outputs = numbered(prefix + "k", theirs) | {found.value: TRUE}
            other = select_from(self.dialect, table.scan(column_indexes(theirs)), outputs, by=theirs)
            result = (first & found.is_null()).is_true()
        # Where no key is null, `=` will do. Some servers cannot hash a join on anything else.
        has_no_nulls = all(first & ~key.is_null() == first and not key.type.is_nested for key in keys)
        self._join(other, prefix, keys, [found.value], Expr.eq if has_no_nulls else fn.same)
        self.computed[lookup] = result

    def _join(
        self, other: str, prefix: str, keys: Sequence[Expr], columns: Iterable[str], same: Callable[..., Expr] = fn.same
    ) -> None:
        on = all_true(same(*pair) for pair in zip(keys, renamed(prefix + "k", keys), strict=True))
        joined = f"{self.relation} AS t LEFT JOIN ({other}) AS o ON {self.dialect.sql(on)}"
        self.relation = f"(SELECT t.*, {', '.join(f'o.{column}' for column in columns)} FROM {joined})"


def _depth(expr: Expr) -> int:
    """How deeply lookups are nested in the expression."""
    return (expr.function in LOOKUPS) + max(map(_depth, expr.args), default=0)


def with_views(dialect: Dialect, views: Mapping[str, str]) -> str:
    return "WITH " + ", ".join(f"{dialect.quote(view)} AS ({sql})" for view, sql in views.items())
