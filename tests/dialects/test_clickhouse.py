"""The ways in which ClickHouse could give another answer than the embedded engine."""

import pytest

import rowcall as rc
from tests.dialects.answers import same_as_copy
from tests.dialects.test_in_server import suite_of

pytestmark = pytest.mark.server


def table_of(clickhouse, columns, rows, engine="Memory"):
    clickhouse.run(f"CREATE OR REPLACE TABLE t ({columns}) ENGINE = {engine}", f"INSERT INTO t {rows}")
    return f"{clickhouse.url}#t"


def test_columns_that_cannot_be_null(clickhouse, no_value_counts):
    """Their aggregates of no rows are 0 in ClickHouse, as is a LEFT JOIN's missing row."""
    columns = "u UInt64, f Float32, x Float64, e Enum8('b' = 1, 'a' = 2), s LowCardinality(String), w Int128, "
    columns += "d Date, t DateTime('Asia/Tokyo'), c FixedString(3), p Decimal32(2)"
    rows = "VALUES (18446744073709551615, 0.1, nan, 'b', unhex('ff'), 5, '2149-01-01', '2026-01-02 03:00:00', 'a', 9e6)"
    rows += ", (1, 2.5, -nan, 'a', 'é', -7, '1970-01-01', '2026-01-02 12:00:00', 'abc', 0.5)"
    table_of(clickhouse, columns, rows)
    checks = [
        *(rc.histogram(name) for name in "ufeswdtcp"),
        *(kind(name, where=where) for name in "ufwp" for kind in (rc.sum, rc.min) for where in ("u = 0", "u > 0")),
        rc.stddev("p", where="u = 0"),
        rc.max("t"),
        rc.row_count(by="x"),
        rc.max_length("s"),
        rc.in_set("f", [0.1]),
        rc.in_set("d", ["1969-12-31", "2149-01-01"]),
        rc.in_range("d", above="0001-01-01", below="9999-12-31"),
        rc.in_range("t", at_least="2300-01-01"),
        rc.in_set("p", [0.5, 0.501]),
        rc.references("u", to=f"{clickhouse.url}#t", to_columns="w"),
        rc.references("e", to=f"{clickhouse.url}#t", to_columns="c"),
        *map(rc.satisfies, ["e < 'b'", "to_date(t) = '2026-01-01'", "p * p > 1", "c = 'a'"]),
    ]
    result = same_as_copy(clickhouse.url_with_profile(readonly=1) + "#t", suite_of(checks[:3]), engine="database")
    assert result.status != "error"
    result = same_as_copy(f"{clickhouse.url}#t", suite_of(checks), engine="database")
    assert [each.name for each in (*result.checks, *result.metrics) if each.status == "error"] == []


def test_what_its_types_cannot_hold(clickhouse):
    url = table_of(clickhouse, "n Decimal(38, 0), d Date32", f"SELECT '{'9' * 38}', '1900-01-01' FROM numbers(4)")
    result = same_as_copy(url, suite_of([rc.in_range("d", above="1800-01-01"), rc.sum("n")]))
    assert (result.checks[0].status, result.metrics[0].status) == ("pass", "error")


@pytest.mark.parametrize("type", ["Date", "DateTime('UTC')"])
def test_one_date_reads_one_partition(clickhouse, type):
    rows = "SELECT toDate('2026-01-01') + number % 20, number FROM numbers(2000)"
    table_of(clickhouse, f"day {type}, n Int64", rows, "MergeTree PARTITION BY toDate(day) ORDER BY n")
    source = {"url": f"{clickhouse.url}?max_partitions_to_read=2#t", "date_column": "day"}
    assert rc.check(source, [rc.row_count(equals=100), rc.unique("n")], date="2026-01-05").status == "pass"
    assert rc.check(source["url"], [rc.unique("n")]).status == "error"
