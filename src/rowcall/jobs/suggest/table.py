"""The checks that the table as a whole suggests: its schema, its key, its rows and the order between its columns."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from statistics import StatisticsError, correlation
from typing import Any

from rowcall.base.errors import SourceError
from rowcall.base.wording import plural
from rowcall.jobs.profile.column import ColumnProfile
from rowcall.jobs.profile.findings import is_named_like_key, words_of
from rowcall.jobs.profile.relationships import ProfiledColumn
from rowcall.jobs.profile.table import Survey
from rowcall.jobs.suggest.candidate import Candidate, share_below
from rowcall.jobs.suggest.numbers import moves_with_time
from rowcall.kinds.schema import Schema
from rowcall.plan.expr import TRUE
from rowcall.plan.line_counts import Defects
from rowcall.sparksql.quoting import column_name

_ENOUGH_ROWS = 20
_ORDERED_COLUMNS = 30
_ORDERED_ROWS = 500
_MOST_ORDERS = 5


def table_rules(survey: Survey, defects: Defects) -> Iterator[Candidate]:
    if defects.malformed > survey.rows:  # a suite that allowed for those could hardly fail
        every = plural(survey.rows + defects.malformed, "line")
        raise SourceError(
            f"{defects.malformed:,} of {every} cannot be parsed, the first at line {defects.lines[0][1]}, so there is "
            'too little to learn from. Fix the file, or set an option such as "delimiter" or "quote"'
        )
    if defects.header and not survey.rows and len(survey.columns) == 1:  # such as a web server's error page
        raise SourceError("the file has one line, with no separator in it, and no rows to learn from")
    words = {each.profile.name: _type_word(each) for each in survey.profiled}
    if types := {column.name: words[column.name] for column in survey.columns if column.top_level}:
        leaves = {c.name: words[c.name] for c in survey.columns if not c.top_level and not c.missing and c.rows}
        options: dict[str, Any] = {"columns": types | leaves, "allow_empty": None if survey.rows else True}
        yield Candidate("schema", Schema.kind, options, "the columns, and what each holds")
    if survey.rows:
        were = "was" if survey.rows == 1 else "were"
        yield Candidate("rows", "row_count", {"at_least": 1}, f"there {were} {plural(survey.rows, 'row')}")
    elif not types:
        yield Candidate("rows", "row_count", {"at_least": 0}, "there was nothing to learn from")
    if defects.malformed:
        lines = survey.rows + defects.malformed
        options = {"mostly": share_below(survey.rows / lines, lines, 0.01)}
        yield Candidate("lines", "well_formed", options, f"{plural(defects.malformed, 'line')} could not be parsed")
    yield from _uniqueness(survey)


def _type_word(profiled: ProfiledColumn) -> str:
    """Whole numbers often turn out to have fractions, and a column with no values says little of its type."""
    column, kind = profiled.profile, profiled.profile.type.kind
    if kind == "text" and profiled.column.stored.type.kind == "text" and profiled.column.is_text != TRUE:
        return "any"  # JSON values of several types
    is_unknown = not column.present and (column.stored_type.kind in ("text", "null", "float") or column.rows)
    if is_unknown or kind in ("null", "other") or column.inferred_type != column.type or column.unclear:
        return "any"
    return "number" if column.type.is_number else kind


def _uniqueness(survey: Survey) -> Iterator[Candidate]:
    if survey.rows < 2:
        return
    profiles = {column.name: column for column in survey.columns}
    keys = sorted(survey.keys or (), key=lambda key: not _is_meant_as_key(profiles[key[0]], survey))
    for key in keys[:1]:
        if len(key) == 1 and _is_meant_as_key(profiles[key[0]], survey):
            yield Candidate("key", "primary_key", {"columns": key}, "every row has its own")
            return
        if survey.rows >= _ENOUGH_ROWS:
            found = Candidate("key", "unique", {"columns": key}, "no two rows share it")
            yield found.as_warning("that may be chance")
    if len(keys) > 1 and not survey.duplicate_rows:
        yield Candidate("duplicates", "unique_rows", {}, "no row repeats, as after a double load")


def _is_meant_as_key(column: ColumnProfile, survey: Survey) -> bool:
    """Whether a unique column is likely to be the key: by its name, by coming first, or by having no gaps."""
    if is_named_like_key(column.name):
        return survey.rows >= 5
    if survey.rows < _ENOUGH_ROWS or column.type.kind == "timestamp":
        return False
    if column.type.kind == "integer":
        return not column.hidden and column.max - column.min < 1.1 * survey.rows
    return column is survey.columns[0] and (
        column.type.kind == "date" or len(column.lengths) == 1 or survey.rows >= 200
    )


def order_rules(survey: Survey, keys: set[str]) -> Iterator[Candidate]:
    """Checks of `a <= b`, for columns whose ranges overlap but whose first rows are all in that order.

    Numbers get one only if their names suggest it.
    """
    usable = [each for each in survey.profiled if each.profile.top_level and each.profile.present >= _ENOUGH_ROWS]
    usable = [each for each in usable if each.profile.name not in keys]
    times = [each for each in usable if each.profile.type.is_temporal and not isinstance(each.profile.max, str)]
    numbers = [
        each for each in usable if each.profile.type.is_number and not each.profile.hidden and not moves_with_time(each)
    ]
    for group in times, numbers:
        pairs = permutations(group[:_ORDERED_COLUMNS], 2)
        below = [(a.profile.name, b.profile.name) for a, b in pairs if _is_below(a, b)]
        meant = [pair for pair in below if group is times or _names_imply_order(*pair)]
        for a, b in _without_implied(meant)[:_MOST_ORDERS]:
            options = {"predicate": f"{column_name(a)} <= {column_name(b)}"}
            found = Candidate("order", "satisfies", options, "their values overlap, yet are in this order")
            yield found if group is times else found.as_warning("that may be chance")


def _without_implied(pairs: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Leave out `a <= b` where it follows from `a <= c` and `c <= b`."""
    known = set(pairs)
    return [(a, b) for a, b in pairs if not any((a, c) in known for c, d in pairs if d == b)]


def _names_imply_order(low: str, high: str) -> bool:
    """Whether the names suggest that the order is meant: `temp_min` and `temp_max`, `paid` and `total`."""
    lower, higher = (set(words_of(name).split("_")) for name in (low, high))
    return bool(lower & higher or higher & {"total", "gross", "max", "high", "limit", "capacity", "end"})


def _is_below(a: ProfiledColumn, b: ProfiledColumn) -> bool:
    if a.profile.type.is_temporal and a.profile.type.kind != b.profile.type.kind:
        return False
    pairs = [(x, y) for x, y in zip(a.first[:_ORDERED_ROWS], b.first, strict=False) if x is not None and y is not None]
    if len(pairs) < _ENOUGH_ROWS or any(x > y for x, y in pairs) or sum(x < y for x, y in pairs) < 5:
        return False
    lows, highs = zip(*pairs, strict=True)
    return max(lows) >= min(highs) and (a.profile.type.is_temporal or _move_together(lows, highs))


def _move_together(x: Sequence[float], y: Sequence[float]) -> bool:
    try:
        return correlation(list(map(float, x)), list(map(float, y))) >= 0.5
    except (StatisticsError, OverflowError, ValueError):
        return False
