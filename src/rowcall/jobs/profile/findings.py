"""What looks wrong, in plain words."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from rowcall.base.wording import listing, percent, plural, show
from rowcall.jobs.profile.column import ColumnProfile, Occurrences
from rowcall.jobs.profile.relationships import could_be_key
from rowcall.plan.line_counts import Defects

Severity = Literal["high", "medium", "low"]

# From the most serious to the least.
_KINDS: dict[str, Severity] = {
    "hidden_rows": "high",
    "no_rows": "high",
    "malformed_lines": "high",
    "duplicate_rows": "high",
    "mixed_types": "high",
    "unclear_type": "high",
    "garbled_text": "high",
    "near_key": "high",
    "placeholder": "medium",
    "infinite": "medium",
    "stray_spaces": "medium",
    "case_variants": "medium",
    "blank": "medium",
    "empty_column": "medium",
    "skipped_lines": "low",
    "personal_data": "low",
    "constant_column": "low",
}
_READS_AS = {"integer": "whole numbers", "date": "dates", "timestamp": "timestamps", "time": "times"}
_NEAR_KEY = 0.99
_NEAR_NAMED_KEY = 0.9
_KEY_NAME = r"(.*_)?(id|key|uuid|guid|sku|code|number|num|no|nr|ref)"


class Finding(NamedTuple):
    """Something in a profile that looks wrong, with the number of rows that it concerns."""

    kind: str
    """What was found, such as `stray_spaces`."""
    severity: Severity
    """`high`, `medium` or `low`."""
    column: str | None
    """The column's name, or None for the table as a whole."""
    message: str
    """The finding in words."""
    rows: int
    """The number of rows that it concerns."""
    examples: Sequence[Any] = ()
    """A few of the values."""


def words_of(name: str) -> str:
    """`orderID` and `Order Id` are both `order_id`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+", "_", name).lower().strip("_")


def is_named_like_key(name: str) -> bool:
    return bool(re.fullmatch(_KEY_NAME, words_of(name)))


def findings(
    rows: int, columns: Sequence[ColumnProfile], copies: int, defects: Defects, hidden_rows: str | None = None
) -> list[Finding]:
    """The most serious first. `copies` is the number of rows that repeat an earlier one."""
    found = list(_table_findings(rows, columns, copies, defects))
    if hidden_rows:
        found.append(Finding("hidden_rows", "high", None, f"only some rows may be visible: {hidden_rows}", 0))
    for column in columns if rows else ():
        for kind, message, where in _column_findings(column, copies):
            likely_meant = {"stray_spaces": column.free_text, "near_key": not _is_meant_as_key(column)}
            severity = "low" if likely_meant.get(kind) else _KINDS[kind]
            found.append(Finding(kind, severity, column.name, message, where.rows, where.examples[:3]))
    order = list(_KINDS)
    return sorted(found, key=lambda each: (["high", "medium", "low"].index(each.severity), order.index(each.kind)))


def _table_findings(rows: int, columns: Sequence[ColumnProfile], copies: int, defects: Defects) -> Iterator[Finding]:
    if not rows:
        yield Finding("no_rows", "high", None, "the table has no rows", 0)
    if bad := defects.malformed:
        lines = listing(str(line) for _, line in defects.lines)
        place = f" ({'line' if bad == 1 else 'lines'} {lines})" if lines else ""
        message = f"{plural(bad, 'line')} cannot be parsed and {'is' if bad == 1 else 'are'} left out{place}"
        yield Finding("malformed_lines", "high", None, message, bad)
    if defects.skipped:
        yield Finding(
            "skipped_lines", "low", None, f"skipped {defects.skipped_in_words}", sum(defects.skipped.values())
        )
    if copies:
        # Rows repeat by chance if the columns allow few different rows, and no one column tells most of them apart.
        possible = math.prod(column.distinct + bool(column.missing) for column in columns if column.top_level)
        by_chance = possible < rows * rows / 2 and max(c.distinct for c in columns) < (rows - copies) / 2
        message = (
            f"{copies:,} of {plural(rows, 'row')} {'is a duplicate' if copies == 1 else 'are duplicates'} of another"
        )
        yield Finding("duplicate_rows", "low" if by_chance else "high", None, message, copies)


def _column_findings(column: ColumnProfile, copies: int) -> Iterator[tuple[str, str, Occurrences]]:
    def counted(found: Occurrences, one: str, many: str) -> str:
        return f"{found.rows:,} of {plural(column.present, 'value')} {one if found.rows == 1 else many}"

    if not column.present:
        if column.rows:
            yield "empty_column", "it is empty: every value is missing", Occurrences(column.rows)
        return
    strays = column.strays
    if strays.rows > column.blank:
        type = column.inferred_type
        sort = _READS_AS.get(type.kind, "numbers" if type.is_number else "true or false")
        yield "mixed_types", f"mixed types: it holds {sort}, but {counted(strays, 'is', 'are')} other text", strays
    elif (numerals := column.numerals).rows:
        yield "mixed_types", f"mixed types: {counted(numerals, 'is a number', 'are numbers')}, among words", numerals
    if column.unclear:
        yield "unclear_type", "it " + column.unclear.removeprefix(f"{column.name} "), Occurrences(column.present)
    if (garbled := column.garbled).rows:
        yield "garbled_text", f"{counted(garbled, 'has', 'have')} garbled characters, as from a wrong encoding", garbled
    if repeats := _near_key(column, copies):
        message = f"it is nearly a key ({percent(column.distinct / column.present)} distinct), but "
        yield "near_key", message + counted(repeats, "repeats", "repeat") + " another", repeats
    if (placeholders := column.placeholders).rows and not _are_codes(column):
        message = f"{counted(placeholders, 'looks', 'look')} like a placeholder for a missing value"
        yield "placeholder", message, placeholders
    if (infinite := Occurrences(column.infinite)).rows:
        yield "infinite", f"{counted(infinite, 'is', 'are')} infinite", infinite
    if (padded := column.padded).rows:
        message = f"{counted(padded, 'has', 'have')} stray spaces at the start or end{_padded_example(column)}"
        yield "stray_spaces", message, padded
    if variants := column.spellings.values:
        message = f"the spellings of {plural(variants, 'value')} differ only in upper and lower case"
        if pairs := column.spellings.examples:
            message = f"{show(pairs[0][0])} and {show(pairs[0][1])} differ only in upper and lower case"
            message += f", and so do the spellings of {plural(variants - 1, 'other value')}" if variants > 1 else ""
        yield "case_variants", message, Occurrences(variants)
    if (blank := Occurrences(column.blank)).rows:
        yield "blank", f"{counted(blank, 'is', 'are')} blank instead of null", blank
    if column.personal:
        hint = ", so its values are not shown" if column.hidden and not column.private else ""
        yield "personal_data", f"it looks like personal data ({column.personal}s){hint}", Occurrences(column.present)
    if column.distinct == 1 and column.present > 1:
        but = ", where it is not missing" if column.missing else ""
        yield "constant_column", f"it is constant{but}", Occurrences(column.present, [value for value, _ in column.top])


def _near_key(column: ColumnProfile, copies: int) -> Occurrences | None:
    """Timestamps, amounts and names collide by chance. Duplicate rows have a finding of their own."""
    repeats, named = column.present - column.distinct, is_named_like_key(column.name)
    if repeats <= copies or not could_be_key(column) or column.type.kind == "timestamp":
        return None
    if column.distinct < (_NEAR_NAMED_KEY if named else _NEAR_KEY) * column.present:
        return None
    may_be_amount = column.type.is_number and not named and not column.hidden
    if may_be_amount and column.max - column.min > 3 * column.present:
        return None
    return Occurrences(repeats, [value for value, rows in column.top if rows > 1])


def _is_meant_as_key(column: ColumnProfile) -> bool:
    return is_named_like_key(column.name) or column.type.kind == "integer" or len(column.lengths) == 1


def _are_codes(column: ColumnProfile) -> bool:
    """`NA` among two-letter codes is Namibia, or North America. `none` and `unknown` are often real categories."""
    words = column.placeholders.examples
    if not words or not all(isinstance(word, str) and word.isalpha() for word in words):
        return False
    is_category = len(words) == 1 and words[0].lower() in ("none", "unknown") and column.distinct <= 10
    return is_category or len(column.lengths) == 1


def _padded_example(column: ColumnProfile) -> str:
    values = {value for value, _ in column.top if value}
    twin = next((value for value, _ in column.top if value != value.strip() and value.strip() in values), None)
    return "" if twin is None or column.free_text else f", so that {show(twin.strip())} and {show(twin)} differ"
