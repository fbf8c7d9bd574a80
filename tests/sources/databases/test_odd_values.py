"""Values and native queries that are rare in files, and ordinary in a database."""

import pyarrow as pa
import pytest

import rowcall as rc

pytestmark = pytest.mark.server


def test_dates_outside_the_years_of_python(postgres):
    postgres.run(
        "CREATE TABLE far_dates (day date)",
        "INSERT INTO far_dates VALUES ('0044-03-15 BC'), ('2026-01-01'), ('2026-01-01'), ('20226-01-01'), (NULL)",
    )
    checks = [rc.row_count(by="day", at_most=1), rc.monitor(date_column="day", late=False)]
    grouped, watched = rc.check(f"{postgres.url}#far_dates", checks).checks
    assert grouped.status == "fail" and "2026-01-01" in grouped.message
    assert "too little history to judge 2026-01-01" in watched.message


@pytest.mark.parametrize("whole_row", ["concat(d)", "d::varchar", "CAST(d AS text)", "to_json(d)::text"])
def test_a_whole_row_in_native_sql_hides_private_columns(postgres, whole_row):
    postgres.run("CREATE TABLE IF NOT EXISTS logins AS SELECT 7 AS id, 'swordfish' AS word")
    queries = [f"SELECT max({whole_row}) FROM dataset d", "SELECT max(id) FROM dataset"]
    checks = [rc.sql(queries[0], native=True, equals="a"), rc.sql(queries[1], native=True, above=0)]
    result = rc.check(f"{postgres.url}#logins", checks, private="word")
    assert [each.status for each in result.checks] == ["fail", "pass"]
    assert "swordfish" not in repr(result.to_dict())
    assert result.checks[1].value == 7


@pytest.mark.parametrize("name", ["postgres", "mariadb"])
def test_a_native_query_uses_dataset_in_its_own_with(request, name):
    server = request.getfixturevalue(name)
    server.run("CREATE TABLE steps (id int)", "INSERT INTO steps VALUES (1), (2), (3)")
    queries = [
        "-- the large ones\nWITH large AS (SELECT * FROM dataset WHERE id > 1) SELECT * FROM large -- only",
        "with recursive r AS (SELECT id FROM dataset UNION ALL SELECT id - 1 FROM r WHERE id > 1) SELECT * FROM r",
        "WITH dataset AS (SELECT * FROM steps) SELECT * FROM dataset",
    ]
    result = rc.check(f"{server.url}#steps", [rc.failing_rows(each, native=True, where="id < 3") for each in queries])
    assert [each.failed for each in result.checks] == [1, 3, 3]


@pytest.mark.parametrize("limit", [{"engine": "database"}, {"copy_limit": 10}])
def test_lists_and_bytes_that_cannot_be_copied_do_not_stop_a_profile(postgres, limit):
    columns = "i % 5 AS kind, ARRAY[i] AS tags, md5(i::text)::bytea AS digest"
    postgres.run(f"CREATE TABLE IF NOT EXISTS tagged AS SELECT {columns} FROM generate_series(1, 50) i")
    source = f"{postgres.url}#tagged"
    profile = rc.profile(source, **limit)
    assert [each.name for each in profile.columns] == ["kind"]
    assert "left out: this needs a copy of tags and digest" in str(profile).replace("\n ", "")
    assert profile.duplicate_rows is None  # the rows differ only in those columns
    result = rc.check(source, rc.suggest(source, **limit), **limit)
    assert result.status == "pass" and result["schema"].status == "pass"


@pytest.mark.parametrize("engine", [None, "duckdb"])
def test_an_infinite_date_does_not_take_another_groups_figures(postgres, engine):
    ends = "('infinity'::date), ('infinity'), ('9999-12-31')"
    postgres.run(f"CREATE TABLE IF NOT EXISTS open_ends AS SELECT * FROM (VALUES {ends}) t(day)")
    checks = [rc.row_count(by="day", at_most=1), rc.row_count(by="day", at_least=2)]
    result = rc.check(f"{postgres.url}#open_ends", checks, engine=engine)
    assert [each.status for each in result.checks] == ["error", "error"]
    assert "cannot be told apart" in result.checks[0].message


@pytest.mark.parametrize("type", ["date", "timestamp"])
def test_dates_beyond_pythons_years_are_judged_and_named(postgres, type):
    rows = "('infinity', '12000-01-01'), ('-infinity', '0044-03-15 BC'), ('9999-12-31', '2020-01-01')"
    postgres.run(f"CREATE TABLE far_{type} (open {type}, far {type})", f"INSERT INTO far_{type} VALUES {rows}")
    source, bounds = f"{postgres.url}#far_{type}", {"at_least": "0001-06-01", "at_most": "2030-01-01"}
    checks = [end(column, **bounds) for column in ("open", "far") for end in (rc.min, rc.max)]
    checks += [rc.in_range("open", above="2030-01-01", below="9999-01-01"), rc.max("far", above="2030-01-01")]
    found = rc.check(source, checks).checks
    assert [each.status for each in found] == [*["fail"] * 5, "pass"]
    assert [each.value for each in found[:2]] == ["-infinity", "infinity"]
    assert "-infinity" in found[4].examples
    finite = rc.max("open", above="2030-01-01", where="year(far) = 2020")
    assert str(rc.check(source, finite).checks[0].value).startswith("9999-12-31")
    assert "-infinity to infinity" in str(rc.profile(source))


def test_an_apostrophe_in_an_error_is_no_quote_mark(mariadb):
    source = mariadb.load("plain", pa.table({"id": [1]}))
    check = rc.sql("SELECT count(*) FROM no_such_table", native=True, equals=0)
    assert "Table … doesn't exist" in rc.check(source, check, private=["id"]).checks[0].message
