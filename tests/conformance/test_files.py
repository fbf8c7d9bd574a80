"""Traps in reading files as people really save them."""

# ruff: noqa: E501

import gzip

import pytest

from tests.conformance.case import Case
from tests.conformance.meanings import ERROR, PASS, fails

TOTAL = ["sum: {column: price, equals: 1237.75}", "in_set: {column: city, values: [Köln, Oslo]}"]
CLEAN = "city,price\nKöln,1234.5\nOslo,3.25\n"


def like_clean(name, content, file="t.csv", source=""):
    return Case(name, file, content, TOTAL, 0, [PASS, PASS], rows=2, source=source)


CASES = [
    like_clean("a clean file", CLEAN),
    like_clean("semicolons and decimal commas", "city;price\nKöln;1234,5\nOslo;3,25\n"),
    like_clean("quoted thousands separators", 'city,price\nKöln,"1,234.50"\nOslo,3.25\n'),
    like_clean("a byte order mark and CRLF", "\ufeff" + CLEAN.replace("\n", "\r\n")),
    like_clean("a title above the header", "Sales for March\n\n" + CLEAN),
    like_clean("empty rows", "city,price\n\nKöln,1234.5\n,\nOslo,3.25\n\n"),
    like_clean("a comma ends each data line", "city,price\nKöln,1234.5,\nOslo,3.25,\n"),
    like_clean("a header in another case", CLEAN.replace("city,price", "City, PRICE ")),
    like_clean("a stated encoding", CLEAN.encode("cp1252"), source="encoding: cp1252"),
    like_clean("gzip", gzip.compress(CLEAN.encode()), file="t.csv.gz"),
    like_clean("an awkward file name", CLEAN, file="bob's 2026-03 (final).CSV"),
    like_clean("a JSON array", '[{"city": "Köln", "price": 1234.5},\n {"price": 3.25, "city": "Oslo"}]', file="t.json"),
    Case("a late decimal is not rounded", "t.csv", "n\n" + "4\n" * 50_000 + "4.4\n",
         ["max: {column: n, at_most: 4}"], 1, [{"status": "fail", "value": 4.4}], rows=50_001),
    Case("a late word among numbers", "t.csv", "id,n\n" + "1,4\n" * 50_000 + "2,oops\n",
         ["in_range: {column: n, at_least: 0}", "mean: {column: n, at_least: 0}", "not_null: id"], 1,
         [fails(1), {"status": "fail", "value": None}, PASS], rows=50_001, says=["oops"]),
    Case("late JSON values keep their types", "t.jsonl", '{"n": 3}\n' * 50_000 + '{"n": true}\n{"n": 3.25}\n',
         ["has_type: {column: n, type: integer}"], 1, [fails(2)]),
    Case("a late JSON key is seen", "t.jsonl", '{"n": 3}\n' * 50_000 + '{"n": 3, "extra": 1}\n',
         ["column_count: {equals: 2}", "null_count: {column: extra, equals: 50000}"], 0, [PASS, PASS]),
    Case("leading zeros", "t.csv", "code\n0042\n042\n4200\n",
         ["unique: code", "has_length: {column: code, equals: 4}"], 1, [PASS, fails(1)]),
    Case("NA is Namibia in text, and missing among numbers", "t.csv", "region,n\nNA,1\nEU,NA\n,3\n",
         ["not_null: region", "not_null: n", "mean: {column: n, equals: 2}"], 1, [fails(1), fails(1), PASS]),
    Case("ragged lines are findings", "t.csv", "p,q\n1,2\n3,4,5\n6\n7,8\n",
         ["sum: {column: p, equals: 8}"], 1, [PASS, fails(2) | {"kind": "well_formed"}], rows=2),
    Case("a broken JSON line is a finding", "t.jsonl", '{"n": 1}\n{"n": \n{"n": 2}\n',
         ["sum: {column: n, equals: 3}"], 1, [PASS, fails(1) | {"kind": "well_formed"}], rows=2),
    Case("a quoted line break is one row", "t.csv", 'id,note\n1,"a\nb, ""c"""\n2,d\n', ["unique: id"], 0, [PASS], rows=2),
    Case("a header alone does not pass", "t.csv", "id,n\n", ["not_null: id"], 1, [{"status": "empty"}], rows=0),
    Case("JSON strings stay as typed", "t.jsonl", '{"digest": "ABCDEF01ABCDEF01ABCDEF01ABCDEF01", "day": "03-04-2026"}\n',
         ["matches: {column: digest, pattern: '[0-9A-F]{32}'}", "in_set: {column: day, values: ['03-04-2026']}"], 0, [PASS, PASS]),
    Case("20-digit identifiers", "t.csv", "id\n70000000000000000001\n70000000000000000002\n", ["unique: id"], 0, [PASS]),
    Case("a day above 12 settles the order", "t.csv", "id,day\n1,03/04/2026\n2,25/04/2026\n",
         ["in_range: {column: day, at_least: 2026-04-01}"], 0, [PASS]),
    Case("an ambiguous date is not guessed", "t.csv", "id,day\n1,03/04/2026\n2,05/04/2026\n",
         ["in_range: {column: day, at_least: 2026-04-01}"], 2, [ERROR], says=["date_format"]),
    Case("an offset is kept", "t.jsonl", '{"at": "2026-03-03T09:00:00+09:00"}\n',
         ["freshness: {column: at, at_most: 1h}"], 1, [{"status": "fail"}], flags=["--now", "2026-03-03T03:00:00Z"]),
    Case("a cut-off Parquet file", "t.parquet", b"PAR1\x15\x04\x15", ["not_null: id"], 2, says=["t.parquet"]),
]  # fmt: skip


@pytest.mark.parametrize("case", CASES, ids=str)
def test_file(case, cli, engine):
    case.verify(cli, ["--engine", engine])
