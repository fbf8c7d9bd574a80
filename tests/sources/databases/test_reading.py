"""What a run asks of a database, and what it says when that goes wrong."""

import os
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.base.errors import SourceError
from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.settings import EngineSettings
from rowcall.plan.aggregates import Count, Extreme, Sum
from rowcall.plan.planner import compute
from rowcall.sources.databases import base, primary_key, table_names
from rowcall.sources.source import Source
from tests.servers.relay import relay

ROWS = 2000
WIDE = pa.table(
    {
        "id": range(ROWS),
        "price": [None if i % 2 else Decimal("1.50") for i in range(ROWS)],
        "notes": [os.urandom(500).hex() for _ in range(ROWS)],
    }
)


def values(data, *metrics):
    return [metric.get("error") or metric["value"] for metric in rc.measure(data, metrics).to_dict()["metrics"]]


def problem(data, metric):
    result = rc.measure(data, [metric]).to_dict()
    assert result["status"] == "error"
    return str(result)


def check(cli, url, *flags):
    (cli.folder / "suite.yaml").write_text("checks:\n  - unique: id\n  - has_length: {column: notes, above: 0}")
    return cli("check", "suite.yaml", "--data", url, *flags)


def through(between, server, url):
    return url.replace(f":{server.port}/", f":{between.port}/")


def test_counts_fetch_no_rows(server):
    url = server.load("wide", WIDE)
    checks = [rc.row_count(equals=ROWS), rc.not_null(["notes", "price"]), rc.completeness("price", equals=0.5)]
    with relay(server.port) as between:
        checks.append(rc.sql("select count(*) from dataset", above=0))
        result = rc.check(through(between, server, url), checks, no_segments=True)
    assert [each.status for each in result.checks] == ["pass", "pass", "fail", "pass", "pass"]
    assert result.checks[2].failed == ROWS / 2
    assert between.received < 16_000  # most of it describes the columns of the proof


def test_only_the_needed_columns_are_fetched(server):
    url = server.load("wide", WIDE)
    with relay(server.port) as between:
        assert values(through(between, server, url), rc.distinct_count("id"), rc.sum("price")) == [ROWS, 1500]
    assert between.received < 50_000


@pytest.mark.server
def test_the_server_counts_nan_and_composite_values_as_the_engine_does(postgres):
    query = "SELECT * FROM (VALUES ('NaN'::float8, ROW(NULL, NULL)), (NULL, NULL), (1, ROW(1, 2))) t(f, pair)"
    counts = [rc.null_count("f"), rc.null_count("pair"), rc.completeness("f")]
    source = {"url": postgres.url, "query": query}
    assert values(source, *counts) == values(source, *counts, rc.max("f"))[:3] == [2, 1, 1 / 3]


@pytest.mark.server
def test_a_zero_date_is_no_null(mariadb):
    mariadb.run("CREATE OR REPLACE TABLE t (day date NOT NULL)", "INSERT INTO t VALUES ('0000-00-00'), ('2024-01-01')")
    assert values(f"{mariadb.url}#t", rc.null_count("day")) == [0]
    [result] = rc.check(f"{mariadb.url}#t", [rc.in_range("day", at_least="2000-01-01")]).checks
    assert (result.status, result.examples) == ("fail", ["0000-00-00"])


def test_collation_changes_no_answer(database):
    url = database.load("t", pa.table({"v": ["a", "A", "a ", "á", "B"]}))
    metrics = rc.distinct_count("v"), rc.row_count(where="v < 'a'"), rc.row_count(where="v = 'a'")
    assert values(url, *metrics) == [5, 2, 1]


def test_a_run_sees_one_snapshot(native):
    first, second = (native.load(name, pa.table({"a": [1], "b": [2]})) for name in ("t", "u"))
    if native.url.startswith("sqlite"):
        native.run("PRAGMA journal_mode = wal")
    with DuckDBEngine(EngineSettings(threads=1)) as engine:
        table = engine.open(Source.from_option(first))
        for column, total in [("a", 1), ("b", 2)]:
            native.run("INSERT INTO t VALUES (5, 5)", "INSERT INTO u VALUES (5, 5)")
            asked = [Count(), Sum(table.column(column).value)]
            assert [answer[()] for answer in map(compute(table, asked).get, asked)] == [1, total]
        assert compute(engine.open(Source.from_option(second)), [Count()]) == {Count(): {(): 1}}


@pytest.mark.parametrize("query", ["DELETE FROM t", "SELECT 1 AS a) q; COMMIT; DELETE FROM t; SELECT * FROM (SELECT 1"])
def test_a_query_cannot_write(native, query):
    native.load("t", pa.table({"a": [1]}))
    assert "cannot read" in problem({"url": native.url, "query": query}, rc.max("a"))
    assert native.run("SELECT a FROM t") == [(1,)]


def test_a_function_cannot_write(server):
    server.run("CREATE SEQUENCE IF NOT EXISTS numbers")
    sequence = "'numbers'" if server.scheme == "postgresql" else "numbers"
    assert (
        "only transaction"
        in problem({"url": server.url, "query": f"SELECT nextval({sequence}) AS n"}, rc.max("n")).lower()
    )


@pytest.mark.server
def test_rights_to_the_needed_columns_are_enough(postgres):
    postgres.run(
        "CREATE TABLE guarded AS SELECT 1.5 AS open, 2.5 AS closed",
        "CREATE USER clerk PASSWORD 'p@ss/w#rd'",
        "GRANT SELECT (open) ON guarded TO clerk",
    )
    assert values(f"postgresql://clerk:p@ss/w#rd@127.0.0.1:{postgres.port}/dq#guarded", rc.sum("open")) == [1.5]


@pytest.mark.server
@pytest.mark.parametrize("database", ["postgres", "mariadb", "postgres by SQLAlchemy"], indirect=True)
def test_a_dropped_connection_is_an_error(database, cli):
    url = database.load("wide", WIDE)
    with relay(database.port, cut_after=1_000_000) as between:
        run = check(cli, through(between, database, url), "--engine", "duckdb")
    assert run.status == 2
    assert "cannot read" in run.output
    assert database.password not in run.output


@pytest.mark.server
def test_an_error_after_some_rows_is_an_error(postgres):
    query = "SELECT 1 / (9999 - n) AS v FROM generate_series(1, 9999) n"
    assert "division by zero" in problem({"url": postgres.url, "query": query}, rc.max("v"))


@pytest.mark.parametrize(
    "rows", ["repeat(x'00', 9000000) AS a", "repeat('a', 9000000) AS a, repeat('b', 9000000) AS b"]
)
@pytest.mark.server
def test_a_row_too_long_for_the_server_is_no_null(mariadb, rows):
    assert "max_allowed_packet" in problem({"url": mariadb.url, "query": f"SELECT {rows}"}, rc.duplicate_row_count())


@pytest.mark.parametrize("style", ["url", "jdbc_url"])
def test_no_password_is_shown(server, cli, style):
    server.load("wide", WIDE.slice(0, 3))
    url = getattr(server, style)
    good, bad = check(cli, f"{url}#wide", "--json"), check(cli, f"{url.replace(server.password, 'wr@ng/Pw')}#wide")
    assert (good.status, bad.status) == (0, 2)
    assert "authentication failed" in bad.output or "Access denied" in bad.output
    assert [word for word in (server.password, "wr@", "/Pw") if word in good.output + bad.output] == []


def test_encryption_that_was_asked_for_is_not_dropped(server):
    with pytest.raises(SourceError, match="SSL"):
        table_names(Source(url=f"{server.jdbc_url}&sslmode=require{'d' if server.scheme == 'mysql' else ''}"))


def test_names_and_keys(database):
    database.load("Order Lines", pa.table({"a": [1], "b": ["x"]}), ["b", "a"])
    database.load("plain", pa.table({"a": [1]}))
    database.run("DROP VIEW IF EXISTS seen", "CREATE VIEW seen AS SELECT 7 AS a")
    names = table_names(Source(url=database.url))
    assert {"Order Lines", "plain"} <= set(names) and "seen" not in names
    assert primary_key(Source(url=database.url, table="order lines")) == ["b", "a"]
    assert primary_key(Source(url=database.url, table="plain")) == []
    schema = {"postgresql": "public", "mysql": "dq"}.get(database.scheme, "main")
    for table, most in [("SEEN", 7), (f"{schema}.plain", 1), ('"Order Lines"', 1), ("(SELECT 3 AS a) x", 3)]:
        assert values({"url": database.url, "table": table}, rc.max("a")) == [most]
    assert 'Did you mean "plain"' in problem(f"{database.url}#plian", rc.row_count())
    assert 'needs "#TABLE"' in problem(database.url, rc.row_count())


def test_an_absent_sqlite_file_is_not_made(sqlite):
    assert "no SQLite file" in problem(f"{sqlite.url}#t", rc.row_count())
    assert not sqlite.path.exists()


def test_a_missing_driver_is_named():
    with pytest.raises(SourceError, match="no driver for unheard"):
        table_names(Source(url="unheard://"))


@pytest.mark.parametrize("database", ["postgres", "postgres by SQLAlchemy"], indirect=True)
@pytest.mark.server
def test_timezone_moves_only_timestamps_with_no_zone(database):
    ten = datetime(2024, 1, 1, 10)
    database.load("t", pa.table({"bare": [ten], "zoned": [ten.replace(tzinfo=UTC)]}))
    for rows in ({"table": "t"}, {"query": "SELECT * FROM t"}):
        found = values({"url": database.url, "timezone": "Europe/Oslo", **rows}, rc.max("bare"), rc.max("zoned"))
        assert [value[:13] for value in found] == ["2024-01-01T09", "2024-01-01T10"]


@pytest.mark.server
def test_a_table_that_breaks_halfway_spoils_no_other(postgres, monkeypatch):
    monkeypatch.setattr(base, "BATCH_BYTES", 100)
    beyond = (
        "SELECT date '5000000-01-01'::timestamp AS v",
        "SELECT timestamp '294276-01-01' AS v FROM generate_series(1, 999)",
    )
    with DuckDBEngine(EngineSettings(threads=1)) as engine:
        for query in beyond:
            table = engine.open(Source(url=postgres.url, query=query))
            with pytest.raises(SourceError, match="cannot read"):
                compute(table, [Extreme(table.column("v").value, "max")])
        assert compute(engine.open(Source(url=postgres.url, query="SELECT 1")), [Count()]) == {Count(): {(): 1}}
