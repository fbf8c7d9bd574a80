"""Each warehouse's client brings every value as it is, and is a good guest."""

import os
import signal
import socket
import threading
import time
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal as D
from unittest import mock

import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.base.errors import SourceError
from rowcall.plan.pushdown import fallbacks
from rowcall.sources import databases
from rowcall.sources.databases.address import address_of
from rowcall.sources.databases.base import StatementRefused
from rowcall.sources.databases.catalog import Key
from rowcall.sources.source import Source
from tests.engines.warehouses.conftest import MARKS, on
from tests.servers.relay import relay
from tests.sources.databases import test_values
from tests.sources.databases.test_values import AWKWARD

ALL = list(MARKS)
SLOW = {
    "trino": "SELECT max(l_comment) AS v FROM tpch.sf1000.lineitem",
    "impala": "SELECT max(hash(id)) AS v FROM range(1000000000000)",
}


def read(url, **options):
    """The types, and the values of each column, from a plain copy."""
    with mock.patch.object(fallbacks, "value_counts", return_value=None):
        return test_values.read(url, **options)


def connected(url, **options):
    return closing(databases.connect(address_of(Source.from_option({"url": url, **options}))))


@on(*ALL)
def test_values_arrive_as_they_are(warehouse):
    columns = {
        "i": [-(2**63), 2**63 - 1, None],
        "d": [D("12345678901234567890.10"), D("-0.01"), None],
        "f": [float("nan"), 0.1 + 0.2, None],
        "g": [float("-inf"), 5e-324, None],
        "day": [date(1, 1, 1), date(9999, 12, 31), None],
        "at": [datetime(2024, 1, 1, 1, 2, 3, 4), datetime(9999, 12, 31, 23, 59, 59, 999999), None],
        "b": [b"\xff\0", b"", None],
        "yes": [True, False, None],
    }
    zoned = [datetime(2024, 3, 31, 1, 30, tzinfo=UTC), None, None]
    types, values = read(warehouse.load("usual", pa.table(columns | {"zoned": zoned})))
    assert types[2:] == ["float", "float", "date", "timestamp", "binary", "boolean", "timestamp"]
    assert types[1] == "decimal(22,2)"
    values[0] = [value and int(value) for value in values[0]]  # Snowflake's integers are decimals
    assert repr(values) == repr([*columns.values(), [datetime(2024, 3, 31, 1, 30), None, None]])


@on(*ALL)
def test_awkward_text_and_names(warehouse):
    texts = [*AWKWARD, "it's", "${env:HOME}", "%s", "`"]
    name = "a \"b\" `c` 'd' ${e} %s"
    if warehouse.scheme in ("snowflake", "databricks"):  # their stand-ins cannot take all of it
        name = "a `c` %s"
    assert read(warehouse.load("awkward", pa.table({name: texts, "awkward": texts})))[1] == [texts, texts]
    with connected(warehouse.url) as database:
        texts.remove(None)
        assert list(database.rows(f"SELECT {', '.join(map(database.dialect.string, texts))}")[0]) == texts


@on("trino", "thrift", "databricks", "bigquery")
def test_nested_values_are_json(warehouse):
    table = pa.table({"tags": [["a"], []], "place": [{"city": "é", "zip": None}, None]})
    table = table.cast(table.schema.set(1, pa.field("place", pa.struct({"city": pa.string(), "zip": pa.int64()}))))
    assert read(warehouse.load("nested", table))[1] == [['["a"]', "[]"], ['{"city":"é","zip":null}', None]]


@on(*ALL)
def test_a_long_table_a_query_and_an_empty_table(warehouse):
    url = warehouse.load("numbers", pa.table({"q": range(1, 1202 if warehouse.scheme != "snowflake" else 12)}))
    values = read(url)[1][0]
    assert sorted(values) == list(range(1, len(values) + 1))
    assert len(values) in (11, 1201)
    assert read(warehouse.url, query="SELECT 2 AS q, 'a' AS t;")[1] == [[2], ["a"]]
    assert read(warehouse.load("nothing", pa.table({"q": pa.array([], pa.string())}))) == (["text"], [])


@on(*ALL)
def test_tables_are_found_and_listed(warehouse):
    warehouse.load("orders", pa.table({"id": [1]}))
    schema = {"trino": "memory.default", "snowflake": "dq.public", "bigquery": "shop.dq"}.get(
        warehouse.scheme, "default"
    )
    for name in ("ORDERS", f"{schema}.orders", f"{schema.rpartition('.')[2]}.orders"):
        assert read(warehouse.url, table=name)[1] == [[1]]
    with closing(databases.connect(address_of(Source.from_option({"url": warehouse.url})))) as database:
        assert "orders" in database.table_names() and not database.keys((None, "orders"))
        assert set(database.not_null((None, "orders"))) <= {"id"}
    with pytest.raises(SourceError, match=r'cannot read the table "ordrs".*Did you mean "orders"'):
        read(warehouse.url, table="ordrs")
    with pytest.raises(SourceError, match=r'cannot read the table "absent\.orders"'):
        read(warehouse.url, table="absent.orders")


@on("snowflake", "bigquery")
def test_declared_keys(warehouse):
    warehouse.load("keyed", pa.table({"a": [1], "b": [2]}), ["a", "b"])
    with connected(warehouse.url) as database:
        assert Key("PRIMARY KEY", ("a", "b")) in database.keys((None, "keyed"))


@on("trino", "snowflake", "bigquery")
def test_a_contract_meets_the_declared_types_or_warns(warehouse, tmp_path):
    warehouse.load("physical", pa.table({"n": [1], "d": pa.array([D("1.50")], pa.decimal128(5, 2)), "s": ["a"]}))

    def status(**types):
        properties = ", ".join(f"{{name: {name}, physicalType: '{type}'}}" for name, type in types.items())
        objects = f"[{{name: physical, properties: [{properties}]}}]"
        (tmp_path / "c.yaml").write_text(f"apiVersion: v3.1.0\nkind: DataContract\nschema: {objects}")
        return rc.check(warehouse.url, tmp_path / "c.yaml").status

    found = [status(n="bigint", d="decimal(5,2)", s="varchar"), status(d="decimal(6,2)"), status(n="double")]
    assert found == (["warn"] * 3 if warehouse.url.startswith("bigquery") else ["pass", "fail", "fail"])


@on(*ALL)
def test_a_refused_statement_leaves_the_connection_usable(warehouse):
    with connected(warehouse.url) as database:
        with pytest.raises(StatementRefused, match=r"(?i)absent") as refused, database.explained():
            database.rows("SELECT absent")
        assert "\n" not in str(refused.value)
        assert len(refused.value.reason) < 250
        assert list(database.rows("SELECT 1")[0]) == [1]


@on("trino", "thrift", "databricks", "bigquery")
def test_a_query_cannot_write(warehouse):
    """Snowflake refuses a second statement because of a setting, which its stand-in ignores."""
    url = warehouse.load("kept", pa.table({"id": [1]}))
    for query in ('DROP TABLE "kept"', "DROP TABLE kept", 'SELECT 1) q; DROP TABLE "kept"; SELECT * FROM (SELECT 1'):
        with pytest.raises(StatementRefused):
            read(warehouse.url, query=query)
    assert read(url)[1] == [[1]]


def running(warehouse):
    """Whether the server is still working on the slow query."""
    if warehouse.scheme == "trino":
        mine = "source = 'rowcall' AND query LIKE '/* rowcall */%sf1000%' AND state NOT IN ('FAILED', 'FINISHED')"
        return bool(warehouse.run(f"SELECT 1 FROM system.runtime.queries WHERE {mine}"))
    if warehouse.scheme == "bigquery":
        return any(each["job"]["status"]["state"] != "DONE" for each in warehouse.jobs.values())
    if warehouse.scheme == "databricks":
        return not warehouse.cancelled
    return not warehouse.run("SELECT count(*) FROM range(3)")  # it has one core, so this waits for the other query


@on("trino", "thrift", "databricks", "bigquery")
@pytest.mark.parametrize("by", ["timeout", "ctrl-c"])
def test_a_slow_query_is_cancelled(warehouse, by, monkeypatch):
    monkeypatch.setattr(warehouse, "slow", "'slow'", raising=False)
    interrupt = threading.Timer(2, os.kill, [os.getpid(), signal.SIGINT])
    expected = (
        pytest.raises(SourceError, match='"timeout" of 2 s') if by == "timeout" else pytest.raises(KeyboardInterrupt)
    )
    with connected(warehouse.url) as database:
        if by == "timeout":  # set only now, so that the server has no limit of its own
            database.address = database.address.replace(timeout=2)
        else:
            interrupt.start()
        with expected, database.explained():
            database.rows(SLOW.get(warehouse.scheme, "SELECT 'slow'"))
    deadline = time.monotonic() + 60
    while running(warehouse):
        assert time.monotonic() < deadline
        time.sleep(0.1)


@on("trino", "thrift")
def test_a_dropped_connection_is_no_verdict(warehouse, cli):
    warehouse.load("long", pa.table({"n": range(3000)}))
    query = "SELECT a.n * 1000003 + b.n AS n FROM long a, long b WHERE b.n < 100"
    with relay(warehouse.port, cut_after=100_000) as between:
        url = warehouse.url.replace(str(warehouse.port), str(between.port))
        result = rc.check({"url": url, "query": query}, [rc.unique("n")], engine="duckdb")
    assert result.status == "error"
    assert "the connection failed" in str(result.to_dict())


@on("snowflake", "bigquery")
def test_a_server_that_stops_answering_is_given_up(warehouse, monkeypatch):
    monkeypatch.setattr("rowcall.engines.snowflake.database._PAUSES", (0, 0))
    monkeypatch.setattr("rowcall.engines.bigquery.database._PATIENCE", 1)
    with (
        relay(warehouse.port) as between,
        connected(warehouse.url.replace(str(warehouse.port), str(between.port))) as database,
    ):
        between.answer = lambda request: b"cut off"
        with pytest.raises(SourceError, match="the connection failed"), database.explained():
            database.rows("SELECT 1")


@pytest.mark.parametrize(
    "url", ["trino://HOST/a/b", "impala://HOST/a", "databricks://token:secret@HOST?http_path=/sql/1.0/warehouses/a"]
)
def test_a_port_that_refuses_connections(url, monkeypatch):
    monkeypatch.setattr("rowcall.engines.databricks.database._PATIENCE", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(SourceError, match="the connection failed"):
            read(url.replace("HOST", f"127.0.0.1:{closed.getsockname()[1]}"), table="t")
