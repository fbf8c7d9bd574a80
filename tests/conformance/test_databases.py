"""The same data gives the same answers from a database as from Parquet."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from tests.conformance.meanings import CASES
from tests.conformance.recorded import TABLES, recorded
from tests.conformance.test_recorded_metrics import is_right
from tests.engines.warehouses.conftest import THRIFT

DATABASES = {
    "sqlite": [],
    "postgres": [pytest.mark.server],
    "mariadb": [pytest.mark.server],
    "thrift": THRIFT,
}
MOST_COLUMNS = 1000  # that every server allows


def holds(name, column):
    """Whether the database has a type for the column's values."""
    if pa.types.is_nested(column.type):
        return name == "postgres" and pa.types.is_list(column.type) and not pa.types.is_nested(column.type.value_type)
    if pa.types.is_floating(column.type):
        lacks = {"mariadb": {"nan", "inf", "-inf"}, "sqlite": {"nan"}}.get(name, set())
        return not lacks & set(map(str, column.to_pylist()))
    if name == "sqlite" and pa.types.is_decimal(column.type):
        return all(len(value.normalize().as_tuple().digits) <= 15 for value in column.drop_null().to_pylist())
    return not (name == "mariadb" and pa.types.is_boolean(column.type))


@pytest.mark.parametrize(
    ("name", "case"),
    [
        pytest.param(name, case, marks=marks, id=f"{name}-{case}")
        for name, marks in DATABASES.items()
        for case in CASES
        if isinstance(case.content, pa.Table) and case.content.num_columns <= MOST_COLUMNS
        if all(holds(name, column) for column in case.content.columns)
    ],
)
def test_meaning(name, case, cli, request):
    case.verify(cli, location=request.getfixturevalue(name).load("t", case.content))


@pytest.mark.parametrize("name", [pytest.param(name, marks=marks) for name, marks in DATABASES.items()])
@pytest.mark.parametrize("table", TABLES)
def test_metrics_equal_the_recorded_answers(name, table, request):
    path, lines = recorded(table)
    data = pq.read_table(path)
    left_out = [column for column in data.column_names if not holds(name, data[column])]
    questions = [line["rowcall"] for line in lines if "rowcall" in line]
    url = request.getfixturevalue(name).load("t", data.drop_columns(left_out))
    # In Spark, these hundreds of queries take minutes. Its dialect is tested in tests/dialects.
    options = {"show_values": True, "engine": "duckdb" if name == "thrift" else None}
    answers = rc.measure(url, [question["metric"] for question in questions], **options).to_dict()["metrics"]
    possible = [(q, a) for q, a in zip(questions, answers, strict=True) if not _needs(a, left_out)]
    assert len(possible) > len(questions) / 3
    assert [(q, a) for q, a in possible if not is_right(q, a)] == []


def _needs(answer, columns):
    if answer["kind"] == "column_count":
        return bool(columns)
    return any(f'"{column}' in answer.get("error", "") or f"`{column}" in answer.get("error", "") for column in columns)


@pytest.mark.server
def test_the_published_walk_through(mariadb, customers):
    mariadb.load("customers", pq.read_table(customers), ["customerNumber"])
    url = f"{mariadb.jdbc_url}#customers"
    metrics = [rc.row_count(), rc.completeness("customerNumber"), rc.approx_distinct_count("customerNumber")]
    metrics += [kind("creditLimit") for kind in (rc.min, rc.mean, rc.max, rc.entropy)]
    values = [float(metric["value"]) for metric in rc.measure(url, metrics).to_dict()["metrics"]]
    assert values == pytest.approx([122, 1, 122, 0, 67659.01639344262, 227600, 4.106362796873961], rel=1e-12)
    checks = [rc.row_count(equals=122), rc.not_null("customerNumber"), rc.unique("customerNumber")]
    result = rc.check(url, [*checks, rc.in_range("creditLimit", at_least=0)])
    assert [check.status for check in result.checks] == ["pass"] * 4

    assert rc.compare(url, customers, key="customerNumber").status == "pass"
    mariadb.run("UPDATE customers SET creditLimit = creditLimit + 0.01 WHERE customerNumber = 103")
    found = rc.compare(url, customers, key="customerNumber").to_dict()
    assert (found["status"], found["changed"], found["columns"]["creditLimit"]) == ("fail", 1, 1)
