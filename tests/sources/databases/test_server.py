"""What is sent to a server, what it declines, and what happens when it fails."""

import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.base.errors import SourceError
from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.postgresql.dialect import PostgresDialect
from rowcall.engines.settings import EngineSettings
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Count
from rowcall.plan.dialect import Declined
from rowcall.plan.expr import literal
from rowcall.plan.planner import compute
from rowcall.plan.pushdown import row_stores
from rowcall.plan.subqueries import repeated, stored
from rowcall.plan.types import BOOLEAN, TEXT
from rowcall.sources.source import Source

COLUMN = stored(0, TEXT)


@pytest.fixture
def engine():
    with DuckDBEngine(EngineSettings(threads=1)) as engine:
        yield engine


def opened(engine, source):
    """The table, once the dialect's proof has run and it is known to be small."""
    table = engine.open(source)
    row_stores.first_rows(table.server)
    assert table.server.dialect
    return table


def null_counts(table):
    return [Count(), *(Count(where=column.missing) for column in table.columns())]


def sent(table, monkeypatch):
    """The queries that the table's server gets from now on. Copying its rows fails the test."""
    queries, rows = [], table.server.connection.rows
    monkeypatch.setattr(table.server.connection, "rows", lambda sql: queries.append(sql) or rows(sql))
    monkeypatch.setattr(table.server.connection, "batches", lambda *_: pytest.fail("the rows were copied"))
    return queries


@pytest.mark.parametrize(
    "condition",
    [
        fn.lower(COLUMN).is_null(),
        COLUMN.eq(literal("a\0")),
        repeated([COLUMN], ~COLUMN.is_null()),
        rc.Function("is_null", BOOLEAN, "mine({0})")(COLUMN),
        rc.Function("is_null", BOOLEAN, duckdb="mine({0})")(COLUMN),
    ],
)
def test_what_may_differ_on_a_server_is_declined(condition):
    with pytest.raises(Declined):
        PostgresDialect().sql(fn.count_if(condition))


@pytest.mark.parametrize(("width", "scans"), [(3, 1), (600, 2)])
def test_counts_share_a_scan(database, engine, monkeypatch, width, scans):
    url = database.load("t", pa.table({f"c {i}": [1, None, i % 2 or None] for i in range(width)}))
    table = opened(engine, Source.from_option(url))
    asked = null_counts(table)
    queries = sent(table, monkeypatch)
    answers = compute(table, asked)
    assert [answers[each][()] for each in asked] == [3, *(2 - i % 2 for i in range(width))]
    assert len(queries) == scans


def test_users_sql_never_reaches_the_server(native):
    """It reads no column, and its SQL is DuckDB's."""
    url = native.load("t", pa.table({"a": [1, 2]}))
    assert rc.check(url, [rc.satisfies("size(array(1, 2)) = 2"), rc.row_count(equals=2)]).status == "pass"


def fails_once(table, monkeypatch, cause):
    asked = null_counts(table)
    queries = sent(table, monkeypatch)
    with pytest.raises(SourceError, match=cause):
        compute(table, asked)
    assert len(queries) == 1


def test_a_refused_login(server, engine):
    with pytest.raises(SourceError, match=r"authentication failed|Access denied"):
        engine.open(Source(url=server.url, table="t", password="wrong-one"))


def test_a_timeout_is_not_tried_again(server, engine, monkeypatch):
    sleep, limit = {
        "postgresql": ("pg_sleep(5)::text", "SET statement_timeout = 100"),
        "mysql": ("nullif(sleep(5), 1)", "SET max_statement_time = 0.1"),
    }[server.scheme]
    server.load("t", pa.table({"a": [1, 2]}))
    table = opened(engine, Source(url=server.url, query=f"SELECT a, {sleep} AS b FROM t"))
    table.server.connection.connection.cursor().execute(limit)
    fails_once(table, monkeypatch, "statement timeout|max_statement_time")


def test_a_lost_connection_is_not_tried_again(server, engine, monkeypatch):
    table = opened(engine, Source.from_option(server.load("t", pa.table({"a": [1], "b": [2]}))))
    own_id, end = {
        "postgresql": ("pg_backend_pid()", "SELECT pg_terminate_backend({}, 5000)"),
        "mysql": ("connection_id()", "KILL {}"),
    }[server.scheme]
    server.run(end.format(table.server.connection.rows(f"SELECT {own_id}")[0][0]))
    fails_once(table, monkeypatch, "(?i)connection|gone away")


@pytest.mark.server
def test_a_quota_is_not_tried_again(postgres, engine, monkeypatch):
    query = "SELECT 'x' AS a, n FROM generate_series(1, 1000000) n"
    table = opened(engine, Source(url=postgres.url, query=query))
    table.server.connection.connection.execute("SET work_mem = 64; SET temp_file_limit = 1")
    fails_once(table, monkeypatch, "temp_file_limit")
