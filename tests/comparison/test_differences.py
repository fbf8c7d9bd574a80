"""Counts of differing rows, against plain Python, with and without the checksums."""

import random
from collections import Counter
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from rowcall.base.errors import OutOfMemory
from rowcall.comparison import checksums, sides
from rowcall.engines.duckdb.engine import DuckDBEngine

SCHEMA = pa.schema({"k": pa.int64(), "j": pa.string(), "x": pa.float64(), "s": pa.string()})


@pytest.fixture
def road(monkeypatch, request):
    """Small tables can take the roads of large ones."""
    if request.param == "buckets":
        monkeypatch.setattr(checksums, "LARGE", 0)
        monkeypatch.setattr(checksums, "ROWS_A_BUCKET", 0.01)
    if request.param == "parts":
        monkeypatch.setattr(sides, "_PARTS", (4,))


def by(*roads):
    return pytest.mark.parametrize("road", roads, indirect=True)


def counts(result):
    return result.only_in_source, result.only_in_target, result.changed


def expected(source, target, width):
    """Equal rows cancel, and what is left under one key is paired."""
    missing, extra = Counter(source) - Counter(target), Counter(target) - Counter(source)
    keys = [Counter(row[:width] for row in rows.elements()) for rows in (missing, extra)]
    changed = (keys[0] & keys[1]).total() if width else 0
    return missing.total() - changed, extra.total() - changed, changed


def repeated(rows, width):
    return sum(n > 1 and None not in key for key, n in Counter(row[:width] for row in rows).items())


def faulty_copy(seed):
    draw = random.Random(seed)
    messy = seed % 2

    def row(k):
        key = draw.choice([None, 0, 1, -1, 300]) if messy and draw.random() < 0.3 else k * 100
        return (
            key,
            draw.choice(["a", "b", None][: 2 + messy]),
            draw.choice([None, 0.0, 1.5]),
            draw.choice([None, "", "x"]),
        )

    source = [row(k) for k in range(draw.choice([0, 5, 40]))]
    target = [each for each in source if draw.random() > 0.05]
    target = [each[:2] + row(0)[2:] if draw.random() < 0.1 else each for each in target]
    target += draw.sample(source, min(len(source), seed % 3)) + [row(k) for k in range(50, 50 + seed % 4)]
    draw.shuffle(target)
    return source, target


def table(rows):
    return pa.Table.from_pylist([dict(zip(SCHEMA.names, row, strict=True)) for row in rows], SCHEMA)


@by("join", "buckets", "parts")
@pytest.mark.parametrize("seed", range(8))
def test_counts_equal_those_of_plain_python(road, seed):
    source, target = faulty_copy(seed)
    for width in (0, 1 + seed // 4):
        result = rc.compare(table(source), table(target), SCHEMA.names[:width])
        assert counts(result) == expected(source, target, width)
        if width:
            assert result.repeated_keys == {"source": repeated(source, width), "target": repeated(target, width)}
            assert result.null_keys["target"] == sum(None in row[:width] for row in target)


@pytest.mark.spark
@pytest.mark.parametrize(("road", "width"), [("buckets", 0), ("buckets", 2)], indirect=["road"])
def test_counts_on_spark(spark, road, tmp_path, width):
    source, target = faulty_copy(11)
    pq.write_table(table(source), tmp_path / "a.parquet")
    pq.write_table(table(target), tmp_path / "b.parquet")
    result = rc.compare(tmp_path / "a.parquet", tmp_path / "b.parquet", SCHEMA.names[:width], engine="spark")
    assert counts(result) == expected(source, target, width) != (0, 0, 0)


def wide(*numbers):
    return pa.array([Decimal(n) for n in numbers], pa.decimal128(38, 0))


@by("buckets")
@pytest.mark.parametrize(
    ("source", "target"),
    [
        ({"a": [1], "b": [2]}, {"a": [2], "b": [1]}),
        ({"a": [1, 2], "b": [3, 4]}, {"a": [1, 2], "b": [4, 3]}),
        ({"a": [1], "b": [1]}, {"a": [2], "b": [2]}),
        ({"a": [1, 1, 3]}, {"a": [2, 2, 3]}),
        ({"a": [None, 5], "b": [1, 5]}, {"a": [1, 5], "b": [None, 5]}),
        ({"a": [0, 0, 1]}, {"a": [0, 1, 1]}),
        ({"a": [0, 1]}, {"a": [None, 1]}),
        ({"a": ["", "x"]}, {"a": [None, "x"]}),
        ({"a": ["ab"], "b": ["c"]}, {"a": ["a"], "b": ["bc"]}),
        ({"a": wide(0)}, {"a": wide(-1)}),
        ({"a": [b"\0"]}, {"a": [b""]}),
        ({"a": [1]}, {"a": [1 + 2**32]}),
        ({"a": [2**32 + 2]}, {"a": [2 * 2**32 + 1]}),
        ({"a": wide(2**64 + 2)}, {"a": wide(2 * 2**64 + 1)}),
        ({"a": [1.0], "b": [1.0]}, {"a": [-1.0], "b": [-1.0]}),
        ({"a": [float("nan"), 1.0]}, {"a": [None, 1.0]}),
        ({"a": [False, True]}, {"a": [None, True]}),
        ({"a": pa.array([1], pa.timestamp("ns"))}, {"a": pa.array([2], pa.timestamp("ns"))}),
        ({"a": pa.array([b"a" * 16], pa.uuid())}, {"a": pa.array([b"b" * 16], pa.uuid())}),
        ({"a": ["aaaaaaaabbbbbbbb"]}, {"a": ["bbbbbbbbaaaaaaaa"]}),
        ({"a": [bytes(16)]}, {"a": [(bytes(7) + b"\x80") * 2]}),
        ({"a": [[], [1]]}, {"a": [None, [1]]}),
        ({"a": [[[1], [2]]]}, {"a": [[[1, 2]]]}),
    ],
)
def test_checksums_miss_nothing_that_a_weak_hash_would(road, source, target):
    key = {"k": [1] * len(source["a"])}  # one bucket
    assert rc.compare(pa.table(key | source), pa.table(key | target), "k").changed


@by("buckets")
def test_checksums_tell_apart_texts_that_differ_at_the_ends_of_words(road):
    """Each shares DuckDB's own hash with its copy."""
    import duckdb

    texts = (
        "SELECT 'aaaaaaa' || chr(a::INT) || 'bbbbbbb' || chr(b::INT) AS s FROM range(65, 123) x(a), range(65, 123) y(b)"
    )
    found = duckdb.sql(f"SELECT min(s), max(s) FROM ({texts}) GROUP BY hash(s) HAVING count(*) > 1").fetchall()
    pairs = found or [("a", "b")]
    source, target = (pa.table({"k": range(len(pairs)), "s": side}) for side in zip(*pairs, strict=True))
    assert rc.compare(source, target, "k").changed == len(pairs)


def test_a_table_larger_than_the_memory(tmp_path):
    import duckdb

    for name, shift in (("a", 0), ("b", 1)):
        rows = f"SELECT range AS k, range + {shift} AS x, repeat(md5(range::VARCHAR), 4) AS s FROM range(600000)"
        duckdb.execute(f"COPY ({rows}) TO '{tmp_path / name}.parquet'")
    result = rc.compare(tmp_path / "a.parquet", tmp_path / "b.parquet", "k", memory="128MB", threads=1)
    assert result.columns == {"x": 600_000}


@pytest.mark.parametrize("key", ["k", ()])
def test_a_join_that_runs_out_of_memory_is_made_in_parts(monkeypatch, key):
    materialize, threads = DuckDBEngine.materialize, []

    def short_of_memory(engine, sql):
        threads.extend(engine.fetch("SELECT current_setting('threads')")[0])
        if len(threads) <= 2:
            raise OutOfMemory("out of memory")
        return materialize(engine, sql)

    monkeypatch.setattr(DuckDBEngine, "materialize", short_of_memory)
    source, target = faulty_copy(11)
    assert counts(rc.compare(table(source), table(target), key, threads=2)) == expected(source, target, len(key))
    assert threads[:9] == [2] + [1] * 8


def test_where_on_a_table_with_a_list_column(tmp_path):
    for name, tags in (("a", [[1], [2], [3]]), ("b", [[1], [9], [9]])):
        pq.write_table(pa.table({"id": [1, 2, 3], "day": ["x", "x", "y"], "tags": tags}), tmp_path / f"{name}.parquet")
    result = rc.compare(tmp_path / "a.parquet", tmp_path / "b.parquet", "id", where="day = 'x'")
    assert (result.source_rows, result.columns) == (2, {"tags": 1})
