"""Every answer recorded from Deequ, through the adapter: its `right` value where it has one."""

import json
import math
import subprocess
import sys

import pytest

from rowcall.deequ import analyzers, anomaly_detection
from rowcall.deequ.analyzers import AnalysisRunner, AnalyzerContext
from tests.conformance.recorded import TABLES, recorded
from tests.conftest import ROOT

OF_LISTS = "CountDistinct Distinctness Uniqueness UniqueValueRatio MutualInformation DuplicateRowCount"


def analyzer_of(line):
    name, columns, arguments = line["analyzer"], line["columns"], list(line["args"].values())
    given = [columns] if name in OF_LISTS.split() else ["rule"] if name == "Compliance" else columns
    return getattr(analyzers, name)(*given, *arguments, **({"where": line["where"]} if line["where"] else {}))


def is_on_nan(table, line):
    of_every_column = line["analyzer"] == "DuplicateRowCount" and not line["columns"]
    return table == "edge" and (of_every_column or "with_nan" in json.dumps([line["columns"], line["args"]]))


def is_right(line, metric, figures):
    wanted = line.get("right", line["value"])
    if wanted is None:
        return not figures and metric.error.startswith("Empty state")
    if not isinstance(wanted, dict):
        (got,), wanted = figures.values(), float(wanted)
        return math.isclose(got, wanted, rel_tol=1e-9, abs_tol=1e-12) or (math.isnan(got) and math.isnan(wanted))
    rows, end = sum(wanted.values()), f" (where: {line['where']})" if line["where"] else ""
    expected = {"Histogram.bins": len(wanted)}
    for key, count in wanted.items():
        expected |= {f"Histogram.abs.{key}": count, f"Histogram.ratio.{key}": count / rows if rows else 0}
    return figures == {name + end: value for name, value in expected.items()}


@pytest.mark.parametrize("table", TABLES)
def test_metrics(table):
    data, lines = recorded(table)
    asked = [(line, analyzer_of(line)) for line in lines if not is_on_nan(table, line)]
    context = AnalysisRunner(None).onData(data).addAnalyzers(analyzer for _, analyzer in asked).run()
    wrong = []
    for line, analyzer in asked:
        metric = context.metric(analyzer)
        rows = AnalyzerContext.successMetricsAsJson(None, AnalyzerContext({analyzer: metric}))
        figures = {row["name"]: row["value"] for row in rows}
        if (metric.error and line.get("right", line["value"]) is not None) or not is_right(line, metric, figures):
            wrong.append((analyzer, line.get("right", line["value"]), metric.error or figures))
    assert len(asked) > 0.9 * len(lines)
    assert wrong == []


def test_anomalies():
    lines = (ROOT / "tests/tracking/anomalies.jsonl").read_text().splitlines()
    cases = [case for case in map(json.loads, lines) if case["strategy"] != "HoltWinters" and not case["error"]]
    assert len(cases) > 100
    for case in cases:
        strategy = getattr(anomaly_detection, case["strategy"])(**case["args"])
        assert [index for index, _ in strategy.detect(case["series"], case["interval"])] == case["anomalies"], case


def test_it_needs_no_spark_pandas_or_sql_translator():
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["pyspark", "py4j", "pandas", "sqlglot"]))
import rowcall.deequ as pydeequ
from rowcall.deequ import *
for module in ("analyzers", "anomaly_detection", "checks", "profiles", "repository", "suggestions", "verification"):
    exec(f"from rowcall.deequ.{{module}} import *")
check = PyDeequSession(None).createCheck(pydeequ.CheckLevel.Error, "c").isNonNegative("id").isContainedIn("grp", ["a"])
result = VerificationSuite(None).onData({str(recorded("edge")[0])!r}).addCheck(check).run()
VerificationResult.checkResultsAsDataFrame(None, result).show(truncate=False)
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "Value: 0.6 does not meet" in ran.stdout, ran.stderr
