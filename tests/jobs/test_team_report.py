"""`rowcall report`: what it finds in a history, and which files it writes and removes."""

import re
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import rowcall as rc
from rowcall.base.period import Period
from rowcall.tracking.store import History

NOW = "2026-03-10T12:00"


@pytest.fixture
def project(cli):
    """`orders` has failed since the 9th and `users` passes. `old` stopped on the 3rd, and `new` has never run."""
    Path("checks").mkdir()
    Path("rowcall.yaml").write_text("history: past\nenvironments: {dev: {}}")
    Path("d.csv").write_text(
        "day,n\n" + "".join(f"2026-03-{d:02},{-d if d in (2, 9, 10) else d}\n" for d in range(1, 11))
    )
    for name, least, last in [("orders", 0, 10), ("users", -99, 10), ("old", -99, 3), ("new", 0, None)]:
        Path(f"checks/{name}.yaml").write_text(
            f"data: {{path: ../d.csv, date_column: day}}\nowner: {name}-team\n"
            f"checks: [in_range: {{column: n, at_least: {least}}}]"
        )
        if last:
            cli("check", f"checks/{name}.yaml", "--from", "2026-03-01", "--to", f"2026-03-{last:02}")


def tables(**options):
    return {table["suite"]: table for table in rc.report(**{"now": NOW} | options).tables}


def pages(folder="site"):
    return sorted(str(file.relative_to(folder)) for file in Path(folder).rglob("*.html"))


def test_what_is_failing_since_when_and_whose_it_is(project, cli):
    Path("d.csv").unlink()  # only the history is read
    ran = cli("report", "--now", NOW)
    assert ran.status == 0 and ran.out.startswith("4 tables: 1 failing, 2 not running and 1 passing")
    assert pages() == ["index.html", *(f"tables/{name}.html" for name in ("new", "old", "orders", "users"))]
    found = tables()
    (failure,) = found["orders"]["failing"]
    assert (failure["name"], failure["since"], failure["owner"]) == ("in_range(n)", "2026-03-09", "orders-team")
    assert [day[-2:] for day, status in found["orders"]["days"].items() if status == "fail"] == ["02", "09", "10"]
    assert {name for name, table in found.items() if table["stopped"]} == {"old", "new"}
    assert "2026-03-02" in Path("site/tables/orders.html").read_text().partition("Earlier failures")[2]


def test_a_snooze_shows_at_once_and_a_broken_suite_is_failing_until_it_runs(project, cli):
    rc.snooze("orders", "in_range(n)", until="2026-03-20", reason="known")
    suite = Path("checks/users.yaml").read_text()
    Path("checks/users.yaml").write_text("checks: [")
    cli("check", "checks/users.yaml")
    found = tables()
    assert found["orders"]["status"] == "warn" and found["orders"]["failing"][0]["snoozed"]["reason"] == "known"
    assert found["users"]["status"] == "error" and "cannot be loaded" in found["users"]["failing"][0]["message"]
    Path("checks/users.yaml").write_text(suite)
    cli("check", "checks/users.yaml", "--date", "2026-03-10")
    assert tables()["users"]["status"] == "pass"


def test_environments_tags_and_suites_from_python(project, cli):
    cli("check", "checks/users.yaml", "--date", "2026-03-10", "--env", "dev")
    assert {name: table["status"] for name, table in tables(env="dev").items() if table["status"]} == {"users": "pass"}
    for region, day in [("eu", "2026-03-10"), ("us", "2026-03-10"), ("us", "2999-01-01")]:
        rc.check("d.csv", rc.not_null("n"), name="_a/b", history="past", date=day, tags={"region": region})
    found = [table for table in rc.report(now=NOW).tables if table["suite"] == "_a/b"]
    assert sorted((table["tags"]["region"], table["date"]) for table in found) == [
        (r, "2026-03-10") for r in ("eu", "us")
    ]
    assert "region=us" in Path("site", found[0]["page"]).read_text()
    Path("rowcall.yaml").unlink()
    assert "--history" in cli("report").err and set(tables(history="past")) == {"orders", "users", "old", "_a/b"}


def test_a_suite_that_left_the_project_is_stopped_and_then_forgotten(project):
    Path("checks/orders.yaml").unlink()
    gone = tables(now="2026-03-20")["orders"]
    assert gone["stopped"] and not gone["failing"]
    assert "orders" not in tables(now=datetime.now(UTC) + timedelta(31)) and "tables/orders.html" not in pages()


def hours(*starts):
    return [(Period(datetime(2026, 3, 2) + timedelta(hours=start), True), 0.1) for start in starts]


def days(numbers, at):
    return [(Period(datetime(2026, 3, 1) + timedelta(number)), at) for number in numbers]


@pytest.mark.parametrize(
    ("runs", "running", "stopped"),
    [
        (days(range(10), 6), "03-11T09:00", "03-11T20:00"),
        (days(range(10), 30), "03-12T09:00", "03-12T20:00"),  # each run is for the day before
        (days(range(10), 102), "03-15T09:00", "03-15T20:00"),  # or for four days before
        (days([d for d in range(1, 20) if d % 7 not in (6, 0)], 6), "03-23T09:00", "03-24T09:00"),  # weekdays
        (days([0, 1, 2, 3, 9, 10, 11], 6), "03-13T09:00", "03-13T20:00"),  # an outage is no schedule
        (days([0, 7, 14, 21], 6), "03-30T00:00", "03-31T00:00"),
        (hours(*range(30)), "03-03T06:30", "03-03T08:00"),
        (hours(*(24 * day + hour for day in range(3) for hour in range(9, 18))), "03-05T09:30", "03-05T15:00"),
    ],
)
def test_when_a_suite_counts_as_stopped(cli, monkeypatch, runs, running, stopped):
    for period, at in runs:
        written = (period.start + timedelta(hours=at)).replace(tzinfo=UTC).timestamp()
        document = {
            "format": 1,
            "name": "s",
            "status": "pass",
            "date": str(period),
            "rows": 1,
            "checks": [],
            "metrics": [],
        }
        with monkeypatch.context() as patch:
            patch.setattr("time.time_ns", lambda written=written: int(written * 1e9))
            History("past", "s").series({}).add(period, document)
    assert [tables(history="past", now=f"2026-{now}")["s"]["stopped"] for now in (running, stopped)] == [False, True]


def test_a_users_file_is_never_replaced_or_removed(project, cli):
    Path("site/tables").mkdir(parents=True)
    Path("site/index.html").write_text("<p>mine")
    ran = cli("report", "--now", NOW)
    assert ran.status == 2 and "--force" in ran.err and pages() == ["index.html"]
    assert cli("report", "--now", NOW, "--force").status == 0
    Path("site/tables/notes.html").write_text("<p>mine")
    shutil.copy("site/tables/new.html", "site/tables/kept.html")
    cli("check", "checks/users.yaml", "--date", "2026-03-10", "--report", "site/tables/run.html")
    Path("checks/new.yaml").unlink()
    assert cli("report", "--now", NOW, "--force").status == 0
    assert [page[7:-5] for page in pages()[1:]] == ["kept", "notes", "old", "orders", "run", "users"]
    for place in ("past/site", "page.html", "d.csv"):
        assert cli("report", "-o", place, "--force").status == 2
    assert not Path("past/site").exists()


def test_a_damaged_file_is_named_and_the_rest_is_shown(project, cli):
    damaged = max(Path("past/users/runs").rglob("*.json"))
    damaged.write_text("{")
    ran = cli("report", "--now", NOW)
    assert ran.status == 2 and damaged.name in ran.err and damaged.name in Path("site/index.html").read_text()
    assert len(pages()) == 5


def test_a_history_with_no_runs_leaves_the_pages_alone(project, cli):
    cli("report")
    ran = cli("report", "--history", "pats")
    assert ran.status == 2 and "has no runs" in ran.err and len(pages()) == 5


def test_the_released_history_opens(cli):
    found = rc.report(history=Path(__file__).parents[1] / "tracking/format-1/every-kind/history")
    assert not found.problems and len(found.tables) == 4
    assert all(Path("site", link).exists() for link in re.findall('href="(.*?)"', Path("site/index.html").read_text()))


@pytest.mark.server
def test_a_remote_history_and_folder(project, cli, remote):
    from rowcall.sources import storage

    flags = ["--history", f"{remote}/past"]
    cli("check", "checks/orders.yaml", "--date", "2026-03-10", *flags)
    assert cli("report", "-o", f"{remote}/site", "--now", NOW, *flags).out.startswith("4 tables: 1 failing")
    with storage.writing(f"{remote}/site/tables/notes.html") as draft:
        Path(draft).write_text("<p>mine")
    Path("checks/new.yaml").unlink()
    assert cli("report", "-o", f"{remote}/site", *flags).status == 0
    names = [storage.file_name(file.path)[:-5] for file in storage.find(f"{remote}/site")]
    assert names == ["index", "notes", "old", "orders", "users"]
