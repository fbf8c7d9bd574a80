import os
import socket

import pytest

THRIFT = [pytest.mark.server, pytest.mark.spark, pytest.mark.heavy, pytest.mark.xdist_group("thrift")]
MARKS = {
    "trino": [pytest.mark.server, pytest.mark.heavy, pytest.mark.xdist_group("trino")],
    "thrift": THRIFT,
    "databricks": THRIFT,
    "snowflake": [pytest.mark.server, pytest.mark.heavy, pytest.mark.xdist_group("snowflake")],
    "bigquery": [pytest.mark.server, pytest.mark.heavy, pytest.mark.xdist_group("bigquery")],
}


def on(*names):
    """Runs a test with each of those servers as its `warehouse`."""
    return pytest.mark.parametrize(
        "warehouse", [pytest.param(name, marks=MARKS[name]) for name in names], indirect=True
    )


@pytest.fixture
def warehouse(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch, tmp_path):
    """The clients find no login of the user's own, and a test fails if one looks up any other host."""
    for name in [name for name in os.environ if name.startswith(("DATABRICKS_", "GOOGLE_APPLICATION", "ARM_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DATABRICKS_CONFIG_FILE", str(tmp_path / "databrickscfg"))
    looked_up, look_up = [], socket.getaddrinfo

    def guarded(host, *rest, **options):
        if host != "127.0.0.1":
            looked_up.append(host)
            raise socket.gaierror(f"{host} is not on loopback")
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield
    assert looked_up == []
