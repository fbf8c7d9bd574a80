"""A made-up table of sales, with weekdays, hours, countries and a few gaps, and ways to damage one of its days."""

from datetime import datetime, timedelta
from functools import cache

import numpy as np
import pandas as pd

import rowcall as rc

FIRST = datetime(2026, 1, 1)
DAY = "2026-03-16"  # a Monday


@cache
def _sales(days, rows):
    chance = np.random.default_rng(7)
    counts = [chance.poisson(rows * (0.5 if (FIRST + timedelta(day)).weekday() > 4 else 1)) for day in range(days)]
    size = sum(counts)
    seconds = np.repeat(np.arange(days), counts) * 86400 + chance.integers(7 * 3600, 22 * 3600, size)
    return pd.DataFrame(
        {
            "sold_at": FIRST + pd.to_timedelta(np.sort(seconds), unit="s"),
            "order_id": np.arange(size) + 500_000,
            "country": chance.choice(["US", "DE", "FR", "NL", "SE"], size, p=[0.4, 0.3, 0.15, 0.1, 0.05]),
            "channel": chance.choice(["Web shop", "Mobile app", "Store"], size),
            "amount": chance.lognormal(3.7, 0.5, size).round(2),
            "code": [f"AB-{number:05}" for number in chance.integers(0, 99999, size)],
            "coupon": np.where(chance.random(size) < 0.2, 5.0, np.nan),
        }
    )


def sales(days=80, rows=400):
    return _sales(days, rows).copy()


def on(frame, first=DAY, last=None):
    return frame.sold_at.dt.normalize().between(first, last or first)


def changed(frame, hit, column, change):
    return frame.assign(**{column: frame[column].mask(hit, change(frame[column]))})


def monitor(data, date=DAY, run=None, **options):
    """The result of the check."""
    return rc.check(data, rc.monitor(**{"date_column": "sold_at"} | options), date=date, **run or {}).checks[0]


def told(result):
    return [(each["what"], each["columns"], each.get("where")) for each in result.findings]
