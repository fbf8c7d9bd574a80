"""No connection is less safe than its URL asks."""

from urllib.parse import parse_qsl

import pytest

from rowcall.base.errors import SourceError
from rowcall.engines.mysql.tls import mysql_tls
from rowcall.engines.spark.jdbc import jdbc_options
from rowcall.sources.databases import table_names
from rowcall.sources.databases.address import address_of
from rowcall.sources.source import Source
from tests.servers import databases
from tests.servers.fixtures import _started
from tests.servers.services import refusing


@pytest.fixture(scope="module")
def encrypting(certificate):
    """Its certificate is its own, and is for 127.0.0.1."""
    yield from _started(databases.mariadb(f"--ssl-cert={certificate}", f"--ssl-key={certificate}"))


@pytest.mark.parametrize(
    ("url", "mode"),
    [
        ("mysql://h/d", "prefer"),
        ("mysql://h/d?ssl", "trust"),
        ("mysql://h/d?ssl_ca=ca.pem", "verify-full"),
        ("mysql://h/d?ssl_ca=ca.pem&ssl_check_hostname=false", "verify-ca"),
        ("mysql://h/d?ssl-mode=VERIFY_CA", "verify-ca"),
        ("jdbc:mysql://h/d?useSSL=false", "disable"),
        ("jdbc:mysql://h/d?useSSL=false&sslMode=REQUIRED", "trust"),
        ("jdbc:mysql://h/d?useSSL=true&verifyServerCertificate=true", "verify-ca"),
        ("jdbc:mariadb://h/d?sslMode=true", "verify-full"),
        ("jdbc:mariadb://h/d?useSsl", "verify-full"),
        ("jdbc:mariadb://h/d?useSsl=true&disableSslHostnameVerification=true", "verify-ca"),
        ("jdbc:mariadb://h/d?useSsl=true&trustServerCertificate=true", "trust"),
    ],
)
def test_mysql_modes(url, mode):
    assert mysql_tls(address_of(Source(url=url))).mode == mode


@pytest.mark.server
def test_a_real_server_is_verified(encrypting, certificate):
    def connect(options, host="127.0.0.1"):
        url = encrypting.jdbc_url.replace("mysql://127.0.0.1", f"mariadb://{host}")
        return table_names(Source(url=f"{url}&{options}"))

    assert connect("sslMode=trust") == connect(f"useSsl=true&serverSslCert={certificate}") == []
    assert connect(f"sslMode=verify-ca&ssl_ca={certificate}", "localhost") == []
    for options in (["useSsl=true"], ["sslMode=true"], [f"ssl_ca={certificate}", "localhost"]):
        with pytest.raises(SourceError, match="certificate verify failed"):
            connect(*options)


@pytest.mark.parametrize(
    ("url", "options"),
    [
        ("jdbc:sqlserver://h;encrypt=true", {"Encrypt": "yes", "TrustServerCertificate": "no"}),
        ("jdbc:sqlserver://h;encrypt=strict;serverCertificate=c", {"Encrypt": "strict", "ServerCertificate": "c"}),
        ("jdbc:sqlserver://h;trustServerCertificate=true", {"Encrypt": "yes", "TrustServerCertificate": "yes"}),
        ("jdbc:sqlserver://h;encrypt=false", {"Encrypt": "no"}),
        ("jdbc:postgresql://h/d?sslMode=verify-full", {"sslmode": "verify-full"}),
        ("jdbc:hive2://h/d;ssl=true;ca_cert=c", {"use_ssl": "true", "verify_cert": "true", "ca_cert": "c"}),
        (
            "jdbc:db2://h/d:sslConnection=true;sslCertLocation=c;sslClientHostnameValidation=BASIC;",
            {"Security": "SSL", "SSLServerCertificate": "c", "SSLClientHostnameValidation": "BASIC"},
        ),
    ],
)
def test_options_reach_the_driver(url, options):
    found = address_of(Source(url=url))
    assert options.items() <= found.options.items() and not found.unmet


@pytest.mark.parametrize(
    ("url", "named"),
    [
        ("jdbc:sqlserver://{};encrypt=true;trustStore=t.jks", "with truststore"),
        ("jdbc:sqlserver://{};encrypt=true;serverCertificate=c", "with servercertificate"),
        ("jdbc:postgresql://{}/d?sslmode=require&sslfactory=org.postgresql.ssl.DefaultJavaSSLFactory", "with sslfac"),
        ("jdbc:mysql://{}/d?sslMode=VERIFY_CA&trustCertificateKeyStoreUrl=file:t.jks", "with trustCertificate"),
        ("mysql://{}/d?ssl_capath=certs", "with ssl_capath"),
        ("mysql://{}/d?sslMode=VERIFY_IDENTIY", "sslMode must be"),
        ("jdbc:hive2://{}/d;principal=hive/h@R;saslQop=auth-conf", "with saslqop"),
        ("jdbc:db2://{}/d:securityMechanism=13;", "with securitymechanism"),
        ("jdbc:oracle:thin:@//{}/s?oracle.net.encryption_client=REQUIRED", "with oracle.net.encryption_client"),
    ],
)
def test_what_cannot_be_met_is_refused(url, named):
    with refusing() as place, pytest.raises(SourceError, match=named):
        table_names(Source(url=url.format(place.removeprefix("http://"))))


@pytest.mark.parametrize(
    ("url", "driver", "options"),
    [
        ("mysql://h/d?ssl_ca=c", "mariadb", {"sslMode": "verify-full", "useSsl": "true", "serverSslCert": "c"}),
        ("mysql://h/d?sslMode=REQUIRED", "mariadb", {"useSsl": "true", "trustServerCertificate": "true"}),
        ("jdbc:mariadb://h/d?useSsl=true", ".cj.", {"sslMode": "VERIFY_IDENTITY"}),
        ("jdbc:mariadb://h/d?useSsl=true&trustStore=t", "mariadb", {"sslMode": "verify-full", "trustStore": "t"}),
        ("postgresql://h/d?sslmode=require&sslrootcert=c", "postgresql", {"sslmode": "verify-ca"}),
        ("jdbc:postgresql://h/d?sslMode=require", "postgresql", {"sslmode": "require"}),
    ],
)
def test_spark_gets_the_words_of_its_driver(url, driver, options):
    given = jdbc_options(Source(url=url), lambda name: driver in name)["url"]
    assert options.items() <= dict(parse_qsl(given.partition("?")[2])).items()


@pytest.mark.parametrize("url", ["mysql://h/d?ssl_cert=c&ssl_key=k", "postgresql://h/d?sslmode=verify-ca&sslcrl=c"])
def test_spark_refuses_what_its_driver_would_ignore(url):
    with pytest.raises(SourceError, match="as safely as it asks"):
        jdbc_options(Source(url=url))
