"""Sources that name a project's connection: `shop#orders` and `lake/orders/{date}`."""

from rowcall.base.errors import SuiteError
from rowcall.sources import storage
from rowcall.sources.source import Connection, Source

_PLACES = {"options", "schema", "currentSchema", "database", "dbname", "catalog"}


def within(source: Source, named: Connection, connection: Source) -> Source:
    """The table or the files that a source names in a connection. Its own options win over the connection's."""
    name, rest = named
    if connection.path and rest.startswith("#"):
        raise SuiteError(f"the connection {name} is a folder: write {name}/{rest[1:]}")
    if not connection.path and rest.startswith("/"):
        raise SuiteError(f"the connection {name} is a database: write {name}#{rest[1:]}")
    own = source.replace(path=None, folder="")
    if connection.path:
        root, mark, query = (
            connection.path.partition("?") if not storage.is_local(connection.path) else (connection.path, "", "")
        )
        connection = connection.replace(path=f"{root.rstrip('/') if rest else root}{rest}{mark}{query}")
    elif rest[1:]:
        own = own.replace(table=rest[1:])
    return own.over(connection).replace(connection=named)


def may_share_login(source: Source, other: Source) -> bool:
    """Whether a database with no login of its own is on the other's server, so that no password goes elsewhere."""
    if not (source.url and other.url):
        return False
    from rowcall.sources.databases.address import address_of

    own, theirs = address_of(source), address_of(other)
    # Any option that does not just choose a database or a schema could name another server.
    is_same = all(own.options.get(key) == theirs.options.get(key) for key in {*own.options, *theirs.options} - _PLACES)
    return (
        is_same
        and (own.scheme, own.hosts) == (theirs.scheme, theirs.hosts)
        and not own.password
        and own.user in (None, theirs.user)
    )
