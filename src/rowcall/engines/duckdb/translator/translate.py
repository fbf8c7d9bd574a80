"""Spark SQL in, DuckDB SQL with the same answer out."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.translator.casts import WRAPPING, cast
from rowcall.engines.duckdb.translator.expressions import translate
from rowcall.engines.duckdb.translator.queries import translate_relation
from rowcall.engines.duckdb.translator.quoting import identifier, with_failing_casts
from rowcall.engines.duckdb.translator.rejected import refuse_other_dialects
from rowcall.engines.duckdb.translator.relations import stored_columns
from rowcall.engines.duckdb.translator.scope import Scope, Statement
from rowcall.engines.duckdb.translator.types import Unordered, spark_type
from rowcall.engines.duckdb.translator.values import UNORDERED
from rowcall.plan.engine import Fields, Translated
from rowcall.plan.types import BOOLEAN, TIMESTAMP
from rowcall.sparksql.errors import OVERFLOW, Unsupported
from rowcall.sparksql.limits import within_limits
from rowcall.sparksql.read_only import read

Tables = Mapping[str, Fields]


def translate_query(sql: str, tables: Tables, now: datetime) -> Translated:
    """One query over the tables. `now`, in UTC, is the value of current_timestamp()."""
    statement = Statement(tables, now, translate_relation, translate)
    with within_limits():
        relation = translate_relation(refuse_other_dialects(read(sql, predicate=False)), Scope(statement))
    fields = tuple((name, TIMESTAMP if value.kind == "timestamp" else value.type) for name, value in relation.fields)
    for inner in (inner for _, of in fields for inner in of.walk()):
        if inner.kind == "other" or isinstance(inner, Unordered):
            raise Unsupported("an interval as the result of a query" if inner.kind == "other" else UNORDERED)
    return _finished(statement, relation.sql, fields)


def translate_predicate(sql: str, tables: Tables, now: datetime) -> Translated:
    """One condition on a row of `dataset`."""
    done = _predicate(sql, tables, now)
    if OVERFLOW not in done.sql:
        return done
    before = WRAPPING.set(True)
    try:
        return done._replace(unguarded=_predicate(sql, tables, now).sql)
    finally:
        WRAPPING.reset(before)


def _predicate(sql: str, tables: Tables, now: datetime) -> Translated:
    statement = Statement(tables, now, translate_relation, translate)
    scope = Scope(statement, no_aggregates="a condition on rows; use a subquery, or the sql check")
    with within_limits():
        columns = stored_columns("dataset", scope, identifier)
        value = translate(refuse_other_dialects(read(sql, predicate=True)), replace(scope, columns=columns))
    if value.kind not in ("boolean", "null"):
        raise CheckError(f"the SQL must be true or false for each row, but its type is {spark_type(value.type)}")
    return _finished(statement, cast(value, BOOLEAN).sql, (("condition", BOOLEAN),))


def _finished(statement: Statement, sql: str, fields: Fields) -> Translated:
    return Translated(with_failing_casts(sql) if statement.window_may_fail else sql, fields, frozenset(statement.used))
