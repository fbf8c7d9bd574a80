"""The recipes of the guide run on real Dagster and real Airflow."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rowcall as rc
from tests.conftest import ROOT
from tests.servers.process import tool_folder

pytestmark = pytest.mark.heavy
GUIDE = (ROOT / "docs/guides/use-an-orchestrator.md").read_text()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    for title, text in re.findall(r'^```\w+ title="(.+)"\n((?s:.*?))^```$', GUIDE, re.M):
        (tmp_path / title).parent.mkdir(exist_ok=True)
        (tmp_path / title).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")
    return tmp_path


@pytest.fixture
def dg(folder):
    return pytest.importorskip("dagster")


def materialized(dg, definitions, **options):
    """The evaluation of each asset check by name, and the names of the assets that were made."""
    run = dg.materialize(definitions, raise_on_error=False, **options)
    made = [event.asset_key.to_user_string() for event in run.get_asset_materialization_events()]
    return {each.check_name: each for each in run.get_asset_check_evaluations()}, made


def with_downstream(dg, checks, value=None, **options):
    from rowcall.dagster import asset_checks

    orders = dg.asset(name="orders")(lambda: value)
    revenue = dg.asset(name="revenue", deps=[orders])(lambda: None)
    return materialized(dg, [orders, revenue, asset_checks(orders, checks, **options)])


def test_the_guide_gives_dagster_each_check_and_a_warning_stops_nothing(dg):
    names = {}
    exec(Path("definitions.py").read_text(), names)
    dg.Definitions.validate_loadable(names["defs"])
    checks, made = materialized(dg, [*names["defs"].assets, *names["defs"].asset_checks])
    assert made == ["orders", "revenue"]
    assert {name: each.severity.value for name, each in checks.items() if not each.passed} == {
        "has_format_email": "WARN",
        "rowcall_orders": "WARN",
    }
    assert checks["primary_key_order_id"].passed
    assert checks["row_count"].metadata["value"].value == 240


def test_a_failure_in_the_frame_that_an_asset_returns_stops_the_next_asset(dg):
    import pyarrow as pa

    suite = [rc.not_null("a"), rc.in_range("a", at_least=0), rc.in_range("a", at_most=5)]
    checks, made = with_downstream(dg, suite, pa.table({"a": [1, 2, 9]}))
    assert made == ["orders"]
    assert checks["not_null_a"].passed
    assert (checks["in_range_a"].passed, checks["in_range_a"].severity.value) == (False, "ERROR")
    assert checks["in_range_a"].description == "1 of 3 rows is above 5"
    assert with_downstream(dg, suite, pa.table({"a": [9]}), blocking=False)[1] == ["orders", "revenue"]


def test_a_source_that_cannot_be_read_passes_no_asset_check(dg):
    checks, made = with_downstream(dg, [rc.not_null("a")], data="missing.csv")
    assert made == ["orders"]
    assert [each.passed for each in checks.values()] == [False, False]
    assert "missing.csv" in checks["not_null_a"].description


def test_checks_with_no_name_of_their_own_count_towards_the_whole(dg):
    Path("t.csv").write_text("a_id,b c,b-c\n,1,1\n2,2,2\n")
    suite = [rc.not_null("*_id"), rc.not_null("b c"), rc.not_null("b-c")]
    checks, made = with_downstream(dg, suite, data="t.csv", name="t")
    assert {name: each.passed for name, each in checks.items()} == {
        "rowcall_t": False,
        "not_null_b_c": True,
        "not_null_b_c_2": True,
    }
    assert made == ["orders"]


@pytest.mark.parametrize(("key", "passed"), [("2026-03-01", True), ("2026-03-02", False)])
def test_a_partition_is_the_date_that_is_checked(dg, key, passed):
    from rowcall.dagster import asset_checks

    Path("t.csv").write_text("day,a\n2026-03-01,1\n2026-03-02,\n")
    orders = dg.asset(name="orders", partitions_def=dg.DailyPartitionsDefinition("2026-03-01"))(lambda: None)
    checks = asset_checks(orders, [rc.not_null("a")], data={"path": "t.csv", "date_column": "day"})
    assert materialized(dg, [orders, checks], partition_key=key)[0]["not_null_a"].passed == passed


RUN_THE_DAG = """
from datetime import UTC, datetime
from airflow.utils.db import initdb
from dags.orders import dag

initdb()
for logical_date, run_after in [(1, 9), (None, 1), (None, 2)]:
    days = [day and datetime(2026, 3, day, 6, tzinfo=UTC) for day in (logical_date, run_after)]
    run = dag.test(logical_date=days[0], run_after=days[1])
    assert run.logical_date == days[0]
    print("states:", *(f"{each.task_id}={each.state}" for each in run.get_task_instances()))
"""


def test_airflow_checks_the_day_of_a_run_with_or_without_a_logical_date(folder):
    python = tool_folder("airflow") / "bin/python"
    if not python.exists():
        pytest.skip("Airflow is not installed")
    Path("t.csv").write_text("day,a\n2026-03-01,1\n2026-03-02,\n")
    Path("orders.yaml").write_text("data: {path: t.csv, date_column: day}\nchecks:\n  - not_null: a\n")
    environment = os.environ | {
        "AIRFLOW_HOME": str(folder),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "SCARF_ANALYTICS": "false",
        "CHECKS_FOLDER": str(folder),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    ran = subprocess.run([python, "-c", RUN_THE_DAG], env=environment, capture_output=True, text=True)
    # Airflow exits with 0 whatever becomes of the tasks, so only their states tell.
    states = [dict(each.split("=") for each in line.split()) for line in re.findall("^states: (.*)", ran.stdout, re.M)]
    passed = {"load": "success", "check": "success", "publish": "success"}
    assert states == [passed, passed, passed | {"check": "failed", "publish": "upstream_failed"}], (
        ran.stdout + ran.stderr
    )
    assert sorted(os.listdir("reports")) == ["orders-2026-03-01.html", "orders-2026-03-02.html"]
