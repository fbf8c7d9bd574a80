"""The checks for `quality` rules."""

import re
from collections.abc import Iterator
from decimal import Decimal
from difflib import get_close_matches

from rowcall.base.errors import SuiteError
from rowcall.base.options import refuse_unknown
from rowcall.base.values import parse_value
from rowcall.base.wording import show
from rowcall.kinds.core.check import Check
from rowcall.sparksql.quoting import backquoted
from rowcall.suite.imported_rules import (
    SQL_TOKEN,
    Comparison,
    Unchecked,
    check_of,
    check_or_error,
    rename_to_dataset,
    sql_text,
    with_bounds,
)
from rowcall.suite.odcs.model import Node, Section, is_null, list_of, mapping_of, text_of, texts_of
from rowcall.suite.odcs.patterns import java_pattern
from rowcall.suite.odcs.variables import COLUMN_PLACEHOLDERS, QUALIFIERS, TABLE_PLACEHOLDERS, filled
from rowcall.suite.yaml_tree import line_of

_OPERATORS = {
    "mustBe": "=",
    "mustNotBe": "!=",
    "mustBeGreaterThan": ">",
    "mustBeGreaterOrEqualTo": ">=",
    "mustBeLessThan": "<",
    "mustBeLessOrEqualTo": "<=",
    "mustBeBetween": "between",
    "mustNotBeBetween": "not between",
}
_ARGUMENTS = {
    "nullValues": (),
    "missingValues": ("missingValues",),
    "invalidValues": ("validValues", "pattern"),
    "duplicateValues": ("properties",),
    "rowCount": (),
}
# Version 3.0's rules that say by their name what they want, and the metric that counts what breaks them.
_SELF_CONTAINED = {"validValues": "invalidValues", "nullCheck": "nullValues"}
_PERCENT = ("percent", "percentage", "%")
_PLACEHOLDER = re.compile(rf"""(["'`]?)\$?\{{({"|".join(TABLE_PLACEHOLDERS + COLUMN_PLACEHOLDERS)})\}}\1""")
_QUALIFIER = re.compile(rf"""(["`]?)\$?\{{({"|".join(QUALIFIERS)})\}}\1\.""")


def quality_checks(node: Node, root: Node) -> Iterator[Check]:
    """The checks for the `quality` rules of a node, which is the object `root` or one of its properties."""
    for rule in list_of(node.keys, "quality"):
        words = [
            rule.get("metric") or rule.get("rule") or rule.get("type") or "quality",
            *(f"{key} {_as_written(value)}" for key, value in rule.items() if key in _OPERATORS),
            *(["percent"] if rule.get("unit") in _PERCENT else []),
        ]
        name = rule.get("name") or rule.get("id") or f"{node.path or root.name}: {_as_written(words)}"
        yield check_or_error(_as_written(name), line_of(rule) or 1, _check, rule, node, root)


def _as_written(value: object) -> str:
    return " ".join(map(_as_written, value)) if isinstance(value, list) else str(value)


def _check(rule: Section, node: Node, root: Node) -> Check:
    implied = "sql" if "query" in rule else "custom" if "engine" in rule else "library"
    refuse_unknown([type := text_of(rule, "type") or implied], ("library", "sql", "text", "custom"), "quality type")
    if type == "text":
        prose = " ".join((text_of(rule, "description") or "").split())
        return Check(Unchecked(f"a rule in prose, which only a person can check: {show(prose, 200)}"))
    if type == "custom":
        raise SuiteError(f"rowcall cannot run rules for the engine {show(rule.get('engine'))}")
    if type == "library" and (name := text_of(rule, "metric") or text_of(rule, "rule")) in _SELF_CONTAINED:
        rule = _as_metric(rule, str(name))
    _refuse_misplaced(rule)
    metric = _query(rule, node, root) if type == "sql" else _metric(rule, node)
    warns = (text_of(rule, "severity") or "").lower() in ("warning", "warn", "info")
    return with_bounds(metric, _comparisons(rule)).replace(severity="warn" if warns else "error")


def _as_metric(rule: Section, name: str) -> Section:
    """A rule of version 3.0, in the form of later versions. With no operator, no value may break it."""
    keys = {**rule, "metric": _SELF_CONTAINED[name]}
    if "validValues" in keys:
        keys["arguments"] = {**mapping_of(rule, "arguments"), "validValues": keys.pop("validValues")}
    operators = [key for key in rule if key in _OPERATORS]
    if not all("Less" in key or (key, rule[key]) == ("mustBe", "0") for key in operators):
        raise SuiteError(f'it is unclear whether {name} counts good values or bad: use "metric: {keys["metric"]}"')
    return keys if operators else {**keys, "mustBe": "0"}


def _refuse_misplaced(rule: Section) -> None:
    """Refuse a misspelt or misplaced key, since ignoring it would change what the rule counts."""
    for key in rule:
        if any(key in names for names in _ARGUMENTS.values()):
            raise SuiteError(f'{show(key)} belongs under "arguments"')
        if key not in ("arguments", "unit") and get_close_matches(key.lower(), ("arguments", "unit", "args"), 1, 0.85):
            refuse_unknown([key], ("arguments", "unit"), "key")


def _comparisons(rule: Section) -> list[Comparison]:
    refuse_unknown([key for key in rule if key.lower().startswith("must")], _OPERATORS, "operator")
    comparisons: list[Comparison] = []
    for key in (key for key in rule if key in _OPERATORS):
        values, pair = [*map(str, texts_of(rule, key))], key.endswith("Between")
        if len(values) != 1 + pair:
            raise SuiteError(f'"{key}" takes {"[low, high]" if pair else "one value"}')
        if rule.get("unit") in _PERCENT:
            values = [value.removesuffix("%") for value in values]
        comparisons.append((_OPERATORS[key], values))
        if key == "mustNotBeBetween":  # the standard is silent on the ends, and datacontract-cli fails them
            comparisons.append(("not in", values))
    if not comparisons:
        raise SuiteError('the rule needs an operator, such as "mustBe"')
    return comparisons


def _metric(rule: Section, node: Node) -> Check:
    metric = text_of(rule, "metric") or text_of(rule, "rule")
    if not metric:
        raise SuiteError('a library rule needs a "metric"')
    metric, arguments = "duplicateValues" if metric == "duplicateCount" else metric, mapping_of(rule, "arguments")
    refuse_unknown([metric], _ARGUMENTS, "metric")
    refuse_unknown(arguments, _ARGUMENTS[metric], f"{metric} argument")
    unit = "percent" if rule.get("unit") in _PERCENT else text_of(rule, "unit") or "rows"
    refuse_unknown([unit], ["rows", *["percent"] * (metric != "rowCount")], "unit")
    if metric == "rowCount":
        return check_of("row_count")
    if metric == "duplicateValues":
        return _duplicates(node, texts_of(arguments, "properties"), unit)
    if not node.steps:
        raise SuiteError(f"{metric} belongs on a property")
    if metric == "nullValues" and unit == "rows":
        return check_of("null_count", column=node.path)
    value, rows = node.sql()
    missing = f"{value} is null" + f" or isnan({value})" * (node.type == "number")
    if metric == "nullValues":
        counted = missing
    elif metric == "missingValues":
        listed = texts_of(arguments, metric) if metric in arguments else [""]
        counted = f"{missing} or {_is_listed(node, listed)}"
    else:
        valid = [_is_listed(node, texts_of(arguments, "validValues"))] if "validValues" in arguments else []
        if pattern := text_of(arguments, "pattern"):
            valid.append(f"string({value}) rlike {sql_text(java_pattern(pattern))}")
        if not valid:
            raise SuiteError('invalidValues needs "validValues" or "pattern" under "arguments"')
        counted = f"{value} is not null and not coalesce({' and '.join(valid)}, false)"
    return check_of("sql", query=f"select count_if({counted}){' * 100 / count(*)' * (unit == 'percent')} from {rows}")


def _is_listed(node: Node, listed: list[str]) -> str:
    """SQL that tests whether the value is listed. 1.0 matches 1, unless the property is a string."""
    value, texts = node.sql()[0], [each for each in listed if not is_null(each)]
    parsed = [] if node.type == "string" else [parse_value(each) for each in texts if not re.match("0[0-9]|.*%", each)]
    numbers = [f"{each:f}" for each in parsed if isinstance(each, Decimal) and abs(each) < 2**53]
    conditions = [f"string({value}) in ({', '.join(map(sql_text, texts))})"] if texts else []
    conditions += [f"typeof({value}) <> 'string' and double({value}) in ({', '.join(numbers)})"] if numbers else []
    return f"({' or '.join(conditions) or 'false'})"


def _duplicates(node: Node, names: list[str], unit: str) -> Check:
    """Counts every row whose key is repeated. A key that is null in all its columns is not a duplicate."""
    key = node.children_named(names) or [node] * bool(node.steps)
    if unit == "rows":
        return check_of("duplicate_row_count", columns=[each.path for each in key])
    if not key:
        raise SuiteError('duplicateValues in percent needs "properties" under "arguments"')
    values, rows = [each.sql()[0] for each in key], key[0].sql()[1]
    present = " or ".join(f"{value} is not null" for value in values)
    counts = f"select count(*) as n, count_if({present}) as present from {rows} group by {', '.join(values)}"
    return check_of("sql", query=f"select sum(if(present > 1, n, 0)) * 100 / sum(n) from ({counts})")


def _query(rule: Section, node: Node, root: Node) -> Check:
    columns = {str(child.steps[0]).casefold() for child in root.children()}

    def fill_placeholder(match: re.Match[str]) -> str:
        if match[2] in TABLE_PLACEHOLDERS:
            return "dataset"
        if not node.steps or node.in_list:
            raise SuiteError(f"{match[0]} is for the rule of a property, outside any array")
        return node.sql()[0]

    def requote(match: re.Match[str]) -> str:
        """Most databases read "x" as a name, but Spark reads it as text, so it needs backticks."""
        if not match[0].startswith('"'):
            return match[0]
        if match[0][1:-1].casefold() not in columns | {name.casefold() for name in root.all_names}:
            raise SuiteError(f"{match[0]} is no property. Put text in 'single quotes', and other names in `backticks`")
        return backquoted(match[0][1:-1])

    if not (query := text_of(rule, "query")):
        raise SuiteError('an sql rule needs a "query"')
    if getattr(rule["query"], "template", None) is None:  # in version 3.2, its variables are filled in already
        query = filled(query, rule)
    query = SQL_TOKEN.sub(requote, _PLACEHOLDER.sub(fill_placeholder, _QUALIFIER.sub("", query))).strip()
    return check_of("sql", query=rename_to_dataset(query, root.name, root.physical_name))
