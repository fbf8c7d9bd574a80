"""Where a database is, and the URL style that most drivers share."""

import re
from collections.abc import Callable, Mapping
from dataclasses import field
from urllib.parse import unquote

from rowcall.base.errors import SourceError
from rowcall.base.options import FrozenMap
from rowcall.base.record import Record

_HOST = r"(?:\[[\w:.%]+\]|[^\s/:@?;,\[\]]*)(?::\d*)?"
_PLACE = rf"(?P<hosts>{_HOST}(?:,{_HOST})*)(?:/(?P<database>[^?@]*))?(?:\?(?P<query>[\w.-]+(?:[=&].*)?|))?"
# A password may hold any character, escaped or not: it ends at the first `@` that the rest of a URL follows.
_URL = re.compile(rf"(?P<scheme>[\w+.-]+)://(?:(?P<user>[^/:?]*)(?::(?P<password>.*?))?@)??{_PLACE}", re.DOTALL)
_NEXT_OPTION = re.compile(r"&(?=[\w.-]+=|(?:ssl|permitMysqlScheme)(?:&|$)|$)")  # any other `&` is part of a value


class Address(Record):
    """`scheme` and `options` are in SQLAlchemy's words. `shown` is the URL as messages give it."""

    scheme: str
    hosts: tuple[tuple[str, int | None], ...] = ()
    database: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    options: Mapping[str, str] = field(default_factory=FrozenMap, repr=False)
    shown: str = ""
    secrets: tuple[str, ...] = field(default=(), repr=False)  # to take out of the driver's errors
    unmet: tuple[str, ...] = ()  # a JDBC URL's demands for safety that only its Java driver can meet
    timeout: float | None = None  # the seconds that one query may take

    @property
    def host(self) -> str | None:
        return self.hosts[0][0] if self.hosts else None

    @property
    def port(self) -> int | None:
        return self.hosts[0][1] if self.hosts else None


def parse_url(url: str, decode: Callable[[str], str] = unquote) -> Address:
    found = _URL.fullmatch(url)
    if not found:
        raise SourceError("expected DIALECT://USER:PASSWORD@HOST:PORT/DATABASE")
    pairs = (pair.partition("=") for pair in _NEXT_OPTION.split(found["query"] or "") if pair)
    options = FrozenMap({key: decode(value) for key, _, value in pairs})
    user, password = (options.pop(key, None) or unquote(found[key] or "") or None for key in ("user", "password"))
    database = unquote(found["database"] or "") or None
    return Address(found["scheme"].lower(), parse_hosts(found["hosts"]), database, user, password, options)


def parse_hosts(text: str) -> tuple[tuple[str, int | None], ...]:
    """`a:1,[::1]:2,b`."""
    hosts = []
    for each in filter(None, text.split(",")):
        found = re.fullmatch(r"(?:\[(.+)\]|([^:]*))(?::(\d{0,5}))?", each)
        if not found or int(found[3] or 0) > 65535:
            raise SourceError("expected HOST or HOST:PORT, with a port of at most 65535")
        hosts.append((found[1] or unquote(found[2]), int(found[3]) if found[3] else None))
    return tuple(hosts)
