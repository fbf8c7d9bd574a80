"""Each kind of fault is one finding, with its segment, and ordinary days have none."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rowcall as rc
from tests.monitoring.sales import DAY, changed, monitor, on, sales, told

DE = "country = 'DE'"


def german(frame):
    return on(frame) & (frame.country == "DE")


def some(frame, share):
    return on(frame) & (np.random.default_rng(1).random(len(frame)) < share)


FAULTS = {
    "missing": (lambda f: f[~(on(f) & (f.country == "SE"))], "volume", ["country"], "country = 'SE'"),
    "a third lost": (lambda f: f[~some(f, 0.4)], "volume", [], None),
    "doubled": (lambda f: pd.concat([f, f[german(f)]]), "repeats", ["country"], DE),
    "repeats": (lambda f: pd.concat([f, f[some(f, 0.05)]]), "repeats", [], None),
    "hours": (lambda f: f[~(on(f) & f.sold_at.dt.hour.between(10, 12))], "hours", ["sold_at"], None),
    "scaled": (lambda f: changed(f, german(f), "amount", lambda x: x * 100), "scale", ["amount"], DE),
    "all scaled": (lambda f: changed(f, on(f), "amount", lambda x: x * 100), "scale", ["amount"], None),
    "negated": (lambda f: changed(f, german(f), "amount", lambda x: -x), "sign", ["amount"], DE),
    "zeroed": (lambda f: changed(f, german(f), "amount", lambda x: 0), "zeros", ["amount"], DE),
    "rounded": (lambda f: changed(f, on(f), "amount", lambda x: x.round()), "precision", ["amount"], None),
    "nulls": (lambda f: changed(f, some(f, 0.02), "country", lambda x: None), "nulls", ["country"], None),
    "-999": (lambda f: changed(f, some(f, 0.03), "amount", lambda x: -999), "placeholders", ["amount"], None),
    "n/a": (lambda f: changed(f, some(f, 0.03), "channel", lambda x: "N/A"), "placeholders", ["channel"], None),
    "case": (lambda f: changed(f, some(f, 0.03), "country", lambda x: x.str.lower()), "shape", ["country"], None),
    "cut": (lambda f: changed(f, on(f), "code", lambda x: x.str[:5]), "shape", ["code"], None),
    "padded": (lambda f: changed(f, on(f), "channel", lambda x: x + " "), "shape", ["channel"], None),
    "renamed": (lambda f: changed(f, german(f), "country", lambda x: "GE"), "category", ["country"], None),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_one_finding(fault):
    damage, *expected = FAULTS[fault]
    result = monitor(damage(sales()))
    assert result.status == "fail"
    assert told(result) == [tuple(expected)], result.message
    assert result.findings[0]["since"] == DAY


def test_a_finding_has_its_figures_and_words():
    (finding,) = monitor(FAULTS["scaled"][0](sales())).findings
    assert finding["message"] == "amount is about 100 times its usual size where country = 'DE'"
    assert 3500 < finding["value"] < 4500 and 35 < finding["expected"][0] < finding["expected"][1] < 47
    assert finding["trend"][-1] == [DAY, finding["value"]]


def test_two_causes_are_two_findings():
    frame = FAULTS["missing"][0](FAULTS["scaled"][0](sales()))
    assert told(monitor(frame)) == [("scale", ["amount"], DE), ("volume", ["country"], "country = 'SE'")]


@pytest.mark.parametrize("change", [lambda x: x * 100, lambda x: None], ids=["scale", "nulls"])
def test_the_search_narrows_a_segment_to_two_columns(change):
    frame = sales(rows=1000)
    (finding,) = monitor(changed(frame, german(frame) & (frame.channel == "Store"), "amount", change)).findings
    assert finding["where"] == f"{DE} and channel = 'Store'"
    assert "100 times" in finding["message"] or "(100%)" in finding["message"]


def test_ordinary_days_pass_and_a_range_agrees_with_single_days(cli):
    frame = FAULTS["scaled"][0](sales())
    frame.to_parquet("sales.parquet")
    ran = cli("monitor", "sales.parquet", "--from", "2026-01-25", "--to", "2026-03-21", "--json")
    results = {each["date"]: each for each in map(json.loads, ran.out.splitlines())}
    assert len(results) == 56 and ran.status == 1
    assert [day for day, each in results.items() if each["status"] != "pass"] == [DAY]
    assert results[DAY]["checks"][0]["findings"] == monitor(frame).findings
    assert results[DAY]["rows"] == on(frame).sum()


def test_the_terminal_has_a_line_for_each_finding_and_the_report_a_chart(cli):
    FAULTS["missing"][0](FAULTS["scaled"][0](sales())).to_parquet("sales.parquet")
    ran = cli("monitor", "sales.parquet", "--date", DAY, "--report", "r.html")
    assert "✗ monitor: amount is about 100 times its usual size where country = 'DE'\n" in ran.out
    assert "✗ monitor: there are no rows where country = 'SE'; usually" in ran.out
    assert Path("r.html").read_text().count("<figure>") == 2


def test_earlier_bad_days_do_not_become_normal():
    frame = sales()
    bad = frame.sold_at.dt.normalize().isin(
        pd.to_datetime(["2026-02-23", "2026-03-02", "2026-03-09", "2026-03-12", DAY])
    )
    assert told(monitor(changed(frame, bad & (frame.country == "DE"), "amount", lambda x: x * 100))) == [
        ("scale", ["amount"], DE)
    ]
    assert told(monitor(changed(frame, bad & (frame.order_id % 20 == 0), "code", lambda x: None))) == [
        ("nulls", ["code"], None)
    ]
    assert told(monitor(frame[~(bad & (frame.country == "NL"))])) == [("volume", ["country"], "country = 'NL'")]


def test_the_turn_of_the_month_is_allowed_for():
    frame = sales(days=100)
    billing = frame[frame.sold_at.dt.is_month_end & (frame.country == "US")]
    frame = pd.concat([frame, *(billing.assign(order_id=billing.order_id + i * 50_000) for i in (1, 2, 3))])
    assert monitor(frame, "2026-03-31").status == "pass"
    assert monitor(frame[~on(frame, "2026-01-31") | (frame.order_id < 550_000)], "2026-03-31").status == "fail"


def test_a_change_of_the_clocks_is_no_missing_hour():
    frame = sales()
    assert monitor(changed(frame, on(frame), "sold_at", lambda x: x + pd.Timedelta(hours=1))).status == "pass"


def test_sensitivity_moves_the_bar():
    def smallest_fault_found(sensitivity):
        frame = sales()
        for percent in range(20, 100, 8):
            fewer_coupons = changed(frame, some(frame, percent / 100), "coupon", lambda x: None)
            if monitor(fewer_coupons, sensitivity=sensitivity).status == "fail":
                return percent
        return pytest.fail(f"at {sensitivity} sensitivity no fault was found")

    assert smallest_fault_found("high") < smallest_fault_found("normal") < smallest_fault_found("low")


def test_options_choose_what_is_watched():
    frame = FAULTS["scaled"][0](sales())
    assert monitor(frame, ignore="amo*").status == monitor(frame, columns=["code", "country"]).status == "pass"
    assert (
        told(monitor(frame, segments=False))
        == told(monitor(frame, segments="channel"))
        == [("scale", ["amount"], None)]
    )
    assert monitor(frame, where="country <> 'DE'").status == "pass"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"date_column": "sold"}, 'Did you mean "sold_at"'),
        ({"date_column": "amount"}, "not dates or timestamps"),
        ({"columns": "amont"}, 'Did you mean "amount"'),
        ({"ignore": "amont", "segments": "amount"}, "not text, whole numbers or booleans"),
    ],
)
def test_a_wrong_column_is_an_error(options, words):
    result = monitor(sales(10), **options)
    assert result.status == "error" and words in result.message


def test_wrong_options_are_refused():
    with pytest.raises(rc.SuiteError, match="true, false or a duration"):
        rc.monitor(late="soon")
    assert "no past to learn from" in rc.check(sales(10).drop(columns="sold_at"), rc.monitor()).checks[0].message


def test_odd_columns_get_a_verdict():
    frame = sales().assign(
        same=1, blank="", none=None, nan=np.nan, endless=np.inf, flag=True, tags=[["a"]] * len(sales())
    )
    assert monitor(frame).status == "pass"
    assert told(monitor(changed(frame, on(frame), "same", lambda x: 0))) == [("zeros", ["same"], None)]
    assert monitor(frame[:0]).status == "empty"


def test_a_wide_table_and_one_of_unique_segments_get_a_verdict():
    frame = sales(20, 40)
    noise = np.random.default_rng(2).normal(100, 5, (len(frame), 300)).round(2)
    frame = pd.concat([frame, pd.DataFrame(noise).add_prefix("c")], axis=1).assign(
        shop=lambda f: f.order_id.astype(str) + "x"
    )
    frame = changed(frame, on(frame, "2026-01-20"), "c250", lambda x: x * 100)
    assert told(monitor(frame, "2026-01-20", segments=["shop", "country"])) == [("scale", ["c250"], None)]


def test_a_year_that_does_not_follow_the_date_is_a_segment():
    frame = sales().assign(
        model_year=lambda f: 2000 + f.order_id % 12, week_of_year=lambda f: f.sold_at.dt.day_of_year // 5
    )
    assert monitor(frame).status == "pass"
    frame = frame[~(on(frame) & (frame.model_year == 2004))]
    assert told(monitor(frame)) == [("volume", ["model_year"], "model_year = 2004")]


def test_the_example_of_a_placeholder_is_not_some_other_new_value():
    frame = sales()
    for value, hit in {"N/A": (0, 1, 2), "unknown": (3, 4, 5), "?": (6, 7), "Kiosk": (8, 9, 10, 11)}.items():
        frame = changed(frame, on(frame) & (frame.order_id % 50).isin(hit), "channel", lambda x, new=value: new)
    assert re.search('a placeholder such as "(N/A|unknown)"', monitor(frame).message)


def test_a_code_is_not_a_quantity_of_its_segment():
    frame = sales().assign(depot_code=lambda f: np.where(f.country == "SE", 10013, 67))
    frame = changed(frame, on(frame) & (frame.country == "SE"), "depot_code", lambda x: 67)
    assert told(monitor(frame)) == [("volume", ["depot_code"], "depot_code = 10013")]


def test_a_segment_that_was_loaded_twice_shows_among_rows_that_repeat_anyway():
    frame = sales(rows=150)
    frame = pd.concat([frame, frame.sample(frac=0.03, random_state=1)])
    result = monitor(pd.concat([frame, frame[on(frame) & (frame.country == "SE")]]))
    assert told(result) == [("repeats", ["country"], "country = 'SE'")], result.message


def test_columns_that_split_the_rows_alike_take_one_place_among_the_segments():
    frame = sales()
    frame = frame.assign(**{f"country_{i}": frame.country + str(i) for i in range(10)})
    frame["member"] = np.random.default_rng(2).choice(["yes", "no"], len(frame))
    result = monitor(frame[~(on(frame) & (frame.member == "no") & (frame.order_id % 10 > 0))])
    assert told(result) == [("volume", ["member"], "member = 'no'")], result.message


def test_one_odd_row_is_not_a_change_of_scale_in_a_small_segment():
    frame = sales(rows=200)
    frame["shop"] = np.where(np.random.default_rng(3).random(len(frame)) < 0.015, "outlet", "main")
    frame.loc[on(frame), "shop"] = ["outlet"] * 2 + ["main"] * (on(frame).sum() - 2)
    frame.loc[frame.shop == "outlet", "amount"] = 20.0
    assert not monitor(changed(frame, on(frame) & (on(frame).cumsum() == 1), "amount", lambda x: 20_000)).findings


def test_a_column_with_one_value_a_day_follows_the_date_whatever_its_name():
    frame = sales(days=100)
    frame = frame.assign(soldmonth=frame.sold_at.dt.month_name(), file=frame.sold_at.dt.strftime("in/%m-%d.csv"))
    assert not monitor(frame, "2026-04-01").findings
    frame["currency"] = np.where(on(frame, "2026-04-01"), "USD", "EUR")
    assert told(monitor(frame, "2026-04-01")) == [("category", ["currency"], None)]


def test_a_clerks_day_off_is_no_missing_segment():
    frame, chance = sales(rows=1500), np.random.default_rng(4)
    frame["clerk"] = chance.choice([f"desk {i}" for i in range(12)], len(frame), p=[0.23] + [0.07] * 11)
    days_off = {day: f"desk {chance.integers(1, 12)}" for day in frame.sold_at.dt.date.unique()}
    without_first = frame[~(on(frame) & (frame.clerk == "desk 0"))]
    assert told(monitor(without_first)) == [("volume", ["clerk"], "clerk = 'desk 0'")]
    frame["clerk"] = chance.choice([f"desk {i}" for i in range(12)], len(frame), p=[0.164] + [0.076] * 11)
    frame = frame[frame.clerk != frame.sold_at.dt.date.map(days_off)]
    assert not monitor(frame[~(on(frame) & (frame.clerk == "desk 0"))]).findings


def test_a_rare_category_is_not_reported_for_its_length():
    frame = sales()
    frame.loc[frame.index[on(frame, "2026-02-20") | on(frame, "2026-03-04")][::50], "country"] = "ICELAND"
    assert not monitor(changed(frame, some(frame, 0.02), "country", lambda x: "ICELAND")).findings


def test_a_month_end_like_the_earlier_ones_is_no_finding_however_extreme():
    frame = sales(days=100, rows=40)
    fees = frame.loc[[0] * 18_000].assign(order_id=np.arange(18_000) + 600_000, code=None)
    fees["sold_at"] = pd.to_datetime(["2026-01-31 12:00", "2026-02-28 12:00", "2026-03-31 12:00"]).repeat(6000)
    others = frame[~on(frame, "2026-03-31") | (frame.order_id % 8 == 0)]
    result = monitor(pd.concat([others, fees]), "2026-03-31")
    assert "nulls" not in [each["what"] for each in result.findings], result.message


def test_two_monitors_that_share_statistics_each_get_their_own_verdict():
    checks = [rc.monitor(date_column="sold_at"), rc.monitor(date_column="sold_at", unusual_days=[DAY], name="excused")]
    first, second = rc.check(FAULTS["scaled"][0](sales()), checks, date=DAY).checks
    assert (told(first), second.status) == ([("scale", ["amount"], DE)], "pass")


def test_a_number_that_has_one_value_a_day_is_still_watched_for_scale():
    orders = np.random.default_rng(5).integers(100, 130, 70)
    frame = pd.DataFrame({"sold_at": pd.date_range(end=DAY, periods=70), "orders": orders})
    assert not monitor(frame).findings
    assert told(monitor(changed(frame, on(frame), "orders", lambda x: x * 100))) == [("scale", ["orders"], None)]


def test_shops_that_close_on_set_days_do_not_excuse_a_missing_one():
    frame = sales(rows=1500)
    frame["shop"] = np.random.default_rng(6).choice(list("ABCDEF"), len(frame))
    closed = frame.shop.map({"B": 1, "C": 2, "D": 3, "E": 6}) == frame.sold_at.dt.day_of_week
    result = monitor(frame[~closed & ~(on(frame) & (frame.shop == "A"))])
    assert told(result) == [("volume", ["shop"], "shop = 'A'")], result.message


def test_a_finding_in_two_segments_counts_the_rows_of_both():
    frame = sales()
    hit = on(frame) & frame.country.isin(["DE", "NL"])
    (finding,) = monitor(changed(frame, hit, "amount", lambda x: 0)).findings
    assert f"in {hit.sum()} of {hit.sum()} rows (100%) where country in ('DE', 'NL')" in finding["message"]
