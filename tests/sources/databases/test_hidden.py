"""What a server leaves out of a plain SELECT, or adds to it."""

import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.base.errors import SourceError
from rowcall.engines import start
from rowcall.engines.oracle.database import Oracle
from rowcall.engines.settings import EngineSettings
from rowcall.engines.sqlalchemy.database import Alchemy
from rowcall.plan.aggregates import Count, Sum
from rowcall.plan.planner import compute
from rowcall.sources.databases.address import address_of
from rowcall.sources.source import Source

POSITIVE = rc.in_range("amount", above=0)


@pytest.fixture(scope="session")  # a worker may come back to this module, and the tables last as long as the server
def tenant(postgres):
    """The address of a user from whom a policy hides the bad row."""
    postgres.run(
        "CREATE TABLE sales AS SELECT * FROM (VALUES (1, 5), (2, -5)) t(id, amount)",
        "CREATE TABLE copied AS SELECT * FROM sales WHERE id = 1",
        "ALTER TABLE sales ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY own ON sales USING (id = 1)",
        "CREATE VIEW as_owner AS SELECT * FROM sales",
        "CREATE VIEW as_caller WITH (security_invoker) AS SELECT * FROM sales",
        "CREATE FUNCTION all_sales() RETURNS SETOF sales LANGUAGE plpgsql AS 'BEGIN RETURN QUERY TABLE sales; END'",
        "CREATE USER tenant PASSWORD 'n0t-shown'",
        "GRANT SELECT ON sales, copied, as_owner, as_caller TO tenant",
    )
    return postgres.url.replace("//dq:", "//tenant:")


@pytest.mark.server
@pytest.mark.parametrize(
    "rows",
    [
        {"table": "sales"},
        {"table": "as_caller"},
        {"query": "SELECT * FROM copied WHERE id IN (SELECT id FROM sales) AND 'a' LIKE '%'"},
        {"query": "SELECT * FROM all_sales()"},
    ],
)
def test_row_level_security_warns(tenant, engine, rows):
    result = rc.check({"url": tenant, **rows}, POSITIVE, engine=engine)
    assert (result.status, result.rows) == ("warn", 1)
    assert "row-level security on sales" in result.notes[0]


@pytest.mark.server
def test_no_warning_where_no_policy_applies(tenant, postgres):
    for url, status in [
        (f"{postgres.url}#sales", "fail"),
        (f"{tenant}#as_owner", "fail"),
        (f"{tenant}#copied", "pass"),
    ]:
        result = rc.check(url, POSITIVE)
        assert (result.status, result.notes) == (status, ())


@pytest.mark.server
def test_every_job_warns(tenant):
    sales, copied = f"{tenant}#sales", f"{tenant}#copied"
    assert rc.check(sales, POSITIVE, strict=True).status == "fail"
    joined = rc.sql("select count(*) from dataset join other using (id)", equals=1)
    assert rc.check(copied, joined, refs={"other": sales}).status == "warn"
    for compared in (rc.compare(sales, copied, "id"), rc.compare(copied, sales, "id")):
        assert compared.status == "warn"
        assert "row-level security" in compared.problems[0]["message"]
    assert rc.profile(sales).findings[0][:2] == ("hidden_rows", "high")


def _padded(database):
    database.run(
        "DROP TABLE IF EXISTS t",
        "CREATE TABLE t (fixed CHAR(10), free VARCHAR(10))",
        "INSERT INTO t VALUES ('BUILDING  ', 'BUILDING  '), (' BUILDING', ' BUILDING'), (NULL, NULL)",
    )
    checks = [rc.row_count(where="fixed = 'BUILDING'", equals=1), rc.row_count(where="free = 'BUILDING  '", equals=1)]
    return f"{database.url}#t", [
        *checks,
        rc.has_length("fixed", at_least=8, at_most=9),
        rc.null_count("fixed", equals=1),
    ]


def test_padding_is_no_part_of_a_value(database):
    assert rc.check(*_padded(database)).status == "pass"


@pytest.mark.spark
def test_padding_is_no_part_of_a_value_on_spark(server, spark):
    assert rc.check(*_padded(server), engine="spark").status == "pass"


@pytest.mark.server
def test_a_server_that_is_set_to_pad(mariadb):
    mariadb.run("SET GLOBAL sql_mode = CONCAT('PAD_CHAR_TO_FULL_LENGTH,', @@sql_mode)")
    try:
        assert rc.check(*_padded(mariadb)).status == "pass"
    finally:
        mariadb.run("SET GLOBAL sql_mode = DEFAULT")


@pytest.mark.server
def test_invisible_columns_are_read(mariadb, engine):
    mariadb.run("CREATE OR REPLACE TABLE t (id int, amount int INVISIBLE)", "INSERT INTO t (id, amount) VALUES (1, -5)")
    assert rc.check(f"{mariadb.url}#t", POSITIVE, engine=engine).checks[0].failed == 1
    assert rc.compare(f"{mariadb.url}#t", pa.table({"id": [1], "amount": [5]}), "id", engine=engine).changed == 1


def test_oracles_whole_numbers_are_no_doubles(sqlite, monkeypatch):
    from sqlalchemy import INTEGER
    from sqlalchemy.dialects.oracle import BINARY_DOUBLE, NUMBER

    monkeypatch.setattr(Oracle, "open", Alchemy.open)  # SQLite stands in for the server
    reader = Oracle(address_of(Source(url=sqlite.url)))
    declared = [NUMBER(19, 0), NUMBER(12, 2), BINARY_DOUBLE(), NUMBER(), INTEGER()]
    found = [reader.reflected_type(type) for type in declared]
    reader.close()
    assert [type and (type.kind, type.precision, type.scale) for type in found[:2]] == [
        ("decimal", 19, 0),
        ("decimal", 12, 2),
    ]
    assert (found[2].kind, *found[3:]) == ("float", None, None)  # the values decide the last two


@pytest.mark.server
@pytest.mark.parametrize(
    "reload", ["TRUNCATE u; INSERT INTO u VALUES (2)", "DROP TABLE u; CREATE TABLE u AS SELECT 2 AS a"]
)
def test_a_table_reloaded_after_the_snapshot_began_is_not_taken_for_empty(postgres, reload):
    first, second, third = (postgres.load(name, pa.table({"a": [1]})) for name in ("t", "u", "w"))
    with start(EngineSettings(threads=1)) as engine:
        engine.open(Source.from_option(first))
        postgres.run(reload, "CREATE INDEX ON w (a)")
        engine.open(Source.from_option(third))
        with pytest.raises(SourceError, match=r"u of .* was truncated or rebuilt"):
            engine.open(Source.from_option(second))


@pytest.mark.server
def test_a_table_with_no_snapshot_is_not_read_in_two_versions(mariadb):
    mariadb.run("CREATE OR REPLACE TABLE t ENGINE = MyISAM AS SELECT 1 AS a, 2 AS b, 3 AS c")
    with start(EngineSettings(engine="duckdb", threads=1)) as engine:
        table = engine.open(Source.from_option(f"{mariadb.url}#t"))
        for name in "ab":
            compute(table, [Sum(table.column(name).value)])
        mariadb.run("UPDATE t SET a = 5")
        with pytest.raises(SourceError, match="gave other rows"):
            compute(table, [Sum(table.column("c").value)])


@pytest.mark.spark
def test_a_run_on_spark_sees_one_version_of_a_table(server, spark):
    url = server.load("t", pa.table({"a": [1], "b": [2]}))

    def answers(table, column):
        asked = [Count(), Sum(table.column(column).value)]
        found = [answer[()] for answer in map(compute(table, asked).get, asked)]
        server.run("INSERT INTO t VALUES (5, 5)")
        return found

    with start(EngineSettings(session=spark)) as engine:
        table = engine.open(Source.from_option(url))
        assert answers(table, "a") == answers(table, "a") == [1, 1]
        if server.scheme == "postgresql":
            assert answers(table, "b") == [1, 2]
        else:  # its connections cannot share a snapshot
            with pytest.raises(SourceError, match="changed while"):
                answers(table, "b")
