"""The kinds of database. Each is a folder of `engines` whose `__init__.py` has a list named `VENDORS`."""

import pkgutil
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from rowcall.sources.database_urls import Address

if TYPE_CHECKING:
    from rowcall.sources.dbt_adapter import Adapter


class JdbcSession(NamedTuple):
    """What Spark needs in order to read the same values as rowcall's own client does."""

    library: str  # the module that the client imports
    text_type: str  # what a column is cast to when the Java driver could change its values
    read_only: str  # the statement that forbids writing


class Vendor(NamedTuple):
    """What is known of a kind of database before connecting to it."""

    name: str  # its URL scheme. Histories store it
    aliases: tuple[str, ...] = ()  # other schemes that mean the same
    client: str = "rowcall.engines.sqlalchemy.database:Alchemy"  # its `Database` class, imported on connecting
    package: str | None = None  # what to install when SQLAlchemy has no driver for it
    port: int | None = None
    copy_limit: int | None = None  # the default for the source option: the most rows that a run may copy
    is_file: bool = False  # the URL names a local file, not a server
    runs_one_statement: bool = False  # whether its client is sure to refuse a text of several statements
    environment: Mapping[str, str] = {}  # the variables that give a `host`, `port` or `database` that the URL omits
    jdbc_parsers: Mapping[str, Callable[[str], Address]] = {}  # for each `jdbc:NAME:`, what reads the rest of the URL
    jdbc_drivers: tuple[str, ...] = ()  # Java classes, the preferred one first
    jdbc_url: Callable[[Address, str, str], str] | None = None  # Spark's URL, from the address, given URL and driver
    jdbc_session: JdbcSession | None = None
    type_dialect: str = ""  # sqlglot's name for it, if a contract's `physicalType` is meant to be one of its types
    type_synonyms: Mapping[str, str] = {}  # those that sqlglot lacks: a pattern, and the name in the catalog
    types_query: str = ""  # like those in `catalog`: each column's name, and its type as DDL would declare it


def vendor_of(url: str) -> Vendor:
    """The vendor of a URL or a scheme. One that no folder claims is left to SQLAlchemy."""
    return _find(re.split(r"(?<!^jdbc):|\+", url.strip().lower(), maxsplit=1)[0])


def database_file(url: str) -> str | None:
    """The path in the URL of a database that is a file, as it was written."""
    found = re.match(r"(?i)(?:[\w+]+:///|jdbc:\w+:)(?:file:)?([^?]+)", url.strip())
    return found[1] if found and vendor_of(url).is_file else None


def vendors(likely: str = "") -> Iterator[Vendor]:
    """Imports one folder at a time, starting with the `likely` one."""
    for package in sorted(_packages(), key=lambda name: not name.endswith(f".{likely}")):
        yield from getattr(import_module(package), "VENDORS", ())


def dbt_adapters() -> "dict[str, Adapter]":
    """By the `type` that a dbt profile gives."""
    modules = (import_module(f"{package}.dbt") for package in _packages() if find_spec(f"{package}.dbt"))
    return {name: adapter for module in modules for name, adapter in module.ADAPTERS.items()}


def _packages() -> list[str]:
    engines = import_module("rowcall.engines")
    return [f"{engines.__name__}.{module.name}" for module in pkgutil.iter_modules(engines.__path__) if module.ispkg]


@cache
def _find(scheme: str) -> Vendor:
    name = scheme.removeprefix("jdbc:")
    for vendor in vendors(name):
        if name in ((vendor.name, *vendor.aliases) if name == scheme else vendor.jdbc_parsers):
            return vendor
    return Vendor(scheme)
