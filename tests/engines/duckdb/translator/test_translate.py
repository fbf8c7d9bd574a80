import random
from contextlib import suppress
from datetime import datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest
from sqlglot import exp

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.translator.translate import translate_predicate, translate_query
from rowcall.engines.spark.sql_rewrite import Rewrite
from rowcall.plan.types import BIGINT, INT, TEXT
from rowcall.sparksql.column_uses import value_uses
from rowcall.sparksql.edits import edited
from rowcall.sparksql.errors import UnknownColumn, Unreadable
from rowcall.sparksql.parsing import parse
from tests.engines.duckdb.translator.generate import date_pattern, noise
from tests.engines.duckdb.translator.harness import NOW, Engine, recorded_engine
from tests.engines.duckdb.translator.record import cases

TABLES = {"dataset": [("a", INT), ("B", TEXT), ("c", INT)], "primary": [("a", INT), ("z", INT)]}


def nested(template, times, core):
    for _ in range(times):
        core = template.format(core)
    return core


def test_reports_outputs_and_the_columns_read():
    done = translate_query(
        "select count(*) n, max(b) as top from dataset join primary using (a) where z > 0", TABLES, NOW
    )
    assert done.fields == (("n", BIGINT), ("top", TEXT))
    assert done.columns == {"a", "B"}


@pytest.mark.parametrize("sql", ["nope > 1", "dataset.nope > 1", "a in (select nope from primary)"])
def test_names_an_unknown_column(sql):
    with pytest.raises(UnknownColumn) as caught:
        translate_predicate(sql, TABLES, NOW)
    assert caught.value.name == "nope"


def test_a_plain_condition_stays_plain():
    assert translate_predicate("a <= c and b like 'x%'", TABLES, NOW).sql == """(("a" <= "c") AND ("B" LIKE 'x%'))"""


@pytest.mark.parametrize(
    ("predicate", "verdicts"),
    [
        ("e > (select avg(e) from dataset)", [False, True, None]),
        ("exists (select 1 from dataset d where d.e > dataset.e)", [True, False, False]),
        ("count(*) over (partition by e is null) = 2", [True, True, False]),
        ("array_contains(array_remove(array(1, 3), e), 1)", [False, True, None]),
        ("`it's \"$0\"` = '$1' -- a note", [True, False, None]),
        ("null", [None, None, None]),
    ],
)
def test_predicates(predicate, verdicts):
    assert Engine(dataset=pa.table({"e": [1, 3, None], 'it\'s "$0"': ["$1", "", None]})).verdicts(predicate) == verdicts


@pytest.mark.parametrize(
    ("predicate", "message"),
    [
        ("sum(a) > 1", "aggregate sum"),
        ("a + 1", "its type is int"),
        ("a > 1) or (true", "stray"),
        ("a >", "cannot be read"),
        ("hypot(a, c) > 0", r"hypot\(\) is not supported on the embedded engine. Run it with --engine spark"),
        ("a in (select a from read_csv('x.csv'))", "read_csv"),
        ("a in (select a from parquet.`/x`)", "only the suite's sources"),
        ("getenv('HOME') = b", "getenv"),
    ],
)
def test_bad_predicates(predicate, message):
    with pytest.raises(CheckError, match=message):
        translate_predicate(predicate, TABLES, NOW)


def test_another_dialects_keyword_may_be_a_name():
    assert recorded_engine().rows("select t.isnull, t.notnull from (select 1 as isnull, 2 as notnull) t") == [(1, 2)]


def test_the_clock_is_the_runs():
    row = recorded_engine().rows("select current_timestamp(), now(), current_date, unix_timestamp()")
    assert row == [(NOW, NOW, NOW.date(), 1741064767)]


def test_columns_are_widened_as_spark_reads_them():
    columns = {
        "small": pa.array([255], pa.uint8()),
        "huge": pa.array([2**64 - 1], pa.uint64()),
        "nanos": pa.array([1_000_001_000], pa.timestamp("ns")),
        "empty": pa.nulls(1),
        "clock": pa.array([1], pa.time64("us")),
    }
    engine = Engine(dataset=pa.table(columns))
    assert engine.rows("select small + small, huge + 1, nanos, coalesce(empty, 'x'), length(empty) from dataset") == [
        (510, Decimal(2**64), datetime(1970, 1, 1, 0, 0, 1, 1), "x", None)
    ]
    with pytest.raises(CheckError, match='the type of the column "clock"'):
        engine.rows("select clock from dataset")


@pytest.mark.parametrize("template", ["upper({})", "round({}, 2)", "cast({} as string) + 1", "nullif({}, 1)"])
def test_nesting_does_not_multiply_the_text(template):
    shallow, deep = (
        len(translate_query(f"select {nested(template, n, 'a / 2')} from dataset", TABLES, NOW).sql) for n in (7, 28)
    )
    assert deep < 5 * shallow


def test_long_chains_run():
    total = " + ".join(["cast(age is null as int)"] * 200)
    either = " or ".join(f"row_no = {i}" for i in range(1200))
    assert recorded_engine().rows(f"select max({total}), count_if({either}) from dataset") == [(200, 30)]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        (nested("({})", 31, "1"), "more than 30 brackets deep"),
        ("1" + " " * 200_000, "the limit is 200,000"),
        ("+".join(["a"] * 3000), "nests too deeply"),
        (nested("case {} when 1 then 1 when 2 then 2 when 3 then 3 end", 25, "a"), "passes 2,000,000 characters"),
        (f"from_json(b, '{nested('array<{}>', 4, 'int')}')", "more than 10 levels deep"),
    ],
    ids=["brackets", "length", "chain", "output", "schema"],
)
def test_limits(sql, message):
    with pytest.raises(CheckError, match=message):
        translate_query(f"select {sql} from dataset", TABLES, NOW)


def test_mangled_queries_translate_or_get_a_message():
    generator, queries = random.Random(1), [case.sql for case in cases()]
    translated = 0
    for _ in range(1500):
        words, other = (generator.choice(queries).replace("(", " ( ").split() for _ in range(2))
        at = generator.randrange(len(words))
        words[at : at + generator.randint(0, 2)] = generator.sample(other, generator.randint(0, 2))
        try:
            translated += bool(recorded_engine().translate(" ".join(words)).sql)
        except CheckError:
            continue
    assert translated > 100


def test_every_operand_is_found_again_in_the_text():
    operations, found = (exp.Add, exp.Sub, exp.Mul, exp.Neg, exp.EQ, exp.LT, exp.Between, exp.Anonymous), 0
    for case in (case for case in cases() if not case.refused and "->" not in case.sql and case.topic != "rejected"):
        with suppress(Unreadable):
            for node in parse(case.sql).find_all(*operations):
                for part in (each for each in node.iter_expressions() if isinstance(each, exp.Condition)):
                    assert parse(f"SELECT ({edited(part)})").expressions[0].unnest() == part.unnest(), case.sql
                    found += 1
    assert found > 3000


def test_mangled_queries_are_rewritten_for_spark_or_get_a_message():
    generator, queries, changed = random.Random(3), [case.sql for case in cases()], 0
    for _ in range(1500):
        words, other = (generator.choice(queries).replace("(", " ( ").split() for _ in range(2))
        at = generator.randrange(len(words))
        words[at : at + generator.randint(0, 1)] = generator.sample(other, generator.randint(0, 1))
        sql = " ".join(words)
        with suppress(CheckError):
            changed += Rewrite(sql, {}, predicate=False).sql != sql
            value_uses(f"exists ({sql})", recorded_engine().tables["dataset"], {"num_text": ("value", "number")})
    assert changed > 100


def test_spark_gets_a_plain_condition_as_it_was_written():
    sql = "a <= c and b like 'x%' and c between -1 and 5 and b in ('x', 'y') and a * 1.5 > 0 and b <> 'z'"
    assert Rewrite(sql, TABLES, predicate=True).sql == sql


def test_random_date_patterns_run_or_get_a_message():
    generator, ran = random.Random(2), 0
    for _ in range(200):
        for pattern in (date_pattern(generator), noise(generator, "yMdHS'% -/$0[é\\", 6).replace("\\", "\\\\")):
            for call in (f'date_format(updated_at, "{pattern}")', f'to_date(date_text, "{pattern}")'):
                try:
                    ran += len(recorded_engine().rows(f"select count({call}) from dataset"))
                except CheckError:
                    continue
                except duckdb.Error as error:
                    pytest.fail(f"{call}: {error}")
    assert ran > 300
