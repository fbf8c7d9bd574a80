"""A source's database in the words of Spark's JDBC reader."""

import re
from collections.abc import Callable
from urllib.parse import quote, urlencode

from rowcall.base.errors import SourceError
from rowcall.sources.databases.address import address_of
from rowcall.sources.databases.jdbc import POSTGRES_OPTIONS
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
    if address.kind == "sqlite":
        url = f"jdbc:sqlite:{address.database}"
    elif address.kind == "mysql":
        url = _without_login(address, _MYSQL | dict(address.options))
    elif address.kind == "postgresql":
        given = parse_url(url[5:]).options if is_jdbc and "://" in url else address.options
        url = _without_login(address, {POSTGRES_OPTIONS.get(key, key): value for key, value in given.items()})
    elif not is_jdbc:
        raise SourceError(f"Spark needs a jdbc: URL for {address.shown}")
    drivers = _DRIVERS.get(address.kind, [])
    named = source.driver if source.driver and "." in source.driver else None
    driver = named or next(filter(has_class, drivers), drivers[0] if drivers else None)
    options = {"url": url, "driver": driver, "user": address.user, "password": address.password}
    return {key: value for key, value in options.items() if value}


def _without_login(address: Address, options: dict[str, str]) -> str:
    """Spark shows the URL in its plans and logs."""
    hosts = (re.sub(r".*:.*", r"[\g<0>]", host) + (f":{port}" if port else "") for host, port in address.hosts)
    query = urlencode(options, safe="/:,=+'", quote_via=quote)
    place = f"{','.join(hosts) or 'localhost'}/{quote(address.database or '')}"
    return f"jdbc:{address.kind}://{place}{query and '?' + query}"
