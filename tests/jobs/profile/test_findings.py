import math
import random
from datetime import date, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rowcall as rc

DAYS = [date(2026, 1, 1) + timedelta(i % 50) for i in range(200)]
AGES = [20 + i % 60 for i in range(200)]
TOWNS = ["Oslo", "Bergen", "Tromsø", "São Paulo"] * 50

DIRTY = {
    "stray word": ("mixed_types", [*map(str, AGES), "twelve"], ["twelve"]),
    "half words": ("mixed_types", ["1", "two", "three", "4", "five"] * 40 + ["six"], ["1", "4"]),
    "minus nines": ("placeholder", [*AGES, -999], [-999]),
    "nines": ("placeholder", [*map(float, AGES), 9999.0], [9999.0]),
    "old date": ("placeholder", [*DAYS, date(1900, 1, 1)], [date(1900, 1, 1)]),
    "epoch": ("placeholder", [datetime(2026, 1, 1, i % 24) for i in range(200)] + [datetime(1970, 1, 1)], None),
    "word": ("placeholder", [*TOWNS, "N/A"], ["N/A"]),
    "space": ("stray_spaces", [*TOWNS, "Oslo  "], ["Oslo  "]),
    "hard space": ("stray_spaces", [*TOWNS, "\u00a0Oslo"], ["\u00a0Oslo"]),
    "case": ("case_variants", [*TOWNS, "OSLO"], []),
    "accents": ("garbled_text", [*TOWNS, "Tromsø".encode().decode("latin-1")], ["TromsÃ¸"]),
    "lost": ("garbled_text", [*TOWNS, "Troms\ufffd"], ["Troms\ufffd"]),
    "blanks": ("blank", [*TOWNS, "  "], []),
    "customer_id": ("near_key", [*range(200), 7], [7]),
    "void": ("empty_column", pa.nulls(201, pa.string()), []),
    "same": ("constant_column", ["x"] * 201, ["x"]),
    "ratio": ("infinite", [*map(float, AGES), math.inf], []),
    "contact": ("personal_data", [f"user{i % 70}@example.com" for i in range(201)], []),
}


def test_each_fault_gets_its_finding_and_no_other(engine, tmp_path):
    table = pa.table({"row": range(201)} | {name: values for name, (_, values, _) in DIRTY.items()})
    pq.write_table(table, tmp_path / "t.parquet")
    findings = rc.profile(tmp_path / "t.parquet", engine=engine).findings
    assert sorted((each.column, each.kind) for each in findings) == sorted((name, d[0]) for name, d in DIRTY.items())
    for each in findings:
        assert DIRTY[each.column][2] in (None, list(each.examples))
    weights = [["high", "medium", "low"].index(each.severity) for each in findings]
    assert weights == sorted(weights)


def test_a_clean_table_gets_none():
    chance = random.Random(3)
    rows = range(1000)
    table = pa.table({
        "id": list(rows),
        "score": [chance.randrange(100) for _ in rows],
        "change": [chance.randrange(-20, 20) for _ in rows],
        "price": [chance.choice([9.99, 99.0, 999.0, 450.0, 820.0]) for _ in rows],
        "amount": [chance.randrange(10**5) for _ in rows],
        "born": [date(1950, 1, 1) + timedelta(20 * i) if i else date(1970, 1, 1) for i in rows],
        "region": [chance.choice(["NA", "EU", "AS"]) for _ in rows],
        "cover": [chance.choice(["none", "partial", "full"]) for _ in rows],
        "town": [chance.choice(["Århus", "SÃO PAULO", "Zürich", "Москва", "東京"]) for _ in rows],
        "postcode": [chance.choice(["4110", "44000", "WA1 1DP", "S-958 22", "10022"]) for _ in rows],
    })  # fmt: skip
    assert rc.profile(table).findings == []


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        ("a,b\n", "no_rows", "no rows"),
        ("a,b\n1,2\n3\n4,5\n", "malformed_lines", "line 3"),
        ("a,b\n03/04/2026,1\n05/06/2026,2\n", "unclear_type", "date_format"),
        ("a,b\n1,x\n2,y\n3,z\n1,x\n", "duplicate_rows", "1 of 4 rows"),
    ],
)
def test_faults_of_a_file(tmp_path, text, kind, words):
    (tmp_path / "t.csv").write_text(text)
    (finding,) = rc.profile(tmp_path / "t.csv").findings
    assert finding.kind == kind
    assert words in finding.message
