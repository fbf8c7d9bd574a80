"""Made-up orders, in which a test plants failures."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa

import rowcall as rc

RULE = rc.in_range("amount", at_least=0, name="rule")


def orders(count=3000, seed=1):
    chance = random.Random(seed)
    return [
        {
            "id": n,
            "placed": datetime(2026, 1, 1) + timedelta(seconds=n * 90 * 86400 // count),
            "due": date(2026, 1, 1) + timedelta(days=chance.randrange(365)),
            "country": chance.choice(["DE", "FR", "GB", "IT", "NL", "US"]),
            "channel": chance.choice(["web", "app", "shop"]),
            "customer": f"C{chance.randrange(count // 30)}",
            "coupon": None if chance.random() < 0.1 else chance.choice("AB"),
            "weight": Decimal(chance.randrange(1, 5000)) / 100,
            "amount": chance.randrange(40, 60),
        }
        for n in range(count)
    ]


def planted(fails, rows=None):
    """A table whose `amount` is negative in the rows for which `fails` is true."""
    return pa.Table.from_pylist([row | {"amount": -1} if fails(row) else row for row in rows or orders()])


def segments_of(table, rule=RULE, **options):
    return rc.check(table, [rule], **options).checks[0].segments


def wheres(table, rule=RULE, **options):
    return [segment["where"] for segment in segments_of(table, rule, **options)]
