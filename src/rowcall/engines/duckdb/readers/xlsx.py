"""Excel workbooks. A sheet is written out as CSV, so that titles, empty rows and stray words are treated as in CSV."""

import csv
import io
import zlib
from collections.abc import Iterator, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from rowcall.base.errors import SourceError, require
from rowcall.base.secrets import redact_url
from rowcall.base.wording import did_you_mean, plural
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.readers.csv import CsvTable
from rowcall.plan import functions as fn
from rowcall.plan.query import numbered, prepare_and_select
from rowcall.plan.subqueries import stored
from rowcall.plan.table import Table
from rowcall.plan.types import TEXT
from rowcall.sources import storage
from rowcall.sources.formats.xlsx_formulas import uncalculated_cells
from rowcall.sources.source import Source
from rowcall.sources.storage import File
from rowcall.sources.working_copies import scratch_file

_NOTE_LINES = 10
_UNCALCULATED = "#UNCALCULATED!"  # what the copy has for a formula with no result


def read(engine: DuckDBBase, source: Source, files: Sequence[File]) -> Table:
    paths, fractions, uncalculated = zip(*(_csv_copy(engine, source, file) for file in files), strict=True)
    mark = source.decimal or ("." if any(fractions) else None)  # if None, it is inferred from the text cells
    as_csv = source.replace(delimiter=",", quote=None, escape='"', encoding=None, decimal=mark)
    table = CsvTable(engine, as_csv, files, paths)
    table.detected = {}  # the delimiter and the escape are only those of the copy
    defects = table.defects()
    table.is_text = bool(defects.malformed or defects.skipped)  # malformed is a value beyond the last named column
    if any(uncalculated):
        table.inference.unreadable = _uncalculated_columns(table)
    return table


def _uncalculated_columns(table: Table) -> dict[int, str]:
    """Why each column with such a formula cannot be checked. Those in a skipped title or footer do no harm."""
    counters = [fn.count_if(stored(index, TEXT).eq(_UNCALCULATED)) for index in range(len(table.names))]
    (counts,) = table.engine.fetch(prepare_and_select(table, numbered("v", counters)))
    advice = "Open the workbook in a spreadsheet program and save it, or write values in place of formulas"
    return {
        index: f"has no result for {plural(n, 'formula')}, never calculated. {advice}"
        for index, n in enumerate(counts)
        if n
    }


def _csv_copy(engine: DuckDBBase, source: Source, file: File) -> tuple[str, bool, bool]:
    """Returns the copy's path, whether any number has a fraction, and whether any formula has no result."""
    calamine, name = require("python_calamine", "excel"), redact_url(file.path)
    try:
        with storage.open_file(storage.local_copy(file, engine.folder)) as opened:
            book = calamine.CalamineWorkbook.from_filelike(opened)
            sheet = book.get_sheet_by_name(_sheet_name(calamine, book, source.sheet, name), load_merged_cells=False)
            uncalculated = uncalculated_cells(opened, sheet.name)
        if source.sheet is None:
            _refuse_notes(calamine, book, sheet, name)
    except (calamine.CalamineError, BadZipFile, zlib.error, ParseError) as error:
        raise SourceError(
            f"{name} is cut off, locked or not xlsx: {error}" if file.size else f"{name} is empty"
        ) from error
    has_fractions = False
    with scratch_file(engine.folder) as copy, io.TextIOWrapper(copy, "utf-8", newline="") as text:
        for row in _rows(sheet, uncalculated):
            cells = [_cell_text(cell, source.decimal or ".") for cell in row]
            csv.writer(text).writerow(cells if any(cells) else [])
            has_fractions = has_fractions or any(isinstance(cell, float) and cell % 1 for cell in row)
        return str(copy.name), has_fractions, bool(uncalculated)


def _rows(sheet: Any, uncalculated: set[tuple[int, int]]) -> Iterator[list[Any]]:
    """The sheet's rows from its first. The reader leaves out formulas with no result, even whole rows of them."""
    rows = sheet.iter_rows(preserve_errors=True) if sheet.start else iter(())
    if not uncalculated:
        yield from rows
        return
    corners = [sheet.start, sheet.end] if sheet.start else []
    used_rows, used_columns = zip(*uncalculated, *corners, strict=True)
    columns = range(min(used_columns), max(used_columns) + 1)
    for number in range(max(used_rows) + 1):
        cells = dict(enumerate(next(rows, ()), sheet.start[1] if sheet.start else 0))
        yield [_UNCALCULATED if (number, column) in uncalculated else cells.get(column, "") for column in columns]


def _refuse_notes(calamine: Any, book: Any, first: Any, name: str) -> None:
    """A few lines in one column, before a sheet with a table, are probably notes and not the data."""
    if first.width > 1 or first.height > _NOTE_LINES:
        return
    for sheet in book.sheets_metadata:
        is_shown = sheet.typ == calamine.SheetTypeEnum.WorkSheet and sheet.visible == calamine.SheetVisibleEnum.Visible
        if is_shown and book.get_sheet_by_name(sheet.name, load_merged_cells=False).width > 1:
            raise SourceError(
                f'the first sheet of {name} seems to hold no table. Set "sheet" to "{sheet.name}", or to "{first.name}"'
            )


def _sheet_name(calamine: Any, book: Any, wanted: str | None, name: str) -> str:
    """By default, the first visible sheet."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    names: list[str] = [sheet.name for sheet in sheets]
    if wanted is None:
        matches = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible] or names
    else:
        matches = [each for each in names if each.strip().casefold() == wanted.strip().casefold()]
    if not matches:
        raise SourceError(f'{name} has no sheet "{wanted or ""}".{did_you_mean(wanted or "", names)}')
    return str(matches[0])


def _cell_text(cell: Any, mark: str) -> str:
    match cell:
        case str():
            return cell
        case bool():
            return str(cell).lower()
        case float():
            text = f"{Decimal(repr(cell)):f}" if 1e-9 < abs(cell) < 1e30 else repr(cell)
            return text.removesuffix(".0").replace(".", mark)
        case timedelta():
            minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
            return f"{'-' * (cell < timedelta())}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(getattr(cell, "value", cell))  # an error, such as #DIV/0!, has its text there
