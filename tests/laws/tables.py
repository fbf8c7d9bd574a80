"""Random tables, and every built-in kind with random options."""

import math
from datetime import date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
from hypothesis import strategies as st

import rowcall as rc

WORDS = ["a", "B", "ab", "é😀", "x y", "it's", 'q"r', "a,b", "two\nlines", "k1", "k2", "back\\slash"]
FLOATS = [0.5, -1.25, 0.0, -0.0, 3.75, 1e9 + 0.5, 1e-7, 2.5]
TICK = timedelta(hours=7, milliseconds=250)

COLUMNS = {
    "id": (st.integers(0, 60), pa.int64()),
    "n": (st.none() | st.integers(-3, 3), pa.int64()),
    "big": (st.none() | st.sampled_from([2**62, 2**62 + 1, -(2**63), 5]), pa.int64()),
    "price": (st.none() | st.integers(-500, 9999).map(lambda cents: Decimal(cents).scaleb(-2)), pa.decimal128(9, 2)),
    "x": (st.none() | st.sampled_from(FLOATS), pa.float64()),
    "word": (st.none() | st.sampled_from(WORDS), pa.string()),
    "shop": (st.none() | st.sampled_from(["north", "south"]), pa.string()),
    "day": (st.none() | st.integers(0, 40).map(lambda n: date(2026, 1, 1) + timedelta(n)), pa.date32()),
    "at": (st.none() | st.integers(0, 40).map(lambda n: datetime(2026, 1, 1) + n * TICK), pa.timestamp("us")),
    "flag": (st.none() | st.booleans(), pa.bool_()),
}
# What text formats cannot hold.
RICHER = {
    "x": (st.none() | st.sampled_from([*FLOATS, math.nan, math.nan, math.inf]), pa.float64()),
    "items": (st.none() | st.lists(st.none() | st.integers(0, 4), max_size=3), pa.list_(pa.int64())),
}


@st.composite
def tables(draw, richer=True, min_rows=0):
    rows = draw(st.integers(min_rows, 30))
    columns = COLUMNS | RICHER if richer else COLUMNS
    return pa.table(
        {name: pa.array(draw(st.lists(of, min_size=rows, max_size=rows)), type) for name, (of, type) in columns.items()}
    )


@st.composite
def suites(draw, richer=True):
    """One of every rule under `checks`, and of every metric under `metrics`."""
    numbers = ["id", "n", "big", "price", "x", *["items[]"] * richer]
    everything = [*numbers, "word", "shop", "day", "at", "flag"]

    def one(names):
        return draw(st.sampled_from(names))

    def some(names=everything, least=1):
        return draw(st.lists(st.sampled_from(names), min_size=least, max_size=2, unique=True))

    def scope():
        where = one([None, None, "n > 0", "shop = 'north'", "flag or price / n > 1", "id > 99"])
        return {"where": where, "by": one([None, None, "shop", ["flag", "n"]])}

    modest = ["id", "n", "price"]  # the moments of 19-digit numbers are rounding noise
    rules = [
        rc.not_null(one(everything), blank=True, **scope()),
        rc.unique(some(), **scope()),
        rc.unique("id"),
        rc.primary_key(some(), **scope()),
        rc.unique_rows(),
        rc.in_range(one(numbers), at_least=one([-1, 0, 0.5]), below=one([1, 2.5, 2**62 + 1]), **scope()),
        rc.in_range(one(["day", "at"]), above="2026-01-09", **scope()),
        rc.in_set(one(["word", "n"]), [*some(WORDS), 1], **scope()),
        rc.not_in_set("word", some(WORDS), **scope()),
        rc.matches("word", one(["[a-z]+", r"\w\d", "(?i)b", r"\s"]), partial=draw(st.booleans()), **scope()),
        rc.has_length("word", at_most=2, mostly=0.5, **scope()),
        rc.has_length(one(["word", "shop"]), at_most=one([2, 5, 10])),
        rc.has_type(one(numbers), "integer", **scope()),
        rc.satisfies(one(["n <= id", "price / n > 0", "length(word) > n"]), nulls=one(["skip", "fail"]), **scope()),
    ]
    metrics = [
        rc.row_count(**scope()),
        rc.duplicate_row_count(some(), **scope()),
        rc.quantile(one(numbers), one([0, 0.1, 0.75, 1]), **scope()),
        rc.approx_quantile(one(numbers), 0.3, **scope()),
        rc.compliance("price > n", **scope()),
        rc.pattern_match("word", "[a-z]+", **scope()),
        rc.freshness(one(["day", "at"]), **scope()),
        rc.sql("select count(distinct word) + sum(n) from dataset"),
        rc.histogram(one(["word", "n", "flag", "day"]), **scope()),
        rc.mutual_information(some(least=2), **scope()),
        *(kind(some(modest, 2), **scope()) for kind in (rc.correlation, rc.ratio_of_sums)),
        *(kind(one(everything), **scope()) for kind in (rc.null_count, rc.completeness, rc.entropy)),
        *(kind(some(), **scope()) for kind in (rc.distinct_count, rc.uniqueness, rc.unique_value_ratio)),
        *(kind(one(numbers), **scope()) for kind in (rc.zero_count, rc.min, rc.max, rc.spread, rc.sum, rc.mean)),
        *(kind(one(numbers), **scope()) for kind in (rc.median, rc.iqr)),
        *(kind(one([*modest, "x"]), **scope()) for kind in (rc.variance, rc.stddev)),
        *(kind(one(modest), **scope()) for kind in (rc.skewness, rc.kurtosis)),
        *(kind("word", **scope()) for kind in (rc.min_length, rc.max_length)),
    ]
    return rc.Suite(checks=tuple(rules), metrics=tuple(metrics))


def findings(data, suite, **options):
    return told(rc.check(data, suite, now="2026-02-01", **options))


def told(result):
    """What must be the same however the data is stored or read."""
    assert result.status != "error", result
    assert result.notes == ()
    entries = [each for each in (*result.checks, *result.metrics) if each.kind != "well_formed"]
    return [
        result.rows,
        *((each.name, each.status, each.tested, each.failed, each.skipped, each.value) for each in entries),
    ]


def assert_same(got, wanted):
    assert [(a, b) for a, b in zip(got, wanted, strict=True) if not _close(a, b)] == []


def _close(a, b):
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_close(a[key], b[key]) for key in a)
    if isinstance(a, tuple):
        return all(map(_close, a, b))
    if (isinstance(a, float) or isinstance(b, float)) and None not in (a, b):
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9)
    return a == b
