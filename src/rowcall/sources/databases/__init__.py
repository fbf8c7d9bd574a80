"""Reads tables and queries from databases."""

from contextlib import closing
from pkgutil import resolve_name
from weakref import WeakKeyDictionary

from rowcall.plan.engine import Engine
from rowcall.sources.database_urls import Address
from rowcall.sources.databases.address import address_of
from rowcall.sources.databases.base import Database
from rowcall.sources.source import Source
from rowcall.sources.vendors import vendor_of

_connections: WeakKeyDictionary[Engine, dict[Address, Database]] = WeakKeyDictionary()


def connect(address: Address) -> Database:
    """A read-only connection, which sees one snapshot until it is closed."""
    database: Database = resolve_name(vendor_of(address.scheme).client)(address)
    return database


def shared_connection(engine: Engine, source: Source) -> Database:
    """The tables of one run share a connection to each database, and with it a snapshot."""
    address, connections = address_of(source), _connections.setdefault(engine, {})
    if address not in connections or connections[address].stopped:
        connections[address] = connect(address)
        engine.cleanup.callback(connections[address].close)
    return connections[address]


def stop_sharing(engine: Engine, database: Database) -> None:
    """The run's next table gets a new connection."""
    _connections[engine].pop(database.address, None)


def table_names(source: Source) -> list[str]:
    """The tables, without views, of the schema that the source's URL leads to, sorted."""
    with closing(connect(address_of(source))) as database, database.explained():
        return sorted(database.table_names())


def primary_key(source: Source) -> list[str]:
    """The columns of the table's primary key. Empty when it has none, and for a query."""
    if not source.table or source.table.startswith("("):
        return []
    with closing(connect(address_of(source))) as database, database.explained():
        keys = database.keys(database.find(source.table))
    return next((list(key.columns) for key in keys if key.kind == "PRIMARY KEY"), [])


def declared_types(engine: Engine, source: Source) -> dict[str, str]:
    """Each column's type, in the words of the database. Empty for a query, and if its vendor cannot be asked."""
    database = shared_connection(engine, source)
    with database.explained():
        table = database.vendor.types_query and database.relation(source).table
        rows = database.catalog_rows(database.vendor.types_query, table) if table else ()
    return {row[0]: row[1] for row in rows}
