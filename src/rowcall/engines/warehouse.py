"""What the warehouses have in common: names of three parts, and time travel in place of a transaction's snapshot."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from rowcall.base.errors import SourceError
from rowcall.base.wording import did_you_mean
from rowcall.sources.database_urls import Address
from rowcall.sources.databases.base import Database, Field, Name, Relation
from rowcall.sources.source import Source


class Warehouse(Database):
    has_catalogs = True

    def __init__(self, address: Address) -> None:
        self._pinned: dict[Name, Relation] = {}
        super().__init__(address)

    @abstractmethod
    def as_of(self, table: Name) -> str | None:
        """What follows a table's name to read its present version. It may raise if the table has no versions."""

    def relation(self, source: Source) -> Relation:
        """All the queries of a run read one version of a table, if the server keeps versions of it."""
        current = super().relation(source)
        if current.table and current.table not in self._pinned:
            self._pinned[current.table] = current
            with self.optional():
                if clause := self.as_of(current.table):
                    pinned = current._replace(sql=f"{current.sql} {clause}")
                    # A version has the columns that the table had when its rows were last written.
                    if self._columns(pinned) == self._columns(current):
                        self._pinned[current.table] = pinned
        return self._pinned[current.table] if current.table else current

    def select_item(self, field: Field) -> str:
        """A copy has the same values as the server compares."""
        column = self.quote(field.name)
        return self.dialect.column(column, field.type, field.native, field.padded) or column

    def _columns(self, relation: Relation) -> list[object]:
        return [(field.name, field.type) for field in self.fields(relation)]

    def listed_tables(self, schema: str | None, views: bool) -> list[str]:
        return super().table_names(schema, views)

    def table_names(self, schema: str | None = None, views: bool = False) -> list[str]:
        """`find` tries several spellings of a schema, and these servers refuse to list one that does not exist."""
        try:
            return self.listed_tables(schema, views)
        except Exception as error:
            if views and self.is_statement_error(error):
                return []
            raise

    @contextmanager
    def optional(self) -> Iterator[None]:
        """Surrounds a request that not every table, user or version of the server allows."""
        try:
            yield
        except Exception:
            if self.stopped:
                raise

    def refuse_other_options(self, known: Collection[str]) -> None:
        """A misspelt option could leave a connection less safe than it was meant to be."""
        for name in self.address.options.keys() - known:
            advice = did_you_mean(name, sorted(known))
            raise SourceError(f'{self.address.shown} has an option that rowcall does not know, "{name}".{advice}')


def catalog_and_schema(address: Address) -> tuple[str | None, str | None]:
    """From a URL whose path is `/CATALOG/SCHEMA`."""
    catalog, _, schema = (address.database or "").partition("/")
    return catalog or None, schema or None


def connection_failure(error: BaseException) -> str:
    """The cause of an HTTP client's failure, without the URL and the retries that it is wrapped in."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return f"the connection failed: {getattr(error, 'strerror', None) or error}"
