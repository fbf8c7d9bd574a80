"""Queries that look at every value of text columns, to count their shapes and to find their null markers."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rowcall.base.errors import CheckError, CopyRefused, SourceError
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Count
from rowcall.plan.expr import literal
from rowcall.plan.planner import compute, grouped
from rowcall.plan.subqueries import element
from rowcall.plan.table import Table
from rowcall.sources.text import functions
from rowcall.sources.text.type_inference.column_options import MAX_WORDS, NULL_MARKERS, RawTextColumn
from rowcall.sources.text.type_inference.conversion import forms
from rowcall.sources.text.type_inference.value_classes import Form, Shapes, decode_shape, is_null_marker, shape_code

_BATCH_COLUMNS = 256
_FEW_COLUMNS = 4


def surveys(columns: Iterable[RawTextColumn]) -> dict[Aggregate, list[RawTextColumn]]:
    """The aggregates whose answers `shapes_in` reads, each with the columns that it covers."""
    batches = grouped(columns, lambda column: (column.each, column.options.format), _BATCH_COLUMNS)
    return {_survey(batch): batch for batch in batches}


def _survey(columns: Sequence[RawTextColumn]) -> Count:
    """The columns are put in one list, so that the long patterns appear in the SQL only once."""
    each = element(functions.array([fn.pack(literal(at), column.written) for at, column in enumerate(columns)]))
    return Count(by=(fn.field(each, "f0"), shape_code(fn.field(each, "f1"), columns[0].options)), each=each)


def shapes_in(answer: Answer, columns: Sequence[RawTextColumn]) -> dict[RawTextColumn, Shapes]:
    found: dict[RawTextColumn, Shapes] = {column: Counter() for column in columns}
    for (*at, code), count in answer.items():
        if code is not None and count:
            found[columns[at[0] if at else 0]][decode_shape(int(code))] += count
    return found


def shapes_of(table: Table, columns: Sequence[RawTextColumn]) -> dict[RawTextColumn, Shapes]:
    questions = surveys(columns)
    if table.slow_to_read and len(columns) <= _FEW_COLUMNS:  # with no list, a reader can tell each column's shapes
        questions = {Count(by=(shape_code(c.written, c.options),), each=c.each): [c] for c in columns}
    found: dict[RawTextColumn, Shapes] = {}
    for question, answer in compute(table, questions).items() if questions else ():
        found |= shapes_in(_checked(answer, questions[question][0]), questions[question])
    return found


def _checked(answer: Answer | CheckError, column: RawTextColumn) -> Answer:
    if isinstance(answer, CopyRefused):
        raise answer
    if isinstance(answer, CheckError):
        raise SourceError(f"cannot read the values of {column.name}: {answer}") from answer
    return answer


def markers_in_use(table: Table, columns: Sequence[RawTextColumn]) -> tuple[str, ...]:
    """Which of NULL and \\N the file writes for null, as its columns of numbers, dates and booleans show.

    Pass the columns that are most likely to show it first.
    """
    questions = {
        (c, marker): Count(where=is_null_marker(c.written, [marker])) for c in columns for marker in NULL_MARKERS
    }
    answers = compute(table, questions.values())
    holding: dict[RawTextColumn, set[str]] = {}
    for (column, marker), question in questions.items():
        if _checked(answers[question], column).get(()):
            holding.setdefault(column, set()).add(marker)

    found: set[str] = set()
    for batch in [*holding][:1], [*holding][1:]:  # a survey is slow, and the first column is usually enough
        batch = [column for column in batch if not holding[column] <= found]
        for column, shapes in shapes_of(table, batch).items():
            found |= holding[column] if _shows_nulls(shapes) else set()
    return tuple(marker for marker in NULL_MARKERS if marker in found)


def _shows_nulls(shapes: Shapes) -> bool:
    """Whether most of the column's other values are numbers, dates or booleans. Declared types play no part."""
    counts = forms(shapes)
    others = counts.total() - counts[Form.WORD] - counts[Form.NULL_WORD]
    return counts[Form.WORD] <= min(others, MAX_WORDS)
