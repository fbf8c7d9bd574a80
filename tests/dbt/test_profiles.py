"""From a dbt profile to a connection. The warehouses' URLs are only parsed here."""

import base64
import json

import pytest

import rowcall as rc
from rowcall.sources.databases.address import address_of
from rowcall.suite.project_suites import project_suites
from tests.dbt.real_dbt import postgres_target, write
from tests.servers.process import free_port

SECRET = "s3cr#t/@${x} &é"
AT = {"host": "127.0.0.1", "port": 1, "user": "me"}


def address(folder, env=None):
    (listed,) = project_suites(rc.load_project(folder, env))
    assert not listed.error, listed.error
    return address_of(listed.suite.data)


def use(project, target):
    project.outputs["dev"] = target
    project.nodes["model.shop.orders"]["config"] = {"schema": "own"}
    return project.save()


@pytest.mark.parametrize(
    ("target", "scheme", "database", "options"),
    [
        (
            {"type": "postgres", **AT, "pass": SECRET, "database": "a b", "sslmode": "verify-full", "role": "r 1"},
            "postgresql",
            "a b",
            {"sslmode": "verify-full", "options": r"-c role=r\ 1"},
        ),
        (
            {"type": "mysql", "server": "127.0.0.1", "username": "me", "password": SECRET, "schema": "s"},
            "mysql",
            "s",
            {},
        ),
        (
            {"type": "clickhouse", **AT, "password": SECRET, "schema": "s", "secure": True},
            "clickhouse",
            "s",
            {"secure": "True"},
        ),
        (
            {
                "type": "trino",
                **AT,
                "method": "jwt",
                "jwt_token": SECRET,
                "catalog": "c",
                "schema": "s",
                "cert": "ca.pem",
            },
            "trino",
            "c/s",
            {"access_token": SECRET, "verify": "ca.pem"},
        ),
        (
            {
                "type": "snowflake",
                **AT,
                "account": "a",
                "database": "d",
                "schema": "s",
                "warehouse": "w",
                "private_key_path": "k.p8",
                "private_key_passphrase": SECRET,
            },
            "snowflake",
            "d/s",
            {"account": "a", "warehouse": "w", "private_key_file": "k.p8", "private_key_file_pwd": SECRET},
        ),
        (
            {"type": "bigquery", "project": "p", "dataset": "d", "keyfile_json": {"private_key": SECRET}},
            "bigquery",
            "d",
            {"credentials_base64": base64.b64encode(json.dumps({"private_key": SECRET}).encode()).decode()},
        ),
        (
            {"type": "databricks", **AT, "token": SECRET, "http_path": "/sql/1", "catalog": "c"},
            "databricks",
            None,
            {"http_path": "/sql/1", "catalog": "c"},
        ),
        (
            {"type": "spark", **AT, "method": "thrift", "schema": "s", "password": SECRET},
            "impala",
            "s",
            {"auth_mechanism": "PLAIN"},
        ),
        (
            {"type": "sqlserver", **AT, "password": SECRET, "database": "d"},
            "mssql+mssqlpython",
            "d",
            {"Encrypt": "yes", "TrustServerCertificate": "no"},
        ),
        ({"type": "oracle", **AT, "password": SECRET, "service": "x"}, "oracle+oracledb", None, {"service_name": "x"}),
    ],
)
def test_each_adapter_gives_a_connection_and_a_conversion_with_no_secret(
    project, cli, target, scheme, database, options
):
    found = address(use(project, target))
    assert (found.scheme, found.database, dict(found.options)) == (scheme, database, options)
    assert found.password == (SECRET if target.keys() & {"password", "pass", "token"} else None)
    assert "s3cr" not in found.shown
    ran = cli("convert", "shop", "-o", "out")
    written = (cli.folder / "out/rowcall.yaml").read_text()
    assert (ran.status, "set ROWCALL_" in ran.err, "${ROWCALL_" in written) == (0, True, True)
    assert "s3cr" not in written + ran.err + ran.out
    assert options.get("credentials_base64", SECRET)[:20] not in written


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ({"type": "athena"}, 'the type "athena", which rowcall cannot connect to. It knows bigquery'),
        ({"type": "duckdb"}, "needs the path of a local database file"),
        ({"type": "duckdb", "path": "md:shop?motherduck_token=s3cr"}, "needs the path of a local database file"),
        ({"type": "duckdb", "path": "a.db", "settings": {"default_collation": "nocase"}}, "sets default_collation"),
        ({"type": "postgres"}, 'needs "host"'),
        ({"type": "postgres", **AT, "password": "{{ env_var('NOT_SET') }}"}, "variable NOT_SET, which is not set"),
        ({"type": "postgres", **AT, "password": "s3cr{{ t"}, '"password" of the target dev in'),
        (
            {"type": "bigquery", "impersonate_service_account": "s3cr"},
            'cannot connect with the "impersonate_service_account"',
        ),
    ],
)
def test_a_target_that_cannot_be_used_gets_a_clear_error(project, cli, target, reason):
    ran = cli("check", use(project, target))
    assert (ran.status, reason in " ".join(ran.err.split()), "s3cr" in ran.err) == (2, True, False), ran.err


def test_a_missing_or_broken_profile_gets_a_clear_error(project, cli):
    file = project.save() / "profiles.yml"
    assert 'has no target "prod". It has dev' in cli("check", "shop", "--env", "prod").err
    file.write_text("other: {}")
    assert 'has no profile "shop". It has other' in cli("check", "shop").err
    file.write_text("shop:\n  password: s3cr: [\n")
    assert cli("check", "shop").err.endswith("profiles.yml:2: this is not valid YAML\n")
    file.unlink()
    assert "Set DBT_PROFILES_DIR" in cli("check", "shop").err


def test_the_profile_is_looked_for_where_dbt_looks(project, tmp_path, monkeypatch):
    (project.save() / "profiles.yml").unlink()
    (tmp_path / "working").mkdir()
    monkeypatch.chdir(tmp_path / "working")
    for place in ("home/.dbt", "working", "shop", "named"):
        outputs = {"dev": {"type": "duckdb", "path": f"{place}.db"}}
        write(tmp_path / place, {"profiles.yml": {"shop": {"target": "dev", "outputs": outputs}}})
        if place == "named":
            monkeypatch.setenv("DBT_PROFILES_DIR", str(tmp_path / place))
        assert address(project.folder).database == str(project.folder / f"{place}.db")


def test_variables_are_filled_in_and_stay_variables_in_a_conversion(project, cli, monkeypatch):
    target = {
        "type": "postgres",
        "host": "{{ env_var('DB_HOST', '127.0.0.1') }}",
        "dbname": "shop_{{ env_var('STAGE') }}",
    }
    target |= {"port": "{{ env_var('DB_PORT', 5) | int }}", "password": "{{ env_var('DBT_ENV_SECRET_PW', 's3cr') }}"}
    project.outputs["prod"] = target | {"user": "{{ 'ro' if env_var('STAGE') == 'live' else 'rw' }}"}
    use(project, {"type": "postgres", "host": "{{ env_var('ONLY_IN_DEV') }}"})
    for name, value in {"STAGE": "live", "DB_PORT": "9", "DBT_ENV_SECRET_PW": SECRET, "DBT_TARGET": "prod"}.items():
        monkeypatch.setenv(name, value)
    assert cli("convert", "shop", "-o", "out").status == 0
    for folder in ("shop", "out"):
        found = address(folder)
        assert (found.hosts, found.database, found.user, found.password) == (
            (("127.0.0.1", 9),),
            "shop_live",
            "ro",
            SECRET,
        )
    written = (cli.folder / "out/rowcall.yaml").read_text()
    assert ("${DB_HOST:-127.0.0.1}:${DB_PORT:-5}/shop_${STAGE}" in written, "s3cr" in written) == (True, False)


@pytest.mark.server
@pytest.mark.parametrize(
    "fault", [{}, {"password": SECRET}, {"port": None}, {"user": "{{ env_var('DBT_ENV_SECRET_U') }}"}]
)
def test_secrets_are_in_no_output(project, postgres, cli, fault):
    postgres.run("CREATE TABLE IF NOT EXISTS dbt_orders AS SELECT NULL::int AS id")
    project.nodes["model.shop.orders"]["relation_name"] = '"dq"."public"."dbt_orders"'
    use(project, postgres_target(postgres, "public") | fault | ({"port": free_port()} if "port" in fault else {}))
    flags = ["--history", "history", "--report", "r.html", "--report", "r.xml", "--report", "r.json"]
    ran = cli("check", "shop", *flags, env={"DBT_ENV_SECRET_U": "s3cr"})
    assert ran.status == (2 if fault else 1)
    files = [
        file for file in cli.folder.rglob("*") if file.is_file() and "shop" not in file.relative_to(cli.folder).parts
    ]
    shown = ran.out + ran.err + "".join(file.read_text() for file in files)
    assert len(files) >= 4
    assert ("s3cr" in shown, postgres.password in shown) == (False, False)
