"""The segment that accounts for an anomaly or a drift."""

from datetime import date, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from tests.segments.tables import orders

FIRST = date(2026, 3, 1)
RISE = {"strategy": "relative_change", "max_rate_increase": 1.1, "max_rate_decrease": 0.9}


def scaled(rows, is_hit):
    return [row | {"amount": row["amount"] * 100} if is_hit(row) else row for row in rows]


def is_german(row):
    return row["country"] == "DE"


def last_day(tmp_path, check, change, in_folders=False):
    """The check's result on the last of some days, whose rows `change` has changed."""
    days = {FIRST + timedelta(days=n): orders(900, n) for n in range(3)}
    days[max(days)] = change(days[max(days)])
    if in_folders:
        for day, rows in days.items():
            pq.write_table(pa.Table.from_pylist(rows), tmp_path / f"{day}.parquet")
        source = f"{tmp_path}/{{date}}.parquet"
    else:
        every = [row | {"day": day} for day, rows in days.items() for row in rows]
        pq.write_table(pa.Table.from_pylist(every), tmp_path / "t.parquet")
        source = {"path": f"{tmp_path}/t.parquet", "date_column": "day"}
    results = [rc.check(source, [check], date=day, history=tmp_path / "history", name="t") for day in days]
    assert results[-1].checks[0].anomalous
    return results[-1]


@pytest.mark.parametrize("in_folders", [False, True])
def test_the_segment_whose_values_changed(tmp_path, in_folders):
    result = last_day(tmp_path, rc.mean("amount", anomaly=RISE), lambda rows: scaled(rows, is_german), in_folders)
    (segment,) = result.checks[0].segments
    assert (segment["where"], segment["rows"]) == ("country = 'DE'", sum(map(is_german, orders(900, 2))))
    assert ": the change is where country = 'DE'" in result.text(200)


def test_the_segment_that_went_missing(tmp_path):
    result = last_day(tmp_path, rc.row_count(anomaly=RISE), lambda rows: [row for row in rows if not is_german(row)])
    (segment,) = result.checks[0].segments
    assert (segment["where"], segment["rows"]) == ("country = 'DE'", 0)
    assert segment["earlier_rows"] == sum(map(is_german, orders(900, 1)))


def test_the_segment_that_turned_null(tmp_path):
    def change(rows):
        return [row | {"amount": None} if is_german(row) and row["channel"] != "web" else row for row in rows]

    result = last_day(tmp_path, rc.completeness("amount", anomaly=RISE | {"max_rate_decrease": 0.95}), change)
    assert result.checks[0].segments[0]["where"] == "country = 'DE'"


@pytest.mark.parametrize(
    ("check", "change"),
    [
        (rc.mean("amount", anomaly=RISE), lambda rows: scaled(rows, bool)),
        (rc.row_count(anomaly=RISE), lambda rows: rows[::2]),
        (rc.row_count(anomaly=RISE), lambda rows: [row for row in rows[::2] if not is_german(row)]),
    ],
)
def test_a_change_of_the_whole_table_has_no_segment(tmp_path, check, change):
    assert last_day(tmp_path, check, change).checks[0].segments == []


def test_there_is_no_search_when_the_earlier_rows_are_gone(tmp_path):
    for n, rows in enumerate([orders(900), scaled(orders(900), is_german)]):
        for old in tmp_path.glob("*.parquet"):
            old.unlink()
        pq.write_table(pa.Table.from_pylist(rows), tmp_path / f"2026-03-0{n + 1}.parquet")
        options = {"date": f"2026-03-0{n + 1}", "history": tmp_path / "history", "name": "t"}
        result = rc.check(f"{tmp_path}/{{date}}.parquet", [rc.mean("amount", anomaly=RISE)], **options)
    assert result.status == "fail"
    assert "segments" not in result.checks[0].to_dict()
    assert not any("segments" in note for note in result.notes)


def test_the_segment_that_drifted(engine, tmp_path):
    pq.write_table(pa.Table.from_pylist(orders(seed=1)), tmp_path / "before.parquet")
    drift = rc.drift("amount", against=tmp_path / "before.parquet", at_most=0.05)
    for is_hit, expected in [(is_german, ["country = 'DE'"]), (bool, [])]:
        pq.write_table(pa.Table.from_pylist(scaled(orders(seed=2), is_hit)), tmp_path / "now.parquet")
        (check,) = rc.check(tmp_path / "now.parquet", [drift], engine=engine).checks
        assert [segment["where"] for segment in check.segments] == expected
