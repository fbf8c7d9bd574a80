"""Avro files. A union of several types is a column of text, unless they are all integers or all floats."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import fastavro
import pyarrow as pa

from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.duckdb.readers.arrow import Batches, read_through_parquet
from rowcall.plan.table import Table
from rowcall.sources.source import Source
from rowcall.sources.storage import File

_BATCH_VALUES = 2**19

_PRIMITIVES = {
    "null": pa.null(), "boolean": pa.bool_(), "int": pa.int32(), "long": pa.int64(), "float": pa.float32(),
    "double": pa.float64(), "bytes": pa.binary(), "fixed": pa.binary(), "string": pa.string(), "enum": pa.string(),
}  # fmt: skip
_UNITS = {"millis": "ms", "micros": "us", "nanos": "ns"}
_LOGICAL = {
    ("int", "date"): pa.date32(),
    ("int", "time-millis"): pa.time64("us"),
    ("long", "time-micros"): pa.time64("us"),
    **{("long", f"timestamp-{name}"): pa.timestamp(unit, "UTC") for name, unit in _UNITS.items()},
    **{("long", f"local-timestamp-{name}"): pa.timestamp(unit) for name, unit in _UNITS.items()},
}


class _Type(NamedTuple):
    arrow: Any
    convert: Callable[[Any], Any] | None = None  # for values that Arrow does not take as fastavro gives them

    def of(self, value: Any) -> Any:
        return self.convert(value) if self.convert and value is not None else value


def read(engine: DuckDBEngine, source: Source, files: Sequence[File]) -> Table:
    return read_through_parquet(engine, source, files, "Avro", _batches)


def _batches(opened: Any) -> Batches:
    reader = fastavro.reader(opened)
    type = _type(json.loads(reader.metadata["avro.schema"]), {}, "")
    records: Iterator[Any] = map(type.of, reader) if type.convert else iter(reader)
    if not pa.types.is_struct(type.arrow):
        type, records = _Type(pa.struct([("value", type.arrow)])), ({"value": value} for value in records)
    size = max(_BATCH_VALUES // type.arrow.num_fields, 100)
    batches = iter(lambda: [record or {} for record in islice(records, size)], [])
    return pa.schema(type.arrow), (pa.RecordBatch.from_struct_array(pa.array(rows, type.arrow)) for rows in batches)


def _text(value: Any) -> str:
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False, default=_text)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


_TEXT = _Type(pa.string(), _text)


def _type(schema: Any, named: dict[str, _Type], namespace: str) -> _Type:
    if isinstance(schema, list):
        return _union([_type(branch, named, namespace) for branch in schema])
    if isinstance(schema, str):
        if schema in _PRIMITIVES:
            return _Type(_PRIMITIVES[schema])
        return named.get(f"{namespace}.{schema}") or named.get(schema) or named[f".{schema}"]
    if schema["type"] in ("array", "map"):
        return _collection(schema["type"], _type(schema.get("items") or schema["values"], named, namespace))
    if schema["type"] not in ("record", "error", "enum", "fixed"):
        return _logical(schema) or _type(schema["type"], named, namespace)
    own, _, name = schema["name"].rpartition(".")
    namespace = own or schema.get("namespace", namespace) or ""
    named[f"{namespace}.{name}"] = _TEXT  # what a record is inside itself
    if "fields" in schema:
        found = _record({field["name"]: _type(field["type"], named, namespace) for field in schema["fields"]})
    else:
        found = _logical(schema) or _Type(_PRIMITIVES[schema["type"]])
    named[f"{namespace}.{name}"] = found
    return found


def _logical(schema: dict[str, Any]) -> _Type | None:
    match schema["type"], schema.get("logicalType"):
        case "bytes" | "fixed", "decimal" if schema["precision"] <= 38:
            return _Type(pa.decimal128(schema["precision"], schema.get("scale", 0)))
        case ("bytes" | "fixed", "decimal") | ("string", "uuid"):
            return _TEXT
        case str(), str() as key if (schema["type"], key) in _LOGICAL:
            return _Type(_LOGICAL[schema["type"], key])
    return None


def _union(branches: Sequence[_Type]) -> _Type:
    kept = [branch for branch in branches if branch.arrow != pa.null()] or branches
    kinds = {branch.arrow for branch in kept}
    if len(kept) == 1:
        return kept[0]
    if kinds <= {pa.int32(), pa.int64()}:
        return _Type(pa.int64())
    return _Type(pa.float64()) if kinds <= {pa.int32(), pa.float32(), pa.float64()} else _TEXT


def _collection(kind: str, item: _Type) -> _Type:
    if kind == "array":
        return _Type(pa.list_(item.arrow), (lambda items: list(map(item.of, items))) if item.convert else None)
    convert = (lambda items: {key: item.of(value) for key, value in items.items()}) if item.convert else None
    return _Type(pa.map_(pa.string(), item.arrow), convert)


def _record(fields: dict[str, _Type]) -> _Type:
    if not fields:
        return _TEXT
    changed = {name: type for name, type in fields.items() if type.convert}
    convert = (lambda row: row | {name: type.of(row[name]) for name, type in changed.items()}) if changed else None
    return _Type(pa.struct([(name, type.arrow) for name, type in fields.items()]), convert)
