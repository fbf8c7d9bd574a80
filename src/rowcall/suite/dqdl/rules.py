"""The check that stands for each rule type."""

import re
from collections.abc import Mapping
from decimal import Decimal

from rowcall.base.errors import SuiteError
from rowcall.base.options import FrozenMap, refuse_unknown
from rowcall.base.wording import plural, show
from rowcall.kinds.combined import AllOf, AnyOf
from rowcall.kinds.core.check import Check
from rowcall.sources.source import Source
from rowcall.sparksql.quoting import backquoted
from rowcall.suite.dqdl import files, kinds, nested, values
from rowcall.suite.dqdl.data_types import column_data_type
from rowcall.suite.dqdl.operands import number, uses
from rowcall.suite.dqdl.syntax import Condition, Rule, unquoted
from rowcall.suite.imported_rules import (
    SPOILED_BY_NAN,
    Unrunnable,
    as_bounds,
    check_of,
    combine,
    find_ref,
    missing_ref,
    rename_to_dataset,
    with_bounds,
)

# For each rule type that is simply a metric: its kind, and the fewest and most columns that it takes.
_METRICS: dict[str, tuple[str, int, int | None]] = {
    "RowCount": ("row_count", 0, 0),
    "ColumnCount": ("column_count", 0, 0),
    "Completeness": ("completeness", 1, 1),
    "Uniqueness": ("uniqueness", 1, None),
    "UniqueValueRatio": ("unique_value_ratio", 1, None),
    "DuplicateRowCount": ("duplicate_row_count", 0, None),
    "ColumnCorrelation": ("correlation", 2, 2),
    "Mean": ("mean", 1, 1),
    "Sum": ("sum", 1, 1),
    "StandardDeviation": ("stddev", 1, 1),
    "Variance": ("variance", 1, 1),
    "Entropy": ("entropy", 1, 1),
    "InterquartileRange": ("iqr", 1, 1),
    "Kurtosis": ("kurtosis", 1, 1),
    "Range": ("spread", 1, 1),
    "Skewness": ("skewness", 1, 1),
    "ZerosCount": ("zero_count", 1, 1),
}
_VALUE_RULES = ("ColumnValues", "ColumnLength", "ColumnDataType", "DataFreshness")
_OPTIONS = {**files.OPTIONS, "ColumnValues": ("timeZone",), "ColumnDataType": ("format",)}
_MIN_AND_MAX = {"ColumnValues": ("min", "max"), "ColumnLength": ("min_length", "max_length")}
_NO_CONDITION = ("IsComplete", "IsUnique", "IsPrimaryKey", "ColumnExists", "ColumnNamesMatchPattern", "DetectAnomalies")
_TWO_TABLES = ("ReferentialIntegrity", "DatasetMatch", "RowCountMatch", "SchemaMatch", "AggregateMatch")
_ANALYZERS = ("AllStatistics", "Distribution")
_QUERIES = ("DistinctValuesCount", "CustomSql")
TYPES = (*_METRICS, *_VALUE_RULES, *_NO_CONDITION, *_TWO_TABLES, *_ANALYZERS, *files.OPTIONS, *_QUERIES)
_UNFILTERED = ("ColumnCount", "ColumnExists", "ColumnNamesMatchPattern", "CustomSql", *_TWO_TABLES[1:], *files.OPTIONS)
_QUOTES = '`"'
_ALL_PASS = Condition("=", (Decimal(1),))


class Translator:
    """Turns rules into checks, and analyzers into metrics. `check` raises SuiteError for a rule that cannot run."""

    def __init__(self, folder: str, refs: Mapping[str, Source], has_history: bool) -> None:
        self.folder, self.refs, self.has_history = folder, refs, has_history

    def check(self, rule: Rule) -> Check:
        if rule.parts:
            parts = [self.check(part).replace(name=part.text) for part in rule.parts]
            return combine(AllOf if rule.type == "and" else AnyOf, parts)
        _validate(rule)
        selects_rows = rule.type == "CustomSql" and not rule.condition
        if rule.threshold and not (selects_rows or rule.type in (*_VALUE_RULES, "FileSize", "FileFreshness")):
            raise SuiteError(f'{rule.type} takes no "with threshold" here')
        if rule.type in _ANALYZERS:
            raise SuiteError(f"{rule.type} has no verdict. List it under Analyzers")
        if rule.type in _NO_CONDITION:
            if rule.condition:
                raise SuiteError(f"{rule.type} takes no condition")
            return self._without_condition(rule).replace(where=rule.where)
        if rule.type in files.OPTIONS and rule.type != "FileUniqueness":
            return _with_condition(files.file_metric(rule, self.folder), rule.threshold or _ALL_PASS)
        if selects_rows:
            check = Check(kinds.SelectedRows(rename_to_dataset(*_parameters(rule, 1, 1), "primary")))
        elif not rule.condition:
            raise SuiteError(f"{rule.type} needs a condition, such as > 0")
        elif rule.type in _VALUE_RULES:
            check = _value_rule(rule, rule.condition).replace(where=rule.where)
        else:
            metric = self._metric(rule)
            return _with_condition(metric.replace(nan_fails=metric.kind.kind in SPOILED_BY_NAN), rule.condition)
        return _with_condition(check, rule.threshold) if rule.threshold else check

    def metrics(self, analyzer: Rule) -> list[Check]:
        """The metrics that an analyzer records."""
        every_column = analyzer.parameters == ("AllColumns",)
        try:
            if analyzer.parts or analyzer.condition or analyzer.threshold:
                raise SuiteError("an analyzer has no verdict. List this under Rules")
            _validate(analyzer)
            metrics = self._analyzer_metrics(analyzer._replace(parameters=("*",)) if every_column else analyzer)
        except SuiteError as error:
            metrics = [Check(Unrunnable(str(error)))]
        names = [analyzer.text + f" ({each.kind.kind})" * (len(metrics) > 1) for each in metrics]
        metrics = [each.replace(line=analyzer.line, exact_names=not every_column) for each in metrics]
        return [each.replace(name=name) for each, name in zip(metrics, names, strict=True)]

    def _analyzer_metrics(self, rule: Rule) -> list[Check]:
        if rule.type == "AllStatistics":
            return [Check(kinds.AllStatistics(*_parameters(rule, 1, 1)), where=rule.where)]
        if names := ("histogram",) if rule.type == "Distribution" else _MIN_AND_MAX.get(rule.type):
            return [check_of(kind, column=_parameters(rule, 1, 1)[0], where=rule.where) for kind in names]
        if rule.type not in (*_METRICS, *_QUERIES, "FileUniqueness"):
            raise SuiteError(f"{rule.type} is not a metric of one table")
        return [self._metric(rule)]

    def _without_condition(self, rule: Rule) -> Check:
        given = _parameters(rule, 1, None if rule.type in ("IsUnique", "IsPrimaryKey", "DetectAnomalies") else 1)
        match rule.type:
            case "IsComplete":
                return check_of("not_null", column=given[0])
            case "IsUnique" if len(given) == 1:
                return check_of("unique", columns=given)
            case "IsUnique":  # `unique` would leave out a key that is null in only some of its columns
                return check_of("uniqueness", columns=given, equals=1)
            case "IsPrimaryKey":
                return check_of("primary_key", columns=given)
            case "ColumnExists":
                return Check(kinds.ColumnExists(columns=FrozenMap({given[0]: "any"})), allow_empty=True)
            case "ColumnNamesMatchPattern":
                return Check(kinds.ColumnNamesMatchPattern(given[0]))
        refuse_unknown(given[:1], [*_METRICS, *_MIN_AND_MAX, *_QUERIES], "metric")
        measures = self._analyzer_metrics(rule._replace(type=given[0], parameters=given[1:], where=None))
        if not self.has_history:
            raise SuiteError("DetectAnomalies needs earlier runs: pass --history DIR")
        strategy = check_of("row_count", anomaly="auto").anomaly
        return combine(AllOf, [each.replace(anomaly=strategy) for each in measures])

    def _metric(self, rule: Rule) -> Check:
        """The check whose value the rule's condition tests: a metric, or the share of rows that pass a rule."""
        if rule.type in _METRICS:
            kind, least, most = _METRICS[rule.type]
            given = _parameters(rule, least, most)
            return check_of(kind, where=rule.where, **({"columns": given[0] if most == 1 else given} if given else {}))
        match rule.type:
            case "DistinctValuesCount":  # null counts as a value
                (column,) = _parameters(rule, 1, 1)
                query = f"select count(*) from (select distinct {backquoted(column)} from dataset)"
                return nested.sql(column, query).replace(where=rule.where)
            case "CustomSql":
                query = rename_to_dataset(*_parameters(rule, 1, 1), "primary")
            case "RowCountMatch":
                other = self._table(*_parameters(rule, 1, 1))
                query = f"select (select count(*) from dataset) / (select count(*) from {other})"
            case "AggregateMatch":
                a, b = map(self._aggregate, _parameters(rule, 2, 2))
                query = f"select if(b = 0, if(a = 0, 1, 0), double(a) / b) from (select {a} as a, {b} as b)"
            case "FileUniqueness":
                return files.file_metric(rule, self.folder)
            case _:
                return self._two_table_metric(rule)
        return check_of("sql", query=query, where=rule.where)

    def _two_table_metric(self, rule: Rule) -> Check:
        if rule.type == "SchemaMatch":
            return Check(kinds.SchemaMatch(self._source(*_parameters(rule, 1, 1))))
        if rule.type == "DatasetMatch":
            name, *mappings = _parameters(rule, 2, 3)
            return Check(kinds.DatasetMatch(self._source(name), *map(_pairs, mappings)))
        mine, theirs = _parameters(rule, 2, 2)
        name, _, columns = theirs.partition(".")
        if not columns:
            raise SuiteError(f'expected "table.column" or "table.{{a,b}}", not {show(theirs)}')
        keys = {"columns": _names(mine), "to_columns": _names(columns.strip().removeprefix("{").removesuffix("}"))}
        return check_of("references", to=self._source(name), nulls="fail", where=rule.where, **keys)

    def _aggregate(self, text: str) -> str:
        if not (match := re.fullmatch(r"(?is)(sum|avg) ?\((.+)\)", text.strip())):
            raise SuiteError(f'expected "sum(column)" or "avg(table.column)", not {show(text)}')
        inner = match[2].strip()
        table, column = inner.split(".", 1) if "." in inner and inner[0] not in _QUOTES else ("primary", inner)
        source = "dataset" if table == "primary" else self._table(table)
        return f"(select {match[1].lower()}({backquoted(column.strip(_QUOTES))}) from {source})"

    def _source(self, name: str) -> Source:
        if source := find_ref(self.refs, name.strip()):
            return source
        raise missing_ref(name)

    def _table(self, name: str) -> str:
        self._source(name)
        if name.casefold() == "dataset":
            raise SuiteError('"dataset" is the data itself: give the other table another name')
        return backquoted(name.strip())


def _value_rule(rule: Rule, condition: Condition) -> Check:
    (column,) = _parameters(rule, 1, 1)
    match rule.type:
        case "ColumnValues":
            return values.column_values(column, condition, rule.options)
        case "ColumnDataType":
            return column_data_type(column, condition, rule.options)
        case "ColumnLength":
            return values.column_length(column, condition)
    return values.data_freshness(column, condition)


def _validate(rule: Rule) -> None:
    """Refuse the mistakes that any rule or analyzer can have: an unknown type, option or filter."""
    refuse_unknown([rule.type], TYPES, "rule type")
    if rule.error:
        raise SuiteError(rule.error)
    if unknown := next((key for key in rule.options if key not in _OPTIONS.get(rule.type, ())), None):
        raise SuiteError(f'rowcall does not support "with {unknown}" on {rule.type}')
    if rule.where and rule.type in _UNFILTERED:
        raise SuiteError(f'{rule.type} takes no "where"')


def _parameters(rule: Rule, least: int, most: int | None) -> tuple[str, ...]:
    given = rule.parameters
    if len(given) < least or (most is not None and len(given) > most):
        expected = plural(least, "parameter") + ("" if least == most else " or more" if most is None else f" or {most}")
        hint = next((f". Is a comma missing before {word}?" for word in given if word in TYPES), "")
        raise SuiteError(f"{rule.type} takes {expected}, not {len(given)}{hint}")
    return given


def _with_condition(check: Check, condition: Condition) -> Check:
    operator, operands = condition
    if not any(uses(each, "last") for each in operands):
        return with_bounds(check, [(operator, [*map(number, operands)])])
    as_bounds(operator, [Decimal(0)] * 2)  # refuses an operator that is not for numbers
    return kinds.DynamicCheck(kinds.Dynamic(check, condition), where=check.where)


def _names(text: str) -> list[str]:
    return [unquoted(name.strip()) for name in text.split(",")]


def _pairs(text: str) -> tuple[tuple[str, str], ...]:
    """Parse a mapping such as `a->b, c` into pairs of a column of the data and its name in the reference."""
    sides = (name.partition("->") for name in _names(text))
    return tuple((unquoted(mine.strip()), unquoted((theirs or mine).strip())) for mine, _, theirs in sides)
