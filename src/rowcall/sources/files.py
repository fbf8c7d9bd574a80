"""The data files of a source, and their format."""

import re
from typing import NamedTuple

from rowcall.base.errors import MissingData, SourceError
from rowcall.base.words import listing
from rowcall.sources import storage
from rowcall.sources.source import Source
from rowcall.sources.storage import File

_FORMATS = {
    "csv": "csv", "tsv": "csv", "txt": "csv", "json": "json", "jsonl": "json", "ndjson": "json",
    "parquet": "parquet", "pq": "parquet", "avro": "avro", "orc": "orc", "xlsx": "xlsx", "delta": "delta",
}  # fmt: skip


class FileSet(NamedTuple):
    format: str
    files: list[File]


def data_files(source: Source) -> FileSet:
    """Raises MissingData when there are none."""
    path = source.path or ""
    files = list(source.files) if source.files is not None else [f for f in storage.find(path) if is_data(f, path)]
    if not files:
        raise MissingData(f"there is no data at {source}")
    formats = {_FORMATS[source.format]} if source.format else {_format_of(file.path) for file in files}
    if None in formats or len(formats) > 1:
        odd = listing(sorted(filter(None, formats))) if None not in formats else "files of unknown format"
        raise SourceError(f'{source} holds {odd}: set "format", or narrow the path')
    return FileSet(str(formats.pop()), files)


def is_data(file: File, location: str) -> bool:
    """False for what lies in or under a marker or hidden name, such as `_SUCCESS`, unless the location spells it out."""
    spelt = set(location.split("/"))
    return not any(part.startswith(("_", ".")) and "=" not in part for part in set(file.path.split("/")) - spelt)


def _format_of(path: str) -> str | None:
    name = re.sub(r"\.(gz|gzip|zst|zstd)$", "", path.lower())
    return _FORMATS.get(name.rpartition(".")[2])
