"""Which database or bucket a source is in. Runs on different connections are different series."""

import os
import re
from hashlib import sha256
from typing import TYPE_CHECKING

from rowcall.base.errors import RowcallError
from rowcall.base.secrets import HIDDEN, UNPARSED
from rowcall.sources import storage
from rowcall.sources.source import Source

if TYPE_CHECKING:
    from rowcall.sources.database_urls import Address
    from rowcall.sources.vendors import Vendor

TAG = "connection"  # the tag that names a connection by hand
LOCAL = "local"  # files on this machine, frames, and tables of Spark's catalog
UNKNOWN = "unknown"  # a URL that cannot be understood

_SAME_STORAGE = {"s3a": "s3", "s3n": "s3", "abfss": "abfs", "wasbs": "wasb", "http": "https", "swebhdfs": "webhdfs"}
_USUAL_PORTS = {"hdfs": 8020, "https": 443}
_YEAR = r"(?:19|20)\d\d"
_DATE = (
    rf"(?<!\d)(?:{_YEAR}(?:[01]\d[0-3]\d|(?:[-_./](?:\w+=)?\d\d?){{2}})(?:[T_ -]?\d\d(?:[:._-]?\d\d){{0,2}})?"
    rf"|\d\d[-_.]?\d\d[-_.]?{_YEAR}|1\d{{9}}(?:\d{{3}})?)(?!\d)"
)


def connection_of(source: Source, history: str) -> str | None:
    """A name such as `postgresql://db1/shop` or `s3://lake`, or None if the source cannot be understood.

    It holds no login, driver or other option. A date in the name of a file, a bucket or a database is left out, so that
    daily copies are one series. The path of a database file is relative to the folder that holds the `history`, so that
    the two can be moved together.
    """
    if source.catalog:
        return f"iceberg://{source.catalog}"
    if source.url:
        from rowcall.sources.databases.address import address_of
        from rowcall.sources.vendors import vendor_of

        try:
            address = address_of(source)
        except RowcallError:
            return None
        vendor = vendor_of(address.scheme)
        location = _file(address.database or "", history) if vendor.is_file else _server(address, vendor)
        name = f"{vendor.name}://{location}"
        # In a URL that cannot be shown, what looks like the host or the database may be part of a password.
        is_hidden = address.shown == UNPARSED or re.fullmatch(rf"[\w+.:-]+/*{re.escape(HIDDEN)}", address.shown)
        return f"database-{sha256(name.encode(errors='replace')).hexdigest()[:6]}" if is_hidden else name
    scheme, mark, rest = str(source).partition("://")
    if not (source.path and mark) or scheme.lower() == "file":
        return LOCAL
    scheme = _SAME_STORAGE.get(scheme.lower(), scheme.lower())
    container, _, host = re.split("[/?#]", rest)[0].rpartition("@")
    location = f"{container}@{host}" if container and scheme in ("abfs", "wasb") else host
    return f"{scheme}://{_undated(_host(location, _USUAL_PORTS.get(scheme)))}"


def stored_connection(source: str, folder: str, history: str) -> str | None:
    """The connection of a run that was stored with only its `source`, in which a relative path starts at `folder`."""
    if "://" not in source and not source.lower().startswith("jdbc:"):
        return LOCAL
    if "odbc_connect=" in source:  # the server's name was hidden along with the password
        return None
    try:
        return connection_of(Source.from_option(source, folder), history)
    except RowcallError:
        return None


def _file(path: str, history: str) -> str:
    path, home = os.path.abspath(path), os.path.dirname(os.path.abspath(history))
    is_near = storage.is_local(history) and os.path.commonpath([path, home]) != os.sep
    return f"/{_undated(os.path.relpath(path, home) if is_near else path)}"


def _server(address: "Address", vendor: "Vendor") -> str:
    given = {name.lower(): value for name, value in address.options.items()}
    odbc = re.findall(r"([^=;]+)=(\{(?:[^}]|\}\})*\}|[^;]*)", given.get("odbc_connect", ""))
    given |= {name.strip().lower(): value for name, value in odbc}

    def option(*names: str) -> str:
        return next((given[name] for name in names if given.get(name)), "")

    def environment(name: str) -> str:
        return os.environ.get(vendor.environment[name], "") if name in vendor.environment else ""

    port = option("port") or environment("port")
    other = option("host", "hostaddr", "unix_socket", "server", "dsn", "service")
    other = other or option("account", "connection_name", "profile") or environment("host")
    hosts = [(host or other, own or port) for host, own in address.hosts] or [(other, port)]
    locations = {
        _host(host.partition("?")[0] + (f":{number}" if number else ""), vendor.port) for host, number in hosts
    }
    database = address.database or option("dbname", "database", "service_name", "catalog") or environment("database")
    database = re.split("[;:]", database)[0]  # options in another style of URL, which may hold a password
    search_path = re.search(r"search_path=(\S+)", option("options"))
    schema = search_path[1] if search_path else option("currentschema", "schema")
    return "/".join([",".join(sorted(locations)), *filter(None, [_undated(database), schema])])


def _host(location: str, usual_port: int | None) -> str:
    """Normalises `HOST[:PORT]`, which for Oracle may end in `/SERVICE`."""
    location = re.sub(r"^(?:127\.0\.0\.1|::1|)(?=:|$)", "localhost", location.lower())
    return re.sub(rf"\.?(?::{usual_port})?(?=/|$)", "", location)


def _undated(name: str) -> str:
    return re.sub(_DATE, "DATE", name)
