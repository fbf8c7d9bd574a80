"""A run leaves nothing running on a server, and says why it stopped."""

import signal
import subprocess
import sys
import threading
import time
from contextlib import closing

import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.base.errors import SourceError
from rowcall.sources import databases
from rowcall.sources.databases.address import address_of
from rowcall.sources.databases.base import StatementRefused
from rowcall.sources.source import Source
from tests.servers.relay import relay

COUNTING = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT n AS endless FROM r WHERE n < 0"
ENDLESS = {
    "postgresql": "SELECT pg_sleep(600)::text AS endless",
    "mysql": "SELECT sleep(600) AS endless FROM seq_1_to_2 LIMIT 2",
    "clickhouse": "SELECT number AS endless FROM system.numbers WHERE sleep(0.01) = 1",
}
RUNNING = {
    "postgresql": "SELECT query FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND application_name = 'rowcall'",
    "mysql": "SELECT info FROM information_schema.processlist WHERE state = 'User sleep'",
    "clickhouse": "SELECT query FROM system.processes WHERE query LIKE '%end' || 'less%' AND elapsed > 0.3",
}
SERVERS = [pytest.param(name, marks=pytest.mark.server) for name in ("postgres", "mariadb", "clickhouse")]


@pytest.fixture(params=["sqlite", "duckdb_file", *SERVERS])
def each(request):
    return request.getfixturevalue(request.param)


def wait_for(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("it never happened")


def problem(source):
    result = rc.check(source, [rc.not_null("endless")])
    assert result.status == "error"
    return str(result.to_dict())


def test_a_timeout_cancels_the_query(each):
    each.run("SELECT 1")
    source = {"url": each.url, "query": ENDLESS.get(each.scheme, COUNTING), "timeout": 1}
    assert 'a query took longer than the "timeout" of 1 s' in problem(source)
    wait_for(lambda: each.scheme not in RUNNING or not each.run(RUNNING[each.scheme]))


@pytest.mark.server
def test_a_timeout_through_sqlalchemy(postgres, monkeypatch):
    from rowcall.engines.sqlalchemy.database import Alchemy

    monkeypatch.setattr(databases, "connect", lambda address: Alchemy(address.replace(scheme="postgresql+psycopg")))
    assert "took longer" in problem({"url": postgres.url, "query": ENDLESS["postgresql"], "timeout": 1})


def test_a_timeout_ends_the_wait_for_a_silent_server(server):
    over = threading.Event()
    with relay(server.port) as between:
        url = server.url.replace(str(server.port), str(between.port))
        with closing(databases.connect(address_of(Source(url=url, timeout=0.5)))) as database:
            between.on_data = lambda: setattr(between, "on_data", lambda: None) or over.wait()
            with pytest.raises(SourceError, match="took longer"), database.explained():
                database.rows("SELECT 1")
        over.set()


@pytest.mark.parametrize("given", [0, -1, "soon", "8d"])
def test_a_timeout_must_be_a_time(given):
    with pytest.raises(rc.RowcallError, match='"timeout" must be a number of seconds or a time such as 10m'):
        address_of(Source.from_option({"url": "sqlite:///a.db", "timeout": given}))


@pytest.mark.server
@pytest.mark.parametrize(
    ("name", "number"), [("postgres", signal.SIGTERM), ("mariadb", signal.SIGINT), ("clickhouse", signal.SIGTERM)]
)
def test_a_signal_cancels_the_query(request, tmp_path, name, number):
    server = request.getfixturevalue(name)
    suite = f"data: {{url: '{server.url}', query: '{ENDLESS[server.scheme]}'}}\nchecks: [not_null: endless]"
    (tmp_path / "suite.yaml").write_text(suite)
    start = "import signal; signal.signal(2, signal.default_int_handler); from rowcall.cli.main import script; script()"
    with subprocess.Popen([sys.executable, "-c", start, "check", "suite.yaml"], cwd=tmp_path) as run:
        try:
            [(query,)] = wait_for(lambda: server.run(RUNNING[server.scheme]))
            run.send_signal(number)
            assert run.wait(60) == 130
        finally:
            run.kill()
    assert query.startswith("/* rowcall */")
    wait_for(lambda: not server.run(RUNNING[server.scheme]))


def test_a_missing_grant_is_named(server, cli):
    server.load("closed", pa.table({"a": [1], "b": [2]}))
    login = "PASSWORD" if server.scheme == "postgresql" else "IDENTIFIED BY"
    server.run(f"CREATE USER guest {login} 'pass-word'", "GRANT SELECT (a) ON closed TO guest")
    (cli.folder / "suite.yaml").write_text("checks: [not_null: b, row_count: {above: 0}]")
    run = cli("check", "suite.yaml", "--data", f"{server.scheme}://guest:pass-word@127.0.0.1:{server.port}/dq#closed")
    assert run.status == 2
    assert "denied" in run.output


def test_wrong_sql_leaves_the_connection_usable(each):
    each.run("SELECT 1")
    with closing(databases.connect(address_of(Source(url=each.url)))) as database:
        with pytest.raises(StatementRefused, match="unheard"), database.explained():
            database.rows("SELECT unheard(1)")
        assert list(database.rows("SELECT 1")) == [(1,)]
