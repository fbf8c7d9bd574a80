import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

import rowcall as rc
from tests.segments.tables import orders

SOURCE = orders()
MISSING = [row for row in SOURCE if row["due"].month == 3]
CHANGED = [row for row in SOURCE if row["channel"] == "app" and row["due"].month != 3]
EXTRA = [row | {"id": -1 - row["id"], "country": "XX"} for row in SOURCE[::50]]


def faulty_copy():
    kept = [row for row in SOURCE if row["due"].month != 3]
    return pa.Table.from_pylist(
        [r | {"amount": r["amount"] * 100} if r["channel"] == "app" else r for r in kept] + EXTRA
    )


def test_each_difference_has_its_segments(engine, tmp_path):
    pyarrow.csv.write_csv(pa.Table.from_pylist(SOURCE), tmp_path / "source.csv")
    pq.write_table(faulty_copy(), tmp_path / "target.parquet")
    result = rc.compare(tmp_path / "source.csv", tmp_path / "target.parquet", "id", engine=engine)
    in_app = sum(row["channel"] == "app" for row in SOURCE)
    assert [(each["of"], each["where"], each["rows"], each["failed"]) for each in result.segments] == [
        ("only_in_source", "due between date '2026-03-01' and date '2026-03-31'", len(MISSING), len(MISSING)),
        ("amount", "channel = 'app'", in_app, len(CHANGED)),
        ("only_in_target", "country = 'XX'", len(EXTRA), len(EXTRA)),
    ]
    assert "60 rows are only in the target: all where country = 'XX'" in result.text(200)
    assert "rows, all where channel = 'app'. Likely cause: a constant factor of 100" in result.text(200)


def test_whole_rows_and_renamed_columns():
    target = pa.Table.from_pylist([row for row in SOURCE if row["country"] != "DE"])
    target = target.rename_columns(["land" if name == "country" else name for name in target.column_names])
    result = rc.compare(pa.Table.from_pylist(SOURCE), target, map={"country": "land"})
    assert [(each["of"], each["where"]) for each in result.segments] == [("only_in_source", "country = 'DE'")]
    for private in ("country", "land"):
        assert rc.compare(pa.Table.from_pylist(SOURCE), target, map={"country": "land"}, private=private).segments == []


def test_rows_that_only_the_target_has_show_no_values_beside_a_private_column():
    result = rc.compare(pa.Table.from_pylist(SOURCE), faulty_copy(), "id", private="customer")
    assert result.segments[-1]["summary"] == "country has one value"
    assert "where" not in result.segments[-1]


def test_even_differences_and_no_segments(cli):
    pq.write_table(pa.Table.from_pylist(SOURCE), "source.parquet")
    pq.write_table(faulty_copy(), "target.parquet")
    assert cli("compare", "source.parquet", "target.parquet", "--no-segments", "--json").json["segments"] == []
    assert rc.compare("source.parquet", pa.Table.from_pylist([r for r in SOURCE if r["id"] % 7]), "id").segments == []


def test_same_as_has_them_too():
    result = rc.check(faulty_copy(), [rc.same_as(pa.Table.from_pylist(SOURCE), key="id")])
    assert [each["of"] for each in result.checks[0].segments] == ["only_in_source", "amount", "only_in_target"]
    assert "changes in amount: all where channel = 'app'" in result.text(500)


def test_keys_that_differ_in_padding_or_case():
    source = pa.table({"id": [f"a{n}" for n in range(30)], "number": range(30)})
    for ids, cause in [
        ([f"A{n}" for n in range(30)], "changed letter case"),
        ([f"a{n}  " for n in range(30)], "added spaces"),
    ]:
        assert rc.compare(source, source.set_column(0, "id", pa.array(ids)), "id").causes == {"id": [cause]}
    plain, padded = (pa.table({"id": [f"{n:0{width}}" for n in range(1, 30)]}) for width in (1, 6))
    assert rc.compare(plain, padded, "id").causes == {"id": ["added leading zeros"]}
