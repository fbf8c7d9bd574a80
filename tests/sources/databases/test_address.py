"""URLs are only parsed here. Nothing connects."""

import random
from urllib.parse import quote

import pytest

from rowcall.base.errors import SourceError
from rowcall.base.secrets import redact
from rowcall.engines.spark.jdbc import jdbc_options
from rowcall.sources.databases.address import address_of
from rowcall.sources.source import Source

LOGIN = ("me", "pw-1")
NOBODY = (None, None)
MSSQL, VERIFIED = "mssql+mssqlpython", {"Encrypt": "yes", "TrustServerCertificate": "no"}
URLS = [
    ("postgresql://me:pw-1@h:1/d?sslmode=require", "postgresql", "h", 1, "d", LOGIN, {"sslmode": "require"}),
    ("postgres://h/d?user=me@corp&password=pw-1", "postgres", "h", None, "d", ("me@corp", "pw-1"), {}),
    ("postgresql+psycopg2://me@corp:pw-1@[::1]:1/d", "postgresql+psycopg2", "::1", 1, "d", ("me@corp", "pw-1"), {}),
    ("postgresql:///d?host=/run/pg", "postgresql", None, None, "d", NOBODY, {"host": "/run/pg"}),
    ("mysql://me@h", "mysql", "h", None, None, ("me", None), {}),
    ("jdbc:postgresql:d", "postgresql", "localhost", None, "d", NOBODY, {}),
    (
        "jdbc:postgresql://h:1/d?user=me&password=pw-1&ssl=true&currentSchema=s&prepareThreshold=0",
        "postgresql", "h", 1, "d", LOGIN, {"sslmode": "verify-full", "options": "-csearch_path=s"},
    ),
    ("jdbc:mysql://h:1/d?user=me&password=pw-1", "mysql", "h", 1, "d", LOGIN, {}),
    ("jdbc:mariadb:replication://h,i/?permitMysqlScheme", "mysql", "h", None, None, NOBODY, {"permitMysqlScheme": ""}),
    ("jdbc:sqlserver://h:1;databaseName=d;user=me;password=pw-1", MSSQL, "h", 1, "d", LOGIN, VERIFIED),
    (
        r"jdbc:sqlserver://h\i;USER=me;password={a;b}}=c};encrypt=true;",
        MSSQL, r"h\i", None, None, ("me", "a;b}=c"), VERIFIED,
    ),
    (r"jdbc:sqlserver://h\i:1", MSSQL, "h", 1, None, NOBODY, VERIFIED),
    ("jdbc:sqlserver://;serverName=h;portNumber=1", MSSQL, "h", 1, None, NOBODY, VERIFIED),
    ("jdbc:oracle:thin:me/pw-1@//h:1/s", "oracle+oracledb", "h:1/s", None, None, LOGIN, {}),
    (
        "jdbc:oracle:thin:@tcps://h/s?user=me&password=pw-1&a=b",
        "oracle+oracledb", "tcps://h/s?a=b", None, None, LOGIN, {},
    ),
    ("jdbc:oracle:thin:@h:1:SID", "oracle+oracledb", "h", 1, "SID", NOBODY, {}),
    ("jdbc:oracle:thin:@(DESCRIPTION=(A=h))", "oracle+oracledb", "(DESCRIPTION=(A=h))", None, None, NOBODY, {}),
    (
        "jdbc:db2://h/d:user=me;password=pw-1;sslConnection=true;",
        "db2+ibm_db", "h", 50000, "d", LOGIN, {"Security": "SSL"},
    ),
    ("jdbc:hive2://h/d;user=me;password=pw-1?a=b#c=d", "impala", "h", 10000, "d", LOGIN, {"auth_mechanism": "PLAIN"}),
    (
        "jdbc:hive2://h:1/;user=me;password=pw-1;principal=hive/_HOST@R;transportMode=http;httpPath=p",
        "impala", "h", 1, "default", LOGIN,
        {"auth_mechanism": "GSSAPI", "kerberos_service_name": "hive", "use_http_transport": "true", "http_path": "p"},
    ),
    (
        "jdbc:bigquery://https://www.googleapis.com/bigquery/v2:443;ProjectId=p;OAuthType=0;OAuthPvtKeyPath=k.json",
        "bigquery", "p", None, None, NOBODY, {"credentials_path": "k.json"},
    ),
]  # fmt: skip


@pytest.mark.parametrize("case", URLS, ids=lambda case: case[0])
def test_urls(case):
    found = address_of(Source(url=case[0]))
    login = found.user, found.password
    assert (found.scheme, found.host, found.port, found.database, login, found.options) == case[1:]
    assert "pw-1" not in repr(found)


@pytest.mark.parametrize(
    "password", ["Xq@Zk", "Xq#Zk", "Xq/Zk", "Xq@Z/k?w", "Xq:Zk", "Xq Zk", "Xq&Zk", "Xq;Zk", "Xqé%Zk"]
)
@pytest.mark.parametrize("spell", [str, lambda text: quote(text, safe="")])
@pytest.mark.parametrize("url", ["mysql://me:{}@h:1/d#t", "jdbc:postgresql://h:1/d?password={}&user=me#t"])
def test_awkward_passwords(url, spell, password):
    source = Source.from_option(url.format(spell(password)))
    found = address_of(source)
    assert (found.host, found.database, found.user, found.password, source.table) == ("h", "d", "me", password, "t")
    assert found.shown == url.format("***").removesuffix("#t")
    assert redact(f"the driver says {password} is wrong", found.secrets) == "the driver says *** is wrong"


@pytest.mark.parametrize("url", ["sqlite:///a b.db", "jdbc:sqlite:a b.db", "jdbc:sqlite:file:a%20b.db?mode=ro"])
def test_a_sqlite_file_lies_beside_the_suite(url):
    assert address_of(Source.from_option(url, "/suites")).database == "/suites/a b.db"


def test_options_win_over_the_url():
    found = address_of(Source(url="mssql+pymssql://a:b@h/d", user="me", password="pw-1", driver="pyodbc"))
    assert (found.scheme, found.user, found.password) == ("mssql+pyodbc", *LOGIN)


@pytest.mark.parametrize("url", ["jdbc:other://me/Xq@h", "mysql://me:Xq", "mysql://h:99999/Xq", "jdbc:db2:Xq"])
def test_a_bad_url_is_not_repeated(url):
    with pytest.raises(SourceError, match=r"cannot understand the [\w:]+ URL: expected") as raised:
        address_of(Source(url=url))
    assert "Xq" not in str(raised.value)


def test_damaged_urls_give_an_address_or_a_message():
    rng, refused = random.Random(1), 0
    for _ in range(3000):
        url = list(rng.choice(URLS)[0])
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(url))
            url[at : at + rng.randint(0, 3)] = rng.choice("@:/;?=&{}[]\\%, \n9é²")
        try:
            address_of(Source(url="".join(url)))
        except SourceError:
            refused += 1
    assert 100 < refused < 2900


@pytest.mark.parametrize(
    ("url", "for_spark", "driver"),
    [
        (
            "postgresql://me:pw-1@[::1]:1/d?connect_timeout=5",
            "jdbc:postgresql://[::1]:1/d?connectTimeout=5",
            "org.postgresql.Driver",
        ),
        (
            "jdbc:postgresql://h/d?user=me&password=pw-1&currentSchema=s",
            "jdbc:postgresql://h/d?currentSchema=s",
            "org.postgresql.Driver",
        ),
        (
            "jdbc:mariadb://h/d?user=me&password=pw-1",
            "jdbc:mysql://h/d?permitMysqlScheme=true&tinyInt1isBit=false&yearIsDateType=false",
            "org.mariadb.jdbc.Driver",
        ),
        ("jdbc:oracle:thin:me/pw-1@h:1:S", "jdbc:oracle:thin:me/pw-1@h:1:S", "oracle.jdbc.OracleDriver"),
    ],
)
def test_options_for_spark(url, for_spark, driver):
    assert jdbc_options(Source(url=url)) == {"url": for_spark, "driver": driver, "user": "me", "password": "pw-1"}


def test_spark_takes_the_driver_that_it_has():
    assert jdbc_options(Source(url="mysql://h/d"), lambda name: ".cj." in name)["driver"] == "com.mysql.cj.jdbc.Driver"
    assert jdbc_options(Source(url="jdbc:h2:mem", driver="org.h2.Driver")) == {
        "url": "jdbc:h2:mem",
        "driver": "org.h2.Driver",
    }
