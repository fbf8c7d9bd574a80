"""DuckDB's database files."""

from contextlib import closing
from decimal import Decimal

import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.base.errors import SourceError
from tests.sources.databases.test_clickhouse import UUID, copied


def test_types(duckdb_file):
    columns = [
        ("sum(5)", "decimal(38,0)", Decimal(5)),
        (f"'{2**128 - 1}'::UHUGEINT", "text", str(2**128 - 1)),
        (f"'{UUID}'::UUID", "text", UUID),
        ("'b'::ENUM('b', 'a')", "text", "b"),
        ("INTERVAL 2 DAY", "text", "2 days"),
        (r"'\xff'::BLOB", "binary", b"\xff"),
        ("[{'k': 1::HUGEINT}]", "list<struct<k: text>>", [{"k": "1"}]),
        ("MAP {'k': [1.5]}", "map<text, list<decimal(2,1)>>", {"k": [Decimal("1.5")]}),
    ]
    given, kinds, values = zip(*columns, strict=True)
    duckdb_file.run(f"CREATE SCHEMA s; CREATE TABLE s.t AS SELECT {', '.join(given)}")
    assert copied(f"{duckdb_file.url}#s.t")[1:] == (list(kinds), [values])


def test_the_file_and_its_folder_stay_as_they_are(duckdb_file, tmp_path):
    url = duckdb_file.load("t", pa.table({"a": [1, 2]}))
    before = duckdb_file.path.read_bytes()
    assert rc.check(url, [rc.unique("a")]).status == "pass"
    for query in ("DELETE FROM t", f"SELECT 1) q; COPY t TO '{tmp_path}/out.csv'; SELECT * FROM (SELECT 1"):
        with pytest.raises(SourceError, match=r"Parser Error|several statements"):
            copied({"url": duckdb_file.url, "query": query})
    assert (duckdb_file.path.read_bytes(), list(tmp_path.iterdir())) == (before, [duckdb_file.path])


def test_a_file_that_cannot_be_opened(duckdb_file):
    with pytest.raises(SourceError, match="no DuckDB file"):
        copied(f"{duckdb_file.url}#t")
    assert not duckdb_file.path.exists()
    with closing(duckdb_file.connect()), pytest.raises(SourceError, match="already has the file open"):
        copied(f"{duckdb_file.url}#t")
    duckdb_file.path.write_text("a,b\n" * 5000)
    with pytest.raises(SourceError, match="not a valid DuckDB database"):
        copied(f"{duckdb_file.url}#t")
