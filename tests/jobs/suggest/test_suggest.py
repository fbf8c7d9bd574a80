import math
import random
import sqlite3
from datetime import date, timedelta

import pandas as pd
import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.jobs.suggest.candidate import Candidate
from rowcall.jobs.suggest.result import Suggestion
from rowcall.sources.source import Source
from rowcall.suite.load import parse_suite
from tests.conftest import ROOT


def orders(week, rows=400):
    chance = random.Random(week)
    placed = [date(2026, 1, 1) + timedelta(7 * week + 7 * i // rows) for i in range(rows)]
    return pd.DataFrame({
        "order_id": range(week * rows + 1, (week + 1) * rows + 1),
        "invoice": [f"INV-{week * rows + i + 100}" for i in range(rows)],
        "placed": placed,
        "sent": [day + timedelta(chance.randrange(4)) for day in placed],
        "month": [day.month for day in placed],
        "day": [day.day for day in placed],
        "weekday": [day.strftime("%A") for day in placed],
        "status": chance.choices(["new", "paid", "sent"], [2, 5, 3], k=rows),
        "campaign": [f"Wave {chr(65 + (week + i // 150) % 26)}" for i in range(rows)],
        "amount": [round(chance.lognormvariate(3, 0.7), 2) for _ in placed],
        "items": [chance.randint(1, 6) for _ in placed],
        "discount": [chance.choice([0, 0.05, 0.1, 0.15, 0.2, 0.25, None]) for _ in placed],
        "email": [f"user{chance.randrange(10**4)}@example.com" for _ in placed],
    })  # fmt: skip


@pytest.fixture(scope="module")
def suggestion():
    return rc.suggest(orders(0))


@pytest.mark.parametrize(("week", "rows"), [(0, 400), (1, 400), (4, 900), (30, 150), (300, 400)])
def test_later_batches_pass(suggestion, week, rows):
    rc.check(orders(week, rows), suggestion).raise_if_failed()


def some(values, filler):
    return values.mask(values.index % 4 == 0, filler)


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        (lambda t: t.assign(amount=some(t.amount, None)), "monitor"),
        (lambda t: t.assign(discount=t.discount.where(t.index % 4 == 0)), "monitor"),
        (lambda t: t.assign(amount=t.amount * 100), "monitor"),
        (lambda t: t.assign(discount=t.discount / 100), "monitor"),
        (lambda t: t.assign(amount=t.amount.mask(t.index == 5, -1)), "in_range(amount)"),
        (lambda t: t.assign(amount=some(t.amount, 0)), "monitor"),
        (lambda t: t.assign(discount=0.0), "monitor"),
        (lambda t: t.assign(items=t["items"] * 1.609), "has_type(items)"),
        (lambda t: t.assign(status=t.status.str.upper()), "in_set(status)"),
        (lambda t: t.assign(weekday=t.weekday.str.lower()), "monitor"),
        (lambda t: t.assign(weekday=t.weekday.str[:3]), "monitor"),
        (lambda t: t.assign(invoice=t.invoice + " "), "matches(invoice)"),
        (lambda t: t.assign(email=t.email.str[:12]), "has_format(email)"),
        (lambda t: t.assign(month=t.day, day=t.month), "in_range(month)"),
        (lambda t: t.assign(placed=t.sent, sent=t.placed), "satisfies(placed <= sent)"),
        (lambda t: t.drop(columns="campaign"), "schema"),
        (lambda t: pd.concat([t, t]), "primary_key(order_id)"),
        (lambda t: t.head(0), "row_count"),
    ],
)
def test_a_fault_fails_the_check_that_is_meant_for_it(suggestion, damage, check):
    checks = [each for each in suggestion.suite.checks if each.title == check]
    assert rc.check(orders(2), checks)
    assert rc.check(damage(orders(2)), checks).status == "fail"


def test_the_file_is_the_suite_and_each_check_has_a_reason(suggestion):
    text = suggestion.to_yaml()
    read = parse_suite(text.encode(), "data.yaml")
    assert [check.title for check in read.checks] == [check.title for check in suggestion.suite.checks]
    assert rc.check(orders(1), read)
    items = [line for line in text.splitlines() if line.startswith("  - ")]
    assert all("  # " in line for line in items)
    assert len(items) <= 1.5 * len(orders(0).columns)
    assert "2026" not in text


def test_what_fails_on_the_later_rows_only_warns():
    chance = random.Random(1)
    days = chance.sample(range(300), 300)
    table = pd.DataFrame({
        "on": [date(2026, 1, 1) + timedelta(day) for day in days],
        "steady": [chance.uniform(10, 20) for _ in days],
        "kind": [chance.choice("ab") for _ in days],
        "growing": [chance.choice("cd" if day > 240 else "ab") for day in days],
    })  # fmt: skip
    sets = {each.options["column"]: each for each in rc.suggest(table).candidates if each.kind == "in_set"}
    assert (sets["kind"].warns, sets["growing"].warns) == (False, True)


def test_a_few_rows_show_that_an_amount_is_never_negative():
    suggestion = rc.suggest(orders(0, 40))
    later = orders(1, 40)
    assert rc.check(later.assign(amount=later.amount.mask(later.index == 5, -999)), suggestion)[
        "in_range(amount)"
    ].failed


def test_no_rule_measures_a_key(tmp_path):
    table = orders(0).assign(o_custkey=lambda t: t.order_id * 37 % 101 + 1, shop=lambda t: t.order_id * 7 % 53 + 1)
    with sqlite3.connect(tmp_path / "shop.db") as database:
        database.execute("create table shops (id integer primary key)")
        database.execute("create table t (order_id int, o_custkey int, shop int references shops, amount real)")
        table[["order_id", "o_custkey", "shop", "amount"]].to_sql("t", database, index=False, if_exists="append")
    checks = rc.suggest(f"sqlite:///{tmp_path}/shop.db#t").suite.checks
    assert [check.title for check in checks if check.kind.kind == "in_range"] == ["in_range(amount)"]
    assert list(checks[-1].kind.usual.size) == ["amount"]


def test_a_key_may_be_written_with_a_point(tmp_path):
    (tmp_path / "t.csv").write_text("order_id,amount\n" + "".join(f"{n}.0,{n}.5\n" for n in range(50)))
    assert rc.profile(tmp_path / "t.csv").to_dict()["keys"] == [["order_id"]]
    assert "primary_key(order_id)" in [check.title for check in rc.suggest(tmp_path / "t.csv").suite.checks]


@pytest.mark.parametrize("written", ["{}/03/2026", "{}.03.2026 10:00", "1.2{},50"])
def test_a_suite_runs_on_json_text_that_needs_a_reading_option(tmp_path, written):
    lines = (f'{{"id": {n}, "v": "{written.format(10 + n % 19)}"}}\n' for n in range(150))
    (tmp_path / "t.jsonl").write_text("".join(lines))
    result = rc.check(rc.suggest(tmp_path / "t.jsonl").suite)
    assert result.status == "pass", result.text()


def test_a_baseline_holds_no_size_of_a_private_column():
    (*_, monitor) = rc.suggest(orders(0), private=["amount", "placed"]).suite.checks
    assert "amount" not in {*monitor.kind.usual.size, *monitor.kind.usual.zeros}
    assert monitor.kind.date_column is None


def test_both_engines_suggest_the_same(engine, tmp_path):
    table = orders(0, 120)[["order_id", "placed", "status", "amount"]]
    table.to_parquet(tmp_path / "t.parquet")
    found = rc.suggest(tmp_path / "t.parquet", engine=engine)
    assert found.suite.checks == rc.suggest(table).suite.checks
    assert {"schema", "primary_key", "in_set", "in_range"} <= {each.kind for each in found.candidates}


def test_tomorrows_file_is_read_as_todays(cli):
    (cli.folder / "in").mkdir()
    (cli.folder / "suites").mkdir()
    lines = [f"{i};0{2100 + i};{i % 28 + 1:02}/03/2026;{i % 9 + 1},5" for i in range(1, 60)]
    (cli.folder / "in/today.csv").write_text("\n".join(["id;zip;on;price", *lines]))
    assert cli("suggest", "in/today.csv", "-o", "suites/s.yaml").status == 0
    assert cli("check", "suites/s.yaml", "--strict").status == 0
    source = rc.load_suite("suites/s.yaml").data
    assert (source.delimiter, source.decimal) == (";", ",")
    assert (dict(source.types), dict(source.date_format)) == ({"zip": "text"}, {"on": "%d/%m/%Y"})
    lines = [f"{i};{12100 + i};{i % 12 + 1:02}/04/2026;{i % 9 + 1},5" for i in range(60, 84)]
    (cli.folder / "in/next.csv").write_text("\n".join(["id;zip;on;price", *lines]))
    assert cli("check", "suites/s.yaml", "--data", "in/next.csv").status == 0


def test_the_source_is_not_overwritten(cli):
    (cli.folder / "t.csv").write_text("a\n1\n")
    assert cli("suggest", "t.csv", "-o", "t.csv").status == 2
    assert (cli.folder / "t.csv").read_text() == "a\n1\n"


def test_a_database_file_is_found_from_the_suites_folder(cli):
    with sqlite3.connect(cli.folder / "shop.db") as database:
        orders(0, 30)[["order_id", "status"]].to_sql("orders", database, index=False)
    (cli.folder / "suites").mkdir()
    assert cli("suggest", "sqlite:///shop.db#orders", "-o", "suites/s.yaml").status == 0
    assert cli("check", "suites/s.yaml").status == 0


@pytest.mark.parametrize(
    ("source", "variable"),
    [
        ("postgresql://ann:hunter2x@127.0.0.1/shop#orders", "ROWCALL_PASSWORD"),
        ({"url": "mysql://127.0.0.1/shop#orders", "user": "ann", "password": "hunter2x"}, "ROWCALL_PASSWORD"),
        ("jdbc:sqlserver://127.0.0.1;user=ann;password=hunter2x#orders", "ROWCALL_SOURCE"),
        ("https://127.0.0.1/orders.csv?sig=hunter2x", "ROWCALL_SOURCE"),
    ],
)
def test_credentials_are_left_to_the_environment(source, variable, monkeypatch):
    candidate, source = Candidate("rows", "row_count", {"at_least": 1}, ""), Source.from_option(source)
    text = Suggestion(rc.Suite("orders", source, (candidate.check,)), [candidate], 1, "rowcall").to_yaml()
    assert "hunter2x" not in text
    monkeypatch.setenv(variable, "hunter2x" if variable == "ROWCALL_PASSWORD" else source.url or source.path)
    assert parse_suite(text.encode(), "s.yaml").data == source


ODD = pa.table({
    "nothing": pa.nulls(50),
    "no text": pa.nulls(50, pa.string()),
    "up": [math.inf, *map(float, range(49))],
    "huge": [1.7e308, -1.7e308] * 25,
    "tiny": [5e-324 * (i % 7) for i in range(50)],
    "it's `odd`: #1": ["NO", "007", "a'b\\", "${HOME}", "null"] * 10,
    "a.b": [math.nan, 1.0] * 25,
})  # fmt: skip
FILES = {
    "header.csv": "a,b\n",
    "broken.csv": "a,b\n" + "1,x\n2,y\n" * 10 + "3\n",
    "stray.csv": "n,day\n" + "".join(f"{i},03/04/2026\n" for i in range(60)) + "NA,04/03/2026\nlots,\n",
    "nested.json": "".join(f'{{"id": {i}, "tags": ["a", "b"], "at": {{"x": {i % 5}}}}}\n' for i in range(50)),
}


@pytest.mark.parametrize("rules", ["rowcall", "deequ"])
@pytest.mark.parametrize("name", [*FILES, "odd.parquet", "one.parquet", "edge.parquet", "empty.parquet"])
def test_a_suite_passes_on_its_own_data(cli, name, rules):
    path = cli.folder / name
    if name in FILES:
        path.write_text(FILES[name])
    elif name in ("odd.parquet", "one.parquet"):
        pytest.importorskip("pyarrow.parquet").write_table(ODD if name == "odd.parquet" else ODD.slice(0, 1), path)
    else:
        path = ROOT / "tests/conformance/reference" / name
    ran = cli("suggest", path, "--rules", rules)
    assert ran.status == 0
    assert ("schema" in ran.out) == (rules == "rowcall")
    (cli.folder / "s.yaml").write_text(ran.out)
    checked = cli("check", "s.yaml", "--strict")
    assert checked.status == 0, checked.output


@pytest.mark.parametrize("rules", ["rowcall", "deequ"])
@pytest.mark.parametrize("good", ["", "t0,yes,a,b\n"])
def test_a_file_whose_lines_mostly_cannot_be_parsed_is_refused(tmp_path, rules, good):
    (tmp_path / "t.csv").write_text(f"task,answer,approve,reject\n{good}t1,yes\nt2,no,a,b,c,d\nt3,no,a\n")
    with pytest.raises(rc.SourceError, match="lines cannot be parsed"):
        rc.suggest(tmp_path / "t.csv", rules=rules)


def test_a_line_of_text_is_not_taken_for_an_empty_table(tmp_path):
    (tmp_path / "t.csv").write_text("<html><body>502 Bad Gateway</body></html>\n")
    with pytest.raises(rc.SourceError, match="no rows to learn from"):
        rc.suggest(tmp_path / "t.csv")
    (tmp_path / "t.csv").write_text("id,amount\n")
    assert rc.check(tmp_path / "t.csv", rc.suggest(tmp_path / "t.csv")).status == "pass"


@pytest.mark.parametrize("rules", ["rowcall", "deequ"])
def test_a_suite_from_all_partitions_passes_on_one(cli, engine, rules):
    for day in range(1, 4):
        folder = cli.folder / f"lake/month=03/dt=2026-03-0{day}"
        folder.mkdir(parents=True)
        (folder / "part.csv").write_text("id,kind\n" + "".join(f"{n},{'ab'[n % 2]}\n" for n in range(30)))
    assert cli("suggest", "lake/month=*/dt=*", "--rules", rules, "-o", "s.yaml", "--engine", engine).status == 0
    assert cli("check", "s.yaml").status == 0
    assert cli("check", "s.yaml", "--data", "lake/month={date:%m}/dt={date}", "--date", "2026-03-02").status == 0


def test_json_values_of_mixed_types_are_suggested_as_any(tmp_path):
    (tmp_path / "t.jsonl").write_text('{"a": "x", "b": "x"}\n{"a": 5, "b": "y"}\n{"a": "z", "b": "z"}\n')
    assert rc.suggest(tmp_path / "t.jsonl").suite.checks[0].kind.columns == {"a": "any", "b": "text"}


@pytest.mark.parametrize(("file", "added"), [("t.csv", 1), ("t.parquet", 0)])
def test_the_command_says_when_a_run_will_have_one_more_check(cli, file, added):
    orders(0).to_csv(file, index=False) if added else orders(0).to_parquet(file)
    said = cli("suggest", file, "-o", "s.yaml").output
    assert f"wrote {len(rc.check('s.yaml').checks) - added} checks to s.yaml" in said
    assert ("A run adds one more, well_formed" in said) == bool(added)
