"""Delta and Iceberg tables, through the format's package for Spark.

Where the driver can read the table's log, it chooses the version. So the result can name it, and each query sees it.
"""

from importlib.util import find_spec
from typing import Any

from rowcall.base.documents import Document
from rowcall.base.errors import RowcallError, SourceError
from rowcall.engines.spark.base import SparkBase
from rowcall.engines.spark.dialect import DIALECT
from rowcall.engines.spark.files import Files, address, loaded
from rowcall.engines.spark.readers.file_headers import VERIFY_CHECKSUMS
from rowcall.engines.spark.table import FrameTable
from rowcall.plan.table import Table
from rowcall.sources import storage
from rowcall.sources.files import FileSet
from rowcall.sources.snapshots import load_snapshot
from rowcall.sources.snapshots.base import moment
from rowcall.sources.snapshots.logs import DeltaLog, newest_metadata
from rowcall.sources.source import Source


def read(files: Files) -> Table:
    engine, source = files.engine, files.source.replace(format=files.format)
    name = engine.snapshots.get(source.snapshot_key()) or _chosen_by_driver(files, source)
    reader = engine.session.read.format(files.format)
    if name.get("version") is None:
        reader = reader.options(**_time_travel(source))
    elif source.branch and not source.as_of:  # by its name, a branch has the table's present columns
        reader = reader.option("versionAsOf", source.branch)
    elif files.format == "delta" or source.names_version:  # a metadata file has one current snapshot
        reader = reader.option("versionAsOf", name["version"])
    location = source.path if files.format == "delta" else name["metadata_file"]
    engine.snapshots[source.snapshot_key()] = name
    try:
        return FrameTable(engine, loaded(reader, [address(location or "")]))
    except RowcallError as error:
        if "find the data source" not in str(error):
            raise
    return _without_package(files, source)


def read_from_catalog(engine: SparkBase, source: Source) -> Table:
    """A catalog that Spark does not know is asked through PyIceberg."""
    if source.catalog and not engine.session.conf.get(f"spark.sql.catalog.{source.catalog}", None):
        return read(Files(engine, source, FileSet("iceberg", []), driver_reads=True))
    table = ".".join(filter(None, [source.catalog and DIALECT.quote(source.catalog), source.table]))
    # Unlike an option of the reader, this is an error for a table that has no versions.
    words = {"versionAsOf": "VERSION AS OF", "timestampAsOf": "TIMESTAMP AS OF"}
    clause = "".join(f" {words[key]} {DIALECT.string(value)}" for key, value in _time_travel(source).items())
    frame = engine.session.sql(f"SELECT * FROM IDENTIFIER({DIALECT.string(table)}){clause}")
    engine.snapshots[source.snapshot_key()] = {}
    return FrameTable(engine, frame)


def _chosen_by_driver(files: Files, source: Source) -> Document:
    """The snapshot's name, as far as the driver can find it."""
    if files.format == "delta":
        log = DeltaLog(source, files.all)
        return log.name_of(log.chosen_version()) if files.driver_reads else {}
    if source.catalog or (files.driver_reads and find_spec("pyiceberg")):
        return load_snapshot(source, files.all, "").name
    return {"format": "iceberg", "metadata_file": newest_metadata(source, files.all)}


def _time_travel(source: Source) -> dict[str, str]:
    if not source.as_of_time:
        return {"versionAsOf": name} if (name := source.version or source.branch) else {}
    if source.branch:
        raise SourceError(f'Spark cannot read the branch of {source} as of a time: give "version" in their place')
    return {"timestampAsOf": moment(source.as_of_time)}


def _without_package(files: Files, source: Source) -> Table:
    """A local Delta table that is only a list of Parquet files is read as those. The driver reads any small table."""
    needed = f"Spark needs its {files.format.title()} package to read {source}: see --jars and --conf"
    if not (files.driver_reads and find_spec("deltalake" if files.format == "delta" else "pyiceberg")):
        raise SourceError(needed)
    if files.format == "delta" and storage.is_local(source.path or "") and (frame := _as_parquet(files, source)):
        return FrameTable(files.engine, frame)
    from rowcall.engines.spark.readers.via_driver import DriverTable

    try:
        return DriverTable(files.engine, source)
    except SourceError as error:
        raise SourceError(f"{needed}. Without it, {error}") from error


def _as_parquet(files: Files, source: Source) -> Any:
    from pyspark.sql.types import StructType

    from rowcall.sources.snapshots.delta import DeltaSnapshot

    log = DeltaSnapshot(source, files.all, "")
    in_folders = all(f"/{log.fields[at].name}=" in file.path for file in log.files for at in file.constants)
    if not (log.is_plain_parquet and in_folders):
        return None
    schema = StructType.fromJson(log.spark_schema)
    if not log.files:
        return files.engine.session.createDataFrame([], schema)
    reader = files.engine.session.read.format("parquet").schema(schema).option(VERIFY_CHECKSUMS, True)
    reader = reader.option("basePath", address(source.path or ""))
    return files.load(reader, log.locate(log.files)).select(*map(DIALECT.quote, schema.names))
