"""An Iceberg table that Trino writes, with real position deletes."""

import pytest
from pyiceberg.table import StaticTable

import rowcall as rc
from tests.sources.snapshots.tables import in_order, rows_of, upload

pytestmark = [pytest.mark.heavy, pytest.mark.server, pytest.mark.xdist_group("trino")]

CHANGES = [
    "DELETE FROM {} WHERE n_nationkey IN (3, 11, 24)",
    "UPDATE {} SET n_name = lower(n_name) WHERE n_nationkey < 6",
    "ALTER TABLE {} RENAME COLUMN n_name TO country",
    "ALTER TABLE {} SET PROPERTIES partitioning = ARRAY['month(seen)', 'bucket(n_nationkey, 2)']",
    "INSERT INTO {0} SELECT n_nationkey + 100, country, n_regionkey, seen, about FROM {0}",
    "DELETE FROM {} WHERE n_nationkey % 10 = 7",
    "ALTER TABLE {} EXECUTE optimize",
]


def test_each_change_gives_the_rows_that_trino_reads(trino, bucket, tmp_path):
    schema = f"lake_{bucket[-8:]}"
    name = f"iceberg.{schema}.nation"
    columns = "n_nationkey, n_name, n_regionkey, date '2026-03-01' + n_nationkey * interval '3' day AS seen"
    trino.run(
        f"CREATE SCHEMA iceberg.{schema}",
        f"CREATE TABLE {name} WITH (partitioning = ARRAY['n_regionkey']) "
        f"AS SELECT {columns}, ARRAY[length(n_comment)] AS about FROM tpch.tiny.nation",
    )
    (folder,) = (trino.warehouse / schema).glob("nation-*")
    checks, past = [rc.unique("n_nationkey"), rc.sum("n_nationkey", above=0)], {}
    for change in CHANGES:
        theirs = sorted(trino.run(change.format(name), f"SELECT * FROM {name}"))
        ours = rows_of(folder)
        assert sorted(tuple(row.values()) for row in ours) == theirs, change
        result = rc.check(folder, checks, incremental=True, history=tmp_path)
        assert (result.rows, result.checks[1].value) == (len(theirs), sum(row[0] for row in theirs))
        past.setdefault(result.snapshot["version"], ours)
    upload(folder, f"{bucket}/nation")
    table = StaticTable.from_metadata(result.snapshot["metadata_file"])
    assert any(task.delete_files for task in table.scan(snapshot_id=next(iter(past))).plan_files())
    for version, rows in past.items():
        assert in_order(table.scan(snapshot_id=version).to_arrow().to_pylist()) == rows
        assert rows_of(folder, version=str(version)) == rows_of(f"{bucket}/nation", version=str(version)) == rows
