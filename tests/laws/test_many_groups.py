"""Groups that are judged in the engine get the verdicts that Python gives them."""

import math
from decimal import Decimal
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rowcall as rc
from rowcall.jobs.api import check_job
from rowcall.jobs.check import run_job
from rowcall.kinds.core import many_groups
from rowcall.kinds.core.bounds import BOUND_NAMES, Bounds
from rowcall.kinds.numbers import Mean
from rowcall.plan.group_states import KeptStates
from tests.laws.tables import suites, tables
from tests.laws.test_same_answers import as_parquet, tried

MANY = many_groups.MANY_GROUPS + 1


def verdicts(data, checks, in_engine):
    job = check_job(rc.Suite(checks=tuple(checks)), data, now="2026-02-01", threads=1)
    with patch.multiple(many_groups, MANY_GROUPS=0, _FIRST_GROUPS=1):
        result = run_job(job.replace(lists_groups=not in_engine))
    return [(c.name, c.status, c.message, c.tested, c.failed, c.details.get("failed_groups")) for c in result.checks]


@pytest.fixture
def never_fetched():
    with patch.object(KeptStates, "fetched", property(lambda _: pytest.fail("every group was fetched"))):
        yield


def test_every_metric(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    @tried(4)
    @given(tables(min_rows=10), suites(), st.randoms(use_true_random=False))
    def law(table, suite, random):
        checks = [
            each.replace(
                by=each.by or ("id",), bounds=Bounds(**{random.choice(BOUND_NAMES): random.choice([0, 0.5, 1, 2.5])})
            )
            for each in suite.metrics
            if each.kind.kind not in ("sql", "histogram", "freshness")
        ]
        path = as_parquet(table)
        assert verdicts(path, checks, in_engine=True) == verdicts(path, checks, in_engine=False)

    law()


HARD_VALUES = {
    pa.float64(): [0.7, 0.7 + 1e-13, 0.7 - 1e-13, 0.7 + 1e-9, 0.7 - 1e-9, 0.0, -0.0, 5e-324, math.nan, math.inf, 1e308],
    pa.float32(): [0.7, 0.7000001, 0.6999999, 0.0, 1e-45, math.nan, -math.inf],
    pa.decimal128(30, 20): [Decimal("0.7") + Decimal(step).scaleb(-20) for step in (-1, 0, 1)] + [Decimal(0)],
}


@pytest.mark.parametrize("type", HARD_VALUES, ids=str)
def test_values_at_a_bound(type, never_fetched):
    values = [None, *HARD_VALUES[type], 3, -3]
    table = pa.table({"g": [None, *range(1, len(values))], "x": pa.array(values, type)})
    bounds = [{key: 0.7} for key in BOUND_NAMES] + [{"above": 0, "below": 2}, {"equals": 1e-45}, {"at_least": -5}]
    checks = [kind("x", by="g", **each) for kind in (rc.mean, rc.max, rc.median) for each in bounds]
    assert verdicts(table, checks, in_engine=True) == verdicts(table, checks, in_engine=False)


def test_a_subclass_is_judged_by_its_own_value():
    class Negated(Mean, listed=False):
        def value(self, total, count):
            return -total / count

    checks = [Negated("x").check(by="x", above=0)]
    [(_, status, _, tested, failed, _)] = verdicts(pa.table({"x": [1, 2, 3]}), checks, in_engine=True)
    assert (status, tested, failed) == ("fail", 3, 3)


@pytest.fixture
def suite(cli):
    pq.write_table(pa.table({"g": range(MANY), "x": [n / 7 for n in range(MANY)]}), cli.folder / "t.parquet")
    checks = "[mean: {column: x, by: g, below: 100}, distinct_count: {column: x, by: g, equals: 1}]"
    (cli.folder / "t.yaml").write_text(f"data: t.parquet\nchecks: {checks}")
    return "t.yaml"


def test_the_terminal_and_a_page_need_few_groups(cli, suite, request):
    in_full = rc.check(suite)
    in_full.report("full.md")
    request.getfixturevalue("never_fetched")
    ran = cli("check", suite, "--report", "brief.md")
    assert (ran.status, ran.out) == (1, in_full.text(120) + "\n")
    assert f"{MANY - 700:,} of {MANY:,} groups fail" in ran.out
    assert (cli.folder / "brief.md").read_text() == (cli.folder / "full.md").read_text()


def test_json_and_the_history_have_every_group(cli, suite):
    assert len(cli("check", suite, "--json").json["checks"][0]["value"]) == MANY
    for flags, pattern in [(["--report", "t.csv"], "t.csv"), (["--history", "past"], "past/**/*.json")]:
        cli("check", suite, *flags)
        assert any('"9999"' in file.read_text() for file in cli.folder.glob(pattern))
