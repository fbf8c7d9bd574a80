import json
import random
import subprocess
import sys
from datetime import date, datetime

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from rowcall.base.errors import SourceError
from rowcall.plan.sample import Sample
from tests.segments.tables import RULE, orders, planted, segments_of, wheres

CAUSES = {
    "country = 'DE'": lambda row: row["country"] == "DE",
    "customer = 'C7'": lambda row: row["customer"] == "C7",
    "coupon is null": lambda row: row["coupon"] is None,
    "country = 'DE' and channel = 'app'": lambda row: (row["country"], row["channel"]) == ("DE", "app"),
    "country = 'DE' and channel = 'app' and coupon = 'A'": lambda row: (
        (row["country"], row["channel"], row["coupon"]) == ("DE", "app", "A")
    ),
    "due between date '2026-03-01' and date '2026-03-31'": lambda row: row["due"].month == 3,
    "due >= date '2026-12-01' and channel = 'web'": lambda row: row["due"].month == 12 and row["channel"] == "web",
    "placed >= timestamp '2026-02-03' and placed < timestamp '2026-02-04'": lambda row: (
        row["placed"].date() == date(2026, 2, 3)
    ),
    "weight >= 45": lambda row: row["weight"] >= 45,
}


@pytest.mark.parametrize("where", CAUSES)
def test_the_cause_is_found_in_its_simplest_form(where):
    (segment,) = segments_of(planted(CAUSES[where]))
    count = sum(map(CAUSES[where], orders()))
    assert (segment["where"], segment["rows"], segment["failed"]) == (where, count, count)


def test_two_causes_give_two_segments_on_every_engine(engine, tmp_path):
    pq.write_table(planted(lambda row: row["country"] == "DE" or row["due"].month == 3), tmp_path / "t.parquet")
    found = segments_of(tmp_path / "t.parquet", engine=engine)
    assert [(each["where"], each["rows"] - each["failed"]) for each in found] == [
        ("country = 'DE'", 0),
        ("due between date '2026-03-01' and date '2026-03-31'", 0),
    ]


def test_a_segment_that_fails_in_part_is_found_among_scattered_failures():
    chance = random.Random(2)
    table = planted(lambda row: chance.random() < (0.7 if row["country"] == "FR" and row["coupon"] == "B" else 0.02))
    assert wheres(table) == ["country = 'FR' and coupon = 'B'"]


@pytest.mark.parametrize("share", [0.01, 0.1, 0.9])
def test_failures_that_are_spread_evenly_have_no_segment(share):
    chance = random.Random(3)
    assert segments_of(planted(lambda row: chance.random() < share)) == []


def test_twenty_failures_are_needed():
    assert [(each["rows"], each["failed"]) for each in segments_of(planted(lambda row: row["id"] < 20))] == [(20, 20)]
    assert "segments" not in rc.check(planted(lambda row: row["id"] < 19), [RULE]).checks[0].to_dict()


def test_twenty_failures_among_a_million_rows_are_narrowed_to_their_cause(tmp_path):
    """The sample has hardly any passing row of that customer, so only exact counts can find the second term."""
    duckdb.sql(
        f"""copy (select *, if(customer = 17 and channel = 3, -1, 1) as amount
        from (select hash(n) % 9 as colour, n % 5000 as customer, n // 5000 % 10 as channel from range(1000000) t(n)))
        to '{tmp_path}/t.parquet'"""
    )
    (segment,) = segments_of(tmp_path / "t.parquet")
    assert (segment["where"], segment["rows"], segment["failed"]) == ("customer = 17 and channel = 3", 20, 20)


def test_the_rule_is_not_restated():
    assert segments_of(pa.Table.from_pylist(orders()), rc.satisfies("weight < amount - 10 or weight < 20")) == []


def test_rows_are_those_that_the_check_covers_with_its_skipped_ones():
    rows = [row | {"amount": None} if row["id"] % 10 == 0 else row for row in orders()]
    table = planted(lambda row: row["country"] == "DE" and row["amount"], rows)
    (segment,) = segments_of(table, rc.in_range("amount", at_least=0, where="channel = 'web'"))
    inside = [row for row in rows if (row["country"], row["channel"]) == ("DE", "web")]
    assert (segment["where"], segment["rows"]) == ("country = 'DE'", len(inside))
    assert segment["failed"] == sum(row["amount"] is not None for row in inside)


@pytest.mark.parametrize("count", [3000, 12_000])  # with few keys and with more than a check keeps
def test_repeated_and_absent_keys_have_segments(count):
    rows = orders(count)
    german = [row for row in rows if row["country"] == "DE"]
    (segment,) = segments_of(pa.Table.from_pylist(rows + german), rc.unique(["id", "channel"]))
    assert (segment["where"], segment["failed"]) == ("country = 'DE'", 2 * len(german))
    known = pa.table({"id": [row["id"] for row in rows if row["country"] != "DE"]})
    (segment,) = segments_of(pa.Table.from_pylist(rows), rc.references("id", to=known))
    assert (segment["where"], segment["failed"]) == ("country = 'DE'", len(german))


def test_rows_that_are_repeated_at_random_have_no_segment():
    rows = orders()
    assert segments_of(pa.Table.from_pylist(rows + random.Random(4).sample(rows, 15) * 3), rc.unique("id")) == []


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_a_file_or_a_partition_is_a_segment(engine, ending, tmp_path):
    write = pq.write_table if ending == "parquet" else pyarrow.csv.write_csv
    for number in range(4):
        folder = tmp_path / "t" / f"site={number // 2}"
        folder.mkdir(parents=True, exist_ok=True)
        table = planted(lambda row, number=number: number == 1, orders(300, number))
        write(table.append_column("tax", pa.array([number // 2] * 300)), folder / f"part-{number % 2}.{ending}")
    checks = [RULE, rc.in_set("tax", values=[0])]
    by_file, by_folder = (each.segments[0] for each in rc.check(tmp_path / "t", checks, engine=engine).checks[:2])
    assert by_file["where"] == "endswith(input_file_name(), 'site=0/part-1." + ending + "')"
    assert by_folder["where"] == "site = 1"
    pasted = rc.check(tmp_path / "t", [rc.in_range("amount", at_least=0, where=by_file["where"])], engine=engine)
    assert (pasted.checks[0].tested, pasted.checks[0].failed) == (by_file["rows"], by_file["failed"]) == (300, 300)


def test_only_files_have_a_file_name():
    rule = rc.not_null("id", where="input_file_name() = 'a' or country = 'input_file_name()'")
    assert "needs a source that is made of files" in rc.check(planted(bool), [rule]).checks[0].message
    assert rc.check(planted(bool), [rc.not_null("id", where="country != 'input_file_name()'")]).status == "pass"


def test_a_rule_inside_another_check_has_segments():
    result = rc.check(planted(CAUSES["country = 'DE'"]), [rc.all_of([RULE, rc.not_null("id")])])
    assert result.checks[0].checks[0]["segments"][0]["where"] == "country = 'DE'"
    assert "all where country = 'DE'" in result.text(200)


def test_a_wide_table_is_searched_by_its_categories():
    table = planted(CAUSES["country = 'DE'"], orders(600))
    for number in range(100):
        table = table.add_column(0, f"x{number}", pa.array(random.Random(number).sample(range(600), 600)))
    assert wheres(table) == ["country = 'DE'"]


def test_the_size_of_the_samples_does_not_depend_on_the_table(monkeypatch):
    fetched, compute = [], Sample.compute.__func__

    def counting(cls, table, asked):
        found = compute(cls, table, asked)
        fetched.extend(len(answer[()]) for answer in found.values())
        return found

    monkeypatch.setattr(Sample, "compute", classmethod(counting))
    table = pa.table({"kind": [n % 3 for n in range(300_000)], "amount": [n % 3 - 1 for n in range(300_000)]})
    assert wheres(table) == ["kind = 0"]
    assert 1000 < sum(fetched) < 2500


def test_a_search_that_fails_changes_no_verdict(monkeypatch):
    def broken(cls, table, asked):
        raise SourceError("t.parquet is damaged")

    monkeypatch.setattr(Sample, "compute", classmethod(broken))
    result = rc.check(planted(CAUSES["country = 'DE'"]), [RULE])
    assert (result.status, result.notes) == ("fail", ("the search for segments was given up: t.parquet is damaged",))


def test_the_search_can_be_turned_off(cli):
    pq.write_table(planted(CAUSES["country = 'DE'"]), "t.parquet")
    (cli.folder / "s.yaml").write_text("data: t.parquet\nchecks: [{in_range: {column: amount, at_least: 0}}]")
    assert "rows are below 0: all where country = 'DE' (failing: -1)" in cli("check", "s.yaml").out
    assert "segments" not in cli("check", "s.yaml", "--no-segments", "--json").json["checks"][0]
    assert "segments" not in rc.check("s.yaml", no_segments=True).checks[0].to_dict()


def test_a_passing_run_imports_nothing_for_segments_and_a_failing_one_no_library(tmp_path):
    pq.write_table(planted(CAUSES["due between date '2026-03-01' and date '2026-03-31'"]), tmp_path / "t.parquet")
    script = """if True:
        import json, sys, rowcall as rc
        def modules(limit):
            str(rc.check("t.parquet", [rc.in_range("amount", at_least=limit)], history="history", name="t"))
            return list(sys.modules)
        print(json.dumps([modules(-1), modules(0)]))"""
    passing, failing = json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path))
    assert [name for name in passing if "segment" in name] == []
    assert "rowcall.segments.search" in failing
    assert {"numpy", "sqlglot", "pyarrow"}.isdisjoint(set(failing) - set(passing))


def test_a_date_column_narrows_the_search_too():
    table = planted(lambda row: row["channel"] == "app", orders(12_000))
    (segment,) = segments_of(table, date_column="placed", date=datetime(2026, 2, 1).date())
    assert segment["where"] == "channel = 'app'"
    assert 20 <= segment["rows"] == segment["failed"] < 100
