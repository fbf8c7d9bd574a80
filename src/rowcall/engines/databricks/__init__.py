"""Databricks SQL: its URLs. Spark's Thrift server speaks the same dialect, and has Hive's URLs."""

from rowcall.sources.database_urls import Address
from rowcall.sources.databases.jdbc import make_address, parts, properties, with_port
from rowcall.sources.databases.tls import unmet
from rowcall.sources.vendors import Vendor


def _parse_jdbc(rest: str) -> Address:
    place, schema, given = parts(r"//([^/;]+)/?([^;]*)(.*)", rest, "jdbc:databricks://HOST:443;httpPath=PATH")
    found = properties(given)
    return make_address(
        "databricks",
        with_port(place, 443),
        None,
        {"password": found.get("pwd") or found.get("auth_accesstoken", "")},
        http_path=found.get("httppath"),
        catalog=found.get("conncatalog"),
        schema=found.get("connschema") or schema,
        client_id=found.get("oauth2clientid"),
        client_secret=found.get("oauth2secret"),
    ).replace(unmet=unmet(found, ["ssl"]))


VENDORS = [
    Vendor(
        "databricks",
        client=f"{__name__}.database:Databricks",
        type_dialect="databricks",
        copy_limit=10_000_000,
        port=443,
        environment={"host": "DATABRICKS_HOST"},
        jdbc_parsers={"databricks": _parse_jdbc},
    )
]
