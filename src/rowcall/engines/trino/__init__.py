"""Trino: its URLs."""

from rowcall.sources.database_urls import Address, parse_url
from rowcall.sources.databases.jdbc import make_address
from rowcall.sources.databases.tls import is_on, unmet
from rowcall.sources.vendors import Vendor


def _parse_jdbc(rest: str) -> Address:
    given = parse_url(f"trino:{rest}")
    found = {name.lower(): value for name, value in given.options.items()}
    address = make_address(
        "trino",
        given.hosts,
        given.database,
        {},
        http_scheme="https" if is_on(found.get("ssl")) else None,
        access_token=found.get("accesstoken"),
    )
    return address.replace(user=given.user, password=given.password, unmet=unmet(found, ["ssl"]))


VENDORS = [
    Vendor(
        "trino",
        client=f"{__name__}.database:Trino",
        runs_one_statement=True,
        copy_limit=10_000_000,
        jdbc_parsers={"trino": _parse_jdbc},
        type_dialect="trino",
        types_query="SELECT column_name, data_type FROM {views}.columns "
        "WHERE table_schema = {schema} AND table_name = {table}",
    )
]
