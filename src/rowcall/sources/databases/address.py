"""The address of a source's database, from either style of URL."""

import os
import re
from urllib.parse import unquote

from rowcall.base.errors import SourceError, SuiteError
from rowcall.base.secrets import redact_url
from rowcall.base.values import seconds_in
from rowcall.base.wording import listing
from rowcall.sources.database_urls import Address, parse_url
from rowcall.sources.source import Source
from rowcall.sources.vendors import database_file, vendor_of, vendors

_LONGEST_URL = 16_000  # room for a key file
_LONGEST_TIMEOUT = 7 * 86400


def address_of(source: Source) -> Address:
    """The source's `user`, `password` and `driver` win over its URL's."""
    url = (source.url or "").strip()
    if len(url) > _LONGEST_URL:
        raise SourceError(f"a database URL can have at most {_LONGEST_URL:,} characters")
    shown, timeout = redact_url(url), _timeout(source.timeout)
    if file := database_file(url):
        path = os.path.join(source.folder, os.path.expanduser(file))
        path = path if os.path.exists(path) else unquote(path)
        return Address(vendor_of(url).name, database=path, shown=shown, timeout=timeout)
    try:
        address = _parse_jdbc(url) if url.lower().startswith("jdbc:") else parse_url(url)
    except SourceError as error:
        # In a URL that cannot be understood, there is no telling which part is the password.
        scheme = re.match(r"(?i)(jdbc:)?(?:[\w+]*(?=:))?", url)
        raise SourceError(f"cannot understand the {scheme and scheme[0]} URL: {error}") from None
    if source.driver and "." not in source.driver:  # a Java class is for Spark
        address = address.replace(scheme=f"{address.scheme.partition('+')[0]}+{source.driver}")
    user, password = source.user or address.user, source.password or address.password
    secrets = (*source.secrets, password or "")
    return address.replace(user=user, password=password, shown=shown, secrets=secrets, timeout=timeout)


def _timeout(given: float | str | None) -> float | None:
    if given is None:
        return None
    text = str(given).strip()
    seconds = seconds_in(text) or seconds_in(f"{text}s")
    if not seconds or not 0 < seconds <= _LONGEST_TIMEOUT:
        raise SuiteError(f'"timeout" must be a number of seconds or a time such as 10m, up to 7d, not "{text}"')
    return float(seconds)


def _parse_jdbc(url: str) -> Address:
    name, _, rest = url[len("jdbc:") :].partition(":")
    if parse := vendor_of(url).jdbc_parsers.get(name.lower()):
        return parse(rest)
    names = sorted(name for vendor in vendors() for name in vendor.jdbc_parsers)
    raise SourceError(f"expected jdbc: and then {listing(names, 'or', len(names))}, or a SQLAlchemy URL")
