"""The work of lineitem.yaml, through PyDeequ's interface: deequ_lineitem.py FILE."""

import sys

from rowcall.deequ.checks import Check, CheckLevel
from rowcall.deequ.verification import VerificationResult, VerificationSuite

check = Check(None, CheckLevel.Error, "lineitem").hasSize(lambda x: x > 0)
for column in ("l_orderkey", "l_partkey", "l_suppkey", "l_shipdate", "l_comment"):
    check.isComplete(column)
(
    check.areUnique(["l_orderkey", "l_linenumber"])
    .isContainedIn("l_quantity", 1, 50)
    .isContainedIn("l_discount", 0, 0.1)
    .isNonNegative("l_extendedprice")
    .isContainedIn("l_returnflag", ["A", "N", "R"])
    .isContainedIn("l_linestatus", ["F", "O"])
    .hasPattern("l_shipmode", "^[A-Z ]+$")
    .hasMaxLength("l_comment", lambda x: x <= 44)
    .hasMean("l_quantity", lambda x: 25 <= x <= 26)
    .hasStandardDeviation("l_extendedprice", lambda x: x > 0)
    .isLessThanOrEqualTo("l_shipdate", "l_receiptdate")
    .hasApproxCountDistinct("l_suppkey", lambda x: x >= 1000)
    .hasExactQuantile("l_extendedprice", 0.5, lambda x: 30000 <= x <= 40000)
)
result = VerificationSuite(None).onData(sys.argv[1]).addCheck(check).run()
VerificationResult.checkResultsAsDataFrame(None, result).show(truncate=40)
sys.exit(result.status != "Success")
