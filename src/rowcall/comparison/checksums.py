"""Narrows two large tables to the rows that may differ, in one scan of each and in fixed memory.

Rows fall into buckets by their key. A bucket with the same sum of 64-bit row hashes on both sides is equal, and only
the other buckets are compared value by value.
"""

from collections.abc import Sequence
from typing import NamedTuple

from rowcall.comparison.sides import Side, TempTables
from rowcall.plan import functions as fn
from rowcall.plan.digests import row_hash
from rowcall.plan.expr import FALSE, Expr, Function
from rowcall.plan.steps import Steps, together
from rowcall.plan.types import BIGINT

LARGE = 200_000  # rows; below this, checksums would save nothing
ROWS_A_BUCKET = 4
_FEW_BUCKETS = 500

_bucket = Function("bucket", BIGINT)  # value: n, a power of two. A hash of the arguments, nulls too, from 0 to n - 1


class Suspects(NamedTuple):
    """Each side's rows that may differ. Its other rows are the same as the other side's."""

    sides: Sequence[Side]
    counts: Sequence[Sequence[int]]  # for each whole side, `count_rows_and_nulls`
    has_whole_keys: bool = True  # whether the target's rows come with all other rows that have the same key


def bucket_of(side: Side, key: Sequence[int], buckets: int) -> Expr:
    """The bucket that each row's key falls in. The number of `buckets` is a power of two."""
    return _bucket(*(side.comparable[i] for i in key), value=buckets)


def find_suspects(sides: Sequence[Side], key: Sequence[int], temp: TempTables) -> Steps[Suspects]:
    """`key` is positions of pairs. With none, or in small tables, every row is a suspect."""
    counts = yield from together(side.count_rows_and_nulls() for side in sides)
    engine, rows = temp.engine, [each[0] for each in counts]
    if not key or max(rows) < LARGE:
        return Suspects(sides, counts)
    null_keys = any(each[1 + key[0]] for each in counts)
    size = 1 << max(min(int(max(rows) / ROWS_A_BUCKET), engine.max_buckets).bit_length() - 1, 0)
    buckets = [bucket_of(side, key, size) for side in sides]
    hashes = [side.select({"b": b, "h": row_hash(*side.comparable)}) for side, b in zip(sides, buckets, strict=True)]
    differing, count = engine.unequal_sums(hashes, rows, size) or _unequal_buckets_in_sql(temp, sides, buckets)
    if count > size // 2:
        return Suspects(sides, counts)
    found = []
    for side, bucket in zip(sides, buckets, strict=True):
        inside, first = side.only(fn.among(bucket, value=differing) if count else FALSE), side.comparable[key[0]]
        if not engine.distributed and 0 < count <= _FEW_BUCKETS and first.type.kind == "integer" and not null_keys:
            # Given the keys themselves, the Parquet reader skips the parts of a file that have none.
            keys = temp.table(inside.select({"k": first}, by=[first]), {"k": first})
            inside = inside.only(fn.among(first, value=keys.sql))
        found.append(inside.materialized(temp))
    return Suspects(found, counts)


def _unequal_buckets_in_sql(temp: TempTables, sides: Sequence[Side], buckets: Sequence[Expr]) -> tuple[str, int]:
    """A relation of the buckets that differ, and their number."""
    source, target = (
        side.select({"b": bucket, "h": fn.total(row_hash(*side.comparable))}, by=[bucket])
        for side, bucket in zip(sides, buckets, strict=True)
    )
    joined = f"({source}) AS s FULL JOIN ({target}) AS t ON s.b = t.b"
    found = temp.table(f"SELECT coalesce(s.b, t.b) AS b FROM {joined} WHERE s.h IS DISTINCT FROM t.h", {}).sql
    return found, temp.engine.fetch(f"SELECT count(*) FROM {found}")[0][0]
