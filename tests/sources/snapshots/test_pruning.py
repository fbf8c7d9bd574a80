"""A date or a `where` opens only the files that can have its rows, and no answer changes."""

import os
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyiceberg.transforms import DayTransform, MonthTransform

import rowcall as rc
from tests.sources.snapshots.tables import Delta, Iceberg, orders

DAYS = (1, 2, 3, 4)


@pytest.fixture(scope="module", params=[(Delta, None), (Delta, ["day"]), (Iceberg, None), (Iceberg, ["day"])], ids=str)
def table(request, tmp_path_factory):
    """A file for each day. `plain` is one Parquet file with the same rows."""
    create, partition_by = request.param
    table = create(tmp_path_factory.mktemp("pruning") / "t", partition_by)
    for day in DAYS:
        table.append(orders(day))
    table.plain = f"{table.path}.parquet"
    pq.write_table(pa.concat_tables(map(orders, DAYS)), table.plain)
    return table


def checks(**scope):
    return [
        rc.row_count(above=0, **scope),
        rc.not_null("amount", **scope),
        rc.unique("shop", **scope),
        rc.median("weight", above=0, **scope),
        rc.sum("amount", above=0, by="shop", **scope),
        rc.in_range("id", below=300, by="day", **scope),
    ]


def outcome(result):
    found = [check.to_dict() for check in result.checks]
    return result.rows, [
        {key: each.get(key) for key in ("status", "value", "tested", "failed", "groups")} for each in found
    ]


@pytest.mark.parametrize("column", ["day", "at"])
def test_a_date(table, opened, column):
    options = {"date_column": column, "date": "2026-03-02"}
    assert outcome(rc.check(table.path, checks(), **options)) == outcome(rc.check(table.plain, checks(), **options))
    assert len(opened) == 1
    assert "has no rows for 2026-03-09" in rc.check(table.path, checks(), **options | {"date": "2026-03-09"}).message
    assert len(opened) == 1


@pytest.mark.parametrize(
    ("where", "files"),
    [
        ("id >= 300", 2),
        ("day = '2026-03-02'", 1),
        ("day = date '2026-03-02' and weight * 2 > 1", 1),
        ("day between '2026-03-02' and '2026-03-03' or id in (401, 999)", 3),
        ("not (day < '2026-03-04')", 1),
        ("at > '2026-03-03 23:59:59.999998'", 2),
        ("id is null or amount < 0", 0),
        ("amount > 9.5 or weight > 3", 4),
        ("id > (select max(id) - 150 from dataset)", 4),
    ],
)
def test_a_where(table, opened, where, files):
    found = rc.check(table.path, checks(where=where))
    assert found.status != "error", found
    assert outcome(found) == outcome(rc.check(table.plain, checks(where=where)))
    assert len(opened) == files


def test_a_missing_file_of_the_rows_that_are_checked(create, tmp_path):
    table = create(tmp_path / "t", ["day"])
    table.append(pa.concat_tables([orders(1), orders(2)]))
    os.remove(table.files()[0])
    statuses = [rc.check(table.path, rc.not_null("id", where=f"day = '2026-03-0{day}'")).status for day in (1, 2)]
    assert statuses == ["error", "pass"]


def test_text_and_comparisons_also_need_a_sample_from_the_first_file(create, tmp_path, opened):
    table = create(tmp_path / "t")
    for day in DAYS:
        table.append(orders(day, 600).set_column(2, "shop", pa.array([f"shop {day}"] * 600)))
    assert rc.check(table.path, rc.row_count(equals=600, where="shop > 'shop 3a'")).status == "pass"
    assert len(opened) <= 2
    opened.clear()
    found = rc.compare(table.path, table.path, "id", where="day = '2026-03-03'", ignore="items")
    assert (found.status, found.matched, len(opened) <= 2) == ("pass", 600, True)


def test_any_condition_on_a_partition_column(create, tmp_path, opened):
    table = create(tmp_path / "t", ["shop"])
    table.append(orders(1))
    for where in ("reverse(shop) like '%on'", "length(shop) = 5 and weight < 9"):
        assert rc.check(table.path, rc.row_count(equals=2, where=where)).status == "pass"
    assert len(opened) == 1


def test_dates_in_a_partition_column_of_text(create, tmp_path, opened):
    table = create(tmp_path / "t", ["shop"])
    for day in DAYS:
        table.append(orders(day).set_column(2, "shop", pa.array([str(date(2026, 3, day))] * 8)))
    assert rc.check(table.path, rc.min("id", equals=200), date_column="shop", date="2026-03-02").status == "pass"
    assert len(opened) == 1


@pytest.mark.parametrize(("transform", "files"), [(DayTransform(), 1), (MonthTransform(), 4)])
def test_hidden_partitions_with_no_statistics(tmp_path, opened, transform, files):
    table = Iceberg(tmp_path / "t", **{"write.metadata.metrics.default": "none"})
    with table.table.update_spec() as spec:
        spec.add_field("at", transform)
    for day in DAYS:
        table.append(orders(day))
    assert rc.check(table.path, checks(), date_column="at", date="2026-04-01").rows == 0
    assert rc.check(table.path, rc.row_count(above=0), date_column="at", date="2026-03-02").rows == 8
    assert len(opened) == files


def test_bounds_that_writers_cut_off_or_leave_nan_out_of(create, tmp_path):
    table, long = create(tmp_path / "t"), "z" * 70
    rows = orders(1, 2).set_column(2, "shop", pa.array([long + "a", long + "\U0001f600"]))
    table.append(rows.set_column(5, "weight", pa.array([1.0, float("nan")])))
    table.append(orders(2))
    for where in (f"shop > '{long}b'", "weight > 100", "at = timestamp '2026-03-01 23:59:59.999999'"):
        assert rc.check(table.path, rc.row_count(equals=1, where=where)).status == "pass", where


VALUES = {
    "id": ["100", "207", "300.5", "408", "null"],
    "day": ["'2026-03-01'", "date '2026-03-03'", "timestamp '2026-03-02 12:00:00'"],
    "at": ["'2026-03-02'", "'2026-03-02 23:59:59.999999'", "date '2026-03-04'"],
    "amount": ["2.5", "6.75", "10"],
    "shop": ["'007'", "'north'", "'zz'"],
}
ATOMS = st.sampled_from(
    [f"{c} {op} {v}" for c, values in VALUES.items() for v in values for op in ("<", "<=", "=", "<>", ">=", ">")]
    + [f"{values[0]} {op} {c}" for c, values in VALUES.items() for op in ("<", ">=", "<=>")]
    + [f"{c} {test}" for c, v in VALUES.items() for test in ("is null", "is not null", f"not in ({v[0]}, {v[1]})")]
)
CONDITIONS = st.recursive(
    ATOMS,
    lambda inner: (
        inner.map("not ({})".format) | st.builds("({}) {} ({})".format, inner, st.sampled_from(["and", "or"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=15)
@given(where=CONDITIONS)
def test_no_condition_loses_a_row(table, where):
    total = rc.sum("id", above=0, where=where)
    assert outcome(rc.check(table.path, total)) == outcome(rc.check(table.plain, total))
