"""Samples a large Parquet table from a few of its row groups, since any one row costs as much as its whole group.

A query for each sample reads only the columns of its condition, and lists the positions of the matching rows. Groups
are then chosen: a few from all over the table, and more where the matching rows gather or are rare. Each chosen group
stands for the groups nearest to it, and its rows are drawn that much more often. A last query fetches the drawn rows.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from math import sqrt
from random import Random
from typing import Any, NamedTuple

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.dialect import DIALECT
from rowcall.engines.duckdb.shortcuts.sample import distinct_shares
from rowcall.engines.duckdb.shortcuts.selection import FEW_VALUES
from rowcall.engines.duckdb.table import path_list, union
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Count
from rowcall.plan.constants import is_listed
from rowcall.plan.engine import Rows
from rowcall.plan.expr import ANY_ORDER, IS_IN, IS_TRUE, TRUE, Expr, Function, name
from rowcall.plan.planner import grouped
from rowcall.plan.query import column_indexes, numbered, parts_of, select_from
from rowcall.plan.row_filters import is_of_one_row
from rowcall.plan.sample import Sample
from rowcall.plan.subqueries import FILE, STORED, USER_SQL, stored, stored_name
from rowcall.plan.table import Table
from rowcall.plan.types import BIGINT, DOUBLE, list_of
from rowcall.plan.value_counts import Counted

_SPREAD = 10  # about how many groups are read for a sample whose rows are spread evenly
_LEAST_ROWS = 80  # of a sample, if the table has so many matching rows
_CANDIDATES = 50  # positions that are listed for each row that a sample wants
_MOST_FILES = 200  # with more than this to read, one plain scan is quicker
_MOST_VALUES = 1000  # in a column whose values are each tested once

_listed = Function("listed", list_of(BIGINT), "list({0}) FILTER (WHERE {1})")
_draw = Function("draw", DOUBLE, "(CAST(hash({0}, {1}) AS DOUBLE) / 18446744073709551616e0)")  # from 0 up to 1

Numbered = Callable[[Sequence[int], int | None], str]  # see `ParquetTable._numbered`
Place = tuple[int, int]  # a file, and the position of a row in it


class _RowGroup(NamedTuple):
    file: int
    start: int
    rows: int


class RowGroupSampler:
    """It also counts a sample's rows, where what it has learnt of them saves testing its condition again."""

    def __init__(self, table: Table, paths: Sequence[str], rows: Numbered) -> None:
        self._table, self._paths, self._rows = table, paths, rows
        self._place = stored(len(table.names), BIGINT), stored(len(table.names) + 1, BIGINT)
        self._quicker: dict[Expr, tuple[Expr, list[Place] | None]] = {}  # for a condition, arguments of `_select`

    def answer(self, asked: Sequence[Any]) -> dict[Aggregate, Answer]:
        """It gives no answers if a plain scan would do as well, or if a query fails."""
        samples = [each for each in asked if each.is_sample and each.clustered]
        counts = [each for each in asked if type(each) is Count and each.where in self._quicker and each.by]
        inputs = [expr for each in (*samples, *counts) for expr in each.inputs()]
        if not inputs or not all(map(is_of_one_row, inputs)):
            return {}
        try:
            self._table.prepare(column_indexes(inputs))
            return {each: self._counted(each) for each in counts} | (self._sampled(samples) if samples else {})
        except CheckError:
            return {}

    def _counted(self, count: Count) -> Answer:
        found = self._select([*count.by, fn.count_if(TRUE)], *self._quicker[count.where], by=count.by)
        return {row[:-1]: row[-1] for row in found}

    def _sampled(self, asked: Sequence[Sample]) -> dict[Aggregate, Answer]:
        conditions = [quick for each in asked if (quick := _quickest(self._table, each.where)) is not None]
        if len(conditions) < len(asked):
            return {}
        groups = _row_groups(self._table, self._paths)
        candidates = [self._candidates(groups, *each) for each in zip(asked, conditions, strict=True)]
        chosen = _chosen([group.rows for group in groups], [list(map(len, own)) for own in candidates])
        if len({groups[at].file for at in chosen}) > _MOST_FILES:
            return {}
        drawn = {each: list(_drawn(groups, each, own, chosen)) for each, own in zip(asked, candidates, strict=True)}
        exprs = list(dict.fromkeys([*self._place, *(value for each in asked for value in each.values)]))
        rows = {row[:2]: row for row in self._select(exprs, places={at for own in drawn.values() for at in own})}
        return {each: {(): each.values_of(exprs, map(rows.__getitem__, own))} for each, own in drawn.items()}

    def _candidates(self, groups: Sequence[_RowGroup], sample: Sample, condition: Expr) -> list[Sequence[int]]:
        """For each group, the positions of the `_listed_share` of its matching rows."""
        if sample.where == TRUE:
            return [range(start, start + size) for _, start, size in groups]
        (file, at), share = self._place, _listed_share(sample)
        listed = self._select([file, _listed(at, _draw(file, at) < share)], condition, by=(file,))
        found = {number: sorted(own or ()) for number, own in listed}
        if any(
            part.function.costly or (part.function, part.value) == (IS_IN, ANY_ORDER)
            for part in parts_of([sample.where])
        ):
            places = [(number, row) for number, own in found.items() for row in own]
            is_whole = share == 1 and len(found) <= _MOST_FILES
            self._quicker[sample.where] = (TRUE, places) if is_whole else (condition, None)
        within = ((found.get(number, []), start, start + size) for number, start, size in groups)
        return [own[bisect_left(own, start) : bisect_left(own, end)] for own, start, end in within]

    def _select(
        self,
        outputs: Sequence[Expr],
        where: Expr = TRUE,
        places: Iterable[Place] | None = None,
        by: Sequence[Expr] = (),
    ) -> Rows:
        """With `places`, DuckDB skips the groups that have none of them, and decodes little of the others."""
        table = self._table
        indexes = [index for index in column_indexes([*outputs, where]) if index < len(table.names)]

        def of_file(own: Sequence[Place]) -> str:
            positions = DIALECT.listed([at for _, at in own], BIGINT)
            return f"SELECT * FROM {self._rows(indexes, own[0][0])} AS t WHERE rc_at IN (SELECT unnest({positions}))"

        by_file = grouped(sorted(places or ()), lambda place: place[0])
        if places is not None and not by_file:
            return []
        rows = union(list(map(of_file, by_file))) if by_file else self._rows(indexes, None)
        columns = {index: table.file_sql if index == FILE else table.stored_sql(index) for index in indexes}
        columns |= enumerate(["n", "rc_at"], len(table.names))
        named = ", ".join(f"{sql} AS {stored_name(index)}" for index, sql in columns.items())
        relation = f"(SELECT {named} FROM {rows} AS t)"
        return table.engine.fetch(select_from(DIALECT, relation, numbered("v", outputs), where=where, by=by))


def _quickest(table: Table, condition: Expr) -> Expr | None:
    """The same condition, as a list of a column's values if it has a pattern. None if they are too many to list."""
    parts = parts_of([condition])
    if not any(part.function.costly for part in parts):
        return condition.args[0] if condition.function is IS_TRUE else condition  # which allows a quicker join
    column, *others = (part for part in parts if part.function in (STORED, USER_SQL))
    if others or column.type.kind != "text" or distinct_shares(table.engine, table, [column])[0] > FEW_VALUES:
        return None
    value = name("k0", column.type)
    outputs = numbered("v", [value, condition.swap({column: value}.get)])
    sql = select_from(DIALECT, f"({Counted((column,)).state(table)})", outputs)
    tested = table.engine.fetch(f"{sql} LIMIT {_MOST_VALUES}")
    listed = is_listed(column, [each for each, matches in tested if matches])
    return listed.is_true() if len(tested) < _MOST_VALUES else None


def _row_groups(table: Table, paths: Sequence[str]) -> list[_RowGroup]:
    metadata = f"parquet_metadata({path_list(dict.fromkeys(paths))})"
    sql = f"SELECT file_name, list(row_group_num_rows ORDER BY row_group_id) FROM {metadata} WHERE column_id = 0"
    sizes = {path.removeprefix("./"): own for path, own in table.engine.fetch(f"{sql} GROUP BY ALL")}
    groups = []
    for file, path in enumerate(paths):
        own = sizes.get(path.removeprefix("./"), [])
        groups += [_RowGroup(file, end - size, size) for size, end in zip(own, accumulate(own), strict=True) if size]
    return groups


def _listed_share(sample: Sample) -> float:
    return 1.0 if sample.where == TRUE else min(1.0, sample.share * _CANDIDATES)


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
    groups: Sequence[_RowGroup], sample: Sample, candidates: Sequence[Sequence[int]], chosen: Sequence[int]
) -> Iterator[Place]:
    """The sample's rows, in order. Every run draws the same ones."""
    counts, chance = list(map(len, candidates)), Random(0)
    share = min(sample.share / _listed_share(sample), sum(counts[at] for at in chosen) / max(sum(counts), 1))
    cuts = [0, *((one + other + 1) // 2 for one, other in pairwise(chosen)), len(groups)]
    for at, (start, end) in zip(chosen, pairwise(cuts), strict=False):
        wanted = min(int(share * sum(counts[start:end]) + chance.random()), counts[at])
        yield from ((groups[at].file, row) for row in sorted(chance.sample(candidates[at], wanted)))
