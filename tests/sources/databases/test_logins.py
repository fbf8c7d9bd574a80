"""A URL with no password logs in as the database's own client would."""

import pytest

from rowcall.base.errors import SourceError
from rowcall.engines.mysql.login import with_usual_login
from rowcall.sources.database_urls import parse_url
from rowcall.sources.databases import table_names
from rowcall.sources.source import Source

pytestmark = pytest.mark.server


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def logs_in(url):
    try:
        table_names(Source(url=url))
    except SourceError as error:
        assert "Access denied" in str(error) or "password" in str(error)
        return False
    return True


def test_pgpass(postgres, home):
    url = f"postgresql://dq@127.0.0.1:{postgres.port}/dq"
    assert not logs_in(url)
    (home / ".pgpass").touch(0o600)
    (home / ".pgpass").write_text(f"127.0.0.1:*:dq:dq:{postgres.password}\n")
    assert logs_in(url)


def test_a_postgresql_service(postgres, home):
    service = f"[shop]\nhost=127.0.0.1\nport={postgres.port}\nuser=dq\npassword={postgres.password}\n"
    (home / ".pg_service.conf").write_text(service)
    assert logs_in("postgresql://?service=shop")


def test_postgresql_variables(postgres, monkeypatch):
    for name, value in dict(HOST="127.0.0.1", PORT=postgres.port, USER="dq", PASSWORD=postgres.password).items():  # noqa: C408
        monkeypatch.setenv(f"PG{name}", str(value))
    assert logs_in("postgresql://")


@pytest.mark.parametrize(
    ("text", "user", "is_used"),
    [
        ("[client]\nuser=dq\npassword={}", "", True),
        ('\ufeff!include x\r\n[mysqld]\r\nskip-grant\r\n[client]\r\n  password = "{}" # note\r\n', "dq@", True),
        ("[client]\nhost=127.0.0.1\nport=1\nsocket=absent\npassword={}", "dq@", True),
        ("[client]\nhost=other\npassword={}", "dq@", False),
        ("[client]\nuser=other\npassword={}", "dq@", False),
    ],
)
def test_my_cnf(mariadb, home, text, user, is_used):
    (home / ".my.cnf").write_text(text.format(mariadb.password))
    assert logs_in(f"mysql://{user}127.0.0.1:{mariadb.port}/dq") == is_used


@pytest.mark.parametrize(
    ("text", "password"),
    [
        (b'[client]\npassword="a #b" # note', "a #b"),
        (b"[client]\npassword=a#b", "a"),
        (b"[client]\npassword=it's#b", "it's#b"),
        (b"[client]\npassword='a\\\\b\\sc\\q\\''", "a\\b c\\q'"),
        (b"# caf\xe9\n[CLIENT ] # note\nloose-password=a", "a"),
        (b"[DEFAULT]\npassword=a\n[client]\nuser=dq", None),
    ],
)
def test_my_cnf_is_read_as_the_servers_own_clients_read_it(home, text, password):
    (home / ".my.cnf").write_bytes(text)
    assert with_usual_login(parse_url("mysql://127.0.0.1/dq")).password == password


@pytest.mark.parametrize(("text", "why"), [("password={}", "not a valid"), ("[client]\nssl\npassword={}", "SSL")])
def test_a_my_cnf_that_cannot_be_followed(mariadb, home, text, why):
    (home / ".my.cnf").write_text(text.format(mariadb.password))
    with pytest.raises(SourceError, match=why) as raised:
        table_names(Source(url=f"mysql://dq@127.0.0.1:{mariadb.port}/dq"))
    assert mariadb.password not in str(raised.value)
    assert logs_in(mariadb.url)


def test_mysql_pwd(mariadb, monkeypatch):
    monkeypatch.setenv("MYSQL_PWD", mariadb.password)
    assert logs_in(f"mysql://dq@127.0.0.1:{mariadb.port}/dq")
