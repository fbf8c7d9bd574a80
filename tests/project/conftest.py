import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

PROJECT = """\
suites: checks
history: .rowcall
connections:
  shop: sqlite:///shop.db
  lake: raw
environments:
  dev: {connections: {shop: "sqlite:///dev.db"}}
"""
TABLES = """
create table customers (id integer primary key, email text not null);
create table orders (id integer primary key, customer_id integer references customers, amount real);
insert into customers values (1, 'a@example.com'), (2, 'b@example.com');
insert into orders values (1, 1, 10), (2, 2, 20), (3, 2, 30);
"""


class Folder:
    """The working folder of a small project."""

    def write(self, name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)

    def sql(self, script, database="shop.db"):
        with closing(sqlite3.connect(database)) as connection:
            connection.executescript(script)


@pytest.fixture
def project(cli, monkeypatch):
    monkeypatch.delenv("ROWCALL_ENV", raising=False)
    folder = Folder()
    folder.write("rowcall.yaml", PROJECT)
    folder.sql(TABLES)
    folder.sql(TABLES + "delete from orders where id > 1", "dev.db")
    folder.write("raw/visits/2026-03-01/part.csv", "id,customer_id\n1,1\n2,2\n")
    folder.write("checks/orders.yaml", "data: shop#orders\nchecks:\n  - primary_key: id\n")
    return folder
