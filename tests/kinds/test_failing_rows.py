import pyarrow as pa
import pytest

import rowcall as rc

TABLE = pa.table({"id": [1, 2, 3], "amount": [5, -1, -2], "ssn": ["a1", "b2", "c3"], "email": ["x@y.org"] * 3})


def outcome(query, table=TABLE, where=None, **options):
    return rc.check(table, rc.failing_rows(query, where=where), **options).checks[0]


def test_the_rows_of_the_query_are_the_examples():
    found = outcome("select id, amount * 2 as twice from dataset where amount < 0 order by id")
    assert (found.status, found.failed, found.message) == ("fail", 2, "the query returns 2 rows")
    assert found.examples == [{"id": 2, "twice": -2}, {"id": 3, "twice": -4}]


def test_it_passes_on_no_rows_unless_there_were_none_to_test():
    assert outcome("select * from dataset where amount > 9").status == "pass"
    assert outcome("select * from dataset where amount < 0", where="id = 1").status == "pass"
    assert outcome("select * from dataset", TABLE.slice(0, 0)).status == "empty"


def test_it_can_join_other_sources():
    query = "select id from dataset where id not in (select id from paid)"
    assert outcome(query, refs={"paid": pa.table({"id": [1, 2]})}).examples == [{"id": 3}]


@pytest.mark.parametrize(
    ("query", "shows_id"),
    [
        ("select * from dataset", True),
        ("select id, ssn from dataset", True),
        ("select id, upper(ssn) as other from dataset", True),
        ("select ssn as id from dataset", False),
        ("select lower(ssn) id from dataset", False),
        ("select string(id) as id from dataset union all select ssn from dataset", False),
    ],
)
def test_private_and_personal_values_are_masked(query, shows_id):
    examples = outcome(query, private="ssn").examples
    assert not any(text in repr(examples).lower() for text in ("a1", "b2", "c3", "x@y.org"))
    assert (examples[0]["id"] == 1) == shows_id


def test_native_sql_needs_a_database():
    result = rc.check(TABLE, [rc.failing_rows("select 1", native=True), rc.satisfies("id > 0", native=True)])
    assert [each.message for each in result.checks] == [
        '"native: true" needs a table in a database, and cannot be used with Spark'
    ] * 2
