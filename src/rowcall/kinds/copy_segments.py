"""The segments in which the differences between a table and its copy gather."""

from collections.abc import Sequence

from rowcall.base.documents import Document
from rowcall.base.errors import CheckError
from rowcall.comparison.columns import SIDE_NAMES, SIDES, SOURCE, TARGET, ColumnMatching
from rowcall.comparison.compare import Compared
from rowcall.comparison.findings import Findings
from rowcall.kinds.core.privacy import Masker, Privacy
from rowcall.kinds.core.segment_columns import is_personal, segment_columns
from rowcall.plan.expr import Expr
from rowcall.plan.steps import Steps, together
from rowcall.segments.failures import LEAST_FAILURES, MOST_SEARCHES, Failures, find_segments
from rowcall.segments.rows import Rows


def with_segments(compared: Compared, matching: ColumnMatching, privacy: Privacy) -> Steps[Findings]:
    """The findings, with segments for the rows on one side only and for each changed column."""
    findings, differences = compared.findings, compared.differences
    if not differences or not any(_to_search(compared, at) for at in SIDES):
        return findings
    try:
        orders = matching.tables, matching.tables[::-1]
        allowed = yield from together(segment_columns(Masker(privacy, *tables), tables[1]) for tables in orders)
        usable = [
            position
            for position, pair in enumerate(differences.pairs)
            if all(allowed[at].get(pair.columns[at].name) == pair.shown[at] for at in SIDES)
        ]
        found = yield from together(_of_side(compared, at, usable, privacy) for at in SIDES)
    except CheckError:
        return findings.replace(notes=[*findings.notes, "the search for segments was given up, since a query failed"])
    return findings.replace(segments=[segment for segments in found for segment in segments])


def _to_search(compared: Compared, side: int) -> list[tuple[str, Expr, int]]:
    """The name, the condition and the number of rows of each difference that is worth a search."""
    findings, differences = compared.findings, compared.differences
    assert differences
    only = f"only_in_{SIDE_NAMES[side]}"
    found = [(only, differences.only_in(side), getattr(findings, only))]
    if side == SOURCE:
        for position, pair in enumerate(differences.pairs):
            found.append((pair.name, differences.differs(position), findings.columns.get(pair.name, 0)))
        found[1:] = sorted(found[1:], key=lambda each: -each[2])
    return [each for each in found if LEAST_FAILURES <= each[2] < _size(findings, side)][:MOST_SEARCHES]


def _of_side(compared: Compared, side: int, usable: Sequence[int], privacy: Privacy) -> Steps[list[Document]]:
    """Changed rows go by their values in the source."""
    differences, own, subjects = compared.differences, compared.sides[side], _to_search(compared, side)
    assert differences
    names = {position: differences.pairs[position].name for position in usable}
    columns = {name: own.shown[position] for position, name in names.items()}
    differing = {name: differences.value(side, position) for position, name in names.items()}
    searches = [Failures(Rows(differences.table, where, size, differing)) for _, where, size in subjects]
    rows = Rows(own.table, own.where, _size(compared.findings, side), columns)
    found = yield from find_segments(rows, searches, is_personal)
    # A faulty copy may hold the values of a private column in any other column.
    no_values = privacy.no_values or (side == TARGET and bool(privacy.private))
    return [
        {"of": of, **segment.to_dict(no_values)}
        for (of, _, _), segments in zip(subjects, found, strict=True)
        for segment in segments
    ]


def _size(findings: Findings, side: int) -> int:
    return findings.source_rows if side == SOURCE else findings.target_rows
