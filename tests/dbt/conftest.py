"""A small dbt project with a manifest that is written here, for the tests that need no dbt."""

import json
import os

import duckdb
import pytest

from tests.dbt.real_dbt import write


class Shop:
    def __init__(self, folder):
        self.folder = folder
        self.project = {"name": "shop", "profile": "shop"}
        self.outputs = {"dev": {"type": "duckdb", "path": "shop.duckdb", "schema": "main"}}
        self.metadata = {
            "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
            "project_name": "shop",
        }
        self.nodes, self.macros, self.sources = {}, {}, {}
        self.add("model", "orders", schema="main", relation_name='"shop"."main"."orders"')
        self.test("not_null", name="ids", column_name="id")
        folder.mkdir()
        with duckdb.connect(folder / "shop.duckdb") as connection:
            rows = "(1, 'a@example.com'), (1, 'a@example.com'), (null, null)"
            connection.execute(f"create table orders as from (values {rows}) t(id, email)")

    def add(self, resource_type, name, config=None, **keys):
        id = f"{resource_type}.shop.{name}"
        node = {"unique_id": id, "name": name, "resource_type": resource_type, "package_name": "shop"}
        self.nodes[id] = node | {"original_file_path": "models/schema.yml", "config": config or {}, **keys}
        return self.nodes[id]

    def test(self, generic, name, config=None, compiled=None, **arguments):
        package, _, generic = generic.rpartition(".")
        metadata = {"name": generic, "namespace": package or None, "kwargs": arguments}
        depends_on = {"nodes": ["model.shop.orders"], "macros": [self.macro(package or "dbt", f"test_{generic}")]}
        return self.add("test", name, config, test_metadata=metadata, depends_on=depends_on, compiled_code=compiled)

    def macro(self, package, name):
        self.macros[id := f"macro.{package}.{name}"] = {
            "name": name,
            "package_name": package,
            "depends_on": {"macros": []},
        }
        return id

    @property
    def manifest(self):
        return {"metadata": self.metadata, "nodes": self.nodes, "macros": self.macros, "sources": self.sources}

    def save(self, files=None):
        profiles = {"shop": {"target": "dev", "outputs": self.outputs}}
        own = {"dbt_project.yml": self.project, "profiles.yml": profiles, "models/schema.yml": "version: 2"}
        write(self.folder, own | {"target/manifest.json": json.dumps(self.manifest)} | (files or {}))
        return self.folder


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in [name for name in os.environ if name.startswith("DBT_")]:
        monkeypatch.delenv(name)
    return Shop(tmp_path / "shop")
