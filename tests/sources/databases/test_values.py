"""Every value arrives as the database holds it."""

import random
from collections import Counter
from datetime import date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest

from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.settings import EngineSettings
from rowcall.plan.query import numbered, prepare_and_select
from rowcall.sources.databases import base
from rowcall.sources.source import Source

D, INF = Decimal, float("inf")
AWKWARD = ["\ufeffa", "", " ", 'a,"b"', '"', "a\nb\r\n", "\r", "\\.", "\\N", "NULL", "é😀", "A ", "a\\", "\x1f", None]


def read(url, columns=None, **options):
    """The types, and the values of each column."""
    with DuckDBEngine(EngineSettings(threads=1)) as engine:
        table = engine.open(Source.from_option({"url": url, **options}))
        exprs = [table.column(name).stored for name in columns or table.names]
        rows = engine.fetch(prepare_and_select(table, numbered("v", exprs)))
        return [str(expr.type) for expr in exprs], [list(values) for values in zip(*rows, strict=True)]


def check(database, declared, literals, type, values):
    rows = ", ".join(f"({literal})" for literal in [*literals, "NULL"])
    database.run("DROP TABLE IF EXISTS t", f"CREATE TABLE t (v {declared})", f"INSERT INTO t VALUES {rows}")
    found = read(f"{database.url}#t")
    assert found[0] == [type]
    assert repr(found[1]) == repr([[*values, None]])


@pytest.mark.server
@pytest.mark.parametrize(
    ("declared", "literals", "type", "values"),
    [
        ("bigint", [-(2**63), 2**63 - 1], "integer", [-(2**63), 2**63 - 1]),
        ("boolean", ["true", "false"], "boolean", [True, False]),
        ("float8", ["0.1::float8 + 0.2", "'NaN'", "'-inf'"], "float", [0.1 + 0.2, float("nan"), -INF]),
        ("real", ["16777215"], "float", [16777215.0]),
        ("numeric(38,10)", [f"{'9' * 28}.0000000001"], "decimal(38,10)", [D(f"{'9' * 28}.0000000001")]),
        ("numeric", ["1.5", "-100.125"], "decimal(38,3)", [D("1.500"), D("-100.125")]),
        ("numeric(3,-2)", ["12300"], "decimal(38,0)", [D("12300")]),
        ("numeric", ["9" * 40], "text", ["9" * 40]),
        ("numeric(10,2)", ["'NaN'", "1.25"], "float", [float("nan"), 1.25]),
        ("numeric", ["'Infinity'", "2"], "float", [INF, 2.0]),
        ("numeric(20,2)", ["'NaN'", "123456789012345678.91"], "text", ["NaN", "123456789012345678.91"]),
        ("money", ["1234.5"], "decimal(38,2)", [D("1234.50")]),
        ("date", ["'2024-02-29'", "'infinity'"], "date", [date(2024, 2, 29), date.max]),
        ("timestamp", ["'2024-01-01 10:00:00.000001'"], "timestamp", [datetime(2024, 1, 1, 10, 0, 0, 1)]),
        ("timestamptz", ["'2024-01-01 10:00+02'"], "timestamp", [datetime(2024, 1, 1, 8)]),
        ("time", ["'10:00:00.5'"], "time", [time(10, 0, 0, 500000)]),
        ("interval", ["'1 mon 2 days'"], "text", ["1 mon 2 days"]),
        ("bytea", [r"'\x00ff5c'", "''"], "binary", [b"\0\xff\\", b""]),
        ("json", ["""'{"a":  1.10}'""", "'null'"], "text", ['{"a":  1.10}', "null"]),
        ("char(3)", ["'a'", "' b '"], "text", ["a", " b"]),
        ("int[]", ["'{1,NULL}'", "'{}'"], "list<integer>", [[1, None], []]),
        ("text[]", ["""ARRAY['a,"b', 'NULL', NULL, '']"""], "list<text>", [['a,"b', "NULL", None, ""]]),
        ("numeric[]", ["'{12345678901234567890.1}'"], "list<decimal(38,1)>", [[D("12345678901234567890.1")]]),
        ("bytea[]", [r"ARRAY['\x00'::bytea]"], "list<binary>", [[b"\0"]]),
        ("timestamptz[]", ["""'{"2024-01-01 10:00+02"}'"""], "list<timestamp>", [[datetime(2024, 1, 1, 8)]]),
        ("int[][]", ["'{{1},{2}}'"], "list<list<integer>>", [[[1], [2]]]),
        ("int[]", ["'{{1},{2}}'", "'{3}'"], "text", ["{{1},{2}}", "{3}"]),
    ],
)
def test_postgres(postgres, declared, literals, type, values):
    check(postgres, declared, literals, type, values)


@pytest.mark.server
def test_postgres_years_before_the_first(postgres):
    with DuckDBEngine(EngineSettings(threads=1)) as engine:
        table = engine.open(Source(url=postgres.url, query="SELECT timestamp '0044-03-15 10:00 BC' AS t"))
        assert engine.fetch(prepare_and_select(table, {"v": table.column("t").text})) == [("0044-03-15 (BC) 10:00:00",)]


@pytest.mark.server
@pytest.mark.parametrize(
    ("declared", "literals", "type", "values"),
    [
        ("bigint unsigned", [2**64 - 1], "integer", [2**64 - 1]),
        ("bigint", [-(2**63)], "integer", [-(2**63)]),
        ("tinyint unsigned zerofill", [255, 7], "integer", [255, 7]),
        ("tinyint(1)", [2, -1], "integer", [2, -1]),
        ("bit(1)", [1, 0], "boolean", [True, False]),
        ("bit(64)", [2**64 - 1], "integer", [2**64 - 1]),
        ("year", [2024], "integer", [2024]),
        ("float", [16777215], "float", [16777215.0]),
        ("double", ["0.1e0 + 0.2e0", "1e308"], "float", [0.1 + 0.2, 1e308]),
        ("decimal(38,10)", [f"-{'9' * 28}.0000000001"], "decimal(38,10)", [D(f"-{'9' * 28}.0000000001")]),
        ("decimal(4,4) unsigned", ["0.9999"], "decimal(4,4)", [D("0.9999")]),
        ("decimal(65,30)", ["12345678901.25"], "decimal(38,2)", [D("12345678901.25")]),
        ("decimal(65,0)", ["9" * 65], "text", ["9" * 65]),
        ("date", ["'2024-02-29'"], "date", [date(2024, 2, 29)]),
        ("date", ["'2024-02-29'", "'0000-00-00'"], "text", ["2024-02-29", "0000-00-00"]),
        ("date", ["'2024-00-10'"], "text", ["2024-00-10"]),
        ("datetime", ["'0000-00-00 00:00:00'"], "text", ["0000-00-00 00:00:00"]),
        ("datetime(6)", ["'2024-01-01 10:00:00.000001'"], "timestamp", [datetime(2024, 1, 1, 10, 0, 0, 1)]),
        ("timestamp null", ["'2024-01-01 10:00'"], "timestamp", [datetime(2024, 1, 1, 4, 30)]),
        ("time(1)", ["'23:59:59.5'"], "time", [time(23, 59, 59, 500000)]),
        ("time", ["'100:00:00'", "'-01:00:00'"], "text", ["100:00:00", "-01:00:00"]),
        ("blob", ["x'00ff2c'", "''"], "binary", [b"\0\xff,", b""]),
        ("json", ["""'{"a":  1.10}'"""], "text", ['{"a":  1.10}']),
        ("text character set latin1", ["'é'", r"'a\0b'"], "text", ["é", "a\0b"]),
        ("varchar(5) collate utf8mb4_bin", ["'a'"], "text", ["a"]),
        ("enum('b', 'a')", ["'a'"], "text", ["a"]),
        ("uuid", [f"'{'1' * 32}'"], "text", ["11111111-1111-1111-1111-111111111111"]),
    ],
)
def test_mariadb(mariadb, declared, literals, type, values):
    check(mariadb, declared, literals, type, values)


@pytest.mark.parametrize(
    ("declared", "literals", "type", "values"),
    [
        ("integer", [2**63 - 1, -(2**63)], "integer", [2**63 - 1, -(2**63)]),
        ("integer", [1, 1.5], "float", [1.0, 1.5]),
        ("integer", [2**53 + 1, 1.5], "text", [str(2**53 + 1), "1.5"]),
        ("integer", [1, "'many'"], "text", ["1", "many"]),
        ("integer", [], "integer", []),
        ("real", ["0.1 + 0.2", "9e999"], "float", [0.1 + 0.2, INF]),
        ("decimal(10,2)", [1, 0.1], "decimal(10,2)", [D("1.00"), D("0.10")]),
        ("decimal(10,8)", ["0.00000001"], "decimal(10,8)", [D("0.00000001")]),
        ("decimal(10,2)", [0.125], "float", [0.125]),
        ("decimal(2,0)", [100], "integer", [100]),
        ("boolean", [1, 0], "boolean", [True, False]),
        ("boolean", [2], "integer", [2]),
        ("date", ["'2024-02-29'"], "date", [date(2024, 2, 29)]),
        ("date", ["'2023-02-29'"], "text", ["2023-02-29"]),
        ("datetime", ["'2024-01-01 10:00:00.5'"], "timestamp", [datetime(2024, 1, 1, 10, 0, 0, 500000)]),
        ("datetime", ["'2024-01-01T10:00:00+02:00'"], "timestamp", [datetime(2024, 1, 1, 8)]),
        (
            "datetime",
            ["'2024-01-01 10:00'", "'2024-01-01'"],
            "timestamp",
            [datetime(2024, 1, 1, 10), datetime(2024, 1, 1)],
        ),
        ("datetime", [1700000000], "integer", [1700000000]),
        ("time", ["'10:00:00'"], "time", [time(10)]),
        ("blob", ["x'00ff'", "x''"], "binary", [b"\0\xff", b""]),
        ("", ["'007'"], "text", ["007"]),
    ],
)
def test_sqlite(sqlite, declared, literals, type, values):
    check(sqlite, declared, literals, type, values)


def test_awkward_text_and_names(database, monkeypatch):
    monkeypatch.setattr(base, "BATCH_BYTES", 10)
    name = "a %s \"b\" `c` 'd'"
    database.run(f"DROP TABLE IF EXISTS {database.quote('odd.name')}")
    url = database.load("odd.name", pa.table({"v": [*AWKWARD, "x" * 60_000]}))
    assert read(url) == (["text"], [[*AWKWARD, "x" * 60_000]])
    query = f"SELECT '100%' AS {database.quote(name)}; -- the end"
    assert read(database.url, [name], query=query) == (["text"], [["100%"]])


def test_usual_types(database):
    columns = {
        "i": [1, None, 2**62],
        "f": [0.1, None, -1e300],
        "d": [D("12345678.90"), None, D("-0.01")],
        "day": [date(2024, 2, 29), None, date(1900, 1, 1)],
        "at": [datetime(2024, 1, 1, 1, 2, 3, 4), None, datetime(1999, 1, 1)],
        "b": [b"\xff", None, b"a"],
    }
    url = database.load("usual", pa.table(columns))
    types = ["integer", "float", "decimal(10,2)", "date", "timestamp", "binary"]
    assert read(url) == (types, list(columns.values()))
    assert read(database.url, query="SELECT * FROM usual")[1] == list(columns.values())
    assert read(database.load("usual", pa.table(columns).slice(0, 0))) == (types, [])


@pytest.mark.server
@pytest.mark.spark
@pytest.mark.heavy
@pytest.mark.xdist_group("thrift")
def test_the_hive_protocol(thrift):
    columns = {
        "i": [2**62, None],
        "Text": ["é\n", None],
        "d": [D("12345678901234567890.10"), None],
        "f": [float("inf"), None],
        "day": [date(2024, 2, 29), None],
        "at": [datetime(2024, 1, 1, 1, 2, 3, 4), None],
        "b": [b"\xff", None],
        "yes": [True, None],
    }
    thrift.load("usual", pa.table(columns | {"tags": [["a"], None]}))
    assert read(f"{thrift.jdbc_url}#usual")[1] == [*columns.values(), ['["a"]', None]]
    assert read(thrift.url, query="SELECT d * 2 AS twice FROM default.usual")[1] == [[2 * columns["d"][0], None]]
    assert read(thrift.load("long", pa.table({"n": range(12_000)})))[1] == [list(range(12_000))]


@pytest.mark.parametrize("width", [1, 2])
def test_random_text_and_a_long_value(native, width):
    rng = random.Random(width)
    texts = ["".join(rng.choices('a ,"\\\n\r\t#.\x1fé', k=rng.randrange(5))) for _ in range(3000)]
    columns = [rng.sample([*texts, *[None] * 1000], 4000) for _ in range(width)]
    found = read(native.load("t", pa.table(columns, names=["a", "b"][:width])))[1]
    assert Counter(zip(*found, strict=True)) == Counter(zip(*columns, strict=True))  # a table keeps no order
    long = "printf('%.3000000c', 'x')" if native.url.startswith("sqlite") else "repeat('x', 3000000)"
    assert read(native.url, query=f"SELECT {long} AS v")[1] == [["x" * 3_000_000]]
