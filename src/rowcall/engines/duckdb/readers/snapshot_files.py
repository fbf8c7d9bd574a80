"""The Parquet files of a Delta or Iceberg table, read with the table's present columns and without its deleted rows."""

from collections.abc import Collection, Mapping, Sequence

from rowcall.base.errors import CheckError, SourceError
from rowcall.base.secrets import redact_url
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.dialect import DIALECT
from rowcall.engines.duckdb.readers.parquet import Group, ParquetTable
from rowcall.engines.duckdb.table import file_number, path_list, union
from rowcall.plan import expr, nested, types
from rowcall.plan import functions as fn
from rowcall.plan.engine import Fields
from rowcall.plan.expr import Expr, Function, literal
from rowcall.plan.types import DataType
from rowcall.sources import storage
from rowcall.sources.formats.stored_units import with_units
from rowcall.sources.snapshots.base import WAY_OUT, DataFile, Field, Snapshot
from rowcall.sources.source import Source

_decoded = Function("decoded", types.TEXT, "decode({0})")
_variant_bytes = Function("variant_bytes", None, "variant_to_parquet_variant({0})")


class DataFiles(ParquetTable):
    def __init__(self, engine: DuckDBBase, source: Source, log: Snapshot, files: Sequence[DataFile]) -> None:
        self._log, self._entries = log, files
        self._names_by_id: dict[int, Mapping[int, str]] = {}  # for each file, what its writer called each field
        stored, sparse = log.locate(files), None
        if not all(storage.is_local(file.path) for file in stored):
            from rowcall.engines.duckdb.readers.partial_download import SparseCopies

            sparse = SparseCopies(engine, stored, log.opener)
        super().__init__(engine, source, stored, sparse.paths if sparse else [file.path for file in stored], sparse)
        deleted = {number: log.deleted_rows(file) for number, file in enumerate(files)}
        self._with_deletes = {number for number, rows in deleted.items() if rows is not None}
        if self._with_deletes:
            import numpy as np

            numbers = sorted(self._with_deletes)
            of_files = np.repeat(np.array(numbers, np.int32), [len(deleted[number]) for number in numbers])
            self._deleted = engine.register({"n": of_files, "at": np.concatenate([deleted[n] for n in numbers])})

    def _joined(self, groups: Sequence[Group]) -> tuple[Fields, list[list[int]]]:
        indexes = []
        for group in groups:
            names_by_id = self._ids_in(group)
            self._names_by_id |= dict.fromkeys(group.numbers, names_by_id)
            own = [-1] * len(group.names)  # which stays for a column that has been dropped
            for index, field in enumerate(self._log.fields):
                if (name := _stored_name(field, group.names, names_by_id)) is not None:
                    own[group.names.index(name)] = index
            indexes.append(own)
        return [(field.name, field.type) for field in self._log.fields], indexes

    def _ids_in(self, group: Group) -> dict[int, str]:
        if all(field.id is None for field in self._log.fields):
            return {}
        if (first := group.numbers[0]) in self._copied:  # the copy has no ids
            raise SourceError(f"cannot read {redact_url(self._files[first].path)} of {self._log.title}. {WAY_OUT}")
        schema = f"parquet_schema({path_list([self.paths[first]])})"
        return dict(
            self.engine.fetch(f"SELECT field_id, name FROM {schema} WHERE field_id IS NOT NULL AND column_id > 0")
        )

    def stored_type(self, index: int) -> DataType:
        return self.types[index]

    def _query(self, group: Group, positions: dict[int, int], wanted: Collection[int]) -> str:
        """Only the files that have deleted rows are joined with those."""
        names = set(map(str.lower, group.names))
        batches = [[n for n in group.numbers if (n in self._with_deletes) == has] for has in (False, True)]
        if "file_index" in names:  # it hides DuckDB's own column of that name
            batches = [[number] for number in group.numbers]
        queries = []
        for numbers in filter(None, batches):
            columns = "".join(f"{self._value(group, numbers, i, positions.get(i))} AS c{i}, " for i in sorted(wanted))
            rows = f"{columns}{file_number(numbers)} AS n FROM {self._reader(numbers, group.footer)} AS p"
            if numbers[0] not in self._with_deletes:
                queries.append(f"SELECT {rows}")
                continue
            if "file_row_number" in names:
                raise SourceError(f"{self._log.title} has deleted rows and a column named file_row_number. {WAY_OUT}")
            joined = f'(SELECT file_row_number AS "at", {rows}) AS t ANTI JOIN {self._deleted} USING (n, "at")'
            queries.append(f'SELECT * EXCLUDE ("at") FROM {joined}')
        return union(queries)

    def _value(self, group: Group, numbers: Sequence[int], index: int, at: int | None) -> str:
        """The SQL for one of the table's columns, which is at a position in these files or is not in them."""
        field, constants = self._log.fields[index], [self._entries[number].constants for number in numbers]
        if at is not None and not all(index in each for each in constants):
            stored = group._replace(footer=group.footer._replace(units=())).value(at)  # the table's types count
            value = with_units(_conformed(stored, field, self._names_by_id[numbers[0]]), index, self._log.units)
            is_ready = value.function is expr.NAME and str(group.native[at]) == DIALECT.type_name(field.type)
            return DIALECT.sql(value) if is_ready else f"CAST({DIALECT.sql(value)} AS {DIALECT.type_name(field.type)})"
        values = [each.get(index, field.default) for each in constants]
        if any(path == (index,) for path, _ in self._log.units):
            values = [value and value.rstrip(" ") for value in values]
        if len(set(values)) == 1:
            return DIALECT.sql(_constant(values[0], field.type))
        return f"{DIALECT.listed(values, field.type)}[CAST(file_index AS INTEGER) + 1]"


def _stored_name(field: Field, names: Sequence[str], names_by_id: Mapping[int, str]) -> str | None:
    """Which of a file's columns, or of the fields of a struct in it, holds the field. None if the file lacks it."""
    if names_by_id and field.id is not None:
        if (name := names_by_id.get(field.id)) is not None and name not in names:
            raise CheckError(f'cannot tell which field of a data file is "{field.name}"')
        return name
    folded = {name.casefold(): name for name in names}
    found = (name if name in names else folded.get(name.casefold()) for name in field.stored_names)
    return next((name for name in found if name is not None), None)


def _conformed(value: Expr, field: Field, names_by_id: Mapping[int, str], path: nested.Path = ()) -> Expr:
    """The value with the table's present fields in each struct, so that a cast can give it the table's type."""
    if value.type.kind == "binary" and field.type.kind == "text":
        return with_units(value, 0, (((0,), "uuid"),)) if field.is_uuid else _decoded(value)
    if value.type == types.OTHER and field.type.kind == "struct":
        return _variant_bytes(value, type=field.type)
    if value.type.kind != field.type.kind or not field.children:
        return value
    if field.type.kind != "struct":
        depth = len(path) + len(field.children)  # that of a list's elements, or of a map's keys and values

        def child(inner: Expr, at: nested.Path) -> Expr | None:
            return _conformed(inner, field.children[at[-1]], names_by_id, at) if len(at) == depth else None

        return nested.changed(value, child, path)
    names, parts = [name for name, _ in value.type.fields], []
    for position, each in enumerate(field.children):
        name = _stored_name(each, names, names_by_id)
        stored = _constant(each.default, each.type) if name is None else fn.field(value, name)
        parts.append((each.name, stored if name is None else _conformed(stored, each, names_by_id, (*path, position))))
    return value if parts == [(name, fn.field(value, name)) for name in names] else nested.with_fields(value, parts)


def _constant(text: str | None, type: DataType) -> Expr:
    return literal(None, type) if text is None else literal(text).cast(type)
