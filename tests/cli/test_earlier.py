"""However a run ends, an earlier run's files cannot pass for its own, and no input is touched."""

import json

import pytest

from rowcall.jobs.check import CheckJob
from tests.servers.services import scripted

DATA = "id\n1\n2\n"
OUTPUTS = ["out/failed.csv", "out/clean.csv", "out/report.json"]
FLAGS = ["--failed-rows", OUTPUTS[0], "--clean-rows", OUTPUTS[1], "--report", OUTPUTS[2]]
GOOD = "name: out\ndata: orders.csv\nchecks:\n  - not_null: id\n"
FAULTS = ["  - not_nul: id\n", "  - {unique: [id\n", "  - unique: ${ROWCALL_UNSET}\n", "history: [a, b]\n"]


@pytest.fixture
def ran(cli):
    (cli.folder / "orders.csv").write_text(DATA)
    (cli.folder / "suite.yaml").write_text(GOOD)
    assert cli("check", "suite.yaml", *FLAGS).status == 0
    assert left(cli) == OUTPUTS
    return cli


def left(cli):
    return [name for name in OUTPUTS if (cli.folder / name).exists()]


@pytest.mark.parametrize("fault", [*FAULTS, None])
def test_a_broken_suite_leaves_only_a_report_of_its_error(ran, fault):
    suite = ran.folder / "suite.yaml"
    suite.write_text(GOOD + fault) if fault else suite.unlink()
    assert ran("check", "suite.yaml", *FLAGS).status == 2
    assert left(ran) == ["out/report.json"]
    report = json.loads((ran.folder / "out/report.json").read_text())
    assert report["status"] == "error" and "suite.yaml" in report["message"]


@pytest.mark.parametrize("ending", ["html", "md", "ipynb", "csv", "xml"])
def test_each_format_reports_a_broken_suite(cli, ending):
    (cli.folder / "suite.yaml").write_text(GOOD + FAULTS[0])
    assert cli("check", "suite.yaml", "--report", f"report.{ending}").status == 2
    assert "not_nul" in (cli.folder / f"report.{ending}").read_text()


def test_an_interrupted_run_leaves_nothing(ran, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(CheckJob, "judge", interrupt)
    assert (ran("check", "suite.yaml", *FLAGS).status, left(ran)) == (130, [])


@pytest.mark.parametrize("flags", [["--kinds", "no_such_module"], ["--date", "32 May"], ["--report", "out/r.pdf"]])
def test_a_wrong_option_leaves_nothing(ran, flags):
    assert (ran("check", "suite.yaml", *FLAGS, *flags).status, left(ran)) == (2, [])


@pytest.mark.parametrize(
    "command",
    [
        ["profile", "absent.csv"],
        ["suggest", "absent.csv"],
        ["history", "absent.yaml"],
        ["compare", "orders.csv", "orders.csv", "--tolerance", "much"],
    ],
)
def test_other_commands_leave_no_earlier_report(ran, command):
    assert ran(*command, "--report", OUTPUTS[2]).status == 2
    assert left(ran) == OUTPUTS[:2]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    "data", ["lake", "lake/2026-03-01.csv", "'lake/{date}.csv'", "{path: 'lake/*.csv'}", "${LAKE}  # the data"]
)
def test_a_broken_suite_keeps_its_data(cli, data, fault):
    file = cli.folder / "suites/lake/2026-03-01.csv"
    file.parent.mkdir(parents=True)
    file.write_text(DATA)
    (cli.folder / "suites/s.yaml").write_text(f"data: {data}\nchecks:\n{fault}")
    run = cli("check", "suites/s.yaml", "--clean-rows", file, "--report", file, env={"LAKE": "lake"})
    assert (run.status, file.read_text()) == (2, DATA)


def test_a_broken_suite_keeps_the_data_of_the_command_line(ran):
    assert ran("check", "absent.yaml", "--data", "orders.csv", "--report", "orders.csv").status == 2
    assert (ran.folder / "orders.csv").read_text() == DATA


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_suite_tells_its_webhook(cli, fault):
    (cli.folder / "suite.yaml").write_text("webhook: ${HOOK}\n" + GOOD + fault)
    with scripted({"/s3cr3t": "ok"}) as server:
        run = cli("check", "suite.yaml", env={"HOOK": f"{server.url}/s3cr3t"})
    [posted] = server.posted
    assert json.loads(posted)["text"].startswith("ERROR suite: suite.yaml:")
    assert run.status == 2 and "s3cr3t" not in run.output
