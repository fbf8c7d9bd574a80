"""CSV with many columns and few rows, for which DuckDB takes far longer to plan a query than to run it.

Arrow parses it once, and each query sees only its own columns. Columns that get the same test are stacked into one, so
that the test is in the SQL once.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import csv

from rowcall.engines.duckdb.arrow_stream import Stream
from rowcall.engines.duckdb.base import DuckDBBase
from rowcall.engines.duckdb.readers.fast_csv.convert import constant
from rowcall.engines.duckdb.shortcuts.selection import counts_by_column
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Count
from rowcall.plan.expr import Expr, literal, name
from rowcall.plan.planner import Outcomes, plain_queries
from rowcall.plan.query import prepare_and_select, select_from
from rowcall.plan.shortcuts import Shortcut
from rowcall.plan.stacks import each_of
from rowcall.plan.table import Table
from rowcall.plan.types import BIGINT, TEXT
from rowcall.sources.text.csv.file import DelimitedFile
from rowcall.sources.text.type_inference.assumptions import AnyBits

FEWEST = 8  # columns that are worth a stack
_MOST = 256

_NUMBER, _TEXT = name("g0", BIGINT), name("k0", TEXT)


class WideText:
    """The cells of files that have one layout, in memory."""

    def __init__(self, engine: DuckDBBase, files: Sequence[DelimitedFile]) -> None:
        self._engine, self._width = engine, len(files[0].layout.names)
        self._cells = pa.concat_tables(_parsed(file, number) for number, file in enumerate(files))

    def relation(self, indexes: Sequence[int]) -> str:
        """A view with those columns as `c0`, `c1` and so on, and with `n`, the number of each row's file."""
        own = [index for index in dict.fromkeys(indexes) if 0 <= index < self._width]
        cells = self._cells.select([*own, self._width])
        return self._engine.register(Stream(cells.schema, lambda: cells))


def _parsed(file: DelimitedFile, number: int) -> Any:
    """Arrow gets a clean copy, so the grammar alone decides which lines are rows."""
    file.make_clean_copy()
    text, width = Path(file.path).read_bytes(), len(file.layout.names)
    names = [f"c{index}" for index in range(width + file.padding)]
    cells = csv.read_csv(
        pa.py_buffer(text),
        csv.ReadOptions(use_threads=False, block_size=len(text) + 1, skip_rows=file.skip, column_names=names),
        csv.ParseOptions(delimiter=file.layout.delimiter, newlines_in_values=True),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True),
    )
    return cells.select(range(width)).append_column("n", constant(number, len(cells)))


@Shortcut
def stacked_conditions(table: Table, asked: Sequence[Aggregate]) -> Outcomes:
    """Answers the tests of types, and the counts that are about one column and that many columns share."""
    tests = {
        each: {bit: Count(where=condition) for bit, condition in each.conditions().items()}
        for each in asked
        if isinstance(each, AnyBits) and each == AnyBits(each.value)
    }
    of_tests = list(dict.fromkeys(count for counts in tests.values() for count in counts.values()))
    counted = _in_stacks(table, [*asked, *of_tests])
    counted |= plain_queries(table, [count for count in of_tests if count not in counted])
    found: Outcomes = {each: counted[each] for each in asked if each in counted}
    for test, counts in tests.items():
        answers = {bit: answer for bit, each in counts.items() if not isinstance(answer := counted[each], Exception)}
        if len(answers) == len(counts):
            found[test] = {(): sum(bit for bit, answer in answers.items() if answer.get(()))}
    return found


def _in_stacks(table: Table, asked: Sequence[Aggregate]) -> Outcomes:
    alike: dict[Expr, list[tuple[Expr, Count]]] = {}
    for text, counts in counts_by_column(asked).items():
        for count in counts:
            alike.setdefault(count.where.swap({text: _TEXT}.get), []).append((text, count))
    found: Outcomes = {}
    for condition, members in alike.items():
        for start in range(0, len(members) if len(members) >= FEWEST else 0, _MOST):
            texts, counts = map(list, zip(*members[start : start + _MOST], strict=True))
            found |= zip(counts, _count(table, texts, condition), strict=True)
    return found


def _count(table: Table, texts: Sequence[Expr], condition: Expr) -> list[Answer]:
    rows = prepare_and_select(table, {"g0": each_of(*map(literal, range(len(texts)))), "k0": each_of(*texts)})
    outputs = {"number": _NUMBER, "n": fn.count_if(condition)}
    query = select_from(table.engine.dialect, f"({rows})", outputs, by=[_NUMBER])
    counts: dict[int, int] = dict(table.engine.fetch(query))
    return [{(): counts.get(number, 0)} for number in range(len(texts))]
