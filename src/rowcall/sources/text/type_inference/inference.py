"""Gives each column of a source its type, from the source's options or else from its values."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from rowcall.base.errors import CheckError, SourceError
from rowcall.plan import types
from rowcall.plan.column import Column
from rowcall.plan.derived_table import DerivedTable
from rowcall.plan.expr import Expr
from rowcall.plan.subqueries import STORED
from rowcall.plan.table import Table, TypeInference
from rowcall.plan.types import DataType
from rowcall.sources.source import Source
from rowcall.sources.text import functions
from rowcall.sources.text.type_inference.column import ConvertedColumn, TextColumn, UnreadableColumn
from rowcall.sources.text.type_inference.column_options import (
    ColumnOptions,
    DecimalHints,
    checked_zone,
    declared_types,
    type_named,
)
from rowcall.sources.text.type_inference.conversion import family
from rowcall.sources.text.type_inference.date_formats import parse_date_format
from rowcall.sources.text.type_inference.guesser import TypeGuesser

T = TypeVar("T")


class TextTypeInference(TypeGuesser):
    """The type inference of every source.

    `typeless` says which stored columns are text only because the format has no types. `samples` holds the first values
    of any columns, by position, that the reader has seen already.
    """

    def __init__(
        self,
        table: Table,
        source: Source,
        typeless: Callable[[Expr], bool] = lambda stored: False,
        decimal_hints: DecimalHints | None = None,
        samples: Mapping[int, Sequence[str]] | None = None,
    ) -> None:
        super().__init__(table, source, decimal_hints or DecimalHints(), samples or {})
        self.typeless = typeless
        zones = source.timezone if isinstance(source.timezone, Mapping) else {}
        self._zone = checked_zone(source.timezone) if isinstance(source.timezone, str) else None
        self._by_column({name: None for name in zones if name not in source.expected_types}, "timezone")
        self._zones = self._by_column({name: checked_zone(zone) for name, zone in zones.items()})
        self.unreadable: Mapping[int, str] = {}  # for each column whose values the file lacks, the reason
        given = source.date_format
        self._format = parse_date_format(given) if isinstance(given, str) else None
        formats = {name: parse_date_format(text) for name, text in given.items()} if isinstance(given, Mapping) else {}
        hints = {name: type for name, text in source.expected_types.items() if (type := type_named(text))}
        self._by_column({name: None for name in formats if name not in source.expected_types}, "date_format")
        self._formats = self._by_column(formats)  # the schema check reports a missing column of its own
        self._hints, self._types = self._by_column(hints), self._by_column(declared_types(source.types), "types")

    def column(self, name: str, stored: Expr) -> Column:
        if (name, stored) not in self._columns:
            self._columns[name, stored] = self._column(name, stored)
        return self._columns[name, stored]

    def _by_column(self, given: Mapping[str, T], option: str = "") -> dict[Expr, T]:
        """An option's values under the stored columns that they name. With no `option`, unknown names do not matter."""
        found: dict[Expr, T] = {}
        if not given:
            return found
        bare = DerivedTable(self.table)
        bare.used = set()  # an option that names a column is no reason to read it
        for name, value in given.items():
            try:
                found[bare.column(name).stored] = value
            except CheckError as error:
                if option:
                    raise SourceError(f'"{option}" of {self.source}: {error}') from None
        return found

    def _column(self, name: str, stored: Expr) -> Column:
        if stored.function is STORED and stored.value in self.unreadable:
            return UnreadableColumn(name, stored, self.unreadable[stored.value])
        typeless = stored.type == types.TEXT and self.typeless(stored)
        declared: DataType | None = self._types.get(stored) or (self._hints.get(stored) if typeless else None)
        format = self._formats.get(stored)
        written = stored
        if stored.type != types.TEXT:
            retyped = not stored.type.is_nested and (
                (declared and family(declared) != family(stored.type)) or (format and stored.type.kind == "integer")
            )
            if not retyped:
                return self._typed_column(name, stored)
            written = stored.cast(types.TEXT)
        if self.source.null_values:
            written = written.only(~written.is_in(self.source.null_values))
        typeless = declared != types.TEXT and bool(typeless or declared or format)
        mark = self.source.decimal if stored.type == types.TEXT else "."
        zone = self._zones.get(stored, self._zone)
        options = ColumnOptions(declared, format or self._format, mark, zone, self.decimal_hints, typeless)
        return TextColumn(name, stored, written, options, self)

    def _typed_column(self, name: str, stored: Expr) -> Column:
        zone = self._zones.get(stored, self._zone)
        if zone and stored.type.kind == "timestamp" and not stored.type.zoned:
            return ConvertedColumn(name, stored, functions.to_utc(stored.cast(types.TIMESTAMP), zone))
        if stored.type.is_number:
            from decimal import Decimal

            nulls = [
                Decimal(text)
                for text in self.source.null_values or ()
                if re.fullmatch(r"-?\d{1,18}(\.\d{1,18})?", text, re.ASCII)
            ]
            if nulls:
                return ConvertedColumn(name, stored, stored.only(~stored.is_in(nulls)))
        return Column(name, stored)


def inference_for(table: Table, source: Source) -> TypeInference:
    """For a source whose columns have types already. Only those from Hive-style folders are inferred."""
    return TextTypeInference(table, source, lambda stored: stored.function is STORED and stored.value in table.folders)
