"""Each vendor's usual logins, what its server is told, and the snapshot that a run reads."""

import base64
import json
import os
import socket
import subprocess
import sys
import zlib

import pyarrow as pa
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from rowcall.base.errors import SourceError
from rowcall.engines.databricks.thrift import Thrift
from rowcall.engines.hive.database import Hive
from rowcall.sources.source import Source
from rowcall.tracking.connections import connection_of
from tests.engines.warehouses.conftest import on
from tests.engines.warehouses.test_clients import connected, read
from tests.servers import web
from tests.servers.databricks import PATH
from tests.servers.relay import relay

ONE = pa.table({"id": [1]})
SECRET = "wr0ng-secret"


@pytest.fixture(scope="module")
def private_key():
    key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
    return key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()).decode()


def refusal(cli, url):
    """What the command says, with status 2, about a table that it cannot read."""
    ran = cli("profile", url)
    assert ran.status == 2
    assert SECRET not in ran.output
    assert "n0t-shown" not in ran.output
    return " ".join(ran.output.split())


def count(database, relation):
    return database.rows(f"SELECT count(*) FROM {relation.sql}")[0][0]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("trino://HOST/a?verfy=true", 'Did you mean "verify"'),
        ("trino://HOST/a?roles=admin", 'the option "roles" of .* must be JSON'),
        ("trino:///a", "needs a host"),
        ("jdbc:trino://HOST/a?SSL=true&SSLTrustStorePath=a.jks", "as safely as it asks"),
        ("trino://u:p@HOST/a?http_scheme=http", "TLS/SSL is required"),
        ("snowflake://u:p@HOST/a?warehous=w", 'Did you mean "warehouse"'),
        ("databricks://token:t@HOST?httppath=w", 'Did you mean "http_path"'),
        ("bigquery://p/d?destination=p.d.t&access_token=a&api_endpoint=http://HOST", 'does not know, "destination"'),
    ],
)
def test_a_url_that_cannot_be_followed(url, message):
    with socket.socket() as closed, pytest.raises(SourceError, match=message):
        closed.bind(("127.0.0.1", 0))
        read(url.replace("HOST", f"127.0.0.1:{closed.getsockname()[1]}"), table="t")


def test_histories_tell_connections_apart():
    urls = [f"snowflake://?connection_name={name}" for name in "ab"] + [
        f"databricks://?profile={name}" for name in "ab"
    ]
    urls += [f"databricks://host?catalog={name}" for name in "ab"]
    assert len({connection_of(Source(url=url), "history") for url in urls}) == len(urls)


class Refusing(web.Handler):
    def do_POST(self):
        self.body()
        self.answer(401, b"Invalid credentials")


@pytest.mark.parametrize(
    ("url", "header"),
    [
        (f"trino://ann:{SECRET}@HOST/a/b?verify=PEM", "Basic " + base64.b64encode(f"ann:{SECRET}".encode()).decode()),
        (f"trino://HOST/a/b?access_token={SECRET}&verify=PEM", f"Bearer {SECRET}"),
        (f"jdbc:trino://HOST/a/b?accessToken={SECRET}&SSL=true", f"Bearer {SECRET}"),
    ],
)
def test_trino_logs_in_over_tls(url, header, certificate, cli, monkeypatch):
    monkeypatch.delenv("CURL_CA_BUNDLE", raising=False)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    with web.serving(Refusing, None, "https", certificate) as server:
        url = url.replace("HOST", f"127.0.0.1:{server.server_port}").replace("PEM", str(certificate))
        assert "the login was refused" in refusal(cli, f"{url}#t")
    assert {(sent["Authorization"], sent["X-Trino-Source"]) for _, _, sent in server.requests} == {(header, "rowcall")}


@on("trino")
def test_trino_names_a_missing_grant(warehouse, cli):
    url = warehouse.load("private", ONE)
    assert "Access Denied" in refusal(cli, url.replace("dq@", "guest@"))


@on("trino")
def test_trino_reads_one_version_of_an_iceberg_table(warehouse):
    warehouse.run("CREATE SCHEMA IF NOT EXISTS iceberg.pinned", "DROP TABLE IF EXISTS iceberg.pinned.t")
    warehouse.run("CREATE TABLE iceberg.pinned.t AS SELECT 1 AS id")
    source = Source.from_option({"url": warehouse.url, "table": "iceberg.pinned.t"})
    with connected(warehouse.url, timeout=50) as database:
        assert database.rows("SHOW SESSION LIKE 'query_max_run_time'")[0][1] == "52s"
        database.relation(source)
        warehouse.run("INSERT INTO iceberg.pinned.t VALUES 2")
        assert count(database, database.relation(source)) == 1
    warehouse.run("ALTER TABLE iceberg.pinned.t ADD COLUMN added int")  # no version has it yet
    assert sorted(zip(*read(warehouse.url, table=source.table)[1], strict=True)) == [(1, None), (2, None)]


@on("trino")
def test_trino_types(warehouse):
    query = """SELECT CAST('a' AS char(3)) a, TIMESTAMP '2024-01-01 05:30:00.123456789 Asia/Kolkata' b, REAL '0.5' c,
        TIME '01:02:03' d, JSON '{"a": 1}' e, UUID '12151fd2-7586-11e9-8f9e-2a86e4085a59' f, DATE '10000-01-01' g"""
    types, values = read(warehouse.jdbc_url, query=query)
    assert types == ["text", "timestamp", "float", "time", "text", "text", "date"]
    shown = ["a", "2024-01-01 00:00:00.123456", "0.5", "01:02:03", '{"a":1}', "12151fd2-7586-11e9-8f9e-2a86e4085a59"]
    assert [str(value) for (value,) in values] == [*shown, "10000-01-01"]


@on("thrift")
def test_spark_types(warehouse):
    columns = "a char(3), b string COLLATE UTF8_LCASE, c timestamp_ntz, d interval day"
    values = "'a', 'B', TIMESTAMP_NTZ '1500-03-01 01:02:03', INTERVAL 2 DAY"
    create = f"CREATE TABLE typed ({columns}) USING parquet"
    warehouse.run("DROP TABLE IF EXISTS typed", create, f"INSERT INTO typed VALUES ({values})", "SELECT 1")
    assert [str(value) for (value,) in read(f"{warehouse.url}#typed")[1]] == [
        *("a", "B", "1500-03-01 01:02:03", "INTERVAL '2' DAY")
    ]


@on("thrift")
def test_a_server_that_is_not_spark_is_read_as_hive(warehouse, monkeypatch):
    url, rows = warehouse.load("orders", ONE), Thrift.rows
    with connected(warehouse.url) as database:
        assert isinstance(database, Thrift)
    monkeypatch.setattr(Thrift, "rows", lambda self, sql: rows(self, sql.replace("spark_partition_id", "absent")))
    with connected(warehouse.url) as database:
        assert isinstance(database, Hive)
    assert read(url)[1] == [[1]]


@on("databricks")
@pytest.mark.parametrize("login", ["variables", "profile", "service principal", "jdbc"])
def test_databricks_logins(warehouse, login, monkeypatch):
    warehouse.load("orders", ONE)
    host, token = warehouse.host, warehouse.token
    if login == "variables":
        for name, value in {"HOST": host, "TOKEN": token, "WAREHOUSE_ID": "abc"}.items():
            monkeypatch.setenv(f"DATABRICKS_{name}", value)
    with open(os.environ["DATABRICKS_CONFIG_FILE"], "w") as file:
        file.write(f"[work]\nhost = https://{host}\ntoken = {token}\n")
    url = {
        "variables": "databricks://",
        "profile": f"databricks://?profile=work&http_path={PATH}",
        "service principal": f"databricks://{host}?warehouse_id=abc&client_id=a&client_secret={SECRET}",
        "jdbc": f"jdbc:databricks://{host}/default;ssl=1;httpPath={PATH};AuthMech=3;UID=token;PWD={token}",
    }[login]
    assert read(url, table="orders", timeout=50)[1] == [[1]]
    assert warehouse.sessions[0].configuration["STATEMENT_TIMEOUT"] == "52"
    posts = [(path, headers) for method, path, headers in warehouse.server.requests if method == "POST"]
    assert {path for path, _ in posts} <= {PATH, "/token"}  # no telemetry
    assert all("rowcall" in headers["User-Agent"] for path, headers in posts if path == PATH)


@on("databricks")
def test_databricks_refuses_a_token(warehouse, cli):
    assert "Invalid access token" in refusal(cli, warehouse.url.replace(warehouse.token, SECRET) + "#t")
    assert "needs the path of a SQL warehouse" in refusal(cli, warehouse.url.partition("?")[0] + "#t")


def login_request(between):
    """What the connector sent first."""
    body = between.asked.partition(b"\r\n\r\n")[2]
    return json.loads(zlib.decompressobj(31).decompress(body) if body.startswith(b"\x1f") else body)["data"]


@on("snowflake")
def test_snowflake_logs_in_with_a_key(warehouse, private_key, tmp_path, monkeypatch):
    warehouse.load("orders", ONE)
    (tmp_path / "key.p8").write_text(private_key)
    timeouts = []
    watched = lambda platform_detection_timeout_seconds, **_: timeouts.append(platform_detection_timeout_seconds) or []  # noqa: E731
    monkeypatch.setattr("snowflake.connector.auth._auth.detect_platforms", watched)
    with relay(warehouse.port) as between:
        url = f"snowflake://ann@127.0.0.1:{between.port}/DQ/PUBLIC?protocol=http&account=test"
        assert read(f"{url}&private_key_file={tmp_path}/key.p8#orders", timeout=50)[1] == [[1]]
    sent = login_request(between)
    assert (sent["AUTHENTICATOR"], sent["CLIENT_ENVIRONMENT"]["APPLICATION"]) == ("SNOWFLAKE_JWT", "rowcall")
    expected = {"QUERY_TAG": "rowcall", "STATEMENT_TIMEOUT_IN_SECONDS": 52, "MULTI_STATEMENT_COUNT": 1}
    assert sent["SESSION_PARAMETERS"].items() >= (expected | {"CLIENT_TELEMETRY_ENABLED": False}).items()
    assert timeouts == [0]


@on("snowflake")
def test_snowflake_reads_its_own_file_of_connections(warehouse, tmp_path):
    warehouse.load("orders", ONE)
    settings = {"host": "127.0.0.1", "port": warehouse.port, "protocol": "http", "account": "test", "user": "ann"}
    settings |= {"password": SECRET, "database": "DQ", "schema": "PUBLIC"}
    file = tmp_path / "connections.toml"
    file.write_text("[default]\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items()))
    file.chmod(0o600)
    code = "import rowcall as rc; print(rc.check('snowflake://#orders', [rc.row_count(equals=1)]).status)"
    env = os.environ | {"SNOWFLAKE_HOME": str(tmp_path)}  # read when the connector is imported
    assert subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True).stdout == "pass\n"


@on("snowflake")
def test_snowflake_names_a_refused_login(warehouse, cli):
    body = json.dumps({"success": False, "code": "390100", "message": "Incorrect username or password.", "data": {}})
    with relay(warehouse.port) as between:
        between.answer = lambda _: f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        url = f"snowflake://ann:{SECRET}@127.0.0.1:{between.port}/DQ/PUBLIC?protocol=http&account=test#t"
        assert "Incorrect username or password" in refusal(cli, url)


@on("snowflake")
def test_snowflake_is_asked_for_one_version_and_to_cancel(warehouse, monkeypatch):
    """The stand-in has neither time travel nor running queries, so this looks only at what is sent."""
    from snowflake.connector.cursor import SnowflakeCursor

    source, sent, execute = Source.from_option(warehouse.load("orders", ONE)), [], SnowflakeCursor.execute

    def without_them(cursor, sql, **options):
        sent.append(sql)
        return execute(cursor, "SELECT 1" if "SYSTEM$" in sql else sql.partition(" AT(")[0], **options)

    monkeypatch.setattr(SnowflakeCursor, "execute", without_them)
    with connected(warehouse.url) as database:
        assert database.relation(source).sql == f'"orders" AT(TIMESTAMP => TO_TIMESTAMP_LTZ({database._now}, 3))'
        database.stop()
        assert sent[-1].endswith(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({database.connection.session_id})")


@on("bigquery")
@pytest.mark.parametrize("login", ["credentials_path", "credentials_base64", "variable", "jdbc"])
def test_bigquery_logs_in_with_a_key(warehouse, login, private_key, tmp_path, monkeypatch):
    warehouse.load("orders", ONE)
    endpoint, file = f"http://127.0.0.1:{warehouse.port}", tmp_path / "key.json"
    key = {"type": "service_account", "project_id": "shop", "client_email": "a@shop.test", "private_key": private_key}
    file.write_text(json.dumps(key | {"token_uri": f"{endpoint}/token"}))
    monkeypatch.setenv("BIGQUERY_EMULATOR_HOST", endpoint)
    if login == "variable":
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(file))
    url = {
        "credentials_path": f"bigquery://shop/dq?credentials_path={file}",
        "credentials_base64": f"bigquery:///dq?credentials_base64={base64.b64encode(file.read_bytes()).decode()}",
        "variable": "bigquery://shop/dq",
        "jdbc": f"jdbc:bigquery://{endpoint};ProjectId=shop;DefaultDataset=dq;OAuthType=0;OAuthPvtKeyPath={file}",
    }[login]
    assert read(url, table="orders")[1] == [[1]]


@on("bigquery")
def test_bigquery_names_a_refused_login_and_a_missing_grant(warehouse, cli, monkeypatch):
    url = warehouse.load("private", ONE)
    assert "the login was refused" in refusal(cli, url.replace(warehouse.token, SECRET))
    monkeypatch.setattr(warehouse, "forbidden", {"private"})
    assert "Access Denied" in refusal(cli, url)


@on("bigquery")
def test_bigquery_jobs_are_labelled_and_limited(warehouse):
    warehouse.load("orders", ONE)
    warehouse.jobs.clear()
    read(f"{warehouse.url}&maximum_bytes_billed=1000&labels=team:data", table="orders", timeout=50)
    for each in warehouse.jobs.values():
        settings = each["job"]["configuration"]
        assert settings["labels"] == {"application": "rowcall", "team": "data"}
        assert (settings["jobTimeoutMs"], settings["query"]["maximumBytesBilled"]) == ("52000", "1000")
    assert warehouse.jobs


@on("bigquery")
@pytest.mark.parametrize(("described", "rows"), [({}, 1), ({"type": "VIEW"}, 2), ({"streamingBuffer": {"a": 1}}, 2)])
def test_bigquery_reads_one_version_of_a_table(warehouse, described, rows):
    source = Source.from_option(warehouse.define("growing", "SELECT 1 AS id", **described))
    with connected(warehouse.url) as database:
        relation = database.relation(source)
        warehouse.define("growing", "SELECT 1 AS id UNION ALL SELECT 2")
        assert count(database, relation) == rows


@on("bigquery")
def test_bigquery_types(warehouse):
    query = f"""SELECT BIGNUMERIC '1.0000000000005' a, BIGNUMERIC '{"9" * 38}.5' b, TIME '01:02:03' c, JSON '[1]' d"""
    types, values = read(warehouse.define("typed", query))
    assert types == ["decimal(38,13)", "text", "time", "text"]
    assert [str(value) for (value,) in values] == ["1.0000000000005", "9" * 38 + ".5", "01:02:03", "[1]"]
