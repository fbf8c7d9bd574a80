"""Each test starts a server of its own, which dies when a part of the rows has been sent. All the rows would pass."""

import os
import signal
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from tests.servers import databases, s3
from tests.servers.fixtures import _started
from tests.servers.relay import relay

pytestmark = pytest.mark.server

ROWS = 40_000  # of 1 kB: more than the sockets hold
SUITE = "checks:\n  - unique: id\n  - has_length: {column: notes, above: 0}"


@contextmanager
def dying(server, how):
    """A relay that signals the server after its first two megabytes."""
    with relay(server.port) as between:

        def strike():
            if between.received > 2_000_000 and server.process.poll() is None:
                server.process.send_signal(how)
                server.process.wait(30)

        between.on_data = strike
        yield between
    assert 2_000_000 < between.received < ROWS * 900


def assert_no_verdict(cli, data, env=None):
    (cli.folder / "suite.yaml").write_text(SUITE)
    flags = "--engine", "duckdb", "--json", "--clean-rows", "clean.csv"  # so that the verdicts depend on the copy
    run = cli("check", "suite.yaml", "--data", data, *flags, env=env)
    assert (run.status, run.json["status"]) == (2, "error")
    assert "pass" not in [check["status"] for check in run.json["checks"]]
    assert not (cli.folder / "clean.csv").exists()


@pytest.fixture
def own(request):
    yield from _started(request.param())


@pytest.mark.parametrize(
    ("own", "how", "numbers"),
    [
        (databases.postgres, signal.SIGQUIT, "generate_series(1, {}) seq"),  # every process ends at once
        (databases.mariadb, signal.SIGKILL, "seq_1_to_{}"),
        (databases.mariadb, signal.SIGTERM, "seq_1_to_{}"),
    ],
    indirect=["own"],
)
def test_a_database(own, how, numbers, cli):
    own.run(f"CREATE VIEW t AS SELECT seq AS id, repeat('x', 1000) AS notes FROM {numbers.format(ROWS)}")
    with dying(own, how) as between:
        assert_no_verdict(cli, own.url.replace(f":{own.port}/", f":{between.port}/") + "#t")


@pytest.mark.parametrize("own", [s3.minio], indirect=True)
@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_s3(own, format, cli, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    bucket = own.new_bucket()
    for part in range(8):
        ids = range(part, ROWS * 2, 8)
        rows = pa.table({"id": ids, "notes": [os.urandom(500).hex() for _ in ids]})
        with own.filesystem.open_output_stream(f"{bucket.removeprefix('s3://')}/t/{part}.{format}") as file:
            pq.write_table(rows, file) if format == "parquet" else pyarrow.csv.write_csv(rows, file)
    with dying(own, signal.SIGKILL) as between:
        assert_no_verdict(
            cli, f"{bucket}/t", own.environment | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{between.port}"}
        )
