"""One word among numbers or dates does not change what SQL makes of the others."""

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


def test_json_that_mixes_numbers_and_words(run):
    checks = [rc.sql("select count(*) from dataset where n > 99", equals=0), rc.satisfies("n <= 99")]
    query, condition = run(checks, '{"n": 99.4}\n{"n": 5}\n{"n": "none"}\n', "t.jsonl")
    assert (query.status, query.examples, condition.failed) == ("fail", ["none"], 2)


def test_a_private_word_is_not_quoted(tmp_path):
    check = rc.sql("select max(amount) from dataset", at_least=0)
    result = rc.check(write(tmp_path / "t.csv", SALES), [check], private=["amount"])
    assert result.status == "fail"
    assert "pending" not in str(result.to_dict())
