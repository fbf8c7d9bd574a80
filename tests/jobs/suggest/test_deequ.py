import json
from decimal import Decimal

import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.jobs.options import Options
from rowcall.jobs.profile.table import open_source, survey
from rowcall.jobs.suggest.deequ import DEFAULT_RULES, OPTIONAL_RULES, constraints, lower_bound
from tests.conftest import shared_file


def suggested(data, rules=DEFAULT_RULES):
    with open_source(data, Options()) as run:
        return constraints(run, survey(run, relations=False), rules)


@pytest.mark.parametrize("name", ["customers", "planes"])
def test_the_rules_equal_deequs_and_hold(name):
    data = shared_file(f"reference/{name}.parquet")
    lines = map(json.loads, shared_file(f"reference/{name}.suggestions.jsonl").read_text().splitlines())
    recorded = [line for line in lines if line["rule"] in DEFAULT_RULES]
    found = suggested(data)
    assert [(each.column, each.rule, each.bound, len(each.values or ())) for each in found] == [
        (line["column"], line["rule"], line["bound"], len(line["values"] or ())) for line in recorded
    ]
    for each, line in zip(found, recorded, strict=True):
        # Deequ's order among categories of the same size is arbitrary.
        assert each.description.rpartition("'")[2] == line["description"].rpartition("'")[2]
    assert rc.check(data, [each.candidate.check for each in found])
    assert len(rc.suggest(data, rules="deequ").suite.checks) == len(recorded)


def test_each_rule():
    table = pa.table({
        "id": range(100),
        "code": [f"{i % 50:03}" for i in range(100)],
        "flag": ["true", "false"] * 50,
        "sort": ["a"] * 60 + ["bb"] * 32 + [None] * 5 + ["c"] * 3,
    })  # fmt: skip
    found = {(each.column, each.rule): each for each in suggested(table, DEFAULT_RULES + OPTIONAL_RULES)}
    assert found["sort", "RetainCompletenessRule"].bound == 0.9
    assert found["sort", "CategoricalRangeRule"].values == ["a", "bb", "c"]
    most = found["sort", "FractionalCategoricalRangeRule"]
    assert (most.values, most.bound) == (["a", "bb"], 0.86)
    assert found["flag", "RetainTypeRule"].description == "'flag' has type Boolean"
    assert (found["id", "HasMean"].current, found["sort", "HasMaxLength"].current) == (49.5, 2)
    assert {("code", "RetainTypeRule"), ("code", "NonNegativeNumbersRule")} <= found.keys()
    assert [column for column, rule in found if rule == "UniqueIfApproximatelyUniqueRule"] == ["id"]
    rc.check(table, [each.candidate.check for each in found.values()]).raise_if_failed()


def test_the_confidence_interval_is_walds():
    assert lower_bound(0.9, 20) == Decimal("0.76")
