import pytest

from rowcall.engines.duckdb.readers.snapshot_files import DataFiles
from tests.sources.snapshots.tables import Delta, Iceberg


@pytest.fixture(params=[Delta, Iceberg])
def create(request):
    return request.param


@pytest.fixture
def changing(create, tmp_path):
    """A table whose columns can be renamed, and whose rows can be deleted without writing their files anew."""
    if create is Iceberg:
        return Iceberg(tmp_path / "t")
    return Delta(tmp_path / "t", **{"delta.columnMapping.mode": "name", "delta.enableDeletionVectors": "true"})


@pytest.fixture
def opened(monkeypatch):
    """The data files that have been opened."""
    paths, start = set(), DataFiles.__init__

    def watched(self, engine, source, log, files):
        paths.update(file.path for file in files)
        start(self, engine, source, log, files)

    monkeypatch.setattr(DataFiles, "__init__", watched)
    return paths
