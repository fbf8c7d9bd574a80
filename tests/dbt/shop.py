"""A dbt project whose tables come in three versions with the same tests: clean, with faults, and empty."""

from tests.dbt.packages import package_files

_ORDERS = """
select i as id, i % 20 + 1 as customer_id, case when i % 2 = 0 then 'new' else 'sent' end as status,
    cast(i % 50 + 1 as numeric(10, 2)) as amount, cast(i % 50 + 1 as numeric(10, 2)) as charged,
    cast(i as float8) as weight, 'c' || (i + 1000) as code, i as "Line No", cast(null as text) as note,
    'user' || i || '@example.com' as email, case when i % 4 = 0 then 'DE' else 'FR' end as country,
    cast('2026-03-01 20:00:00+00' as timestamptz) as placed_at
from generate_series(1, 400) as s(i)
"""
_FAULTS = f"""
select case when id < 4 then 7 when id < 6 then 8 when id < 9 then null else id end as id,
    case when country = 'DE' and id > 200 then 99 when id = 1 then null else customer_id end as customer_id,
    case when id < 4 then 'lost' when id = 4 then 'NEW' when id = 5 then null when id = 6 then ' ' else status end
        as status,
    case when country = 'DE' and id <= 200 then -5 when id = 9 then null else amount end as amount, charged,
    case when id = 3 then cast('NaN' as float8) else weight end as weight,
    case when id = 1 then 'C1002' when id < 6 and id > 2 then null when id = 7 then 'c1' else code end
        {{collation}} as code,
    case when id < 3 then 1 else id end as "Line No", case when id = 2 then 'x' end as note,
    case when id = 2 then 'user1@example.com' else email end as email, country, placed_at
from ({_ORDERS}) clean
"""


def _test(name, config=None, **arguments):
    return {name: ({"arguments": arguments} if arguments else {}) | {"config": config or {}}}


def _expect(name, config=None, **arguments):
    return _test(f"dbt_expectations.expect_{name}", config, **arguments)


def _model(name):
    def named(label, test):
        ((kind, options),) = test.items()
        return {kind: options | {"name": f"{label}_{name}"}}

    parent = {"to": "ref('customers')", "field": "id"}
    columns = {
        "id": [
            "unique",
            "not_null",
            named("warns", _test("unique", {"severity": "warn"})),
            named("under_error_if", _test("not_null", {"error_if": ">10", "warn_if": ">1"})),
            named("under_both", _test("not_null", {"error_if": ">10", "warn_if": "> 5"})),
            named("warn_ignores_error_if", _test("not_null", {"severity": "warn", "error_if": ">0", "warn_if": ">5"})),
            named("between", _test("not_null", {"error_if": "between 2 and 4", "warn_if": "in (1, 9)"})),
            named("needs_some", _test("not_null", {"error_if": "=0", "warn_if": "<0"})),
            named("limited", _test("not_null", {"limit": 2})),
            named("rows", _test("unique", {"fail_calc": "coalesce(sum(n_records), 0)", "error_if": ">4"})),
            named("null_calc", _test("unique", {"fail_calc": "sum(n_records)"})),
            named("filtered", _test("unique", {"where": "status = 'lost' or id > 100", "tags": ["nightly"]})),
            named("nothing", _test("not_null", {"where": "1 = 0"})),
            named("zone", _test("not_null", {"where": "cast(placed_at as date) = '2026-03-02'"})),
            named("off", _test("not_null", {"enabled": False})),
            _test("relationships", to=f"ref('{name}')", field="id"),
            _expect("column_values_to_be_unique"),
            _expect("column_values_to_not_be_null", row_condition="country = 'FR'"),
        ],
        "customer_id": [
            _test("relationships", **parent),
            named("to_source", _test("relationships", to="source('raw', 'loads')", field="id")),
            _test("dbt_utils.relationships_where", **parent, from_condition="id > 300", to_condition="id < 50"),
            _test("accepted_values", values=list(range(1, 21)), quote=False),
            _expect("column_values_to_be_in_set", value_set=list(range(1, 21)), quote_values=False),
        ],
        "status": [
            _test("accepted_values", values=["new", "sent"]),
            named("from_var", _test("accepted_values", values=["{{ var('state') }}", "sent"])),
            _test("dbt_utils.not_accepted_values", values=["lost", "gone"]),
            "dbt_utils.not_empty_string",
            "dbt_utils.not_constant",
            _expect("column_values_to_be_in_set", value_set=["new", "sent"]),
            _expect("column_values_to_not_be_in_set", value_set=["lost"]),
            named("listed_twice", _expect("column_values_to_not_be_in_set", value_set=["lost", "lost"])),
        ],
        "amount": [
            _test("dbt_utils.accepted_range", min_value=0, max_value=50),
            _test("dbt_utils.accepted_range", min_value=-5, inclusive=False),
            _test("dbt_utils.expression_is_true", expression="> 0"),
            "dbt_utils.at_least_one",
            "positive",
            _expect(
                "column_values_to_be_between", {"where": "id > 20"}, min_value=0, row_condition="id < 90 or id = 4"
            ),
            _expect("column_min_to_be_between", min_value=0, strictly=True),
            _expect("column_max_to_be_between", max_value=50),
            _expect("column_mean_to_be_between", min_value=25, max_value=26),
            _expect("column_sum_to_be_between", min_value=10200),
        ],
        "weight": ["not_null"],
        "code": [
            "unique",
            named("any_case", _test("accepted_values", {"where": "weight < 3"}, values=["c1001", "c1002"])),
            named("of_codes", _test("relationships", to="ref('clean')", field="code")),
            _expect("column_value_lengths_to_equal", value=5),
            _expect("column_value_lengths_to_be_between", min_value=3, max_value=5),
        ],
        "lower(email)": [named("expression", _test("not_null"))],
        "email": ["unique"],
        "note": [_expect("column_values_to_be_null")],
        "no_such_column": [_test("not_null", {"severity": "warn"})],
    }
    return {
        "name": name,
        "columns": [
            *({"name": column, "data_tests": tests} for column, tests in columns.items()),
            {"name": "Line No", "quote": True, "data_tests": ["unique"]},
        ],
        "data_tests": [
            _test("dbt_utils.unique_combination_of_columns", combination_of_columns=["code", "note"]),
            _test("dbt_utils.expression_is_true", expression="amount in (select i from generate_series(1, 50) s(i))"),
            _expect("compound_columns_to_be_unique", column_list=["code", "note"]),
            _expect("column_pair_values_to_be_equal", column_A="amount", column_B="charged"),
            _expect("column_pair_values_A_to_be_greater_than_B", column_A="amount", column_B="charged", or_equal=True),
            _expect("table_row_count_to_be_between", min_value=1),
            _expect("table_row_count_to_equal", value=400),
        ],
    }


def _source(name, column, **freshness):
    limits = {"warn_after": {"count": 2, "period": "hour"}, "error_after": {"count": 1, "period": "day"}}
    config = {"loaded_at_query" if " " in column else "loaded_at_field": column, "freshness": limits | freshness}
    return {"name": name, "identifier": "loads", "config": config}


def shop_files(target, collation):
    """`collation` is a COLLATE clause that ignores case."""
    tables = [
        _source("loads", "loaded_at") | {"columns": [{"name": "id", "data_tests": ["unique", "not_null"]}]},
        _source("late", "loaded_at", filter="id > 5"),
        _source("stale", "loaded_at", filter="id > 30"),
        _source("never", "loaded_at", filter="id > 1000"),
        _source("queried", "select max(loaded_at) from {{ this }} where id > 5"),
        _source("undated", "id"),
        _source("by_day", "cast(loaded_at as date)".replace(" ", "\t")),
    ]
    ephemeral = {"name": "recent", "columns": [{"name": "id", "data_tests": ["not_null"]}]}
    return package_files() | {
        "dbt_project.yml": {
            "name": "shop", "profile": "shop", "vars": {"state": "new"}, "models": {"+materialized": "table"},
        },
        "profiles.yml": {"shop": {"target": "dev", "outputs": {"dev": target}}},
        "models/clean.sql": _ORDERS,
        "models/faulty.sql": _FAULTS.format(collation=collation),
        "models/empty.sql": "{{ config(materialized='view', alias='No Rows') }}\n"
        "select * from {{ ref('clean') }} limit 0",
        "models/recent.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('faulty') }}",
        "models/customers.sql": "{{ config(tags=['people']) }} select i as id from generate_series(1, 20) s(i)",
        "models/loads.sql": "select i as id, now() - i * interval '1 hour' as loaded_at "
        "from generate_series(1, 40) s(i)",
        "models/schema.yml": {
            "models": [*map(_model, ["clean", "faulty", "empty"]), ephemeral],
            "sources": [{"name": "raw", "schema": "{{ target.schema }}", "tables": tables}],
        },
        "macros/positive.sql": "{% test positive(model, column_name) %}\n"
        "select id, email, {{ column_name }} from {{ model }} where {{ column_name }} <= 0\n{% endtest %}",
        "tests/unknown_customers.sql": "with o as (select * from {{ ref('faulty') }})\n"
        "select o.id, c.id from o left join {{ ref('customers') }} c on c.id = customer_id where c.id is null -- why",
        "tests/no_table.sql": "{{ config(severity='warn') }} select 1 as n union all select 2",
    }  # fmt: skip
