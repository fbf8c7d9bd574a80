import os
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from jsonschema import Draft202012Validator

import rowcall as rc
from rowcall.jobs.options import Options
from rowcall.sources.source import Source
from tests.conftest import ROOT


def test_every_command_takes_a_connection(project, cli):
    assert cli("check", "checks/orders.yaml", "--json").json["rows"] == 3
    assert cli("check", "checks/orders.yaml", "--data", "shop#customers", "--json").json["rows"] == 2
    assert cli("profile", "shop#orders", "--json").json["rows"] == 3
    assert cli("profile", "shop", "--table", "orders", "--env", "dev", "--json").json["rows"] == 1
    assert cli("profile", "lake/visits", "--json").json["rows"] == 2
    assert cli("compare", "shop#orders", "sqlite:///shop.db#orders").status == 0
    assert cli("compare", "shop#orders", "sqlite:///shop.db#orders", "--env", "dev").status == 1
    assert rc.check("lake/visits", rc.references("customer_id", to="shop#customers", to_columns="id")).status == "pass"


def test_a_dated_path(project, cli):
    project.write("checks/visits.yaml", "data: lake/visits/{date}\nchecks: [not_null: id]")
    assert cli("check", "checks/visits.yaml", "--date", "2026-03-01", "--json").json["rows"] == 2
    assert cli("check", "checks/visits.yaml", "--date", "2026-03-02").status == 1


def test_the_project_is_found_from_below_and_from_its_suite(project, cli, monkeypatch, tmp_path_factory):
    monkeypatch.chdir("checks")
    assert cli("check", "orders.yaml", "--date", "2026-03-01").status == 0
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert cli("check", cli.folder / "checks/orders.yaml", "--date", "2026-03-02").status == 0
    assert len(rc.history("orders", history=cli.folder / ".rowcall").runs) == 2


def test_each_environment_has_its_own_history(project, cli):
    assert cli("check", "checks/orders.yaml", "--json").json["rows"] == 3
    assert cli("check", "checks/orders.yaml", "--json", env={"ROWCALL_ENV": "dev"}).json["environment"] == "dev"
    assert [run["rows"] for run in rc.history("checks/orders.yaml").runs] == [3]
    assert [run["rows"] for run in rc.history(rc.load_suite("checks/orders.yaml", env="dev")).runs] == [1]
    cli("check", "checks/orders.yaml", "--env", "dev", "--history", "other")
    assert os.listdir("other") == ["env=dev"]


def test_a_failover_changes_neither_the_series_nor_a_check(project, cli):
    rule = "references: {column: amount, to: 'shop#customers', to_column: id}"
    project.write("checks/orders.yaml", f"data: shop#orders\nchecks:\n  - {rule}")
    cli("check", "checks/orders.yaml", "--date", "2026-03-01")
    shutil.move("shop.db", "raw/standby.db")
    project.write("rowcall.yaml", "history: .rowcall\nconnections: {shop: 'sqlite:///raw/standby.db'}")
    for day in ("2026-03-01", "2026-03-02"):
        result = cli("check", "checks/orders.yaml", "--date", day, "--json").json
        assert (result["checks"][0]["since"], result.get("notes")) == ("2026-03-01", None)


def test_a_folder_with_the_name_of_a_connection(project, cli):
    project.write("lake/visits/part.csv", "id\n1\n")
    assert "could be in the connection lake or in the folder lake" in cli("profile", "lake/visits").err
    assert cli("profile", "./lake/visits", "--json").json["rows"] == 1
    project.write("rowcall.yaml", "connections: {lake: lake}\nenvironments: {dev: {connections: {lake: raw}}}")
    assert cli("profile", "lake/visits", "--json").json["rows"] == 1
    assert cli("profile", "lake/visits", "--json", "--env", "dev").json["rows"] == 2


@pytest.mark.parametrize(
    ("own", "login"),
    [
        ("{url: 'postgresql://db1/dev'}", ("checker", "s3cret")),
        ("'postgresql://db2/dev'", (None, None)),
        ("'postgresql://me:mine@db1/dev'", (None, None)),
        ("{user: other}", ("other", "s3cret")),
    ],
)
def test_an_environment_keeps_the_login_only_on_the_same_server(project, own, login):
    shop = "{url: 'postgresql://db1/shop', user: checker, password: s3cret, timezone: CET}"
    project.write(
        "rowcall.yaml", f"connections: {{shop: {shop}}}\nenvironments: {{dev: {{connections: {{shop: {own}}}}}}}"
    )
    source = rc.load_project(env="dev").resolve(Source(path="shop#orders"))
    assert (source.user, source.password, source.table, source.timezone) == (*login, "orders", "CET")


def test_a_variable_is_needed_only_where_it_is_used(project, cli):
    project.write(
        "rowcall.yaml",
        "history: ${NO_HISTORY}\nconnections:\n  shop: sqlite:///${NO_DATABASE}\n  other: ${NO_OTHER}\n"
        "environments: {dev: {history: mine, connections: {shop: 'sqlite:///dev.db'}}, prod: {history: '${NO_PROD}'}}",
    )
    assert cli("check", "checks/orders.yaml", "--env", "dev").status == 0
    assert os.listdir("mine") == ["orders"]
    ran = cli("check", "checks/orders.yaml", env={"NO_HISTORY": "h"})
    assert "rowcall.yaml:3: connection shop: the environment variable NO_DATABASE is not set" in ran.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("conections: {}", 'rowcall.yaml:1: unknown project key "conections". Did you mean'),
        ("- checks", "a project is a mapping"),
        ("connections:\n  shop: {url: x, pasword: y}", "rowcall.yaml:2: unknown connection option"),
        ("connections:\n  shop:", 'the connection "shop" needs'),
        ("connections: {a.b: x}", '"a.b" cannot be a name'),
        ("connections: {shop: 'sqlite:///shop.db#orders'}", "names no table"),
        ("connections: {shop: raw}", "is a folder: write shop/orders"),
        ("environments: {dev: {histroy: x}}", "histroy"),
        ("jobs: 0", "at least 1"),
    ],
)
def test_a_wrong_project_file(project, cli, text, message):
    project.write("rowcall.yaml", text)
    ran = cli("check", "checks/orders.yaml")
    assert ran.status == 2
    assert message in ran.err


def test_an_unknown_environment(project, cli):
    assert 'no environment "prod"' in cli("check", "checks/orders.yaml", "--env", "prod").err
    os.remove("rowcall.yaml")
    assert "there is no project" in cli("check", "checks/orders.yaml", "--env", "dev").err


def test_suites_that_stand_alone(project, cli):
    project.write("alone.yaml", "data: raw/visits\nchecks: [not_null: id]")
    assert cli("check", "alone.yaml", env={"ROWCALL_ENV": "dev"}).status == 0
    shutil.move("alone.yaml", "rowcall.yaml")  # a suite may have that name
    assert cli("check", "rowcall.yaml", "--json").json["rows"] == 2
    assert not os.path.exists(".rowcall")


def test_owners_descriptions_and_labels(project, cli):
    project.write(
        "checks/orders.yaml",
        "data: shop#orders\nowner: payments\ndescription: All orders\nlabels: core\nchecks:\n  - primary_key: id\n"
        "  - not_null: {column: amount, owner: finance, labels: [money], description: Billed monthly}",
    )
    for result in (cli("check", "checks/orders.yaml", "--json").json, rc.history("checks/orders.yaml").runs[0]):
        assert [(each["owner"], each["labels"], each.get("description")) for each in (result, *result["checks"])] == [
            ("payments", ["core"], "All orders"),
            ("payments", ["core"], None),
            ("finance", ["core", "money"], "Billed monthly"),
        ]
    assert rc.not_null("id", owner="finance", labels="pii").identity == rc.not_null("id").identity


def test_a_series_carries_on_when_its_suite_joins_a_project(project, cli):
    checks = "checks: [in_range: {column: amount, at_most: 1}]"
    project.write("orders.yaml", f"data: sqlite:///shop.db#orders\nhistory: .rowcall\n{checks}")
    project.write("checks/orders.yaml", f"data: shop#orders\n{checks}")
    cli("check", "orders.yaml", "--date", "2026-03-01")
    for day in ("02", "03"):
        result = cli("check", "checks/orders.yaml", "--date", f"2026-03-{day}", "--json").json
        assert (result["checks"][0]["since"], result.get("notes")) == ("2026-03-01", None)
    assert len(result["trends"]["in_range(amount)"]) == 3


@pytest.mark.parametrize("report", ["r.html", "r.md", "r.csv", "r.xml"])
@pytest.mark.parametrize("suites", [[], ["checks/orders.yaml"]])
def test_reports_say_whose_a_check_is(project, cli, report, suites):
    check = "max: {column: id, below: 0, owner: finance, labels: money, description: Billed monthly}"
    project.write("checks/orders.yaml", f"data: shop#orders\nowner: payments\nchecks: [unique: id, {check}]")
    ran = cli("check", *suites, "--report", report)
    assert all(word in (cli.folder / report).read_text() for word in ("payments", "finance", "money", "Billed monthly"))
    assert all(word in ran.out for word in ("[payments]", "[finance]", "Billed monthly"))


def test_the_json_schema_covers_projects(cli):
    validator = Draft202012Validator(cli("schema").json)
    for file in (ROOT / "examples" / "project").rglob("*.yaml"):
        validator.validate(yaml.safe_load(file.read_text()))
    validator.validate({"checks": [{"include": "a.yaml"}]})
    wrong = [
        {"connections": {"a": {"pasword": "x"}}},
        {"environments": {"a": {"suites": "x"}}},
        {"jobs": 2, "owner": "a"},
    ]
    assert not any(map(validator.is_valid, wrong))


def test_a_login_stays_with_its_connection(project):
    project.write("rowcall.yaml", "connections: {a: {url: 'postgresql://a/x', password: pw}, b: 'postgresql://b/x'}")
    own = Options().source("a#orders")
    assert [Options().source(other, own).password for other in (None, "b", "postgresql://c/x")] == ["pw", None, None]


def test_convert_and_tally_take_a_connection(project, cli):
    project.write("rules.dqdl", 'Rules = [IsComplete "id"]')
    assert cli("convert", "rules.dqdl", "--data", "shop#orders", "-o", "checks/rules.yaml").status == 0
    assert rc.check("checks/rules.yaml").rows == 3
    os.makedirs("raw/calls/2026/03/01")
    pq.write_table(
        pa.table({"identifier": [7], "response": ["Success"], "latency": [1]}), "raw/calls/2026/03/01/a.parquet"
    )
    assert len(rc.tally("lake", "calls", "2026-03-01", "2026-03-01").rows) == 1
