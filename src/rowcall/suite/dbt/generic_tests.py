"""The generic tests whose meaning rowcall knows, so that they need no compiled SQL and can share a scan.

Each function takes a test's arguments under dbt's names, and gives options of `dbt_test`. A test with any other
argument does not fit its function, and runs as its compiled SQL.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from rowcall.kinds.core.dbt_sql import NAME

Options = dict[str, Any]


class NeedsSql(Exception):
    """Only the test's compiled SQL is sure to mean what dbt means."""


def _need(condition: object) -> None:
    if not condition:
        raise NeedsSql


def _constants(values: Any, quote: Any, form: str = "'{}'") -> tuple[str, ...]:
    """As in dbt, a quote inside a value is not escaped."""
    _need(isinstance(values, list) and values)
    return tuple(form.format(value) if quote else str(value) for value in values)


def _names(columns: Any) -> tuple[str, ...]:
    _need(isinstance(columns, list) and columns and all(re.fullmatch(NAME, str(each)) for each in columns))
    return tuple(columns)


def _between(value: str, low: Any, high: Any, strictly: Any) -> str:
    """The condition that is true where the value is out of bounds."""
    equal = "" if strictly else "="
    bounds = [f"{value} {sign}{equal} {bound}" for sign, bound in ((">", low), ("<", high)) if bound is not None]
    _need(bounds)
    return f"not ({' and '.join(bounds)})"


def _and(condition: Any, *others: str) -> str:
    """The packages join these with no brackets, so an OR would reach further than it seems to."""
    _need(not re.search(r"(?i)\bor\b|--", condition or ""))
    return " and ".join(filter(None, [condition, *others]))


def _rows(fails_if: str, columns: list[str], where: Any = None) -> Options:
    return {"test": "condition", "columns": _names(columns), "fails_if": fails_if, "where": where}


def _whole(measure: str, fails_if: str, column: str | None, where: Any = None) -> Options:
    columns = _names([column]) if column else ()
    return {"test": "aggregate", "columns": columns, "measure": measure, "fails_if": fails_if, "where": where}


def _of_column(test: str, /, column_name: str) -> Options:
    return {"test": test, "columns": (column_name,)}


def _of_values(test: str, /, column_name: str, values: Any, quote: Any = True) -> Options:
    return _of_column(test, column_name) | {"values": _constants(values, quote)}


def _relationships(column_name: str, to: str, field: str) -> Options:
    return _of_column("relationships", column_name) | {"to": to, "field": field}


def _relationships_where(
    column_name: str, to: str, field: str, from_condition: str = "", to_condition: str = ""
) -> Options:
    parent = f"(select * from {to} where {_and(to_condition)}) rc_to" if to_condition else to
    return _relationships(column_name, parent, field) | {"where": _and(from_condition)}


def _unique_combination(combination_of_columns: Any, quote_columns: Any = False) -> Options:
    _need(quote_columns is False)
    return {"test": "unique_combination", "columns": _names(combination_of_columns)}


def _accepted_range(column_name: str, min_value: Any = None, max_value: Any = None, inclusive: Any = True) -> Options:
    return _rows(_between(column_name, min_value, max_value, not inclusive), [column_name])


def _expression_is_true(expression: str, column_name: str | None = None) -> Options:
    return {"test": "condition", "fails_if": f"not ({' '.join(filter(None, [column_name, expression]))})"}


def _not_empty_string(column_name: str, trim_whitespace: Any = True) -> Options:
    _need(isinstance(trim_whitespace, bool))
    return _rows(f"trim({column_name}) = ''" if trim_whitespace else f"{column_name} = ''", [column_name])


def _count_is(measure: str, failing: int, /, column_name: str) -> Options:
    return _whole(measure.format(column_name), f"{measure.format(column_name)} = {failing}", column_name)


def _expect_null(fails_if: str, /, column_name: str, row_condition: Any = None) -> Options:
    return _rows(f"{column_name} {fails_if}", [column_name], row_condition)


def _expect_unique(column_name: str, row_condition: Any = None) -> Options:
    return {"test": "unique", "columns": _names([column_name]), "where": _and(row_condition)}


def _expect_compound_unique(
    column_list: Any, ignore_row_if: str = "all_values_are_missing", row_condition: Any = None
) -> Options:
    joiner = {"all_values_are_missing": " and ", "any_value_is_missing": " or "}.get(ignore_row_if, "")
    _need(joiner)
    tested = f"not ({joiner.join(f'{each} is null' for each in _names(column_list))})"
    return _unique_combination(column_list) | {"where": _and(row_condition, tested)}


def _expect_in_set(
    is_wanted: bool, text_type: str | None, /, column_name: str, value_set: Any, quote_values: Any = True,
    row_condition: Any = None,
) -> Options:  # fmt: skip
    """The package joins the rows with the set. So a null is outside it, and a value listed twice counts twice."""
    values = _constants(value_set, quote_values, f"cast('{{}}' as {text_type})")
    _need((text_type or not quote_values) and (is_wanted or len({each.casefold() for each in values}) == len(values)))
    _need(quote_values or all(re.fullmatch(r"(?i)[\d.e+-]+|true|false|'.+'", each) for each in values))  # none is null
    test = f"is null or {column_name} not in" if is_wanted else "in"
    return _rows(f"{column_name} {test} ({', '.join(values)})", [column_name], row_condition)


def _expect_between(
    make: Callable[[str, str, str, Any], Options], form: str, /, column_name: str = "", min_value: Any = None,
    max_value: Any = None, row_condition: Any = None, strictly: Any = False,
) -> Options:  # fmt: skip
    _need(bool(column_name) == ("{}" in form))
    value = form.format(column_name)
    return make(value, _between(value, min_value, max_value, strictly), column_name, row_condition)


def _each_row(value: str, fails_if: str, column: str, where: Any) -> Options:
    return _rows(fails_if, [column], where)


def _expect_length(column_name: str, value: Any, row_condition: Any = None) -> Options:
    return _rows(f"not (length({column_name}) = {value})", [column_name], row_condition)


def _expect_row_count(value: Any, row_condition: Any = None) -> Options:
    return _whole("count(*)", f"not (count(*) = {value})", None, row_condition)


def _expect_pair(sign: str, /, column_A: str, column_B: str, row_condition: Any = None) -> Options:
    return _rows(f"not ({column_A} {sign} {column_B})", list(dict.fromkeys([column_A, column_B])), row_condition)


def _expect_greater(column_A: str, column_B: str, or_equal: Any = False, row_condition: Any = None) -> Options:
    return _expect_pair(">=" if or_equal else ">", column_A, column_B, row_condition)


def known_tests(text_type: str | None) -> dict[str, Callable[..., Options]]:
    """By package and name. `text_type` is what dbt casts text to in this database, if that is known."""
    expectations: dict[str, Callable[..., Options]] = {
        "column_values_to_not_be_null": partial(_expect_null, "is null"),
        "column_values_to_be_null": partial(_expect_null, "is not null"),
        "column_values_to_be_unique": _expect_unique,
        "compound_columns_to_be_unique": _expect_compound_unique,
        "column_values_to_be_in_set": partial(_expect_in_set, True, text_type),
        "column_values_to_not_be_in_set": partial(_expect_in_set, False, text_type),
        "column_values_to_be_between": partial(_expect_between, _each_row, "{}"),
        "column_value_lengths_to_be_between": partial(_expect_between, _each_row, "length({})"),
        "column_value_lengths_to_equal": _expect_length,
        "column_pair_values_to_be_equal": partial(_expect_pair, "="),
        "column_pair_values_A_to_be_greater_than_B": _expect_greater,
        "column_min_to_be_between": partial(_expect_between, _whole, "min({})"),
        "column_max_to_be_between": partial(_expect_between, _whole, "max({})"),
        "column_mean_to_be_between": partial(_expect_between, _whole, "avg({})"),
        "column_sum_to_be_between": partial(_expect_between, _whole, "sum({})"),
        "table_row_count_to_be_between": partial(_expect_between, _whole, "count(*)"),
        "table_row_count_to_equal": _expect_row_count,
    }
    others: dict[str, Callable[..., Options]] = {
        "dbt.not_null": partial(_of_column, "not_null"),
        "dbt.unique": partial(_of_column, "unique"),
        "dbt.accepted_values": partial(_of_values, "accepted_values"),
        "dbt.relationships": _relationships,
        "dbt_utils.accepted_range": _accepted_range,
        "dbt_utils.at_least_one": partial(_count_is, "count({})", 0),
        "dbt_utils.expression_is_true": _expression_is_true,
        "dbt_utils.not_accepted_values": partial(_of_values, "not_accepted_values"),
        "dbt_utils.not_constant": partial(_count_is, "count(distinct {})", 1),
        "dbt_utils.not_empty_string": _not_empty_string,
        "dbt_utils.relationships_where": _relationships_where,
        "dbt_utils.unique_combination_of_columns": _unique_combination,
    }
    return others | {f"dbt_expectations.expect_{name}": make for name, make in expectations.items()}
