"""Mergeable states, stored as Parquet.

A segment holds the states of one pass over some data files, with a row for each file and group (and for value counts,
each key). `NAME.json` lists its files and columns, and is written after the folder `NAME`, so a segment that can be
found is whole.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from rowcall.base.documents import FORMAT
from rowcall.base.errors import SourceError
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Scalar
from rowcall.plan.counted import Counted, N
from rowcall.plan.engine import Engine
from rowcall.plan.expr import Expr, Function, literal, name
from rowcall.plan.helpers import FILE, STORED
from rowcall.plan.planner import read_states, reduce_counts, scan_outputs
from rowcall.plan.query import numbered, renamed, select, select_from
from rowcall.plan.table import Table
from rowcall.plan.types import TEXT
from rowcall.sources import storage
from rowcall.tracking.store import digest, read_document, write_document

# Parquet has no integer as wide as DuckDB's sums.
_wide = Function("wide", None, "{0}", duckdb="CAST({0} AS DECIMAL(38,0))")


class Segment(NamedTuple):
    location: str
    files: Mapping[str, str]  # each file's version, by its path
    columns: frozenset[str]


def find_segments(folder: str) -> tuple[list[Segment], list[str]]:
    """The segments in a folder, newest first, and what is wrong with any that cannot be read."""
    segments, problems = [], []
    for file in sorted(storage.find(f"{folder}/*.json"), key=lambda file: -file.modified):
        try:
            listed = read_document(file.path, files=dict, columns=list)
            segments.append(Segment(file.path.removesuffix(".json"), listed["files"], frozenset(listed["columns"])))
        except SourceError as error:
            problems.append(str(error))
    return segments, problems


def list_segment(segment: Segment) -> None:
    listed = {"format": FORMAT, "files": dict(segment.files), "columns": sorted(segment.columns)}
    write_document(f"{segment.location}.json", listed)


def remove_segment(segment: Segment) -> None:
    for path in (f"{segment.location}.json", *(file.path for file in storage.find(segment.location))):
        storage.delete(path)


def state_columns(table: Table, batch: Sequence[Aggregate]) -> list[str]:
    """Names for the state of a pass. They follow from all that it is worked out from, types and null words included."""
    first = batch[0]

    def meaning(*exprs: Expr | None) -> str:
        def named(part: Expr) -> Expr | None:
            return name(table.names[part.value], part.type) if part.function is STORED and part.value != FILE else None

        return "s" + digest([table.engine.dialect.name, *(None if e is None else e.swap(named) for e in exprs)])

    if isinstance(first, Counted):
        return [meaning(first.each, *first.by, None, first.where, *first.keys)]
    return [meaning(first.each, *first.by, None, part) for each in _scalars(batch) for part in each.state()]


def store(
    table: Table, by_file: Sequence[Aggregate], columns: Sequence[str], folder: str, files: Mapping[str, str]
) -> Segment:
    """Run a pass whose first group is the file, and store its states under the names from `state_columns`."""
    first, segment = by_file[0], Segment(f"{folder}/{os.urandom(8).hex()}", files, frozenset(columns))
    file, *by = first.by
    outputs = {"rc_segment": literal(_name(segment)), "rc_source": file, **numbered("g", by)}
    if isinstance(first, Counted):
        keys = [fn.groupable(key) for key in first.keys]
        outputs |= numbered("k", keys) | {"n": fn.count_if(literal(True))}
        sql = select(table, outputs, where=first.where, by=[*first.by, *keys], each=first.each)
    else:
        parts = (part for each in _scalars(by_file) for part in each.state())
        wide = (_wide(part) if part.function is fn.total and part.type.kind == "integer" else part for part in parts)
        sql = select(table, outputs | dict(zip(columns, wide, strict=True)), by=first.by, each=first.each)
    table.engine.write_parquet(sql, segment.location)
    list_segment(segment)
    return segment


def stored_rows(engine: Engine, wanted: Iterable[tuple[Segment, Iterable[str]]]) -> str:
    """A relation of the states that each segment holds for the files beside it."""
    chosen = [(segment, segment.files.keys() - set(files)) for segment, files in wanted]
    relation = engine.parquet([segment.location for segment, _ in chosen])
    for segment, others in chosen:
        if others:
            stale = name("rc_segment", TEXT).eq(_name(segment)) & name("rc_source", TEXT).is_in(sorted(others))
            relation = f"(SELECT * FROM {relation} AS t WHERE {engine.dialect.sql(~stale)})"
    return relation


def merge(engine: Engine, rows: str, batch: Sequence[Aggregate], columns: Sequence[str]) -> dict[Aggregate, Answer]:
    """The answers to a pass, from a relation of its states."""
    first = batch[0]
    groups = renamed("g", first.by)
    if isinstance(first, Counted):
        keys = renamed("k", first.keys)
        outputs = numbered("g", groups) | numbered("k", keys) | {"n": fn.add_up(N).cast(N.type)}
        counts = select_from(engine.dialect, rows, outputs, by=[*groups, *keys])
        return reduce_counts(engine, counts, [each for each in batch if isinstance(each, Counted)])
    scalars, names, merged = _scalars(batch), iter(columns), {}
    for each in scalars:
        state = each.state()
        merged |= dict(zip(state, each.merge(groups, *(name(next(names), part.type) for part in state)), strict=True))
    places = scan_outputs(scalars)
    outputs = numbered("g", groups) | numbered("v", (merged[part] for part in places))
    return read_states(engine.fetch(select_from(engine.dialect, rows, outputs, by=groups)), scalars, places)


def _scalars(batch: Sequence[Aggregate]) -> list[Scalar]:
    return [each for each in batch if isinstance(each, Scalar)]


def _name(segment: Segment) -> str:
    return segment.location.rpartition("/")[2]
