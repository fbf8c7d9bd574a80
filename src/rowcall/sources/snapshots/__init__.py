"""Delta and Iceberg tables. Each format's library says which Parquet files hold a table's rows, and reads none of them.

The libraries get no credentials. They read logs and manifests through `sources.storage`, so they work on every storage
that rowcall has. The exception is a table of an Iceberg catalog, whose settings say how to reach its files.
"""

from collections.abc import Sequence
from importlib import import_module

from rowcall.base.errors import require
from rowcall.sources.snapshots.base import Snapshot
from rowcall.sources.source import Source
from rowcall.sources.storage import File

_LIBRARIES = {"delta": "deltalake", "iceberg": "pyiceberg"}


def load_snapshot(source: Source, listed: Sequence[File], scratch: str) -> Snapshot:
    """The version of the table that the source asks for. `listed` has at least the files of its log."""
    format = source.format or ""
    require(_LIBRARIES[format], format)
    snapshot: Snapshot = import_module(f"{__name__}.{format}").load(source, listed, scratch)
    return snapshot
