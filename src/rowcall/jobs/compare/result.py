"""What `compare` returns."""

from collections.abc import Sequence
from typing import Any

from rowcall.base.documents import FORMAT, Document, worst
from rowcall.comparison.findings import Findings
from rowcall.jobs.result import Reportable

_COUNTS = ("source_rows", "target_rows", "only_in_source", "only_in_target", "changed")


class _Compared(Reportable):
    def text(self, width: int = 100, colour: bool = False) -> str:
        from rowcall.outputs.compare import compare_text

        return compare_text(self.to_dict(), width, colour)


class Comparison(_Compared):
    """One source and its copy. The keys of its document are attributes too, such as `changed` and `columns`."""

    name: str
    source: str
    target: str
    status: str
    findings: Findings | None = None  # None when they could not be compared
    where: str | None = None
    message: str | None = None  # why not, or what could not be written

    def to_dict(self) -> Document:
        document = {"format": FORMAT, "command": "compare", "name": self.name, "status": self.status}
        found = self.findings.to_dict() if self.findings else dict.fromkeys(_COUNTS) | {"columns": {}, "schema": {}}
        extra = {key: value for key in ("source", "target", "where", "message") if (value := getattr(self, key))}
        return document | found | extra | {"status": self.status}

    def __getattr__(self, key: str) -> Any:
        if not key.startswith("_") and key in (document := self.to_dict()):
            return document[key]
        raise AttributeError(key)


class Comparisons(_Compared):
    """The tables of a replication. `result["orders"]` is one of them."""

    source: str
    target: str
    tables: Sequence[Comparison]

    @property
    def status(self) -> str:
        return worst(table.status for table in self.tables)

    def to_dict(self) -> Document:
        document = {"format": FORMAT, "command": "compare", "status": self.status}
        found = [table.findings for table in self.tables if table.findings]
        totals = {key: sum(getattr(each, key) for each in found) for key in _COUNTS}
        tables = [table.to_dict() for table in self.tables]
        return document | totals | {"source": self.source, "target": self.target, "tables": tables}

    def __getitem__(self, name: str) -> Comparison:
        return {table.name: table for table in self.tables}[name]
