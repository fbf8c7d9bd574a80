"""Runs a DQDL ruleset on a frame, and gives the outcome of each rule and of each row."""

from collections.abc import Iterator, Mapping
from typing import Any, Unpack

from rowcall.base.errors import SuiteError
from rowcall.deequ.core.rows import with_columns
from rowcall.deequ.core.runs import open_data
from rowcall.deequ.core.tables import as_table
from rowcall.jobs.check import judge
from rowcall.jobs.options import ReadOptions
from rowcall.jobs.rows.queries import rule_names
from rowcall.jobs.rows.rules import failing_rows
from rowcall.kinds.core import rule as native
from rowcall.kinds.core.evaluate import CheckResult
from rowcall.kinds.core.run import Run
from rowcall.plan import functions as fn
from rowcall.plan.expr import FALSE, TRUE, Expr, all_true, any_true, literal
from rowcall.plan.steps import Steps, ask
from rowcall.suite.dqdl.rules import TYPES, Translator
from rowcall.suite.dqdl.syntax import Rule, parse
from rowcall.suite.imported_rules import check_of
from rowcall.suite.load import parse_suite
from rowcall.tracking.past import is_number

__all__ = ["EvaluateDataQuality"]

_COLUMNS = {
    "Rule": "string", "Outcome": "string", "FailureReason": "string", "EvaluatedMetrics": "map<string,double>",
    "EvaluatedRule": "string",
}  # fmt: skip
# The name of a rule's metric, where it is not the rule's type.
_METRIC_NAMES = {
    "IsComplete": "Completeness", "IsUnique": "Uniqueness", "IsPrimaryKey": "Uniqueness", "CustomSql": "CustomSQL",
    **{type: f"{type}.Compliance" for type in ("ColumnValues", "ColumnLength", "ColumnDataType", "DataFreshness")},
}  # fmt: skip


class EvaluateDataQuality:
    """`EvaluateDataQuality.process(spark, data, 'Rules = [IsComplete "id"]')`. The data is any source or frame."""

    ORIGINAL_DATA_KEY = "originalData"
    RULE_OUTCOMES_KEY = "ruleOutcomes"
    ROW_LEVEL_OUTCOMES_KEY = "rowLevelOutcomes"

    @classmethod
    def process(
        cls,
        spark_session: Any,
        data: Any,
        rulesetDefinition: str,
        additionalDataSources: Mapping[str, Any] | None = None,
        pandas: bool = False,
        **options: Unpack[ReadOptions],
    ) -> Any:
        """A row for each rule."""
        with _open(data, rulesetDefinition, additionalDataSources, options) as (job, run):
            outcomes = _outcomes(_rules(rulesetDefinition), judge(job, run).checks)
        return as_table(spark_session, outcomes, _COLUMNS, pandas)

    @classmethod
    def processRows(
        cls,
        spark_session: Any,
        data: Any,
        rulesetDefinition: str,
        additionalDataSources: Mapping[str, Any] | None = None,
        pandas: bool = False,
        **options: Unpack[ReadOptions],
    ) -> dict[str, Any]:
        """The data, a row for each rule, and the data with the rules that each row passed, failed and skipped."""
        with _open(data, rulesetDefinition, additionalDataSources, options) as (job, run):
            rules, results = _rules(rulesetDefinition), judge(job, run).checks
            rows = with_columns(spark_session, run, lambda: _row_outcomes(run, rules, results), pandas)
        return {
            cls.ORIGINAL_DATA_KEY: rows[run.table.names] if pandas else data,
            cls.RULE_OUTCOMES_KEY: as_table(spark_session, _outcomes(rules, results), _COLUMNS, pandas),
            cls.ROW_LEVEL_OUTCOMES_KEY: rows,
        }


def _open(data: Any, ruleset: str, refs: Mapping[str, Any] | None, options: Mapping[str, Any]) -> Any:
    if not isinstance(ruleset, str):
        raise TypeError(f"rulesetDefinition must be text, not {type(ruleset).__name__}")
    suite = parse_suite(ruleset.encode(), "ruleset.dqdl")
    if not suite.checks:
        raise SuiteError("there is nothing to verify: the ruleset has only analyzers")
    return open_data(data, options, suite.replace(file=None, metrics=()), refs)


def _rules(ruleset: str) -> list[Rule]:
    return parse(ruleset.encode(), TYPES)[0]


def _outcomes(rules: list[Rule], results: tuple[CheckResult, ...]) -> list[dict[str, Any]]:
    """A row for each rule, and one for `well_formed` if it failed."""
    metrics = [dict(_metrics(rule, result.to_dict())) for rule, result in zip(rules, results, strict=False)]
    rows = []
    for index, result in enumerate(results):
        passed = result.status == "pass" or result.would_pass
        if index < len(rules) or not passed:
            verdict = ("Passed", None) if passed else ("Failed", result.message)
            values = result.name, *verdict, metrics[index] if index < len(rules) else {}, result.name
            rows.append(dict(zip(_COLUMNS, values, strict=True)))
    return rows


def _metrics(rule: Rule, entry: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    if rule.parts:
        for part, its in zip(rule.parts, entry.get("checks", ()), strict=False):
            yield from _metrics(part, its)
    elif "checks" in entry:  # a condition such as `in [1, 2]` judges the same value several times
        yield from _metrics(rule, entry["checks"][0])
    elif is_number(entry["value"]):
        yield f"{_subject(rule)}.{_METRIC_NAMES.get(rule.type, rule.type)}", float(entry["value"])


def _subject(rule: Rule) -> str:
    if rule.type in ("RowCountMatch", "SchemaMatch", "DatasetMatch"):
        return f"Dataset.{rule.parameters[0]}"
    if rule.type == "ReferentialIntegrity":
        return f"Column.{rule.parameters[1].partition('.')[0]}"
    if not rule.parameters or rule.type.startswith(("CustomSql", "ColumnNames", "AggregateMatch", "File")):
        return "Dataset.*"
    return f"{'Multicolumn' if rule.parameters[1:] else 'Column'}.{','.join(rule.parameters)}"


def _row_outcomes(run: Run, rules: list[Rule], results: tuple[CheckResult, ...]) -> Steps[dict[str, Expr]]:
    yield from ask()
    failing = {
        result.name: TRUE if result.status == "error" else _failing(run, rule)
        for rule, result in zip(rules, results, strict=False)
    }
    judged = {name: fails for name, fails in failing.items() if fails is not None}
    return {
        "DataQualityRulesPass": rule_names({name: ~fails for name, fails in judged.items()}),
        "DataQualityRulesFail": rule_names(judged),
        "DataQualityRulesSkip": rule_names({name: TRUE for name in failing if name not in judged}),
        "DataQualityEvaluationResult": fn.choose(literal("Failed"), any_true([FALSE, *judged.values()]), "Passed"),
    }


def _failing(run: Run, rule: Rule) -> Expr | None:
    """True for the rows that break the rule, whatever its threshold. None if it does not judge rows."""
    if rule.parts:
        parts = [fails for part in rule.parts if (fails := _failing(run, part)) is not None]
        return (any_true if rule.type == "and" else all_true)(parts) if len(parts) == len(rule.parts) else None
    if rule.type in ("Uniqueness", "UniqueValueRatio", "IsUnique"):
        return failing_rows(check_of("unique", columns=rule.parameters, where=rule.where), run)
    if rule.type == "Completeness":
        rule = rule._replace(type="IsComplete", condition=None)
    check = Translator("", run.refs, has_history=False).check(rule._replace(threshold=None))
    return failing_rows(check, run) if isinstance(check.kind, native.Rule) else None
