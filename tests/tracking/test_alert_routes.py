"""A project's alerts: who hears of what, in which format, and what happens when runs overlap or are killed."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
from getpass import getuser
from pathlib import Path

import duckdb
import pytest

from rowcall.outputs.webhook import format_of, payload
from tests.servers.services import scripted

GOOD, NULL, NEGATIVE, BOTH = "1,a\n", "1,\n", "-1,a\n", "-1,\n"
ORDERS = """\
data: ../orders.csv
owner: payments
labels: [finance]
checks:
  - in_range: {column: n, at_least: 0, description: Refunds have a table of their own}
  - not_null: {column: word, owner: growth, labels: [pii], severity: warn}
"""


@pytest.fixture
def hook(cli):
    """A project's alerts go to /a, /b and so on. `hook.got` has each path that was posted to, with its body."""

    def respond(handler):
        status = 404 if handler.path in server.broken else 200
        if status == 200:
            server.got.append((handler.path[1:], json.loads(server.posted[-1])))
        server.on_post()
        handler.answer(status, b"ok")

    def project(*routes, more=""):
        entries = [
            f"  - {{webhook: '{server.url}/{name}', {route}}}" for name, route in zip("abcd", routes, strict=False)
        ]
        Path("rowcall.yaml").write_text("suites: checks\nhistory: past\n" + more + "\nalerts:\n" + "\n".join(entries))

    def run(day, rows=None, *flags, env=None):
        if rows:
            Path("orders.csv").write_text("n,word\n" + rows)
        server.got.clear()
        server.ran = cli("check", "checks", "--date", f"2026-03-{day:02}", *flags, env=env)
        return [name for name, _ in server.got]

    Path("checks").mkdir()
    Path("checks/orders.yaml").write_text(ORDERS)
    with scripted({f"/{name}": respond for name in "abcd"}) as server:
        server.got, server.broken, server.on_post = [], set(), lambda: None
        server.project, server.run, server.text = project, run, lambda index=0: server.got[index][1]["text"]
        yield server


def test_alerts_go_by_owner(hook):
    hook.project("owner: payments", "owner: [growth, sales]", "owner: nobody", "")
    assert hook.run(1, NEGATIVE) == ["a", "d"]
    assert "Refunds have a table" in hook.text() and "owner: payments; labels: finance" in hook.text()
    assert hook.run(2, BOTH) == ["b", "d"]
    assert "in_range" not in hook.text() and "(owner: growth; label: pii)" in hook.text()
    assert "in_range(n), since 2026-03-01" in hook.text(1)
    assert hook.run(3, NEGATIVE) == ["b", "d"]
    assert hook.text().startswith("RECOVERED orders") and "recovered: not_null(word)" in hook.text()


def test_alerts_go_by_label_and_severity(hook):
    hook.project("label: pii", "label: finance, severity: error", "severity: warn")
    assert [hook.run(*each) for each in enumerate([NULL, BOTH, GOOD], 1)] == [["a", "c"], ["b"], ["a", "b", "c"]]


def test_two_entries_for_one_webhook_give_one_message(hook):
    hook.project("owner: payments", "owner: growth")
    Path("rowcall.yaml").write_text(Path("rowcall.yaml").read_text().replace("/b'", "/a'"))
    assert hook.run(1, BOTH) == ["a"] and hook.text().count("in_range(n)") == hook.text().count("not_null(word)") == 1


def test_a_suites_own_webhook_that_is_the_projects_too_hears_once(hook):
    hook.project("")
    Path("checks/orders.yaml").write_text(f"{ORDERS}webhook: {hook.url}/a")
    assert hook.run(1, NEGATIVE) == ["a"] and hook.text().count("in_range(n)") == 1


@pytest.mark.parametrize("has_history", [True, False])
def test_a_segment_shows_a_category_but_no_identifier(hook, has_history):
    hook.project("format: json")
    if not has_history:
        Path("rowcall.yaml").write_text(Path("rowcall.yaml").read_text().replace("history: past", ""))
    rows = [(f"K{row % 400}" if row % 10 else "K777", "abc"[row % 3]) for row in range(3000)]
    lines = [f"{-1 if key == 'K777' else 1},{'' if shop == 'b' else 'w'},{key},{shop}" for key, shop in rows]
    Path("orders.csv").write_text("\n".join(["n,word,account,shop", *lines]))
    assert hook.run(1) == ["a"] and "K777" in hook.ran.out and "K777" not in str(hook.got)
    assert "all where account has one value" in hook.text() and "all where shop = 'b'" in hook.text()


def test_a_new_finding_is_worse_and_a_lasting_one_is_not(hook, cli):
    hook.project("")
    Path("checks/orders.yaml").write_text("data: ../sales.parquet\nchecks: [monitor: {date_column: day}]")
    duckdb.sql(
        """copy (select date '2026-03-01' + d::int as day, (20 + hash(r, d) % 50) * if(d >= 9, 100, 1) as amount,
        if(d >= 11 and r % 2 = 0, null, ['a', 'b', 'c'][r % 3 + 1]) as shop
        from range(-50, 14) days(d), range(300) numbers(r)) to 'sales.parquet'"""
    )
    assert [len(hook.run(day)) for day in (9, 10, 11, 12)] == [0, 1, 0, 1]
    assert "worse than before" in hook.text() and "shop" in hook.text()
    assert "run: rowcall accept orders monitor" in hook.text()
    assert hook.run(13) == []
    cli("report", "--now", "2026-03-13T12:00")
    assert "100 times" in Path("site/index.html").read_text()
    assert "<h3>amount is about 100 times" in Path("site/tables/orders.html").read_text()
    assert "accepted that amount is about 100 times" in cli("accept", "orders", "monitor").out
    assert "nothing to accept" in cli("accept", "orders", "monitor").out
    assert hook.run(14) == ["a"] and hook.ran.status == 0 and f"accepted by {getuser()}: monitor" in hook.text()


def test_a_damaged_alert_holds_back_no_other(hook):
    hook.project("")
    hook.broken = {"/a"}
    hook.run(1, NEGATIVE), hook.run(2, BOTH)
    min(Path("past/orders/alerts").rglob("*.json")).write_text("{")
    hook.broken = set()
    assert hook.run(3) == ["a"] and "is damaged" in hook.ran.output


def test_a_run_of_some_checks_neither_ends_nor_repeats_the_incidents_of_others(hook):
    hook.project("")
    assert hook.run(1, NEGATIVE) == ["a"]
    assert hook.run(2, None, "--select", "owner:growth") == hook.run(3) == []
    assert "since 2026-03-01" in hook.ran.out


def test_three_identical_runs_are_one_alert_and_a_backfill_is_none(hook, cli):
    hook.project("")
    assert [len(hook.run(5, rows)) for rows in (NEGATIVE, NEGATIVE, NEGATIVE, GOOD, GOOD)] == [1, 0, 0, 1, 0]
    assert hook.run(4, NEGATIVE) == []
    assert cli("check", "checks", "--from", "2026-03-05", "--to", "2026-03-07").status == 1 and not hook.got


def test_missing_data_concerns_the_owner_of_every_check(hook):
    hook.project("owner: payments", "owner: growth", "owner: nobody")
    assert hook.run(1) == ["a", "b"] and hook.text().startswith("ERROR orders")
    assert hook.run(2) == [] and hook.run(3, GOOD) == ["a", "b"]


def test_a_check_that_is_edited_to_pass_has_recovered(hook):
    hook.project("")
    hook.run(1, NEGATIVE)
    Path("checks/orders.yaml").write_text(ORDERS.replace("at_least: 0", "at_least: -5"))
    assert hook.run(2) == ["a"] and "recovered: in_range(n)" in hook.text()


def test_only_the_webhook_that_missed_an_alert_gets_it_later(hook):
    hook.project("", "owner: payments")
    hook.broken = {"/b"}
    assert hook.run(1, NEGATIVE) == ["a"] and "for owner payments was not delivered" in hook.ran.output
    hook.broken = set()
    assert hook.run(1) == ["b"] and hook.run(2) == []


@pytest.mark.parametrize("env", [{}, {"HOOK": ""}])
def test_an_unset_variable_is_a_note_and_the_alert_waits(hook, env):
    Path("rowcall.yaml").write_text("history: past\nalerts: [{webhook: '${HOOK}'}]")
    assert hook.run(1, GOOD, env=env) == [] and hook.ran.status == 0
    assert ("is empty" if env else "HOOK is not set") in hook.ran.output
    assert hook.run(2, NEGATIVE, env=env) == [] and hook.ran.status == 1
    assert hook.run(2, env={"HOOK": f"{hook.url}/a"}) == ["a"]
    assert hook.run(3, env={"HOOK": f"{hook.url}/b"}) == []  # a new address is still the same webhook


def test_a_suites_own_unset_webhook_is_a_note(cli):
    Path("d.csv").write_text("n\n1\n")
    Path("s.yaml").write_text("data: d.csv\nwebhook: ${HOOK}\nchecks: [not_null: n]")
    ran = cli("check", "s.yaml")
    assert ran.status == 0 and "HOOK is not set" in ran.out


@pytest.mark.parametrize("broken", [ORDERS + "  - not_nul: n", "name: orders\n\t- [", "{"])
def test_a_suite_that_cannot_be_loaded_is_an_incident(hook, broken):
    hook.project("owner: payments", "owner: growth", "owner: nobody")
    hook.run(1, GOOD)
    Path("checks/orders.yaml").write_text(broken)
    assert hook.run(2) == ["a", "b"] and hook.text().startswith("ERROR orders")
    assert hook.run(3) == []
    Path("checks/orders.yaml").write_text(ORDERS)
    assert hook.run(4) == ["a", "b"] and "recovered: loading the suite" in hook.text()
    assert hook.run(5) == []


def test_a_database_that_is_down_is_one_message(hook):
    hook.project("", more="connections: {shop: 'sqlite:///shop.db'}")
    Path("checks/orders.yaml").unlink()
    for number in range(12):
        Path(f"checks/t{number}.yaml").write_text(f"data: shop#t{number}\nchecks: [row_count: {{at_least: 0}}]")
    assert hook.run(1) == ["a"] and hook.text().startswith("ERROR in 12 suites") and len(hook.text().splitlines()) < 6
    assert "t11" in hook.text() and hook.run(2) == []
    with sqlite3.connect("shop.db") as database:
        database.executescript("".join(f"create table t{number} as select 1 n;" for number in range(12)))
    database.close()
    assert hook.run(3) == ["a"] and hook.text().startswith("PASS in 12 suites")


def test_the_formats_and_the_link(hook):
    hook.project("", "format: teams", "format: json", more="report_url: https://example.com/data/")
    name = "[x](http://example.com) <!here> {{DATE(2026-01-01T00:00:00Z)}}"
    Path("checks/orders.yaml").write_text(ORDERS.replace("at_least: 0", f"at_least: 0, name: '{name}'"))
    assert hook.run(1, NEGATIVE) == ["a", "b", "c"]
    slack, teams, plain = (body for _, body in hook.got)
    link = "https://example.com/data/tables/orders.html"
    assert slack["text"].endswith(f"Report: {link}") and "<" not in slack["text"]
    (attachment,) = teams.pop("attachments")
    card = attachment.pop("content")
    assert teams == {"type": "message"}
    assert attachment == {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None}
    assert card["type"] == "AdaptiveCard" and card["actions"][0]["url"] == link
    assert {block["type"] for block in card["body"]} == {"RichTextBlock"}
    assert "[x](http" in str(card) and "{{DATE" not in str(card)
    (alert,) = plain["alerts"]
    assert (alert["suite"], alert["status"], alert["date"], alert["report"]) == ("orders", "fail", "2026-03-01", link)
    assert [(each["name"], each["change"], each["owner"]) for each in alert["checks"]] == [
        (name, "started", "payments")
    ]


def test_a_workflows_address_means_teams():
    addresses = ["https://a.environment.api.powerplatform.com:443/x", "https://p.westus.logic.azure.com/x"]
    addresses += ["https://hooks.slack.com/services/x", "https://example.com/.logic.azure.com", "["]
    assert list(map(format_of, addresses)) == ["teams", "teams", "slack", "slack", "slack"]


def test_a_message_of_many_alerts_fits_teams():
    check = {"name": "é" * 300, "status": "fail", "change": "started"}
    alerts = [
        {"suite": f"s{n}", "status": "fail", "summary": "", "ran": True, "checks": [check | {"message": f"{n}"}] * 40}
        for n in range(300)
    ]
    body = json.dumps(payload(alerts, "teams", None), ensure_ascii=False)
    assert len(body.encode()) < 28_000 and "more alerts, for s" in body


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("http://127.0.0.1/SECRET", "is a mapping"),
        ("{owner: a}", 'needs "webhook"'),
        ("{webhook: 'http://127.0.0.1/SECRET', ownr: a}", 'Did you mean "owner"'),
        ("{webhook: 'http://127.0.0.1/SECRET', severity: high}", '"severity" cannot be'),
        ("{webhook: 'http://127.0.0.1/SECRET${'}", "expected ${NAME}"),
    ],
)
def test_a_bad_entry_is_named_without_its_address(hook, cli, entry, problem):
    Path("rowcall.yaml").write_text(f"history: past\nalerts:\n  - {entry}")
    ran = cli("check", "checks/orders.yaml")
    assert ran.status == 2 and "rowcall.yaml:3" in ran.output and problem in ran.output and "SECRET" not in ran.output


def start(day):
    command = [sys.executable, "-m", "rowcall", "check", "checks", "--date", f"2026-03-{day:02}"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def test_runs_at_the_same_time_send_one_alert(hook):
    hook.project("")
    hook.run(1, GOOD)
    Path("orders.csv").write_text("n,word\n" + NEGATIVE)
    assert [process.wait() for process in [start(2) for _ in range(4)]] == [1] * 4
    assert len(hook.got) == 1 and len(list(Path("past/orders/runs").rglob("*.json"))) == 5
    assert hook.run(3) == [] and hook.run(4, GOOD) == ["a"]


def test_a_run_that_is_killed_while_it_posts_loses_no_alert(hook):
    hook.project("", "")
    hook.run(1, GOOD)
    Path("orders.csv").write_text("n,word\n" + NEGATIVE)
    started = threading.Event()
    hook.broken, hook.on_post = {"/a"}, lambda: started.wait() and os.kill(process.pid, signal.SIGKILL)
    process = start(2)
    started.set()
    assert process.wait() == -signal.SIGKILL and not hook.got
    hook.broken, hook.on_post = set(), lambda: None
    assert hook.run(2) == ["a", "b"] and hook.run(2) == []


def test_a_run_that_is_killed_before_it_is_stored_leaves_no_false_alarm_standing(hook):
    hook.project("")
    hook.run(1, GOOD)
    Path("orders.csv").write_text("n,word\n" + NEGATIVE)
    script = (
        "import os, rowcall, rowcall.tracking.store as store\n"
        "store.Series.add = lambda *_: os.kill(os.getpid(), 9)\n"
        "rowcall.check('checks/orders.yaml', date='2026-03-01')"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert hook.run(1, GOOD) == ["a"]
    assert [part[:4] for part in hook.text().split("\n\n")] == ["FAIL", "PASS"]


def test_a_snoozed_failure_only_warns_and_alerts_nobody_until_the_snooze_ends(hook, cli):
    hook.project("", "severity: warn")
    assert hook.run(1, NEGATIVE) == ["a"]
    assert cli("snooze", "orders", "in_range(n)", "--until", "2026-03-04", "--reason", "known").status == 0
    assert hook.run(2, NEGATIVE * 50) == hook.run(4) == [] and hook.ran.status == 0
    assert hook.run(5) == ["a"] and hook.ran.status == 1 and "since 2026-03-01" in hook.text()
