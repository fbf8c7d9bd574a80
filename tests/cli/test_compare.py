import csv
import json
import sqlite3
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def files(cli):
    (cli.folder / "a.csv").write_text("id,name,amount\n1,Zoë,1.50\n2,<b>Bo</b>,2\n3,Cy,3\n")
    (cli.folder / "b.csv").write_text("id,name,amount\n1,ZoÃ«,1.5\n2,<b>Bo</b>,2\n")


@pytest.fixture
def shop(cli):
    """A database, and a lake in which `lines` has changed, `notes` is unreadable and `staff` is absent."""
    with sqlite3.connect(cli.folder / "shop.db") as database:
        database.executescript("""
            CREATE TABLE orders (id INTEGER PRIMARY KEY, secret TEXT); INSERT INTO orders VALUES (1, 'hush');
            CREATE TABLE lines (id INT, n INT, item TEXT, PRIMARY KEY (id, n)); INSERT INTO lines VALUES (1, 1, 'tea');
            CREATE TABLE log (line TEXT); INSERT INTO log VALUES ('x'), ('x');
            CREATE TABLE notes (id INT); CREATE TABLE staff (id INT);
        """)
    database.close()
    lake = {"orders": {"id": [1], "secret": ["hush"]}, "lines": {"id": [1], "n": [1], "item": ["tee"]}}
    for name, columns in (lake | {"log": {"line": ["x", "x"]}, "notes": {"id": [1]}}).items():
        (cli.folder / "lake" / name).mkdir(parents=True)
        pq.write_table(pa.table(columns), cli.folder / "lake" / name / "part.parquet")
    (cli.folder / "lake/notes/part.parquet").write_bytes(b"broken")
    return "sqlite:///shop.db"


def test_exit_statuses(cli, files):
    assert cli("compare", "a.csv", "a.csv").status == 0
    differing = cli("compare", "a.csv", "b.csv", "--key", "id")
    assert differing.status == 1
    assert "1 row is only in the source" in differing.out and "Likely cause: garbled accents" in differing.out
    assert 'id 1: "Zoë" → "ZoÃ«"' in differing.out
    assert cli("compare", "a.csv", "b.csv", "--ignore", "name", "--where", "id < 3").status == 0
    absent = cli("compare", "a.csv", "nowhere.csv")
    assert (absent.status, absent.out) == (2, "") and "nowhere.csv" in absent.err
    assert cli("compare", "a.csv", "nowhere.csv", "--json").json["status"] == "error"


def test_the_document(cli, files):
    document = cli("compare", "a.csv", "b.csv", "--key", "id", "--json").json
    wanted = {"format": 1, "command": "compare", "status": "fail", "source_rows": 3, "target_rows": 2}
    wanted |= {"only_in_source": 1, "only_in_target": 0, "changed": 1, "columns": {"name": 1}}
    assert {key: document[key] for key in wanted} == wanted


def test_reports_and_failed_rows(cli, files):
    reports = [word for end in ("html", "md", "ipynb", "csv", "xml", "json") for word in ("--report", f"r.{end}")]
    assert cli("compare", "b.csv", "a.csv", "--failed-rows", "rows.csv", *reports).status == 1
    assert "only in the target" in (cli.folder / "r.html").read_text()
    assert "<failure" in (cli.folder / "r.xml").read_text()
    assert json.loads((cli.folder / "r.json").read_text())["only_in_target"] == 2
    with open(cli.folder / "rows.csv") as rows:
        assert sorted((row["_difference"], row["id"]) for row in csv.DictReader(rows)) == [
            ("only_in_source", "1"),
            ("only_in_target", "1"),
            ("only_in_target", "3"),
        ]
    assert cli("compare", "a.csv", "nowhere.csv", "--failed-rows", "rows.csv").status == 2
    assert not (cli.folder / "rows.csv").exists()


@pytest.mark.parametrize("flag", ["--failed-rows", "--report"])
def test_no_output_replaces_an_input(cli, files, flag):
    before = (cli.folder / "b.csv").read_text()
    assert cli("compare", "a.csv", "b.csv", flag, "b.csv").status == 2
    assert (cli.folder / "b.csv").read_text() == before


def test_options_for_one_side(cli):
    (cli.folder / "a.csv").write_text("at\n2026-03-01 12:00:00\n")
    (cli.folder / "b.csv").write_text("at\n2026-03-01 13:00:00\n")
    assert cli("compare", "a.csv", "b.csv", "--timezone", "Europe/Oslo").status == 1
    assert cli("compare", "a.csv", "b.csv", "--target-option", "timezone=Europe/Oslo").status == 0


def test_a_whole_replication(cli, shop):
    outputs = "--report", "r.html", "--failed-rows", "{table}.csv"
    ran = cli("compare", shop, "lake/{table}", "--tables", "*", "--private", "secret", "--json", *outputs)
    tables = {table["name"]: table for table in ran.json["tables"]}
    statuses = {"lines": "fail", "log": "pass", "notes": "error", "orders": "pass", "staff": "fail"}
    assert (ran.status, {name: table["status"] for name, table in tables.items()}) == (2, statuses)
    assert (tables["lines"]["key"], tables["lines"]["columns"]) == (["id", "n"], {"item": 1})
    assert "tee" in (cli.folder / "lines.csv").read_text() and "tee" in (cli.folder / "r.html").read_text()
    summary = cli("compare", shop, "lake/{table}", "--tables", "l*,orders")
    assert summary.status == 1 and "3 tables: 1 failed and 2 passed" in summary.out


def test_a_misspelt_private_column_hides_the_values_of_every_table(cli, shop):
    assert "tee" not in cli("compare", shop, "lake/{table}", "--tables", "l*", "--private", "itme", "--json").out


def test_tables_between_databases_and_between_folders(cli, shop, files):
    assert cli("compare", shop, shop, "--tables", "o*,l*").status == 0
    found = cli("compare", "lake/{table}", shop, "--tables", "[lo]*", "--key", "id", "--json").json["tables"]
    assert [(table["name"], table["key"]) for table in found] == [("lines", ["id"]), ("log", []), ("orders", ["id"])]
    assert len(cli("compare", "{table}.csv", "{table}.csv", "--tables", "*", "--json").json["tables"]) == 2


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["lake", "--tables", "*"], "{table}"),
        (["lake/{table}", "--tables", "x*"], "no table"),
        (["lake/{table}", "--tables", "*", "--failed-rows", "rows.csv"], "{table}"),
    ],
)
def test_refusals_of_tables(cli, shop, args, message):
    ran = cli("compare", shop, *args)
    assert ran.status == 2 and message in ran.err


@pytest.mark.server
@pytest.mark.parametrize("server", ["postgres", "mariadb"])
def test_one_cent_is_found_in_a_copy_of_a_database(cli, request, server):
    amounts = [Decimal("10.50"), Decimal("99999999999999.99")]
    table = pa.table({"id": [1, 2], "amount": amounts, "paid": [True, False], "name": ["é ", None]})
    url = request.getfixturevalue(server).load("compared", table, primary_key=["id"]).rpartition("#")[0]
    pq.write_table(table, cli.folder / "compared.parquet")
    assert cli("compare", url, "{table}.parquet", "--tables", "compared").status == 0
    changed = table.set_column(1, "amount", pa.array([amounts[0], amounts[1] - Decimal("0.01")]))
    pq.write_table(changed, cli.folder / "compared.parquet")
    ran = cli("compare", url, "compared.parquet", "--table", "compared", "--key", "id")
    assert ran.status == 1 and "99999999999999.99 → 99999999999999.98" in ran.out


@pytest.mark.server
def test_one_cent_is_found_among_the_customers_over_jdbc(cli, mariadb, customers):
    table = pq.read_table(customers)
    mariadb.load("customers_compared", table)
    source = f"{mariadb.jdbc_url}#customers_compared"
    assert cli("compare", source, customers, "--key", "customerNumber").status == 0
    rows = table.to_pylist()
    rows[40]["creditLimit"] += Decimal("0.01")
    pq.write_table(pa.Table.from_pylist(rows, table.schema), cli.folder / "copy.parquet")
    found = cli("compare", source, "copy.parquet", "--key", "customerNumber", "--json").json
    assert (found["status"], found["changed"], found["columns"]) == ("fail", 1, {"creditLimit": 1})
