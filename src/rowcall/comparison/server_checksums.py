"""Narrows two tables to the rows that may differ when either is in a database, so that its equal rows stay there.

As in `checksums`, rows fall into buckets by their key. Each side gives the number of rows and a checksum for each
bucket, in one scan, and only the buckets that differ are fetched.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from typing import NamedTuple

from rowcall.base.errors import CheckError, CopyRefused
from rowcall.base.interrupts import Workers, on_interrupt
from rowcall.base.wording import listing, plural
from rowcall.comparison import checksums
from rowcall.comparison.checksums import Suspects
from rowcall.comparison.columns import SIDE_NAMES, SIDES, SOURCE, TARGET, Pair
from rowcall.comparison.sides import Side, TempTables, copy_instead
from rowcall.plan import digests
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Count
from rowcall.plan.expr import FALSE, TRUE, Expr, all_true, literal, name
from rowcall.plan.pushdown.conditions import can_send, portable
from rowcall.plan.pushdown.fallbacks import local_table
from rowcall.plan.query import column_indexes, fetch_from, select_from
from rowcall.plan.server import ServerRefused
from rowcall.plan.steps import Steps, together
from rowcall.plan.subqueries import STORED
from rowcall.plan.types import BIGINT

_LEAST_ROWS_A_BUCKET = 64
_MOST_BUCKETS = 2**17
_BUCKETS_PER_QUERY = 20_000  # servers limit the length of a query

Sums = dict[int, tuple[int, int]]  # each bucket's number of rows, and their checksum


class _MustCopy(Exception):
    """Its message says why."""


class Form(NamedTuple):
    """What each side hashes for a pair. Where these are equal and `is_faithful` holds, so are the pair's values."""

    values: Sequence[Expr]
    is_faithful: Sequence[Expr] = (TRUE, TRUE)


def find_suspects(
    sides: Sequence[Side], pairs: Sequence[Pair], key: Sequence[int], temp: TempTables
) -> Steps[Suspects | None]:
    """`key` is positions of pairs. If the result is None, the tables have been copied instead."""
    try:
        return (yield from _by_checksums(sides, pairs, key, temp))
    except _MustCopy as why:
        copy_instead(sides, str(why))
    return None


def _by_checksums(
    sides: Sequence[Side], pairs: Sequence[Pair], key: Sequence[int], temp: TempTables
) -> Steps[Suspects]:
    for side, which in zip(sides, SIDE_NAMES, strict=True):
        if not _can_work_out(side, side.where):
            raise _MustCopy(f"the {which}'s server cannot tell which of its rows are to be compared")
    if not all(_can_work_out(side, digests.checksum(digests.md5_number("a"))) for side in sides):
        raise _MustCopy("the server cannot work out checksums")
    found = [_form_of(sides, position) for position in range(len(pairs))]
    if lacking := [pair.name for pair, form in zip(pairs, found, strict=True) if not form]:
        raise _MustCopy(f"the server cannot work out a checksum of {listing(lacking)}")
    forms = [form for form in found if form]

    # Nulls are counted on one side only. The other has as many, apart from those among the suspects.
    counted = SOURCE if sides[TARGET].server else TARGET
    counts = yield from sides[counted].count_rows_and_nulls()
    servers = [side.server for side in sides if side.server]
    is_small = counts[0] < checksums.LARGE and not temp.engine.traffic.is_dry_run  # which counts no rows
    if is_small and all(server.copies_freely for server in servers):
        raise _MustCopy("the tables are small")

    buckets, hashes = _buckets_and_hashes(sides, forms, key, _bucket_count(counts[0]))
    try:
        sums = _at_once(sides, [partial(_sums, sides[at], buckets[at], hashes[at]) for at in SIDES])
        differing = {b for b in sums[SOURCE] | sums[TARGET] if sums[SOURCE].get(b) != sums[TARGET].get(b)}
        suspects = [_fetch(sides[at], buckets[at], sums[at], differing, temp) for at in SIDES]
    except ServerRefused:  # its reason may quote a value
        raise _MustCopy("the server refused to work out the checksums") from None

    among = yield from together(side.count_rows_and_nulls() for side in suspects)
    in_equal = [whole - part for whole, part in zip(counts, among[counted], strict=True)]
    in_equal[0] = sum(rows for b, (rows, _) in sums[SOURCE].items() if b not in differing)
    totals = [[max(equal, 0) + part for equal, part in zip(in_equal, among[at], strict=True)] for at in SIDES]
    return Suspects(suspects, totals, all(forms[i].values[TARGET] == sides[TARGET].comparable[i] for i in key))


def _can_work_out(side: Side, value: Expr) -> bool:
    return not (server := side.server) or can_send(server, [portable(server, value)])


def _form_of(sides: Sequence[Side], position: int) -> Form | None:
    """The values that are compared or, if a server cannot convert its column to those, the column as it is stored."""
    comparable, shown = [side.comparable[position] for side in sides], [side.shown[position] for side in sides]
    choices = [Form(comparable)]
    if {value.type.kind for value in shown} == {"boolean", "integer"}:
        as_bits = [fn.choose(1, v, literal(0).only(~v)) if v.type.kind == "boolean" else v for v in shown]
        choices.append(Form(as_bits))
    for remote, local in (SIDES, SIDES[::-1]):
        if not sides[local].server and (column := shown[remote]).function is STORED:
            converted = shown[local].cast(column.type)
            is_faithful = fn.same(comparable[remote].swap({column: converted}.get), comparable[local])
            order = 1 if remote == SOURCE else -1
            choices.append(Form((column, converted)[::order], (TRUE, is_faithful)[::order]))

    def suits(side: Side, value: Expr) -> bool:
        return value.type.kind in digests.KINDS and _can_work_out(side, digests.digest([value]))

    return next((form for form in choices if all(map(suits, sides, form.values))), None)


def _bucket_count(rows: int) -> int:
    """A prime. With a few hundred changes, the buckets that differ have about as many rows as there are buckets."""
    least = max(min(rows // _LEAST_ROWS_A_BUCKET, 16 * math.isqrt(rows), _MOST_BUCKETS), 2)
    return next(n for n in count(least) if all(n % factor for factor in range(2, math.isqrt(n) + 1)))


def _buckets_and_hashes(
    sides: Sequence[Side], forms: Sequence[Form], key: Sequence[int], size: int
) -> tuple[list[Expr], list[Expr]]:
    """For each side, a row's bucket and its hash. Two sides with the same dialect use its own hash, if it has one."""
    values = [[form.values[at] for form in forms] for at in SIDES]
    dialects = {(side.server or side.table.engine).dialect.name for side in sides}
    has_own = len(dialects) == 1 and all(_can_work_out(sides[at], digests.row_hash(*values[at])) for at in SIDES)

    def hashed(some: Sequence[Expr]) -> Expr:
        return digests.row_hash(*some) if has_own else digests.digest(some)

    buckets, hashes = [], []
    for at in SIDES:
        keys = [values[at][i] for i in key] or values[at]
        are_integers = all(each.type.kind == "integer" for each in keys)
        buckets.append(fn.coalesce(digests.spread(keys if are_integers else [hashed(keys)], size), 0))
        # A row with no sound hash counts as the number of its side, so that its bucket differs.
        hashes.append(fn.coalesce(hashed(values[at]).only(all_true(form.is_faithful[at] for form in forms)), at))
    return buckets, hashes


def _sums(side: Side, bucket: Expr, hashes: Expr) -> Sums:
    outputs = {"k": bucket, "v": hashes}
    if server := side.server:
        outputs, where = {alias: portable(server, e) for alias, e in outputs.items()}, portable(server, side.where)
        scan = server.scan(column_indexes([*outputs.values(), where]))
        # Seeing the key, a server may expect a group for each row, and sort the whole table.
        hashed = select_from(server.dialect, scan, outputs, where=where) + server.dialect.unmerged
    else:
        hashed = side.select(outputs)
    sums = {"b": name("k", BIGINT), "n": fn.count_if(TRUE), "h": digests.checksum(name("v", BIGINT))}
    found = fetch_from(server or side.table.engine, f"({hashed})", sums, by=[sums["b"]])
    if server:
        server.remembered[Count(where=where)] = sum(n for _, n, _ in found)  # for `row_count`
    return {b: (n, h) for b, n, h in found}


def _at_once(sides: Sequence[Side], work: Sequence[Callable[[], Sums]]) -> list[Sums]:
    """Another thread waits for one server, while this one does the other side's work."""
    source, target = (side.server for side in sides)
    if source and target and source.connection is target.connection:
        return [each() for each in work]
    aside, workers = TARGET if target else SOURCE, Workers()
    with on_interrupt(workers.interrupt), ThreadPoolExecutor(1, initializer=workers.add_this_thread) as pool:
        waiting = pool.submit(work[aside])
        try:
            own = work[1 - aside]()
            return [own, waiting.result()] if aside == TARGET else [waiting.result(), own]
        except BaseException as error:
            if not isinstance(error, CheckError):  # after a CheckError the run goes on, and needs the connection
                workers.interrupt()
            raise


def _fetch(side: Side, bucket: Expr, sums: Sums, differing: set[int], temp: TempTables) -> Side:
    """The side's rows in the buckets that differ, in the local engine."""
    wanted = sorted(differing.intersection(sums))
    if not (server := side.server):
        return side.only(bucket.is_in(wanted)).materialized(temp)
    rows = sum(sums[b][0] for b in wanted)
    if server.copy_limit is not None and rows > max(server.copy_limit, checksums.LARGE):
        raise CopyRefused(
            f"the tables differ in so many places that {plural(rows, 'row')} would have to be fetched to compare them, "
            f'and "copy_limit" is {server.copy_limit:,}'
        )
    filters = [
        bucket.is_in(wanted[start : start + _BUCKETS_PER_QUERY]) for start in range(0, len(wanted), _BUCKETS_PER_QUERY)
    ]
    if len(wanted) == len(sums) and wanted:
        filters = [TRUE]
    columns = column_indexes(side.exprs)
    copies = [server.copy(columns, portable(server, side.where & each)) for each in filters or [FALSE]]
    relation = " UNION ALL ".join(f"SELECT * FROM {each} AS t" for each in copies)
    return side._replace(table=local_table(side.table, f"({relation})"), where=TRUE)
