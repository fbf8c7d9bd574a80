import random
from datetime import date, datetime, time, timedelta

import pandas as pd
import pytest

import rowcall as rc
from rowcall.base.period import utc_now

LONG_AGO = date(2020, 6, 17)


def sales(last=LONG_AGO, days=30, rows=120):
    chance = random.Random(1)
    times = [
        datetime.combine(last - timedelta(back), time(i % 24))
        for back in reversed(range(days))
        for i in range(rows + chance.randrange(10))
    ]
    return pd.DataFrame({
        "sold_at": times,
        "country": chance.choices(["DE", "FR", "NL"], k=len(times)),
        "amount": [round(chance.lognormvariate(3, 0.5), 2) for _ in times],
    })  # fmt: skip


def on(table, day):
    return table.sold_at.dt.date == day


def monitor_of(suggestion):
    return suggestion.suite.checks[-1].kind


def test_a_long_past_needs_no_baseline(cli):
    table = sales(days=110)
    table.to_parquet("sales.parquet")
    ran = cli("suggest", "sales.parquet")
    assert "monitor: {date_column: sold_at, late: false}" in ran.out
    (cli.folder / "s.yaml").write_text(ran.out)
    assert cli("check", "s.yaml", "--strict").status == 0
    assert (cli.folder / ".rowcall").is_dir()
    table[~(on(table, LONG_AGO) & (table.country == "DE"))].to_parquet("sales.parquet")
    ran = cli("check", "s.yaml")
    assert (ran.status, "country = 'DE'" in ran.out) == (1, True)


@pytest.mark.parametrize(("behind", "late"), [(1, True), (4, "4d"), (30, False)])
def test_lateness_is_allowed_as_far_as_the_rows_are_behind(behind, late):
    table = sales(utc_now().date() - timedelta(behind))
    suggestion = rc.suggest(table)
    assert (monitor_of(suggestion).late, suggestion.suite.history) == (late, None)
    assert rc.check(table, suggestion).status == "pass"
    assert bool(rc.check(table, suggestion, now=utc_now() + timedelta(2))) == (late is False)


def test_an_unusual_newest_day_is_excused_and_no_other(cli):
    table = sales()
    table[~(on(table, LONG_AGO) & (table.country == "DE"))].to_parquet("sales.parquet")
    assert cli("suggest", "sales.parquet", "-o", "s.yaml").status == 0
    for _ in range(2):
        ran = cli("check", "s.yaml", "--strict")
        assert (ran.status, "2020-06-17 is listed as an unusual day" in ran.out) == (0, True)
    table = sales(after := LONG_AGO + timedelta(1))
    table[~(on(table, after) & (table.country == "FR"))].to_parquet("sales.parquet")
    assert cli("check", "s.yaml").status == 1


def test_dated_folders_keep_their_date(cli):
    (cli.folder / "sales").mkdir()
    table = sales(days=12)
    for day, rows in table.groupby(table.sold_at.dt.date):
        rows.to_csv(f"sales/{day}.csv", index=False)
    assert cli("suggest", "sales/{date}.csv", "-o", "s.yaml").status == 0
    suite = rc.load_suite("s.yaml")
    assert (suite.name, suite.data.path, suite.checks[-1].kind.baseline) == ("sales", "sales/{date}.csv", None)
    assert cli("check", "s.yaml", "--date", "2020-06-17", "--strict").status == 0
    rows.assign(amount=rows.amount * 100).to_csv("sales/2020-06-18.csv", index=False)
    assert "100 times" in cli("check", "s.yaml", "--date", "2020-06-18").out


def test_a_date_column_goes_to_monitor(cli):
    sales(days=3).to_parquet("sales.parquet")
    suggestion = rc.suggest("sales.parquet", date_column="sold_at")
    assert (suggestion.suite.data.date_column, monitor_of(suggestion).date_column) == (None, "sold_at")
    assert rc.check(suggestion).status == "pass"
    with pytest.raises(rc.SourceError, match="date_column: amount holds"):
        rc.suggest("sales.parquet", date_column="amount")


def test_birthdays_are_no_past():
    assert monitor_of(rc.suggest(sales().rename(columns={"sold_at": "birth_date"}))).date_column is None


def test_a_baseline_names_each_fault(cli, engine):
    table = sales(days=1)
    table.assign(amount=table.amount * 100, country=table.country.str.lower()).to_parquet("t.parquet")
    check = rc.monitor(baseline={"rows": 100, "size": {"amount": 20}, "lower_case": {"country": 0}, "nulls": {"n": 0}})
    result = rc.check("t.parquet", check, engine=engine, report="r.html", history="h")
    found = [(each["what"], each["columns"]) for each in result["monitor"].findings]
    assert found == [("schema", ["n"]), ("scale", ["amount"]), ("shape", ["country"])]
    assert "times larger than in the baseline" in result.text()
    assert "accept" not in result.text()


def test_a_baseline_shows_no_private_size_and_follows_where():
    table = sales(days=1).assign(amount=7777.0)
    baseline = {"rows": 100, "size": {"amount": 20}}
    result = rc.check(table, rc.monitor(baseline=baseline), private="amount")
    assert (result.status, "7,7" in result.to_json(), "7777" in result.to_json()) == ("fail", False, False)
    table.loc[table.country == "DE", "amount"] = 21.0
    assert rc.check(table, rc.monitor(baseline=baseline, where="country = 'DE'")).status == "pass"
    assert rc.check(table, rc.monitor(baseline={"rows": 9, "size": {"country": 2}})).status == "error"


@pytest.mark.parametrize(
    ("baseline", "message"),
    [
        ({"rows": 5}, "no figures"),
        ({"rows": 0, "repeats": 0}, "at least 1"),
        ({"rows": 5, "nulls": {"a": 30}}, "a share from 0 to 1"),
        ({"rows": 5, "size": {"a": 0}}, "above 0"),
        ({"rows": 5, "null": {"a": 0}}, "nulls"),
    ],
)
def test_a_bad_baseline_is_refused(baseline, message):
    with pytest.raises(rc.SuiteError, match=message):
        rc.monitor(baseline=baseline)


@pytest.mark.parametrize("spelling", ["%Y-%m-%dT%H:%M:%S", "%d/%m/%Y"])
def test_dates_that_are_stored_as_text_give_the_days(cli, spelling):
    table = sales()
    written = table.assign(sold_at=table.sold_at.dt.strftime(spelling), due=table.sold_at.dt.strftime(spelling))
    written.to_json("sales.jsonl", orient="records", lines=True)
    assert cli("suggest", "sales.jsonl", "-o", "s.yaml").status == cli("check", "s.yaml", "--strict").status == 0
    written[~(on(table, LONG_AGO) & (table.country == "DE"))].to_json("sales.jsonl", orient="records", lines=True)
    ran = cli("check", "s.yaml")
    assert (ran.status, "country = 'DE'" in ran.out) == (1, True)


def test_text_dates_that_may_be_day_first_or_month_first_give_no_days():
    dates = [f"{day:02}/{month:02}/2020" for month in range(1, 13) for day in range(1, 13)] * 5
    table = pd.DataFrame({"sold_at": dates, "sent_at": dates})
    suggestion = rc.suggest(table)
    assert monitor_of(suggestion).date_column is None
    assert rc.check(table, suggestion).status == "pass"
