from datetime import date, datetime, timedelta
from decimal import Decimal as D

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rowcall.comparison.causes import Change, likely_causes

T = datetime(2026, 3, 1, 12, 30, 15, 123456)
HOUR = timedelta(hours=1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ([("Ann  ", "Ann"), (" Bo", "Bo")], "trimmed spaces"),
        ([("Ann", "Ann  ")], "added spaces"),
        ([("Ann", "ANN")], "changed letter case"),
        ([("Alexandra", "Alexa"), ("Bartholomew", "Barth")], "cut-off text, at 5 characters"),
        ([("Zoë", "ZoÃ«"), ("Málaga", "M?laga"), ("Köln", "K\ufffdln"), ("café", "cafe")], "garbled accents"),
        ([("02134", 2134), ("007", "7")], "lost leading zeros"),
        ([(7, "007"), ("42", "00042")], "added leading zeros"),
        ([(5, -5), (D("-1.50"), 1.5)], "a flipped sign"),
        ([(D(n) / 100, n) for n in (199, 250, 1999, 5, 70)], "a constant factor of 100"),
        ([(n, n / 1000) for n in (199, 250, 1999, 5, 70)], "a constant factor of 0.001"),
        ([(n, round(n * 1.0842, 2)) for n in (19.99, 250.0, 1999.5, 5.25, 70.1)], "a constant factor of 1.0842"),
        ([(n, n + 1) for n in (1, 2, 3, 1000, 1000)], "a constant offset of +1"),
        ([(n, n - 273.15) for n in (280.1, 291.7, 300.02, 273.15, 255.9)], "a constant offset of -273.15"),
        ([('{"a":1,"b":2}', '{"b": 2, "a": 1}')], "JSON laid out another way"),
        ([(None, "")], "null turned to empty"),
        ([("", None)], "empty turned to null"),
        ([(None, "NULL")], "null turned to a word"),
        ([(None, 0)], "null turned to zero"),
        ([(5, None)], "values turned to null"),
        ([(T, T + 2 * HOUR)], "a constant time shift of +2h"),
        ([(T, (T - 5.5 * HOUR).isoformat())], "a constant time shift of -5h 30m"),
        ([(T, T + HOUR), (T, T + 2 * HOUR)], "a time shift of +1h or +2h, as between zones"),
        ([(date(2026, 3, d), date(2026, 3, d - 1)) for d in (2, 5, 9)], "a constant time shift of -1d"),
        ([(T, T.replace(microsecond=0))], "lost precision"),
        ([(T, T.date())], "lost precision"),
        ([("2026-03-01 12:30:15.123456789", T)], "lost precision"),
        ([(0.1, 0.10000000149011612)], "lost precision"),
        ([(2**53 + 1, float(2**53))], "lost precision"),
        ([(D("1.234"), D("1.23")), (D("5.678"), 5.68), (D("9.001"), D("9.00"))], "lost precision"),
        ([("Oslo", "Ann", ["Ann", "NO"]), ("Rome", "Jr", ["Bo, Jr", "IT"])], "values shifted by a column"),
    ],
)
def test_plain_patterns_are_named(changes, cause):
    assert likely_causes([Change(*change) for change in changes]) == [cause]


@pytest.mark.parametrize(
    "changes",
    [
        [(D("10.01"), D("10.00"))],
        [(D("10.01"), D("10.02")), (D("3.10"), D("3.11")), (D("7.77"), D("7.78"))],
        [(0, 4711)] * 9,  # naming the offset would give the value away
        [(a, b) for a in range(1, 6) for b in range(1, 6) if a != b],
        [("new", "paid")],
        [(T, T + timedelta(minutes=7))],
        [("a ", "a"), *[("new", "paid")] * 9],
    ],
)
def test_chance_is_not_a_cause(changes):
    assert likely_causes([Change(*change) for change in changes]) == []


VALUES = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), st.decimals(allow_nan=False), st.text(max_size=6),
    st.binary(max_size=3), st.dates(), st.datetimes(), st.times(), st.sampled_from(["1e999", "[", "", "5%", "2h"]),
)  # fmt: skip


@settings(max_examples=60)
@given(st.lists(st.builds(Change, VALUES, VALUES, st.lists(VALUES, max_size=2)), max_size=4), st.booleans())
def test_any_values_give_at_most_three_causes(changes, narrower):
    assert len(likely_causes(changes, narrower)) <= 3
