"""Which run says how a series stands, when runs of today, runs of yesterday and backfills come in any order."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import rowcall as rc
from tests.servers.services import scripted

GOOD, NEGATIVE, NULL = "1,a\n", "-1,a\n", "1,\n"
TODAY, YESTERDAY = "2026-03-10", "2026-03-09"
CHECKS = "[in_range: {column: n, at_least: 0}, not_null: {column: word, owner: growth}]"


class Team:
    """A suite with a webhook. It is 10 o'clock on `TODAY`, and the clock moves a second each time that it is read."""

    def __init__(self, cli, hook):
        self.cli, self.hook, self.now = cli, hook, datetime(2026, 3, 10, 10, tzinfo=UTC)
        self.data, self.checks = "t.csv", CHECKS

    def time(self):
        self.now += timedelta(seconds=1)
        return self.now

    def run(self, rows, date=None, *flags, dating="--date"):
        """Gives the changes that were posted. No rows means no file."""
        file = Path(self.data.format(date=(date or str(self.now))[:10]))
        file.write_text(f"n,word\n{rows}")
        if not rows:
            file.unlink()
        Path("rowcall.yaml").write_text(f"history: past\nalerts: [{{webhook: '{self.hook.url}/a', format: json}}]")
        Path("checks/s.yaml").write_text(f"data: '../{self.data}'\nchecks: {self.checks}")
        self.hook.posted.clear()
        self.out = self.cli("check", "s", *([dating, date] if date else []), *flags).output
        checks = [check for body in self.hook.posted for each in json.loads(body)["alerts"] for check in each["checks"]]
        return [f"{check['name'].partition('(')[0]} {check['change']}" for check in checks]

    def backfill(self, rows, date):
        assert self.run(rows, date, "--to", date, dating="--from") == []

    @property
    def page(self):
        (table,) = rc.report().tables
        assert not table["stopped"]
        return table["status"], [each["name"].partition("(")[0] for each in table["failing"]]


@pytest.fixture
def team(cli, monkeypatch):
    class SameType(type):
        def __instancecheck__(cls, value):
            return isinstance(value, datetime)

    class Clock(metaclass=SameType):
        fromisoformat = datetime.fromisoformat

        @staticmethod
        def now(_):
            return found.time()

    Path("checks").mkdir()
    with scripted({"/a": "ok"}) as hook:
        found = Team(cli, hook)
        monkeypatch.setattr("rowcall.base.period.datetime", Clock)
        monkeypatch.setattr("time.time_ns", lambda: int(found.time().timestamp()) * 10**9)
        yield found


@pytest.mark.parametrize("data", ["t.csv", "{date}.csv"])
@pytest.mark.parametrize(
    ("by_hand", "scheduled"), [(None, YESTERDAY), (f"{TODAY}T10", f"{TODAY}T09"), (f"{TODAY}T10", YESTERDAY)]
)
def test_the_last_period_that_has_ended_overtakes_a_run_by_hand(team, data, by_hand, scheduled):
    team.data = data
    assert team.run(GOOD, by_hand) == []
    assert team.run(NEGATIVE, scheduled) == ["in_range started"] and team.page == ("fail", ["in_range"])
    assert team.run(NEGATIVE, scheduled) == []
    assert team.run(GOOD, scheduled) == ["in_range recovered"] and team.page == ("pass", [])


def test_a_run_by_hand_that_found_no_data_yet_is_overtaken(team):
    team.data = "{date}.csv"
    assert team.run(None) == ["the run started"]
    assert team.run(GOOD, YESTERDAY) == ["the run recovered"] and team.page == ("pass", [])


def test_a_table_that_breaks_and_is_mended_between_runs_of_two_periods(team):
    runs = [(NEGATIVE, None), (GOOD, YESTERDAY), (NEGATIVE, None), (GOOD, None), (NEGATIVE, YESTERDAY), (GOOD, None)]
    for rows, date in [*runs, (NEGATIVE, YESTERDAY)]:
        assert team.run(rows, date) == ["in_range recovered" if rows == GOOD else "in_range started"]
        assert team.page[0] == ("pass" if rows == GOOD else "fail")


def test_yesterdays_rows_do_not_mend_todays(team):
    team.data = "{date}.csv"
    team.run(NEGATIVE)
    assert team.run(GOOD, YESTERDAY) == [] and team.page == ("fail", ["in_range"])
    assert team.run(NULL, YESTERDAY) == ["not_null started"] and team.page[0] == "fail"
    assert team.run(GOOD, YESTERDAY) == ["not_null recovered"] and team.page == ("fail", ["in_range"])


@pytest.mark.parametrize(("yesterday", "today", "status"), [(NEGATIVE, GOOD, "pass"), (GOOD, None, "fail")])
def test_a_second_look_at_yesterday_changes_nothing_for_a_job_that_checks_today(team, yesterday, today, status):
    team.data, team.now = "{date}.csv", team.now - timedelta(days=1)
    team.run(yesterday)
    team.now += timedelta(days=1)
    team.run(today)
    assert team.run(yesterday, YESTERDAY) == [] and team.page[0] == status


def test_a_retry_stays_the_latest_run_after_two_days_of_runs_by_hand(team):
    team.data, team.now = "{date}.csv", team.now - timedelta(days=1)
    team.run(GOOD)
    team.now += timedelta(days=1)
    team.run(GOOD)
    assert team.run(NEGATIVE, YESTERDAY) == ["in_range started"]
    assert team.run(NEGATIVE, YESTERDAY) == [] and team.page == ("fail", ["in_range"])


@pytest.mark.parametrize(("first", "second"), [(None, YESTERDAY), (YESTERDAY, None)])
def test_a_run_of_other_checks_ends_no_failure_of_another_period(team, first, second):
    team.run(GOOD, second)
    assert team.run(NEGATIVE, first) == ["in_range started"]
    assert team.run(NEGATIVE, second, "--select", "owner:growth") == [] and team.page == ("fail", ["in_range"])


def test_data_that_was_fresh_at_midnight_has_not_recovered(team):
    team.checks, rows = "[freshness: {column: word, at_most: 6h}]", f"1,{YESTERDAY}T22:00:00\n"
    assert team.run(rows) == ["freshness started"]
    assert team.run(rows, YESTERDAY) == [] and "PASS" in team.out and team.page == ("fail", ["freshness"])


def test_each_series_has_a_latest_run_of_its_own(team):
    for region in ("eu", "us"):
        team.run(GOOD, None, "--tag", f"region={region}")
    assert team.run(NEGATIVE, YESTERDAY, "--tag", "region=eu") == ["in_range started"]
    assert {each["tags"]["region"]: each["status"] for each in rc.report().tables} == {"eu": "fail", "us": "pass"}


def test_accept_and_snooze_go_by_the_latest_run(team):
    team.checks = "[row_count: {anomaly: auto}]"
    for day in range(1, 9):
        team.run(GOOD * 10, f"2026-03-{day:02}")
    team.run(GOOD * 10), team.run(GOOD * 10, "2999-01-01")
    assert team.run(GOOD * 900, YESTERDAY) == ["row_count started"] and "rowcall accept s row_count" in team.out
    assert [each["date"] for each in rc.accept("s").decisions] == [YESTERDAY]
    assert [each["date"] for each in rc.snooze("s", "row_count", until=TODAY, reason="r").decisions] == [YESTERDAY]


@pytest.mark.parametrize(("fault", "name"), [(NEGATIVE, "in_range"), (None, "the run")])
@pytest.mark.parametrize("next_day", [1, 4])
def test_a_failure_after_one_that_a_backfill_mended_is_new(team, fault, name, next_day):
    team.data = "{date}.csv"
    assert team.run(fault, "2026-03-01") == [f"{name} started"]
    for day in range(1, max(next_day, 2)):
        team.backfill(GOOD, f"2026-03-{day:02}")
    assert team.run(fault, f"2026-03-{next_day:02}") == [f"{name} started"]
    assert team.run(fault, f"2026-03-{next_day + 1:02}") == []


def test_a_backfill_that_mends_one_failure_and_finds_the_next(team):
    team.run(NEGATIVE, "2026-03-01")
    team.backfill(GOOD, "2026-03-02"), team.backfill(NEGATIVE, "2026-03-03")
    assert team.run(NEGATIVE, "2026-03-04") == ["in_range started"]


def test_a_failure_of_an_older_date_says_that_it_alerted_nobody(team):
    team.run(GOOD, "2026-03-08"), team.run(GOOD)
    assert team.run(NEGATIVE, "2026-03-08") == [] and "no alert was sent" in team.out and team.page == ("pass", [])
    team.backfill(NEGATIVE, "2026-03-07")
    assert "no alert" not in team.out and team.page == ("pass", [])


@pytest.mark.parametrize("data", ["t.csv", "{date}.csv"])
def test_a_run_by_hand_does_not_silence_the_first_run_of_a_job_that_lags(team, data):
    team.data = data
    team.run(GOOD)
    assert team.run(NEGATIVE, "2026-03-07") == ["in_range started"] and team.page == ("fail", ["in_range"])
    assert team.run(NEGATIVE, "2026-03-07") == []
    assert team.run(GOOD, "2026-03-07") == ["in_range recovered"] and team.page == ("pass", [])


@pytest.mark.parametrize(("data", "lag"), [("t.csv", 2), ("{date}.csv", 3), ("{date}.csv", 14)])
def test_a_job_that_lags_alerts_though_each_day_is_also_checked_by_hand(team, data, lag):
    team.data = data
    for day, rows in enumerate([GOOD, NEGATIVE] * 3):
        changes = team.run(rows, str(team.now.date() - timedelta(days=lag)))
        assert changes == (["in_range started"] if rows == NEGATIVE else ["in_range recovered"] * bool(day))
        if rows == GOOD:
            team.run(GOOD)
        assert team.page[0] == ("fail" if rows == NEGATIVE else "pass")
        team.now += timedelta(days=1, hours=(-1) ** day)


def test_an_older_day_of_a_job_that_lags_does_not_mend_todays_rows(team):
    team.data = "{date}.csv"
    team.run(NEGATIVE)
    assert team.run(GOOD, "2026-03-07") == [] and team.page == ("fail", ["in_range"])


def test_old_days_that_are_run_one_by_one_alert_nobody(team):
    for _ in range(4):
        team.run(GOOD)
        team.now += timedelta(days=1)
    for date in ("2026-03-01", "2026-03-02", "2026-03-10", "2026-03-11", "2026-03-12"):
        assert team.run(NEGATIVE, date) == [] and team.page == ("pass", [])
