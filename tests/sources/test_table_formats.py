"""The files of a table format are never read as plain files."""

import shutil
from pathlib import Path

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from rowcall.base.errors import SourceError
from rowcall.base.period import Period
from rowcall.jobs.api import check_job, suite_of
from rowcall.jobs.check import run_periods
from rowcall.sources import storage
from rowcall.sources.files import data_files
from rowcall.sources.source import Source

HUDI_FILE = "5f2a-0_1-25-37_20260301101500123.parquet"
TABLES = {
    "Delta": ("_delta_log/00000000000000000000.json", "year=2026/day=1/part-0.parquet"),
    "Iceberg": ("metadata/00001-5f2a.metadata.json", "data/day=1/00000-0-5f2a.parquet"),
    "Hudi": (".hoodie/hoodie.properties", f"2026/03/{HUDI_FILE}"),
    "stream": ("_spark_metadata/0", "year=2026/day=1/part-00000-5f2a.c000.csv"),
}


@pytest.fixture(params=["local", pytest.param("bucket", marks=pytest.mark.server), "webhdfs"])
def root(request, tmp_path):
    if request.param == "local":
        return str(tmp_path)
    server = request.getfixturevalue(request.param)
    return getattr(server, "url", server)


def put(*locations):
    for location in locations:
        with storage.writing(location) as draft:
            Path(draft).write_text("x")


@pytest.mark.parametrize("name", TABLES)
def test_no_part_of_a_table_is_read(root, name):
    marker, file = TABLES[name]
    put(f"{root}/lake/t/{marker}", f"{root}/lake/t/{file}")
    first, second, ending = *file.split("/")[:2], file.rpartition(".")[2]
    parts = ["", "t/*", f"t/{first}", f"t/{first}/{second}/", f"t/{first}/{second}/*.{ending}", f"**/*.{ending}"]
    for part in parts + ["t"] * (name not in ("Delta", "Iceberg")):
        for format in (None, ending):
            with pytest.raises(SourceError, match=f"/lake/t is an? .*{name}"):
                data_files(Source(f"{root}/lake/{part}", format=format))
    assert len(data_files(Source(f"{root}/lake/t/{file}")).files) == 1


def test_a_partition_is_refused_with_the_way_to_choose_its_rows(cli):
    deltalake.write_deltalake("t", pa.table({"n": [1], "day": ["a"]}), partition_by=["day"])
    ran = cli("profile", "t/day=a")
    assert ran.status == 2 and "a part of it cannot be read alone" in ran.err
    assert '"where"' in ran.err and '"format"' not in ran.err
    assert 'no "format"' in cli("profile", "t", "--format", "csv").err


def test_a_table_among_many_folders(root):
    put(*(f"{root}/lake/{number}/a.parquet" for number in range(30)))
    assert len(data_files(Source(f"{root}/lake/*/*.parquet")).files) == 30
    put(f"{root}/lake/17/_delta_log/0.json")
    with pytest.raises(SourceError, match="lake/17 is a Delta table"):
        data_files(Source(f"{root}/lake/*/*.parquet"))
    assert len(data_files(Source(f"{root}/lake/2*/*.parquet")).files) == 11


def test_plain_folders_beside_a_table_and_its_log_are_read(root):
    put(*(f"{root}/{each}" for each in ("t/_delta_log/0.json", "t/raw/a.csv", "data/a.parquet", "metadata/a.json")))
    for part in ("t/_delta_log", "t/raw", "data", "metadata"):
        assert len(data_files(Source(f"{root}/{part}")).files) == 1


def test_a_delta_table_called_parquet_is_read_by_its_log(tmp_path, engine):
    deltalake.write_deltalake(tmp_path / "t", pa.table({"n": [1, 2, 3]}))
    deltalake.DeltaTable(tmp_path / "t").delete("n = 2")
    assert rc.check(tmp_path / "t", rc.row_count(equals=2), format="parquet", engine=engine).status == "pass"


def test_a_link_to_a_partition(tmp_path):
    put(*(f"{tmp_path}/t/{each}" for each in TABLES["Delta"]))
    (tmp_path / "latest").symlink_to(tmp_path / "t/year=2026")
    with pytest.raises(SourceError, match="Delta table"):
        data_files(Source(f"{tmp_path}/latest"))


def test_tally_refuses_a_day_of_a_table(tmp_path):
    day = tmp_path / "app/2026/03/01"
    day.mkdir(parents=True)
    pq.write_table(pa.table({"identifier": [1]}), day / HUDI_FILE)
    put(f"{tmp_path}/app/.hoodie/hoodie.properties")
    days = (tmp_path, "app", "2026-03-01", "2026-03-01")
    with pytest.raises(SourceError, match="Hudi table"):
        rc.tally(*days, counts={"all": "true"})
    shutil.rmtree(tmp_path / "app/.hoodie")
    assert rc.tally(*days, counts={"all": "true"}).rows == ((1, 1),)


def test_a_dated_folder_costs_one_listing(webhdfs):
    put(f"{webhdfs.url}/lake/2026/03/01/part-0.parquet")
    webhdfs.requests.clear()
    data_files(Source(f"{webhdfs.url}/lake/2026/03/01"))
    assert len(webhdfs.requests) == 1


def test_a_backfill_looks_for_a_table_once(webhdfs):
    for day in ("01", "02", "03"):
        (webhdfs.folder / f"lake/day=2026-03-{day}").mkdir(parents=True)
        pq.write_table(pa.table({"n": [1]}), webhdfs.folder / f"lake/day=2026-03-{day}/part-0.parquet")
    job = check_job(suite_of(rc.row_count(equals=1)), f"{webhdfs.url}/lake/day={{date}}/*.parquet")
    days = list(Period.parse("2026-03-01").through(Period.parse("2026-03-03")))
    assert [result.status for result in run_periods(job, days)] == ["pass"] * 3
    assert sum("_delta_log?op=LISTSTATUS" in path for _, path, _ in webhdfs.requests) == 1


@pytest.mark.spark
@pytest.mark.parametrize("name", TABLES)
def test_a_table_that_only_spark_can_list(spark, tmp_path, monkeypatch, name):
    marker, file = TABLES[name]
    put(f"{tmp_path}/t/{marker}", f"{tmp_path}/t/{file}")
    monkeypatch.setattr(storage, "find", lambda location: [])
    result = rc.check(f"{tmp_path}/t/{file.partition('/')[0]}", rc.row_count(above=0), engine="spark")
    assert (result.status, name in result.message) == ("error", True)
