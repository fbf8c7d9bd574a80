"""Recognises the folders of table formats, whose files include deleted and uncommitted rows."""

import glob
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate, takewhile
from typing import NamedTuple

from rowcall.base.errors import SourceError
from rowcall.base.secrets import redact_url
from rowcall.sources import storage
from rowcall.sources.storage import File
from rowcall.sources.working_copies import for_each


class TableFormat(NamedTuple):
    marker: str  # what lies in the table's own folder, as a pattern
    refusal: str
    name: str = ""  # its `format`, if rowcall reads a whole table of it


_BY_SPARK = "Check it as a Spark frame, or as a table of Spark's catalog"
DELTA = TableFormat("_delta_log", "is a Delta table, whose log says which files count", "delta")
ICEBERG = TableFormat(
    "metadata/*.metadata.json*", "is an Iceberg table, whose metadata says which files count", "iceberg"
)
HUDI = TableFormat(".hoodie", f"is a Hudi table, which rowcall cannot read. {_BY_SPARK}")
STREAM = TableFormat("_spark_metadata", f"is a Spark stream's output, whose log says which files count. {_BY_SPARK}")
BY_NAME = {format.name: format for format in (DELTA, ICEBERG)}

_WITH_FOLDER = (DELTA, HUDI, STREAM)  # whose marker is a hidden folder
_MARKERS = {
    DELTA: re.compile(r"/_delta_log/"),
    ICEBERG: re.compile(r"/metadata/[^/]+\.metadata\.json(\.gz)?$"),
    HUDI: re.compile(r"/\.hoodie/"),
    STREAM: re.compile(r"/_spark_metadata/"),
}
# How each format names its data files. A table is looked for above the listed files only if some are named so.
_FILES = {
    DELTA: re.compile(r"\.parquet$"),
    ICEBERG: re.compile(r"\.(parquet|orc|avro)$"),
    HUDI: re.compile(r"\.(parquet|orc)$"),
    STREAM: re.compile(r"/part-[^/]*$|\.parquet$"),
}
_HUDI_FILE = re.compile(r"/\.hoodie_partition_metadata[^/]*$|_\d+-\d+-\d+_\d{3,17}\.\w+$")
_PARTITIONS = re.compile(r"(/[^/]*=[^/]*)+$")
_MOST_REMOTE_FOLDERS = 20

Exists = Callable[[str], bool]


class TableFolder(NamedTuple):
    folder: str
    format: TableFormat

    def refused(self, advice: str = ': give that path, and no "format"') -> SourceError:
        """The `advice` is for a format of which rowcall reads whole tables."""
        return SourceError(f"{redact_url(self.folder)} {self.format.refusal}{advice if self.format.name else ''}")


def table_around(
    location: str, listed: Sequence[File], absent: set[TableFolder] | None = None, exists: Exists | None = None
) -> TableFolder | None:
    """The table that the listed files belong to, if any. A file named alone, or one of a log, belongs to none.

    `absent` collects the tables that were not found, so that a backfill looks for each only once.
    `exists` is for a listing that Spark made, which leaves hidden folders out.
    """
    location = location.removeprefix("file://").rstrip("/")
    if not listed or listed[0].path == location or any(mark.search(f"/{location}/") for mark in _MARKERS.values()):
        return None
    if tables := _tables_among(listed):
        return None if os.path.basename(location) == "metadata" else tables[0]
    if not (formats := {format for format, names in _FILES.items() if any(names.search(file.path) for file in listed)}):
        return None
    is_whole = not (exists or glob.has_magic(location))  # the listing shows every marker below the location
    folders = {location} if is_whole else {file.path.rpartition("/")[0] for file in listed}
    if storage.is_local(location) and not exists:
        return _local_table_above(folders, formats)
    fixed = "/".join(takewhile(lambda part: not glob.has_magic(part), location.split("/")))
    roots = sorted({_PARTITIONS.sub("", folder) for folder in folders})
    if len(roots) > _MOST_REMOTE_FOLDERS:  # one more listing is cheaper than a request for each
        for table in [] if exists else _tables_among(storage.find(fixed)):
            if any(f"{root}/".startswith(f"{table.folder}/") for root in roots):
                return table
        roots = roots[:1]
    absent = set() if absent is None else absent
    if not exists:  # the folder that was listed anyway can be asked about all its markers at once
        inside = [] if is_whole else storage.folders(fixed)
        absent |= {TableFolder(fixed, format) for format in _WITH_FOLDER if format.marker not in inside}
    places = _likely_places([_PARTITIONS.sub("", fixed), *roots], listed)
    places = [place for place in places if place.format in formats and place not in absent]
    answers = for_each(lambda place: _is_there(place, exists or _exists), places, at_once=not exists)
    absent |= {place for place, is_there in zip(places, answers, strict=True) if not is_there}
    return next((place for place in places if place not in absent), None)


def _tables_among(listed: Sequence[File]) -> list[TableFolder]:
    """The innermost first. A Delta table may also be published as an Iceberg one, and then counts as Delta."""
    paths = [f"/{file.path}" for file in listed if "/_" in file.path or "/." in file.path or "metadata" in file.path]
    found = [
        TableFolder(path[1 : at.start()], format)
        for format, marker in _MARKERS.items()
        for path in paths
        if (at := marker.search(path))
    ]
    tables = [table for table in dict.fromkeys(found) if "/.hoodie/" not in table.folder]  # Hudi's index is a table too
    return sorted(tables, key=lambda table: -len(table.folder))


def _local_table_above(folders: set[str], formats: set[TableFormat]) -> TableFolder | None:
    """Asking the disk is cheap, so every folder on the way is tried."""
    paths = [os.path.realpath(min(folders)), *map(os.path.abspath, folders)]
    named = [format for format in _WITH_FOLDER if format in formats]
    for folder in sorted({each for path in paths for each in _down_to(path)}, reverse=True):
        for format in named:
            if os.access(f"{folder}/{format.marker}", os.F_OK):
                return TableFolder(folder, format)
        parent = folder.removesuffix("/data")
        if ICEBERG in formats and parent != folder and glob.glob(f"{glob.escape(parent)}/{ICEBERG.marker}"):
            return TableFolder(parent, ICEBERG)
    return None


def _likely_places(roots: Sequence[str], listed: Sequence[File]) -> list[TableFolder]:
    """Where each format would have its marker, going by how it lays its files out. Each place costs requests."""
    places = [TableFolder(root, format) for root in roots for format in _WITH_FOLDER]
    places += [TableFolder(each[:-5], ICEBERG) for root in roots for each in _down_to(root) if each.endswith("/data")]
    if hudi := next((file for file in listed if _HUDI_FILE.search(file.path)), None):
        places += [TableFolder(each, HUDI) for each in _down_to(hudi.path.rpartition("/")[0])]
    return [place for place in dict.fromkeys(places) if not re.fullmatch(r"\w+:/?", place.folder)]


def _down_to(folder: str) -> list[str]:
    return list(accumulate(folder.split("/"), "{}/{}".format))


def _exists(location: str) -> bool:
    return bool(storage.find(location))


def _is_there(place: TableFolder, exists: Exists) -> bool:
    """A user who may list only a part of a bucket must still be able to read that part."""
    with suppress(SourceError):
        return exists(f"{place.folder}/{place.format.marker}")
    return False
