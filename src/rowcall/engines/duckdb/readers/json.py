"""JSON records. One pass finds the structure of all of them, and any file that has a malformed one."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rowcall.base.errors import QueryError, SourceError
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.dialect import DIALECT
from rowcall.engines.duckdb.table import NumberedFilesTable, file_number, path_list
from rowcall.engines.json_table import json_fields, set_up_json
from rowcall.plan.line_counts import BadLine, Defects
from rowcall.plan.subqueries import FILE, stored_name
from rowcall.plan.table import Table
from rowcall.plan.types import DataType, struct_of
from rowcall.sources.source import Source
from rowcall.sources.storage import File
from rowcall.sources.text import limits
from rowcall.sources.text.decoding import plain_copies
from rowcall.sources.text.json import structure
from rowcall.sources.text.json.file import JsonFile

WORTH_A_PATTERN = 2**20  # bytes
WORTH_BLOCKS = 2**27  # bytes; below this, importing Arrow takes longer than its search of whole blocks saves

_MEMORY_A_THREAD = 2**27
_IN_ORDER = 1000  # the records that set the order of the columns
_EMPTY_OBJECT = r"\{\s*\}"
_BEFORE_VALUE = r"[:,\[]\s*"
_INVALID = rf",\s*[}}\]]|{_BEFORE_VALUE}-?(?:nan|inf)"  # invalid JSON that DuckDB accepts
_REPEATS_INSIDE = (
    "CASE WHEN contains(own[2:], '{') OR contains(own, '\"JSON\"') "
    "THEN len(list_filter(json_keys(json, '$..*'), lambda keys: len(keys) > list_unique(keys))) > 0 END"
)

# Numbers that a double cannot hold.
_LONG_FRACTION = r"-?(?:0\.0*)?[1-9](?:\.?[0-9]){17}[0-9.]*(?:[eE][+-]?[0-9]+)?"
_LONG = rf"(?:{_LONG_FRACTION}|-?[1-9][0-9]{{15}}[0-9.]*(?:[eE][+-]?[0-9]+)?)"
_SHORT = r"\1true"
_HUGE = rf"{_BEFORE_VALUE}(?:9[2-9][0-9]{{17}}|[0-9]{{20}})"
_UP_TO_LONG = rf'((?:"(?:[^"\\]|\\.)*"|[^"])*?{_BEFORE_VALUE})({_LONG_FRACTION})'


class JsonTable(NumberedFilesTable):
    engine: DuckDBBase

    def __init__(self, engine: DuckDBBase, source: Source, files: Sequence[File]) -> None:
        self.engine, self.source = engine, source
        paths = plain_copies(files, engine.folder, source.encoding)
        self.parts = [JsonFile(file, path, engine.folder) for file, path in zip(files, paths, strict=True)]
        found = self._structure()
        super().__init__(engine, source, files, _records(self._paths()), json_fields(found))
        self._keys, self._long = list(found), set_up_json(self, found)

    def _relation(self, indexes: Sequence[int]) -> str:
        """Parses each record once into a struct. Keys that a struct cannot have are extracted one by one."""
        text = _with_long_numbers_quoted("json") if self._long.intersection(indexes) else "json"
        needs_text = text != "json"
        together: dict[str, int] = {}
        columns = []
        for index in indexes:
            if index == FILE or index in self.folders:
                value = self.file_sql if index == FILE else self.stored_sql(index)
            elif index == len(self.names):
                value, needs_text = "CAST(json AS VARCHAR)", True
            elif (key := self._keys[index]) and together.setdefault(key.lower(), index) == index:
                value = f"struct_extract(r, {DIALECT.string(key)})"
            else:
                pointer = DIALECT.string("/" + key.replace("~", "~0").replace("/", "~1"))
                value = _transformed(f"json_extract({text}, {pointer})", _transform_type(self.types[index]))
                needs_text = True
            columns.append(f"{value} AS {stored_name(index)}")
        wanted = [(self._keys[index], self.types[index]) for index in together.values()]
        if not wanted:
            rows = self.sql
        elif needs_text:
            rows = f"(SELECT *, {_transformed(text, _transform_type(struct_of(wanted)))} AS r FROM {self.sql})"
        else:  # the reader has parsed each record already, and `json_transform` would parse it again
            parsed = f"records = false, columns = {{r: {DIALECT.string(DIALECT.type_name(struct_of(wanted)))}}}"
            rows = _rows("r", "read_ndjson", self._paths(), parsed)
        return f"(SELECT {', '.join(columns) or '1 AS rc_none'} FROM {rows} AS t)"

    def malformed_lines(self) -> Iterator[BadLine]:
        return (line for part in self.parts for line in part.bad)

    def defects(self) -> Defects:
        return Defects.joined([part.defects() for part in self.parts])

    def _paths(self) -> dict[int, str]:
        return {number: part.path for number, part in enumerate(self.parts)}

    def _structure(self) -> dict[str, Any]:
        try:
            found, suspect = self._survey()
        except QueryError:
            suspect = set(self.parts)
        if suspect:
            for part in self.parts:
                if part in suspect and not part.is_clean_copy:
                    part.make_clean_copy()
            found, _ = self._survey()
        return found.result()

    def _survey(self) -> tuple[structure.MergedStructure, set[JsonFile]]:
        """The structure of the records, and the files that may have a malformed one.

        DuckDB's own merging takes memory for each row, so it only finds the distinct structures, of the records that
        are unlike the first.
        """
        long = _BEFORE_VALUE + _LONG
        flags = f"json_structure(json) AS own, {_has(f'{_INVALID}|{long}')} AS odd"
        facts = [
            "n",
            "own",
            f"CASE WHEN contains(own, '\"JSON\"') THEN {_structure_with(_EMPTY_OBJECT, 'null')} END",
            f"CASE WHEN odd THEN {_structure_with(f'({_BEFORE_VALUE}){_LONG}', _SHORT)} END",
            f"CASE WHEN odd THEN {_has(_HUGE)} END",
            f"(CASE WHEN odd THEN {_has(_INVALID)} END OR {_REPEATS_INSIDE}) IS TRUE",
            "len(json_keys(json))",
        ]
        merged, suspect = structure.MergedStructure(self.source), set()

        def query(paths: Mapping[int, str], where: str = "true") -> str:
            return f"{', '.join(facts)} FROM (SELECT *, {flags} FROM {_records(paths)} WHERE {where})"

        def queries() -> Iterator[str]:
            paths, where = self._paths(), "true"
            yield f"SELECT {query(paths)} LIMIT {_IN_ORDER}"
            if sum(part.size for part in self.parts) >= WORTH_A_PATTERN and (known := merged.known_pattern()):
                paths = self._without_known_blocks(merged)
                where = f"regexp_full_match(json, {DIALECT.string(known)}) IS NOT TRUE"
            if paths:
                yield f"SELECT DISTINCT {query(paths, where)} ORDER BY own"

        for sql in queries():
            with self.engine.running(sql) as result:
                while rows := result.fetchmany(_IN_ORDER):
                    for number, own, emptied, shortened, huge, invalid, keys in dict.fromkeys(rows):
                        part, is_object = self.parts[number], (own or "").startswith(("{", '"JSON"'))
                        if not is_object and part.is_clean_copy:
                            raise SourceError(f"{self.source} has JSON that the engine cannot read")
                        if not is_object or merged.add(own, emptied, shortened, bool(huge)) != keys or invalid:
                            suspect.add(part)
        return merged, {part for part in suspect if not part.is_clean_copy}

    def _without_known_blocks(self, merged: structure.MergedStructure) -> dict[int, str]:
        """The files that are left to survey, once large ones have been rid of the blocks that hold nothing new."""
        large = {number: part for number, part in enumerate(self.parts) if part.size >= WORTH_BLOCKS // 32}
        if sum(part.size for part in large.values()) < WORTH_BLOCKS:
            return self._paths()
        pattern = merged.known_pattern(validating=True)
        threads = min(self.engine.threads, self.engine.memory // _MEMORY_A_THREAD + 1)
        rest = {number: part.lines_unlike(pattern, threads) for number, part in large.items()} if pattern else {}
        return {number: path for number, path in (self._paths() | rest).items() if path}


def read(engine: DuckDBBase, source: Source, files: Sequence[File]) -> Table:
    return JsonTable(engine, source, files)


def _records(paths: Mapping[int, str]) -> str:
    """Each record's text as `json`, which is null if it cannot be parsed."""
    return _rows("json", "read_ndjson_objects", paths)


def _rows(column: str, reader: str, paths: Mapping[int, str], *more: str) -> str:
    """`paths` are those of some files, by their numbers."""
    options = "ignore_errors = true, compression = 'uncompressed', hive_partitioning = false"
    arguments = [path_list(paths.values()), options, f"maximum_object_size = {limits.LINE_BYTES}", *more]
    return f"(SELECT {column}, {file_number(list(paths))} AS n FROM {reader}({', '.join(arguments)}))"


def _has(pattern: str) -> str:
    return f"regexp_matches(json, {DIALECT.string(pattern)})"


def _structure_with(pattern: str, replacement: str) -> str:
    return f"json_structure(regexp_replace(json, {DIALECT.string(pattern)}, '{replacement}', 'g'))"


def _with_long_numbers_quoted(text: str) -> str:
    """Appends a long number and removes it afterwards. Otherwise a failed match would be retried inside a string."""
    quoted = f"regexp_replace({text} || ',{'1' * 18}', {DIALECT.string(_UP_TO_LONG)}, '\\1\"\\2\"', 'g')"
    return f"CASE WHEN {_has(_BEFORE_VALUE + _LONG_FRACTION)} THEN left({quoted}, -21) ELSE CAST({text} AS VARCHAR) END"


def _transform_type(type: DataType) -> Any:
    """A type in the form that `json_transform` takes."""
    if type.kind == "struct":
        return {key: _transform_type(inner) for key, inner in type.fields}
    return [_transform_type(type.element)] if type.kind == "list" and type.element else DIALECT.type_name(type)


def _transformed(text: str, type: Any) -> str:
    return f"json_transform({text}, {DIALECT.string(json.dumps(type))})"
