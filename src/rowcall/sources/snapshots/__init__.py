"""Delta and Iceberg tables. Each format's library says which Parquet files hold a table's rows, and reads none of them.

The libraries get no credentials. They read logs and manifests through `sources.storage`, so they work on every storage
that rowcall has. The exception is a table of an Iceberg catalog, whose settings say how to reach its files.
"""

import sys
import threading
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

from rowcall.base.errors import require
from rowcall.sources.snapshots.base import Snapshot
from rowcall.sources.source import Source
from rowcall.sources.storage import File

_LIBRARIES = {"delta": "deltalake", "iceberg": "pyiceberg"}
# PyIceberg imports these to parse row filters and its configuration file. They take an eighth of its time to import.
_SELDOM_USED = {"delta": (), "iceberg": ("pyiceberg.expressions.parser", "strictyaml")}
_importing = threading.Lock()


def load_snapshot(source: Source, listed: Sequence[File], scratch: str) -> Snapshot:
    """The version of the table that the source asks for. `listed` has at least the files of its log."""
    format = source.format or ""
    require(_LIBRARIES[format], format)
    snapshot: Snapshot = _reader_of(format).load(source, listed, scratch)
    return snapshot


def _reader_of(format: str) -> ModuleType:
    """The library gets a stand-in for each module that it seldom uses, which imports the real one when it is."""
    with _importing:
        stand_ins = {name: ModuleType(name) for name in _SELDOM_USED[format] if name not in sys.modules}
        for name, stand_in in stand_ins.items():
            if package := name.rpartition(".")[0]:
                import_module(package)
            vars(stand_in)["__getattr__"] = partial(_from_real_module, stand_in)
            sys.modules[name] = stand_in
        try:
            return import_module(f"{__name__}.{format}")
        finally:
            for stand_in in stand_ins.values():
                _withdraw(stand_in)


def _from_real_module(stand_in: ModuleType, attribute: str) -> Any:
    _withdraw(stand_in)
    return getattr(import_module(stand_in.__name__), attribute)


def _withdraw(stand_in: ModuleType) -> None:
    if sys.modules.get(stand_in.__name__) is stand_in:
        sys.modules.pop(stand_in.__name__, None)
