"""How the files of an Iceberg table are reached: through rowcall's storage, or as its catalog says."""

import io
import re
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, BinaryIO

from rowcall.base.errors import MissingData, RowcallError, SourceError
from rowcall.base.secrets import redact
from rowcall.sources import storage
from rowcall.sources.source import Source
from rowcall.sources.storage import File
from rowcall.sources.storage.base import explained
from rowcall.sources.storage.remote import open_in_parts

_SYNC_MARKER = 16  # bytes. The same ones end the header of an Avro file, and each of its blocks


class TableFiles:
    """The part of PyIceberg's FileIO that planning uses. Its own would take longer to import than a check to run."""

    catalog_io: Any = None  # it has the credentials that the catalog was configured with, or has handed out
    moved: tuple[str, str] | None = None  # the folder that the table's paths start with, and where that is now

    def __init__(self, damaged: Callable[[str], SourceError]) -> None:
        self._damaged = damaged
        self._manifests: list[str] = []

    def path(self, location: str) -> str:
        """Where a file that the table names is."""
        location = _without_file_scheme(location)
        if self.moved and location.startswith(f"{(old := _without_file_scheme(self.moved[0]))}/"):
            return self.moved[1] + location.removeprefix(old)
        return location

    def open(self, path: str) -> BinaryIO:
        if self.catalog_io is None or storage.is_local(path):
            return storage.open_file(path)
        file = self.catalog_io.new_input(path)

        def fetch(offset: int, length: int) -> bytes:
            with file.open() as stream:
                stream.seek(offset)
                return bytes(stream.read(length))

        with explained("read", path):
            return open_in_parts(path, len(file), fetch)

    def find(self, path: str) -> list[File]:
        if self.catalog_io is None:
            return storage.find(path)
        file = self.catalog_io.new_input(path)
        return [File(path, len(file), 0)] if file.exists() else []

    def new_input(self, location: str) -> Any:
        """PyIceberg calls this for a manifest, or a list of them. It would take one that is cut off for a short one."""
        data = self._read(path := self.path(location))
        self._manifests.append(path)
        if not data.startswith(b"Obj\x01"):
            raise self._damaged(path)
        if data.find(data[-_SYNC_MARKER:]) >= len(data) - _SYNC_MARKER:
            self._refuse_if_damaged(path)
        return SimpleNamespace(location=location, open=lambda seekable=True: io.BytesIO(data))

    def refuse_damaged(self) -> None:
        for path in self._manifests:
            self._refuse_if_damaged(path)

    def _refuse_if_damaged(self, path: str) -> None:
        import fastavro

        data = self._read(path)
        try:
            list(fastavro.reader(io.BytesIO(data)))
        except Exception as error:  # on damaged bytes, it raises errors of every class
            raise self._damaged(path) from error

    def deleted_positions(self, delete_file: Any) -> dict[str, Any]:
        """For each data file that a deletion vector or a file of position deletes names, a NumPy array of its rows."""
        import pyarrow as pa
        import pyarrow.parquet as pq
        from pyiceberg.table.deletion_vector import deletion_vectors_from_puffin_file
        from pyiceberg.table.puffin import PuffinFile

        data = self._read(path := self.path(delete_file.file_path))
        try:
            if delete_file.file_format.value == "PUFFIN":
                vectors = deletion_vectors_from_puffin_file(PuffinFile(data))
                return {each.referenced_data_file: each.to_vector().to_numpy() for each in vectors}
            file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=["file_path"], page_checksum_verification=True)
            rows = file.read(["file_path", "pos"])
            paths, positions = rows["file_path"].unify_dictionaries().combine_chunks(), rows["pos"].to_numpy()
            order = paths.indices.to_numpy().argsort(kind="stable")
            starts = paths.indices.to_numpy()[order].searchsorted(range(len(paths.dictionary) + 1))
            return {
                name: positions[order[starts[n] : starts[n + 1]]] for n, name in enumerate(paths.dictionary.tolist())
            }
        except Exception as error:
            raise self._damaged(path) from error

    def _read(self, path: str) -> bytes:
        with self.open(path) as opened:
            return opened.read()


def table_of_catalog(source: Source) -> Any:
    """PyIceberg finds the catalog's settings in `.pyiceberg.yaml` and in the environment."""
    from pyiceberg.catalog import load_catalog
    from pyiceberg.exceptions import NoSuchNamespaceError, NoSuchTableError
    from pyiceberg.utils.config import Config

    if not source.table:
        raise SourceError(f'the catalog "{source.catalog}" needs a "table", such as sales.orders')
    settings = Config().get_catalog_config(source.catalog or "")
    if not settings:
        variable = f"PYICEBERG_CATALOG__{(source.catalog or '').upper().replace('-', '_')}__URI"
        raise SourceError(f'there is no catalog "{source.catalog}": describe it in .pyiceberg.yaml, or set {variable}')
    try:
        # Otherwise a SQL catalog would make its own tables in a database that lacks them.
        return load_catalog(source.catalog, **{"init_catalog_tables": "false", **settings}).load_table(source.table)
    except (NoSuchTableError, NoSuchNamespaceError) as error:
        raise MissingData(f'the catalog "{source.catalog}" has no table {source.table}') from error
    except RowcallError:
        raise
    except Exception as error:
        secrets = [str(value) for key, value in settings.items() if re.search("secret|token|credential|password", key)]
        cause = redact(str(error).strip().partition("\n")[0], secrets) or type(error).__name__
        raise SourceError(f"cannot read the Iceberg table {source}: {cause}") from None


def _without_file_scheme(location: str) -> str:
    return location[5:].removeprefix("//") if location.startswith("file:") else location
