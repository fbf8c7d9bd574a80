"""Finds a row of totals at the end of a delimited file. Read as data, it would double every sum."""

import re
from collections.abc import Sequence

from rowcall.base.errors import SourceError
from rowcall.sources.text.layout import Layout

TAIL_BYTES = 2**16
LAST_LINES = 6  # an average, or a note of the source, may follow the totals

_TOTAL = (
    r"(?:grand|sub|overall)[- ]?totals?|totals?(?: \w+)?|totale?s?|totaal|totalt|sum|summe|summa|suma|somme|gesamt\w*|"
    r"insgesamt|i alt|razem|yhteensä|итого|всего|合計|合计|总计"
)
_has_label = re.compile(_TOTAL).search
_is_label = re.compile(rf"(?i)\W*(?:{_TOTAL})(?: \(.*\))?\W*").fullmatch
_is_summary = re.compile(r"(?i)\W*(?:average|avg|mean|median|count|min|max|minimum|maximum)\W*").fullmatch
_is_number = re.compile(r"[-+$€£¥ ]*[0-9][0-9.,' \xa0]*[$€£¥%]?").fullmatch

Row = Sequence[str]


def refuse_totals(name: str, layout: Layout, head: bytes, tail: bytes | None) -> None:
    """`head` is the file's first lines, and `tail` its last bytes unless the head is all of it."""
    end = head[layout.start :] if tail is None else re.split(rb"[\r\n]", tail, maxsplit=1)[-1]
    if len(layout.names) < 2 or not _may_have_totals(layout, end):
        return
    last = _rows(layout, end)
    for at in range(len(last) - 1, max(len(last) - LAST_LINES, 0) - 1, -1):
        start, row = last[at]
        if len(row) >= len(layout.names):
            above = [cells for _, cells in (last[:at] if tail is None else _rows(layout, head[layout.start :]))]
            data = [cells for cells in above if len(cells) == len(row) and not _is_label(_first(cells))]
            recurs = any(_is_label(_first(cells)) for cells in above)
            if _is_total(row, data, recurs, is_all=tail is None):
                raise _refusal(name, sum(bool(line.strip()) for line in end[start:].splitlines()), recurs)
        is_note = sum(map(bool, row)) == 1 and not _is_number(_first(row))
        if not (is_note or _is_summary(_first(row))):
            return


def _may_have_totals(layout: Layout, end: bytes) -> bool:
    """A quick test, which spares most files the parsing."""
    blank = b" \t\r\n" + layout.grammar.delimiter
    lines = end.rstrip(blank).splitlines()[-2 * LAST_LINES :]
    unlabelled = (layout.grammar.delimiter, layout.grammar.quote * 2 + layout.grammar.delimiter)
    return any(line.startswith(unlabelled) or _has_label(line.decode(errors="replace").lower()) for line in lines)


def _rows(layout: Layout, data: bytes) -> list[tuple[int, Row]]:
    """Each one's offset and cells, without the empty ones and repeated headers."""
    return [
        (record.start, [cell.decode(errors="replace").strip() for cell in record.cells])
        for record in layout.grammar.records(data, 0, len(data))
        if record.cells and not record.is_empty and not layout.is_header(data[record.start : record.end])
    ]


def _first(row: Row) -> str:
    return next(filter(None, row), "")


def _is_total(row: Row, data: Sequence[Row], recurs: bool, is_all: bool) -> bool:
    """It takes two signs out of three: a label, a shape that no other row has, and numbers that add up.

    A firm may be called Total. Where the label `recurs`, it may be a category like any other.
    """
    label = _first(row) if _is_label(_first(row)) else ""
    numbers = [at for at, cell in enumerate(row) if _is_number(cell)]
    words = [cell for cell in row if cell and cell != "-" and not _is_number(cell)]
    if not data or not numbers or words != ([label] if label else []):
        return False
    columns = list(zip(*data, strict=True))
    gaps = [at for at, cell in enumerate(row) if cell in ("", "-") and all(c not in ("", "-") for c in columns[at])]
    sums = [at for at in numbers if _adds_up(row[at], columns[at], is_all, 0.01 if label else 1e-9)]
    if not label:
        is_telling = any(len(re.sub(r"\D", "", row[at]).strip("0")) > 2 for at in sums)
        return 0 in gaps and len(data) > 2 and sums == numbers and is_telling
    among_values = all(re.match(r"-?\d", cell) for cell in columns[row.index(label)])
    is_plain_label = " " not in label or label.lower().startswith(("grand", "sub", "overall"))
    return (is_plain_label and (bool(gaps) or among_values)) or (bool(sums) and len(data) > 1 and not recurs)


def _adds_up(total: str, cells: Sequence[str], is_all: bool, tolerance: float) -> bool:
    """Of only the first cells, it is enough that the total is no less than their sum."""
    for mark in ".,":
        try:
            found, values = _number(total, mark), [_number(cell, mark) for cell in cells if _is_number(cell)]
        except ValueError:
            continue
        wanted = sum(values)
        is_near = abs(found - wanted) <= tolerance * abs(wanted)
        if sum(map(bool, values)) > 1 and (is_near if is_all else abs(found) >= sum(map(abs, values))):
            return True
    return False


def _number(text: str, mark: str) -> float:
    if re.search(rf"[{'.,'.replace(mark, '')}](?!\d{{3}})", text):
        raise ValueError(text)  # the other mark does not part thousands
    return float(re.sub(rf"[^-0-9{mark}]", "", text).replace(mark, "."))


def _refusal(name: str, lines: int, recurs: bool) -> SourceError:
    if recurs:
        return SourceError(
            f"{name} has rows of totals among its data, which sums would count twice. Take them out, or set "
            '"skip_footer" to 0 to read them as data, and leave them out of checks with "where"'
        )
    return SourceError(
        f'{name} seems to end with a row of totals, which sums would count twice. Set "skip_footer" to {lines} to '
        "leave it out, or to 0 if it is data"
    )
