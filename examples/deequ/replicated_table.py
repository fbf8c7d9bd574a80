"""Tests a replicated `customers` table with PyDeequ's interface: replicated_table.py [SOURCE [ROWS]].

SOURCE is any rowcall source, such as postgresql://host/sales#customers. ROWS is the number of rows in the
system that the table was copied from; without it, any but 0 will do. It exits 1 unless the checks pass.
"""

import sys
import tempfile
from pathlib import Path

from rowcall.deequ.analyzers import (
    AnalysisRunner,
    AnalyzerContext,
    ApproxCountDistinct,
    Completeness,
    Entropy,
    InMemoryStateProvider,
    Maximum,
    Mean,
    Minimum,
    Size,
)
from rowcall.deequ.anomaly_detection import RelativeRateOfChangeStrategy
from rowcall.deequ.checks import Check, CheckLevel
from rowcall.deequ.repository import FileSystemMetricsRepository, ResultKey
from rowcall.deequ.suggestions import DEFAULT, ConstraintSuggestionRunner
from rowcall.deequ.verification import VerificationResult, VerificationSuite

spark = None  # or a SparkSession, with a DataFrame as the data
customers, *source_rows = sys.argv[1:] or [Path(__file__).with_name("customers.csv"), 40]

print("1. Suggested constraints")
suggested = ConstraintSuggestionRunner(spark).onData(customers).addConstraintRule(DEFAULT()).run()
for suggestion in suggested["constraint_suggestions"]:
    print(f"{suggestion['description']}\n    {suggestion['code_for_constraint']}")

print("\n2. Metrics")
metrics = (
    AnalysisRunner(spark)
    .onData(customers)
    .addAnalyzer(Size())
    .addAnalyzer(Completeness("customerNumber"))
    .addAnalyzer(ApproxCountDistinct("customerNumber"))
    .addAnalyzer(Minimum("creditLimit"))
    .addAnalyzer(Mean("creditLimit"))
    .addAnalyzer(Maximum("creditLimit"))
    .addAnalyzer(Entropy("creditLimit"))
    .run()
)
AnalyzerContext.successMetricsAsDataFrame(spark, metrics).show(truncate=False)

print("\n3. Checks")
check = (
    Check(spark, CheckLevel.Error, "customers")
    .hasSize(lambda rows: rows == int(source_rows[0]) if source_rows else rows > 0)
    .isComplete("customerNumber")
    .isUnique("customerNumber")
    .isNonNegative("creditLimit")
)
result = VerificationSuite(spark).onData(customers).addCheck(check).run()
VerificationResult.checkResultsAsDataFrame(spark, result).show(truncate=60)

print("\n4. Trends. On the second day the table is loaded again by mistake, and only that load is read")
with tempfile.TemporaryDirectory() as folder:
    repository, states = FileSystemMetricsRepository(spark, f"{folder}/metrics.json"), InMemoryStateProvider()
    for day, date in enumerate([1772323200000, 1772409600000]):
        run = (
            VerificationSuite(spark)
            .onData(customers)
            .aggregateWith(states)
            .saveStatesWith(states)
            .useRepository(repository)
            .saveOrAppendResult(ResultKey(spark, date, {"table": "customers"}))
            .addRequiredAnalyzers([Size(), Mean("creditLimit")])
        )
        if day:
            run.addAnomalyCheck(RelativeRateOfChangeStrategy(maxRateIncrease=1.5), Size())
        trend = run.run()
    repository.load().getSuccessMetricsAsDataFrame().show(truncate=False)
    VerificationResult.checkResultsAsDataFrame(spark, trend).show(truncate=False, vertical=True)

sys.exit(result.status != "Success")
