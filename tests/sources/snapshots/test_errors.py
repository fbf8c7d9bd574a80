"""A table that cannot be read exits 2, and the message names the cause."""

import os
import random
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.manifest import DataFileContent, FileFormat

import rowcall as rc
from rowcall.base.errors import SourceError
from rowcall.sources import storage
from tests.sources.snapshots.tables import Delta, Iceberg, orders, rows_of, upload


@pytest.fixture
def refused(cli):
    def run(*words, flags=(), suite="checks: [row_count: {above: 0}]"):
        Path("s.yaml").write_text(suite)
        ran = cli("check", "s.yaml", "--data", "t", *flags)
        assert ran.status == 2, ran.output
        for word in words:
            assert word in " ".join(ran.output.split())

    return run


@pytest.fixture
def table(create, tmp_path):
    table = create(tmp_path / "t", ["day"])
    for day in (1, 2):
        table.append(orders(day))
    return table


def log_files(table):
    """Those that the latest version needs."""
    if table.format == "delta":
        return sorted(Path(table.path, "_delta_log").iterdir())
    manifests = (snapshot := table.table.current_snapshot()).manifests(table.table.io)
    paths = table.table.metadata_location, snapshot.manifest_list, *(each.manifest_path for each in manifests)
    return list(map(Path, paths))


@pytest.mark.parametrize("check", ["row_count: {above: 0}", "not_null: day", "not_null: id"])
@pytest.mark.parametrize("incremental", [False, True])
def test_a_missing_data_file(table, refused, cli, check, incremental):
    Path("s.yaml").write_text(suite := f"data: t\nincremental: {incremental}\nchecks: [{check}]")
    assert cli("check", "s.yaml").status == 0
    os.remove(file := table.files()[0])
    refused(os.path.basename(file), "is missing", suite=suite)


def test_a_missing_file_of_a_date_is_an_error_and_not_late_data(table, refused):
    os.remove(table.files()[0])
    refused("is missing", flags=["--date", "2026-03-01"], suite="data: {date_column: day}\nchecks: [not_null: day]")


def test_a_data_file_that_is_cut_off(table, refused):
    os.truncate(file := table.files()[1], 100)
    refused(os.path.basename(file), "cut off")


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-20], lambda data: b"?" + data[1:]])
def test_a_damaged_log(table, refused, damage):
    for file in log_files(table):
        whole = file.read_bytes()
        file.write_bytes(damage(whole))
        refused(file.name, "damaged")
        file.write_bytes(whole)


def test_a_missing_part_of_the_log(table, refused):
    os.remove(file := log_files(table)[1])
    refused(file.name)


def test_a_log_that_is_cut_anywhere_is_refused_or_whole(table):
    """Only a Delta commit that is cut between two lines cannot be told from a shorter one."""
    rows, dice = rows_of(table.path), random.Random(1)
    for file in log_files(table):
        whole = file.read_bytes()
        for end in dice.sample(range(len(whole)), 4):
            file.write_bytes(whole[:end])
            try:
                assert rows_of(table.path) == rows or b"\n" in whole[end - 1 : end + 1]
            except SourceError as error:
                assert file.name in str(error)
        file.write_bytes(whole)


def test_an_unknown_version(table, refused):
    refused("has no", "12345", flags=["--version", "12345"])
    refused("has no", "-1", flags=["--version=-1"])
    refused("has no", "2001-01-01T00:00", flags=["--as-of", "2001-01-01"])
    refused('has no branch "audit"', flags=["--branch", "audit"])


@pytest.mark.server
def test_keys_in_the_address_are_used_and_never_shown(table, bucket, minio, monkeypatch):
    upload(table.path, f"{bucket}/t")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not this one")
    address = bucket.replace("://", f"://{minio.key}:{quote(minio.secret, safe='')}@") + "/t"
    results = [rc.check(address, rc.unique("id"), format=table.format)]
    storage.delete(file := table.files()[0].replace(table.path, address))
    results.append(rc.check(address, rc.unique("id")))
    assert [result.status for result in results] == ["pass", "error"]
    assert os.path.basename(file) in results[1].message
    assert "sh0wn" not in "".join(result.to_json() for result in results)


def test_options_that_make_no_sense(refused):
    os.mkdir("t")
    pq.write_table(orders(1), "t/a.parquet")
    refused("t is not a Delta or Iceberg table", flags=["--version", "0"])
    refused("t is not a Delta table", flags=["--format", "delta"])
    refused("t is not an Iceberg table", flags=["--format", "iceberg"])
    refused('"as_of" must be a time', flags=["--as-of", "last week"])
    refused('takes no "as_of" or "branch"', flags=["--version", "1", "--branch", "audit"])
    refused('"branch" is empty', flags=["--branch", ""])


def test_json_that_only_has_the_ending_of_metadata(tmp_path):
    (path := tmp_path / "orders.metadata.json").write_text('{"n": 1}')
    assert rc.check(path, rc.not_null("n")).status == "pass"


@pytest.mark.parametrize(
    ("content", "format", "words"),
    [
        (DataFileContent.EQUALITY_DELETES, FileFormat.PARQUET, ["equality deletes", "--engine spark", "compact"]),
        (DataFileContent.DATA, FileFormat.AVRO, ["an AVRO file", "other.bin", "--engine spark"]),
    ],
)
def test_what_iceberg_has_that_cannot_be_read(tmp_path, refused, content, format, words):
    table = Iceberg(tmp_path / "t")
    table.append(orders(1))
    pq.write_table(pa.table({"id": [101]}), path := f"{table.path}/data/other.bin")
    table.add_file(path, content, format)
    refused(*words)


def test_a_feature_of_delta_that_is_not_known(tmp_path, refused):
    features = {"readerFeatures": ["teleporting"], "writerFeatures": ["teleporting"]}
    Delta(tmp_path / "t").commit({"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}})
    refused("teleporting")


@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 12)])
def test_a_lost_record_of_deleted_rows(changing, refused, damage):
    changing.append(orders(1))
    changing.delete_positions(changing.files()[0], [1])
    (file,) = Path(changing.path).rglob("*delet*")
    damage(file)
    refused(file.name)
