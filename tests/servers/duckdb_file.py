"""A DuckDB file, with the interface of the test servers."""

from contextlib import closing

import duckdb

from tests.servers.databases import Database


class DuckDBFile(Database):
    """The text that it loads has a collation that ignores case and accents."""

    scheme = "duckdb"

    def __init__(self, path):
        self.path = path

    @property
    def url(self):
        return f"duckdb:///{self.path}"

    def connect(self):
        return duckdb.connect(self.path, config={"autoinstall_known_extensions": False, "threads": 1})

    def load(self, name, table, primary_key=()):
        with closing(self.connect()) as connection:
            rows = connection.from_arrow(table)
            types = [f"{type}{' COLLATE NOCASE.NOACCENT' * (type.id == 'varchar')}" for type in rows.types]
            columns = [f"{self.quote(name)} {type}" for name, type in zip(table.column_names, types, strict=True)]
            columns += [f"PRIMARY KEY ({', '.join(map(self.quote, primary_key))})"] if primary_key else []
            connection.execute(f"CREATE OR REPLACE TABLE {self.quote(name)} ({', '.join(columns)})")
            rows.query("loaded", f"INSERT INTO {self.quote(name)} FROM loaded")
        return f"{self.url}#{name}"
