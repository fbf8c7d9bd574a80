"""Every shortcut really answers some questions, and its answers are those of the plain queries."""

import importlib
import re
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rowcall as rc
from rowcall.base.errors import QueryError
from rowcall.engines.duckdb.readers import wide_csv
from rowcall.engines.duckdb.readers.fast_csv import block_table, pushdown
from rowcall.engines.duckdb.shortcuts import selection, sorted_counts, sorted_keys
from rowcall.engines.spark.shortcuts import quantiles, repeated_keys
from rowcall.engines.spark.shortcuts import selection as spark_selection
from rowcall.plan.pushdown import offer
from rowcall.plan.shortcuts import Shortcut
from rowcall.plan.stacks import stacked_counts
from tests.laws.tables import assert_same, findings, suites, tables
from tests.laws.test_same_answers import as_csv, as_parquet, tried
from tests.sources.reading import in_blocks

# For each room in memory, counted in values, the shortcuts that a check of a large table must take.
OF_CHECKS = {
    8: [sorted_keys.repeats_by_hash],
    10**6: [
        sorted_keys.repeats_by_hash,
        sorted_keys.quantiles_in_memory,
        selection.lengths_from_bytes,
        selection.each_value_once,
    ],
}
UNWATCHED = Shortcut.attempt  # as users have it, without the fixture `shortcuts_taken`
OF_PROFILES = {"small": stacked_counts, "large": sorted_counts.counts_by_sorting}
OF_SPARK = {"small": [stacked_counts], "large": [quantiles.quantiles_by_buckets, repeated_keys.repeats_by_words]}


@pytest.fixture(autouse=True)
def _temporary_files(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def no_shortcuts():
    return patch.object(Shortcut, "attempt", lambda *args, **kwargs: {})


def as_if_large(room=10**6):
    patches = ExitStack()
    patches.enter_context(patch.multiple(selection, SMALL=-1, LARGE=0, FEW_VALUES=1))
    patches.enter_context(patch.multiple(sorted_keys, NEAR_UNIQUE=0, BYTES_A_VALUE=10**9 // room))
    patches.enter_context(patch.multiple(sorted_counts, MANY_NUMBERS=0, MANY_TEXTS=0))
    patches.enter_context(patch.object(spark_selection, "SMALL", 0))
    return patches


def assert_taken(taken, shortcuts):
    assert [each.function.__name__ for each in shortcuts if not taken[each]] == []


def test_every_shortcut_has_a_law():
    declared, root = set(), Path(rc.__file__).parent
    for file in root.rglob("*.py"):
        module = ".".join(file.relative_to(root.parent).with_suffix("").parts)
        for name in re.findall(r"(?m)^@Shortcut\ndef (\w+)", file.read_text()):
            declared.add(getattr(importlib.import_module(module), name))
    lists = [*OF_CHECKS.values(), OF_PROFILES.values(), *OF_SPARK.values()]
    lists += [[pushdown.answer, sorted_keys.quantiles_by_sample]]
    lists += [[wide_csv.stacked_conditions]]  # in tests/engines/duckdb/readers/test_wide_csv.py
    lists += [[offer.scanned_by_server, offer.counted_by_server]]  # in tests/dialects/test_law.py
    assert declared == {each for shortcuts in lists for each in shortcuts}


@pytest.mark.parametrize("room", OF_CHECKS)
def test_checks_of_large_tables(room, shortcuts_taken):
    @tried(8)
    @given(tables(min_rows=10), suites())
    def law(table, suite):
        path = as_parquet(table)
        with no_shortcuts():
            plain = findings(path, suite)
        with as_if_large(room):
            assert_same(findings(path, suite, memory="1GB"), plain)

    law()
    assert_taken(shortcuts_taken, OF_CHECKS[room])


def test_quantiles_of_more_values_than_fit_in_memory(shortcuts_taken):
    """The random tables are so small that a sample seldom narrows their values down."""
    values = [None if n % 11 == 0 else n * 7919 % 100_003 / 4 for n in range(200_000)]
    path = as_parquet(pa.table({"x": values}))
    suite = rc.Suite(metrics=tuple(rc.quantile("x", q) for q in (0, 0.1, 0.5, 0.999, 1)))
    with no_shortcuts():
        plain = findings(path, suite)
    with as_if_large(room=30_000):
        assert findings(path, suite, memory="1GB") == plain
    assert_taken(shortcuts_taken, [sorted_keys.quantiles_by_sample])


@pytest.mark.parametrize("size", OF_PROFILES)
def test_profiles(size, shortcuts_taken):
    @tried(4)
    @given(tables(min_rows=1))
    def law(table):
        with no_shortcuts():
            plain = described(table)
        with as_if_large() if size == "large" else ExitStack():
            assert_same(described(table), plain)

    law()
    assert_taken(shortcuts_taken, [OF_PROFILES[size]])


def described(table, **options):
    """The moments of 19-digit numbers are rounding noise, so that column is left out."""
    return rc.profile(as_parquet(table.drop_columns("big")), **options).to_dict()["columns"]


@pytest.mark.parametrize("held", [0, 0.2])
def test_csv_in_blocks(held, shortcuts_taken):
    """Where the block reader holds columns in memory, the shortcuts that sort take them from there."""
    from_memory, exact_numbers = [], sorted_keys.exact_numbers

    def watched(*args):
        from_memory.append(found := exact_numbers(*args))
        return found

    @tried(8)
    @given(tables(richer=False, min_rows=8), suites(richer=False))
    def law(table, suite):
        one_line = pc.replace_substring(table["word"], "\n", " ")
        path = as_csv(table.set_column(table.column_names.index("word"), "word", one_line))
        with no_shortcuts():
            plain = findings(path, suite)
        shortcuts_taken.clear()
        with (
            in_blocks(),
            as_if_large(),
            patch.object(block_table, "_HELD_SHARE", held),
            patch.object(sorted_keys, "exact_numbers", watched),
        ):
            assert_same(findings(path, suite), plain)
        assert_taken(shortcuts_taken, [pushdown.answer])

    law()
    assert any(from_memory) == bool(held)


@pytest.mark.spark
@pytest.mark.parametrize("size", OF_SPARK)
def test_checks_on_spark(spark, size, shortcuts_taken):
    """A job on Spark takes long, so the plain queries run on DuckDB, and the suite has only what counts values."""

    @tried(2)
    @given(tables(min_rows=10), st.floats(0, 1))
    def law(table, q):
        path = as_parquet(table.append_column("serial", pa.array([*range(len(table) - 1), 0])))
        metrics = [rc.quantile("price", q), rc.median("x"), rc.entropy("n"), rc.entropy("id")]
        suite = rc.Suite(checks=(rc.unique("serial"), rc.unique("id")), metrics=tuple(metrics))
        with no_shortcuts():
            plain = findings(path, suite)
        with as_if_large() if size == "large" else ExitStack():
            assert_same(findings(path, suite, engine="spark"), plain)

    law()
    assert_taken(shortcuts_taken, OF_SPARK[size])


@pytest.mark.spark
def test_the_profile_of_a_large_table_is_stacked_on_spark(spark, shortcuts_taken):
    table = pa.table({"a": [1, 2, 2, None], "b": pa.array([7, 7, 8, 9], pa.int8()), "big": [0] * 4})
    with no_shortcuts():
        plain = described(table)
    with as_if_large():
        assert_same(described(table, engine="spark"), plain)
    assert_taken(shortcuts_taken, [stacked_counts])


def test_a_shortcut_that_breaks_fails_the_tests_and_not_the_user(monkeypatch):
    def broken(table, asked):
        raise QueryError("a mistake in the shortcut")

    monkeypatch.setattr(selection.lengths_from_bytes, "function", broken)
    table, checks = pa.table({"word": ["ab", "c"]}), [rc.has_length("word", at_most=2)]
    with as_if_large():
        with pytest.raises(pytest.fail.Exception, match="a mistake in the shortcut"):
            rc.check(table, checks)
        with patch.object(Shortcut, "attempt", UNWATCHED):
            assert rc.check(table, checks).status == "pass"


def test_a_check_that_breaks_beside_a_shortcut_is_in_error_alone(shortcuts_taken):
    checks = [rc.has_length("word", at_most=2), rc.satisfies("n * 9223372036854775807 > 0")]
    with as_if_large():
        result = rc.check(pa.table({"word": ["ab", "c"], "n": [2, 3]}), checks)
    assert [each.status for each in result.checks] == ["pass", "error"]
    assert_taken(shortcuts_taken, [selection.lengths_from_bytes])
