"""The part of an engine that opens sources, and notices when their files change."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rowcall.base.documents import Document
from rowcall.base.errors import QueryError, RowcallError, SourceError
from rowcall.plan.engine import TableEngine
from rowcall.plan.table import Table
from rowcall.sources.source import Source
from rowcall.sources.storage import file_name
from rowcall.sources.versions import Listing


class SourceEngine(TableEngine[Table]):
    def __init__(self) -> None:
        super().__init__()
        self.tables: dict[Source, Table] = {}
        self.listings: dict[Source, Listing] = {}  # `read` adds a source's files before it reads any
        self.snapshots: dict[Source, Document] = {}  # by `snapshot_key`, what was read of each Delta or Iceberg table

    def open(self, source: Source) -> Table:
        """The source as a table, opened once."""
        if source not in self.tables:
            try:
                self.tables[source] = self._read_with_types(source)
            except SourceError:
                if listing := self.listings.pop(source, None):
                    listing.confirm()  # a file that is replaced meanwhile looks damaged
                raise
        return self.tables[source]

    def _read_with_types(self, source: Source) -> Table:
        try:
            table = self.read(source)
        except QueryError as error:
            raise SourceError(f"cannot read {source}: {error}") from error
        if source.names_version and source.snapshot_key() not in self.snapshots:
            raise SourceError(f'{source} is not a Delta or Iceberg table, so it has no "version", "as_of" or "branch"')
        if table.inference is None:
            from rowcall.sources.text.type_inference.inference import inference_for

            table.inference = inference_for(table, source)
        return table

    def opened_tables(self) -> Iterable[Table]:
        return self.tables.values()

    def hidden_rows(self) -> list[str]:
        """A warning for each opened source that may have more rows than it shows."""
        hiding = {str(source): table.hidden_rows for source, table in self.tables.items() if table.hidden_rows}
        return [f"only some rows of {source} may be visible: {why}" for source, why in hiding.items()]

    def snapshot_of(self, source: Source) -> Document | None:
        """Which version was read, if the source is a Delta or Iceberg table."""
        return self.snapshots.get(source.snapshot_key()) or None

    def snapshot_notes(self) -> list[str]:
        """For each Delta or Iceberg table that was opened, a note that says which version was read."""
        return [f"{source} was read {_in_words(name)}" for source, name in self.snapshots.items() if name]

    def forget_tables(self) -> None:
        self.snapshots.clear()
        self.tables.clear()
        self.listings.clear()

    def confirm_unchanged(self) -> None:
        for listing in self.listings.values():
            listing.confirm()

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Raise SourceError, in place of the block's result or error, if a file changed while it ran."""
        try:
            yield
        except RowcallError:
            self.confirm_unchanged()
            raise
        self.confirm_unchanged()

    @abstractmethod
    def read(self, source: Source) -> Table:
        """Open a source, or raise SourceError."""


def _in_words(snapshot: Document) -> str:
    phrases = {
        "version": "at version {}" if snapshot["format"] == "delta" else "at snapshot {}",
        "branch": "of the branch {}",
        "metadata_file": "from {}",
    }
    known = snapshot | {"metadata_file": file_name(snapshot.get("metadata_file", "")) or None}
    return " ".join(phrase.format(known[key]) for key, phrase in phrases.items() if known.get(key) is not None)
