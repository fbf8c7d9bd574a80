"""Samples a large Parquet table from a few of its row groups, since any one row costs as much as its whole group.

A first query reads only the columns of the samples' conditions, and counts the matching rows in each row group. Groups
are then chosen: a few from all over the table, and more where the matching rows gather or are rare. Each chosen group
stands for the groups nearest to it, and its rows are drawn that much more often.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise, product
from math import sqrt
from typing import Any, NamedTuple

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.table import path_list, union
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.expr import TRUE, Expr, Function, any_true
from rowcall.plan.query import column_indexes, numbered, parts_of, select
from rowcall.plan.row_filters import is_of_one_row
from rowcall.plan.sample import Sample, fetch_samples
from rowcall.plan.subqueries import FILE, ONCE, stored, stored_name
from rowcall.plan.table import Table
from rowcall.plan.types import BIGINT, DOUBLE

_SPREAD = 10  # about how many groups are read for a sample whose rows are spread evenly
_LEAST_ROWS = 80  # of a sample, if the table has so many matching rows
_MOST_GROUPS = 200  # with more than this to read, one plain scan is quicker
_RUNS = 8  # about how many runs of rows the first query counts in each group

_quotient = Function("quotient", BIGINT, "({0} // {1})")
_draw = Function("draw", DOUBLE, "(CAST(hash({0}, {1}) AS DOUBLE) / 18446744073709551616e0)")  # from 0 up to 1

Numbered = Callable[[Sequence[int], int | None], str]  # see `ParquetTable._numbered`


class _RowGroup(NamedTuple):
    file: int
    start: int
    rows: int


def from_row_groups(
    table: Table, paths: Sequence[str], rows: Numbered, asked: Sequence[Any]
) -> dict[Aggregate, Answer]:
    """It gives no answers if a plain scan would do as well, or if a query fails."""
    inputs = [expr for each in asked for expr in each.inputs()]
    if not all(map(is_of_one_row, inputs)) or not _are_quick([each.where for each in asked], inputs):
        return {}
    try:
        table.prepare(column_indexes(inputs))
        groups = _row_groups(table, paths)
        if len(groups) < 2 * _SPREAD:
            return {}
        counts = _counts(table, rows, groups, [each.where for each in asked])
        chosen = _chosen([group.rows for group in groups], counts)
        return _drawn(table, rows, asked, groups, counts, chosen) if len(chosen) <= _MOST_GROUPS else {}
    except CheckError:
        return {}


def _are_quick(conditions: Sequence[Expr], inputs: Sequence[Expr]) -> bool:
    """Whether testing every row takes much less than a plain scan, which tests only the rows that it draws."""
    has_patterns = any(part.function.costly for part in parts_of(conditions))
    return not has_patterns and 3 * len(column_indexes(conditions)) <= len(column_indexes(inputs))


def _row_groups(table: Table, paths: Sequence[str]) -> list[_RowGroup]:
    metadata = f"parquet_metadata({path_list(dict.fromkeys(paths))})"
    sql = f"SELECT file_name, list(row_group_num_rows ORDER BY row_group_id) FROM {metadata} WHERE column_id = 0"
    sizes = {path.removeprefix("./"): own for path, own in table.engine.fetch(f"{sql} GROUP BY ALL")}
    groups = []
    for file, path in enumerate(paths):
        own = sizes.get(path.removeprefix("./"), [])
        groups += [_RowGroup(file, end - size, size) for size, end in zip(own, accumulate(own), strict=True) if size]
    return groups


def _view(table: Table, indexes: Sequence[int], relation: str, more: Sequence[str]) -> Table:
    """A relation as a table. The values of `more` become the columns after the table's own."""
    columns = {index: table.file_sql if index == FILE else table.stored_sql(index) for index in indexes}
    columns |= enumerate(more, len(table.names))
    listed = ", ".join(f"{sql} AS {stored_name(index)}" for index, sql in columns.items())
    view = Table(table.engine, f"(SELECT {listed} FROM {relation} AS t)", [], by_position=True)
    view.file_sql = stored_name(FILE)
    view.prepare(columns)
    return view


def _counts(table: Table, rows: Numbered, groups: Sequence[_RowGroup], conditions: Sequence[Expr]) -> list[list[int]]:
    """For each condition, its rows in each group. Those of a run that spans several groups are divided equally."""
    counts = {each: [group.rows if each == TRUE else 0 for group in groups] for each in conditions}
    if counted := [each for each in counts if each != TRUE]:
        indexes = column_indexes(counted)
        view = _view(table, indexes, rows(indexes, None), ["n", "rc_at"])
        file, at = (stored(len(table.names) + more, BIGINT) for more in range(2))
        bucket = _quotient(at, sum(group.rows for group in groups) // (_RUNS * len(groups)) + 1)
        outputs = numbered("v", [file, fn.least(at), fn.greatest(at), *map(fn.count_if, counted)])
        starts = [group[:2] for group in groups]
        sql = select(view, outputs, where=any_true(counted), by=(file, bucket))
        for number, first, last, *found in table.engine.fetch(sql):
            spanned = range(bisect_right(starts, (number, first)) - 1, bisect_right(starts, (number, last)))
            for (each, count), group in product(zip(counted, found, strict=True), spanned):
                counts[each][group] += -(-count // len(spanned))
    return [counts[each] for each in conditions]


def _chosen(sizes: Sequence[int], counts: Sequence[Sequence[int]]) -> list[int]:
    """The groups to read, given each one's size and its count for each sample."""
    chosen: set[int] = set()
    for own in counts:  # the groups on both sides of a sharp change, where a range of sorted rows begins or ends
        for at, (one, other) in enumerate(pairwise(own)):
            expected = (one + other) * sizes[at] / (sizes[at] + sizes[at + 1])
            if abs(one - expected) > 2 * sqrt(one + other) + (one + other) / 6:
                chosen |= {at, at + 1}
    for own in sorted(counts, key=sum):  # the rarest first, since the others can use its groups too
        total, passed, read, gap = sum(own), 0, 0, 0
        for at, count in enumerate(own):
            passed, gap = passed + count, gap + count
            if count and (gap * _SPREAD > total or read * total < (passed - count / 2) * _LEAST_ROWS):
                chosen.add(at)
            if at in chosen:
                read, gap = read + count, 0
    return sorted(chosen)


def _drawn(
    table: Table,
    rows: Numbered,
    asked: Sequence[Sample],
    groups: Sequence[_RowGroup],
    counts: Sequence[Sequence[int]],
    chosen: Sequence[int],
) -> dict[Aggregate, Answer]:
    cuts = [0, *((one + other + 1) // 2 for one, other in pairwise(chosen)), len(groups)]
    shares = []  # for each sample, the share to keep in each chosen group
    for each, own in zip(asked, counts, strict=True):
        share = min(each.share, sum(own[at] for at in chosen) / max(sum(own), 1))
        stands_for = (sum(own[start:end]) for start, end in pairwise(cuts))
        shares.append([share * n / max(own[at], 1) for at, n in zip(chosen, stands_for, strict=True)])
    indexes = column_indexes(expr for each in asked for expr in each.inputs())
    names = [f"rc_share{at}" for at in range(len(asked))]
    queries = []
    for at, *own_shares in zip(chosen, *shares, strict=True):
        file, start, size = groups[at]
        constants = ", ".join(f"{share:e} AS {name}" for share, name in zip(own_shares, names, strict=True))
        within = f"rc_at BETWEEN {start} AND {start + size - 1}"
        queries.append(f"SELECT *, {constants} FROM {rows(indexes, file)} AS t WHERE {within}")
    view = _view(table, indexes, union(queries), ["n", "rc_at", *names])
    draw = ONCE(_draw(*(stored(len(table.names) + at, BIGINT) for at in range(2))))
    limits = (stored(len(table.names) + 2 + at, DOUBLE) for at in range(len(asked)))
    return fetch_samples(view, {each: (draw < limit) & each.where for each, limit in zip(asked, limits, strict=True)})
