"""Delimited text. DuckDB's strict parser reads the files as they are. If that fails, it gets cleaned copies."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rowcall.base.errors import QueryError
from rowcall.engines.csv_table import set_up_csv
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.dialect import DIALECT
from rowcall.engines.duckdb.table import NumberedFilesTable, file_number, path_list, union
from rowcall.plan.aggregates import Aggregate, Answer, Count, Scalar
from rowcall.plan.examples import Examples
from rowcall.plan.line_counts import BadLine, Defects
from rowcall.plan.table import Table
from rowcall.plan.types import TEXT
from rowcall.plan.value_counts import Counted
from rowcall.sources.column_names import joined_names
from rowcall.sources.source import Source
from rowcall.sources.storage import File
from rowcall.sources.text import limits
from rowcall.sources.text.csv.file import DelimitedFile
from rowcall.sources.text.decoding import plain_copies
from rowcall.sources.text.type_inference.guesser import SAMPLE_ROWS
from rowcall.sources.text.type_inference.inference import TextTypeInference

if TYPE_CHECKING:
    from rowcall.engines.duckdb.readers.fast_csv.pushdown import CsvState
    from rowcall.engines.duckdb.readers.wide_csv import WideText

WORTH_BLOCKS = 2**24  # bytes; below this, DuckDB is done before NumPy and Arrow are imported
WIDE = 256  # columns
_SHORT = 2**15  # bytes in each column

_PARSER_ERROR = re.compile(r"CSV|[Ll]ine size|[Uu]nicode")
_USUAL_LINE = 2**21
_WORTH_A_TRIAL = 2**22


class CsvTable(NumberedFilesTable):
    """`layout` is that of the first file. A column's `stored` value is the cell as written; null when empty."""

    engine: DuckDBBase
    inference: TextTypeInference

    def __init__(self, engine: DuckDBBase, source: Source, files: Sequence[File], paths: Sequence[str]) -> None:
        """`paths` hold the files as plain UTF-8."""
        self.parts: list[DelimitedFile] = []
        for file, path in zip(files, paths, strict=True):
            self.parts.append(DelimitedFile(source, file, path, engine.folder, self.parts[-1] if self.parts else None))
        self.layout = self.parts[0].layout
        headers = list(dict.fromkeys(part.layout.names for part in self.parts))
        names, indexes = joined_names(headers)
        limits.check_columns(source, len(names))
        self._indexes, self._width = dict(zip(headers, indexes, strict=True)), len(names)
        self._is_sequential = self._will_be_counted = self.is_confirmed = False
        super().__init__(engine, source, files, f"rowcall_csv_{id(self)}", [(name, TEXT) for name in names])
        self._wide: WideText | None = None
        if self._is_short_and_wide():
            from rowcall.engines.duckdb.readers import wide_csv

            self._wide, self.is_confirmed = wide_csv.WideText(engine, self.parts), True
        # Whether the lines can be split in blocks: None until that has been tried on them all.
        self.is_regular: bool | None = None if not self._wide and self._suits_blocks() else False
        self._fast_state: CsvState | None = None
        self._is_loaded = bool(self._wide)
        if self.is_regular is False:
            self._load()

        sampled = self.parts[:: max(len(self.parts) // 4, 1)]  # a few files, far apart
        rows = ((self._indexes[part.layout.names], part.sample(SAMPLE_ROWS)) for part in sampled)
        self.samples = set_up_csv(self, [part.layout for part in self.parts], rows, _RowCountingInference)
        self.slow_to_read = not self._wide

    def pushdown(self, asked: Sequence[Aggregate]) -> Mapping[Aggregate, Answer]:
        self._will_be_counted |= Count() in asked
        if self._wide:
            from rowcall.engines.duckdb.readers.wide_csv import stacked_conditions

            return stacked_conditions(self, asked)
        from_rows = [each for each in asked if isinstance(each, Scalar | Counted | Examples) or each.is_sample]
        if self.is_regular is False or not (from_rows and self.slow_to_read):
            return {}
        from rowcall.engines.duckdb.readers.fast_csv import pushdown

        if not self._fast_state:
            self._fast_state = pushdown.CsvState(self.parts, self.samples, self.inference)
            self.engine.cleanup.callback(self._fast_state.held.clear)
        answers = pushdown.answer(self, from_rows, self._fast_state)
        self.is_regular = self._fast_state.is_regular
        return answers

    def _relation(self, indexes: Sequence[int]) -> str:
        return self._columns_from(self._wide.relation(indexes) if self._wide else self.sql, indexes)

    def _load(self, indexes: Sequence[int] = ()) -> None:
        """Make the files fit for DuckDB's parser."""
        if not self._is_loaded:
            for part in self.parts:
                part.prepare()
            self._is_loaded = True
            self._define()
            self.engine.repairs.append(self._repair)

    def _confirm_lines(self) -> None:
        """Makes sure that every file has been parsed once, so that its malformed lines are known."""
        if not self.is_regular and not self.is_confirmed and not self._will_be_counted:
            self._load()
            self.confirm(self.engine.fetch(f"SELECT count(*) FROM {self.sql}")[0][0])

    def malformed_lines(self) -> Iterator[BadLine]:
        self._confirm_lines()
        return (line for part in self.parts for line in part.bad)

    def defects(self) -> Defects:
        self._confirm_lines()
        return Defects.joined([part.defects() for part in self.parts])

    def confirm(self, rows: int | None) -> bool:
        """Whether the parser gave a row for each line. It has been seen to drop a bad last line without a word.

        If not, the files are replaced with cleaned copies. That also happens when records span lines.
        """
        if not self.is_regular:
            self._load()
        suspects = [] if self.is_regular else [part for part in self.parts if not part.is_clean_copy]
        if not suspects or (len(suspects) == len(self.parts) and rows == sum(part.lines for part in suspects)):
            self.is_confirmed = True
            return True
        return not self._copy_suspects(only_suspect=len(self.parts) == 1)

    def _suits_blocks(self) -> bool:
        size = sum(part.size for part in self.parts)
        is_large = size >= max(WORTH_BLOCKS, len(self.parts) * WORTH_BLOCKS // 128)
        return is_large and self._has_one_layout() and all(part.may_be_regular for part in self.parts)

    def _is_short_and_wide(self) -> bool:
        is_short = sum(part.size for part in self.parts) <= min(self._width * _SHORT, self.engine.memory // 8)
        is_simple = len(self.layout.grammar.delimiter) == 1 and not any(part.layout.spaced for part in self.parts)
        return self._width >= WIDE and is_short and is_simple and self._has_one_layout()

    def _has_one_layout(self) -> bool:
        return len({(part.layout.names, part.layout.delimiter) for part in self.parts}) == 1

    def _repair(self, error: str) -> bool:
        """First replaces files with cleaned copies. If that is not enough, turns off parallel parsing."""
        if not _PARSER_ERROR.search(error) or self._is_sequential:
            return False
        if self._copy_suspects(only_suspect=len(self.parts) == len(self.engine.repairs) == 1):
            return True
        self._is_sequential = any(part.is_clean_copy for part in self.parts)
        self._define()
        return self._is_sequential

    def _copy_suspects(self, only_suspect: bool = False) -> bool:
        """Copies each file that may be at fault. A large one is test-parsed first, unless it is the only suspect."""
        suspects = [part for part in self.parts if not part.is_clean_copy]
        faulty = [part for part in suspects if only_suspect or part.size < _WORTH_A_TRIAL or not self._parses(part)]
        for part in faulty:
            part.make_clean_copy()
        self.is_confirmed = True
        self._define()
        return bool(faulty)

    def _parses(self, part: DelimitedFile) -> bool:
        try:
            with self.engine.running(f"SELECT count(COLUMNS(*)) FROM ({self._query([(0, part)])})") as result:
                return bool(result.fetchall()[0][-1] == part.lines)
        except QueryError:
            return False

    def _define(self) -> None:
        by_layout: dict[object, list[tuple[int, DelimitedFile]]] = {}
        for number, part in enumerate(self.parts):
            key = part.layout.delimiter, part.layout.names, part.layout.spaced, part.skip, part.padding
            by_layout.setdefault(key, []).append((number, part))
        rows = union([self._query(group) for group in by_layout.values()])
        self.engine.fetch(f"CREATE OR REPLACE TEMP VIEW {self.sql} AS SELECT * FROM {rows}")

    def _query(self, group: Sequence[tuple[int, DelimitedFile]]) -> str:
        first = group[0][1]
        indexes, pads = self._indexes[first.layout.names], [f"p{i}" for i in range(first.padding)]
        fields = ", ".join(f"{name}: 'VARCHAR'" for name in [*(f"c{index}" for index in indexes), *pads])
        largest = max(part.size for _, part in group)
        line = max(min(_USUAL_LINE, largest), *(part.longest for _, part in group)) + 1024
        # The parser accepts an extra field if it is null. Where there may be one, empty cells become null later.
        later = any(part.may_end_empty for _, part in group)
        nulls = "nullstr = chr(10), allow_quoted_nulls = false" if later else "nullstr = '', allow_quoted_nulls = true"
        reader = (
            f"read_csv({path_list(part.path for _, part in group)}, columns = {{{fields}}}, auto_detect = false, "
            f"header = false, skip = {first.skip}, delim = {DIALECT.string(first.layout.delimiter)}, "
            f"quote = '\"', escape = '\"', comment = '', {nulls}, "
            "strict_mode = true, compression = 'none', hive_partitioning = false, "
            f"max_line_size = {line}, buffer_size = {3 * line}, "
            f"parallel = {not self._is_sequential})"
        )
        cell = "nullif(ltrim(r.c{}, ' '), '')" if first.layout.spaced else "nullif(r.c{}, '')" if later else "r.c{}"
        own = {index: cell.format(index) for index in indexes}
        columns = ", ".join(f"{own.get(index, 'CAST(NULL AS VARCHAR)')} AS c{index}" for index in range(self._width))
        guard = f" WHERE CASE WHEN {' || '.join(pads)} = '' THEN true ELSE error('CSV padding') END" if pads else ""
        return f"SELECT {columns}, {file_number([number for number, _ in group])} AS n FROM {reader} AS r{guard}"


class _RowCountingInference(TextTypeInference):
    """Also verifies that the files can be read as they are, by comparing the number of rows with that of lines."""

    table: CsvTable

    def verification_queries(self) -> Sequence[Aggregate]:
        return [*super().verification_queries(), *([] if self.table.is_confirmed else [Count()])]

    def revise(self, answers: Mapping[Aggregate, Answer]) -> bool:
        if not self.table.is_confirmed and not self.table.confirm(answers.get(Count(), {}).get(())):
            return True
        return super().revise(answers)


def read(engine: DuckDBBase, source: Source, files: Sequence[File]) -> Table:
    return CsvTable(engine, source, files, plain_copies(files, engine.folder, source.encoding))
