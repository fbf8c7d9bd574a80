import json
import os
import signal
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from rowcall.base.errors import CheckError, OutOfMemory
from rowcall.cli.main import main
from rowcall.plan.planner import plain_queries
from rowcall.plan.shortcuts import Shortcut
from tests.servers.clouds import CLOUD_BUCKETS

ROOT = Path(__file__).parent.parent
NO_SHARED_DATA = "the folder of other people's data is absent"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
os.environ["ROWCALL_DEBUG"] = "1"


def shared_file(name):
    """Other people's data stays outside the repository. A test that needs it skips where it is absent."""
    path = Path(os.environ.get("ROWCALL_SHARED", ROOT.parent / "shared"), name)
    if not path.exists():
        pytest.skip(NO_SHARED_DATA)
    return path


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests that share a Spark session run in one process, so that only one is started.

    Spark is slow to test, so all but its conformance tests count as heavy.
    """
    for item in items:
        engine = item.callspec.params.get("engine") if hasattr(item, "callspec") else None
        if engine == "spark" or "spark" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("spark"))
        if item.get_closest_marker("spark") and item.path.parent.name != "conformance":
            item.add_marker(pytest.mark.heavy)


def pytest_runtest_setup(item):
    if item.get_closest_marker("heavy") and not os.environ.get("ROWCALL_HEAVY"):
        pytest.skip("it needs Spark, a large server or another tool: `.ci/run` installs those, and sets ROWCALL_HEAVY")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI every server and engine is installed, so a skip is a failure."""
    report = yield
    if os.environ.get("CI") and report.skipped and NO_SHARED_DATA not in str(report.longrepr):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def usual_ctrl_c():
    """A shell's background job starts with Ctrl-C ignored, and an earlier test's Spark session leaves its handler."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def shortcuts_taken():
    """How many answers each shortcut has given. Any test fails if a shortcut has an error that the plain query has not.

    Users never see such an error, since the plain query then answers in the shortcut's place.
    """
    taken, attempt = Counter(), Shortcut.attempt

    def watched(shortcut, table, asked, *args, **kwargs):
        outcomes = attempt(shortcut, table, asked, *args, **kwargs)
        for each, outcome in outcomes.items():
            if not isinstance(outcome, CheckError):
                taken[shortcut] += 1
            elif not isinstance(outcome, OutOfMemory) and not isinstance(
                plain_queries(table, [each])[each], CheckError
            ):
                pytest.fail(f"the shortcut {shortcut.function.__name__} failed where the plain query works: {outcome}")
        return outcomes

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Shortcut, "attempt", watched)
        yield taken


@pytest.fixture(params=["duckdb", pytest.param("spark", marks=pytest.mark.spark)])
def engine(request):
    """Each engine's name. Spark runs use the session that the `spark` fixture keeps."""
    if request.param == "spark":
        request.getfixturevalue("spark")
    return request.param


@pytest.fixture(params=["bucket", "webhdfs", *CLOUD_BUCKETS])
def remote(request):
    """The address of an empty folder on each kind of remote storage."""
    server = request.getfixturevalue(request.param)
    return getattr(server, "url", server)


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def output(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in a temporary folder, `cli.folder`."""

    def run(*args, env=None):
        with monkeypatch.context() as patch:
            for name, value in (env or {}).items():
                patch.setenv(name, value)
            time.tzset()
            status = main([str(arg) for arg in args])
        time.tzset()
        return Ran(status, *capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")  # or lines would wrap at the width of whatever runs the tests
    run.folder = tmp_path
    return run
