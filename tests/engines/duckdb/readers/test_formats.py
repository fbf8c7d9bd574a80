"""Avro, ORC, xlsx and Delta."""

import json
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import deltalake
import fastavro
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pyorc
import pytest
from pyarrow import orc

import rowcall as rc
from rowcall.base.errors import SourceError
from tests.sources.reading import read, write

DAY, MOMENT = date(2026, 3, 4), datetime(2026, 3, 4, 5, 6, 7)


def write_avro(path, fields, records, codec="null"):
    schema = {
        "type": "record",
        "name": "Row",
        "namespace": "shop",
        "fields": [{"name": name, "type": type} for name, type in fields.items()],
    }
    with path.open("wb") as file:
        fastavro.writer(file, schema, records, codec=codec)
    return path


def write_book(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def logical(type, name, /, **more):
    return {"type": type, "logicalType": name, **more}


@pytest.mark.parametrize("codec", ["deflate", "snappy", "zstandard"])
def test_avro_types(tmp_path, codec):
    key, place = (
        uuid.UUID(int=1),
        {"type": "record", "name": "Place", "fields": [{"name": "id", "type": logical("string", "uuid")}]},
    )
    columns = {
        "day": (["null", logical("int", "date")], DAY, DAY),
        "at": (logical("long", "timestamp-millis"), MOMENT.replace(tzinfo=UTC), MOMENT),
        "local": (logical("long", "local-timestamp-micros"), MOMENT, MOMENT),
        "clock": (logical("int", "time-millis"), time(5, 6), time(5, 6)),
        "price": (logical("bytes", "decimal", precision=20, scale=2), Decimal("1.25"), Decimal("1.25")),
        "kind": ({"type": "enum", "name": "Kind", "symbols": ["A"]}, "A", "A"),
        "whole": (["int", "long"], 2**60, 2**60),
        "either": (["null", "long", "string"], 7, "7"),
        "home": (place, {"id": key}, {"id": str(key)}),
        "others": ({"type": "array", "items": "Place"}, [{"id": key}], [{"id": str(key)}]),
        "tags": ({"type": "map", "values": "int"}, {"a": 1}, {"a": 1}),
        "next": (["null", "shop.Row"], None, None),
        "nothing": ("null", None, None),
    }
    fields, record, wanted = ({name: parts[at] for name, parts in columns.items()} for at in range(3))
    seen = read(write_avro(tmp_path / "t.avro", fields, [record], codec))
    assert {name: value for name, [value] in seen.columns.items()} == wanted


def test_avro_files_with_other_schemas_or_no_rows(tmp_path):
    write_avro(tmp_path / "1.avro", {"a": "int"}, [{"a": 1}])
    write_avro(tmp_path / "2.avro", {"b": "string", "a": "double"}, [{"a": 1.5, "b": "x"}])
    write_avro(tmp_path / "3.avro", {"a": "int"}, [])
    assert read(tmp_path).columns == {"a": [1, 1.5], "b": [None, "x"]}


def test_avro_values_that_do_not_fit_their_logical_types(tmp_path):
    columns = {
        "day": (logical("int", "date"), [0, 3_000_000], ["1970-01-01", "10183-09-21"]),
        "clock": (logical("int", "time-millis"), [1000, 90_000_000], ["00:00:01", "90000000"]),
        "at": (logical("long", "timestamp-millis"), [0, 2**63 - 1], ["1970-01-01 00:00:00+00:00", str(2**63 - 1)]),
        "price": (logical("bytes", "decimal", precision=2, scale=1), [b"\xff", b"\x30\x39"], ["-0.1", "1234.5"]),
        "unknown": (logical("long", "date"), [1, 2], ["1", "2"]),
        "either": (["string", logical("int", "date")], ["x", 1], ["x", "1970-01-02"]),
        "fine": (logical("int", "time-millis"), [0, 1], ["00:00:00", "00:00:00.001"]),
    }
    fields, stored, wanted = ({name: parts[at] for name, parts in columns.items()} for at in range(3))
    rows = [{name: values[row] for name, values in stored.items()} for row in (0, 1)]
    path = write_avro(tmp_path / "t.avro", fields, rows)
    assert read(path, "text").columns == wanted
    checks = [rc.in_range(name, at_most=date(2030, 1, 1)) for name in ("day", "at")]
    assert [check.failed for check in rc.check(path, checks).checks] == [1, 1]


def test_an_avro_type_inside_and_outside_text(tmp_path):
    def event(name):
        return {"type": "record", "name": name, "fields": [{"name": "on", "type": logical("int", "date")}]}

    fields = {"a": event("A"), "a or": ["string", "A"], "b or": ["string", event("B")], "b": "B"}
    seen = read(write_avro(tmp_path / "t.avro", fields, [{name: {"on": DAY} for name in fields}]))
    assert list(seen.columns.values()) == [[{"on": DAY}], *[['{"on": "2026-03-04"}']] * 2, [{"on": DAY}]]


def test_orc(tmp_path):
    columns = {"n": [1, None], "d": [Decimal("1.25"), None], "at": [MOMENT, None], "l": [[{"x": "a"}], []]}
    (tmp_path / "day=2026-03-04").mkdir()
    orc.write_table(pa.table(columns), tmp_path / "day=2026-03-04/000000_0")
    assert read(tmp_path).columns == columns | {"day": [DAY, DAY]}


def test_a_union_in_orc_is_text(tmp_path):
    with open(tmp_path / "t.orc", "wb") as file, pyorc.Writer(file, "struct<u:uniontype<int,string>>") as writer:
        writer.writerows([(1,), ("x",)])
    assert read(tmp_path).columns == {"u": ["1", "x"]}


def test_xlsx(tmp_path):
    rows = [
        ["Sales for March"],
        [],
        ["zip", "n", "price", "day", "at", "ok"],
        ["02134", 1, 1.234, DAY, MOMENT, True],
        [],
        ["10001", "#DIV/0!", 0.00001, None, DAY, False],
    ]
    path = write_book(tmp_path / "t.xlsx", Sales=rows, Other=[["a"], [1], [None], [2]], Blank=[])
    assert read(path).columns == {
        "zip": ["02134", "10001"],
        "n": ["1", "#DIV/0!"],
        "price": [Decimal("1.234"), Decimal("0.00001")],
        "day": [DAY, None],
        "at": [MOMENT, datetime(2026, 3, 4)],
        "ok": [True, False],
    }
    assert read(path, sheet="other").columns == {"a": [1, None, 2]}
    with pytest.raises(SourceError, match='Did you mean "Sales"'):
        read(path, sheet="Sale")
    with pytest.raises(SourceError, match=r"t\.xlsx is empty"):
        read(path, sheet="Blank")


@pytest.mark.parametrize(("name", "advice"), [("t.csv.bz2", "unpack it"), ("t.XLS", "save it as xlsx")])
def test_a_format_that_is_not_read_says_what_to_do(tmp_path, name, advice):
    (path := tmp_path / name).write_bytes(b"other bytes")
    with pytest.raises(SourceError, match=advice):
        read(path)


def changed_delta_table(folder):
    deltalake.write_deltalake(folder, pa.table({"n": [1, 2, 3], "shop": ["a b", "a b", "007"]}), partition_by=["shop"])
    deltalake.DeltaTable(folder).delete("n = 2")
    deltalake.write_deltalake(
        folder, pa.table({"n": [4], "shop": ["007"], "new": ["x"]}), mode="append", schema_mode="merge"
    )
    return [(1, "a b", None), (3, "007", None), (4, "007", "x")]


def test_delta_reads_what_its_log_names(tmp_path, monkeypatch):
    rows = changed_delta_table(tmp_path / "table")
    monkeypatch.chdir(tmp_path)
    for path in (tmp_path / "table", "table/"):
        assert sorted(zip(*read(path).columns.values(), strict=True)) == rows
    for path in (tmp_path, "table/shop=007", "table/*/*.parquet"):
        with pytest.raises(SourceError, match="Delta table"):
            read(path)


def test_delta_with_a_variant_in_a_list(tmp_path):
    five = {"metadata": b"\x01\x00\x00", "value": b"\x0c\x05"}
    variant = pa.struct([pa.field(name, pa.binary(), nullable=False) for name in five])
    pq.write_table(pa.table({"l": pa.array([[five, None]], pa.list_(variant))}), data := tmp_path / "a.parquet")
    type = {"type": "array", "elementType": "variant", "containsNull": True}
    schema = {"type": "struct", "fields": [{"name": "l", "type": type, "nullable": True, "metadata": {}}]}
    features = {"readerFeatures": ["variantType"], "writerFeatures": ["variantType"]}
    table = {"id": "1", "format": {"provider": "parquet", "options": {}}, "partitionColumns": [], "configuration": {}}
    file = {"path": data.name, "size": data.stat().st_size, "partitionValues": {}, "modificationTime": 0}
    log = [
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}},
        {"metaData": table | {"schemaString": json.dumps(schema)}},
        {"add": file | {"dataChange": True}},
    ]
    write(tmp_path / f"_delta_log/{0:020}.json", "\n".join(map(json.dumps, log)))
    assert read(tmp_path).columns == {"l": [[five, None]]}


def test_remote_delta(webhdfs):
    rows = changed_delta_table(webhdfs.folder / "table")
    assert sorted(zip(*read(f"{webhdfs.url}/table").columns.values(), strict=True)) == rows


@pytest.mark.parametrize("format", ["avro", "orc", "xlsx"])
@pytest.mark.parametrize("kept", [0, 0.1, 0.9])
def test_a_cut_off_file_is_named(tmp_path, format, kept):
    path = tmp_path / f"t.{format}"
    if format == "avro":
        write_avro(path, {"a": "long"}, [{"a": n} for n in range(500)])
    elif format == "orc":
        orc.write_table(pa.table({"a": range(500)}), path)
    else:
        write_book(path, Sheet=[["a"], [1]])
    write(path, path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(SourceError, match=f"t.{format} is {'cut off' if kept else 'empty'}"):
        read(path)
