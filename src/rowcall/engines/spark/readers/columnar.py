"""Parquet, ORC and Avro. Files with one schema share a scan, and the scans are joined by column name."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rowcall.base.errors import QueryError, SourceError
from rowcall.engines.spark.dialect import DIALECT, data_type
from rowcall.engines.spark.errors import explained
from rowcall.engines.spark.files import URI, Files, shown
from rowcall.engines.spark.readers.file_headers import HEADERS, VERIFY_CHECKSUMS, Header, too_fine_columns
from rowcall.engines.spark.table import UriFilesTable, in_our_type, precision_error, union
from rowcall.engines.spark.threads import in_parallel
from rowcall.plan import expr, types
from rowcall.plan.column_paths import folded
from rowcall.plan.table import Table
from rowcall.plan.types import DataType
from rowcall.sources.column_names import distinct_names
from rowcall.sources.formats.char_padding import char_units
from rowcall.sources.formats.stored_units import with_units
from rowcall.sources.storage import File
from rowcall.sources.type_widening import joined_fields, may_round

# The short name "avro" needs a further package, though this class is in every Spark from 4.
_FORMATS = {"avro": "org.apache.spark.sql.avro.AvroFileFormat"}


class _Value(NamedTuple):
    sql: str
    type: DataType


class _Scan(NamedTuple):
    view: str
    columns: dict[str, _Value]


def read(files: Files) -> Table:
    by_header: dict[Header, list[File]] = {}
    headers = in_parallel(files.engine.session, lambda file: _header(files, file), files.all)
    for file, header in zip(files.all, headers, strict=True):
        by_header.setdefault(header, []).append(file)
    scans = [_scan(files, group, header) for header, group in by_header.items()]
    fields, indexes = joined_fields([[(name, value.type) for name, value in scan.columns.items()] for scan in scans])
    by_index = [dict(zip(at, scan.columns.values(), strict=True)) for at, scan in zip(indexes, scans, strict=True)]
    queries = []
    for scan, own in zip(scans, by_index, strict=True):
        columns = (f"{_widened(files, own.get(i), *field)} AS c{i}, " for i, field in enumerate(fields))
        queries.append(f"SELECT {''.join(columns)}uri FROM {scan.view}")
    return UriFilesTable(files, files.engine.register(files.engine.frame(union(queries))), fields)


def _header(files: Files, file: File) -> Header:
    """The file's schema, by which files are grouped. Spark itself would use one file's schema for all."""
    if not file.size:
        raise SourceError(f"{shown(file)} is empty")
    if files.driver_reads:
        return HEADERS[files.format](file)
    if len(files.all) == 1 or files.format == "parquet":
        return Header(None)
    return Header(_frame(files, [file], Header("")).schema.json())


def _frame(files: Files, group: Sequence[File], header: Header) -> Any:
    reader = files.engine.session.read.format(_FORMATS.get(files.format, files.format))
    reader = reader.options(mergeSchema=header.schema is None, recursiveFileLookup=True, ignoreExtension=True)
    reader = reader.option(VERIFY_CHECKSUMS, True)
    if header.gregorian:
        reader = reader.option("orc.proleptic.gregorian.default", True)
    try:
        return files.load(reader, group)
    except (QueryError, SourceError) as error:
        if "find the data source" in str(error):
            raise SourceError("Spark 3.5 needs its spark-avro package: pass it with --jars") from error
        if "already exists" in str(error) and files.engine.make_case_sensitive():
            return _frame(files, group, header)
        raise SourceError(
            f"Spark cannot read {shown(group[0]) if len(group) == 1 else files.source}: {error}"
        ) from error


def _scan(files: Files, group: Sequence[File], header: Header) -> _Scan:
    nanoseconds = dict(header.nanoseconds)
    if nanoseconds:
        files.engine.lease.configure({"spark.sql.legacy.parquet.nanosAsLong": "true"})
    frame = _frame(files, group, header)
    fields = frame.schema.fields
    if nested := next((path for path in nanoseconds if path not in frame.columns), None):
        raise SourceError(f"Spark cannot read {nested} of {shown(group[0])}: it is nested, and in nanoseconds")
    metadata = "_metadata"
    while metadata in map(folded, frame.columns):  # as Spark renames it
        metadata = "_" + metadata
    with explained():
        frame = frame.selectExpr("*", URI.replace("_metadata", metadata))
        view = files.engine.register(frame.toDF(*(f"f{i}" for i in range(len(fields))), "uri"))
    header = header._replace(units=header.units + char_units([field.metadata for field in fields]))
    values = [
        _from_nanoseconds(f"f{i}", field.name, nanoseconds[field.name])
        if field.name in nanoseconds
        else _with_units(_value(f"f{i}", field.dataType, files.format), i, header)
        for i, field in enumerate(fields)
    ]
    finer = too_fine_columns(files.format, group, header)
    values = [
        value._replace(sql=precision_error(field.name, value.type)) if field.name in finer else value
        for field, value in zip(fields, values, strict=True)
    ]
    return _Scan(view, dict(zip(distinct_names([field.name for field in fields]), values, strict=True)))


def _value(column: str, native: Any, format: str) -> _Value:
    """Spark makes a struct of an Avro union of several types, where rowcall has text."""
    sql, type = in_our_type(column, native), data_type(native)
    if format == "avro" and type.fields and all(key == f"member{i}" for i, (key, _) in enumerate(type.fields)):
        members = (_converted(f"({sql}).{key}", inner, types.TEXT) for key, inner in type.fields)
        return _Value(f"coalesce({', '.join(members)})", types.TEXT)
    return _Value(sql, type)


def _with_units(value: _Value, position: int, header: Header) -> _Value:
    converted = with_units(expr.name(value.sql, value.type), position, header.units)
    return _Value(DIALECT.sql(converted), converted.type)


def _from_nanoseconds(column: str, name: str, zoned: bool) -> _Value:
    type = DataType("timestamp", zoned=zoned)
    error = precision_error(name, type)
    return _Value(f"CASE WHEN {column} % 1000 <> 0 THEN {error} ELSE timestamp_micros({column} DIV 1000) END", type)


def _widened(files: Files, value: _Value | None, name: str, wide: DataType) -> str:
    if value is None:
        return DIALECT.literal(None, wide)
    sql, own = value
    if wide.zoned and own.kind == "timestamp" and not own.zoned and (zone := files.source.zone_of(name)):
        return f"to_utc_timestamp({sql}, {DIALECT.string(zone)})"
    converted = _converted(sql, own, wide)
    if own == wide or not (may_round(own, wide) or wide.kind == "decimal"):
        return converted
    problem = DIALECT.string(f"{name} is {own} in some files and {wide} in others, and a value would be rounded")
    return f"CASE WHEN {_converted(converted, wide, own)} <=> {sql} THEN {converted} ELSE raise_error({problem}) END"


def _converted(sql: str, own: DataType, to: DataType, depth: int = 0) -> str:
    """A cast that matches the fields of structs by name."""
    if own == to:
        return sql
    if own.kind == to.kind == "struct":
        have = {folded(key): (f"({sql}).{DIALECT.quote(key)}", type) for key, type in own.fields}
        parts = (
            f"{DIALECT.string(key)}, {_converted(*have.get(folded(key), ('NULL', types.NULL)), type, depth)}"
            for key, type in to.fields
        )
        return f"CASE WHEN {sql} IS NOT NULL THEN named_struct({', '.join(parts)}) END"
    if own.kind == to.kind and own.element and to.element:
        item = _converted(f"v{depth}", own.element, to.element, depth + 1)
        sql = (
            f"transform_values({sql}, (k, v{depth}) -> {item})" if own.key else f"transform({sql}, v{depth} -> {item})"
        )
    return f"CAST({f'to_json({sql})' if own.is_nested and to.kind == 'text' else sql} AS {DIALECT.type_name(to)})"
