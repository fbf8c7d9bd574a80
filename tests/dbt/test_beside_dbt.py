"""The real dbt and rowcall run the same project, on PostgreSQL and on DuckDB."""

import json
import shutil

import pytest

import rowcall as rc
from tests.dbt.real_dbt import dbt_verdicts, our_verdicts, postgres_target, run_dbt, write
from tests.dbt.shop import shop_files
from tests.servers.process import tool_folder

pytestmark = [pytest.mark.heavy, pytest.mark.server, pytest.mark.xdist_group("dbt")]


@pytest.fixture(scope="module", params=["postgres", "duckdb"])
def shop(request, tmp_path_factory):
    if not tool_folder("dbt").exists():
        pytest.skip("dbt is not installed")
    folder = tmp_path_factory.mktemp("shop")
    if request.param == "duckdb":
        files = shop_files({"type": "duckdb", "path": "shop.duckdb"}, "collate nocase")
    else:
        server = request.getfixturevalue("postgres")
        blind = "(provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
        server.run(f"CREATE COLLATION IF NOT EXISTS public.dbt_blind {blind}")
        files = shop_files(postgres_target(server, "dbt_shop"), "collate public.dbt_blind")
    write(folder, files)
    run_dbt(folder, "run", "source freshness", "test")
    return folder


@pytest.fixture(scope="module")
def document(shop):
    return rc.check_project(shop).to_dict()


def checks_of(document):
    return {check["name"]: check for suite in document["suites"] for check in suite["checks"]}


def test_each_test_has_dbts_status_and_number_of_failures(shop, document):
    expected = dbt_verdicts(shop)
    assert our_verdicts(document) == expected
    assert len(expected) > 160
    assert {status for status, _ in expected.values()} == {"pass", "warn", "fail", "error"}
    assert expected["unique_faulty_id"] == ("fail", 2)
    assert expected["unique_faulty_code"] == ("fail", 1)  # only because the collation ignores case


def test_known_tests_need_no_compiled_sql_and_the_others_say_so(shop, tmp_path):
    folder = shutil.copytree(shop, tmp_path / "shop")
    manifest = json.loads((folder / "target/manifest.json").read_text())
    for node in manifest["nodes"].values():
        node.pop("compiled_code", None)
    (folder / "target/manifest.json").write_text(json.dumps(manifest))
    document = rc.check_project(folder, no_segments=True).to_dict()
    others = {name for name, check in checks_of(document).items() if "Run: dbt compile" in check["message"]}
    each_table = ("from_var_{}", "listed_twice_{}", "positive_{}_amount")
    assert others == {"unknown_customers", "no_table", "not_null_recent_id"} | {
        name.format(table) for name in each_table for table in ("clean", "faulty", "empty")
    }
    assert our_verdicts(document) == dbt_verdicts(shop) | dict.fromkeys(others, ("error", None))


def test_failures_have_examples_and_segments(document):
    checks = checks_of(document)
    assert sorted(checks["unique_faulty_id"]["examples"]) == [7, 8]
    assert [checks["unique_faulty_id"][key] for key in ("failures", "failed", "tested")] == [2, 5, 400]
    (one_value,) = (check for name, check in checks.items() if name.startswith("accepted_values_faulty_customer_id"))
    assert (one_value["failures"], one_value["segments"][0]["failed"]) == (1, 50)
    assert checks["unique_faulty_email"]["examples"] == ["*****@*******.***"]
    assert set(checks["positive_faulty_amount"]["examples"][0]) == {"id", "email", "amount"}
    assert "example.com" not in json.dumps(document)
    for name in (
        "dbt_utils_accepted_range_faulty_amount__50__0",
        "relationships_faulty_customer_id__id__ref_customers_",
    ):
        (segment, *_) = checks[name]["segments"]
        assert "country = 'DE'" in segment["where"]
        assert segment["failed"] == checks[name]["failures"] == 50


def test_a_converted_project_gives_the_same_results(shop, cli):
    converted = cli("convert", shop, "-o", "checks/of/shop")
    assert converted.status == 0, converted.err
    assert not any("n0t-shown" in file.read_text() for file in cli.folder.rglob("*.yaml"))
    ran = cli("check", "checks/of/shop", "--json", "--report", "report.html", env={"ROWCALL_PASSWORD": "n0t-shown"})
    assert our_verdicts(json.loads(ran.out)) == dbt_verdicts(shop)


@pytest.mark.parametrize("selector", ["tag:nightly", "customers", "tag:people", "raw.loads"])
def test_select_takes_a_model_or_a_tag(shop, selector):
    names = set(checks_of(rc.check_project(shop, select=selector, no_segments=True).to_dict()))
    every = dbt_verdicts(shop)
    if selector == "tag:nightly":
        assert names == {"filtered_clean", "filtered_faulty", "filtered_empty"}
    elif selector == "raw.loads":
        assert names == {name for name in every if "raw_loads" in name or name.startswith("to_source")}
    else:
        assert len(names) == 7
        assert names == {
            name for name in every if name == "unknown_customers" or ("customer" in name and "relat" in name)
        }


def test_an_edited_file_makes_the_manifest_stale_and_a_copy_does_not(shop, tmp_path):
    folder = shutil.copytree(shop, tmp_path / "shop", copy_function=shutil.copy)
    for file in ("partial_parse.msgpack", "manifest.json"):
        (folder / "target" / file).touch()
    rc.load_project(folder)
    with open(folder / "models/schema.yml", "a") as file:
        file.write("seeds: []\n")
    with pytest.raises(rc.SuiteError, match=r"is stale: .*schema.yml has changed. To make it again, run: dbt compile"):
        rc.load_project(folder)


def test_a_replaced_macro_decides_what_its_test_means(tmp_path):
    if not tool_folder("dbt").exists():
        pytest.skip("dbt is not installed")
    tests = ["unique", "not_null", {"accepted_values": {"arguments": {"values": [1]}}}]
    source = {"name": "raw", "schema": "main", "tables": [{"name": "t"}]}
    files = {
        "dbt_project.yml": {"name": "own", "profile": "own"},
        "profiles.yml": {"own": {"target": "dev", "outputs": {"dev": {"type": "duckdb", "path": "own.duckdb"}}}},
        "models/t.sql": "select 1 as id",
        "models/t.yml": {
            "models": [{"name": "t", "columns": [{"name": "id", "data_tests": tests}]}],
            "sources": [source],
        },
        "macros/own.sql": "{% test unique(model, column_name) %} select * from {{ model }} {% endtest %}\n"
        "{% macro duckdb__test_not_null(model, column_name) %} select * from {{ model }}, range(3) {% endmacro %}",
    }
    write(tmp_path, files)
    run_dbt(tmp_path, "run", "source freshness", "test")
    expected = {"unique_t_id": ("fail", 1), "not_null_t_id": ("fail", 3), "accepted_values_t_id__1": ("pass", 0)}
    assert our_verdicts(rc.check_project(tmp_path).to_dict()) == dbt_verdicts(tmp_path) == expected
