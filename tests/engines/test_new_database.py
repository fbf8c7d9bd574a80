"""A new database is one folder under `engines`, and a new spelling is all it takes to run more on its server."""

import sqlite3
import sys
from contextlib import closing

import pytest

import rowcall as rc
from rowcall import engines
from rowcall.sources import vendors
from rowcall.sources.databases import table_names
from rowcall.sources.databases.address import address_of
from rowcall.sources.source import Source
from rowcall.tracking.connections import connection_of

VENDOR = """
from rowcall.sources.database_urls import parse_url
from rowcall.sources.vendors import Vendor

VENDORS = [
    Vendor(
        "tiny",
        aliases=("tinydb",),
        client=f"{__name__}.database:Tiny",
        port=7,
        jdbc_parsers={"tiny": lambda rest: parse_url(f"tiny:{rest}")},
    )
]
"""
CLIENT = """
import sqlite3

from rowcall.plan import types
from rowcall.plan.server import PORTABLE, ServerDialect
from rowcall.sources.databases.base import Database, Field, csv_batches

COPIED = []


class TinyDialect(ServerDialect):
    name, spellings = "tiny", dict(PORTABLE)


class Tiny(Database):
    '''Every column holds whole numbers.'''

    dialect = TinyDialect()

    def open(self):
        self.connection = sqlite3.connect(self.address.options["file"])

    def close(self):
        self.connection.close()

    def rows(self, sql):
        return self.connection.execute(sql).fetchall()

    def table_names(self, schema=None, views=False):
        return [name for (name,) in self.rows("SELECT name FROM sqlite_master")]

    def primary_key(self, table):
        return []

    def fields(self, relation):
        described = self.connection.execute(f"SELECT * FROM {relation.sql} LIMIT 0").description
        return [Field(column[0], types.BIGINT) for column in described]

    def batches(self, relation, fields, clauses=""):
        line = " || ',' || ".join(f"coalesce({self.quote(field.name)}, '')" for field in fields)
        rows = self.rows(f"SELECT {line} FROM {relation.sql} {clauses}")
        COPIED.append(len(rows))
        return csv_batches(f"{text}\\n".encode() for (text,) in rows)
"""


@pytest.fixture
def url(tmp_path, monkeypatch):
    (tmp_path / "tiny").mkdir()
    (tmp_path / "tiny" / "__init__.py").write_text(VENDOR)
    (tmp_path / "tiny" / "database.py").write_text(CLIENT)
    monkeypatch.setattr(engines, "__path__", [*engines.__path__, str(tmp_path)])
    with closing(sqlite3.connect(tmp_path / "shop")) as shop:
        shop.executescript("CREATE TABLE t (id, amount); INSERT INTO t VALUES (1, 5), (2, NULL), (2, 9)")
    yield f"tiny://localhost:7/shop?file={tmp_path}/shop"
    vendors._find.cache_clear()
    for name in ("rowcall.engines.tiny", "rowcall.engines.tiny.database"):
        sys.modules.pop(name, None)


def client():
    return sys.modules["rowcall.engines.tiny.database"]


@pytest.mark.parametrize("scheme", ["tiny", "tinydb", "jdbc:tiny"])
def test_a_table_is_checked(url, scheme):
    url = url.replace("tiny", scheme, 1)
    checks = [rc.row_count(equals=3), rc.not_null("amount"), rc.unique("id"), rc.sum("amount", equals=14)]
    assert [each.status for each in rc.check(f"{url}#t", checks).checks] == ["pass", "fail", "fail", "pass"]
    assert table_names(Source(url=url)) == ["t"]
    assert connection_of(Source(url=url), "history") == "tiny://localhost/shop"


def test_it_is_among_the_known_jdbc_names(url):
    with pytest.raises(rc.RowcallError, match=r"sqlserver,? (or )?tiny"):
        address_of(Source(url="jdbc:other://h"))


def test_its_server_counts(url):
    assert rc.check(f"{url}#t", [rc.row_count(equals=3), rc.null_count("amount", equals=1)]).status == "pass"
    assert client().COPIED == []


def test_a_new_spelling_spares_the_copy(url):
    checks = [rc.max("amount", equals=9)]
    assert rc.check(f"{url}#t", checks).status == "pass"
    assert client().COPIED == [3]
    client().TinyDialect.kinds = frozenset({"integer"})
    client().TinyDialect.spellings |= {"only": "CASE WHEN {1} THEN {0} END", "max": "max({0})"}
    assert rc.check(f"{url}#t", checks).status == "pass"
    assert client().COPIED == [3]
