"""An incremental run opens only new files, and agrees with a full run."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.types import DoubleType

import rowcall as rc
from tests.sources.snapshots.tables import Iceberg, orders

CHECKS = [
    rc.row_count(above=0),
    rc.unique("id"),
    rc.sum("amount", above=0, by="day"),
    rc.median("weight", above=0),
    rc.distinct_count("shop", above=0),
]


@pytest.fixture
def files_read(tmp_path, opened):
    """Runs the checks incrementally, and gives the number of files that it opened."""

    def run(table, checks=CHECKS, **options):
        opened.clear()
        result = rc.check(table.path, checks, incremental=True, history=tmp_path / "history", **options)
        count, whole = len(opened), rc.check(table.path, checks, **options)
        assert result.status != "error", result
        assert [each.to_dict() for each in result.checks] == [each.to_dict() for each in whole.checks]
        assert result.notes == whole.notes
        return count

    return run


@pytest.mark.parametrize("partition_by", [None, ["day"]])
def test_appends_deletes_compaction_and_new_columns(create, tmp_path, files_read, partition_by):
    table = create(tmp_path / "t", partition_by)
    for day in (1, 2, 3):
        table.append(orders(day))
    first = table.version
    assert [files_read(table), files_read(table)] == [3, 0]
    table.append(orders(4))
    assert files_read(table) == 1
    table.delete("id = 203")
    assert files_read(table) == 1
    table.delete("day = '2026-03-01'")
    assert files_read(table) == 0
    table.append(orders(5).append_column("note", pa.array(["new"] * 8)))
    assert files_read(table) == 1
    files_read(table, [rc.null_count("note", above=0)])
    table.compact()
    files_read(table)
    assert files_read(table, version=first) == 0


def test_deleted_positions(changing, files_read):
    for day in (1, 2, 3):
        changing.append(orders(day))
    files_read(changing)
    for positions in ([1], [1, 2]):
        changing.delete_positions(changing.files()[0], positions)
        assert [files_read(changing), files_read(changing)] == [1, 0]


def test_a_name_that_passes_to_another_column(changing, files_read):
    rows = orders(1).append_column("other", pa.array([9.0] * 8))
    if changing.format == "delta":
        changing.table.alter.add_columns([changing.table.schema().from_arrow(rows.schema).fields[-1]])
    changing.append(rows)
    files_read(changing)
    changing.rename(weight="old")
    changing.rename(other="weight")
    assert files_read(changing) == 1


def test_a_column_that_is_dropped_and_added_again(tmp_path, files_read):
    table, checks = Iceberg(tmp_path / "t"), [rc.null_count("weight", at_least=0)]
    table.append(orders(1))
    files_read(table, checks)
    table.table.update_schema().delete_column("weight").commit()
    table.table.update_schema().add_column("weight", DoubleType()).commit()
    assert files_read(table, checks) == 1


def test_keys_that_are_cut_in_two_between_many_files(tmp_path):
    """Each order has a line in two files, and one line is there twice."""
    for n in range(250):
        lines = pa.table({"order": [n, n + 1], "line": [1 if n == 77 else 2, 1]})
        pq.write_table(lines, tmp_path / f"{n}.parquet")
    result = rc.check(tmp_path / "*.parquet", rc.unique(["order", "line"]), incremental=True, history=tmp_path / "h")
    assert result.checks[0].failed == 2
