"""One word among numbers or dates does not change what SQL makes of the others."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from tests.sources.reading import write

SALES = "id;amount;limit;day\n1;99,4;100;25/03/2026\n2;5;open;04/01/2026\n3;pending;7;soon\n4;1.200,5;90;26/03/2026\n"


@pytest.fixture
def run(tmp_path, engine):
    def results(checks, content=SALES, name="t.csv"):
        return rc.check(write(tmp_path / name, content), checks, engine=engine).checks[: len(checks)]

    return results


def test_a_query_that_needs_the_values_fails_and_quotes_the_word(run):
    queries = {
        "select count(*) from dataset where amount > 99": "pending",
        "select max(amount) from dataset": "pending",
        "select count(*) from (select amount as a from dataset) where a = 99": "pending",
        "with t as (select * from dataset) select sum(t.amount) from t": "pending",
        "select count(*) from dataset where day > '2026-03-01'": "soon",
    }
    found = run([rc.sql(query, at_least=0) for query in queries])
    assert [(each.status, each.value, each.examples) for each in found] == [
        ("fail", None, [word]) for word in queries.values()
    ]


def test_a_query_that_needs_only_the_text_or_leaves_the_word_out_runs(run):
    queries = {
        "select count(*) from dataset where amount = 'pending'": 1,
        "select count(distinct amount) from dataset": 4,
        "select count(*) from (select amount from dataset group by amount)": 4,
        "select count(*) from dataset where amount rlike '^p' or amount is null": 1,
        "select sum(cast(amount as double)) from dataset": 1304.9,
        "select count(*) from dataset where try_cast(day as date) > date '2026-03-01'": 2,
        "select count(*) from (select distinct * from dataset)": 4,
    }
    checks = [rc.sql(query, equals=value) for query, value in queries.items()]
    checks.append(rc.sql("select count(*) from dataset where amount > 99", where="amount <> 'pending'", equals=2))
    assert [each.message for each in run(checks) if each.status != "pass"] == []


def test_conditions_compare_values_and_not_text(run):
    conditions = ["amount <= limit", "day >= '2026-03-01'"]
    found = run([rc.satisfies(each, where="id = 1 or id = 4") for each in conditions])
    assert [each.failed for each in found] == [1, 0]
    assert run([rc.satisfies("day < '2026-02-01'", where="id < 3")])[0].examples == ["25/03/2026"]


def test_a_word_fails_a_condition_that_needs_its_value(run):
    failing = [
        "day >= '2026-01-01'",
        "not (day < '2026-01-01')",
        "day is null or day > '2026-01-01'",
        "day <> '1900-01-01'",
        "trim(day) >= '2026-01-01'",
        "amount not in (0, -1)",
        "left(day, 10) >= '2026-01-01'",
        "coalesce(to_date(day), current_date) >= '2026-01-01'",
        "not (amount <=> id + 1)",
        "coalesce(amount > 0, true)",
        "coalesce(cast(amount as double), 0) >= 0",
        "(amount < 0) is not true",
        "case when amount > 5000 then false else true end",
        "amount = 'open' or amount > 0",
    ]
    passing = [
        "amount = 'pending' or amount > 0",
        "day = 'soon' or day < '2026-04-01'",
        "id = 3 or day >= '2026-01-01'",
        "case when amount = 'pending' then 0 else amount end >= 0",
        "if(day = 'soon', true, day >= '2026-01-01')",
        "coalesce(nullif(amount, 'pending'), 0) >= 0",
        "coalesce(try_cast(amount as double), 0) >= 0",
        "limit in ('100', '7', '90', 'open')",
        "coalesce(amount, '') <> ''",
    ]
    found = run([rc.satisfies(each) for each in failing + passing])
    assert {each.name: each.failed for each in found} == {
        f"satisfies({each})": int(each in failing) for each in failing + passing
    }


def test_a_deeply_nested_condition(run):
    condition = "amount > 0"
    for level in range(7):
        condition = f"(id = {level + 10} or (id > 0 and {condition}))"
    assert run([rc.satisfies(condition)])[0].failed == 1


def test_a_null_beside_the_word_does_not_excuse_it(run):
    (found,) = run([rc.satisfies("n > 0 and m > 0")], "n,m\n1,1\n2,\nnone,\n4,1\n")
    assert (found.failed, found.skipped) == (1, 1)


def test_a_filter_that_cannot_place_a_word_fails(run):
    doubtful = ["amount > 100", "not (amount <= 100)", "day >= '2026-03-01'"]
    checks = [rc.not_null("id", where=each) for each in doubtful]
    checks += [rc.row_count(at_most=1, where="amount > 100"), rc.sql("select 1", equals=1, where="amount > 100")]
    checks += [rc.row_count(equals=1, where=f"{each} and amount > 100") for each in ("amount <> 'pending'", "id <> 3")]
    found = run(checks)
    assert [each.status for each in found] == ["fail"] * 5 + ["pass"] * 2
    assert [each.examples for each in found[:3]] == [["pending"], ["pending"], ["soon"]]
    assert '"where" cannot tell' in found[0].message


def test_a_comparison_does_not_drop_the_row_of_a_word(tmp_path):
    ours, theirs = write(tmp_path / "a.csv", SALES), write(tmp_path / "b.csv", SALES.replace(";7;", ";8;"))
    result = rc.compare(ours, theirs, key="id", where="amount > 0")
    assert (result.status, "amount has 1 stray word" in str(result.to_dict())) == ("error", True)


def test_words_in_a_column_that_is_stored_as_text(tmp_path, engine):
    columns = {"day": ["2026-02-01", "soon", None], "amount": ["150", "pending", ""]}
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    checks = [
        rc.satisfies("day >= '2026-01-01'"),
        rc.row_count(at_most=1, where="amount > 100"),
        rc.sql("select count(*) from dataset where amount > 200", equals=0),
        rc.satisfies("(year(day) < 2000) is not true"),
        rc.sql("select count(*) from dataset where month(day) = 5", equals=0),
        rc.satisfies("day = 'soon' or day >= '2026-01-01'"),
        rc.row_count(equals=1, where="amount = 150"),
        rc.row_count(equals=2, where="amount not in (150)"),
        rc.sql("select count(*) from dataset where amount rlike '^[0-9]+$' and amount > 100", equals=1),
    ]
    found = rc.check(tmp_path / "t.parquet", checks, engine=engine).checks
    assert [each.status for each in found] == ["fail"] * 5 + ["pass"] * 4
    assert [each.examples for each in found[:3]] == [["soon"], ["pending"], ["pending"]]


def test_json_that_mixes_numbers_and_words(run):
    checks = [rc.sql("select count(*) from dataset where n > 99", equals=0), rc.satisfies("n <= 99")]
    query, condition = run(checks, '{"n": 99.4}\n{"n": 5}\n{"n": "none"}\n', "t.jsonl")
    assert (query.status, query.examples, condition.failed) == ("fail", ["none"], 2)


def test_a_private_word_is_not_quoted(tmp_path):
    check = rc.sql("select max(amount) from dataset", at_least=0)
    result = rc.check(write(tmp_path / "t.csv", SALES), [check], private=["amount"])
    assert result.status == "fail"
    assert "pending" not in str(result.to_dict())


def test_a_word_in_declared_text_is_not_hidden_by_a_cast_or_a_sum(tmp_path, engine):
    table = pa.table({"day": ["2026-01-05", "soon", None], "amount": ["5", "pending", "7"]})
    pq.write_table(table, tmp_path / "t.parquet")
    conditions = {
        "(year(to_date(day)) < 2000) is not true": "fail",
        "(to_date(day, 'yyyy-MM-dd') < date '2000-01-01') is not true": "fail",
        "coalesce(cast(amount as int) > 0, true)": "fail",
        "(year(try_to_date(day, 'yyyy-MM-dd')) < 2000) is not true": "pass",
        "coalesce(cast(amount as int), 1) > 0": "pass",
        "case when amount = 'pending' then true else cast(amount as int) > 0 end": "pass",
    }
    queries = {
        "select sum(amount) from dataset": "fail",
        "select sum(amount) from dataset where amount <> 'pending'": "pass",
        "select sum(double(amount)) from dataset": "pass",
    }
    checks = [*map(rc.satisfies, conditions), *(rc.sql(query, equals=12) for query in queries)]
    found = rc.check(tmp_path / "t.parquet", checks, engine=engine).checks[: len(checks)]
    assert [each.status for each in found] == [*conditions.values(), *queries.values()]
    assert (found[0].examples, found[len(conditions)].examples) == (["soon"], ["pending"])
