"""The search runs inside a database, and fetches only its samples."""

import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.engines.sqlite.dialect import SQLiteDialect
from rowcall.jobs import segments
from rowcall.plan.pushdown import fallbacks
from tests.segments.tables import RULE, orders, planted, wheres


@pytest.mark.server
def test_postgresql_finds_what_the_embedded_engine_does(postgres):
    rows = orders(20_000)
    rows += [row for row in rows if row["due"].month == 3]
    rows = [row | {"coupon": "a"} if row["channel"] == "app" and row["country"] == "FR" else row for row in rows]
    table = planted(lambda row: row["customer"] == "C7" and row["coupon"] is not None, rows)
    checks = [RULE, rc.unique("id"), rc.matches("coupon", pattern="[A-Z]"), rc.satisfies("weight < 45 or id < 0")]
    url = postgres.load("segments", table)
    result = rc.check(url, checks, engine="database")
    assert 1000 < result.to_dict()["database"]["rows_fetched"] < 5000
    assert [[each["where"] for each in check.segments] for check in result.checks[1:]] == [
        ["due between date '2026-03-01' and date '2026-03-31'"],
        ["country = 'FR' and channel = 'app'"],
        [],
    ]
    assert result.checks[0].segments[0]["where"].startswith("customer = 'C7'")
    for check in result.checks[:3]:
        (pasted,) = rc.check(table, [rc.row_count(where=check.segments[0]["where"], at_least=0)]).checks
        assert (check.segments[0]["rows"], check.segments[0]["failed"]) == (pasted.value, check.failed)


@pytest.mark.server
def test_postgresql_finds_the_segment_of_a_change(postgres, tmp_path):
    rows = orders(1800)
    rows = [row | {"day": row["due"].replace(month=1, day=1 + row["id"] % 2)} for row in rows]
    rows = [row | {"amount": 900} if row["id"] % 2 and row["country"] == "DE" else row for row in rows]
    source = {"url": postgres.load("changes", pa.Table.from_pylist(rows)), "date_column": "day"}
    check = rc.mean("amount", anomaly={"strategy": "relative_change", "max_rate_increase": 1.5})
    for day in ("2026-01-01", "2026-01-02"):
        result = rc.check(source, [check], date=day, history=tmp_path, name="t", engine="database")
    assert [each["where"] for each in result.checks[0].segments] == ["country = 'DE'"]


def test_a_table_is_copied_for_the_search_only_if_it_is_small(sqlite, monkeypatch):
    url = sqlite.load("t", planted(lambda row: row["country"] == "DE").select(["country", "amount"]))
    assert wheres(url, engine="database") == ["country = 'DE'"]
    monkeypatch.setitem(SQLiteDialect.spellings, "chance", None)  # now it cannot draw a sample
    assert wheres(url) == ["country = 'DE'"]
    monkeypatch.setattr(fallbacks, "NEVER_SHORT", 0)  # or the counts of its values would do
    monkeypatch.setattr(segments, "_MOST_COPIED_ROWS", 100)
    result = rc.check(url, [RULE])
    assert result.status == "fail"
    assert result.notes == ("there was no search for segments, since it would copy the table from its database",)
    assert wheres(url, engine="duckdb") == ["country = 'DE'"]
