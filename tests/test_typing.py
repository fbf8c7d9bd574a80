"""What type checkers see of the installed wheel, and that it is the truth at run time."""

import inspect
import json
import os
import pydoc
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from unittest.mock import patch

import pytest

import rowcall as rc
from rowcall.base.keywords import keywords_of
from rowcall.base.options import options_of
from rowcall.engines.settings import EngineSettings
from rowcall.kinds.core.check import KINDS, Check
from rowcall.kinds.core.privacy import Privacy
from rowcall.sources.source import Source
from tests.conftest import ROOT
from tests.test_docs import BLOCK, PAGES
from tools.generate import generated_files

KIND_NAMES = [name for name in rc.__all__ if name in KINDS]
IMPORTS = """\
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Literal, assert_type
import re
import numpy as np
import pandas as pd
import rowcall as rc
from my_kinds import GeometricMean, MultipleOf
from rowcall import deequ
"""
ACCEPTED = """\
assert_type(rc.not_null("a"), rc.Check)
assert_type(rc.not_null(["a", "b"]), rc.Check | list[rc.Check])
assert_type(rc.unique("a", "b"), rc.Check)
assert_type(rc.any_of(rc.unique("a"), rc.not_null("a", "b")), rc.Check)
assert_type(GeometricMean("a").check(at_least=20, severity="warn"), rc.Check)
assert_type(rc.check(Path("a.csv"), [rc.not_null("a", "b"), rc.row_count(above=0)], report=Path("a.md")), rc.Result)
assert_type(rc.check("a.yaml").status, Literal["pass", "warn", "fail", "error"])
assert_type(rc.check("a.yaml")["a"].status, Literal["pass", "fail", "empty", "error"])
assert_type(rc.profile("a.csv", delimiter=";")["a"], rc.ColumnProfile)
assert_type(rc.suggest("a.csv", report="a.json", force=True), rc.Suggestion)
assert_type(rc.compare("a.csv", "b.csv").changed, int | None)
assert_type(rc.compare("a/{table}", "b/{table}", tables="*")["orders"], rc.Comparison)
assert_type(rc.history("a.yaml"), rc.Runs)
assert_type(rc.accept("a.yaml"), rc.Decisions)
assert_type(rc.snooze("a", "row_count", until="today", reason="known"), rc.Decisions)
assert_type(rc.report("site"), rc.TeamReport)
assert_type(rc.tally("a", "b", date.today(), ids=[1], threads=2), rc.Tally)
assert_type(rc.States.of("a.csv", "a.yaml", header=True).measure(rc.mean("a")), rc.Result)
assert_type(deequ.PyDeequSession(None).createCheck(deequ.CheckLevel.Error, "a"), deequ.checks.Check)
rc.mean("a", at_least=Decimal("0.1"), at_most=np.int64(3))
rc.median("a", above=timedelta(hours=1), below=pd.Timedelta("2D"))
rc.max("a", at_least=date(2026, 1, 1), at_most=pd.Timestamp("2026-02-01"), below="2026-03-01")
rc.in_range("a", at_least=datetime(2026, 1, 1), mostly="99%"), rc.in_range("a", below=time(9))
rc.freshness("a", at_most="2h"), rc.in_set("a", [1, "b", None]), rc.matches("a", re.compile("b"))
"""
REFUSED = """\
rc.not_nul("a")
rc.not_null("a", at_leest=1)
rc.not_null("a", at_least=1)
rc.not_null("a", mostly=[1])
rc.not_null("a", severity="warning")
rc.mean("a", at_least="x")
rc.row_count(at_least=date(2026, 1, 1))
rc.quantile("a", at_least=1)
rc.has_format("a", "e-mail")
rc.check("a.yaml", delimeter=";")
rc.measure("a.csv", [], treads=1)
rc.profile("a.csv", history="runs")
rc.suggest("a.csv", engine="sparc")
rc.compare("a.csv", "b.csv", forse=True)
rc.tally("a", "b", "today", memry="1GB")
rc.States.of("a.csv", [], delimeter=";")
rc.check("a.yaml").checks[0].mising
rc.compare("a.csv", "b.csv").chnged
GeometricMean(colum="a")
GeometricMean("a").check(at_leest=1)
MultipleOf("a", step="2")
MultipleOf("a").check(at_least=1)
deequ.Chek
"""


def run(*command, folder):
    environment = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "MYPYPATH")}
    return subprocess.run([sys.executable, "-m", *command], cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A user's folder: each page's examples as a module, and an environment that has the wheel."""
    folder = tmp_path_factory.mktemp("project")
    built = run("hatchling", "build", "--target", "wheel", "--directory", str(folder), folder=ROOT)
    assert built.returncode == 0, built.stderr
    venv.create(folder / ".venv", symlinks=True)
    (packages,) = folder.glob(".venv/lib/*/site-packages")
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(packages)
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))  # for pandas and the like

    for page in PAGES:
        for language, title, text in BLOCK.findall(page.read_text()):
            if language == "python":
                with open(folder / (title or f"{page.parent.name}_{page.stem}.py".replace("-", "_")), "a") as module:
                    module.write(text)
    (folder / "accepted.py").write_text(IMPORTS + ACCEPTED)
    (folder / "refused.py").write_text(IMPORTS + REFUSED)
    return folder


def mypy(folder):
    done = run("mypy", "--strict", "--config-file=", "--python-executable=.venv/bin/python", ".", folder=folder)
    return {(file, int(line)): why for file, line, why in re.findall(r"^(.+?):(\d+): error: (.*)", done.stdout, re.M)}


def pyright(folder):
    (folder / "pyrightconfig.json").write_text('{"typeCheckingMode": "standard", "venvPath": ".", "venv": ".venv"}')
    found = json.loads(run("basedpyright", "--outputjson", folder=folder).stdout)["generalDiagnostics"]
    return {
        (os.path.basename(each["file"]), each["range"]["start"]["line"] + 1): each["message"]
        for each in found
        if each["severity"] == "error"
    }


@pytest.mark.xdist_group("typing")
@pytest.mark.parametrize("checker", [mypy, pyright])
def test_a_type_checker_accepts_the_manual_and_refuses_each_mistake(project, checker):
    errors = checker(project)
    mistakes = dict(enumerate(REFUSED.splitlines(), IMPORTS.count("\n") + 1))
    assert {
        (file, line): why for (file, line), why in errors.items() if file != "refused.py" or line not in mistakes
    } == {}
    assert [mistake for line, mistake in mistakes.items() if ("refused.py", line) not in errors] == []


def test_the_generated_files_are_current():
    assert [path.name for path, text in generated_files().items() if path.read_text() != text] == [], "make generate"


def test_every_public_name_exists_and_has_a_docstring():
    public = {name: getattr(rc, name) for name in rc.__all__}
    described = [name for name, each in public.items() if inspect.isclass(each) or inspect.isfunction(each)]
    assert [name for name in described if not public[name].__doc__] == []


@pytest.mark.parametrize("name", [*KIND_NAMES, "check", "measure", "profile", "suggest", "compare"])
def test_a_docstring_explains_every_option(name):
    function = getattr(rc, name)
    options = inspect.signature(function).parameters.keys() - {"column", "columns", "_more", "data", "source"}
    assert [each for each in options if not re.search(rf"`{each}[`:]|^    {each}: ", function.__doc__, re.M)] == []


@pytest.mark.parametrize("name", KIND_NAMES)
def test_the_defaults_in_a_signature_are_the_true_ones(name):
    shown = {key: each.default for key, each in inspect.signature(getattr(rc, name)).parameters.items()}
    shared = {key: field.default for key, (field, _) in options_of(Check).items() if key in shown}
    assert {key: shown[key] for key in shared} == shared


def test_the_jobs_list_the_same_options_as_the_settings_have():
    settings = {name for record in (EngineSettings, Privacy, Source) for name in options_of(record)}
    assert keywords_of(rc.CommonOptions).keys() == settings | {"report", "force", "env"}
    for job in (rc.check, rc.measure, rc.profile, rc.suggest, rc.compare):
        assert inspect.signature(job).parameters.keys() >= keywords_of(rc.CommonOptions).keys()
        assert "delimiter: The separator" in pydoc.render_doc(job)


@pytest.mark.parametrize(
    ("job", "arguments"),
    [
        (rc.check, 2),
        (rc.measure, 2),
        (rc.profile, 1),
        (rc.suggest, 1),
        (rc.compare, 2),
        (rc.tally, 3),
        (rc.States.of, 2),
    ],
)
def test_a_misspelt_option_is_refused_at_run_time(job, arguments):
    with pytest.raises(rc.SuiteError, match=r'unknown option "delimeter".*delimiter'):
        job(*["absent"] * arguments, delimeter=";")


def test_suggest_writes_a_report(tmp_path):
    suggestion = rc.suggest(ROOT / "examples" / "orders.csv", report=tmp_path / "suggested.json")
    assert json.loads((tmp_path / "suggested.json").read_text())["suite"] == suggestion.to_yaml()


def test_both_spellings_of_a_kind_of_your_own_give_the_same_check():
    with patch.dict(KINDS):

        class Width(rc.Metric):
            column: str
            unit: int = 1

        assert Width("a", 2).check(at_least=20, by="b", where=None) == rc.width("a", unit=2, at_least=20, by="b")
        assert "width" not in rc.__all__
        with pytest.raises(rc.SuiteError, match='unknown option "mostly"'):
            Width("a").check(mostly=1)


def test_importing_rowcall_loads_nothing_else():
    program = "import sys, rowcall; print([name for name in sys.modules if name.startswith(('rowcall.', 'duckdb'))])"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
