"""The aggregates that a profile computes from a column's value counts, besides `Top` and `Quantile`."""

import math
from collections.abc import Sequence
from enum import IntFlag
from typing import Any, NamedTuple

from rowcall.base import suspicious_values
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Answer, Moments, Spread
from rowcall.plan.column import Column
from rowcall.plan.constants import is_one_of
from rowcall.plan.engine import Querier, by_group
from rowcall.plan.expr import FALSE, TRUE, Expr, Function, literal
from rowcall.plan.query import fetch_from, numbered, renamed
from rowcall.plan.subqueries import per
from rowcall.plan.types import DOUBLE, TIMESTAMP
from rowcall.plan.value_counts import Counted, N

BINS = 20
DAY = 86_400_000_000  # microseconds

_sign = Function("sign", DOUBLE)  # -1, 0 or 1


class Bucket(NamedTuple):
    """A summary of the values that have the same labels."""

    labels: tuple[Any, ...]
    distinct: int
    rows: int
    once: int  # the number of values that occur in exactly one row
    low: Any
    high: Any


class Buckets(Counted):
    """Groups the values into a few buckets, which together give the distinct count and the extremes."""

    of_nothing = ()

    def labels(self, key: Expr, groups: Sequence[Expr]) -> Sequence[Expr]:
        return ()

    def read(self, engine: Querier, counts: str) -> Answer:
        (key,), groups = renamed("k", self.keys), renamed("g", self.by)
        by = [*groups, *self.labels(key, groups)]
        values = fn.count_if(TRUE), fn.add_up(N), fn.count_if(N.eq(1)), fn.least(key), fn.greatest(key)
        rows = fetch_from(engine, counts, numbered("o", by) | numbered("v", values), by=by)
        return {
            group: [Bucket(row[:-5], row[-5], int(row[-4]), *row[-3:]) for row in found if row[-5]]
            for group, found in by_group(rows, len(groups)).items()
        }


class BinLabels(NamedTuple):
    """The labels that `Bins` gives a bucket."""

    bin: float | None  # a whole number, or None for an infinity
    sign: float
    whole: bool
    placeholder: Any


class Bins(Buckets):
    """Groups numbers, dates or timestamps into bins of equal width."""

    def labels(self, key: Expr, groups: Sequence[Expr]) -> Sequence[Expr]:
        x = position(key)
        low, high = per(fn.least(x), groups), per(fn.greatest(x), groups)
        if key.type.kind in ("integer", "date"):
            bin = fn.floor((x - low) / (fn.floor((high - low) / BINS) + 1))
        else:
            bin = fn.floor(fn.coalesce((x / BINS - low / BINS) / (high / BINS - low / BINS) * BINS, 0.0))
        placeholders = suspicious_values.DATES if key.type.is_temporal else suspicious_values.NUMBERS
        column = Column("", key.cast(TIMESTAMP) if key.type.kind == "timestamp" else key)  # nanoseconds lack the year 1
        is_placeholder = is_one_of(column, [value for value in placeholders if not _too_large(value, key)])
        bin = fn.smaller(bin, BINS - 1).only(~x.is_null())
        return bin, _sign(x), x.eq(fn.floor(x)), key.only(is_placeholder)


def bin_width(low: float, high: float, whole: bool) -> float:
    """The width that `Bins` has used."""
    return (high - low) // BINS + 1 if whole else high / BINS - low / BINS


def position(key: Expr) -> Expr:
    """The value as a finite number: days since 1970 for a date, and microseconds for a timestamp."""
    if key.type.is_temporal:
        return fn.epoch_micros(key) / (DAY if key.type.kind == "date" else 1)
    return key.cast(DOUBLE).only(~fn.is_infinite(key))


def _too_large(placeholder: Any, key: Expr) -> bool:
    return key.type.kind == "decimal" and abs(placeholder) >= 10 ** (key.type.precision - key.type.scale)


class Trait(IntFlag):
    BLANK = 1
    PADDED = 2
    GARBLED = 4
    PLACEHOLDER = 8
    # Free text is not examined for the rest.
    NUMBER = 16
    DIGIT = 32


class Lengths(Buckets):
    """Groups text by its length and its `Trait`s. Cheap tests come first, so most values skip the regexes."""

    free_text: bool = False

    def labels(self, key: Expr, groups: Sequence[Expr]) -> Sequence[Expr]:
        length, ascii = fn.length(key), fn.is_ascii(key)
        edged = (key < "!") | (fn.last(key) < "!")
        tests = {
            Trait.BLANK: fn.choose(fn.fits(key, suspicious_values.BLANK), (key < " !") | ~ascii, FALSE),
            Trait.PADDED: fn.choose(edged, ascii, fn.fits(key, suspicious_values.PADDED)),
            Trait.GARBLED: fn.choose(FALSE, ascii, fn.fits(key, suspicious_values.GARBLED)),
            Trait.PLACEHOLDER: fn.choose(
                fn.lower(fn.trim(key)).is_in(suspicious_values.WORDS),
                length <= max(map(len, suspicious_values.WORDS)),
                FALSE,
            ),
        }
        if not self.free_text:
            may_be_number = (key < ":") & (fn.last(key) < ":")  # digits, signs and spaces come before the colon
            tests[Trait.NUMBER] = fn.choose(fn.fits(key, suspicious_values.NUMBER), may_be_number, FALSE)
            tests[Trait.DIGIT] = fn.fits(key, fn.HAS_DIGIT)
        return length, sum((fn.choose(int(trait), test, 0) for trait, test in tests.items()), literal(0))


class WeightedMoments(Counted):
    """The mean and variance of numbers. Values are grouped by how many rows have them, and the groups are pooled."""

    def read(self, engine: Querier, counts: str) -> Answer:
        (key,), groups = renamed("k", self.keys), renamed("g", self.by)
        if key.type.kind == "float":  # engines refuse to square the largest numbers
            key = fn.choose(key.cast(DOUBLE), fn.absolute(key.cast(DOUBLE)) < 1e140, float("inf"))
        moments = Moments(key)
        outputs = numbered("g", groups) | {"n": N} | numbered("s", moments.state())
        rows = fetch_from(engine, counts, outputs, by=[*groups, N])
        return {
            group: _pooled([(n, spread) for n, *state in found if (spread := moments.result(*state))])
            for group, found in by_group(rows, len(groups)).items()
        }


def _pooled(parts: Sequence[tuple[int, Spread]]) -> Spread:
    rows, origin = sum(n * part.n for n, part in parts), min(part.mean for _, part in parts)
    mean = origin + math.fsum(n * part.n * (part.mean - origin) for n, part in parts) / rows
    return Spread(rows, mean, math.fsum(n * part.n * (part.m2 + (part.mean - mean) ** 2) for n, part in parts) / rows)
