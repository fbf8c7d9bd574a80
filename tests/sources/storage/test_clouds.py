"""What is particular to GCS and Azure. The tests that every storage passes are in test_remote.py."""

import json
import os
import re
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rowcall as rc
from rowcall.base.errors import RowcallError, SourceError
from rowcall.outputs.inputs import is_same_place
from rowcall.sources import storage
from rowcall.sources.storage import azure, gcs
from tests.servers.clouds import CLOUDS, MARKS
from tests.servers.fixtures import point_at
from tests.servers.relay import relay
from tests.sources.snapshots.tables import Delta, Iceberg, orders, rows_of, upload
from tests.sources.storage.test_remote import get, names, put

REFUSAL = b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
ON_AZURE = pytest.mark.parametrize("cloud", [pytest.param("azurite", marks=MARKS)], indirect=True)


@pytest.fixture(params=CLOUDS)
def cloud(request, tmp_path, monkeypatch):
    """A bucket's `root`, and `check`, which runs the command through a relay, `between`.

    The command has a process of its own, since PyArrow's GCS client would block the relay's threads in this one.
    """
    monkeypatch.chdir(tmp_path)
    root, server = request.getfixturevalue(f"{request.param}_bucket"), request.getfixturevalue(request.param)

    def check(data, *flags):
        (tmp_path / "suite.yaml").write_text("checks: [unique: id]")
        command = [sys.executable, "-m", "rowcall", "check", "suite.yaml", "--data", data, "--json", *flags]
        env = os.environ | server.environment(between.port)
        run = subprocess.run(command, env=env, capture_output=True, text=True, timeout=100)
        return json.loads(run.stdout) | {"exit": run.returncode, "stderr": run.stderr}

    with relay(server.port) as between:
        yield SimpleNamespace(root=root, server=server, between=between, check=check)


def put_rows(location, rows=2000):
    table = pa.table({"id": range(rows), "wide": [os.urandom(500).hex() for _ in range(rows)]})
    with storage.writing(location) as path:
        pq.write_table(table, path) if location.endswith("parquet") else table.to_pandas().to_csv(path, index=False)
    return location


@pytest.mark.parametrize("create", [Delta, Iceberg])
def test_a_table_gives_its_librarys_rows(cloud, create, tmp_path):
    table = create(tmp_path / "t", ["day"])
    table.append(orders(1))
    first, before = table.version, table.rows()
    table.append(orders(2))
    upload(table.path, f"{cloud.root}/t")
    after = table.rows()
    os.rename(table.path, tmp_path / "elsewhere")
    assert rows_of(f"{cloud.root}/t") == after != before
    assert rows_of(f"{cloud.root}/t", version=str(first)) == before


def test_a_project_and_its_row_files(cloud, cli):
    put(f"{cloud.root}/raw/orders/a.csv", b"id\n1\n2\n2\n")
    (cli.folder / "checks").mkdir()
    (cli.folder / "checks/orders.yaml").write_text("data: lake/orders\nchecks: [unique: id]")
    project = f"suites: checks\nhistory: {cloud.root}/past\nconnections: {{lake: '{cloud.root}/raw'}}"
    (cli.folder / "rowcall.yaml").write_text(project)
    assert cli("check", "--clean-rows", f"{cloud.root}/clean.csv", "--report", f"{cloud.root}/r.md").status == 1
    assert get(f"{cloud.root}/clean.csv").split()[:2] == [b"id", b"1"]
    assert b"unique(id)" in get(f"{cloud.root}/r.md")
    assert len(names(cloud.root, "past/orders/runs")) == 1


def test_only_the_needed_parquet_columns_are_fetched(cloud):
    """On GCS, opening a file starts a download, which stops when the sockets are full. So that file is large."""
    rows, most = (60_000, 30_000_000) if cloud.root.startswith("gs:") else (2000, 400_000)
    assert cloud.check(put_rows(f"{cloud.root}/t.parquet", rows))["rows"] == rows
    assert 0 < cloud.between.received < most


def test_a_cut_off_read_is_resumed_or_is_an_error(cloud):
    location, between = put_rows(f"{cloud.root}/t.csv"), cloud.between
    between.cut_after = 1_500_000
    assert cloud.check(location)["rows"] == 2000
    between.received = 0
    between.answer = lambda request: re.search(rb"(?i)range: bytes=[1-9]", request) and REFUSAL
    result = cloud.check(location)
    assert (result["status"], result["rows"]) == ("error", None)
    assert f"cannot read {location}" in result["message"]


def test_a_refused_upload_leaves_only_the_old_file(cloud):
    put(f"{cloud.root}/out/r.md", b"old")
    cloud.between.answer = lambda request: re.match(rb"PUT \S*(comp=block&|comp=block |upload_id)", request) and REFUSAL
    result = cloud.check(put_rows(f"{cloud.root}/t.csv", 5), "--report", f"{cloud.root}/out/r.md", "--force")
    assert (result["exit"], "cannot write" in result["stderr"]) == (2, True)
    assert {name: get(f"{cloud.root}/{name}") for name in names(cloud.root, "out")} == {"out/r.md": b"old"}


def test_a_refused_login_is_no_missing_data(cloud):
    cloud.between.answer = lambda request: REFUSAL
    result = cloud.check(f"{cloud.root}/{{date}}")
    assert (result["status"], "cannot read" in result["message"]) == ("error", True)


def test_an_absent_bucket_is_not_made(cloud):
    absent = cloud.root.replace("://", "://absent")
    with pytest.raises(RowcallError, match="cannot write"):
        put(f"{absent}/a.txt")
    assert rc.check(f"{absent}/t", rc.unique("id")).status == "error"


@ON_AZURE
def test_each_address_of_a_blob(cloud):
    put(f"{cloud.root}/a@b.txt")
    container, account = cloud.root.split("//")[1].split("@")
    for root in (f"az://{container}", f"abfs://{container}@{account}", f"ABFSS://{container}@quality"):
        assert get(f"{root}/a@b.txt") == b"x"
        assert is_same_place(f"{root}/a", f"{cloud.root}/a")


@ON_AZURE
@pytest.mark.parametrize("login", ["key", "wrong key", "damaged key", "token", "read-only token", "wrong token"])
def test_logins_work_or_are_refused_and_are_never_shown(cloud, cli, monkeypatch, login):
    location, server = put_rows(f"{cloud.root}/t.csv", 5), cloud.server
    token = server.sas_token("rl" if login == "read-only token" else "rwdlac")
    token = token.replace("sig=", "sig=AAAA") if login == "wrong token" else token
    key = {"wrong key": "d3Jvbmcga2V5", "damaged key": "n0t-base64"}.get(login, server.key)
    secret = token.partition("sig=")[2] if "token" in login else key
    part = f"SharedAccessSignature={token}" if "token" in login else f"AccountKey={key}"
    point_at(monkeypatch, server.environment(login=part))
    (cli.folder / "s.yaml").write_text(f"data: {location}\nchecks: [unique: id]")
    run = cli("check", "s.yaml", "--history", "past", "--report", "r.json", "--clean-rows", f"{cloud.root}/clean.csv")
    assert run.status == (0 if login in ("key", "token") else 2), run.output
    written = run.output + "".join(path.read_text() for path in cli.folder.rglob("*.json"))
    assert secret not in written and unquote(secret) not in written


@ON_AZURE
@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("{}/t.csv?sv=2020&sig=f00dfeed", "put that in AZURE_STORAGE_SAS_TOKEN"),
        ("az://quality:f00dfeed@box/t.csv", "expected abfss://CONTAINER@ACCOUNT"),
        ("abfss://quality.dfs.core.windows.net/box/t.csv", "expected abfss://CONTAINER@ACCOUNT"),
        ("az:///t.csv", "expected abfss://CONTAINER@ACCOUNT"),
        ("gs://me:f00dfeed@box/t.csv", "expected gs://BUCKET/PATH"),
    ],
)
def test_a_bad_address(cloud, monkeypatch, address, message):
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", f"127.0.0.1:{cloud.between.port}")
    with pytest.raises(SourceError, match=message) as raised:
        storage.find(address.format(cloud.root))
    assert "f00dfeed" not in str(raised.value)


def test_azures_settings_are_used_only_for_their_own_account():
    def options(account=None, suffix=None, **variables):
        found = azure.connection_options(account, suffix, {f"AZURE_STORAGE_{k}": v for k, v in variables.items()})
        return found["account_name"], found.get("account_key") or found.get("sas_token"), found["dfs_storage_authority"]

    usual, china = ".dfs.core.windows.net", "core.chinacloudapi.cn"
    assert options(ACCOUNT="a", KEY="a2V5") == options(ACCOUNT_NAME="a", ACCOUNT_KEY="a2V5") == ("a", "a2V5", usual)
    assert options("a", SAS_TOKEN="sig=x") == options("a", SAS_TOKEN="?sig=x") == ("a", "?sig=x", usual)
    assert options("b", china, ACCOUNT="a", KEY="a2V5") == ("b", None, f".dfs.{china}")
    text = f"DefaultEndpointsProtocol=https;AccountName=a;AccountKey=a2V5;EndpointSuffix={china}"
    assert options(CONNECTION_STRING=text) == ("a", "a2V5", f".dfs.{china}")
    text = "BlobEndpoint=https://a.blob.core.windows.net/;SharedAccessSignature=sv=1&sig=x"
    assert options(CONNECTION_STRING=text) == ("a", "?sv=1&sig=x", usual)
    assert options("b", CONNECTION_STRING=text) == ("b", None, usual)
    with pytest.raises(OSError, match="names no account"):
        options()


@given(st.lists(st.sampled_from(["AccountName=", "AccountKey=", "BlobEndpoint=", "http://", *"a.;=/( "])).map("".join))
def test_any_connection_string_gives_options_or_a_message(text):
    try:
        assert azure.connection_options(None, None, {"AZURE_STORAGE_CONNECTION_STRING": text})["account_name"]
    except OSError as error:
        assert "AZURE_STORAGE" in str(error) or "Base64" in str(error)


@pytest.mark.spark
@pytest.mark.parametrize("root", ["gs://lake", "abfss://lake@quality.dfs.core.windows.net", "az://lake"])
def test_spark_uses_its_own_connectors(spark, monkeypatch, root):
    """The tests' Spark has no connectors, so it only says which one it lacks."""
    for each in (gcs.GcsStorage, azure.AzureStorage):
        monkeypatch.setattr(each, "locate", lambda *_: pytest.fail("the driver used its own client"))
    result = rc.check(f"{root}/t.parquet", rc.unique("id"), engine="spark")
    assert re.search("No FileSystem for scheme|Class .*FileSystem not found", result.message), result.message
