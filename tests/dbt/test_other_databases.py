"""The SQL of dbt's tests on the databases where dbt itself is not run."""

import pyarrow as pa
import pytest

import rowcall as rc


@pytest.mark.parametrize(
    "name", ["sqlite", *(pytest.param(name, marks=pytest.mark.server) for name in ("mariadb", "clickhouse"))]
)
def test_the_database_counts_the_failures(name, request):
    rows = pa.table({"id": [1, 1, 1, 2, None], "status": ["new", "lost", "lost", None, "new"]})
    result = rc.check(
        request.getfixturevalue(name).load("dbt_rows", rows),
        [
            rc.dbt_test("unique", columns="id"),
            rc.dbt_test("not_null", columns="id", where="status = 'lost'"),
            rc.dbt_test("accepted_values", columns="status", values=["'new'"]),
            rc.dbt_test("unique_combination", columns=["id", "status"]),
            rc.dbt_test("relationships", columns="id", to="(select 2 as n) p", field="n"),
            rc.dbt_test("aggregate", measure="max(id)", fails_if="max(id) > 1"),
            rc.dbt_test("sql", query="select id from dbt_rows where id = 1", error_if="between 2 and 3"),
            rc.dbt_test("sql", query="select 1) a; drop table dbt_rows; select * from (select 1"),
        ],
    )
    found = [(check.details.get("failures"), list(check.examples)) for check in result.checks]
    assert found == [
        (1, [1]), (0, []), (1, ["lost"]), (1, [{"id": 1, "status": "lost"}]), (3, [1]), (1, []), (3, [1]), (None, []),
    ]  # fmt: skip
