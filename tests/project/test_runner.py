import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import rowcall as rc
from rowcall import engines
from rowcall.engines.settings import EngineSettings
from rowcall.jobs import runner
from rowcall.jobs.side_by_side import side_by_side
from tests.servers.services import scripted

ORDERS = """\
data: shop#orders
owner: payments
checks:
  - primary_key: id
  - in_range: {column: amount, at_most: 25, labels: money, owner: finance}
  - in_range: {column: amount, at_most: 15, severity: warn, name: small}
"""


@pytest.fixture(autouse=True)
def suites(project):
    project.write("checks/orders.yaml", ORDERS)
    project.write("checks/crm/customers.yaml", "data: shop#customers\nlabels: [pii]\nchecks: [not_null: email]")


def statuses(ran):
    return {suite["name"]: suite["status"] for suite in ran.json["suites"]}


@pytest.mark.parametrize("arguments", [[], ["rowcall.yaml"], ["."], ["checks"], ["--jobs", "1"]])
def test_a_project_has_one_summary(cli, arguments):
    ran = cli("check", *arguments, "--json")
    assert (ran.status, statuses(ran)) == (1, {"customers": "pass", "orders": "fail"})
    assert len(rc.history("orders", history=".rowcall").runs) == 1


def test_a_broken_suite_stops_no_other(project, cli):
    project.write("checks/bad.yaml", "checks: [")
    project.write("checks/gone.yaml", "data: shop#gone\nchecks: [not_null: id]")
    project.write("checks/twin/orders.yaml", ORDERS)
    ran = cli("check", "--json")
    broken = dict.fromkeys(["bad", "gone", "checks/twin/orders.yaml"], "error")
    assert (ran.status, statuses(ran)) == (2, {"customers": "pass", "orders": "fail", **broken})
    assert "has the same name as checks/orders.yaml" in ran.err


def test_nor_does_a_crash(cli, monkeypatch):
    def run_periods(job, periods, run=runner.run_periods):
        return run(job, periods) if job.suite.name == "orders" else {}["a private value"]

    monkeypatch.setattr(runner, "run_periods", run_periods)
    ran = cli("check", "--json", env={"ROWCALL_DEBUG": ""})
    assert statuses(ran) == {"customers": "error", "orders": "fail"}
    assert "private value" not in ran.output


@pytest.mark.parametrize(
    ("select", "checks"),
    [
        ("customers", {"customers": 1}),
        ("*er*", {"customers": 1, "orders": 3}),
        ("label:pii, label:money", {"customers": 1, "orders": 1}),
        ("owner:payments", {"orders": 2}),
    ],
)
def test_select(cli, select, checks):
    assert {
        each["name"]: len(each["checks"]) for each in cli("check", "--select", select, "--json").json["suites"]
    } == checks


@pytest.mark.parametrize("select", ["orders,custmers", "label:nope", "owner:pii", "team:pii", ""])
def test_a_selector_that_matches_nothing(cli, select):
    ran = cli("check", "--select", select)
    assert ran.status == 2
    assert "--select matches nothing" in ran.err
    assert not Path(".rowcall").exists()


def test_a_suite_that_cannot_be_read_may_have_any_label(project, cli):
    project.write("checks/bad.yaml", "checks: [")
    assert statuses(cli("check", "--select", "label:pii", "--json")) == {"bad": "error", "customers": "pass"}
    assert cli("check", "--select", "customers").status == 0


def test_a_partial_run_ends_no_incident(project, cli):
    with scripted({"/hook": "ok"}) as server:
        project.write("checks/orders.yaml", f"{ORDERS}webhook: {server.url}/hook")
        for day, select in ("01", "orders"), ("01", "owner:payments"), ("02", "owner:payments"), ("03", "orders"):
            last = cli("check", "--date", f"2026-03-{day}", "--select", select, "--json").json["suites"][0]
        assert len(server.posted) == 1
    assert last["checks"][1]["since"] == "2026-03-01"
    runs = rc.history("orders", history=".rowcall").runs
    assert [(run["status"], run["checks"][1]["value"] is None) for run in runs] == [
        ("fail", False),
        ("fail", True),
        ("fail", False),
    ]


def test_row_files_for_each_suite(cli):
    flags = [
        word for kind in ("failed", "warned", "clean") for word in (f"--{kind}-rows", f"out/{{suite}}.{kind}.jsonl")
    ]
    assert cli("check", *flags).status == 1

    def rows(name):
        lines = Path(f"out/{name}.jsonl").read_text().splitlines()
        return [(row["id"], row.get("_failed_rules")) for row in map(json.loads, lines)]

    assert rows("orders.failed") == [(3, ["in_range(amount)"])]
    assert rows("orders.warned") == [(2, ["small"])]
    assert rows("orders.clean") == [(1, None), (2, None)]
    assert rows("customers.failed") == rows("customers.warned") == []
    assert "{suite}" in cli("check", "--failed-rows", "bad.csv").err
    assert rc.check("checks/orders.yaml").warned_rows()["id"].to_pylist() == [2]


def test_a_row_file_never_replaces_the_data_of_another_suite(project, cli):
    project.write("orders.csv", "id\n1\n")
    project.write("checks/other.yaml", "data: ../orders.csv\nchecks: [not_null: id]")
    assert cli("check", "--select", "orders", "--clean-rows", "{suite}.csv").status == 2
    assert Path("orders.csv").read_text() == "id\n1\n"


def test_python(project):
    summary = rc.check_project(env="dev", report="all.html")
    assert (summary.status, summary["orders"].rows, Path("all.html").exists()) == ("pass", 1, True)
    assert [each.name for each in rc.check_project(rc.load_project(), select="label:pii").results] == ["customers"]
    in_memory = rc.Project(
        suites=(rc.load_suite('{"name": "n", "data": "db#orders", "checks": [{"unique": "customer_id"}]}'),),
        connections={"db": {"url": "sqlite:///shop.db"}},
        history="kept",
    )
    assert rc.check_project(in_memory)["n"].status == "fail"
    assert rc.history("n", history="kept").runs[0]["connection"] == "db"


@pytest.mark.parametrize(
    ("memory", "threads", "jobs", "at_once"),
    [("8GB", None, 3, 3), ("600MB", None, None, 2), ("8GB", 2, 8, 2), ("100MB", None, 4, 1)],
)
def test_the_budget_is_shared(memory, threads, jobs, at_once):
    settings, together, used = EngineSettings(memory=memory, threads=threads), threading.Barrier(at_once), set()

    def work(item, share):
        together.wait(30)
        used.add(threading.get_ident())
        assert share.memory_bytes * at_once <= settings.memory_bytes
        assert (share.threads or 0) * at_once <= (threads or 0)
        return item

    assert side_by_side(work, range(12), settings, jobs, "suite") == list(range(12))
    assert len(used) == at_once


def test_ctrl_c_stops_every_suite(project, cli):
    endless = "with recursive t(n) as (select 1 union all select n + 1 from t) select max(n) as n from t"
    for name in "abc":
        project.write(f"checks/{name}.yaml", f"data: {{path: shop, query: '{endless}'}}\nchecks: [not_null: n]")
    command = [sys.executable, "-m", "rowcall", "check", "--jobs", "8", "--memory", "2GB"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not list(Path(".rowcall/orders").rglob("*.json")) and process.poll() is None:
                time.sleep(0.05)
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert not Path(".rowcall/a").exists()


def test_the_next_run_reuses_a_database_unless_it_has_spilled():
    spares, settings = [], EngineSettings(memory="64MB", threads=1)

    def run(rows):
        with engines.reusing(spares), engines.start(settings) as engine:
            assert engine.fetch("select count(*), current_setting('TimeZone') from duckdb_tables()") == [(0, "UTC")]
            engine.materialize(f"select repeat(range::text, 200) from range({rows})")
        return list(spares)

    (first,) = run(1)
    assert run(1) == [first]
    assert run(100_000) == []
    assert len(run(1)) == 1


def test_a_project_runs_on_either_engine(project, cli, engine):
    project.write("rowcall.yaml", "suites: files\nconnections: {lake: raw}")
    project.write("raw/customers.csv", "id\n1\n")
    project.write("files/customers.yaml", "data: lake/customers.csv\nchecks: [not_null: '*']")
    rule = "references: {column: customer_id, to: customers, to_column: id, severity: warn}"
    project.write("files/visits.yaml", f"data: lake/visits\nchecks: [{rule}]")
    ran = cli("check", "--engine", engine, "--warned-rows", "{suite}.jsonl", "--json")
    assert statuses(ran) == {"customers": "pass", "visits": "warn"}
    assert len(Path("visits.jsonl").read_text().splitlines()) == 1


def test_a_dry_run_validates_the_project(project, cli):
    project.write("checks/later.yaml", "data: lake/visits/{date}\nchecks: [row_count: {anomaly: auto}]")
    assert cli("check", "--dry-run").status == cli("check", "--dry-run", "--date", "2026-03-01").status == 0
    project.write("checks/bad.yaml", "checks: [")
    project.write("checks/typo.yaml", "data: shopp#orders\nchecks: [not_null: id]")
    checks = "checks: [not_null: '*_key', not_null: '*id', satisfies: nope > 0]"
    project.write("checks/files.yaml", f"data: lake/visits\n{checks}")
    project.write("checks/table.yaml", f"data: shop#orders\n{checks}")
    ran = cli("check", "--dry-run", "--json")
    wrong = ["not_null(*_key)", "satisfies(nope > 0)"]
    errors = {each["name"]: list(each["errors"]) for each in ran.json["suites"] if each["errors"]}
    assert (ran.status, errors) == (2, {"bad": ["suite"], "typo": ["suite"], "files": wrong, "table": wrong})
    assert 'table: not_null(*_key): no column matches "*_key"' in cli("check", "--dry-run").out
    assert not Path(".rowcall").exists()
