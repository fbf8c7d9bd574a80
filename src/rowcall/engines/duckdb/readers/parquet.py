"""Parquet files. Those with the same schema share a reader, so that DuckDB can answer from their footers."""

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from rowcall.base.errors import QueryError, SourceError
from rowcall.base.secrets import redact_url
from rowcall.engines.duckdb.dialect import DIALECT, data_type
from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.duckdb.table import FilesTable, file_number, path_list, union
from rowcall.plan import types
from rowcall.plan.table import Table
from rowcall.plan.types import DataType
from rowcall.sources import footers, storage
from rowcall.sources.names import distinct_names, joined_names, repeated_names
from rowcall.sources.source import Source
from rowcall.sources.storage import File
from rowcall.sources.text.typist import typist_for
from rowcall.sources.widening import may_round, widest

if TYPE_CHECKING:
    from rowcall.engines.duckdb.readers.sparse import SparseCopies

_MANY_FILES, _SMALL_FILE = 200, 2**17
_MAYBE_RENAMED = re.compile(r".*_\d+|C\d+|")  # what DuckDB calls a column whose name is repeated or empty
_DAMAGE = re.compile(r"(?i)know what type|protocol|compress|snappy|gzip|zstd|parquet|page|corrupt|out of buffer|utf-?8")


class _Alike(NamedTuple):
    """Files with one schema."""

    numbers: list[int]
    names: list[str]  # as written
    native: list[Any]


class ParquetTable(FilesTable):
    """`paths` are local Parquet files, one for each of the source's files. Other formats get such copies."""

    def __init__(
        self,
        engine: DuckDBEngine,
        source: Source,
        files: Sequence[File],
        paths: Sequence[str],
        sparse: "SparseCopies | None" = None,
    ) -> None:
        self.engine, self.source, self.files = engine, source, list(files)
        self.paths, self._sparse = list(paths), sparse
        try:
            self._groups = [self._described(numbers) for numbers in self._by_schema()]
        except (QueryError, SourceError) as error:
            raise self._blame(error) from error
        names, self._places = joined_names(distinct_names(group.names) for group in self._groups)
        wide = [types.NULL] * len(names)
        for group, places in zip(self._groups, self._places, strict=True):
            for place, native in zip(places, group.native, strict=True):
                wide[place] = widest(wide[place], data_type(native))
        self._fields, self._was_searched = list(zip(names, wide, strict=True)), False
        super().__init__(engine, source, files, "", self._fields)
        self.ambiguous |= repeated_names(group.names for group in self._groups)
        # With many small files, opening each again for every query costs more than keeping what the checks read.
        self.slow_to_read = len(files) > _MANY_FILES and sum(file.size for file in files) < _SMALL_FILE * len(files)
        if self.slow_to_read:  # handing each to a thread for input, and keeping its footer, cost more than reading it
            engine.fetch("SET async_threads = 0; SET parquet_metadata_cache = false")
        engine.repairs.append(self._find_damage)
        self.typist = typist_for(self, source, typeless=self.folders)

    def relation(self, indexes: Sequence[int]) -> str:
        """It names only those columns, since DuckDB takes long to parse thousands."""
        wanted = set(indexes).intersection(range(len(self._fields)))
        self.sql = union([self._query(*each, wanted) for each in zip(self._groups, self._places, strict=True)])
        if self._sparse:
            self._sparse.fill(
                {
                    number: [own for own, place in enumerate(places) if place in wanted]
                    for group, places in zip(self._groups, self._places, strict=True)
                    for number in group.numbers
                }
            )
        return super().relation(indexes)

    def _by_schema(self) -> list[list[int]]:
        """Writers spell one schema in different ways, so DuckDB is asked about a file of each spelling."""
        alike = footers.by_schema(self.paths) if len(self.paths) > 1 else [[0]]
        if len(alike) == 1:
            return alike
        firsts = [self.paths[numbers[0]] for numbers in alike]
        spelt = "concat_ws('/', name, type, num_children, converted_type, logical_type, duckdb_type, repetition_type)"
        digest = f"md5(string_agg({spelt}, chr(0) ORDER BY column_id))"
        sql = f"SELECT file_name, {digest} FROM parquet_schema({path_list(firsts)}) GROUP BY ALL"
        schemas = {path.removeprefix("./"): schema for path, schema in self.engine.fetch(sql)}
        groups: dict[object, list[int]] = {}
        for numbers, path in zip(alike, firsts, strict=True):
            groups.setdefault(schemas.get(path.removeprefix("./"), path), []).extend(numbers)
        return [sorted(numbers) for numbers in groups.values()]

    def _described(self, numbers: list[int]) -> _Alike:
        described = self.engine.describe(f"SELECT * FROM {self._reader(numbers[:1])}")
        names = [name for name, _ in described]
        if any(_MAYBE_RENAMED.fullmatch(name) or "DOUBLE" in str(native) for name, native in described):
            schema = schema_of(self.engine, self.paths[numbers[0]])
            if any(column.digits > 38 for column in schema):
                self._rewrite(numbers)
                return self._described(numbers)
            names = [column.name for column in schema]
        return _Alike(numbers, names, [native for _, native in described])

    def _rewrite(self, numbers: Sequence[int]) -> None:
        """DuckDB would round a decimal of more than 38 digits to a double, so it gets a copy with those as text."""
        import pyarrow.parquet as pq

        from rowcall.engines.duckdb.readers.arrow import parquet_copy

        for number in numbers:
            file = pq.ParquetFile(storage.local_copy(self.files[number], self.engine.folder))
            self.paths[number] = parquet_copy(self.engine, file.schema_arrow, file.iter_batches())

    def _reader(self, numbers: Sequence[int]) -> str:
        """Most writers leave NaN out of a column's range, which DuckDB trusts unless it is told."""
        paths = path_list(self.paths[number] for number in numbers)
        return f"read_parquet({paths}, can_have_nan = true, hive_partitioning = false)"

    def _query(self, group: _Alike, places: Sequence[int], wanted: Collection[int]) -> str:
        own = {place: at for at, place in enumerate(places) if place in wanted}

        def value(place: int) -> str:
            if place not in own:
                return DIALECT.literal(None, self._fields[place][1])
            return self._widened(f"#{own[place] + 1}", group.native[own[place]], *self._fields[place])

        columns = "".join(f"{value(place)} AS c{place}, " for place in sorted(wanted))
        hides_number = len(group.numbers) > 1 and "file_index" in map(str.lower, group.names)
        batches = [[number] for number in group.numbers] if hides_number else [group.numbers]
        queries = [f"SELECT {columns}{file_number(n)} AS n FROM {self._reader(n)} AS p" for n in batches]
        return union(queries)

    def _widened(self, column: str, native: Any, name: str, wide: DataType) -> str:
        own, wanted = data_type(native), DIALECT.type_name(wide)
        if wide.zoned and own.kind == "timestamp" and not own.zoned and self.source.timezone:
            return f"CAST(timezone({DIALECT.string(self.source.timezone)}, {column}) AS {wanted})"
        if str(native) == wanted:
            return column
        value = f"CAST({column} AS {wanted})"
        if not may_round(own, wide):
            return value
        problem = DIALECT.string(f"{name} is {own} in some files and {wide} in others, and a value would be rounded")
        kept = f"cast_to_type({value}, {column}) IS NOT DISTINCT FROM {column}"
        return f"CASE WHEN {kept} THEN {value} ELSE error({problem}) END"

    def _find_damage(self, error: str) -> bool:
        """DuckDB's errors about a damaged page name no file, so each is tried alone. Nothing can be repaired."""
        if self._was_searched or not _DAMAGE.search(error):
            return False
        self._was_searched = True
        read = sorted(self.used.intersection(range(len(self._fields))))
        self.relation(read)
        for group, places in zip(self._groups, self._places, strict=True):
            columns = ", ".join(f"max(hash(c{place}))" for place in read) or "count(*)"
            for number in group.numbers:
                rows = self._query(group._replace(numbers=[number]), places, read)
                try:
                    self.engine.fetch(f"SELECT {columns} FROM {rows}")
                except QueryError as own:
                    if _DAMAGE.search(str(own)):
                        raise SourceError(
                            f"{redact_url(self.files[number].path)} is damaged: a page cannot be read"
                        ) from own
        return False

    def _blame(self, error: Exception) -> SourceError:
        """The error for the first file that cannot be opened."""
        for number, file in enumerate(self.files):
            name = redact_url(file.path)
            storage.open_file(self.paths[number]).close()
            try:
                self.engine.describe(f"SELECT * FROM {self._reader([number])}")
            except (QueryError, SourceError) as own:
                cause = str(own).replace(self.paths[number], name)
                return SourceError(
                    f"{name} is cut off, damaged or not Parquet: {cause}" if file.size else f"{name} is empty"
                )
        return SourceError(f"cannot read {self.source}: {error}")


class StoredColumn(NamedTuple):
    name: str
    leaves: int
    digits: int  # of its longest decimal


def schema_of(engine: DuckDBEngine, path: str) -> list[StoredColumn]:
    """The top-level columns of a file, as its footer has them."""
    sql = f"SELECT name, num_children, precision FROM parquet_schema({path_list([path])}) ORDER BY column_id"
    found: list[StoredColumn] = []
    inside = 0
    for name, children, digits in engine.fetch(sql)[1:]:
        if not inside:
            found.append(StoredColumn(name, 0, 0))
            inside = 1
        inside += (children or 0) - 1
        last = found[-1]
        found[-1] = StoredColumn(last.name, last.leaves + (not children), max(last.digits, digits or 0))
    return found


def read(engine: DuckDBEngine, source: Source, files: Sequence[File]) -> Table:
    if storage.is_local(files[0].path):
        return ParquetTable(engine, source, files, [storage.local_copy(file, engine.folder) for file in files])
    from rowcall.engines.duckdb.readers.sparse import SparseCopies

    copies = SparseCopies(engine, files)
    return ParquetTable(engine, source, files, copies.paths, copies)
