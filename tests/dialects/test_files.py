"""The ways in which a SQLite or DuckDB file could give another answer than the embedded engine."""

import rowcall as rc
from tests.dialects.answers import same_as_copy
from tests.dialects.test_in_server import suite_of


def test_sqlites_mixed_values(sqlite, no_value_counts):
    sqlite.run(
        "CREATE TABLE t (a COLLATE NOCASE, c char(3) COLLATE RTRIM, p decimal(9, 2), x real, n)",
        "INSERT INTO t VALUES ('a', 'x ', 0.1, 1, 1), ('A', 'x', 0.2, 2.5, 2.5), (1, 2, 3, 1e-320, 2), "
        "('1', NULL, -0.07, NULL, NULL), (1.5, '', NULL, 0.1, 1.0), (x'00', ' ', 0.1, 0.1, 1), "
        "('a' || char(0) || 'b', 'y', 0, 0, 0)",
    )
    checks = [kind(name) for name in "acpxn" for kind in (rc.distinct_count, rc.histogram)]
    checks += [rc.max_length("a"), rc.sum("p"), rc.in_range("p", above=0.1), rc.in_set("a", ["1", "a"]), rc.min("x")]
    assert same_as_copy(f"{sqlite.url}#t", suite_of(checks), engine="database").status == "fail"


def test_sqlites_infinities(sqlite, refusals_allowed):
    sqlite.run("CREATE TABLE t (x real)", "INSERT INTO t VALUES (9e999), (-9e999), (1)")
    same_as_copy(f"{sqlite.url}#t", suite_of([rc.sum("x"), rc.stddev("x"), rc.max("x"), rc.satisfies("x * 0 = 0")]))


def test_duckdbs_own_types(duckdb_file, no_value_counts):
    values = "(5::HUGEINT, 'b'::ENUM('b', 'a'), TIMESTAMPTZ '2026-01-01 23:00-05', 'a'), (6, 'a', NULL, 'A')"
    duckdb_file.run(f"CREATE TABLE t AS SELECT h, e, z, w COLLATE NOCASE AS w FROM (VALUES {values}) v(h, e, z, w)")
    checks = [rc.sum("h"), rc.max("z"), rc.unique("w"), rc.satisfies("e < 'b'"), rc.row_count(where="w = 'a'")]
    assert same_as_copy(f"{duckdb_file.url}#t", suite_of(checks), engine="database").status == "fail"
