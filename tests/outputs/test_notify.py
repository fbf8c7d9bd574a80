import json
import socket
import tempfile

import pytest

from rowcall.outputs.statsd import address
from tests.servers.services import Agent, refusing, scripted, statsd_agent

TAGS = "appName:s,data-validation,env:dev"


@pytest.fixture(autouse=True)
def agent(monkeypatch):
    with statsd_agent(monkeypatch) as listening:
        yield listening


@pytest.fixture
def hook():
    with scripted({"/T0/SECRET": "ok"}) as server:
        server.key = f"webhook: {server.url}/T0/SECRET"
        server.texts = lambda: [json.loads(body)["text"] for body in server.posted]
        yield server


@pytest.fixture
def run(cli):
    (cli.folder / "d.csv").write_text("n,word\n1,MARKER\n3,b\n")

    def run(*lines, data="d.csv", env=None):
        (cli.folder / "s.yaml").write_text("\n".join([f"data: {data}", *lines]))
        return cli("check", "s.yaml", "--json", env=env)

    return run


def test_a_suite_sends_nothing_unasked(run, agent):
    assert (run("checks: [not_null: n]").status, agent.lines()) == (0, [])


def test_a_suite_sends_each_value_and_a_service_check(run, agent):
    run("statsd: true", "checks: [max: {column: n, at_most: 2}]", "metrics: [mean: n, histogram: word]")
    assert agent.lines() == [
        f"mlp.validator.recordCount:2|h|#{TAGS}",
        f"mlp.validator.numColumns:2|h|#{TAGS}",
        f"rowcall.max:3|g|#{TAGS},name:max_n_,column:n",
        f"rowcall.well_formed:1.0|g|#{TAGS},name:well_formed",
        f"rowcall.mean:2.0|g|#{TAGS},name:mean_n_,column:n",
        f"_sc|rowcall.status|2|#{TAGS}|m:1 check failed and 1 passed, on 2 rows",
    ]


def test_a_missing_source_sends_only_the_service_check(run, agent):
    run("statsd:", "checks: [not_null: n]", data="none.csv")
    assert agent.lines() == [f"_sc|rowcall.status|3|#{TAGS}|m:the data could not be read"]


def test_names_stay_text_and_packets_small(run, agent):
    metrics = ", ".join(f"min: {{column: n, name: m{n}}}" for n in range(60))
    settings = "statsd: {prefix: 'a|b', tags: ['team:x,y']}"
    run('name: "s|c\\nevil:1|c"', settings, f"metrics: [{metrics}]", env={"DD_ENV": "prod"})
    packets = agent.packets()
    assert len(packets) > 1 and max(map(len, packets)) <= 1432
    lines = b"\n".join(packets).decode().split("\n")
    assert len(lines) == 64
    assert "a_b.min:1|g|#appName:s_c_evil:1_c,data-validation,env:prod,team:x_y,name:m0,column:n" in lines


def test_private_values_are_not_sent(run, agent, hook):
    checks = (
        "checks: [max: {column: n, at_most: 0}, row_count: {by: word, above: 5}, in_set: {column: word, values: b}]"
    )
    run("statsd: true", hook.key, "private: [n, word]", checks)
    sent = "\n".join(agent.lines() + hook.texts())
    assert "rowcall.row_count:1" in sent and "max(n)" in sent
    assert "MARKER" not in sent and "rowcall.max" not in sent


@pytest.mark.parametrize(
    ("settings", "environment", "expected"),
    [
        ({}, {}, ("localhost", 8125)),
        ({}, {"DD_AGENT_HOST": "agent", "DD_DOGSTATSD_PORT": "9"}, ("agent", 9)),
        ({}, {"DD_AGENT_HOST": "agent", "DD_DOGSTATSD_URL": "udp://[::1]"}, ("::1", 8125)),
        ({}, {"DD_DOGSTATSD_URL": "unix:///run/dsd.socket"}, "/run/dsd.socket"),
        ({"host": "mine"}, {"DD_DOGSTATSD_URL": "udp://theirs:1"}, ("mine", 8125)),
    ],
)
def test_where_figures_would_go(monkeypatch, settings, environment, expected):
    monkeypatch.delenv("DD_DOGSTATSD_URL")
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert address(settings) == expected


def test_a_unix_socket(run):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.bind(f"{folder}/s")
        run(f"statsd: unix://{folder}/s", "checks: [not_null: n]")
        assert Agent(channel).lines()[0] == f"mlp.validator.recordCount:2|h|#{TAGS}"


@pytest.mark.parametrize("url", ["unix://{folder}/absent", "tcp://127.0.0.1:{port}", "udp://127.0.0.1:port"])
def test_undelivered_figures_leave_the_status_alone(run, cli, agent, url):
    ran = run(f"statsd: {url.format(folder=cli.folder, port=agent.port)}", "checks: [not_null: n]")
    assert ran.status == 0 and "the StatsD figures were not delivered" in ran.err


def test_a_pass_sends_no_message(run, hook):
    assert (run(hook.key, "checks: [not_null: n]").status, hook.posted) == (0, [])


def test_a_message_has_the_problems_and_no_examples(run, hook):
    ran = run(
        hook.key, "checks: [has_length: {column: word, equals: 1}, mean: {column: word, above: 0, severity: warn}]"
    )
    assert "MARKER" in ran.out and "SECRET" not in ran.output
    (text,) = hook.texts()
    assert text.splitlines()[0] == "FAIL s: 1 check failed, 1 warned and 1 passed, on 2 rows"
    assert [line.partition(":")[0] for line in text.splitlines()[1:]] == ["✗ has_length(word)", "! mean(word)"]
    assert "MARKER" not in text


def test_a_missing_source_sends_a_message(run, hook):
    run(hook.key, "checks: [not_null: n]", data="none.csv")
    assert hook.texts()[0].startswith("ERROR s: ") and "none.csv" in hook.texts()[0]


def test_names_stay_text_in_a_message(run, hook):
    run(hook.key, "name: '<!channel> & @here'", "checks: [row_count: {above: 5, severity: warn}]")
    assert hook.texts()[0].startswith("WARN &lt;!channel&gt; &amp; @\u200bhere: ")


@pytest.mark.parametrize(
    ("answers", "note", "posts"),
    [
        ([(429, "", {"Retry-After": "0"}), "ok"], "", 2),
        ([(429, "", {"Retry-After": "600"})], "answered 429", 1),
        ([(404, "channel_not_found")], "answered 404 (channel_not_found)", 1),
        ([(302, "/T0/SECRET", {"Location": "/T0/SECRET"})], "answered 302", 1),
    ],
)
def test_refusals_are_told_without_the_address(run, hook, answers, note, posts):
    hook.pages["/T0/SECRET"] = answers
    ran = run(hook.key, "checks: [row_count: {above: 5, severity: warn}]")
    assert (ran.status, len(hook.posted), bool(ran.err)) == (0, posts, bool(note))
    assert note in ran.err and "SECRET" not in ran.output


def test_a_dead_webhook_leaves_the_status_alone(run):
    with refusing() as url:
        for place in (f"{url}/SECRET", "SECRET"):
            ran = run(f"webhook: {place}", "checks: [row_count: {above: 5}]")
            assert ran.status == 1 and "was not delivered" in ran.err and "SECRET" not in ran.output
