"""Scans are billed, so a suite must take few of them, and copy nothing."""

import os
import re

import duckdb
import pytest

import rowcall as rc
from rowcall.engines.bigquery.database import BigQuery
from rowcall.plan.pushdown import fallbacks
from rowcall.sources.databases.dbapi import DbApiDatabase
from rowcall.sources.vendors import vendor_of
from tests.conftest import ROOT
from tests.dialects.answers import entries
from tests.engines.warehouses.conftest import on
from tests.laws.tables import assert_same

LINEITEM = """
    SELECT i // 4 AS l_orderkey, i AS l_partkey, i % 50 AS l_suppkey, i % 4 AS l_linenumber,
        (i % 50 + 1)::DECIMAL(15, 2) AS l_quantity, (i * 350.25)::DECIMAL(15, 2) AS l_extendedprice,
        (i % 11 / 100)::DECIMAL(15, 2) AS l_discount, 'ANR'[i % 3 + 1] AS l_returnflag, 'FO'[i % 2 + 1] AS l_linestatus,
        DATE '2026-01-01' + i::INT AS l_shipdate, DATE '2026-01-03' + i::INT AS l_receiptdate,
        'REG AIR' AS l_shipmode, 'note ' || i AS l_comment
    FROM range(200) AS t(i)
"""


@pytest.fixture
def scans(monkeypatch):
    """The statements that read a table called `billed`, as the clients send them."""
    sent = []

    def watch(owner, method, text):
        original = vars(owner)[method]
        monkeypatch.setattr(owner, method, lambda *given: sent.append(text(given[1])) or original(*given))

    for owner in (BigQuery, DbApiDatabase):
        watch(owner, "rows", str)
        watch(owner, "batches", lambda relation: f"SELECT * FROM {relation.sql}")
    return lambda: [sql for sql in sent if sql.startswith("SELECT") and re.search('["`]billed["`]', sql)]


@on("trino", "thrift", "databricks", "snowflake", "bigquery")
def test_the_lineitem_suite_takes_four_scans(warehouse, scans, monkeypatch):
    """One for the rules, sums and moments, and one each for the key, the suppliers and the median."""
    monkeypatch.setattr(fallbacks, "ALWAYS_SHORT", 0)
    table, suite = duckdb.sql(LINEITEM).to_arrow_table(), ROOT / "benchmarks/lineitem.yaml"
    result = rc.check(warehouse.load("billed", table), suite, engine="database")
    assert_same(entries(result), entries(rc.check(table, suite)))
    assert [each.kind for each in result.checks if each.status != "pass"] == ["distinct_count"]
    assert len(scans()) == 4
    assert all(sql.count("billed") == 1 for sql in scans())


@on("trino")
def test_one_day_reads_one_partition(warehouse):
    rows = "SELECT date_add('day', i % 10, DATE '2026-01-01') AS day, i FROM UNNEST(sequence(0, 99)) AS t(i)"
    create = f"CREATE TABLE iceberg.pruned.days WITH (partitioning = ARRAY['day']) AS {rows}"
    warehouse.run("CREATE SCHEMA IF NOT EXISTS iceberg.pruned", "DROP TABLE IF EXISTS iceberg.pruned.days", create)
    files = warehouse.run("""SELECT file_path FROM iceberg.pruned."days$files" WHERE file_path NOT LIKE '%01-03%'""")
    for (path,) in files:  # so that the run fails if it opens another day
        os.remove(path.removeprefix("file://"))
    source = {"url": warehouse.url, "table": "iceberg.pruned.days", "date_column": "day"}
    assert len(files) == 9
    assert rc.check(source, [rc.row_count(equals=10), rc.unique("i")], date="2026-01-03").status == "pass"


@pytest.mark.parametrize("scheme", ["trino", "databricks", "snowflake", "bigquery"])
def test_copies_are_limited_by_default(scheme):
    assert vendor_of(scheme).copy_limit == 10_000_000
