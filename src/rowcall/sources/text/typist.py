"""Works out what a table's text means."""

from rowcall.plan.table import Table, Typist
from rowcall.sources.source import Source


def typist_for(table: Table, source: Source) -> Typist | None:
    """The typist for a source whose columns are typed already."""
    return None
