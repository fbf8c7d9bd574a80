import pytest

from rowcall.base import secrets
from rowcall.base.secrets import redact, redact_url


@pytest.fixture(autouse=True)
def no_known_secrets(monkeypatch):
    monkeypatch.setattr(secrets, "_known", set())


@pytest.mark.parametrize(
    "shown",
    [
        "postgresql://me:***@h:1/d",
        "mssql+pyodbc://me@corp:***@h/d?driver=x",
        "s3a://KEY:***@bucket/a",
        "jdbc:mysql://h:1/d?user=me@corp&password=***&useSSL=true",
        "jdbc:sqlserver://h:1;user=me@corp;Password=***;encrypt=true",
        "jdbc:db2://h:1/d:password=***;",
        "jdbc:hive2://h/d;trustStorePassword=***",
        "jdbc:oracle:thin:me/***@h:1:S",
        "jdbc:bigquery://h;OAuthPvtKey=***;ProjectId=p",
        "mssql+pyodbc:///?odbc_connect=***",
        "https://h/a.csv?***",
    ],
)
@pytest.mark.parametrize("secret", ["Xq7", "Xq@7/#k", "Xq 7;k&j", "Xq%407"])
def test_a_secret_of_any_spelling_is_hidden_there_and_afterwards(shown, secret):
    assert redact_url(shown.replace("***", secret)) == shown
    assert redact(f'login with "{secret}" failed') == 'login with "***" failed'


@pytest.mark.parametrize(
    "shown",
    ["cannot open mysql://me:***@h/d: no", "GET https://h/a?***: 403", "PWD=***;UID=me", "at https://***@h/a"],
)
def test_credentials_in_any_text(shown):
    assert redact(shown.replace("***", "Xq7")) == shown


@pytest.mark.parametrize(
    "plain", ["data/a@b.csv", "s3://lake/key=1/a@b.csv", "hdfs://nn:8020/mail=a@b.c/x", "mysql://me@h:1/d", "a?b=c.csv"]
)
def test_what_holds_no_secret_stays(plain):
    assert redact_url(plain) == redact(plain) == plain
