"""The keys and NOT NULL columns that a database declares."""

from contextlib import closing

import pytest

from rowcall.sources.databases import connect
from rowcall.sources.databases.address import address_of
from rowcall.sources.databases.catalog import Key
from rowcall.sources.source import Source

TABLES = [
    "DROP TABLE IF EXISTS kept_lines",
    "DROP TABLE IF EXISTS kept_orders",
    "CREATE TABLE kept_orders (a int NOT NULL, b int NOT NULL, code int UNIQUE, PRIMARY KEY (b, a))",
    "CREATE TABLE kept_lines (n int NOT NULL, x int, y int, FOREIGN KEY (y, x) REFERENCES kept_orders (b, a))",
]
DECLARED = {
    "kept_lines": ({Key("FOREIGN KEY", ("y", "x"), (None, "kept_orders"), ("b", "a"))}, ["n"]),
    "kept_orders": ({Key("PRIMARY KEY", ("b", "a")), Key("UNIQUE", ("code",))}, ["a", "b"]),
}


def declared(url, **login):
    with closing(connect(address_of(Source(url=url, **login)))) as database:
        tables = {name: (None, name) for name in database.table_names() if name.startswith("kept")}
        return {name: (set(database.keys(table)), database.not_null(table)) for name, table in tables.items()}


def test_each_client(database):
    database.run(*TABLES)
    assert declared(database.url) == DECLARED


def test_the_standard_queries(duckdb_file):
    duckdb_file.run(*TABLES, "CREATE VIEW kept_view AS SELECT 1")
    assert declared(duckdb_file.url) == DECLARED


def test_the_right_to_read_is_enough(server):
    user = f"CREATE USER browser {'PASSWORD' if server.scheme == 'postgresql' else 'IDENTIFIED BY'} 'pass-word'"
    server.run(*TABLES, user, *(f"GRANT SELECT ON {name} TO browser" for name in DECLARED))
    assert declared(server.url, user="browser", password="pass-word") == DECLARED


def test_sqlite_leaves_out_what_is_no_key_of_columns(sqlite):
    sqlite.run(
        "CREATE TABLE kept (id integer PRIMARY KEY, parent REFERENCES kept, name)",
        "CREATE UNIQUE INDEX some ON kept (name) WHERE parent IS NULL",
        "CREATE UNIQUE INDEX computed ON kept (parent, lower(name))",
    )
    keys = {Key("PRIMARY KEY", ("id",)), Key("FOREIGN KEY", ("parent",), (None, "kept"), ("id",))}
    assert declared(sqlite.url) == {"kept": (keys, [])}


@pytest.mark.server
def test_a_primary_key_of_clickhouse_is_not_unique(clickhouse):
    clickhouse.run("CREATE TABLE kept (a Int8, b LowCardinality(Nullable(String))) ENGINE = MergeTree PRIMARY KEY a")
    assert declared(clickhouse.url) == {"kept": (set(), ["a"])}
