"""Short, wide CSV is parsed by Arrow and tested in stacks, with the results of the usual parser and queries."""

from contextlib import contextmanager
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rowcall as rc
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.readers import csv, wide_csv
from tests.engines.duckdb.readers.fast_csv.test_pushdown import found
from tests.sources.reading import read, write


@contextmanager
def as_if_wide():
    with patch.object(csv, "WIDE", 2), patch.object(wide_csv, "FEWEST", 2), patch.object(wide_csv, "_MOST", 3):
        yield


def table(width, rows):
    lines = [[f"c{at}" for at in range(width)]]
    for n in range(rows):
        lines.append([(f"{n + at}", f"{n}.25", f"2026-03-{n % 28 + 1:02}", f"w{n % 3}")[at % 4] for at in range(width)])
    return "".join(",".join(line) + "\n" for line in lines)


def checks(width):
    kinds = [rc.sum, rc.mean, rc.distinct_count, rc.max_length]
    return [kinds[at % 4](f"c{at}", above=0) for at in range(width)] + [rc.not_null(f"c{at}") for at in range(width)]


@pytest.mark.parametrize("late", ["", "oops", "NA", "NULL", "007", "1.125"])
def test_every_value_is_still_verified(tmp_path, late, shortcuts_taken):
    last = ",".join(late if at % 5 == 0 else "" for at in range(19)) + ",w\n"
    path = write(tmp_path / "t.csv", table(20, 600) + last)
    wanted = found(path, checks(20))
    with as_if_wide():
        assert found(path, checks(20)) == wanted
    assert shortcuts_taken[wide_csv.stacked_conditions]


@settings(max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(["a", "a,b\n", ",", '"', '""', '","', " ", "\n", "\r\n", "\r", "é", "\\", "NA"])))
def test_any_lines_give_the_parsers_cells(tmp_path_factory, pieces):
    path = write(tmp_path_factory.mktemp("wide") / "t.csv", "x,y\n" + "p,1\n" * 9 + "".join(pieces))
    options = {"delimiter": ",", "quote": '"', "header": True}
    wanted = read(path, "stored", **options)
    with as_if_wide():
        assert read(path, "stored", **options) == wanted


def test_several_files_of_which_one_has_no_rows(tmp_path):
    for number, rows in enumerate([3, 0, 5]):
        write(tmp_path / f"part={number}/t.csv", table(8, rows))
    wanted = read(tmp_path)
    with as_if_wide():
        assert read(tmp_path) == wanted


def test_no_query_grows_with_the_width(tmp_path):
    def longest_query(width):
        path = write(tmp_path / f"{width}.csv", table(width, 3))
        with patch.object(DuckDBBase, "fetch", autospec=True, side_effect=DuckDBBase.fetch) as fetch:
            rc.check(path, [rc.not_null(f"c{at}") for at in range(width)]).raise_if_failed()
        return max(len(call.args[1]) for call in fetch.call_args_list)

    assert longest_query(1200) < 1.2 * longest_query(300)
