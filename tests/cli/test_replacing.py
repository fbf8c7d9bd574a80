"""Which files an output may replace."""

import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlencode
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from rowcall.base.errors import RowcallError
from rowcall.base.suite_checksum import without_checksum
from rowcall.jobs.check_job import CheckJob
from rowcall.outputs.files import Output
from rowcall.sources import storage
from rowcall.sources.dated import on_any_date
from tests.servers.process import program

DATA = "id,amount\n1,5\n2,-1\n"
CHECKS = "checks: [{in_range: {column: amount, at_least: 0}}]\n"
ENDINGS = ["html", "ipynb", "md", "json", "csv", "xml"]
TALLY = "tally -n Calls -p lake -df 2026-03-01 -dt 2026-03-01 -pts out"
FIRST_RELEASE = Path(__file__).parent.parent / "outputs/first-release"
THEIRS = {
    "mine.csv": DATA,
    "ids.csv": "identifier,amount\r\n1,5\r\n",
    "mine.md": "# Notes\n\n12 rows were wrong.\n",
    "mine.json": '{"format": 1, "name": "x", "status": "pass"}',
    "lines.json": '{"format": 1, "status": "pass", "suites": []}\n' * 2,
    "mine.html": "<!doctype html>\n<p>rowcall</p>\n",
    "mine.xml": '<?xml version="1.0"?>\n<testsuites name="pytest"/>\n',
    "mine.ipynb": '{"cells": [{"source": "import rowcall"}, {"source": ["1"]}]}',
}


def put(name, text=DATA):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())
    return Path(name)


@pytest.fixture
def run(cli):
    put("orders.csv")
    put("copy.csv")
    put("s.yaml", "data: orders.csv\n" + CHECKS)
    put("r.dqdl", "Rules = [RowCount > 0]")
    Path("lake/Calls/2026/03/01").mkdir(parents=True)
    calls = pa.table({"identifier": [1], "response": ["Success"], "latency": [4.0]})
    pq.write_table(calls, "lake/Calls/2026/03/01/a.parquet")
    return lambda line: cli(*line.split())


@pytest.mark.parametrize(
    "command",
    [
        "check s.yaml",
        "check s.yaml s.yaml",
        "check absent.yaml",
        "profile orders.csv",
        "suggest orders.csv",
        "compare orders.csv copy.csv",
        "compare {table}.csv {table}.csv --tables orders,copy",
        "history s --history past",
        "history never --history past",
        TALLY,
        f"{TALLY} --count slow=latency>1",
    ],
)
def test_a_daily_job_replaces_its_own_reports(run, command):
    run("check s.yaml --history past")
    line = command + "".join(f" --report out/r.{ending}" for ending in ENDINGS)
    first, second = run(line), run(line)
    assert (second.status, second.err) == (first.status, first.err) and "cannot write" not in second.err
    assert len(list(Path("out").glob("r.*"))) == len(ENDINGS)


@pytest.mark.parametrize("sample", sorted(FIRST_RELEASE.iterdir()), ids=lambda path: path.name)
def test_the_first_releases_files_are_recognised(tmp_path, sample):
    kind = "failed rows" if sample.stem in ("failed", "differences") else "report"
    assert Output(str(shutil.copyfile(sample, tmp_path / sample.name)), kind).remove_stale()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", THEIRS)
@pytest.mark.parametrize("command", ["check s.yaml", "profile orders.csv", "compare orders.csv copy.csv", TALLY])
def test_a_report_replaces_another_file_only_by_force(run, command, name):
    file = put(name, THEIRS[name])
    refused = run(f"{command} --report {name}")
    assert (refused.status, file.read_bytes()) == (2, THEIRS[name].encode())
    assert f"cannot write {name}" in refused.err and "--force" in refused.err
    assert run(f"{command} --report {name} --force").status < 2
    assert file.read_bytes() != THEIRS[name].encode()


def test_a_report_replaces_an_empty_file(run):
    assert (run(f"check s.yaml --report {put('r.md', '')}").status, bool(Path("r.md").read_text())) == (1, True)


def test_a_notebook_with_someones_cells_and_a_stored_run_are_no_reports(run):
    run("check s.yaml --history past --report r.ipynb")
    notebook = json.loads(Path("r.ipynb").read_text())
    notebook["cells"].append({"cell_type": "markdown", "source": ["My findings"]})
    for file in (put("r.ipynb", json.dumps(notebook)), *Path("past").rglob("*.json")):
        before = file.read_text()
        assert (run(f"check s.yaml --report {file}").status, file.read_text()) == (2, before)


@pytest.mark.parametrize(
    "flags",
    [
        "--report copy.csv",
        "--clean-rows orders.csv",
        "--report r.md --report oss://bucket/r.md",
        "--failed-rows adl://box/f.csv",
        "--history wasbs://box@account/past",
        "--history s3:/bucket/past",
    ],
)
def test_a_refusal_comes_before_the_work(run, monkeypatch, flags):
    monkeypatch.setattr(CheckJob, "start_engine", lambda job: pytest.fail("the run started"))
    before = sorted(Path().iterdir())
    refused = run(f"check s.yaml {flags}")
    assert (refused.status, "cannot write" in refused.err, sorted(Path().iterdir())) == (2, True, before)


@pytest.mark.parametrize("location", ["oss://bucket/a.csv", "wasbs://box@account/a.csv", "adl://box/a.csv", "dbfs:/a"])
def test_a_clusters_storage_is_refused_and_is_no_missing_data(run, location):
    refused = run(f"check s.yaml --data {location}/{{date}}")
    assert (refused.status, "does not support" in refused.err, "--engine spark" in refused.err) == (2, True, True)


def test_row_files_replace_anything_once_the_data_is_read(run):
    assert run(f"check s.yaml --failed-rows {put('f.csv', 'x')} --clean-rows {put('c.csv', 'x')}").status == 1
    assert Path("c.csv").read_text() == "id,amount\n1,5\n" and "2,-1" in Path("f.csv").read_text()


@pytest.mark.parametrize("flag", ["--failed-rows", "--clean-rows", "--report"])
@pytest.mark.parametrize(
    ("data", "today", "other"),
    [
        ("in/{date}.csv", "in/2026-03-02.csv", "in/2026-03-01.csv"),
        ("in/{date:%Y/%-m/%-d}", "in/2026/3/2/a.csv", "in/2025/12/31/b.csv"),
        ("in/{date:%d%b%y}_*.csv", "in/02Mar26_a.csv", "in/28Feb26_b.csv"),
        ("in/dt={date}/{date:%H}.csv", "in/dt=2026-03-02/05.csv", "in/dt=2026-03-01/23.csv"),
    ],
)
def test_no_output_replaces_the_data_of_any_date(run, flag, data, today, other):
    put(today)
    put("s.yaml", f"data: '{data}'\n{CHECKS}")
    refused = run(f"check s.yaml --date 2026-03-02 {flag} {put(other)} --force")
    assert (refused.status, f"cannot write {other}" in refused.err, Path(other).read_text()) == (2, True, DATA)
    assert rc.check("s.yaml", date="2026-03-02", clean_rows=other).status == "error"
    assert Path(other).read_text() == DATA


def test_nor_the_file_that_another_dates_data_links_to(run):
    put("in/2026-03-02.csv")
    Path("in/2026-03-01.csv").symlink_to("../copy.csv")
    put("s.yaml", "data: 'in/{date}.csv'\n" + CHECKS)
    assert run("check s.yaml --date 2026-03-02 --clean-rows copy.csv").status == 2
    assert Path("copy.csv").read_text() == DATA


def test_outputs_may_lie_beside_dated_data(run):
    put("in/20260302.csv")
    put("s.yaml", "data: 'in/{date:%Y%m%d}.csv'\n" + CHECKS)
    line = "check s.yaml --date 2026-03-02 --failed-rows in/{date:%Y%m%d}_failed.csv --report in/Report.csv"
    assert [run(line).status for _ in range(2)] == [1, 1]
    assert on_any_date("{date:%-d.%j}") == ["[0-9].[0-9][0-9][0-9]", "[0-9][0-9].[0-9][0-9][0-9]"]


def test_the_suites_data_is_kept_when_other_data_is_checked(run):
    for flags in ("--clean-rows orders.csv", "--report orders.csv", "--report orders.csv --clean-rows c.csv"):
        assert run(f"check s.yaml --data copy.csv {flags} --force").status == 2
    assert Path("orders.csv").read_text() == DATA
    put("s.yaml", "data: 'in/{date}.csv'\n" + CHECKS)
    assert [run("check s.yaml --data copy.csv --clean-rows in/{date}.csv").status for _ in range(2)] == [1, 1]


def test_the_rows_of_one_table_do_not_replace_another_table(run):
    put("a/t.csv"), put("b/t.csv"), put("b/t_old.csv"), put("a/t_old.csv")
    assert run("compare a/{table}.csv b/{table}.csv --tables t,t_old --failed-rows b/{table}_old.csv").status == 2
    assert Path("b/t_old.csv").read_text() == DATA


def test_a_tables_log_is_an_input():
    with pytest.raises(RowcallError, match="part of t"):
        Output("t/_delta_log/0.json", "failed rows", ["t"]).refuse_if_unsafe()


@pytest.mark.parametrize("command", ["suggest orders.csv", "convert r.dqdl"])
def test_a_suite_replaces_only_an_unedited_one(run, command):
    line, suite = f"{command} -o new.yaml", Path("new.yaml")
    assert run(line).status == 0
    put("orders.csv", DATA + "3,7\n"), put("r.dqdl", "Rules = [RowCount > 1]")
    first = suite.read_text()
    put(suite, first.replace("\n", "\r\n"))
    status, second = run(line).status, suite.read_text()
    assert status == 0 and second != first
    put(suite, without_checksum(second))  # as the first release wrote it
    assert (run(line).status, suite.read_text()) == (0, second)
    for text in (second + "# mine\n", second.replace("checks:", "checks: "), without_checksum(first), CHECKS):
        put(suite, text)
        assert (run(line).status, suite.read_text()) == (2, text)
    assert (run(f"{line} --force").status, suite.read_text()) == (0, second)


def test_a_suite_never_replaces_its_input(run):
    assert run("suggest orders.csv -o orders.csv --force").status == run("convert r.dqdl -o r.dqdl --force").status == 2
    assert Path("orders.csv").read_text() == DATA and Path("r.dqdl").read_text().startswith("Rules")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("x.md", lambda **force: rc.check("s.yaml", report="x.md", **force)),
        ("x.md", lambda **force: rc.measure("orders.csv", rc.row_count(), report="x.md", **force)),
        ("x.md", lambda **force: rc.profile("orders.csv", report="x.md", **force)),
        ("x.md", lambda **force: rc.compare("orders.csv", "copy.csv", report="x.md", **force)),
        ("x.md", lambda **force: rc.check("s.yaml").report("x.md", **force)),
        ("x.yaml", lambda **force: rc.suggest("orders.csv").save("x.yaml", **force)),
        ("x/states.parts", lambda **force: rc.States.of("orders.csv", rc.not_null("id")).save("x", **force)),
    ],
)
def test_python_takes_force(run, name, write):
    file = put(name, "mine")
    with pytest.raises(RowcallError, match="cannot write"):
        write()
    assert file.read_text() == "mine"
    write(force=True)
    write()
    assert file.read_text() != "mine"


def test_states_are_not_saved_among_their_data(run):
    put("in/a.csv")
    with pytest.raises(RowcallError, match="part of in"):
        rc.States.of("in", rc.not_null("id")).save("in/states", force=True)
    assert [path.name for path in Path("in").iterdir()] == ["a.csv"]


def test_remote_files_follow_the_same_rules(run, remote):
    def there():
        return sorted(storage.file_name(file.path) for file in storage.find(remote))

    line = f"check s.yaml --report {remote}/r.html --failed-rows {remote}/f.parquet --clean-rows {remote}/c.csv"
    assert [run(line).status for _ in range(2)] == [1, 1]
    assert run(f"profile orders.csv --report {remote}/c.csv").status == 2
    assert there() == ["c.csv", "f.parquet", "r.html"]
    assert (run(f"{line} --date never").status, there()) == (2, ["c.csv"])


@pytest.mark.server
def test_credentials_that_may_only_write_are_enough(run, bucket, minio, monkeypatch):
    allowed = {"Effect": "Allow", "Action": ["s3:PutObject"], "Resource": ["arn:aws:s3:::*"]}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [allowed]})
    form = urlencode({"Action": "AssumeRole", "Version": "2011-06-15", "Policy": policy})
    signed = ["--aws-sigv4", f"aws:amz:{minio.region}:sts", "--user", f"{minio.key}:{minio.secret}"]
    answer = subprocess.check_output([program("curl"), "-sf", "--noproxy", "*", *signed, "-d", form, minio.endpoint])
    names = {"ACCESS_KEY_ID": "AccessKeyId", "SECRET_ACCESS_KEY": "SecretAccessKey", "SESSION_TOKEN": "SessionToken"}
    with monkeypatch.context() as patch:
        for variable, element in names.items():
            patch.setenv(f"AWS_{variable}", ElementTree.fromstring(answer).findtext(f".//{{*}}{element}"))
        line = f"check s.yaml --report {bucket}/r.md --clean-rows {bucket}/c.csv"
        assert [run(line).status for _ in range(2)] == [1, 1]
        assert "cannot read" in run(f"profile {bucket}/c.csv").err
    assert len(storage.find(bucket)) == 2


def test_a_web_address_gets_its_put(run, https):
    put(https.folder / "r.md", "mine")
    assert run(f"check s.yaml --report {https.url}/r.md").status == 1
    assert (https.folder / "r.md").read_text().startswith("# ✗ Failed")


def test_a_suggestion_of_the_first_release_may_word_its_reasons_differently(run):
    suite, line = Path("new.yaml"), "suggest orders.csv -o new.yaml"
    run(line)
    old = without_checksum(suite.read_text()).replace("  # ", "  # once worded so: ")
    for edited in (old.replace("at_least: 1", "at_least: 2"), old.rstrip() + "  # mine\n"):
        put(suite, edited)
        assert (run(line).status, suite.read_text()) == (2, edited)
    put(suite, old)
    assert run(line).status == 0 and "once worded" not in suite.read_text()


def test_the_suites_own_reference_is_kept_when_another_is_given(run):
    put("ref.csv"), put("s.yaml", "data: orders.csv\nrefs: {other: ref.csv}\n" + CHECKS)
    assert run("check s.yaml --ref other=copy.csv --failed-rows ref.csv").status == 2
    assert Path("ref.csv").read_text() == DATA
