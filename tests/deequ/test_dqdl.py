import pyarrow as pa
import pytest

from rowcall.base.errors import SuiteError
from rowcall.deequ.dqdl import EvaluateDataQuality

PETS = pa.table({"id": [1, 2, 3, 3], "name": ["Ada", None, "Bo", "Cy"], "age": [3, 40, 5, None]})
SIZE, NAMED, YOUNG = "RowCount in [4, 5]", 'Completeness "name" > 0.5', 'ColumnValues "age" < 30 where "id < 3"'
EITHER, MIXED = '(IsUnique "id") or (IsComplete "age")', 'IsComplete "id" and RowCountMatch "other" = 1'
RULESET = f"Rules = [{SIZE}, {NAMED}, {YOUNG}, {EITHER}, {MIXED}]"


def assert_outcomes(session, data):
    tables = EvaluateDataQuality.processRows(session, data, RULESET, {"other": data})
    assert tables["originalData"] is data
    outcomes = tables["ruleOutcomes"].collect()
    assert [(row.Rule, row.Outcome, row.EvaluatedMetrics) for row in outcomes] == [
        (SIZE, "Passed", {"Dataset.*.RowCount": 4}),
        (NAMED, "Passed", {"Column.name.Completeness": 0.75}),
        (YOUNG, "Failed", {"Column.age.ColumnValues.Compliance": 0.5}),
        (EITHER, "Failed", {"Column.id.Uniqueness": 0.5, "Column.age.Completeness": 0.75}),
        (MIXED, "Passed", {"Column.id.Completeness": 1, "Dataset.other.RowCountMatch": 1}),
    ]
    assert outcomes[0].FailureReason is None and "1 of 2 rows" in outcomes[2].FailureReason
    rows = {row.name: tuple(row)[3:] for row in tables["rowLevelOutcomes"].collect()}
    assert rows == {
        "Ada": ([NAMED, YOUNG, EITHER], [], [SIZE, MIXED], "Passed"),
        None: ([EITHER], [NAMED, YOUNG], [SIZE, MIXED], "Failed"),
        "Bo": ([NAMED, YOUNG, EITHER], [], [SIZE, MIXED], "Passed"),
        "Cy": ([NAMED, YOUNG], [EITHER], [SIZE, MIXED], "Failed"),
    }


def test_outcomes_of_rules_and_of_rows():
    assert_outcomes(None, PETS)


@pytest.mark.spark
def test_outcomes_on_spark(spark):
    assert_outcomes(spark, spark.createDataFrame(PETS.to_pylist(), "id long, name string, age long"))


def test_what_cannot_be_judged_fails(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n1,2\n1,2,3\n")
    tables = EvaluateDataQuality.processRows(None, tmp_path / "a.csv", 'Rules = [IsComplete "c"]', pandas=True)
    assert tables["ruleOutcomes"][["Rule", "Outcome"]].values.tolist() == [
        ['IsComplete "c"', "Failed"],
        ["well_formed", "Failed"],
    ]
    assert list(tables["rowLevelOutcomes"]["DataQualityEvaluationResult"]) == ["Failed"]
    assert list(tables["originalData"]) == ["a", "b"]


def test_a_ruleset_without_row_rules_and_bad_rulesets():
    assert EvaluateDataQuality.process(None, PETS, "Rules = [RowCount > 9]").first().Outcome == "Failed"
    row = EvaluateDataQuality.processRows(None, PETS, "Rules = [RowCount > 9]")["rowLevelOutcomes"].first()
    assert tuple(row)[3:] == ([], [], ["RowCount > 9"], "Passed")
    with pytest.raises(TypeError, match="must be text"):
        EvaluateDataQuality.process(None, PETS, [SIZE])
    for ruleset, words in (("Rules = [", "not valid DQDL"), ("Analyzers = [RowCount]", "nothing to verify")):
        with pytest.raises(SuiteError, match=words):
            EvaluateDataQuality.process(None, PETS, ruleset)
