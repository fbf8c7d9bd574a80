"""A contract's `servers`. Those of other machines are only turned into sources, and never contacted."""

import json
from urllib.parse import urlsplit

import duckdb
import pytest

import rowcall as rc
from rowcall.base.errors import SuiteError
from rowcall.jobs.api import check_job
from rowcall.suite.load import parse_suite

SCHEMA = "schema: [{name: sales, physicalName: t, properties: [{name: id, unique: true}]}]\n"


def contract(*servers, schema=SCHEMA):
    return f"apiVersion: v3.1.0\nkind: DataContract\n{schema}servers: [{', '.join(servers)}]\n"


def local(name, path):
    return f"{{server: {name}, type: local, path: '{path}', format: csv}}"


def source_of(keys, **options):
    suite = parse_suite(contract(f"{{server: s, {keys}}}").encode(), "c.yaml")
    return check_job(suite, **{"server": "s", **options}).suite.data


def test_one_of_several_servers_is_chosen_by_name(cli):
    (cli.folder / "c.yaml").write_text(contract(local("dev", "dev/{model}.csv"), local("prod", "prod/${model}.csv")))
    for name, rows in (("dev", "id\n1\n2\n"), ("prod", "id\n1\n1\n")):
        (cli.folder / name).mkdir()
        (cli.folder / name / "t.csv").write_text(rows)
    unsaid = cli("check", "c.yaml")
    assert unsaid.status == 2 and "--server with dev or prod" in unsaid.err
    assert [cli("check", "c.yaml", "--server", name).status for name in ("dev", "prod")] == [0, 1]
    assert rc.check(cli.folder / "c.yaml", server="prod").to_dict()["tags"] == {"server": "prod"}
    assert 'Did you mean "prod"' in cli("check", "c.yaml", "--server", "prd").err
    assert "only one" in cli("check", "c.yaml", "--server", "dev", "--data", "prod/t.csv").err
    assert cli("convert", "c.yaml").status == 0
    (cli.folder / "s.yaml").write_text("data: dev/t.csv\nchecks: [unique: id]")
    assert "is for a data contract" in cli("check", "s.yaml", "--server", "dev").err


def test_a_local_path_starts_at_the_contract_or_else_at_the_working_folder(cli):
    (cli.folder / "contracts").mkdir()
    (cli.folder / "contracts/c.yaml").write_text(contract(local("here", "./t.csv")))
    (cli.folder / "t.csv").write_text("id\n1\n1\n")
    assert cli("check", "contracts/c.yaml").status == 1
    (cli.folder / "contracts/t.csv").write_text("id\n1\n")
    assert "both exist" in cli("check", "contracts/c.yaml").err
    (cli.folder / "t.csv").unlink()
    assert cli("check", "contracts/c.yaml").status == 0


@pytest.mark.parametrize("layout", ["new_line", "array"])
def test_the_delimiter_of_json_is_its_layout(cli, layout):
    rows = [{"id": 1}, {"id": 1}]
    (cli.folder / "t.json").write_text(json.dumps(rows) if layout == "array" else "\n".join(map(json.dumps, rows)))
    (cli.folder / "c.yaml").write_text(contract(f"{{type: local, path: t.json, format: json, delimiter: {layout}}}"))
    assert cli("check", "c.yaml").status == 1


def test_a_duckdb_server_has_each_object_in_its_schema(cli):
    with duckdb.connect(cli.folder / "shop.duckdb") as database:
        database.sql("create schema s; create table s.t as select 1 id; create table s.u as select 2 id")
    query = "select count(*) from ${schema}.${model} where id not in (select id from {schema}.u)"
    other = "{name: b, physicalName: u, properties: [name: id]}"
    objects = f"[{{name: t, quality: [{{query: '{query}', mustBe: 0}}]}}, {other}]"
    server = "{server: file, type: duckdb, database: shop.duckdb, schema: s}"
    (cli.folder / "c.yaml").write_text(contract(server, schema=f"schema: {objects}\n"))
    checks = cli("check", "c.yaml", "--json").json["checks"]
    assert [(each["status"], each["value"]) for each in checks[:2]] == [("fail", 1), ("pass", 0)]


@pytest.mark.server
def test_a_postgresql_server_is_read_only_when_it_is_named(cli, postgres):
    postgres.run(
        "create schema odcs", "create table odcs.t as values (1), (1)", "alter table odcs.t rename column1 to id"
    )
    url = urlsplit(postgres.url)
    keys = f"host: {url.hostname}, port: {url.port}, database: {url.path[1:]}, schema: odcs"
    (cli.folder / "c.yaml").write_text(contract(f"{{server: prod, type: postgres, {keys}}}"))
    assert "--server with prod" in cli("check", "c.yaml").err
    result = rc.check(cli.folder / "c.yaml", server="prod", user=url.username, password=url.password)
    assert [each.status for each in result.checks[:2]] == ["pass", "fail"]


@pytest.mark.server
def test_a_physical_type_must_be_the_one_that_the_database_declares(cli, postgres):
    postgres.run("create table physical (n integer, s varchar(9), d numeric(5), t timestamptz)")
    postgres.run("insert into physical values (1, 'a', 1, now())")

    def verdict(**types):
        properties = [{"name": name, "physicalType": type} for name, type in types.items()]
        objects = json.dumps([{"name": "physical", "properties": properties}])
        (cli.folder / "c.yaml").write_text(contract(schema=f"schema: {objects}\n"))
        found = rc.check(postgres.url, cli.folder / "c.yaml").checks[-1]
        return found.status, found.message

    assert verdict(N="INT", s="varchar", d="decimal(5)", t="timestamp(6)")[0] == "pass"
    assert verdict(n="bigint", s="varchar(10)", d="numeric(5, 0)") == (
        "fail",
        "n is integer, not bigint; s is character varying(9), not varchar(10)",
    )
    assert verdict(s="uniqueidentifier") == ("empty", "cannot compare uniqueidentifier of s with the database's types")
    assert verdict(gone="int") == ("fail", "the column gone is missing")


@pytest.mark.parametrize(
    ("keys", "location"),
    [
        ("type: postgresql, host: db.invalid, port: 1, database: a b, schema: s", "postgresql://db.invalid:1/a%20b#s.t"),
        ("type: mysql, host: db.invalid, database: d", "mysql://db.invalid/d#t"),
        ("type: clickhouse, host: db.invalid, port: 8123, database: d", "clickhouse://db.invalid:8123/d#t"),
        ("type: trino, host: db.invalid, port: 80, catalog: c, schema: s", "trino://db.invalid:80/c/s#t"),
        ("type: snowflake, account: a, database: d, schema: s, warehouse: w", "snowflake://a/d/s?warehouse=w#t"),
        ("type: bigquery, project: p, dataset: d", "bigquery://p/d#t"),
        ("type: databricks, host: 'https://x.invalid/', catalog: c, schema: s", "databricks://x.invalid?catalog=c&schema=s#t"),
        ("type: databricks, catalog: c, schema: s", "databricks://?catalog=c&schema=s#t"),
        ("type: s3, location: 's3://b/{model}/*.csv', format: csv", "s3://b/t/*.csv"),
        ("type: gcs, location: 'gs://b/{object}', format: delta", "gs://b/t"),
        ("type: azure, location: 'abfss://c@a.invalid/{model}', format: parquet", "abfss://c@a.invalid/t"),
    ],
)  # fmt: skip
def test_a_server_becomes_a_source(keys, location):
    source = source_of(keys)
    assert (source.path or f"{source.url}#{source.table}") == location
    with pytest.raises(SuiteError, match="--server with s"):
        source_of(keys, server=None)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("type: kafka, host: db.invalid", '"kafka", which rowcall cannot read'),
        ("type: mysql, host: db.invalid", 'needs a "database"'),
        ("type: mysql, host: 'db.invalid/x?local_infile=1', database: d", "plain name"),
        ("type: mysql, host: '${ODCS_UNSET}', database: d", "ODCS_UNSET is not set"),
        ("type: s3, location: 's3://b/${MY_TOKEN}'", "may not read MY_TOKEN"),
        ("type: s3, location: 's3://b/k', endpointUrl: 'http://store.invalid'", "AWS_ENDPOINT_URL_S3"),
    ],
)
def test_a_server_that_cannot_be_read_is_refused_by_name(keys, words):
    with pytest.raises(SuiteError, match=words):
        source_of(keys)


def test_the_environment_gives_variables_and_the_login(monkeypatch):
    monkeypatch.setenv("ODCS_HOST", "db.invalid")
    monkeypatch.setenv("DATACONTRACT_POSTGRES_USERNAME", "reader")
    monkeypatch.setenv("DATACONTRACT_POSTGRES_PASSWORD", "sesame")
    keys = "type: postgresql, host: '${ODCS_HOST}', port: '${ODCS_PORT:-5}', database: d"
    source = source_of(keys)
    assert (source.url, source.user, source.password) == ("postgresql://db.invalid:5/d", "reader", "sesame")
    assert source_of(keys, user="other").user == "other"
