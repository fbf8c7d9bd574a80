"""rowcall reads the rows that each table's own library reads."""

import json
import os
import shutil
import uuid
from datetime import date, datetime, time

import deltalake
import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable
from pyiceberg.transforms import BucketTransform, DayTransform
from pyiceberg.types import LongType, StringType

import rowcall as rc
from tests.sources.snapshots.tables import Delta, Iceberg, in_order, orders, rows_of, upload


@pytest.fixture(params=["local", pytest.param("bucket", marks=pytest.mark.server)])
def root(request, tmp_path):
    return str(tmp_path) if request.param == "local" else request.getfixturevalue("bucket")


@pytest.mark.parametrize("partition_by", [None, ["day", "shop"]])
def test_every_version_of_a_table_that_changes(create, root, partition_by):
    table = create(f"{root}/t", partition_by)
    assert rows_of(table.path) == []
    versions = []
    for change in (
        lambda: table.append(orders(1)),
        lambda: table.append(orders(2)),
        lambda: table.delete("id = 101 or id = 204"),
        lambda: table.append(orders(3).append_column("note", pa.array(["new"] * 8))),
        table.compact,
    ):
        change()
        versions.append(table.version)
    assert len(table.rows()) == 22
    assert rows_of(table.path) == rows_of(table.path + "/", format=table.format) == table.rows()
    for version in versions:
        assert rows_of(table.path, version=str(version)) == table.rows(version)


def test_updates_and_checkpoints_of_delta(root):
    table = Delta(f"{root}/t", ["shop"])
    table.append(orders(1))
    table.table.update({"weight": "weight + 10", "shop": "'south'"}, predicate="id > 105")
    table.table.create_checkpoint()
    table.append(orders(2))
    for version in (1, 2, 3):
        assert rows_of(table.path, version=str(version)) == table.rows(version)
    assert sum(row["shop"] == "south" for row in rows_of(table.path)) == 2


def test_a_delta_log_that_starts_at_a_checkpoint(tmp_path):
    table = Delta(tmp_path / "t")
    table.append(orders(1))
    table.table.create_checkpoint()
    table.append(orders(2))
    os.remove(tmp_path / f"t/_delta_log/{0:020}.json")
    assert len(rows_of(table.path)) == 16
    assert "has no version 0: its log has 1 to 2" in rc.check(table.path, rc.row_count(above=0), version=0).message


def test_updates_and_changes_of_partitions_in_iceberg(root):
    table = Iceberg(f"{root}/t", ["shop"])
    table.append(orders(1))
    with table.table.update_spec() as spec:
        spec.remove_field("shop").add_field("at", DayTransform()).add_field("id", BucketTransform(2))
    table.append(orders(2))
    table.table.overwrite(orders(4), overwrite_filter="id >= 104 and id < 202")
    assert len(table.rows()) == 18
    assert rows_of(table.path) == rows_of(table.table.metadata_location) == table.rows()


def test_renamed_columns(changing):
    changing.append(orders(1))
    before = changing.version
    changing.rename(shop="store", age="years", sku="code", weight="heft")
    changing.rename(store="weight")
    rows = rows_of(changing.path)
    assert rows == changing.rows()
    assert (rows[1]["buyer"]["years"], rows[1]["items"], rows[0]["weight"]) == (21, [{"code": "x", "n": 0}], "north")
    assert rows_of(changing.path, version=str(before)) == in_order(orders(1).to_pylist())


def test_deleted_positions(changing, webhdfs):
    for day in (1, 2, 3):
        changing.append(orders(day))
    whole, (first, second, _) = changing.version, changing.files()
    changing.delete_positions(first, [0, 3, 7])
    changing.delete_positions(second, list(range(8)))
    assert len(changing.rows()) == 13
    upload(changing.path, f"{webhdfs.url}/t")
    assert rows_of(changing.path) == rows_of(f"{webhdfs.url}/t") == changing.rows()
    assert rc.check(changing.path, [rc.row_count(equals=13), rc.unique("id")]).status == "pass"
    assert rc.check(changing.path, rc.not_null("id", where="id > 300")).rows == 13
    assert len(rows_of(changing.path, version=str(whole))) == 24


def test_a_deletion_vector_of_iceberg(tmp_path):
    table = Iceberg(tmp_path / "t")
    table.append(orders(1))
    table.delete_by_vector(table.files()[0], [1, 6])
    assert [row["id"] for row in rows_of(table.path)] == [100, 102, 103, 104, 105, 107]
    assert rows_of(table.path) == table.rows()


def test_an_iceberg_column_is_known_by_its_id(tmp_path):
    table = Iceberg(tmp_path / "t")
    table.append(orders(1))
    with table.table.update_schema() as schema:
        schema.delete_column("shop").delete_column("buyer.name").update_column("buyer.age", LongType())
    with table.table.update_schema() as schema:
        schema.add_column("shop", StringType()).add_column(("buyer", "name"), StringType()).move_first("weight")
    rows = rows_of(table.path)
    assert rows == table.rows()
    assert (rows[0]["shop"], rows[0]["buyer"]) == (None, {"age": 20, "name": None})


def test_iceberg_files_without_ids_go_by_the_name_mapping(tmp_path):
    table = Iceberg(tmp_path / "t")
    pq.write_table(orders(1), tmp_path / "old.parquet")
    table.table.add_files([str(tmp_path / "old.parquet")])
    table.rename(shop="store", age="years")
    assert rows_of(table.path) == table.rows()
    assert rows_of(table.path)[0]["store"] == "north"


def test_the_other_types_and_defaults_of_iceberg(tmp_path):
    catalog = SqlCatalog("test", uri="sqlite:///:memory:")
    catalog.create_namespace("s")
    key = uuid.UUID(int=7)
    values = {
        "key": pa.array([key.bytes], pa.uuid()),
        "fixed": pa.array([b"\xff\x00"], pa.binary(2)),
        "clock": [time(1, 2, 3, 4)],
        "local": [datetime(1500, 1, 1, 1)],
        "ok": [True],
        "a.b c": pa.array([[("k", {"v": 1})]], pa.map_(pa.string(), pa.struct({"v": pa.int64()}))),
    }
    table = catalog.create_table("s.t", pa.table(values).schema, str(tmp_path))
    with table.update_spec() as spec:
        spec.add_identity("ok").add_identity("local")
    table.append(pa.table(values))
    with table.update_schema() as schema:
        schema.rename_column(("a.b c", "value", "v"), "w")
    metadata = json.loads(open(table.metadata_location).read())  # noqa: SIM115
    since = {"id": 99, "name": "since", "type": "date", "required": False, "initial-default": "2026-03-01"}
    metadata["schemas"][-1]["fields"].append(since)
    (newer := tmp_path / "metadata/v9.metadata.json").write_text(json.dumps(metadata))
    (theirs,) = StaticTable.from_metadata(str(newer)).scan().to_arrow().to_pylist()
    assert rows_of(tmp_path) == [theirs | {"key": str(key)}]
    assert (theirs["since"], theirs["a.b c"]) == (date(2026, 3, 1), [("k", {"w": 1})])


def test_every_type_of_delta_partition(tmp_path):
    keys = orders(1).select(["day", "shop", "at", "amount", "weight"]).append_column("ok", pa.array([True, None] * 4))
    deltalake.write_deltalake(tmp_path, keys.append_column("n", pa.array(range(8))), partition_by=keys.column_names)
    assert rows_of(tmp_path) == in_order(keys.append_column("n", pa.array(range(8))).to_pylist())


def test_delta_files_with_int96_and_narrower_types(tmp_path):
    table = Delta(tmp_path / "t")
    rows = orders(1).set_column(0, "ID", orders(1)["id"].cast("int16"))
    pq.write_table(rows, path := tmp_path / "t/old.parquet", use_deprecated_int96_timestamps=True)
    file = {"path": path.name, "size": path.stat().st_size, "partitionValues": {}, "modificationTime": 0}
    table.commit({"add": file | {"dataChange": True}})
    table.append(orders(2))
    assert rows_of(table.path, timezone="Asia/Tokyo") == in_order(orders(1).to_pylist() + orders(2).to_pylist())
    assert rc.check(table.path, rc.row_count(equals=8, where="id < 200")).rows == 16  # it has no statistics


def test_a_variant_that_parquet_marks_as_one(tmp_path):
    table = Delta(tmp_path / "t")
    duckdb.execute(f"COPY (SELECT 5::VARIANT AS v) TO '{table.path}/a.parquet' (SHREDDING {{v: 'NULL'}})")
    schema = {"type": "struct", "fields": [{"name": "v", "type": "variant", "nullable": True, "metadata": {}}]}
    features = {"readerFeatures": ["variantType"], "writerFeatures": ["variantType"]}
    table.commit(
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}},
        {"metaData": table.actions("metaData")[0] | {"schemaString": json.dumps(schema)}},
        {"add": {"path": "a.parquet", "size": 1, "partitionValues": {}, "modificationTime": 0, "dataChange": True}},
    )
    assert rows_of(table.path)[0]["v"]["value"] == b"\x14\x05\x00\x00\x00"


@pytest.mark.parametrize("folder", ["a b#é", "100%25", "day=1/[t]"])
def test_deletion_vectors_among_odd_names(tmp_path, folder):
    table = Delta(tmp_path / "t", ["shop"], **{"delta.enableDeletionVectors": "true"})
    table.append(orders(1))
    for add in table.actions("add"):
        table.delete_positions(add["path"], [0])
    rows = table.rows()
    shutil.move(table.path, tmp_path / folder)
    assert (rows_of(tmp_path / folder), len(rows)) == (rows, 4)


def test_a_copy_of_a_table_is_read_and_not_the_original(create, tmp_path, monkeypatch):
    table = create(tmp_path / "t", ["shop"])
    table.append(orders(1))
    rows = table.rows()
    shutil.move(tmp_path / "t", tmp_path / "a copy")
    monkeypatch.chdir(tmp_path)
    assert rows_of("a copy") == rows_of(f"file://{tmp_path}/a copy") == rows


def test_no_row_is_copied(create, tmp_path, monkeypatch):
    table = create(tmp_path / "t")
    table.append(orders(1))
    monkeypatch.setattr(pq, "ParquetWriter", None)
    assert rc.check(table.path, [rc.unique("id"), rc.mean("amount", above=0)]).status == "pass"
