"""The cheaper ways to sample: from some of a Parquet table's row groups, and from some of a CSV file's lines."""

import random

import duckdb
import pytest

import rowcall as rc
from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.readers import csv, parquet_sample
from rowcall.engines.duckdb.readers.fast_csv import blocks
from rowcall.segments import failures
from tests.segments.tables import RULE, segments_of

GROUP, GROUPS = 4096, 100
ROWS = f"""
    select range as id, date '2026-01-01' + (range // 2000)::int as day, 'T' || range // 2500 as tenant,
        'R' || range // 100000 as region, ['DE', 'FR', 'GB', 'IT', 'US'][1 + (hash(range) % 5)::int] as country,
        (hash(range, 1) % 1000)::int as shop
    from range({GROUP * GROUPS})
"""


@pytest.fixture
def groups_read(monkeypatch):
    """The number of row groups that each sample was drawn from."""
    monkeypatch.setattr(failures, "_CLUSTERED_ROWS", 1000)
    read, chosen, sampled = [], parquet_sample._chosen, parquet_sample.RowGroupSampler._sampled

    def counted(*args):
        found = chosen(*args)
        read.append(len(found))
        return found

    def answered(*args):
        try:
            found = sampled(*args)
        except CheckError as error:
            pytest.fail(str(error))
        assert found or not read
        return found

    monkeypatch.setattr(parquet_sample, "_chosen", counted)
    monkeypatch.setattr(parquet_sample.RowGroupSampler, "_sampled", answered)
    return read


def written(path, fails, options=f"format parquet, row_group_size {GROUP}", rows=ROWS):
    duckdb.connect().execute(f"copy (select *, if({fails}, -1, 1) as amount from ({rows})) to '{path}' ({options})")
    return str(path)


@pytest.mark.parametrize(
    "where",
    [
        "country = 'DE'",
        "day = date '2026-03-05'",
        "day = date '2026-03-05' and country = 'DE'",
        "region = 'R2' and country = 'FR'",
        "region = 'R1' and country = 'GB' and shop = 0",  # 20 rows
    ],
)
def test_a_segment_is_found_from_a_few_row_groups(tmp_path, groups_read, where):
    path = written(tmp_path / "t.parquet", where)
    [(count,)] = duckdb.connect().execute(f"select count(*) from '{path}' where {where}").fetchall()
    (found,) = segments_of(path)
    assert (found["where"], found["rows"], found["failed"]) == (where, count, count)
    assert segments_of(path) == [found]
    assert len(groups_read) == 2 and groups_read[0] < GROUPS / 2


@pytest.mark.parametrize(("first", "last"), [(100_000, 220_000), (3 * GROUP - 150, 3 * GROUP + 150)])
def test_both_ends_of_a_run_of_failing_rows_are_found(tmp_path, groups_read, first, last):
    found = segments_of(written(tmp_path / "t.parquet", f"id between {first} and {last}"))[0]
    assert found["failed"] >= 0.95 * max(last - first, found["rows"])
    assert groups_read


def test_a_small_cause_is_found_beside_one_that_is_everywhere(tmp_path, groups_read):
    found = segments_of(written(tmp_path / "t.parquet", "shop = 17 or day = date '2026-05-05' and shop < 50"))
    assert found[0]["where"] == "shop = 17" and "day" in found[1]["columns"]
    assert groups_read


def test_even_failures_in_a_sorted_table_get_no_segment(tmp_path, groups_read):
    assert segments_of(written(tmp_path / "t.parquet", "hash(id, 2) % 100 = 0")) == []
    assert groups_read[0] < GROUPS / 4


def test_row_groups_of_several_files_are_sampled(tmp_path, groups_read):
    options = f"format parquet, row_group_size {GROUP}, partition_by region"
    (found,) = segments_of(written(tmp_path / "t", "region = 'R2' and country = 'FR'", options))
    assert found["where"] == found["summary"] == "country = 'FR' and region = 'R2'"
    assert groups_read


def test_an_identifier_that_the_table_is_sorted_by_is_no_category(tmp_path, groups_read):
    (found,) = segments_of(written(tmp_path / "t.parquet", "tenant = 'T70'"))
    assert (found["where"], found["summary"]) == ("tenant = 'T70'", "tenant has one value")
    assert groups_read


@pytest.mark.parametrize("where", ["shop = 17", "country = 'DE' and region = 'R2'", "country = 'DE'"])
@pytest.mark.parametrize("bad", ["'bad'", "if(id % 2 = 0, 'bad', null)"])
def test_a_pattern_is_tested_once_for_each_value(tmp_path, groups_read, monkeypatch, where, bad):
    rows = f"select *, if({where}, {bad}, 'OK') as code from ({ROWS})"
    path = written(tmp_path / "t.parquet", "false", rows=rows)
    [(count,)] = duckdb.connect().execute(f"select count(*) from '{path}' where {where}").fetchall()
    counts, counted = [], parquet_sample.RowGroupSampler._counted
    monkeypatch.setattr(parquet_sample.RowGroupSampler, "_counted", lambda *a: counts.append(counted(*a)) or counts[0])
    (found,) = segments_of(path, rc.matches("code", pattern="[A-Z]+", nulls="fail"))
    assert (set(found["where"].split(" and ")), found["rows"], found["failed"]) == (
        set(where.split(" and ")),
        count,
        count,
    )
    assert groups_read and sum(counts[0].values()) == count


def test_a_pattern_on_many_values_is_sampled_plainly(tmp_path, groups_read):
    rows = f"select *, if(shop = 17, 'bad', 'OK') || id as code from ({ROWS})"
    path = written(tmp_path / "t.parquet", "false", rows=rows)
    assert segments_of(path, rc.matches("code", pattern="OK.*"))[0]["where"] == "shop = 17"
    assert not groups_read


def test_repeated_keys_in_several_files_are_counted_exactly(tmp_path, groups_read):
    rows = f"select * replace (if(shop = 17, shop - 99 - id % 100, id) as id) from ({ROWS})"
    path = written(tmp_path / "t", "false", f"format parquet, row_group_size {GROUP}, partition_by region", rows)
    (check,) = rc.check(path, [rc.unique("id")]).checks
    assert [(each["where"], each["failed"]) for each in check.segments] == [("shop = 17", check.failed)]
    assert groups_read


def test_a_column_named_like_duckdbs_own_is_sampled_plainly(tmp_path, groups_read):
    rows = f"select *, 7 as file_row_number from ({ROWS})"
    assert segments_of(written(tmp_path / "t.parquet", "shop = 17", rows=rows))[0]["where"] == "shop = 17"
    assert not groups_read


@pytest.fixture
def shares_read(monkeypatch):
    """The share of the lines that each of the fast CSV reader's blocks had."""
    monkeypatch.setattr(csv, "WORTH_BLOCKS", 1)
    monkeypatch.setattr(csv.CsvTable, "_load", lambda *_: pytest.fail("DuckDB's parser was used"))
    shares, read = [], blocks._read
    monkeypatch.setattr(blocks, "_read", lambda *args: shares.append(args[3]) or read(*args))
    return shares


@pytest.mark.parametrize("where", ["country = 'DE' and shop between 100 and 333", "id between 7000 and 9000"])
def test_a_segment_is_found_from_some_lines_of_csv(tmp_path, shares_read, where):
    path = written(tmp_path / "t.csv", where, "header", f"{ROWS} limit 50000")
    check = rc.check(path, [RULE]).checks[0]
    (found,) = check.segments
    assert found["failed"] >= 0.95 * max(check.failed, found["rows"])
    counts = f"select count(*), count_if(amount < 0) from '{path}' where {found['where']}"
    assert duckdb.connect().execute(counts).fetchall() == [(found["rows"], found["failed"])]
    assert min(shares_read) < 0.25 and segments_of(path) == [found]


def test_rare_failures_are_sampled_from_all_the_lines(tmp_path, shares_read):
    path = written(tmp_path / "t.csv", "shop = 17", "header", f"{ROWS} limit 50000")
    assert segments_of(path)[0]["where"] == "shop = 17"
    assert set(shares_read) == {1}


def test_long_and_short_lines_have_the_same_chance():
    chance = random.Random(1)
    lines = [f"{n},{'x' * chance.choice([1, 1, 1, 400])}".encode() for n in range(40_000)]
    some = blocks._some_lines(b"\n".join(lines), 0.1, chance).splitlines()
    assert len(set(some) & set(lines)) == len(some) == pytest.approx(4000, rel=0.1)
    assert sum(len(line) > 400 for line in some) == pytest.approx(1000, rel=0.1)


def test_a_day_is_preferred_to_a_range_of_times_with_the_same_rows(tmp_path):
    rows = f"select day, country, day + to_hours(6 + shop % 12) as placed from ({ROWS})"
    where = "day = date '2026-03-05' and country = 'DE'"
    assert segments_of(written(tmp_path / "t.parquet", where, rows=rows))[0]["where"] == where
