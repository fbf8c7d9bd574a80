"""The login that MySQL's own clients would use when none is given."""

import os
from contextlib import suppress

from rowcall.base.options import FrozenMap
from rowcall.engines.mysql.tls import mysql_tls
from rowcall.sources.database_urls import Address
from rowcall.sources.databases.tls import bare

_TLS_OPTIONS = {name: name for name in ("ssl", "sslmode", "sslca", "sslcert", "sslkey")}
_TLS_OPTIONS["sslverifyservercert"] = "sslverifyidentity"


def with_usual_login(address: Address) -> Address:
    """Fills in a missing password from `~/.my.cnf`, with its user and TLS options, or else from MYSQL_PWD.

    Only the URL says where to connect, and a file that is about another host or user is left alone.
    """
    if address.password or "readdefaultfile" in map(bare, address.options):
        return address
    saved = _client_options()
    if not all(saved.get(key, own) == own for key, own in (("host", address.host), ("user", address.user)) if own):
        saved = {}
    tls = {ours: saved[name] for name, ours in _TLS_OPTIONS.items() if name in saved}
    password = saved.get("password") or os.environ.get("MYSQL_PWD")
    return address.replace(
        user=address.user or saved.get("user"),
        password=password,
        options=FrozenMap({**tls, **address.options}) if mysql_tls(address).mode == "prefer" else address.options,
        secrets=(*address.secrets, password or ""),
    )


def _client_options() -> dict[str, str]:
    import configparser

    from pymysql.optionfile import Parser

    parser = Parser(strict=False, comment_prefixes=("#", ";", "!"), inline_comment_prefixes=("#",))
    with suppress(OSError), open(os.path.expanduser("~/.my.cnf"), encoding="utf-8-sig") as file:
        try:
            parser.read_file(line.strip() for line in file)
        except (configparser.Error, UnicodeError):  # whose message could quote the password
            raise ValueError("the URL has no password, and ~/.my.cnf is not a valid option file") from None
    given = parser.items("client") if parser.has_section("client") else []
    return {bare(name): "" if value is None else parser.get("client", name) for name, value in given}
