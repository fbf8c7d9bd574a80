"""What each server must work out itself, on hard values."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.settings import EngineSettings
from rowcall.sources.source import Source
from tests.dialects.answers import NOW, entries, same_as_copy
from tests.laws.tables import assert_same

NAN, INF = float("nan"), float("inf")
HARD = {
    "id": [1, 2, 3, 4, 5, 5, 7, None],
    "n": pa.array([3, -7, 0, None, 2, 2, 50_000, 1], pa.int32()),
    "big": [2**63 - 1, 2**63 - 1, 2**53 + 1, -5, None, 2**53, 1, 2],
    "price": pa.array([*(Decimal(n) / 100 for n in (10, 11, 99999, -50, 0, 1230, 1230)), None], pa.decimal128(5, 2)),
    "x": [0.1, -0.0, 0.0, 1e9 + 0.5, None, 2.5, 2.5, -1.25],
    "same": [0.1] * 8,
    "odd": [NAN, NAN, INF, -INF, 1.0, None, -0.0, 0.0],
    "word": ["a", "A", "a ", "á😀", "", "it's \\ 100%", "a\n", None],
    "code": ["AB-1", "ab-2", "AB-3 ", "x@y.org", "a_b", "a!b", "Paid", None],
    "day": [date(2026, 1, 1 + i * 4) for i in range(7)] + [None],
    "at": [datetime(2026, 1, 1 + i, 23, 59, 59, 999_999) for i in range(7)] + [None],
    "zoned": pa.array([datetime(2026, 1, 1 + i, 20, tzinfo=UTC) for i in range(8)], pa.timestamp("us", "UTC")),
    "flag": [True, False, None, True, True, False, True, True],
}


def conditions(*texts):
    return [rc.satisfies(text) for text in texts]


# Under each key, the checks that a dialect runs in the server, unless its `Member.declines` has the key.
CHECKS = {
    "counts": [rc.row_count(), rc.not_null("word"), rc.completeness("price"), rc.zero_count("x")],
    "ranges": [
        rc.in_range("big", at_most=2**53),
        rc.in_range("price", above=0.105, below=100),
        rc.in_range("x", at_least=0.1),
        rc.in_set("n", [2, 3]),
        rc.in_set("price", [0.1, 12.3]),
    ],
    "text": [
        rc.in_set("word", ["a", "it's \\ 100%"]),
        rc.has_length("word", at_most=1),
        rc.max_length("word"),
        *conditions("word < 'a'", "word >= code", "word <> ''"),
    ],
    "dates": [
        rc.in_range("day", at_most="2026-01-09"),
        rc.in_range("at", above="2026-01-02"),
        rc.min("day"),
        rc.max("at"),
        rc.freshness("at"),
        *conditions("at >= day", "day > '2026-01-09'", "to_date(at) = day", "day > current_date - 20"),
        *conditions("at < timestamp '2026-01-03 23:59:59.999999'", "at > now() - interval 28 days"),
    ],
    "zoned": [rc.in_range("zoned", at_most="2026-01-02"), rc.max("zoned"), rc.satisfies("zoned < at")],
    "boolean": [rc.in_set("flag", [True]), rc.mean("n", by="flag"), *conditions("flag", "flag or n > 2")],
    "sums": [rc.sum("big"), rc.sum("price"), rc.sum("x"), rc.mean("big"), rc.spread("big"), rc.mean("price")],
    "moments": [rc.stddev("price"), rc.variance("x"), rc.stddev("same"), rc.correlation(["n", "price"])],
    "higher moments": [rc.skewness("n"), rc.kurtosis("price", by="id"), rc.skewness("same")],
    "nan": [
        rc.not_null("odd"),
        rc.in_range("odd", at_least=0),
        rc.max("odd"),
        rc.stddev("odd"),
        rc.unique("odd"),
        rc.distinct_count("odd"),
        *conditions("odd > 1", "odd = odd", "odd < x", "not isnan(odd)"),
    ],
    "groups": [rc.row_count(by="word"), rc.sum("price", by="day"), rc.not_null("n", by=["word", "id"])],
    "keys": [
        rc.unique("id"),
        rc.unique("word"),
        rc.unique("x", by="price"),
        rc.primary_key(["id", "n"]),
        rc.distinct_count("word"),
        rc.duplicate_row_count(["n", "x"]),
        rc.entropy("word"),
        rc.histogram("word"),
    ],
    "quantiles": [rc.median("price"), rc.iqr("x"), rc.quantile("big", 0.9), rc.median("n", by="id")],
    "patterns": [
        *(rc.matches("word", pattern) for pattern in ("[a-z]", r"(?i)a\s?", r"\W.", r".*\\ \d{1,3}%", "[^a]*")),
        *(rc.matches("word", pattern, partial=True) for pattern in ("a$", "^a|'", "😀")),
        rc.not_null("word", blank=True),
        rc.has_format("code", "uuid"),
        rc.has_format("code", "email"),
        rc.satisfies("code rlike '[A-Z]-\\\\d'"),
    ],
    "logic": conditions(
        "n between 0 and 2 or not (price > 1)",
        "n in (2, 3, null)",
        "word not in ('A', 'b')",
        "n <=> id",
        "(n > 1) is not true",
        "case when n > 2 then price when n < 0 then 1.5 else null end > 0.1",
        "case word when 'a' then 1 else 0 end = 0",
        "coalesce(n, id, 0) >= 2",
        "nullif(n, 2) is not null",
        "if(x > 0, x, n) > 1",
    ),
    "like": conditions(
        "word like 'a_'", "word like '%\\\\%'", "code not like 'a\\\\_%'", "code like 'a!%'", "endswith(code, '_b')"
    ),
    "arithmetic": conditions(
        "n + id > 4", "n * 2 - 1 < id", "n % 2 = -1", "id % n = 1", "id / n > 0.5", "price * n > 24.59", "-n < 0",
        "abs(n) > 2", "abs(price - 1) < 1", "x * 2 > n", "x / n > 1",
    ),
    "functions": conditions(
        "length(word) = 2", "trim(code) = code", "substring(word, 2, 1) = '😀'", "word || code = 'aAB-1'",
        "lower(code) = 'paid'", "upper(code) like 'AB%'", "code ilike 'ab-%'",
    ),
}  # fmt: skip


def suite_of(checks):
    listed = list(checks)
    rules = [each for each in listed if isinstance(each.kind, rc.Rule)]
    return rc.Suite(checks=tuple(rules), metrics=tuple(each for each in listed if each not in rules))


@pytest.fixture
def hard(server):
    table = pa.table(HARD)
    return server.load(table.select([name for name in HARD if server.holds(table[name])]), "hard")


def test_the_server_does_the_work(server, hard, no_value_counts):
    member = server.member
    asked = {key: checks for key, checks in CHECKS.items() if key not in member.lacks}
    expected = suite_of(check for key in asked if key not in member.declines for check in asked[key])
    result = rc.check(hard, expected, engine="database", now=NOW)
    assert [(each.name, each.message) for each in (*result.checks, *result.metrics) if each.status == "error"] == []
    assert_same(entries(result), entries(rc.check(hard, expected, engine="duckdb", now=NOW)))
    for key in member.declines:
        assert rc.check(hard, suite_of(asked[key]), engine="database").status == "error", f"it now does {key}"
        same_as_copy(hard, suite_of(asked[key]))


def test_it_passes_the_proof(server, hard):
    with DuckDBEngine(EngineSettings(threads=1)) as engine:
        assert engine.open(Source.from_option(hard)).server.dialect.refused == server.member.unproven


def test_an_integer_that_overflows_is_an_error(server, hard):
    result = same_as_copy(hard, conditions("n * n > 0", "big + 1 > 0", "big - 1 > 0"))
    assert [each.status for each in result.checks] == [
        "fail" if "int32" in server.member.lacks else "error",
        "error",
        "fail",
    ]


def test_references_are_a_join(server, hard, no_value_counts):
    other = server.load(pa.table({"key": [1, 2, 2, 5, None], "name": ["a", "á😀", "x", "", None]}), "other")
    checks = [rc.references("id", to=other, to_columns="key"), rc.references("word", to=other, to_columns="name")]
    checks.append(rc.references(["n", "word"], to=other, to_columns=["key", "name"]))
    result = same_as_copy(hard, checks, engine="database")
    assert [(each.failed, each.examples) for each in result.checks[:2]] == [
        (3, [3, 4, 7]),
        (4, ["A", "a\n", "a ", "it's \\ 100%"]),
    ]
