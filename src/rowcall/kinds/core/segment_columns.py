"""Chooses the columns that a segment may use."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any

from rowcall.base.errors import CheckError
from rowcall.base.secrets import redact_url
from rowcall.kinds.core.privacy import Masker, looks_personal, personal_type, personal_type_of
from rowcall.kinds.core.private_names import without_folder_values
from rowcall.kinds.core.user_sql import has_stray_words
from rowcall.plan.column import Column
from rowcall.plan.examples import Examples
from rowcall.plan.expr import Expr, literal
from rowcall.plan.steps import Steps, ask
from rowcall.plan.table import Table
from rowcall.segments.conditions import FILE

_MOST_COLUMNS = 40
_FIRST_ROWS = 200
_KINDS = ("boolean", "integer", "decimal", "float", "text", "date", "timestamp")


def segment_columns(masker: Masker, *others: Table, untested: bool = False) -> Steps[dict[str, Expr]]:
    """The value of each usable column of the masker's table, under its name, and of each row's file under FILE.

    A usable column is not private, personal, nested or free text. With `no_values` the columns can be used, since only
    their names are shown. Of a wide table, those are taken whose first rows have the fewest values.

    With `untested`, the types of text columns are guesses that no scan will test. Call `confirm_type` before a count.
    """
    table = masker.table
    masker = Masker(masker.privacy.replace(no_values=False), table, *others)
    spellings = Counter(name.strip().casefold() for name in table.names)  # SQL cannot tell such names apart
    columns = [
        column
        for column in table.columns()
        if spellings[column.name.strip().casefold()] == 1 and _can_be_written(column.name)
        if column.stored.type.kind in _KINDS and not masker.is_private(column) and not personal_type_of(column)
    ][: 10 * _MOST_COLUMNS]
    is_wide = len(columns) > _MOST_COLUMNS
    first: dict[Column, Sequence[Any]] = {
        column: texts[:_FIRST_ROWS] for column in columns if (texts := column.first_texts) is not None
    }
    if inspected := [each for each in columns if each not in first and (is_wide or each.stored.type.kind == "text")]:
        (rows,) = yield from ask(Examples(tuple(column.stored for column in inspected), _FIRST_ROWS, table=table))
        first |= {column: [row[at] for row in rows if row[at] is not None] for at, column in enumerate(inspected)}
    columns = [column for column in columns if not _is_free_text(first.get(column, ()))]
    kept = set(sorted(columns, key=lambda column: _priority(column, first))[:_MOST_COLUMNS])
    inference = table.origin.inference
    with inference.untested() if inference and untested else nullcontext():
        found = {each.name: value for each in columns if each in kept and (value := _value_of(each)) is not None}
    return found | ({FILE: table.file} if _may_name_files(masker) else {})


def confirm_type(table: Table, name: str) -> None:
    """Has the next scan test what was guessed of one of the `segment_columns`."""
    if name != FILE:
        _value_of(table.column(name))


def is_personal(name: str, values: Sequence[Any]) -> bool:
    """Whether some values of a column look like personal data."""
    has_any = any(map(personal_type, set(values)))  # which is quicker, since most columns repeat their values
    return name != FILE and bool(looks_personal(Column(name, literal(None)), values if has_any else ()))


def _can_be_written(name: str) -> bool:
    return bool(name.strip()) and name.isprintable() and "${" not in name and name != FILE


def _is_free_text(values: Sequence[Any]) -> bool:
    """Comments and documents are the slowest columns to read, and no two rows share one."""
    texts = [value for value in values if isinstance(value, str)]
    is_prose = len(set(texts)) > 0.9 * len(texts) and sum(text.strip().count(" ") for text in texts) > 2.5 * len(texts)
    return is_prose or sum(map(len, texts)) > 100 * len(texts)


def _priority(column: Column, first: Mapping[Column, Sequence[Any]]) -> tuple[bool, int]:
    return not column.stored.type.is_temporal, len(set(first.get(column, ())))


def _value_of(column: Column) -> Expr | None:
    """None for text that users' SQL may compare as numbers or dates, where a term would pick other rows."""
    with suppress(CheckError):  # its values cannot be read
        if not column.unclear and column.type.kind in _KINDS and not has_stray_words(column):
            return column.typed
    return None


def _may_name_files(masker: Masker) -> bool:
    """Not if there is only one, or if a path holds a credential or a private value."""
    table = masker.table.origin
    paths = [file.path for file in table.data_files]
    if len(paths) < 2 or masker.hides_all or not table.file_sql:
        return False
    privacy = masker.privacy.replace(show_values=False)
    return all(redact_url(path) == path == without_folder_values(path, privacy) for path in paths)
