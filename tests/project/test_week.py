"""A team's days with a project that `init` wrote, by the commands that the manual and the output give."""

import json
import shlex
from pathlib import Path

import pytest

from rowcall.base.period import Period
from rowcall.outputs import inputs
from rowcall.tracking import decisions
from tests.monitoring.sales import changed, monitor, on, sales, told
from tests.servers.services import scripted


def printed_command(text):
    return shlex.split(text.partition("run: rowcall ")[2].splitlines()[0])


def counted(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args: calls.append(args) or function(*args))
    return calls


def test_a_table_that_is_no_longer_filled_passes_the_daily_run(cli):
    Path("lake").mkdir()
    sales(30, 50).to_parquet("lake/sales.parquet")  # it ends on 30 January
    assert cli("init", "lake").status == 0
    for date in ("2026-06-01", "2026-06-02"):
        ran = cli("check", "checks/sales.yaml", "--date", date, "--json")
        assert ran.status == 0 and "the rows ended on 2026-01-30" in ran.out
    assert cli("check", "--date", "2026-02-06").status == 1
    assert cli("check", "--date", "2026-02-07").status == 1  # it stopped while it was being watched


def test_only_late_false_lets_the_rows_end_and_a_gap_is_no_end():
    frame = sales(60, 50)
    before = frame[frame.sold_at < "2026-02-01"]
    assert monitor(before, "2026-02-20", late=False).status == "pass"
    assert monitor(before, "2026-02-20").status == "fail"
    assert monitor(frame[~on(frame, "2026-02-01", "2026-02-25")], "2026-02-20", late=False).status == "fail"


def test_a_lost_day_is_reported_even_if_rows_have_come_since():
    frame, morning = sales(30, 100), {"now": "2026-01-29T09:00"}
    gap = frame[~on(frame, "2026-01-28") & (frame.sold_at < morning["now"])]
    result = monitor(gap, None, morning)
    assert told(result) == [("lateness", ["sold_at"], None)]
    assert result.message == "there are no rows for 2026-01-28, although there are some for 2026-01-29"
    assert monitor(gap, None, morning, late="24h").status == "pass"


@pytest.mark.parametrize("layout", ["%Y-%m-%d.csv", "%Y/%m/%d/part.csv", "stock_%Y%m%d.csv"])
def test_init_says_how_to_check_a_file_for_each_day(cli, layout):
    for day in Period.parse("2026-03-01").through(Period.parse("2026-03-03")):
        file = Path("lake/stock", day.start.strftime(layout))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("sku,quantity\nA,1\nB,2\n")
    Path("lake/products.csv").write_text("sku\nA\nB\n")
    ran = cli("init", "lake")
    assert ran.out.count("rowcall suggest") == 1
    assert cli(*printed_command(ran.out)).status == 0
    assert [cli("check", "--date", f"2026-03-0{day}").status for day in (3, 4)] == [0, 1]


@pytest.mark.parametrize("env", [[], ["--env", "dev"]])
def test_a_change_is_told_and_accepted_by_the_name_of_its_suite(project, cli, env):
    frame = sales(30, 100)
    changed(frame, on(frame, "2026-01-30"), "amount", lambda x: x * 100).to_parquet("raw/sales.parquet")
    project.write("checks/sales.yaml", "data: lake/sales.parquet\nchecks: [monitor: sold_at]")
    check = ["check", "--select", "sales", "--date", "2026-01-30", *env]
    with scripted({"/hook": "ok"}) as hook:
        project.write("rowcall.yaml", Path("rowcall.yaml").read_text() + f"alerts: [webhook: '{hook.url}/hook']")
        command = printed_command(cli(*check).out)
        (posted,) = hook.posted
    assert command == ["accept", "sales", "monitor", *env]
    assert "amount is about" in (text := json.loads(posted)["text"]) and "series" not in text
    assert cli(*command).out.endswith("from the run of 2026-01-30\n")
    assert cli(*check).status == 0


def test_check_takes_the_name_of_a_suite_as_the_other_commands_do(project, cli):
    project.write("checks/visits.yaml", "data: lake/visits\nchecks: [row_count: {above: 5}]")
    assert [cli("check", name).status for name in ("orders", "visits", "absent")] == [0, 1, 2]
    assert "on 1 row" in cli("check", "orders", "--env", "dev").out


def test_row_files_look_at_each_input_a_fixed_number_of_times(project, cli, monkeypatch):
    listings, counts = counted(monkeypatch, inputs, "is_data"), []
    for tables in (3, 12):
        for n in range(tables):
            project.write(f"raw/t{n}/part.csv", "id\n1\n")
            project.write(f"checks/t{n}.yaml", f"data: lake/t{n}\nchecks: [not_null: id]")
            project.write(f"out/t{n}.csv", "id\n")
        listings.clear()
        assert cli("check", "--select", "t*", "--clean-rows", "out/{suite}.csv", "--jobs", "1").status == 0
        counts.append(len(listings))
    assert 0 < counts[1] <= 4 * counts[0]


def test_a_backfill_reads_each_decision_once(project, cli, monkeypatch):
    project.write("checks/orders.yaml", "data: shop#orders\nchecks: [row_count: {above: 5}]")
    assert cli("check", "--date", "2026-03-01").status == 1
    assert cli("snooze", "orders", "row_count", "--until", "2026-03-31", "--reason", "known").status == 0
    reads = counted(monkeypatch, decisions, "read_decision")
    assert cli("check", "--from", "2026-03-02", "--to", "2026-03-06").status == 0
    assert len(reads) == 1
