"""The parts of a table that change separately, so that an incremental run can keep states for each."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple


class Partition(NamedTuple):
    """Some of a table's rows, such as those of a file or a date. Each row is in exactly one partition."""

    id: str  # what `Table.partition_id` gives for its rows. It is stored, so it must hold no credential
    version: Hashable  # changes whenever its rows do. Its `repr` must be the same in every run
    stored_as: object = None  # what stored states were named after, if that is not the id and version
    column_ids: Mapping[str, str] = {}  # by name, where a name can pass to another column. The same in each partition


class NoPartitions(Exception):
    """A table cannot tell which of its rows have changed. The message says what it would need."""
