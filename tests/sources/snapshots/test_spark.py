"""Spark's Delta and Iceberg packages come from Maven, so what rowcall asks of them is tested on a stand-in."""

import os

import pytest
from pyiceberg.catalog.sql import SqlCatalog

import rowcall as rc
from tests.sources.snapshots.tables import Delta, Iceberg, orders

pytestmark = pytest.mark.spark


def test_without_the_package(spark, changing):
    changing.append(orders(1))
    first = changing.version
    changing.delete_positions(changing.files()[0], [0, 1])
    for version, total in [(first, 828), (None, 627)]:
        result = rc.check(changing.path, rc.sum("id", equals=total), version=version, engine="spark")
        assert (result.status, result.snapshot["version"]) == ("pass", version or changing.version), result


def test_a_catalog_that_only_pyiceberg_knows(spark, tmp_path, monkeypatch):
    uri = f"sqlite:///{tmp_path}/catalog.db"
    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__URI", uri)
    Iceberg(tmp_path / "t", catalog=SqlCatalog("lake", uri=uri)).append(orders(1))
    result = rc.check({"catalog": "lake", "table": "shop.orders"}, rc.row_count(equals=8), engine="spark")
    assert result.status == "pass", result


def test_a_plain_delta_table_is_read_as_parquet(spark, tmp_path):
    table = Delta(tmp_path / "t", ["day"])
    table.append(orders(1))
    table.append(orders(2))
    assert rc.check(table.path, rc.row_count(equals=8), version=1, engine="spark").status == "pass"
    os.remove(file := table.files()[0])
    assert os.path.basename(file) in rc.check(table.path, rc.row_count(above=0), engine="spark").message


def test_what_the_package_is_asked_for(spark, tmp_path, monkeypatch):
    from pyspark.sql.readwriter import DataFrameReader

    asked = {}
    monkeypatch.setattr(DataFrameReader, "format", lambda self, name: asked.update(format=name) or self)
    monkeypatch.setattr(DataFrameReader, "option", lambda self, key, value: asked.update({key: value}) or self)
    monkeypatch.setattr(DataFrameReader, "load", lambda self, paths: asked.update(paths=paths) or self._spark.range(1))

    def request(table, **options):
        asked.clear()
        assert rc.check(table.path, rc.row_count(equals=1), engine="spark", **options).status == "pass"
        return asked

    delta, iceberg = Delta(tmp_path / "d"), Iceberg(tmp_path / "i")
    for table in (delta, iceberg):
        table.append(orders(1))
    iceberg.table.manage_snapshots().create_branch(iceberg.version, "audit").commit()
    assert request(delta) == {"format": "delta", "versionAsOf": 1, "paths": [f"file:{delta.path}"]}
    latest = {"format": "iceberg", "paths": [f"file:{iceberg.table.metadata_location}"]}
    assert request(iceberg) == latest
    assert request(iceberg, as_of="2999-01-01") == latest | {"versionAsOf": iceberg.version}
    assert request(iceberg, branch="audit") == latest | {"versionAsOf": "audit"}


def test_a_table_of_sparks_catalog_that_has_no_versions(spark):
    spark.range(3).createOrReplaceGlobalTempView("unversioned")
    source = {"table": "global_temp.unversioned"}
    assert rc.check(source, rc.row_count(equals=3), engine="spark").status == "pass"
    result = rc.check(source, rc.row_count(equals=3), version=1, engine="spark")
    assert (result.status, "time travel" in result.message.lower()) == ("error", True), result
