"""Writes Delta and Iceberg tables with their own libraries, and reads them back with those and with rowcall."""

import base64
import json
import os
import struct
import uuid
import zlib
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record
from pyroaring import BitMap64

from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.settings import EngineSettings
from rowcall.plan.query import every_column
from rowcall.sources import storage
from rowcall.sources.source import Source

SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "day": pa.date32(),
        "shop": pa.string(),
        "at": pa.timestamp("us", "UTC"),
        "amount": pa.decimal128(9, 2),
        "weight": pa.float64(),
        "buyer": pa.struct({"name": pa.string(), "age": pa.int32()}),
        "items": pa.list_(pa.struct({"sku": pa.string(), "n": pa.int32()})),
    }
)
SHOPS = ["north", "a b/%20=é", None, "007"]


def orders(day, count=8):
    """Rows of that day of March 2026. The last is in the day's last microsecond."""
    rows = [
        {
            "id": day * 100 + n,
            "day": date(2026, 3, day),
            "shop": SHOPS[n % 4],
            "at": datetime(2026, 3, day, *((23, 59, 59, 999999) if n == count - 1 else (n % 24,)), tzinfo=UTC),
            "amount": None if n == 5 else Decimal(day * 10 + n) / 4,
            "weight": n / 2,
            "buyer": None if n == 2 else {"name": f"b{n}", "age": 20 + n},
            "items": [{"sku": "x", "n": k} for k in range(n % 3)],
        }
        for n in range(count)
    ]
    return pa.Table.from_pylist(rows, SCHEMA)


def in_order(rows):
    """Rows as rowcall holds them, whose timestamps have no zone."""
    plain = [{k: v.replace(tzinfo=None) if isinstance(v, datetime) else v for k, v in row.items()} for row in rows]
    return sorted(plain, key=repr)


def rows_of(source, **options):
    with DuckDBEngine(EngineSettings()) as engine:
        table = engine.open(Source(**options).over(Source.from_option(source)))
        return in_order(engine.to_arrow(every_column(table)).rename_columns(table.names).to_pylist())


def upload(folder, location):
    for file in Path(folder).rglob("*"):
        if file.is_file():
            with storage.writing(f"{location}/{file.relative_to(folder)}") as draft:
                Path(draft).write_bytes(file.read_bytes())


class Delta:
    format = "delta"

    def __init__(self, path, partition_by=None, **configuration):
        self.path = str(path)
        self.options = {"AWS_ALLOW_HTTP": "true"} if self.path.startswith("s3:") else None
        deltalake.DeltaTable.create(
            self.path, SCHEMA, partition_by=partition_by, configuration=configuration, storage_options=self.options
        )

    @property
    def table(self):
        return deltalake.DeltaTable(self.path, storage_options=self.options)

    @property
    def version(self):
        return self.table.version()

    def append(self, rows):
        merge = "merge" if set(rows.column_names) - {field.name for field in self.table.schema().fields} else None
        deltalake.write_deltalake(self.table, rows, mode="append", schema_mode=merge)

    def delete(self, condition):
        self.table.delete(condition)

    def compact(self):
        self.table.optimize.compact()

    def rows(self, version=None):
        table = deltalake.DeltaTable(self.path, version=version, storage_options=self.options)
        return in_order(pa.RecordBatchReader.from_stream(table.scan()).read_all().to_pylist())

    def files(self):
        return sorted(self.table.file_uris())

    def actions(self, kind):
        commits = sorted(Path(self.path, "_delta_log").glob("*.json"))
        lines = (json.loads(line) for commit in commits for line in commit.read_text().splitlines())
        return [action[kind] for action in lines if kind in action]

    def commit(self, *actions):
        """For what deltalake reads but cannot write, as Delta's protocol describes it."""
        Path(self.path, f"_delta_log/{self.version + 1:020}.json").write_text("\n".join(map(json.dumps, actions)))

    def rename(self, **names):
        metadata = self.actions("metaData")[-1]
        schema = json.loads(
            metadata["schemaString"],
            object_hook=lambda each: each | {"name": names[each["name"]]} if each.get("name") in names else each,
        )
        self.commit({"metaData": metadata | {"schemaString": json.dumps(schema)}})

    def delete_positions(self, file, positions):
        add = [each for each in self.actions("add") if file.endswith(each["path"])][-1]
        data, name = struct.pack("<i", 1681511377) + BitMap64(positions).serialize(), uuid.uuid4()
        stored = b"\x01" + struct.pack(">i", len(data)) + data + struct.pack(">I", zlib.crc32(data))
        Path(self.path, f"deletion_vector_{name}.bin").write_bytes(stored)
        vector = {"storageType": "u", "pathOrInlineDv": _z85(name.bytes), "offset": 1}
        vector |= {"sizeInBytes": len(data), "cardinality": len(positions)}
        old = {key: add[key] for key in ("path", "dataChange", "deletionVector") if key in add}
        self.commit({"remove": old}, {"add": add | {"deletionVector": vector}})


def _z85(data):
    digits = "0123456789"
    letters = "abcdefghijklmnopqrstuvwxyz"
    theirs = digits + letters.upper() + letters + "!#$%&()*+-;<=>?@^_`{|}~"
    return (
        base64.b85encode(data)
        .decode()
        .translate(str.maketrans(theirs, digits + letters + letters.upper() + ".-:+=^!/*?&<>()[]{}@%$#"))
    )


class Iceberg:
    format = "iceberg"

    def __init__(self, path, partition_by=None, catalog=None, **properties):
        self.path = str(path)
        self.catalog = catalog or SqlCatalog("test", uri="sqlite:///:memory:", **s3_properties())
        self.catalog.create_namespace_if_not_exists("shop")
        self.table = self.catalog.create_table("shop.orders", SCHEMA, self.path or None, properties=properties)
        if partition_by:
            with self.table.update_spec() as spec:
                for column in partition_by:
                    spec.add_identity(column)

    @property
    def version(self):
        return self.table.current_snapshot().snapshot_id

    def append(self, rows, **options):
        if set(rows.column_names) - set(self.table.schema().column_names):
            with self.table.update_schema() as schema:
                schema.union_by_name(rows.schema)
        self.table.append(rows, **options)

    def delete(self, condition):
        self.table.delete(condition)

    def compact(self):
        self.table.overwrite(self.table.scan().to_arrow())

    def rows(self, version=None):
        return in_order(self.table.scan(snapshot_id=version).to_arrow().to_pylist())

    def files(self):
        return sorted(task.file.file_path for task in self.table.scan().plan_files())

    def rename(self, **names):
        with self.table.update_schema() as schema:
            for path in self.table.schema().column_names:
                if (old := path.rpartition(".")[2]) in names:
                    schema.rename_column(path, names[old])

    def delete_positions(self, file, positions):
        """PyIceberg reads delete files, but writes none."""
        path = f"{self.path}/data/{uuid.uuid4()}-deletes.parquet"
        pq.write_table(pa.table({"file_path": [file] * len(positions), "pos": positions}), path)
        self.add_file(path, DataFileContent.POSITION_DELETES)

    def delete_by_vector(self, file, positions):
        data = bytes.fromhex("d1d33964") + BitMap64(positions).serialize()
        blob = struct.pack(">i", len(data)) + data + struct.pack(">I", zlib.crc32(data))
        about = {"type": "deletion-vector-v1", "fields": [], "snapshot-id": -1, "sequence-number": -1}
        about |= {"offset": 4, "length": len(blob), "properties": {"referenced-data-file": file}}
        footer = json.dumps({"blobs": [about]}).encode()
        path = f"{self.path}/data/{uuid.uuid4()}.puffin"
        Path(path).write_bytes(b"PFA1" + blob + b"PFA1" + footer + struct.pack("<ii", len(footer), 0) + b"PFA1")
        self.add_file(path, DataFileContent.POSITION_DELETES, FileFormat.PUFFIN)

    def add_file(self, path, content, format=FileFormat.PARQUET):
        facts = {"file_path": path, "file_format": format, "file_size_in_bytes": os.path.getsize(path)}
        file = DataFile.from_args(content=content, partition=Record(), record_count=1, **facts)
        file.spec_id = 0
        with self.table.transaction() as transaction, transaction.update_snapshot().fast_append() as snapshot:
            snapshot.append_data_file(file)


def s3_properties():
    """PyIceberg's names for the settings with which the `bucket` fixture points at MinIO."""
    names = {"endpoint": "ENDPOINT_URL", "region": "REGION", "access-key-id": "ACCESS_KEY_ID"}
    names["secret-access-key"] = "SECRET_ACCESS_KEY"
    return {f"s3.{key}": os.environ[f"AWS_{name}"] for key, name in names.items() if f"AWS_{name}" in os.environ}
