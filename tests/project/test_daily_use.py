"""What the commands say and write as a team edits its suites from day to day."""

from datetime import timedelta
from pathlib import Path

import duckdb
import pytest

import rowcall as rc
from rowcall.base.period import utc_now
from rowcall.outputs.formats.charts import trend
from rowcall.outputs.page import Point, Trend


def write_sales(last="2026-03-10", factor=100):
    """Sixty days. On the last, amounts and prices are multiplied by the factor."""
    Path("raw").mkdir(exist_ok=True)
    duckdb.sql(
        f"""copy (select date '{last}' + d::int as day, (20 + hash(r, d) % 50) * if(d = 0, {factor}, 1) as amount,
        (20 + hash(d, r, 1) % 9) * if(d = 0, {factor}, 1) as price from range(-59, 1) days(d), range(300) numbers(r))
        to 'raw/sales.parquet'"""
    )


def monitored(project, cli, *options):
    checks = ", ".join(f"monitor: {{date_column: day, {each}}}" for each in options)
    project.write("checks/sales.yaml", f"data: lake/sales.parquet\nchecks: [{checks}]")
    return [
        check["status"] for check in cli("check", "checks/sales.yaml", "--date", "2026-03-10", "--json").json["checks"]
    ]


@pytest.mark.parametrize("edit", ["late: 2d", "sensitivity: high", "ignore: price"])
def test_tuning_monitor_keeps_what_was_accepted(project, cli, edit):
    write_sales()
    assert monitored(project, cli, "") == ["fail"]
    rc.accept("sales")
    assert monitored(project, cli, edit) == ["pass"]


def test_accepting_one_monitor_leaves_that_of_other_columns_failing(project, cli):
    write_sales()
    both = "name: a, columns: amount", "name: p, columns: price"
    assert monitored(project, cli, *both) == ["fail", "fail"]
    rc.accept("sales", "a")
    assert monitored(project, cli, *both) == ["pass", "fail"]


def test_a_suggestion_takes_no_name_that_another_suite_has(project, cli):
    for _ in range(2):
        assert cli("suggest", "shop#orders", "-o", "checks/more.yaml").status == 0
        assert [suite["name"] for suite in cli("check", "--json").json["suites"]] == ["more", "orders"]


def test_a_clash_of_names_leaves_no_table_behind(project, cli):
    project.write("checks/second.yaml", "name: orders\ndata: shop#orders\nchecks: [not_null: id]")
    assert 'give one of them another "name"' in cli("check").output
    assert "error" in [table["status"] for table in rc.report().tables]
    project.write("checks/second.yaml", "data: shop#orders\nchecks: [not_null: id]")
    cli("check")
    assert [table["suite"] for table in rc.report().tables] == ["orders", "second"]


@pytest.mark.parametrize(("checks", "rest"), [("checks: [not_null: id]", " and 1 check passed"), ("", "")])
def test_the_headline_counts_a_metric_in_error(project, cli, checks, rest):
    project.write("checks/orders.yaml", f"data: shop#orders\n{checks}\nmetrics: [mean: amont]")
    assert f"1 metric could not be worked out{rest}, on 3 rows" in cli("check", "checks/orders.yaml").out


def test_a_note_says_that_the_rows_of_a_failed_query_count_as_clean(project, cli):
    project.write("checks/orders.yaml", "data: shop#orders\nchecks: [failing_rows: select 1 from dataset where id > 2]")
    assert "its rows count as clean" in cli("check", "orders", "--clean-rows", "c.csv").out
    assert "clean" not in cli("check", "orders").out


def test_has_timezone_shows_the_text_as_it_is_written(cli):
    Path("t.csv").write_text("at\n2026-03-01 06:02\n")
    assert list(rc.check("t.csv", rc.has_timezone("at")).checks[0].examples) == ["2026-03-01 06:02"]


def test_a_copy_can_be_limited_by_a_flag(project, cli):
    ran = cli("profile", "shop#orders", "--engine", "duckdb", "--copy-limit", "1", "--timeout", "10m")
    assert ran.status == 2 and "copy_limit" in ran.err


def test_suggest_takes_a_date_column_and_profile_says_that_it_does_not(project, cli):
    assert "absent" in cli("suggest", "shop#orders", "--date-column", "absent").err
    with pytest.raises(rc.RowcallError, match='"date_column" is for checks of one date'):
        rc.profile("shop#orders", date_column="id")


def test_a_reports_name_has_no_place_for_the_suite(project, cli):
    ran = cli("check", "--report", "{suite}.html")
    assert ran.status == 2 and "one report holds every suite" in ran.err and not list(Path().glob("*.html"))


def test_a_misspelt_suite_gets_the_nearest_name(project, cli):
    ran = cli("check", "ordrs")
    assert ran.status == 2 and 'Did you mean "orders"' in ran.err and not Path(".rowcall").exists()


def test_init_keeps_the_history_out_of_git_and_says_what_it_took_as_normal(cli):
    write_sales(utc_now().date() - timedelta(days=5), factor=1)
    assert 'checks/sales.yaml has "late: 5d"' in cli("init", "raw").out
    assert "The data is behind now" in Path("checks/sales.yaml").read_text()
    assert Path(".rowcall/.gitignore").read_text().startswith("*\n")
    Path("other").mkdir()
    Path("other/t.csv").write_text("n\n1\n")
    assert cli("init", "other").out.startswith("Added a connection to rowcall.yaml")


def test_a_summary_names_the_version_only_of_a_run_that_did_not_pass(project, cli):
    deltalake = pytest.importorskip("deltalake")
    for name, n in [("good", 1), ("bad", -1)]:
        deltalake.write_deltalake(f"raw/{name}", duckdb.sql(f"select {n} as n").arrow())
        project.write(f"checks/{name}.yaml", f"data: lake/{name}\nchecks: [in_range: {{column: n, at_least: 0}}]")
    (line,) = [line for line in cli("check").out.splitlines() if "was read at" in line]
    assert "bad" in line


def test_the_history_of_one_series_repeats_no_tags(project, cli):
    cli("check", "--tag", "region=eu")
    assert (out := cli("history", "orders").out).count("region=eu") == 1 and "table=" not in out
    cli("check", "--tag", "region=us")
    assert "region=us" in cli("history", "orders").out.partition("Latest")[2]


def test_history_accept_and_snooze_load_kinds(project, cli):
    cli("check")
    project.write("kinds.py", "print('loaded')")
    snooze = ["snooze", "orders", "primary_key(id)", "--until", "today", "--reason", "r"]
    for command in (["history", "orders"], ["accept", "orders"], snooze):
        assert cli(*command, "--kinds", "kinds.py").out.startswith("loaded")


def test_a_monitor_that_found_nothing_gets_no_plot(project, cli):
    write_sales()
    project.write("checks/sales.yaml", "data: lake/sales.parquet\nchecks: [monitor: {date_column: day}]")
    for last, is_plotted in [("2026-03-09", False), ("2026-03-10", True)]:
        cli("check", "sales", "--from", "2026-03-08", "--to", last)
        rc.report(now="2026-03-11")
        assert ("<h3>monitor" in Path("site/tables/sales.html").read_text()) == is_plotted


@pytest.mark.parametrize(("last", "is_named"), [(12, True), (5000, False)])
def test_a_band_that_is_too_thin_to_see_is_not_named(last, is_named):
    points = [Point("a", 10, 9, 11, False), Point("b", last, 9, 11, True)]
    assert ("Shaded" in trend(Trend(points), labelled=True)) == is_named
