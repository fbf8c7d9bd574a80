"""The ways in which MySQL and MariaDB could give another answer than the embedded engine."""

import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.engines.mysql import database
from tests.dialects.answers import same_as_copy
from tests.dialects.test_in_server import CHECKS, HARD, suite_of

pytestmark = pytest.mark.server


def table_of(mariadb, columns, rows):
    mariadb.run("SET sql_mode = ''", "DROP TABLE IF EXISTS t", f"CREATE TABLE t ({columns})", f"INSERT t VALUES {rows}")
    return f"{mariadb.url}#t"


def in_server(url, *checks):
    result = same_as_copy(url, suite_of(checks), engine="database")
    assert result.status != "error"
    return result


@pytest.mark.parametrize(
    "mode", ["ANSI,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE,TRADITIONAL", "ORACLE,EMPTY_STRING_IS_NULL"]
)
def test_sql_modes(mariadb, monkeypatch, mode):
    url = mariadb.load("t", pa.table({name: HARD[name] for name in ("id", "n", "x", "price", "word", "code")}))
    monkeypatch.setattr(database, "_SNAPSHOT", (f"SET sql_mode = '{mode}'", *database._SNAPSHOT))
    result = same_as_copy(
        url, suite_of(check for key in ("text", "like", "functions", "keys") for check in CHECKS[key])
    )
    assert result.status == "fail"


def test_odd_types(mariadb, no_value_counts):
    columns = "y year, z int(4) zerofill, b bit(1), u bigint unsigned, f float, e enum('b', 'a'), "
    columns += "l char(3) charset latin1, d date NOT NULL, s timestamp(6) NULL, j json"
    rows = "(2020, 7, 1, 18446744073709551615, 0.1, 'b', 'é ', '0001-01-01', '2026-01-01 03:00', '[1]'), "
    rows += "(1999, 8, 0, 1, 16777217, 'a', 'E', '2024-01-01', NULL, '[1.0]')"
    names = "yzbufeldsj"
    in_server(
        table_of(mariadb, columns, rows),
        *(kind(name) for name in names for kind in (rc.distinct_count, rc.not_null, rc.histogram)),
        *(rc.max(name) for name in "yzufs"),
        *(rc.sum(name) for name in "yuf"),
        rc.in_set("y", [20, 1999]),
        rc.in_set("f", [0.1]),
        rc.in_set("b", [True]),
        rc.matches("z", r"\d"),
        rc.in_range("s", at_least="2026-01-01"),
        *map(rc.satisfies, ["e < 'b'", "l = 'é'"]),
    )


def test_a_zero_date(mariadb):
    url = table_of(mariadb, "d date NOT NULL", "('0000-00-00'), ('2024-01-01')")
    in_server(url, rc.not_null("d"), rc.histogram("d"), rc.in_range("d", at_least="2000-01-01"))


def test_text_that_differs_after_what_the_server_sorts_by(mariadb, refusals_allowed):
    for length in (990, 5000):
        url = mariadb.load("t", pa.table({"a": ["😀" * length + end for end in "abab"]}))
        result = same_as_copy(url, suite_of([rc.distinct_count("a"), rc.row_count(by="a"), rc.unique("a")]))
        assert result.metrics[0].value == 2


def test_a_pattern_on_which_the_server_gives_up(mariadb, refusals_allowed):
    url = mariadb.load("t", pa.table({"a": ["a" * 40 + "b", "c"]}))
    assert same_as_copy(url, [rc.matches("a", "(a|aa)+c|a*b")]).checks[0].failed == 1


def test_sums_that_overflow(mariadb, refusals_allowed):
    url = table_of(mariadb, "x double, n decimal(38, 0)", f"(1e308, {'9' * 38}), (1.5e308, 5)")
    same_as_copy(url, suite_of([rc.sum("x"), rc.mean("x"), rc.stddev("x"), rc.sum("n")]))


@pytest.mark.parametrize("type", ["date", "datetime"])
def test_one_date_is_read_by_its_index(mariadb, type):
    days = "(SELECT DATE '2026-01-01' + INTERVAL seq MOD 50 DAY AS d FROM seq_1_to_5000) s"
    mariadb.run(
        f"CREATE OR REPLACE TABLE t (day {type}, other date, KEY (day)) SELECT d AS day, d AS other FROM {days}"
    )
    mariadb.run("ANALYZE TABLE t")

    def rows_scanned():
        return int(mariadb.run("SHOW GLOBAL STATUS LIKE 'Handler_read_rnd_next'")[0][1])

    before, source = rows_scanned(), {"url": f"{mariadb.url}#t", "date_column": "day"}
    result = rc.check(source, [rc.row_count(equals=100), rc.not_null("other")], date="2026-01-05")
    assert result.status == "pass"
    assert rows_scanned() - before < 2500
