"""The tables that `--tables` chooses: from a database, a folder of tables, or a location that holds `{table}`."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, TypeVar

import rowcall.engines as engines
from rowcall.base.errors import RowcallError, SuiteError
from rowcall.base.wording import did_you_mean
from rowcall.engines.settings import EngineSettings
from rowcall.jobs.options import Options
from rowcall.jobs.side_by_side import side_by_side
from rowcall.kinds.core.privacy import find_column
from rowcall.sources import databases, storage
from rowcall.sources.files import has_data_extension, is_data
from rowcall.sources.source import Source

T = TypeVar("T")

PLACEHOLDER = "{table}"
# What the folder of a single table holds: partitions, dates, parts of a job's output, or a log.
_PART_OF_TABLE = r".*=.*|\d{4}(-?\d\d){0,2}(\..*)?|part-\d+.*|_delta_log|_SUCCESS"


def tables_of(source: Source, patterns: Sequence[str]) -> dict[str, Source]:
    """The source of each table that a pattern matches, by name."""
    if source.path and not has_placeholder(source):
        tables = _folder_tables(source)
        return {name: tables[name] for name in _matching(source, patterns, list(tables))}
    if not has_placeholder(source) and (not source.url or source.table or source.query):
        raise SuiteError(f"{source.unproved()} must be a database with no table named, or a folder of tables")
    return {name: for_table(source, name) for name in matching_tables(source, patterns)}


def for_each_table(
    work: Callable[[str, dict[str, Any]], T], tables: Mapping[str, Source], options: Options
) -> tuple[dict[str, T], dict[str, str]]:
    """The results by name, and the error of each table that has none. `work` is also given its `ReadOptions`."""
    private = private_columns(options, list(tables), lambda name: [tables[name]])

    def one(name: str, settings: EngineSettings) -> T | RowcallError:
        try:
            return work(name, vars(settings) | vars(options.privacy.replace(private=private[name])))
        except RowcallError as error:
            return error

    found = dict(zip(tables, side_by_side(one, list(tables), options.engine, None, "table"), strict=True))
    errors = {name: str(each) for name, each in found.items() if isinstance(each, RowcallError)}
    return {name: each for name, each in found.items() if not isinstance(each, RowcallError)}, errors


def has_placeholder(source: Source) -> bool:
    return any(PLACEHOLDER in (place or "") for place in (source.path, source.table, source.query))


def for_table(source: Source, name: str) -> Source:
    if not has_placeholder(source):
        return source.replace(table=name)
    places = {key: getattr(source, key) for key in ("path", "table", "query")}
    return source.replace(**{key: place.replace(PLACEHOLDER, name) for key, place in places.items() if place})


def matching_tables(source: Source, patterns: Sequence[str]) -> list[str]:
    """The tables that the patterns match. A name without wildcards is not looked up, so it may be a view."""
    wild = [pattern for pattern in patterns if re.search(r"[*?\[]", pattern)]
    known = _table_names(source) if wild else []
    named = (_matching(source, [pattern], known) if pattern in wild else [pattern] for pattern in patterns)
    return list(dict.fromkeys(name for names in named for name in names))


def _matching(source: Source, patterns: Sequence[str], known: Sequence[str]) -> list[str]:
    chosen = []
    for pattern in patterns:
        if not (found := [name for name in known if name == pattern or fnmatchcase(name, pattern)]):
            problem = f'no table of {source} matches "{pattern}".{did_you_mean(pattern, known)}'
            raise SuiteError(problem if known else f"found no tables in {source}")
        chosen += found
    return list(dict.fromkeys(chosen))


def _folder_tables(source: Source) -> dict[str, Source]:
    """Each data file directly in the folder is a table, and so is each folder that holds one."""
    root = (source.path or "").rstrip("/")
    start = os.path.join(root.removeprefix("file://"), "")
    entries: dict[str, bool] = {}  # whether each file or folder holds data
    for file in storage.find(root):
        if file.path.rstrip("/") == start.rstrip("/"):
            raise SuiteError(f"{source} is one file. Name a folder of tables, or a database")
        entry = file.path.removeprefix("file://").removeprefix(start).partition("/")[0]
        entries[entry] = entries.get(entry, False) or (is_data(file, root) and has_data_extension(file.path))
    holding = sorted(entry for entry, has_data in entries.items() if has_data)
    is_parts = holding and all(re.fullmatch(_PART_OF_TABLE, entry) for entry in holding)
    if is_parts or "_delta_log" in entries or set(holding) == {"data", "metadata"}:
        name = os.path.basename(os.path.abspath(root))
        raise SuiteError(f"{source} holds the parts of one table. Name the folder above it, with --tables {name}")
    tables = {}
    for entry in holding:
        stem = re.sub(r"(?i)\.\w+(\.(gz|gzip|zst|zstd))?$", "", entry) if has_data_extension(entry) else entry
        connection = source.connection and source.connection._replace(
            rest=f"{source.connection.rest.rstrip('/')}/{entry}"
        )
        tables[entry if stem in tables else stem] = source.replace(path=f"{root}/{entry}", connection=connection)
    return tables


def _table_names(source: Source) -> list[str]:
    if source.url and not has_placeholder(source):
        return databases.table_names(source)
    if not source.path or PLACEHOLDER not in source.path:
        raise SuiteError(f"the tables of {source} cannot be listed: give --tables their names")
    head, _, tail = source.path.partition(PLACEHOLDER)
    folder, mark, before = head.rpartition("/")
    after, everything = tail.partition("/")[0], source.path.replace(PLACEHOLDER, "*")
    entries = storage.folders(folder + mark or ".")
    entries += [storage.file_name(file.path) for file in storage.find(everything) if _matches_file(file, everything)]
    found = (re.fullmatch(f"{re.escape(before)}([^_.].*){re.escape(after)}", entry) for entry in entries)
    return sorted({each[1] for each in found if each})


def _matches_file(file: storage.File, pattern: str) -> bool:
    """Whether the pattern names the file itself, and not a folder above it."""
    *_, parent, name = f"/{file.path}".split("/")
    *_, folder, last = f"/{pattern}".split("/")
    return is_data(file, pattern) and "*" not in folder and fnmatchcase(name, last) and folder in (parent, "", ".")


def private_columns(
    options: Options, names: Sequence[str], sources: Callable[[str], Sequence[Source]]
) -> dict[str, tuple[str, ...]]:
    """The private columns of each table. A name that no table has may be misspelt, so it applies to every table."""
    private = options.privacy.private
    present: dict[str, set[str]] = {}  # for each table that can be opened
    for name in names if private else ():
        with suppress(RowcallError), engines.start(options.engine, *sources(name)) as engine:
            tables = [engine.open(source) for source in sources(name)]
            present[name] = {column for column in private for table in tables if find_column(table, column) is not None}
    nowhere = set(private).difference(*present.values())
    return {name: tuple(c for c in private if c in nowhere or c in present.get(name, private)) for name in names}
