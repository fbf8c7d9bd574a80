"""A source's database in the words of Spark's JDBC reader."""

import re
from collections.abc import Callable, Mapping
from urllib.parse import quote, urlencode

from rowcall.base.errors import SourceError
from rowcall.sources.databases.address import address_of
from rowcall.sources.databases.jdbc import POSTGRES_OPTIONS
from rowcall.sources.databases.tls import bare, is_mysql_tls_option, mysql_tls, refuse_unmet, unmet
from rowcall.sources.databases.url import Address, parse_url
from rowcall.sources.source import Source

_DRIVERS = {
    "postgresql": ["org.postgresql.Driver"],
    "mysql": ["org.mariadb.jdbc.Driver", "com.mysql.cj.jdbc.Driver"],
    "sqlite": ["org.sqlite.JDBC"],
    "mssql": ["com.microsoft.sqlserver.jdbc.SQLServerDriver"],
    "oracle": ["oracle.jdbc.OracleDriver"],
    "db2": ["com.ibm.db2.jcc.DB2Driver"],
    "impala": ["org.apache.hive.jdbc.HiveDriver"],
}
# Spark reads each text value of a `jdbc:mariadb:` URL as its column's name, so both servers go by `jdbc:mysql:`.
# The last two keep TINYINT(1) and YEAR the numbers that they are.
_MYSQL = {"permitMysqlScheme": "true", "tinyInt1isBit": "false", "yearIsDateType": "false"}
_CONNECTOR_J = {"disable": "DISABLED", "trust": "REQUIRED", "verify-ca": "VERIFY_CA", "verify-full": "VERIFY_IDENTITY"}
_NOT_IN_JAVA = "Spark's Java driver has no such option: use its own, in a jdbc: URL, or --engine duckdb"


def jdbc_options(source: Source, has_class: Callable[[str], bool] = bool) -> dict[str, str]:
    """`url`, and where they are known `driver`, `user` and `password`. `has_class` chooses among drivers."""
    url = (source.url or "").strip()
    is_jdbc = url.lower().startswith("jdbc:")
    try:
        address = address_of(source)
    except SourceError:
        if not is_jdbc:
            raise
        address = Address("", user=source.user, password=source.password)  # its own driver may understand it
    drivers = _DRIVERS.get(address.kind, [])
    named = source.driver if source.driver and "." in source.driver else None
    driver = named or next(filter(has_class, drivers), drivers[0] if drivers else None)
    if address.kind == "sqlite":
        url = f"jdbc:sqlite:{address.database}"
    elif address.kind == "mysql":
        url = _without_login(address, _MYSQL | _mysql_options(address, is_oracles="com.mysql" in (driver or "")))
    elif address.kind == "postgresql":
        given = parse_url(url[5:]).options if is_jdbc and "://" in url else address.options
        url = _without_login(address, _postgres_options(address, given, is_jdbc))
    elif not is_jdbc:
        raise SourceError(f"Spark needs a jdbc: URL for {address.shown}")
    options = {"url": url, "driver": driver, "user": address.user, "password": address.password}
    return {key: value for key, value in options.items() if value}


def _postgres_options(address: Address, given: Mapping[str, str], is_jdbc: bool) -> dict[str, str]:
    """A Java driver ignores the options that it does not know."""
    names = {bare(name): java for own, java in POSTGRES_OPTIONS.items() for name in (own, java)}
    options = {names.get(bare(key), key): value for key, value in given.items()}
    if not is_jdbc:
        refuse_unmet(address, unmet(given, ["ssl", *POSTGRES_OPTIONS]), _NOT_IN_JAVA)
        if options.get("sslmode") == "require" and "sslrootcert" in options:  # as libpq takes it
            options["sslmode"] = "verify-ca"
    return options


def _mysql_options(address: Address, is_oracles: bool) -> dict[str, str]:
    """TLS in the words of the driver at hand. MariaDB's knows `sslMode` only from version 3."""
    tls = mysql_tls(address)
    lost = [name for name in tls.others if "_" in name or "-" in name]
    lost += [name for name in tls.others if name.lower().startswith("trustcertificate") and not is_oracles]
    lost += ["ssl_cert"] * bool(tls.certificate) + ["a PEM file"] * bool(tls.authority and is_oracles)
    refuse_unmet(address, lost, _NOT_IN_JAVA)
    options = {name: value for name, value in address.options.items() if not is_mysql_tls_option(name)}
    if tls.mode == "prefer":
        return options
    if is_oracles:
        return options | {"sslMode": _CONNECTOR_J[tls.mode]}
    older = {"trust": {"trustServerCertificate": "true"}, "verify-ca": {"disableSslHostnameVerification": "true"}}
    options |= {"sslMode": tls.mode} | ({} if tls.mode == "disable" else {"useSsl": "true"}) | older.get(tls.mode, {})
    return options | ({"serverSslCert": tls.authority} if tls.authority else {})


def _without_login(address: Address, options: dict[str, str]) -> str:
    """Spark shows the URL in its plans and logs."""
    hosts = (re.sub(r".*:.*", r"[\g<0>]", host) + (f":{port}" if port else "") for host, port in address.hosts)
    query = urlencode(options, safe="/:,=+'", quote_via=quote)
    place = f"{','.join(hosts) or 'localhost'}/{quote(address.database or '')}"
    return f"jdbc:{address.kind}://{place}{query and '?' + query}"
