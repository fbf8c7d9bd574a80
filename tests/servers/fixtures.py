"""Real servers start once for all tests. A test that uses one carries the marker `server`."""

import os
import subprocess

import pytest

from tests.servers.process import Absent, program


def _started(server):
    try:
        with server as started:
            yield started
    except Absent as absent:
        pytest.skip(str(absent))


@pytest.fixture(scope="session")
def postgres():
    from tests.servers import databases

    yield from _started(databases.postgres())


@pytest.fixture(scope="session")
def mariadb():
    from tests.servers import databases

    yield from _started(databases.mariadb())


@pytest.fixture(scope="session")
def kept_proofs():
    """A warehouse takes a second or so to prove its dialect, so the outcome is kept for the later connections."""
    from rowcall.plan.pushdown import proof

    kept, prove = {}, proof.failures

    def once(dialect, rows):
        if dialect.name not in kept or dialect.name not in ("trino", "databricks", "snowflake", "bigquery"):
            kept[dialect.name] = prove(dialect, rows)
        return kept[dialect.name]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(proof, "failures", once)
        yield


@pytest.fixture(scope="session")
def thrift(kept_proofs):
    from tests.servers import databases

    yield from _started(databases.thrift())


@pytest.fixture(scope="session")
def trino(kept_proofs):
    from tests.servers import trino

    yield from _started(trino.trino())


@pytest.fixture(scope="session")
def clickhouse():
    from tests.servers.clickhouse import clickhouse

    yield from _started(clickhouse())


@pytest.fixture
def duckdb_file(tmp_path):
    from tests.servers.duckdb_file import DuckDBFile

    return DuckDBFile(tmp_path / "test.duckdb")


@pytest.fixture(scope="session")
def snowflake(kept_proofs):
    from tests.servers import snowflake

    yield from _started(snowflake.snowflake())


@pytest.fixture(scope="session")
def bigquery(kept_proofs):
    from tests.servers import bigquery

    yield from _started(bigquery.bigquery())


@pytest.fixture
def databricks(thrift, certificate, monkeypatch):
    from tests.servers import databricks

    pytest.importorskip("databricks.sql")
    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
        monkeypatch.setenv(name, str(certificate))
    yield from _started(databricks.databricks(thrift, certificate))


@pytest.fixture
def sqlite(tmp_path):
    from tests.servers import databases

    return databases.SQLite(tmp_path / "test.db")


@pytest.fixture(scope="session")
def minio():
    from tests.servers import s3

    yield from _started(s3.minio())


@pytest.fixture
def bucket(minio, monkeypatch):
    """`s3://NAME` of a new bucket, with the environment pointing at MinIO."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    point_at(monkeypatch, minio.environment)
    return minio.new_bucket()


@pytest.fixture(scope="session")
def gcs():
    from tests.servers import clouds

    yield from _started(clouds.gcs())


@pytest.fixture(scope="session")
def azurite():
    from tests.servers import clouds

    yield from _started(clouds.azurite())


def point_at(monkeypatch, environment):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def gcs_bucket(gcs, monkeypatch):
    point_at(monkeypatch, gcs.environment())
    return gcs.new_bucket()


@pytest.fixture
def azurite_bucket(azurite, monkeypatch):
    point_at(monkeypatch, azurite.environment())
    return azurite.new_bucket()


@pytest.fixture
def webhdfs(tmp_path_factory):
    from tests.servers import web

    with web.serving(web.WebHdfsHandler, tmp_path_factory.mktemp("hdfs"), "webhdfs") as server:
        yield server


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """A file with a certificate for 127.0.0.1, and its key."""
    try:
        command = [program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
    except Absent as absent:
        pytest.skip(str(absent))
    command += ["-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "-"]
    path = tmp_path_factory.mktemp("tls") / "certificate.pem"
    path.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return path


@pytest.fixture
def https(tmp_path_factory, certificate, monkeypatch):
    from tests.servers import web

    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with web.serving(web.WebHandler, tmp_path_factory.mktemp("web"), "https", certificate) as server:
        yield server


@pytest.fixture(scope="session")
def customers():
    """The path of the classicmodels `customers` table, which is not ours to carry."""
    from tests.conftest import shared_file

    return shared_file("reference/customers.parquet")
