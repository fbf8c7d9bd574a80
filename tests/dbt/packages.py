"""Stand-ins for dbt-utils and dbt-expectations, so that the tests download nothing.

Each test has the name and the arguments of the real one, and SQL of its own that means the same.
"""

_ROWS = "(select * from {{ model }} where {{ row_condition or 'true' }}) t"
_BOUNDS = "min_value=none, max_value=none, row_condition=none, strictly=false"
_LISTED = "select * from (values {% for v in value_set %}({{ constant(v, quote_values) }}){{ ',' if not loop.last }}"
_LISTED = _LISTED.replace("constant(v, quote_values)", """("cast('" ~ v ~ "' as text)") if quote_values else v""")
_LISTED += "{% endfor %}) listed(allowed)"
_SET = "column_name, value_set, quote_values=true, row_condition=none"


def _outside(value, strictly="strictly"):
    low = "{% if min_value is not none %} or VALUE {{ '<=' if STRICT else '<' }} {{ min_value }} {% endif %}"
    high = "{% if max_value is not none %} or VALUE {{ '>=' if STRICT else '>' }} {{ max_value }} {% endif %}"
    return f"false {low} {high}".replace("VALUE", value).replace("STRICT", strictly)


def _rows(condition):
    return f"select 1 as one from {_ROWS} where {condition}"


def _whole(measure, failing):
    return f"select m from (select {measure} as m from {_ROWS}) measured where {failing}"


def _repeats(keys, tested="true"):
    return f"select 1 as one from {_ROWS} where {tested} group by {keys} having count(*) >= 2"


C = "{{ column_name }}"
_UTILS = {
    "accepted_range(model, column_name, min_value=none, max_value=none, inclusive=true)": _rows(
        _outside(C, "not inclusive")
    ),
    "at_least_one(model, column_name)": _whole(f"count({C})", "m < 1"),
    "not_constant(model, column_name)": _whole(f"count(distinct {C})", "m = 1"),
    "expression_is_true(model, expression, column_name='')": _rows(f"({C} {{{{ expression }}}}) is false"),
    "not_empty_string(model, column_name)": _rows(f"length(trim({C})) = 0"),
    "not_accepted_values(model, column_name, values)": f"select distinct {C} from {_ROWS} where {C} in "
    """('{{ values | join("', '") }}')""",
    "unique_combination_of_columns(model, combination_of_columns)": _repeats(
        "{{ combination_of_columns | join(',') }}"
    ),
    "relationships_where(model, column_name, to, field, from_condition='true', to_condition='true')": _rows(
        f"{C} is not null and {{{{ from_condition }}}} and not exists "
        f"(select 1 from {{{{ to }}}} p where p.{{{{ field }}}} = t.{C} and {{{{ to_condition }}}})"
    ),
}
_PAIR = "column_A, column_B, or_equal=false, row_condition=none"
_EXPECTATIONS = {
    "column_values_to_not_be_null(model, column_name, row_condition=none)": _rows(f"{C} is null"),
    "column_values_to_be_null(model, column_name, row_condition=none)": _rows(f"{C} is not null"),
    "column_values_to_be_unique(model, column_name, row_condition=none)": _repeats(C, f"{C} is not null"),
    "compound_columns_to_be_unique(model, column_list, row_condition=none)": _repeats(
        "{{ column_list | join(',') }}", "{{ column_list | join(' is not null or ') }} is not null"
    ),
    f"column_values_to_be_in_set(model, {_SET})": _rows(f"not exists ({_LISTED} where allowed = {C})"),
    f"column_values_to_not_be_in_set(model, {_SET})": f"select 1 from {_ROWS}, ({_LISTED}) s where allowed = {C}",
    f"column_values_to_be_between(model, column_name, {_BOUNDS})": _rows(_outside(C)),
    f"column_value_lengths_to_be_between(model, column_name, {_BOUNDS})": _rows(_outside(f"length({C})")),
    "column_value_lengths_to_equal(model, column_name, value)": _rows(f"length({C}) <> {{{{ value }}}}"),
    f"column_pair_values_to_be_equal(model, {_PAIR})": _rows("{{ column_A }} <> {{ column_B }}"),
    f"column_pair_values_A_to_be_greater_than_B(model, {_PAIR})": _rows(
        "{{ column_A }} {{ '<' if or_equal else '<=' }} {{ column_B }}"
    ),
    **{
        f"column_{name}_to_be_between(model, column_name, {_BOUNDS})": _whole(f"{function}({C})", _outside("m"))
        for name, function in {"min": "min", "max": "max", "mean": "avg", "sum": "sum"}.items()
    },
    f"table_row_count_to_be_between(model, {_BOUNDS})": _whole("count(*)", _outside("m")),
    "table_row_count_to_equal(model, value)": _whole("count(*)", "m <> {{ value }}"),
}


def package_files():
    files = {}
    for name, prefix, tests in [("dbt_utils", "", _UTILS), ("dbt_expectations", "expect_", _EXPECTATIONS)]:
        macros = (f"{{% test {prefix}{signature} %}}\n{sql}\n{{% endtest %}}\n" for signature, sql in tests.items())
        files[f"dbt_packages/{name}/dbt_project.yml"] = {"name": name, "version": "1.0.0", "config-version": 2}
        files[f"dbt_packages/{name}/macros/tests.sql"] = "".join(macros)
    return files
