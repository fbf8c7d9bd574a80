"""Large ORC files are read in place, and give what their copies in Parquet give."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyorc
import pytest
from pyarrow import orc

import rowcall as rc
from rowcall.engines.duckdb.readers import orc as reader
from rowcall.plan.query import every_column
from rowcall.sources.source import Source
from tests.sources.reading import new_engine

FINE = [1_700_000_000_123_456_789, None, -(10**18) + 1]
EVERY_TYPE = {
    "flag": [True, None, False],
    "tiny": pa.array([-128, None, 127], pa.int8()),
    "n": [2**63 - 1, None, 0],
    "single": pa.array([0.1, None, float("nan")], pa.float32()),
    "x": [-0.0, None, float("inf")],
    "price": [Decimal("1.25"), None, Decimal("-0.01")],
    "huge": [Decimal("9" * 38), None, Decimal(0)],
    "the text": ["Köln\0", None, ""],
    "bytes": [b"\xff", None, b""],
    "day": [date(1, 1, 1), None, date(9999, 12, 31)],
    "at": pa.array(FINE, pa.timestamp("ns")),
    "zoned": pa.array(FINE, pa.timestamp("ns", "UTC")),
    "list": [[{"it's": "a", "at": datetime(2026, 3, 4)}, None], None, []],
    "map": pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int32())),
    "alike": [{"a": 1, "A": 2}, None, {"a": None, "A": None}],
    "file_index": [7, 8, 9],
}


@pytest.fixture
def asked(monkeypatch):
    """Files are read in place, however small. This has the columns of each read."""
    reads, batches = [], reader._batches
    monkeypatch.setattr(reader, "WORTH_STREAMING", 0)
    monkeypatch.setattr(reader, "_batches", lambda *args: reads.append(tuple(args[-1])) or batches(*args))
    return reads


def contents(path):
    with new_engine() as engine:
        table = engine.open(Source(path=str(path)))
        rows = engine.fetch(f"SELECT COLUMNS(*)::VARCHAR FROM ({every_column(table)})")
        return table.names, table.types, rows


def test_every_type_is_as_in_a_copy(tmp_path, asked, monkeypatch):
    tables = [
        pa.table(EVERY_TYPE),
        pa.table(EVERY_TYPE)[:0],
        pa.table({"n": pa.array([1], pa.int8()), "zoned": pa.array(FINE[:1], pa.timestamp("ns"))}),
        pa.table({"n": pa.array([2], pa.int8()), "zoned": pa.array(FINE[:1], pa.timestamp("ns"))}),
        pa.table({"at": [datetime(9999, 12, 31)]}),
        pa.table({"a": [{"b": 1}], "a.b": [2], "__filename": [3], "": [4]}),
        pa.table([[1], [2]], names=["twice", "twice"]),
    ]
    for number, table in enumerate(tables):
        (tmp_path / f"part={number}").mkdir()
        orc.write_table(table, tmp_path / f"part={number}" / "t.orc")
    with open(tmp_path / "u.orc", "wb") as file, pyorc.Writer(file, "struct<u:uniontype<int,string>,c:char(3)>") as out:
        out.writerows([(1, "a"), ("x", None)])
    paths = [tmp_path, tmp_path / "part=0"]
    in_place = list(map(contents, paths))
    assert tuple(range(len(EVERY_TYPE))) in asked
    monkeypatch.setattr(reader, "WORTH_STREAMING", 2**30)
    assert in_place == list(map(contents, paths))


def test_only_the_checked_columns_are_read(tmp_path, asked, monkeypatch):
    monkeypatch.setattr(reader, "_BATCH_VALUES", 1500)
    table = pa.table({"other": ["x"] * 5000, "n": [*range(4999), 0]})
    orc.write_table(table, tmp_path / "t.orc", stripe_size=1, batch_size=2000)
    assert rc.check(tmp_path, [rc.row_count(equals=5000)])
    result = rc.check(tmp_path, [rc.unique("n"), rc.in_range("n", below=4000)], no_segments=True, no_values=True)
    assert [check.failed for check in result.checks] == [2, 999]
    assert set(asked) == {(), (1,)}


@pytest.mark.parametrize("damage", [(b"needle", b"need\xff\xff"), (b"\x06", b"\x7f")])
@pytest.mark.parametrize("check", [rc.not_null("s"), rc.unique("s")])
def test_damage_that_a_query_meets_names_the_file(tmp_path, asked, damage, check):
    path = tmp_path / "t.orc"
    orc.write_table(pa.table({"s": ["aaaaaa", "needle", "zzzzzz"]}), path, compression="uncompressed")
    stored = path.read_bytes()
    at = stored.index(b"aaaaaaneedle") - 2
    path.write_bytes(stored[:at] + stored[at:].replace(*damage, 1))
    result = rc.check(path, [check])
    assert result.status == "error"
    assert "t.orc is cut off, damaged or not ORC" in result.message
    assert (0,) in asked
