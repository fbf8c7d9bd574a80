"""Oracle: its URLs."""

import re
from urllib.parse import unquote

from rowcall.sources.database_urls import Address, parse_hosts
from rowcall.sources.databases.jdbc import make_address, parts
from rowcall.sources.databases.tls import unmet
from rowcall.sources.vendors import Vendor


def _parse_jdbc(rest: str) -> Address:
    user, password, place = parts(r"\w+:(?:([^/@]*)/(.*))?@([^@]+)", rest, "jdbc:oracle:thin:@//HOST:PORT/SERVICE")
    login = {"user": user, "password": password.strip('"')}
    if by_sid := re.fullmatch(r"([^/(]+:\d+):(\w+)", place):
        return make_address("oracle+oracledb", parse_hosts(by_sid[1]), by_sid[2], login)
    # The driver takes every other form as it is, in place of a host.
    place, _, query = place.partition("?")
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    login |= {key.lower(): unquote(value) for key, _, value in pairs if key.lower() in login}
    others = "&".join("".join(pair) for pair in pairs if pair[0].lower() not in login)
    address = make_address(
        "oracle+oracledb", ((place.removeprefix("//") + (others and f"?{others}"), None),), None, login
    )
    return address.replace(unmet=unmet({key: value for key, _, value in pairs if "." in key}))  # Java's own properties


VENDORS = [
    Vendor(
        "oracle",
        client=f"{__name__}.database:Oracle",
        type_dialect="oracle",
        package="oracledb",
        port=1521,
        jdbc_parsers={"oracle": _parse_jdbc},
        jdbc_drivers=("oracle.jdbc.OracleDriver",),
    )
]
