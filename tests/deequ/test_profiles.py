"""Profiles, suggestions, and the example that uses them."""

import json
import runpy
import sys

import pyarrow as pa
import pytest

from rowcall.deequ import suggestions
from rowcall.deequ.analyzers import DataTypeInstances, KLLParameters
from rowcall.deequ.checks import Check, CheckLevel, ConstrainableDataTypes
from rowcall.deequ.profiles import ColumnProfilerRunner, NumericColumnProfile
from rowcall.deequ.suggestions import DEFAULT, ConstraintSuggestionRunner
from rowcall.deequ.verification import VerificationSuite
from tests.conftest import ROOT, shared_file

TABLE = pa.table({
    "id": range(40),
    "count": ["13.0", "5", None, "2"] * 10,
    "status": ['it\'s "late"\\', "sent\n"] * 19 + ["lost", "lost"],
    "flag": ["true", "false"] * 20,
    "email": ["a@example.com", "b@example.com"] * 20,
    "ratio": [i / 7 for i in range(40)],
    "share": [0.5, float("nan")] * 20,
    "zip": ["007", "120"] * 20,
    "tags": [["a"]] * 40,
})  # fmt: skip


def suggested(data, *rules):
    runner = ConstraintSuggestionRunner(None).onData(data).addConstraintRule(DEFAULT()).addConstraintRules(rules)
    return runner.run()["constraint_suggestions"]


def failures(data, found):
    names = {"check": Check(None, CheckLevel.Error, "suggested"), "ConstrainableDataTypes": ConstrainableDataTypes}
    check = eval("check" + "".join(each["code_for_constraint"] for each in found), names)
    rows = VerificationSuite(None).onData(data).addCheck(check).run().checkResults
    assert [row["constraint"] for row in rows] == [each["constraint_name"] for each in found]
    return [row for row in rows if row["constraint_status"] != "Success"]


def example(monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["replicated_table.py", *map(str, arguments)])
    with pytest.raises(SystemExit) as stop:
        runpy.run_path(str(ROOT / "examples/deequ/replicated_table.py"))
    assert not stop.value.code
    return capsys.readouterr().out


def test_profiles():
    result = ColumnProfilerRunner(None).onData(TABLE).run()
    count, status = result.profiles["count"], result.profiles["status"]
    assert (result.numRecords, list(result.profiles)) == (40, TABLE.column_names)
    assert isinstance(count, NumericColumnProfile)
    assert (count.dataType, count.isDataTypeInferred, count.completeness) == ("Fractional", False, 0.75)
    assert (count.minimum, count.maximum, count.sum, count.approximateNumDistinctValues) == (2, 13, 200, 3)
    assert (count.typeCounts["Integral"], count.kll, count.approxPercentiles) == (20, None, [])
    assert (status.minLength, status.histogram[-1]) == (4, ("lost", 2, 0.05))
    assert [result.profiles[name].dataType for name in ("id", "flag", "tags")] == ["Integral", "Boolean", "Unknown"]
    assert json.loads(str(result.profiles["id"]).split(": ", 2)[2])["mean"] == 19.5
    assert result.profiles["email"].histogram is None


def test_profile_options():
    runner = ColumnProfilerRunner(None).onData(TABLE, show_values=True).restrictToColumns(["id", "count", "email"])
    runner.withLowCardinalityHistogramThreshold(2).setPredefinedTypes({"count": DataTypeInstances.String})
    id, count, email = (
        runner.withKLLProfiling().setKLLParameters(KLLParameters(None, 2, 0.6, 4)).run().profiles.values()
    )
    assert ([bucket.count for bucket in id.kll.buckets], id.approxPercentiles[49::50]) == ([10] * 4, [19, 39])
    assert (count.dataType, count.isDataTypeInferred, count.histogram) == ("String", False, None)
    assert email.histogram[0] == ("a@example.com", 20, 0.5)


def test_suggested_code_runs_and_holds():
    optional = [getattr(suggestions, name)() for name in suggestions.__all__ if name.startswith("Has")]
    found = suggested(TABLE, *optional)
    assert len({each["suggesting_rule"] for each in found}) == 13
    assert failures(TABLE, found) == []
    assert "example" not in json.dumps(found)
    assert found[0].items() >= {
        "column_name": "id", "current_value": "Completeness: 1.0", "suggesting_rule": "CompleteIfCompleteRule()",
        "code_for_constraint": '.isComplete("id")',
    }.items()  # fmt: skip


def test_the_share_that_categories_cover():
    found = suggested(TABLE.select(["status"]), suggestions.FractionalCategoricalRangeRule(0.4))
    assert (found[-1]["suggesting_rule"], found[-1]["current_value"]) == (
        "FractionalCategoricalRangeRule(0.4)",
        "Compliance: 0.475",
    )


@pytest.mark.parametrize("name", ["customers", "planes"])
def test_suggestions_are_those_of_deequ_that_hold(name):
    data, lines = shared_file(f"reference/{name}.parquet"), shared_file(f"reference/{name}.suggestions.jsonl")
    found = suggested(data)
    recorded = {
        (each["column"], each["rule"]) for each in map(json.loads, lines.read_text().splitlines()) if each["holds"]
    }
    assert {(each["column_name"], each["suggesting_rule"].partition("(")[0]) for each in found} >= recorded
    assert failures(data, found) == []


def test_the_example(monkeypatch, capsys):
    assert "Value: 80.0 does not meet" in example(monkeypatch, capsys)


def test_the_example_gives_the_published_answers(monkeypatch, capsys):
    out = example(monkeypatch, capsys, shared_file("reference/customers.parquet"), 122)
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in out.splitlines() if line.startswith("|")]
    assert {row[2]: float(row[3]) for row in rows[1:8]} == pytest.approx({
        "Size": 122, "Completeness": 1, "ApproxCountDistinct": 122, "Minimum": 0, "Mean": 67659.01639344262,
        "Maximum": 227600, "Entropy": 4.106362796873961,
    }, rel=1e-9)  # fmt: skip
    assert [row[4] for row in rows[9:13]] == ["Success"] * 4
    assert (out.count(".isComplete("), out.count(".isNonNegative(")) == (9, 3)
    for column, bound in ("state", 0.31), ("salesRepEmployeeNumber", 0.75), ("postalCode", 0.9):
        assert f'.hasCompleteness("{column}", lambda x: x >= {bound},' in out
    (countries,) = (line for line in out.splitlines() if '.isContainedIn("country"' in line)
    assert len(json.loads(countries[countries.index("[") : countries.index("]") + 1])) == 18
    assert "x >= 0.84" in countries
