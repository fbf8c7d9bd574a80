import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import rowcall as rc
from rowcall.sources import storage

TPCH = {
    "region": "r_regionkey int primary key, r_name char(25) not null, r_comment varchar(152)",
    "nation": "n_nationkey int primary key, n_name char(25) not null, n_regionkey int not null references region, "
    "n_comment varchar(152)",
    "part": "p_partkey int primary key, p_name varchar(55), p_mfgr char(25), p_brand char(10), p_type varchar(25), "
    "p_size int, p_container char(10), p_retailprice numeric(15,2), p_comment varchar(23)",
    "supplier": "s_suppkey int primary key, s_name char(25), s_address varchar(40), s_nationkey int references nation, "
    "s_phone char(15), s_acctbal numeric(15,2), s_comment varchar(101)",
    "partsupp": "ps_partkey int references part, ps_suppkey int references supplier, ps_availqty int, "
    "ps_supplycost numeric(15,2), ps_comment varchar(199), primary key (ps_partkey, ps_suppkey)",
    "customer": "c_custkey int primary key, c_name varchar(25), c_address varchar(40), c_nationkey int references "
    "nation, c_phone char(15), c_acctbal numeric(15,2), c_mktsegment char(10), c_comment varchar(117)",
    "orders": "o_orderkey bigint primary key, o_custkey int not null references customer, o_orderstatus char(1), "
    "o_totalprice numeric(15,2), o_orderdate date not null, o_orderpriority char(15), o_clerk char(15), "
    "o_shippriority int, o_comment varchar(79)",
    "lineitem": "l_orderkey bigint references orders, l_partkey int not null, l_suppkey int not null, "
    "l_linenumber int, l_quantity numeric(15,2), l_extendedprice numeric(15,2), l_discount numeric(15,2), "
    "l_tax numeric(15,2), l_returnflag char(1), l_linestatus char(1), l_shipdate date, l_commitdate date, "
    "l_receiptdate date, l_shipinstruct char(25), l_shipmode char(10), l_comment varchar(44), "
    "primary key (l_orderkey, l_linenumber), foreign key (l_partkey, l_suppkey) references partsupp",
}


def written():
    return {
        path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.suffix in (".yaml", ".json")
    }


def failures(ran):
    checks = ((suite["name"], check) for suite in ran.json["suites"] for check in suite["checks"])
    return {(name, check["name"]) for name, check in checks if check["status"] != "pass"}


@pytest.fixture
def tpch(postgres, tmp_path_factory):
    """A URL that leads to a schema with TPC-H's tables. Below this scale, the keys of partsupp would repeat."""
    folder = tmp_path_factory.mktemp("tpch")
    subprocess.run([Path(sys.executable).with_name("tpchgen-cli"), "csv", "-s", "0.01", "-o", folder], check=True)
    with closing(postgres.connect()) as connection:
        connection.execute("create schema init_tpch; set search_path = init_tpch")
        for name, columns in TPCH.items():
            connection.execute(f"create table {name} ({columns})")
            with connection.cursor().copy(f"copy {name} from stdin (format csv, header)") as copy:
                copy.write((folder / f"{name}.csv").read_bytes())
        yield f"{postgres.url}?options=-csearch_path%3Dinit_tpch", connection.execute
        connection.execute("drop schema init_tpch cascade")


@pytest.mark.server
def test_from_a_url_to_a_checked_warehouse(tpch, postgres, cli):
    (url, execute), env = tpch, {"ROWCALL_PASSWORD": postgres.password}
    started = cli("init", url, "--engine", "database")
    assert started.status == 0
    assert sorted(os.listdir("checks")) == sorted(f"{name}.yaml" for name in TPCH)
    assert "set ROWCALL_PASSWORD" in started.out
    suites = {name: Path(f"checks/{name}.yaml").read_text() for name in TPCH}
    assert {name for name, text in suites.items() if "date_column" in text} == {"orders", "lineitem"}
    assert max(len(text.splitlines()) for text in suites.values()) <= 40
    assert cli("check", env=env).status == 0
    assert cli("check", "--engine", "database", env=env).status == 0
    assert "8 tables had a suite already" in cli("init", url).out

    execute("alter table lineitem drop constraint lineitem_l_partkey_l_suppkey_fkey")
    execute("update lineitem set l_suppkey = l_suppkey + 1 where l_orderkey = 1 and l_linenumber = 1")
    ran = cli("check", "--json", env=env)
    assert (ran.status, failures(ran)) == (1, {("lineitem", "references(l_partkey, l_suppkey)")})

    execute("alter table orders drop constraint orders_pkey cascade; insert into orders select * from orders limit 1")
    ran = cli("check", "--select", "orders", "--json", env=env)
    assert (ran.status, failures(ran)) == (1, {("orders", "primary_key(o_orderkey)")})
    assert not [path for path, content in written().items() if postgres.password.encode() in content]


@pytest.mark.server
def test_each_way_to_give_a_password(postgres, cli):
    postgres.run("create table if not exists init_login (id int primary key)")
    bare = postgres.url.replace(f":{postgres.password}", "")
    for index, source in enumerate(
        [[postgres.jdbc_url], [f"{bare}?password={postgres.password}"], [bare, "--password", postgres.password]]
    ):
        os.mkdir(folder := cli.folder / str(index))
        os.chdir(folder)
        assert cli("init", *source, "--tables", "init_login").status == 0
        assert "password: '${ROWCALL_PASSWORD}'" in Path("rowcall.yaml").read_text()
        assert cli("check", env={"ROWCALL_PASSWORD": postgres.password}).status == 0
        assert not any(postgres.password.encode() in content for content in written().values())
    postgres.run("drop table init_login")


def test_run_again_it_adds_only_new_tables(project, cli):
    shutil.move("checks/orders.yaml", "checks/sales.yaml")
    before = written()
    assert cli("init", "sqlite:///shop.db").status == 0
    assert written().keys() - before.keys() == {Path("checks/customers.yaml")}
    project.write("checks/customers.yaml", "half: [edited")
    project.sql('create table "../Sales" (id int); create table Sales (id int)')
    before = written()
    assert cli("init", "shop").status == 0
    assert written().items() >= before.items()
    assert {path.name for path in written().keys() - before.keys()} == {"_._Sales.yaml", "shop_Sales.yaml"}


def test_a_folder_of_tables_joins_the_project(project, cli):
    project.write("rowcall.yaml", "# ours\r\nconnections:  # two\r\n    shop: sqlite:///shop.db\r\n")
    project.write("raw/orders.csv", "id;n\n1;2\n2;3\n")
    project.write("raw/notes/README.md", "no table")
    project.write("raw/damaged.parquet", "no table")
    ran = cli("init", "raw")
    assert ran.status == 2
    assert "damaged got no suite" in ran.err
    assert (
        Path("rowcall.yaml").read_bytes()
        == b"# ours\r\nconnections:  # two\r\n    raw: raw\r\n    shop: sqlite:///shop.db\r\n"
    )
    assert {each.name: each.status for each in rc.check_project().results} == dict.fromkeys(
        ["orders", "raw_orders", "visits"], "pass"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sqlite:///shop.db", "--tables", "ordrs*"], 'matches "ordrs*"'),
        (["sqlite:///shop.db#orders"], "no table named"),
        (["raw/visits"], "the parts of one table"),
        (["raw/visits/2026-03-01/part.csv"], "is one file"),
        (["nowhere"], "found no tables"),
    ],
)
def test_a_refusal_writes_nothing(project, cli, arguments, message):
    os.remove("rowcall.yaml")
    before = written()
    ran = cli("init", *arguments)
    assert (ran.status, written()) == (2, before)
    assert message in ran.err


def test_a_layout_that_cannot_be_added_to_is_left_alone(project, cli):
    project.write("rowcall.yaml", "connections: {shop: 'sqlite:///shop.db'}")
    before = written()
    assert 'add this under "connections" in rowcall.yaml, and run init again: raw: raw' in cli("init", "raw").err
    assert written() == before


def test_suggest_writes_the_declared_constraints(project):
    project.sql("insert into orders values (4, 99, 1)")  # SQLite does not enforce the foreign key
    suggestion = rc.suggest("sqlite:///shop.db#orders")
    assert "to: customers, to_columns: [id]" in suggestion.to_yaml()
    result = rc.check(suggestion)
    assert (result["primary_key(id)"].weight, result["references(customer_id)"].weight) == ("pass", "fail")
    (email,) = (each for each in rc.suggest("shop#customers").suite.checks if each.title == "not_null(email)")
    assert (email.severity, email.mostly) == ("error", None)


def test_profile_takes_tables(project, cli):
    ran = cli("profile", "shop", "--tables", "*,gone", "--json", "--report", "all.md")
    assert (ran.status, list(ran.json["errors"])) == (2, ["gone"])
    assert {each["name"]: each["rows"] for each in ran.json["tables"]} == {"customers": 2, "orders": 3}
    assert cli("profile", "raw", "--tables", "v*", "--report", "all.md").status == 0
    assert "visits" in Path("all.md").read_text()
    profiles = rc.profile_tables("shop", private="amount")
    assert (profiles["orders"]["amount"].hidden, profiles["customers"]["id"].hidden) == (True, False)


@pytest.mark.server
def test_a_remote_folder_of_tables(bucket, cli):
    for name in ("customers.csv", "orders/2026-03-01/a.csv", "orders/2026-03-02/a.csv"):
        with storage.writing(f"{bucket}/raw/{name}") as draft:
            Path(draft).write_text("id\n1\n")
    assert cli("init", f"{bucket}/raw/").status == 0
    Path("checks/days.yaml").write_text("data: raw/orders/{date}\nchecks: [references: {column: id, to: customers}]")
    summary = rc.check_project(date="2026-03-02")
    assert {each.name: (each.status, each.rows) for each in summary.results} == {
        "customers": ("pass", 1),
        "days": ("pass", 1),
        "orders": ("pass", 2),
    }
