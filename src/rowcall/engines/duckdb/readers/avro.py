"""Avro files. A union of several types is a column of text, unless they are all integers or all floats.

Values are read as they are stored. fastavro would rewrite those of logical types, and stop at one that Python cannot
hold, so it is given the schema without them. A field with a value that does not fit its logical type is text.
"""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple
from uuid import UUID

import fastavro
import pyarrow as pa

from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.readers.arrow_types import as_text
from rowcall.engines.duckdb.readers.parquet_copy import parquet_copy
from rowcall.engines.duckdb.readers.via_parquet import Copy, read_through_parquet
from rowcall.plan.table import Table
from rowcall.sources.formats import avro_header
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
    ("int", "time-millis"): pa.time32("ms"),
    ("long", "time-micros"): pa.time64("us"),
    **{("long", f"timestamp-{name}"): pa.timestamp(unit, "UTC") for name, unit in _UNITS.items()},
    **{("long", f"local-timestamp-{name}"): pa.timestamp(unit) for name, unit in _UNITS.items()},
}
_IN_A_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}
_AS_TEXT = "rowcall-text"  # a logical type of our own, whose values fastavro hands to `_logical_text`


class _Type(NamedTuple):
    arrow: Any
    convert: Callable[[Any], Any] | None = None  # for values that Arrow does not take as fastavro gives them

    def of(self, value: Any) -> Any:
        return self.convert(value) if self.convert and value is not None else value


class _OutOfRange(Exception):
    """A value does not fit its logical type. The argument is that type's number within the schema."""


class _AfterHeader(io.RawIOBase):
    """The rest of an open file, behind another header."""

    def __init__(self, header: bytes, rest: Any) -> None:
        self._header, self._rest = io.BytesIO(header), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._header.readinto(buffer) or int(self._rest.readinto(buffer))


def read(engine: DuckDBBase, source: Source, files: Sequence[File]) -> Table:
    return read_through_parquet(engine, source, files, "Avro", _copy)


def _copy(engine: DuckDBBase, opened: Any) -> Copy:
    header, out_of_range = avro_header.read_header(opened), set[int]()
    start = opened.tell()
    while True:
        type, schema = _Types(out_of_range).of(json.loads(header["meta"]["avro.schema"]))
        stored = io.BytesIO()
        metadata = header["meta"] | {"avro.schema": json.dumps(schema).encode()}
        fastavro.schemaless_writer(stored, avro_header.HEADER, header | {"meta": metadata})
        opened.seek(start)
        records = fastavro.reader(io.BufferedReader(_AfterHeader(stored.getvalue(), opened)))
        try:
            return Copy(parquet_copy(engine, *_batches(records, type)), avro_header.described(header["meta"]))
        except _OutOfRange as error:
            out_of_range.add(error.args[0])


def _batches(reader: Any, type: _Type) -> tuple[Any, Iterator[Any]]:
    records: Iterator[Any] = map(type.of, reader) if type.convert else iter(reader)
    if not pa.types.is_struct(type.arrow):
        type, records = _Type(pa.struct([("value", type.arrow)])), ({"value": value} for value in records)
    size = max(_BATCH_VALUES // type.arrow.num_fields, 100)
    batches = iter(lambda: [record or {} for record in islice(records, size)], [])
    return pa.schema(type.arrow), (pa.RecordBatch.from_struct_array(pa.array(rows, type.arrow)) for rows in batches)


_TEXT = _Type(pa.string(), as_text)


class _Types:
    """Works out the types of a schema, and the schema to give fastavro, which has no logical types but `_AS_TEXT`."""

    def __init__(self, out_of_range: set[int]) -> None:
        self._out_of_range, self._logical_types = out_of_range, 0
        self._definitions: dict[str, tuple[Any, str]] = {}  # each named type, and the namespace around it
        # A named type is defined twice if it is used both inside text and outside it.
        self._named: dict[tuple[str, bool], tuple[_Type, str]] = {}

    def of(self, schema: Any, namespace: str = "", in_text: bool = False) -> tuple[_Type, Any]:
        """`in_text` says that the schema is inside a union that is read as text."""
        if isinstance(schema, list):
            in_text |= len([branch for branch in schema if branch != "null"]) > 1
            branches = [self.of(branch, namespace, in_text) for branch in schema]
            return _union([type for type, _ in branches]), [stored for _, stored in branches]
        if isinstance(schema, str):
            if schema in _PRIMITIVES:
                return _Type(_PRIMITIVES[schema]), schema
            name = next(each for each in (f"{namespace}.{schema}", schema, f".{schema}") if each in self._definitions)
            is_inside_itself = self._named.get((name, False), (None,))[0] is _TEXT
            type, stored = self._defined(*self._definitions[name], in_text or is_inside_itself)
            return _TEXT if is_inside_itself else type, stored
        if schema["type"] in ("array", "map"):
            key = "items" if schema["type"] == "array" else "values"
            item, stored = self.of(schema[key], namespace, in_text)
            return _collection(schema["type"], item), {"type": schema["type"], key: stored}
        if schema["type"] in ("record", "error", "enum", "fixed"):
            return self._defined(schema, namespace, in_text)
        stored = dict(schema)
        logical = self._logical(stored, in_text)
        return (logical, stored) if logical else self.of(schema["type"], namespace, in_text)

    def _defined(self, schema: Any, outer_namespace: str, in_text: bool) -> tuple[_Type, Any]:
        prefix, _, name = schema["name"].rpartition(".")
        namespace = prefix or schema.get("namespace", outer_namespace) or ""
        key = f"{namespace}.{name}", in_text
        if key in self._named:
            return self._named[key]
        self._definitions[key[0]] = schema, outer_namespace
        alias = f"type{len(self._named)}"
        stored = schema | {"name": alias, "namespace": "", "aliases": []}
        self._named[key] = _TEXT, alias  # a record that contains itself is text there
        if "fields" in schema:
            fields = {field["name"]: self.of(field["type"], namespace, in_text) for field in schema["fields"]}
            stored["fields"] = [{"name": field, "type": inner} for field, (_, inner) in fields.items()]
            result = _record({field: type for field, (type, _) in fields.items()})
        else:
            result = self._logical(stored, in_text) or _Type(_PRIMITIVES[schema["type"]])
        self._named[key] = result, alias
        return result, stored

    def _logical(self, schema: dict[str, Any], in_text: bool) -> _Type | None:
        """Removes the logical type from the `schema` and returns it. None if there is none, or it is ignored."""
        key = str(schema["type"]), str(schema.pop("logicalType", ""))
        digits, scale = schema.get("precision", 0), schema.get("scale", 0)
        is_decimal = key in (("bytes", "decimal"), ("fixed", "decimal"))
        is_decimal &= isinstance(digits, int) and isinstance(scale, int) and 0 <= scale <= digits > 0
        is_uuid = key == ("fixed", "uuid") and schema["size"] == 16
        if not (is_decimal or key in _LOGICAL or (is_uuid and in_text)):
            return None
        number = self._logical_types = self._logical_types + 1
        if in_text or number in self._out_of_range or (is_decimal and digits > 38):
            schema.update(logicalType=_AS_TEXT, stands_for=key[1])
            return _Type(pa.string())

        def checked(value: int, allowed: range) -> int:
            if value not in allowed:
                raise _OutOfRange(number)
            return value

        if is_decimal:
            allowed = range(1 - 10**digits, 10**digits)
            return _Type(pa.decimal128(digits, scale), lambda data: _decimal(checked(_signed(data), allowed), scale))
        arrow = _LOGICAL[key]
        if pa.types.is_time(arrow):
            allowed = range(86400 * _IN_A_SECOND[arrow.unit])
        elif getattr(arrow, "unit", "") == "ms":  # DuckDB holds it in 64 bits of microseconds
            allowed = range(-(9 * 10**15), 9 * 10**15)
        else:
            return _Type(arrow)
        return _Type(arrow, lambda value: checked(value, allowed))


def _signed(data: bytes) -> int:
    return int.from_bytes(data, "big", signed=True)


def _decimal(units: int, scale: int) -> Decimal:
    return Decimal(f"{units}E-{scale}")


def _logical_text(value: Any, schema: Any, _: Any = None) -> str:
    """A stored value as the text of its logical type. One that has no such text is the number that was stored."""
    if schema["stands_for"] == "decimal":
        return f"{_decimal(_signed(value), schema.get('scale', 0)):f}"
    if schema["stands_for"] == "uuid":
        return str(UUID(bytes=value))
    arrow = _LOGICAL[schema["type"], schema["stands_for"]]
    with suppress(OverflowError):
        if pa.types.is_date(arrow):
            return str(date(1970, 1, 1) + timedelta(days=value))
        moment = datetime(1970, 1, 1) + timedelta(microseconds=value * 10**6 // _IN_A_SECOND[arrow.unit])
        if pa.types.is_timestamp(arrow) and arrow.unit != "ns":
            return str(moment.replace(tzinfo=UTC if arrow.tz else None))
        if pa.types.is_time(arrow) and moment.date() == date(1970, 1, 1):
            return str(moment.time())
    return str(value)


fastavro.read.LOGICAL_READERS.update(
    {f"{type}-{_AS_TEXT}": _logical_text for type in ("int", "long", "bytes", "fixed")}
)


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
