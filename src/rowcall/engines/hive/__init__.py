"""Hive and Impala: their URLs. Each SQLAlchemy dialect for them has a scheme of its own."""

from rowcall.base.errors import SourceError
from rowcall.sources.database_urls import Address
from rowcall.sources.databases.jdbc import make_address, parts, properties, with_port
from rowcall.sources.databases.tls import is_on, unmet
from rowcall.sources.vendors import Vendor

_PORT, _CLIENT = 10000, f"{__name__}.database:Hive"


def _parse_jdbc(rest: str) -> Address:
    place, database, given = parts(r"//([^/;?#]+)/?([^;?#]*)([^?#]*).*", rest, "jdbc:hive2://HOST:PORT/DATABASE")
    found = {"user": "anonymous", "password": "anonymous"} | properties(given)
    if "servicediscoverymode" in found:
        raise SourceError("expected a HiveServer2 host, not ZooKeeper's")
    service = found.get("principal", "").partition("/")[0]
    tls = "true" if is_on(found.get("ssl")) else None
    met = ["ssl", *(name for name, value in found.items() if "qop" in name and value.lower() == "auth")]
    return make_address(
        "impala",
        with_port(place, _PORT),
        database or "default",
        found,
        auth_mechanism="GSSAPI" if service else "NOSASL" if found.get("auth", "").lower() == "nosasl" else "PLAIN",
        kerberos_service_name=service,
        use_ssl=tls,
        verify_cert=tls,
        use_http_transport="true" if found.get("transportmode", "").lower() == "http" else None,
        http_path=found.get("httppath"),
        ca_cert=found.get("ca_cert"),
    ).replace(unmet=unmet(found, [*met, "ca_cert"]))


VENDORS = [
    Vendor(
        "impala",
        client=f"{__name__}.database:hive_or_spark",
        package="impyla",
        port=_PORT,
        jdbc_parsers={"hive2": _parse_jdbc},
        jdbc_drivers=("org.apache.hive.jdbc.HiveDriver",),
    ),
    Vendor("impala4", client=_CLIENT),
    Vendor("hive", client=_CLIENT, package="pyhive", port=_PORT),
]
