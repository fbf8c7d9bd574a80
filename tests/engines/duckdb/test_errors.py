"""When users' SQL fails while it runs, the message is about their SQL, and has none of DuckDB's text."""

import pyarrow as pa

import rowcall as rc

TABLE = pa.table({"id": [1, 2, 2], "sent": ["2026-01-05 10:00:00", "2026-01-04 09:00:00", "2026-01-06 08:00:00 CET"]})


def test_failed_queries_are_explained():
    messages = {
        "select id + count(*) from dataset": '"id" must be in GROUP BY, or inside an aggregate',
        "select (select id from dataset)": "a subquery that stands for a value gave more than one row",
        "select max(size(map(id, 1, 2, 2))) from dataset": "a map in the SQL has the same key twice",
        "select sum(cast('9e37' as decimal(38,0)) + id) from dataset": "a decimal, a date or an interval in the SQL",
        "select count(*) from range(1, 5, 0)": "the embedded engine cannot run this SQL.",
        "select max(string(unhex('ff'))) from dataset": "bytes that are not UTF-8",
        "select sum(to_number(sent, '99')) from dataset": "to_number() met text that does not fit its format",
    }
    *found, other = rc.check(TABLE, [*(rc.sql(query, at_least=0) for query in messages), rc.not_null("id")]).checks
    assert [
        (each.status, each.message[: len(start)]) for each, start in zip(found, messages.values(), strict=True)
    ] == [("error", start) for start in messages.values()]
    assert other.status == "pass"


def test_a_window_in_a_condition_may_sort_by_a_cast_that_can_fail():
    check = rc.satisfies("row_number() over (order by to_timestamp(sent)) = 3 - id")
    assert rc.check(TABLE.slice(0, 2), [check]).checks[0].status == "pass"
    assert rc.check(TABLE, [check]).checks[0].message.startswith("casting text that names a time zone is not supported")


def test_a_column_comes_before_the_function_of_its_name():
    table = pa.table({"current_date": [1, 2], "all": [3, 4]})
    checks = [
        rc.satisfies("current_date < 3"),
        rc.sql("select max(n) from (select count(*) n from dataset group by all)", equals=1),
    ]
    assert [each.status for each in rc.check(table, checks).checks] == ["pass", "pass"]
