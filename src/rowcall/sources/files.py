"""The data files of a source, and their format."""

import re
from pathlib import Path
from typing import NamedTuple

from rowcall.base.errors import MissingData, SourceError
from rowcall.base.secrets import redact_url
from rowcall.base.wording import listing
from rowcall.sources import storage
from rowcall.sources.source import Source
from rowcall.sources.storage import File
from rowcall.sources.table_formats import BY_NAME, TableFolder, table_around

_FORMATS = {
    **dict.fromkeys(("csv", "tsv", "tab", "txt", "psv", "dat", "tbl"), "csv"),
    **dict.fromkeys(("json", "jsonl", "ndjson"), "json"),
    **dict.fromkeys(("parquet", "parq", "pq"), "parquet"),
    **dict.fromkeys(("xlsx", "xlsm"), "xlsx"),
    **{name: name for name in ("avro", "orc")},
}
_SIGNATURES = {b"PAR1": "parquet", b"ORC": "orc", b"Obj\x01": "avro"}
_UNREADABLE = {
    **dict.fromkeys(("zip", "bz2", "xz", "7z", "tar"), "is packed in a way that rowcall does not read: unpack it"),
    **dict.fromkeys(("xls", "xlsb", "ods"), "is a kind of workbook that rowcall does not read: save it as xlsx"),
}

# Spark and Hive write one of these for a task that had no rows.
_PART = re.compile(r"part-(?:[mr]-)?\d{5}.*|\d{6}_\d+.*")


class FileSet(NamedTuple):
    format: str
    files: list[File]  # of a Delta or Iceberg table, at least those of its log, which says which others count

    @property
    def is_table(self) -> bool:
        """A Delta or Iceberg table never rewrites a file, and is read as of one entry in its log."""
        return self.format in BY_NAME


def data_files(source: Source, no_tables: set[TableFolder] | None = None) -> FileSet:
    """Raises MissingData when there are none. `no_tables` caches the folders that are known not to be tables."""
    path = source.path or ""
    is_metadata = source.format in (None, "iceberg") and re.search(r"\.metadata\.json(\.gz)?$", path)
    if source.files is None and source.format in BY_NAME and not is_metadata:  # the log alone is quicker to list
        log = BY_NAME[source.format].marker.partition("/")[0]
        listed = storage.find(f"{path.rstrip('/')}/{log}") or storage.find(path)
    else:
        listed = list(source.files) if source.files is not None else storage.find(path)
    if listed and source.format in BY_NAME:
        return FileSet(source.format, listed)
    if is_metadata and len(listed) == 1 and _is_iceberg_metadata(listed[0]):
        return FileSet("iceberg", listed)
    if table := table_around(path, listed, no_tables) if source.files is None else None:
        return FileSet(whole_table_format(source, table), listed)
    files = listed if source.files is not None else [file for file in listed if is_data(file, path)]
    if not files:
        raise MissingData(f"there is no data at {source}")
    for file in files:
        if not file.size and storage.is_local(file.path) and Path(file.path).is_fifo():
            raise SourceError(f"{file.path} is a pipe, which can be read only once: save its data to a file first")
    files = [file for file in files if file.size or not _PART.fullmatch(storage.file_name(file.path))] or files
    if source.format:
        return FileSet(_FORMATS[source.format], files)
    by_name = {file.path.rpartition("/")[2]: file for file in reversed(files)}  # each folder may repeat the names
    named = {extension(file.path): file for file in by_name.values()}
    formats = {_FORMATS.get(suffix) or _format_within(file): file for suffix, file in named.items()}
    if len(formats) > 1:
        found = listing(f"{format} ({redact_url(file.path)})" for format, file in formats.items())
        raise SourceError(f'{source} holds {found}: narrow the path, or set "format"')
    return FileSet(next(iter(formats)), files)


def is_data(file: File, location: str) -> bool:
    """False for what lies in or under a marker or hidden name, such as `_SUCCESS`, unless the location names it."""
    if not (file.path.startswith(("_", ".")) or "/_" in file.path or "/." in file.path or "$" in file.path):
        return True
    parts = set(file.path.split("/")) - set(location.split("/"))
    return not any((p.startswith(("_", ".", "~$")) and "=" not in p) or p.endswith("_$folder$") for p in parts)


def has_data_extension(location: str) -> bool:
    return extension(location) in _FORMATS


def extension(location: str) -> str:
    """In lower case, and without that of any compression."""
    name = re.sub(r"\.(gz|gzip|zst|zstd)$", "", storage.file_name(location).lower())
    return name.rpartition(".")[2] if "." in name else ""


def whole_table_format(source: Source, table: TableFolder) -> str:
    """Refuses a part of a table. Its log is followed even where the format is said to be Parquet."""
    folder = (source.path or "").removeprefix("file://").rstrip("/")
    if table.folder != folder and table.format.name:
        advice = 'Give the table\'s own path, and choose rows with "where" or "date_column"'
        raise table.refused(f", so a part of it cannot be read alone. {advice}")
    if not table.format.name or source.format not in (None, "parquet"):
        raise table.refused()
    return table.format.name


def _is_iceberg_metadata(file: File) -> bool:
    """Other JSON may have such an ending too, as in `orders.metadata.json`."""
    return bool(re.fullmatch(r"(v\d+|\d+-[\da-f-]{36})(\.gz)?\.metadata\.json(\.gz)?", storage.file_name(file.path)))


def _format_within(file: File) -> str:
    with storage.open_file(file.path) as opened:
        start = opened.read(4)
    for signature, format in _SIGNATURES.items():
        if start.startswith(signature):
            return format
    why = _UNREADABLE.get(extension(file.path), 'is of no format that its name or first bytes show: set "format"')
    raise SourceError(f"{redact_url(file.path)} {why if start else 'is empty'}")
