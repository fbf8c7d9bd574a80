"""A run sees one version of each file, or is in error."""

import io
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from rowcall.base.errors import RowcallError, SourceError
from rowcall.sources import storage, versions
from rowcall.sources.engine import SourceEngine
from rowcall.sources.source import Source
from tests.servers.clouds import CLOUD_BUCKETS
from tests.servers.relay import relay

POSITIVE = [rc.in_range("x", at_least=1)]
CHANGED = "changed while it was being read"


def put(location, x=5, **more):
    """Files for different `x` have one size."""
    table, data = pa.table({"id": [1, 2], "x": [7, x], **more}), io.BytesIO()
    if location.endswith(".jsonl"):
        data.write(b'{"id": 1, "x": 7}\n{"id": 2, "x": %d}\n' % x)
    elif location.endswith(".parquet"):
        pq.write_table(table, data, compression="none")
    else:
        (pyarrow.csv.write_csv if location.endswith(".csv") else pyarrow.orc.write_table)(table, data)
    with storage.writing(location) as draft:
        Path(draft).write_bytes(data.getvalue())
    return location


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def once_opened(monkeypatch):
    """Does something just after the run has opened a location."""
    plans, open_source = {}, SourceEngine.open

    def opening(engine, source):
        table = open_source(engine, source)
        plans.pop(next((key for key in plans if (source.path or "").endswith(key)), None), lambda: None)()
        return table

    monkeypatch.setattr(SourceEngine, "open", opening)
    return plans.__setitem__


@pytest.fixture(params=[pytest.param("bucket", marks=pytest.mark.server), *CLOUD_BUCKETS, "webhdfs", "https"])
def elsewhere(request):
    server = request.getfixturevalue(request.param)
    return getattr(server, "url", server)


def is_refused(result, why=CHANGED):
    return result.status == "error" and why in result.message


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet", "orc"])
def test_a_replaced_file_is_an_error(once_opened, engine, ending):
    once_opened(put(f"t.{ending}"), lambda: put(f"t.{ending}", 6))
    assert is_refused(rc.check(f"t.{ending}", POSITIVE, engine=engine))
    assert rc.check(f"t.{ending}", POSITIVE, engine=engine).status == "pass"


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_replaced_remote_file_is_an_error(once_opened, elsewhere, ending):
    location = put(f"{elsewhere}/t.{ending}")
    once_opened(location, lambda: put(location, 6))
    assert is_refused(rc.check(location, POSITIVE))
    assert rc.check(location, POSITIVE).status == "pass"


def test_a_file_rewritten_in_place_with_its_old_time(once_opened):
    before = os.stat(put("t.csv"))

    def rewrite():
        Path("t.csv").write_text(Path("t.csv").read_text().replace("5", "6"))
        os.utime("t.csv", ns=(before.st_atime_ns, before.st_mtime_ns))

    once_opened("t.csv", rewrite)
    assert is_refused(rc.check("t.csv", POSITIVE))


def test_a_new_file_is_left_for_the_next_run_and_a_removed_one_is_an_error(once_opened):
    put("lake/a.parquet")
    once_opened("lake", lambda: put("lake/b.parquet", 0))
    result = rc.check("lake", POSITIVE)
    assert (result.status, result.rows) == ("pass", 2)
    once_opened("lake", lambda: os.remove("lake/b.parquet"))
    assert is_refused(rc.check("lake", POSITIVE), "b.parquet was removed while")


def test_a_replaced_reference(once_opened):
    once_opened(put("ref.csv"), lambda: put("ref.csv", 6))
    check = rc.sql("select count(*) from dataset join other using (id)", equals=2)
    assert is_refused(rc.check(put("t.csv"), check, refs={"other": "ref.csv"}))


@pytest.mark.parametrize("side", ["a.parquet", "b.parquet"])
def test_either_side_of_a_comparison(once_opened, side):
    once_opened(side, lambda: put(side))
    assert is_refused(rc.compare(put("a.parquet"), put("b.parquet"), "id", failed_rows="rows.csv"))
    assert not os.path.exists("rows.csv")


@pytest.mark.parametrize("job", [rc.profile, rc.suggest, lambda data: rc.States.of(data, POSITIVE)])
def test_the_other_jobs(once_opened, job):
    once_opened(put("t.csv"), lambda: put("t.csv", 6))
    with pytest.raises(RowcallError, match=CHANGED):
        job("t.csv")


def test_tally(once_opened):
    file = put("logs/app/2026/03/01/a.parquet")
    once_opened("logs/app", lambda: put(file, 6))
    with pytest.raises(SourceError, match=CHANGED):
        rc.tally("logs", "app", "2026-03-01", "2026-03-02", id_column="id", counts={"all": "x > 0"})


def test_rows_of_another_version_are_not_written(monkeypatch, engine):
    from rowcall.jobs.rows import files

    write_rows = files.write_rows
    monkeypatch.setattr(files, "write_rows", lambda *given: put("t.parquet", 7) and write_rows(*given))
    assert is_refused(rc.check(put("t.parquet"), [rc.unique("id"), *POSITIVE], clean_rows="ok.csv", engine=engine))
    assert not os.path.exists("ok.csv")


def test_rows_of_another_version_are_not_given():
    result = rc.check(put("t.parquet"), POSITIVE)
    assert result.clean_rows().num_rows == 2
    put("t.parquet", 6)
    with pytest.raises(RowcallError, match="has changed since it was checked"):
        result.clean_rows()


def test_no_state_is_kept_of_a_file_that_changed(once_opened):
    once_opened("lake", lambda: put("lake/a.csv", 6))
    put("lake/a.csv")
    assert is_refused(rc.check("lake", POSITIVE, incremental=True))
    assert [file for file in Path().rglob("states/**/*.json") if "defects" not in file.read_text()] == []


@pytest.mark.parametrize("ranges", [True, False])
def test_a_web_file_with_no_version_is_fetched_in_one_piece(https, once_opened, ranges):
    https.ranges, https.headers = ranges, {"ETag": None, "Last-Modified": None}
    wide = [os.urandom(200_000), os.urandom(200_000)]
    location = put(f"{https.url}/t.parquet", 0, wide=wide)
    once_opened(location, lambda: put(location, 5, wide=wide))
    assert rc.check(location, POSITIVE).status == "fail"


@pytest.mark.server
def test_many_older_files_are_confirmed_by_one_listing(bucket, minio, monkeypatch):
    for number in range(20):
        put(f"{bucket}/lake/{number}.csv")
    monkeypatch.setattr(versions, "_RECENT", 0)
    with relay(minio.port) as between:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{between.port}")
        listing = versions.listing_of(Source(f"{bucket}/lake"), storage.find(f"{bucket}/lake"))
        listing.confirm()
        assert between.asked.count(b" HTTP/1.1") == 2
        put(f"{bucket}/lake/7.csv", 6)
        with pytest.raises(SourceError, match=f"7.csv {CHANGED}"):
            listing.confirm()
