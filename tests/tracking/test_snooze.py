"""A snooze makes one check's failure only warn."""

import getpass
from pathlib import Path

import pytest

import rowcall as rc
from rowcall.base.period import utc_now

SUITE = "data: d.csv\nhistory: past\nchecks: [not_null: word, in_range: {column: n, at_least: 0}]"


@pytest.fixture
def check(cli):
    def run(day, text="n,word\n1,\n", **options):
        Path("d.csv").write_text(text)
        return rc.check("s.yaml", date=f"2026-03-{day:02}" if isinstance(day, int) else day, **options)

    Path("s.yaml").write_text(SUITE)
    return run


def snooze(until="2026-03-05", **options):
    return rc.snooze("s.yaml", "not_null(word)", until=until, reason="the form is being fixed", **options)


def test_it_lasts_to_the_end_of_its_day_and_says_who_when_and_why(check, cli):
    check(1)
    before = {file: file.read_bytes() for file in Path("past").rglob("*.json")}
    (decision,) = snooze().decisions
    assert (decision["who"], decision["when"][:10]) == (getpass.getuser(), str(utc_now().date()))
    assert before.items() < {file: file.read_bytes() for file in Path("past").rglob("*.json")}.items()
    result = check(5)
    entry = result["not_null(word)"]
    assert (result.status, entry.status, entry.severity, entry.since) == ("warn", "fail", "warn", "2026-03-01")
    assert entry.snoozed["reason"] == "the form is being fixed" and "until 2026-03-05" in str(result)
    assert check(5, strict=True).status == check(6).status == "fail"
    assert check("2026-02-01").status == "fail"  # an older period than it was meant for
    assert "snoozed not_null(word) until 2026-03-05" in cli("history", "s.yaml").out


def test_it_hides_no_other_failure_and_keeps_bad_rows_out(check):
    check(1)
    snooze()
    assert check(2, "n,word\n-1,\n").status == "fail"
    assert check(2, "n,other\n1,a\n").status == "error"
    assert check(2, "n,word\n1,\n2,b\n", clean_rows="clean.csv").status == "warn"
    assert Path("clean.csv").read_text().split() == ["n,word", "2,b"]
    Path("d.csv").unlink()
    assert rc.check("s.yaml", date="2026-03-02").status == "error"


def test_it_does_not_pass_to_a_check_with_other_bounds(check):
    loose, strict = "mean: {column: n, at_least: 5, name: loose}", "mean: {column: n, at_least: 9, name: strict}"
    Path("s.yaml").write_text(f"data: d.csv\nhistory: past\nchecks: [{strict}, {loose}]")
    check(1)
    rc.snooze("s.yaml", "strict", until="2026-03-05", reason="known")
    Path("s.yaml").write_text(f"data: d.csv\nhistory: past\nchecks: [{loose}]")
    assert check(2).status == "fail"


def test_a_check_that_is_in_error_can_be_snoozed(check):
    assert check(1, "n,other\n1,a\n").status == "error"
    snooze()
    assert check(2, "n,other\n1,a\n").status == "warn"


def test_a_date_in_the_past_ends_it(check):
    check("today")
    snooze("2999-01-01")
    assert check("today").status == "warn"
    snooze("yesterday")
    assert check("today").status == "fail"


def test_tags_choose_the_series(check):
    for region in ("eu", "us"):
        check(1, tags={"region": region})
    snooze(tags={"region": "eu"})
    assert [check(2, tags={"region": region}).status for region in ("eu", "us")] == ["warn", "fail"]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["s.yaml", "not_null(wrd)", "--until", "2026-04-01", "--reason", "x"], 'Did you mean "not_null(word)"'),
        (["s.yaml", "not_null(word)", "--until", "soon", "--reason", "x"], "is not a date"),
        (["s.yaml", "not_null(word)", "--until", "2025-04-01", "--reason", "x"], "would change nothing"),
        (["s.yaml", "not_null(word)", "--until", "2026-04-01", "--reason", " "], "needs a reason"),
        (["s.yaml", "not_null(word)", "--until", "2026-04-01"], "--reason"),
        (["other", "not_null(word)", "--until", "2026-04-01", "--reason", "x", "--history", "past"], "has no runs"),
    ],
)
def test_refusals_store_nothing(check, cli, arguments, problem):
    check(1)
    ran = cli("snooze", *arguments)
    assert ran.status == 2 and problem in ran.err and not list(Path("past").glob("*/decisions"))


def test_in_a_project_a_name_will_do_and_each_environment_has_its_own(cli):
    Path("checks").mkdir()
    Path("d.csv").write_text("n,word\n1,\n")
    Path("rowcall.yaml").write_text("history: past\nconnections: {lake: '${LAKE}'}\nenvironments: {dev: {}}")
    Path("checks/s.yaml").write_text("data: lake/d.csv\nchecks: [not_null: word]")

    def statuses():
        return [cli("check", "checks", *flags, env={"LAKE": "."}).status for flags in ([], ["--env", "dev"])]

    assert statuses() == [1, 1]
    assert cli("snooze", "s", "not_null(word)", "--until", "today", "--reason", "x", "--env", "dev").status == 0
    assert statuses() == [1, 0]
    assert "snoozed" in cli("history", "s", "--env", "dev").out and "snoozed" not in cli("history", "checks/s.yaml").out
    assert "snoozed" in cli("history", "s", "--history", "past/env=dev", env={"ROWCALL_ENV": "dev"}).out
    assert 'the project has no suite "t"' in cli("accept", "t").err
