"""With a history, a webhook hears only of changes."""

import json
from datetime import timedelta
from getpass import getuser
from pathlib import Path

import pytest

from rowcall.base.period import utc_now
from tests.servers.services import scripted

GOOD, NULL, NEGATIVE = "1,a\n" * 100, "1,a\n" * 99 + "1,\n", "1,a\n" * 99 + "-1,a\n"
CHECKS = "[not_null: word, in_range: {column: n, at_least: 0, severity: warn}]"


@pytest.fixture
def hook():
    with scripted({"/SECRET": "ok"}) as server:
        yield server


@pytest.fixture
def run(cli, hook):
    """Checks a day of March, or another date. It gives the messages that this run posted. No rows means no file."""

    def run(day, rows, *flags, checks=CHECKS, dating="--date"):
        date = f"2026-03-{day:02}" if isinstance(day, int) else str(day)
        file = Path(f"{utc_now().date() - timedelta(1) if day == 'yesterday' else date}.csv")
        file.unlink(missing_ok=True)
        if rows:
            file.write_text("n,word\n" + rows)
        Path("s.yaml").write_text(f"data: '{{date}}.csv'\nhistory: past\nwebhook: {hook.url}/SECRET\nchecks: {checks}")
        hook.posted.clear()
        run.last = cli("check", "s.yaml", "--json", dating, date, *flags)
        return [json.loads(body)["text"] for body in hook.posted]

    return run


def test_a_failure_is_told_when_it_starts_and_when_it_ends(run):
    assert run(1, GOOD) == []
    assert "✗ not_null(word): 1 of 100" in run(2, NULL)[0]
    assert run(3, NULL) == run(5, NULL) == []
    assert [check.get("since") for check in run.last.json["checks"]] == ["2026-03-02", None, None]
    (text,) = run(6, GOOD)
    assert text.startswith("PASS s 2026-03-06") and "✓ recovered: not_null(word)" in text
    assert run(7, GOOD) == []
    assert len(run(8, NULL)) == 1 and run.last.json["checks"][0]["since"] == "2026-03-08"


def test_what_counts_as_worse(run):
    run(1, NULL)
    assert run(2, NULL + "1,\n") == []
    assert "not_null(word), since 2026-03-01: 51 of 150" in run(3, NULL + "1,\n" * 50)[0]
    assert run(4, NULL) == []
    assert "! in_range(n)" in run(5, NULL + NEGATIVE)[0]
    stricter = CHECKS.replace(", severity: warn", "")
    assert "✗ in_range(n)" in run(6, NULL + NEGATIVE, checks=stricter)[0]
    assert run(7, NULL + NEGATIVE) == []


def test_a_further_group_is_worse(run):
    checks = "[min: {column: n, by: word, at_least: 0}]"
    told = [len(run(day, rows, checks=checks)) for day, rows in enumerate(["-1,a\n1,b\n"] * 2 + ["-1,a\n-1,b\n"], 1)]
    assert told == [1, 0, 1]


def test_missing_data_and_errors_count_as_failing(run):
    run(1, GOOD)
    assert run(2, None)[0].startswith("FAIL s 2026-03-02")
    assert run(3, None) == [] and run.last.json["checks"][0]["since"] == "2026-03-02"
    assert "✗ not_null(word)" in run(3, NULL)[0]
    assert "recovered" in run(4, GOOD)[0]
    assert [len(run(day, GOOD, checks="[not_null: absent]")) for day in (5, 6)] == [1, 0]


def test_a_rerun_alerts_only_when_its_verdict_changes(run):
    assert [len(run(1, rows)) for rows in (NULL, NULL, NULL + "1,\n" * 50, GOOD, GOOD, NULL)] == [1, 0, 0, 1, 0, 1]


def test_backfills_alert_nobody_and_hide_nothing_from_the_next_run(run):
    assert run(5, GOOD) == run(4, NULL) == []
    assert run(6, NULL, "--to", "2026-03-06", dating="--from") == []
    assert "since 2026-03-06" in run(7, NULL)[0]


def test_yesterday_is_no_backfill_and_a_date_in_the_future_silences_nothing(run):
    run("2999-01-01", GOOD)
    assert len(run(1, NULL)) == 1
    run(utc_now().date(), GOOD)
    assert len(run("yesterday", NULL)) == 1


def test_too_little_history_alerts_nobody_and_a_new_level_is_told(run):
    checks = "[row_count: {anomaly: auto}, all_of: {checks: [mean: {column: n, anomaly: auto}]}]"
    told = [run(day, GOOD if day < 15 else GOOD + "1,a\n" * 40, checks=checks) for day in range(1, 22)]
    assert [day for day, texts in enumerate(told, 1) if texts] == [15, 19]
    assert "new level" in told[18][0]


def test_an_alert_that_was_not_delivered_is_sent_by_the_next_run(run, hook, cli):
    hook.pages["/SECRET"] = (404, "no_service")
    run(1, NULL)
    assert "The next run will send it" in run.last.err
    run(2, GOOD)
    cli("history", "s.yaml", "--prune-before", "2026-03-02")
    hook.pages["/SECRET"] = "ok"
    (text,) = run(3, GOOD)
    assert [part[:17] for part in text.split("\n\n")] == ["FAIL s 2026-03-01", "PASS s 2026-03-02"]
    assert run(4, GOOD) == []
    assert not any("SECRET" in file.read_text() for file in Path("past").rglob("*.json"))


def test_pruning_keeps_what_the_webhook_knows(run, cli):
    for day, rows in enumerate([NULL, GOOD, NULL, NULL], 1):
        run(day, rows)
    cli("history", "s.yaml", "--prune-before", "2026-03-04")
    assert len(list(Path("past").glob("s/alerts/*/*/*"))) == 2
    assert run(5, NULL) == [] and run.last.json["checks"][0]["since"] == "2026-03-03"


def test_each_series_has_alerts_of_its_own(run):
    run(1, NULL, "--tag", "region=eu")
    assert run(1, GOOD, "--tag", "region=us") == []
    assert "region=us" in run(2, NULL, "--tag", "region=us")[0]


def test_a_history_that_cannot_be_used_silences_nothing(run):
    run(1, NULL)
    for file in Path("past").glob("s/alerts/*/*/*"):
        file.write_text("{")
    assert len(run(2, NULL)) == 1 and "is damaged" in run.last.err
    Path("file").write_text("")
    assert run(3, GOOD, "--history", "file/past")[0].startswith("ERROR")


@pytest.mark.server
def test_alerts_and_acceptances_in_a_remote_history(run, cli, remote):
    flags, checks = ("--history", f"{remote}/past"), "[row_count: {anomaly: auto}]"
    told = [len(run(day, GOOD * (1 if day < 8 else 9), *flags, checks=checks)) for day in range(1, 10)]
    assert told == [0] * 7 + [1, 0]
    assert "accepted row_count at 900" in cli("accept", "s", *flags).out
    assert f"accepted by {getuser()}: row_count" in run(10, GOOD * 9, *flags, checks=checks)[0]
    assert "accepted row_count at 900" in cli("history", "s", *flags, "--prune-before", "2026-03-05").out


@pytest.mark.parametrize("check", ["{mean: {column: n, anomaly: auto}}", "all_of: [mean: {column: n, anomaly: auto}]"])
def test_a_new_fault_straight_after_an_accepted_one_is_told(run, cli, check):
    told = [len(run(day, "1,a\n" if day < 8 else "100,a\n", checks=f"[{check}]")) for day in range(1, 9)]
    assert told == [0] * 7 + [1]
    cli("accept", "s.yaml")
    assert [len(run(day, "10000,a\n", checks=f"[{check}]")) for day in (9, 10)] == [1, 0]


def test_what_may_be_the_end_of_a_password_is_not_shown_as_the_table(cli, hook):
    url = "sqlite:///absent.db?password=ab#CANARY"
    Path("s.yaml").write_text(f"data: '{url}'\nhistory: past\nwebhook: {hook.url}/SECRET\nchecks: [not_null: n]")
    runs = [cli("check", "s.yaml", "--json"), cli("compare", url, url, "--json")]
    runs.append(cli("compare", url, url, "--tables", "t"))
    assert [run.status for run in runs] == [2, 2, 2] and len(hook.posted) == 1
    stored = [file.read_text() for file in Path("past").rglob("*.json")]
    assert "CANARY" not in str([*(run.out + run.err for run in runs), hook.posted, stored])
