"""What is the same for every server, shown on PostgreSQL. tests/dialects has what each dialect must pass."""

import json
from datetime import date, datetime

import pyarrow as pa
import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st

import rowcall as rc
from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.dialect import DuckDBDialect
from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.postgresql.dialect import PostgresDialect
from rowcall.engines.settings import EngineSettings
from rowcall.plan.engine import Traffic
from rowcall.plan.expr import literal
from rowcall.plan.pushdown import proof, row_stores
from rowcall.plan.shortcuts import Shortcut
from rowcall.plan.subqueries import stored
from rowcall.plan.types import DATE, TEXT, TIMESTAMP
from rowcall.sources.databases.native import one_statement
from tests.dialects.answers import same_as_copy

pytestmark = pytest.mark.server
UNWATCHED = Shortcut.attempt  # see `shortcuts_taken`


@pytest.fixture(scope="module")
def events(postgres):
    """A partition for each month, and a text column whose collation ignores case."""
    postgres.run(
        "CREATE COLLATION IF NOT EXISTS blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false)",
        "DROP TABLE IF EXISTS events",
        "CREATE TABLE events (id int, at timestamptz, kind text COLLATE blind, price numeric, code char(4), ip inet)"
        " PARTITION BY RANGE (at)",
        "CREATE TABLE january PARTITION OF events FOR VALUES FROM ('2026-01-01 Z') TO ('2026-02-01 Z')",
        "CREATE TABLE february PARTITION OF events FOR VALUES FROM ('2026-02-01 Z') TO ('2026-03-01 Z')",
        "INSERT INTO events SELECT n, timestamptz '2026-01-01 Z' + n * interval '2 min',"
        " (ARRAY['a', 'A', 'á'])[n % 3 + 1], (n * 7919 % 30011) / 100.0, 'x', '10.0.0.1'"
        " FROM generate_series(0, 29999) n",
    )
    return f"{postgres.url}#events"


def test_stored_types_and_collations_do_not_change_an_answer(events):
    checks = [rc.in_set("kind", ["a"]), rc.distinct_count("kind", equals=3), rc.has_length("code", equals=1)]
    checks += [rc.in_set("ip", ["10.0.0.1"]), rc.matches("kind", "[a-z]"), rc.satisfies("kind like 'a'")]
    result = same_as_copy(events, checks, engine="database", no_segments=True)
    assert [each.value for each in result.checks] == [1 / 3, 3, 1, 1, 1 / 3, 1 / 3]


def test_a_date_prunes_partitions(postgres, events):
    checks = [rc.unique("id"), rc.median("price", above=0), rc.not_null("kind")]
    queries = rc.dry_run(events, checks, date="2026-02-03", date_column="at").queries
    plans = ["\n".join(line for (line,) in postgres.run("SET TimeZone = UTC", f"EXPLAIN {sql}")) for sql in queries]
    assert any("february" in plan for plan in plans) and not any("january" in plan for plan in plans)


def test_the_quicker_queries_for_a_large_table_are_exact(events, monkeypatch):
    taken = []
    for name in ("_no_repeats", "_between_bounds"):
        quicker = getattr(row_stores, name)
        monkeypatch.setattr(row_stores, name, lambda *args, f=quicker: taken.append(bool(got := f(*args))) or got)
    checks = [rc.unique("id"), rc.median("id", above=0), rc.median("price", above=0), rc.not_null(["id", "at", "kind"])]
    result = same_as_copy(events, [*checks, rc.in_range("id", below=29_999)], no_segments=True)
    assert taken == [True, False, True]  # the first rows mislead about the median of id
    assert result.checks[-1].failed == 1
    assert result.database["rows_fetched"] < 20


@pytest.mark.parametrize("q", [0, 0.001, 0.3, 0.5, 0.97, 1])
def test_quantiles_between_bounds_are_exact(events, q):
    checks = [rc.quantile("price", q=q, at_least=0), rc.quantile("price", q=q, at_least=0, where="id % 7 = 0")]
    assert same_as_copy(events, checks).status == "pass"


def test_a_pattern_is_tried_only_on_uncommon_values(postgres, monkeypatch):
    monkeypatch.setattr(row_stores, "FIRST_ROWS", 20)
    guarded, guard = [], row_stores._unless_common
    monkeypatch.setattr(row_stores, "_unless_common", lambda *args: guarded.append(guard(*args)) or guarded[-1])
    modes = ["AIR", "SEA"] * 15 + ["air", "AIR ", "RAIL", None]
    source = postgres.load("modes", pa.table({"id": range(len(modes)), "mode": modes}))
    checks = [rc.matches("mode", "[A-Z]+"), rc.not_null(["id", "mode"]), rc.in_range("id", at_least=0, at_most=99)]
    result = same_as_copy(source, checks, no_segments=True)
    assert [each.failed for each in result.checks] == [2, 0, 1, 0]
    assert sum("'SEA'" in repr(each) for each in guarded) == 1


def test_a_spelling_that_fails_the_proof_is_declined(events, monkeypatch):
    wrong = {"length": "octet_length({0})", "fits": "no_such_function({0})"}
    monkeypatch.setattr(PostgresDialect, "spellings", PostgresDialect.spellings | wrong)
    checks = [rc.has_length("kind", equals=1), rc.not_null("kind", blank=True), rc.not_null("id")]
    assert same_as_copy(events, checks).status == "pass"
    assert list(rc.dry_run(events, checks).copies) == ["has_length(kind)", "not_null(kind)"]


def test_the_proof_is_true_on_the_embedded_engine():
    wide_product = "(CAST({0} AS DECIMAL(25, 3)) * {1})"

    class Embedded(DuckDBDialect):
        spellings = DuckDBDialect.spellings | {
            "if_ascii": "{0}",
            "is_like": lambda e, d: f"({d.sql(e.args[0])} LIKE {d.string(e.value)} ESCAPE '\\')",
            "trim_spaces": "trim({0}, ' ')",
            "substring": "substring({all})",
            "arithmetic": lambda e, d: d.spell(e, wide_product if e.type.kind == "decimal" else "({0} {value} {1})"),
        }

    sql, cases = proof.proof_sql(Embedded(), proof.cases())
    with DuckDBEngine(EngineSettings(threads=1)) as engine:
        assert [case.subject for case, holds in zip(cases, engine.fetch(sql)[0], strict=True) if not holds] == []


def test_a_dry_run_scans_nothing_and_writes_nothing(postgres, cli):
    postgres.run(
        "CREATE OR REPLACE VIEW trap AS SELECT 1 / (n - n) AS a, n::numeric AS b, n::text AS c"
        " FROM generate_series(1, 3) n"
    )
    suite = """
history: past
checks:
  - not_null: a
  - mean: {column: b, anomaly: auto}
  - satisfies: soundex(c) = 'x'
  - sql: {query: select max(a) from dataset, above: 0}
"""
    (cli.folder / "suite.yaml").write_text(suite)
    (cli.folder / "old.html").write_text("")
    flags = "--data", f"{postgres.url}#trap", "--dry-run", "--report", "old.html", "--failed-rows", "rows.csv"
    run = cli("check", "suite.yaml", *flags)
    assert run.status == 0, run.output
    assert 'FROM "trap"' in run.out and postgres.password not in run.output
    assert sorted(path.name for path in cli.folder.iterdir()) == ["old.html", "suite.yaml"]
    assert json.loads(cli("check", "suite.yaml", *flags, "--json").out)["copies"] == {
        "satisfies(soundex(c) = 'x')": "would fetch the value counts of c, or copy if they are many",
        "sql(select max(a) from dataset)": "would copy a",
    }


def test_values_and_names_stay_text(postgres):
    texts = ["'; DROP TABLE t; --", "\\'", "%s %(a)s", "{0} {value}", "$$", '"']
    name = 'a "b"; {0} \\'
    url = postgres.load("t", pa.table({name: [*texts, "other"]}))
    result = same_as_copy(url, [rc.in_set(name, texts), rc.matches(name, r"\Q\'\E|[^o].*")], engine="database")
    assert [each.failed for each in result.checks] == [1, 1]


def test_an_error_in_the_server_falls_back(postgres, monkeypatch):
    """PostgreSQL refuses a sum of floats that overflows, where the embedded engine gives infinity."""
    monkeypatch.setattr(Shortcut, "attempt", UNWATCHED)
    url = postgres.load("t", pa.table({"x": [1e308, 1e308]}))
    assert rc.measure(url, [rc.sum("x"), rc.max("x")]).metrics[0].value == float("inf")


def test_questions_about_one_column_share_a_scan(events):
    checks = [rc.median("price", above=0), rc.entropy("price", above=0), rc.quantile("price", q=0.2, above=0)]
    queries = same_as_copy(events, checks).database["queries"]
    assert queries == rc.check(events, checks[1]).database["queries"]


def test_suggest_runs_in_the_server(events, monkeypatch):
    monkeypatch.setattr("rowcall.jobs.suggest.trial._MOST_ROWS", 1000)
    inside, copied = (rc.suggest(events, engine=engine).suite for engine in ("database", "duckdb"))
    assert {check.title for check in inside.checks} >= {
        check.title for check in copied.checks if check.severity == "error"
    }


def test_suggest_copies_a_table_that_is_stored_by_row_once(events, monkeypatch):
    traffic = []
    monkeypatch.setattr(
        "rowcall.engines.duckdb.base.Traffic", lambda **given: traffic.append(Traffic(**given)) or traffic[-1]
    )
    rc.suggest(events)
    assert sum(each.rows_fetched for each in traffic) == 30_000
    assert sum(len(each.queries) for each in traffic) == 2  # the probe of the types, and the copy


def test_a_plain_query_for_failing_rows_needs_no_copy(events):
    check = rc.failing_rows("select id, price from dataset where id >= 29998 and kind <> 'b'")
    (found,) = same_as_copy(events, check, engine="database").checks
    assert (found.failed, sorted(each["id"] for each in found.examples)) == (2, [29998, 29999])


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM events",
        "SELECT 1; DELETE FROM events",
        "SELECT 1) q; DELETE FROM events; SELECT (1",
        "WITH gone AS (DELETE FROM events RETURNING id) SELECT count(*) FROM gone",
        "SELECT nextval('counter')",
    ],
)
def test_native_sql_is_one_read_only_query(postgres, events, query):
    postgres.run("CREATE SEQUENCE IF NOT EXISTS counter")
    result = rc.check(events, [rc.sql(query, native=True, above=0), rc.row_count(equals=30_000)])
    assert [each.status for each in result.checks] == ["error", "pass"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(["'", ";", "\\", "(", ")", "--", "\n", "/*", "*/", '"', "$$", "a", " "])).map("".join))
def test_native_sql_never_has_a_second_statement(text):
    try:
        accepted = one_statement(text, is_query=False)
    except CheckError:
        return
    for dialect in ("postgres", "mysql", "bigquery", "snowflake"):
        try:
            tokens = sqlglot.tokenize(accepted, dialect)
        except sqlglot.errors.TokenError:
            continue
        assert all(token.token_type.name != "SEMICOLON" for token in tokens)


@pytest.mark.parametrize("database", ["postgres by SQLAlchemy", "mariadb by SQLAlchemy"], indirect=True)
def test_a_database_that_only_copies_gets_the_date(database):
    days = [date(2026, 3, 1 + n % 10) for n in range(100)]
    url = database.load("t", pa.table({"id": range(100), "day": days}))
    result = rc.check(url, [rc.unique("id")], date="2026-03-02", date_column="day")
    assert (result.status, result.rows) == ("pass", 10)
    assert result.database["rows_fetched"] < 15


@pytest.mark.parametrize(
    ("vendor", "expected"),
    [
        ("mssql", "((rc_0 >= CAST('2026-03-01' AS DATE)) AND (rc_1 < CAST('2026-03-02T00:00:00' AS DATETIME2)))"),
        (
            "oracle",
            "((rc_0 >= DATE '2026-03-01') AND (rc_1 < TO_DATE('2026-03-02 00:00:00', 'YYYY-MM-DD HH24:MI:SS')))",
        ),
    ],
)
def test_date_filters_of_servers_that_cannot_be_run_here(vendor, expected):
    from importlib import import_module

    client = import_module(f"rowcall.engines.{vendor}.database")
    theirs = import_module(f"sqlalchemy.dialects.{vendor}").dialect()
    dialect = (client.SQLServer if vendor == "mssql" else client.Oracle).dialect_class(theirs)
    assert (
        dialect.sql((stored(0, DATE) >= date(2026, 3, 1)) & (stored(1, TIMESTAMP) < datetime(2026, 3, 2))) == expected
    )
    assert not dialect.can_spell(stored(2, TEXT).eq(literal("a")))
    sent = []
    proof.failures(dialect, lambda sql: sent.append(sql) or [[1] * sql.count(" THEN 1 ELSE 0 END AS ")])
    assert len(sent) == 1 and sqlglot.parse_one(sent[0], {"mssql": "tsql"}.get(vendor, vendor))
    assert ("FROM DUAL" in sent[0]) == (vendor == "oracle")
