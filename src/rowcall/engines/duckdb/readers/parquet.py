"""Parquet files. Those with the same schema share a reader, so that DuckDB can answer from their footers.

A file that DuckDB cannot read is read by pyarrow, into a copy that it can.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, NamedTuple

from rowcall.base.errors import CheckError, QueryError, SourceError
from rowcall.base.secrets import redact_url
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.dialect import DIALECT, data_type
from rowcall.engines.duckdb.readers import old_timestamps
from rowcall.engines.duckdb.readers.parquet_layout import Checksums, schema_of
from rowcall.engines.duckdb.table import NumberedFilesTable, file_number, path_list, union
from rowcall.plan import expr, types
from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.engine import Fields
from rowcall.plan.expr import FALSE, Expr, Function
from rowcall.plan.table import Table
from rowcall.plan.types import DataType
from rowcall.sources import storage
from rowcall.sources.column_names import distinct_names, repeated_names
from rowcall.sources.formats import parquet_footers
from rowcall.sources.formats.parquet_footers import Footer
from rowcall.sources.formats.stored_units import with_units
from rowcall.sources.source import Source
from rowcall.sources.storage import File
from rowcall.sources.type_widening import joined_fields, may_round, widest

if TYPE_CHECKING:
    from rowcall.engines.duckdb.readers.parquet_sample import RowGroupSampler
    from rowcall.engines.duckdb.readers.partial_download import SparseCopies

_MANY_FILES, _SMALL_FILE = 200, 2**17
_MAYBE_RENAMED = re.compile(r".*_\d+|C\d+|")  # what DuckDB calls a column whose name is repeated or empty

# DuckDB has no option to ignore statistics. It can infer nothing about this value, and pushes no filter through it.
_without_statistics = Function("without_statistics", None, "(CASE WHEN random() < 2 THEN {0} ELSE error('') END)")


class Group(NamedTuple):
    """Files with the same schema."""

    numbers: list[int]
    footer: Footer
    names: list[str]  # as written
    native: list[Any]
    checksums: Checksums
    indexes: Sequence[int] = ()  # the table's index for each of these files' columns

    def stored(self, at: int) -> Expr:
        """A column as DuckDB reads it."""
        column = expr.name(f"#{at + 1}", data_type(self.native[at]))
        return _without_statistics(column) if self.footer.unreliable_statistics else column

    def value(self, at: int, timestamp_type: DataType | None = None) -> Expr:
        """A column with its units and calendar applied."""
        column = with_units(self.stored(at), at, self.footer.units)
        if timestamp_type or self.footer.julian or old_timestamps.reads_int96_in_parts(self.footer):
            return old_timestamps.converted(column, self.footer, timestamp_type)
        return column


class ParquetTable(NumberedFilesTable):
    """`paths` are local Parquet files, one for each of the source's files.

    Other formats are copied to Parquet first. For them, `known` describes the originals and replaces the footers.
    """

    engine: DuckDBBase
    _sampler: "RowGroupSampler | None" = None

    def __init__(
        self,
        engine: DuckDBBase,
        source: Source,
        files: Sequence[File],
        paths: Sequence[str],
        sparse: "SparseCopies | None" = None,
        known: Sequence[Footer] = (),
    ) -> None:
        self.engine, self._files = engine, files
        self.paths, self._sparse = list(paths), sparse
        self._copied: set[int] = set()
        surveyed, checksummed = parquet_footers.group_files(self.paths, known)
        self._checksummed = set(range(len(files))) if sparse else checksummed  # a sparse copy cannot tell yet
        groups = [group for each in self._by_schema(surveyed) for group in self._opened(*each)]
        fields, indexes = self._joined(groups)
        self._groups = [group._replace(indexes=own) for group, own in zip(groups, indexes, strict=True)]
        self._timestamp_types: dict[int, DataType | None] = {}
        self._in_files = range(len(fields))  # the columns in the files, as opposed to those of `key=value` folders
        # For each query so far, the columns that it reads and a function that writes it anew after a repair.
        self._queries: dict[str, tuple[Collection[int], Callable[[], str]]] = {}
        self._searched: set[int] = set()
        super().__init__(engine, source, files, "", fields)
        self.ambiguous |= repeated_names(group.names for group in self._groups)
        self.slow_to_read = are_many_and_small([file.size for file in files])
        if self.slow_to_read:  # for such files, I/O threads and the footer cache cost more than they save
            engine.fetch("SET async_threads = 0; SET parquet_metadata_cache = false")
        engine.repairs.append(self._repair)

    def _joined(self, groups: Sequence[Group]) -> tuple[Fields, Sequence[Sequence[int]]]:
        """The table's columns, and for each group the `indexes` of its columns among them."""
        schemas = [[(name, g.value(at).type) for at, name in enumerate(distinct_names(g.names))] for g in groups]
        return joined_fields(schemas)

    def stored_type(self, index: int) -> DataType:
        if index < len(self._in_files) and index not in self._timestamp_types:
            self._timestamp_types[index] = None
            if any(inner.kind in ("timestamp", "time") for inner in self.types[index].walk()):
                self._choose_precision(index)
        return self.types[index]

    def pushdown(self, asked: Sequence[Aggregate]) -> Mapping[Aggregate, Answer | CheckError]:
        if not self._sampler and any(getattr(each, "clustered", False) for each in asked) and self._can_number_rows():
            from rowcall.engines.duckdb.readers.parquet_sample import RowGroupSampler

            self._sampler = RowGroupSampler(self, self.paths, self._numbered)
        return self._sampler.answer(asked) if self._sampler and not (self.slow_to_read or self._replacement) else {}

    def _can_number_rows(self) -> bool:
        """A column with the name of one of DuckDB's own would hide it. A subclass may leave some rows out."""
        names = {name.lower() for group in self._groups for name in group.names}
        return type(self) is ParquetTable and not names & {"file_row_number", "file_index"}

    def _numbered(self, indexes: Sequence[int], file: int | None) -> str:
        """The rows of one file or of all, with `n` and with each row's position in its file as `rc_at`."""
        wanted = set(indexes).intersection(self._in_files)
        queries = [
            f"SELECT {self._values(group, positions, wanted)}{file_number(numbers)} AS n, file_row_number AS rc_at "
            f"FROM {self._reader(numbers, group.footer)} AS p"
            for group, positions in self._by_group(wanted)
            if (numbers := [number for number in group.numbers if file in (number, None)])
        ]
        return union(queries)

    def _load(self, indexes: Sequence[int]) -> None:
        wanted = set(indexes).intersection(self._in_files)
        for index in wanted:
            self.stored_type(index)
        self._fetch_and_verify(wanted)

    def _relation(self, indexes: Sequence[int]) -> str:
        """Names only those columns, because DuckDB takes long to parse thousands."""
        wanted = set(indexes).intersection(self._in_files)
        return self._columns_from(self._repairable(wanted, partial(self._union, wanted)), indexes)

    def _repairable(self, columns: Collection[int], write: Callable[[], str]) -> str:
        sql = write()
        self._queries[sql] = columns, write
        return sql

    def _by_schema(self, surveyed: list[parquet_footers.Group]) -> list[parquet_footers.Group]:
        """Merges groups whose footers encode the same schema differently. DuckDB reads one file of each."""
        if len(surveyed) == 1:
            return surveyed
        firsts = [self.paths[group.numbers[0]] for group in surveyed]
        element = "name, type, num_children, converted_type, logical_type, duckdb_type, repetition_type, field_id"
        digest = f"md5(string_agg(concat_ws('/', {element}), chr(0) ORDER BY column_id))"
        sql = f"SELECT file_name, {digest} FROM parquet_schema({path_list(firsts)}) GROUP BY ALL"
        try:
            schemas = {path.removeprefix("./"): schema for path, schema in self.engine.fetch(sql)}
        except (QueryError, SourceError):
            return surveyed  # opening each will show which is at fault
        groups: dict[tuple[object, Footer], list[int]] = {}
        for (numbers, footer), path in zip(surveyed, firsts, strict=True):
            groups.setdefault((schemas.get(path.removeprefix("./"), path), footer), []).extend(numbers)
        return [parquet_footers.Group(sorted(numbers), footer) for (_, footer), numbers in groups.items()]

    def _opened(self, numbers: list[int], footer: Footer) -> list[Group]:
        """Returns one group, unless its files have to be copied and the copies' schemas differ."""
        first = numbers[0]
        try:
            described = self.engine.describe(f"SELECT * FROM {self._reader([first], footer)}")
            names, digits = [name for name, _ in described], 0
            if any(_MAYBE_RENAMED.fullmatch(name) or "DOUBLE" in str(native) for name, native in described):
                schema = schema_of(self.engine, self.paths[first])
                names, digits = [column.name for column in schema], max(column.digits for column in schema)
        except (QueryError, SourceError) as error:
            storage.open_file(self.paths[first]).close()
            cause = str(error).replace(self.paths[first], redact_url(self._files[first].path))
            problem = f"is cut off, damaged or not Parquet: {cause}" if self._files[first].size else "is empty"
            return self._copies(numbers, footer, "has no columns" if "non-root column" in cause else problem)
        if digits > 38:  # DuckDB would round such a decimal to a double. In a copy it is text
            return self._copies(numbers, footer)
        checksums = Checksums(self.engine, {n: self.paths[n] for n in numbers if n in self._checksummed})
        return [Group(numbers, footer, names, [native for _, native in described], checksums)]

    def _copies(
        self, numbers: Sequence[int], footer: Footer, problem: str = "is damaged: a page cannot be read"
    ) -> list[Group]:
        """Replaces the files with copies that pyarrow makes. If it cannot read one either, reports the `problem`."""
        from rowcall.engines.duckdb.readers.parquet_copy import copy_of_parquet

        for number in numbers:
            file = self._files[number]
            error = SourceError(f"{redact_url(file.path)} {problem}")
            if number in self._copied:
                raise error
            whole = self._sparse.whole(file) if self._sparse else self.paths[number]
            self.paths[number] = copy_of_parquet(self.engine, whole, error)
            self._copied.add(number)
            self._checksummed.discard(number)
        surveyed, _ = parquet_footers.group_files([self.paths[number] for number in numbers])
        footer = footer._replace(unreliable_statistics=False)
        return [opened for group in surveyed for opened in self._opened([numbers[at] for at in group.numbers], footer)]

    def _by_group(self, wanted: Collection[int]) -> list[tuple[Group, dict[int, int]]]:
        """Each group, with the position in its files of each wanted column that it has."""
        return [(g, {index: at for at, index in enumerate(g.indexes) if index in wanted}) for g in self._groups]

    def _fetch_and_verify(self, wanted: Collection[int]) -> None:
        """Fetch those columns if they are remote, and verify their checksums."""
        columns = self._by_group(wanted)
        if self._sparse:
            self._sparse.fill(
                {number: list(positions.values()) for group, positions in columns for number in group.numbers}
            )
        for group, positions in columns:
            if (number := group.checksums.first_damaged(positions.values())) is not None:
                name = redact_url(self._files[number].path)
                raise SourceError(f"{name} is damaged: a page does not match its checksum")

    def _choose_precision(self, index: int) -> None:
        """No type holds both nanoseconds and distant years, so where a column may have either, its values decide."""

        def positions() -> list[tuple[Group, int]]:
            return [(group, group.indexes.index(index)) for group in self._groups if index in group.indexes]

        def in_any_row(test: Callable[[Expr, Footer], Expr]) -> bool:
            self._fetch_and_verify([index])
            return bool(self.engine.fetch(self._repairable([index], partial(self._rows_where, index, test))))

        has_time_ns = any("TIME_NS" in str(group.native[at]) for group, at in positions())
        stored = [(group.stored(at).type, group.footer) for group, at in positions()]
        precisions = {inner.precision for type, _ in stored for inner in type.walk() if inner.kind == "timestamp"}
        if any(old_timestamps.has_int96(*each) for each in stored) or (len(precisions) > 1 and len(set(stored)) > 1):
            chosen = types.TIMESTAMP
            if not all(footer.by_spark for _, footer in stored) and in_any_row(old_timestamps.is_finer):
                chosen = types.TEXT if in_any_row(old_timestamps.is_out_of_range) else old_timestamps.NANOSECONDS
        elif has_time_ns and in_any_row(old_timestamps.is_finer_time):
            chosen = types.TEXT
        else:
            return
        self._timestamp_types[index] = chosen
        self.types[index] = reduce(widest, (group.value(at, chosen).type for group, at in positions()))

    def _rows_where(self, index: int, test: Callable[[Expr, Footer], Expr]) -> str:
        """A query that has a row if any value of the column passes the test."""
        queries = [
            f"SELECT 1 FROM {self._rows(group, group.numbers, positions.values())} "
            f"WHERE {DIALECT.sql(test(group.stored(positions[index]), group.footer) if positions else FALSE)}"
            for group, positions in self._by_group([index])
        ]
        return f"SELECT 1 FROM {union(queries)} LIMIT 1"

    def _reader(self, numbers: Sequence[int], footer: Footer) -> str:
        """Most writers leave NaN out of a column's range, which DuckDB trusts unless it is told."""
        paths = path_list(self.paths[number] for number in numbers)
        int96 = ", int96_as = 'struct'" if old_timestamps.reads_int96_in_parts(footer) else ""
        return f"read_parquet({paths}, can_have_nan = true, hive_partitioning = false{int96})"

    def _rows(self, group: Group, numbers: Sequence[int], columns: Collection[int]) -> str:
        """A relation of some of a group's files, of which a query reads the columns at those positions."""
        return self._reader(numbers, group.footer)

    def _union(self, wanted: Collection[int]) -> str:
        return union([self._query(group, positions, wanted) for group, positions in self._by_group(wanted)])

    def _values(self, group: Group, positions: dict[int, int], wanted: Collection[int]) -> str:
        def value(index: int) -> str:
            if index not in positions:
                return DIALECT.literal(None, self.types[index])
            column = group.value(positions[index], self._timestamp_types.get(index))
            native = group.native[positions[index]] if column.function is expr.NAME else None
            return self._widened(DIALECT.sql(column), column.type, native, self.names[index], self.types[index])

        return "".join(f"{value(index)} AS c{index}, " for index in sorted(wanted))

    def _query(self, group: Group, positions: dict[int, int], wanted: Collection[int]) -> str:
        columns = self._values(group, positions, wanted)
        hides_number = len(group.numbers) > 1 and "file_index" in map(str.lower, group.names)
        batches = [[number] for number in group.numbers] if hides_number else [group.numbers]
        return union(
            [
                f"SELECT {columns}{file_number(n)} AS n FROM {self._rows(group, n, positions.values())} AS p"
                for n in batches
            ]
        )

    def _widened(self, column: str, type: DataType, native: Any, name: str, wide: DataType) -> str:
        wanted = DIALECT.type_name(wide)
        if wide.zoned and type.kind == "timestamp" and not type.zoned and (zone := self.source.zone_of(name)):
            return f"CAST(timezone({DIALECT.string(zone)}, {column}) AS {wanted})"
        if str(native) == wanted:
            return column
        value = f"CAST({column} AS {wanted})"
        if not may_round(type, wide):
            return value
        problem = DIALECT.string(f"{name} is {type} in some files and {wide} in others, and a value would be rounded")
        kept = f"cast_to_type({value}, {column}) IS NOT DISTINCT FROM {column}"
        return f"CASE WHEN {kept} THEN {value} ELSE error({problem}) END"

    def _repair(self, error: str) -> bool:
        """DuckDB's errors name no file, so each is tried alone. One that fails is replaced by its copy."""
        read = {index for columns, _ in self._queries.values() for index in columns} - self._searched
        if not read:
            return False
        self._searched |= read
        groups: list[Group] = []
        for group, positions in self._by_group(read):
            failing = self._unreadable(group.numbers, group.footer, positions.values()) if positions else []
            if readable := sorted({*group.numbers} - {*failing}):
                groups.append(group._replace(numbers=readable))
            if failing:
                groups += [copy._replace(indexes=group.indexes) for copy in self._copies(failing, group.footer)]
        self._groups = groups
        fresh = {sql: write() for sql, (_, write) in self._queries.items()}
        changed = {old: new for old, new in fresh.items() if old != new and self.engine.replaced.get(old) != new}
        self.engine.replaced |= changed
        return bool(changed)

    def _unreadable(self, numbers: Sequence[int], footer: Footer, columns: Collection[int]) -> list[int]:
        """The files in which DuckDB cannot read those columns. Bisection finds one among thousands quickly."""
        hashes = ", ".join(f"max(hash(#{at + 1}))" for at in columns)
        try:
            with self.engine.running(f"SELECT {hashes} FROM {self._reader(numbers, footer)}") as result:
                result.fetchall()
        except (QueryError, SourceError):
            if len(numbers) == 1:
                return list(numbers)
            halves = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
            return [number for half in halves for number in self._unreadable(half, footer, columns)]
        return []


def are_many_and_small(sizes: Sequence[int]) -> bool:
    """If so, opening each file again for every query costs more than keeping what the checks read."""
    return len(sizes) > _MANY_FILES and sum(sizes) < _SMALL_FILE * len(sizes)


def read(engine: DuckDBBase, source: Source, files: Sequence[File]) -> Table:
    if storage.is_local(files[0].path):
        return ParquetTable(engine, source, files, [file.path for file in files])
    from rowcall.engines.duckdb.readers.partial_download import SparseCopies

    copies = SparseCopies(engine, files)
    return ParquetTable(engine, source, files, copies.paths, copies)
