"""Which period is judged, where its past comes from, and what a history keeps."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rowcall as rc
from tests.monitoring.sales import DAY, changed, monitor, on, sales, told

DE = "country = 'DE'"


def scaled(frame, first, last=None, factor=100):
    return changed(frame, on(frame, first, last) & (frame.country == "DE"), "amount", lambda x: x * factor)


def backfill(cli, first, last):
    ran = cli("check", "suite.yaml", "--from", first, "--to", last, "--json")
    return {each["date"]: each["checks"][0] for each in map(json.loads, ran.out.splitlines())}


def suite(frame, more=""):
    frame.to_parquet("sales.parquet")
    Path("suite.yaml").write_text(
        f"data: {{path: sales.parquet, date_column: sold_at}}\nhistory: h\n{more}checks:\n  - monitor: {{}}\n"
    )


def stored_text():
    return "".join(path.read_text() for path in Path("h").rglob("*.json"))


def test_with_no_date_it_judges_the_newest_complete_day_and_reports_lateness():
    frame = sales()  # it ends on 21 March
    assert monitor(frame, None, {"now": "2026-03-21T12:00"}).period == "2026-03-20"
    assert monitor(frame, None, {"now": "2026-03-22T06:00"}).status == "pass"
    late = monitor(frame, None, {"now": "2026-03-25T06:00"})
    assert (late.period, told(late)) == ("2026-03-21", [("lateness", ["sold_at"], None)])
    assert late.findings[0]["since"] == "2026-03-22"
    assert {monitor(frame, None, {"now": "2026-03-25"}, late=late).status for late in (False, "4d")} == {"pass"}
    assert monitor(frame[frame.sold_at < "2026-03-21 11:00"], None, late=False).period == "2026-03-20"


def test_a_table_of_working_days_is_not_late_or_short_at_the_weekend():
    frame = sales()
    frame = frame[frame.sold_at.dt.day_of_week < 5]
    assert monitor(frame, None, {"now": "2026-03-23T06:00"}).status == "pass"
    assert monitor(frame, "2026-03-15").status == "pass"
    assert told(monitor(frame[~on(frame)])) == [("volume", [], None)]


def test_a_day_that_is_filling_up_is_not_short_of_rows():
    frame = sales()
    frame = frame[frame.sold_at < f"{DAY} 11:00"]
    assert monitor(frame, run={"now": f"{DAY}T11:00"}).status == "pass"
    assert monitor(frame).status == "fail"
    assert told(monitor(scaled(frame, DAY), run={"now": f"{DAY}T11:00"})) == [("scale", ["amount"], DE)]


def test_too_little_past_warns_and_says_how_much_is_needed():
    result = rc.check(sales(), rc.monitor(), date="2026-01-05")
    assert result.status == "warn" and result.checks[0].too_little_history
    assert "4 earlier days with rows, and needs 3 more" in result.checks[0].message


def test_a_weekly_table_is_read_further_back():
    frame = sales(200, 100)
    frame = frame[(frame.sold_at.dt.day_of_week == 0) & (frame.sold_at.dt.day < 15)]
    assert monitor(frame, "2026-07-13").status == "pass"
    assert told(monitor(scaled(frame, "2026-07-13"), "2026-07-13")) == [("scale", ["amount"], DE)]


def test_an_hour_is_judged_by_earlier_hours():
    frame = sales(rows=1000)
    assert monitor(frame, f"{DAY}T12").status == "pass"
    damaged = changed(frame, on(frame) & (frame.sold_at.dt.hour == 12), "amount", lambda x: -x)
    assert told(monitor(damaged, f"{DAY}T12")) == [("sign", ["amount"], None)]


def test_dated_folders_give_the_past_the_newest_day_and_the_schema(cli):
    for day, rows in scaled(sales(16, 100), "2026-01-16").groupby(lambda i: sales(16, 100).sold_at[i].date()):
        Path(f"sales/dt={day}").mkdir(parents=True)
        rows.drop(columns=["code"] * (day.day > 14)).to_csv(f"sales/dt={day}/part.csv", index=False)
    result = json.loads(cli("monitor", "sales/dt={date}", "--late", "false", "--json").out)
    found = [(each["what"], each["columns"], each["since"]) for each in result["checks"][0]["findings"]]
    assert found == [("schema", ["code"], "2026-01-15"), ("scale", ["amount"], "2026-01-16")]
    assert "behind" in cli("monitor", "sales/dt={date}").out


def test_with_a_history_a_daily_run_needs_only_the_new_day(cli):
    frame = scaled(sales(), DAY)
    suite(frame)
    assert cli("check", "suite.yaml", "--date", "2026-03-15").status == 0
    suite(frame[on(frame)])
    for date in (["--date", DAY], ["--now", "2026-03-17T06:00"]):
        (check,) = json.loads(cli("check", "suite.yaml", *date, "--json").out)["checks"]
        assert check["findings"] == monitor(frame).findings


def test_a_source_with_no_past_is_learnt_from_the_history(tmp_path):
    frame, history = scaled(sales(12, 100), "2026-01-12"), {"history": tmp_path, "name": "stock"}
    days = [f"2026-01-{day:02}" for day in range(1, 13)]
    results = [
        rc.check(frame[on(frame, day)].drop(columns="sold_at"), rc.monitor(), date=day, **history) for day in days
    ]
    assert [each.status for each in results] == ["warn"] * 7 + ["pass"] * 4 + ["fail"]
    assert told(results[-1].checks[0]) == [("scale", ["amount"], DE)]


@pytest.mark.parametrize("fault", ["scale", "volume"])
def test_a_gross_change_fails_for_as_long_as_it_lasts(cli, fault):
    frame, span = sales(150, 100), ("2026-02-01", "2026-05-10")
    suite(scaled(frame, *span) if fault == "scale" else frame[~(on(frame, *span) & (frame.country == "DE"))])
    checks = backfill(cli, "2026-01-25", "2026-04-20") | backfill(cli, "2026-04-21", "2026-05-30")
    failing = {day: check["findings"] for day, check in checks.items() if check["status"] != "pass"}
    assert list(failing) == [f"{day:%F}" for day in pd.date_range(*span)]
    lasting = [
        [(f["what"], f.get("where"), f["since"]) for f in found if f["what"] != "hours"] for found in failing.values()
    ]
    assert lasting == [[(fault, DE, span[0])]] * len(failing)  # of so few rows, an hour is once empty by chance


@pytest.mark.parametrize("fault", ["scale", "volume", "category", "schema"])
def test_accept_makes_a_change_the_new_normal(cli, fault):
    frame, span = sales(), ("2026-03-09", "2026-03-21")
    suite(frame)
    backfill(cli, "2026-03-08", "2026-03-08")
    hit = on(frame, *span) & (frame.country == "DE")
    frame = {
        "scale": scaled(frame, *span),
        "volume": frame[~hit],
        "category": changed(frame, hit, "country", lambda x: "AT"),
        "schema": frame.drop(columns="code"),
    }[fault]
    suite(changed(frame, on(frame, "2026-03-20"), "amount", lambda x: -x))
    assert backfill(cli, "2026-03-09", "2026-03-09")["2026-03-09"]["findings"][0]["what"] == fault
    assert "rowcall accept suite monitor" in cli("check", "suite.yaml", "--date", "2026-03-10").out
    assert cli("accept", "suite.yaml").status == 0
    checks = backfill(cli, "2026-03-10", "2026-03-21")
    assert [day for day, check in checks.items() if check["status"] != "pass"] == ["2026-03-20"]


def test_a_smaller_change_becomes_the_new_level_with_a_warning(cli):
    frame = sales()
    suite(changed(frame, on(frame, "2026-03-09", "2026-03-21"), "amount", lambda x: (x * 1.5).round(2)))
    checks = list(backfill(cli, "2026-03-08", "2026-03-21").values())
    assert [each["status"] for each in checks] == ["pass", *["fail"] * 4, "empty", *["pass"] * 8]
    assert checks[5]["empty"] == "warns" and "is now the new level" in checks[5]["message"]


def test_private_and_personal_values_are_neither_shown_nor_stored(cli):
    frame = scaled(sales(), DAY).assign(owner=lambda f: f.channel.str[:3].str.lower() + "@example.com")
    suite(frame[~(on(frame) & (frame.channel == "Store"))].drop(columns="channel"), "private: [country, amount]\n")
    ran = cli("check", "suite.yaml", "--date", DAY, "--json")
    scale = next(each for each in json.loads(ran.out)["checks"][0]["findings"] if each["what"] == "scale")
    assert scale["value"] is scale["expected"] is None and "trend" not in scale and "where" not in scale
    for text in (ran.out, stored_text()):
        assert "DE" not in text and "example.com" not in text
        assert not any(f'["{what}", "amount"' in text for what in ("size", "above", "tiny"))


def test_with_no_values_a_fault_in_one_segment_fails_and_only_columns_are_named(cli):
    frame = sales()
    frame = changed(frame, on(frame, "2026-03-18") & (frame.country == "SE"), "amount", lambda x: x * 10)
    frame = changed(frame, on(frame, "2026-03-20") & (frame.order_id % 5 == 0), "channel", lambda x: "Kiosk")
    suite(frame[~(on(frame) & (frame.country == "NL"))])
    runs = [cli("check", "suite.yaml", "--date", f"2026-03-{day}", "--no-values", "--json") for day in range(15, 21)]
    messages = [[each["message"] for each in json.loads(ran.out)["checks"][0]["findings"]] for ran in runs]
    assert [len(each) for each in messages] == [0, 1, 0, 1, 0, 1]
    assert messages[1][0].startswith("there are no rows where country has one value;")
    assert messages[3] == ["amount is about 10 times its usual size where country has one value"]
    assert messages[5][0].startswith("channel has a new value in ")
    text = "".join(ran.out for ran in runs) + stored_text()
    assert not any(value in text for value in ("NL", "SE", "US", "Kiosk", "Web shop"))
    assert all(json.loads(path.read_text())["segments"] == [None] for path in Path("h").glob("*/statistics/*/*/*"))
    assert cli("check", "suite.yaml", "--date", "2026-03-21").out.count("nothing unusual in") == 1


def test_a_named_date_column_shows_that_a_csv_file_has_a_header(cli):
    scaled(sales(), DAY).to_csv("sales.csv", index=False)
    command = "monitor", "sales.csv", "--date", DAY, "--no-values"
    assert "amount is about 100 times its usual size where country has" in cli(*command, "--date-column", "sold_at").out
    assert "<column 5> is about 100 times" in cli(*command).out


def test_the_history_has_no_value_of_an_identifier_and_a_vanished_one_is_still_named(cli):
    frame = sales().assign(
        shop=lambda f: ("shop-" + (f.order_id % 300).astype(str)).mask(f.country == "NL", "shop-big")
    )
    frame = frame[~(on(frame) & (frame.shop == "shop-big"))].drop(columns="country")
    suite(frame)
    cli("check", "suite.yaml", "--date", "2026-03-15")
    assert "no rows where shop = 'shop-big'" in cli("check", "suite.yaml", "--date", DAY).out
    assert "shop-" not in stored_text() and "shop has one value" in stored_text()


def test_damaged_statistics_are_an_error_that_names_the_file(cli):
    suite(sales())
    cli("check", "suite.yaml", "--date", "2026-03-15")
    (file,) = Path("h").glob("*/statistics/*/*/*.json")
    file.write_text(file.read_text().replace('"series": [', '"series": [7, '))
    ran = cli("check", "suite.yaml", "--date", DAY)
    assert ran.status == 2 and "damaged: remove it" in " ".join(ran.out.split())


def test_a_table_with_a_row_now_and_then_may_have_two():
    days = pd.Timestamp(DAY) - pd.to_timedelta(np.cumsum(np.random.default_rng(1).integers(1, 5, 30)), unit="D")

    def with_rows(count, earlier):
        return monitor(pd.DataFrame({"sold_at": [*earlier, *pd.date_range(DAY, periods=count, freq="min")]}))

    assert with_rows(2, days).status == "pass"
    assert told(with_rows(500, days)) == [("volume", [], None)]
    assert told(with_rows(2, pd.date_range(end=DAY, periods=30)[:-1])) == [("volume", [], None)]


def test_it_finds_a_date_column_that_is_stored_as_text(cli):
    frame = sales()
    frame = frame[["code", "country", "sold_at"]][~(on(frame) & (frame.country == "DE"))]
    frame.to_json("sales.jsonl", orient="records", lines=True, date_format="iso")
    assert "there are no rows where country = 'DE'" in cli("monitor", "sales.jsonl", "--date", DAY).out
