"""ClickHouse's types, settings and failures."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.base.errors import SourceError
from rowcall.engines.clickhouse.database import _login
from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.settings import EngineSettings
from rowcall.plan.query import prepare, select
from rowcall.sources.databases import table_names
from rowcall.sources.databases.address import address_of
from rowcall.sources.source import Source
from tests.servers.relay import relay

pytestmark = pytest.mark.server

UUID = "61f0c404-5cb3-11e7-907b-a6006ad3dba0"
# Each is a type, a value in ClickHouse's SQL, rowcall's type and the value that it reads.
COLUMNS = [
    ("UInt64", "18446744073709551615", "integer", 2**64 - 1),
    ("Nullable(Int8)", "NULL", "integer", None),
    ("Int128", f"'-{'9' * 38}'", "decimal(38,0)", 1 - 10**38),
    ("UInt256", f"'{'9' * 39}'", "text", "9" * 39),
    ("Decimal(9, 2)", "'-1.05'", "decimal(9,2)", Decimal("-1.05")),
    ("Decimal(76, 40)", "'12.5'", "decimal(38,1)", Decimal("12.5")),
    ("Float32", "0.5", "float", 0.5),
    ("Bool", "true", "boolean", True),
    ("LowCardinality(Nullable(String))", "'é\\\\ '", "text", "é\\ "),
    ("String", "unhex('ff00')", "text", "0xFF00"),
    ("FixedString(4)", "'ab'", "text", "ab"),
    ("Enum8('no' = 1, 'yes' = 2)", "'yes'", "text", "yes"),
    ("UUID", f"'{UUID}'", "text", UUID),
    ("IPv4", "'10.0.0.1'", "text", "10.0.0.1"),
    ("Date", "'2149-06-06'", "date", date(2149, 6, 6)),
    ("Date32", "'1900-01-01'", "date", date(1900, 1, 1)),
    ("DateTime('Asia/Tokyo')", "'2024-01-01 09:00:00'", "timestamp", datetime(2024, 1, 1)),
    ("DateTime", "1704067200", "timestamp", datetime(2024, 1, 1)),
    ("DateTime64(9, 'UTC')", "'1960-01-01 00:00:00.25'", "timestamp", datetime(1960, 1, 1, microsecond=250000)),
    ("Array(Nullable(Date))", "['2024-01-01', NULL]", "list<date>", [date(2024, 1, 1), None]),
    ("Map(String, UUID)", f"map('k', '{UUID}')", "map<text, text>", {"k": UUID}),
    ("Tuple(a Int8, `b c` Array(String))", "(1, ['x'])", "struct<a: integer, b c: list<text>>", {"a": 1, "b c": ["x"]}),
    ("Tuple(Int8, String)", "(1, 'x')", "text", "(1,'x')"),
    ("SimpleAggregateFunction(sum, Int64)", "7", "integer", 7),
    ("JSON", """'{"a":"b"}'""", "text", '{"a":"b"}'),
    ("Dynamic", "NULL", "text", None),
]


def copied(source):
    """The names, the types and the rows."""
    with DuckDBEngine(EngineSettings(threads=1)) as engine:
        table = engine.open(Source.from_option(source))
        values = [column.value for column in table.columns()]
        prepare(table, values)
        rows = engine.fetch(select(table, {f"v{i}": value for i, value in enumerate(values)}))
        return table.names, [str(value.type) for value in values], rows


def test_types(clickhouse):
    declared, given, kinds, values = zip(*COLUMNS, strict=True)
    columns = ", ".join(f"c{i} {type}" for i, type in enumerate(declared))
    clickhouse.run(f"CREATE OR REPLACE TABLE t ({columns}) ENGINE = Memory")
    assert copied(f"{clickhouse.url}#t")[2] == []
    clickhouse.run(f"INSERT INTO t SELECT {', '.join(given)}")
    for source in (f"{clickhouse.url}#t", {"url": clickhouse.url, "query": "SELECT * FROM t;"}):
        assert copied(source)[1:] == (list(kinds), [values])


def test_computed_columns_and_odd_names(clickhouse):
    name = "a`b\\'{c:Int8}"
    columns = f"{clickhouse.quote(name)} Int8, m Int8 MATERIALIZED 2, l Int8 ALIAS 3, e Int8 EPHEMERAL 4"
    table = clickhouse.quote(name)
    clickhouse.run(f"CREATE OR REPLACE TABLE {table} ({columns}) ENGINE = Memory", f"INSERT INTO {table} SELECT 1")
    assert copied({"url": clickhouse.url, "table": name})[::2] == ([name, "m", "l"], [(1, 2, 3)])


def test_each_query_is_labelled_and_read_only(clickhouse):
    url = clickhouse.load("t", pa.table({"a": [1, 2]}))
    clickhouse.queries()
    assert rc.check({"url": url, "timeout": "1m"}, [rc.sum("a", equals=3)]).status == "pass"
    sent = clickhouse.queries()
    own = [each for each in sent if each["sql"].startswith("/* rowcall */")]
    assert all(each["agent"].startswith("rowcall") for each in sent)
    assert len(own) == len(sent) - 3  # the client asks for the version, the settings and the protocol
    assert {(each["readonly"], each["log_comment"], each["max_execution_time"]) for each in own[1:]} == {
        ("2", "rowcall", "62")
    }


def test_a_profile_cannot_cut_an_answer_short(clickhouse):
    clickhouse.load("t", pa.table({"a": range(10)}))
    assert len(copied(clickhouse.url_with_profile(limit=2) + "#t")[2]) == 10
    assert len(copied(f"{clickhouse.url}?limit=2#t")[2]) == 10
    assert len(copied(clickhouse.url_with_profile(limit=2, readonly=1) + "#t")[2]) == 10
    query = "SELECT number FROM numbers(1000000)"
    partial = {"max_result_rows": 5000, "result_overflow_mode": "break"}
    with pytest.raises(SourceError, match="TOO_MANY_ROWS"):
        copied({"url": clickhouse.url_with_profile(**partial), "query": query})
    with pytest.raises(SourceError, match="result_overflow_mode is break for this user"):
        copied({"url": clickhouse.url_with_profile(**partial, readonly=1), "query": query})


def test_an_error_after_some_rows_is_named(clickhouse):
    with pytest.raises(SourceError, match=r"Division by zero \(ILLEGAL_DIVISION\)$"):
        copied({"url": clickhouse.url, "query": "SELECT intDiv(1, 200000 - number) AS n FROM numbers(300000)"})


def test_a_dropped_connection_is_an_error(clickhouse, capfd):
    query = "SELECT rand64() AS n FROM numbers(300000)"
    with relay(clickhouse.port, cut_after=1_000_000) as between, pytest.raises(SourceError, match=r"(?i)connection"):
        copied({"url": clickhouse.url.replace(str(clickhouse.port), str(between.port)), "query": query})
    assert capfd.readouterr().err == ""


def test_logins(clickhouse, monkeypatch):
    url = f"clickhouse://127.0.0.1:{clickhouse.port}/dq"
    with pytest.raises(SourceError, match="Authentication failed"):
        table_names(Source(url=url, user="dq", password="wrong-one"))
    monkeypatch.setenv("CLICKHOUSE_USER", clickhouse.user)
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", clickhouse.password)
    clickhouse.run("CREATE OR REPLACE TABLE t (a Int8) ENGINE = Memory", "CREATE OR REPLACE VIEW v AS SELECT 1")
    assert {"t", "v"} & set(table_names(Source(url=url))) == {"t"}


@pytest.mark.parametrize("rest", [":8443", "?secure=true", "?ssl=true", "?protocol=https", "?ca_cert=ca.pem"])
def test_encryption_that_was_asked_for_is_used(rest):
    login, settings = _login(address_of(Source(url=f"clickhouse://h{rest}")))
    assert (login["interface"], settings) == ("https", {})


@pytest.mark.parametrize(
    ("url", "why"), [("clickhouse://h?sslmode=require", "sslmode"), ("clickhouse+native://h", "HTTP")]
)
def test_what_the_client_cannot_do_is_refused(url, why):
    with pytest.raises(SourceError, match=why):
        _login(address_of(Source(url=url)))
