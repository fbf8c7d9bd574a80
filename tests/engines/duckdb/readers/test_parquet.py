import os
from datetime import date, datetime
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rowcall.base.errors import QueryError, SourceError
from tests.conformance.case import Case
from tests.conformance.meanings import PASS, fails
from tests.sources.reading import read, write

WRITERS = {
    "pyarrow": pq.write_table,
    "polars": lambda table, path: pl.from_arrow(table).write_parquet(path),
    "duckdb": lambda table, path: duckdb.connect().from_arrow(table).write_parquet(str(path)),
}


def folder_of(folder, *tables):
    for number, table in enumerate(tables):
        pq.write_table(pa.table(table), folder / f"{number}.parquet")
    return folder


@pytest.mark.parametrize("writer", WRITERS)
def test_footers_hide_no_nan(cli, writer):
    values = [2.0, float("nan"), 2.0]
    table = pa.table({"w": values, "f": pa.array(values, pa.float32()), "s": [{"x": value} for value in values]})
    WRITERS[writer](table, cli.folder / "t.parquet")
    checks = [
        f"{kind}: {{column: {name}{more}}}"
        for name in ("w", "f", "s.x")
        for kind, more in [("not_null", ""), ("in_range", ", at_most: 5")]
    ]
    Case("", "", "", checks, 1, [fails(1)] * 6).verify(cli, location="t.parquet")


def test_files_are_joined_by_name(tmp_path):
    seen = read(folder_of(tmp_path, {"a": [1], "b": ["x"]}, {"c": [True], "A": [2]}, {"a": [3], "b": ["y"]}))
    assert sorted(zip(*seen.columns.values(), strict=True)) == [(1, "x", None), (2, None, True), (3, "y", None)]


@pytest.mark.parametrize(
    ("first", "second", "both"),
    [
        ([1], [1.5], [1, 1.5]),
        ([None], ["x"], [None, "x"]),
        ([7], ["007"], ["7", "007"]),
        ([True], [2], ["true", "2"]),
        ([-1], pa.array([2**64 - 1], pa.uint64()), [-1, 2**64 - 1]),
        ([Decimal("1.5")], [Decimal("0.125")], [Decimal("1.5"), Decimal("0.125")]),
        ([2**62], [Decimal("0.5")], [2**62, Decimal("0.5")]),
        ([date(2026, 3, 4)], [datetime(2026, 3, 4, 5)], [datetime(2026, 3, 4), datetime(2026, 3, 4, 5)]),
        ([[{"x": 1}]], [[{"y": "a", "x": 0.5}]], [[{"x": 1, "y": None}], [{"x": 0.5, "y": "a"}]]),
        ([{"x": 1}], [{"y": 2}], [{"x": 1, "y": None}, {"x": None, "y": 2}]),
    ],
    ids=str,
)
def test_types_that_differ_keep_their_values(tmp_path, first, second, both):
    assert read(folder_of(tmp_path, {"v": first}, {"v": second})).columns["v"] == both


def test_a_value_is_never_rounded_to_fit_another_file(tmp_path):
    with pytest.raises(QueryError, match="v is integer in some files and float in others"):
        read(folder_of(tmp_path, {"v": [2**53 + 1]}, {"v": [0.5]}))


def test_a_decimal_of_more_than_38_digits_is_text(tmp_path):
    assert read(folder_of(tmp_path, {"v": [Decimal("1" * 45)]})).columns == {"v": ["1" * 45]}


def test_awkward_names(tmp_path):
    table = pa.table([[1], [2], [3], [4], [5], [6], [7]], names=["a", "A", "b", "b", "", "file_index", "n"])
    for shop in ("x", "y"):
        (tmp_path / f"shop={shop}").mkdir()
        pq.write_table(table, tmp_path / f"shop={shop}/[it's].parquet")
    columns = read(tmp_path).columns
    assert list(columns) == ["a", "A", "b_1", "b_2", "column5", "file_index", "n", "shop"]
    assert [values[1] for values in columns.values()] == [1, 2, 3, 4, 5, 6, 7, "y"]


def test_folders_are_typed_like_text(tmp_path):
    for folder in ("year=2026/zip=02134/a=9", "year=2025/zip=10001/a=9"):
        (tmp_path / folder).mkdir(parents=True)
        pq.write_table(pa.table({"a": [1]}), tmp_path / folder / "000000_0")
    assert read(tmp_path).columns == {"a": [1, 1], "year": [2025, 2026], "zip": ["10001", "02134"]}
    assert list(read(tmp_path / "year=2026").columns) == ["a", "zip"]


@pytest.mark.parametrize(("content", "says"), [(b"", "is empty"), (b"PAR1" + b"x" * 30, "is cut off")])
def test_the_bad_file_is_named(tmp_path, content, says):
    write(folder_of(tmp_path, {"a": [1]}) / "bad.parquet", content)
    with pytest.raises(SourceError, match=f"bad.parquet {says}"):
        read(tmp_path)


def test_the_file_with_a_damaged_page_is_named(tmp_path):
    path = folder_of(tmp_path, {"a": range(5000)}, {"a": range(5000)}) / "1.parquet"
    write(path, b"PAR1" + b"\xff" * 296 + path.read_bytes()[300:])
    with pytest.raises(SourceError, match=r"1\.parquet is damaged"):
        read(tmp_path)


def test_only_the_needed_columns_of_a_remote_file_are_fetched(cli, https):
    rows = 20_000
    table = pa.table(
        {
            "s": [{"x": n, "y": "a"} for n in range(rows)],
            "blob": [os.urandom(200) for _ in range(rows)],
            "n": range(rows),
        }
    )
    pq.write_table(table, https.folder / "t.parquet", row_group_size=rows // 2, write_page_index=True)
    checks = [f"sum: {{column: {name}, equals: {sum(range(rows))}}}" for name in ("n", "s.x")]
    Case("", "", "", checks, 0, [PASS, PASS], rows=rows).verify(cli, location=f"{https.url}/t.parquet")
    assert https.sent < (https.folder / "t.parquet").stat().st_size / 4
    assert read(f"{https.url}/t.parquet").columns == table.to_pydict()
