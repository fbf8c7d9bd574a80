"""One body of tests for every place that holds folders, then what is particular to each."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq
import pytest

from rowcall.base.errors import MissingData, RowcallError, SourceError
from rowcall.sources import storage
from rowcall.sources.storage import arrow
from tests.servers.clouds import CLOUDS
from tests.servers.relay import relay

S3 = pytest.param("s3", marks=pytest.mark.server)


@pytest.fixture(params=["local", S3, *CLOUDS, "webhdfs", "hdfs"])
def root(request, tmp_path, monkeypatch):
    if request.param == "s3":
        return request.getfixturevalue("bucket")
    if request.param in ("gcs", "azurite"):
        return request.getfixturevalue(f"{request.param}_bucket")
    if request.param == "hdfs":  # a local folder stands in for Hadoop's client
        stand_in = pyarrow.fs.SubTreeFileSystem(str(tmp_path), pyarrow.fs.LocalFileSystem())
        monkeypatch.setattr(arrow.HdfsStorage, "locate", lambda _, at: (stand_in, at.split("/", 3)[3].rstrip("/")))
        return "hdfs://cluster/data"
    if request.param == "local":
        return str(tmp_path)
    return request.getfixturevalue(request.param).url


@pytest.fixture(params=[S3, "webhdfs", "https"])
def relayed(request, monkeypatch):
    """A root, and a relay that everything passes through."""
    if request.param == "s3":
        bucket = request.getfixturevalue("bucket")
        with relay(request.getfixturevalue("minio").port) as between:
            monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{between.port}")
            yield bucket, between
    else:
        server = request.getfixturevalue(request.param)
        with relay(server.server_port) as between:
            server.server_port = between.port  # the data node's, too
            yield f"{request.param}://127.0.0.1:{between.port}", between


def put(location, data=b"x"):
    with storage.writing(location) as path:
        Path(path).write_bytes(data)


def get(location):
    with storage.open_file(location) as file:
        return file.read()


def names(root, location):
    return [file.path.removeprefix(f"{root}/") for file in storage.find(f"{root}/{location}")]


@pytest.mark.parametrize("data", [b"", b"some bytes"])
@pytest.mark.parametrize("name", ["a.csv.gz", "day=1/é +%20 #?.txt", "plain"])
def test_what_is_written_is_read(root, tmp_path_factory, name, data):
    put(f"{root}/{name}", b"older and longer")
    put(f"{root}/{name}", data)
    [file] = storage.find(root)
    assert (file.path, file.size) == (f"{root}/{name}", len(data))
    assert file.modified > 10**18
    assert names(root, name) == [name]
    copy = Path(storage.local_copy(file, str(tmp_path_factory.mktemp("copies"))))
    assert get(file.path) == copy.read_bytes() == data
    assert copy.name == name.rpartition("/")[2]


def test_a_failed_write_keeps_the_old_file(root):
    put(f"{root}/a.txt", b"old")
    with pytest.raises(ZeroDivisionError), storage.writing(f"{root}/a.txt") as path:
        Path(path).write_text("half")
        raise ZeroDivisionError
    assert (names(root, ""), get(f"{root}/a.txt")) == (["a.txt"], b"old")


def test_folders_and_patterns(root):
    everything = ["t/a.csv", "t/b.json", "t/d=1/c.csv", "t/d=2/deep/e.csv", "t2/f.csv", "v1.0/[x].csv"]
    for name in everything:
        put(f"{root}/{name}")
    assert names(root, "t") == names(root, "t/") == names(root, "t/**") == everything[:4]
    assert names(root, "t/*.csv") == ["t/a.csv"]
    assert names(root, "t/d=*") == everything[2:4]
    assert names(root, "t/*/*.csv") == ["t/d=1/c.csv"]
    assert names(root, "t/**/*.csv") == ["t/a.csv", "t/d=1/c.csv", "t/d=2/deep/e.csv"]
    assert names(root, "v1.0") == names(root, "v1.0/[x].csv") == ["v1.0/[x].csv"]
    assert storage.folders(f"{root}/t") == storage.folders(f"{root}/t/") == ["d=1", "d=2"]
    assert storage.folders(f"{root}/t/a.csv") == []


def test_what_is_absent(root):
    assert names(root, "none") == names(root, "none/*.csv") == names(root, "none.csv") == []
    assert storage.folders(f"{root}/none") == []
    storage.delete(f"{root}/none")
    put(f"{root}/a")
    storage.delete(f"{root}/a")
    with pytest.raises(MissingData, match="cannot read"):
        get(f"{root}/a")


def test_only_the_needed_parquet_columns_are_fetched(relayed):
    root, between = relayed
    with storage.writing(f"{root}/t.parquet") as path:
        pq.write_table(pa.table({"id": range(2000), "wide": [os.urandom(1000) for _ in range(2000)]}), path)
    with storage.open_file(f"{root}/t.parquet") as file:
        assert pq.ParquetFile(file).read(["id"])["id"].to_pylist() == list(range(2000))
    assert 0 < between.received < 200_000


def test_a_dropped_connection_is_an_error(relayed, tmp_path):
    root, between = relayed
    put(f"{root}/t.csv", b"1234567\n" * 100_000)
    [file] = storage.find(f"{root}/t.csv")
    between.cut_after = 400_000
    with pytest.raises(SourceError, match=r"cannot read .*t\.csv"):
        storage.local_copy(file, str(tmp_path))
    with pytest.raises(SourceError, match=r"cannot read .*t\.csv"):
        get(file.path)


@pytest.mark.server
class TestS3:
    def test_long_listings(self, bucket, minio, monkeypatch):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(put, (f"{bucket}/many/{i % 7}/{i}" for i in range(1050))))
        with relay(minio.port) as between:
            monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{between.port}")
            assert len(set(storage.find(f"{bucket}/many"))) == 1050
        assert between.asked.count(b" HTTP/1.1") == 2

    def test_s3a_and_keys_in_the_address(self, bucket, minio, monkeypatch):
        put(f"{bucket}/a@b.txt")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another")
        assert get(bucket.replace("s3://", f"s3a://{minio.key}:{minio.secret}@") + "/a@b.txt") == b"x"

    @pytest.mark.parametrize("name", ["folder", "file.csv"])
    def test_a_wrong_key_is_no_missing_data_and_is_not_shown(self, bucket, minio, name):
        with pytest.raises(SourceError, match="cannot read s3a://") as raised:
            storage.find(bucket.replace("s3://", f"s3a://{minio.key}:wr0ng/k3y@") + f"/{name}")
        assert not isinstance(raised.value, MissingData)
        assert "wr0ng" not in str(raised.value)

    @pytest.mark.parametrize(("size", "offset", "length"), [(300_000, 299_992, 8), (300_000, 0, 9000), (20, 0, 20)])
    def test_a_busy_server_is_asked_again(self, bucket, minio, monkeypatch, size, offset, length):
        put(f"{bucket}/a", data := os.urandom(size))
        body = b"<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>"
        refusals = [b"HTTP/1.1 503 Slow Down\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)]
        with relay(minio.port) as between:
            between.answer = lambda request: request.startswith(b"GET") and refusals and refusals.pop()
            monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{between.port}")
            with storage.open_file(f"{bucket}/a") as file:
                file.seek(offset)
                assert file.read(length) == data[offset : offset + length]
        assert not refusals

    def test_an_absent_bucket_is_not_made(self, bucket):
        with pytest.raises(RowcallError, match="cannot write"):
            put(f"{bucket}-absent/a.txt")


class TestWebHdfs:
    def test_home(self, webhdfs, monkeypatch, tmp_path):
        monkeypatch.setenv("HADOOP_USER_NAME", "etl")
        assert storage.home_on(f"{webhdfs.url}/a/b") == f"{webhdfs.url}/user/etl"
        assert storage.home_on("hdfs://Cluster:8020/a") == "hdfs://Cluster:8020/user/etl"
        assert storage.home_on(str(tmp_path)) == storage.home_on("s3://lake/a") == str(Path.home())

    def test_a_data_nodes_error_is_not_data(self, webhdfs):
        put(f"{webhdfs.url}/a.csv")
        webhdfs.failing.add("OPEN")
        with pytest.raises(SourceError, match="Permission denied"):
            get(f"{webhdfs.url}/a.csv")

    @pytest.mark.parametrize("operation", ["CREATE", "RENAME"])
    def test_a_refused_write_leaves_only_the_old_file(self, webhdfs, operation):
        put(f"{webhdfs.url}/a.csv", b"old")
        webhdfs.failing.add(operation)
        with pytest.raises(RowcallError, match=r"cannot write .*Permission denied"):
            put(f"{webhdfs.url}/a.csv", b"new")
        assert {path.name: path.read_bytes() for path in webhdfs.folder.iterdir()} == {"a.csv": b"old"}

    def test_another_kind_of_server_is_no_missing_data(self, https):
        with pytest.raises(SourceError, match="404") as raised:
            storage.find(https.url.replace("https", "swebhdfs") + "/a")
        assert not isinstance(raised.value, MissingData)


class TestHttps:
    @pytest.mark.parametrize("ranges", [True, False])
    @pytest.mark.parametrize("data", [b"", b"some bytes"])
    def test_what_is_written_is_read(self, https, tmp_path, ranges, data):
        https.ranges, url = ranges, f"{https.url}/a é.csv?sig=a%2Fb/c"
        put(url, data)
        [file] = storage.find(url)
        copy = Path(storage.local_copy(file, str(tmp_path)))
        assert (file.size, get(url), copy.read_bytes(), copy.name) == (len(data), data, data, "a é.csv")
        assert {path for _, path, _ in https.requests} == {"/a%20%C3%A9.csv?sig=a%2Fb/c"}

    def test_a_signed_address_is_not_shown(self, https):
        url = f"{https.url}/a.csv?X-Amz-Credential=AKIAX&X-Amz-Signature=f00d"
        assert storage.find(url) == []
        with pytest.raises(MissingData) as raised:
            get(url)
        assert str(raised.value) == f"cannot read {https.url}/a.csv?***: the server answered 404 Not Found"

    def test_a_login_in_the_address(self, https):
        put(https.url.replace("//", "//me:p%40ss@") + "/a")
        assert https.requests[0][2]["Authorization"] == "Basic bWU6cEBzcw=="

    def test_an_unknown_certificate_is_refused(self, https, monkeypatch):
        monkeypatch.delenv("SSL_CERT_FILE")
        with pytest.raises(SourceError, match="certificate verify failed"):
            storage.find(f"{https.url}/a.csv")

    def test_a_file_that_changes_is_an_error(self, https):
        put(f"{https.url}/a", b"old")
        with storage.open_file(f"{https.url}/a") as file:
            put(f"{https.url}/a", b"new")
            with pytest.raises(SourceError, match="changed while"):
                file.read()

    def test_an_answer_with_no_length_is_refused(self, https):
        put(f"{https.url}/a")
        https.ranges, https.headers = False, {"Content-Length": None}
        with pytest.raises(SourceError, match="where the file ends"):
            get(f"{https.url}/a")
