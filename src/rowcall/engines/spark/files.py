"""A source's files, under the names that Spark knows them by."""

import os
import posixpath
import re
from collections.abc import Sequence
from functools import partial
from typing import Any
from urllib.parse import unquote

from rowcall.base.errors import MissingData, QueryError, RowcallError, SourceError
from rowcall.base.secrets import redact_url
from rowcall.engines.spark.base import SparkBase
from rowcall.engines.spark.dialect import DIALECT
from rowcall.engines.spark.errors import explained
from rowcall.sources import storage
from rowcall.sources.files import FileSet, data_files, is_data, whole_table_format
from rowcall.sources.source import Source
from rowcall.sources.storage import File
from rowcall.sources.table_formats import BY_NAME, table_around
from rowcall.sources.versions import Listing, listing_of

URI = "_metadata.file_path"
_AUTHORITY = r"^[A-Za-z][\w+.-]*:(//[^/]*)?(?=/)"
# A cluster keeps its logins to GCS and Azure in its connectors' settings, which the driver's own clients cannot see.
_DRIVER_SCHEMES = set(storage.SCHEMES) - {"gs", *storage.AZURE_SCHEMES}


class Files:
    """`driver_reads` says that the driver can open them without Spark."""

    def __init__(self, engine: SparkBase, source: Source, found: FileSet, driver_reads: bool) -> None:
        self.engine, self.source, self.driver_reads = engine, source, driver_reads
        self.format, self.all = found

    def load(self, reader: Any, files: Sequence[File]) -> Any:
        """The frame of exactly those files, from a DataFrameReader."""
        for file in files:
            if (name := storage.file_name(file.path)).startswith(("_", ".")) or name.endswith("._COPYING_"):
                raise SourceError(f"Spark skips files with names like {name}: rename it")
        return loaded(reader, [glob_escaped(address(file.path)) for file in files])

    def path_sql(self, uri: str) -> str:
        """The SQL that turns a file's URI into its `File.path`."""
        paths = [file.path for file in self.all]
        if len(paths) == 1:
            return DIALECT.string(paths[0])
        shared = os.path.commonprefix(paths).rpartition("/")  # noqa: RUF071 (URLs too; cut back to a folder)
        folder = shared[0] + shared[1]
        start = len(posixpath.normpath(re.sub(_AUTHORITY, "", address(folder + "x"))))
        path = unquoted(f"regexp_replace({uri}, {DIALECT.string(_AUTHORITY)}, '')")
        return f"concat({DIALECT.string(folder)}, substring({path}, {start}))"

    def folder_sql(self, uri: str, key: str) -> str:
        """The SQL for the value in the file's `key=value` folder."""
        folders = (folder for file in self.all for folder in file.path.split("/")[:-1])
        encoded_key = next(name for folder in folders if unquote(name := folder.partition("=")[0]) == key)
        pattern = DIALECT.string(rf"(?s).*/\Q{encoded_key}\E=([^/]*)/")
        value = unquoted(f"regexp_extract({unquoted(uri)}, {pattern}, 1)")
        return f"nullif(nullif({value}, ''), '__HIVE_DEFAULT_PARTITION__')"


def files_of(engine: SparkBase, source: Source) -> Files:
    """If the driver cannot list the files, Spark tries, since it has the cluster's file systems and credentials."""
    path = source.path or ""
    scheme, mark, _ = path.lower().partition("://")
    is_known_scheme = scheme in _DRIVER_SCHEMES if mark else not path.startswith("dbfs:/")
    problem: RowcallError = MissingData(f"there is no data at {source}")
    if is_known_scheme:
        try:
            found = data_files(source)
            if not found.is_table:
                engine.listings[source] = listing_of(source, found.files)
            return Files(engine, source, found, driver_reads=True)
        except RowcallError as error:
            if source.files is not None or _can_list(path):
                raise
            problem = error
    try:
        listed = source.files or tuple(file for file in _listed_by_spark(engine, path) if is_data(file, path))
    except (QueryError, SourceError) as error:
        if "Path does not exist" in str(error):
            raise MissingData(f"there is no data at {source}") from error
        raise (problem if is_known_scheme else SourceError(f"cannot read {source}: {error}")) from error
    if not listed:
        raise MissingData(f"there is no data at {source}")
    if source.format not in BY_NAME and (table := table_around(path, listed, exists=partial(_exists, engine))):
        source = source.replace(format=whole_table_format(source, table))
    found = data_files(source.replace(files=listed))
    if not found.is_table:
        engine.listings[source] = Listing(found.files, partial(_listed_by_spark, engine, path))
    return Files(engine, source, found, driver_reads=False)


def address(location: str) -> str:
    """A local path is made absolute and says that it is local, or Spark would look for it on the cluster's storage."""
    if re.match(_AUTHORITY, location) and not location.startswith("file://"):
        return location
    return "file:" + os.path.abspath(location.removeprefix("file://"))


def glob_escaped(address: str) -> str:
    """Spark treats every path as a glob pattern."""
    return re.sub(r"[{}\[\]*?\\]", r"\\\g<0>", address)


def loaded(reader: Any, addresses: Sequence[str]) -> Any:
    """Hadoop itself knows S3 only as `s3a`; some clusters add `s3`."""
    try:
        with explained():
            frame = reader.load(list(addresses))
            frame.schema  # noqa: B018 (over Connect, nothing is read until now)
            return frame
    except RowcallError as error:
        if not re.search(r'No FileSystem for scheme:? "?s3n?\b', str(error)):
            raise
    return loaded(reader, [re.sub("(?i)^s3n?:", "s3a:", each) for each in addresses])


def unquoted(sql: str) -> str:
    """As `urllib.parse.unquote`."""
    return f"url_decode(replace(regexp_replace({sql}, '%(?![0-9A-Fa-f]{{2}})', '%25'), '+', '%2B'))"


def _can_list(path: str) -> bool:
    try:
        return bool(storage.find(path)) or (storage.is_local(path) and not path.startswith("/"))
    except RowcallError:
        return storage.is_local(path)


def _listed_by_spark(engine: SparkBase, path: str) -> list[File]:
    reader = engine.session.read.format("binaryFile").option("recursiveFileLookup", "true")
    with explained():
        rows = loaded(reader, [path]).selectExpr(URI, "length", "unix_micros(modificationTime)").collect()
    return sorted(File(unquote(uri), size, micros * 1000) for uri, size, micros in rows)


def _exists(engine: SparkBase, pattern: str) -> bool:
    try:
        loaded(engine.session.read.format("binaryFile"), [pattern])
    except RowcallError:
        return False
    return True


def shown(file: File) -> str:
    return redact_url(file.path)
