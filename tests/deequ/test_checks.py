import inspect
import math
from datetime import date

import pyarrow as pa
import pytest

from rowcall.base.errors import CheckError, RowcallError, SourceError, SuiteError
from rowcall.deequ import analyzers as an
from rowcall.deequ.checks import Check, CheckLevel, CheckStatus, ConstrainableDataTypes
from rowcall.deequ.scala_utils import get_or_else_none, scala_map_to_dict
from rowcall.deequ.verification import VerificationResult, VerificationSuite

ITEMS = pa.table({
    "id": [1, 2, 3, 4],
    "n": [-1, 0, 7, None],
    "unit price": [1.5, 2.5, 2.5, 9.5],
    "size": ["s", "m", "m", None],
    "code": ["1", "2.5", "x", None],
    "note": ["to a@example.com", "https://example.com/a", "4111 1111 1111 1111", "no 123-45-6789"],
    "day": [date(2026, 3, 1)] * 4,
})  # fmt: skip
OTHER = pa.table({"key": [1, 2, 3, 5], "n": [-1, 0, 8, 1], "size": ["s", "x", "m", "m"]})
SEEN = object()  # where the assertion goes

VALUES = [
    ("hasSize", [SEEN], 4),
    ("hasColumnCount", [SEEN], 7),
    ("hasDuplicateRowCount", [["size"], SEEN], 2),
    ("customSql", ["select max(n) from dataset", SEEN], 7),
    ("doesDatasetMatch", [OTHER, {"id": "key"}, SEEN, {"n": "n"}], 0.5),
    ("doesDatasetMatch", [OTHER, {"id": "key"}, SEEN, {"n": "n", "size": "size"}], 0.25),
    ("doesDatasetMatch", [ITEMS.take([3, 2, 1, 0]), {"id": "id"}, SEEN], 1),
    ("doesDatasetMatch", [ITEMS.slice(1), {"id": "id"}, SEEN], 0.75),
    ("hasCompleteness", ["n", SEEN], 0.75),
    ("haveCompleteness", [["id", "n"], SEEN], 0.75),
    ("haveAnyCompleteness", [["id", "n"], SEEN], 1),
    ("hasUniqueness", [["size"], SEEN], 1 / 3),
    ("hasDistinctness", [["size"], SEEN], 2 / 3),
    ("hasUniqueValueRatio", [["size"], SEEN], 0.5),
    ("hasApproxCountDistinct", ["size", SEEN], 2),
    ("hasNumberOfDistinctValues", ["size", SEEN, None, 1], 3),
    ("hasHistogramBinnedBins", ["n", SEEN, 4], 4),
    ("hasEntropy", ["id", SEEN], math.log(4)),
    ("hasMutualInformation", ["id", "note", SEEN], math.log(4)),
    ("hasApproxQuantile", ["id", 0.5, SEEN], 2),
    ("hasExactQuantile", ["id", 0.5, SEEN], 2.5),
    ("hasMin", ["`unit price`", SEEN], 1.5),
    ("hasMax", ["unit price", SEEN], 9.5),
    ("hasRange", ["n", SEEN], 8),
    ("hasInterquartileRange", ["id", SEEN], 1.5),
    ("hasMean", ["n", SEEN], 2),
    ("hasSum", ["n", SEEN], 6),
    ("hasStandardDeviation", ["id", SEEN], 1.25**0.5),
    ("hasVariance", ["id", SEEN], 1.25),
    ("hasSkewness", ["id", SEEN], 0),
    ("hasKurtosis", ["id", SEEN], -1.36),
    ("hasZerosCount", ["n", SEEN], 1),
    ("hasCorrelation", ["id", "id", SEEN], 1),
    ("hasMinLength", ["code", SEEN], 1),
    ("hasMaxLength", ["code", SEEN], 3),
    ("hasPattern", ["code", r"\d", SEEN], 0.5),
    ("containsEmail", ["note", SEEN], 0.25),
    ("containsURL", ["note", SEEN], 0.25),
    ("containsCreditCardNumber", ["note", SEEN], 0.25),
    ("containsSocialSecurityNumber", ["note", SEEN], 0.25),
    ("hasDataType", ["code", ConstrainableDataTypes.Numeric, SEEN], 2 / 3),
    ("hasDataType", ["code", ConstrainableDataTypes.Null, SEEN], 0.25),
    ("isNonNegative", ["n", SEEN], 0.75),
    ("isNonNegative", ["code", SEEN], 0.75),
    ("isPositive", ["n", SEEN], 0.5),
    ("isContainedIn", ["size", ["m", "it's"], SEEN], 0.75),
    ("isContainedIn", ["n", ["0", 7], SEEN], 0.75),
    ("satisfies", ["n >= 0", "not negative", SEEN], 0.5),
    ("isLessThan", ["n", "id", SEEN], 0.5),
    ("isLessThanOrEqualTo", ["id", "unit price", SEEN], 0.75),
    ("isGreaterThan", ["n", "id + 4", SEEN], 0),
    ("isGreaterThanOrEqualTo", ["n", "id + 4", SEEN], 0.25),
]


def new(description="items", level=CheckLevel.Error):
    return Check(None, level, description)


def verify(*checks, data=ITEMS, **options):
    return VerificationSuite(None).onData(data, **options).addChecks(checks).run()


def statuses(result):
    return [row["constraint_status"] == "Success" for row in result.checkResults]


def messages(result):
    return [row["constraint_message"] for row in result.checkResults]


def test_each_assertion_gets_its_value_and_decides():
    check, seen = new(), []
    for method, arguments, _ in VALUES:
        getattr(check, method)(*(seen.append if each is SEEN else each for each in arguments))
    result = verify(check)
    assert [message for message in messages(result) if not message.startswith("Value: ")] == []
    assert [(case, got) for case, got in zip(VALUES, seen, strict=True) if got != pytest.approx(case[2])] == []
    assert (result.status, any(statuses(result))) == ("Error", False)


def test_methods_without_an_assertion():
    good = new().isComplete("id").areComplete(["id", "day"]).areAnyComplete(["n", "id"]).isUnique("n").hasColumn("ID")
    good.areUnique(["id", "size"]).isPrimaryKey("size", "id").isContainedIn("n", -1, 7).isPositive("n").where("id > 2")
    bad = new().isComplete("n").areComplete(["id", "n"]).areAnyComplete(["n", "size"]).isUnique("size").hasColumn("x")
    bad.isContainedIn("n", -1, 7, False).isContainedIn("n", lowerBound=-1, upperBound=7, includeUpperBound=False)
    assert statuses(verify(good, bad)) == [True] * 9 + [False] * 7


def test_a_constraint_fails_where_deequ_fails_it():
    data = pa.table({"id": [1, 2], "x": [1.0, math.nan], "code": ["12", "a1"], "word": ["a", ""]})
    good = new().hasMin("x", lambda x: x == 1).hasMean("x", lambda x: x == 1).where("id = 1")
    good.hasPattern("code", r"\w*").hasPattern("code", "^(?!b).*$")
    bad = new().isComplete("i?").isComplete("*").hasMax("x", lambda x: x < 5).hasMean("x", lambda x: x == 1)
    bad.hasPattern("code", r"\d*").hasPattern("word", "^[a-z]*$")
    run = VerificationSuite(None).onData(data).addRequiredAnalyzer(an.PatternMatch("code", r"\d*"))
    result = run.addChecks([good, bad]).run()
    assert statuses(result) == [True] * 4 + [False] * 6
    assert ("NaN is in 1 row" in messages(result)[-3], result.metrics[an.Mean("x")].value) == (True, 1)


def test_distributions():
    check = new().hasHistogramValues("size", lambda d: d["m"].ratio == 0.5 and d("NullValue").absolute == 1)
    check.hasHistogramBinnedValues("id", lambda d: [each.frequency for each in d.bins] == [1, 1, 2], 3)
    check.hasHistogramBinnedValues("n", lambda d: [each.frequency for each in d.bins] == [1, 0], customEdges=[0, 2, 5])
    parameters = an.KLLParameters(None, 2, 0.64, 2)
    check.kllSketchSatisfies("n", lambda d: d.buckets == [(-1, 3, 2), (3, 7, 1)] and d.argmax == 0, parameters)
    check.kllSketchSatisfies("id", lambda d: d.computePercentiles()[49] == 2).where("id > 0")
    assert messages(verify(check)) == [""] * 5


def test_result_tables(capsys):
    warning = new("soft", CheckLevel.Warning).hasSize(lambda x: x > 5, "too few").isComplete("n").where("id < 4")
    result = verify(warning)
    assert result.status == "Warning" == CheckStatus.Warning
    table = VerificationResult.checkResultsAsDataFrame(None, result)
    assert table.first().asDict() == {
        "check": "soft", "check_level": "Warning", "check_status": "Warning",
        "constraint": "SizeConstraint(Size(None))", "constraint_status": "Failure",
        "constraint_message": "Value: 4 does not meet the constraint requirement! too few",
    }  # fmt: skip
    assert table.collect()[1].constraint == "CompletenessConstraint(Completeness(n,Some(id < 4),None))"
    assert table.toPandas().shape == (table.count(), len(table.columns)) == (2, 6)
    VerificationResult.successMetricsAsDataFrame(None, result).show()
    assert capsys.readouterr().out.splitlines()[1:5:3] == [
        "| entity|instance|                name|value|",
        "| Column|       n|Completeness (whe...|  1.0|",
    ]
    assert list(VerificationResult.successMetricsAsDataFrame(None, result, [an.Size()], pandas=True).value) == [4]


def test_nothing_passes_unrun_and_one_bad_constraint_spoils_no_other():
    check = new().satisfies("nope > 0", "a").satisfies("id >", "b").hasMin("day", bool).hasMean("code", bool)
    check.isComplete("id").where("id > 9").hasSize(lambda x: 1 / 0).customSql("select id from dataset", bool)
    check.hasCorrelation("id", "day", bool).hasSkewness("id", lambda x: x != 1).where("id = 1")
    check.hasDataType("code", "Null", lambda x: x == 0).where("id > 9").hasHistogramValues("id", bool).where("id > 9")
    check.doesDatasetMatch(OTHER, {"id": "key"}, lambda x: True).isComplete("id")
    assert statuses(verify(check)) == [False] * 12 + [True]


def test_malformed_lines_fail_a_check_of_their_own(tmp_path):
    (path := tmp_path / "a.csv").write_text("a;b\n1;2\n3;4;5\n6;7\n")
    result = verify(new().isComplete("a"), data=path, delimiter=";")
    assert (result.status, statuses(result), result.checkResults[1]["check"]) == ("Error", [True, False], "well_formed")
    with pytest.warns(UserWarning, match="line 3"):
        an.AnalysisRunner(None).onData(path, delimiter=";").addAnalyzer(an.Size()).run()


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: new().hasSize(4),
        lambda: new().where("id > 1"),
        lambda: new().hasColumn("id").where("id > 1"),
        lambda: new().isContainedIn("size", "m"),
        lambda: new().areUnique([]),
        lambda: new().hasDataType("id", "Date"),
        lambda: new().hasApproxQuantile("id", 50, bool),
        lambda: new().hasHistogramValues("id", bool, binningUdf=str),
        lambda: an.PatternMatch("size", "(m)", "group"),
        lambda: Check(None, "Fatal", "x"),
        lambda: verify(new()),
        lambda: verify(new().isComplete("id"), data=None),
        lambda: verify(new().isComplete("id"), history="runs"),
        lambda: an.AnalysisRunner(None).onData(ITEMS).addAnalyzer(an.Size),
    ],
    ids=lambda mistake: inspect.getsource(mistake).strip()[8:50],
)
def test_mistakes_are_refused(mistake):
    with pytest.raises(SuiteError):
        mistake()


def test_an_unreadable_source_raises(tmp_path):
    with pytest.raises(SourceError):
        verify(new().isComplete("id"), data=tmp_path / "absent.parquet")


def test_messages_hold_no_personal_or_private_value():
    data = pa.table({"card": [4111111111111111], "email": ["a@example.com"], "pay": [51234]})
    check = new().hasMax("card", lambda x: x < 0).hasHistogramValues("email", lambda d: False).hasMean("email", bool)
    result = verify(check.hasMax("pay", lambda x: x < 0).hasCompleteness("email", lambda x: x < 1), data=data,
                    private=["pay"])  # fmt: skip
    said = " ".join(messages(result))
    assert not any(statuses(result)) and "Value: 1.0 " in said
    assert [secret for secret in ("4111", "example", "51234") if secret in said] == []
    assert "51234" not in str(VerificationResult.successMetricsAsJson(None, result))


def row_checks():
    return [
        new("complete").isComplete("n").hasSize(bool),
        new("unique").isUnique("size"),
        new("both").isNonNegative("n").hasPattern("code", r"\d"),
        new("filtered").satisfies("n > 0", "positive").where("id > 1"),
        new("small").hasMax("n", lambda x: x < 5).hasMinLength("code", lambda x: x == 1),
        new("whole").hasMean("n", bool),
    ]


VERDICTS = {
    "complete": [True, True, True, False],
    "unique": [True, False, False, True],
    "both": [False, True, False, False],
    "filtered": [True, False, True, False],
    "small": [True, False, False, True],
}


def test_row_level_results():
    rows = VerificationResult.rowLevelResultsAsDataFrame(None, verify(*row_checks()), ITEMS)
    assert rows.toArrow().to_pydict() == ITEMS.to_pydict() | VERDICTS
    assert (rows.count(), rows.collect()[2]["unique"]) == (4, False)
    for check in new().isComplete("nope"), new("id").isComplete("id"):
        with pytest.raises(CheckError):
            VerificationResult.rowLevelResultsAsDataFrame(None, verify(check), ITEMS)


def test_row_level_results_of_a_text_file_are_typed(tmp_path):
    (path := tmp_path / "a.csv").write_text("a,b\n1,x\n-2,y\n")
    frame = VerificationResult.rowLevelResultsAsDataFrame(None, verify(new().isPositive("a"), data=path), path, True)
    assert frame.to_dict("list") == {"a": [1, -2], "b": ["x", "y"], "items": [True, False]}


def test_a_sketch_has_no_raw_data():
    sketch = an.AnalysisRunner(None).onData(ITEMS).addAnalyzer(an.KLLSketch("id")).run().metric(an.KLLSketch("id"))
    with pytest.raises(RowcallError, match="counts exactly"):
        sketch.value.data  # noqa: B018


@pytest.mark.spark
def test_spark_frames_give_spark_frames(spark):
    frame = spark.createDataFrame(ITEMS)
    more = new("more").hasHistogramValues("unit price", lambda d: d["2.5"].absolute == 2)
    result = VerificationSuite(spark).onData(frame).addChecks([*row_checks(), more]).run()
    assert result.checkResults == verify(*row_checks(), more).checkResults
    assert VerificationResult.checkResultsAsDataFrame(spark, result).where("check_status = 'Success'").count() == 2
    assert VerificationResult.successMetricsAsDataFrame(spark, result).where("name = 'Size'").first().value == 4
    for data in frame, ITEMS:
        rows = VerificationResult.rowLevelResultsAsDataFrame(spark, result, data).orderBy("id").collect()
        assert {name: [row[name] for row in rows] for name in VERDICTS} == VERDICTS


def test_an_assertion_may_call_methods_as_on_a_jvm_object():
    seen = []
    check = Check(None, CheckLevel.Error, "c").hasHistogramValues("size", seen.append)
    check.kllSketchSatisfies("n", seen.append, an.KLLParameters(None, 8, 0.5, 2))
    check.hasHistogramValues("size", lambda x: x.apply("m").ratio() > 0.5)
    check.hasHistogramValues("size", lambda x: x.values().forall(bool))
    *_, too_low, unknown = VerificationSuite(None).onData(ITEMS).addCheck(check).run().checkResults
    assert too_low["constraint_message"].startswith("Value: ") and "forall" in unknown["constraint_message"]
    sizes, sketch = seen
    assert (sizes.apply("m").ratio(), sizes.values().size(), sizes.numberOfBins(), sizes.argmax()) == (0.5, 3, 3, "m")
    assert sizes.values().get("s").get().absolute() == sizes.values.get("s").absolute == 1
    assert get_or_else_none(sizes.values().get("xl")) is None and sizes.values().keySet().contains("NullValue")
    assert scala_map_to_dict(None, sizes.values())["m"].absolute() == 2
    first, buckets = sketch.apply(0), sketch.buckets()
    assert (first.lowValue(), first.highValue(), first.count(), sketch.argmax()) == (-1, 3, 2, 0)
    assert (buckets.size(), buckets.last().count(), sketch.parameters().apply(1)) == (2, 1, 8)


def test_the_rows_of_data_type_are_in_deequs_order():
    context = an.AnalysisRunner(None).onData(ITEMS).addAnalyzer(an.DataType("code")).run()
    names = [row["name"].removeprefix("Histogram.abs.") for row in context.successMetricsAsJson(None, context)[1::2]]
    assert names == ["Boolean", "Fractional", "Integral", "Unknown", "String"]
