"""A table of a REST catalog, whose files can be reached only with the catalog's own settings."""

import os

import pytest
import yaml
from pyiceberg.catalog import load_catalog

import rowcall as rc
from tests.servers import seaweedfs
from tests.servers.fixtures import _started
from tests.sources.snapshots.tables import Iceberg, orders, rows_of

pytestmark = [pytest.mark.heavy, pytest.mark.server]


@pytest.fixture(scope="module")
def settings():
    yield from _started(seaweedfs.rest_catalog())


def test_a_branch_is_checked_before_it_is_published(settings, cli, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    (config := cli.folder / ".pyiceberg.yaml").write_text(yaml.safe_dump({"catalog": {"lake": settings}}))
    table, source = Iceberg("", catalog=load_catalog("lake", **settings)), {"catalog": "lake", "table": "shop.orders"}
    table.append(orders(1, 30_000))  # large enough to be fetched in parts
    table.table.manage_snapshots().create_branch(table.version, "audit").commit()
    table.append(orders(1), branch="audit")
    assert rows_of(source) == table.rows()
    assert [rc.check(source, rc.unique("id"), branch=each).status for each in ("main", "audit")] == ["pass", "fail"]

    incremental = {"incremental": True, "history": cli.folder}
    assert rc.check(source, rc.unique("id"), **incremental).status == "pass"
    table.table.io.delete(file := table.files()[0])
    assert (
        f"{file} of the Iceberg table lake.shop.orders is missing"
        in rc.check(source, rc.unique("id"), **incremental).message
    )

    wrong = settings | {"client.secret-access-key": "wrong-secret"}
    config.write_text(yaml.safe_dump({"catalog": {"lake": wrong}}))
    result = rc.check(source, rc.unique("id"))
    assert (result.status, "wrong-secret" in result.to_json()) == ("error", False)
