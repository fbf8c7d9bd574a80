"""The login that MySQL's own clients would use when none is given."""

import os
import re
from contextlib import suppress

from rowcall.base.options import FrozenMap
from rowcall.engines.mysql.tls import mysql_tls
from rowcall.sources.database_urls import Address
from rowcall.sources.databases.tls import bare

_TLS_OPTIONS = {name: name for name in ("ssl", "sslmode", "sslca", "sslcert", "sslkey")}
_TLS_OPTIONS["sslverifyservercert"] = "sslverifyidentity"
_COMMENT = re.compile(r"""^\s*[;!].*|^((?:[^'"#]|'(?:\\.|[^'])*+'|"(?:\\.|[^"])*+")*+)#.*""")
_ESCAPES = {"b": "\b", "t": "\t", "n": "\n", "r": "\r", "s": " ", "\\": "\\", "'": "'", '"': '"'}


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
    """PyMySQL's own parser is not used: it keeps escapes, and cannot tell a `#` in quotes from a comment."""
    options, group = {}, None
    with suppress(OSError), open(os.path.expanduser("~/.my.cnf"), encoding="utf-8-sig", errors="replace") as file:
        for line in filter(None, (_COMMENT.sub(r"\1", line).strip() for line in file)):
            if line.startswith("[") and line.endswith("]"):
                group = line[1:-1].strip().lower()
            elif group is None:
                raise ValueError("the URL has no password, and ~/.my.cnf is not a valid option file")
            elif group == "client":
                name, _, value = map(str.strip, line.partition("="))
                value = re.sub(r"""^(['"])(.*)\1$""", r"\2", value)
                options[bare(name).removeprefix("loose")] = re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[0]), value)
    return options
