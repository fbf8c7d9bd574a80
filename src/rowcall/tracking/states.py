"""Mergeable states, stored as Parquet.

A state set holds the states of one pass over some partitions, with a row for each partition and group (and for value
counts, each key). `NAME.json` lists its partitions and columns. It is written after the folder `NAME`, so a set that
can be found is whole. It holds a checksum of each Parquet file, and one of itself. The first release wrote neither.

The stored format keeps the names of the first release: the list has the partitions under "files", and each row has its
set's name in `rc_segment` and its partition's id in `rc_source`.
"""

import json
import os
import re
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from rowcall.base.documents import FORMAT, Document
from rowcall.base.errors import SourceError
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Scalar
from rowcall.plan.engine import Engine
from rowcall.plan.expr import Expr, Function, any_true, literal, name
from rowcall.plan.planner import read_states, reduce_counts, scan_outputs
from rowcall.plan.query import numbered, parts_of, prepare, renamed, select, select_from
from rowcall.plan.subqueries import FILE, FIRST_NATIVE, LOOKUPS, STORED, USER_SQL
from rowcall.plan.table import Table
from rowcall.plan.types import TEXT
from rowcall.plan.value_counts import Counted, N, Repeats
from rowcall.sources import storage
from rowcall.sources.working_copies import for_each
from rowcall.tracking.store import digest, read_document, write_document

_wide = Function("wide", None)  # a `total` of integers, in a type that Parquet stores with every digit
_NO_MERGE = (None, Scalar.merge)
_MAX_OVERLAPS = 200
_BLOCK = 2**23


class StateSet(NamedTuple):
    location: str
    partitions: Mapping[str, str]  # each partition's id, under a key that changes with its version
    columns: frozenset[str]
    facts: Mapping[str, Any] = {}  # by partition key, data that is too small to need a Parquet file
    written: int = 0  # as `File.modified`
    checksums: Mapping[str, int] | None = None  # by file name, as they were stored

    @property
    def name(self) -> str:
        return self.location.rpartition("/")[2]


def find_sets(folder: str) -> tuple[list[StateSet], list[str]]:
    """The sets in a folder, newest first, and what is wrong with any that cannot be read."""
    sets, problems = [], []
    lists = [file for file in storage.find(folder) if re.search(r"/\w+\.json$", file.path)]
    for file in sorted(lists, key=lambda file: -file.modified):
        try:
            listed = read_checked(file.path, files=dict, columns=list, facts=dict)
            location, columns = file.path.removesuffix(".json"), frozenset(listed["columns"])
            sets.append(
                StateSet(location, listed["files"], columns, listed["facts"], file.modified, listed.get("parquet"))
            )
        except SourceError as error:
            problems.append(str(error))
    return sets, problems


def new_set(folder: str, partitions: Mapping[str, str], columns: Iterable[str]) -> StateSet:
    return StateSet(f"{folder}/{os.urandom(8).hex()}", partitions, frozenset(columns))


def write_list(state_set: StateSet) -> None:
    listed = {"files": dict(state_set.partitions), "columns": sorted(state_set.columns), "facts": dict(state_set.facts)}
    checksums = _checksums(state_set) if state_set.checksums is None else state_set.checksums
    write_document(f"{state_set.location}.json", with_checksum({**listed, "parquet": checksums}))


def with_checksum(content: Document) -> Document:
    """The document to store, for `read_checked`."""
    document = {"format": FORMAT, **content}
    return document | {"checksum": _checksum_of(document)}


def read_checked(location: str, **keys: type) -> Document:
    document = read_document(location, **keys)
    if "checksum" in document and document.pop("checksum") != _checksum_of(document):
        raise SourceError(f"{location} is damaged: it does not match its checksum")
    return document


def refuse_damaged(sets: Sequence[StateSet]) -> None:
    """Checks each file's checksum, because a Parquet reader would read a changed byte as another value."""
    checked = [state_set for state_set in sets if state_set.checksums is not None]
    is_remote = any(not storage.is_local(state_set.location) for state_set in checked)
    for state_set, found in zip(checked, for_each(_checksums, checked, is_remote), strict=True):
        stored = state_set.checksums or {}
        for file in sorted(found.keys() | stored.keys()):
            if found.get(file) != stored.get(file):
                problem = "is damaged: it does not match its checksum" if file in found else "is missing"
                raise SourceError(f"{state_set.location}/{file} {problem}")


def remove_set(state_set: StateSet) -> None:
    for path in (f"{state_set.location}.json", *(file.path for file in storage.find(state_set.location))):
        storage.delete(path)


def columns_read(exprs: Iterable[Expr]) -> list[Expr]:
    """The table's own columns that the expressions read."""
    return [part for part in parts_of(exprs) if part.function is STORED and part.value != FILE]


def state_columns(table: Table, batch: Sequence[Aggregate], column_ids: Mapping[str, str] = {}) -> list[str]:
    """The column names for a batch's states: digests of all that they depend on, with types and null words."""
    first = batch[0]

    def digest_of(*exprs: Expr | None) -> str:
        def named(part: Expr) -> Expr | None:
            if part.function is not STORED or part.value == FILE:
                return None
            return name(column_ids.get(own := table.names[part.value], own), part.type)

        return "s" + digest([table.engine.dialect.name, *(None if e is None else e.swap(named) for e in exprs)])

    if isinstance(first, Counted):
        return [digest_of(first.each, *first.by, None, first.where, *first.keys)]
    return [digest_of(first.each, *first.by, None, part) for scalar in _scalars(batch) for part in scalar.state()]


def is_mergeable(aggregate: Aggregate) -> bool:
    """Whether its state for some rows depends neither on other rows nor on the time of the run."""
    cls = type(aggregate)
    if not (cls.state is Counted.state if issubclass(cls, Counted) else getattr(cls, "merge", None) not in _NO_MERGE):
        return False
    parts = parts_of(aggregate.inputs())
    if any(part.function is STORED and part.value >= FIRST_NATIVE for part in parts):
        return False
    return not any(
        part.function in LOOKUPS or (part.function is USER_SQL and not part.value.of_one_row) for part in parts
    )


def store(
    table: Table, by_partition: Sequence[Aggregate], columns: Sequence[str], folder: str, partitions: Mapping[str, str]
) -> StateSet:
    """Run a pass whose first group is the partition's id, and store its states under their `state_columns`."""
    state_set = new_set(folder, partitions, columns)
    first = by_partition[0]
    prepare(table, (expr for aggregate in by_partition for expr in aggregate.inputs()))
    if isinstance(first, Counted):
        states, own = first.state(table), {alias: name(alias) for alias in [*numbered("k", first.keys), "n"]}
    else:
        parts = dict(zip(columns, (part for scalar in _scalars(by_partition) for part in scalar.state()), strict=True))
        states = select(table, numbered("g", first.by) | parts, by=first.by, each=first.each)
        wide = {alias for alias, part in parts.items() if part.function is fn.total and part.type.kind == "integer"}
        own = {alias: _wide(name(alias)) if alias in wide else name(alias) for alias in parts}
    partition_id, *groups = renamed("g", first.by)
    outputs = {"rc_segment": literal(state_set.name), "rc_source": partition_id, **numbered("g", groups), **own}
    table.engine.write_parquet(select_from(table.engine.dialect, f"({states})", outputs), state_set.location)
    table.engine.confirm_unchanged()
    write_list(state_set)
    return state_set


def stored_rows(engine: Engine, wanted: Sequence[tuple[StateSet, Collection[str]]]) -> str:
    """A relation of stored states. `wanted` pairs each set with the keys of the partitions to take from it."""
    refuse_damaged([state_set for state_set, _ in wanted])
    stale = any_true(
        name("rc_segment", TEXT).eq(state_set.name) & name("rc_source", TEXT).is_in(ids)
        for state_set, keys in wanted
        if (ids := [id for key, id in state_set.partitions.items() if key not in keys])
    )
    rows = engine.parquet([state_set.location for state_set, _ in wanted])
    return f"(SELECT * FROM {rows} AS t WHERE {engine.dialect.sql(~stale)})"


def merge(engine: Engine, rows: str, batch: Sequence[Aggregate], columns: Sequence[str]) -> dict[Aggregate, Answer]:
    """The answers to a batch of aggregates, from a relation of their stored states."""
    first = batch[0]
    groups = renamed("g", first.by)
    if isinstance(first, Counted):
        keys = renamed("k", first.keys)
        outputs = numbered("g", groups) | numbered("k", keys) | {"n": fn.add_up(N).cast(N.type)}
        if all(isinstance(aggregate, Repeats) for aggregate in batch):
            rows = _possible_repeats(engine, rows, keys[0])
        counts = select_from(engine.dialect, rows, outputs, by=[*groups, *keys])
        return reduce_counts(engine, counts, [aggregate for aggregate in batch if isinstance(aggregate, Counted)])
    scalars, names = _scalars(batch), iter(columns)
    merged: dict[Expr, Expr] = {}
    for each in scalars:
        state = each.state()
        merged |= dict(zip(state, each.merge(groups, *(name(next(names), part.type) for part in state)), strict=True))
    positions = scan_outputs(scalars)
    outputs = numbered("g", groups) | numbered("v", (merged[part] for part in positions))
    return read_states(engine.fetch(select_from(engine.dialect, rows, outputs, by=groups)), scalars, positions)


def _possible_repeats(engine: Engine, rows: str, key: Expr) -> str:
    """Leaves out keys that cannot be repeats: those seen once, outside the ranges in which partitions overlap."""
    if not (key.type.is_exact or key.type.kind in ("date", "text")):
        return rows
    ends = numbered("v", [fn.least(key), fn.greatest(key)])
    found = engine.fetch(select_from(engine.dialect, rows, ends, by=[name("rc_segment"), name("rc_source")]))
    ranges = sorted(each for each in found if each[0] is not None)
    reaches = accumulate((high for _, high in ranges), max)
    overlaps = [
        (low, min(high, reach)) for (low, high), reach in zip(ranges[1:], reaches, strict=False) if low <= reach
    ]
    spans = [(literal(low, key.type), literal(high, key.type)) for low, high in overlaps if low != high]
    if len(spans) > _MAX_OVERLAPS or not set(overlaps).isdisjoint(ranges[1:]):
        return rows
    borders = key.is_in(literal(low, key.type) for low, high in overlaps if low == high)  # one key, cut in two
    shared = any_true([borders, *((key >= low) & (key <= high) for low, high in spans)])
    either = (N > 1, N.eq(1) & key.is_null(), N.eq(1) & shared)
    return f"({' UNION ALL '.join(f'SELECT * FROM {rows} AS t WHERE {engine.dialect.sql(each)}' for each in either)})"


def _checksum_of(document: Document) -> int:
    return zlib.crc32(json.dumps(document, sort_keys=True, default=str).encode())


def _checksums(state_set: StateSet) -> dict[str, int]:
    found = {}
    for file in storage.find(state_set.location):
        if file.path.endswith(".parquet"):
            checksum = 0
            with storage.open_file(file.path) as opened:
                while block := opened.read(_BLOCK):
                    checksum = zlib.crc32(block, checksum)
            found[storage.file_name(file.path)] = checksum
    return found


def _scalars(batch: Sequence[Aggregate]) -> list[Scalar]:
    return [aggregate for aggregate in batch if isinstance(aggregate, Scalar)]
