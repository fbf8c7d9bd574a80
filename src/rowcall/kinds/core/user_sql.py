"""Binds users' SQL to the run's table."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from rowcall.base.errors import CheckError
from rowcall.base.wording import did_you_mean, plural
from rowcall.kinds.core.run import Run
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Count
from rowcall.plan.column import Column, Readable
from rowcall.plan.constants import compare
from rowcall.plan.durations import as_intervals
from rowcall.plan.engine import Fields, Translated
from rowcall.plan.expr import COMPARE, TRUE, Expr, all_true, any_true, literal
from rowcall.plan.query import prepare_and_select, with_views
from rowcall.plan.steps import Steps, ask
from rowcall.plan.subqueries import USER_SQL, UserSql, stored_name
from rowcall.plan.table import Table
from rowcall.plan.types import TEXT
from rowcall.sparksql.errors import UnknownColumn

if TYPE_CHECKING:
    from rowcall.plan.server import Server

_COMPARISON = (
    r"(?a)\s*([A-Za-z_]\w*)\s*(<=|>=|<>|!=|=|<|>)\s*(?:([A-Za-z_]\w*)|(-?\d{1,18}(?:\.\d{1,9})?)|'([\w -]*)')\s*"
)
_BEYOND_THE_ROW = (
    r"(?i)\b(select|from\s+dataset|table|over|current_\w+|now|curdate|getdate|localtimestamp|rand[nom]*|uuid|shuffle)\b"
    r"|unix_timestamp\s*\(\s*\)|['\"](today|yesterday|tomorrow)"
)
_QUOTED_OR_FILE = r"""(?is)('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`)|\binput_file_name\s*\(\s*\)"""
_NOT_COLUMNS = r"(?i)null|true|false|user|session_user|current_\w+"


class Stray(NamedTuple):
    """Where a column has text that is not the number or date that is needed."""

    column: Column
    wanted: str
    where: Expr


class Predicate(NamedTuple):
    """`holds` is null in the rows of `strays`, where the answer depends on a word's value as a number or a date."""

    holds: Expr
    columns: Sequence[Column]
    strays: Sequence[Stray] = ()


class QueryResult(NamedTuple):
    table: Table
    columns: Sequence[Column]  # those of `dataset` that the query reads
    strays: Sequence[tuple[Table, Stray]]  # the words that it takes for nulls, in columns of numbers or dates


def predicate(run: Run, sql: str, nan_is_null: bool = False) -> Predicate:
    found = simple_comparisons(run.table, sql) or translated_predicate(run, sql, nan_is_null)
    return found._replace(columns=[column for column in found.columns if column.stored != run.table.file])


def strict_filter(run: Run, where: str) -> Steps[Expr]:
    """A filter for a table other than the check's own. It is an error if it depends on a stray word's value."""
    found = predicate(run, where)
    counts = yield from ask(*(Count(where=stray.where, table=run.table) for stray in found.strays))
    for stray, count in zip(found.strays, counts, strict=True):
        if count:
            raise CheckError(f"{stray.column.name} has {plural(count, 'stray word')} where a {stray.wanted} is needed")
    return found.holds


def translated_predicate(run: Run, sql: str, nan_is_null: bool = False) -> Predicate:
    _refuse_quoted_names(sql, [run.table])
    sql, files = _with_file_column(sql, run.table)
    named = _named_in(sql, run.table) + files
    values = {column: as_intervals(column.value if nan_is_null else column.typed) for column in named}
    values |= {column: literal(None) for column in named if column.is_untyped}  # which suits any type
    as_written = _bound(run, sql, values)
    if all(values[column].type.kind != "text" for column in as_written.columns):
        return as_written
    from rowcall.sparksql.column_uses import value_uses

    _refuse_sorted_codes(sql, as_written.columns)
    intended = {column: _intended_value(column) for column in as_written.columns if has_stray_words(column)}
    value_columns = {column: Column(f"value of {column.name}", value) for column, value in intended.items()}
    readable = {column.name.lower(): (other.name, _intended_type(column)) for column, other in value_columns.items()}
    uses = value_uses(sql, _fields(values), readable)
    visible = values | {other: other.stored for other in value_columns.values()}
    holds = _bound(run, uses.sql, visible).holds if uses else as_written.holds
    if intended:
        with suppress(CheckError):  # the text may have no meaning for numbers or dates
            as_intended = _bound(run, sql, values | intended).holds
            holds = fn.coalesce(as_intended.only(~any_true(map(_is_stray, intended))), holds)
    if not uses:
        return as_written._replace(holds=holds)
    undecided = _bound(run, uses.undecided, visible).holds.is_true()
    strays = [
        Stray(column, wanted, undecided & (_is_stray(column) if column in intended else _is_word(run, column, wanted)))
        for column in as_written.columns
        if (wanted := uses.wanted.get(column.name.lower()))
    ]
    return Predicate(holds.only(~undecided), as_written.columns, strays)


def _with_file_column(sql: str, table: Table) -> tuple[str, list[Column]]:
    """The text with a column in place of each call of `input_file_name()`, and that column if there is a call."""
    if "input_file_name" not in sql.lower():
        return sql, []
    changed = re.sub(_QUOTED_OR_FILE, lambda found: found[1] or "`input_file_name()`", sql)
    if changed != sql and not (table.origin.data_files and table.origin.file_sql):
        raise CheckError("input_file_name() needs a source that is made of files")
    return changed, [Column("input_file_name()", table.file)] if changed != sql else []


def _is_word(run: Run, column: Column, wanted: Readable) -> Expr:
    """True where a text column has a word in place of the number or date that is wanted."""
    from rowcall.sparksql.column_uses import stray_word
    from rowcall.sparksql.quoting import backquoted

    return _bound(run, stray_word(backquoted(column.name), wanted), {column: column.typed}).holds.is_true()


def _fields(values: Mapping[Column, Expr]) -> Fields:
    return tuple((column.name, value.type) for column, value in values.items())


def _refuse_quoted_names(sql: str, tables: Iterable[Table]) -> None:
    if '"' in sql:
        from rowcall.sparksql.mistakes import refuse_quoted_names

        refuse_quoted_names(sql, (name for table in tables for name in table.names))


def _refuse_sorted_codes(sql: str, columns: Sequence[Column]) -> None:
    """As text, 9E3 comes after 10E3. As numbers, it comes before."""
    from rowcall.sparksql.column_uses import ignores_order, needing_values

    codes = [column.name for column in columns if column.type == TEXT and column.may_be_numbers]
    if codes and (needed := needing_values(sql, codes, ignores_order)):
        raise CheckError(
            f'{min(needed)} has values such as 10E2, which may be numbers or codes. Set "types" to double or text'
        )


def has_stray_words(column: Column) -> bool:
    """Whether it is text only because of a few words among numbers or dates. JSON that mixes types has them too."""
    if column.type.kind != "text" or not (column.typeless or column.is_text != TRUE):
        return False
    return column.likely.is_number or column.likely.is_temporal


def _intended_type(column: Column) -> Readable:
    """The type of the column's values, apart from its stray words."""
    return "number" if column.likely.is_number else "date" if column.likely.kind == "date" else "timestamp"


def _is_stray(column: Column) -> Expr:
    return ~column.missing & _intended_value(column).is_null()


def _intended_value(column: Column) -> Expr:
    return column.read(_intended_type(column))


def _castable(column: Column) -> Expr:
    """Its text, but with `1.234,5` or `25/03/2026` spelt so that a cast finds the same value as other checks do."""
    value = _intended_value(column)
    return fn.coalesce(column.text.only(value.is_null() | column.text.cast(value.type).eq(value)), value.cast(TEXT))


def _as_queried(run: Run, sql: str, columns: Sequence[Column]) -> tuple[dict[Column, Expr], list[Stray]]:
    """What a query sees of each column, and the words that it would take for nulls."""
    values = {column: as_intervals(column.typed) for column in columns}
    if all(value.type.kind != "text" for value in values.values()):
        return values, []
    from rowcall.sparksql.column_uses import filtered_as_values, needing_values

    _refuse_sorted_codes(sql, columns)
    mixed = [column for column in columns if has_stray_words(column)]
    needed = needing_values(sql, [column.name for column in mixed]) if mixed else set()
    filtered = filtered_as_values(sql, _fields(values))
    strays = [Stray(column, _intended_type(column), _is_stray(column)) for column in mixed if column.name in needed]
    strays += [
        Stray(column, wanted, _is_word(run, column, wanted))
        for column in columns
        if column not in mixed and (wanted := filtered.get(column.name.lower()))
    ]
    values |= {column: _intended_value(column) if column.name in needed else _castable(column) for column in mixed}
    return values, strays


def _bound(run: Run, sql: str, values: Mapping[Column, Expr]) -> Predicate:
    translation = _translate(run, sql, {"dataset": _fields(values)}, predicate=True)
    columns = [column for column in values if column.name in translation.columns]
    of_one_row = not re.search(_BEYOND_THE_ROW, sql)
    now = None if of_one_row else run.now
    text = UserSql(translation.sql, tuple(column.name for column in columns), of_one_row, sql, now)
    return Predicate(USER_SQL(*(values[column] for column in columns), value=text), columns)


def as_saved(run: Run, batch: Sequence[Aggregate]) -> list[Aggregate]:
    """The aggregates that saved states are named after. A guard against overflow is no part of a state's name.

    An incremental run does not use this, so it recomputes any state in which an integer may have wrapped round.
    """
    unguarded = {each.sql: each.unguarded for each in run.translations.values() if each.unguarded}

    def change(part: Expr) -> Expr | None:
        if part.function is not USER_SQL or part.value.sql not in unguarded:
            return None
        return USER_SQL(*part.args, value=part.value._replace(sql=unguarded[part.value.sql]))

    return [each.rewrite(lambda expr: expr.swap(change)) for each in batch]


def query(run: Run, sql: str, tables: Mapping[str, Table], where: Expr) -> QueryResult:
    """A query of the named tables. It sees only the rows of the run's own table that meet `where`."""
    engine = run.engine
    _refuse_quoted_names(sql, tables.values())
    visible, strays = {}, []
    for name, table in tables.items():
        visible[name], found = _as_queried(run, sql, _named_in(sql, table))
        strays += [(table, stray) for stray in found]
    views = {name: _fields(values) for name, values in visible.items()}
    translation = _translate(run, sql, views, predicate=False)

    def rows(indexes: Sequence[int]) -> str:
        """The SQL is built late, when a source that fetches columns on demand knows all that are needed."""
        views = {}
        for name, values in visible.items():
            table, condition = _rows_to_read(run, sql, where) if tables[name] is run.table else (tables[name], TRUE)
            outputs = {engine.dialect.quote(column.name): value for column, value in values.items()}
            views[name] = prepare_and_select(table, outputs or {"rc_none": TRUE}, where=condition)
        aliases = ", ".join(map(stored_name, range(len(translation.fields))))
        return f"({with_views(engine.dialect, views)} SELECT * FROM ({translation.sql}\n) AS q({aliases}))"

    own = [column for name, table in tables.items() if table is run.table for column in visible[name]]
    return QueryResult(Table(engine, rows, translation.fields, by_position=True), own, strays)


def _rows_to_read(run: Run, sql: str, where: Expr) -> tuple[Table, Expr]:
    """The table behind `dataset`, and the condition on it. A server leaves out the rows that the query would drop."""
    if not run.table.origin.server or run.engine.traffic.always_copies:
        return run.table, where
    own = _own_filter(run, sql)
    table, _ = run.table.narrowed(where & (TRUE if own is None else own[0]))
    return table, where


def _own_filter(run: Run, sql: str) -> tuple[Expr, tuple[str, ...] | None] | None:
    """For `SELECT … FROM dataset WHERE …`, its condition and any plain list of columns."""
    from rowcall.sparksql.plain_select import plain_select

    if plain := plain_select(sql):
        with suppress(CheckError):
            found = predicate(run, plain.where)
            if not found.strays:
                return found.holds, plain.columns
    return None


def plain_rows(run: Run, sql: str) -> Predicate | None:
    """If a query of a database's table only lists some of its rows, their condition and the listed columns."""
    own = _own_filter(run, sql) if run.table.origin.server and not run.engine.traffic.always_copies else None
    if own is None or own[1] is None:
        return None
    table = run.table
    return Predicate(own[0], [c for name in own[1] for c in (table.columns() if name == "*" else [table.column(name)])])


def native_predicate(run: Run, sql: str) -> Predicate:
    return Predicate(_server(run.table).native_condition(sql).eq(1), _named_in(sql, run.table))


def native_query(run: Run, sql: str, where: Expr) -> QueryResult:
    _server(run.table)
    rows, remaining = run.table.narrowed(where)
    if remaining != TRUE or not rows.server:
        raise CheckError('native SQL needs a "where" and a "date_column" that the server can apply exactly')
    return QueryResult(rows.native_query(sql), _named_in(sql, run.table), ())


def _server(table: Table) -> "Server":
    if not (server := table.origin.server):
        raise CheckError('"native: true" needs a table in a database, and cannot be used with Spark')
    return server


def simple_comparisons(table: Table, sql: str) -> Predicate | None:
    """Parse `a <= b and status = 'sent'` without loading sqlglot. None if it is not that simple, or needs a cast."""
    conditions, columns = [], []
    for part in re.split(r"(?i)\sand\s", sql):
        found = re.fullmatch(_COMPARISON, part)
        names = [name for name in found.group(1, 3) if name] if found else []
        if not found or any(name not in table.names or re.fullmatch(_NOT_COLUMNS, name) for name in names):
            return None
        sides = [_unambiguous(table.column(name)) for name in names]
        left, operator, kind = sides[0].typed, found[2].replace("!=", "<>"), sides[0].type.kind
        is_word = operator in ("=", "<>") and not found[3] and not re.match(r"[ -]*\d", found[5] or "")
        is_bound = operator not in ("=", "<>") and (found[5] or "")[:1].isdigit()  # it may be a date
        if kind == "text" and not is_word and (is_bound or any(has_stray_words(c) or c.may_be_numbers for c in sides)):
            return None
        if found[3] and sides[1].type == left.type and kind in ("integer", "decimal", "text", "date", "timestamp"):
            conditions.append(COMPARE(left, sides[1].typed, value=operator))
        elif found[4] and (kind == "integer" or (kind == "decimal" and left.type.precision <= 18)):
            conditions.append(compare(left, operator, Decimal(found[4])))
        elif found[5] is not None and kind == "text":
            conditions.append(compare(left, operator, found[5]))
        else:
            return None
        columns += sides
    return Predicate(all_true(conditions), columns)


def _named_in(sql: str, table: Table) -> list[Column]:
    """The columns that the text may be naming. Only those need their types worked out."""
    star = re.search(r"(?i)(select|distinct|all|[,.]|(?<!count)\()\s*\*|\bnatural\b|\btable\b|^\s*from\b", sql)
    text = sql.replace("``", "`")
    folded = text.casefold()
    names = [
        name
        for name in dict.fromkeys(table.names)
        if (star and name not in table.ambiguous) or _has_word(folded, name.strip().casefold())
    ]
    spellings = Counter(name.casefold() for name in names)
    names = [name for name in names if spellings[name.casefold()] == 1 or _has_word(text, name)]
    if len({name.casefold() for name in names}) < len(names):
        raise CheckError("one SQL text cannot read two columns whose names differ only in case")
    return [_unambiguous(table.column(name)) for name in names]


def _unambiguous(column: Column) -> Column:
    """Refuse a column with ambiguous values such as `03/04/2026`, which SQL would compare as text."""
    if column.unclear:
        raise CheckError(column.unclear)
    return column


def _has_word(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))


def _translate(run: Run, sql: str, views: Mapping[str, Fields], predicate: bool) -> Translated:
    key = sql, predicate, tuple(views.items())
    if key not in run.translations:
        from rowcall.sparksql.mistakes import refuse_unreadable_constants

        try:
            translated = run.engine.translate(sql, views, run.now, predicate)
        except UnknownColumn as error:
            raise CheckError(f"{error}{did_you_mean(error.name, run.table.names)}") from error
        refuse_unreadable_constants(sql, (field for fields in views.values() for field in fields), predicate)
        run.translations[key] = translated
    return run.translations[key]  # type: ignore[no-any-return]
