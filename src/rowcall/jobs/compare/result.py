"""What `compare` returns."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rowcall.base.documents import FORMAT, Document, RunStatus, worst
from rowcall.comparison.findings import Findings
from rowcall.jobs.result import Reportable

_COUNTS = ("source_rows", "target_rows", "only_in_source", "only_in_target", "changed")


class _ComparisonResult(Reportable):
    def text(self, width: int = 100, colour: bool = False) -> str:
        from rowcall.outputs.compare import compare_text

        return compare_text(self.to_dict(), width, colour)


class _DocumentKeys:
    """If the two sides could not be compared, the first five are None, and those from `key` on are absent."""

    source_rows: int | None
    """The number of rows in the source."""
    target_rows: int | None
    """The number of rows in the target."""
    only_in_source: int | None
    """The number of rows that the target lacks."""
    only_in_target: int | None
    """The number of rows that the source lacks."""
    changed: int | None
    """The number of rows that both have, with different values."""
    columns: Mapping[str, int]
    """The number of changed rows, for each column that has any."""
    schema: Mapping[str, Any]
    """Columns `only_in_source` and `only_in_target`, differing `types`, and `renamed` columns."""
    key: Sequence[str]
    """The columns that pair the rows."""
    matched: int
    """The number of the source's rows that the target has unchanged."""
    pending: int | None
    """The number of rows that the cutoff set aside."""
    problems: Sequence[Mapping[str, str]]
    """Each reason for the verdict: its `status`, what it is `about`, and a `message`."""
    causes: Mapping[str, Sequence[str]]
    """The likely causes of each column's changes."""
    segments: Sequence[Mapping[str, Any]]
    """Where the differences gather. `of` is `only_in_source`, `only_in_target` or a changed column's name."""
    examples: Mapping[str, Any]
    """A few of the rows that differ."""
    notes: Sequence[str]
    """Remarks that leave the status alone."""
    # For `source` and for `target`.
    repeated_keys: Mapping[str, int]
    null_keys: Mapping[str, int]
    malformed: Mapping[str, int]
    hidden_rows: Mapping[str, str]
    # For each column, counts on both sides.
    nulls: Mapping[str, Mapping[str, int]]
    categories: Mapping[str, Any]

    if not TYPE_CHECKING:  # so that a type checker refuses a misspelt name

        def __getattr__(self, key):
            if not key.startswith("_") and key in (document := self.to_dict()):
                return document[key]
            raise AttributeError(key)


class Comparison(_ComparisonResult, _DocumentKeys):
    """One source and its copy. The keys of its document are attributes too.

    If the two sides could not be compared, `message` says why, and the counts are None.
    """

    name: str
    """The comparison's name."""
    source: str
    """Where the source is, without credentials."""
    target: str
    """Where the copy is, without credentials."""
    status: RunStatus
    """`pass`, `warn`, `fail` or `error`."""
    findings: Findings | None = None  # None when they could not be compared
    where: str | None = None
    message: str | None = None
    """Why they could not be compared, or what could not be written."""
    snapshots: Mapping[str, Any] | None = None
    """For the `source` or `target` that is a Delta or Iceberg table, the version that was read."""
    database: Mapping[str, int] | None = None
    """If a database was read, the number of `queries` of its tables, and the `rows_fetched` by them."""

    def to_dict(self) -> Document:
        document = {"format": FORMAT, "command": "compare", "name": self.name, "status": self.status}
        found = self.findings.to_dict() if self.findings else dict.fromkeys(_COUNTS) | {"columns": {}, "schema": {}}
        keys = ("source", "target", "where", "message", "snapshots", "database")
        extra = {key: value for key in keys if (value := getattr(self, key))}
        return document | found | extra | {"status": self.status}  # with `strict`, it differs from the findings'


class Comparisons(_ComparisonResult):
    """The tables of a replication. `result["orders"]` is one of them."""

    source: str
    target: str
    tables: Sequence[Comparison]
    """A `Comparison` for each table."""

    @property
    def status(self) -> RunStatus:
        """The worst status among the tables."""
        return worst(table.status for table in self.tables)

    def to_dict(self) -> Document:
        document = {"format": FORMAT, "command": "compare", "status": self.status}
        found = [table.findings for table in self.tables if table.findings]
        totals: Document = {key: sum(getattr(each, key) for each in found) for key in _COUNTS}
        if read := [table.database for table in self.tables if table.database]:
            totals["database"] = {key: sum(each[key] for each in read) for key in read[0]}
        tables = [table.to_dict() for table in self.tables]
        return document | totals | {"source": self.source, "target": self.target, "tables": tables}

    def __getitem__(self, name: str) -> Comparison:
        return {table.name: table for table in self.tables}[name]
