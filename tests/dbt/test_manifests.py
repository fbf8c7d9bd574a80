"""What rowcall makes of a manifest, and what it refuses."""

import copy
import hashlib
import json
import os
import random
import subprocess
import sys
import time

import pyarrow as pa
import pytest

import rowcall as rc
from tests.dbt.real_dbt import our_verdicts, write


def verdicts(project, **options):
    return our_verdicts(rc.check_project(project.save(), **options).to_dict())


def test_the_command_runs_a_folder_or_the_working_folder(project, cli, monkeypatch):
    project.save()
    ran = cli("check", "shop")
    assert (ran.status, "ids: 1 row is null" in ran.out) == (1, True)
    monkeypatch.chdir(project.folder)
    assert cli("check").out == cli("check", "dbt_project.yml").out == ran.out


@pytest.mark.parametrize(
    ("metadata", "reason"),
    [
        ({"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v13.json"}, "version 13, which is newer"),
        ({"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v4.json"}, "version 4, which is older"),
        ({"dbt_schema_version": "https://schemas.getdbt.com/dbt/catalog/v1.json"}, "is not a manifest"),
        ({"project_name": "other"}, "is stale: it is of the project other"),
        ({"adapter_type": "postgres"}, "is stale: it was made for postgres"),
    ],
)
def test_another_manifest_is_refused(project, cli, metadata, reason):
    project.metadata |= metadata
    ran = cli("check", project.save())
    assert (ran.status, reason in ran.err) == (2, True), ran.err


def test_a_missing_or_cut_manifest_says_how_to_make_one(project):
    manifest = project.save() / "target/manifest.json"
    manifest.write_text(manifest.read_text()[:99])
    with pytest.raises(rc.SuiteError, match=r"not valid JSON.*dbt compile"):
        rc.load_project(project.folder)
    manifest.unlink()
    with pytest.raises(rc.SuiteError, match=r"there is no .*manifest.json.*dbt compile"):
        rc.load_project(project.folder)


@pytest.mark.parametrize("file", ["tests/new.sql", "models/schema.yml", "macros/deep/m.sql", "dbt_project.yml"])
def test_a_file_that_is_newer_than_the_manifest_makes_it_stale(project, file):
    write(project.save(), {file: "name: shop\nprofile: shop\n# edited"})
    os.utime(project.folder / file, (time.time() + 5,) * 2)
    with pytest.raises(rc.SuiteError, match=f"is stale: .*{file} has changed"):
        rc.load_project(project.folder)


def test_a_model_is_known_by_its_checksum_whatever_its_time(project):
    checksum = {"name": "sha256", "checksum": hashlib.sha256(b"select 1").hexdigest()}
    project.nodes["model.shop.orders"] |= {"original_file_path": "models/orders.sql", "checksum": checksum}
    model = project.save({"models/orders.sql": "select 1\n"}) / "models/orders.sql"
    os.utime(model, (time.time() + 5,) * 2)
    rc.load_project(project.folder)
    model.write_text("select 2")
    os.utime(model, (0, 0))
    with pytest.raises(rc.SuiteError, match=r"orders\.sql has changed"):
        rc.load_project(project.folder)
    model.unlink()
    with pytest.raises(rc.SuiteError, match=r"orders\.sql is gone"):
        rc.load_project(project.folder)


def test_a_manifest_of_another_target_is_stale(project):
    project.outputs["prod"] = project.outputs["dev"] | {"schema": "live"}
    with pytest.raises(rc.SuiteError, match=r"another target than prod.*dbt compile --target prod"):
        rc.load_project(project.save(), env="prod")
    project.nodes["model.shop.orders"]["database"] = "shop"
    project.outputs["prod"] = project.outputs["dev"] | {"database": "live"}
    with pytest.raises(rc.SuiteError, match="another target than prod"):
        rc.load_project(project.save(), env="prod")
    del project.outputs["prod"]["database"]
    project.macro("shop", "generate_schema_name")
    project.metadata["invocation_id"] = "x"
    for named, env in [("prod", "dev"), (None, "prod")]:
        results = {"metadata": {"invocation_id": "x"}, "args": {"target": named}}
        project.save({"target/run_results.json": json.dumps(results)})
        assert rc.load_project(project.folder, env=named).env == (named or "dev")
        with pytest.raises(rc.SuiteError, match=f"another target than {env}"):
            rc.load_project(project.folder, env=env)


@pytest.mark.parametrize(
    ("package", "macro", "is_replaced"),
    [
        ("shop", "test_unique", True),
        ("shop", "default__test_unique", True),
        ("shop", "get_where_subquery", True),
        ("shop", "ref", True),
        ("shim", "duckdb__test_unique", True),
        ("dbt_duckdb", "duckdb__test_unique", True),
        ("unrelated", "test_unique", False),
        ("shop", "test_unique_where", False),
    ],
)
def test_a_replaced_macro_means_the_compiled_sql(project, package, macro, is_replaced):
    project.project["dispatch"] = [{"macro_namespace": "dbt", "search_order": ["shim", "dbt"]}]
    project.metadata["adapter_type"] = "duckdb"
    project.test("unique", "it", compiled='select * from "shop"."main"."orders"', column_name="id")
    project.macro(package, macro)
    assert verdicts(project)["it"] == ("fail", 3 if is_replaced else 1)


def test_compiled_sql_wins_if_it_reads_another_table_or_has_an_unknown_argument(project):
    project.test("unique", "deferred", compiled="select * from range(7)", column_name="id")
    compiled = 'select * from "shop"."main"."orders" -- all; of them'
    project.test("dbt_utils.at_least_one", "grouped", compiled=compiled, column_name="id", group_by_columns=["email"])
    assert verdicts(project) == {"deferred": ("fail", 7), "grouped": ("fail", 3), "ids": ("fail", 1)}


@pytest.mark.parametrize("macro", ["default__get_test_sql", "materialization_test_default"])
def test_a_project_that_runs_tests_in_its_own_way_is_refused(project, macro):
    project.macro("shop", macro)
    with pytest.raises(rc.SuiteError, match="only dbt can tell"):
        rc.load_project(project.save())


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ({}, "warn"),
        ({"warn_error": True}, "fail"),
        ({"warn_error_options": {"error": "all"}}, "fail"),
        ({"warn_error_options": {"error": "all", "warn": ["LogTestResult"]}}, "warn"),
    ],
)
def test_a_warning_fails_where_the_project_says_so(project, flags, status):
    project.project["flags"] = flags
    project.test("not_null", "ids", {"severity": "WARN"}, column_name="id")
    project.test("not_null", "few", {"error_if": ">5"}, column_name="id")
    assert verdicts(project) == {"ids": (status, 1), "few": (status, 1)}


def test_an_uncompiled_test_is_in_error_and_cannot_be_converted(project, cli):
    project.test("own_test", "own")
    assert verdicts(project) == {"own": ("error", None), "ids": ("fail", 1)}
    ran = cli("convert", "shop", "-o", "out")
    assert (ran.status, "own: " in ran.err, "dbt compile" in ran.err) == (2, True, True)
    assert not (cli.folder / "out").exists()


def test_a_conversion_replaces_only_its_own_unedited_files(project, cli):
    project.test("accepted_values", "odd", column_name="email", values=["${HOME}", "null", "it''s", "a\nb"])
    expected = verdicts(project)
    assert cli("convert", "shop").status == 2
    assert cli("convert", "shop", "-o", "out").status == cli("convert", "shop", "-o", "out").status == 0
    assert our_verdicts(rc.check_project("out").to_dict()) == expected
    suite = cli.folder / "out/checks/orders.yaml"
    suite.write_text(edited := suite.read_text() + "  - row_count: {at_least: 1}\n")
    assert (cli("convert", "shop", "-o", "out").status, suite.read_text()) == (2, edited)
    assert cli("convert", "shop", "-o", "out", "--force").status == 0


def test_a_test_keeps_its_history_when_its_threshold_changes(project, tmp_path):
    rc.check_project(project.save(), history=tmp_path / "history", date="2026-03-01")
    project.test("not_null", "ids", {"error_if": ">0"}, column_name="id")
    summary = rc.check_project(project.save(), history=tmp_path / "history", date="2026-03-02")
    assert summary.to_dict()["suites"][0]["checks"][0]["since"] == "2026-03-01"


def test_private_values_are_in_no_example(project):
    project.test("own", "renamed", compiled="select upper(substr(email, 1, 9)) as x from orders")
    project.save()
    assert "A@EXAMPLE" in rc.check_project(project.folder, show_values=True).to_json()
    assert "A@EXAMPLE" not in rc.check_project(project.folder, private=["email"]).to_json()


def test_options_that_dbts_tests_cannot_honour_are_refused(project, cli):
    project.save()
    assert "cannot write row files" in (ran := cli("check", "shop", "--clean-rows", "clean.csv")).out + ran.err
    (result,) = rc.check(pa.table({"id": [1]}), rc.dbt_test("unique", columns="id")).checks
    assert (result.status, "inside a database" in result.message) == ("error", True)
    with pytest.raises(rc.SuiteError, match='needs "values"'):
        rc.check("t.csv", rc.dbt_test("accepted_values", columns="id"))


def test_the_tests_of_a_table_share_one_query(project):
    del project.nodes["test.shop.ids"]
    for number in range(40):
        project.test(
            "not_null", f"n{number}", {"where": f"id > {number}"} if number < 20 else {}, column_name=str(number)
        )
    project.test("own", "own", compiled="select 1 where false")
    (suite,) = rc.check_project(project.save()).to_dict()["suites"]
    assert (suite["status"], suite["rows"], suite["database"]["queries"]) == ("pass", 3, 1)


def test_damaged_files_give_a_clear_error(project):
    """Any part of the three files is replaced by a value of another type."""
    project.test(
        "relationships", "parent", {"limit": 5, "where": "id > 0"}, column_name="id", to="ref('orders')", field="id"
    )
    project.project |= {"flags": {"warn_error_options": {"error": []}}, "model-paths": ["models"], "dispatch": []}
    project.outputs["dev"] |= {"settings": {"threads": 1}}
    profiles = {"shop": {"target": "dev", "outputs": project.outputs}}
    originals = {"dbt_project.yml": project.project, "profiles.yml": profiles, "target/manifest.json": project.manifest}
    chance, refused = random.Random(1), 0
    project.save()
    for _ in range(150):
        files = copy.deepcopy(originals)
        holder, key = files, chance.choice(list(files))
        while isinstance(holder[key], dict) and holder[key] and chance.random() < 0.85:
            holder, key = holder[key], chance.choice(list(holder[key]))
        holder[key] = chance.choice([None, 7, "", "{{", "{{ 1 / 0 }}", [], [[1]], {}, {"a": 1}, "\0"])
        write(project.folder, {name: json.dumps(content) for name, content in files.items()})
        try:
            rc.load_project(project.folder)
        except rc.SuiteError:
            refused += 1
    assert 40 < refused < 140


def test_duckdb_has_the_machines_time_zone_as_it_does_for_dbt(project):
    late = "cast(timestamptz '2026-03-01 20:00:00+00' as date) = date '2026-03-02'"
    project.test("not_null", "ids", {"where": late}, column_name="id")
    command = [sys.executable, "-m", "rowcall", "check", project.save()]
    runs = (
        subprocess.run(command, env=os.environ | {"TZ": zone}, capture_output=True) for zone in ("UTC", "Asia/Tokyo")
    )
    assert [run.returncode for run in runs] == [0, 1]
