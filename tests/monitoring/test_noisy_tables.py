"""Faults that noise could hide, and noise that could pass for a fault."""

import numpy as np
import pandas as pd
import pytest

from tests.monitoring.sales import DAY, FIRST, changed, monitor, on, sales, told

DAYS = pd.date_range(FIRST, periods=80)


@pytest.fixture
def chance():
    return np.random.default_rng(3)


def day_of(frame):
    return (frame.sold_at - FIRST).dt.days


def first_rows(hit, count):
    return hit & (hit.cumsum() <= count)


def with_groups(frame):
    """On most days one sale is booked several times over, as for a party."""
    firsts = frame.groupby(day_of(frame)).head(1)
    return pd.concat([frame, firsts.loc[firsts.index.repeat(day_of(firsts) * 7 % 23)]], ignore_index=True)


def test_a_small_doubled_segment_shows_among_groups_of_equal_rows():
    frame = with_groups(sales(rows=80))
    assert monitor(frame).status == "pass"
    result = monitor(pd.concat([frame, frame[on(frame) & (frame.country == "NL")]]))
    assert told(result) == [("repeats", ["country"], "country = 'NL'")]
    assert "are copies of other rows" in result.message


def test_a_rare_share_that_swings_widely_cannot_hide_a_record(chance):
    frame = sales(rows=2000)
    rates = chance.choice([0, 0.0005, 0.002, 0.008, 0.02], 80)[day_of(frame)]
    frame = pd.concat([frame, frame[chance.random(len(frame)) < rates]], ignore_index=True)
    assert monitor(frame).status == "pass"
    assert told(monitor(pd.concat([frame, frame[first_rows(on(frame), 200)]]))) == [("repeats", [], None)]


def test_a_holiday_does_not_hide_copies():
    frame = sales()
    frame = frame[~on(frame) | (frame.order_id % 3 == 0)]
    found = told(monitor(pd.concat([frame, frame[on(frame) & (frame.order_id % 10 == 0)]])))
    assert sorted(found) == [("repeats", [], None), ("volume", [], None)]


def test_a_missing_segment_does_not_hide_placeholders():
    frame = sales()
    frame = frame[~(on(frame) & (frame.country == "DE"))]
    found = told(monitor(changed(frame, on(frame) & (frame.order_id % 20 == 0), "amount", lambda x: 999999)))
    assert sorted(found) == [("placeholders", ["amount"], None), ("volume", ["country"], "country = 'DE'")]


def test_empty_hours_show_where_rows_come_in_bursts(chance):
    orders = sales(rows=120)
    frame = orders.loc[orders.index.repeat(np.ceil(chance.lognormal(1, 1.6, len(orders))).astype(int))]
    frame = frame[["sold_at"]].assign(line=np.arange(len(frame))).reset_index(drop=True)
    assert monitor(frame).status == "pass"
    result = monitor(frame[~(on(frame) & frame.sold_at.dt.hour.between(12, 14))])
    assert told(result) == [("hours", ["sold_at"], None)]


def test_text_that_is_cut_short_shows_in_a_column_that_follows_the_date():
    frame = sales(days=100, rows=100)
    frame["label"] = frame.sold_at.dt.month_name()
    assert monitor(frame, "2026-04-01").status == "pass"
    result = monitor(changed(frame, on(frame), "label", lambda x: x.str[:3]))
    assert told(result) == [("shape", ["label"], None)]
    assert "label is a known value that is cut short" in result.message


def meters(chance):
    """One reading a day from each of 20 meters. Two of them are sometimes switched off."""
    frame = pd.MultiIndex.from_product([DAYS, [f"M{i:02}" for i in range(20)]], names=["sold_at", "meter"])
    frame = frame.to_frame(index=False).assign(reading=chance.normal(50, 2, 1600).round(2))
    return changed(frame, (day_of(frame) % 9 == 0) & (frame.meter < "M02"), "reading", lambda x: 0)


def test_a_single_reading_of_zero_is_a_finding_unless_that_meter_has_had_one(chance):
    frame = meters(chance)
    for meter, expected in {"M07": [("zeros", ["reading"], "meter = 'M07'")], "M01": []}.items():
        assert told(monitor(changed(frame, on(frame) & (frame.meter == meter), "reading", lambda x: 0))) == expected


def test_a_segment_is_judged_against_the_others_where_they_move_together(chance):
    frame = sales()
    weather = chance.lognormal(0, 1.2, 80)
    weather[DAYS.get_loc(DAY)] = 1
    frame["amount"] = (frame.amount * weather[day_of(frame)]).round(2)
    assert monitor(frame).status == "pass"
    result = monitor(changed(frame, on(frame) & (frame.country == "FR"), "amount", lambda x: x * 10))
    assert told(result) == [("scale", ["amount"], "country = 'FR'")]
    assert "about 10 times" in result.message


def test_a_change_of_sign_shows_where_both_signs_are_common(chance):
    frame = sales(rows=3000)
    frame["delay"] = (chance.exponential(chance.lognormal(2.5, 0.6, 80)[day_of(frame)]) - 14).round()
    assert monitor(frame).status == "pass"
    result = monitor(changed(frame, on(frame) & (frame.country == "SE"), "delay", lambda x: -x))
    assert [finding[1:] for finding in told(result)] == [(["delay"], "country = 'SE'")]


def test_a_minus_sign_shows_in_a_column_of_zeros():
    frame = sales().assign(refund=0.0)
    assert told(monitor(changed(frame, first_rows(on(frame), 8), "refund", lambda x: -5.0))) == [
        ("sign", ["refund"], None)
    ]


def test_outages_of_all_columns_do_not_excuse_nulls_in_one():
    frame = sales()
    is_out = (day_of(frame) % 12 == 0) & (frame.order_id % 100 < 3 + day_of(frame) // 6)
    frame = changed(changed(frame, is_out, "amount", lambda x: None), is_out, "code", lambda x: None)
    assert told(monitor(changed(frame, first_rows(on(frame), 8), "amount", lambda x: None))) == [
        ("nulls", ["amount"], None)
    ]


def test_an_empty_day_is_chance_only_where_days_are_tiny():
    frame = sales()
    rank = frame.groupby(day_of(frame)).cumcount()
    few, is_weekend = rank <= day_of(frame) % 4, frame.sold_at.dt.dayofweek > 4
    assert monitor(frame[few & ~on(frame)]).status == "pass"
    for is_kept in (rank == 0, rank <= 2 + day_of(frame) % 4, few | ~is_weekend, few | ~on(frame, "2026-03-10", DAY)):
        assert told(monitor(frame[is_kept & ~on(frame)])) == [("volume", [], None)]
