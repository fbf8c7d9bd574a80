"""Choosing a version, and naming it in the result."""

import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest
from pyiceberg.catalog.sql import SqlCatalog

import rowcall as rc
from rowcall.engines.duckdb.readers import snapshot
from tests.sources.snapshots.tables import Delta, Iceberg, orders, rows_of

ANY_ROWS = rc.row_count(at_least=0)


def now():
    time.sleep(0.02)
    between = datetime.now(UTC)
    time.sleep(0.02)
    return between


@pytest.fixture
def table(create, tmp_path):
    """Its `first` version has 8 rows, and its latest 16."""
    table = create(tmp_path / "t")
    table.append(orders(1))
    table.first, table.between = table.version, now()
    table.append(orders(2))
    return table


def test_the_result_names_the_snapshot(table):
    result = rc.check(table.path, ANY_ROWS)
    assert (result.snapshot["format"], result.snapshot["version"]) == (table.format, table.version)
    assert datetime.fromisoformat(result.to_dict()["snapshot"]["time"]) > table.between
    assert str(table.version) in result.text().partition("was read")[2]
    assert str(table.version) in rc.profile(table.path).notes[-1]
    if table.format == "iceberg":
        assert result.snapshot["metadata_file"] == table.table.metadata_location


def test_in_python_in_a_suite_and_on_the_command_line(table, cli):
    for name, value in [("version", table.first), ("as_of", table.between)]:
        assert rc.check(table.path, ANY_ROWS, **{name: value}).rows == 8
        Path("old.yaml").write_text(f"data: {{path: t, {name}: '{value}'}}\nchecks: [row_count: {{above: 0}}]")
        assert cli("check", "old.yaml", "--json").json["snapshot"]["version"] == table.first
        assert cli("check", "old.yaml", "--json", "--version", table.version).json["rows"] == 16
        assert cli("check", "old.yaml", "--json", "--as-of", "2999-01-01").json["rows"] == 16
        assert cli("profile", "t", "--json", f"--{name.replace('_', '-')}", value).json["rows"] == 8


def test_a_suite_that_is_suggested_from_an_old_version_checks_the_latest(table, cli):
    assert cli("suggest", "t", "--version", table.first, "-o", "s.yaml").status == 0
    assert cli("check", "s.yaml", "--json").json["rows"] == 16


def test_compare_two_versions(table, cli):
    found = cli("compare", "t", "t", "--key", "id", "--source-option", f"version={table.first}", "--json").json
    assert (found["only_in_source"], found["only_in_target"], found["changed"]) == (0, 8, 0)
    assert [found["snapshots"][side]["version"] for side in ("source", "target")] == [table.first, table.version]
    assert rc.compare({"path": table.path, "as_of": table.between}, table.path, version=table.first).status == "pass"


def test_drift_against_another_version(table):
    for against in ({"version": table.first}, {"path": table.path, "as_of": table.between}):
        assert rc.check(table.path, rc.drift("id", against=against, at_most=0.1)).checks[0].value == 0.5


def test_a_run_sees_one_snapshot(table, monkeypatch):
    load = snapshot.load_snapshot

    def then_commit(*args):
        found = load(*args)
        table.append(orders(3))
        return found

    monkeypatch.setattr(snapshot, "load_snapshot", then_commit)
    result = rc.check(table.path, [rc.row_count(equals=16), rc.same_as({"path": table.path + "/", "timezone": "UTC"})])
    assert result.status == "pass"


def test_failed_rows_are_those_of_the_version_that_was_checked(table):
    result = rc.check(table.path, rc.not_null("amount"))
    table.delete("id = 105")
    assert sorted(result.failed_rows()["id"].to_pylist()) == [105, 205]


def test_branches_and_tags(tmp_path):
    table = Iceberg(tmp_path / "t")
    table.append(orders(1))
    table.table.manage_snapshots().create_branch(table.version, "audit").create_tag(table.version, "march").commit()
    table.append(orders(2), branch="audit")
    between = now()
    table.append(orders(3), branch="audit")
    assert rows_of(table.path, branch="audit") == table.rows(table.table.snapshot_by_name("audit").snapshot_id)
    choices = [{}, {"branch": "main"}, {"version": "march"}, {"branch": "audit", "as_of": between}, {"branch": "audit"}]
    results = [rc.check(table.path, ANY_ROWS, history=tmp_path / "history", **each) for each in choices]
    assert [result.rows for result in results] == [8, 8, 8, 16, 24]
    assert [result.tags for result in results] == [{}] * 3 + [{"branch": "audit"}] * 2
    assert "of the branch audit" in results[-1].text()


def test_as_of_follows_a_rollback(tmp_path):
    table = Iceberg(tmp_path / "t")
    table.append(orders(1))
    first = table.version
    table.append(orders(2))
    before = now()
    table.table.manage_snapshots().rollback_to_snapshot(first).commit()
    assert [len(rows_of(table.path, as_of=when)) for when in (before, now())] == [16, 8]


def test_the_time_in_a_delta_commit_wins_over_that_of_its_file(tmp_path):
    table = Delta(tmp_path / "t")
    table.append(orders(1))
    table.append(orders(2))
    for year, path in zip((2020, 2021, 2022), sorted((tmp_path / "t/_delta_log").glob("*.json")), strict=True):
        first, _, rest = path.read_text().partition("\n")
        info = json.loads(first)["commitInfo"] | {"inCommitTimestamp": int(datetime(year, 1, 2).timestamp() * 1000)}
        path.write_text(json.dumps({"commitInfo": info}) + "\n" + rest)
    assert len(rows_of(table.path, as_of="2021-06-01")) == 8


def test_a_folder_with_two_newest_metadata_files_is_refused(tmp_path):
    table = Iceberg(tmp_path / "t")
    table.append(orders(1))
    for file in (tmp_path / "t/metadata").glob("*.json"):
        os.utime(file, (0, 0))
    again = Iceberg(tmp_path / "t")  # as if it had been dropped: at first it has fewer files, and then as many
    assert "only its catalog knows" in rc.check(again.path, ANY_ROWS).message
    again.append(orders(2))
    assert "only its catalog knows" in rc.check(again.path, ANY_ROWS).message


def test_a_sql_catalog(tmp_path, cli):
    """Once in a process of its own, which has not imported PyIceberg before the settings were written."""
    table = Iceberg(tmp_path / "t", catalog=SqlCatalog("lake", uri=f"sqlite:///{tmp_path}/catalog.db"))
    table.append(orders(1))
    Path(".pyiceberg.yaml").write_text(f"catalog:\n  lake:\n    uri: sqlite:///{tmp_path}/catalog.db\n")
    Path("s.yaml").write_text("data: {catalog: lake, table: shop.orders}\nchecks: [unique: id]")
    ran = subprocess.run([sys.executable, "-m", "rowcall", "check", "s.yaml", "--json"], capture_output=True)
    found = json.loads(ran.stdout)
    assert (found["source"], found["rows"], found["snapshot"]["version"]) == ("lake.shop.orders", 8, table.version)
    assert cli("compare", "#shop.orders", "t", "--catalog", "lake").status == 0
    assert cli("profile", "#shop.orders", "--catalog", "lake", "--json").json["rows"] == 8
    for flags, message in [
        (["--table", "shop.other"], 'the catalog "lake" has no table shop.other'),
        (["--catalog", "pond"], "set PYICEBERG_CATALOG__POND__URI"),
    ]:
        ran = cli("check", "s.yaml", *flags)
        assert (ran.status, message in ran.output) == (2, True), ran.output
